"""`twite bench` and `twite profile`."""

import itertools
import json
import os
import pty
import re
import shutil
import subprocess
import time

import numpy as np
import pytest

NO_MINIMUM_DURATION = ["--warmup_min_secs=0", "--min_secs=0"]
MARKUP = "</script><img src=x onerror=\"document.title='hit'\"><!-- & PROFILE_JSON"


def test_bench_reports_ordered_latencies(bench, demo):
    results = bench.json(demo, "--runs", 20, *NO_MINIMUM_DURATION)
    latency = results["latency_microseconds"]
    ordered = [latency[key] for key in ("min", "median", "p90", "p99", "max")]
    assert latency["runs"] == 20
    assert 0 < ordered[0] < ordered[-1]
    assert ordered == sorted(ordered)
    assert min(results["start_up_microseconds"], results["first_run_microseconds"]) > 0
    assert re.search(r"Start-up +[\d.]+ [um]s\n", bench(demo, *NO_MINIMUM_DURATION))


def test_peak_memory_excludes_the_parent_process(bench, model):
    path = model(("NEG", "float32", [1]), x=("float32", [1]))
    small, large = (
        bench.json(path, "--shape", size, "1", "--runs", 1, *NO_MINIMUM_DURATION)["peak_bytes"]
        for size in (1, 4 << 20)
    )
    assert small < 24 << 20
    assert large - small > 30 << 20


def test_benchmark_model_log_lines(bench, demo):
    flags = ["--num_runs=3", "--num_threads=-1", "--warmup_runs=2", "--use_xnnpack=false"]
    flags += ["--report_peak_memory_footprint=true", "--enable_op_profiling=true"]
    result = bench.execute(
        f"--graph={demo}", "--input_layer=", *flags, *NO_MINIMUM_DURATION, "--use_gpu=false"
    )
    assert result.stderr == "WARN: Unconsumed cmdline flags: --use_gpu=false\n"
    lines = [
        "STARTING!",
        r"Use xnnpack: \[0\]",
        f"Loaded model {re.escape(str(demo))}",
        r"The input model file size \(MB\): #",
        r"Initialized session in #ms\.",
        "Running benchmark for at least 2 iterations.*",
        "count=2 first=# curr=# min=# max=# avg=# std=#",
        "Running benchmark for at least 3 iterations.*",
        "count=3 first=# curr=# min=# max=# avg=# std=#",
        r"Inference timings in us: Init: #, First inference: #, Warmup \(avg\): #, "
        r"Inference \(avg\): #",
        r"Memory footprint delta from the start of the tool \(MB\): init=# overall=#",
        r"Overall peak memory footprint \(MB\) via periodic monitoring: #",
        "Operator-wise Profiling Info for Regular Benchmark Runs:",
    ]
    printed = iter(result.stdout.splitlines())
    for line in lines:
        pattern = "INFO: " + line.replace("#", r"[\d.e+]+")
        assert any(re.fullmatch(pattern, candidate) for candidate in printed), line
    assert "xnnpack  " not in result.stdout


def test_benchmark_model_input_flags(bench, model):
    path = model(("GATHER", "int32", [1]), **{"table": ("int32", [1]), "ids:0": ("int32", [1])})
    flags = [
        f"--graph={path}",
        *NO_MINIMUM_DURATION,
        "--input_layer=ids:0,table",
        "--input_layer_shape=2:5",
    ]
    np.int32([4, 0]).tofile(bench.directory / "ids")
    assert "Inference timings" in bench(*flags, "--input_layer_value_files=ids::0:ids")
    failure = bench.execute("bench", *flags, "--input_layer_value_range=ids::0,5,6")
    assert failure.returncode == 1
    assert re.fullmatch("twite: .*GATHER.*\nERROR: Benchmarking failed.\n", failure.stderr)
    assert "count=" not in bench(*flags, "--input_layer_value_range=ids::0,5,6", "--dry_run")


@pytest.mark.parametrize("flag", ["--run_delay=0.05", "--run_frequency=20"])
def test_runs_can_be_rate_limited(bench, demo, flag):
    start = time.monotonic()
    results = bench.json(demo, "--runs", 4, flag, *NO_MINIMUM_DURATION)
    assert time.monotonic() - start > 0.15
    assert results["latency_microseconds"]["min"] < 50_000


def test_progress_is_for_terminals_only(bench, demo):
    arguments = ["bench", demo, "--seconds", 0.5, *NO_MINIMUM_DURATION]
    assert bench.execute(*arguments).stderr == ""
    reader, writer = pty.openpty()
    with open(reader, "rb", buffering=0) as terminal:
        bench.execute(*arguments, stderr=writer)
        os.close(writer)
        assert re.fullmatch(rb"(\r\x1b\[KTiming: \d+%)+\r\x1b\[K", terminal.read(4096))


def test_profile_totals_equal_the_sums(profile, demo):
    results = profile.json(demo, "--runs", 5)
    total = results["total"]
    assert results["runs"] == 5
    for rows in (results["steps"], results["operators"]):
        assert sum(row["share"] for row in rows) == pytest.approx(1)
        assert sum(row["microseconds"] for row in rows) == pytest.approx(total["microseconds"])
        assert sum(row["multiply_accumulates"] for row in rows) == total["multiply_accumulates"]
    assert total["gb_per_second"] == pytest.approx(total["bytes"] / total["microseconds"] / 1e3)
    assert re.search(r"Slowest steps\n.*\n.*\n\nOperators", profile(demo, "--top", 1, "--runs", 1))


def test_profile_counts_multiply_accumulates_and_bytes(profile, model):
    path = model(("BATCH_MATMUL", "float32", [1]), a=("float32", [2, 3]), b=("float32", [3, 5]))
    total = profile.json(path, "--runs", 1)["total"]
    assert (total["multiply_accumulates"], total["bytes"]) == (30, 4 * (6 + 15 + 10))


def test_memory_plan_has_each_tensors_live_range(profile, demo):
    results = profile.json(demo, "--runs", 1, "--kernels", "reference")
    tensors = [block for block in results["arena"] if block["kind"] != "scratch"]
    last = len(results["steps"]) - 1
    live_ranges = [(block["first_step"], block["last_step"]) for block in tensors]
    assert live_ranges == [(step, min(step + 1, last)) for step in range(last + 1)]
    assert all(0 <= b["offset"] <= results["arena_bytes"] - b["bytes"] for b in results["arena"])


def test_trace_events_are_contiguous(profile, demo):
    steps = profile.json(demo, "--runs", 1, "--trace", "trace.json")["steps"]
    events = json.loads((profile.directory / "trace.json").read_text())["traceEvents"]
    assert [(event["ph"], event["name"]) for event in events] == [
        ("X", step["operator"]) for step in steps
    ]
    for earlier, later in itertools.pairwise(events):
        assert later["ts"] == pytest.approx(earlier["ts"] + earlier["dur"])
    assert "cannot write the file" in profile.expect_error(
        demo, "--runs", 1, "--trace", "absent/trace"
    )


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_page_shows_markup_as_text(profile, model):
    path = model(("NEG", "float32", [4]), result_name=MARKUP, x=("float32", [4]))
    profile(path, "--runs", 1, "--html", "page.html")
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    browser += [
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={profile.directory}/data",
    ]
    page = subprocess.run(
        [*browser, "--dump-dom", (profile.directory / "page.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    ).stdout
    shown = MARKUP.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    assert f'<td class="long">{shown}</td>' in page
    assert re.search(f'<svg id="arena".*<rect [^>]*><title>{re.escape(shown)}', page)
    assert "<img" not in page
    assert "<title>model.tflite: Twite profile</title>" in page
