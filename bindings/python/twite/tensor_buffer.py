"""A tensor with element-wise read and write access."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from twite import _native
from twite._dtypes import STRING, Array, find_type_code, get_storage_dtype, to_array

Element = bool | int | float | complex | str | bytes
Index = SupportsIndex | tuple[SupportsIndex, ...]


def _get_type_code(dtype: DTypeLike) -> int:
    numpy_type = np.dtype(str if isinstance(dtype, str) and dtype == "string" else dtype)
    if numpy_type.kind in "OSUT":
        return STRING
    native = numpy_type.newbyteorder("=")
    code = find_type_code(native)
    if code is None:
        raise TypeError(f"no tensor has the type {numpy_type}")
    return code


def _to_integer_shape(shape: Iterable[Any]) -> tuple[int, ...]:
    dimensions = list(shape)
    if not all(isinstance(size, numbers.Real) and float(size).is_integer() for size in dimensions):
        raise ValueError(f"shape [{','.join(map(str, dimensions))}] should hold whole numbers")
    return tuple(map(int, dimensions))


def _decode_if_utf8(string: bytes) -> str | bytes:
    try:
        return string.decode()
    except UnicodeDecodeError:
        return string


class TensorBuffer:
    """A zero-filled tensor. `Interpreter.set_tensor` and NumPy take it as an array."""

    def __init__(self, shape: Iterable[SupportsIndex], dtype: DTypeLike = "float32") -> None:
        self._shape = _to_integer_shape(shape)
        self._type = _get_type_code(dtype)
        self._native = _native.TensorBuffer.create(self._shape, self._type)

    @classmethod
    def from_tensor(cls, tensor: ArrayLike) -> TensorBuffer:
        """Returns a copy of the array `tensor`, such as one from `Interpreter.get_tensor`."""
        array = np.asarray(tensor)
        copy = cls(array.shape, array.dtype)
        if copy._type == STRING:
            for index, string in np.ndenumerate(array):
                copy.set(string, *index)
        else:
            copy.values[:] = array.ravel()
        return copy

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The dtype of `values`, which is `object` for strings."""
        return np.dtype(object) if self._type == STRING else get_storage_dtype(self._type)

    @property
    def values(self) -> Array:
        """A flat view in row-major order. For strings it is a read-only copy."""
        if self._type != STRING:
            return self._native.view().view(self.dtype)
        strings = to_array(self._native.read(), self._type, (self.size,))
        strings[:] = [_decode_if_utf8(string) for string in strings]
        strings.flags.writeable = False
        return strings

    def set(self, value: Element | np.generic, *index: SupportsIndex) -> None:
        """Casts the value to the buffer's type: 1.3 becomes 1 in int32."""
        plain = value.item() if isinstance(value, np.generic) else value
        self._native.set(plain.encode() if isinstance(plain, str) else plain, index)

    def get(self, *index: SupportsIndex) -> Element:
        """Returns the element at `index`. A string is `str` if it is UTF-8, or else `bytes`."""
        element = self._native.get(index)
        return _decode_if_utf8(element) if isinstance(element, bytes) else element

    def to_tensor(self) -> Array:
        """Returns a copy with the buffer's shape."""
        return self.values.reshape(self._shape).copy()

    def __getitem__(self, index: Index) -> Element:
        return self.get(*index) if isinstance(index, tuple) else self.get(index)

    def __setitem__(self, index: Index, value: Element | np.generic) -> None:
        self.set(value, *(index if isinstance(index, tuple) else (index,)))

    # Without this, Python would iterate through __getitem__, and find nothing at any rank but 1.
    __iter__ = None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self.to_tensor() if copy else self.values.reshape(self._shape), dtype)

    def __repr__(self) -> str:
        return f"TensorBuffer({list(self._shape)}, {self.dtype})"


def buffer(shape: Iterable[SupportsIndex], dtype: DTypeLike = "float32") -> TensorBuffer:
    """Returns a zero-filled `TensorBuffer`. `dtype` is a NumPy tensor type, or "string"."""
    return TensorBuffer(shape, dtype)
