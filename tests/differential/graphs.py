"""Graphs whose tensors hold NumPy's expected values, and their serialization to .tflite."""

from __future__ import annotations

from dataclasses import dataclass, field

import flatbuffers
import ml_dtypes
import numpy as np
from ai_edge_litert import schema_py_generated as schema

SUB_BYTE_BITS = {"int4": 4, "uint4": 4, "int2": 2}
_DTYPES = {"int4": "int8", "uint4": "uint8", "int2": "int8", "string": "object"}


def get_dtype(type_):
    """Returns the NumPy dtype that holds one element of `type_` in memory."""
    return np.dtype(_DTYPES.get(type_, type_))


def get_integer_range(type_):
    limits = ml_dtypes.iinfo(np.dtype(type_))
    return int(limits.min), int(limits.max)


def get_type_code(type_):
    return getattr(schema.TensorType, type_.upper())


@dataclass(frozen=True)
class TypeSpec:
    """An element type and, if it is quantized, its per-tensor, per-axis or blockwise scales."""

    type: str
    scale: np.ndarray | None = None
    zero_point: np.ndarray | int = 0
    axis: int | None = None
    block_shape: tuple[int, ...] = ()
    is_block_size: bool = False  # If true, the file stores block_size instead of block_shape.
    declared_type: str = ""  # If not empty, the file declares this type instead of `type`.

    @property
    def type_name(self):
        return self.type if self.scale is None else f"q{self.type}"

    def _broadcast_parameter(self, parameter, shape):
        rank = len(shape)
        if self.block_shape and np.ndim(parameter) > 0:
            blocks = (np.arange(n) // size for n, size in zip(shape, self.block_shape, strict=True))
            return parameter[np.ix_(*blocks)]
        if self.axis is not None:
            return np.reshape(parameter, [-1 if a == self.axis else 1 for a in range(rank)])
        return parameter

    def dequantize(self, data):
        """Returns `data` as float64 values, or unchanged if it is neither quantized nor float."""
        if self.scale is None:
            return data.astype(np.float64) if "float" in self.type else data
        quantized = data.astype(np.float64) - self._broadcast_parameter(self.zero_point, data.shape)
        return np.asarray(quantized * self._broadcast_parameter(self.scale, data.shape))

    def quantize(self, float_values):
        if self.scale is not None:
            quantized = np.nan_to_num(
                float_values / self._broadcast_parameter(self.scale, np.shape(float_values))
            )
            quantized = np.trunc(quantized + np.copysign(0.5, quantized))
            quantized = quantized + self._broadcast_parameter(
                self.zero_point, np.shape(float_values)
            )
            float_values = np.clip(quantized, *get_integer_range(self.type))
        return np.asarray(float_values).astype(get_dtype(self.type))


@dataclass(eq=False)
class Tensor:
    spec: TypeSpec
    data: np.ndarray
    role: str  # One of "input", "constant", "variable" and "result".
    sparse_block: int = 0  # If positive, the file stores only the nonzero blocks of this length.

    @property
    def type_name(self):
        return self.spec.type_name

    @property
    def shape(self):
        return self.data.shape

    @property
    def rank(self):
        return self.data.ndim

    @property
    def dequantized(self):
        return self.spec.dequantize(self.data)

    def __str__(self):
        prefix = "sparse " if self.sparse_block else "blockwise " if self.spec.block_shape else ""
        return f"{prefix}{self.type_name}{list(self.shape)}"


@dataclass
class Node:
    op: str
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    options: object = None  # An options table in the schema's object API.

    def __str__(self):
        options = {k: v for k, v in vars(self.options).items() if v} if self.options else ""
        inputs, outputs = (", ".join(map(str, ts)) for ts in (self.inputs, self.outputs))
        return f"{self.op}({inputs}){options} -> {outputs}"


@dataclass
class Graph:
    nodes: list[Node] = field(default_factory=list)

    @property
    def tensors(self):
        operands = (t for node in self.nodes for t in node.inputs + node.outputs if t is not None)
        return list(dict.fromkeys(operands))

    @property
    def inputs(self):
        return [t for t in self.tensors if t.role == "input"]

    @property
    def outputs(self):
        consumed = {t for node in self.nodes for t in node.inputs}
        return [t for t in self.tensors if t.role == "result" and t not in consumed]

    def __str__(self):
        return "; ".join(map(str, self.nodes))

    def serialize(self):
        builder = flatbuffers.Builder()
        builder.Finish(_ModelWriter(self).model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def _serialize_elements(type_, elements):
    elements = elements.ravel()
    if type_ == "string":
        ends = np.cumsum([4 * (len(elements) + 2), *map(len, elements)])
        return np.array([len(elements), *ends], np.int32).tobytes() + b"".join(elements)
    if type_ in SUB_BYTE_BITS:
        bits = np.unpackbits(elements.view(np.uint8)[:, None], axis=1, bitorder="little")
        return np.packbits(bits[:, : SUB_BYTE_BITS[type_]], bitorder="little").tobytes()
    return elements.tobytes()


def _compress_sparse(tensor):
    """Returns the nonzero blocks of the last axis and their SparsityParameters."""
    *outer, length = tensor.shape
    blocks = tensor.data.reshape(-1, length // tensor.sparse_block, tensor.sparse_block)
    is_nonzero = (blocks != 0).any(axis=2)
    levels = [schema.DimensionMetadataT(denseSize=size) for size in outer]
    levels.append(
        schema.DimensionMetadataT(
            format=schema.DimensionType.SPARSE_CSR,
            arraySegmentsType=schema.SparseIndexVector.Int32Vector,
            arraySegments=schema.Int32VectorT([0, *np.cumsum(is_nonzero.sum(axis=1)).tolist()]),
            arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
            arrayIndices=schema.Uint8VectorT(np.nonzero(is_nonzero)[1].tolist()),
        )
    )
    block_map = None
    if tensor.sparse_block > 1:
        levels.append(schema.DimensionMetadataT(denseSize=tensor.sparse_block))
        block_map = [len(outer)]
    return blocks[is_nonzero], schema.SparsityParametersT(
        list(range(len(levels))), block_map, levels
    )


class _ModelWriter:
    def __init__(self, graph):
        self.tensors = graph.tensors
        self.model = schema.ModelT(version=3, operatorCodes=[], buffers=[schema.BufferT()])
        subgraph = schema.SubGraphT(
            inputs=self.get_indices(graph.inputs),
            outputs=self.get_indices(graph.outputs),
            operators=[self.write_operator(node) for node in graph.nodes],
        )
        # Writing a blockwise tensor appends its scales to self.tensors during this iteration.
        subgraph.tensors = [self.write_tensor(tensor) for tensor in self.tensors]
        self.model.subgraphs = [subgraph]

    def get_indices(self, tensors):
        return [-1 if tensor is None else self.tensors.index(tensor) for tensor in tensors]

    def write_operator(self, node):
        code = getattr(schema.BuiltinOperator, node.op)
        # This is the lowest operator version that LiteRT accepts.
        version = 2 if node.op == "BROADCAST_TO" else 1
        self.model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), None, version, code))
        index = len(self.model.operatorCodes) - 1
        operator = schema.OperatorT(
            index, self.get_indices(node.inputs), self.get_indices(node.outputs)
        )
        name = type(node.options).__name__.removesuffix("T")
        if hasattr(schema.BuiltinOptions, name):
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, name)
            operator.builtinOptions = node.options
        elif node.options is not None:
            operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, name)
            operator.builtinOptions2 = node.options
        return operator

    def write_tensor(self, tensor):
        table = schema.TensorT(
            shape=list(tensor.shape),
            type=get_type_code(tensor.spec.declared_type or tensor.spec.type),
            name=f"t{self.tensors.index(tensor)}",
            quantization=self.write_quantization(tensor.spec),
            isVariable=tensor.role == "variable",
        )
        if tensor.role == "constant":
            elements = tensor.data
            if tensor.sparse_block:
                elements, table.sparsity = _compress_sparse(tensor)
            table.buffer = len(self.model.buffers)
            raw_bytes = np.frombuffer(_serialize_elements(tensor.spec.type, elements), np.uint8)
            self.model.buffers.append(schema.BufferT(raw_bytes))
        return table

    def add_constant(self, values, type_):
        self.tensors.append(Tensor(TypeSpec(type_), values.astype(type_), "constant"))
        return len(self.tensors) - 1

    def write_quantization(self, spec):
        if spec.scale is None:
            return None
        if spec.block_shape:
            details = schema.BlockwiseQuantizationT(self.add_constant(spec.scale, "float16"), -1)
            if np.ndim(spec.zero_point) > 0:
                details.zeroPoints = self.add_constant(spec.zero_point, "int32")
            if spec.is_block_size:
                details.blockSize = spec.block_shape[-1]
            else:
                details.blockShape = list(spec.block_shape)
            blockwise = schema.QuantizationDetails.BlockwiseQuantization
            return schema.QuantizationParametersT(detailsType=blockwise, details=details)
        scales = np.atleast_1d(spec.scale).astype(np.float32)
        zero_points = np.broadcast_to(spec.zero_point, scales.shape).astype(np.int64)
        return schema.QuantizationParametersT(
            scale=scales, zeroPoint=zero_points, quantizedDimension=spec.axis or 0
        )
