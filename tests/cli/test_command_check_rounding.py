"""`twite check` distinguishes accumulated rounding errors from a wrong node or a wrong output."""

import numpy as np
import pytest

from small_models import make_model, make_subgraph, make_tensor, schema


def write_model(check, contents):
    (check.directory / "model.tflite").write_bytes(contents)
    return "model.tflite"


def make_sine_of_sums(weight_scale):
    weights = np.random.default_rng(0).normal(0, weight_scale, (64, 256)).astype(np.float32)
    tensors = [
        make_tensor("x", "float32", [1, 256]),
        make_tensor("weights", "float32", [64, 256], buffer=1),
        make_tensor("sums", "float32", [1, 64]),
        make_tensor("y", "float32", [1, 64]),
    ]
    dense = ("FULLY_CONNECTED", [0, 1, -1], [2], schema.FullyConnectedOptionsT())
    subgraph = make_subgraph(tensors, [0], [3], dense, ("SIN", [2], [3]))
    return make_model(subgraph, constants=[weights.view(np.uint8).ravel()])


@pytest.mark.parametrize(("weight_scale", "passed"), [(1, True), (1e6, False)])
def test_outputs_of_a_float_model_are_checked(check, weight_scale, passed):
    path = write_model(check, make_sine_of_sums(weight_scale))
    result = check.json(path, exit_code=0 if passed else 3)
    assert "first_difference" not in result
    assert (result["passed"], result["against_reference"][0]["passed"]) == (passed, passed)
    assert ("amplifies rounding" in check.execute("check", path).stderr) != passed
    assert check.json(path, "--tolerance", 2)["passed"]


def make_int8_convolutions(layer_count):
    random = np.random.default_rng(0)
    shape = [1, 128, 128, 16]
    tensors, nodes, constants = [make_tensor("x", "int8", shape, 0.05)], [], []
    options = schema.Conv2DOptionsT(strideW=1, strideH=1, dilationWFactor=1, dilationHFactor=1)
    for layer in range(layer_count):
        weights = random.integers(-127, 128, 16 * 16, np.int8)
        constants += [weights.view(np.uint8), np.zeros(16 * 4, np.uint8)]
        first = len(tensors)
        tensors += [
            make_tensor(
                f"weights{layer}", "int8", [16, 1, 1, 16], 0.007, buffer=len(constants) - 1
            ),
            make_tensor(f"bias{layer}", "int32", [16], 0.05 * 0.007, buffer=len(constants)),
            make_tensor(f"y{layer}", "int8", shape, 0.05),
        ]
        nodes.append(("CONV_2D", [first - 1, first, first + 1], [first + 2], options))
    return make_model(make_subgraph(tensors, [0], [len(tensors) - 1], *nodes), constants=constants)


def test_each_node_of_a_pipeline_is_checked(check, inspect):
    path = write_model(check, make_int8_convolutions(8))
    assert "CONV_2D+CONV_2D" in inspect(path, "--plan")
    # Only a difference of one quantized step passes a tolerance of 0.
    result = check.json(path, "--tolerance", 0)
    assert result["tensors_compared"] == 8
    assert "passed" not in result["against_reference"][0]


def test_random_operators_do_not_fail_the_outputs(check):
    tensors = [make_tensor("shape", "int32", [1], buffer=1), make_tensor("y", "float32", [64])]
    subgraph = make_subgraph(
        tensors, [], [1], ("RANDOM_UNIFORM", [0], [1], schema.RandomOptionsT())
    )
    path = write_model(check, make_model(subgraph, constants=[np.int32([64]).view(np.uint8)]))
    assert check.json(path)["against_reference"][0]["passed"]
