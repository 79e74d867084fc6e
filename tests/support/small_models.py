"""Small .tflite files for the tests. Each function returns a file's bytes."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def make_tensor(name, dtype, shape, scale=None, zero_point=0, **fields):
    """Returns a TensorT. A dimension of -1 is 1 in the shape and -1 in the shape signature."""
    result = schema.TensorT(name=name, type=getattr(schema.TensorType, dtype.upper()), **fields)
    result.shape = [abs(size) for size in shape]
    result.shapeSignature = shape if -1 in shape else None
    if scale is not None:
        result.quantization = schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero_point])
    return result


def make_subgraph(tensors, inputs, outputs, *nodes):
    """Returns a SubGraphT. Each node is (operator name, inputs, outputs[, options])."""
    return schema.SubGraphT(tensors=tensors, inputs=inputs, outputs=outputs, operators=list(nodes))


def make_model(*graphs, signatures=(), constants=(), metadata=None):
    """Serializes a model. Signature i refers to subgraph i and upper-cases its tensor names."""
    file = schema.ModelT(version=3, subgraphs=list(graphs), operatorCodes=[], signatureDefs=[])
    file.buffers = [schema.BufferT(data=data) for data in (None, *constants)]

    if metadata:
        file.metadata = [schema.MetadataT("TFLITE_METADATA", len(file.buffers))]
        file.buffers.append(schema.BufferT(data=np.frombuffer(metadata, np.uint8)))

    def make_node(name, inputs, outputs, options=None):
        code = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        file.operatorCodes.append(schema.OperatorCodeT(min(code, 127), name, 1, code))
        node = schema.OperatorT(len(file.operatorCodes) - 1, inputs, outputs)
        if options is not None:
            node.builtinOptions = options
            node.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
        return node

    for subgraph in graphs:
        subgraph.operators = [make_node(*node) for node in subgraph.operators]
    for index, (key, subgraph) in enumerate(zip(signatures, graphs, strict=False)):
        tensor_maps = [
            [schema.TensorMapT(subgraph.tensors[i].name.upper(), i) for i in indices]
            for indices in (subgraph.inputs, subgraph.outputs)
        ]
        file.signatureDefs.append(schema.SignatureDefT(*tensor_maps, key, subgraphIndex=index))
    builder = flatbuffers.Builder()
    builder.Finish(file.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def make_flatbuffer(root, identifier):
    """Serializes `root`, a dict from field IDs to tables, lists, strings or NumPy numbers.

    An object that occurs several times is written once.
    """
    builder, offsets = flatbuffers.Builder(), {}

    def get_offset(value):
        if id(value) not in offsets:
            offsets[id(value)] = pack_value(builder, value, get_offset)
        return offsets[id(value)]

    builder.Finish(get_offset(root), identifier)
    return builder.Output()


def pack_value(builder, value, get_offset):
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        items = [get_offset(item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return builder.EndVector()
    numbers = {field: item for field, item in value.items() if isinstance(item, np.generic)}
    offsets = {field: get_offset(value[field]) for field in value.keys() - numbers.keys()}
    builder.StartObject(max(value, default=0) + 1)
    for field, offset in offsets.items():
        builder.PrependUOffsetTRelativeSlot(field, offset, 0)
    for field, number in numbers.items():
        getattr(builder, f"Prepend{number.dtype.name.title()}Slot")(field, int(number), 0)
    return builder.EndObject()


def make_metadata(mean=None, std=None, sample_rate=None, labels=None, label_kind=2):
    """Returns a TFLITE_METADATA buffer that describes the first input and the first output."""
    source, result = {1: "What goes in"}, {}
    if mean:
        source[4] = [{0: np.uint8(1), 1: {0: np.float32(mean), 1: np.float32(std)}}]
    if sample_rate:
        source[3] = {0: np.uint8(4), 1: {0: np.uint32(sample_rate), 1: np.uint32(1)}}
    if labels:
        result[6] = [{0: labels, 2: np.int8(label_kind)}]
    return make_flatbuffer({0: "Tiny", 3: [{2: [source], 3: [result]}]}, b"M001")


def make_arithmetic_model():
    """Returns a model with the signatures "scale", y = -(x * [2, 3]), and "minus", c = a - b."""
    rows = [make_tensor(name, "float32", [-1, 2]) for name in ("x", "product", "y")]
    factors = make_tensor("factors", "float32", [2], buffer=1)
    scale = make_subgraph([*rows, factors], [0], [2], ("MUL", [0, 3], [1]), ("NEG", [1], [2]))
    operands = [make_tensor(name, "int32", [-1]) for name in "bac"]
    minus = make_subgraph(operands, [0, 1], [2], ("SUB", [1, 0], [2]))
    constant = np.array([2, 3], np.float32).view(np.uint8)
    return make_model(scale, minus, signatures=["scale", "minus"], constants=[constant])


def make_identity_model(dtype, shape=(2,), **fields):
    """Returns a model that copies its input to its output."""
    pair = [make_tensor(name, dtype, list(shape), **fields) for name in ("x", "y")]
    sizes = make_tensor("shape", "int32", [len(shape)], buffer=1 if shape else 0)
    copy = make_subgraph([*pair, sizes], [0], [1], ("RESHAPE", [0, 2], [1]))
    return make_model(
        copy, signatures=["echo"], constants=[np.array(shape, np.int32).view(np.uint8)]
    )


def make_where_model():
    """Returns a WHERE model on three booleans, whose output shape is known only at run time."""
    tensors = [make_tensor("mask", "bool", [3]), make_tensor("positions", "int64", [-1, 1])]
    return make_model(make_subgraph(tensors, [0], [1], ("WHERE", [0], [1])))


def make_loop_model():
    """Returns a WHILE model that never terminates if its input is true."""
    tensors = [make_tensor(name, "bool", [1]) for name in ("go", "done")]
    main = make_subgraph(tensors, [0], [1], ("WHILE", [0], [1], schema.WhileOptionsT(1, 1)))
    return make_model(main, make_subgraph([make_tensor("go", "bool", [1])], [0], [0]))


def make_running_sum_model():
    """Returns a one-unit RNN model that adds its input to its state."""
    tensors = [
        make_tensor("x", "float32", [1, 1]),
        make_tensor("one", "float32", [1, 1], buffer=1),
        make_tensor("zero", "float32", [1], buffer=2),
        make_tensor("state", "float32", [1, 1], isVariable=True),
        make_tensor("sum", "float32", [1, 1]),
    ]
    rnn = make_subgraph(tensors, [0], [4], ("RNN", [0, 1, 1, 2, 3], [4], schema.RNNOptionsT()))
    return make_model(rnn, constants=np.array([[1], [0]], np.float32).view(np.uint8))


def make_unary_model(op, shape, metadata=None):
    tensors = [make_tensor(name, "float32", shape) for name in "xy"]
    return make_model(make_subgraph(tensors, [0], [1], (op, [0], [1])), metadata=metadata)


def make_unsupported_model():
    return make_unary_model("Mystery", [1])
