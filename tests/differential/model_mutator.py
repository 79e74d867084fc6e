"""Mutates a valid graph's options, shapes, types, scales or indices to boundary values."""

import numpy as np
from case_generator import ALL_TYPES
from graphs import TypeSpec

BOUNDARY_INTEGERS = [-(2**31), -2, -1, 0, 1, 2, 7, 1000, 2**16, 2**31 - 1]
BOUNDARY_FLOATS = [np.nan, np.inf, -1.0, 0.0, 1e-38, 1e-12, 1e12, 3e38]
# Options whose names have these suffixes are stored in one byte.
BYTE_FIELDS = ("padding", "mode", "Function", "Type", "Format")


def mutate_option(gen, node, _):
    fields = vars(node.options) if node.options else {}
    if not fields:
        return
    name = gen.choice(sorted(fields))
    if isinstance(fields[name], list):
        fields[name] = [
            gen.choice([n, *BOUNDARY_INTEGERS]) for n in fields[name][gen.random_bool() :]
        ]
    elif isinstance(fields[name], bytearray):
        fields[name][gen.random_axis(len(fields[name]))] = gen.random_int(0, 255)
    elif isinstance(fields[name], bool):
        fields[name] = not fields[name]
    elif isinstance(fields[name], float):
        fields[name] = gen.choice(BOUNDARY_FLOATS)
    elif isinstance(fields[name], int):
        fields[name] = (
            gen.random_int(-1, 9) if name.endswith(BYTE_FIELDS) else gen.choice(BOUNDARY_INTEGERS)
        )


def mutate_index(gen, node, _):
    index_tensors = [
        t for t in node.inputs if t and t.type_name in ("int32", "int64") and t.data.size > 0
    ]
    if index_tensors:
        tensor = gen.choice(index_tensors)
        limits = np.iinfo(tensor.type_name)
        tensor.data = tensor.data.copy()
        tensor.data.flat[gen.random_axis(tensor.data.size)] = gen.choice(
            [*BOUNDARY_INTEGERS, limits.min, limits.max]
        )


def mutate_shape(gen, _, tensor):
    shape, axis = list(tensor.shape), gen.random_int(0, tensor.rank)
    shape[axis : axis + gen.random_bool()] = gen.choice([[], [0], [1], [2], [5]])
    fill_value = b"" if tensor.type_name == "string" else 0
    elements = np.append(tensor.data, np.array(fill_value, tensor.data.dtype))
    tensor.data, tensor.sparse_block = np.resize(elements, shape), 0
    if tensor.data.size == 0 and tensor.role == "constant":
        tensor.role = "input"


def mutate_type(gen, _, tensor):
    other = gen.random_tensor(gen.choice(ALL_TYPES), tensor.shape)
    tensor.spec, tensor.data, tensor.sparse_block = other.spec, other.data, 0


def mutate_scale(gen, _, tensor):
    scale, axis = np.float32(gen.choice(BOUNDARY_FLOATS)), None
    if tensor.rank > 0 and gen.random_bool():
        axis = gen.random_int(0, tensor.rank - 1)
        scale = np.full(tensor.shape[axis], gen.choice([scale, 0.5]), np.float32)
    zero_point = gen.choice([0, 0, 1, -128, 255, 32767])
    tensor.spec = gen.choice(
        [TypeSpec(tensor.spec.type), TypeSpec(tensor.spec.type, scale, zero_point, axis)]
    )


def mutate_operands(gen, node, tensor):
    index = gen.random_int(0, len(node.inputs))
    node.inputs[index : index + gen.random_bool()] = gen.choice([[], [None], [tensor]])


def mutate_model(gen):
    for _ in range(gen.choice([1, 1, 2, 3])):
        node = gen.choice(gen.graph.nodes)
        tensor = gen.choice([t for t in node.inputs + node.outputs if t is not None])
        mutate = gen.choice(
            [
                mutate_option,
                mutate_index,
                mutate_shape,
                mutate_shape,
                mutate_type,
                mutate_scale,
                mutate_operands,
            ]
        )
        mutate(gen, node, tensor)
