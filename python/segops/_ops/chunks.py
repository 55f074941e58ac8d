"""How each op runs on arrays that come in chunks.

A rule starts a partial result from a chunk, merges two neighbours, and finishes the whole. All of
these work on NumPy's arrays. Halves stay float32 until the end, so that they round once.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from segops._core.types import NumPyArray, Option
from segops._ops.record import find_op

# Arrays with a row for each segment.
State = tuple[NumPyArray, ...]

_LOW_BITS = 2**32 - 1


def _run(name: str, *operands: object, **options: Hashable) -> NumPyArray:
    result: NumPyArray = find_op(name).run(*operands, **options)[0]
    return result


def _reduce(kind: str, *operands: object, **options: Hashable) -> NumPyArray:
    return _run(f"unsorted_segment_{kind}", *operands, **options)


def _is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "iuc"


def _widen_halves(array: NumPyArray) -> NumPyArray:
    return array.astype(np.float32) if _is_real(array.dtype) and array.itemsize == 2 else array


@dataclass(frozen=True)
class Whole:
    """The op has no chunked form: its operands are computed, and it runs at once."""


@dataclass(frozen=True)
class ByIds:
    """The op's grouping is turned back into ids, for the op `name`."""

    name: str


class Part(NamedTuple):
    """A reduction so far. `counts` has the rank of the result, and broadcasts along its rows."""

    state: State
    counts: NumPyArray
    num_rows: int


class Reduction:
    """A subclass defines the three steps for its state. These add what all of them share."""

    def start_state(self, data: NumPyArray, ids: NumPyArray, count: int) -> State:
        raise NotImplementedError

    def merge_states(self, first: Part, second: Part) -> State:
        raise NotImplementedError

    def finish_state(self, whole: Part, options: dict[str, Option]) -> NumPyArray:
        return whole.state[0]

    def start(self, data: NumPyArray, ids: NumPyArray, count: int) -> Part:
        ones = np.ones((len(ids),) + (1,) * (data.ndim - 1), np.int64)
        with np.errstate(all="ignore"):
            state = self.start_state(_widen_halves(data), ids, count)
        return Part(state, _reduce("sum", ones, ids, count), len(ids))

    def merge(self, first: Part, second: Part) -> Part:
        with np.errstate(all="ignore"):
            state = self.merge_states(first, second)
        return Part(state, first.counts + second.counts, first.num_rows + second.num_rows)

    def finish(self, whole: Part, empty: NumPyArray, options: dict[str, Option]) -> NumPyArray:
        """`empty` is the op's result for one segment with no rows."""
        with np.errstate(all="ignore"):
            rows = self.finish_state(whole, options).astype(empty.dtype)
        return np.where(whole.counts == 0, empty, rows)


@dataclass(frozen=True)
class Totals(Reduction):
    kind: str
    combine: np.ufunc

    def start_state(self, data: NumPyArray, ids: NumPyArray, count: int) -> State:
        return (_reduce(self.kind, data, ids, count),)

    def merge_states(self, first: Part, second: Part) -> State:
        return (self.combine(first.state[0], second.state[0]),)


@dataclass(frozen=True)
class Extremes(Totals):
    def merge_states(self, first: Part, second: Part) -> State:
        # An empty segment's finite value would beat an infinity.
        (left,), (right,) = first.state, second.state
        both = np.where(second.counts == 0, left, self.combine(left, right))
        return (np.where(first.counts == 0, right, both),)


@dataclass(frozen=True)
class Means(Reduction):
    """A sum over a power of the count. Integers are summed as two halves, which do not wrap."""

    power: float

    def start_state(self, data: NumPyArray, ids: NumPyArray, count: int) -> State:
        if data.dtype.kind not in "iu":
            return (_reduce("sum", data, ids, count),)
        wide = data.astype(np.int64) if data.itemsize < 8 else data
        halves = wide >> 32, wide & _LOW_BITS
        return tuple(_reduce("sum", half.astype(np.int64), ids, count) for half in halves)

    def merge_states(self, first: Part, second: Part) -> State:
        return tuple(map(np.add, first.state, second.state))

    def finish_state(self, whole: Part, options: dict[str, Option]) -> NumPyArray:
        sums, *low = whole.state
        if low:
            sums = (sums + (low[0] >> 32)) * 2.0**32 + (low[0] & _LOW_BITS)
        return sums / whole.counts.astype(sums.real.dtype) ** self.power


@dataclass(frozen=True)
class Positions(Reduction):
    """The extreme value, and where it first is."""

    kind: str
    beats: np.ufunc

    def start_state(self, data: NumPyArray, ids: NumPyArray, count: int) -> State:
        return _reduce(f"arg{self.kind}", data, ids, count), _reduce(self.kind, data, ids, count)

    def merge_states(self, first: Part, second: Part) -> State:
        (position, old), (later, new) = first.state, second.state
        is_better = self.beats(new, old) | (np.isnan(new) & ~np.isnan(old))
        wins = (later >= 0) & ((position < 0) | is_better)
        return np.where(wins, later + first.num_rows, position), np.where(wins, new, old)


@dataclass(frozen=True)
class Variances(Reduction):
    """The mean and the variance, merged by the formula of Chan, Golub and LeVeque."""

    def start_state(self, data: NumPyArray, ids: NumPyArray, count: int) -> State:
        return tuple(_reduce(kind, data.astype(np.float64), ids, count) for kind in ("mean", "var"))

    def merge_states(self, first: Part, second: Part) -> State:
        (mean, variance), (other_mean, other_variance) = first.state, second.state
        share = second.counts / (first.counts + second.counts).clip(1)
        gap = other_mean - mean
        within = variance * (1 - share) + other_variance * share
        return mean + gap * share, within + (gap * share) * (gap * (1 - share))

    def finish_state(self, whole: Part, options: dict[str, Option]) -> NumPyArray:
        divisor = whole.counts - options.get("correction", 0)
        return np.where(divisor > 0, whole.state[1] * whole.counts / divisor, 0)


def _exp_of_gap(x: NumPyArray, peak: NumPyArray) -> NumPyArray:
    """An infinity is at no distance from itself."""
    exponentials: NumPyArray = np.exp(np.where(x == peak, 0, x - peak))
    return exponentials


@dataclass(frozen=True)
class Exponentials(Reduction):
    """The maximum, and the sum of `exp(x - maximum)`."""

    def start_state(self, data: NumPyArray, ids: NumPyArray, count: int) -> State:
        peaks = _reduce("max", data, ids, count, fill_value="-inf")
        shifted = _exp_of_gap(data, _run("gather", peaks, ids, mode="drop"))
        return peaks, _reduce("sum", shifted, ids, count)

    def merge_states(self, first: Part, second: Part) -> State:
        peaks = np.maximum(first.state[0], second.state[0])
        left, right = (sums * _exp_of_gap(own, peaks) for own, sums in (first.state, second.state))
        return peaks, left + right

    def finish_state(self, whole: Part, options: dict[str, Option]) -> NumPyArray:
        logarithms: NumPyArray = np.log(whole.state[1])
        return whole.state[0] + logarithms


@dataclass(frozen=True)
class Softmax:
    """Each chunk is read again, once the exponentials of all of them are summed."""

    totals = Exponentials()

    def finish(self, whole: Part, data: NumPyArray, ids: NumPyArray) -> NumPyArray:
        peaks, sums = (_run("gather", each, ids, mode="drop") for each in whole.state)
        with np.errstate(all="ignore"):
            weights = np.exp(_widen_halves(data) - peaks) / np.where(peaks == np.inf, np.nan, sums)
        return np.where((sums == 0) | (peaks == -np.inf), 0, weights).astype(data.dtype)


class Rows(NamedTuple):
    """Only the rows that have had anything, in order of their keys."""

    keys: NumPyArray
    rows: NumPyArray

    def take(self, first: int, end: int) -> "Rows":
        own = slice(*np.searchsorted(self.keys, [first, end]))
        return Rows(self.keys[own].astype(np.int64) - first, self.rows[own].copy())


@dataclass(frozen=True)
class Join:
    def _join(self, strings: NumPyArray, ids: NumPyArray, separator: bytes) -> Rows:
        keys, places = np.unique(ids, return_inverse=True)
        return Rows(keys, _reduce("join", strings, places, len(keys), separator=separator))

    def start(self, strings: NumPyArray, ids: NumPyArray, count: int, separator: bytes) -> Rows:
        # Checks the ids, with no strings to join.
        _reduce("join", np.empty((len(ids), 0), object), ids, count)
        return self._join(strings.astype(object), ids, separator)

    def merge(self, separator: bytes, first: Rows, second: Rows) -> Rows:
        keys, strings = map(np.concatenate, zip(first, second, strict=True))
        return self._join(strings, keys, separator)

    def finish(self, joined: Rows, count: int, is_bytes: bool, dtype: np.dtype[Any]) -> NumPyArray:
        is_bytes = isinstance(joined.rows.flat[0], bytes) if joined.rows.size else is_bytes
        result = np.full((count, *joined.rows.shape[1:]), b"" if is_bytes else "", object)
        result[joined.keys] = joined.rows
        return result.astype(dtype, copy=False)


@dataclass(frozen=True)
class Scatter:
    kind: str

    def _combine(self, row: tuple[int, ...], updates: NumPyArray, indices: NumPyArray) -> Rows:
        keys, places = np.unique(indices, return_inverse=True)
        identity: float = {"min": np.inf, "max": -np.inf}.get(self.kind, -0.0)
        if updates.dtype.kind in "iu":
            limits = np.iinfo(updates.dtype)
            identity = {"min": limits.max, "max": limits.min}.get(self.kind, 0)
        rows = np.full((len(keys), *row), identity, updates.dtype)
        return Rows(keys, _run(f"scatter_{self.kind}", rows, places, updates))

    def start(self, shape: tuple[int, ...], updates: NumPyArray, indices: NumPyArray) -> Rows:
        # Checks the indices, with no elements to take.
        _run("gather", np.empty((shape[0], 0), np.uint8), indices)
        return self._combine(shape[1:], _widen_halves(np.asarray(updates)), indices)

    def merge(self, first: Rows, second: Rows) -> Rows:
        keys, rows = map(np.concatenate, zip(first, second, strict=True))
        return self._combine(rows.shape[1:], rows, keys)

    def finish(self, ref: NumPyArray, updates: Rows) -> NumPyArray:
        updated = _run(f"scatter_{self.kind}", ref.astype(updates.rows.dtype), *updates)
        with np.errstate(over="ignore"):
            return updated.astype(ref.dtype, copy=False)


@dataclass(frozen=True)
class Products:
    """Each chunk of rows is multiplied on its own."""

    def finish(self, matrices: NumPyArray, data: NumPyArray, ids: NumPyArray) -> NumPyArray:
        return _run("segment_matmul", data, matrices, ids)


@dataclass(frozen=True)
class Bincount:
    def start(
        self,
        shape: NumPyArray,
        size: int,
        binary: bool,
        indices: NumPyArray,
        values: NumPyArray,
        weights: NumPyArray | None = None,
    ) -> NumPyArray:
        """Counts are int64 until they are all added up."""
        weights = np.empty(0, np.int64) if weights is None else weights
        operands = indices, values, shape, size, weights
        return _run("sparse_bincount with weights", *operands, binary_output=binary)


@dataclass(frozen=True)
class Split:
    def start(
        self, dim: int, indices: NumPyArray, values: NumPyArray, shape: NumPyArray, count: int
    ) -> list[NumPyArray]:
        """The indices of each slice, and then the values of each."""
        found = find_op("sparse_split").run(dim, indices, values, shape, num_split=count)
        contents = (each.astype(values.dtype, copy=False) for each in found[count : 2 * count])
        return [*found[:count], *contents]
