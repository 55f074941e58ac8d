"""The backward passes. Each is made of ops that have one too, so it can be differentiated again."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.library import CustomOpDef

from segops._torch import ops

Context = Any
Needs = tuple[bool, ...]
Gradients = tuple[Tensor | None, ...]

_sum = ops.REDUCTIONS["sum"]


def _spread(rows: Tensor, ids: Tensor) -> Tensor:
    """Each item's row of `rows`, and zeros for an item that is dropped."""
    padded, places = _pad(rows, ids)
    return ops.gather(padded, places)


def _pad(rows: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
    """`rows` after a row of zeros, and `ids` moved to match."""
    return torch.cat([rows.new_zeros(1, *rows.shape[1:]), rows]), (ids.long() + 1).clamp(min=0)


def _scale(name: str, grad: Tensor, ids: Tensor) -> Tensor:
    """The gradient of a sum, given that of the reduction `name`."""
    if name == "sum":
        return grad
    counts = _sum(torch.ones_like(ids, dtype=torch.int64), ids, grad.shape[0]).clamp(min=1)
    counts = counts.to(torch.promote_types(grad.dtype.to_real(), torch.float32))
    divisors = counts if name == "mean" else counts.sqrt()
    return (grad / divisors.reshape(grad.shape[0], *[1] * (grad.ndim - 1))).to(grad.dtype)


def _of_extremum(grad: Tensor, data: Tensor, ids: Tensor, result: Tensor) -> Tensor:
    """Ties share it equally, as in TensorFlow. So do the NaNs of a segment that has any."""
    wins = (data == _spread(result.detach(), ids)) | data.isnan()
    shares = grad / _sum(wins.int(), ids, grad.shape[0]).clamp(min=1)
    return torch.where(wins, _spread(shares, ids), 0)


def _of_product(grad: Tensor, data: Tensor, ids: Tensor) -> Tensor:
    """The product of an item's fellows. Zeros are set apart, since they cannot be divided out."""
    count, is_zero = grad.shape[0], data == 0
    nonzero, zeros = torch.where(is_zero, 1, data), torch.where(is_zero, data, 0)
    others = _spread(ops.REDUCTIONS["prod"](nonzero, ids, count), ids) / nonzero
    num_zeros = _spread(_sum(is_zero.int(), ids, count), ids) - is_zero.int()
    # A single other zero makes the gradient zero, but not the gradient of that.
    the_zero = _spread(_sum(zeros, ids, count), ids) - zeros
    factor = torch.where(num_zeros == 0, 1, torch.where(num_zeros == 1, the_zero, 0))
    return _spread(grad, ids) * (others * factor).conj()


def _register(
    op: CustomOpDef, keep: Callable[..., tuple[Any, ...]], backward: Callable[..., Gradients]
) -> None:
    """`keep` maps the result and the inputs to what `backward` takes after the gradient."""

    def set_up(ctx: Context, inputs: tuple[Any, ...], output: Tensor) -> None:
        kept = keep(output, *inputs)
        ctx.save_for_backward(*(each if isinstance(each, Tensor) else None for each in kept))
        ctx.others = [None if isinstance(each, Tensor) else each for each in kept]

    def run(ctx: Context, grad: Tensor) -> Gradients:
        pairs = zip(ctx.saved_tensors, ctx.others, strict=True)
        kept = [other if saved is None else saved for saved, other in pairs]
        return backward(ctx.needs_input_grad, grad, *kept)

    op.register_autograd(run, setup_context=set_up)


def _linear_backward(name: str, _: Needs, grad: Tensor, ids: Tensor) -> Gradients:
    return _spread(_scale(name, grad, ids), ids), None, None


def _bincount_backward(
    _: Needs, grad: Tensor, indices: Tensor, values: Tensor, count: int, binary: bool
) -> Gradients:
    size, bins = grad.shape[-1], values.long()
    keys = bins + indices[:, 0] * size if grad.ndim > 1 else bins
    keys = torch.where((bins >= 0) & (bins < size), keys, -1)
    # With no weights, there is nothing to have a gradient.
    found = grad.new_zeros(count) if binary else _spread(grad.flatten(), keys[:count])
    return None, None, None, None, found, None


def _pool_backward(
    needs: Needs, grad: Tensor, name: str, table: Tensor, rows: Tensor, weights: Tensor, ids: Tensor
) -> Gradients:
    """The table's gradient is a pool too, with the roles of `rows` and `ids` exchanged."""
    padded, places = _pad(_scale(name, grad, ids), ids)
    is_kept, of_table, of_weights = places > 0, None, None
    if needs[1]:
        targets = torch.where(is_kept, rows, -1)
        of_table = ops.pool("sum", padded, places, weights, targets, table.shape[0])
    if needs[3]:
        of_weights = torch.where(is_kept, ops.row_dots(table, rows, padded, places), 0)
    return None, of_table, None, of_weights, None, None


def _dots_backward(_: Needs, grad: Tensor, a: Tensor, i: Tensor, b: Tensor, j: Tensor) -> Gradients:
    of_a = ops.pool("sum", b, j, grad, i, a.shape[0])
    return of_a, None, ops.pool("sum", a, i, grad, j, b.shape[0]), None


def register() -> None:
    for name in ("sum", "mean", "sqrt_n"):
        _register(
            ops.REDUCTIONS[name], lambda _, x, ids, n: (ids,), partial(_linear_backward, name)
        )
    for name in ("min", "max"):
        _register(
            ops.REDUCTIONS[name],
            lambda result, x, ids, n: (x, ids, result),
            lambda _, *given: (_of_extremum(*given), None, None),
        )
    _register(
        ops.REDUCTIONS["prod"],
        lambda _, x, ids, n: (x, ids),
        lambda _, *given: (_of_product(*given), None, None),
    )
    _register(
        ops.gather,
        lambda _, params, indices: (indices, params.shape[0]),
        lambda _, *given: (_sum(*given), None),
    )
    _register(
        ops.sparse_bincount,
        lambda _, indices, values, shape, size, w, binary: (indices, values, w.shape[0], binary),
        _bincount_backward,
    )
    _register(ops.pool, lambda _, *inputs: inputs[:-1], _pool_backward)
    _register(ops.row_dots, lambda _, *inputs: inputs, _dots_backward)
