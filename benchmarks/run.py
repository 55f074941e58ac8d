"""Times segops beside whatever else a user could pick: every suite, or those that are named."""

import argparse
import importlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[1:1] = [str(ROOT / "utils"), str(ROOT / "examples/python")]

from peers.worker import PEERS  # noqa: E402
from reporting import pages  # noqa: E402
from reporting.report import Blocks, Figures, Results, Suite, draw_speedups, show  # noqa: E402
from timing import machine  # noqa: E402
from timing.isolated import Isolated  # noqa: E402

# Each with its module, its name in that, and what it times. Only a run's process imports one.
SUITES = {
    "workloads": ("kernels", "WORKLOADS_SUITE", "the five ops beside every peer"),
    "sweep": ("kernels", "SWEEP_SUITE", "other shapes of those"),
    "reductions": ("kernels", "REDUCTIONS_SUITE", "what other libraries must compose"),
    "graph-models": ("training", "GRAPH_SUITE", "steps of graph networks in PyTorch"),
    "other-models": ("training", "OTHER_SUITE", "steps of more layers of PyTorch Geometric"),
    "dense-models": ("training", "DENSE_SUITE", "steps of models with products on their edges"),
    "sparse-models": ("training", "SPARSE_SUITE", "steps of recommenders with sparse tables"),
    "exports": ("exported", "SUITE", "graph networks that AOTInductor has packaged"),
    "tensorflow": ("recommender_features", "SUITE", "the five ops in TensorFlow's graphs"),
    "frameworks": ("jax_and_keras", "SUITE", "a JAX and a Keras model, and imported StableHLO"),
    "layers": ("layers", "SUITE", "calls on PyTorch's tensors"),
    "scaling": ("scaling", "SUITE", "the workloads at other sizes, and their memory"),
    "patterns": ("key_patterns", "SUITE", "patterns of keys"),
    "twins": ("twins", "SUITE", "other types, and dynamic widths"),
    "products": ("dense", "SUITE", "matrix products, and sums along an axis"),
    "host": ("embedded", "SUITE", "the workloads in a host's pipeline"),
    "compile-time": ("compile_time", "SUITE", "first calls"),
    "latency": ("latency", "SUITE", "what Python adds to a call"),
}
RUNS = 3
# A run of a suite that takes longer counts as hung.
LIMIT_SECONDS = 2 * 3600


def _load(suite: str) -> Suite:
    module, name, _ = SUITES[suite]
    loaded: Suite = getattr(importlib.import_module(f"suites.{module}"), name)
    return loaded


def _run_once(suite: str, parts: list[str], earlier: Results) -> dict[str, Figures]:
    """Each row is printed at once, in case the run is cut short."""
    loaded, found = _load(suite), {}
    names = [row for row in loaded.rows if any(part in row for part in parts or [""])]
    rows = {name: earlier[name][0] if name in earlier else {} for name in names}
    for figures, name in zip(loaded.measure(rows) if rows else (), names, strict=True):
        found[name] = figures
        text = ", ".join(f"{column} {show(figure)}" for column, figure in figures.items())
        print(f"{suite}, {name}: {text or 'FAILED'}", file=sys.stderr, flush=True)
    return found


def _describe(suite: str, results: Results) -> Blocks:
    return _load(suite).describe(suite, results)


def time_suite(suite: str, parts: list[str], runs: int) -> tuple[Results, bool]:
    """Each run has new processes. Returns the rows that never failed, and whether that is all."""
    results: Results = {}
    failed = set[str]()
    for number in range(1, runs + 1):
        start = time.perf_counter()
        with Isolated("spawn", LIMIT_SECONDS) as process:
            found = process.start(_run_once, suite, parts, results).result()
        if not found:
            break
        for name, figures in found.items():
            results.setdefault(name, []).append(figures)
        failed |= {name for name, figures in found.items() if not figures}
        seconds = time.perf_counter() - start
        print(f"{suite}: run {number} of {runs} took {seconds:.0f} s", file=sys.stderr, flush=True)
    return {name: row for name, row in results.items() if name not in failed}, not failed


def describe(results: Mapping[str, Results]) -> Blocks:
    blocks: Blocks = {}
    for suite, own in results.items():
        with Isolated("spawn", LIMIT_SECONDS) as process:
            blocks |= process.start(_describe, suite, own).result()
    return blocks


def draw_charts(results: Mapping[str, Results]) -> Blocks:
    ways = importlib.import_module("suites.training").PEERS
    models = {**results["graph-models"], **results["other-models"], **results["sparse-models"]}
    return {
        "workloads.svg": draw_speedups(results["workloads"], PEERS, "An op, over the fastest peer"),
        "models.svg": draw_speedups(models, ways, "A training step, over PyTorch's fastest mode"),
    }


def read_stored(folder: Path, suite: str) -> Results:
    """None of another machine."""
    path = folder / f"{suite}.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    results: Results = stored["results"] if stored.get("machine") == machine.describe() else {}
    return results


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only rows whose name has one of these")
    flags = {suite: ([suite], what) for suite, (_, _, what) in SUITES.items()}
    flags["models"] = [each for each in SUITES if each.endswith("-models")], "all the models"
    for flag, (suites, what) in flags.items():
        parser.add_argument(
            f"--{flag}", dest="groups", action="append_const", const=suites, help=f"time {what}"
        )
    parser.add_argument("--runs", type=int, default=RUNS, help="how often; by default %(default)s")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="for the models")
    parser.add_argument(
        "--out",
        type=Path,
        help=f"a folder for the figures of each suite that runs whole, {RUNS} times",
    )
    parser.add_argument(
        "--publish", action="store_true", help="then write the docs, from all that --out holds"
    )
    options = parser.parse_args()
    if options.publish and (options.names or not options.out or 0 < options.runs < RUNS):
        parser.error(f"--publish needs --out, every row, and {RUNS} runs or none")
    named = [suite for group in options.groups or [SUITES] for suite in group]
    options.suites = list(dict.fromkeys(named)) if options.runs > 0 else []
    return options


def time_suites(options: argparse.Namespace) -> bool:
    """Prints their tables. Returns whether nothing failed."""
    has_passed, has_rows = True, False
    for suite in options.suites:
        try:
            results, is_whole = time_suite(suite, options.names, options.runs)
        except RuntimeError as error:
            print(f"{suite} FAILED: {error}", file=sys.stderr)
            results, is_whole = {}, False
        has_passed, has_rows = has_passed and is_whole, has_rows or bool(results)
        if options.out and is_whole and not options.names and options.runs >= RUNS:
            options.out.mkdir(parents=True, exist_ok=True)
            stored = {"machine": machine.describe(), "results": results}
            (options.out / f"{suite}.json").write_text(json.dumps(stored, indent=1))
        for name, text in describe({suite: results} if results else {}).items():
            print(f"{name}:\n\n{text}" if "\n" in text else f"{name}: {text}", flush=True)
    if options.suites and has_passed and not has_rows:
        sys.exit(f"no row's name has {' or '.join(options.names)}")
    return has_passed


def main() -> None:
    options = parse_options()
    if options.publish:
        # A missing suite should not be found only after the others have run.
        missing = [x for x in SUITES if x not in options.suites and not read_stored(options.out, x)]
        if missing:
            sys.exit(f"{options.out} has no figures of --{', --'.join(missing)} from this machine")
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= machine.KEPT_HUGE_PAGES
        os.environ |= {
            f"{x}_CACHE_DIR": f"{cache}/{x}" for x in ("SEGOPS", "TORCHINDUCTOR", "NUMBA")
        }
        os.environ |= {"SEGOPS_BENCH_DEVICE": options.device, "TF_CPP_MIN_LOG_LEVEL": "3"}
        if not time_suites(options):
            sys.exit("some benchmarks failed")
    if options.publish:
        results = {suite: read_stored(options.out, suite) for suite in SUITES}
        blocks = {"machine": machine.describe(), **describe(results), **draw_charts(results)}
        pages.publish(blocks, ROOT)


if __name__ == "__main__":
    main()
