"""Steps that read rows by ids."""

from collections.abc import Sequence

import torch
from torch.fx import Node

from segops._frameworks.torch.backend.ids import read_broadcast, read_subscript
from segops._frameworks.torch.backend.steps import Ids, Reader, Step

aten = torch.ops.aten


def _make_step(table: Node, ids: Ids) -> Step:
    count = ids.estimate_count()
    return Step("gather", [], lambda w: w.gather(table, ids), num_items=count, cost=6, ids=ids)


def _read_index(node: Node, table: Node, indices: Sequence[Node | None]) -> Step:
    return _make_step(table, read_subscript(node, indices))


def _read_gather(_: Node, table: Node, dim: int, index: Node, **__: object) -> Step:
    return _make_step(table, read_broadcast(index, dim, table))


def _read_embedding(_: Node, table: Node, ids: Node, *__: object) -> Step:
    """The other arguments matter only to the gradient."""
    return _make_step(table, Ids(ids, 0))


READERS: dict[object, Reader] = {
    **dict.fromkeys([aten.index.Tensor, aten._unsafe_index.Tensor], _read_index),
    aten.embedding.default: _read_embedding,
    aten.gather.default: _read_gather,
}
