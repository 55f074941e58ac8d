"""What the benchmarks time. docs/performance.md describes each."""

from collections.abc import Callable

from numpy.random import Generator

from support.harness import Call
from support.inputs import bincount, gathered_sqrt_n, join, reduction, scatter_min, split, sqrt_n

M = 1_000_000
MATRIX = [200_003, 1_000_003]


def workload(
    make: Callable[..., Call], count: int, *rest: object
) -> Callable[[Generator, float], Call]:
    """A function of a random generator and of a factor for the number of items."""
    return lambda rng, scale: make(rng, max(int(count * scale), 1), *rest)


WORKLOADS = {
    "sqrt_n/wide": workload(sqrt_n, M, 100_000, (64,), "uniform", "f4"),
    "sqrt_n/skewed": workload(sqrt_n, M, 100_000, (64,), "zipf", "f4"),
    "sqrt_n/sorted": workload(sqrt_n, M, 100_000, (64,), "sorted", "f4"),
    "sqrt_n/half": workload(sqrt_n, M, 100_000, (64,), "uniform", "f2"),
    "sqrt_n/scalar": workload(sqrt_n, 16 * M, 10_000, (), "uniform", "f4"),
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

# Other shapes, chosen to lie on both sides of every threshold between strategies.
SWEEP = {
    "sqrt_n/hot": workload(sqrt_n, M, 100_000, (64,), "hot", "f4"),
    "sqrt_n/width-2": workload(sqrt_n, 10 * M, 300_000, (2,), "uniform", "f4"),
    "sqrt_n/width-3-sorted": workload(sqrt_n, 8 * M, M, (3,), "sorted", "f4"),
    "sqrt_n/width-7-f64": workload(sqrt_n, 3 * M, 1000, (7,), "zipf", "f8"),
    "sqrt_n/width-16": workload(sqrt_n, 3 * M, M, (16,), "uniform", "f4"),
    "sqrt_n/width-33": workload(sqrt_n, M, 20_000, (33,), "uniform", "f4"),
    "sqrt_n/width-128-f64": workload(sqrt_n, 200_000, 50_000, (128,), "zipf", "f8"),
    "sqrt_n/width-300-sorted": workload(sqrt_n, 150_000, 5000, (300,), "sorted", "f4"),
    "sqrt_n/width-1000": workload(sqrt_n, 50_000, 10_000, (1000,), "uniform", "f4"),
    "sqrt_n/10-keys": workload(sqrt_n, 16 * M, 10, (), "uniform", "f4"),
    "sqrt_n/10-keys-wide": workload(sqrt_n, M, 10, (48,), "uniform", "f4"),
    "sqrt_n/scalar-sorted": workload(sqrt_n, 16 * M, 5000, (), "sorted", "f4"),
    "sqrt_n/scalar-hot": workload(sqrt_n, 16 * M, 100_000, (), "hot", "f8"),
    "sqrt_n/1M-keys": workload(sqrt_n, 12 * M, M, (), "uniform", "f4"),
    "sqrt_n/30M-keys": workload(sqrt_n, 10 * M, 30 * M, (), "uniform", "f4"),
    "scatter_min/10-keys": workload(scatter_min, 12 * M, 10, (), "uniform", "f4"),
    "scatter_min/30M-keys": workload(scatter_min, 10 * M, 30 * M, (), "uniform", "f4"),
    "scatter_min/width-2-f64": workload(scatter_min, 6 * M, 200_000, (2,), "zipf", "f8"),
    "scatter_min/width-20-sorted": workload(scatter_min, 2 * M, 400_000, (20,), "sorted", "f4"),
    "scatter_min/width-24": workload(scatter_min, 2 * M, 5000, (24,), "uniform", "i4"),
    "scatter_min/width-1000": workload(scatter_min, 50_000, 20_000, (1000,), "uniform", "f4"),
    "bincount/10-bins": workload(bincount, 12 * M, 10, 0, "uniform", "i4", False),
    "bincount/sorted-f64": workload(bincount, 12 * M, 3000, 0, "sorted", "f8", True),
    "bincount/2M-bins": workload(bincount, 12 * M, 2 * M, 0, "zipf", "i4", False),
    "bincount/30M-bins": workload(bincount, 10 * M, 30 * M, 0, "uniform", "f4", True),
    "bincount/short-rows": workload(bincount, 6 * M, 16, 500_000, "uniform", "i4", False),
    "bincount/few-in-a-row": workload(bincount, 4 * M, 64, 400_000, "uniform", "f4", True),
    "split/2-ways-f64": workload(split, 3 * M, MATRIX, 1, 2, "f8"),
    "split/100-ways": workload(split, 3 * M, MATRIX, 1, 100, "f4"),
    "split/rank-4": workload(split, 2 * M, [300, 200, 100, 50], 2, 30, "i4"),
    "join/10-keys": workload(join, 2 * M, 10, "uniform"),
    "join/3M-keys": workload(join, 2 * M, 3 * M, "uniform"),
    "fused/width-48": workload(gathered_sqrt_n, 3 * M, 100_000, (M, 48), "sorted"),
    "fused/width-16": workload(gathered_sqrt_n, 4 * M, 200_000, (M, 16), "sorted"),
    "fused/200MB-table": workload(gathered_sqrt_n, 2 * M, 50_000, (800_000, 64), "sorted"),
    "fused/200MB-graph": workload(gathered_sqrt_n, 2 * M, 400_000, (400_000, 128), "uniform"),
    "fused/width-256": workload(gathered_sqrt_n, 400_000, 20_000, (20_000, 256), "zipf"),
}

# What PyTorch and JAX compose from several scatters. No segment is empty.
REDUCTIONS = {
    f"{kind}/{name}": workload(reduction, count, 40_000, row, kind)
    for kind in ["argmax", "var", "logsumexp", "softmax"]
    for name, count, row in [("scalar", 4 * M, ()), ("width-8", M, (8,)), ("width-64", M, (64,))]
}
