"""Runs random models through Twite, LiteRT and NumPy, and lists where they disagree.

python tests/differential/compare.py [--seeds FIRST:END] [--mutate] [OPERATOR...]
"""

from __future__ import annotations

import argparse
import collections
import enum
import faulthandler
import multiprocessing
import os
import resource
import sys
from dataclasses import dataclass
from pathlib import Path

import elementwise_cases  # noqa: F401
import network_cases  # noqa: F401
import numpy as np
import recurrent_cases  # noqa: F401
from ai_edge_litert import interpreter as litert
from case_generator import GENERATORS, RUN_COUNT, generate_case
from known_differences import has_known_difference
from model_mutator import mutate_model

import twite

KERNEL_SETS = ["BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO"]
# Each tolerance multiplies the expected magnitude plus the tensor's median magnitude.
TOLERANCES = {"float64": 1e-9, "complex128": 1e-9, "float16": 4e-3, "bfloat16": 3e-2}
FLOAT32_TOLERANCE = 3e-5
TIMEOUT_SECONDS = 60
MEMORY_HEADROOM_BYTES = 256 << 20


@dataclass
class RunError:
    message: str
    is_crash: bool = False


def run_model(runtime, kernels, model, inputs, thread_count=1):
    try:
        interpreter = runtime.Interpreter(
            model_content=model,
            experimental_op_resolver_type=runtime.OpResolverType[kernels],
            num_threads=thread_count,
        )
        interpreter.allocate_tensors()
        for _ in range(RUN_COUNT):
            for details, value in zip(interpreter.get_input_details(), inputs, strict=True):
                interpreter.set_tensor(details["index"], value)
            interpreter.invoke()
        return [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]
    except (MemoryError, RuntimeError, ValueError) as error:
        return RunError(" ".join(str(error).split()))


def run_in_subprocess(function):
    """Returns the result of `function` from a child process, which may crash or corrupt memory."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run_child():
        faulthandler.disable()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        sender.send(function())

    process = context.Process(target=run_child)
    process.start()
    sender.close()
    try:
        if receiver.poll(TIMEOUT_SECONDS):
            return receiver.recv()
        return RunError(f"no result in {TIMEOUT_SECONDS} s", is_crash=True)
    except EOFError:
        process.join()
        return RunError(f"crashed with status {process.exitcode}", is_crash=True)
    finally:
        process.kill()
        process.join()


def get_tolerance(case, tensor, expected):
    """Returns the maximum allowed difference from `expected` for each element of `tensor`."""
    if case.is_exact:
        return 0
    finite = np.extract(np.isfinite(expected), expected)
    if tensor.spec.scale is not None:
        return 1 + case.extra_tolerance * np.abs(finite - tensor.spec.zero_point).max(initial=0)
    median_magnitude = max(np.median(np.abs(finite)), 1) if finite.size else 1
    tolerance = TOLERANCES.get(tensor.type_name, FLOAT32_TOLERANCE)
    extra_tolerance = case.extra_tolerance * np.abs(finite).max(initial=1)
    return tolerance * (np.abs(expected) + median_magnitude) + extra_tolerance


def find_mismatch(case, outputs, expected_outputs):
    """Returns a description of the first mismatch between two lists of outputs, or None."""
    for tensor, actual, expected in zip(case.graph.outputs, outputs, expected_outputs, strict=True):
        actual, expected = np.asarray(actual), np.asarray(expected)
        if "float8" in tensor.type_name:  # LiteRT returns float8 tensors as bytes.
            actual = actual.view(tensor.type_name)
            expected = expected.view(tensor.type_name)
        if actual.shape != expected.shape:
            return f"shape {list(actual.shape)}, expected {list(expected.shape)}"
        if tensor.type_name == "string":
            matches = actual.astype(bytes) == expected.astype(bytes)
        elif "int" in tensor.type_name and tensor.spec.scale is None:
            matches = actual == expected
        else:
            actual, expected = (
                x.astype(np.result_type(x.dtype.type(0).item())) for x in (actual, expected)
            )
            with np.errstate(all="ignore"):
                is_close = np.abs(actual + 0.0 - expected) <= get_tolerance(case, tensor, expected)
            matches = (
                (actual == expected)
                | (is_close & np.isfinite(expected))
                | (np.isnan(actual) & np.isnan(expected))
            )
        if np.sum(~matches) > case.outlier_fraction * matches.size:
            index = tuple(np.argwhere(~matches)[0].tolist())
            return (
                f"{actual[index]} at {list(index)}, expected {expected[index]} "
                f"({np.sum(~matches)} of {matches.size} elements differ)"
            )
    return None


class Verdict(enum.Enum):
    AGREED = "Twite agrees with LiteRT"
    ONLY_TWITE = "LiteRT rejects the model, and Twite agrees with NumPy or with itself"
    LITERT_CRASHES = "LiteRT crashes, and Twite agrees with NumPy or with itself"
    LITERT_DIFFERS = "LiteRT differs in a known case, and Twite agrees with NumPy"
    BOTH_REJECT = "both reject the model"
    MUTATION_REJECTED = "Twite rejects a mutated model"
    MUTATION_RAN = "Twite runs a mutated model"
    FAILED = "Twite fails"


def compare_with_numpy(case, twite_results):
    """Returns the first mismatch between Twite and NumPy, or None.

    If the case has no expected values, Twite's reference kernels replace NumPy.
    """
    expected = (
        [t.data for t in case.graph.outputs] if case.has_expected_values else twite_results[0]
    )
    for kernels, outputs in zip(KERNEL_SETS, twite_results, strict=True):
        if mismatch := find_mismatch(case, outputs, expected):
            return f"{kernels} gives {mismatch}"
    return None


def compare_case(op, seed):
    """Returns the Verdict for one case and a message with the details."""
    case = generate_case(op, seed)
    model, inputs = case.graph.serialize(), [tensor.data for tensor in case.graph.inputs]
    twite_results = run_in_subprocess(
        lambda: [run_model(twite, k, model, inputs, 1 + seed % 2) for k in KERNEL_SETS]
    )
    if isinstance(twite_results, RunError):
        return Verdict.FAILED, twite_results.message
    errors = [result for result in twite_results if isinstance(result, RunError)]
    # LiteRT's kernel sets disagree with each other, so agreement with any one of them passes.
    verdict, details = Verdict.ONLY_TWITE, ""
    for kernels in reversed(KERNEL_SETS):
        litert_result = run_in_subprocess(
            lambda kernels=kernels: run_model(litert, kernels, model, inputs)
        )
        if isinstance(litert_result, RunError):
            if verdict is Verdict.ONLY_TWITE:
                verdict = Verdict.LITERT_CRASHES if litert_result.is_crash else verdict
                details = litert_result.message
        elif errors:
            return Verdict.FAILED, f"LiteRT runs the model, but Twite reports: {errors[0].message}"
        elif mismatch := next(
            filter(None, (find_mismatch(case, litert_result, result) for result in twite_results)),
            None,
        ):
            verdict, details = Verdict.LITERT_DIFFERS, f"LiteRT gives {mismatch}"
        else:
            return Verdict.AGREED, ""
    if errors:
        all_reject = len(errors) == len(twite_results)
        return Verdict.BOTH_REJECT if all_reject else Verdict.FAILED, errors[0].message
    if verdict is Verdict.LITERT_DIFFERS and not case.has_expected_values:
        return Verdict.FAILED, details
    if mismatch := compare_with_numpy(case, twite_results):
        return Verdict.FAILED, f"{mismatch} according to NumPy; {details}"
    if verdict is Verdict.LITERT_DIFFERS and not has_known_difference(case.graph):
        return Verdict.FAILED, f"{details}, which matches no case in known_differences.py"
    return verdict, details


def generate_mutated_case(op, seed):
    case = generate_case(op, seed)
    with np.errstate(all="ignore"):
        mutate_model(case)
    return case


def run_mutated_case(op, seed):
    """Returns the Verdict for a mutated case. Twite may run or reject it, but must not crash."""
    graph = generate_mutated_case(op, seed).graph
    model, inputs = graph.serialize(), [tensor.data for tensor in graph.inputs]

    def run_child():
        # A mutated shape can be valid and very large, so limit the address space.
        used_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used_bytes + MEMORY_HEADROOM_BYTES,) * 2)
        return [
            isinstance(run_model(twite, kernels, model, inputs), RunError)
            for kernels in KERNEL_SETS
        ]

    errors = run_in_subprocess(run_child)
    if isinstance(errors, RunError):
        return Verdict.FAILED, errors.message
    return Verdict.MUTATION_REJECTED if any(errors) else Verdict.MUTATION_RAN, ""


def describe_case(op, seed, details, is_mutated=False):
    case = (generate_mutated_case if is_mutated else generate_case)(op, seed)
    return f"{op} seed {seed}: {details}\n    {case.graph}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ops", nargs="*", metavar="OPERATOR", help="default: all generators")
    parser.add_argument("--seeds", default="0:100", metavar="FIRST:END")
    parser.add_argument("--show", nargs="+", default=["FAILED"], choices=Verdict.__members__)
    parser.add_argument("--mutate", action="store_true", help="mutate each model; run only Twite")
    args = parser.parse_args()
    if unknown := set(args.ops) - set(GENERATORS):
        parser.error(f"there is no generator for {', '.join(sorted(unknown))}")
    totals = collections.Counter()
    for op in args.ops or sorted(GENERATORS):
        for seed in range(*map(int, args.seeds.split(":"))):
            verdict, details = (run_mutated_case if args.mutate else compare_case)(op, seed)
            totals[verdict] += 1
            if verdict.name in args.show:
                print(verdict.name, describe_case(op, seed, details, args.mutate), flush=True)
    for verdict, count in totals.most_common():
        print(f"{count:7} {verdict.value}")
    return int(totals[Verdict.FAILED] > 0)


if __name__ == "__main__":
    sys.exit(main())
