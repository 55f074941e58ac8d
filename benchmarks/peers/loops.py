"""The loops that a determined user would write in Numba. They check nothing."""

from typing import Any

import numpy as np
from numba import get_num_threads, njit, prange

from peers.base import Form, Peer, Tensor, copy_aligned, has_sorted_ids
from support.harness import Array, Call

serial = njit(fastmath={"reassoc", "contract"}, cache=True)
parallel = njit(fastmath={"reassoc", "contract"}, parallel=True, cache=True)


@serial
def add_rows(sums: Array, sizes: Array, table: Array, rows: Array | None, ids: Array) -> None:
    """Without `rows`, the table has a row for each id. Numba compiles the two cases apart."""
    for item in range(len(ids)):
        key, row = ids[item], item if rows is None else rows[item]
        sizes[key] += 1
        if table.ndim == 1:
            sums[key] += table[row]
        else:
            for column in range(table.shape[1]):
                sums[key, column] += table[row, column]


@parallel
def add_rows_in_parts(sums: Array, sizes: Array, data: Array, ids: Array) -> None:
    """`sums` and `sizes` have a table for each thread."""
    for part in prange(len(sums)):
        first, end = len(ids) * part // len(sums), len(ids) * (part + 1) // len(sums)
        add_rows(sums[part], sizes[part], data[first:end], None, ids[first:end])


@serial
def scale_rows(sums: Array, sizes: Array) -> Array:
    for key in range(len(sums)):
        sums[key] *= 1 / np.sqrt(max(sizes[key], 1))
    return sums


@serial
def sort_by_counting(ids: Array, rows: Array | None, count: int) -> tuple[Array, Array]:
    """Where each key's rows start, and the rows in order of key."""
    offsets, order = np.zeros(count + 2, np.int64), np.empty(len(ids), np.int32)
    for key in ids:
        offsets[key + 2] += 1
    offsets = offsets.cumsum()
    for item, key in enumerate(ids):
        order[offsets[key + 1]] = item if rows is None else rows[item]
        offsets[key + 1] += 1
    return offsets[:-1], order


@parallel
def pool_runs(result: Array, table: Array, order: Array | None, offsets: Array) -> None:
    for key in prange(len(result)):
        sums = result[key]
        sums[:] = 0
        for position in range(offsets[key], offsets[key + 1]):
            row = table[position if order is None else order[position]]
            for column in range(len(sums)):
                sums[column] += row[column]
        scale = result.dtype.type(1 / np.sqrt(max(offsets[key + 1] - offsets[key], 1)))
        for column in range(len(sums)):
            sums[column] *= scale


def pool(table: Array, order: Array | None, offsets: Array) -> Array:
    matrix = table.reshape(len(table), -1)
    result = np.empty((len(offsets) - 1, matrix.shape[1]), table.dtype)
    pool_runs(result, matrix, order, offsets)
    return result


@serial
def lower_rows(ref: Array, indices: Array, updates: Array, first: int, end: int) -> Array:
    """Only the rows from `first` to `end`."""
    for item, key in enumerate(indices):
        if not first <= key < end:
            continue
        if ref.ndim == 1:
            ref[key] = min(ref[key], updates[item])
        else:
            for column in range(ref.shape[1]):
                ref[key, column] = min(ref[key, column], updates[item, column])
    return ref


@parallel
def lower_rows_in_parts(ref: Array, indices: Array, updates: Array, parts: int) -> None:
    for part in prange(parts):
        lower_rows(ref, indices, updates, len(ref) * part // parts, len(ref) * (part + 1) // parts)


@serial
def count_bins(bins: Array, indices: Array, values: Array, weights: Array) -> None:
    for item, value in enumerate(values):
        row = indices[item, 0] if len(bins) > 1 else 0
        bins[row, value] += weights[item] if len(weights) else 1


@parallel
def count_bins_in_parts(bins: Array, indices: Array, values: Array, weights: Array) -> None:
    for part in prange(len(bins)):
        first, end = len(values) * part // len(bins), len(values) * (part + 1) // len(bins)
        count_bins(bins[part], indices[first:end], values[first:end], weights[first:end])


@serial
def split(dim: int, indices: Array, values: Array, size: int, ways: int) -> tuple[Array, ...]:
    narrow, wide = divmod(size, ways)
    slices, ends = np.empty(len(values), np.int32), np.zeros(ways + 1, np.int64)
    for item in range(len(values)):
        at = indices[item, dim]
        slices[item] = at // (narrow + 1) if at < wide * (narrow + 1) else (at - wide) // narrow
        ends[slices[item] + 1] += 1
    ends, moved, moved_values = ends.cumsum(), np.empty_like(indices), np.empty_like(values)
    for item, own in enumerate(slices):
        for column in range(indices.shape[1]):
            moved[ends[own], column] = indices[item, column]
        moved[ends[own], dim] -= own * narrow + np.minimum(own, wide)
        moved_values[ends[own]] = values[item]
        ends[own] += 1
    return moved, moved_values, ends[:-1]


class Numba(Peer):
    """It has no float16."""

    def upload_keys(self, keys: Array) -> Tensor:
        return self.upload(keys)

    def sqrt_n(self, call: Call) -> list[Form]:
        def by_table(table: Array, rows: Array | None, ids: Array, count: int) -> Tensor:
            sums, sizes = np.zeros((count, *table.shape[1:]), table.dtype), np.zeros(count, "i4")
            add_rows(sums, sizes, table, rows, ids)
            return scale_rows(sums, sizes)

        def by_tables(data: Array, _: None, ids: Array, count: int) -> Tensor:
            shape = get_num_threads(), count
            sums, sizes = np.zeros((*shape, *data.shape[1:]), data.dtype), np.zeros(shape, "i4")
            add_rows_in_parts(sums, sizes, data, ids)
            return scale_rows(sums.sum(0), sizes.sum(0))

        def by_runs(table: Array, rows: Array | None, ids: Array, count: int) -> Tensor:
            if is_sorted:
                return pool(table, rows, ids.searchsorted(np.arange(count + 1, dtype=ids.dtype)))
            offsets, order = sort_by_counting(ids, rows, count)
            return pool(table, order, offsets)

        def without_rows(form: Form) -> Form:
            return lambda data, *others: form(data, None, *others)

        is_sorted = has_sorted_ids(call)
        if call.gathers:
            return [by_table, by_runs]
        return [without_rows(each) for each in (by_table, by_tables, by_runs)]

    def scatter_min(self) -> list[Form]:
        def in_parts(ref: Array, indices: Array, updates: Array) -> Array:
            lower_rows_in_parts(ref, indices, updates, get_num_threads())
            return ref

        return [lambda ref, *others: lower_rows(ref, *others, 0, len(ref)), in_parts]

    def count(self, is_parallel: bool) -> Form:
        def form(indices: Array, values: Array, shape: Array, size: int, weights: Array) -> Tensor:
            rows = shape[0] if len(shape) > 1 else 1
            bins = np.zeros((get_num_threads() if is_parallel else 1, rows, size), weights.dtype)
            if is_parallel:
                count_bins_in_parts(bins, indices, values, weights)
                return bins.sum(0)
            count_bins(bins[0], indices, values, weights)
            return bins[0]

        return form

    def forms(self, call: Call) -> list[Form]:
        if any(np.asarray(each).dtype == np.float16 for each in call.operands):
            return []
        if call.op == "sparse_split":
            ways = int(call.attributes["num_split"])
            return [lambda dim, at, values, shape: split(dim, at, values, shape[dim], ways)]
        forms: dict[str, Any] = {
            "unsorted_segment_sqrt_n": self.sqrt_n(call),
            "scatter_min": self.scatter_min(),
            "sparse_bincount": [self.count(False), self.count(True)],
        }
        return list(forms.get(call.op, []))


class GroupedNumba(Numba):
    """The rows are sorted by key beforehand, which is not timed."""

    def upload(self, array: Array) -> Tensor:
        return copy_aligned(array)

    def upload_operands(self, call: Call) -> list[Tensor]:
        table, *rows, ids, count = super().upload_operands(call)
        offsets, order = sort_by_counting(ids, rows[0] if rows else None, count)
        return [table, None if has_sorted_ids(call) and not rows else order, offsets]

    def forms(self, call: Call) -> list[Form]:
        return [pool] if call.op == "unsorted_segment_sqrt_n" and super().forms(call) else []
