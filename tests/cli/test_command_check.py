import numpy as np
import pytest

import small_models

FLOATS = ("float32", [3])


def test_demo_passes(check, demo):
    results = check.json(demo, demo.with_name("seven.png"), "--runs", 2)
    assert (results["passed"], results["runs"]) == (True, 2)
    assert results["tensors_compared"] > 0
    assert results["against_reference"][0]["relative"] < 1e-4
    assert check(demo).endswith("\nPassed\n")


def test_first_differing_tensor_is_reported(check, model):
    # The rounding of a long sum depends on the order of its terms, so a tolerance of 0 fails.
    inputs = {"a": ("float32", [16, 512]), "b": ("float32", [512, 16])}
    path = model(("BATCH_MATMUL", "float32", [1]), **inputs)
    found = check.json(path, "--tolerance", 0, exit_code=3)["first_difference"]
    assert (found["tensor"], found["name"], found["operator"]) == (2, "result", "BATCH_MATMUL")
    assert 0 < found["relative"] < 1e-5
    assert "First tensor where" in check(path, "--tolerance", 0, exit_code=3)
    assert check.json(path, "--tolerance", 0, "--kernels", "reference")["passed"]


def test_first_nan_is_reported(check, model, npy):
    path = model(("SQRT", *FLOATS), x=FLOATS)
    found = check.json(path, "4,-1,9", exit_code=3)["first_nan"]
    assert (found["operator"], found["problem"]) == ("SQRT", "element 1 is NaN")
    assert check.json(path, npy([1, 2, np.nan]), exit_code=3)["first_nan"]["name"] == "x"


@pytest.mark.parametrize(
    ("spec", "expected", "problem"),
    [
        (FLOATS, [1, 2, 100.05], None),
        (FLOATS, [1, 2.5, 100], "element 1 is 2, against 2.5"),
        (FLOATS, [np.nan, 2, 100], "element 0 is 1, against nan"),
        (FLOATS, [1, 2, np.inf], "element 2 is 100, against inf"),
        (FLOATS, [[1.0, 2, 100]], "it is float32[3], but should be float64[1,3]"),
        (("int32", [3]), [1, 2, 101], "element 2 is 100, against 101"),
        (("uint8", [3], 0.5, 10), [12, 14, 211], None),
        (("uint8", [3], 0.5, 10), [1.0, 2, 100], None),
        (("uint8", [3], 0.5, 10), [12, 14, 110], "element 2 is 100, against 50"),
    ],
)
def test_expected_outputs(check, model, npy, spec, expected, problem):
    arguments = model(x=spec), "1,2,100", "--expect", npy(expected)
    (output,) = check.json(*arguments, exit_code=3 if problem else 0)["against_expected"]
    assert output["passed"] == (problem is None)
    assert problem is None or output["problem"] == problem


def test_expected_outputs_from_an_archive_or_literal_values(check, model):
    path = model(("NEG", *FLOATS), x=FLOATS)
    np.savez(check.directory / "case.npz", in0=[1.0, 2, 3], out0=[-1.0, -2, -3])
    assert "agrees" in check(path, "case.npz", "--expect", "case.npz")
    assert "DIFFERS" in check(path, "case.npz", "--expect", "result=1,2,3", exit_code=3)
    assert "there is no output 'y'" in check.expect_error(path, "--expect", "y=1")
    assert "it is not a .npy file" in check.expect_error(path, "--expect", path)


@pytest.mark.parametrize(
    ("spec", "expected", "settings", "problem"),
    [
        (FLOATS, [1, 2.5, 100], {"atol": 0.5}, None),
        (FLOATS, [1, 2.5, 100], {"atol": [0.2], "rtol": [0.2]}, None),
        (FLOATS, [7, np.nan, 7], {"atol": np.inf}, None),
        (FLOATS, [1, 2.01, 100], {"atol": 1e-3}, "element 1 is 2, against 2.01, and the file"),
        (FLOATS, [1, 2, np.inf], {"rtol": 1}, "element 2 is 100, against inf"),
        (FLOATS, [1.0, 2], {"atol": np.inf}, "but should be float64[2]"),
        (("uint8", [3], 0.5, 10), [42, 14, 210], {"atol": 30}, None),
        (("uint8", [3], 0.5, 10), [13, 14, 210], {"atol": 0}, "element 0 is 12, against 13"),
        (("uint8", [3], 0.5, 10), [16.0, 2, 100], {"atol": 15}, None),
    ],
)
def test_archive_may_have_its_own_tolerance(check, model, spec, expected, settings, problem):
    np.savez(check.directory / "case.npz", out0=expected, **settings)
    arguments = model(x=spec), "1,2,100", "--expect", "case.npz"
    (output,) = check.json(*arguments, exit_code=3 if problem else 0)["against_expected"]
    assert problem is None or problem in output["problem"]


def test_archive_may_have_its_own_steps_and_flags_override_it(check):
    (check.directory / "sum.tflite").write_bytes(small_models.make_running_sum_model())
    arguments = "sum.tflite", "2", "--expect", "case.npz"
    np.savez(check.directory / "case.npz", out0=[[6.5]], steps=3, atol=1)
    assert check.json(*arguments)["runs"] == 3
    assert check.json(*arguments, "--runs", 2, exit_code=3)["runs"] == 2
    assert "DIFFERS" in check(*arguments, "--tolerance", 0.01, exit_code=3)
    for settings, message in [
        ({"steps": 0}, "case.npz: 'steps' is 0"),
        ({"atol": [1, 2]}, "'atol' has 2 values, but should have 1"),
        ({"rtol": np.nan}, "'rtol' holds nan"),
    ]:
        np.savez(check.directory / "case.npz", out0=[[6.0]], **settings)
        assert message in check.expect_error(*arguments)
