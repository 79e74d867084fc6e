"""The model's file changes while Python uses the model."""

import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import small_models
import twite

ELEMENT_COUNT = 1 << 16


@pytest.fixture
def model_path(tmp_path):
    """A model that is too large to be copied, and adds ones to its input."""
    tensors = [small_models.make_tensor(name, "float32", [ELEMENT_COUNT]) for name in "xy"]
    tensors.append(small_models.make_tensor("ones", "float32", [ELEMENT_COUNT], buffer=1))
    graph = small_models.make_subgraph(tensors, [0], [1], ("ADD", [0, 2], [1]))
    ones = np.ones(ELEMENT_COUNT, np.float32).view(np.uint8)
    path = tmp_path / "model.tflite"
    path.write_bytes(small_models.make_model(graph, constants=[ones]))
    return path


def run_script(model_path, before_load="", after_load=""):
    script = f"""
import faulthandler, mmap, os, signal, sys, twite
path = sys.argv[1]
{before_load}
interpreter = twite.Interpreter(path)
interpreter.allocate_tensors()
{after_load}
"""
    command = [sys.executable, "-c", script, model_path]
    environment = {**os.environ, "PYTHONPATH": str(Path(twite.__file__).parents[1])}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=60, check=False
    )


def test_calls_that_read_a_truncated_file_raise(model_path):
    interpreter = twite.Interpreter(str(model_path))
    interpreter.allocate_tensors()
    model_path.write_bytes(b"")
    for call in (
        interpreter.invoke,
        lambda: interpreter.get_tensor(2),
        lambda: pickle.dumps(interpreter),
    ):
        with pytest.raises((RuntimeError, ValueError), match="the model's file was modified"):
            call()
    assert interpreter.get_input_details()[0]["name"] == "x"


@pytest.mark.parametrize(
    ("before_load", "after_load"),
    [("", ""), ("faulthandler.enable()", ""), ("", "faulthandler.enable()")],
)
def test_view_of_a_truncated_file_reads_as_zeros(model_path, before_load, after_load):
    read_view = "view = interpreter.tensor(2)(); os.truncate(path, 0); print(view.sum())"
    result = run_script(model_path, before_load, f"{after_load}\n{read_view}")
    assert (result.returncode, result.stdout) == (0, "0.0\n")


@pytest.mark.parametrize("before_load", ["", "faulthandler.enable()"])
def test_fault_in_another_mapping_is_forwarded(model_path, before_load):
    fault = """
with open(path + ".other", "w+b") as file:
    file.truncate(4096)
    mapping = mmap.mmap(file.fileno(), 4096)
    file.truncate(0)
    mapping[0]
"""
    result = run_script(model_path, before_load, fault)
    assert result.returncode == -signal.SIGBUS
    assert ("Bus error" in result.stderr) == bool(before_load)
