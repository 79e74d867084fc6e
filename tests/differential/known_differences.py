"""The cases in which LiteRT is known to be wrong, as predicates over a node.

Each entry implements one row of docs/differences.md.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from graphs import Graph, Node


@dataclass(frozen=True)
class KnownDifference:
    operators: frozenset[str]
    condition: Callable[[Node], bool]


KNOWN_DIFFERENCES: list[KnownDifference] = []


def register_difference(operators):
    """Registers the decorated condition for the space-separated `operators`."""

    def register(condition):
        KNOWN_DIFFERENCES.append(KnownDifference(frozenset(operators.split()), condition))
        return condition

    return register


def has_known_difference(graph: Graph):
    """Returns whether any node of `graph` has both the operator and the condition of an entry."""
    return any(
        node.op in difference.operators and difference.condition(node)
        for node in graph.nodes
        for difference in KNOWN_DIFFERENCES
    )


def get_input_types(node):
    """Returns the type names of the first two inputs."""
    return node.inputs[0].type_name, node.inputs[1].type_name


def has_same_quantization(a, b):
    return (a.spec.scale, a.spec.zero_point) == (b.spec.scale, b.spec.zero_point)


def has_dynamic_range_weights(node):
    return node.inputs[0].type_name == "float32" and node.inputs[1].spec.scale is not None


@register_difference(
    "ADD DIV EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL MEAN MUL NOT_EQUAL RELU RELU6 "
    "RELU_0_TO_1 RELU_N1_TO_1 SQUARED_DIFFERENCE SUB SUM"
)
def has_unquantized_narrow_integers(node):
    return node.inputs[0].type_name in ("int8", "uint8", "int16")


@register_difference(
    "EXP LOG MAXIMUM MINIMUM MUL REDUCE_MAX REDUCE_MIN RELU6 RELU_N1_TO_1 STABLEHLO_MAXIMUM "
    "STABLEHLO_MINIMUM"
)
def has_non_finite_values(node):
    floats = [tensor for tensor in node.inputs + node.outputs if "float" in tensor.type_name]
    return any(not np.isfinite(tensor.dequantized).all() for tensor in floats)


@register_difference("DIV")
def has_nan_before_fused_activation(node):
    has_activation = node.options.fusedActivationFunction != 0
    return has_activation and np.isnan(node.outputs[0].dequantized).any()


@register_difference("ATAN2")
def has_different_input_shapes(node):
    return node.inputs[0].shape != node.inputs[1].shape


@register_difference("EQUAL NOT_EQUAL")
def broadcasts_strings(node):
    return node.inputs[0].type_name == "string" and has_different_input_shapes(node)


@register_difference("EQUAL GREATER GREATER_EQUAL LESS LESS_EQUAL NOT_EQUAL")
def has_int16_inputs_with_different_scales(node):
    return node.inputs[0].type_name == "qint16" and not has_same_quantization(*node.inputs)


@register_difference("NEG")
def requantizes_output(node):
    return not has_same_quantization(node.inputs[0], node.outputs[0])


@register_difference("PRELU")
def has_int16_alpha(node):
    return node.inputs[1].type_name == "qint16"


@register_difference("RSQRT")
def saturates_int16_output(node):
    output = node.outputs[0]
    return output.type_name == "qint16" and (output.data == np.iinfo(np.int16).max).any()


@register_difference("BROADCAST_TO DILATE GATHER STABLEHLO_PAD")
def has_int4_input(node):
    return node.inputs[0].spec.type == "int4"


@register_difference("EMBEDDING_LOOKUP")
def has_rows_with_partial_bytes(node):
    table = node.inputs[1]
    elements_per_byte = {"int4": 2, "int2": 4}.get(table.spec.type, 1)
    return np.prod(table.shape[1:]) % elements_per_byte != 0


@register_difference("FILL RESHAPE")
def has_string_scalar_input(node):
    return any(tensor.type_name == "string" and tensor.rank == 0 for tensor in node.inputs)


@register_difference("MATRIX_DIAG MATRIX_SET_DIAG")
def has_uncommon_type(node):
    return node.inputs[0].spec.type not in ("float32", "int8", "uint8", "int16", "int32", "int64")


@register_difference("MATRIX_DIAG")
def has_nonzero_zero_point(node):
    return node.inputs[0].spec.zero_point != 0


@register_difference("REVERSE_V2")
def has_empty_input(node):
    return node.inputs[0].data.size == 0


@register_difference("STABLEHLO_PAD")
def has_empty_output(node):
    return node.outputs[0].data.size == 0


@register_difference("STRIDED_SLICE")
def has_ellipsis_of_no_axes(node):
    options, subscript_count = node.options, node.inputs[1].data.size
    indexed_axis_count = subscript_count - (options.ellipsisMask | options.newAxisMask).bit_count()
    return options.ellipsisMask != 0 and indexed_axis_count == node.inputs[0].rank


@register_difference("CONV_2D DEPTHWISE_CONV_2D")
def has_int2_or_int16_weights(node):
    return get_input_types(node) in [
        ("float32", "qint2"),
        ("qint16", "qint2"),
        ("qint16", "qint16"),
    ]


@register_difference("DEPTHWISE_CONV_2D")
def has_int16_input_and_int4_weights(node):
    return get_input_types(node) == ("qint16", "qint4")


@register_difference("DEPTHWISE_CONV_2D")
def has_per_tensor_dynamic_range_weights(node):
    return has_dynamic_range_weights(node) and np.size(node.inputs[1].spec.scale) == 1


@register_difference("FULLY_CONNECTED")
def has_sparse_dynamic_range_weights(node):
    return has_dynamic_range_weights(node) and node.inputs[1].sparse_block not in (0, 16)


@register_difference("BATCH_MATMUL")
def has_quantized_lhs_and_per_channel_rhs(node):
    lhs, rhs = node.inputs
    return lhs.spec.scale is not None and rhs.spec.axis is not None


@register_difference("BIDIRECTIONAL_SEQUENCE_RNN")
def is_time_major_with_dynamic_range_weights(node):
    return node.options.timeMajor and has_dynamic_range_weights(node)


@register_difference("RESIZE_BILINEAR")
def has_int16_input(node):
    return node.inputs[0].type_name == "qint16"
