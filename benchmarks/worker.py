"""What runs in the process of one library: it checks its forms of a workload, and times one."""

import importlib
import os
import pickle
import re
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from frames import Frames
from frameworks import GroupedTorch, Inductor, Jax, TensorFlow, Torch
from harness import Array, Call
from peers import Form, Peer, Tensor, has_sorted_ids, is_right, join_slices

# Below this, handing work to threads would take longer than the work.
LEAST_SHARED_BYTES = 4 << 20


class Segops(Peer):
    """Strings are Arrow's, as TensorFlow is given its own."""

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(False)
        self.segops: Any = importlib.import_module("segops")

    def upload(self, array: Array) -> Tensor:
        if array.dtype.kind != "S":
            return np.array(array)
        arrow = importlib.import_module("pyarrow")
        return arrow.array(array.tolist(), arrow.large_binary())

    def upload_keys(self, keys: Array) -> Tensor:
        return self.upload(keys)

    def forms(self, call: Call) -> list[Form]:
        op = getattr(self.segops, call.op)
        if call.gathers:
            gather = self.segops.gather
            return [self.segops.jit(lambda x, rows, *segments: op(gather(x, rows), *segments))]
        if call.op == "sparse_split":
            return [lambda *operands: op(*operands, int(call.attributes["num_split"]))]
        if call.op == "unsorted_segment_join":
            return [lambda *operands: op(*operands, call.attributes["separator"].strip('"'))]
        return [op]

    def flatten(self, call: Call, found: Tensor) -> list[Array]:
        if call.op == "sparse_split":
            return join_slices([each for part in found for each in part])
        return [np.asarray(found)]


class GroupedSegops(Segops):
    """A `Segments` is made beforehand, which is not timed."""

    def upload_operands(self, call: Call) -> list[Tensor]:
        *data, ids, count = super().upload_operands(call)
        groups = self.segops.Segments(ids, count)
        is_sorted = has_sorted_ids(call)
        return [*data, self.segops.Segments.from_offsets(groups.offsets) if is_sorted else groups]

    def forms(self, call: Call) -> list[Form]:
        return super().forms(call) if call.op == "unsorted_segment_sqrt_n" else []


class Floor(Peer):
    """No op: every core reads its share of the inputs, and writes its share of the result, once.

    A scatter's `ref` is not read, and no more of it is written than its updates have.
    """

    def __init__(self, on_gpu: bool) -> None:
        super().__init__(False)
        self.cores = len(os.sched_getaffinity(0))
        self.pool = ThreadPoolExecutor(self.cores)
        self.result_bytes = 0

    def upload_operands(self, call: Call) -> list[Tensor]:
        arrays = [np.array(x).ravel().view("u1") for x in call.operands if np.size(x) > 8]
        if call.op == "scatter_min":
            self.result_bytes = min(len(arrays.pop(0)), len(arrays[-1]))
        arrays.append(np.ones(self.result_bytes, "u1"))
        count = self.cores if sum(map(len, arrays)) > LEAST_SHARED_BYTES else 1
        return [list(zip(*(np.array_split(each, count) for each in arrays), strict=True))]

    def forms(self, call: Call) -> list[Form]:
        def move(share: Sequence[Array]) -> None:
            for each in share[:-1]:
                each.max()
            share[-1].fill(0)

        return [lambda shares: list((self.pool.map if len(shares) > 1 else map)(move, shares))]


def _load_numba(name: str) -> Callable[[bool], Peer]:
    return lambda on_gpu: getattr(importlib.import_module("loops"), name)(on_gpu)


PEERS: dict[str, Callable[[bool], Peer]] = {
    "TensorFlow": TensorFlow,
    "XLA": Jax,
    "PyTorch": Torch,
    "Inductor": Inductor,
    "NumPy": Peer,
    "Numba": _load_numba("Numba"),
    "data frames": Frames,
}
# These are compared with "Segments", and not with segops by ids.
GROUPED_PEERS: dict[str, Callable[[bool], Peer]] = {
    "PyTorch, grouped": GroupedTorch,
    "Numba, grouped": _load_numba("GroupedNumba"),
}


@dataclass
class Loaded:
    """What a process found of a workload."""

    has_form: bool = False
    complaints: list[str] = field(default_factory=list)
    first_call_ms: float = 0


_peer: Peer
_run: Callable[[], object] | None = None


def start(name: str) -> None:
    global _peer
    os.environ |= {"SEGOPS_CACHE_DIR": "", "TF_CPP_MIN_LOG_LEVEL": "3"}
    warnings.simplefilter("ignore")
    # TensorFlow announces itself whatever its log level. Errors travel back as exceptions.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    own = {"segops": Segops, "Segments": GroupedSegops, "floor": Floor}
    _peer = (PEERS | GROUPED_PEERS | own)[name](False)


def get_resident_bytes(measure: str) -> int:
    found = re.search(rf"{measure}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def _bind(form: Form, call: Call, operands: list[Tensor]) -> Callable[[], Tensor]:
    """A scatter updates its own copy of `ref`, again and again."""
    if call.op != "scatter_min" or isinstance(_peer, Floor):
        return lambda: form(*operands)
    ref = _peer.copy(operands[0])

    def update() -> Tensor:
        nonlocal ref
        ref = form(ref, *operands[1:])
        return ref

    return update


def _count_bytes(array: Array) -> int:
    """Strings count their bytes and an offset each."""
    return sum(len(each) + 8 for each in array.flat) if array.dtype == object else array.nbytes


def _read(path: Path) -> Tensor:
    with path.open("rb") as file:
        return pickle.load(file)


def write(path: Path, contents: object) -> Path:
    """Large arrays pass between processes as files, which is much faster than a pipe."""
    with path.open("wb") as file:
        pickle.dump(contents, file, protocol=5)
    return path


def load(job: Path) -> Loaded:
    """Chooses the fastest form that is right. segops goes first, and leaves its result."""
    global _run
    call, answer = _read(job), job.with_suffix(".answer")
    expected = None if type(_peer) is Segops else _read(answer)
    if isinstance(_peer, Floor):
        _peer.result_bytes, expected = sum(map(_count_bytes, expected or ())), None
    _run, loaded, best = None, Loaded(), np.inf
    forms = _peer.forms(call)
    operands = _peer.upload_operands(call) if forms else []
    for number, form in enumerate(forms):
        run = _bind(_peer.compile(form, call), call, operands)
        begin = time.perf_counter()
        found = run()
        loaded.first_call_ms = (time.perf_counter() - begin) * 1e3
        if expected and not is_right(_peer.flatten(call, found), expected):
            loaded.complaints.append(f"form {number} gives another answer")
            continue
        if type(_peer) is Segops:
            write(answer, _peer.flatten(call, found))
        del found
        took = statistics.median(_repeat(run, 0.2)) if len(forms) > 1 else 0
        if took < best:
            best, _run, loaded.has_form = took, run, True
    return loaded


def measure_peak(job: Path) -> int:
    """How far one call raises the resident size of a new process, its result included.

    The first process to run a job also counts the compiler's memory, and fills a disk cache."""
    os.environ["SEGOPS_CACHE_DIR"] = str(job.with_suffix(".cache"))
    call = _read(job)
    (form,) = _peer.forms(call)
    run = _bind(form, call, _peer.upload_operands(call))
    few = [each[:16] if _is_per_item(each, call) else each for each in call.operands]
    tiny = Call(call.op, [*few], call.attributes, gathers=call.gathers)
    # Its result is held, or the next call would reuse that memory.
    _held = form(*_peer.upload_operands(tiny))
    Path("/proc/self/clear_refs").write_text("5")
    before = get_resident_bytes("VmRSS")
    run()
    return get_resident_bytes("VmHWM") - before


def _is_per_item(operand: Tensor, call: Call) -> bool:
    return np.ndim(operand) > 0 and len(operand) == len(np.asarray(call.operands[1]))


def _repeat(run: Callable[[], object], seconds: float) -> list[float]:
    times, end = list[float](), time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        times.append(_peer.time(run))
    return times


def time_round(seconds: float, threads: int | None = None) -> list[float]:
    """The milliseconds of each call that fits in `seconds`; at least one."""
    assert _run
    if isinstance(_peer, Segops):
        _peer.segops.set_num_threads(threads or 0)
    return _repeat(_run, seconds)


def unload() -> None:
    global _run
    _run = None
