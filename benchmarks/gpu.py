"""Times the GPU back end, each of its strategies and its peers, all in one way from Python.

Each time is printed as soon as it is known, so a run that is cut short still tells something. Each
library runs in a process of its own, which is replaced after a failure: a fault on a GPU spoils all
later work of its process.
"""

import argparse
import functools
import importlib.util
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

import segops
from cases.workloads import REDUCTIONS, SWEEP, WORKLOADS
from peers.base import Form, Peer, Tensor, is_right, join_slices
from peers.frameworks import GroupedTorch, Inductor, Jax, Torch
from reporting import report
from support.harness import Array, Call
from timing.isolated import Isolated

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
# A workload that takes one library longer counts as hung.
LIMIT_SECONDS = {"cuda": 60, "cuda-emulated": 900}
# A library that cannot start would otherwise use up the time of the others.
MOST_FAILURES = 5
# More than any GPU's cache holds.
FLUSHED_BYTES = 256 << 20

# Milliseconds, by the way.
Times = dict[str, float]


class Job(NamedTuple):
    call: Call
    # As the CPU computes it.
    expected: list[Array]


# The first process sets these and never touches the GPU, so that it can fork the others.
_jobs: dict[str, Job] = {}
_target: Literal["cuda", "cuda-emulated"] = "cuda"
# The library whose arrays segops is given.
_holder = "PyTorch"


def flatten(call: Call, results: Tensor, download: Callable[[Tensor], Array]) -> list[Array]:
    if call.op == "sparse_split":
        return join_slices(list(map(download, results)))
    return [download(results)]


def prepare(name: str) -> Job:
    call = ON_GPU[name](np.random.default_rng(0), 1 if _target == "cuda" else EMULATED_SCALE)
    copies = [each if isinstance(each, int) else each.copy() for each in call.operands]
    return Job(call, flatten(call, segops.compile(call.to_mlir()).main(*copies), np.asarray))


@functools.cache
def load(way: str) -> Peer:
    return PEERS[way][0](_target == "cuda")


def list_ways(call: Call) -> list[str]:
    return ["segops"] if call.op == "sparse_split" else ["segops", *STRATEGIES]


def compile_way(call: Call, way: str) -> segops.Function:
    source = call.to_mlir()
    if way != "segops":
        source = f'module attributes {{segops.strategy = "{way}"}} {{{source}}}'
    return segops.compile(source, _target).main


def fill_cache() -> None:
    """A workload that does not compile is named when its turn comes."""
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for job in _jobs.values():
            for way in list_ways(job.call):
                threads.submit(compile_way, job.call, way)


def renew(peer: Peer, call: Call, operands: list[Tensor]) -> list[Tensor]:
    """The operands, with a copy of one that the op updates."""
    return [peer.copy(operands[0]), *operands[1:]] if call.op == "scatter_min" else operands


def measure(peer: Peer, form: Form, call: Call, operands: list[Tensor]) -> float:
    runs = range(RUNS if _target == "cuda" else 1)
    return statistics.median(
        peer.time(functools.partial(form, *renew(peer, call, operands))) for _ in runs
    )


def upload(holder: Peer, call: Call) -> list[Tensor]:
    """A dense shape stays on the host, which reads it."""
    at_home = {"sparse_bincount": 2, "sparse_split": 3}.get(call.op)
    return [
        each if isinstance(each, int) or n == at_home else holder.upload(each)
        for n, each in enumerate(call.operands)
    ]


def require_right(found: list[Array], job: Job) -> None:
    if not is_right(found, job.expected):
        raise ValueError("its answer is not the CPU's")


def time_segops(way: str, name: str) -> Times:
    holder, job = load(_holder), _jobs[name]
    call = job.call
    # JAX's arrays cannot be updated.
    if way not in list_ways(call) or (call.op == "scatter_min" and isinstance(holder, Jax)):
        return {}
    function, operands = compile_way(call, way), upload(holder, call)
    require_right(flatten(call, function(*renew(holder, call, operands)), holder.download), job)
    times = {way: measure(holder, function, call, operands)}
    if way == "segops":
        with segops.defer_errors():
            times["deferred"] = measure(holder, function, call, operands)
        segops.check_errors()
    return times


def time_replay(way: str, name: str) -> Times:
    """A CUDA graph of the call, by the device's clock. The host's would hide a short kernel."""
    holder, job = load("PyTorch"), _jobs[name]
    call, cuda = job.call, holder.xp.cuda
    # The sizes of its results depend on the data, so it cannot be captured.
    if call.op == "sparse_split":
        return {}
    function, originals = compile_way(call, way), upload(holder, call)
    operands = renew(holder, call, originals)
    with segops.defer_errors():
        function(*operands)
        with cuda.graph(graph := cuda.CUDAGraph()):
            result = function(*operands)
    filler, times = holder.upload(np.zeros(FLUSHED_BYTES, "u1")), []
    for _ in range(RUNS):
        start, end = (cuda.Event(enable_timing=True) for _ in range(2))
        if operands is not originals:
            operands[0].copy_(originals[0])
        # This empties the cache, and keeps the device busy until the graph is queued.
        filler.zero_()
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    segops.check_errors()
    require_right(flatten(call, result, holder.download), job)
    return {way: statistics.median(times)}


def time_peer(way: str, name: str) -> Times:
    """Its fastest form. One that fails or gives another answer is named, and left out."""
    peer, job, times = load(way), _jobs[name], []
    call = job.call
    for number, plain in enumerate(peer.forms(call)):
        operands = peer.upload_operands(call)
        try:
            form = peer.compile(plain, call)
            require_right(peer.flatten(call, form(*renew(peer, call, operands))), job)
            times.append(measure(peer, form, call, operands))
        except Exception as error:
            print(f"{name}, {way}: form {number} is left out: {error}", flush=True)
            # This raises if the error has spoiled the process.
            peer.download(peer.upload(np.zeros(1)))
    return {way: min(times)} if times else {}


def time_copy(_: str, name: str) -> Times:
    holder = load(_holder)
    rows = holder.upload(np.asarray(_jobs[name].call.operands[0]))
    return {"copy": measure(holder, holder.copy, Call("copy", []), [rows])}


def time_way(time: Callable[[str, str], Times], way: str, table: dict[str, Times]) -> bool:
    """Adds the times of one way to each row of `table`. Returns whether nothing failed."""
    remaining, failures = list(table), 0
    while remaining and failures < MOST_FAILURES:
        with Isolated("fork", LIMIT_SECONDS[_target]) as process:
            try:
                while remaining:
                    name = remaining.pop(0)
                    found = process.start(time, way, name).result()
                    table[name] |= found
                    for each, milliseconds in found.items():
                        print(f"{name}, {each}: {milliseconds:.3g} ms", flush=True)
            except RuntimeError as error:
                print(f"{name}, {way}: FAILED: {error}", flush=True)
                failures += 1
    if remaining:
        print(f"{way} has failed too often, and is given up for {', '.join(remaining)}", flush=True)
    return not failures


def print_calls(times: dict[str, Times], peers: list[str]) -> None:
    """A CSR matrix is grouped beforehand, so it is shown but is no part of the speed-up."""
    ways = ["segops", "deferred", *peers]
    speedups = {
        name: min(row[each] for each in others) / row["segops"]
        for name, row in times.items()
        if "segops" in row and (others := (row.keys() & peers) - {"CSR matrix"})
    }
    cells = (
        [name, *(report.show(row.get(way)) for way in ways), report.show(speedups.get(name))]
        for name, row in times.items()
    )
    speedup = "not known"
    if speedups:
        mean, least = statistics.geometric_mean(speedups.values()), min(speedups.values())
        speedup = f"{mean:.2f}x in geometric mean, {least:.2f}x at least"
    print(f"\nMedians of a call, in milliseconds. The speed-up is {speedup}.\n")
    print(report.format_table(["workload", *ways, "speed-up"], cells), flush=True)


def time_strategies(can_replay: bool) -> bool:
    time, what = (time_replay, "a replayed graph") if can_replay else (time_segops, "a call")
    times, ways = {name: dict[str, float]() for name in _jobs}, ["segops", *STRATEGIES]
    print(f"Each strategy, as {what}:", flush=True)
    passed = [time_way(time, way, times) for way in ways]
    cells = ([name, *(report.show(row.get(way)) for way in ways)] for name, row in times.items())
    print(f"\nMedians of {what}, in milliseconds.\n")
    print(report.format_table(["workload", *ways], cells), flush=True)
    return all(passed)


def print_bandwidth(name: str, row: Times) -> bool:
    job, passed = _jobs[name], time_way(time_copy, "copy", {name: row})
    if passed:
        moved = sum(np.asarray(each).nbytes for each in (*job.call.operands, *job.expected))
        copied = 2 * np.asarray(job.call.operands[0]).nbytes
        share = moved / row["segops"] / (copied / row["copy"])
        print(f"{name} moves its bytes at {share:.0%} of the rate of a copy", flush=True)
    return passed


def race(peers: list[str]) -> bool:
    """The most telling times come first. Returns whether nothing failed."""
    times = {name: dict[str, float]() for name in _jobs}
    passed = time_way(time_segops, "segops", times)
    if "segops" in times.get("sqrt_n/wide", ()):
        passed &= print_bandwidth("sqrt_n/wide", times["sqrt_n/wide"])
    for number, way in enumerate(peers, 1):
        passed &= time_way(time_peer, way, times)
        print_calls(times, peers[:number])
        if number == 1:
            passed &= time_strategies(can_replay=_target == "cuda" and way == "PyTorch")
    return passed


def main() -> None:
    global _target, _holder
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emulated", action="store_true", help="only try it out, with no GPU")
    parser.add_argument("names", nargs="*", help="only workloads whose name has one of these")
    options = parser.parse_args()
    chosen = [name for name in ON_GPU if any(part in name for part in options.names or [""])]
    if not chosen:
        parser.error(f"no workload matches; there are {', '.join(ON_GPU)}")
    peers = [name for name, (_, package) in PEERS.items() if importlib.util.find_spec(package)]
    if not peers:
        sys.exit("this needs PyTorch, CuPy or JAX")
    print("Not installed:", ", ".join(PEERS.keys() - peers) or "no peer", flush=True)
    if options.emulated:
        print("EMULATED, on small inputs: these times say nothing about a GPU.", flush=True)
    _target, _holder = "cuda-emulated" if options.emulated else "cuda", peers[0]
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(SEGOPS_CACHE_DIR=cache, XLA_PYTHON_CLIENT_PREALLOCATE="false")
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            _jobs.update(zip(chosen, threads.map(prepare, chosen), strict=True))
        # This only saves time, so its outcome does not matter.
        with Isolated("fork", 2 * LIMIT_SECONDS[_target]) as process:
            process.start(fill_cache)
        sys.exit(not race(peers))


if __name__ == "__main__":
    main()
