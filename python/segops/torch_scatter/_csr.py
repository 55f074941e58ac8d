"""Reductions and a gather by offsets, which lie along the last dimension of `indptr`.

A result replaces what `out` held. Items outside the offsets are in no segment.
"""

import torch
from torch import Tensor

import segops
from segops.torch_scatter._groups import Groups, check_integers, check_out, group, require
from segops.torch_scatter._reductions import add, average, pick, reduce_by_name


def _find_dim(src: Tensor, indptr: Tensor) -> int:
    check_integers(indptr, "indptr")
    if not 1 <= indptr.ndim <= src.ndim:
        raise ValueError(f"indptr must have 1 to {src.ndim} dimensions, but has {indptr.ndim}")
    return int(indptr.ndim - 1)


def _find_ids(indptr: Tensor, length: int) -> Tensor:
    """The segment of each of `length` items, or -1."""
    require((indptr >= 0) & (indptr <= length), "indptr points outside the items")
    require(indptr[..., 1:] >= indptr[..., :-1], "indptr decreases")
    marks = indptr.new_zeros(*indptr.shape[:-1], length + 1, dtype=torch.int64)
    ids = marks.scatter_add(-1, indptr.long(), marks.new_ones(indptr.shape)).cumsum(-1)[..., :-1]
    return (ids - 1).masked_fill(ids == indptr.shape[-1], -1)


def _group(src: Tensor, indptr: Tensor, out: Tensor | None) -> Groups:
    dim = _find_dim(src, indptr)
    length, count = src.shape[dim], max(indptr.shape[dim] - 1, 0)
    can_read = count > 0 and indptr.numel() == count + 1 and not torch.compiler.is_compiling()
    if can_read and indptr.flatten()[::count].tolist() == [0, length]:
        offsets = segops.Segments.from_offsets(indptr.flatten())
        groups = Groups(dim, (), tuple(src.shape), count, offsets)
    else:
        groups = group(src.shape, _find_ids(indptr, length), dim, count, may_drop=True)
    groups.check_result(out, src)
    return groups._replace(keeps_limit=True)


def _deliver(result: Tensor, out: Tensor | None) -> Tensor:
    return result if out is None else out.copy_(result)


def segment_sum_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The sum of each segment."""
    return _deliver(add(_group(src, indptr, out), src, None), out)


segment_add_csr = segment_sum_csr


def segment_mean_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """The mean of each segment. That of integers is rounded towards 0."""
    return _deliver(average(_group(src, indptr, out), src, None), out)


def segment_min_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The minimum of each segment and its first position; or 0 and the number of items."""
    values, positions = pick(_group(src, indptr, out), src, None, is_max=False)
    return _deliver(values, out), positions


def segment_max_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The maximum of each segment and its first position; or 0 and the number of items."""
    values, positions = pick(_group(src, indptr, out), src, None, is_max=True)
    return _deliver(values, out), positions


def segment_csr(
    src: Tensor, indptr: Tensor, out: Tensor | None = None, reduce: str = "sum"
) -> Tensor:
    """`reduce` is "sum", "add", "mean", "min" or "max"."""
    return _deliver(reduce_by_name(_group(src, indptr, out), src, None, reduce), out)


def gather_csr(src: Tensor, indptr: Tensor, out: Tensor | None = None) -> Tensor:
    """Gives each item its segment's row of `src`. One in no segment is 0, or stays as in `out`."""
    dim = _find_dim(src, indptr)
    count = max(indptr.shape[dim] - 1, 0)
    if src.shape[dim] != count:
        raise ValueError(f"indptr has {count} segments, but src has {src.shape[dim]}")
    if out is not None and out.ndim == src.ndim:
        length = out.shape[dim]
    else:
        length = max(int(indptr[..., -1].max()), 0) if indptr.numel() else 0
    shape = [*src.shape[:dim], length, *src.shape[dim + 1 :]]
    check_out(out, shape, src)
    ids = _find_ids(indptr, length)
    if count == 0 and length > 0:
        return src.new_zeros(shape) if out is None else out
    rows = group(shape, ids.clamp(min=0), dim, count).spread(src)
    if (ids < 0).any():
        is_kept = (ids >= 0).view(*ids.shape, *[1] * (src.ndim - ids.ndim))
        rows = torch.where(is_kept, rows, 0 if out is None else out)
    return _deliver(rows, out)
