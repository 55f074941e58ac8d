"""The ops on sparse tensors as functions. `torch.compile` traces this file."""

import functools
from collections.abc import Callable, Sized
from typing import Any, SupportsIndex, overload

from segops._api.annotations import ArrayLike, ArrayT, Literal, SparseT, SparseTensor
from segops._api.dispatch import apply
from segops._core.call import to_index
from segops._core.framework import get_framework
from segops._core.types import Tensor
from segops._frameworks import sparse as containers
from segops._ops import sparse
from segops._ops.record import Options
from segops._tracing.symbols import Symbol

_MOST_SLICES = 2**16


def _takes_sparse_tensor(position: int, is_split: bool) -> Callable[[Any], Any]:
    """Lets one sparse tensor stand for the three arguments from `position` on."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*arguments: Tensor, **keywords: Tensor) -> Tensor:
            if len(arguments) <= position or not containers.is_sparse(arguments[position]):
                return function(*arguments, **keywords)
            before, (tensor, *after) = arguments[:position], arguments[position:]
            found = function(*before, *containers.take_apart(tensor), *after, **keywords)
            if not is_split:
                return found
            return [containers.assemble(tensor, *parts) for parts in zip(*found, strict=True)]

        return call

    return decorate


@overload
def sparse_bincount(
    indices: ArrayT | Literal,
    values: ArrayLike,
    dense_shape: ArrayLike,
    size: SupportsIndex,
    weights: ArrayLike | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> ArrayT: ...
@overload
def sparse_bincount(
    tensor: SparseTensor,
    /,
    size: SupportsIndex,
    weights: ArrayLike | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> Tensor: ...
@_takes_sparse_tensor(0, is_split=False)
def sparse_bincount(
    indices: ArrayT | Literal,
    values: ArrayLike,
    dense_shape: ArrayLike,
    size: SupportsIndex,
    weights: ArrayLike | None = None,
    binary_output: bool = False,
    name: str | None = None,
) -> ArrayT:
    """Counts how often a sparse tensor holds each of 0 to `size - 1`, or sums their weights.

    The result is `[size]` for a sparse vector, and otherwise `[dense_shape[0], size]`. It has the
    type of `weights`; with none, int32 if `values` is, and else int64.

    Args:
        indices: A row of coordinates for each entry. Or a sparse tensor of TensorFlow, SciPy or
            PyTorch, which stands for this and the next two arguments.
        values: The entries, which are integers. Those that have no bin are ignored.
        dense_shape: The shape of the sparse tensor.
        size: How many bins there are.
        weights: What each entry adds to its bin, instead of 1.
        binary_output: Whether to give 1 in place of every count or sum.
        name: What TensorFlow calls the op in a graph.

    >>> segops.sparse_bincount([[0, 0], [0, 1], [1, 0]], [2, 2, 0], [2, 2], size=3)
    array([[0, 0, 2],
           [1, 0, 0]])
    """
    options: Options = (("binary_output", True),) if binary_output else ()
    operands = indices, values, dense_shape, size
    if weights is None:
        return apply(sparse.BINCOUNT, options, *operands, name=name)[0]  # type: ignore[no-any-return]
    if not isinstance(weights, Symbol) and tuple(getattr(weights, "shape", (0,))) != (0,):
        options += (("has_weights", True),)
    return apply(sparse.WEIGHTED_BINCOUNT, options, *operands, weights, name=name)[0]  # type: ignore[no-any-return]


def _is_known(dim: Tensor) -> bool:
    """Whether it is a number now, and not only when a trace or a graph runs."""
    if isinstance(dim, Symbol):
        return dim.formula is not None
    return hasattr(dim, "item") or isinstance(dim, int) or not get_framework(dim).is_recorded(dim)


def _count_sizes(shape: Tensor) -> int | None:
    """The length of a dense shape, if that is known."""
    sizes = getattr(shape, "shape", None)
    if sizes is None:
        return len(shape) if isinstance(shape, Sized) else 0
    return 0 if len(sizes) != 1 else None if sizes[0] is None else int(sizes[0])


@overload
def sparse_split(
    split_dim: SupportsIndex,
    indices: ArrayT | Literal,
    values: ArrayLike,
    shape: ArrayLike,
    num_split: SupportsIndex,
    name: str | None = None,
) -> tuple[list[ArrayT], list[ArrayT], list[ArrayT]]: ...
@overload
def sparse_split(
    split_dim: SupportsIndex, tensor: SparseT, /, num_split: SupportsIndex, name: str | None = None
) -> list[SparseT]: ...
@_takes_sparse_tensor(1, is_split=True)
def sparse_split(
    split_dim: SupportsIndex,
    indices: ArrayT | Literal,
    values: ArrayLike,
    shape: ArrayLike,
    num_split: SupportsIndex,
    name: str | None = None,
) -> tuple[list[ArrayT], list[ArrayT], list[ArrayT]]:
    """Cuts a sparse tensor into slices; returns a list each of their indices, values and shapes.

    The first slices are one wider if the size does not divide. They share memory with each other.

    Args:
        split_dim: The dimension to cut. A negative one counts from the end.
        indices: A row of coordinates for each entry. Or a sparse tensor of TensorFlow, SciPy or
            PyTorch, which stands for this and the next two arguments; the result is then a list of
            sparse tensors of the same type.
        values: The entries, which are numbers or strings.
        shape: The shape of the sparse tensor.
        num_split: How many slices to make. Each number is compiled once.
        name: What TensorFlow calls the op in a graph.

    >>> _, values, shapes = segops.sparse_split(0, [[0], [2]], [7, 8], [3], num_split=2)
    >>> values, shapes
    ([array([7]), array([8])], [array([2]), array([1])])
    """
    count = to_index(num_split, "num_split")
    if not 1 <= count <= _MOST_SLICES:
        raise ValueError(f"num_split must be in [1, {_MOST_SLICES}], but is {count}")
    options: Options = (("num_split", count),)
    dim: Tensor = split_dim
    if _is_known(dim):
        dim = to_index(dim, "split_dim")
        if dim < 0 and isinstance(rank := _count_sizes(shape), int):
            dim += rank if dim >= -rank else 0
        elif dim < 0:
            options += (("wraps", True),)
    else:
        options += (("wraps", True),)
    found = list(apply(sparse.SPLIT, options, dim, indices, values, shape, name=name))
    return found[:count], found[count : 2 * count], found[2 * count :]
