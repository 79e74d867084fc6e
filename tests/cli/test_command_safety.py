"""Corrupt files, oversized inputs and infinite loops."""

import resource
import signal
import struct
import subprocess

import numpy as np
import pytest

import small_files
import small_models
from small_models import make_subgraph, make_tensor

# This maps each generator of files to an input shape that accepts those files.
INPUT_SHAPE_BY_FILE_FACTORY = {
    small_files.make_array_files: [2, 2, 3],
    small_files.make_image_files: [1, 8, 8, 3],
    small_files.make_audio_files: [1, 50],
}


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


def mutate_bytes(contents, random):
    changed = np.frombuffer(contents, np.uint8).copy()
    # Half of the mutations target the header, which is at the start.
    offsets = random.integers(0, min(len(changed), random.choice([48, 10_000])), 2)
    changed[offsets] = random.choice([0, 1, 127, 128, 255], 2)
    return changed.tobytes()[: random.choice([len(changed), len(changed), offsets[0] + 1])]


@pytest.mark.parametrize(("make_files", "shape"), INPUT_SHAPE_BY_FILE_FACTORY.items())
def test_corrupt_file_is_read_or_rejected(run, model, make_files, shape):
    path = model(x=("float32", shape))
    random = np.random.default_rng(0)
    exit_codes = set()
    for name, contents in make_files().items():
        for _ in range(20):
            (run.directory / name).write_bytes(mutate_bytes(contents, random))
            result = run.execute("run", path, name, "--sample-rate", 16000, errors="replace")
            exit_codes.add(result.returncode)
    assert exit_codes == {0, 1}


@pytest.mark.parametrize("name", small_files.make_audio_files())
def test_each_encoding_of_audio_is_read(run, model, name):
    (run.directory / name).write_bytes(small_files.make_audio_files()[name])
    assert run.load_saved_output(model(x=("float32", [-1])), name, "--sample-rate", 16000).size > 10


@pytest.mark.parametrize(
    "contents",
    [
        pytest.param(
            small_files.make_audio_files()["microsoft_adpcm.wav"][:-32] + b"\xff" * 32, id="block"
        ),
        pytest.param(small_files.make_wav(channels=256, data=bytes(1024)), id="channels"),
    ],
)
def test_audio_that_would_crash_its_decoder_is_rejected(run, model, contents):
    (run.directory / "x.wav").write_bytes(contents)
    assert "cannot decode the audio" in run.expect_error(model(x=("float32", [-1])), "x.wav")


def make_oversized_image():
    file = small_files.make_image_files()["L.jpg"]
    sizes = file.index(b"\xff\xc0") + 5
    return file[:sizes] + struct.pack(">HH", 40_000, 30_000) + file[sizes + 4 :]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        pytest.param(make_oversized_image(), "30000x40000 is above the limit", id="image"),
        pytest.param(
            small_files.make_wav(rate=1, data=bytes(10**5)), "at 1 Hz would be", id="audio"
        ),
    ],
)
def test_small_file_with_oversized_contents_is_rejected_early(run, model, contents, message):
    (run.directory / "file").write_bytes(contents)
    arguments = model(x=("float32", [8, 8])), "file", "--sample-rate", 16000
    assert message in run.expect_error(*arguments, preexec_fn=set_resource_limits)


def make_call_chain(depth, width, recursive_callee=None):
    """Each subgraph has `width` nodes that call the next one, or at the end `recursive_callee`."""

    def make_caller(callee):
        tensors = [make_tensor(f"x{i}", "bool", [1]) for i in range(width + 1)]
        options = small_models.schema.IfOptionsT(callee, callee)
        return make_subgraph(
            tensors, [0], [width], *[("IF", [i, i], [i + 1], options) for i in range(width)]
        )

    last = (
        make_subgraph([make_tensor("x", "bool", [1])], [0], [0])
        if recursive_callee is None
        else make_caller(recursive_callee)
    )
    return small_models.make_model(*map(make_caller, range(1, depth + 1)), last)


def make_shared_table_model(tensors, nodes=()):
    """Returns a model in which equal tables are stored once. Tables are dicts by field id."""
    subgraph = {0: tensors, 3: list(nodes)}
    return small_models.make_flatbuffer({0: np.uint32(3), 1: [{}], 2: [subgraph]}, b"TFL3")


def make_tensor_with_scales(count):
    return {0: np.int32([count]), 1: np.int8(9), 4: {2: np.ones(count, np.float32)}}


def make_nested_loops(depth):
    """Each body doubles the length of its value, which shows only once it has been prepared."""

    def make_body(inner):
        tensors = [make_tensor(name, "float32", [1]) for name in "xyz"]
        tensors.append(make_tensor("start", "float32", [1], buffer=1))
        loop = "WHILE", [3], [2], small_models.schema.WhileOptionsT(depth + 1, inner + 1)
        nodes = [("CONCATENATION", [0, 0], [1])] + ([loop] if inner < depth else [])
        return make_subgraph(tensors + [tensors[0]] * 300, [0], [1], *nodes)

    condition = make_subgraph(
        [make_tensor("x", "float32", [1]), make_tensor("no", "bool", [], buffer=1)], [0], [1]
    )
    bodies = map(make_body, range(depth + 1))
    return small_models.make_model(*bodies, condition, constants=[np.zeros(4, np.uint8)])


def make_variable_creation_loop():
    """An infinite loop assigns to a new variable in each iteration."""
    number, one = make_tensor("number", "int32", [1]), make_tensor("one", "int32", [1], buffer=1)
    loop = "WHILE", [0], [1], small_models.schema.WhileOptionsT(1, 2)
    return small_models.make_model(
        make_subgraph([number] * 2, [0], [1], loop),
        make_subgraph([number, make_tensor("yes", "bool", [], buffer=1)], [0], [1]),
        make_subgraph(
            [number, one, number], [0], [2], ("ASSIGN_VARIABLE", [0, 0], []), ("ADD", [0, 1], [2])
        ),
        constants=[np.int32([1]).view(np.uint8)],
    )


MODELS_EXCEEDING_LIMITS = {
    "rank": (small_models.make_unary_model("NEG", [1] * 17), "16"),
    "tensor": (small_models.make_unary_model("NEG", [1 << 20, 1 << 20]), "limit"),
    "overflow": (small_models.make_unary_model("NEG", [1 << 30] * 8), "limit"),
    "memory": (small_models.make_unary_model("NEG", [1 << 28]), "cannot allocate"),
    "nesting": (make_call_chain(100, 1), "deep"),
    "recursion": (make_call_chain(1, 1, recursive_callee=1), "calls itself"),
    "calls": (make_call_chain(12, 10), "a copy of a subgraph for each call"),
    "calls in little memory": (make_call_chain(4, 8), "the graph is too large"),
    "tensors in little memory": (
        make_shared_table_model([{}] * 1_500_000),
        "the graph is too large",
    ),
    "operands": (
        make_shared_table_model([{}], [{1: np.zeros(10**5, np.int32)}] * 10**4),
        "limit of 2000000",
    ),
    "scales": (
        make_shared_table_model([make_tensor_with_scales(10**5)] * 10**4),
        "counted for each use",
    ),
    "names": (make_shared_table_model([{3: "x" * 10**5}] * 10**4), "counted for each use"),
    "loops": (make_nested_loops(15), "settling the shapes"),
    "variables": (make_variable_creation_loop(), "100000 variables"),
}


@pytest.mark.parametrize("name", MODELS_EXCEEDING_LIMITS)
def test_model_exceeding_a_limit_is_rejected_early(run, name):
    contents, message = MODELS_EXCEEDING_LIMITS[name]
    (run.directory / "model.tflite").write_bytes(contents)
    assert message in run.expect_error("model.tflite", preexec_fn=set_resource_limits)


@pytest.mark.parametrize("each_command", ["bench", "check", "profile", "run"], indirect=True)
def test_ctrl_c_stops_an_infinite_loop(each_command):
    (each_command.directory / "loop.tflite").write_bytes(small_models.make_loop_model())
    process = each_command.start(
        "loop.tflite", "true", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    try:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
    finally:
        process.kill()


@pytest.mark.parametrize("each_command", ["bench", "check", "profile", "run"], indirect=True)
def test_time_limit_stops_an_infinite_loop(each_command):
    (each_command.directory / "loop.tflite").write_bytes(small_models.make_loop_model())
    assert "time limit of 0.01 s" in each_command.expect_error(
        "loop.tflite", "true", "--time-limit", 0.01
    )


def test_inspect_counts_a_loop_for_no_longer_than_the_time_limit(run):
    (run.directory / "loop.tflite").write_bytes(small_models.make_loop_model())
    result = run.execute("inspect", "loop.tflite", "true", "--time-limit", 0.01)
    assert "time limit of 0.01 s" in result.stdout + result.stderr


def test_memory_limit_takes_a_unit(run):
    (run.directory / "model.tflite").write_bytes(small_models.make_unary_model("NEG", [1 << 20]))
    assert "the memory limit is 1500000" in run.expect_error(
        "model.tflite", "--memory-limit", "1.5MB"
    )
