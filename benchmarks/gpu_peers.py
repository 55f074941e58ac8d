"""Times one other library on one workload, on a GPU. gpu.py runs this in a process of its own.

Each peer has one or more forms of each op; the fastest that gives the right answer counts. None
checks its indices as segops does, and none can join strings.
"""

import argparse
import importlib
import pickle
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "utils"))

from harness import Array, Call, deviation

# An array of the peer's library.
Tensor = Any
# A form takes the operands, and returns the result; for a split, the entries in order of slice.
Form = Callable[..., Any]
# Peers may add up f16 in f16, and f32 in any order.
TOLERANCE = {2: 3e-2, 4: 2e-3, 8: 0.0}


class Peer:
    """Arrays in the manner of CuPy, for which NumPy stands in without a GPU."""

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self.xp = importlib.import_module("cupy" if on_gpu else "numpy")

    def upload(self, array: Array) -> Tensor:
        return self.xp.array(array)

    def download(self, array: Tensor) -> Array:
        return np.asarray(array.get() if self.on_gpu else array)

    def copy(self, array: Tensor) -> Tensor:
        return array.copy()

    def time_on_device(self, run: Callable[[], Tensor]) -> float:
        start, stop = self.xp.cuda.Event(), self.xp.cuda.Event()
        self.xp.cuda.Device().synchronize()
        start.record()
        run()
        stop.record()
        stop.synchronize()
        return float(self.xp.cuda.get_elapsed_time(start, stop))

    def time(self, run: Callable[[], Tensor]) -> float:
        if self.on_gpu:
            return self.time_on_device(run)
        start = time.perf_counter()
        run()
        return (time.perf_counter() - start) * 1e3

    def add_at(self, shape: tuple[int, ...], keys: Tensor, values: Tensor) -> Tensor:
        sums = self.xp.zeros(shape, values.dtype)
        self.xp.add.at(sums, keys, values)
        return sums

    def adders(self) -> list[Form]:
        return [self.add_at]

    def bags(self, is_sorted: bool) -> list[Form]:
        """Gather and sqrt_n in one step."""
        return []

    def scatter_min(self) -> list[Form]:
        def update(ref: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
            self.xp.minimum.at(ref, indices, updates)
            return ref

        return [update]

    def ones(self, keys: Tensor) -> Tensor:
        return self.xp.broadcast_to(self.xp.ones((), self.xp.int32), keys.shape)

    def convert(self, array: Tensor, like: Tensor) -> Tensor:
        return array.astype(like.dtype)

    def bincount(self, keys: Tensor, weights: Tensor, size: int) -> Tensor:
        return self.xp.bincount(keys, weights, size)

    def sort(self, slices: Tensor) -> Tensor:
        return self.xp.argsort(slices.astype(self.xp.uint8), kind="stable")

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

        if call.gathers:
            bags = self.bags(bool(np.all(np.diff(call.operands[2]) >= 0)))
            return [*(gathering(sqrt_n(add)) for add in self.adders()), *bags]
        if call.op == "unsorted_segment_sqrt_n":
            return [sqrt_n(add) for add in self.adders()]
        if call.op == "sparse_bincount":
            return [bincount(self.bincount), *(bincount(by_adding(add)) for add in self.adders())]
        if call.op == "sparse_split":
            return [self.split(call)]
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


class Torch(Peer):
    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu, self.xp = on_gpu, importlib.import_module("torch")
        self.device = "cuda" if on_gpu else "cpu"

    def upload(self, array: Array) -> Tensor:
        return self.xp.tensor(array, device=self.device)

    def download(self, array: Tensor) -> Array:
        return np.asarray(array.cpu())

    def copy(self, array: Tensor) -> Tensor:
        return array.clone()

    def time_on_device(self, run: Callable[[], Tensor]) -> float:
        start, stop = (self.xp.cuda.Event(enable_timing=True) for _ in range(2))
        self.xp.cuda.synchronize()
        start.record()
        run()
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop))

    def spread(self, keys: Tensor, values: Tensor) -> Tensor:
        return keys.long().reshape(-1, *[1] * (values.ndim - 1)).expand_as(values)

    def adders(self) -> list[Form]:
        return [
            lambda shape, keys, x: x.new_zeros(shape).index_add_(0, keys, x),
            lambda shape, keys, x: x.new_zeros(shape).scatter_add_(0, self.spread(keys, x), x),
        ]

    def bags(self, is_sorted: bool) -> list[Form]:
        def of_sorted(table: Tensor, rows: Tensor, ids: Tensor, count: int) -> Tensor:
            segments = self.xp.arange(count + 1, dtype=ids.dtype, device=self.device)
            starts = self.xp.searchsorted(ids, segments, out_int32=True)
            sums = self.xp.nn.functional.embedding_bag(rows, table, starts[:-1], mode="sum")
            return sums * starts.diff().clip(1, None).rsqrt()[:, None]

        def of_any(table: Tensor, rows: Tensor, ids: Tensor, count: int) -> Tensor:
            ids, order = ids.sort()
            return of_sorted(table, rows[order], ids, count)

        return [of_sorted if is_sorted else of_any]

    def scatter_min(self) -> list[Form]:
        return [
            lambda ref, keys, x: ref.index_reduce_(0, keys, x, "amin"),
            lambda ref, keys, x: ref.scatter_reduce_(0, self.spread(keys, x), x, "amin"),
        ]

    def ones(self, keys: Tensor) -> Tensor:
        return self.xp.ones((), dtype=self.xp.int32, device=self.device).expand(keys.shape)

    def convert(self, array: Tensor, like: Tensor) -> Tensor:
        return array.to(like.dtype)

    def sort(self, slices: Tensor) -> Tensor:
        return self.xp.argsort(slices.to(self.xp.uint8), stable=True)


class Jax(Peer):
    def __init__(self, on_gpu: bool) -> None:
        self.jax = importlib.import_module("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.jax.config.update("jax_platforms", "cuda" if on_gpu else "cpu")
        # Its stream is its own, so no event can be put on it: the clock is the host's.
        self.on_gpu, self.xp = False, self.jax.numpy

    def copy(self, array: Tensor) -> Tensor:
        return array.copy().block_until_ready()

    def add_at(self, shape: tuple[int, ...], keys: Tensor, values: Tensor) -> Tensor:
        return self.jax.ops.segment_sum(values, keys, shape[0])

    def scatter_min(self) -> list[Form]:
        return [lambda ref, keys, updates: ref.at[keys].min(updates)]

    def bincount(self, keys: Tensor, weights: Tensor, size: int) -> Tensor:
        return self.xp.bincount(keys, weights, length=size)

    def sort(self, slices: Tensor) -> Tensor:
        return self.xp.argsort(slices.astype(self.xp.uint8), stable=True)

    def subtract(self, indices: Tensor, dim: int, starts: Tensor) -> Tensor:
        return indices.at[:, dim].add(-starts)

    def compile(self, form: Form, call: Call) -> Form:
        static = [n for n, operand in enumerate(call.operands) if isinstance(operand, int)]
        donated = [0] if call.op == "scatter_min" else []
        compiled = self.jax.jit(form, static_argnums=static, donate_argnums=donated)
        return lambda *operands: self.jax.block_until_ready(compiled(*operands))


PEERS: dict[str, type[Peer]] = {"PyTorch": Torch, "JAX": Jax, "CuPy": Peer}


def is_right(peer: Peer, call: Call, found: Tensor, expected: list[Array]) -> bool:
    if call.op != "sparse_split":
        result = peer.download(found).reshape(expected[0].shape).astype(expected[0].dtype)
        return deviation(result, expected[0]) <= TOLERANCE[result.itemsize]
    ways = len(expected) // 3
    indices, values = expected[:ways], expected[ways : 2 * ways]
    whole = np.concatenate(indices), np.concatenate(values), np.cumsum([len(v) for v in values])
    return all(map(np.array_equal, map(peer.download, found), whole))


def measure(peer: Peer, call: Call, expected: list[Array], runs: int) -> float | None:
    """The median milliseconds of the fastest form that is right."""
    if not peer.forms(call):
        return None
    operands = [each if isinstance(each, int) else peer.upload(each) for each in call.operands]

    def prepare(form: Form) -> Callable[[], Tensor]:
        first = peer.copy(operands[0]) if call.op == "scatter_min" else operands[0]
        return lambda: form(first, *operands[1:])

    medians = []
    for number, plain in enumerate(peer.forms(call)):
        try:
            form = peer.compile(plain, call)
            if not is_right(peer, call, prepare(form)(), expected):
                raise ValueError("the answer is wrong")
            medians.append(statistics.median(peer.time(prepare(form)) for _ in range(runs)))
        except (RuntimeError, TypeError, ValueError) as error:
            print(f"{type(peer).__name__}, form {number}: {error}", file=sys.stderr)
    return min(medians, default=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("job", type=Path, help="a pickle of gpu.py's; without one, time a copy")
    parser.add_argument("--cpu", action="store_true", help="try the forms out on the CPU")
    options = parser.parse_args()
    peer, runs = PEERS[options.peer](not options.cpu), 3 if options.cpu else 30
    if options.job.exists():
        call, expected = pickle.loads(options.job.read_bytes())
        print(measure(peer, call, expected, runs) or "")
        return
    block = peer.upload(np.ones(2**26, np.float32))
    milliseconds = statistics.median(peer.time(lambda: peer.copy(block)) for _ in range(runs))
    print(2 * block.nbytes / milliseconds / 1e6)


if __name__ == "__main__":
    main()
