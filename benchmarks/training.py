"""Times a training step of whole models: compiled with segops, and in PyTorch's own ways."""

import argparse
import gc
import os
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

import report
import segops
from dense_models import DENSE_MODELS
from harness import Array, deviation
from isolated import Isolated
from models import MODELS, OTHER_MODELS, train
from worker import get_resident_bytes
from workloads import choose

PEERS = ["eager", "Inductor", "prebuilt CSR"]
# In the order in which they start. The answer of the first is the right one.
WAYS = ["eager", "segops", "Inductor", "prebuilt CSR"]
BACKENDS = {"segops": "segops", "Inductor": "inductor"}
# The processes take turns, so that a slow spell of the machine falls on all of them.
ROUNDS = 3
ROUND_SECONDS = 0.5
# Lets the last process's threads stop spinning.
PAUSE_SECONDS = 0.05
# Of the largest gradient. These are sums of a million float32 terms, in another order.
TOLERANCE = 2e-3
# With these, PyTorch gets huge pages and keeps what it frees, as segops does.
KEPT_HUGE_PAGES = ":".join(
    f"glibc.malloc.{each}" for each in ("hugetlb=1", "mmap_max=0", f"trim_threshold={2**34}")
)
GROUPS = {"models": MODELS, "other-models": OTHER_MODELS, "dense-models": DENSE_MODELS}
# A way that takes longer to start counts as hung.
LIMIT_SECONDS = {"cpu": 900, "cuda": 150}


class Cost(NamedTuple):
    step_ms: float
    first_step_seconds: float
    peak_bytes: int


# Those of this process, which has one model.
_step: Callable[[], list[torch.Tensor]]
_device = "cpu"


def _take_step(module: torch.nn.Module, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    found = train(module, inputs)
    if _device == "cuda":
        torch.cuda.synchronize()
    return found


def _start(name: str, way: str, cache: str, device: str) -> tuple[float, list[Array]] | None:
    """Takes a first step with nothing cached. Returns its seconds, the loss and the gradients."""
    global _step, _device
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=f"{cache}/{way}", SEGOPS_CACHE_DIR="")
    warnings.filterwarnings("ignore", "Sparse")
    torch.manual_seed(0)
    model = (MODELS | OTHER_MODELS | DENSE_MODELS)[name](1)
    if way == "prebuilt CSR" and not model.takes_csr:
        return None
    inputs = model.get_csr_inputs() if way == "prebuilt CSR" else model.inputs
    module, _device = model.module.to(device), device
    if way in BACKENDS:
        options: dict[str, Any] | None = {"cuda": True} if way == "segops" else None
        module = cast(
            torch.nn.Module, torch.compile(module, backend=BACKENDS[way], options=options)
        )
    _step = partial(_take_step, module, [each.to(device) for each in inputs])
    begin = time.perf_counter()
    loss, *gradients = _step()
    seconds = time.perf_counter() - begin
    # A layer that caches has another graph from its second step on.
    _step()
    return seconds, [
        x.cpu().numpy() for x in (loss, torch.cat([each.flatten() for each in gradients]))
    ]


def _time_round() -> list[float]:
    times, end = list[float](), time.perf_counter() + ROUND_SECONDS
    while (begin := time.perf_counter()) < end:
        _step()
        times.append((time.perf_counter() - begin) * 1e3)
    return times


def _find_peak() -> int:
    """How far a step raises the memory in use, once all that was freed has been given back."""
    if _device == "cuda":
        torch.cuda.reset_peak_memory_stats()
        _step()
        return int(torch.cuda.max_memory_allocated())
    gc.collect()
    segops.release_memory()
    Path("/proc/self/clear_refs").write_text("5")
    before = get_resident_bytes("VmRSS")
    _step()
    return get_resident_bytes("VmHWM") - before


class Comparison:
    """The ways of one model. One that fails is named at once, and the others go on."""

    def __init__(self, name: str) -> None:
        self.name, self.has_failed = name, False
        self._running: dict[str, Isolated] = {}
        self._first_steps: dict[str, float] = {}
        self._expected: list[Array] = []

    def _say(self, way: str, text: str) -> None:
        print(f"{self.name}, {way}: {text}", file=sys.stderr, flush=True)

    @contextmanager
    def _dropping_failed(self, way: str) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            self._say(way, f"FAILED: {error}")
            self._running.pop(way, None)
            self.has_failed = True

    def _admit(self, way: str, process: Isolated, seconds: float, answer: list[Array]) -> None:
        """Its first time is printed at once, in case the run is cut short."""
        if way == "eager":
            self._expected = answer
        if way == "segops" and not all(
            each <= TOLERANCE for each in map(deviation, answer, self._expected)
        ):
            raise RuntimeError("the loss or the gradients differ from those of eager mode")
        step_ms = statistics.median(process.start(_time_round).result())
        self._say(way, f"started in {seconds:.3g} s; a step takes about {step_ms:.3g} ms")
        self._running[way], self._first_steps[way] = process, seconds

    def _start_ways(self, stack: ExitStack, device: str) -> None:
        cache = stack.enter_context(tempfile.TemporaryDirectory())
        processes = {x: stack.enter_context(Isolated("spawn", LIMIT_SECONDS[device])) for x in WAYS}
        starts: Iterable[Future[Any]] = (
            process.start(_start, self.name, way, cache, device)
            for way, process in processes.items()
        )
        # Beside a GPU there are cores to spare, so the ways compile at the same time.
        for way, start in zip(WAYS, list(starts) if device == "cuda" else starts, strict=True):
            with self._dropping_failed(way):
                if started := start.result():
                    self._admit(way, processes[way], *started)

    def run(self, device: str) -> dict[str, Cost]:
        costs = {}
        with ExitStack() as stack:
            self._start_ways(stack, device)
            times = {way: list[float]() for way in self._running}
            for _ in range(ROUNDS):
                for way, process in list(self._running.items()):
                    time.sleep(PAUSE_SECONDS)
                    with self._dropping_failed(way):
                        times[way] += process.start(_time_round).result()
            for way, process in list(self._running.items()):
                with self._dropping_failed(way):
                    peak = process.start(_find_peak).result()
                    costs[way] = Cost(statistics.median(times[way]), self._first_steps[way], peak)
        return costs


def find_lead(costs: dict[str, Cost]) -> tuple[float, str]:
    peer = min(costs.keys() & PEERS, key=lambda way: costs[way].step_ms)
    return costs[peer].step_ms / costs["segops"].step_ms, peer


def format_tables(rows: dict[str, dict[str, Cost]]) -> str:
    ways, leads = ["segops", *PEERS], {name: find_lead(row)[0] for name, row in rows.items()}

    def get_cells(name: str, field: str, unit: float = 1) -> list[str]:
        costs = rows[name]
        figures = (getattr(costs[way], field) / unit if way in costs else None for way in ways)
        return [name, *map(report.show, figures)]

    steps = ([*get_cells(name, "step_ms"), f"{leads[name]:.2f}x"] for name in rows)
    text = f"A step, in milliseconds. The lead is {report.summarise(leads.values())}.\n\n"
    text += report.format_table(["model", *ways, "lead"], steps)
    for title, field, unit in [
        ("Peak memory, in megabytes", "peak_bytes", 1e6),
        ("The first step, in seconds", "first_step_seconds", 1),
    ]:
        cells = (get_cells(name, field, unit) for name in rows)
        text += f"\n{title}.\n\n{report.format_table(['model', *ways], cells)}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only models whose name has one of these")
    for flag, group, text in [
        ("--others", "other-models", "time other layers of PyTorch Geometric instead"),
        ("--dense", "dense-models", "time models with products on their edges instead"),
    ]:
        parser.add_argument(flag, dest="group", action="store_const", const=group, help=text)
    parser.set_defaults(group="models")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--out", type=Path, help="a folder for the tables and the chart")
    options = parser.parse_args()
    rows, has_failed = {}, False
    if options.group == "dense-models":
        os.environ["GLIBC_TUNABLES"] = KEPT_HUGE_PAGES
    for name in choose(parser, options.names, GROUPS[options.group]):
        comparison = Comparison(name)
        costs = comparison.run(options.device)
        has_failed |= comparison.has_failed
        steps = ", ".join(f"{way} {cost.step_ms:.3g} ms" for way, cost in costs.items())
        print(f"{name}: {steps}", file=sys.stderr, flush=True)
        # Without eager mode's answer, that of segops is unchecked.
        if {"segops", "eager"} <= costs.keys():
            rows[name] = costs
    if not rows:
        sys.exit("no model ran both in eager mode and with segops")
    text = format_tables(rows)
    print(text)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        stem = options.out / options.group
        stem.with_suffix(".md").write_text(text)
        leads = {name: find_lead(row) for name, row in rows.items()}
        report.draw_chart(leads, "A step, over PyTorch's fastest", stem.with_suffix(".svg"))
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
