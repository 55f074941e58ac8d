"""Checking the ids of what is left. Inductor ends the process on a bad id in a parallel loop."""

from collections.abc import Iterator
from typing import cast

import torch
from torch.fx import Graph, Node

from segops._frameworks.torch.backend.ids import TYPES, has_wrapping_ids
from segops._frameworks.torch.backend.rewriting import replace
from segops._frameworks.torch.backend.steps import (
    Left,
    Region,
    Step,
    Writer,
    get_input,
    get_tensor,
    get_type,
    insert_before,
    require_plain,
)
from segops._tracing import shapes
from segops._tracing.scatters import check_range
from segops._tracing.symbols import Symbol

aten = torch.ops.aten

_ALONG_DIM = aten.gather, aten.scatter, aten.scatter_add, aten.scatter_reduce


def _get_op(node: Node) -> object:
    return getattr(node.target, "overloadpacket", None)


def _find_ids(node: Node) -> Iterator[tuple[Node, int, bool]]:
    """Each index, the dimension of the first operand that it is for, and whether it wraps."""
    op = _get_op(node)
    if op is aten.embedding:
        yield get_input(node, 1), 0, False
    elif op in _ALONG_DIM and get_tensor(get_input(node)).ndim:
        yield get_input(node, 2), cast(int, node.args[1]), False
    elif op in (aten.index, aten.index_put):
        given = [
            (dim, ids)
            for dim, ids in enumerate(cast(list[Node | None], node.args[1]))
            if ids is not None
        ]
        if all(get_tensor(ids).dtype in TYPES for _, ids in given):
            yield from ((ids, dim, has_wrapping_ids(node)) for dim, ids in given)


def _set_index(node: Node, dim: int, index: Node) -> None:
    if isinstance(indices := node.args[1], list | tuple):
        node.update_arg(1, [*indices[:dim], index, *indices[dim + 1 :]])
    else:
        node.update_arg(2 if _get_op(node) in _ALONG_DIM else 1, index)


def _insert_check(user: Node, ids: Node, dim: int, wraps: bool) -> Node:
    """`ids` plus a 0 that exists only if all are in range. Unlike a copy, that costs no memory."""
    table, old = get_input(user), get_tensor(ids)
    bound = get_tensor(table).shape[dim]

    def write(writer: Writer) -> Symbol:
        check_range(writer.load(ids), writer.get_size(bound), wraps)
        return shapes.full([], 0, get_type(ids))

    if isinstance(bound, torch.SymInt):
        insert_before(user, aten.sym_size.int, (table, dim % get_tensor(table).ndim), bound)
    blank = insert_before(user, aten.new_zeros.default, (ids, []), old.new_zeros([]))
    zero = replace(Region([blank], {blank: Step("view", [], write)}))
    return insert_before(user, aten.add.Tensor, (ids, zero), old + get_tensor(zero))


def guard_ids(graph: Graph) -> None:
    """Wherever they come from: even an `argmax` or an `arange` may be meant for a larger table."""
    checked: dict[tuple[Node, str, bool], Node] = {}
    for node in list(graph.nodes):
        for index, dim, wraps in list(_find_ids(node)):
            is_expanded = index.target is aten.expand.default
            ids = get_input(index) if is_expanded else index
            key = ids, str(get_tensor(get_input(node)).shape[dim]), wraps
            try:
                require_plain(ids)
                safe = checked[key] = checked.get(key) or _insert_check(node, ids, dim, wraps)
            except Left:
                continue
            if is_expanded:
                wide = get_tensor(safe).expand(get_tensor(index).shape)
                safe = insert_before(node, aten.expand.default, (safe, *index.args[1:]), wide)
            _set_index(node, dim, safe)
