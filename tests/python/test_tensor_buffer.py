import gc
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import twite

DIGITS = Path(__file__).parents[2] / "examples/demo/digits.tflite"
NUMBERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMBERS += ["float16", "bfloat16", "float32", "float64", "complex64", "complex128", "bool"]


@pytest.mark.parametrize("dtype", NUMBERS)
def test_values_start_at_zero_and_are_cast(dtype):
    buffer = twite.buffer([2, 3], dtype)
    buffer.set(1.3, 0, 0)
    buffer[1, 1] = np.float64(2.9)
    expected = np.array([[1.3, 0, 0], [0, 2.9, 0]]).astype(dtype)
    assert [buffer.get(*index) for index in np.ndindex(2, 3)] == expected.ravel().tolist()
    assert_array_equal(buffer.values, expected.ravel(), strict=True)
    assert_array_equal(buffer.to_tensor(), expected, strict=True)


@pytest.mark.parametrize(
    ("dtype", "value"), [("int64", 1 - 2**63), ("uint64", 2**64 - 1), ("complex64", 1 - 2j)]
)
def test_scalars_keep_full_precision(dtype, value):
    buffer = twite.buffer([], dtype)
    buffer.set(value)
    assert buffer.get() == value


def test_strings():
    buffer = twite.buffer([2, 2], "string")
    buffer.set("né", 0, 0)
    buffer.set(b"\xff\0", 1, 0)
    assert (buffer[0, 0], buffer[0, 1]) == ("né", "")
    assert buffer.to_tensor().tolist() == [["né", ""], [b"\xff\0", ""]]
    assert twite.TensorBuffer.from_tensor(["a", "bc"]).values.tolist() == ["a", "bc"]
    with pytest.raises(TypeError, match="a number cannot be cast to string"):
        buffer.set(1, 0, 0)


def test_values_is_a_view_and_to_tensor_a_copy():
    buffer = twite.buffer([2, 2])
    values, copy = buffer.values, buffer.to_tensor()
    values[3] = 7
    buffer[0, 1] = 5
    assert (buffer[1, 1], copy.any()) == (7, False)
    del buffer
    gc.collect()
    assert values.tolist() == [0, 5, 0, 7]


def test_feeds_an_input_and_reads_an_output():
    interpreter = twite.Interpreter(str(DIGITS))
    interpreter.allocate_tensors()
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    pixels = twite.buffer(source["shape"], source["dtype"])
    pixels[0, 2, 3, 0] = 1
    interpreter.set_tensor(source["index"], pixels)
    assert_array_equal(interpreter.get_tensor(source["index"]), pixels.to_tensor())
    interpreter.invoke()
    scores = twite.TensorBuffer.from_tensor(interpreter.get_tensor(result["index"]))
    assert sum(scores[0, digit] for digit in range(10)) == pytest.approx(1)


@pytest.mark.parametrize("index", [(0, 0, 2), (0, -1, 0), (0, 0), (0, 0, 0, 0)])
def test_wrong_index_is_in_the_error(index):
    buffer = twite.TensorBuffer.from_tensor(np.arange(8).reshape(2, 2, 2))
    assert buffer.get(0, 0, 1) == 1
    pattern = re.escape(f"index [{','.join(map(str, index))}]") + r".* shape \[2,2,2\]"
    with pytest.raises(IndexError, match=pattern):
        buffer.get(*index)
    with pytest.raises(IndexError, match=pattern):
        buffer.set(1, *index)


@pytest.mark.parametrize("shape", [[2, 2.2], [2, -2], [2, float("nan")], [2**20, 2**20]])
def test_wrong_shape_is_in_the_error(shape):
    with pytest.raises(ValueError, match=re.escape(f"shape [{shape[0]},{shape[1]}]")):
        twite.buffer(shape)
