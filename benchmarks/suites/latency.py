"""Times what Python adds: a first call, one served by the disk cache, and each call after that."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np

import segops
from reporting.report import Figures, Suite, one_table
from timing.isolated import Isolated
from timing.turns import time_in_turns

LIMIT_SECONDS = 60
ROWS, IDS = np.ones((2, 16), np.float32), np.zeros(2, np.int32)
AT, SHAPE, WEIGHTS = np.zeros((2, 2), np.int64), np.array([2, 2]), np.ones(2, np.float32)
REF, WORDS = ROWS.copy(), np.array([b"a", b"b"])
CALLS: dict[str, Callable[[], object]] = {
    "unsorted_segment_sqrt_n": lambda: segops.unsorted_segment_sqrt_n(ROWS, IDS, 2),
    "scatter_min": lambda: segops.scatter_min(REF, IDS, ROWS),
    "sparse_bincount": lambda: segops.sparse_bincount(AT, IDS, SHAPE, 2),
    "sparse_bincount, weighted": lambda: segops.sparse_bincount(AT, IDS, SHAPE, 2, WEIGHTS),
    "sparse_split, in two": lambda: segops.sparse_split(0, AT, WEIGHTS, SHAPE, 2),
    "unsorted_segment_join, on `S`": lambda: segops.unsorted_segment_join(WORDS, IDS, 2),
}


FIRST_CALLS = "first call, ms", "from the disk cache, ms"
LATER_CALLS = "each later call, µs"


def time_first_call(name: str, cache: str) -> float:
    os.environ["SEGOPS_CACHE_DIR"] = cache
    start = time.perf_counter()
    CALLS[name]()
    return (time.perf_counter() - start) * 1e3


def measure(name: str) -> Figures:
    figures = {LATER_CALLS: time_in_turns({name: CALLS[name]})[name] * 1e3}
    with tempfile.TemporaryDirectory() as cache:
        for column in FIRST_CALLS:
            with Isolated("spawn", LIMIT_SECONDS) as process:
                figures[column] = process.start(time_first_call, name, cache).result()
    return figures


SUITE = Suite(CALLS, partial(map, measure), one_table("function", [*FIRST_CALLS, LATER_CALLS]))
