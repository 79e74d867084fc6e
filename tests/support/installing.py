"""Helpers for tests that use Twite from outside the source tree."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/classify"
MODEL = ROOT / "examples/demo/digits.tflite"
IMAGE = ROOT / "examples/demo/seven.png"


def run_command(*command, exit_code=0, variables=None, **options):
    """Runs `command` without PYTHONPATH, checks its exit code, and returns stdout and stderr."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    options.update(stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    result = subprocess.run(command, env=environment | (variables or {}), **options)
    assert result.returncode == exit_code, result.stdout
    return result.stdout


def assert_classifies_as_seven(*classifier, **options):
    output = run_command(*classifier, MODEL, IMAGE, **options)
    assert re.fullmatch(r"class 7, score (0\.9\d|1\.00)\n", output), output


def build_project(source, build, *settings):
    run_command("cmake", "-S", source, "-B", build, "-GNinja", *settings)
    run_command("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    return build
