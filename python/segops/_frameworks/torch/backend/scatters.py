"""Sinks that combine rows by ids, into a copy of `base`."""

import math
from collections.abc import Sequence

import torch
from torch.fx import Node

from segops._core.types import FLOATS, Type
from segops._frameworks.torch.backend.ids import read_broadcast, read_subscript
from segops._frameworks.torch.backend.steps import (
    Ids,
    Left,
    Reader,
    Step,
    Writer,
    are_equal,
    estimate,
    get_input,
    get_tensor,
    get_type,
)
from segops._frameworks.torch.backend.views import find_constant
from segops._tracing.symbols import Symbol

aten = torch.ops.aten

# With more rows than this for each item, Inductor gains more by updating `base` in place.
_MOST_ROWS_PER_ITEM = 4


def _make_step(
    node: Node,
    ids: Ids,
    source: Node,
    kind: str = "sum",
    include_self: bool = True,
) -> Step:
    base, element = get_input(node), get_type(node)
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

    def write(writer: Writer) -> Symbol:
        rows = writer.compute(source)
        groups = writer.group(ids, writer.get_sizes(node))
        if kind == "sum" and constant == 0:
            return groups.reduce(kind, rows)
        if constant in fills and not include_self:
            return groups.reduce(kind, rows, float(constant))
        return groups.combine(writer.compute(base), kind, rows, include_self)

    is_exact, movable = kind in ("amax", "amin"), None if kind == "prod" else ids
    return Step("segments", [source], write, is_exact, ids.estimate_count(), ids=movable)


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


READERS: dict[object, Reader] = {
    **dict.fromkeys([aten.scatter_add.default, aten.scatter_reduce.two], _read_scatter),
    **dict.fromkeys([aten.index_add.default, aten.index_reduce.default], _read_index_reduce),
    **dict.fromkeys([aten.index_put.default, aten._unsafe_index_put.default], _read_put),
}
