"""Times the GPU back end beside PyTorch, JAX and CuPy, and prints a Markdown table."""

import argparse
import pickle
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

from gpu_peers import PEERS
from harness import Call, Staged, deviation
from workloads import SWEEP, TOLERANCE, WORKLOADS, choose

ON_GPU = WORKLOADS | {name: SWEEP[name] for name in ("sqrt_n/hot", "sqrt_n/30M-keys")}
# The emulator is thousands of times slower than a device.
EMULATED_SCALE = 0.002


@dataclass
class Row:
    default: float
    deterministic: float
    peers: dict[str, float | None]
    # Of the operands and the results.
    size: int

    @property
    def lead(self) -> float | None:
        fastest = min(filter(None, self.peers.values()), default=None)
        return fastest and fastest / self.default


def ask_peer(peer: str, job: Path, emulated: bool) -> float | None:
    script = Path(__file__).with_name("gpu_peers.py")
    command = [sys.executable, str(script), peer, str(job), *(["--cpu"] if emulated else [])]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode or not done.stdout.strip():
        for line in done.stderr.splitlines()[-1:]:
            print(f"{peer}: {line}", file=sys.stderr)
        return None
    return float(done.stdout)


def measure(runner: Path, name: str, call: Call, emulated: bool) -> Row:
    target = "--target=cuda-emulated" if emulated else "--target=cuda"
    with tempfile.TemporaryDirectory() as folder:
        staged = Staged(runner, call, Path(folder))
        cpu = staged.run()
        runs = [staged.run(target, "--benchmark", *flag) for flag in ([], ["--deterministic"])]
        for run in (cpu, *runs):
            if run.status:
                sys.exit(f"{name}: {run.stderr}")
            if not all(d <= TOLERANCE for d in map(deviation, run.results, cpu.results)):
                sys.exit(f"{name}: the results of the GPU and of the CPU differ")
        job = Path(folder) / "job.pickle"
        job.write_bytes(pickle.dumps((call, cpu.results)))
        peers = {peer: ask_peer(peer, job, emulated) for peer in PEERS}
    default, deterministic = (run.figure(r"median (\S+) ms") for run in runs)
    size = sum(np.asarray(each).nbytes for each in (*call.operands, *cpu.results))
    return Row(default, deterministic, peers, size)


def show(figure: float | None, unit: str = "") -> str:
    return "-" if figure is None else f"{figure:.3g}{unit}"


def report_targets(rows: dict[str, Row], bandwidth: float | None) -> None:
    def line(text: str, figure: float, least: float = 0, most: float = np.inf) -> None:
        print(f"- {text}: {figure:.3g}, {'met' if least <= figure <= most else 'MISSED'}")

    print("\nTargets, for an H100:\n")
    if leads := [row.lead for row in rows.values() if row.lead]:
        line("Least lead over the fastest peer, above 1", min(leads), least=1)
        line("Geometric mean of the leads, 2 or more", statistics.geometric_mean(leads), least=2)
    wide, hot = rows.get("sqrt_n/wide"), rows.get("sqrt_n/hot")
    if wide and bandwidth:
        share = wide.size / wide.default / 1e6 / bandwidth
        line(f"Wide rows, as a share of a copy's {bandwidth:.0f} GB/s, 0.6 or more", share, 0.6)
    if wide and hot:
        line("One hot key over uniform keys, 2 or less", hot.default / wide.default, most=2)
    worst = max(rows, key=lambda name: rows[name].deterministic / rows[name].default)
    ratio = rows[worst].deterministic / rows[worst].default
    line(f"Deterministic over default at worst ({worst}), 2 or less", ratio, most=2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runner", type=Path, required=True, help="the segops-run to use")
    parser.add_argument("--emulated", action="store_true", help="only try it out, with no GPU")
    parser.add_argument("names", nargs="*", help="only workloads whose name has one of these")
    options = parser.parse_args()
    chosen = choose(parser, options.names, ON_GPU)
    if options.emulated:
        print("EMULATED, on small inputs: these times say nothing about a GPU.\n")
    columns = ["workload", "segops", "deterministic", *PEERS, "lead"]
    print("Times are medians, in milliseconds.\n")
    print("|", " | ".join(columns), "|\n|---|" + "--:|" * (len(columns) - 1))
    rows = {}
    for name in chosen:
        call = ON_GPU[name](np.random.default_rng(0), EMULATED_SCALE if options.emulated else 1)
        row = rows[name] = measure(options.runner, name, call, options.emulated)
        times = map(show, [row.default, row.deterministic, *row.peers.values()])
        print("|", " | ".join([name, *times, show(row.lead, "x")]), "|", flush=True)
    report_targets(rows, ask_peer("PyTorch", Path("no job"), options.emulated))


if __name__ == "__main__":
    main()
