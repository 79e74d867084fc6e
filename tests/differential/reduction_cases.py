"""Case generators for reductions, scans and top-k selection."""

import numpy as np
from case_generator import FLOATS, INTEGERS, NUMBERS, QUANTIZED, make_options, register_generator
from graphs import TypeSpec, get_type_code

UNQUANTIZED_NUMBERS = [*FLOATS, *INTEGERS, "float64"]


def compute_mean(values, axis, keepdims):
    if values.dtype.kind == "f":
        return np.mean(values, axis, keepdims=keepdims)
    return np.trunc(np.mean(values.astype(np.float64), axis, keepdims=keepdims))


REDUCERS = {
    "MEAN": (NUMBERS, compute_mean),
    "REDUCE_ALL": (["bool"], np.all),
    "REDUCE_ANY": (["bool"], np.any),
    "REDUCE_MAX": ([*NUMBERS, "bool"], np.max),
    "REDUCE_MIN": ([*NUMBERS, "bool"], np.min),
    "REDUCE_PROD": (NUMBERS, np.prod),
    "SUM": (NUMBERS, np.sum),
}


def apply_reduction(gen, op, x, axes, keep_dims):
    result = REDUCERS[op][1](
        x.dequantized, tuple({axis % x.rank for axis in axes}), keepdims=keep_dims
    )
    template = x.spec if op in ("REDUCE_MAX", "REDUCE_MIN") else x.type_name
    options = make_options("Reducer", keepDims=keep_dims)
    return gen.add_compute_node(op, [x, gen.make_index_operand(axes)], result, template, options)


@register_generator(*REDUCERS)
def generate_reduction(gen, op):
    is_min_or_max = op in ("REDUCE_MAX", "REDUCE_MIN")
    shape = gen.random_shape(1, may_be_empty=not is_min_or_max and op != "MEAN")
    type_name = gen.choice(REDUCERS[op][0])
    low, high = (0.7, 1.3) if op == "REDUCE_PROD" and type_name not in INTEGERS else (-4, 4)
    x = gen.random_tensor(type_name, shape, low, high, special_values=is_min_or_max)
    axes = [gen.random_axis(x.rank) for _ in range(gen.random_int(0, 3))]
    apply_reduction(gen, op, x, axes, gen.random_bool())


@register_generator("ARG_MAX", "ARG_MIN")
def generate_arg_min_max(gen, op):
    x = gen.random_tensor(gen.choice([*NUMBERS, "bool"]), gen.random_shape(1, may_be_empty=False))
    axis, type_ = gen.random_axis(x.rank), gen.choice(["int32", "int64"])
    find, table = (np.argmax, "ArgMax") if op == "ARG_MAX" else (np.argmin, "ArgMin")
    inputs = [x, gen.make_index_operand(axis, ["int32", "int64"])]
    gen.add_compute_node(
        op,
        inputs,
        find(x.dequantized, axis),
        type_,
        make_options(table, outputType=get_type_code(type_)),
    )


@register_generator("TOPK_V2")
def generate_top_k(gen, op):
    x = gen.random_tensor(gen.choice(NUMBERS), gen.random_shape(1))
    k = gen.random_int(0, x.shape[-1])
    order = np.argsort(-x.dequantized.astype(np.float64), kind="stable")[..., :k]
    values = np.take_along_axis(x.data, order, -1)
    results = [(x.spec, values), (TypeSpec(gen.choice(["int32", "int16"])), order)]
    gen.is_exact = True
    gen.add_node(op, [x, gen.make_index_operand(k, ["int32", "int16"])], results)


@register_generator("CUMSUM")
def generate_cumsum(gen, op):
    x = gen.random_tensor(gen.choice(UNQUANTIZED_NUMBERS + QUANTIZED), gen.random_shape(1))
    axis, exclusive, reverse = gen.random_axis(x.rank), gen.random_bool(), gen.random_bool()
    flipped = axis if reverse else ()
    result = np.flip(np.cumsum(np.flip(x.dequantized, flipped), axis), flipped)
    options = make_options("Cumsum", exclusive=exclusive, reverse=reverse)
    inputs = [x, gen.make_index_operand(axis)]
    gen.add_compute_node(
        op, inputs, result - x.dequantized if exclusive else result, x.type_name, options
    )


@register_generator("ADD_N")
def generate_add_n(gen, op):
    type_name, shape = gen.choice(NUMBERS), gen.random_shape()
    terms = [gen.random_tensor(type_name, shape) for _ in range(gen.random_int(2, 5))]
    gen.add_compute_node(op, terms, sum(term.dequantized for term in terms), type_name)


SEGMENT_REDUCERS = {"SUM": np.add, "PROD": np.multiply, "MAX": np.maximum, "MIN": np.minimum}


@register_generator("SEGMENT_SUM", *(f"UNSORTED_SEGMENT_{name}" for name in SEGMENT_REDUCERS))
def generate_segment(gen, op):
    x = gen.random_tensor(
        gen.choice(UNQUANTIZED_NUMBERS), gen.random_shape(1, may_be_empty=False), -2, 2
    )
    ids = gen.numpy_rng.integers(0, 4, x.shape[0])
    if op == "SEGMENT_SUM":
        ids = np.cumsum(ids == 0) - (ids[0] == 0)
    # No segment is empty, because the result for an empty segment depends on the type.
    segments, ids = np.unique(ids, return_inverse=True)
    reducer = SEGMENT_REDUCERS[op.split("_")[-1]]
    result = np.stack([reducer.reduce(x.dequantized[ids == i]) for i in range(len(segments))])
    count = [] if op == "SEGMENT_SUM" else [gen.make_index_operand(len(segments))]
    gen.add_compute_node(op, [x, gen.make_index_operand(ids), *count], result, x.type_name)


@register_generator("REDUCE_WINDOW")
def generate_reduce_window(gen, op):
    x = gen.random_tensor(
        gen.choice(UNQUANTIZED_NUMBERS), gen.random_shape(1, 4, may_be_empty=False)
    )
    function, reducer = gen.choice([(1, np.add), (3, np.minimum), (4, np.maximum)])
    initial = gen.random_tensor(x, [])
    dilations = [gen.random_int(1, 2) for _ in x.shape]
    sizes = [
        gen.random_int(1, min((n - 1) // d + 1, 3)) for n, d in zip(x.shape, dilations, strict=True)
    ]
    strides = [gen.random_int(1, 3) for _ in x.shape]
    effective_sizes = (np.subtract(sizes, 1) * dilations + 1).tolist()
    windows = np.lib.stride_tricks.sliding_window_view(x.dequantized, effective_sizes)
    windows = windows[tuple(slice(None, None, step) for step in strides + dilations)]
    result = reducer(reducer.reduce(windows, tuple(range(-x.rank, 0))), initial.dequantized)
    geometry = [
        gen.make_index_operand(values, ["int64"], "constant")
        for values in (sizes, strides, dilations)
    ]
    options = make_options("ReduceWindow", reduceFunction=function)
    gen.add_compute_node(op, [x, initial, *geometry], result, x.type_name, options)
