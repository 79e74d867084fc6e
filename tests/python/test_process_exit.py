"""The process exits normally while a daemon thread is in a call that releases the GIL."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import small_models
import twite

SCRIPT = """
import copy, sys, threading, time, numpy, twite

class SlowFinalizer:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)  # Longer than the interval between checks for Ctrl-C.

def call_forever():
    while True:
        {call}

finalizer = SlowFinalizer()
sys.modules["finalized"] = type(sys)("finalized")
sys.modules["finalized"].finalizer = finalizer
del finalizer
interpreter = twite.Interpreter(model_content=sys.stdin.buffer.read())
interpreter.allocate_tensors()
interpreter.set_tensor(0, numpy.array([{is_infinite}]))
threading.Thread(target=call_forever, daemon=True).start()
time.sleep(0.05)
"""


@pytest.mark.parametrize(
    ("call", "is_infinite"),
    [
        ("interpreter.invoke()", False),
        ("interpreter.invoke()", True),
        ("interpreter.allocate_tensors()", False),
        ("copy.copy(interpreter)", False),
    ],
)
def test_exit_with_a_daemon_thread(call, is_infinite):
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT.format(call=call, is_infinite=is_infinite)],
        input=small_models.make_loop_model(),
        env={**os.environ, "PYTHONPATH": str(Path(twite.__file__).parents[1])},
        capture_output=True,
        timeout=60,
        check=False,
    )
    assert (result.returncode, result.stderr) == (0, b"")
