"""Times single ops beside every peer, each library in a process of its own."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from cases.workloads import REDUCTIONS, SWEEP, WORKLOADS
from peers import worker
from peers.worker import GROUPED_PEERS, PEERS
from reporting import report
from reporting.report import Blocks, Figures, Results, Suite
from support.harness import Call
from timing.isolated import Isolated
from timing.turns import find_hopeless, take_turns

# segops comes first, and leaves the answer that the others must give.
WAYS = ["segops", *PEERS, "floor", "Segments", *GROUPED_PEERS]
# A way that takes longer over one workload counts as hung.
LIMIT_SECONDS = 600

Workloads = Mapping[str, Callable[[Generator, float], Call]]


def compare(job: Path, processes: Mapping[str, Isolated]) -> Figures:
    running = {}
    for way, process in processes.items():
        has_form, complaints = process.start(worker.load, job).result()
        for complaint in complaints:
            print(f"  {way}: {complaint}", file=sys.stderr)
        if has_form:
            running[way] = process
    if not running.keys() & PEERS.keys():
        raise RuntimeError("no peer gives the answer that segops does")

    def take_turn(process: Isolated) -> list[float]:
        return process.start(worker.take_turn).result()

    times = take_turns({way: partial(take_turn, each) for way, each in running.items()}, PEERS)
    for process in running.values():
        process.start(worker.unload).result()

    def find_best(peers: Mapping[str, object]) -> float:
        return min(times[each] for each in times.keys() & peers.keys())

    times["speed-up"] = find_best(PEERS) / times["segops"]
    times["speed-up at the floor"] = find_best(PEERS) / times["floor"]
    if "Segments" in times:
        times["grouped speed-up"] = find_best(GROUPED_PEERS) / times["Segments"]
    return times


def measure(
    workloads: Workloads, ways: list[str], rows: Mapping[str, Figures]
) -> Iterator[Figures]:
    with ExitStack() as stack:
        processes = {way: stack.enter_context(Isolated("spawn", LIMIT_SECONDS)) for way in ways}
        for start in [each.start(worker.start, way) for way, each in processes.items()]:
            start.result()
        for name, first_run in rows.items():
            hopeless = find_hopeless(first_run, PEERS)
            with tempfile.TemporaryDirectory() as folder:
                job = Path(folder, "job")
                worker.write(job, workloads[name](np.random.default_rng(0), 1))
                yield compare(job, {x: processes[x] for x in ways if x not in hopeless})


def describe(name: str, results: Results) -> Blocks:
    peers = [each for each in PEERS if any(each in runs[0] for runs in results.values())]
    blocks = {
        name: report.tabulate(results, "workload", ["segops", *peers, "floor"], ["speed-up"]),
        **report.summarise(name, results, "speed-up"),
        **report.summarise(f"{name}.floor", results, "speed-up at the floor"),
    }
    if grouped := {row: runs for row, runs in results.items() if "Segments" in runs[0]}:
        columns = ["Segments", *GROUPED_PEERS]
        blocks[f"{name}.grouped"] = report.tabulate(
            grouped, "workload", columns, ["grouped speed-up"]
        )
        blocks |= report.summarise(f"{name}.grouped", grouped, "grouped speed-up")
    return blocks


WORKLOADS_SUITE = Suite(WORKLOADS, partial(measure, WORKLOADS, WAYS), describe)
REDUCTIONS_SUITE = Suite(REDUCTIONS, partial(measure, REDUCTIONS, WAYS), describe)
# These two are slow, and not the fastest on any of its shapes.
SWEEP_WAYS = [each for each in WAYS if each not in ("Inductor", "NumPy")]
SWEEP_SUITE = Suite(SWEEP, partial(measure, SWEEP, SWEEP_WAYS), describe)
