"""PyTorch's functions and methods, and those of `torch.nn.functional`."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from segops._core.types import FLOATS, DType, Type
from segops._tracing import indexing, pointwise, reductions, scalars, shapes
from segops._tracing.pointwise import apply_to_floats, apply_ufunc
from segops._tracing.scalars import Scalar
from segops._tracing.scope import refuse
from segops._tracing.spellings.common import (
    COMMON,
    Table,
    choose_type,
    clip,
    get_sizes,
    norm,
    root_of,
    spell_ufunc,
)
from segops._tracing.symbols import (
    Integers,
    Symbol,
    Traced,
    as_tuple,
    get_value,
    lift,
    to_sizes,
)


class Extreme(NamedTuple):
    values: Any
    indices: Any


def _arange(
    start: Integers, end: Integers = None, step: Integers = 1, *, dtype: DType = None
) -> Traced:
    steps = shapes.arange(0, start, step) if end is None else shapes.arange(start, end, step)
    return pointwise.cast(steps, choose_type(dtype, steps))


def _total(reduce: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axis=None, keepdims=False, *, dtype=None: reduce(
        x, axis if as_tuple(axis) else None, keepdims=keepdims, dtype=dtype
    )


def _extreme(name: str) -> Callable[..., Any]:
    def find(x: Traced, axis: Integers = None, keepdims: bool = False) -> Traced:
        if axis is None:
            return reductions.extreme(name, x)
        if not isinstance(axis, int) and getattr(axis, "formula", None) is None:
            return apply_ufunc(name, x, axis)
        return Extreme(*reductions.pick_extreme(name, x, axis, keepdims))

    return find


def _variance(
    x: Traced,
    axis: Integers = None,
    unbiased: bool = True,
    keepdims: bool = False,
    *,
    correction: Traced = None,
) -> Traced:
    if isinstance(axis, bool):
        axis, unbiased = None, axis
    return reductions.variance(
        x, axis, keepdims, int(unbiased) if correction is None else correction
    )


def _softmax(is_log: bool, x: Traced, axis: Integers, dtype: DType = None) -> Traced:
    if axis is None:
        refuse("a softmax without dim")
    return reductions.softmax(pointwise.cast(x, choose_type(dtype, x)), axis, is_log)


def _to(x: Traced, *targets: Traced, dtype: DType = None, copy: bool = False) -> Traced:
    """A target is a type, a tensor or a device."""
    for each in targets:
        if isinstance(each, Symbol) or hasattr(each, "dtype"):
            dtype = each.dtype
        elif isinstance(each, sys.modules["torch"].dtype):
            dtype = each
    return (shapes.copy if copy else lift)(pointwise.cast(x, choose_type(dtype, x)))


def _view(x: Traced, *sizes: Integers) -> Traced:
    if any(type(each).__name__ in ("dtype", "type") for each in sizes):
        refuse("a view as another type")
    return shapes.reshape(x, to_sizes(sizes))


def _unflatten(x: Traced, axis: Integers, sizes: Integers) -> Traced:
    own = get_sizes(x)
    at = range(len(own))[axis]
    return shapes.reshape(x, to_sizes([*own[:at], *sizes, *own[at + 1 :]]))


def _dropout(x: Traced, p: Traced = 0.5, training: bool = True, train: bool = True) -> Traced:
    if training and train and (isinstance(p, Symbol) or p):
        refuse("dropout in training, which is random; pass its mask as an argument")
    return x


def _normalize(x: Traced, p: Traced = 2, axis: Integers = 1, eps: Traced = 1e-12) -> Traced:
    return x / clip(reductions.norm(x, p, axis, keepdims=True), eps)


def _layer_norm(
    x: Traced, shape: Integers, weight: Traced = None, bias: Traced = None, eps: Traced = 1e-5
) -> Traced:
    axes = list(range(-len(as_tuple(shape)), 0))
    for axis, size in zip(axes, to_sizes(shape), strict=True):
        shapes.require_equal(get_value(x).sizes[axis], size, "layer_norm is given another shape")
    wide = pointwise.cast(x, pointwise.promote([x, np.float32(0)]))
    spread = np.sqrt(reductions.variance(wide, axes, True, 0) + eps)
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
) -> Traced:
    """`norm_type` matters only with `max_norm`, which like `padding_idx` is refused."""
    if scale_grad_by_freq or sparse:
        refuse("an embedding whose gradient is scaled or sparse")
    return indexing.take(weight, ids, 0, mode=None)


def _new_full(x: Traced, size: Integers, fill_value: Traced, *, dtype: DType = None) -> Traced:
    return shapes.full(to_sizes(size), fill_value, choose_type(dtype, x))


def _full(size: Integers, fill_value: Traced, *, dtype: DType = None) -> Traced:
    is_float = type(fill_value) is float or getattr(fill_value, "weak", None) is float
    default = sys.modules["torch"].get_default_dtype() if is_float else None
    return _new_full(fill_value, size, fill_value, dtype=dtype or default)


def _scaled(name: str) -> Callable[..., Any]:
    return lambda x, y, *, alpha=None: apply_ufunc(name, x, y if alpha is None else y * alpha)


def _divide(x: Traced, y: Traced, *, rounding_mode: str | None = None) -> Traced:
    if rounding_mode == "trunc":
        refuse("a division that rounds towards 0")
    return apply_ufunc("floor_divide" if rounding_mode else "divide", x, y)


def _softplus(x: Traced, beta: Traced = 1.0, threshold: Traced = 20.0) -> Traced:
    def rule(x: Scalar, beta: Scalar, threshold: Scalar) -> Scalar:
        return x.where(x * beta > threshold, scalars.softplus(x * beta) / beta)

    return apply_to_floats(rule, x, beta, threshold)


def _activation(rule: pointwise.Rule) -> Callable[..., Any]:
    return lambda x: apply_to_floats(rule, x)


_ALIASES = {"mul": "multiply", "true_divide": "divide", "pow": "power", "neg": "negative"}
_ALIASES |= {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
_ALIASES |= {"eq": "equal", "ne": "not_equal", "bitwise_not": "invert"}
_CASTS = {"float": Type.float32, "double": Type.float64, "half": Type.float16, "bool": Type.bool}
_CASTS |= {"bfloat16": Type.bfloat16, "long": Type.int64, "int": Type.int32}
_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772

TORCH: Table = {
    # `torch.equal` compares whole tensors.
    **{name: function for name, function in COMMON.items() if name != "equal"},
    **{name: spell_ufunc(ufunc) for name, ufunc in _ALIASES.items()},
    **{name: partial(pointwise.cast, element=element) for name, element in _CASTS.items()},
    **dict.fromkeys(["cat", "concat"], shapes.concatenate),
    **dict.fromkeys(["div", "divide"], _divide),
    **dict.fromkeys(["mm", "bmm", "mv", "dot"], reductions.matmul),
    **dict.fromkeys(["sub", "subtract"], _scaled("subtract")),
    "add": _scaled("add"),
    "amax": partial(reductions.extreme, "maximum"),
    "amin": partial(reductions.extreme, "minimum"),
    "arange": _arange,
    "chunk": lambda x, chunks, axis=0: indexing.split_into_lengths(
        x, max(1, -(-indexing.get_length(x, axis) // int(chunks))), axis
    ),
    "clamp": clip,
    "clamp_max": lambda x, max: clip(x, None, max),
    "clamp_min": lambda x, min: clip(x, min),
    "clone": shapes.copy,
    "contiguous": lift,
    "detach": shapes.detach,
    "dim": lambda x: get_value(x).rank,
    "dropout": _dropout,
    "elu": lambda x, alpha=1.0: apply_to_floats(scalars.elu, x, alpha),
    "embedding": _embedding,
    "erf": _activation(lambda x: x.call("math.erf")),
    "expand": lambda x, *sizes: shapes.broadcast_to(x, to_sizes(sizes)),
    "expand_as": lambda x, y: shapes.broadcast_to(x, get_value(y).sizes),
    "flatten": lambda x, start_dim=0, end_dim=-1: shapes.flatten(x, start_dim, end_dim),
    "full": _full,
    "gelu": lambda x, approximate="none": apply_to_floats(
        {"none": scalars.gelu, "tanh": scalars.gelu_by_tanh}[approximate], x
    ),
    "index_select": lambda x, axis, index: indexing.take(x, index, axis, mode=None),
    "is_floating_point": lambda x: get_value(x).element in FLOATS,
    "layer_norm": _layer_norm,
    "leaky_relu": lambda x, negative_slope=0.01: apply_to_floats(
        lambda x, slope: x.where(x > 0, x * slope), x, negative_slope
    ),
    "linalg_norm": norm,
    "linalg_vector_norm": lambda x, ord=2, axis=None, keepdims=False: reductions.norm(
        x, ord, axis, keepdims
    ),
    "linear": reductions.linear,
    "log_sigmoid": _activation(lambda x: -scalars.softplus(-x)),
    "log_softmax": partial(_softmax, True),
    "logsumexp": reductions.logsumexp,
    "masked_fill": lambda x, mask, value: pointwise.cast(
        pointwise.where(mask, value, x), get_value(x).element
    ),
    "max": _extreme("maximum"),
    "mean": _total(reductions.mean),
    "min": _extreme("minimum"),
    "movedim": shapes.move_axis,
    "new_full": _new_full,
    "new_ones": lambda x, *size, dtype=None: _new_full(x, size, 1, dtype=dtype),
    "new_zeros": lambda x, *size, dtype=None: _new_full(x, size, 0, dtype=dtype),
    "norm": lambda x, p="fro", axis=None, keepdims=False: reductions.norm(x, p, axis, keepdims),
    "normalize": _normalize,
    "numel": lambda x: math.prod(get_sizes(x)),
    "ones": lambda *size, dtype=None: _full(size, 1.0, dtype=dtype),
    "permute": lambda x, *order, axes=None: shapes.permute(x, order or axes),
    "prod": _total(reductions.prod),
    "relu": lambda x: pointwise.apply_in_common_type(lambda x: x.make(0).where(x <= 0, x), x),
    "rsqrt": _activation(lambda x: 1 / x.call("math.sqrt")),
    "select": lambda x, axis, index: indexing.index_axis(x, axis, index),
    "selu": _activation(lambda x: scalars.elu(x, _SELU_ALPHA) * _SELU_SCALE),
    "sigmoid": _activation(scalars.sigmoid),
    "silu": _activation(lambda x: x * scalars.sigmoid(x)),
    "size": get_sizes,
    "softmax": partial(_softmax, False),
    "softplus": _softplus,
    "split": lambda x, lengths, axis=0: indexing.split_into_lengths(x, lengths, axis),
    "squeeze": lambda x, axis=None: shapes.squeeze(x, axis, is_strict=False),
    "std": root_of(_variance),
    "sum": _total(reductions.total),
    "t": lambda x: shapes.permute(x, None),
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
# Where a method's operands are not in the order of the function's.
TORCH_METHODS: Table = {"where": lambda x, condition, y: pointwise.where(condition, x, y)}
