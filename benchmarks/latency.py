"""Times what Python adds: a first call, one served by the disk cache, and each call after that."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable

import numpy as np

import segops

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


def main() -> None:
    if sys.argv[1:]:
        start = time.perf_counter()
        CALLS[sys.argv[1]]()
        print((time.perf_counter() - start) * 1e3)
        return
    print("Each figure is the least, and then the median.\n")
    print("| function | first call, ms | from the disk cache, ms | each later call, µs |")
    print("|---|--:|--:|--:|")
    for name, call in CALLS.items():
        first: list[float] = []
        cached: list[float] = []
        for _ in range(5):
            with tempfile.TemporaryDirectory() as cache:
                os.environ["SEGOPS_CACHE_DIR"] = cache
                for times in (first, cached):
                    times.append(float(subprocess.check_output([sys.executable, __file__, name])))
                call()
        later = [seconds * 1e3 for seconds in timeit.repeat(call, number=1000, repeat=100)]
        figures = (f"{min(t):.3g}, {statistics.median(t):.3g}" for t in (first, cached, later))
        print("|", " | ".join([name, *figures]), "|", flush=True)


if __name__ == "__main__":
    main()
