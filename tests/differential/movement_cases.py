"""Case generators for data movement, gather and scatter operators."""

import numpy as np
from case_generator import ALL_TYPES, FLOATS, INTEGERS, NUMBERS, make_options, register_generator
from graphs import TypeSpec, get_type_code

INDICES = ("int32", "int64")


def generate_data(gen, shape):
    return gen.random_tensor(gen.choice(ALL_TYPES), shape, special_values=True)


def get_zero(x):
    return b"" if x.type_name == "string" else x.spec.quantize(np.zeros(()))[()]


def pad_array(data, widths, value):
    shape = [before + n + after for n, (before, after) in zip(data.shape, widths, strict=True)]
    result = np.full(shape, value, data.dtype)
    result[tuple(slice(w[0], w[0] + n) for n, w in zip(data.shape, widths, strict=True))] = data
    return result


def apply_reshape(gen, x, shape):
    return gen.add_copy_node(
        "RESHAPE", [x, gen.make_index_operand(shape)], x.data.reshape(shape), x
    )


@register_generator("RESHAPE")
def generate_reshape(gen, _):
    x = generate_data(gen, gen.random_shape())
    shape = gen.rng.sample([*x.shape, 1], x.rank + 1)
    if x.data.size > 0 and gen.random_bool():
        shape[gen.random_axis(len(shape))] = -1
    apply_reshape(gen, x, shape)


@register_generator("SQUEEZE")
def generate_squeeze(gen, op):
    x = generate_data(gen, gen.random_shape())
    axes = [axis for axis, n in enumerate(x.shape) if n == 1 and gen.random_bool()]
    result = np.squeeze(x.data, tuple(axes) or None)
    gen.add_copy_node(op, [x], result, x, make_options("Squeeze", squeezeDims=axes))


@register_generator("EXPAND_DIMS")
def generate_expand_dims(gen, op):
    x = generate_data(gen, gen.random_shape())
    axis = gen.random_axis(x.rank + 1)
    gen.add_copy_node(
        op, [x, gen.make_index_operand(axis, INDICES)], np.expand_dims(x.data, axis), x
    )


def apply_transpose(gen, x, order):
    return gen.add_copy_node(
        "TRANSPOSE", [x, gen.make_index_operand(order)], x.data.transpose(order), x
    )


@register_generator("TRANSPOSE")
def generate_transpose(gen, _):
    x = generate_data(gen, gen.random_shape(1))
    apply_transpose(gen, x, gen.rng.sample(range(x.rank), x.rank))


def apply_concatenation(gen, parts, axis):
    result = np.concatenate([part.data for part in parts], axis)
    return gen.add_copy_node(
        "CONCATENATION", parts, result, parts[0], make_options("Concatenation", axis=axis)
    )


@register_generator("CONCATENATION")
def generate_concatenation(gen, _):
    parts = [generate_data(gen, gen.random_shape(1))]
    shape, axis = list(parts[0].shape), gen.random_axis(parts[0].rank)
    for _ in range(gen.random_int(0, 3)):
        shape[axis] = gen.random_int(0, 9)
        parts.append(gen.random_tensor(parts[0], shape))
    apply_concatenation(gen, parts, axis)


@register_generator("PACK")
def generate_pack(gen, op):
    x = generate_data(gen, gen.random_shape(0, 7))
    parts = [x] + [gen.random_tensor(x, x.shape) for _ in range(gen.random_int(0, 3))]
    axis = gen.random_axis(x.rank + 1)
    result = np.stack([part.data for part in parts], axis)
    gen.add_copy_node(op, parts, result, x, make_options("Pack", valuesCount=len(parts), axis=axis))


@register_generator("SPLIT", "SPLIT_V", "UNPACK")
def generate_split(gen, op):
    shape, count = gen.random_shape(1), gen.random_int(1, 4)
    axis = gen.random_axis(len(shape))
    length = gen.random_int(1, 5) if op == "SPLIT" else 1
    lengths = [gen.random_int(0, 5) if op == "SPLIT_V" else length for _ in range(count)]
    shape[axis] = sum(lengths)
    x = generate_data(gen, shape)
    parts = np.split(x.data, np.cumsum(lengths)[:-1], axis)
    if op == "SPLIT":
        inputs, options = [gen.make_index_operand(axis), x], make_options("Split", numSplits=count)
    elif op == "SPLIT_V":
        lengths[gen.random_axis(count)] = -1
        inputs = [x, gen.make_index_operand(lengths, INDICES), gen.make_index_operand(axis)]
        options = make_options("SplitV", numSplits=count)
    else:
        inputs, options = [x], make_options("Unpack", num=count, axis=axis)
        parts = [part.squeeze(axis) for part in parts]
    gen.is_exact = True
    gen.add_node(op, inputs, [(x.spec, part) for part in parts], options)


def apply_pad(gen, x, widths):
    inputs = [x, gen.make_index_operand(widths, INDICES)]
    return gen.add_copy_node("PAD", inputs, pad_array(x.data, widths, get_zero(x)), x)


@register_generator("PAD", "PADV2")
def generate_pad(gen, op):
    x = generate_data(gen, gen.random_shape(1))
    widths = [[gen.choice([0, 0, 1, 2]) for _ in range(2)] for _ in x.shape]
    if op == "PAD":
        apply_pad(gen, x, widths)
        return
    value = gen.random_tensor(x, gen.choice([[], [1]]))
    inputs = [x, gen.make_index_operand(widths, INDICES), value]
    gen.add_copy_node(op, inputs, pad_array(x.data, widths, value.data.flat[0]), x)


@register_generator("MIRROR_PAD")
def generate_mirror_pad(gen, op):
    x, mode = generate_data(gen, gen.random_shape(1, 6, may_be_empty=False)), gen.random_int(0, 1)
    widths = [[gen.random_int(0, min(n - 1 + mode, 2)) for _ in range(2)] for n in x.shape]
    result = np.pad(x.data, widths, ["reflect", "symmetric"][mode])
    gen.add_copy_node(
        op,
        [x, gen.make_index_operand(widths, INDICES)],
        result,
        x,
        make_options("MirrorPad", mode=mode),
    )


@register_generator("DILATE", "STABLEHLO_PAD")
def generate_dilate(gen, op):
    x = generate_data(gen, gen.random_shape(1, 5, may_be_empty=False))
    value, dilations = gen.random_tensor(x, []), [gen.random_int(1, 3) for _ in x.shape]
    shape = [(n - 1) * step + 1 for n, step in zip(x.shape, dilations, strict=True)]
    result = np.full(shape, value.data[()], x.data.dtype)
    result[tuple(slice(None, None, step) for step in dilations)] = x.data
    if op == "DILATE":
        gen.add_copy_node(
            op, [x, gen.make_index_operand(dilations), value], result, x, make_options("Dilate")
        )
        return
    low, high = ([gen.random_int(-min(n // 2, 2), 2) for n in shape] for _ in range(2))
    result = pad_array(result, [(2, 2)] * x.rank, value.data[()])
    result = result[
        tuple(slice(2 - a, n + 2 + b) for a, n, b in zip(low, shape, high, strict=True))
    ]
    interior_padding = [step - 1 for step in dilations]
    table = make_options(
        "StablehloPad", edgePaddingLow=low, edgePaddingHigh=high, interiorPadding=interior_padding
    )
    gen.add_copy_node(op, [x, value], result, x, table)


def generate_window(gen, shape):
    starts = [gen.random_int(0, n // 2) for n in shape]
    sizes = [gen.random_int(min(n, 1), n - start) for n, start in zip(shape, starts, strict=True)]
    return starts, sizes, tuple(slice(a, a + n) for a, n in zip(starts, sizes, strict=True))


def apply_slice(gen, x):
    starts, sizes, window = generate_window(gen, x.shape)
    type_ = [gen.choice(INDICES)]
    inputs = [x, gen.make_index_operand(starts, type_), gen.make_index_operand(sizes, type_)]
    return gen.add_copy_node("SLICE", inputs, x.data[window], x)


@register_generator("SLICE")
def generate_slice(gen, _):
    apply_slice(gen, generate_data(gen, gen.random_shape(1)))


@register_generator("DYNAMIC_UPDATE_SLICE")
def generate_dynamic_update_slice(gen, op):
    x = generate_data(gen, gen.random_shape(1))
    starts, sizes, window = generate_window(gen, x.shape)
    update, result = gen.random_tensor(x, sizes), x.data.copy()
    result[window] = update.data
    starts = [start or gen.choice([0, -3]) for start in starts]
    gen.add_copy_node(op, [x, update, gen.make_index_operand(starts, INDICES)], result, x)


@register_generator("STRIDED_SLICE")
def generate_strided_slice(gen, op):
    x = generate_data(gen, gen.random_shape(1))
    subscripts = []
    for n in x.shape:
        ends = [gen.choice([None, gen.random_int(-n - 1, n + 1)]) for _ in range(2)]
        is_index = n > 0 and gen.bernoulli(0.2)
        subscripts.append(
            gen.random_axis(n) if is_index else slice(*ends, gen.choice([1, 1, 2, -1, -3]))
        )
    if gen.bernoulli(0.2):
        start = gen.random_int(0, x.rank)
        subscripts[start : gen.random_int(start, x.rank)] = [...]
    if gen.bernoulli(0.2):
        subscripts.insert(gen.random_int(0, len(subscripts)), None)

    def make_mask(predicate):
        return sum(1 << i for i, subscript in enumerate(subscripts) if predicate(subscript))

    def get_bounds(s):
        if isinstance(s, slice):
            return s.start or 0, s.stop or 0, s.step
        return (s, s + 1, 1) if isinstance(s, int) else (0, 0, 1)

    options = make_options(
        "StridedSlice",
        beginMask=make_mask(lambda s: isinstance(s, slice) and s.start is None),
        endMask=make_mask(lambda s: isinstance(s, slice) and s.stop is None),
        ellipsisMask=make_mask(lambda s: s is ...),
        newAxisMask=make_mask(lambda s: s is None),
        shrinkAxisMask=make_mask(lambda s: isinstance(s, int)),
    )
    columns = [
        gen.make_index_operand(column) for column in zip(*map(get_bounds, subscripts), strict=True)
    ]
    gen.add_copy_node(op, [x, *columns], x.data[tuple(subscripts)], x, options)


@register_generator("REVERSE_V2")
def generate_reverse(gen, op):
    x = generate_data(gen, gen.random_shape(1))
    axes = gen.rng.sample(range(x.rank), gen.random_int(1, x.rank))
    gen.add_copy_node(op, [x, gen.make_index_operand(axes)], np.flip(x.data, axes), x)


@register_generator("REVERSE_SEQUENCE")
def generate_reverse_sequence(gen, op):
    x = generate_data(gen, gen.random_shape(2))
    batch, time = gen.rng.sample(range(x.rank), 2)
    lengths = [gen.random_int(0, x.shape[time]) for _ in range(x.shape[batch])]
    result = x.data.copy()
    for sequence, n in zip(np.moveaxis(result, (batch, time), (0, 1)), lengths, strict=True):
        sequence[:n] = sequence[:n][::-1].copy()
    options = make_options("ReverseSequence", seqDim=time, batchDim=batch)
    gen.add_copy_node(op, [x, gen.make_index_operand(lengths, INDICES)], result, x, options)


@register_generator("TILE")
def generate_tile(gen, op):
    x = generate_data(gen, gen.random_shape(1, 6))
    multiples = [gen.choice([1, 1, 1, 2, 2, 3, 0]) for _ in x.shape]
    gen.add_copy_node(
        op, [x, gen.make_index_operand(multiples, INDICES)], np.tile(x.data, multiples), x
    )


@register_generator("BROADCAST_TO", "FILL")
def generate_broadcast_to(gen, op):
    shape = gen.random_shape(1)
    x = generate_data(gen, [] if op == "FILL" else gen.random_broadcastable_shape(shape))
    inputs = [x, gen.make_index_operand(shape, INDICES)]
    gen.add_copy_node(
        op, inputs[::-1] if op == "FILL" else inputs, np.broadcast_to(x.data, shape), x
    )


@register_generator("BROADCAST_ARGS")
def generate_broadcast_args(gen, op):
    shape, type_ = gen.random_shape(), gen.choice(INDICES)
    shapes = [gen.random_broadcastable_shape(shape) for _ in range(2)]
    inputs = [gen.make_index_operand(shape, [type_]) for shape in shapes]
    gen.add_compute_node(op, inputs, np.broadcast_shapes(*shapes), type_)


@register_generator("ZEROS_LIKE")
def generate_zeros_like(gen, op):
    x = generate_data(gen, gen.random_shape())
    gen.add_copy_node(op, [x], np.full(x.shape, get_zero(x)), x)


@register_generator("SHAPE", "RANK")
def generate_shape_or_rank(gen, op):
    x = generate_data(gen, gen.random_shape())
    if op == "RANK":
        gen.add_compute_node(op, [x], x.rank, "int32")
        return
    type_ = gen.choice(INDICES)
    gen.add_compute_node(
        op, [x], x.shape, type_, make_options("Shape", outType=get_type_code(type_))
    )


@register_generator("RANGE")
def generate_range(gen, op):
    type_ = gen.choice([*INDICES, "float32"])
    start = gen.random_int(-9, 9)
    step = gen.choice([1, 3, -2])
    limit = start + np.sign(step) * gen.random_int(0, 20)
    inputs = [gen.make_index_operand(value, [type_]) for value in (start, limit, step)]
    gen.add_compute_node(op, inputs, np.arange(start, limit, step), type_)


@register_generator("BITCAST")
def generate_bitcast(gen, op):
    source, target = (np.dtype(gen.choice([*INTEGERS, *FLOATS, "float64"])) for _ in range(2))
    outer = gen.random_shape(may_be_empty=False)
    inner = [target.itemsize // source.itemsize] if target.itemsize > source.itemsize else []
    x = gen.random_tensor(source.name, outer + inner)
    inner = [-1] if target.itemsize < source.itemsize else []
    gen.is_exact = True
    gen.add_node(
        op, [x], [(TypeSpec(target.name), x.data.ravel().view(target).reshape(outer + inner))]
    )


@register_generator("SPACE_TO_DEPTH", "DEPTH_TO_SPACE")
def generate_space_and_depth(gen, op):
    size, (n, h, w, c) = gen.random_int(1, 3), gen.random_shape(4, 4)
    space, depth = [n, h * size, w * size, c], [n, h, w, size * size * c]
    if op == "SPACE_TO_DEPTH":
        x, table = generate_data(gen, space), "SpaceToDepth"
        result = x.data.reshape(n, h, size, w, size, c).swapaxes(2, 3).reshape(depth)
    else:
        x, table = generate_data(gen, depth), "DepthToSpace"
        result = x.data.reshape(n, h, w, size, size, c).swapaxes(2, 3).reshape(space)
    gen.add_copy_node(op, [x], result, x, make_options(table, blockSize=size))


@register_generator("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND")
def generate_space_and_batch(gen, op):
    n, *counts, c = gen.random_shape(3, 4, may_be_empty=False)
    block = [gen.random_int(1, 3) for _ in counts]
    lengths = np.multiply(counts, block).tolist()
    paddings = [
        [gen.random_int(0, min((length - 1) // 2, 3)) for _ in range(2)] for length in lengths
    ]
    interior = (
        slice(None),
        *(slice(a, n - b) for (a, b), n in zip(paddings, lengths, strict=True)),
    )
    # `batched` holds each batched element's flat index in the padded spatial tensor.
    spatial = np.arange(n * np.prod(lengths) * c).reshape(n, *lengths, c)
    block_slices = [
        (slice(None), *map(slice, position, lengths, block)) for position in np.ndindex(*block)
    ]
    batched = np.concatenate([spatial[block_slice] for block_slice in block_slices])
    if op == "SPACE_TO_BATCH_ND":
        x = generate_data(gen, spatial[interior].shape)
        result = pad_array(x.data, [(0, 0), *paddings, (0, 0)], get_zero(x)).ravel()[batched]
    else:
        x = generate_data(gen, batched.shape)
        result = x.data.ravel()[np.argsort(batched, axis=None)][spatial[interior]]
    gen.add_copy_node(
        op, [x, gen.make_index_operand(block), gen.make_index_operand(paddings)], result, x
    )


@register_generator("MATRIX_DIAG", "MATRIX_SET_DIAG")
def generate_diagonal(gen, op):
    x = generate_data(gen, gen.random_shape(2, 5))
    if op == "MATRIX_DIAG":
        inputs, result = [x], np.full((*x.shape, x.shape[-1]), get_zero(x), x.data.dtype)
    else:
        inputs = [x, gen.random_tensor(x, [*x.shape[:-2], min(x.shape[-2:])])]
        result = x.data.copy()
    diagonal_indices = np.arange(inputs[-1].shape[-1])
    result[..., diagonal_indices, diagonal_indices] = inputs[-1].data
    gen.add_copy_node(op, inputs, result, x)


@register_generator("GATHER")
def generate_gather(gen, op):
    x = generate_data(gen, gen.random_shape(1, 5, may_be_empty=False))
    axis = gen.random_int(0, x.rank - 1)
    batch = x.shape[: gen.choice([0, gen.random_int(0, axis)])]
    index_shape = gen.random_shape(0, 2)
    indices = gen.numpy_rng.integers(0, x.shape[axis], [*batch, *index_shape])
    result = np.empty([*x.shape[:axis], *index_shape, *x.shape[axis + 1 :]], x.data.dtype)
    for position in np.ndindex(*batch):
        result[position] = np.take(x.data[position], indices[position], axis - len(batch))
    options = make_options("Gather", axis=axis - gen.choice([0, x.rank]), batchDims=len(batch))
    gen.add_copy_node(
        op, [x, gen.make_index_operand(indices, [*INDICES, "int16"])], result, x, options
    )


def generate_coordinates(gen, shape, bounds):
    return np.stack([gen.numpy_rng.integers(0, n, shape) for n in bounds], axis=-1)


@register_generator("GATHER_ND")
def generate_gather_nd(gen, op):
    x = generate_data(gen, gen.random_shape(1, 5, may_be_empty=False))
    coordinates = generate_coordinates(
        gen, gen.random_shape(0, 2), x.shape[: gen.random_int(1, x.rank)]
    )
    result = x.data[tuple(np.moveaxis(coordinates, -1, 0))]
    gen.add_copy_node(op, [x, gen.make_index_operand(coordinates, [*INDICES, "int16"])], result, x)


@register_generator("SCATTER_ND")
def generate_scatter_nd(gen, op):
    shape = gen.random_shape(1, 5, may_be_empty=False)
    depth, count = gen.random_int(1, len(shape)), gen.random_int(1, 5)
    coordinates = generate_coordinates(gen, [count], shape[:depth])
    updates = gen.random_tensor(gen.choice([*FLOATS, *INTEGERS, "bool"]), [count, *shape[depth:]])
    result = np.zeros(shape, updates.dequantized.dtype)
    np.add.at(result, tuple(coordinates.T), updates.dequantized)
    gen.add_compute_node(
        op,
        [gen.make_index_operand(coordinates), updates, gen.make_index_operand(shape)],
        result,
        updates.type_name,
    )


@register_generator("SPARSE_TO_DENSE")
def generate_sparse_to_dense(gen, op):
    shape, type_ = gen.random_shape(1, may_be_empty=False), [gen.choice(INDICES)]
    coordinates = np.argwhere(gen.numpy_rng.random(shape) < 0.3)
    values = generate_data(gen, gen.choice([[], [len(coordinates)]]))
    default = gen.random_tensor(values, [])
    result = np.full(shape, default.data[()], values.data.dtype)
    result[tuple(coordinates.T)] = values.data
    inputs = [
        gen.make_index_operand(coordinates, type_),
        gen.make_index_operand(shape, type_),
        values,
        default,
    ]
    gen.add_copy_node(
        op, inputs, result, values, make_options("SparseToDense", validateIndices=gen.random_bool())
    )


@register_generator("ONE_HOT")
def generate_one_hot(gen, op):
    indices = gen.random_tensor(gen.choice(INDICES), gen.random_shape(0, 4), -1, 6)
    depth = gen.random_int(0, 6)
    on, axis = generate_data(gen, []), gen.random_int(-1, indices.rank)
    off = gen.random_tensor(on, [])
    result = np.where(indices.data[..., None] == np.arange(depth), on.data, off.data)
    inputs = [indices, gen.make_index_operand(depth), on, off]
    gen.add_copy_node(
        op, inputs, np.moveaxis(result, -1, axis), on, make_options("OneHot", axis=axis)
    )


@register_generator("WHERE")
def generate_where(gen, op):
    x = gen.random_tensor(
        gen.choice([*FLOATS, *INTEGERS, "bool"]), gen.random_shape(1), -1, 1, special_values=True
    )
    gen.add_compute_node(op, [x], np.argwhere(x.dequantized), "int64")


@register_generator("UNIQUE")
def generate_unique(gen, op):
    x = gen.random_tensor(gen.choice([*NUMBERS, "bool", "string"]), [gen.random_int(0, 40)])
    values, type_ = list(dict.fromkeys(x.data.tolist())), gen.choice(INDICES)
    results = [(x.spec, values), (TypeSpec(type_), list(map(values.index, x.data.tolist())))]
    gen.is_exact = True
    gen.add_node(op, [x], results, make_options("Unique", idxOutType=get_type_code(type_)))
