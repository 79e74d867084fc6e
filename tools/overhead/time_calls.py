"""Times a call through each interface: copy in the input, run on one thread, copy out the output.

The model's only input and its first output must be float32 or 8-bit. Each timing program prints
lines of a name, the median call in microseconds, and the median of its part outside the run.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import interpreter as litert

import twite

SCRIPT_DIRECTORY = Path(__file__).parent
BUILD = SCRIPT_DIRECTORY.parents[1] / "build/dev"
Row = tuple[str, float, float]


def time_python(name: str, interpreter: Any) -> Row:
    interpreter.allocate_tensors()
    source, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    value = np.zeros(source["shape"], source["dtype"])
    calls, copies = [], []
    deadline = time.perf_counter() + 1
    while (start := time.perf_counter()) < deadline:
        interpreter.set_tensor(source["index"], value)
        run_start = time.perf_counter()
        interpreter.invoke()
        run_end = time.perf_counter()
        interpreter.get_tensor(result["index"])
        calls.append(time.perf_counter() - start)
        copies.append(calls[-1] - (run_end - run_start))
    return name, statistics.median(calls) * 1e6, statistics.median(copies) * 1e6


def time_program(*command: str | Path) -> list[Row]:
    lines = subprocess.check_output(command, text=True).splitlines()
    return [(name, float(call), float(rest)) for name, call, rest in (x.split("\t") for x in lines)]


def main(models: list[str]) -> None:
    java = ["java", f"-Djava.library.path={BUILD}/lib", "-cp", f"{BUILD}/lib/twite.jar"]
    for model in models:
        rows = [
            *time_program(BUILD / "bin/twite_time_calls", model),
            *time_program(*java, SCRIPT_DIRECTORY / "TimeCalls.java", model),
            time_python("Python", twite.Interpreter(model)),
            time_python("LiteRT's Python", litert.Interpreter(model)),
        ]
        print(f"{Path(model).name:32}{'call, µs':>12}{'outside the run':>18}")
        for name, call, rest in rows:
            print(f"  {name:30}{call:12.2f}{rest:18.2f}")


if __name__ == "__main__":
    main(sys.argv[1:])
