"""Times sums of bf16, of complex rows and at a dynamic width, over twins of the same bytes."""

from dataclasses import replace
from functools import partial

import ml_dtypes
import numpy as np

import segops
from reporting.report import Figures, Suite, one_table
from suites.embedded import prepare_in_host
from support.harness import Call
from support.inputs import keys, numbers
from timing.turns import time_in_turns

BYTES = 64 << 20
ROWS = {
    f"{bound:,} keys, {width} `f32` in a row": (bound, width)
    for bound in (1000, 100_000)
    for width in (2, 8, 24, 64, 300)
}
# Each with the way that is timed, and its twin.
RATIOS = {
    "`bf16` over `f16`": ("bf16", "f16"),
    "complex over real": ("complex", "real"),
    "dynamic over static": ("dynamic", "real"),
    "the same in a host": ("dynamic in a host", "real"),
}


def measure(name: str) -> Figures:
    (bound, width), rng = ROWS[name], np.random.default_rng(0)
    count = BYTES // (4 * width)
    ids, reals = keys(rng, count, bound, "uniform"), numbers(rng, (count, width), "f4")
    halves = numbers(rng, (count, 2 * width), "f2")
    arrays = {"f16": halves, "bf16": halves.astype(ml_dtypes.bfloat16), "real": reals}
    arrays["complex"] = reals.view("c8")
    calls = {x: Call("unsorted_segment_sum", (rows, ids, bound)) for x, rows in arrays.items()}
    calls["dynamic"] = replace(calls["real"], static_width=False)
    runs = {x: partial(segops.compile(c.to_mlir()).main, *c.operands) for x, c in calls.items()}
    times = time_in_turns({**runs, "dynamic in a host": prepare_in_host(calls["dynamic"])})
    return {ratio: times[way] / times[twin] for ratio, (way, twin) in RATIOS.items()}


SUITE = Suite(ROWS, partial(map, measure), one_table("sum", list(RATIOS)))
