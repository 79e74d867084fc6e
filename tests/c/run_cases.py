"""Runs the cases of ../shared through the C API, natively or under an emulator.

run_cases.py --runner 'qemu-aarch64 build/aarch64/tests/twite_case_runner' DIRECTORY...
"""

import argparse
import itertools
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parents[3] / "shared/tools"))

import cases  # noqa: E402


def pack_int32(*values):
    return np.array(values, np.int32).tobytes()


def encode(array):
    if array.dtype.kind != "S":
        return array.tobytes()
    strings = array.ravel().tolist()
    offsets = itertools.accumulate(map(len, strings), initial=4 * (len(strings) + 2))
    return pack_int32(len(strings), *offsets) + b"".join(strings)


def decode(type_name, dimensions, data):
    shape = np.frombuffer(dimensions, np.int32)
    if type_name != b"STRING":
        return np.frombuffer(data, type_name.decode().lower()).reshape(shape)
    _, *offsets = np.frombuffer(data, np.int32, shape.prod() + 2)
    return np.array([data[a:b] for a, b in itertools.pairwise(offsets)], "S").reshape(shape)


class Runner:
    """Runs all cases in one process, because an emulator is slow to start."""

    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, *blocks):
        for block in blocks:
            self.process.stdin.write(len(block).to_bytes(8, "little") + block)
        self.process.stdin.flush()

    def receive(self):
        size = self.process.stdout.read(8)
        if not size:
            raise BrokenPipeError
        return self.process.stdout.read(int.from_bytes(size, "little"))

    def find_failure(self, case):
        self.send(case.model, pack_int32(case.steps), pack_int32(len(case.inputs)))
        for value in case.inputs:
            self.send(pack_int32(*value.shape), encode(value))
        error = self.receive().decode(errors="replace")
        count = int.from_bytes(self.receive(), "little")
        outputs = [decode(self.receive(), self.receive(), self.receive()) for _ in range(count)]
        if case.error:
            return None if error else "ran, but must give an error"
        return error or cases.mismatch(case, outputs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="case directories or .npz files")
    parser.add_argument("--runner", type=shlex.split, required=True)
    arguments = parser.parse_args()

    case_paths = cases.find(arguments.paths)
    runner = Runner(arguments.runner)
    failed = 0
    for path in case_paths:
        try:
            failure = runner.find_failure(cases.Case.load(path))
        except BrokenPipeError:
            failure = f"the runner ended with status {runner.process.wait()}"
            runner = Runner(arguments.runner)
        if failure:
            print(f"{path.parent.name}/{path.stem}: {failure}", flush=True)
            failed += 1
    runner.process.communicate()
    if status := runner.process.returncode:  # A sanitizer reports leaks only now.
        print(f"the runner ended with status {status}")
    print(f"{len(case_paths) - failed} passed, {failed} failed")
    return 1 if failed or status or not case_paths else 0


if __name__ == "__main__":
    sys.exit(main())
