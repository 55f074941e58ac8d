"""The functions that NumPy and PyTorch spell alike, and helpers for the others."""

import inspect
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from segops._core.types import FLOATS, DType, Type
from segops._tracing import reductions, rules, shapes
from segops._tracing.pointwise import apply_to_floats, apply_ufunc
from segops._tracing.scalars import Scalar
from segops._tracing.scope import refuse
from segops._tracing.symbols import (
    Integers,
    Symbol,
    Traced,
    as_tuple,
    get_value,
    to_sizes,
    to_type,
    wrap_size,
)

Table = dict[str, Callable[..., object]]


def get_sizes(x: Traced) -> tuple[Symbol | int, ...]:
    return tuple(map(wrap_size, get_value(x).sizes))


def spell_ufunc(name: str) -> Callable[..., Symbol]:
    if getattr(np, name).nin == 1:
        return lambda x: apply_ufunc(name, x)
    return lambda x, y: apply_ufunc(name, x, y)


def _nan_to_num(
    x: Traced, *, nan: Traced = 0.0, posinf: Traced | None = None, neginf: Traced | None = None
) -> Symbol:
    element = get_value(x).element
    if element not in FLOATS:
        return shapes.copy(x)
    largest = 255 * 2.0**120 if element is Type.bfloat16 else float(np.finfo(element.dtype).max)

    def replace(x: Scalar, nan: Scalar, high: Scalar, low: Scalar) -> Scalar:
        finite = high.where(x.equals(math.inf), low.where(x.equals(-math.inf), x))
        return nan.where(x.is_nan(), finite)

    ends = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return apply_to_floats(replace, [x], [nan or 0.0, *ends])


def choose_type(dtype: DType, like: Traced) -> Type:
    return get_value(like).element if dtype is None else to_type(dtype)


def _full_like(x: Traced, fill_value: Traced, dtype: DType = None) -> Symbol:
    return shapes.full(get_value(x).sizes, fill_value, choose_type(dtype, x))


def norm(
    x: Traced,
    ord: Symbol | float | str | None = None,
    axis: Integers | None = None,
    keepdims: bool = False,
) -> Symbol:
    count = get_value(x).rank if axis is None else len(as_tuple(axis))
    if count > 1 and ord not in (None, "fro"):
        refuse("the norm of a matrix")
    return reductions.norm(x, ord, axis, keepdims)


def root_of(
    variance: Callable[..., Symbol], root: Callable[[Symbol], Symbol]
) -> Callable[..., Symbol]:
    def deviation(*arguments: object, **keywords: object) -> Symbol:
        return root(variance(*arguments, **keywords))

    deviation.__signature__ = inspect.signature(variance)  # type: ignore[attr-defined]
    return deviation


COMMON: Table = {
    **{name: spell_ufunc(name) for name in rules.UFUNCS},
    "abs": spell_ufunc("absolute"),
    "all": partial(reductions.holds, "all"),
    "any": partial(reductions.holds, "any"),
    "argmax": partial(reductions.position, "maximum"),
    "argmin": partial(reductions.position, "minimum"),
    "broadcast_to": lambda x, shape: shapes.broadcast_to(x, to_sizes(shape)),
    "concatenate": shapes.concatenate,
    "einsum": reductions.einsum,
    "full_like": _full_like,
    "matmul": reductions.matmul,
    "moveaxis": shapes.move_axis,
    "nan_to_num": _nan_to_num,
    "ones_like": lambda x, dtype=None: _full_like(x, 1, dtype),
    "outer": lambda x, y: shapes.flatten(x)[:, None] * shapes.flatten(y),
    "ravel": lambda x: shapes.flatten(x),
    "reshape": lambda x, *sizes, shape=None: shapes.reshape(x, to_sizes(sizes or shape)),
    "round": spell_ufunc("rint"),
    "stack": shapes.stack,
    "swapaxes": shapes.swap_axes,
    "zeros_like": lambda x, dtype=None: _full_like(x, 0, dtype),
}
