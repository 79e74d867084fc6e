"""--after, --pass-times and --disable-pass."""

import numpy as np
import pytest

from small_models import make_model, make_subgraph, make_tensor, schema


@pytest.fixture
def fusable_model(tmp_path):
    """Writes a FULLY_CONNECTED and a RELU, which a pass fuses into one node."""
    weights = np.random.default_rng(0).normal(0, 1, (16, 16)).astype(np.float32)
    tensors = [
        make_tensor("x", "float32", [4, 16]),
        make_tensor("weights", "float32", [16, 16], buffer=1),
        make_tensor("product", "float32", [4, 16]),
        make_tensor("y", "float32", [4, 16]),
    ]
    dense = ("FULLY_CONNECTED", [0, 1, -1], [2], schema.FullyConnectedOptionsT())
    subgraph = make_subgraph(tensors, [0], [3], dense, ("RELU", [2], [3]))
    contents = make_model(subgraph, constants=[weights.view(np.uint8).ravel()])
    (tmp_path / "model.tflite").write_bytes(contents)
    return "model.tflite"


def list_passes(inspect, *arguments):
    return [row["pass"] for row in inspect.json(*arguments, "--pass-times")["passes"]]


def make_disable_flags(names):
    return [f"--disable-pass={name}" for name in names]


def get_nodes_after(inspect, path, name):
    result = inspect.json(path, "--plan", "--after", name)
    assert result["after_pass"] == name
    assert "steps" not in result
    (graph,) = result["graphs"]
    assert graph["subgraph"] == 0
    return [(n["operator"], n["input_indices"], n["output_indices"]) for n in graph["nodes"]]


def test_graph_after_each_pass_shows_the_fusion(inspect, fusable_model):
    names = list_passes(inspect, fusable_model)
    graphs = [get_nodes_after(inspect, fusable_model, name) for name in names]
    assert graphs[0] == [("FULLY_CONNECTED", [0, 1], [2]), ("RELU", [2], [3])]
    assert graphs[-1] == [("FULLY_CONNECTED", [0, 1], [3])]
    text = inspect(fusable_model, "--plan", "--after", names[0])
    assert "RELU" in text.split(f"\nSubgraph 0 after {names[0]}\n")[1]


def test_pass_times_are_listed(inspect, fusable_model):
    rows = inspect.json(fusable_model, "--pass-times")["passes"]
    assert len(rows) > 1
    assert all(row["runs"] == 1 and row["microseconds"] >= 0 for row in rows)
    assert sum(row["microseconds"] for row in rows) > 0
    table = inspect(fusable_model, "--pass-times").split("\nPasses\n")[1]
    assert [line.split()[0] for line in table.splitlines()[1:]] == [row["pass"] for row in rows]
    assert "passes" not in inspect.json(fusable_model, "--plan")
    assert list_passes(inspect, fusable_model, "--kernels", "reference") == []


def test_disabled_pass_does_not_run(inspect, fusable_model):
    first, *others = list_passes(inspect, fusable_model)
    assert list_passes(inspect, fusable_model, *make_disable_flags([first, first])) == others


def test_disabling_all_passes_keeps_the_nodes_and_the_results(inspect, run, fusable_model):
    flags = make_disable_flags(list_passes(inspect, fusable_model))
    assert len(inspect.json(fusable_model, "--plan")["steps"]) == 1
    steps = inspect.json(fusable_model, "--plan", *flags)["steps"]
    assert [step["operator"] for step in steps] == ["FULLY_CONNECTED", "RELU"]
    expected = run.load_saved_output(fusable_model)
    np.testing.assert_allclose(run.load_saved_output(fusable_model, *flags), expected, atol=1e-5)


def test_every_command_accepts_only_known_passes(each_command, inspect, fusable_model):
    names = list_passes(inspect, fusable_model)
    assert each_command(fusable_model, "--disable-pass", names[0])
    error = each_command.expect_error(fusable_model, "--disable-pass", "absent")
    assert "--disable-pass: there is no pass 'absent'" in error
    assert all(f"'{name}'" in error for name in names)


def test_invalid_uses_of_after_are_reported(inspect, fusable_model):
    names = list_passes(inspect, fusable_model)
    arguments = fusable_model, "--plan", "--after"
    error = inspect.expect_error(*arguments, "absent", "--json")
    assert "--after: there is no pass 'absent'" in error
    assert all(f"'{name}'" in error for name in names)
    assert "is disabled" in inspect.expect_error(*arguments, names[0], "--disable-pass", names[0])
    assert "runs no passes" in inspect.expect_error(*arguments, names[0], "--kernels", "reference")
    assert "--plan" in inspect.expect_error(fusable_model, "--after", names[0], exit_code=2)


def test_graphs_are_empty_for_a_model_that_cannot_run(inspect, model, demo):
    name = list_passes(inspect, demo)[0]
    arguments = model(("FlexErf", "float32", [1]), x=("float32", [1])), "--plan", "--after", name
    assert inspect.json(*arguments)["graphs"] == []
    assert "did not run" in inspect.execute("inspect", *arguments).stderr
