"""What runs in the process of one library: it checks its forms of a workload, and times one."""

import importlib
import os
import pickle
import statistics
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import segops
from peers.base import Form, Peer, Tensor, copy_aligned, has_sorted_ids, is_right, join_slices
from peers.frames import Frames
from peers.frameworks import GroupedTorch, Inductor, Iree, Jax, TensorFlow, Torch
from support.harness import Array, Call
from timing import machine
from timing.turns import time_round

# Below this, handing work to threads would take longer than the work.
LEAST_SHARED_BYTES = 4 << 20


class Segops(Peer):
    """Strings are Arrow's, as TensorFlow is given its own."""

    def upload(self, array: Array) -> Tensor:
        if array.dtype.kind != "S":
            return np.array(array)
        arrow = importlib.import_module("pyarrow")
        return arrow.array(array.tolist(), arrow.large_binary())

    def upload_keys(self, keys: Array) -> Tensor:
        return self.upload(keys)

    def forms(self, call: Call) -> list[Form]:
        op = getattr(segops, call.op)
        if call.gathers:
            gather = segops.gather
            return [segops.jit(lambda x, rows, *segments: op(gather(x, rows), *segments))]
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

    def upload(self, array: Array) -> Tensor:
        return copy_aligned(array)

    def upload_operands(self, call: Call) -> list[Tensor]:
        *data, ids, count = super().upload_operands(call)
        groups = segops.Segments(ids, count)
        is_sorted = has_sorted_ids(call)
        return [*data, segops.Segments.from_offsets(groups.offsets) if is_sorted else groups]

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
    return lambda on_gpu: getattr(importlib.import_module("peers.loops"), name)(on_gpu)


PEERS: dict[str, Callable[[bool], Peer]] = {
    "TensorFlow": TensorFlow,
    "XLA": Jax,
    "IREE": Iree,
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


_peer: Peer
_run: Callable[[], object] | None = None


def start(name: str) -> None:
    global _peer
    warnings.simplefilter("ignore")
    # TensorFlow announces itself whatever its log level. Errors travel back as exceptions.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    own = {"segops": Segops, "Segments": GroupedSegops, "floor": Floor}
    _peer = (PEERS | GROUPED_PEERS | own)[name](False)


def bind(peer: Peer, form: Form, call: Call, operands: list[Tensor]) -> Callable[[], Tensor]:
    """A scatter updates its own copy of `ref`, again and again."""
    if call.op != "scatter_min" or isinstance(peer, Floor):
        return lambda: form(*operands)
    ref = peer.copy(operands[0])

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


def write(path: Path, contents: object) -> None:
    """Large arrays pass between processes as files, which is much faster than a pipe."""
    with path.open("wb") as file:
        pickle.dump(contents, file, protocol=5)


def load(job: Path) -> tuple[bool, list[str]]:
    """Chooses the fastest form that is right. segops goes first, and leaves its result.

    Returns whether there is such a form, and what is wrong with the others."""
    global _run
    call, answer = _read(job), job.with_suffix(".answer")
    if not (forms := _peer.forms(call)):
        return False, []
    expected = None if type(_peer) is Segops else _read(answer)
    if isinstance(_peer, Floor):
        _peer.result_bytes, expected = sum(map(_count_bytes, expected or ())), None
    operands, complaints, best = _peer.upload_operands(call), [], np.inf
    for number, form in enumerate(forms):
        run = bind(_peer, _peer.compile(form, call), call, operands)
        found = run()
        if expected and not is_right(_peer.flatten(call, found), expected):
            complaints.append(f"form {number} gives another answer")
            continue
        if type(_peer) is Segops:
            write(answer, _peer.flatten(call, found))
        del found
        took = statistics.median(time_round(run)) if len(forms) > 1 else 0
        if took < best:
            best, _run = took, run
    return _run is not None, complaints


def take_turn() -> list[float]:
    assert _run
    return time_round(_run)


def unload() -> None:
    global _run
    _run = None
    # All the processes together cannot keep the most that each has ever used.
    if machine.is_short_of_memory():
        segops.release_memory()
