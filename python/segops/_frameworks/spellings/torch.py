"""PyTorch's functions and methods, and those of `torch.nn.functional`."""

import inspect
import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from segops._core.types import FLOATS, DType, Type
from segops._frameworks.spellings.common import (
    COMMON,
    Table,
    choose_type,
    get_sizes,
    norm,
    root_of,
)
from segops._frameworks.spellings.torch_autocast import add_autocast
from segops._frameworks.spellings.torch_indexing import INDEXING
from segops._frameworks.spellings.torch_pointwise import POINTWISE, clamp
from segops._tracing import indexing, pointwise, reductions, shapes
from segops._tracing.pointwise import apply_ufunc
from segops._tracing.scope import get_scope, refuse
from segops._tracing.symbols import (
    Integer,
    Integers,
    Symbol,
    Traced,
    as_tuple,
    get_value,
    lift,
    to_sizes,
)


class Extreme(NamedTuple):
    values: Symbol
    indices: Symbol


def _arange(
    start: Integer, end: Integer | None = None, step: Integer = 1, *, dtype: DType = None
) -> Symbol:
    steps = shapes.arange(0, start, step) if end is None else shapes.arange(start, end, step)
    return pointwise.cast(steps, choose_type(dtype, steps))


def _to_axes(axis: Integers | None) -> Integers | None:
    """No axes stand for all of them."""
    return axis if as_tuple(axis) else None


def _along_axes(function: Callable[..., object]) -> Callable[..., object]:
    """A tensor of rank 0 has the axes of a vector."""

    def apply(x: Traced, *arguments: object, **keywords: object) -> object:
        if get_value(x).rank:
            return function(x, *arguments, **keywords)
        found = function(shapes.flatten(x), *arguments, **keywords)
        if isinstance(found, Extreme):
            return Extreme(*(shapes.reshape(each, ()) for each in found))
        return shapes.reshape(lift(found), ())

    apply.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return apply


def _holds(name: str) -> Callable[..., Symbol]:
    def test(x: Traced, axis: Integers | None = None, keepdims: bool = False) -> Symbol:
        found = reductions.holds(name, x, axis, keepdims)
        return pointwise.cast(found, Type.uint8) if get_value(x).element is Type.uint8 else found

    return test


def _concatenate(arrays: Sequence[Traced], axis: Integer = 0) -> Symbol:
    """An empty vector may stand among tensors of any rank."""
    rank = max((get_value(each).rank for each in arrays), default=1)
    kept = [x for x in arrays if rank == 1 or get_value(x).rank != 1 or get_sizes(x)[0] != 0]
    result = shapes.concatenate(kept, axis)
    return result if len(kept) == len(arrays) else pointwise.cast(result, pointwise.promote(arrays))


def _einsum(equation: str, *operands: Traced) -> Symbol:
    """The sum of one operand's integers is int64, as that of `sum` is."""
    first, *others = as_tuple(operands)
    if not others and len(equation.partition("->")[2].strip()) < get_value(first).rank:
        first = pointwise.cast(
            first, get_scope().framework.get_total_type(get_value(first).element)
        )
    return reductions.einsum(equation, first, *others)


def _total(reduce: Callable[..., Symbol]) -> Callable[..., Symbol]:
    return lambda x, axis=None, keepdims=False, *, dtype=None: reduce(
        x, _to_axes(axis), keepdims=keepdims, dtype=dtype
    )


def _pick_extreme(name: str, x: Traced, axis: Integers, keepdims: bool) -> Extreme:
    return Extreme(*reductions.pick_extreme(name, x, axis, keepdims))


def _extreme(name: str) -> Callable[..., object]:
    def find(x: Traced, axis: Traced | None = None, keepdims: bool = False) -> object:
        if axis is None:
            return reductions.extreme(name, x)
        if not isinstance(axis, int) and getattr(axis, "formula", None) is None:
            return apply_ufunc(name, x, axis)
        return _along_axes(partial(_pick_extreme, name))(x, axis, keepdims)

    return find


def _variance(
    x: Traced,
    axis: Integers | None = None,
    unbiased: bool = True,
    keepdims: bool = False,
    *,
    correction: Symbol | float | None = None,
) -> Symbol:
    if isinstance(axis, bool):
        return _variance(x, None, axis, keepdims, correction=correction)
    return reductions.variance(
        x, _to_axes(axis), keepdims, int(unbiased) if correction is None else correction
    )


def _softmax(is_log: bool, x: Traced, axis: Integer | None, dtype: DType = None) -> Symbol:
    if axis is None:
        refuse("a softmax without dim")
    return reductions.softmax(pointwise.cast(x, choose_type(dtype, x)), axis, is_log)


def _to(x: Traced, *targets: object, dtype: DType = None, copy: bool = False) -> Symbol:
    """A target is a type, a tensor or a device."""
    for each in targets:
        if hasattr(each, "dtype"):
            dtype = each.dtype
        elif isinstance(each, sys.modules["torch"].dtype):
            dtype = each
    return (shapes.copy if copy else lift)(pointwise.cast(x, choose_type(dtype, x)))


def _view(x: Traced, *sizes: Integers) -> Symbol:
    if any(type(each).__name__ in ("dtype", "type") for each in sizes):
        refuse("a view as another type")
    return shapes.reshape(x, to_sizes(sizes))


def _unflatten(x: Traced, axis: Integer, sizes: Sequence[Integer]) -> Symbol:
    own = get_sizes(x)
    at = range(len(own))[axis]
    return shapes.reshape(x, to_sizes([*own[:at], *sizes, *own[at + 1 :]]))


def _dropout(x: Traced, p: Traced = 0.5, training: bool = True, train: bool = True) -> Traced:
    if training and train and (isinstance(p, Symbol) or p):
        refuse("dropout in training, which is random; pass its mask as an argument")
    return x


def _normalize(x: Traced, p: Symbol | float = 2, axis: Integers = 1, eps: Traced = 1e-12) -> Symbol:
    return x / clamp(reductions.norm(x, p, axis, keepdims=True), eps)


def _layer_norm(
    x: Traced,
    shape: Integers,
    weight: Traced | None = None,
    bias: Traced | None = None,
    eps: Traced = 1e-5,
) -> Symbol:
    axes = list(range(-len(as_tuple(shape)), 0))
    for axis, size in zip(axes, to_sizes(shape), strict=True):
        shapes.require_equal(get_value(x).sizes[axis], size, "layer_norm is given another shape")
    wide = pointwise.cast(
        x, Type.float32 if get_value(x).element.bits < 32 else get_value(x).element
    )
    spread = apply_ufunc("sqrt", reductions.variance(wide, axes, True, 0) + eps)
    result = (wide - reductions.mean(wide, axes, keepdims=True)) / spread
    result = result if weight is None else result * weight
    return pointwise.cast(result if bias is None else result + bias, get_value(x).element)


def _embedding(
    ids: Traced,
    weight: Traced,
    *,
    norm_type: Traced = 2,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Symbol:
    """`norm_type` matters only with `max_norm`, which like `padding_idx` is refused."""
    if scale_grad_by_freq or sparse:
        refuse("an embedding whose gradient is scaled or sparse")
    if get_value(weight).rank != 2:
        raise ValueError("the weight of an embedding must be a matrix")
    return indexing.take(weight, ids, 0, mode=None)


def _masked_fill(x: Traced, mask: Traced, value: Traced) -> Symbol:
    if get_value(value).rank:
        raise ValueError("masked_fill takes a single value; use where")
    element = get_value(x).element
    return pointwise.where(mask, shapes.full([], value, element), x)


def _t(x: Traced) -> Symbol:
    if get_value(x).rank > 2:
        raise ValueError("t takes a tensor of rank 2 at most; use transpose")
    return shapes.permute(x, None)


def _mean(x: Traced, axis: Integers | None, *, keepdims: bool, dtype: DType) -> Symbol:
    if (element := choose_type(dtype, x)) not in FLOATS:
        raise TypeError(f"a mean cannot be of {element.name}; cast to floats")
    return reductions.mean(x, axis, keepdims=keepdims, dtype=dtype)


def _new_full(x: Traced, size: Integers, fill_value: Traced, *, dtype: DType = None) -> Symbol:
    return shapes.full(to_sizes(size), fill_value, choose_type(dtype, x))


def _full(size: Integers, fill_value: Traced, *, dtype: DType = None) -> Symbol:
    is_float = type(fill_value) is float or getattr(fill_value, "weak", None) is float
    default = sys.modules["torch"].get_default_dtype() if is_float else None
    return _new_full(fill_value, size, fill_value, dtype=dtype or default)


def _amax(name: str) -> Callable[..., Symbol]:
    return lambda x, axis=(), keepdims=False: reductions.extreme(name, x, _to_axes(axis), keepdims)


def _multiply_ranks(*ranks: int) -> Callable[..., Symbol]:
    """Unlike `matmul`, these do not broadcast."""

    def multiply(x: Traced, y: Traced) -> Symbol:
        values = get_value(x), get_value(y)
        if tuple(each.rank for each in values) != ranks:
            raise ValueError("the operands must have the ranks {} and {}".format(*ranks))
        if ranks[0] == 3:
            shapes.require_equal(values[0].sizes[0], values[1].sizes[0], "the batches differ")
        return reductions.matmul(x, y)

    return multiply


_CASTS = {"float": Type.float32, "double": Type.float64, "half": Type.float16, "bool": Type.bool}
_CASTS |= {"bfloat16": Type.bfloat16, "long": Type.int64, "int": Type.int32}

TORCH: Table = {
    # `torch.equal` compares whole tensors.
    **{name: function for name, function in COMMON.items() if name != "equal"},
    **INDEXING,
    **POINTWISE,
    **{name: partial(pointwise.cast, element=element) for name, element in _CASTS.items()},
    **dict.fromkeys(["cat", "concat", "concatenate"], _concatenate),
    "all": _holds("all"),
    "amax": _amax("maximum"),
    "amin": _amax("minimum"),
    "any": _holds("any"),
    "arange": _arange,
    "bmm": _multiply_ranks(3, 3),
    "chunk": lambda x, chunks, axis=0: indexing.split_into_lengths(
        x, max(1, -(-indexing.get_length(x, axis) // int(chunks))), axis
    ),
    "clone": shapes.copy,
    "contiguous": lift,
    "detach": shapes.detach,
    "dim": lambda x: get_value(x).rank,
    "dot": _multiply_ranks(1, 1),
    "dropout": _dropout,
    "einsum": _einsum,
    "embedding": _embedding,
    "expand": lambda x, *sizes: shapes.broadcast_to(x, to_sizes(sizes)),
    "expand_as": lambda x, y: shapes.broadcast_to(x, get_value(y).sizes),
    "flatten": lambda x, start_dim=0, end_dim=-1: shapes.flatten(x, start_dim, end_dim),
    "full": _full,
    "is_floating_point": lambda x: get_value(x).element in FLOATS,
    "layer_norm": _layer_norm,
    "linalg_norm": norm,
    "linalg_vector_norm": lambda x, ord=2, axis=None, keepdims=False: reductions.norm(
        x, ord, _to_axes(axis), keepdims
    ),
    "linear": reductions.linear,
    "log_softmax": partial(_softmax, True),
    "logsumexp": reductions.logsumexp,
    "masked_fill": _masked_fill,
    "max": _extreme("maximum"),
    "mean": _total(_mean),
    "min": _extreme("minimum"),
    "mm": _multiply_ranks(2, 2),
    "movedim": shapes.move_axis,
    "mv": _multiply_ranks(2, 1),
    "new_full": _new_full,
    "new_ones": lambda x, *size, dtype=None: _new_full(x, size, 1, dtype=dtype),
    "new_zeros": lambda x, *size, dtype=None: _new_full(x, size, 0, dtype=dtype),
    "norm": lambda x, p="fro", axis=None, keepdims=False: reductions.norm(
        x, p, _to_axes(axis), keepdims
    ),
    "normalize": _normalize,
    "numel": lambda x: math.prod(get_sizes(x)),
    "ones": lambda *size, dtype=None: _full(size, 1.0, dtype=dtype),
    "permute": lambda x, *order, axes=None: shapes.permute(x, order or axes),
    "prod": _total(reductions.prod),
    "select": lambda x, axis, index: indexing.index_axis(x, axis, index),
    "size": lambda x, axis=None: get_sizes(x) if axis is None else get_sizes(x)[axis],
    "softmax": partial(_softmax, False),
    "split": lambda x, lengths, axis=0: indexing.split_into_lengths(x, lengths, axis),
    "squeeze": lambda x, axis=None: shapes.squeeze(x, axis, is_strict=False),
    "std": root_of(_variance, reductions.find_root),
    "sum": _total(reductions.total),
    "t": _t,
    "to": _to,
    "transpose": lambda x, dim0, dim1: shapes.swap_axes(x, dim0, dim1),
    "type_as": _to,
    "unbind": indexing.unbind,
    "unflatten": _unflatten,
    "unsqueeze": shapes.expand_dims,
    "var": _variance,
    "view": _view,
    "view_as": lambda x, y: shapes.reshape(x, get_value(y).sizes),
    "where": lambda condition, x, y: pointwise.where(condition, x, y),
    "zeros": lambda *size, dtype=None: _full(size, 0.0, dtype=dtype),
}

_WITH_AXES = """all amax amin any argmax argmin linalg_vector_norm log_softmax logsumexp mean
    moveaxis movedim norm normalize prod softmax squeeze std sum swapaxes transpose var"""
TORCH |= {name: _along_axes(TORCH[name]) for name in _WITH_AXES.split()}
TORCH = add_autocast(TORCH)
# Where a method's operands are not in the order of the function's.
TORCH_METHODS: Table = {"where": lambda x, condition, y: pointwise.where(condition, x, y)}
