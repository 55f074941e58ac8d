"""Partial results: made from a chunk, merged with a neighbour, and finished. All are NumPy's."""

from typing import Any, NamedTuple

import numpy as np

from segops import _ops
from segops._call import Parameter, convert_literal
from segops._kinds import NUMPY
from segops._types import Array, Tensor, find_type

_MERGES = {"prod": np.multiply, "min": np.minimum, "max": np.maximum}
_LOW_BITS = 2**32 - 1


class Totals(NamedTuple):
    """Every segment's total, and how many rows it has had."""

    rows: Array
    counts: Array


class Rows(NamedTuple):
    """Only the rows that have had anything, in order of their keys."""

    keys: Array
    rows: Array


def _is_real(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "iuc"


def _widen_halves(array: Array) -> Array:
    """Partial results are float32, so that the whole result rounds once."""
    return array.astype(np.float32) if _is_real(array.dtype) and array.itemsize == 2 else array


def _split_integers(integers: Array) -> Array:
    """The high and the low 32 bits, along a new last axis. Their sums do not wrap."""
    wide = integers.astype(np.int64) if integers.itemsize < 8 else integers
    return np.stack([wide >> 32, wide & _LOW_BITS], -1).astype(np.int64)


def _join_integers(sums: Array) -> Array:
    high, low = sums[..., 0], sums[..., 1]
    joined: Array = (high + (low >> 32)) * 2.0**32 + (low & _LOW_BITS)
    return joined


def start_reduction(name: str, data: Array, ids: Array, count: int) -> Totals:
    is_integer_mean = name == "mean" and data.dtype.kind in "iu"
    data = _split_integers(data) if is_integer_mean else _widen_halves(data)
    rows = getattr(_ops, f"unsorted_segment_{name if name in _MERGES else 'sum'}")(data, ids, count)
    counts = _ops.unsorted_segment_sum(np.ones(len(ids), np.int64), ids, count)
    # An empty segment's finite value would beat an infinity in another chunk.
    if name in ("min", "max") and _is_real(data.dtype):
        rows[counts == 0] = np.inf if name == "min" else -np.inf
    return Totals(rows, counts)


def merge_reductions(name: str, first: Totals, second: Totals) -> Totals:
    with np.errstate(all="ignore"):
        return Totals(
            _MERGES.get(name, np.add)(first.rows, second.rows), first.counts + second.counts
        )


def finish_reduction(name: str, totals: Totals, dtype: np.dtype[Any]) -> Array:
    rows, counts = totals
    if name == "mean" and rows.dtype.kind == "i":
        rows = _join_integers(rows)
    with np.errstate(all="ignore"):
        if name in ("mean", "sqrt_n"):
            sizes = counts.clip(1).astype(rows.real.dtype).reshape(-1, *[1] * (rows.ndim - 1))
            rows = rows / (sizes if name == "mean" else np.sqrt(sizes))
        rows = rows.astype(dtype)
    if name in ("min", "max"):
        reduce = getattr(_ops, f"unsorted_segment_{name}")
        rows[counts == 0] = reduce(rows[:0], counts[:0], 1)[0]
    return rows


def _join_rows(strings: Array, ids: Array, separator: bytes) -> Rows:
    keys, places = np.unique(ids, return_inverse=True)
    return Rows(keys, _ops.unsorted_segment_join(strings, places, len(keys), separator))


def start_join(strings: Array, ids: Array, count: int, separator: bytes) -> Rows:
    # Checks the ids, with no strings to join.
    _ops.unsorted_segment_join(np.empty((len(ids), 0), object), ids, count)
    return _join_rows(strings.astype(object), ids, separator)


def merge_joins(separator: bytes, first: Rows, second: Rows) -> Rows:
    keys, strings = map(np.concatenate, zip(first, second, strict=True))
    return _join_rows(strings, keys, separator)


def finish_join(joined: Rows, count: int, is_bytes: bool, dtype: np.dtype[Any]) -> Array:
    is_bytes = isinstance(joined.rows.flat[0], bytes) if joined.rows.size else is_bytes
    result = np.full((count, *joined.rows.shape[1:]), b"" if is_bytes else "", object)
    result[joined.keys] = joined.rows
    return result.astype(dtype, copy=False)


def convert_updates(literal: Tensor, dtype: np.dtype[Any]) -> Tensor:
    return NUMPY.adopt(
        convert_literal(literal, Parameter("updates", find_type(dtype)), ()).native, None
    )


def _combine_rows(name: str, row: tuple[int, ...], updates: Array, indices: Array) -> Rows:
    keys, places = np.unique(indices, return_inverse=True)
    identity: Tensor = {"add": -0.0, "min": np.inf, "max": -np.inf}[name]
    if not _is_real(updates.dtype):
        limits = np.iinfo(updates.dtype)
        identity = {"add": 0, "min": limits.max, "max": limits.min}[name]
    rows = np.full((len(keys), *row), identity, updates.dtype)
    return Rows(keys, getattr(_ops, f"scatter_{name}")(rows, places, updates))


def start_scatter(name: str, shape: tuple[int, ...], updates: Array, indices: Array) -> Rows:
    # Checks the indices, with no elements to take.
    _ops.gather(np.empty((shape[0], 0), np.uint8), indices)
    return _combine_rows(name, shape[1:], _widen_halves(np.asarray(updates)), indices)


def take_rows(part: Rows, first: int, end: int) -> Rows:
    own = slice(*np.searchsorted(part.keys, [first, end]))
    return Rows(part.keys[own].astype(np.int64) - first, part.rows[own].copy())


def merge_scatters(name: str, first: Rows, second: Rows) -> Rows:
    keys, rows = map(np.concatenate, zip(first, second, strict=True))
    return _combine_rows(name, rows.shape[1:], rows, keys)


def finish_scatter(name: str, ref: Array, updates: Rows) -> Tensor:
    updated = getattr(_ops, f"scatter_{name}")(ref.astype(updates.rows.dtype), *updates)
    with np.errstate(over="ignore"):
        return updated.astype(ref.dtype, copy=False)


def start_bincount(
    shape: Array, size: int, binary: bool, indices: Array, values: Array, weights: Tensor = None
) -> Tensor:
    """Counts are integers until they are all added up."""
    weights = np.empty(0, np.int64) if weights is None else weights
    return _ops.sparse_bincount(indices, values, shape, size, weights, binary)


def split(dim: int, indices: Array, values: Array, shape: Array, count: int) -> list[list[Array]]:
    slices, contents, _ = _ops.sparse_split(dim, indices, values, shape, count)
    return [slices, [each.astype(values.dtype, copy=False) for each in contents]]
