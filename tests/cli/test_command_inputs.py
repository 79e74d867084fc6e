import re
import wave

import numpy as np
import pytest
from numpy.testing import assert_array_equal

PAIR = {"a": ("int32", [1]), "b": ("int32", [1])}


@pytest.fixture(autouse=True)
def numbers(npy):
    for value, name in enumerate(["1.npy", "2.npy", "x=3.npy"], 1):
        npy([value], np.int32, name)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["1.npy", "2.npy"], "1\t2\n"),
        (["b=1.npy", "a=2.npy"], "2\t1\n"),
        (["1.npy", "a=2.npy"], "2\t1\n"),
        (["x=3.npy", "b=x=3.npy"], "3\t3\n"),
        (["--signature", "serve", "B=1.npy", "A=2.npy"], "2\t1\n"),
    ],
)
def test_files_by_order_and_by_name(run, model, files, expected):
    assert run(model(**PAIR), *files, "--per-sample") == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["1.npy"], "input 'b' has no file; give one, or --seed"),
        (["1.npy"] * 3, "3 given, and the model has 2"),
        (["c=1.npy"], "there is no input 'c'; the inputs are 'a', 'b'"),
        (["a=1.npy", "a=2.npy"], "input 'a' is given twice"),
        (["1.npy", "absent.npy"], "absent.npy for input 'b': cannot open the file: No such file"),
        (["1.npy", "."], "Is a directory"),
        (["--signature", "train"], "there is no signature 'train'; the model has 'serve'"),
    ],
)
def test_wrong_files(run, model, files, message):
    assert message in run.expect_error(model(**PAIR), *files)


@pytest.mark.parametrize(
    "dtype", ["float32", "float16", "complex64", "int8", "int64", "bool", "string"]
)
def test_seed_determines_random_values(run, model, dtype):
    path = model(x=(dtype, [64]))
    first = run.load_saved_output(path)
    assert len(np.unique(first)) > 1
    assert_array_equal(run.load_saved_output(path, "--seed", 0), first)
    assert np.any(run.load_saved_output(path, "--seed", 1) != first)


def test_random_inputs_are_reported(run, model):
    assert "random" in run.execute("run", model(**PAIR)).stderr


@pytest.mark.parametrize("rows", [1, 5])
def test_random_indices_cover_exactly_the_valid_rows(run, model, npy, rows):
    path = model(("GATHER", "int32", [200]), table=("int32", [rows]), indices=("int64", [200]))
    picked = run.load_saved_output(path, npy(range(rows), np.int32), "--seed", 3)
    assert set(picked) == set(range(rows))


def test_model_that_cannot_be_loaded(run, model):
    assert "absent.tflite: cannot open the file" in run.expect_error("absent.tflite")
    assert run.expect_error("1.npy").startswith("twite: 1.npy: ")
    assert "FlexErf" in run.expect_error(model(("FlexErf", "float32", [1]), x=("float32", [1])))


def test_failed_run_names_the_operator(run, model):
    path = model(("GATHER", "int32", [1]), **PAIR)
    assert re.match("twite: model.tflite: .*GATHER", run.expect_error(path, "1.npy", "2.npy"))


@pytest.mark.parametrize(
    "flags",
    [
        ["--threads", "0"],
        ["--kernels", "gpu"],
        ["--seed", "many"],
        ["--top", "0"],
        ["--mean", "1"],
        ["--row-offsets", "0,1"],
        ["--pixel-range", "1"],
        ["--unknown"],
    ],
)
def test_usage_error_exits_with_2(run, model, flags):
    assert flags[0] in run.expect_error(model(**PAIR), *flags, exit_code=2)


def test_version_and_help(run):
    assert re.fullmatch(r"twite \d+\.\d+\.\d+\n", run.execute("--version").stdout)
    assert "--per-sample" in run("--help")
    for words in [[], ["model.tflite"], ["--unknown"]]:
        result = run.execute(*words)
        assert result.returncode == 2
        assert "start with a command: inspect, run" in result.stderr


@pytest.mark.parametrize(
    ("spec", "arguments", "expected"),
    [
        (("float32", [3]), ["-1,2.5,1e3"], "float32[3]\n-1,2.5,1000"),
        (("int64", [2]), ["x=9007199254740993"], "int64[2]\n9007199254740993,9007199254740993"),
        (("int8", [2], 0.5, 1), ["1,-2", "--raw"], "int8[2]\n3,-3"),
        (("bool", [3]), ["true,0,1"], "bool[3]\ntrue,false,true"),
        (("string", [2]), ['"a=b","c,d"'], 'string[2]\n"a=b","c,d"'),
        (("int32", [-1, 2]), ["1,2,3,4"], "int32[2,2]\n1,2,3,4"),
        (("int32", [1]), ["--shape", "x=2x1", "5,6"], "int32[2,1]\n5,6"),
        (("int32", [1]), ["--shape", "1,1", "2.npy"], "int32[1,1]\n2"),
        (("int32", [1]), ["--shape", "3", "--range", "7,7"], "int32[3]\n7,7,7"),
    ],
)
def test_literal_values_and_shapes(run, model, spec, arguments, expected):
    assert run(model(x=spec), *arguments) == f"x: {expected}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["1,2,3"], "there are 3 values, but uint8[2] takes 2"),
        (["1.5"], "the value 1.5 does not fit uint8"),
        (["256"], "the value 256 does not fit uint8"),
        (["x=[[1],[2]]"], "without nested or unmatched brackets"),
        (["--shape", "2,two"], "'2,two' is not a shape"),
        (["--shape", "y=2"], "--shape: there is no input 'y'"),
        (["--shape", "3", "1.npy"], "the array is int32[1], but --shape gives [3]"),
        (["--range", "1"], "'1' is not a range"),
    ],
)
def test_wrong_values_and_shapes(run, model, arguments, message):
    assert message in run.expect_error(model(x=("uint8", [2])), *arguments)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("names", [("a", "b"), ("in0", "in1"), ("arr_0", "arr_1")])
def test_archive_supplies_every_input(run, model, save, names):
    save(run.directory / "all.npz", **{names[1]: [8], "other": [0], names[0]: [7]})
    assert run(model(**PAIR), "all.npz", "--per-sample") == "7\t8\n"
    assert run(model(**PAIR), "all.npz", "b=1.npy", "--per-sample") == "7\t1\n"


def test_mismatched_and_corrupt_archives(run, model):
    path = run.directory / "one.npz"
    np.savez(path, other=[5])
    assert run(model(**PAIR), "a=one.npz", "b=6", "--per-sample") == "5\t6\n"
    assert "its arrays are 'other', but the inputs are 'a', 'b'" in run.expect_error(
        model(**PAIR), path
    )
    path.write_bytes(path.read_bytes().replace(b"descr", b"DESCR"))
    assert "'other.npy' is corrupt" in run.expect_error(model(**PAIR), "a=one.npz", "b=6")
    path.write_bytes(path.read_bytes()[:100])
    assert "missing or truncated" in run.expect_error(model(**PAIR), path)


def test_raw_bytes(run, model):
    looks_like_jpeg = b"\xff\xd8\xff\x00"
    (run.directory / "x.bin").write_bytes(looks_like_jpeg)
    (run.directory / "x.dat").write_bytes(np.float32([0.5]).tobytes())
    assert run.load_saved_output(model(x=("uint8", [-1, 2])), "x.bin").tolist() == [
        [255, 216],
        [255, 0],
    ]
    assert run.load_saved_output(model(x=("float32", [1])), "x.dat").tolist() == [0.5]
    assert "it has 4 bytes, but int64[1] takes 8" in run.expect_error(
        model(x=("int64", [1])), "x.bin"
    )


@pytest.fixture
def audio(tmp_path):
    def write(samples, rate=16000):
        frames = np.asarray(samples, np.int16).reshape(len(samples), -1)
        with wave.open(str(tmp_path / "audio.wav"), "wb") as file:
            file.setparams((frames.shape[1], 2, rate, 0, "NONE", ""))
            file.writeframes(frames.tobytes())
        return "audio.wav"

    return write


def test_audio_is_scaled_downmixed_and_resized(run, model, audio):
    mono = audio([16384, -32768, 8192])
    assert run.load_saved_output(model(x=("float32", [1, 4])), mono).tolist() == [
        [0.5, -1, 0.25, 0]
    ]
    assert run.load_saved_output(model(x=("float32", [1, -1])), mono).tolist() == [[0.5, -1, 0.25]]
    assert run.load_saved_output(model(x=("int16", [2])), mono).tolist() == [16384, -32768]
    assert "its 3 samples are truncated to 2" in run.execute("run", "model.tflite", mono).stderr
    assert run.load_saved_output(model(x=("float32", [1])), audio([[16384, 0]])).tolist() == [0.25]
    assert "cannot hold audio" in run.expect_error(model(x=("int32", [2])), mono)
    (run.directory / mono).write_bytes((run.directory / mono).read_bytes()[:20])
    assert "cannot decode the audio" in run.expect_error(model(x=("float32", [2])), mono)


@pytest.mark.parametrize(("flags", "rate"), [([], 16000), (["--sample-rate", 8000], 8000)])
def test_audio_is_resampled(run, model, audio, flags, rate):
    tone = audio(16384 * np.sin(2 * np.pi * 440 * np.arange(44100) / 44100), 44100)
    path = model(metadata={"sample_rate": 16000}, x=("float32", [rate]))
    spectrum = np.abs(np.fft.rfft(run.load_saved_output(path, tone, *flags))) * 2 / rate
    assert (spectrum.argmax(), spectrum.max()) == (440, pytest.approx(0.5, abs=0.01))
