"""No command replaces a file without --overwrite, or an input even with it."""

import numpy as np
import pytest

PAIR = {"a": ("float32", [2]), "b": ("float32", [2])}


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def assert_rejected(command, message, *arguments):
    before = read_files(command.directory)
    assert message in command.expect_error(*arguments)
    assert read_files(command.directory) == before


def test_existing_output_stops_all_writes_unless_overwritten(run, model):
    arguments = model(**PAIR), "1", "2", "--save", "."
    (run.directory / "output_1.npy").write_text("existing contents")
    assert_rejected(run, "output_1.npy: the file exists; --overwrite replaces it", *arguments)
    run(*arguments, "--overwrite")
    assert np.load(run.directory / "output_1.npy").tolist() == [2, 2]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
@pytest.mark.parametrize("target", ["model.tflite", "x.npy", "named.npy", "labels.txt"])
def test_link_to_an_input_is_never_written(run, model, npy, link, target):
    inputs = npy([1.0, 2]), "b=" + npy([3.0, 4], name="named.npy")
    (run.directory / "labels.txt").write_text("cat\ndog\n")
    arguments = model(**PAIR), *inputs, "--labels", "labels.txt", "--save", ".", "--overwrite"
    getattr(run.directory / "output_1.npy", link)(run.directory / target)
    assert_rejected(run, f"would overwrite the input file {target}", *arguments)


@pytest.mark.parametrize("directory", [".", "new/.."])
def test_input_in_the_output_directory_is_never_written(run, model, npy, directory):
    arguments = model(**PAIR), npy([1.0, 2], name="output_0.npy"), "0", "--save", directory
    assert_rejected(run, "would overwrite the input file", *arguments, "--overwrite")


def test_failed_run_saves_nothing(run, model):
    (run.directory / "labels.txt").write_text("one\ntwo\nthree\n")
    assert_rejected(
        run, "it has 3 labels", model(**PAIR), "--labels", "labels.txt", "--save", "out"
    )


@pytest.mark.parametrize("flag", ["--trace", "--html"])
def test_profile_protects_files(profile, model, flag):
    arguments = model(**PAIR), "--runs", 1, flag
    (profile.directory / "report").write_text("existing contents")
    (profile.directory / "dangling").symlink_to("absent")
    assert_rejected(profile, "the file exists", *arguments, "report")
    assert_rejected(profile, "the file exists", *arguments, "dangling")
    assert_rejected(profile, "overwrite the input file", *arguments, "model.tflite", "--overwrite")
    profile(*arguments, "report", "--overwrite")
    assert "existing contents" not in (profile.directory / "report").read_text()


@pytest.mark.parametrize("alias", ["report", "./report", "link"])
def test_two_outputs_cannot_be_one_file(profile, model, alias):
    (profile.directory / "link").symlink_to("report")
    arguments = model(**PAIR), "--trace", "report", "--html", alias, "--overwrite"
    assert_rejected(profile, "the same file as the output report", *arguments)


def test_pipe_needs_no_flag(profile, model):
    assert "traceEvents" in profile(model(**PAIR), "--runs", 1, "--trace", "/dev/stdout")
