"""Seeded random shapes, types and values, and the registry of case generators.

A type name is the name of an element type, with the prefix "q" if the tensor is quantized.
"""

from __future__ import annotations

import random
from collections.abc import Callable

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from graphs import SUB_BYTE_BITS, Graph, Node, Tensor, TypeSpec, get_dtype, get_integer_range

FLOATS = ["float32", "float32", "float16", "bfloat16"]
QUANTIZED = ["qint8", "quint8", "qint16"]
FLOAT_OR_QUANTIZED = FLOATS + QUANTIZED
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
NUMBERS = [*FLOAT_OR_QUANTIZED, *INTEGERS, "float64"]
FLOAT8 = ["float8_e4m3fn", "float8_e5m2"]
ALL_TYPES = [*NUMBERS, *FLOAT8, "bool", "string", "complex64", "qint4"]

SPECIAL_VALUES = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e30, -1e30, 100, -100, 0.5, -2.5]
# The output bounds of each fused activation, indexed by ActivationFunctionType.
ACTIVATION_BOUNDS = [None, (0, np.inf), (-1, 1), (0, 6)]

# Only the last run is compared, which exposes state that leaks from the first run.
RUN_COUNT = 2

GENERATORS: dict[str, Callable[[CaseGenerator], object]] = {}


def register_generator(*ops):
    """Registers the decorated function `(gen, op)` as the generator of each of `ops`."""

    def register(function):
        for op in ops:
            GENERATORS[op] = lambda gen, op=op: function(gen, op)
        return function

    return register


def make_options(table, **fields):
    return getattr(schema, f"{table}OptionsT")(**fields)


def apply_activation(values, activation):
    return np.clip(values, *ACTIVATION_BOUNDS[activation]) if activation else values


def generate_case(op, seed):
    gen = CaseGenerator(f"{op}/{seed}")
    with np.errstate(all="ignore"):
        GENERATORS[op](gen)
    return gen


class CaseGenerator:
    """Builds one random graph, and records the tolerances for comparing its outputs."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.numpy_rng = np.random.default_rng(self.rng.getrandbits(64))
        self.graph = Graph()
        # If false, the result tensors have the expected shapes but not the expected values.
        self.has_expected_values = True
        # If true, the outputs are copies or roundings of inputs and must match exactly.
        self.is_exact = False
        # This tolerance is added as a fraction of the output's largest magnitude.
        self.extra_tolerance = 0.0
        # This fraction of an output's elements may exceed the tolerance.
        self.outlier_fraction = 0.0

    def bernoulli(self, probability):
        return self.rng.random() < probability

    def random_bool(self):
        return self.bernoulli(0.5)

    def random_int(self, low, high):
        return self.rng.randint(low, high)

    def choice(self, choices):
        return self.rng.choice(choices)

    def random_activation(self):
        return self.choice([0, 0, 1, 2, 3])

    def random_length(self, max_length=40):
        """Returns a length that is sometimes long enough for full SIMD vectors and a remainder."""
        return self.random_int(1, self.choice([4, max_length]))

    def random_shape(self, min_rank=0, max_rank=8, may_be_empty=True):
        rank = self.random_int(min_rank, max(min_rank, min(max_rank, self.choice([4, 4, 4, 8]))))
        shape = [self.random_int(1, 4 if rank <= 4 else 2) for _ in range(rank)]
        if shape:
            shape[self.choice([-1, -1, self.random_int(0, rank - 1)])] = self.random_length()
        if shape and may_be_empty and self.bernoulli(0.03):
            shape[self.random_int(0, rank - 1)] = 0
        return shape

    def random_broadcastable_shape(self, shape):
        """Returns a shape that broadcasts to `shape`."""
        if self.random_bool():
            return shape
        return [self.choice([n, n, 1]) for n in shape[self.random_int(0, len(shape)) :]]

    def random_axis(self, rank):
        return self.random_int(-rank, rank - 1)

    def choose_spec(self, type_name, float_values):
        """Returns a TypeSpec whose range is 0.6 to 1.5 times the range of `float_values`."""
        if not type_name.startswith("q"):
            return TypeSpec(type_name)
        finite = np.extract(np.isfinite(float_values), float_values)
        low, high = min(finite.min(initial=0), -0.01), max(finite.max(initial=0), 0.01)
        type_min, type_max = get_integer_range(type_name[1:])
        range_factor = self.rng.uniform(0.6, 1.5)
        if type_name in ("qint8", "quint8"):
            zero_point = type_min + round(-low / (high - low) * (type_max - type_min))
            scale = range_factor * (high - low) / (type_max - type_min)
            return TypeSpec(type_name[1:], np.float32(scale), zero_point)
        zero_point = (type_min + type_max + 1) // 2
        scale = range_factor * max(high, -low) / (type_max - zero_point)
        return TypeSpec(type_name[1:], np.float32(scale), zero_point)

    def random_values(self, type_, shape, low, high):
        if type_ == "string":
            strings = [b"x" * self.random_int(0, 2) + b"%d" % n for n in range(4)] + [b""]
            element_count = int(np.prod(shape))
            return self.numpy_rng.choice(np.array(strings, object), element_count).reshape(shape)
        if type_ == "bool":
            return self.numpy_rng.random(shape) < 0.5
        if type_ in INTEGERS or type_ in SUB_BYTE_BITS:
            type_min, type_max = get_integer_range(type_)
            return self.numpy_rng.integers(
                max(int(low), type_min), min(int(high), type_max) + 1, shape
            )
        float_values = self.numpy_rng.uniform(low, high, shape)
        if "complex" in type_:
            return float_values + 1j * self.numpy_rng.uniform(low, high, shape)
        return float_values

    def random_tensor(self, template, shape, low=-4, high=4, special_values=False, role=None):
        """Returns a random operand. `template` is a type name, or a tensor to copy the spec of."""
        type_name = template if isinstance(template, str) else template.type_name
        values = np.asarray(self.random_values(type_name, shape, low, high))
        if special_values and "float" in type_name and self.bernoulli(0.3):
            replacements = self.numpy_rng.choice(SPECIAL_VALUES, shape)
            values = np.where(self.numpy_rng.random(shape) < 0.3, replacements, values)
        spec = self.choose_spec(type_name, values) if isinstance(template, str) else template.spec
        return self.make_operand(spec, spec.quantize(values), role)

    def make_operand(self, spec, data, role=None):
        # LiteRT's Python API cannot set sub-byte or float8 inputs, so these are constants. A file
        # cannot hold an empty constant, so empty tensors are inputs.
        is_constant = self.bernoulli(0.15) or spec.type in (*SUB_BYTE_BITS, *FLOAT8)
        role = role or ("constant" if is_constant else "input")
        return Tensor(spec, data, "input" if data.size == 0 else role)

    def make_index_operand(self, values, types=("int32",), role=None):
        """Returns an operand that holds sizes, axes or indices. It is usually a constant."""
        type_ = self.choice(types)
        role = role or ("input" if self.bernoulli(0.25) else "constant")
        return self.make_operand(TypeSpec(type_), np.array(values, type_), role)

    def add_node(self, op, inputs, results, options=None):
        """Adds a node and returns its first output. `results` holds (TypeSpec, data) pairs."""
        outputs = [
            Tensor(spec, np.asarray(data, get_dtype(spec.type)), "result") for spec, data in results
        ]
        self.graph.nodes.append(Node(op, inputs, outputs, options))
        return outputs[0]

    def add_compute_node(self, op, inputs, float_values, template, options=None):
        """Adds a node that outputs `float_values`. `template` is a type name or a TypeSpec."""
        spec = self.choose_spec(template, float_values) if isinstance(template, str) else template
        return self.add_node(op, inputs, [(spec, spec.quantize(float_values))], options)

    def add_copy_node(self, op, inputs, data, template, options=None):
        """Adds a data movement node that outputs `data` with the spec of the tensor `template`."""
        self.is_exact = all(node.op == op for node in self.graph.nodes)
        return self.add_node(op, inputs, [(template.spec, data)], options)
