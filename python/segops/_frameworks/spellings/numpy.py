"""NumPy's functions and methods."""

from collections.abc import Callable

from segops._frameworks.spellings.common import COMMON, Table, get_sizes, norm, root_of, spell_ufunc
from segops._tracing import indexing, pointwise, reductions, shapes
from segops._tracing.scope import refuse
from segops._tracing.symbols import (
    Integer,
    Integers,
    Symbol,
    Traced,
    as_tuple,
    get_value,
    lift,
    to_type,
)


def _total(reduce: Callable[..., Symbol]) -> Callable[..., Symbol]:
    return lambda x, axis=None, dtype=None, *, keepdims=False: reduce(
        x, axis, keepdims=keepdims, dtype=dtype
    )


def _extreme(name: str) -> Callable[..., Symbol]:
    return lambda x, axis=None, *, keepdims=False: reductions.extreme(name, x, axis, keepdims)


def _variance(
    x: Traced,
    axis: Integers | None = None,
    *,
    correction: Symbol | float = 0,
    keepdims: bool = False,
) -> Symbol:
    return reductions.variance(x, axis, keepdims, correction)


def _clip(x: Traced, min: Traced | None = None, max: Traced | None = None) -> Symbol:
    """At a bound itself, the gradient goes to `x`."""
    if min is not None:
        x = pointwise.apply_in_common_type(
            lambda x, low: low.where((x < low) | low.is_nan(), x), x, min
        )
    if max is not None:
        x = pointwise.apply_in_common_type(
            lambda x, top: top.where((x > top) | top.is_nan(), x), x, max
        )
    return shapes.copy(x)


def _take(x: Traced, indices: Traced, axis: Integer | None = None) -> Symbol:
    return indexing.take(shapes.flatten(x) if axis is None else x, indices, axis or 0)


def _dot(x: Traced, y: Traced) -> Symbol:
    if get_value(y).rank > 2:
        refuse("dot with an array of rank 3 or more; use @")
    return reductions.matmul(x, y) if get_value(x).rank and get_value(y).rank else lift(x) * y


NUMPY: Table = {
    **COMMON,
    **dict.fromkeys(["max", "amax"], _extreme("maximum")),
    **dict.fromkeys(["min", "amin"], _extreme("minimum")),
    "astype": lambda x, dtype, *, copy=True: (shapes.copy if copy else lift)(
        pointwise.cast(x, to_type(dtype))
    ),
    "clip": _clip,
    "copy": shapes.copy,
    "dot": _dot,
    "expand_dims": shapes.expand_dims,
    "flatten": lambda x: shapes.copy(shapes.flatten(x)),
    "mean": _total(reductions.mean),
    "ndim": lambda x: get_value(x).rank,
    "norm": norm,
    "prod": _total(reductions.prod),
    "shape": get_sizes,
    "split": lambda x, parts, axis=0: indexing.split_evenly(x, parts, axis),
    "squeeze": lambda x, axis=None: shapes.squeeze(x, axis, is_strict=axis is not None),
    "std": root_of(_variance, spell_ufunc("sqrt")),
    "sum": _total(reductions.total),
    "take": _take,
    "transpose": lambda x, *order, axes=None: shapes.permute(
        x, as_tuple(order) if order and order != (None,) else axes
    ),
    "var": _variance,
    "where": lambda condition, x, y: pointwise.where(condition, x, y),
}
