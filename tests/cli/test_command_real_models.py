"""Every subcommand on public models, if they are next to the checkout."""

from pathlib import Path

import pytest

CASES = Path(__file__).parents[3] / "shared/cases"
pytestmark = pytest.mark.skipif(not CASES.exists(), reason="needs ../shared/cases")


@pytest.mark.parametrize("path", sorted(CASES.glob("real/*.tflite")), ids=lambda path: path.stem)
def test_every_command(inspect, run, bench, profile, check, path):
    described = inspect.json(path, "--plan")
    assert "error" not in described
    assert run(path).count("\n") >= 2 * len(described["outputs"])
    assert bench.json(path, "--runs", 1, "--warmup_min_secs=0")["first_run_microseconds"] > 0
    assert len(profile.json(path, "--runs", 1)["steps"]) == len(described["steps"])
    case = path.with_suffix(".npz")
    assert check.json(path, case, "--expect", case)["tensors_compared"] > 0


def test_photo_gets_its_packed_label(run):
    printed = run(CASES / "real/mobilenet_v2_int8.tflite", CASES / "samples/grace_hopper.jpg")
    assert printed.splitlines()[1].endswith("  military uniform")
