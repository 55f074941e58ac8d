"""The custom ops, and the shapes of their results. Annotations give each its schema."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.library import CustomOpDef

from segops import _kernels, _ops
from segops._jit import jit
from segops._types import find_type


def _define_reduction(name: str) -> CustomOpDef:
    @torch.library.custom_op(f"segops::unsorted_segment_{name}", mutates_args=())
    def op(data: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
        return _kernels.reduction(name)(data, segment_ids, num_segments)[0]

    @op.register_fake
    def _(data: Tensor, ids: Tensor, count: int) -> Tensor:
        element = find_type(data.dtype)
        dtype = getattr(torch, _kernels.get_reduced_type(name, element).name) if element else None
        return data.new_empty(count, *data.shape[ids.ndim :], dtype=dtype)

    return op


def _define_scatter(name: str) -> CustomOpDef:
    @torch.library.custom_op(f"segops::scatter_{name}_", mutates_args=["ref"])
    def op(ref: Tensor, indices: Tensor, updates: Tensor, use_locking: bool) -> None:
        _kernels.scatter(name, use_locking)(ref, indices, updates)

    return op


REDUCTIONS = {
    each: _define_reduction(each) for each in ("sum", "mean", "sqrt_n", "prod", "min", "max")
}
SCATTERS = {each: _define_scatter(each) for each in ("add", "min", "max")}


@torch.library.custom_op("segops::gather", mutates_args=())
def gather(params: Tensor, indices: Tensor) -> Tensor:
    return _kernels.GATHER(params, indices)[0]


gather.register_fake(lambda params, indices: params.new_empty((*indices.shape, *params.shape[1:])))


@torch.library.custom_op("segops::sparse_bincount", mutates_args=())
def sparse_bincount(
    indices: Tensor, values: Tensor, dense_shape: Tensor, size: int, weights: Tensor, binary: bool
) -> Tensor:
    return _ops.count_bins(indices, values, dense_shape, size, weights, binary)


@sparse_bincount.register_fake
def _(
    indices: Tensor, _: Tensor, shape: Tensor, size: int, weights: Tensor, binary: bool
) -> Tensor:
    rows = [torch.library.get_ctx().new_dynamic_size()] if shape.shape[0] > 1 else []
    return weights.new_empty(*rows, size)


@torch.library.custom_op("segops::sparse_split", mutates_args=())
def sparse_split(
    split_dim: int, indices: Tensor, values: Tensor, shape: Tensor, num_split: int
) -> list[Tensor]:
    return list(_kernels.split(num_split)(split_dim, indices, values, shape))


@sparse_split.register_fake
def _(dim: int, indices: Tensor, values: Tensor, shape: Tensor, count: int) -> list[Tensor]:
    lengths = [torch.library.get_ctx().new_dynamic_size() for _ in range(count)]
    return [
        *(indices.new_empty(length, indices.shape[1]) for length in lengths),
        *(values.new_empty(length) for length in lengths),
        *(shape.new_empty(shape.shape) for _ in lengths),
    ]


@cache
def _compile_pool(name: str) -> tuple[Callable[..., Tensor], Callable[..., Tensor]]:
    reduce = getattr(_ops, f"unsorted_segment_{name}")
    return (
        jit(lambda x, rows, ids, n: reduce(_ops.gather(x, rows), ids, n)),
        jit(lambda x, rows, w, ids, n: reduce(_ops.gather(x, rows) * w[:, None], ids, n)),
    )


@torch.library.custom_op("segops::_pool", mutates_args=())
def pool(
    name: str, table: Tensor, rows: Tensor, weights: Tensor | None, ids: Tensor, count: int
) -> Tensor:
    """The reduction `name` of `gather(table, rows) * weights[:, None]`, fused."""
    plain, weighted = _compile_pool(name)
    if weights is None:
        return plain(table, rows, ids, count)
    return weighted(table, rows, weights, ids, count)


pool.register_fake(
    lambda _, table, rows, weights, ids, count: table.new_empty(count, table.shape[1])
)


@torch.library.custom_op("segops::_row_dots", mutates_args=())
def row_dots(a: Tensor, i: Tensor, b: Tensor, j: Tensor) -> Tensor:
    return _kernels.ROW_DOTS(a, i, b, j)[0]


row_dots.register_fake(lambda a, i, b, j: a.new_empty(i.shape))
