"""Times first calls with an empty disk cache: beside XLA, and as programs grow."""

import importlib
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import segops
from reporting.report import Figures, Suite, one_table
from timing.isolated import Isolated

LIMIT_SECONDS = 600
WIDTH = 64

Tensor = Any
Call = Callable[[], object]


def make_graph(num_nodes: int, num_edges: int) -> tuple[Tensor, Tensor, Tensor]:
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(0, num_nodes, (2, num_edges), np.int32)
    return rng.standard_normal((num_nodes, WIDTH), np.float32), sources, targets


def layers(count: int, num_nodes: int, num_edges: int) -> Call:
    """Each layer is a gather and a segment sum."""

    def network(rows: Tensor, sources: Tensor, targets: Tensor, n: int) -> Tensor:
        for _ in range(count):
            rows = segops.unsorted_segment_sum(segops.gather(rows, sources), targets, n)
        return rows

    return partial(segops.jit(network), *make_graph(num_nodes, num_edges), num_nodes)


def xla_layer(num_nodes: int, num_edges: int) -> Call:
    jax = importlib.import_module("jax")
    operands = jax.block_until_ready(jax.device_put(make_graph(num_nodes, num_edges)))
    layer = jax.jit(lambda rows, at, ids: jax.ops.segment_sum(rows[at], ids, num_nodes))
    return lambda: layer(*operands).block_until_ready()


def split(ways: int) -> Call:
    indices = np.arange(2**17).reshape(-1, 2)
    values, shape = np.ones(len(indices), np.float32), np.full(2, 2**17)
    return partial(segops.sparse_split, 0, indices, values, shape, ways)


def reductions(count: int) -> Call:
    """No two have the same kind and width, so they share no kernel."""
    kinds = ["sum", "max", "mean", "min", "sqrt_n"]
    widths = [1 + number // len(kinds) for number in range(count)]
    ops = [getattr(segops, f"unsorted_segment_{kind}") for kind in kinds] * (count // len(kinds))

    def program(ids: Tensor, n: int, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(op(rows, ids, n) for op, rows in zip(ops, tensors, strict=True))

    tensors = [np.ones((3, width), np.float32) for width in widths]
    return partial(segops.jit(program), np.array([0, 1, 0], np.int32), 2, *tensors)


SMALL, LARGE = (100, 1000), (20_000, 100_000)
JOBS: dict[str, Callable[[], Call]] = {
    "one layer, 1,000 edges": partial(layers, 1, *SMALL),
    "one layer in XLA, 1,000 edges": partial(xla_layer, *SMALL),
    "twenty layers, 1,000 edges": partial(layers, 20, *SMALL),
    "one layer, 100,000 edges": partial(layers, 1, *LARGE),
    "one layer in XLA, 100,000 edges": partial(xla_layer, *LARGE),
    "twenty layers, 100,000 edges": partial(layers, 20, *LARGE),
    **{f"{count} different reductions": partial(reductions, count) for count in (50, 500)},
    **{f"a split, {ways:,} ways": partial(split, ways) for ways in (16, 4096, 16_384, 65_536)},
}


def time_calls(name: str) -> Figures:
    os.environ["SEGOPS_CACHE_DIR"] = ""
    call, times = JOBS[name](), {}
    for column in "first call, ms", "second call, ms":
        start = time.perf_counter()
        call()
        times[column] = (time.perf_counter() - start) * 1e3
    return times


def measure(name: str) -> Figures:
    with Isolated("spawn", LIMIT_SECONDS) as process:
        return process.start(time_calls, name).result()


SUITE = Suite(
    JOBS, partial(map, measure), one_table("program", ["first call, ms", "second call, ms"])
)
