"""Times segops alone on the workloads: with fewer and more items, and on one thread."""

from collections.abc import Callable
from functools import partial

import numpy as np

import segops
from cases.workloads import WORKLOADS
from peers.worker import Segops, bind
from reporting.report import Figures, Suite, one_table
from support.harness import Call
from timing import machine
from timing.turns import time_in_turns

SCALES = {"a tenth": 0.1, "full size": 1, "four times": 4}


def prepare(call: Call) -> Callable[[], object]:
    own = Segops(on_gpu=False)
    return bind(own, own.forms(call)[0], call, own.upload_operands(call))


def on_one_thread(run: Callable[[], object]) -> None:
    segops.set_num_threads(1)
    run()
    segops.set_num_threads(0)


def measure(name: str) -> Figures:
    calls = {column: WORKLOADS[name](np.random.default_rng(0), x) for column, x in SCALES.items()}
    runs = {column: prepare(call) for column, call in calls.items()}
    figures = time_in_turns({**runs, "1 thread": partial(on_one_thread, runs["full size"])})
    figures["inputs, MB"] = sum(np.asarray(x).nbytes for x in calls["full size"].operands) / 1e6
    return figures | {"peak, MB": machine.measure_peak(runs["full size"])}


SUITE = Suite(
    WORKLOADS,
    partial(map, measure),
    one_table("workload", [*SCALES, "1 thread", "inputs, MB", "peak, MB"]),
)
