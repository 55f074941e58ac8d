"""PyTorch's functions that gather and scatter along one dimension."""

from collections.abc import Sequence

from segops._core.sizes import Size, product
from segops._core.types import FLOATS, INTEGERS, Type
from segops._frameworks.spellings.common import Table
from segops._tracing import indexing, pointwise, shapes
from segops._tracing.scatters import Groups, check_range, number_elements
from segops._tracing.scope import get_scope, refuse
from segops._tracing.symbols import (
    Integer,
    Symbol,
    Traced,
    get_value,
    lift,
    to_axis,
    wrap_size,
)

_KINDS = "sum", "prod", "mean", "amax", "amin"


def _with_rank(x: Traced) -> Symbol:
    """PyTorch takes a tensor of rank 0 for a vector here."""
    return lift(x) if get_value(x).rank else shapes.flatten(x)


def _to_vector(index: Traced) -> Symbol:
    if get_value(index).rank > 1 or get_value(index).element not in INTEGERS:
        raise IndexError(
            f"the index must be a vector of integers, but is a {get_value(index).type}"
        )
    return shapes.flatten(index)


def _cut_to(x: Symbol, sizes: Sequence[Size], skipped: int | None = None) -> Symbol:
    """The start of each dimension."""
    for dim, (size, own) in enumerate(zip(sizes, get_value(x).sizes, strict=True)):
        if dim != skipped and not get_scope().decide(size, "==", own):
            shapes.require_at_least(own, size, "the index is larger than the tensor")
            x = indexing.index_axis(x, dim, slice(wrap_size(size)))
    return x


def _find_vector(index: Symbol, axis: int, sizes: Sequence[Size]) -> Symbol | None:
    """The ids of whole rows of a tensor of `sizes`, if `index` only repeats those. Or else None."""
    source, own = index.repeated, index.value.sizes
    while source is not None and source.repeated is not None:
        source = source.repeated
    repeated = own if source is None else (1,) * (len(own) - source.value.rank) + source.value.sizes
    is_whole = all(
        get_scope().decide(own[dim], "==", repeated[dim] if dim == axis else sizes[dim])
        and (dim == axis or repeated[dim] == 1)
        for dim in range(len(own))
    )
    return shapes.flatten(index if source is None else source) if is_whole else None


def _find_places(index: Symbol, axis: int, sizes: Sequence[Size]) -> Symbol:
    """Where the elements that `index` names are, in a flattened tensor of `sizes`."""
    check_range(index, sizes[axis], wraps=False)
    firsts = _cut_to(
        number_elements([*sizes[:axis], 1, *sizes[axis + 1 :]]), index.value.sizes, axis
    )
    stride = wrap_size(product(sizes[axis + 1 :]))
    inner = pointwise.apply_operator("maximum", stride, 1)
    before, after = firsts // inner, firsts % inner
    return (before * wrap_size(sizes[axis]) + pointwise.cast(index, Type.int64)) * stride + after


def _prepare(x: Traced, axis: Integer, index: Traced) -> tuple[Symbol, int, Symbol]:
    x, index = _with_rank(x), _with_rank(index)
    if index.value.element not in INTEGERS:
        raise TypeError(f"the index must hold integers, but is a {index.value.type}")
    if index.value.rank != x.value.rank:
        raise ValueError("the index must have as many dimensions as the tensor")
    return x, to_axis(axis, x.value.rank), index


def _gather(x: Traced, axis: Integer, index: Traced) -> Symbol:
    shape = get_value(index).sizes
    if get_value(index).rank != get_value(x).rank and wrap_size(product(shape)) == 0:
        return shapes.full(shape, 0, get_value(x).element)
    x, dim, index = _prepare(x, axis, index)
    if (ids := _find_vector(index, dim, x.value.sizes)) is not None:
        return shapes.reshape(indexing.take(x, ids, dim, mode=None), shape)
    places = _find_places(index, dim, x.value.sizes)
    return shapes.reshape(indexing.take(shapes.flatten(x), places, 0, mode=None), shape)


def _combine(x: Symbol, dim: int, ids: Traced, rows: Traced, kind: str, includes: bool) -> Symbol:
    element = x.value.element
    if get_value(rows).element is not element:
        raise TypeError(f"the source must hold {element.name}, but is a {get_value(rows).type}")
    if kind not in _KINDS:
        raise ValueError(f"reduce must be one of {', '.join(_KINDS)}, but is {kind!r}")
    if element is Type.bool or (kind == "mean" and element not in FLOATS):
        refuse(f"a scattered {kind} of {element.name}")
    groups = Groups(ids, False, x.value.sizes, dim)
    if kind not in ("amax", "amin") or element not in FLOATS:
        return groups.combine(x, kind, rows, includes)
    # An element of `x` that equals the extreme takes a share of its gradient. It does so even if it
    # is not included, and that share is then lost.
    if not includes:
        extremes = shapes.detach(groups.combine(x, kind, rows, False))
        worst = float("-inf" if kind == "amax" else "inf")
        rivals = pointwise.where(extremes == x, extremes, worst)
        return pointwise.where(groups.count_items() > 0, groups.reduce_from(rivals, kind, rows), x)
    return groups.reduce_from(x, kind, rows)


def _scatter_reduce(
    x: Traced, axis: Integer, index: Traced, src: Traced, reduce: str, *, include_self: bool = True
) -> Symbol:
    shape = get_value(x).sizes
    (x, dim, index), src = _prepare(x, axis, index), _with_rank(src)
    if src.value.rank != index.value.rank:
        raise ValueError("the index must have as many dimensions as the source")
    src = _cut_to(src, index.value.sizes)
    if (ids := _find_vector(index, dim, x.value.sizes)) is None:
        places = _find_places(index, dim, x.value.sizes)
        x, dim, ids, src = shapes.flatten(x), 0, shapes.flatten(places), shapes.flatten(src)
    return shapes.copy(shapes.reshape(_combine(x, dim, ids, src, reduce, include_self), shape))


def _index_reduce(
    x: Traced,
    axis: Integer,
    index: Traced,
    source: Traced,
    reduce: str,
    *,
    include_self: bool = True,
) -> Symbol:
    shape, (x, source), ids = get_value(x).sizes, map(_with_rank, (x, source)), _to_vector(index)
    dim, message = to_axis(axis, x.value.rank), "the source does not fit the tensor and the index"
    expected = [*x.value.sizes[:dim], *ids.value.sizes, *x.value.sizes[dim + 1 :]]
    shapes.require_equal(source.value.rank, len(expected), message)
    for size, own in zip(expected, source.value.sizes, strict=True):
        shapes.require_equal(own, size, message)
    return shapes.copy(shapes.reshape(_combine(x, dim, ids, source, reduce, include_self), shape))


def _index_add(
    x: Traced, axis: Integer, index: Traced, source: Traced, *, alpha: Traced = 1
) -> Symbol:
    if type(alpha) is not int or alpha != 1:
        source = pointwise.cast(lift(source) * alpha, get_value(source).element)
    return _index_reduce(x, axis, index, source, "sum")


def _index_select(x: Traced, axis: Integer, index: Traced) -> Symbol:
    rows = indexing.take(_with_rank(x), _to_vector(index), axis, mode=None)
    return rows if get_value(x).rank else shapes.reshape(rows, ())


INDEXING: Table = {
    "gather": _gather,
    "index_add": _index_add,
    "index_reduce": _index_reduce,
    "index_select": _index_select,
    "scatter_add": lambda x, axis, index, src: _scatter_reduce(x, axis, index, src, "sum"),
    "scatter_reduce": _scatter_reduce,
}
