"""Reductions by an index in any order.

`index` is broadcast to `src`; a vector lies along `dim`. The result has `dim_size` segments there,
or else as many as the largest index needs. With `out`, it is combined into that.
"""

from torch import Tensor

from segops.torch_scatter._groups import group_into
from segops.torch_scatter._reductions import add, average, multiply, pick, reduce_by_name


def scatter_sum(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The sum of each segment."""
    return add(group_into(src, index, dim, out, dim_size), src, out)


scatter_add = scatter_sum


def scatter_mul(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The product of each segment."""
    return multiply(group_into(src, index, dim, out, dim_size), src, out)


def scatter_mean(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> Tensor:
    """The mean of each segment. That of integers is rounded down."""
    return average(group_into(src, index, dim, out, dim_size), src, out, "floor")


def scatter_min(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The minimum of each segment and its first position; or 0 and `src.size(dim)`."""
    return pick(group_into(src, index, dim, out, dim_size), src, out, is_max=False)


def scatter_max(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The maximum of each segment and its first position; or 0 and `src.size(dim)`."""
    return pick(group_into(src, index, dim, out, dim_size), src, out, is_max=True)


def scatter(
    src: Tensor,
    index: Tensor,
    dim: int = -1,
    out: Tensor | None = None,
    dim_size: int | None = None,
    reduce: str = "sum",
) -> Tensor:
    """`reduce` is "sum", "add", "mul", "mean", "min" or "max"."""
    if reduce in ("mul", "mean"):
        return (scatter_mul if reduce == "mul" else scatter_mean)(src, index, dim, out, dim_size)
    return reduce_by_name(group_into(src, index, dim, out, dim_size), src, out, reduce, "mul, ")
