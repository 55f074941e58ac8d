"""`x[key]`, and the functions that come down to it."""

import operator
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from segops._core import tensors
from segops._core.builder import Value
from segops._core.sizes import Size, combine
from segops._core.types import Type
from segops._ops.indexing import GATHER
from segops._tracing import shapes
from segops._tracing.scope import get_scope, refuse
from segops._tracing.symbols import (
    Integer,
    Key,
    Part,
    Symbol,
    Traced,
    get_value,
    lift,
    to_axis,
    to_size,
    wrap,
    wrap_size,
)

_MASK = "indexing by a mask, whose result's size depends on data; use where"


def _is_integer(part: Part) -> bool:
    if isinstance(part, Symbol):
        return part.formula is not None
    return isinstance(part, int | np.integer) and not isinstance(part, bool)


def _take_element(dim: int, index: Size, value: Value) -> Value:
    scope, builder, size = get_scope(), get_scope().builder, value.sizes[dim]
    position = combine("wrap", index, size)
    is_below = scope.decide(position, "<", 0, is_limit=True)
    if is_below or scope.decide(position, "<", size, is_limit=True) is False:
        found = scope.find_example(index), dim, scope.find_example(size)
        raise IndexError("index {} is out of bounds for axis {} with size {}".format(*found))
    for low, high in [(0, position), (combine("add", position, 1), size)]:
        builder.require(low, "sle", high, "an index is out of bounds")
    part = tensors.take_slice(builder, value, dim, position, 1)
    return tensors.reshape(builder, part, value.sizes[:dim] + value.sizes[dim + 1 :])


def _find_bound(bound: Integer | None, size: Size, lowest: int, default: Size) -> Size:
    """A slice's start or stop, from `lowest` up to `size + lowest`."""
    if bound is None:
        return default
    index = to_size(bound, "a slice's bound")
    if index == size and lowest == 0:
        return size
    position = combine("wrap", index, size)
    if not isinstance(index, int) or index < 0:
        position = combine("maximum", position, lowest)
    if isinstance(index, int) and index <= lowest:
        return position
    return combine("minimum", position, combine("add", size, lowest))


def _take_slice(dim: int, part: slice, value: Value) -> Value:
    builder, size = get_scope().builder, value.sizes[dim]
    step = 1 if part.step is None else operator.index(part.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    if step > 0:
        start, stop = _find_bound(part.start, size, 0, 0), _find_bound(part.stop, size, 0, size)
        if (start, stop, step) == (0, size, 1):
            return value
        length = shapes.count_steps(combine("subtract", stop, start), step)
        return tensors.take_slice(builder, value, dim, start, length, step)
    start = _find_bound(part.start, size, -1, combine("subtract", size, 1))
    length = shapes.count_steps(
        combine("subtract", start, _find_bound(part.stop, size, -1, -1)), step
    )
    positions = tensors.count_from(builder, start, step, length)
    return GATHER.emit(builder, [value, positions], (("axis", dim),))[0]


def is_empty_list(key: object) -> bool:
    return isinstance(key, list | tuple) and not key


def take(x: Traced, ids: Part, axis: Integer, mode: str | None = "wrap") -> Symbol:
    """Negative ids count from the end, unless `mode` is None."""
    if is_empty_list(ids):
        ids = np.zeros(0, np.int64)
    params, indices = get_value(x), get_value(ids)
    if indices.element is Type.bool:
        refuse(_MASK)
    options = ("axis", to_axis(axis, params.rank)), ("mode", mode)
    return lift(x).pass_weakness(
        wrap(GATHER.emit(get_scope().builder, [params, indices], options)[0])
    )


def _expand_key(key: Key, rank: int) -> list[Part]:
    """One part for each axis, besides the new ones."""
    parts: list[Part] = list(key) if isinstance(key, tuple) else [key]
    gaps = [at for at, part in enumerate(parts) if part is ...]
    count = sum(part is not None and part is not ... for part in parts)
    if len(gaps) > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if count > rank:
        raise IndexError(f"too many indices: the array has rank {rank}, but {count} were given")
    at = gaps[0] if gaps else len(parts)
    return [*parts[:at], *[slice(None)] * (rank - count), *parts[at + 1 :]]


def _parts_picks(key: Key) -> bool:
    """Whether `...` stands between an integer and an array. It parts them even if it is no axis."""
    parts = key if isinstance(key, tuple) else ()
    kinds = "".join(
        "." if x is ... else ":" if x is None or isinstance(x, slice) else "i" for x in parts
    )
    return "i.i" in kinds


def get_item(x: Traced, key: Key) -> Symbol:
    result = lift(x).make_view(lambda value: value)
    parts = _expand_key(key, result.value.rank)
    picks = [at for at, part in enumerate(parts) if not (part is None or isinstance(part, slice))]
    arrays = [at for at in picks if not _is_integer(parts[at])]
    if len(arrays) > 1:
        refuse("indexing by more than one array")

    dim = axis = 0
    for at, part in enumerate(parts):
        if part is None:
            result = shapes.expand_dims(result, dim)
        elif isinstance(part, slice):
            result = result.make_view(partial(_take_slice, dim, part))
        elif at in arrays:
            axis = dim
        else:
            result = result.make_view(partial(_take_element, dim, to_size(part, "an index")))
            dim -= 1
        dim += 1
    if not arrays:
        return result
    if not is_empty_list(parts[arrays[0]]) and get_value(parts[arrays[0]]).element in result.masks:
        refuse(_MASK)
    if result.puts_ids_first and (picks[-1] - picks[0] >= len(picks) or _parts_picks(key)):
        result, axis = shapes.move_axis(result, axis, 0), 0
    return take(result, parts[arrays[0]], axis)


def index_axis(x: Traced, axis: Integer, part: Part) -> Symbol:
    return get_item(x, (*[slice(None)] * to_axis(axis, get_value(x).rank), part))


def get_length(x: Traced, axis: Integer = 0) -> int:
    value = get_value(x)
    return get_scope().pin(value.sizes[to_axis(axis, value.rank)])


def cut(x: Traced, axis: Integer, bounds: Sequence[Integer]) -> list[Symbol]:
    """The slices before, between and after `bounds`."""
    return [index_axis(x, axis, slice(*each)) for each in pairwise([None, *bounds, None])]


def split_into_lengths(
    x: Traced, lengths: Integer | Sequence[int], axis: Integer
) -> tuple[Symbol, ...]:
    """Given all the lengths, or that of each but the last."""
    if not isinstance(lengths, Sequence):
        step = operator.index(lengths)
        return tuple(cut(x, axis, range(step, get_length(x, axis), step)))
    value, ends = get_value(x), list(accumulate(lengths))
    size = value.sizes[to_axis(axis, value.rank)]
    shapes.require_equal(
        to_size(ends[-1], "a length"), size, "the lengths do not add up to the size"
    )
    return tuple(cut(x, axis, ends[:-1]))


def split_evenly(x: Traced, parts: Integer | Sequence[Integer], axis: Integer) -> list[Symbol]:
    """Given where to cut, or into how many."""
    if isinstance(parts, Sequence | np.ndarray):
        return cut(x, axis, list(parts))
    value, count = get_value(x), operator.index(parts)
    size = value.sizes[to_axis(axis, value.rank)]
    length = combine("floor_divide", size, count)
    shapes.require_equal(
        combine("multiply", length, count), size, "the split is not into equal parts"
    )
    return cut(x, axis, [wrap_size(combine("multiply", length, n)) for n in range(1, count)])


def unbind(x: Traced, axis: Integer = 0) -> tuple[Symbol, ...]:
    return tuple(index_axis(x, axis, each) for each in range(get_length(x, axis)))
