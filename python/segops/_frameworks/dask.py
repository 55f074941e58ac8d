"""The ops on Dask's arrays: segops runs on each chunk, and the parts merge in a tree."""

from collections.abc import Callable, Sequence
from functools import partial, reduce, singledispatch

import dask
import dask.array
import dask.array.core as da
import numpy as np
from dask.array.numpy_compat import moveaxis
from dask.delayed import Delayed
from numpy.typing import DTypeLike

from segops._core.arrays import Parameter
from segops._core.call import is_literal, to_index, to_numpy
from segops._core.framework import NUMPY, Immutable, get_framework, load
from segops._core.types import NumPyArray, Option, Tensor, Type, find_type
from segops._ops import chunks
from segops._ops.products import MATMUL
from segops._ops.record import OpDef, Options, find_op
from segops._ops.segments import SUM, normalize_axis

# A merge holds this many parts at once.
_FAN_IN = 4


class _Dask(Immutable):
    name = "dask"

    def check(self, value: Tensor, name: str) -> None:
        NUMPY.check(getattr(value, "_meta", None), name)

    def load(self, value: Tensor) -> Tensor:
        """An update of what has been computed would be lost, so that is read-only."""
        value = value.compute() if hasattr(value, "_meta") else value
        if isinstance(value, np.ndarray):
            value = value.view()
            value.setflags(write=False)
        return value


DASK = _Dask()


def _delay(function: Callable[..., object], *arguments: object) -> Delayed:
    """Equal calls get equal keys, so Dask computes them once."""
    return dask.delayed(function, pure=True)(*arguments)


def _merge_tree(merge: Callable[..., object], parts: Sequence[Delayed]) -> Delayed:
    """Only neighbours merge, so the order of the chunks is kept."""
    while len(parts) > 1:
        starts = range(0, len(parts), _FAN_IN)
        parts = [_delay(reduce, merge, list(parts[at : at + _FAN_IN])) for at in starts]
    return parts[0]


def _from_expression(array: Tensor) -> da.Array:
    """With `array.query-planning`, arrays are expressions, which cannot yet be cut into blocks."""
    array = array.optimize()
    name = next(dask.core.flatten(array.__dask_keys__()))[0]
    return da.Array(dict(array.__dask_graph__()), name, array.chunks, meta=array._meta)


def _to_expression(array: da.Array, like: Tensor) -> Tensor:
    rebuild, _ = like.__dask_postpersist__()
    keys = list(dask.core.flatten(array.__dask_keys__()))
    return rebuild(dict(array.__dask_graph__()), array._meta, array.chunks, keys, "segops")


def _as_array(value: Tensor, parameter: Parameter) -> da.Array:
    """What is refused without Dask is refused with it."""
    get_framework(value).check(value, parameter.name)
    if isinstance(value, dask.array.Array | da.Array):
        if value.size == 0:
            # Dask cannot cut an empty array anew.
            return da.from_array(np.empty(value.shape, value.dtype), chunks=-1)
        return value if isinstance(value, da.Array) else _from_expression(value)
    value = load(value)
    is_text = parameter.literal is Type.string
    if is_literal(value) and (is_text or np.asarray(value).dtype.kind in "SU"):
        value = np.array(value, object if is_text else None)
    elif is_literal(value):
        value = to_numpy(value, parameter)
    elif not isinstance(value, np.ndarray):
        # Finds nulls and gradients, which a conversion would lose.
        get_framework(value).export(value, parameter, 0, True)
    return da.from_array(np.asarray(value), chunks=-1)


def _get_empty(array: da.Array) -> NumPyArray:
    return np.empty((0, *array.shape[1:]), array.dtype)


def _get_blocks(**arrays: da.Array) -> list[tuple[Delayed, ...]]:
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


def _flatten(data: da.Array, ids: da.Array) -> tuple[da.Array, da.Array]:
    """One row of `data` for each of a vector of ids."""
    if ids.ndim == 1 and data.ndim > 0:
        return data, ids
    if data.shape[: ids.ndim] != ids.shape:
        raise ValueError(f"the shape {data.shape} does not start with that of the ids, {ids.shape}")
    return data.reshape(ids.size, *data.shape[ids.ndim :]), ids.reshape(ids.size)


def _get_count(count: object, name: str) -> int:
    number = to_index(load(count), name)
    if number < 0:
        raise ValueError(f"{name} {number} is negative")
    return number


def _adopt(result: Delayed, shape: Sequence[float], dtype: DTypeLike) -> da.Array:
    return da.from_delayed(result, tuple(shape), meta=np.empty((0,) * len(shape), dtype))


def apply(op: OpDef, options: Options, operands: Sequence[object]) -> Sequence[Tensor]:
    if isinstance(op.chunked, chunks.Whole):
        return op.get_variant(options).run(operands)
    arrays: list[da.Array] = []
    for value, each in zip(operands, op.parameters, strict=True):
        if each.like is not None:
            each = each._replace(literal=find_type(arrays[each.like].dtype), like=None)
        arrays.append(value if each.is_scalar else _as_array(value, each._replace(updated=False)))
    results = _apply_rule(op.chunked, op, *arrays, **dict(options))
    like = next(each for each in operands if isinstance(each, dask.array.Array | da.Array))
    return results if isinstance(like, da.Array) else [_to_expression(x, like) for x in results]


@singledispatch
def _apply_rule(
    rule: object, op: OpDef, *operands: Tensor, **options: Option
) -> Sequence[da.Array]:
    raise NotImplementedError(f"{op.name} has no rule for Dask")


def _find_ids(num_rows: float, offsets: da.Array, *others: da.Array) -> da.Array:
    """Those of a `Segments`, from its arrays."""
    if others:
        return others[1]
    bounds = offsets.compute()
    # Checks the offsets, with no elements to add.
    rows = max(bounds[-1:], default=0) if np.isnan(num_rows) else num_rows
    SUM.by_offsets.run(np.empty((int(rows), 0)), bounds)
    ids = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds).astype(np.int64))
    return da.from_array(ids, chunks=-1)


@_apply_rule.register
def _(
    rule: chunks.ByIds, op: OpDef, data: da.Array, *grouping: da.Array, **options: Option
) -> Sequence[da.Array]:
    ids = _find_ids(data.shape[normalize_axis(options.get("axis", 0), data.ndim)], *grouping)
    return apply(find_op(rule.name), tuple(options.items()), [data, ids, len(grouping[0]) - 1])


@_apply_rule.register
def _(
    rule: chunks.Products, op: OpDef, data: da.Array, matrices: da.Array, *grouping: da.Array
) -> Sequence[da.Array]:
    # This finds a wrong type or rank now.
    rule.finish(_get_empty(matrices), _get_empty(data), _get_empty(grouping[-1]))
    ids = grouping[0] if op is MATMUL.by_ids else _find_ids(data.shape[0], *grouping)
    if op is not MATMUL.by_ids and len(grouping[0]) != len(matrices) + 1:
        raise ValueError("matrices must have a matrix for each of the Segments")
    whole = matrices.rechunk(-1).to_delayed(optimize_graph=False).item()
    lengths = max(data.chunks[0], ids.chunks[0], key=len)
    pieces = [
        _adopt(_delay(rule.finish, whole, *block), (length, matrices.shape[2]), data.dtype)
        for block, length in zip(_get_blocks(data=data, segment_ids=ids), lengths, strict=True)
    ]
    return [da.concatenate(pieces, allow_unknown_chunksizes=True)]


def _move_to_front(data: da.Array, ids: da.Array, axis: int) -> tuple[da.Array, int]:
    first = axis and normalize_axis(axis, data.ndim, ids.ndim)
    moved = range(ids.ndim)
    return moveaxis(data, [first + dim for dim in moved], moved) if first else data, first


@_apply_rule.register
def _(
    rule: chunks.Reduction,
    op: OpDef,
    data: da.Array,
    ids: da.Array,
    count: object,
    axis: int = 0,
    **options: Option,
) -> Sequence[da.Array]:
    data, first = _move_to_front(data, ids, axis)
    (data, ids), count = _flatten(data, ids), _get_count(count, "num_segments")
    # This also finds a wrong type now.
    (empty,) = op.run(_get_empty(data), _get_empty(ids), 1, **options)
    parts = [_delay(rule.start, *block, count) for block in _get_blocks(data=data, segment_ids=ids)]
    result = _delay(rule.finish, _merge_tree(rule.merge, parts), empty, options)
    return [moveaxis(_adopt(result, (count, *data.shape[1:]), empty.dtype), 0, first)]


@_apply_rule.register
def _(
    rule: chunks.Softmax, op: OpDef, data: da.Array, ids: da.Array, count: object, axis: int = 0
) -> Sequence[da.Array]:
    data, first = _move_to_front(data, ids, axis)
    (rows, flat), count = _flatten(data, ids), _get_count(count, "num_segments")
    op.run(_get_empty(rows), _get_empty(flat), 0)
    blocks = _get_blocks(data=rows, segment_ids=flat)
    parts = [_delay(rule.totals.start, *block, count) for block in blocks]
    whole = _merge_tree(rule.totals.merge, parts)
    lengths = max(rows.chunks[0], flat.chunks[0], key=len)
    pieces = [
        _adopt(_delay(rule.finish, whole, *block), (length, *rows.shape[1:]), rows.dtype)
        for block, length in zip(blocks, lengths, strict=True)
    ]
    result = da.concatenate(pieces, allow_unknown_chunksizes=True)
    result = result if ids.ndim == 1 else result.reshape(data.shape)
    return [moveaxis(result, range(ids.ndim), [first + dim for dim in range(ids.ndim)])]


@_apply_rule.register
def _(
    rule: chunks.Join,
    op: OpDef,
    inputs: da.Array,
    ids: da.Array,
    count: object,
    separator: bytes = b"",
) -> Sequence[da.Array]:
    (inputs, ids), count = _flatten(inputs, ids), _get_count(count, "num_segments")
    op.run(_get_empty(inputs), _get_empty(ids), 0, separator=separator)
    blocks = _get_blocks(inputs=inputs, segment_ids=ids)
    parts = [_delay(rule.start, *block, count, separator) for block in blocks]
    total = _merge_tree(partial(rule.merge, separator), parts)
    # The width of S or U would have to be known beforehand.
    dtype = inputs.dtype if inputs.dtype.kind == "T" else np.dtype(object)
    result = _delay(rule.finish, total, count, inputs.dtype.kind == "S", dtype)
    return [_adopt(result, (count, *inputs.shape[1:]), dtype)]


@_apply_rule.register
def _(
    rule: chunks.Scatter, op: OpDef, ref: da.Array, indices: da.Array, updates: da.Array, **_: bool
) -> Sequence[da.Array]:
    """A new array, in the chunks of `ref`. Each of those has a tree of its own."""
    if ref.ndim == 0 or np.isnan(ref.size):
        raise ValueError(f"ref must have rows, and a known shape, but has the shape {ref.shape}")
    if updates.ndim == 0:
        indices = indices.reshape(indices.size) if indices.ndim != 1 else indices
        blocks = [(updates, *block) for block in _get_blocks(indices=indices)]
        example = np.zeros((), updates.dtype)
    else:
        updates, indices = _flatten(updates, indices)
        blocks, example = _get_blocks(updates=updates, indices=indices), _get_empty(updates)
    op.run(_get_empty(ref), _get_empty(indices), example)
    parts = [_delay(rule.start, ref.shape, *block) for block in blocks]

    pieces, first = [], 0
    for (block,), length in zip(_get_blocks(ref=ref), ref.chunks[0], strict=True):
        own = [_delay(chunks.Rows.take, part, first, first + length) for part in parts]
        updated = _delay(rule.finish, block, _merge_tree(rule.merge, own))
        pieces.append(_adopt(updated, (length, *ref.shape[1:]), ref.dtype))
        first += length
    return [da.concatenate(pieces)]


def _expect_matrix(indices: da.Array) -> None:
    if indices.ndim != 2:
        raise ValueError(f"indices must be a matrix, but has rank {indices.ndim}")


@_apply_rule.register
def _(
    rule: chunks.Bincount,
    op: OpDef,
    indices: da.Array,
    values: da.Array,
    shape: da.Array,
    size: object,
    *weights: da.Array,
    binary_output: bool = False,
    **_: bool,
) -> Sequence[da.Array]:
    _expect_matrix(indices)
    shape, size = shape.compute(), _get_count(size, "size")
    (example,) = op.run(
        _get_empty(indices), _get_empty(values), shape, 0, *map(_get_empty, weights)
    )
    given = {"weights": weights[0]} if weights and weights[0].shape != (0,) else {}
    blocks = _get_blocks(indices=indices, values=values, **given)
    parts = [_delay(rule.start, shape, size, binary_output, *block) for block in blocks]
    total = _merge_tree(np.maximum if binary_output else np.add, parts)
    result = _delay(np.asarray, total, example.dtype)
    return [_adopt(result, (*example.shape[:-1], size), example.dtype)]


@_apply_rule.register
def _(
    rule: chunks.Split,
    op: OpDef,
    dim: int,
    indices: da.Array,
    values: da.Array,
    shape: da.Array,
    num_split: int,
) -> Sequence[da.Array]:
    """Each slice has a chunk, of unknown length, for each chunk of the input."""
    _expect_matrix(indices)
    shape = shape.compute()
    examples = op.run(dim, _get_empty(indices), _get_empty(values), shape, num_split=num_split)
    blocks = _get_blocks(indices=indices, values=values)
    parts = [_delay(rule.start, dim, *block, shape, num_split) for block in blocks]
    slices = [
        da.concatenate(
            [_adopt(part[number], (np.nan, *like.shape[1:]), like.dtype) for part in parts],
            allow_unknown_chunksizes=True,
        )
        for number, like in enumerate([indices] * num_split + [values] * num_split)
    ]
    return [*slices, *(da.from_array(each, chunks=-1) for each in examples[2 * num_split :])]
