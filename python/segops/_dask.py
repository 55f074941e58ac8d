"""The functions on Dask's arrays: segops runs on each chunk, and the parts merge in a tree."""

from collections.abc import Callable, Sequence
from functools import partial
from functools import reduce as fold
from typing import Any

import dask
import dask.array as da
import numpy as np

from segops import _ops, _parts
from segops._call import to_index
from segops._types import Tensor

# A merge holds this many parts at once.
_FAN_IN = 4

Delayed = Any


def _merge_tree(merge: Callable[..., object], parts: Sequence[Delayed]) -> Delayed:
    """Only neighbours merge, so the order of the chunks is kept."""
    while len(parts) > 1:
        starts = range(0, len(parts), _FAN_IN)
        parts = [dask.delayed(fold)(merge, list(parts[at : at + _FAN_IN])) for at in starts]
    return parts[0]


def _as_array(value: Tensor, literal: Tensor = None) -> Tensor:
    if isinstance(value, da.Array):
        return value
    array = np.asarray(value, None if hasattr(value, "dtype") else literal)
    return da.from_array(array, chunks=-1, name=False)


def _get_empty(array: Tensor) -> Tensor:
    return np.empty((0, *array.shape[1:]), array.dtype)


def _get_blocks(**arrays: Tensor) -> list[tuple[Delayed, ...]]:
    """The same runs of whole rows from each array, as the finest of them is cut."""
    rows = max((each.chunks[0] for each in arrays.values()), key=len)
    columns = []
    for name, array in arrays.items():
        if np.isnan(sum(rows)) or np.isnan(array.shape[0]):
            if len(array.chunks[0]) != len(rows):
                raise ValueError(f"{name} is cut unlike the others; call compute_chunk_sizes()")
        elif array.shape[0] != sum(rows):
            raise ValueError(
                f"{name} has {array.shape[0]} rows, but another operand has {sum(rows)}"
            )
        else:
            array = array.rechunk({0: rows})
        array = array.rechunk(dict.fromkeys(range(1, array.ndim), -1)) if array.ndim > 1 else array
        columns.append(array.to_delayed(optimize_graph=False).ravel())
    return list(zip(*columns, strict=True))


def _flatten(data: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
    """One row of `data` for each of a vector of ids."""
    if ids.ndim == 1 and data.ndim > 0:
        return data, ids
    if data.shape[: ids.ndim] != ids.shape:
        raise ValueError(f"the shape {data.shape} does not start with that of the ids, {ids.shape}")
    return data.reshape(ids.size, *data.shape[ids.ndim :]), ids.reshape(ids.size)


def _get_count(count: Tensor, name: str) -> int:
    number = to_index(count.compute() if isinstance(count, da.Array) else count, name)
    if number < 0:
        raise ValueError(f"{name} {number} is negative")
    return number


def _adopt(result: Delayed, shape: Sequence[float], dtype: Tensor) -> Tensor:
    return da.from_delayed(result, tuple(shape), meta=np.empty((0,) * len(shape), dtype))


def reduce(name: str, data: Tensor, ids: Tensor, count: int) -> Tensor:
    data, ids = _flatten(_as_array(data), _as_array(ids, np.int64))
    count = _get_count(count, "num_segments")
    # Finds a wrong type now.
    dtype = getattr(_ops, f"unsorted_segment_{name}")(_get_empty(data), _get_empty(ids), 0).dtype
    start = dask.delayed(_parts.start_reduction)
    parts = [start(name, *block, count) for block in _get_blocks(data=data, segment_ids=ids)]
    total = _merge_tree(partial(_parts.merge_reductions, name), parts)
    result = dask.delayed(_parts.finish_reduction)(name, total, dtype)
    return _adopt(result, (count, *data.shape[1:]), dtype)


def join(inputs: Tensor, ids: Tensor, count: int, separator: bytes) -> Tensor:
    inputs, ids = _flatten(_as_array(inputs, object), _as_array(ids, np.int64))
    count = _get_count(count, "num_segments")
    _ops.unsorted_segment_join(_get_empty(inputs), _get_empty(ids), 0, separator)
    start = dask.delayed(_parts.start_join)
    parts = [
        start(*block, count, separator) for block in _get_blocks(inputs=inputs, segment_ids=ids)
    ]
    total = _merge_tree(partial(_parts.merge_joins, separator), parts)
    # The width of S or U would have to be known beforehand.
    dtype = inputs.dtype if inputs.dtype.kind == "T" else np.dtype(object)
    result = dask.delayed(_parts.finish_join)(total, count, inputs.dtype.kind == "S", dtype)
    return _adopt(result, (count, *inputs.shape[1:]), dtype)


def scatter(name: str, use_locking: bool, ref: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """A new array, in the chunks of `ref`. Each of those has a tree of its own."""
    ref, indices = _as_array(ref), _as_array(indices, np.int64)
    if not hasattr(updates, "dtype"):
        updates = _parts.convert_updates(updates, ref.dtype)
    updates = _as_array(updates)
    if ref.ndim == 0 or np.isnan(ref.size):
        raise ValueError(f"ref must have rows, and a known shape, but has the shape {ref.shape}")
    if updates.ndim == 0:
        indices = indices.reshape(indices.size) if indices.ndim != 1 else indices
        blocks = [(updates, *block) for block in _get_blocks(indices=indices)]
        example = np.zeros((), updates.dtype)
    else:
        updates, indices = _flatten(updates, indices)
        blocks, example = _get_blocks(updates=updates, indices=indices), _get_empty(updates)
    getattr(_ops, f"scatter_{name}")(_get_empty(ref), _get_empty(indices), example)
    parts = [dask.delayed(_parts.start_scatter)(name, ref.shape, *block) for block in blocks]

    chunks, first = [], 0
    for (block,), length in zip(_get_blocks(ref=ref), ref.chunks[0], strict=True):
        own = [dask.delayed(_parts.take_rows)(part, first, first + length) for part in parts]
        total = _merge_tree(partial(_parts.merge_scatters, name), own)
        updated = dask.delayed(_parts.finish_scatter)(name, block, total)
        chunks.append(_adopt(updated, (length, *ref.shape[1:]), ref.dtype))
        first += length
    return da.concatenate(chunks)


def _get_sparse(indices: Tensor, shape: Tensor) -> tuple[Tensor, Tensor]:
    indices = _as_array(indices, np.int64)
    if indices.ndim != 2:
        raise ValueError(f"indices must be a matrix, but has rank {indices.ndim}")
    return indices, np.asarray(shape, None if hasattr(shape, "dtype") else np.int64)


def bincount(
    indices: Tensor, values: Tensor, shape: Tensor, size: int, weights: Tensor, binary: bool
) -> Tensor:
    (indices, shape), size = _get_sparse(indices, shape), _get_count(size, "size")
    arrays = {"indices": indices, "values": _as_array(values, np.int64)}
    weights = None if weights is None else _as_array(weights)
    empties = [None if each is None else _get_empty(each) for each in (*arrays.values(), weights)]
    example = _ops.sparse_bincount(empties[0], empties[1], shape, 0, empties[2])
    if weights is not None and weights.shape != (0,):
        arrays["weights"] = weights
    start = dask.delayed(_parts.start_bincount)
    parts = [start(shape, size, binary, *block) for block in _get_blocks(**arrays)]
    total = _merge_tree(np.maximum if binary else np.add, parts).astype(example.dtype)
    return _adopt(total, (*example.shape[:-1], size), example.dtype)


def split(dim: int, indices: Tensor, values: Tensor, shape: Tensor, count: int) -> list[Tensor]:
    """Each slice has a chunk, of unknown length, for each chunk of the input."""
    (indices, shape), values = _get_sparse(indices, shape), _as_array(values)
    *_, shapes = _ops.sparse_split(dim, _get_empty(indices), _get_empty(values), shape, count)
    start = dask.delayed(_parts.split)
    parts = [
        start(dim, *block, shape, count) for block in _get_blocks(indices=indices, values=values)
    ]
    slices = [
        da.concatenate(
            [_adopt(part[kind][way], (np.nan, *like.shape[1:]), like.dtype) for part in parts],
            allow_unknown_chunksizes=True,
        )
        for kind, like in enumerate([indices, values])
        for way in range(count)
    ]
    return [*slices, *map(_as_array, shapes)]
