"""A case generator for small networks, which exercise operator fusion and memory reuse."""

import neural_cases as neural
from case_generator import register_generator
from elementwise_cases import apply_binary, apply_unary
from movement_cases import (
    apply_concatenation,
    apply_pad,
    apply_reshape,
    apply_slice,
    apply_transpose,
)
from reduction_cases import apply_reduction


def add_activation(gen, x):
    ops = ["ABS", "HARD_SWISH", "LOGISTIC", "RELU", "RELU6", "RELU_N1_TO_1", "TANH"]
    return apply_unary(gen, gen.choice(ops), x)


def add_per_channel_op(gen, x):
    operand = gen.random_tensor(x.type_name, gen.choice([[], x.shape[-1:]]), -1, 1, role="constant")
    return apply_binary(gen, gen.choice(["ADD", "MUL", "SUB", "PRELU"]), x, operand)


def add_padded_convolution(gen, x):
    widths = [[0, 0], *([gen.random_int(0, 2), gen.random_int(0, 2)] for _ in range(2)), [0, 0]]
    convolve = gen.choice([neural.apply_convolution, neural.apply_depthwise])
    return convolve(gen, apply_pad(gen, x, widths))


def add_residual(gen, x):
    earlier = [t for t in gen.graph.tensors if (t.shape, t.type_name) == (x.shape, x.type_name)]
    return apply_binary(gen, gen.choice(["ADD", "ADD", "SUB"]), x, gen.choice([x, *earlier]))


def add_sigmoid_gate(gen, x):
    pooled = apply_reduction(gen, "MEAN", x, [1, 2], keep_dims=True) if gen.random_bool() else x
    return apply_binary(gen, "MUL", x, apply_unary(gen, "LOGISTIC", pooled))


def add_concatenation(gen, x):
    return apply_concatenation(gen, [x, add_relu_with_same_spec(gen, x)], gen.random_int(1, 3))


def add_relu_with_same_spec(gen, x):
    return gen.add_compute_node("RELU", [x], x.dequantized.clip(0), x.spec)


LAYERS = [
    *[neural.apply_convolution, neural.apply_depthwise, add_activation] * 2,
    *[
        add_per_channel_op,
        add_padded_convolution,
        add_residual,
        add_sigmoid_gate,
        add_concatenation,
        apply_slice,
    ],
    lambda gen, x: neural.apply_pool(gen, gen.choice(["AVERAGE_POOL_2D", "MAX_POOL_2D"]), x),
    lambda gen, x: neural.apply_fully_connected(gen, x, x.shape[-1], keep_num_dims=True),
    lambda gen, x: neural.apply_resize(gen, "RESIZE_BILINEAR", x),
    lambda gen, x: apply_transpose(gen, x, [0, *gen.rng.sample([1, 2, 3], 3)]),
    lambda gen, x: apply_reshape(gen, x, [x.shape[0], x.shape[2], x.shape[1], x.shape[3]]),
]


@register_generator("networks")
def generate_network(gen, _):
    x = neural.generate_image(gen, ["float32", "float32", "qint8", "qint8", "quint8", "qint16"])
    x.role = "input"
    for _ in range(gen.random_int(2, 5)):
        if x.data.size < 10_000:
            x = gen.choice(LAYERS)(gen, x)
    gen.is_exact = False
    # A layer can amplify a difference of one quantization step in the previous layer.
    gen.extra_tolerance += {"float32": 1e-4, "qint16": 0.01}.get(x.type_name, 0.05)
    gen.outlier_fraction = 0.01 if x.type_name in ("qint8", "quint8") else 0
