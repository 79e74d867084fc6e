import numpy as np
import pytest
from numpy.testing import assert_array_equal

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMBERS = [*INTEGERS, "bool", "float16", "float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("axis_order", "CF")
@pytest.mark.parametrize("dtype", NUMBERS)
def test_numbers_round_trip_and_resize_the_input(run, model, npy, dtype, axis_order, byte_order):
    values = np.arange(24).reshape(2, 3, 4) * (1 + 2j if "complex" in dtype else 1)
    values = values.astype(np.dtype(dtype).newbyteorder(byte_order), order=axis_order)
    saved = run.load_saved_output(model(x=(dtype, [1])), npy(values))
    assert_array_equal(saved, values.astype(dtype), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (3,), (2, 0), (1,) * 9])
def test_versions_and_shapes(run, model, npy, shape, version):
    values = np.full(shape, 1.5, np.float32)
    saved = run.load_saved_output(model(x=("float32", [1])), npy(values, version=version))
    assert_array_equal(saved, values, strict=True)


@pytest.mark.parametrize("dtype", ["<U", ">U", "S"])
def test_strings_become_utf8(run, model, npy, dtype):
    words = np.array([["a", "naïve"], ["", "字\0🙂"]], order="F")
    utf8 = np.char.encode(words)
    values = utf8 if dtype == "S" else words.astype(dtype + "7")
    assert_array_equal(run.load_saved_output(model(x=("string", [1])), npy(values)), utf8)


@pytest.mark.parametrize(
    ("spec", "values", "expected"),
    [
        (("float32", [2]), [0.1, 1e300], np.float32([0.1, np.inf])),
        (("bfloat16", [2]), [1.001, -2.5], np.float32([1, -2.5])),
        (("int32", [2]), [-(2**31), 2**31 - 1], np.int32([-(2**31), 2**31 - 1])),
        (("int4", [2]), np.int8([-8, 7]), np.int8([-8, 7])),
        (("int8", [3], 0.5, 1), [1.0, -0.4, 999.0], np.int8([3, 0, 127])),
    ],
)
def test_values_are_converted_within_their_kind(run, model, npy, spec, values, expected):
    assert_array_equal(
        run.load_saved_output(model(x=spec), npy(values), "--raw"), expected, strict=True
    )


@pytest.mark.parametrize(
    ("dtype", "values", "message"),
    [
        ("int32", [2**31], "the value 2147483648 does not fit int32"),
        ("uint8", [-1], "the value -1 does not fit uint8"),
        ("int4", np.int8([8]), "the value 8 does not fit int4"),
        ("int32", [1.5], "the values are float64, but the input takes int32"),
        ("float32", np.uint8([1]), "the values are uint8, but the input takes float32"),
        ("float32", ["a"], "the values are string, but the input takes float32"),
        ("string", np.array(["a"], object), "holds Python objects"),
        ("float32", np.zeros(1, [("descr", "f4")]), "has named fields"),
        ("int64", np.zeros(1, "datetime64[s]"), "dtype '<M8[s]'"),
    ],
)
def test_incompatible_arrays(run, model, npy, dtype, values, message):
    error = run.expect_error(model(x=(dtype, [1])), npy(values))
    assert error.startswith("twite: x.npy for input 'x': ")
    assert message in error


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda contents: b"", "the file is empty"),
        (lambda contents: b"1,2,3", "it is not a .npy, PNG, JPEG or WAV file, nor the 8 raw bytes"),
        (lambda contents: contents[:7], "ends inside its .npy header"),
        (lambda contents: contents[:40], "ends inside its .npy header"),
        (lambda contents: contents[:-1], "float32[2] takes 8 bytes, but the file has 7"),
        (lambda contents: contents + b"more", "takes 8 bytes, but the file has 12"),
        (lambda contents: contents.replace(b"NUMPY\1", b"NUMPY\4"), "version 4"),
        (lambda contents: contents.replace(b"shape", b"shade"), "has no 'shape'"),
        (lambda contents: contents.replace(b"False", b"Maybe"), "neither True nor False"),
        (lambda contents: contents.replace(b"(2,)", b"(x,)"), "dimension 'x'"),
        (lambda contents: contents.replace(b"(2,)", b"(-2)"), "negative dimension"),
        (lambda contents: contents.replace(b"(2,), }" + b" " * 11, b"(9999999,9999999)}"), "limit"),
    ],
)
def test_corrupt_files(run, model, npy, corrupt, message):
    path = run.directory / npy([1, 2], np.float32)
    path.write_bytes(corrupt(path.read_bytes()))
    assert message in run.expect_error(model(x=("float32", [2])), path)
