"""The tensors of one subgraph, as NumPy arrays and as LiteRT's dictionaries of details."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twite import _native
from twite._dtypes import Array, encode_strings, get_scalar_type, get_storage_dtype, to_array

Details = dict[str, Any]


def _to_int32_array(values: Sequence[int]) -> Array:
    return np.array(values, np.int32)


def _describe_sparsity(sparsity: _native._Sparsity | None) -> Details:
    if sparsity is None:
        return {}
    traversal_order, block_map, levels = sparsity
    details: Details = {"traversal_order": _to_int32_array(traversal_order)}
    if block_map:
        details["block_map"] = _to_int32_array(block_map)
    details["dim_metadata"] = [
        {
            "format": 1,
            "array_segments": _to_int32_array(segments),
            "array_indices": _to_int32_array(indices),
        }
        if compressed
        else {"format": 0, "dense_size": dense_size}
        for compressed, dense_size, segments, indices in levels
    ]
    return details


class Subgraph:
    def __init__(self, model: _native.Model, index: int, native: _native.Subgraph) -> None:
        self._model = model
        self._index = index
        self.native = native

    def get_sibling(self, index: int) -> Subgraph:
        """Returns subgraph `index` of the same interpreter."""
        if index == self._index:
            return self
        return Subgraph(self._model, index, self.native.get_sibling(index))

    def get_scalar_type(self, index: int) -> type[np.generic]:
        return get_scalar_type(self.native.get_type_and_shape(index)[0])

    def get_details(self, index: int) -> Details:
        type_code, shape = self.native.get_type_and_shape(index)
        name, signature, quantization, sparsity = self._model.describe_tensor(self._index, index)
        scales, zero_points, axis, block_size = quantization
        return {
            "name": name,
            "index": index,
            "shape": _to_int32_array(shape),
            "shape_signature": _to_int32_array(signature if -1 in signature else shape),
            "dtype": get_scalar_type(type_code),
            "quantization": (scales[0], zero_points[0]) if len(scales) == 1 else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(scales, np.float32),
                "zero_points": _to_int32_array(zero_points),
                "quantized_dimension": axis,
                "block_size": block_size,
            },
            "sparsity_parameters": _describe_sparsity(sparsity),
        }

    def resize(self, index: int, shape: ArrayLike, *, strict: bool = False) -> None:
        array = np.asarray(shape)
        if array.ndim != 1 or array.dtype.kind not in "iuf" or np.any(array % 1):
            raise ValueError(f"a shape is a list of integers, not {shape!r}")
        dimensions = [int(dimension) for dimension in array]
        if strict:
            signature = self.get_details(index)["shape_signature"].tolist()
            if len(signature) != len(dimensions) or any(
                allowed not in (-1, given)
                for allowed, given in zip(signature, dimensions, strict=True)
            ):
                raise RuntimeError(
                    f"a strict resize changes only the dimensions that are -1 in {signature}, "
                    f"so {self._describe_tensor(index)} cannot become {dimensions}"
                )
        self.native.resize(index, dimensions)

    def write(self, index: int, value: ArrayLike) -> None:
        if type(value) is np.ndarray and self.native.try_write(index, value):
            return
        type_code, shape = self.native.get_type_and_shape(index)
        dtype = get_storage_dtype(type_code)
        # An array of fixed-width bytes would drop trailing zeros.
        array = np.asarray(value, dtype=object if dtype.kind == "S" else None, order="C")
        if dtype.kind != "S" and array.dtype != dtype:
            if array.dtype.newbyteorder() != dtype:
                raise ValueError(f"{self._describe_tensor(index)} takes {dtype}, not {array.dtype}")
            array = array.astype(dtype)
        if array.shape != shape:
            raise ValueError(
                f"{self._describe_tensor(index)} has shape {list(shape)}, not {list(array.shape)}"
            )
        self.native.write(index, encode_strings(array) if dtype.kind == "S" else array)

    def read(self, index: int) -> Array:
        return to_array(*self.native.read(index))

    def view(self, index: int) -> Array:
        memory, writeable = self.native.view(index)
        memory.flags.writeable = writeable
        type_code, shape = self.native.get_type_and_shape(index)
        return np.ndarray(shape, get_storage_dtype(type_code), memory)

    def _describe_tensor(self, index: int) -> str:
        return f"tensor {index} ({self._model.describe_tensor(self._index, index)[0]!r})"
