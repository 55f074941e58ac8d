"""The ids that an indexing op has, however it is spelt."""

from collections.abc import Sequence

import torch
from torch.fx import Node

from segops._frameworks.torch.backend.sparse import LOOK_UP
from segops._frameworks.torch.backend.steps import (
    Ids,
    Left,
    are_equal,
    get_input,
    get_original_op,
    get_tensor,
)
from segops._frameworks.torch.backend.views import RESHAPES

aten = torch.ops.aten

TYPES = torch.int32, torch.int64
REPEATS = {aten.expand.default, aten.repeat.default, aten.clone.default}

# Inductor has rewritten these as `index` and `index_put`, which unlike them take negative ids.
_STRICT = {aten.index_select, aten.index_add, aten.index_reduce, aten._embedding_bag}
_STRICT |= {aten._embedding_bag_forward_only, aten._embedding_bag_backward}

_LOOKUPS = {aten.embedding, aten.embedding_dense_backward, aten._embedding_bag_backward}
_LOOKUPS.add(LOOK_UP.overloadpacket)  # type: ignore[attr-defined]


def is_lookup(node: Node) -> bool:
    """Whether it is a part of an embedding, or of its gradient."""
    return get_original_op(node) in _LOOKUPS


def has_wrapping_ids(node: Node) -> bool:
    """For an `index` or an `index_put`."""
    return get_original_op(node) not in _STRICT


def read_subscript(node: Node, indices: Sequence[Node | None]) -> Ids:
    """For `x[:, ids]`."""
    given = [(axis, each) for axis, each in enumerate(indices) if each is not None]
    if len(given) != 1:
        raise Left("it has ids for several dimensions")
    ((axis, ids),) = given
    if get_tensor(ids).dtype not in TYPES or not get_tensor(ids).ndim:
        raise Left("its index is a mask or a single number")
    return Ids(ids, axis, has_wrapping_ids(node))


def _is_vector_along(node: Node, axis: int) -> bool:
    tensor = get_tensor(node)
    return are_equal([tensor.numel()], [tensor.shape[axis]])


def read_broadcast(index: Node, dim: int, *others: Node) -> Ids:
    """For an index with an id for each element, as `gather` has. `others` must have its sizes,
    but for that of `dim`."""
    shape = get_tensor(index).shape
    if not shape or any(get_tensor(each).ndim != len(shape) for each in others):
        raise Left("it indexes a single number")
    axis = dim % len(shape)
    for own in (get_tensor(each).shape for each in others):
        if not are_equal(own[:axis] + own[axis + 1 :], shape[:axis] + shape[axis + 1 :]):
            raise Left("its index covers only part of each row")
    # Counted from the end, an axis keeps its number through a broadcast.
    last = axis - len(shape)
    while not _is_vector_along(index, last):
        source = get_tensor(get_input(index)).shape if index.target in REPEATS else ()
        if len(source) < -last or not are_equal([source[last]], [shape[axis]]):
            raise Left("its index may vary along a row")
        index = get_input(index)
    while index.target in RESHAPES and get_tensor(index).ndim != 1:
        index = get_input(index)
    return Ids(index, axis, is_flat=True)
