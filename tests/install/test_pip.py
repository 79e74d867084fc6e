"""Installs the Python package in each way that pip offers, and runs it outside the checkout."""

import os
import sys

import pytest

from installing import EXAMPLES, MODEL, ROOT, assert_classifies_as_seven, run_command

# With the compilers and flags of the dev preset, the compiler cache already has the runtime.
SAME_COMPILERS = {"CC": os.environ.get("CC", "cc"), "CXX": os.environ.get("CXX", "c++")}
SAME_FLAGS = "--config-settings=cmake.define.TWITE_WARNINGS_AS_ERRORS=ON"
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")


def install_and_run(source, directory):
    """Installs `source` in a new venv, runs the example, and returns the installed files."""
    sources = os.environ.get("TWITE_SOURCES_DIR", str(ROOT / "build/sources"))
    variables = {
        "TWITE_SOURCES_DIR": sources,
        "TMPDIR": str(directory),
        "CCACHE_BASEDIR": str(directory),
    }
    run_command(sys.executable, "-m", "venv", "--without-pip", directory / "venv")
    python = directory / "venv/bin/python"
    run_command(
        *PIP,
        "--python",
        python,
        "install",
        "--no-compile",
        SAME_FLAGS,
        source,
        "pillow",
        variables=variables | SAME_COMPILERS,
    )

    assert_classifies_as_seven(python, EXAMPLES / "python/classify.py", cwd=directory)
    script = """
import importlib.metadata, twite
assert twite.__version__ == importlib.metadata.version("twite")
print(*importlib.metadata.files("twite"))"""
    return run_command(python, "-c", script, cwd=directory).split()


def test_wheel(tmp_path):
    run_command(
        *PIP, "wheel", "--no-deps", SAME_FLAGS, ROOT, cwd=tmp_path, variables=SAME_COMPILERS
    )
    files = install_and_run(*tmp_path.glob("*.whl"), tmp_path)
    outside = [name for name in files if not name.startswith(("twite/", "twite-"))]
    assert outside == ["../../../bin/twite"]
    assert "probabilities" in run_command(tmp_path / "venv/bin/twite", "inspect", MODEL)
    for name in ["/py.typed", "/_native.pyi", "/NOTICE", "/xnnpack/LICENSE", "/nanobind/LICENSE"]:
        assert any(file.endswith(name) for file in files)


@pytest.mark.rebuilds
def test_source_archive(tmp_path):
    run_command(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, ROOT)
    assert "twite/interpreter.py" in install_and_run(*tmp_path.glob("*.tar.gz"), tmp_path)


@pytest.mark.rebuilds
def test_git_url(tmp_path):
    assert "twite/interpreter.py" in install_and_run(f"git+{ROOT.as_uri()}", tmp_path)
