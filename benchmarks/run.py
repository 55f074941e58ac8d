"""Times the tuned lowering against the portable one, and prints a Markdown table."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

from harness import Call, Staged, deviation
from workloads import TOLERANCE, WORKLOADS, choose

COLUMNS = ["workload", "portable", "tuned, 1 thread", "tuned", "speed-up", "busy cores", "compile"]


def measure(runner: Path, name: str, call: Call) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        staged = Staged(runner, call, Path(folder))
        flags = ["--lowering=portable", "--threads=1", "--threads=0"]
        portable, single, tuned = runs = [staged.run("--benchmark", flag) for flag in flags]
    for run in runs:
        if run.status:
            sys.exit(f"{name}: {run.stderr}")
    for run in (single, tuned):
        if not all(d <= TOLERANCE for d in map(deviation, run.results, portable.results)):
            sys.exit(f"{name}: the tuned and the portable results differ")
    times = [run.figure(r"median (\S+) ms") for run in runs]
    busy, compiling = tuned.figure(r"(\S+) of \d+ threads"), tuned.figure(r"compiled in (\S+)")
    figures = [f"{time:.3g}" for time in times]
    return [name, *figures, f"{times[0] / times[2]:.1f}x", f"{busy:.1f}", f"{compiling:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runner", type=Path, required=True, help="the segops-run to use")
    parser.add_argument("names", nargs="*", help="only workloads whose name has one of these")
    options = parser.parse_args()
    chosen = choose(parser, options.names)
    print("Times are medians, in milliseconds.\n")
    print("|", " | ".join(COLUMNS), "|\n|---|" + "--:|" * (len(COLUMNS) - 1))
    for name in chosen:
        row = measure(options.runner, name, WORKLOADS[name](np.random.default_rng(0), 1))
        print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
