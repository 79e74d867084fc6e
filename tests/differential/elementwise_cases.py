"""Case generators for elementwise operators, casts and quantization."""

import math

import numpy as np
from case_generator import (
    ALL_TYPES,
    FLOAT8,
    FLOAT_OR_QUANTIZED,
    FLOATS,
    INTEGERS,
    NUMBERS,
    QUANTIZED,
    apply_activation,
    make_options,
    register_generator,
)
from graphs import TypeSpec, get_integer_range, get_type_code

SIGNED = [*FLOAT_OR_QUANTIZED, "float64", "int8", "int16", "int32", "int64"]
FRACTIONAL = [*FLOAT_OR_QUANTIZED, "float64"]
COMPLEX = ["complex64", "complex128"]

UNARY = {
    "ABS": (SIGNED, np.abs),
    "CEIL": (FRACTIONAL, np.ceil),
    "COS": (FRACTIONAL, np.cos),
    "ELU": (FRACTIONAL, lambda x: np.where(x < 0, np.expm1(x), x)),
    "EXP": (FRACTIONAL, np.exp),
    "FLOOR": (FRACTIONAL, np.floor),
    "HARD_SWISH": (FRACTIONAL, lambda x: x * np.clip(x + 3, 0, 6) / 6),
    "LOG": (FRACTIONAL, np.log),
    "LOGICAL_NOT": (["bool"], np.logical_not),
    "LOGISTIC": (FRACTIONAL, lambda x: 1 / (1 + np.exp(-x))),
    "NEG": (SIGNED, np.negative),
    "RELU": (SIGNED, lambda x: np.maximum(x, 0)),
    "RELU6": (SIGNED, lambda x: np.clip(x, 0, 6)),
    "RELU_0_TO_1": (SIGNED, lambda x: np.clip(x, 0, 1)),
    "RELU_N1_TO_1": (SIGNED, lambda x: np.clip(x, -1, 1)),
    "ROUND": (FRACTIONAL, np.rint),
    "RSQRT": (FRACTIONAL, lambda x: 1 / np.sqrt(x)),
    "SIGN": (SIGNED, np.sign),
    "SIN": (FRACTIONAL, np.sin),
    "SQRT": (FRACTIONAL, np.sqrt),
    "SQUARE": (SIGNED, np.square),
    "TANH": (FRACTIONAL, np.tanh),
}


def make_unit_range_spec(type_name, low):
    """Returns the spec that converters use for outputs in [low, 1], where `low` is 0 or -1."""
    type_min, type_max = get_integer_range(type_name[1:])
    if type_name == "qint16":
        return TypeSpec("int16", np.float32(2**-15))
    zero_point = type_min if low == 0 else (type_min + type_max + 1) // 2
    return TypeSpec(type_name[1:], np.float32((1 - low) / 256), zero_point)


def apply_unary(gen, op, x):
    template = x.type_name
    if op in ("LOGISTIC", "TANH") and x.type_name in QUANTIZED:
        template = make_unit_range_spec(x.type_name, 0 if op == "LOGISTIC" else -1)
    return gen.add_compute_node(op, [x], UNARY[op][1](x.dequantized), template)


def add_lookup_table_tolerance(gen, x):
    if x.type_name == "qint16":
        gen.extra_tolerance = 2e-3  # LiteRT interpolates in a lookup table of 512 entries.


@register_generator(*UNARY)
def generate_unary(gen, op):
    low = 0.25 if op in ("LOG", "RSQRT", "SQRT") else -8
    x = gen.random_tensor(gen.choice(UNARY[op][0]), gen.random_shape(), low, 8, special_values=True)
    add_lookup_table_tolerance(gen, x)
    apply_unary(gen, op, x)


@register_generator("GELU")
def generate_gelu(gen, op):
    x = gen.random_tensor(gen.choice(FRACTIONAL), gen.random_shape(), special_values=True)
    approximate, v = gen.random_bool(), x.dequantized
    if approximate:
        twice_cdf = 1 + np.tanh(math.sqrt(2 / math.pi) * (v + 0.044715 * v**3))
    else:
        twice_cdf = np.vectorize(math.erfc, otypes=[float])(-v / math.sqrt(2))
    add_lookup_table_tolerance(gen, x)
    gen.add_compute_node(
        op, [x], v / 2 * twice_cdf, x.type_name, make_options("Gelu", approximate=approximate)
    )


@register_generator("LEAKY_RELU")
def generate_leaky_relu(gen, op):
    x = gen.random_tensor(gen.choice(FRACTIONAL), gen.random_shape(), special_values=True)
    alpha = gen.choice([0.125, 0.3125, 1.5, -0.5])
    result = np.where(x.dequantized < 0, x.dequantized * alpha, x.dequantized)
    gen.add_compute_node(op, [x], result, x.type_name, make_options("LeakyRelu", alpha=alpha))


@register_generator("REAL", "IMAG", "COMPLEX_ABS")
def generate_complex_part(gen, op):
    x = gen.random_tensor(gen.choice(COMPLEX), gen.random_shape())
    result = {"REAL": np.real, "IMAG": np.imag, "COMPLEX_ABS": np.abs}[op](x.data)
    gen.add_compute_node(op, [x], result, result.dtype.name)


def divide(a, b):
    return (a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b


def floor_divide(a, b):
    return a // b if a.dtype.kind in "iu" else np.floor(a / b)


ARITHMETIC = [*NUMBERS, "complex64"]
EQUATABLE = [*NUMBERS, "bool", "string"]
BINARY = {
    "ADD": (ARITHMETIC, np.add),
    "ATAN2": ([*FLOATS, "float64"], np.arctan2),
    "BITWISE_XOR": (INTEGERS, np.bitwise_xor),
    "DIV": (NUMBERS, divide),
    "EQUAL": (EQUATABLE, np.equal),
    "FLOOR_DIV": ([*FLOATS, *INTEGERS], floor_divide),
    "FLOOR_MOD": ([*FLOATS, *INTEGERS], np.mod),
    "GREATER": ([*NUMBERS, "bool"], np.greater),
    "GREATER_EQUAL": ([*NUMBERS, "bool"], np.greater_equal),
    "LESS": ([*NUMBERS, "bool"], np.less),
    "LESS_EQUAL": ([*NUMBERS, "bool"], np.less_equal),
    "LOGICAL_AND": (["bool"], np.logical_and),
    "LOGICAL_OR": (["bool"], np.logical_or),
    "MAXIMUM": (NUMBERS, np.maximum),
    "MINIMUM": (NUMBERS, np.minimum),
    "MUL": (ARITHMETIC, np.multiply),
    "NOT_EQUAL": (EQUATABLE, np.not_equal),
    "POW": ([*FLOATS, *INTEGERS], np.power),
    "PRELU": (FLOAT_OR_QUANTIZED, lambda x, slope: np.where(x < 0, x * slope, x)),
    "RIGHT_SHIFT": (INTEGERS, np.right_shift),
    "SQUARED_DIFFERENCE": (NUMBERS, lambda a, b: np.square(a - b)),
    "SUB": (ARITHMETIC, np.subtract),
    "STABLEHLO_ADD": ([*FLOATS, *INTEGERS], np.add),
    "STABLEHLO_AND": ([*INTEGERS, "bool"], np.bitwise_and),
    "STABLEHLO_MAXIMUM": ([*FLOATS, *INTEGERS], np.maximum),
    "STABLEHLO_MINIMUM": ([*FLOATS, *INTEGERS], np.minimum),
    "STABLEHLO_MULTIPLY": ([*FLOATS, *INTEGERS], np.multiply),
    "STABLEHLO_SHIFT_LEFT": (INTEGERS, np.left_shift),
}
# Converters give all operands of these operators the same scale.
SAME_SCALE_OPS = ("MAXIMUM", "MINIMUM")


def apply_binary(gen, op, a, b):
    result, options = BINARY[op][1](a.dequantized, b.dequantized), None
    if op in ("ADD", "DIV", "MUL", "SUB"):
        activation = (
            gen.random_activation() if a.type_name in (*FLOAT_OR_QUANTIZED, "int32", "int64") else 0
        )
        result = apply_activation(result, activation)
        options = make_options(op.title(), fusedActivationFunction=activation)
    template = a.spec if op in SAME_SCALE_OPS else a.type_name
    return gen.add_compute_node(
        op, [a, b], result, "bool" if result.dtype == bool else template, options
    )


@register_generator(*BINARY)
def generate_binary(gen, op):
    type_name, shape = gen.choice(BINARY[op][0]), gen.random_shape()
    shapes = (
        [shape] * 2
        if "STABLEHLO" in op
        else [gen.random_broadcastable_shape(shape) for _ in range(2)]
    )
    # With very large operands, rounding error dominates the result of these operators.
    special_values = op not in ("FLOOR_DIV", "FLOOR_MOD")
    a = gen.random_tensor(type_name, shapes[0], -9, 9, special_values)
    is_non_negative = "SHIFT" in op or (op == "POW" and type_name in INTEGERS)
    is_divisor = "DIV" in op or "MOD" in op
    low, high = gen.choice([(1, 7), (-7, -1)]) if is_divisor and "uint" not in type_name else (1, 7)
    if not is_divisor:
        low = 0 if is_non_negative else -7
    b = gen.random_tensor(
        a if op in SAME_SCALE_OPS else type_name, shapes[1], low, high, special_values
    )
    apply_binary(gen, op, a, b)


@register_generator("SELECT", "SELECT_V2")
def generate_select(gen, op):
    shape = gen.random_shape()
    if op == "SELECT":
        shapes = [gen.choice([shape, shape, shape[:1], []]), shape, shape]
    else:
        shapes = [gen.random_broadcastable_shape(shape) for _ in range(3)]
    condition = gen.random_tensor("bool", shapes[0])
    x = gen.random_tensor(gen.choice(ALL_TYPES), shapes[1], special_values=True)
    y = gen.random_tensor(x, shapes[2], special_values=True)
    mask = condition.data
    if op == "SELECT":
        mask = mask.reshape(condition.shape + (1,) * (x.rank - condition.rank))
    gen.add_copy_node(op, [condition, x, y], np.where(mask, x.data, y.data), x)


@register_generator("CAST")
def generate_cast(gen, op):
    types = [*FLOATS, *INTEGERS, *FLOAT8, "float64", "bool", "complex64", "int4", "uint4", "int2"]
    source, target = gen.choice(types), gen.choice(types)
    # Casting an out-of-range value is undefined in C++, so the values fit the target type.
    low, high = (0 if "uint" in target else -2), (1.9 if target == "int2" else 7)
    x = gen.random_tensor(source, gen.random_shape(), low, high)
    options = make_options(
        "Cast", inDataType=get_type_code(source), outDataType=get_type_code(target)
    )
    gen.add_compute_node(
        op, [x], x.dequantized if target == "complex64" else x.dequantized.real, target, options
    )


@register_generator("QUANTIZE")
def generate_quantize(gen, op):
    x = gen.random_tensor(gen.choice([*FLOAT_OR_QUANTIZED, "qint32"]), gen.random_shape())
    type_name = gen.choice([*QUANTIZED, "qint4", "quint4", "qint32"])
    spec = gen.choose_spec(type_name, x.dequantized)
    if type_name == "qint32":
        spec = TypeSpec("int32", np.float32(gen.rng.uniform(1e-5, 1e-2)))
    elif x.rank > 1 and x.data.size > 0 and x.type_name == "float32" and gen.bernoulli(0.3):
        axis = gen.random_int(0, x.rank - 1)
        scales = spec.scale * gen.numpy_rng.uniform(0.5, 2, x.shape[axis])
        spec = TypeSpec(spec.type, scales.astype(np.float32), spec.zero_point, axis)
    gen.add_compute_node(op, [x], x.dequantized, spec)


@register_generator("FAKE_QUANT")
def generate_fake_quant(gen, op):
    x = gen.random_tensor("float32", gen.random_shape())
    low, high = gen.rng.uniform(-4, 0), gen.rng.uniform(0.5, 4)
    options = make_options("FakeQuant", min=low, max=high, numBits=gen.random_int(2, 10))
    gen.has_expected_values = False
    gen.add_compute_node(op, [x], x.dequantized, x.type_name, options)


@register_generator("BUCKETIZE")
def generate_bucketize(gen, op):
    x = gen.random_tensor(gen.choice([*FLOATS, *INTEGERS, "float64"]), gen.random_shape())
    boundaries = sorted(gen.random_int(-8, 8) / 2 for _ in range(gen.random_int(1, 6)))
    result = np.searchsorted(boundaries, x.dequantized, side="right")
    gen.add_compute_node(op, [x], result, "int32", make_options("Bucketize", boundaries=boundaries))
