import pytest

IMAGE = ("uint8", [-1, 4, 4, 3], 0.5, 7)


def test_tensors_metadata_and_packed_files(inspect, model):
    metadata = {"mean": [127.5], "std": [64], "labels": "names.txt"}
    path = model(metadata=metadata, packed={"names.txt": "a\nb\n"}, x=IMAGE)
    described = inspect.json(path)
    assert described["inputs"] == [
        {
            "name": "x",
            "index": 0,
            "type": "uint8",
            "shape": [1, 4, 4, 3],
            "shape_signature": [-1, 4, 4, 3],
            "scales": [0.5],
            "zero_points": [7],
            "mean": [127.5],
            "std": [64],
            "labels": "names.txt",
            "description": "What goes in",
        }
    ]
    assert described["signatures"] == [
        {"key": "serve", "subgraph": 0, "inputs": ["X"], "outputs": ["X"]}
    ]
    assert described["metadata"]["name"] == "Tiny"
    assert described["packed_files"] == [{"name": "names.txt", "bytes": 4}]
    assert "Packed files\n  name       size\n  names.txt   4 B\n" in inspect(path)


def test_multiply_accumulates_depend_on_the_shapes(inspect, model):
    path = model(("BATCH_MATMUL", "float32", [1]), a=("float32", [2, 3]), b=("float32", [3, 5]))
    assert inspect.json(path)["multiply_accumulates"] == 2 * 3 * 5
    described = inspect.json(path, "--shape", "a=64,3")
    assert described["multiply_accumulates"] == 64 * 3 * 5
    assert described["outputs"][0]["shape"] == [64, 5]
    assert described["arena_bytes"] >= 64 * 5 * 4


def test_operators_and_weights(inspect, demo):
    described = inspect.json(demo, "--plan", "--kernels", "reference")
    assert sum(row["count"] for row in described["operators"]) == len(described["steps"])
    assert 0.5 * described["file_bytes"] < described["weight_bytes"] < demo.stat().st_size


def test_plan_reports_why_a_step_uses_a_reference_kernel(inspect, model, demo):
    assert any(step["kernel"] != "reference" for step in inspect.json(demo, "--plan")["steps"])
    path = model(("ADD", "complex64", [1]), a=("complex64", [1]), b=("complex64", [1]))
    (step,) = inspect.json(path, "--plan")["steps"]
    assert (step["operator"], step["kernel"]) == ("ADD", "reference")
    assert step["why_reference"]
    assert step["why_reference"] in inspect(path, "--plan")


def test_model_that_cannot_run_is_still_described(inspect, model):
    path = model(("FlexErf", "float32", [1]), x=("float32", [1]))
    described = inspect.json(path)
    assert described["operators"] == [{"operator": "FlexErf", "count": 1, "supported": False}]
    assert "SELECT_TF_OPS" in described["error"]
    assert "FlexErf   unsupported" in inspect(path)


def test_control_characters_in_names_are_escaped(inspect, model):
    path = model(**{"a\n\x1b[2Jb": IMAGE})
    assert r"a\n\033[2Jb" in inspect(path)
    assert inspect.json(path)["inputs"][0]["name"] == "a\n\x1b[2Jb"


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda contents: None, "cannot open the file: No such file"),
        (lambda contents: contents[: len(contents) // 2], "truncated"),
        (lambda contents: b"<html></html>", "not a .tflite model"),
    ],
)
def test_every_command_names_a_bad_model(each_command, demo, corrupt, message):
    if contents := corrupt(demo.read_bytes()):
        (each_command.directory / "bad.tflite").write_bytes(contents)
    line = each_command.expect_error("bad.tflite", "--json")
    assert line.startswith("twite: bad.tflite: ")
    assert message in line


def test_every_command_has_help(each_command):
    assert "--json" in each_command("--help")
    assert "model is required" in each_command.expect_error(exit_code=2)


@pytest.mark.parametrize("spec", [("float32", [0, 3]), ("string", []), ("complex64", [2])])
def test_every_command_accepts_a_model_without_steps(each_command, model, spec):
    path = model(x=spec)
    assert each_command(path)
    assert each_command.json(path)
