"""Reductions and a gather along the last dimension of `index`, which is fastest if it ascends."""

from torch import Tensor

from segops.torch_scatter._groups import check_out, group, group_into
from segops.torch_scatter._reductions import add, average, pick, reduce_by_name


def segment_sum_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The sum of each segment."""
    return add(group_into(src, index, index.ndim - 1, out, dim_size), src, out)


segment_add_coo = segment_sum_coo


def segment_mean_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> Tensor:
    """The mean of each segment. That of integers is rounded towards 0."""
    return average(group_into(src, index, index.ndim - 1, out, dim_size), src, out)


def segment_min_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """The minimum of each segment and its first position; or 0 and the number of items."""
    return pick(group_into(src, index, index.ndim - 1, out, dim_size), src, out, is_max=False)


def segment_max_coo(
    src: Tensor, index: Tensor, out: Tensor | None = None, dim_size: int | None = None
) -> tuple[Tensor, Tensor]:
    """The maximum of each segment and its first position; or 0 and the number of items."""
    return pick(group_into(src, index, index.ndim - 1, out, dim_size), src, out, is_max=True)


def segment_coo(
    src: Tensor,
    index: Tensor,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """`reduce` is "sum", "add", "mean", "min" or "max"."""
    return reduce_by_name(group_into(src, index, index.ndim - 1, out, dim_size), src, out, reduce)


def gather_coo(src: Tensor, index: Tensor, out: Tensor | None = None) -> Tensor:
    """Gives each item the row of `src` that its index names."""
    dim = index.ndim - 1
    if not 0 <= dim < src.ndim:
        raise ValueError(f"index must have 1 to {src.ndim} dimensions, but has {index.ndim}")
    shape = [*src.shape[:dim], index.shape[dim], *src.shape[dim + 1 :]]
    check_out(out, shape, src)
    rows = group(shape, index, dim, src.shape[dim]).spread(src)
    return rows if out is None else out.copy_(rows)
