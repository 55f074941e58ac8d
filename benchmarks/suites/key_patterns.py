"""Times sums of single numbers, for each pattern of keys over uniform keys."""

from functools import partial

import numpy as np

import segops
from reporting.report import Figures, Suite, one_table
from support.harness import Array
from timing.turns import time_in_turns

ITEMS = 2_000_000
BOUNDS = {f"{each:,}": each for each in (1000, 150_000, 1_000_000)}


def make_patterns(count: int, bound: int) -> dict[str, Array]:
    rng = np.random.default_rng(0)
    uniform, chance = rng.integers(0, bound, count), rng.random(count)
    nearly_sorted = np.sort(uniform)
    nearly_sorted[count // 2] = 0
    return {
        "uniform, ms": uniform,
        "sorted": np.sort(uniform),
        "sorted but one": nearly_sorted,
        "runs of 100": uniform.repeat(100)[:count],
        "90% one key": np.where(chance < 0.9, bound // 3, uniform),
        "Zipf": np.minimum(rng.zipf(1.3, count), bound) - 1,
        "strides of 1,024": uniform // 1024 * 1024,
        "half dropped": np.where(chance < 0.5, -1, uniform),
    }


UNIFORM, *OTHERS = make_patterns(1, 1)


def measure(name: str) -> Figures:
    data = np.random.default_rng(0).random(ITEMS, np.float32)
    add = partial(segops.unsorted_segment_sum, data, num_segments=BOUNDS[name])
    patterns = make_patterns(ITEMS, BOUNDS[name])
    times = time_in_turns({x: partial(add, keys.astype("i4")) for x, keys in patterns.items()})
    return times | {each: times[each] / times[UNIFORM] for each in OTHERS}


SUITE = Suite(BOUNDS, partial(map, measure), one_table("keys", [UNIFORM, *OTHERS]))
