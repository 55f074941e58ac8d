"""Times the workloads in a host's pipeline, on OpenMP, beside segops' own."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from cases.workloads import WORKLOADS
from peers.worker import Segops
from reporting.report import Figures, Suite, one_table
from support.harness import Call
from support.host import OPTIONS, HostFunction, Toolchain, wrap
from timing.turns import time_in_turns

# That of ./dev, which has bin/segops-opt.
BUILD = Path(__file__).resolve().parents[2] / "build"


def prepare_in_host(call: Call) -> Callable[[], object]:
    tools, (text, operands, results) = Toolchain(BUILD), wrap(call)
    code = tools.lower(text, f"{OPTIONS} threads={len(os.sched_getaffinity(0))}")
    with tempfile.TemporaryDirectory() as folder:
        run = HostFunction(tools, code, results, Path(folder), has_status=True).bind(*operands)
    # This keeps the operands alive.
    return partial(lambda _: run(), operands)


def measure(name: str) -> Figures:
    call, own = WORKLOADS[name](np.random.default_rng(0), 1), Segops(on_gpu=False)
    direct = partial(own.forms(call)[0], *own.upload_operands(call))
    times = time_in_turns({"segops": direct, "in a host": prepare_in_host(call)})
    return times | {"ratio": times["in a host"] / times["segops"]}


SUITE = Suite(
    WORKLOADS, partial(map, measure), one_table("workload", ["segops", "in a host"], ["ratio"])
)
