"""Runs the JUnit tests and the example against the installed jar."""

from pathlib import Path

import small_models
from installing import EXAMPLES, ROOT, assert_classifies_as_seven, run_command

JUNIT = Path("/usr/share/java/junit4.jar")


def make_java_command(prefix, *classes):
    path = ":".join(map(str, [prefix / "share/java/twite.jar", *classes]))
    return "java", "-Xcheck:jni", f"-Djava.library.path={prefix}/lib", "-cp", path


def test_example(prefix):
    assert_classifies_as_seven(*make_java_command(prefix), EXAMPLES / "java/Classify.java")


def test_junit(prefix, tmp_path):
    models = {"int8": small_models.make_identity_model("int8", scale=0.5, zero_point=-3)}
    models["image"] = small_models.make_identity_model("uint8", (2, 2, 2))
    for dtype in ["bool", "float16", "int16", "int32", "int64", "string"]:
        models[dtype] = small_models.make_identity_model(dtype)
    for name in ["arithmetic", "loop", "running_sum", "unsupported", "where"]:
        models[name] = getattr(small_models, f"make_{name}_model")()
    for name, model in models.items():
        (tmp_path / f"{name}.tflite").write_bytes(model)

    command = make_java_command(prefix, JUNIT, tmp_path)
    source = ROOT / "tests/java/InterpreterTest.java"
    run_command("javac", *command[-2:], "-encoding", "UTF-8", "-d", tmp_path, source)
    report = run_command(*command, "org.junit.runner.JUnitCore", "InterpreterTest", cwd=tmp_path)
    assert "\nOK (" in report
    assert "WARNING" not in report  # -Xcheck:jni prints warnings.
