"""Installs Twite as a user would, and uses it from C and C++ outside the checkout."""

import ctypes
import os
import re
import shlex
from pathlib import Path

import pytest

import small_models
from installing import EXAMPLES, MODEL, ROOT, assert_classifies_as_seven, build_project, run_command

CONSUMER = Path(__file__).parent / "consumer"
MAX_LIBRARY_BYTES = 4_000_000


@pytest.fixture(scope="module")
def consumer(prefix):
    return build_project(CONSUMER, prefix.parent / "consumer", f"-DCMAKE_PREFIX_PATH={prefix}")


def list_exported_symbols(library):
    return run_command("nm", "-Dj", "--defined-only", library).split()


def test_demo_runs(tmp_path):
    assert "seven" in run_command(ROOT / "tools/dev", "demo").splitlines()[-5]
    (tmp_path / "my model.tflite").write_bytes(small_models.make_arithmetic_model())
    assert "float32[1,2]" in run_command(
        ROOT / "tools/dev", "demo", "my model.tflite", cwd=tmp_path
    )


def test_command_runs(prefix):
    assert "probabilities: float32[1,10]" in run_command(prefix / "bin/twite", "run", MODEL)


def test_examples_build_with_cmake(prefix, tmp_path):
    build_project(EXAMPLES, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    for program in [tmp_path / "classify_c", tmp_path / "classify_cpp"]:
        assert_classifies_as_seven(program)
        assert "absent: cannot open" in run_command(program, "absent", "image", exit_code=1)


@pytest.mark.parametrize(
    ("package", "compiler", "source"),
    [
        ("twite-c", ["cc", "-std=c99", "-Wall", "-Wpedantic", "-Werror"], "c/classify.c"),
        ("twite", ["c++", "-std=c++20"], "cpp/classify.cc"),
    ],
)
def test_examples_build_with_pkg_config(prefix, tmp_path, package, compiler, source):
    paths = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    flags = run_command("pkg-config", "--cflags", "--libs", package, "stb", variables=paths)
    run_command(*compiler, EXAMPLES / source, "-o", tmp_path / "classify", *shlex.split(flags))
    assert_classifies_as_seven(tmp_path / "classify", variables=paths)


@pytest.mark.parametrize(
    ("program", "shared"), [("classify_twite", True), ("classify_static", False)]
)
def test_program_links_the_library_beside_its_own_abseil(consumer, program, shared):
    program = consumer / program
    assert ("libtwite.so.0" in run_command("readelf", "--dynamic", program)) == shared
    assert run_command(program, MODEL) == "float32[1,10] says 1, and the app's libraries say 42\n"
    assert run_command(program, "absent", exit_code=1).startswith("NOT_FOUND: absent: ")


def test_harness_provides_googletest(consumer):
    assert "[  PASSED  ] 1 test." in run_command(consumer / "harness")


@pytest.mark.parametrize("root", ["tensorflow/lite", "tflite"])
def test_it_builds_under_tensorflow_lite_names(prefix, tmp_path, root):
    source = f"""
#include <{root}/c/c_api.h>
#include <{root}/c/c_api_experimental.h>
#include <{root}/delegates/xnnpack/xnnpack_delegate.h>
int main(void) {{
  TfLiteXNNPackDelegateOptions options = TfLiteXNNPackDelegateOptionsDefault();
  TfLiteXNNPackDelegateDelete(TfLiteXNNPackDelegateCreate(&options));
  return TfLiteSchemaVersion();
}}"""
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    run_command("cc", "-xc", "-", *flags, "-ltensorflowlite_c", input=source, cwd=tmp_path)
    run_command(tmp_path / "a.out", exit_code=3)


def test_default_options_fit_the_smallest_struct_of_any_binding(prefix):
    class Options(ctypes.Structure):
        _fields_ = [("known", ctypes.c_uint8 * 24), ("beyond", ctypes.c_uint8 * 64)]

    function = ctypes.CDLL(
        prefix / "lib/libtensorflowlite_c.so"
    ).TfLiteXNNPackDelegateOptionsDefault
    memory = Options.from_buffer_copy(b"\xff" * ctypes.sizeof(Options))
    function(ctypes.byref(memory))  # On x86-64, the address of the result is the first argument.
    assert bytes(memory.known[:4]) == bytes(4)
    assert set(memory.beyond) == {0xFF}


def test_only_public_symbols_are_exported(prefix):
    symbols = list_exported_symbols(prefix / "lib/libtwite.so")
    headers = "".join(path.read_text() for path in (prefix / "include/twite/c").iterdir())
    declared = set(re.findall(r"\b((?:TfLite|Twite)\w+)\(", headers))
    assert {name for name in symbols if not name.startswith("_Z")} == declared
    assert [name for name in symbols if re.match("_Z(?!(NK?|T.N)(5twite|4absl))", name)] == []
    assert any("5twite4Load" in name for name in symbols)
    assert not any(
        "5twite13ExecutionPlan" in name[:20] or "5twite7xnnpack" in name for name in symbols
    )
    assert all(
        name.startswith("Java_") for name in list_exported_symbols(prefix / "lib/libtwite_jni.so")
    )


@pytest.mark.parametrize("name", ["libtwite.so", "libtwite_jni.so"])
def test_libraries_are_small_and_aligned_for_16_kb_pages(prefix, name):
    segments = run_command("readelf", "--segments", "--wide", prefix / "lib" / name)
    assert set(re.findall(r"LOAD .* (\w+)\n", segments)) == {"0x4000"}
    assert (prefix / "lib" / name).stat().st_size <= MAX_LIBRARY_BYTES


def test_nothing_but_tensorflow_lite_is_shadowed(prefix):
    assert sorted(os.listdir(prefix / "include")) == ["tensorflow", "tflite", "twite"]
    others = {name for name in os.listdir(prefix / "lib") if "twite" not in name}
    assert others == {"cmake", "pkgconfig", "libtensorflowlite_c.so"}


def test_licences_are_installed(prefix):
    for name in ["LICENSE", "NOTICE", "xnnpack/LICENSE", "cli11/LICENSE", "googletest/LICENSE"]:
        assert (prefix / "share/licenses/twite" / name).is_file()


@pytest.mark.rebuilds
def test_project_includes_a_selective_build():
    settings = [f"-DTWITE_CHECKOUT={ROOT}", f"-DTWITE_MODELS={MODEL}"]
    build = build_project(CONSUMER, ROOT / "build/subdirectory", *settings)
    assert run_command(build / "classify_twite", MODEL).startswith("float32[1,10] says 1")
    (build / "other.tflite").write_bytes(small_models.make_unary_model("NEG", [1, 8, 8, 1]))
    error = run_command(build / "classify_twite", build / "other.tflite", exit_code=1)
    assert "NEG" in error
    assert "add the model to TWITE_MODELS" in error
