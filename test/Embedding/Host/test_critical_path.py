"""What sixteen cores would show: on large inputs, the longest chain of tasks is a small share of
the work. Both are counted in basic blocks, so the machine's speed and cores do not matter."""

import ctypes
import re

import numpy as np
import pytest

from support import inputs
from support.harness import Call
from support.host import OPTIONS, HostFunction, wrap

M = 1_000_000
TASK = re.compile(r'^(define .*\.task[_\d]*"?\(.*\))', re.MULTILINE)
HOOKS = (
    r'\1 "instrument-function-entry"="__cyg_profile_func_enter_bare"'
    ' "instrument-function-exit"="__cyg_profile_func_exit"'
)


def over_offsets(rng):
    data, ids, count = inputs.sqrt_n(rng, 4 * M, 100_000, (4,), "hot-sorted", "f4").operands
    offsets = np.searchsorted(ids, np.arange(count + 1))
    return Call("grouped_reduce", (data, offsets), {"kind": "0 : i32"})


def sparse_updates(rng, pattern):
    return Call("scatter_add", inputs.scatter_min(rng, 2 * M, 8 * M, (), pattern, "f2").operands)


# A float sum is the hard case, since it may not ask how many threads there are.
CALLS = {
    "offsets": over_offsets,
    "few-keys": lambda rng: inputs.sqrt_n(rng, 16 * M, 10_000, (), "uniform", "f4"),
    "few-keys, in a large table": lambda rng: inputs.sqrt_n(
        rng, 32 * M, M // 2, (), "uniform", "f4"
    ),
    "crowded-keys": lambda rng: inputs.sqrt_n(rng, 16 * M, 10_000, (), "hot", "f4"),
    "sparse-updates": lambda rng: sparse_updates(rng, "uniform"),
    "sparse-updates, with a hot key": lambda rng: sparse_updates(rng, "hot"),
    "sorted": lambda rng: inputs.sqrt_n(rng, 8 * M, 4 * M, (), "sorted", "f4"),
    "sorted, with a hot key": lambda rng: inputs.sqrt_n(rng, 2 * M, M, (20,), "hot-sorted", "f4"),
    "many-keys": lambda rng: inputs.sqrt_n(rng, 8 * M, 4 * M, (), "uniform", "f4"),
    "many-keys, with a hot key": lambda rng: inputs.sqrt_n(rng, 8 * M, 4 * M, (), "hot", "f4"),
    "wide-rows": lambda rng: inputs.sqrt_n(rng, M, 100_000, (32,), "uniform", "f4"),
    "wide-rows, with a hot key": lambda rng: inputs.sqrt_n(rng, M, 100_000, (32,), "hot", "f4"),
    "an update": lambda rng: inputs.scatter_min(rng, M, 100_000, (32,), "zipf", "f4"),
    "a split": lambda rng: inputs.split(rng, 2 * M, [5000, 7000], 1, 4, "f4"),
    "a join": lambda rng: inputs.join(rng, M, 100_000, "uniform"),
    "a join, with a hot key": lambda rng: inputs.join(rng, M, 100_000, "hot"),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_critical_path_is_a_sixteenth_of_the_work(tools, root, tmp_path, rng, name):
    text, operands, results = wrap(CALLS[name](rng))
    code = TASK.sub(HOOKS, tools.lower(text, f"{OPTIONS} threads=64"))
    flags = [
        "-O0",
        "-fsanitize-coverage=bb,no-prune,trace-pc",
        root / "test/Embedding/Host/CountingOpenMP.c",
    ]
    function = HostFunction(tools, code, results, tmp_path, has_status=True, flags=flags)
    function.bind(*operands)()
    work, path = function.library.countWork, function.library.countCriticalPath
    work.restype = path.restype = ctypes.c_uint64
    assert work() / path() >= 16
