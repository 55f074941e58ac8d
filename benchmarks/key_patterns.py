"""Times sums of single numbers on one thread, for each pattern of keys over uniform keys."""

from functools import partial

import numpy as np

import segops
from turns import time_in_turns

ITEMS = 2_000_000


def make_patterns(rng: np.random.Generator, bound: int) -> dict[str, np.ndarray]:
    uniform, chance = rng.integers(0, bound, ITEMS), rng.random(ITEMS)
    nearly_sorted = np.sort(uniform)
    nearly_sorted[ITEMS // 2] = 0
    return {
        "uniform": uniform,
        "sorted": np.sort(uniform),
        "sorted but one": nearly_sorted,
        "runs of 100": uniform.repeat(100)[:ITEMS],
        "90% one key": np.where(chance < 0.9, bound // 3, uniform),
        "Zipf": np.minimum(rng.zipf(1.3, ITEMS), bound) - 1,
        "strides of 1,024": uniform // 1024 * 1024,
        "half dropped": np.where(chance < 0.5, -1, uniform),
    }


def main() -> None:
    segops.set_num_threads(1)
    rng = np.random.default_rng(0)
    data = rng.random(ITEMS, np.float32)
    for number, bound in enumerate([1000, 100_000, 1_000_000]):
        patterns = make_patterns(rng, bound)
        if number == 0:
            print(f"| keys | uniform, ms | {' | '.join(list(patterns)[1:])} |")
            print("|--:" * (1 + len(patterns)) + "|")
        add = partial(segops.unsorted_segment_sum, data, num_segments=bound)
        first, *others = time_in_turns([partial(add, x.astype("i4")) for x in patterns.values()])
        ratios = " | ".join(f"{each / first:.2f}" for each in others)
        print(f"| {bound:,} | {first:.3g} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
