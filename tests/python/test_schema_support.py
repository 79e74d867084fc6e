"""Files from other converters: absent fields, and fields that Twite's schema does not describe."""

import re

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import twite
from small_models import make_flatbuffer

OPTIONS = schema.BuiltinOptions
DETAILS = schema.QuantizationDetails
INPUT = np.float32([[1, 2, 3, 4]])
WEIGHTS = np.int8([[1, 2, 3, 4], [5, 6, 7, 8]])
SCALES = np.float32([[1, 2], [4, 8]])
NODE = "node 0 (FULLY_CONNECTED version 12): "


def build_model(*, operator=(), weights=(), details=(), first=None, elsewhere=(), code=9):
    """Returns a FULLY_CONNECTED with blockwise weights. Tables are dicts by field id.

    `first` is the value of tensor 0, which no operator uses. `elsewhere` is added to the tables
    whose unknown fields are harmless.
    """
    buffers = [{}]

    def make_tensor(shape, values=None):
        tensor = {0: np.int32(shape), **dict(elsewhere)}
        if values is not None:
            tensor[1] = np.int8(getattr(schema.TensorType, values.dtype.name.upper()))
            tensor[2] = np.uint32(len(buffers))
            buffers.append({0: np.frombuffer(values.tobytes(), np.uint8), **dict(elsewhere)})
        return tensor

    blockwise = {0: np.int32(3), 2: np.int32(2), **dict(details)}
    quantization = {4: np.uint8(DETAILS.BlockwiseQuantization), 5: blockwise}
    tensors = [
        make_tensor([1]) if first is None else make_tensor(first.shape, first),
        make_tensor(INPUT.shape),
        {**make_tensor(WEIGHTS.shape, WEIGHTS), 4: quantization, **dict(weights)},
        make_tensor(SCALES.shape, SCALES),
        make_tensor([1, 2]),
    ]
    node = {1: np.int32([1, 2]), 2: np.int32([4]), **dict(operator), **dict(elsewhere)}
    subgraph = {0: tensors, 1: np.int32([1]), 2: np.int32([4]), 3: [node], **dict(elsewhere)}
    codes = [{1: "Opaque", 2: np.int32(12), 3: np.int32(code)}]
    # Buffer 0 stands for no data, whatever it holds.
    buffers[0] = {0: np.full(64, 0x3F, np.uint8)}
    root = {0: np.uint32(3), 1: codes, 2: [subgraph], 4: buffers, **dict(elsewhere)}
    return bytes(make_flatbuffer(root, b"TFL3"))


def assert_output(model, zero_points=0):
    interpreter = twite.Interpreter(
        model_content=model, experimental_op_resolver_type=twite.OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    interpreter.set_tensor(1, INPUT)
    interpreter.invoke()
    weights = (WEIGHTS - np.repeat(np.broadcast_to(zero_points, (2, 2)), 2, 1)) * SCALES.repeat(
        2, 1
    )
    np.testing.assert_array_equal(interpreter.get_tensor(4), INPUT @ weights.T)


def make_options(fields, options_type=OPTIONS.FullyConnectedOptions):
    return {3: np.uint8(options_type), 4: fields}


@pytest.mark.parametrize("first", [None, np.int32([2]), np.int32([[1, 2], [3, 4]])])
def test_absent_zero_points_are_zero(first):
    assert_output(build_model(first=first))


def test_zero_points_in_tensor_0_require_a_block_shape_and_a_table_that_fits():
    details = {3: np.int32([1, 2])}
    table = np.float32([[0.5, 1], [-1.25, 0]])
    assert_output(build_model(details=details, first=table), table)
    assert_output(build_model(details=details, first=np.int32([2])))
    assert_output(build_model(details=details))


def test_ignores_harmless_additions():
    assert_output(build_model(elsewhere={40: "debug information"}))
    # The vtable is longer than the schema, but its last field has the default value.
    assert_output(build_model(operator=make_options({30: np.int32(0)})))
    # LiteRT also takes the options of another operator as absent here.
    assert_output(build_model(operator=make_options({}, OPTIONS.AddOptions)))
    deprecated_fields = {0: np.int32(4), 1: np.int32(4)}
    assert_output(
        build_model(operator=make_options(deprecated_fields, OPTIONS.ResizeBilinearOptions))
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"operator": make_options({6: np.int8(1)})}, "field 6 of its builtin_options is unknown"),
        ({"operator": make_options({0: np.int8(6)})}, "enum value 6 in field 0"),
        ({"operator": make_options({1: np.int8(-1)})}, "enum value -1 in field 1"),
        ({"operator": make_options({}, 200)}, "type 200 of its builtin_options is unknown"),
        ({"operator": {11: np.uint8(24), 12: {}}}, "type 24 of its builtin_options_2 is unknown"),
        ({"operator": {11: np.uint8(20), 12: {0: np.int32(256)}}}, "enum value 256 in field 0"),
        ({"details": {4: np.int8(1)}}, "field 4 of its BlockwiseQuantization is unknown"),
        ({"weights": {4: {7: np.int8(1)}}}, "field 7 of its QuantizationParameters is unknown"),
        ({"weights": {4: {4: np.uint8(4), 5: {}}}}, "type 4 of its quantization details"),
        ({"weights": {4: {4: np.uint8(1), 5: {}}}}, "CustomQuantization is not supported"),
        ({"weights": {4: {4: np.uint8(3), 5: {}}}}, "MultiAxisQuantization is not supported"),
        ({"weights": {10: np.uint32(1)}}, "its bytes are in a separate file"),
        ({"weights": {6: {3: np.int8(1)}}}, "field 3 of its SparsityParameters is unknown"),
        ({"weights": {6: {2: [{0: np.int8(2)}]}}}, "format 2 of its DimensionMetadata is unknown"),
        ({"weights": {6: {2: [{2: np.uint8(4)}]}}}, "index vector type 4 of its DimensionMetadata"),
    ],
)
def test_rejects_what_the_schema_does_not_describe(changes, message):
    with pytest.raises(ValueError, match=f"{re.escape(NODE)}.*{re.escape(message)}"):
        twite.Interpreter(model_content=build_model(**changes))


def test_rejects_a_convolution_with_the_options_of_another_operator():
    model = build_model(operator=make_options({}), code=schema.BuiltinOperator.CONV_2D)
    with pytest.raises(ValueError, match=r"CONV_2D version 12\): its options belong to another"):
        twite.Interpreter(model_content=model)


def test_leaves_opaque_quantization_to_a_custom_operator():
    multi_axis = {4: {4: np.uint8(DETAILS.MultiAxisQuantization), 5: {}}}
    model = build_model(weights=multi_axis, code=schema.BuiltinOperator.CUSTOM)
    with pytest.raises(RuntimeError, match="the custom operators Opaque"):
        twite.Interpreter(model_content=model).allocate_tensors()
