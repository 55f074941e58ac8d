"""The reductions, however the items are grouped. Each combines its result with `out`, if given."""

import math
from functools import partial

import torch
from torch import Tensor

import segops
from segops.torch_scatter._groups import Groups


def add(groups: Groups, src: Tensor, out: Tensor | None) -> Tensor:
    """Halves round only once they include `out`. The sum of booleans is whether any is true."""
    wide = src
    if src.dtype == torch.bool or (out is not None and src.is_floating_point()):
        wide = src.to(torch.promote_types(src.dtype, torch.float32))
    sums = groups.reduce(segops.unsorted_segment_sum, wide)
    if out is None or wide is src:
        return sums.to(src.dtype) if out is None else out.add_(sums)
    return out.copy_(out + sums)


def multiply(groups: Groups, src: Tensor, out: Tensor | None) -> Tensor:
    """It starts from `out`, since the items alone may overflow where that product does not."""
    if out is None:
        products = groups.reduce(segops.unsorted_segment_prod, src)
        # To torch_scatter, a `src` with no elements gives zeros.
        return products if src.numel() else products * 0
    items = torch.cat([out, src], groups.dim)
    return out.copy_(groups.prepend_segments().reduce(segops.unsorted_segment_prod, items))


def average(groups: Groups, src: Tensor, out: Tensor | None, rounding: str = "trunc") -> Tensor:
    """`rounding` is for integers. `out` counts in the sum, but not as an item."""
    is_whole = not (src.is_floating_point() or src.is_complex())
    if out is None and not is_whole:
        return groups.reduce(segops.unsorted_segment_mean, src)
    counts = groups.count_items(src).clamp_(min=1)
    return add(groups, src, out).div_(counts, rounding_mode=rounding if is_whole else None)


@segops.jit
def _locate(rows: Tensor, ids: Tensor, count: int | None, is_max: bool) -> Tensor:
    """The first extreme of each segment, where a NaN is the least extreme of all."""
    if rows.is_floating_point():
        rows = torch.where(rows == rows, rows, -math.inf if is_max else math.inf)
    find = segops.unsorted_segment_argmax if is_max else segops.unsorted_segment_argmin
    return find(rows, ids, count)


def pick(groups: Groups, src: Tensor, out: Tensor | None, is_max: bool) -> tuple[Tensor, Tensor]:
    """The extremes and their positions, which alone get a gradient. An item counts only if it beats
    `out`, or else the type's last finite number. If none does, the position is past the end."""
    length = src.shape[groups.dim]
    flat = groups.reduce(partial(_locate, is_max=is_max), src.detach())
    positions = flat % max(length, 1) if groups.batch else flat.clamp(min=0)
    if length:
        values = src.gather(groups.dim, positions)
    else:
        values = src.sum(groups.dim, keepdim=True, dtype=src.dtype).expand(flat.shape)
    limits = (torch.finfo if src.is_floating_point() else torch.iinfo)(src.dtype)
    bar = out if out is not None else limits.min if is_max else limits.max
    wins = (flat >= 0) & (values > bar if is_max else values < bar)
    rest = 0 if out is None else out
    if groups.keeps_limit and out is None:
        rest = torch.zeros_like(values).masked_fill(flat >= 0, bar)
    values = torch.where(wins, values, rest)
    return values if out is None else out.copy_(values), positions.masked_fill(~wins, length)


def reduce_by_name(
    groups: Groups, src: Tensor, out: Tensor | None, name: str, others: str = ""
) -> Tensor:
    if name in ("sum", "add"):
        return add(groups, src, out)
    if name == "mean":
        return average(groups, src, out)
    if name in ("min", "max"):
        return pick(groups, src, out, name == "max")[0]
    raise ValueError(f"reduce must be sum, add, {others}mean, min or max, but is {name!r}")
