"""Sinks that combine rows by ids, into a copy of `base`."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.fx import Node

from segops._core.sizes import Size
from segops._core.types import FLOATS, Type
from segops._frameworks.torch.backend.ids import Ids, check_range, read_broadcast, read_subscript
from segops._frameworks.torch.backend.steps import (
    Left,
    Reader,
    Step,
    Writer,
    are_equal,
    estimate,
    get_tensor,
    get_type,
)
from segops._frameworks.torch.backend.views import find_constant
from segops._ops import segments
from segops._tracing import pointwise, shapes, trace
from segops._tracing.symbols import Traced, get_value, wrap_size

aten = torch.ops.aten

_OPS = {"sum": segments.SUM, "prod": segments.PROD, "mean": segments.MEAN}
_OPS |= {"amax": segments.MAX, "amin": segments.MIN}
_UFUNCS = {"sum": "add", "prod": "multiply", "amax": "maximum", "amin": "minimum"}

# With more rows than this for each item, Inductor gains more by updating `base` in place.
_MOST_ROWS_PER_ITEM = 4


class _Groups:
    """Ids that have been checked as PyTorch would: a segment op alone drops negative ones."""

    def __init__(self, ids: Traced, wraps: bool, sizes: Sequence[Size], axis: int) -> None:
        self.axis, self.rank, self.count = axis, len(sizes), wrap_size(sizes[axis])
        check_range(ids, sizes[axis], wraps)
        self.ids = ids
        if wraps:
            wide = [Type.int64] * 2
            self.ids = pointwise.emit(
                lambda i, n: (i + n).where(i < 0, i), [ids, self.count], wide, Type.int64
            )
        self.item_sizes = [*sizes[:axis], *get_value(ids).sizes, *sizes[axis + 1 :]]

    def reduce(self, kind: str, rows: Traced, fill: float | None = None) -> Traced:
        options = ("axis", self.axis), ("fill_value", None if fill is None else repr(fill))
        operands = shapes.broadcast_to(rows, self.item_sizes), self.ids, self.count
        return trace.apply(_OPS[kind].by_ids, options, operands)[0]

    def count_items(self) -> Traced:
        """In a shape that broadcasts to the result's."""
        ones = shapes.full(get_value(self.ids).sizes, 1, Type.int64)
        (counts,) = trace.apply(segments.SUM.by_ids, (), [ones, self.ids, self.count])
        return shapes.expand_dims(counts, list(range(1, self.rank - self.axis)))


def _combine(groups: _Groups, kind: str, rows: Traced, base: Traced, include_self: bool) -> Traced:
    element = get_value(rows).element
    if not include_self:
        return pointwise.where(groups.count_items() > 0, groups.reduce(kind, rows), base)
    if kind == "mean":
        total = pointwise.apply_ufunc("add", base, groups.reduce("sum", rows))
        return pointwise.cast(total / (groups.count_items() + 1), element)
    fill = {"amax": -math.inf, "amin": math.inf}.get(kind) if element in FLOATS else None
    return pointwise.apply_ufunc(_UFUNCS[kind], base, groups.reduce(kind, rows, fill))


def _make_step(
    node: Node,
    ids: Ids,
    source: Node,
    kind: str = "sum",
    include_self: bool = True,
) -> Step:
    base, element = node.args[0], get_type(node)
    constant, shape = find_constant(base), get_tensor(node).shape
    if element is Type.bool or (kind == "mean" and element not in FLOATS):
        raise Left(f"it is a {kind} of {element.name}")
    if get_type(source) is not element:
        raise Left("its rows are of another type")
    if constant is None and ids.estimate_count() * _MOST_ROWS_PER_ITEM < estimate(
        [shape[ids.axis]]
    ):
        raise Left("it updates a few rows of many")
    # These are the same number in every type that has them.
    fills = (0, 1, math.inf, -math.inf)

    def write(writer: Writer) -> Traced:
        rows = writer.compute(source)
        groups = _Groups(ids.load(writer), ids.wraps, writer.get_sizes(node), ids.axis)
        if kind == "sum" and constant == 0:
            return groups.reduce(kind, rows)
        if constant in fills and not include_self:
            return groups.reduce(kind, rows, float(constant))
        return _combine(groups, kind, rows, writer.load(base), include_self)

    return Step("segments", [source], write, kind in ("amax", "amin"), ids.estimate_count())


def _read_scatter(
    node: Node,
    base: Node,
    dim: int,
    index: Node,
    rows: Node,
    kind: str = "sum",
    include_self: bool = True,
) -> Step:
    if not are_equal(get_tensor(index).shape, get_tensor(rows).shape):
        raise Left("its index covers only part of the rows")
    return _make_step(node, read_broadcast(index, dim, base), rows, kind, include_self)


def _read_index_reduce(
    node: Node,
    base: Node,
    dim: int,
    index: Node,
    rows: Node,
    kind: str = "sum",
    include_self: bool = True,
    alpha: Node | float = 1,
) -> Step:
    rank = get_tensor(base).ndim
    if not rank or get_tensor(rows).ndim != rank or alpha != 1:
        raise Left("it has a single number, or a scale")
    return _make_step(node, Ids(index, dim % rank, is_flat=True), rows, kind, include_self)


def _read_put(
    node: Node, base: Node, indices: Sequence[Node | None], rows: Node, accumulate: bool = False
) -> Step:
    if not accumulate:
        raise Left("it overwrites rows")
    ids = read_subscript(node, indices)
    if get_tensor(rows).ndim >= get_tensor(base).ndim + get_tensor(ids.node).ndim:
        raise Left("its rows have extra dimensions")
    return _make_step(node, ids, rows)


READERS: dict[Any, Reader] = {
    **dict.fromkeys([aten.scatter_add.default, aten.scatter_reduce.two], _read_scatter),
    **dict.fromkeys([aten.index_add.default, aten.index_reduce.default], _read_index_reduce),
    **dict.fromkeys([aten.index_put.default, aten._unsafe_index_put.default], _read_put),
}
