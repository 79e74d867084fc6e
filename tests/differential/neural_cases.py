"""Case generators for matmuls, convolutions, pools and normalizations in every weight format."""

import dataclasses

import numpy as np
from case_generator import (
    FLOAT8,
    FLOAT_OR_QUANTIZED,
    FLOATS,
    QUANTIZED,
    apply_activation,
    make_options,
    register_generator,
)
from elementwise_cases import make_unit_range_spec
from flatbuffers import flexbuffers
from graphs import Tensor, TypeSpec, get_integer_range

SAME, VALID = 0, 1
LOW_BIT_WEIGHTS = ["qint8", "qint8", "qint4", "qint2"]
# The weight types that are valid for each input type.
WEIGHT_TYPES = {
    "float32": ["float32", "float32", "float16", *LOW_BIT_WEIGHTS],
    "float16": ["float16", "float16", *LOW_BIT_WEIGHTS],
    "bfloat16": ["bfloat16"],
    "qint8": LOW_BIT_WEIGHTS,
    "quint8": ["quint8"],
    "qint16": [*LOW_BIT_WEIGHTS, "qint16"],
}
INPUT_TYPES = ["float32", "qint8", *FLOAT_OR_QUANTIZED]


def generate_blocks(gen, type_, shape, step):
    """Returns a blockwise spec with a block_size, or with any block_shape and maybe zero points."""
    uses_block_size = shape[-1] % 32 == 0 and gen.random_bool()
    block = [gen.choice([1] if uses_block_size else [1, 1, 2, 3]) for _ in shape[:-1]]
    block.append(gen.choice([32, shape[-1]] if uses_block_size else [1, 4, 32, shape[-1], 100]))
    grid = -(np.negative(shape) // block)
    # The file stores these scales as float16, and optimized kernels store them as bfloat16.
    scales = (gen.numpy_rng.uniform(0.3, 1, grid) * step).astype("bfloat16").astype(np.float16)
    zero_points = 0 if uses_block_size or gen.random_bool() else gen.numpy_rng.integers(-1, 2, grid)
    return TypeSpec(
        type_, scales.astype(np.float32), zero_points, None, tuple(block), uses_block_size
    )


def generate_weights(gen, type_name, shape, axis, is_blockwise=False):
    """Returns weights. Quantized ones are symmetric, with per-tensor, channel or block scales."""
    # This limit keeps outputs at the magnitude of inputs, so errors do not grow between layers.
    limit = min(1, 2 / np.sqrt(np.prod(shape) / shape[axis or 0]))
    if type_name not in (*LOW_BIT_WEIGHTS, "qint16"):
        return gen.random_tensor(
            type_name, shape, -limit, limit, role="constant" if gen.bernoulli(0.9) else "input"
        )
    type_min, type_max = get_integer_range(type_name[1:])
    step = limit / -type_min
    data = gen.random_values(type_name[1:], shape, type_min + (type_name == "qint8"), type_max)
    if is_blockwise:
        spec = generate_blocks(gen, type_name[1:], shape, step)
    elif axis is not None and gen.random_bool():
        scales = gen.numpy_rng.uniform(0.3, 1, shape[axis]) * step
        spec = TypeSpec(type_name[1:], scales.astype(np.float32), axis=axis)
    else:
        spec = TypeSpec(type_name[1:], np.float32(gen.rng.uniform(0.3, 1) * step))
    return gen.make_operand(
        spec, data.astype("int16" if type_name == "qint16" else "int8"), "constant"
    )


def make_sparse(gen, weights):
    block = gen.choice([n for n in (1, 4, 16) if weights.shape[-1] % n == 0])
    is_nonzero = gen.numpy_rng.random([*weights.shape[:-1], weights.shape[-1] // block]) < 0.4
    is_nonzero.flat[0] = True
    data = np.where(np.repeat(is_nonzero, block, -1), weights.data, 0).astype(weights.data.dtype)
    data.flat[0] = 1
    return Tensor(weights.spec, data, "constant", sparse_block=block)


def generate_weights_for_input(gen, x, shape, axis):
    """Returns weights for `x` in any format, behind DENSIFY or DEQUANTIZE as converters emit."""
    weights = generate_weights(gen, gen.choice(WEIGHT_TYPES[x.type_name]), shape, axis)
    if weights.type_name in ("float32", "float16", "qint8") and gen.bernoulli(0.1):
        sparse = make_sparse(gen, weights)
        weights = gen.add_node("DENSIFY", [sparse], [(sparse.spec, sparse.data)])
    elif (x.type_name, weights.type_name) == ("float32", "qint8") and weights.spec.axis is None:
        # Early converters declared dynamic-range weights as uint8.
        weights.spec = dataclasses.replace(weights.spec, declared_type=gen.choice(["", "uint8"]))
    if x.type_name == "float32" and weights.type_name == "float16":
        return gen.add_compute_node("DEQUANTIZE", [weights], weights.dequantized, "float32")
    return weights


def add_layer_node(gen, op, inputs, x, weights, accumulators, options):
    """Applies a random bias and fused activation to `accumulators`, and adds the node."""
    bias = None
    if gen.bernoulli(0.85):
        spec = x.spec
        if x.type_name in QUANTIZED:
            type_ = gen.choice(["int32", "int64"]) if x.type_name == "qint16" else "int32"
            scale = x.spec.scale * weights.spec.scale
            if weights.spec.block_shape:
                scale = scale.mean()
            spec = TypeSpec(type_, scale, axis=0 if np.ndim(scale) else None)
        float_values = gen.numpy_rng.uniform(-1, 1, accumulators.shape[-1])
        bias = gen.make_operand(spec, spec.quantize(float_values), "constant")
        accumulators = accumulators + bias.dequantized
    options.fusedActivationFunction = gen.random_activation()
    result = apply_activation(accumulators, options.fusedActivationFunction)
    add_accumulation_tolerance(gen, x, weights, accumulators, result)
    return gen.add_compute_node(
        op, inputs + [bias] * (bias is not None), result, x.type_name, options
    )


def add_accumulation_tolerance(gen, x, weights, accumulators, result):
    """Adds tolerance for kernels that quantize float inputs or accumulate in float16."""
    if x.type_name in FLOATS and (x.type_name != "float32" or weights.type_name != "float32"):
        ratio = max(np.abs(accumulators).max(initial=0), 4) / max(np.abs(result).max(initial=0), 1)
        gen.extra_tolerance += 0.02 * ratio


def apply_fully_connected(gen, x, depth, keep_num_dims):
    shape = [gen.random_length(), depth]
    if x.type_name != "quint8" and gen.bernoulli(0.3):
        weights = generate_weights(gen, gen.choice(LOW_BIT_WEIGHTS), shape, 0, is_blockwise=True)
    elif x.type_name in ("float32", "qint8") and gen.bernoulli(0.15):
        weights = generate_weights(gen, gen.choice([x.type_name, "qint8"]), shape, 0)
        weights = make_sparse(gen, weights)
    else:
        weights = generate_weights_for_input(gen, x, shape, 0)
    rows = x.dequantized if keep_num_dims else x.dequantized.reshape(-1, depth)
    accumulators = rows @ weights.dequantized.T
    options = make_options(
        "FullyConnected", keepNumDims=keep_num_dims, asymmetricQuantizeInputs=gen.random_bool()
    )
    return add_layer_node(gen, "FULLY_CONNECTED", [x, weights], x, weights, accumulators, options)


@register_generator("FULLY_CONNECTED")
def generate_fully_connected(gen, _):
    depth = gen.choice([gen.random_length(), 16, 32, 64, 96])
    x = gen.random_tensor(gen.choice(INPUT_TYPES), [*gen.random_shape(0, 3), depth])
    apply_fully_connected(gen, x, depth, gen.random_bool())


@register_generator("quant_spec")
def generate_microscaled_fully_connected(gen, _):
    depth = 32 * gen.random_int(1, 3)
    dilation = gen.choice([0.0, 0.5, 1.5])
    is_centered = gen.random_bool()
    x = gen.random_tensor("float32", [gen.random_length(), depth])
    weights = generate_weights(gen, "qint2", [gen.random_length(), depth], 0)
    blocks = x.dequantized.reshape(-1, 32)
    step = 2 ** np.ceil(np.log2(np.abs(blocks).max(1, keepdims=True) / (7 + dilation)))
    rounded = (np.rint(blocks / step).clip(-8, 7) * step).reshape(x.shape)
    accumulators = rounded @ weights.spec.dequantize(weights.data + is_centered / 2).T
    quant_spec = {"spec": "c" * is_centered + "int2_fp32_int4_e8m0_drq", "act_dilation": dilation}
    options = make_options("FullyConnected", quantSpec=bytearray(flexbuffers.Dumps(quant_spec)))
    add_layer_node(gen, "FULLY_CONNECTED", [x, weights], x, weights, accumulators, options)
    gen.extra_tolerance = 0


@register_generator("BATCH_MATMUL")
def generate_batch_matmul(gen, op):
    batch = gen.random_shape(0, 3)
    rows, depth, columns = (gen.random_length(24) for _ in range(3))
    adj_x, adj_y = gen.random_bool(), gen.random_bool()
    x = gen.random_tensor(
        gen.choice(INPUT_TYPES),
        gen.random_broadcastable_shape(batch) + [rows, depth][:: -1 if adj_x else 1],
    )
    shape = gen.random_broadcastable_shape(batch) + [depth, columns][:: -1 if adj_y else 1]
    if gen.random_bool() or 0 in shape:
        y = gen.random_tensor(x.type_name, shape)
    else:
        y = generate_weights_for_input(gen, x, shape, len(shape) - 1 - adj_y)
        y.spec = dataclasses.replace(y.spec, declared_type="")
    lhs = x.dequantized.mT if adj_x else x.dequantized
    rhs = y.dequantized.mT if adj_y else y.dequantized
    accumulators = lhs @ rhs
    add_accumulation_tolerance(gen, x, y, accumulators, accumulators)
    options = make_options(
        "BatchMatMul", adjX=adj_x, adjY=adj_y, asymmetricQuantizeInputs=gen.random_bool()
    )
    gen.add_compute_node(op, [x, y], accumulators, x.type_name, options)


class Window:
    """A random sliding window over the spatial axes of a channels-last tensor."""

    def __init__(self, gen, shape, may_dilate=True):
        self.lengths = shape[1:-1]
        self.padding = gen.choice([SAME, VALID])
        self.strides = [gen.choice([1, 1, 1, 2, 2, 4]) for _ in self.lengths]
        self.dilations = [gen.choice([1, 1, 1, 2]) if may_dilate else 1 for _ in self.lengths]
        self.sizes = [gen.choice([1, 2, 3, 3, 5]) for _ in self.lengths]
        if gen.random_bool():
            for values in (self.strides, self.dilations, self.sizes):
                values[1:] = values[:1] * (len(values) - 1)
        if any(self.effective_sizes > self.lengths):
            self.padding = SAME

    @property
    def effective_sizes(self):
        return np.subtract(self.sizes, 1) * self.dilations + 1

    def get_option_fields(self, may_dilate=True):
        fields = {"padding": self.padding}
        for name, stride, dilation in zip(
            "WHD", self.strides[::-1], self.dilations[::-1], strict=False
        ):
            fields[f"stride{name}"] = stride
            if may_dilate:
                fields[f"dilation{name}Factor"] = dilation
        return fields

    def extract_patches(self, image, fill_value=0):
        """Returns the input of each window, with shape [batch, positions..., channels, taps]."""
        widths = np.zeros((image.ndim, 2), int)
        if self.padding == SAME:
            total = np.maximum(
                self.effective_sizes - 1 - np.subtract(self.lengths, 1) % self.strides, 0
            )
            widths[1:-1] = np.stack([total // 2, total - total // 2], axis=1)
        padded = np.pad(image, widths, constant_values=fill_value)
        views = np.lib.stride_tricks.sliding_window_view(
            padded, self.effective_sizes, range(1, image.ndim - 1)
        )
        views = views[tuple(slice(None, None, n) for n in [1, *self.strides, 1, *self.dilations])]
        return views.reshape(*views.shape[: image.ndim], -1)


def generate_image(gen, type_names, spatial_axes=2):
    lengths = [gen.random_int(1, 12 if spatial_axes == 2 else 5) for _ in range(spatial_axes)]
    return gen.random_tensor(
        gen.choice(type_names), [gen.choice([1, 1, 2]), *lengths, gen.random_length()]
    )


def apply_convolution(gen, x):
    window, channels = Window(gen, x.shape), x.shape[-1]
    groups = gen.choice([1, 1, 1, *(n for n in (2, 3, channels) if channels % n == 0)])
    group_outputs = gen.random_length(40 // groups + 1)
    weights = generate_weights_for_input(
        gen, x, [groups * group_outputs, *window.sizes, channels // groups], 0
    )
    patches = window.extract_patches(x.dequantized)
    patches = patches.reshape(*patches.shape[:3], groups, channels // groups, -1)
    filters = weights.dequantized.reshape(groups, group_outputs, -1, channels // groups)
    accumulators = np.einsum("nhwgct,gmtc->nhwgm", patches, filters).reshape(*patches.shape[:3], -1)
    options = make_options("Conv2D", **window.get_option_fields())
    return add_layer_node(gen, "CONV_2D", [x, weights], x, weights, accumulators, options)


def apply_depthwise(gen, x):
    window, multiplier = Window(gen, x.shape), gen.choice([1, 1, 1, 2, 3])
    channels = x.shape[-1] * multiplier
    weights = generate_weights_for_input(gen, x, [1, *window.sizes, channels], 3)
    patches = np.repeat(window.extract_patches(x.dequantized), multiplier, axis=3)
    accumulators = np.einsum("nhwct,tc->nhwc", patches, weights.dequantized.reshape(-1, channels))
    options = make_options(
        "DepthwiseConv2D", depthMultiplier=multiplier, **window.get_option_fields()
    )
    return add_layer_node(gen, "DEPTHWISE_CONV_2D", [x, weights], x, weights, accumulators, options)


@register_generator("CONV_2D", "DEPTHWISE_CONV_2D")
def generate_convolution(gen, op):
    apply_layer = apply_convolution if op == "CONV_2D" else apply_depthwise
    apply_layer(gen, generate_image(gen, INPUT_TYPES))


@register_generator("CONV_3D")
def generate_convolution_3d(gen, op):
    x = generate_image(gen, FLOATS, 3)
    window, channels = Window(gen, x.shape), [x.shape[-1], gen.random_length(12)]
    weights = generate_weights(gen, x.type_name, window.sizes + channels, None)
    accumulators = np.einsum(
        "ndhwct,tco->ndhwo",
        window.extract_patches(x.dequantized),
        weights.dequantized.reshape(-1, *channels),
    )
    options = make_options("Conv3D", **window.get_option_fields())
    add_layer_node(gen, op, [x, weights], x, weights, accumulators, options)


@register_generator("TRANSPOSE_CONV", "CONV_3D_TRANSPOSE")
def generate_transposed_convolution(gen, op):
    is_3d = op == "CONV_3D_TRANSPOSE"
    shape = generate_image(gen, FLOATS, 3 if is_3d else 2).shape
    window = Window(gen, shape, is_3d)
    depth = gen.random_length(20)
    pixel_count = np.prod(shape[:-1])
    pixel_indices = np.arange(pixel_count).reshape(*shape[:-1], 1)
    # `targets` holds the output pixel for each input pixel and tap. Padding maps to an extra pixel.
    targets = window.extract_patches(pixel_indices, pixel_count)[..., 0, :]
    x = gen.random_tensor(
        gen.choice(FLOATS if is_3d else INPUT_TYPES), [*targets.shape[:-1], depth]
    )
    if is_3d:
        weights = generate_weights(gen, x.type_name, [*window.sizes, shape[-1], depth], None)
        filters = weights.dequantized.reshape(-1, shape[-1], depth)
    else:
        weights = generate_weights_for_input(gen, x, [shape[-1], *window.sizes, depth], 0)
        filters = weights.dequantized.reshape(shape[-1], -1, depth).swapaxes(0, 1)
    accumulators = np.zeros([pixel_count + 1, shape[-1]])
    np.add.at(accumulators, targets, np.einsum("...c,toc->...to", x.dequantized, filters))
    options = make_options(
        "Conv3D" if is_3d else "TransposeConv", **window.get_option_fields(is_3d)
    )
    inputs = [gen.make_index_operand(shape), weights, x]
    add_layer_node(gen, op, inputs, x, weights, accumulators[:-1].reshape(shape), options)


POOLS = {
    "AVERAGE_POOL_2D": lambda patches: np.nanmean(patches, -1),
    "L2_POOL_2D": lambda patches: np.sqrt(np.nanmean(patches**2, -1)),
    "MAX_POOL_2D": lambda patches: np.nanmax(patches, -1),
}


def apply_pool(gen, op, x):
    window, activation = Window(gen, x.shape, may_dilate=False), gen.random_activation()
    options = make_options(
        "Pool2D", fusedActivationFunction=activation, **window.get_option_fields(False)
    )
    options.filterHeight, options.filterWidth = window.sizes
    result = apply_activation(POOLS[op](window.extract_patches(x.dequantized, np.nan)), activation)
    return gen.add_compute_node(op, [x], result, x.spec, options)


@register_generator(*POOLS)
def generate_pool(gen, op):
    apply_pool(gen, op, generate_image(gen, FLOAT_OR_QUANTIZED))


def apply_resize(gen, op, x):
    size, result = [gen.random_int(1, 16) for _ in range(2)], x.dequantized
    align_corners, half_pixel_centers = gen.choice([(False, False), (True, False), (False, True)])
    for axis, (old, new) in enumerate(zip(x.shape[1:3], size, strict=True), 1):
        inset, shift = int(align_corners and new > 1), np.float32(half_pixel_centers / 2)
        positions = (np.arange(new, dtype=np.float32) + shift) * (
            np.float32(old - inset) / (new - inset)
        )
        if op == "RESIZE_NEAREST_NEIGHBOR":
            result = np.take(result, (positions + align_corners / 2).astype(int), axis, mode="clip")
            continue
        weight, low = np.modf(np.maximum(positions - shift, 0))
        a, b = (np.take(result, low.astype(int) + i, axis, mode="clip") for i in (0, 1))
        result = a + (b - a) * weight.reshape([-1] + [1] * (3 - axis))
    table = op.title().replace("_", "")
    options = make_options(table, alignCorners=align_corners, halfPixelCenters=half_pixel_centers)
    return gen.add_compute_node(op, [x, gen.make_index_operand(size)], result, x.spec, options)


@register_generator("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def generate_resize(gen, op):
    x = generate_image(gen, FLOAT_OR_QUANTIZED)
    if x.type_name == "qint16":
        gen.extra_tolerance = 0.03  # LiteRT's source coordinates have 10 fractional bits.
    apply_resize(gen, op, x)


def apply_softmax(gen, x, beta=1.0):
    powers = np.exp(beta * (x.dequantized - x.dequantized.max(-1, keepdims=True, initial=-np.inf)))
    template = make_unit_range_spec(x.type_name, 0) if x.type_name in QUANTIZED else x.type_name
    result = powers / powers.sum(-1, keepdims=True)
    return gen.add_compute_node(
        "SOFTMAX", [x], result, template, make_options("Softmax", beta=beta)
    )


@register_generator("SOFTMAX")
def generate_softmax(gen, _):
    x = gen.random_tensor(gen.choice(FLOAT_OR_QUANTIZED), gen.random_shape(1))
    if x.type_name == "qint16":
        gen.extra_tolerance = 2e-3  # LiteRT interpolates in a lookup table of 512 entries.
    apply_softmax(gen, x, gen.choice([1.0, 1.0, 0.25, 3.0]))


@register_generator("LOG_SOFTMAX")
def generate_log_softmax(gen, op):
    x = gen.random_tensor(gen.choice(FLOAT_OR_QUANTIZED), gen.random_shape(1))
    template = x.type_name
    if x.type_name in ("qint8", "quint8"):
        template = TypeSpec(x.spec.type, np.float32(1 / 16), get_integer_range(x.spec.type)[1])
    gen.add_compute_node(
        op, [x], x.dequantized - np.log(np.exp(x.dequantized).sum(-1, keepdims=True)), template
    )


@register_generator("L2_NORMALIZATION")
def generate_l2_normalization(gen, op):
    x = gen.random_tensor(gen.choice(FLOAT_OR_QUANTIZED), gen.random_shape(1))
    result = x.dequantized / np.maximum(np.linalg.norm(x.dequantized, axis=-1, keepdims=True), 1e-6)
    template = make_unit_range_spec(x.type_name, -1) if x.type_name in QUANTIZED else x.type_name
    gen.add_compute_node(op, [x], result, template, make_options("L2Norm"))


@register_generator("LOCAL_RESPONSE_NORMALIZATION")
def generate_local_response_normalization(gen, op):
    x = generate_image(gen, FLOAT_OR_QUANTIZED)
    radius = gen.random_int(0, 5)
    beta = gen.choice([0.5, 0.75, 1.0])
    channels = np.arange(x.shape[-1])
    squared_sums = x.dequantized**2 @ (np.abs(channels[:, None] - channels) <= radius)
    options = make_options(
        "LocalResponseNormalization", radius=radius, bias=2, alpha=0.25, beta=beta
    )
    gen.add_compute_node(
        op, [x], x.dequantized / (2 + squared_sums / 4) ** beta, x.type_name, options
    )


def generate_table(gen, type_names, shape):
    return generate_weights(gen, gen.choice(type_names), shape, 0, is_blockwise=gen.bernoulli(0.4))


@register_generator("DEQUANTIZE")
def generate_dequantize(gen, op):
    shape = gen.random_shape(1, may_be_empty=False)
    if gen.random_bool():
        x = gen.random_tensor(
            gen.choice([*QUANTIZED, *FLOAT8, "float16", "bfloat16", "quint4"]), shape
        )
    else:
        x = generate_table(
            gen, [*LOW_BIT_WEIGHTS, "qint16"], gen.choice([shape, [gen.random_length(), 64]])
        )
    gen.add_compute_node(
        op, [x], x.dequantized, gen.choice(["float32", "float32", "float32", "float16"])
    )


@register_generator("DENSIFY")
def generate_densify(gen, op):
    shape = [*gen.random_shape(1, 3, may_be_empty=False), gen.choice([3, 8, 32])]
    x = make_sparse(gen, generate_weights(gen, gen.choice([*FLOATS, "qint8"]), shape, None))
    gen.add_copy_node(op, [x], x.data, x)


@register_generator("EMBEDDING_LOOKUP")
def generate_embedding_lookup(gen, op):
    shape = gen.choice([gen.random_shape(2, 4, may_be_empty=False), [gen.random_length(), 64]])
    table = generate_table(gen, FLOATS + LOW_BIT_WEIGHTS, shape)
    ids = gen.random_tensor("int32", [gen.random_int(0, 6)], 0, shape[0] - 1)
    type_name = (
        table.type_name
        if table.type_name in FLOATS
        else gen.choice(["float32", "float32", "float16"])
    )
    gen.add_compute_node(op, [ids, table], table.dequantized[ids.data], type_name)


@register_generator("RFFT2D")
def generate_rfft2d(gen, op):
    x = gen.random_tensor("float32", gen.random_shape(2, 4, may_be_empty=False))
    lengths = [2 ** gen.random_int(0, 3), 2 ** gen.random_int(1, 6)]
    gen.add_compute_node(
        op, [x, gen.make_index_operand(lengths)], np.fft.rfft2(x.dequantized, lengths), "complex64"
    )
