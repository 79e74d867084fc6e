"""The NumPy types of tensor elements."""

from __future__ import annotations

import functools
import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# This table is indexed by the schema's TensorType. Sub-byte types occupy one byte per element.
_TYPE_NAMES = (
    "float32",
    "float16",
    "int32",
    "uint8",
    "int64",
    "bytes_",
    "bool_",
    "int16",
    "complex64",
    "int8",
    "float64",
    "complex128",
    "uint64",
    "object_",  # resource
    "object_",  # variant
    "uint32",
    "uint16",
    "int8",  # int4
    "bfloat16",
    "int8",  # int2
    "uint8",  # uint4
    "float8_e4m3fn",
    "float8_e5m2",
)
STRING = _TYPE_NAMES.index("bytes_")


@functools.cache
def get_scalar_type(type_code: int) -> type[np.generic]:
    name = _TYPE_NAMES[type_code]
    # Few models need ml_dtypes, and it is slow to import.
    module = importlib.import_module("ml_dtypes") if name.startswith(("bfloat", "float8")) else np
    found: type[np.generic] = getattr(module, name)
    return found


@functools.cache
def get_storage_dtype(type_code: int) -> np.dtype[Any]:
    """Returns the dtype of the elements in memory. A resource or variant is an int32 handle."""
    type_ = get_scalar_type(type_code)
    return np.dtype(np.int32 if type_ is np.object_ else type_)


def find_type_code(dtype: np.dtype[Any]) -> int | None:
    """Returns the first type code whose elements have `dtype`, or None."""
    name = "bool_" if dtype.kind == "b" else dtype.name
    return _TYPE_NAMES.index(name) if name in _TYPE_NAMES else None


def to_array(elements: bytearray | list[bytes], type_code: int, shape: tuple[int, ...]) -> Array:
    """Wraps elements that the native module has copied out of a tensor."""
    if isinstance(elements, list):
        return np.array(elements, dtype=object).reshape(shape)
    return np.ndarray(shape, get_storage_dtype(type_code), elements)


def encode_strings(array: Array) -> list[bytes]:
    """Returns the elements of `array` as bytes, with str encoded as UTF-8."""
    strings = [item.encode() if isinstance(item, str) else item for item in array.ravel().tolist()]
    for item in strings:
        if not isinstance(item, bytes):
            raise ValueError(f"a string tensor takes str or bytes, not {type(item).__name__}")
    return strings
