"""Compares the custom operators that only LiteRT's XNNPACK delegate runs with that delegate."""

import itertools

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

import twite


class CustomNodeBuilder:
    """Builds a model of one custom operator, whose inputs are in the order of the calls."""

    def __init__(self):
        self.subgraph = schema.SubGraphT(tensors=[], inputs=[])
        self.buffers = [schema.BufferT()]
        self.operands = []
        self.input_values = []

    def add_tensor(self, shape, type_name, data=None):
        tensor = schema.TensorT(list(shape), getattr(schema.TensorType, type_name.upper()))
        if data is not None:
            tensor.buffer = len(self.buffers)
            self.buffers.append(schema.BufferT(data=np.frombuffer(data.tobytes(), np.uint8)))
        self.subgraph.tensors.append(tensor)
        return len(self.subgraph.tensors) - 1

    def add_input(self, values):
        self.operands.append(self.add_tensor(values.shape, values.dtype.name))
        self.subgraph.inputs.append(self.operands[-1])
        self.input_values.append(values)

    def add_constant(self, values):
        self.operands.append(self.add_tensor(values.shape, values.dtype.name, values))

    def serialize(self, name, options):
        self.subgraph.outputs = [self.add_tensor(self.input_values[0].shape, "float32")]
        node = schema.OperatorT(0, self.operands, self.subgraph.outputs)
        node.customOptions = list(flexbuffers.Dumps(options))
        self.subgraph.operators = [node]
        custom = schema.BuiltinOperator.CUSTOM
        codes = [schema.OperatorCodeT(custom, name, 1, custom)]
        model = schema.ModelT(3, codes, [self.subgraph], buffers=self.buffers)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def assert_runtimes_agree(self, name, options):
        model = self.serialize(name, options)
        outputs = []
        for runtime in (twite, litert):
            interpreter = runtime.Interpreter(model_content=model)
            interpreter.allocate_tensors()
            for index, values in zip(self.subgraph.inputs, self.input_values, strict=True):
                interpreter.set_tensor(index, values)
            interpreter.invoke()
            outputs.append(interpreter.get_tensor(self.subgraph.outputs[0]))
        assert np.isfinite(outputs[1]).all()
        np.testing.assert_allclose(*outputs, rtol=0, atol=1e-5 * np.abs(outputs[1]).max())


@pytest.mark.parametrize(("batch_size", "key_head_count"), [(2, 6), (2, 2), (1, 1)])
@pytest.mark.parametrize("mask_shape", [None, (7,), (1, 1, 5, 7), (1, 6, 1, 7)])
@pytest.mark.parametrize("options", [{}, {"scale": 0.375}, {"scale": 0.5, "logit_cap": 2.0}])
def test_attention(batch_size, key_head_count, mask_shape, options):
    generator = np.random.default_rng(0)
    builder = CustomNodeBuilder()
    key_shape = (batch_size, 7, key_head_count, 20)
    for shape in ((batch_size, 5, 6, 20), key_shape, key_shape, mask_shape):
        if shape is not None:
            builder.add_input(generator.standard_normal(shape, np.float32))
    builder.assert_runtimes_agree("odml.scaled_dot_product_attention", options)


def add_expert_weights(builder, generator, shape, weight_format):
    """Adds one projection. `weight_format` is described at WEIGHT_FORMATS."""
    weight_type, tensor_type, block_count, scale_type, zero_point = weight_format
    if weight_type == "fp32":
        builder.add_constant(generator.standard_normal(shape, np.float32) / 4)
        return
    bit_count = int(weight_type.removeprefix("int"))
    packed = generator.integers(0, 256, np.prod(shape) * bit_count // 8, np.uint8)
    stored_shape = shape if tensor_type == weight_type else packed.shape
    weights = builder.add_tensor(stored_shape, tensor_type, packed)
    builder.operands.append(weights)
    scales = generator.uniform(0.5, 1, (*shape[:-1], block_count)) / 2**bit_count
    builder.add_constant(scales.astype(scale_type))
    if zero_point is not None:
        zero_points = builder.add_tensor([1, 1, 1, 1], "float32", np.float32(zero_point))
        block_shape = [1, 1, 1, shape[-1] // block_count]
        builder.subgraph.tensors[weights].quantization = schema.QuantizationParametersT(
            detailsType=schema.QuantizationDetails.BlockwiseQuantization,
            details=schema.BlockwiseQuantizationT(
                builder.operands[-1], zero_points, 0, block_shape
            ),
        )


# The weight_type option, the tensor's type, the blocks in a row, the scales' type, the zero point.
WEIGHT_FORMATS = [
    ("fp32", "float32", None, None, None),
    ("int8", "int8", 1, "float32", None),
    ("int8", "int8", 3, "float16", None),
    ("int4", "int4", 2, "float32", None),
    ("int4", "int8", 3, "float16", None),
    ("int2", "int8", 1, "float32", None),
    ("int2", "int2", 2, "float16", -0.5),
]
ACTIVATIONS = [
    {},
    {"activation": "gelu_tanh"},
    {"activation": "silu"},
    {"activation": "silu", "gate_softcap": 1.5, "up_softcap": 0.75},
    {"activation": "swiglu_oai"},
    {"activation": "swiglu_oai", "swiglu_alpha": 1.25, "swiglu_limit": 0.5},
]


@pytest.mark.parametrize(
    ("weight_format", "activation", "rotation_count", "token_count"),
    [
        *itertools.product(WEIGHT_FORMATS, ACTIVATIONS[:1], [0], [1, 70]),
        *itertools.product(WEIGHT_FORMATS[:1], ACTIVATIONS[1:], [0], [5]),
        *itertools.product(WEIGHT_FORMATS[:2], ACTIVATIONS[:1], [1, 2], [5]),
    ],
)
def test_mixture_of_experts(weight_format, activation, rotation_count, token_count):
    model_size, hidden_size, expert_count = 20, 24, 3
    generator = np.random.default_rng(0)
    builder = CustomNodeBuilder()
    builder.add_input(generator.standard_normal((1, token_count, model_size), np.float32))
    builder.add_input(generator.random((1, token_count, 2), np.float32))
    builder.add_input(
        generator.integers(-expert_count, expert_count, (1, token_count, 2), np.int32)
    )
    to_hidden = (hidden_size, expert_count, 1, model_size)
    for shape in (to_hidden, to_hidden, (model_size, expert_count, 1, hidden_size)):
        add_expert_weights(builder, generator, shape, weight_format)
    builder.add_constant(generator.random(expert_count, np.float32))
    options = {
        "num_experts": expert_count,
        "num_active_experts": 2,
        "model_dim": model_size,
        "hidden_dim": hidden_size,
        "weight_type": weight_format[0],
        **activation,
    }
    for name, size, dtype in [("q2", 8, "float32"), ("q1", 3, "float16")][:rotation_count]:
        options[f"hidden_rot_{name}_input_index"] = len(builder.operands)
        builder.add_constant(generator.standard_normal((size, size)).astype(dtype))
    builder.assert_runtimes_agree("moe", options)
