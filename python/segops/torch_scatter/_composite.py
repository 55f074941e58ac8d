"""Statistics of floats by an index, whose arguments are as those of `scatter`.

`eps` is added to a sum of exponentials whose largest is shifted to 0, and which is so at least 1.
"""

import math
from functools import partial

import torch
from torch import Tensor

import segops
from segops.torch_scatter._groups import Groups, group_into

# Up to the default, `eps` changes no more than the last bits.
_NEGLIGIBLE = 1e-12


def _group(src: Tensor, index: Tensor, dim: int, out: Tensor | None, count: int | None) -> Groups:
    if not src.is_floating_point():
        raise ValueError(f"src must hold floats, but holds {src.dtype}")
    return group_into(src, index, dim, out, count)


def scatter_softmax(
    src: Tensor, index: Tensor, dim: int = -1, dim_size: int | None = None
) -> Tensor:
    """Each item's share of its segment's exponentials."""
    return _group(src, index, dim, None, dim_size).normalize(src)


def scatter_log_softmax(
    src: Tensor, index: Tensor, dim: int = -1, eps: float = 1e-12, dim_size: int | None = None
) -> Tensor:
    """The logarithm of `scatter_softmax`."""
    groups = _group(src, index, dim, None, dim_size)
    # Beside a large maximum, the logarithm of the sum would be rounded away.
    shifted = src - groups.spread(groups.reduce(segops.unsorted_segment_max, src.detach()))
    totals = groups.reduce(segops.unsorted_segment_logsumexp, shifted)
    return shifted - groups.spread(totals if eps <= _NEGLIGIBLE else (totals.exp() + eps).log())


def scatter_logsumexp(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    eps: float = 1e-12,
) -> Tensor:
    """The logarithm of the sum of each segment's exponentials, and of `out`'s. NaN is skipped.

    What is not finite gives way to `out`; or else to 0 for no sum, and to the largest number.
    """
    groups = _group(src, index, dim, out, dim_size)
    src = src.masked_fill(src.isnan(), -math.inf)
    totals = groups.reduce(partial(segops.unsorted_segment_logsumexp, fill_value=-math.inf), src)
    if eps > _NEGLIGIBLE:
        peaks = groups.reduce(partial(segops.unsorted_segment_max, fill_value=-math.inf), src)
        totals = torch.logaddexp(totals, peaks + math.log(eps))
    finite = totals.nan_to_num(neginf=0)
    if out is None:
        return finite
    return out.copy_(torch.where(totals.isfinite(), torch.logaddexp(finite, out.clone()), out))


def scatter_std(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    unbiased: bool = True,
) -> Tensor:
    """The standard deviation of each segment. `out` is a running sum of squared deviations."""
    if not src.is_floating_point():
        src = src.to(torch.get_default_dtype())
    groups = group_into(src, index, dim, out, dim_size)
    wide = torch.promote_types(src.dtype, torch.float32)
    counts = groups.count_items(src).to(wide)
    find_variance = partial(segops.unsorted_segment_var, correction=0, fill_value=0)
    squares = groups.reduce(find_variance, src) * counts
    squares = squares if out is None else out.add_(squares)
    # The small term is torch_scatter's.
    variances = squares / ((counts - int(unbiased)).clamp(min=1) + 1e-6)
    # At 0 the root has no finite gradient, and `torch.std` takes it for 0.
    is_zero = variances == 0
    return variances.masked_fill(is_zero, 1).sqrt().masked_fill(is_zero, 0).to(src.dtype)
