"""What ./dev bench times. docs/performance.md has the figures."""

from collections.abc import Callable

from numpy.random import Generator

from harness import Call
from inputs import bincount, join, scatter_min, split, sqrt_n

M = 1_000_000
MATRIX = [200_003, 1_000_003]

WORKLOADS: dict[str, Callable[[Generator], Call]] = {
    "sqrt_n/wide": lambda r: sqrt_n(r, M, 100_000, (64,), "uniform", "f4"),
    "sqrt_n/skewed": lambda r: sqrt_n(r, M, 100_000, (64,), "zipf", "f4"),
    "sqrt_n/sorted": lambda r: sqrt_n(r, M, 100_000, (64,), "sorted", "f4"),
    "sqrt_n/hot": lambda r: sqrt_n(r, M, 100_000, (64,), "hot", "f4"),
    "sqrt_n/half": lambda r: sqrt_n(r, M, 100_000, (64,), "uniform", "f2"),
    "sqrt_n/scalar": lambda r: sqrt_n(r, 16 * M, 10_000, (), "uniform", "f4"),
    "sqrt_n/many": lambda r: sqrt_n(r, 16 * M, 16 * M, (), "uniform", "f4"),
    "sqrt_n/small": lambda r: sqrt_n(r, 1024, 64, (16,), "uniform", "f4"),
    "scatter_min/wide": lambda r: scatter_min(r, M, 100_000, (64,), "uniform", "f4"),
    "scatter_min/scalar": lambda r: scatter_min(r, 16 * M, M, (), "uniform", "i4"),
    "scatter_min/few": lambda r: scatter_min(r, 4096, 2 * M, (32,), "uniform", "f4"),
    "bincount/flat": lambda r: bincount(r, 16 * M, 65_536, 0, "uniform", "i4", False),
    "bincount/skewed": lambda r: bincount(r, 16 * M, 256, 0, "zipf", "f4", True),
    "bincount/batched": lambda r: bincount(r, 8 * M, 1024, 4096, "uniform", "f4", True),
    "split/rows": lambda r: split(r, 4 * M, MATRIX, 0, 8, "f4"),
    "split/columns": lambda r: split(r, 4 * M, MATRIX, 1, 8, "f4"),
    "join/sorted": lambda r: join(r, 2 * M, 100_000, "sorted"),
    "join/unsorted": lambda r: join(r, 2 * M, 100_000, "uniform"),
}
