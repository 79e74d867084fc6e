"""Runs the first few seeds of each generator of compare.py."""

import collections
import re
from pathlib import Path

import pytest
from case_generator import GENERATORS, generate_case
from compare import Verdict, compare_case, describe_case, run_mutated_case
from known_differences import KNOWN_DIFFERENCES, has_known_difference

DIFFERENCES_PATH = Path(__file__).parents[2] / "docs/differences.md"
# These generators have the most variants, and exercise the optimized kernels and the passes.
SEED_COUNTS = {"networks": 100, "CONV_2D": 30, "DEPTHWISE_CONV_2D": 30, "FULLY_CONNECTED": 50}


@pytest.mark.parametrize("op", sorted(GENERATORS))
def test_agrees_with_litert_or_differs_as_documented(op):
    for seed in range(SEED_COUNTS.get(op, 5)):
        verdict, details = compare_case(op, seed)
        assert verdict is not Verdict.FAILED, describe_case(op, seed, details)


def test_each_known_difference_has_a_row_in_the_docs():
    first_cells = re.findall(r"^\|([^|]*)\|", DIFFERENCES_PATH.read_text("utf-8"), re.MULTILINE)
    documented = collections.Counter(
        frozenset(re.findall(r"`([A-Z0-9_]+)`", cell)) for cell in first_cells
    )
    known = collections.Counter(difference.operators for difference in KNOWN_DIFFERENCES)
    undocumented = [sorted(operators) for operators in known - documented]
    assert undocumented == []


@pytest.mark.parametrize("op", sorted(set().union(*(d.operators for d in KNOWN_DIFFERENCES))))
def test_known_differences_do_not_cover_every_case_of_an_operator(op):
    assert not all(has_known_difference(generate_case(op, seed).graph) for seed in range(20))


def test_mutated_models_do_not_crash():
    for op in GENERATORS:
        for seed in range(3):
            verdict, details = run_mutated_case(op, seed)
            assert verdict is not Verdict.FAILED, describe_case(op, seed, details, is_mutated=True)
