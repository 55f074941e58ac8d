"""The functions on PyTorch's tensors, as its custom ops. `torch.compile` traces this file."""

from collections.abc import Sequence

import numpy as np
import torch

from segops._call import Parameter, convert_literal, is_literal, to_index
from segops._kinds import get_kind, has_tangent, needs_gradient, refuse_gradient
from segops._program import Symbol
from segops._torch import gradients, ops
from segops._types import Tensor

gradients.register()


def takes(operands: Sequence[Tensor]) -> bool:
    """A mix of libraries goes the plain way, unless that would lose a gradient."""
    if any(isinstance(each, Symbol) for each in operands):
        return False
    if any(needs_gradient(each) for each in operands):
        return True
    return isinstance(operands[0], torch.Tensor) and all(
        each is None or isinstance(each, torch.Tensor | int | float | list | tuple)
        for each in operands
    )


def _convert(value: Tensor, name: str, like: Tensor, dtype: Tensor = None) -> Tensor:
    """Lists and numbers become `dtype`, or else what NumPy makes of them."""
    if isinstance(value, torch.Tensor):
        if has_tangent(value):
            raise ValueError(f"{name} has a tangent, but segops computes only backward gradients")
        return value
    if torch.compiler.is_compiling():
        return torch.as_tensor(value, dtype=dtype, device=like.device)
    if is_literal(value):
        wanted = None if dtype is None else get_kind(like).get_type(torch.empty(0, dtype=dtype))
        operand = convert_literal(value, Parameter(name, wanted), ()).native
        return get_kind(like).adopt(operand, like).to(like.device)
    return torch.tensor(np.asarray(value), device=like.device)


def _find_tensor(*operands: Tensor) -> Tensor:
    return next(each for each in operands if isinstance(each, torch.Tensor))


def _convert_size(size: Tensor, name: str) -> Tensor:
    return (
        size
        if torch.compiler.is_compiling() or isinstance(size, torch.SymInt)
        else to_index(size, name)
    )


def reduce(name: str, data: Tensor, ids: Tensor, count: int) -> Tensor:
    ids = _convert(ids, "segment_ids", data, torch.int64)
    return ops.REDUCTIONS[name](
        _convert(data, "data", ids), ids, _convert_size(count, "num_segments")
    )


def gather(params: Tensor, indices: Tensor) -> Tensor:
    indices = _convert(indices, "indices", params, torch.int64)
    return ops.gather(_convert(params, "params", indices), indices)


def scatter(name: str, use_locking: bool, ref: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    refuse_gradient(ref, "ref")
    refuse_gradient(updates, "updates")
    indices = _convert(indices, "indices", ref, torch.int64)
    ops.SCATTERS[name](ref, indices, _convert(updates, "updates", ref, ref.dtype), use_locking)
    return ref


def bincount(
    indices: Tensor, values: Tensor, shape: Tensor, size: int, weights: Tensor, binary: bool
) -> Tensor:
    like = _find_tensor(indices, values, weights)
    values = _convert(values, "values", like, torch.int64)
    if weights is None:
        weights = values.new_empty(
            0, dtype=torch.int32 if values.dtype == torch.int32 else torch.int64
        )
    return ops.sparse_bincount(
        _convert(indices, "indices", like, torch.int64),
        values,
        _convert(shape, "dense_shape", like, torch.int64),
        _convert_size(size, "size"),
        _convert(weights, "weights", like),
        binary,
    )


def split(dim: int, indices: Tensor, values: Tensor, shape: Tensor, count: int) -> Tensor:
    refuse_gradient(values, "values")
    if isinstance(values, list | tuple) and get_kind(indices).get_type(np.array(values)) is None:
        # Strings, which PyTorch lacks.
        return None
    values, shape = (
        _convert(values, "values", indices),
        _convert(shape, "shape", indices, torch.int64),
    )
    return ops.sparse_split(dim, indices, values, shape, count)
