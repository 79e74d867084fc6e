"""Benchmarks Twite against LiteRT on single operators of about a million elements, and on small
networks of architectures that the benchmark models lack. Arguments select the cases whose names
contain them.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import numpy as np
from ai_edge_litert import interpreter as litert
from ai_edge_litert import schema_py_generated as schema

import twite

sys.path.append(str(Path(__file__).parents[2] / "tests/differential"))
from graphs import Graph, Node, Tensor, TypeSpec, get_dtype, get_integer_range

RNG = np.random.default_rng(0)
F32, I32, I64, BOOL = (TypeSpec(name) for name in ("float32", "int32", "int64", "bool"))
C64 = TypeSpec("complex64")
Q8 = TypeSpec("int8", np.float32([0.05]), -3)
Q16 = TypeSpec("int16", np.float32([2**-12]))
IMAGE = (1, 128, 128, 64)
RGB = (1, 600, 600, 3)


def make_tensor(spec, shape=IMAGE, role="input"):
    if spec.type == "float32":
        return Tensor(spec, RNG.uniform(0.1, 1, shape).astype("float32"), role)
    if spec is C64:
        return Tensor(spec, (make_tensor(F32, shape).data * (1 + 2j)).astype("complex64"), role)
    low, high = (0, 1) if spec is BOOL else get_integer_range(spec.type)
    low = 1 if spec.type in ("int32", "int64") else max(low, -100)
    values = RNG.integers(low, min(high, 100), shape, endpoint=True)
    return Tensor(spec, values.astype(get_dtype(spec.type)), role)


def make_int32_constant(*values):
    return Tensor(I32, np.array(values[0] if len(values) == 1 else values, "int32"), "constant")


def make_indices(upper_bound, shape, *, ordered=False):
    values = RNG.integers(0, upper_bound, shape).astype("int32")
    return Tensor(I32, np.sort(values, axis=0) if ordered else values, "input")


def make_weights(shape, type_="float32", axis=0):
    if type_ == "float32":
        values = RNG.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        return Tensor(F32, values.astype("float32"), "constant")
    if type_ == "blockwise":
        scales = np.full((shape[0], shape[1] // 32), 2**-10, "float16")
        return make_tensor(
            TypeSpec("int4", scales, block_shape=(1, 32), is_block_size=True), shape, "constant"
        )
    scales = np.full(shape[axis], 1e-3, "float32")
    return make_tensor(TypeSpec(type_, scales, np.zeros(shape[axis], int), axis), shape, "constant")


class NetworkBuilder(Graph):
    def add_op(
        self, name, *inputs, options=None, output_spec=None, shape=None, extra_output_specs=()
    ):
        """Adds a node and returns its first output, which has input 0's spec by default."""
        shape = inputs[0].shape if shape is None else shape
        specs = [output_spec or inputs[0].spec, *extra_output_specs]
        outputs = [Tensor(e, np.zeros(shape, get_dtype(e.type)), "result") for e in specs]
        self.nodes.append(Node(name, list(inputs), outputs, options))
        return outputs[0]

    def add_layer(self, name, x, filter_, options, shape, *leading_inputs):
        bias = make_weights(shape[-1:])
        if x.spec.scale is not None:
            scales = filter_.spec.scale * x.spec.scale
            spec = TypeSpec("int64" if x.spec is Q16 else "int32", scales, 0 * scales, 0)
            bias = make_tensor(spec, shape[-1:], "constant")
        inputs = [*leading_inputs, filter_, x] if leading_inputs else [x, filter_]
        return self.add_op(name, *inputs, bias, options=options, output_spec=x.spec, shape=shape)

    def add_conv(self, x, outputs, size=(3, 3), *, stride=1, dilation=1, groups=1, type_=None):
        n, h, w, c = x.shape
        type_ = type_ or ("float32" if x.spec is F32 else "int8")
        window = {"strideH": stride, "strideW": stride}
        window |= {"dilationHFactor": dilation, "dilationWFactor": dilation}
        shape = (n, -(-h // stride), -(-w // stride), outputs)
        if groups < c or c == 1:
            filter_ = make_weights((outputs, *size, c // groups), type_)
            return self.add_layer("CONV_2D", x, filter_, schema.Conv2DOptionsT(**window), shape)
        options = schema.DepthwiseConv2DOptionsT(depthMultiplier=outputs // c, **window)
        filter_ = make_weights((1, *size, outputs), type_, axis=3)
        return self.add_layer("DEPTHWISE_CONV_2D", x, filter_, options, shape)

    def add_dense(self, x, outputs, type_="float32"):
        options = schema.FullyConnectedOptionsT(keepNumDims=True)
        filter_ = make_weights((outputs, x.shape[-1]), type_)
        return self.add_layer("FULLY_CONNECTED", x, filter_, options, (*x.shape[:-1], outputs))


def single_op(name, *inputs, **arguments):
    return lambda net: net.add_op(name, *(x() if callable(x) else x for x in inputs), **arguments)


def generate_elementwise_cases():
    unary = "ABS CEIL COS ELU EXP FLOOR GELU HARD_SWISH LOG LOGISTIC NEG RELU ROUND RSQRT SIGN SIN"
    for name in [*unary.split(), "LEAKY_RELU", "RELU6", "SQRT", "SQUARE", "TANH", "ZEROS_LIKE"]:
        yield f"{name} float32", single_op(name, make_tensor(F32))
    for name in ("ABS", "HARD_SWISH", "RELU", "QUANTIZE"):
        yield f"{name} int8", single_op(name, make_tensor(Q8))
    for name in ("LOGISTIC", "TANH"):
        output_spec = TypeSpec("int16", np.float32([2**-15]))
        yield f"{name} int16", single_op(name, make_tensor(Q16), output_spec=output_spec)
    binary = {
        "ADD MUL SUB MAXIMUM": (F32, I32, I64, Q8, Q16),
        "DIV FLOOR_DIV FLOOR_MOD": (F32, I32),
        "ATAN2 POW PRELU SQUARED_DIFFERENCE": (F32,),
        "EQUAL LESS": (F32, I32, I64, Q8),
        "LOGICAL_AND": (BOOL,),
        "BITWISE_XOR RIGHT_SHIFT POW SQUARED_DIFFERENCE": (I32,),
    }
    for names, specs in binary.items():
        for name, spec in ((n, e) for n in names.split() for e in specs):
            output_spec = BOOL if name in ("EQUAL", "LESS") else spec
            yield (
                f"{name} {spec.type}",
                single_op(name, *map(make_tensor, [spec] * 2), output_spec=output_spec),
            )
    for shape in ((64,), (1, 128, 128, 1), (1, 1, 128, 1)):
        yield f"MUL by {shape}", single_op("MUL", make_tensor(F32), make_tensor(F32, shape))
    for a, b in ((F32, I32), (I32, F32), (I32, I64), (I64, F32), (I64, I32), (BOOL, F32)):
        yield f"CAST {a.type} {b.type}", single_op("CAST", make_tensor(a), output_spec=b)
    for a, b in ((F32, I64), (BOOL, I64), (I64, BOOL), (F32, BOOL)):
        yield f"CAST {a.type} {b.type}", single_op("CAST", make_tensor(a), output_spec=b)
    for a, b in ((F32, "uint8"), (F32, "int16"), (F32, "float16"), (I32, "uint8")):
        yield f"CAST {a.type} {b}", single_op("CAST", make_tensor(a), output_spec=TypeSpec(b))
    for name in ("COMPLEX_ABS", "REAL", "IMAG"):
        yield name, single_op(name, make_tensor(C64), output_spec=F32)
    yield "LOGICAL_NOT", single_op("LOGICAL_NOT", make_tensor(BOOL))
    yield (
        "FAKE_QUANT",
        single_op("FAKE_QUANT", make_tensor(F32), options=schema.FakeQuantOptionsT(-1, 1, 8)),
    )
    options = schema.BucketizeOptionsT(list(np.linspace(0, 1, 30)))
    yield "BUCKETIZE", single_op("BUCKETIZE", make_tensor(F32), options=options, output_spec=I32)
    yield "QUANTIZE float32", single_op("QUANTIZE", make_tensor(F32), output_spec=Q8)
    yield "DEQUANTIZE int8", single_op("DEQUANTIZE", make_tensor(Q8), output_spec=F32)
    yield (
        "SELECT_V2",
        single_op(
            "SELECT_V2", make_tensor(BOOL), make_tensor(F32), make_tensor(F32), output_spec=F32
        ),
    )
    yield "ADD_N", single_op("ADD_N", make_tensor(F32), make_tensor(F32), make_tensor(F32))


def generate_reduction_cases():
    for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_PROD"):
        for axes in ([3], [1, 2], [1, 3]):
            yield f"{name} {axes}", single_op(name, make_tensor(F32), make_int32_constant(axes))
    yield "MEAN int8", single_op("MEAN", make_tensor(Q8), make_int32_constant([1, 2]))
    yield "MEAN int16", single_op("MEAN", make_tensor(Q16), make_int32_constant([1, 2]))
    yield "MEAN int8 [3]", single_op("MEAN", make_tensor(Q8), make_int32_constant([3]))
    for axes in ([3], [1, 2], [0, 1, 2, 3]):
        yield (
            f"SUM of 3 channels {axes}",
            single_op("SUM", make_tensor(F32, RGB), make_int32_constant(axes)),
        )
    for spec in (I32, I64):
        yield f"SUM {spec.type}", single_op("SUM", make_tensor(spec), make_int32_constant([3]))
    for axes in ([3], [1, 3]):
        yield (
            f"REDUCE_ANY {axes}",
            single_op("REDUCE_ANY", make_tensor(BOOL), make_int32_constant(axes)),
        )
    options = schema.ArgMaxOptionsT(outputType=schema.TensorType.INT32)
    for spec, axis in ((F32, 3), (F32, 1), (Q8, 3), (Q8, 1), (I32, 3)):
        case = single_op(
            "ARG_MAX",
            make_tensor(spec),
            make_int32_constant(axis),
            options=options,
            output_spec=I32,
        )
        yield f"ARG_MAX {spec.type} {axis}", case
    case = single_op(
        "ARG_MAX", make_tensor(F32, RGB), make_int32_constant(3), options=options, output_spec=I32
    )
    yield "ARG_MAX of 3 channels", case
    for axis in (1, 3):
        case = single_op(
            "CUMSUM", make_tensor(F32), make_int32_constant(axis), options=schema.CumsumOptionsT()
        )
        yield f"CUMSUM {axis}", case
    for shape, k in ((IMAGE, 5), ((1000, 1000), 5), ((1, 1 << 20), 100)):
        yield (
            f"TOPK_V2 {shape}",
            single_op(
                "TOPK_V2", make_tensor(F32, shape), make_int32_constant(k), extra_output_specs=[I32]
            ),
        )
    rows, ids = make_tensor(F32, (1 << 14, 64)), make_indices(500, (1 << 14,), ordered=True)
    yield "SEGMENT_SUM", single_op("SEGMENT_SUM", rows, ids)
    for name in ("UNSORTED_SEGMENT_SUM", "UNSORTED_SEGMENT_MAX"):
        yield name, single_op(name, rows, ids, make_int32_constant(500))
    for shape in (IMAGE, (1 << 19, 2), (50000, 21)):
        options = schema.SoftmaxOptionsT(beta=1)
        yield f"SOFTMAX {shape}", single_op("SOFTMAX", make_tensor(F32, shape), options=options)
    for name in ("LOG_SOFTMAX", "L2_NORMALIZATION"):
        yield name, single_op(name, make_tensor(F32))
    options = schema.LocalResponseNormalizationOptionsT(2, 1, 1e-4, 0.75)
    yield "LRN", single_op("LOCAL_RESPONSE_NORMALIZATION", make_tensor(F32), options=options)
    for shape in ((2048, 1, 512), (4, 512, 512)):
        yield (
            f"RFFT2D {shape}",
            single_op(
                "RFFT2D", make_tensor(F32, shape), make_int32_constant(shape[1:]), output_spec=C64
            ),
        )


def generate_image_cases():
    options = schema.Pool2DOptionsT(strideW=2, strideH=2, filterWidth=3, filterHeight=3)
    yield "L2_POOL_2D", single_op("L2_POOL_2D", make_tensor(F32), options=options)
    for spec in (F32, Q8, Q16):
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
            options = schema.Pool2DOptionsT(strideW=2, strideH=2, filterWidth=3, filterHeight=3)
            yield f"{name} {spec.type}", single_op(name, make_tensor(spec), options=options)
        for name in ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"):
            for shape in ((1, 64, 64, 64), (1, 300, 300, 3)):
                case = single_op(
                    name, make_tensor(spec, shape), make_int32_constant(2 * shape[1], 2 * shape[2])
                )
                yield f"{name} {spec.type} {shape}", case


def generate_movement_cases():
    for spec in (F32, Q8):
        x, rgb = make_tensor(spec), make_tensor(spec, RGB)
        no_paddings = make_int32_constant([[0, 0], [0, 0]])
        paddings = make_int32_constant([[0, 0], [2, 2], [2, 2], [0, 0]])
        cases = {
            "TRANSPOSE": single_op("TRANSPOSE", x, make_int32_constant(0, 3, 1, 2)),
            "TRANSPOSE of 3 channels": single_op("TRANSPOSE", rgb, make_int32_constant(0, 3, 1, 2)),
            "TRANSPOSE to 3 channels": single_op(
                "TRANSPOSE", make_tensor(spec, (1, 3, 600, 600)), make_int32_constant(0, 2, 3, 1)
            ),
            "PAD": single_op("PAD", x, paddings),
            "PAD channels": single_op(
                "PAD", rgb, make_int32_constant([[0, 0], [0, 0], [0, 0], [0, 1]])
            ),
            "MIRROR_PAD": single_op("MIRROR_PAD", x, paddings, options=schema.MirrorPadOptionsT()),
            "CONCATENATION": single_op(
                "CONCATENATION", x, x, options=schema.ConcatenationOptionsT(3)
            ),
            "SLICE": single_op(
                "SLICE", x, make_int32_constant(0, 0, 0, 8), make_int32_constant(-1, -1, -1, 32)
            ),
            "REVERSE_V2": single_op("REVERSE_V2", rgb, make_int32_constant([3])),
            "TILE": single_op("TILE", rgb, make_int32_constant(1, 1, 1, 2)),
            "DEPTH_TO_SPACE": single_op(
                "DEPTH_TO_SPACE", x, options=schema.DepthToSpaceOptionsT(2)
            ),
            "SPACE_TO_DEPTH": single_op(
                "SPACE_TO_DEPTH", rgb, options=schema.SpaceToDepthOptionsT(2)
            ),
            "SPACE_TO_BATCH_ND": single_op(
                "SPACE_TO_BATCH_ND", rgb, make_int32_constant(2, 2), no_paddings
            ),
            "BATCH_TO_SPACE_ND": single_op(
                "BATCH_TO_SPACE_ND",
                make_tensor(spec, (4, 300, 300, 3)),
                make_int32_constant(2, 2),
                no_paddings,
            ),
            "TRANSPOSE of heads": single_op("TRANSPOSE", x, make_int32_constant(0, 2, 1, 3)),
            "TRANSPOSE of a matrix": single_op(
                "TRANSPOSE", make_tensor(spec, (1000, 1000)), make_int32_constant(1, 0)
            ),
            "TRANSPOSE to channels last": single_op(
                "TRANSPOSE", x, make_int32_constant(0, 2, 3, 1)
            ),
            "STRIDED_SLICE": single_op(
                "STRIDED_SLICE",
                rgb,
                make_int32_constant(0, 0, 0, 0),
                make_int32_constant(RGB),
                make_int32_constant(1, 2, 2, 1),
            ),
            "PACK": single_op("PACK", x, x, options=schema.PackOptionsT(2, 4)),
            "UNPACK": single_op(
                "UNPACK", rgb, options=schema.UnpackOptionsT(3, 3), extra_output_specs=[spec] * 2
            ),
            "SPLIT": single_op(
                "SPLIT",
                make_int32_constant(3),
                x,
                options=schema.SplitOptionsT(2),
                output_spec=spec,
                extra_output_specs=[spec],
            ),
            "CONCATENATION of 3 channels": single_op(
                "CONCATENATION", rgb, rgb, options=schema.ConcatenationOptionsT(3)
            ),
            "BROADCAST_TO": single_op(
                "BROADCAST_TO", make_tensor(spec, (128, 128, 1)), make_int32_constant(IMAGE)
            ),
            "FILL": single_op(
                "FILL", make_int32_constant(IMAGE), make_tensor(spec, ()), output_spec=spec
            ),
            "DILATE": single_op(
                "DILATE", rgb, make_int32_constant(1, 2, 2, 1), make_tensor(spec, ())
            ),
            "MATRIX_DIAG": single_op("MATRIX_DIAG", make_tensor(spec, (256, 64))),
            "GATHER": single_op(
                "GATHER", x, make_tensor(I32, (128,)), options=schema.GatherOptionsT(2)
            ),
        }
        for name, case in cases.items():
            yield f"{name} {spec.type}", case


def generate_indexing_cases():
    size = 1 << 20
    flat, square, rows = (
        make_tensor(F32, shape) for shape in ((size,), (1024, 1024), (1 << 14, 64))
    )
    coordinates, scalar = make_indices(1024, (size // 4, 2)), make_tensor(F32, ())
    values = make_tensor(F32, (size // 4,))
    yield "GATHER of elements", single_op("GATHER", flat, make_indices(size, (size,)))
    case = single_op(
        "GATHER", make_tensor(F32), make_indices(64, (64,)), options=schema.GatherOptionsT(3)
    )
    yield "GATHER of channels", case
    yield "GATHER_ND of elements", single_op("GATHER_ND", square, coordinates)
    yield "GATHER_ND of rows", single_op("GATHER_ND", rows, make_indices(1 << 14, (1 << 14, 1)))
    case = single_op("EMBEDDING_LOOKUP", make_indices(1 << 14, (1 << 14,)), rows, output_spec=F32)
    yield "EMBEDDING_LOOKUP", case
    yield (
        "SCATTER_ND of elements",
        single_op(
            "SCATTER_ND", coordinates, values, make_int32_constant(1024, 1024), output_spec=F32
        ),
    )
    case = single_op(
        "SCATTER_ND",
        make_indices(1 << 14, (1 << 14, 1)),
        rows,
        make_int32_constant(rows.shape),
        output_spec=F32,
    )
    yield "SCATTER_ND of rows", case
    case = single_op(
        "SPARSE_TO_DENSE",
        coordinates,
        make_int32_constant(1024, 1024),
        values,
        scalar,
        output_spec=F32,
    )
    yield "SPARSE_TO_DENSE", case
    for depth in (4, 64):
        inputs = (make_indices(depth, (size // depth,)), make_int32_constant(depth), scalar, scalar)
        yield (
            f"ONE_HOT {depth}",
            single_op("ONE_HOT", *inputs, options=schema.OneHotOptionsT(-1), output_spec=F32),
        )
    yield "WHERE", single_op("WHERE", make_tensor(BOOL, (1024, 1024)), output_spec=I64)
    case = single_op(
        "UNIQUE",
        make_indices(1000, (size,)),
        options=schema.UniqueOptionsT(2),
        extra_output_specs=[I32],
    )
    yield "UNIQUE", case
    options = schema.ReverseSequenceOptionsT(seqDim=1, batchDim=0)
    case = single_op("REVERSE_SEQUENCE", square, make_indices(1024, (1024,)), options=options)
    yield "REVERSE_SEQUENCE", case
    case = single_op(
        "DYNAMIC_UPDATE_SLICE", square, make_tensor(F32, (512, 512)), make_indices(512, (2,))
    )
    yield "DYNAMIC_UPDATE_SLICE", case
    bounds = (Tensor(I32, np.array(bound, "int32"), "input") for bound in (0, size, 1))
    yield "RANGE", single_op("RANGE", *bounds)


def generate_matrix_cases():
    variants = {
        "7x7": {"outputs": 64, "size": (7, 7), "stride": 2},
        "dilated": {"outputs": 64, "dilation": 2},
        "4 groups": {"outputs": 64, "groups": 4},
        "16 groups": {"outputs": 64, "groups": 16},
        "depthwise 7x7": {"outputs": 64, "size": (7, 7), "groups": 64},
        "depthwise dilated": {"outputs": 64, "dilation": 2, "groups": 64},
        "depthwise doubling": {"outputs": 128, "groups": 64},
    }
    for name, variant in variants.items():
        for e in (F32, Q8):
            yield (
                f"CONV {name} {e.type}",
                lambda net, e=e, f=variant: net.add_conv(make_tensor(e), **f),
            )
    yield "CONV int16", lambda net: net.add_conv(make_tensor(Q16, (1, 32, 32, 64)), 64)
    for e, type_ in (
        (F32, "float32"),
        (F32, "int8"),
        (F32, "int4"),
        (F32, "blockwise"),
        (Q8, "int8"),
    ):
        for rows in (1, 4, 64):
            yield (
                f"FULLY_CONNECTED {e.type} {type_} {rows} rows",
                lambda net, e=e, t=type_, r=rows: net.add_dense(make_tensor(e, (r, 2048)), 2048, t),
            )
    for e in (F32, Q8):
        a, b = (make_tensor(e, (16, 256, 256)) for _ in range(2))
        yield f"BATCH_MATMUL {e.type}", single_op("BATCH_MATMUL", a, b)
        filter_ = make_weights((32, 4, 4, 64), "float32" if e is F32 else "int8")
        options, shape = schema.TransposeConvOptionsT(strideW=2, strideH=2), (1, 256, 256, 32)
        yield (
            f"TRANSPOSE_CONV {e.type}",
            lambda net, e=e, f=filter_, o=options, output_spec=shape: net.add_layer(
                "TRANSPOSE_CONV",
                make_tensor(e),
                f,
                o,
                output_spec,
                make_int32_constant(*output_spec),
            ),
        )
    for type_ in ("float32", "int8"):
        case = single_op(
            "BATCH_MATMUL", make_tensor(F32, (1, 64, 1024)), make_weights((1024, 1024), type_, 1)
        )
        yield f"BATCH_MATMUL by constant {type_}", case
    options = schema.Conv3DOptionsT(strideD=1, strideW=1, strideH=1)
    x, filter_ = make_tensor(F32, (1, 16, 32, 32, 16)), make_weights((3, 3, 3, 16, 32))
    yield "CONV_3D", single_op("CONV_3D", x, filter_, options=options)
    inputs = (make_int32_constant(1, 16, 32, 32, 16), filter_, make_tensor(F32, (1, 8, 16, 16, 32)))
    options = schema.Conv3DOptionsT(strideD=2, strideW=2, strideH=2)
    yield (
        "CONV_3D_TRANSPOSE",
        single_op("CONV_3D_TRANSPOSE", *inputs, options=options, output_spec=F32),
    )


def build_convnext(net):
    x = net.add_conv(make_tensor(F32, (1, 160, 160, 3)), 80, (4, 4), stride=4)
    for _ in range(4):
        expanded = net.add_op("GELU", net.add_dense(net.add_conv(x, 80, (7, 7), groups=80), 320))
        x = net.add_op("ADD", x, net.add_dense(expanded, 80))


def build_super_resolution(net):
    x = net.add_conv(make_tensor(F32, (1, 90, 160, 3)), 48)
    for _ in range(4):
        x = net.add_op("ADD", x, net.add_conv(net.add_op("RELU", net.add_conv(x, 48)), 48))
    net.add_op("DEPTH_TO_SPACE", net.add_conv(x, 27), options=schema.DepthToSpaceOptionsT(3))


def build_gated_audio(net):
    x = make_tensor(F32, (1, 4000, 1, 40))
    for dilation in (1, 2, 4, 8, 16):
        a, b = (net.add_conv(x, 40, (3, 1), dilation=dilation) for _ in range(2))
        gated = net.add_op("MUL", net.add_op("TANH", a), net.add_op("LOGISTIC", b))
        x = net.add_op("ADD", x, net.add_conv(gated, 40, (1, 1)))


def build_dense_blocks(net):
    x = net.add_conv(make_tensor(Q8, (1, 120, 120, 3)), 24, stride=2)
    for _ in range(6):
        new_features = net.add_conv(net.add_conv(net.add_op("RELU", x), 48, (1, 1)), 12)
        shape = (*x.shape[:3], x.shape[3] + 12)
        x = net.add_op(
            "CONCATENATION", x, new_features, options=schema.ConcatenationOptionsT(3), shape=shape
        )


def generate_all_cases():
    yield from generate_elementwise_cases()
    yield from generate_reduction_cases()
    yield from generate_image_cases()
    yield from generate_movement_cases()
    yield from generate_indexing_cases()
    yield from generate_matrix_cases()
    for network in (build_convnext, build_super_resolution, build_gated_audio, build_dense_blocks):
        yield f"network {network.__name__.removeprefix('build_')}", network


def measure_milliseconds(runtime, net, model):
    interpreter = runtime.Interpreter(model_content=model, num_threads=1)
    interpreter.allocate_tensors()
    times, deadline = [], time.perf_counter() + 0.03
    while len(times) < 5 or time.perf_counter() < deadline:
        for detail, value in zip(interpreter.get_input_details(), net.inputs, strict=True):
            interpreter.set_tensor(detail["index"], value.data)
        start = time.perf_counter()
        interpreter.invoke()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="SUBSTRING")
    filters = parser.parse_args().filters
    ratios = []
    print(f"{'case':48}{'Twite ms':>10}{'LiteRT ms':>10}{'ratio':>8}")
    for name, build in generate_all_cases():
        if filters and not any(substring in name for substring in filters):
            continue
        build(net := NetworkBuilder())
        model = net.serialize()
        twite_ms = measure_milliseconds(twite, net, model)
        try:
            litert_ms = measure_milliseconds(litert, net, model)
        except (RuntimeError, ValueError):
            print(f"{name:48}{twite_ms:10.3f}   LiteRT rejects it", flush=True)
            continue
        ratios.append(litert_ms / twite_ms)
        print(f"{name:48}{twite_ms:10.3f}{litert_ms:10.3f}{ratios[-1]:7.2f}x", flush=True)
    mean, slower_count = statistics.geometric_mean(ratios), sum(ratio < 0.9 for ratio in ratios)
    print(f"{len(ratios)} cases compared; geometric mean {mean:.2f}x; {slower_count} below 0.9x")


if __name__ == "__main__":
    main()
