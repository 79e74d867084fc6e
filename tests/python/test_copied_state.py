"""A copy or a pickle of an interpreter continues as the original does."""

import copy
import copyreg
import pickle

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import small_models
import twite
from small_models import make_model, make_subgraph, make_tensor

DUPLICATES = [copy.copy, copy.deepcopy, lambda original: pickle.loads(pickle.dumps(original))]
ONE_AND_ZERO = np.array([[1], [0]], np.float32).view(np.uint8)


def build_counter():
    """Adds the input to a resource variable that CALL_ONCE sets to 1."""
    handle = ("VAR_HANDLE", [], [0], schema.VarHandleOptionsT("", "total"))
    values = [make_tensor(name, "float32", [1, 1]) for name in ("x", "before", "after")]
    main = make_subgraph(
        [make_tensor("handle", "resource", []), *values],
        [1],
        [3],
        ("CALL_ONCE", [], [], schema.CallOnceOptionsT(1)),
        handle,
        ("READ_VARIABLE", [0], [2]),
        ("ADD", [1, 2], [3]),
        ("ASSIGN_VARIABLE", [0, 3], []),
    )
    tensors = [
        make_tensor("handle", "resource", []),
        make_tensor("one", "float32", [1, 1], buffer=1),
    ]
    initializer = make_subgraph(tensors, [], [], handle, ("ASSIGN_VARIABLE", [0, 1], []))
    return make_model(main, initializer, constants=ONE_AND_ZERO, signatures=["count"])


def build_recurrent_branch(is_dynamic):
    """Runs an RNN in a branch. A dynamic IF builds its branches only in the first run."""
    branch_tensors = [
        make_tensor("x", "float32", [1, 1]),
        make_tensor("one", "float32", [1, 1], buffer=1),
        make_tensor("zero", "float32", [1], buffer=2),
        make_tensor("state", "float32", [1, 1], isVariable=True),
        make_tensor("sum", "float32", [1, 1]),
    ]
    branch = make_subgraph(
        branch_tensors, [0], [4], ("RNN", [0, 1, 1, 2, 3], [4], schema.RNNOptionsT())
    )
    tensors = [
        make_tensor("x", "float32", [1, 1]),
        make_tensor("flag", "bool", [1]),
        make_tensor("shape", "int32", [2], buffer=3),
        make_tensor("reshaped", "float32", [1, 1]),
        make_tensor("y", "float32", [1, 1]),
    ]
    nodes = [("RESHAPE", [0, 2], [3]), ("IF", [1, 3], [4], schema.IfOptionsT(1, 1))]
    main = make_subgraph(tensors, [0, 1, 2] if is_dynamic else [0, 1], [4], *nodes)
    return make_model(main, branch, constants=[*ONE_AND_ZERO, np.int32([1, 1]).view(np.uint8)])


def build_unseeded_random():
    tensors = [make_tensor(name, "float32", [1, 1]) for name in ("x", "y")]
    tensors.append(make_tensor("shape", "int32", [2], buffer=1))
    main = make_subgraph(tensors, [0], [1], ("RANDOM_UNIFORM", [2], [1], schema.RandomOptionsT()))
    return make_model(main, constants=[np.int32([1, 1]).view(np.uint8)])


def compute_outputs(interpreter, run_count):
    index = interpreter.get_output_details()[0]["index"]
    outputs = []
    for _ in range(run_count):
        interpreter.invoke()
        outputs.append(interpreter.get_tensor(index).item())
    return outputs


def start_with_ones(content):
    interpreter = twite.Interpreter(model_content=content)
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.float32([[1]]))
    return interpreter


@pytest.mark.parametrize("duplicate", DUPLICATES)
@pytest.mark.parametrize(
    "content",
    [
        small_models.make_running_sum_model(),
        build_counter(),
        build_recurrent_branch(is_dynamic=False),
        build_recurrent_branch(is_dynamic=True),
        build_unseeded_random(),
    ],
    ids=["variable_tensor", "resource_variable", "branch", "dynamic_branch", "random"],
)
def test_duplicate_continues_as_the_original(content, duplicate):
    original = start_with_ones(content)
    earlier = compute_outputs(original, 2)
    actual = compute_outputs(duplicate(duplicate(original)), 3)
    assert actual == compute_outputs(original, 3)
    assert len({*earlier, *actual}) == 5


def test_reset_reaches_the_variables_of_a_branch():
    interpreter = start_with_ones(build_recurrent_branch(is_dynamic=True))
    assert compute_outputs(interpreter, 2) == [1, 2]
    interpreter.reset_all_variables()
    assert compute_outputs(interpreter, 2) == [1, 2]


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_duplicate_runner_keeps_its_variables(duplicate):
    runner = twite.Interpreter(model_content=build_counter()).get_signature_runner()
    assert runner(X=np.float32([[4]]))["AFTER"].item() == 5
    assert duplicate(runner)(X=np.float32([[2]]))["AFTER"].item() == 7
    assert runner(X=np.float32([[1]]))["AFTER"].item() == 6


@pytest.mark.parametrize("duplicate", DUPLICATES)
def test_duplicate_keeps_its_hash_tables(duplicate):
    options = schema.HashtableOptionsT(1, schema.TensorType.STRING, schema.TensorType.INT64)
    numbers = [make_tensor(name, "int64", [1]) for name in ("value", "found")]
    main = make_subgraph(
        [make_tensor("table", "resource", [1]), make_tensor("key", "string", [1]), *numbers],
        [1, 2],
        [3],
        ("HASHTABLE", [], [0], options),
        ("HASHTABLE_IMPORT", [0, 1, 2], []),
        ("HASHTABLE_FIND", [0, 1, 2], [3]),
    )
    runner = twite.Interpreter(
        model_content=make_model(main, signatures=["f"])
    ).get_signature_runner()
    runner(KEY=np.array(["cat"]), VALUE=np.int64([3]))
    # Only the first import counts, and VALUE is also the default.
    assert duplicate(runner)(KEY=np.array(["cat"]), VALUE=np.int64([8]))["FOUND"].item() == 3


class PickledInterpreter:
    """Pickles as a twite.Interpreter with the given state."""

    def __init__(self, state):
        self.state = state

    def __reduce__(self):
        return copyreg._reconstructor, (twite.Interpreter, object, None), self.state


def load_pickle(state):
    return pickle.loads(pickle.dumps(PickledInterpreter(state)))


def test_version_1_pickle_loads():
    content = twite._native.Model.from_bytes(small_models.make_arithmetic_model())
    interpreter = load_pickle(({"_options": (0, 1, False), "_model": content}, {0: (2, 2)}, True))
    interpreter.set_tensor(0, np.ones((2, 2), np.float32))
    interpreter.invoke()
    assert interpreter.get_tensor(2).tolist() == [[-2, -3]] * 2


def test_unknown_version_is_rejected():
    with pytest.raises(ValueError, match="format version 99"):
        load_pickle({"version": 99})


def test_state_of_another_model_is_rejected():
    pickled = start_with_ones(build_counter()).__getstate__()
    pickled["state"] = start_with_ones(small_models.make_running_sum_model()).__getstate__()[
        "state"
    ]
    with pytest.raises(ValueError, match="saved for a model of"):
        load_pickle(pickled)


@pytest.mark.parametrize("content", [build_counter(), build_recurrent_branch(is_dynamic=False)])
def test_corrupt_state_is_an_error_or_runs(content):
    original = start_with_ones(content)
    original.invoke()
    pickled = original.__getstate__()
    state = pickled["state"]
    error_count = 0
    for offset in range(len(state)):
        with pytest.raises(ValueError, match="cannot restore the state"):
            load_pickle({**pickled, "state": state[:offset]})
        corrupted = bytearray(state)
        corrupted[offset] ^= 1
        try:
            load_pickle({**pickled, "state": bytes(corrupted)}).invoke()
        except (ValueError, RuntimeError):
            error_count += 1
    assert error_count > len(state) // 2
