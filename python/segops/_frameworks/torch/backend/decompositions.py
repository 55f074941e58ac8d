"""Embeddings and their gradients, as gathers and segment sums that regions can take."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import statically_known_true

from segops._frameworks.torch import internals
from segops._frameworks.torch.backend.sparse import LOOK_UP, SUM, look_up
from segops._frameworks.torch.backend.steps import is_on_our_device

aten = torch.ops.aten

_MEAN, _MAX = 1, 2


def _can_decompose(like: Tensor, ids: Tensor, mode: int, is_scaled: bool, is_sparse: bool) -> bool:
    """A bag and its gradient must agree on this, since the former then saves nothing."""
    is_empty = any(statically_known_true(size == 0) for size in (like.shape[1], ids.shape[0]))
    is_ours = like.is_cpu if is_sparse else is_on_our_device(like)
    return is_ours and mode != _MAX and not is_scaled and not is_empty


def _close(offsets: Tensor, ids: Tensor) -> Tensor:
    """After `include_last_offset` this adds a bag, of the ids that no other has."""
    return torch.cat([offsets, offsets.new_full([1], ids.shape[0])])


def _count_ids(ids: Tensor, offsets: Tensor, padding: int) -> Tensor:
    """How many each bag has, but at least 1."""
    bounds = _close(offsets, ids)
    if padding >= 0:
        counted = torch.cat([bounds.new_zeros(1), (ids != padding).cumsum(0)])
        bounds = counted[bounds.clamp(0, ids.shape[0])]
    return (bounds[1:] - bounds[:-1]).clamp(min=1)[:, None]


def _find_bags(ids: Tensor, offsets: Tensor) -> Tensor:
    marks = offsets.new_zeros(ids.shape[0] + 1).index_add(0, offsets, torch.ones_like(offsets))
    return marks.cumsum(0)[:-1] - 1


def _spread(
    gradient: Tensor, factors: Tensor | None, ids: Tensor, offsets: Tensor, padding: int
) -> Tensor:
    """The row of each id's bag times `factors`; or zeros for an id that does not count."""
    bags, count = _find_bags(ids, offsets), gradient.shape[0]
    rows = gradient.index_select(0, bags.clamp(max=count - 1))
    rows = rows if factors is None else rows * factors
    if padding < 0 and statically_known_true(count == offsets.shape[0]):
        return rows
    return torch.where(((bags < count) & (ids != padding))[:, None], rows, 0)


def _pool(
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding: int = -1,
) -> object:
    if not _can_decompose(table, ids, mode, scale_grad_by_freq, sparse):
        return NotImplemented
    rows = table.index_select(0, ids)
    rows = rows if weights is None else rows * weights[:, None]
    rows = rows if padding < 0 else torch.where((ids != padding)[:, None], rows, 0)
    sums = aten.segment_reduce(rows, "sum", offsets=_close(offsets, ids), unsafe=True)
    if mode == _MEAN:
        sums = sums / _count_ids(ids, offsets, padding)
    return sums[:-1].clone() if include_last_offset else sums, *(ids.new_empty(0) for _ in range(3))


def _find_gradient_of_table(
    gradient: Tensor,
    ids: Tensor,
    offsets: Tensor,
    _offset2bag: Tensor,
    _bag_size: Tensor,
    _maximum_indices: Tensor,
    num_rows: int,
    scale_grad_by_freq: bool,
    mode: int,
    sparse: bool,
    weights: Tensor | None,
    padding: int = -1,
) -> object:
    if not _can_decompose(gradient, ids, mode, scale_grad_by_freq, sparse):
        return NotImplemented
    if mode == _MEAN:
        gradient = gradient / _count_ids(ids, offsets, padding)[: gradient.shape[0]]
    if sparse:
        bags = _find_bags(ids, offsets)
        kept = ids.masked_fill((bags >= gradient.shape[0]) | (ids == padding), -1)
        return SUM(gradient, bags, weights, kept, num_rows)
    factors = None if weights is None else weights[:, None]
    rows = _spread(gradient, factors, ids, offsets, padding)
    return gradient.new_zeros(num_rows, gradient.shape[1]).index_add(0, ids, rows)


def _find_gradient_of_weights(
    gradient: Tensor,
    table: Tensor,
    ids: Tensor,
    offsets: Tensor,
    _offset2bag: Tensor,
    mode: int,
    padding: int = -1,
) -> object:
    if not _can_decompose(table, ids, mode, is_scaled=False, is_sparse=False):
        return NotImplemented
    return _spread(gradient, table.index_select(0, ids), ids, offsets, padding).sum(1)


def _put_where(base: Tensor, mask: Tensor, indices: list[Tensor | None], rows: Tensor) -> object:
    """The gradient of an embedding. PyTorch's own decomposition is as Inductor would lower it."""
    if not is_on_our_device(base):
        return NotImplemented
    op = aten._unsafe_masked_index_put_accumulate.default
    return internals.decompose(op, base, mask, list(indices), rows)


DECOMPOSITIONS: dict[object, Callable[..., object]] = {
    aten._embedding_bag.default: _pool,
    aten._embedding_bag_backward.default: _find_gradient_of_table,
    aten._embedding_bag_forward_only.default: _pool,
    aten._embedding_bag_per_sample_weights_backward.default: _find_gradient_of_weights,
    aten._unsafe_masked_index_put_accumulate.default: _put_where,
    LOOK_UP: look_up,
}
