"""Times the GPU back end, each of its strategies and its peers, all in one way from Python.

Each time is printed as soon as it is known, so a run that is cut short still tells something.
"""

import argparse
import importlib.util
import os
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

import report
import segops
from frameworks import GroupedTorch, Inductor, Jax, Torch
from harness import Array, Call
from peers import Form, Peer, Tensor, is_right, join_slices
from workloads import REDUCTIONS, SWEEP, WORKLOADS, choose

# Strings cannot lie on a GPU in Python. The added shapes are near the strategies' thresholds.
NEAR_THRESHOLDS = ["hot", "10-keys", "10-keys-wide", "width-33", "width-7-f64", "30M-keys"]
ON_GPU = {name: make for name, make in WORKLOADS.items() if not name.startswith("join")}
ON_GPU |= {f"sqrt_n/{name}": SWEEP[f"sqrt_n/{name}"] for name in NEAR_THRESHOLDS}
ON_GPU |= {name: (SWEEP | REDUCTIONS)[name] for name in ["scatter_min/width-24", "softmax/width-8"]}
STRATEGIES = ["global-atomics", "shared-atomics", "ordered"]
# Each with its package. Those that compile come last, since they take seconds for a workload.
PEERS: dict[str, tuple[type[Peer], str]] = {
    "PyTorch": (Torch, "torch"),
    "CSR matrix": (GroupedTorch, "torch"),
    "CuPy": (Peer, "cupy"),
    "XLA": (Jax, "jax"),
    "Inductor": (Inductor, "torch"),
}
RUNS = 20
# The emulator is thousands of times slower than a device.
EMULATED_SCALE = 0.0005


class Job(NamedTuple):
    call: Call
    # As the CPU computes it.
    expected: list[Array]
    # By the name of each way to compile it.
    functions: dict[str, segops.Function]


def flatten(call: Call, results: Tensor, download: Callable[[Tensor], Array]) -> list[Array]:
    if call.op == "sparse_split":
        return join_slices(list(map(download, results)))
    return [download(results)]


def prepare(name: str, is_emulated: bool) -> Job:
    call = ON_GPU[name](np.random.default_rng(0), EMULATED_SCALE if is_emulated else 1)
    text = call.to_mlir()
    sources = {"segops": text}
    for each in STRATEGIES if call.op != "sparse_split" else []:
        sources[each] = f'module attributes {{segops.strategy = "{each}"}} {{{text}}}'
    functions = {
        way: segops.compile(source, "cuda-emulated" if is_emulated else "cuda").main
        for way, source in sources.items()
    }
    copies = [each if isinstance(each, int) else each.copy() for each in call.operands]
    return Job(call, flatten(call, segops.compile(text).main(*copies), np.asarray), functions)


class Timer:
    def __init__(self, runs: int) -> None:
        self.runs = runs
        self.times: dict[str, dict[str, float]] = {}
        self.has_failed = False

    def measure(self, peer: Peer, form: Form, call: Call, operands: list[Tensor]) -> float:
        def time_once() -> float:
            first = peer.copy(operands[0]) if call.op == "scatter_min" else operands[0]
            return peer.time(lambda: form(first, *operands[1:]))

        return statistics.median(time_once() for _ in range(self.runs))

    def record(self, name: str, way: str, milliseconds: float) -> None:
        row = self.times.setdefault(name, {})
        row[way] = min(milliseconds, row.get(way, np.inf))
        print(f"{name}, {way}: {milliseconds:.3g} ms", flush=True)

    def time_segops(self, holder: Peer, name: str, job: Job) -> None:
        """The arrays are those of `holder`, but for a dense shape, which the host reads."""
        call = job.call
        at_home = {"sparse_bincount": 2, "sparse_split": 3}.get(call.op)
        operands = [
            each if isinstance(each, int) or n == at_home else holder.upload(each)
            for n, each in enumerate(call.operands)
        ]
        for way, function in job.functions.items():
            found = function(
                *(
                    holder.copy(x) if n == 0 and call.op == "scatter_min" else x
                    for n, x in enumerate(operands)
                )
            )
            if not is_right(flatten(call, found, holder.download), job.expected):
                print(f"{name}, {way}: WRONG", flush=True)
                self.has_failed = True
                continue
            self.record(name, way, self.measure(holder, function, call, operands))
        with segops.defer_errors():
            self.record(
                name, "deferred", self.measure(holder, job.functions["segops"], call, operands)
            )
        segops.check_errors()

    def time_peer(self, peer: Peer, way: str, name: str, job: Job) -> None:
        """A form that fails or gives another answer is named, and left out."""
        call = job.call
        for number, plain in enumerate(peer.forms(call)):
            try:
                form, operands = peer.compile(plain, call), peer.upload_operands(call)
                first = peer.copy(operands[0]) if call.op == "scatter_min" else operands[0]
                if not is_right(peer.flatten(call, form(first, *operands[1:])), job.expected):
                    raise ValueError("its answer is another")
                self.record(name, way, self.measure(peer, form, call, operands))
            except (RuntimeError, TypeError, ValueError) as error:
                print(f"{name}, {way}: form {number} is left out: {error}", flush=True)


def print_table(times: dict[str, dict[str, float]], peers: list[str]) -> None:
    """A CSR matrix is grouped beforehand, so it is shown but is no part of the lead."""
    ways = ["segops", "deferred", *STRATEGIES, *peers]
    leads = {
        name: min(row[each] for each in others) / row["segops"]
        for name, row in times.items()
        if "segops" in row and (others := (row.keys() & peers) - {"CSR matrix"})
    }
    cells = (
        [name, *(report.show(row.get(way)) for way in ways), report.show(leads.get(name))]
        for name, row in times.items()
    )
    print(f"\nMedians, in milliseconds. The lead is {report.summarise(leads.values())}.\n")
    print(report.format_table(["workload", *ways, "lead"], cells), flush=True)


def print_bandwidth(holder: Peer, timer: Timer, job: Job) -> None:
    rows = holder.upload(np.asarray(job.call.operands[0]))
    copy = statistics.median(holder.time(lambda: holder.copy(rows)) for _ in range(timer.runs))
    moved = sum(np.asarray(each).nbytes for each in (*job.call.operands, *job.expected))
    share = moved / timer.times["sqrt_n/wide"]["segops"] / (2 * rows.nbytes / copy)
    print(f"sqrt_n/wide moves its bytes at {share:.0%} of the rate of a copy", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emulated", action="store_true", help="only try it out, with no GPU")
    parser.add_argument("names", nargs="*", help="only workloads whose name has one of these")
    options = parser.parse_args()
    chosen = choose(parser, options.names, ON_GPU)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    peers = [name for name, (_, package) in PEERS.items() if importlib.util.find_spec(package)]
    if not peers:
        sys.exit("this needs PyTorch, CuPy or JAX")
    print("Not installed:", ", ".join(PEERS.keys() - peers) or "no peer")
    if options.emulated:
        print("EMULATED, on small inputs: these times say nothing about a GPU.")
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        prepared = threads.map(lambda name: prepare(name, options.emulated), chosen)
        jobs = dict(zip(chosen, prepared, strict=True))

    timer, holder = Timer(1 if options.emulated else RUNS), PEERS[peers[0]][0](not options.emulated)
    for name, job in jobs.items():
        # JAX's arrays cannot be updated.
        if job.call.op != "scatter_min" or not isinstance(holder, Jax):
            timer.time_segops(holder, name, job)
    if "segops" in timer.times.get("sqrt_n/wide", ()):
        print_bandwidth(holder, timer, jobs["sqrt_n/wide"])
    for number, way in enumerate(peers, 1):
        peer = PEERS[way][0](not options.emulated)
        for name, job in jobs.items():
            timer.time_peer(peer, way, name, job)
        print_table(timer.times, peers[:number])
    sys.exit(timer.has_failed)


if __name__ == "__main__":
    main()
