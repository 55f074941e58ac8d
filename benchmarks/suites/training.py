"""Times a training step of whole models: compiled with segops, and in PyTorch's own ways."""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import set_forkserver_preload
from typing import Any, cast

import torch

from cases.dense_models import DENSE_MODELS
from cases.models import MODELS, OTHER_MODELS, SPARSE_MODELS, train
from reporting import report
from reporting.report import Blocks, Figures, Results, Suite
from support.harness import Array, deviation
from timing import machine
from timing.isolated import Isolated
from timing.turns import find_hopeless, take_turns, time_round

PEERS = ["eager", "Inductor", "prebuilt CSR"]
# In the order in which they start. The answer of the first is the right one.
WAYS = ["eager", "segops", "Inductor", "prebuilt CSR"]
BACKENDS = {"segops": "segops", "Inductor": "inductor"}
# Of the largest gradient. These are sums of a million float32 terms, in another order.
TOLERANCE = 2e-3
DEVICE = os.environ.get("SEGOPS_BENCH_DEVICE", "cpu")
# A way that takes longer to start counts as hung.
LIMIT_SECONDS = {"cpu": 900, "cuda": 150}[DEVICE]

# That of this process, which has one model.
_step: Callable[[], list[torch.Tensor]]


def _take_step(
    module: torch.nn.Module, inputs: list[torch.Tensor], optimizer: torch.optim.Optimizer | None
) -> list[torch.Tensor]:
    found = train(module, inputs)
    if optimizer:
        optimizer.step()
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    return found


def _start(name: str, way: str) -> tuple[float, list[Array]] | None:
    """A first step, with caches of its own. Returns its seconds, the loss and the gradients."""
    global _step
    for cache in "TORCHINDUCTOR_CACHE_DIR", "SEGOPS_CACHE_DIR":
        os.environ[cache] += f"/{name}/{way}"
    warnings.filterwarnings("ignore", "Sparse")
    torch.manual_seed(0)
    model = (MODELS | OTHER_MODELS | DENSE_MODELS | SPARSE_MODELS)[name](1)
    if way == "prebuilt CSR" and not model.takes_csr:
        return None
    inputs = model.get_csr_inputs() if way == "prebuilt CSR" else model.inputs
    module = model.module.to(DEVICE)
    optimizer = torch.optim.Adagrad(module.parameters()) if name in SPARSE_MODELS else None
    if way in BACKENDS:
        options: dict[str, Any] | None = {"cuda": True} if way == "segops" else None
        module = cast(
            torch.nn.Module, torch.compile(module, backend=BACKENDS[way], options=options)
        )
    _step = partial(_take_step, module, [each.to(DEVICE) for each in inputs], optimizer)
    begin = time.perf_counter()
    loss, *gradients = _step()
    seconds = time.perf_counter() - begin
    # A layer that caches has another graph from its second step on.
    _step()
    flat = torch.cat([(x.coalesce().values() if x.is_sparse else x).flatten() for x in gradients])
    return seconds, [x.cpu().numpy() for x in (loss, flat)]


def _take_turn() -> list[float]:
    return time_round(_step)


def _find_peak() -> float:
    if DEVICE == "cpu":
        return machine.measure_peak(_step)
    torch.cuda.reset_peak_memory_stats()
    _step()
    return torch.cuda.max_memory_allocated() / 1e6


class Comparison:
    """The ways of one model. One that fails is named at once, and the others go on."""

    def __init__(self, name: str, first_run: Figures) -> None:
        self._name, self._is_first_run = name, not first_run
        # Eager mode gives the right answer, however slow it is.
        self._ways = [x for x in WAYS if x == "eager" or x not in find_hopeless(first_run, PEERS)]
        self._running: dict[str, Isolated] = {}
        self._figures: Figures = {}
        self._expected: list[Array] = []

    @contextmanager
    def _dropping_failed(self, way: str) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:
            print(f"{self._name}, {way}: FAILED: {error}", file=sys.stderr, flush=True)
            self._running.pop(way, None)

    def _admit(self, way: str, process: Isolated, seconds: float, answer: list[Array]) -> None:
        if way == "eager":
            self._expected = answer
        if way == "segops" and not all(
            each <= TOLERANCE for each in map(deviation, answer, self._expected)
        ):
            raise RuntimeError("the loss or the gradients differ from those of eager mode")
        self._running[way] = process
        # Later runs find the caches filled.
        if self._is_first_run:
            self._figures[f"{way}, first step"] = seconds

    def _start_ways(self, stack: ExitStack) -> None:
        processes = {
            x: stack.enter_context(Isolated("forkserver", LIMIT_SECONDS)) for x in self._ways
        }
        starts: Iterable[Future[Any]] = (
            process.start(_start, self._name, way) for way, process in processes.items()
        )
        # They start together if that is not timed, or if there are cores to spare, as beside a GPU.
        if DEVICE == "cuda" or not self._is_first_run:
            starts = list(starts)
        for way, start in zip(processes, starts, strict=True):
            with self._dropping_failed(way):
                if started := start.result():
                    self._admit(way, processes[way], *started)

    def _take_turn(self, way: str) -> list[float]:
        with self._dropping_failed(way):
            return self._running[way].start(_take_turn).result()
        return []

    def run(self) -> Figures:
        figures = self._figures
        with ExitStack() as stack:
            self._start_ways(stack)
            figures |= take_turns({x: partial(self._take_turn, x) for x in self._running}, PEERS)
            for way, process in list(self._running.items()) if self._is_first_run else ():
                with self._dropping_failed(way):
                    figures[f"{way}, MB"] = process.start(_find_peak).result()
        # Without eager mode's answer, that of segops is unchecked.
        if not {"segops", "eager"} <= self._running.keys():
            return {}
        peers = self._running.keys() & PEERS
        figures["speed-up"] = min(figures[x] for x in peers) / figures["segops"]
        if self._is_first_run:
            figures["the least other, MB"] = least = min(figures[f"{x}, MB"] for x in peers)
            figures["memory"] = figures["segops, MB"] / least
        return figures


def measure(rows: Mapping[str, Figures]) -> Iterator[Figures]:
    set_forkserver_preload(["__main__", __name__])
    return (Comparison(*each).run() for each in rows.items())


def describe(name: str, results: Results) -> Blocks:
    ways = [x for x in ["segops", *PEERS] if any(x in runs[0] for runs in results.values())]
    costs = ["segops, MB", "the least other, MB", "segops, first step", "Inductor, first step"]
    return {
        name: report.tabulate(results, "model", [*ways, *costs], ["speed-up"]),
        **report.summarise(name, results, "speed-up"),
        **report.summarise(
            f"{name}.memory", {x: runs[:1] for x, runs in results.items()}, "memory"
        ),
    }


GRAPH_SUITE, OTHER_SUITE, DENSE_SUITE, SPARSE_SUITE = (
    Suite(each, measure, describe) for each in (MODELS, OTHER_MODELS, DENSE_MODELS, SPARSE_MODELS)
)
