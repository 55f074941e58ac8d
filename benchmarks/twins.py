"""Times sums of bf16, of complex rows and at a dynamic width, over twins of the same bytes."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import ml_dtypes
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

import segops
from harness import Call
from inputs import keys, numbers
from turns import time_in_turns

BYTES = 64 << 20
WIDTHS = [2, 8, 24, 64, 300]
KEYS = [1000, 100_000]


def main() -> None:
    rng = np.random.default_rng(0)
    print("| keys | `f32` in a row | `bf16` over `f16` | complex over real | dynamic over static |")
    print("|--:" * 5 + "|")
    for bound in KEYS:
        for width in WIDTHS:
            count = BYTES // (4 * width)
            ids = keys(rng, count, bound, "uniform")
            reals = numbers(rng, (count, width), "f4")
            halves = numbers(rng, (count, 2 * width), "f2")
            arrays = [halves, halves.astype(ml_dtypes.bfloat16), reals, reals.view("c8")]
            calls = [Call("unsorted_segment_sum", (each, ids, bound)) for each in arrays]
            calls.append(replace(calls[2], static_width=False))
            half, brain, real, pairs, dynamic = time_in_turns(
                [partial(segops.compile(each.to_mlir()).main, *each.operands) for each in calls]
            )
            ratios = " | ".join(f"{x:.2f}" for x in (brain / half, pairs / real, dynamic / real))
            print(f"| {bound:,} | {width} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
