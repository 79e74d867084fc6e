#!/usr/bin/env python3
"""Checks that each directory includes only the layers that it may depend on.

Usage: tools/check_includes.py [FILE...]    Without arguments, it checks every C and C++ file.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s+["<]([^">]+)[">]', re.MULTILINE)

INTERPRETER = [
    f"interpreter/{name}/"
    for name in ("base", "platform", "memory", "model", "graph", "planning", "execution")
]
KERNEL_SUPPORT = [*INTERPRETER, "kernels/common/"]
OPERATORS = [*KERNEL_SUPPORT, "kernels/ops/"]

# The directories that each layer may include, beside itself and the public headers. A file belongs
# to the layer with the longest matching prefix.
ALLOWED_DIRECTORIES: dict[str, list[str]] = {
    "include/": [],
    **{layer: INTERPRETER[:index] for index, layer in enumerate(INTERPRETER)},
    "kernels/common/": INTERPRETER,
    # Reference kernels and micro-kernels are independent, so that one can check the other.
    "kernels/ops/": KERNEL_SUPPORT,
    "kernels/microkernels/": KERNEL_SUPPORT,
    "kernels/cpu/": [*OPERATORS, "kernels/microkernels/"],
    # Passes learn what optimized kernels support from a Backend. They copy constants with SIMD.
    "passes/": [*OPERATORS, "kernels/microkernels/copy/"],
    "delegates/": [*OPERATORS, "kernels/microkernels/"],
    "runtime/": [*OPERATORS, "kernels/cpu/", "passes/", "delegates/"],
    "bindings/": [],
    "cmake/": [],
    "examples/": [],
    "tools/": [],
    "tools/benchmarks/": ["interpreter/platform/", "runtime/", "tests/"],
}
# Tests may include anything.
PRIVATE_DIRECTORIES = (*(layer for layer in ALLOWED_DIRECTORIES if layer != "include/"), "tests/")


def find_violations(path: str) -> list[str]:
    """Returns a message for each forbidden include of the file at `path`, relative to the root."""
    if path.startswith("tests/"):
        return []
    layers = [layer for layer in ALLOWED_DIRECTORIES if path.startswith(layer)]
    if not layers:
        return [f"{path}: the file is in no layer of tools/check_includes.py"]
    layer = max(layers, key=len)
    allowed = (layer, *ALLOWED_DIRECTORIES[layer])
    return [
        f"{path}: {layer} may not include {header}"
        for header in INCLUDE.findall((ROOT / path).read_text(encoding="utf-8"))
        if header.startswith(PRIVATE_DIRECTORIES) and not header.startswith(allowed)
    ]


def main() -> int:
    """Prints the violations, and returns the exit status."""
    command = ["git", "ls-files", "*.c", "*.cc", "*.h"]
    paths = sys.argv[1:] or subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    violations = [message for path in paths for message in find_violations(path)]
    for message in violations:
        print(message, file=sys.stderr)
    return 1 if violations else 0


if __name__ == "__main__":
    sys.exit(main())
