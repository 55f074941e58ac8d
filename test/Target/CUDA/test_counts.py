"""What a call asks of the driver. On a GPU, each launch, allocation and wait takes microseconds."""

import re

import numpy as np
import pytest

from support import inputs
from support.harness import Call, Staged


def over_offsets(rng):
    data, ids, count = inputs.sqrt_n(rng, 10_000, 1000, (64,), "sorted", "f4").operands
    offsets = np.searchsorted(ids, np.arange(count + 1))
    return Call("grouped_reduce", (data, offsets, rng.permutation(len(data))), {"kind": "0 : i32"})


def sum_of(count, bound, op="sum"):
    return lambda rng: Call(
        f"unsorted_segment_{op}", inputs.sqrt_n(rng, count, bound, (4,), "uniform", "f4").operands
    )


# Each call, whether it is deterministic, and its launches, allocations and waits. The counts leave
# out the copies of the arguments, and the wait for a copy of the result.
CALLS = {
    "sum": (sum_of(40_000, 30_000), False, (3, 2, 1)),
    "deterministic sum": (sum_of(40_000, 100_000), True, (10, 5, 1)),
    "small deterministic sum": (sum_of(1000, 64), True, (4, 5, 1)),
    "deterministic maximum": (sum_of(40_000, 30_000, "max"), True, (3, 2, 1)),
    "sum over offsets": (over_offsets, False, (1, 2, 1)),
    "scatter": (
        lambda rng: inputs.scatter_min(rng, 9000, 30_000, (8,), "uniform", "f2"),
        False,
        (2, 0, 1),
    ),
    "bincount": (
        lambda rng: inputs.bincount(rng, 9000, 100, 9, "uniform", "i4", False),
        False,
        (2, 1, 1),
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_counts(runner, on_gpu, tmp_path, rng, name):
    make, is_deterministic, expected = CALLS[name]
    call = make(rng)
    run = Staged(runner, call, tmp_path).run(
        "--trace", f"--deterministic={is_deterministic:d}", *on_gpu()
    )
    found = re.search(r"(\d+) launches, (\d+) allocations, (\d+) waits, (\d+) copies", run.stderr)
    assert found, run.stderr
    launches, allocations, waits, all_copies = map(int, found.groups())
    copies = sum(not isinstance(each, int) for each in call.operands) - (name == "bincount")
    assert (launches, allocations - copies, waits - (name == "scatter")) == expected
    # A call learns with no copy that it has not failed. A bincount's weights are empty.
    assert all_copies - copies == {"scatter": 1, "bincount": -1}.get(name, 0)
