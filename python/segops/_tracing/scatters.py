"""Assignment to elements, and combining rows into a copy of an array."""

import math
from collections.abc import Sequence

from segops._core.sizes import Size, product
from segops._core.types import FLOATS, HALVES, INTEGERS, Type
from segops._ops import segments
from segops._ops.indexing import SCATTER_UPDATE
from segops._ops.record import Options
from segops._tracing import indexing, pointwise, shapes, trace
from segops._tracing.scalars import Scalar
from segops._tracing.scope import get_scope, refuse
from segops._tracing.symbols import (
    Key,
    Symbol,
    Traced,
    get_value,
    lift_array,
    wrap,
    wrap_size,
)

_OPS = {"sum": segments.SUM, "prod": segments.PROD, "mean": segments.MEAN}
_OPS |= {"amax": segments.MAX, "amin": segments.MIN}
_UFUNCS = {"sum": "add", "amax": "maximum", "amin": "minimum"}


def check_range(ids: Traced, bound: Size, wraps: bool) -> None:
    """By a gather of rows that have no elements."""
    nothing = wrap(get_scope().builder.empty(Type.int8, [bound, 0]))
    indexing.take(nothing, ids, 0, "wrap" if wraps else None)


def _count_from_start(ids: Traced, bound: Size) -> Symbol:
    """For ids of which negative ones count from the end."""
    count = get_scope().builder.index(bound)

    def rule(i: Scalar) -> Scalar:
        size = Scalar(i.body, i.body.write(f"arith.index_cast {count} : index to i64"), i.element)
        return (i + size).where(i < 0, i)

    return pointwise.emit(rule, [ids], [Type.int64], Type.int64)


def _fill_with(fill: float | None) -> Options:
    return (("fill_value", None if fill is None else repr(fill)),)


class Groups:
    """Ids along `axis` of an array of `sizes`. A bad one is an error, and not dropped."""

    def __init__(self, ids: Traced, wraps: bool, sizes: Sequence[Size], axis: int) -> None:
        self.axis, self.rank, self.count = axis, len(sizes), wrap_size(sizes[axis])
        check_range(ids, sizes[axis], wraps)
        self.ids = _count_from_start(ids, sizes[axis]) if wraps else ids
        self.item_sizes = [*sizes[:axis], *get_value(ids).sizes, *sizes[axis + 1 :]]

    def _reduce(self, kind: str, rows: Traced, ids: Traced, fill: float | None) -> Symbol:
        options = ("axis", self.axis), *_fill_with(fill)
        return trace.apply(_OPS[kind].by_ids, options, (rows, ids, self.count))[0]

    def reduce(self, kind: str, rows: Traced, fill: float | None = None) -> Symbol:
        return self._reduce(kind, shapes.broadcast_to(rows, self.item_sizes), self.ids, fill)

    def reduce_from(self, base: Traced, kind: str, rows: Traced) -> Symbol:
        """With each row of `base` as the first item of its segment. The rows are stored."""
        last = self.axis + get_value(self.ids).rank - 1
        rows = shapes.broadcast_to(rows, self.item_sizes)
        rows = shapes.flatten(rows, self.axis, last) if last >= self.axis else rows
        ids = pointwise.cast(shapes.flatten(self.ids), Type.int64)
        ids = shapes.concatenate([shapes.arange(0, self.count, 1), ids])
        return self._reduce(kind, shapes.concatenate([base, rows], self.axis), ids, None)

    def count_items(self) -> Symbol:
        """In a shape that broadcasts to the result's."""
        ones = shapes.full(get_value(self.ids).sizes, 1, Type.int64)
        (counts,) = trace.apply(segments.SUM.by_ids, (), [ones, self.ids, self.count])
        return shapes.expand_dims(counts, list(range(1, self.rank - self.axis)))

    def combine(self, base: Traced, kind: str, rows: Traced, includes_base: bool) -> Symbol:
        """`base`, with the "sum", "prod", "mean", "amax" or "amin" of each row's items."""
        element = get_value(base).element
        if not includes_base:
            return pointwise.where(self.count_items() > 0, self.reduce(kind, rows), base)
        if kind == "prod":
            # The items alone may overflow where a product that starts from `base` does not.
            return self.reduce_from(base, kind, rows)
        if element in HALVES and kind in ("sum", "mean"):
            # So may a sum of halves.
            wide = [pointwise.cast(each, Type.float32) for each in (base, rows)]
            return pointwise.cast(self.combine(wide[0], kind, wide[1], True), element)
        if kind == "mean":
            return self.combine(base, "sum", rows, True) / (self.count_items() + 1)
        fill = {"amax": -math.inf, "amin": math.inf}.get(kind) if element in FLOATS else None
        return pointwise.apply_ufunc(_UFUNCS[kind], base, self.reduce(kind, rows, fill))


class OrderedGroups(Groups):
    """For rows that come in the order of their groups. It takes no product from a base."""

    def __init__(self, offsets: Symbol, num_items: Size, sizes: Sequence[Size]) -> None:
        self.offsets, self.rank = offsets, len(sizes)
        self.item_sizes = [num_items, *sizes[1:]]

    def reduce(self, kind: str, rows: Traced, fill: float | None = None) -> Symbol:
        operands = shapes.broadcast_to(rows, self.item_sizes), self.offsets
        return trace.apply(_OPS[kind].by_offsets, _fill_with(fill), operands)[0]

    def count_items(self) -> Symbol:
        ends, starts = (indexing.get_item(self.offsets, x) for x in (slice(1, None), slice(-1)))
        return shapes.expand_dims(ends - starts, list(range(1, self.rank)))


def number_elements(sizes: Sequence[Size]) -> Symbol:
    """The position of each element, among those of a flattened array."""
    return shapes.reshape(shapes.arange(0, wrap_size(product(sizes)), 1), sizes)


def _overwrite(x: Traced, ids: Traced, rows: Traced) -> Symbol:
    operands = [get_value(each) for each in (x, ids, rows)]
    return wrap(SCATTER_UPDATE.emit(get_scope().builder, operands, ())[0])


def _fit(value: Traced, element: Type, sizes: Sequence[Size]) -> Symbol:
    """An assigned value may have more dimensions than its place, if they are of size 1."""
    if isinstance(value, Symbol) and value.value.rank > len(sizes):
        value = shapes.squeeze(value, list(range(value.value.rank - len(sizes))), is_strict=True)
    return shapes.full(sizes, value, element)


def set_item(x: Symbol, key: Key, value: Traced) -> None:
    """Of repeated ids, the last wins."""
    if not x.is_mutable or x.owner == "outside":
        refuse("assignment to an array that is immutable or from outside")
    element, sizes = x.value.element, x.value.sizes
    value = lift_array(value)
    is_basic = isinstance(key, tuple | slice) or key is None or key is ...
    index = None if is_basic or indexing.is_empty_list(key) else get_value(key)
    if index is not None and index.element in INTEGERS and index.element not in x.masks and sizes:
        check_range(wrap(index), sizes[0], wraps=True)
        rows = _fit(value, element, index.sizes + sizes[1:])
        x.assign(_overwrite(x, _count_from_start(wrap(index), sizes[0]), rows).value)
        return

    places = indexing.get_item(number_elements(sizes), key)
    flat = _overwrite(shapes.flatten(x), places, _fit(value, element, places.value.sizes))
    result = shapes.reshape(flat, sizes)
    if x.owner == "caller":
        if not sizes:
            refuse("assignment to an argument of rank 0")
        # Only a scatter updates an argument in place.
        result = _overwrite(x, shapes.arange(0, wrap_size(sizes[0]), 1), result)
    x.assign(result.value)
