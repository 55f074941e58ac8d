"""Times segops beside whatever else a user could pick, and writes a table and a chart."""

import argparse
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

import report
import worker
from report import Costs, Row
from workloads import SUITES, WORKLOADS, choose

# The processes take turns, so that a slow spell of the machine falls on all of them.
ROUNDS = 5
ROUND_SECONDS = 0.15
# Lets the last process's threads stop spinning.
PAUSE_SECONDS = 0.02
# A peer that is this many times slower than another in the first round sits out the rest.
HOPELESS = 4
# A scaled workload is held as a file, as read, and as the arrays that are timed.
COPIES = 5
GROUPED = ["Segments", *worker.GROUPED_PEERS]


def spawn(name: str) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), worker.start, (name,))


def compare(name: str, job: Path, others: dict[str, ProcessPoolExecutor]) -> Row:
    """segops gets a new process, so that it compiles afresh."""
    with spawn("segops") as own:
        first = own.submit(worker.load, job).result()
        running = {"segops": own}
        for other, process in others.items():
            loaded = process.submit(worker.load, job).result()
            for complaint in loaded.complaints:
                print(f"  {other}: {complaint}", file=sys.stderr)
            if loaded.has_form:
                running[other] = process
        peers = [each for each in running if each in worker.PEERS]
        if not peers:
            sys.exit(f"{name}: no peer gives the answer that segops does")

        times: dict[str, list[float]] = {each: [] for each in [*running, "1 thread"]}
        for _ in range(ROUNDS):
            for each, process in running.items():
                time.sleep(PAUSE_SECONDS)
                times[each] += process.submit(worker.time_round, ROUND_SECONDS).result()
            times["1 thread"] += own.submit(worker.time_round, ROUND_SECONDS, 1).result()
            best = min(min(times[each]) for each in peers)
            for each in peers:
                if min(times[each]) > HOPELESS * best:
                    running.pop(each, None)
    for process in others.values():
        process.submit(worker.unload).result()
    medians = {each: statistics.median(found) for each, found in times.items()}
    return Row(medians, first.first_call_ms - medians["segops"], job.stat().st_size)


def time_alone(job: Path) -> float:
    with spawn("segops") as own:
        own.submit(worker.load, job).result()
        own.submit(worker.time_round, 0).result()
        return statistics.median(own.submit(worker.time_round, ROUNDS * ROUND_SECONDS).result())


def measure_costs(name: str, job: Path) -> Costs:
    size = job.stat().st_size
    for _ in range(2):
        with spawn("segops") as own:
            peak = own.submit(worker.measure_peak, job).result()
    free = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    tenth, tenfold = (
        time_alone(worker.write(job, WORKLOADS[name](np.random.default_rng(0), scale)))
        if size * scale * COPIES < free
        else None
        for scale in (0.1, 10)
    )
    return Costs(peak, tenth, tenfold)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only workloads whose name has one of these")
    parser.set_defaults(suite="workloads")
    for suite, what in ("sweep", "other shapes"), ("reductions", "composed reductions"):
        parser.add_argument(
            f"--{suite}",
            dest="suite",
            action="store_const",
            const=suite,
            help=f"time {what} instead",
        )
    parser.add_argument("--quick", action="store_true", help="leave out memory and other sizes")
    parser.add_argument("--peers", nargs="+", choices=worker.PEERS, default=list(worker.PEERS))
    parser.add_argument("--out", type=Path, help="a folder for the table and the chart")
    options = parser.parse_args()
    workloads = SUITES[options.suite]
    chosen = choose(parser, options.names, workloads)

    others = {name: spawn(name) for name in [*options.peers, *GROUPED, "floor"]}
    rows, costs = dict[str, Row](), dict[str, Costs]()
    for number, name in enumerate(chosen, 1):
        with tempfile.TemporaryDirectory() as folder:
            job = worker.write(Path(folder, "job"), workloads[name](np.random.default_rng(0), 1))
            row = rows[name] = compare(name, job, others)
            if workloads is WORKLOADS and not options.quick:
                costs[name] = measure_costs(name, job)
        progress = f"{row.times['segops']:.3g} ms, {row.lead:.2f}x {row.fastest_peer}"
        print(f"[{number}/{len(chosen)}] {name}: {progress}", file=sys.stderr, flush=True)
    for process in others.values():
        process.shutdown()

    text = report.format_tables(rows, costs, options.peers)
    print(text)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        stem = options.out / options.suite
        stem.with_suffix(".md").write_text(text)
        leads = {name: (row.lead, row.fastest_peer) for name, row in rows.items()}
        report.draw_chart(leads, "segops over the fastest peer", stem.with_suffix(".svg"))
        print(f"Wrote {stem}.md and {stem}.svg", file=sys.stderr)


if __name__ == "__main__":
    main()
