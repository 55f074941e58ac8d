"""The ops as other libraries write them.

A peer has one or more forms of each op; the fastest that gives the right answer counts.
"""

import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from peers.composed import Composed
from support.harness import Array, Call, deviation

# An array of the peer's library.
Tensor = Any
# A form takes the operands, and returns the result; for a split, the entries in order of slice.
Form = Callable[..., Any]
# Peers may add up f16 in f16, and f32 in any order.
TOLERANCE = {2: 3e-2, 4: 2e-3, 8: 1e-6}
CACHE_LINE = 64


def has_sorted_ids(call: Call) -> bool:
    ids = call.operands[2 if call.gathers else 1]
    return call.op == "unsorted_segment_sqrt_n" and bool(np.all(np.diff(ids) >= 0))


def is_composed(call: Call) -> bool:
    return hasattr(Composed, call.op.removeprefix("unsorted_segment_"))


def copy_aligned(array: Array) -> Array:
    """It starts on a cache line, as PyTorch's tensors do and NumPy's large arrays do not."""
    space = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    start = -space.ctypes.data % CACHE_LINE
    copy = space[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Peer:
    """NumPy, or on a GPU CuPy. Other libraries override what they spell differently."""

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self.xp = importlib.import_module("cupy" if on_gpu else "numpy")

    def upload(self, array: Array) -> Tensor:
        return self.xp.array(array)

    def upload_keys(self, keys: Array) -> Tensor:
        """In the type that the library likes best; converting them is not timed."""
        return self.upload(keys if self.on_gpu else keys.astype(np.int64))

    def upload_operands(self, call: Call) -> list[Tensor]:
        keys = () if call.op == "sparse_split" else (1, 2) if call.gathers else (1,)
        return [
            each
            if isinstance(each, int)
            else (self.upload_keys if n in keys else self.upload)(each)
            for n, each in enumerate(call.operands)
        ]

    def download(self, array: Tensor) -> Array:
        return np.asarray(array.get() if self.on_gpu else array)

    def copy(self, array: Tensor) -> Tensor:
        return array.copy()

    def wait(self) -> None:
        """For the GPU."""
        self.xp.cuda.Device().synchronize()

    def time(self, run: Callable[[], Tensor]) -> float:
        """The milliseconds from an idle device until it is idle again."""
        wait = self.wait if self.on_gpu else lambda: None
        wait()
        start = time.perf_counter()
        run()
        wait()
        return (time.perf_counter() - start) * 1e3

    def add_at(self, shape: tuple[int, ...], keys: Tensor, values: Tensor) -> Tensor:
        sums = self.xp.zeros(shape, values.dtype)
        self.xp.add.at(sums, keys, values)
        return sums

    def adders(self, is_sorted: bool) -> list[Form]:
        def by_counting(shape: tuple[int, ...], keys: Tensor, values: Tensor) -> Tensor:
            if values.ndim > 1:
                return self.add_at(shape, keys, values)
            return self.convert(self.bincount(keys, values, shape[0]), values)

        def by_runs(shape: tuple[int, ...], keys: Tensor, values: Tensor) -> Tensor:
            starts = np.flatnonzero(np.diff(keys, prepend=-1))
            sums = np.zeros(shape, values.dtype)
            sums[keys[starts]] = np.add.reduceat(values, starts)
            return sums

        return [self.add_at] if self.on_gpu else [by_runs if is_sorted else by_counting]

    def bags(self, is_sorted: bool) -> list[Form]:
        """Gather and sqrt_n in one step."""
        return []

    def scatter_min(self) -> list[Form]:
        def update(ref: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
            self.xp.minimum.at(ref, indices, updates)
            return ref

        return [update]

    def reducers(self) -> list[Form]:
        """What `Composed` builds on."""
        return []

    def arange(self, count: int) -> Tensor:
        return self.xp.arange(count)

    def ones(self, keys: Tensor) -> Tensor:
        return self.xp.broadcast_to(self.xp.ones((), self.xp.int32), keys.shape)

    def convert(self, array: Tensor, like: Tensor) -> Tensor:
        return array.astype(like.dtype)

    def bincount(self, keys: Tensor, weights: Tensor, size: int) -> Tensor:
        return self.xp.bincount(keys, weights, size)

    def sort(self, slices: Tensor) -> Tensor:
        return self.xp.argsort(slices.astype(self.xp.int16), kind="stable")

    def subtract(self, indices: Tensor, dim: int, starts: Tensor) -> Tensor:
        indices[:, dim] -= starts
        return indices

    def compile(self, form: Form, call: Call) -> Form:
        return form

    def forms(self, call: Call) -> list[Form]:
        def sqrt_n(add: Form) -> Form:
            def form(data: Tensor, ids: Tensor, count: int) -> Tensor:
                sizes = add((count,), ids, self.ones(ids)).clip(1, None)
                scale = self.convert((1.0 * sizes) ** -0.5, data)
                sums = add((count, *data.shape[1:]), ids, data)
                return sums * scale.reshape(-1, *[1] * (data.ndim - 1))

            return form

        def bincount(count: Form) -> Form:
            shape = np.asarray(call.operands[2])
            rows = int(shape[0]) if len(shape) > 1 else 1

            def form(
                indices: Tensor, values: Tensor, _: Tensor, size: int, weights: Tensor
            ) -> Tensor:
                keys = indices[:, 0] * size + values if rows > 1 else values
                return count(keys, weights if len(weights) else None, rows * size)

            return form

        def by_adding(add: Form) -> Form:
            return lambda keys, weights, size: add(
                (size,), keys, self.ones(keys) if weights is None else weights
            )

        def gathering(form: Form) -> Form:
            return lambda table, rows, *others: form(table[rows], *others)

        is_sorted = has_sorted_ids(call)
        adders = self.adders(is_sorted)
        if call.gathers:
            return [*(gathering(sqrt_n(add)) for add in adders), *self.bags(is_sorted)]
        if call.op == "unsorted_segment_sqrt_n":
            return [sqrt_n(add) for add in adders]
        if call.op == "sparse_bincount":
            return [bincount(self.bincount), *(bincount(by_adding(add)) for add in adders)]
        if call.op == "sparse_split":
            return [self.split(call)]
        if is_composed(call):
            kind = call.op.removeprefix("unsorted_segment_")
            return [getattr(Composed(self.xp, self.arange, each), kind) for each in self.reducers()]
        return self.scatter_min() if call.op == "scatter_min" else []

    def split(self, call: Call) -> Form:
        ways = int(call.attributes["num_split"])
        narrow, wide = divmod(int(np.asarray(call.operands[3])[call.operands[0]]), ways)
        starts = self.upload(np.arange(ways + 1) * narrow + np.minimum(np.arange(ways + 1), wide))

        def form(dim: int, indices: Tensor, values: Tensor, _: Tensor) -> Tensor:
            slices = self.xp.searchsorted(starts, indices[:, dim] + 0, side="right") - 1
            order = self.sort(slices)
            slices = slices[order]
            ends = self.xp.searchsorted(starts[slices], starts[1:])
            return self.subtract(indices[order], dim, starts[slices]), values[order], ends

        return form

    def flatten(self, call: Call, found: Tensor) -> list[Array]:
        """A form's result as NumPy's arrays."""
        return list(map(self.download, found if call.op == "sparse_split" else [found]))


def join_slices(results: list[Array]) -> list[Array]:
    """The results of a split as a form gives them: indices, values and where each slice ends."""
    ways = len(results) // 3
    indices, values = results[:ways], results[ways : 2 * ways]
    return [np.concatenate(indices), np.concatenate(values), np.cumsum([len(v) for v in values])]


def is_right(found: list[Array], expected: list[Array]) -> bool:
    if len(expected) > 1 or expected[0].dtype.kind != "f":
        return all(
            np.array_equal(a.ravel(), b.ravel()) for a, b in zip(found, expected, strict=True)
        )
    result = found[0].reshape(expected[0].shape).astype(expected[0].dtype)
    return deviation(result, expected[0]) <= TOLERANCE[result.itemsize]
