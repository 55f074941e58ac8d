"""What the benchmarks time. docs/performance.md describes each."""

import argparse
from collections.abc import Callable

from numpy.random import Generator

from harness import Call
from inputs import bincount, gathered_sqrt_n, join, scatter_min, split, sqrt_n

M = 1_000_000
MATRIX = [200_003, 1_000_003]
# The portable lowering adds millions of f32 values in one chain, and so drifts this far.
TOLERANCE = 2e-3


def workload(
    make: Callable[..., Call], count: int, *rest: object
) -> Callable[[Generator, float], Call]:
    """A function of a random generator and of a factor for the number of items."""
    return lambda rng, scale: make(rng, max(int(count * scale), 1), *rest)


WORKLOADS = {
    "sqrt_n/wide": workload(sqrt_n, M, 100_000, (64,), "uniform", "f4"),
    "sqrt_n/skewed": workload(sqrt_n, M, 100_000, (64,), "zipf", "f4"),
    "sqrt_n/sorted": workload(sqrt_n, M, 100_000, (64,), "sorted", "f4"),
    "sqrt_n/hot": workload(sqrt_n, M, 100_000, (64,), "hot", "f4"),
    "sqrt_n/half": workload(sqrt_n, M, 100_000, (64,), "uniform", "f2"),
    "sqrt_n/scalar": workload(sqrt_n, 16 * M, 10_000, (), "uniform", "f4"),
    "sqrt_n/many": workload(sqrt_n, 16 * M, 16 * M, (), "uniform", "f4"),
    "sqrt_n/small": workload(sqrt_n, 1024, 64, (16,), "uniform", "f4"),
    "scatter_min/wide": workload(scatter_min, M, 100_000, (64,), "uniform", "f4"),
    "scatter_min/scalar": workload(scatter_min, 16 * M, M, (), "uniform", "i4"),
    "scatter_min/few": workload(scatter_min, 4096, 2 * M, (32,), "uniform", "f4"),
    "bincount/flat": workload(bincount, 16 * M, 65_536, 0, "uniform", "i4", False),
    "bincount/skewed": workload(bincount, 16 * M, 256, 0, "zipf", "f4", True),
    "bincount/batched": workload(bincount, 8 * M, 1024, 4096, "uniform", "f4", True),
    "split/rows": workload(split, 4 * M, MATRIX, 0, 8, "f4"),
    "split/columns": workload(split, 4 * M, MATRIX, 1, 8, "f4"),
    "join/sorted": workload(join, 2 * M, 100_000, "sorted"),
    "join/unsorted": workload(join, 2 * M, 100_000, "uniform"),
    "fused/embedding": workload(gathered_sqrt_n, 2 * M, 50_000, (100_000, 64), "sorted"),
    "fused/graph": workload(gathered_sqrt_n, 2 * M, 100_000, (100_000, 64), "uniform"),
}


def choose(parser: argparse.ArgumentParser, parts: list[str]) -> list[str]:
    """The workloads whose name has one of `parts`, or all."""
    chosen = [name for name in WORKLOADS if any(part in name for part in parts or [""])]
    if not chosen:
        parser.error(f"no workload matches; there are {', '.join(WORKLOADS)}")
    return chosen
