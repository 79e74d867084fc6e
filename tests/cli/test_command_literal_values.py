import numpy as np
import pytest
from numpy.testing import assert_array_equal

FLOATS = ("float32", [2])


@pytest.mark.parametrize("prefix", ["", "x="])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (".5,1.", [0.5, 1]),
        ("-.5,+01", [-0.5, 1]),
        ("-inf,NaN", [-np.inf, np.nan]),
        ("1 2E1", [1, 20]),
        (" 1 , 2, ", [1, 2]),
        ("[1, 2]", [1, 2]),
        ("(1,2)", [1, 2]),
        (".25", [0.25, 0.25]),
    ],
)
def test_common_notations_are_parsed(run, model, prefix, text, expected):
    assert_array_equal(run.load_saved_output(model(x=FLOATS), prefix + text), expected)


def test_bools_and_strings(run, model):
    assert run.load_saved_output(model(x=("bool", [2])), "True FALSE").tolist() == [True, False]
    assert run.load_saved_output(model(x=("string", [2])), r'["a, \"b", "=c"]').tolist() == [
        b'a, "b',
        b"=c",
    ]


@pytest.mark.parametrize(
    ("spec", "text", "message"),
    [
        (FLOATS, "1,,2", "the value at index 1 is empty"),
        (FLOATS, "1,two", "'two' is not a number"),
        (FLOATS, "1;2", "not semicolons"),
        (FLOATS, "1,5 2,5", "either commas or spaces"),
        (FLOATS, "[1,2", "unmatched brackets"),
        (FLOATS, "[]", "there are no values"),
        (FLOATS, "1e999", "the value 1e999 does not fit"),
        (FLOATS, "1.npy", "cannot open the file"),
        (("int32", [2]), "nan", "the value nan does not fit int32"),
        (("int8", [2], 0.5, 0), "1,nan", "element 1 is NaN"),
        (("string", [2]), "hello", "neither a file nor values"),
        (("string", [2]), '"hello', "not a valid JSON string"),
    ],
)
def test_error_names_the_cause(run, model, spec, text, message):
    assert message in run.expect_error(model(x=spec), text)


def test_value_of_an_option_is_not_altered(run, model):
    run(model(x=FLOATS), "--save", "[1]")
    assert (run.directory / "[1]/output_0.npy").is_file()


def test_text_file_of_the_inputs_size_is_not_read_as_raw_bytes(run, model):
    (run.directory / "values.csv").write_bytes(b"1.0,2.0\n")
    assert "it is a text file" in run.expect_error(model(x=FLOATS), "values.csv")
