"""Reductions along axes, and contractions."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from segops._core import tensors
from segops._core.builder import Value
from segops._core.sizes import Size, product
from segops._core.types import FLOATS, HALVES, DType, Type
from segops._ops import segments
from segops._tracing import pointwise, shapes
from segops._tracing.scalars import Scalar
from segops._tracing.scope import get_scope, refuse
from segops._tracing.symbols import (
    Integers,
    Symbol,
    Traced,
    get_value,
    lift,
    to_axes,
    to_type,
    wrap,
    wrap_size,
)

_exp, _log = partial(pointwise.apply_ufunc, "exp"), partial(pointwise.apply_ufunc, "log")


def _reduce_as_segment(op: segments.SegmentOp, value: Value, axes: Sequence[int]) -> Value:
    """As one segment, a reduction is parallel, and stays accurate however long it is."""
    builder = get_scope().builder
    kept = [dim for dim in range(value.rank) if dim not in axes]
    count, sizes = product(value.sizes[dim] for dim in axes), [value.sizes[dim] for dim in kept]
    rows = tensors.transpose(builder, value, [*axes, *kept])
    operands = tensors.reshape(builder, rows, [count, *sizes]), builder.from_sizes([0, count], [2])
    options = (
        {segments.MAX: "-inf", segments.MIN: "inf"}.get(op) if value.element in FLOATS else None
    )
    (result,) = op.by_offsets.emit(builder, operands, (("fill_value", options),))
    return tensors.reshape(builder, result, sizes)


def _reduce_rows(combiner: str, start: float, value: Value, axes: Sequence[int]) -> Value:
    builder = get_scope().builder
    kept = [dim for dim in range(value.rank) if dim not in axes]
    init = tensors.fill(builder, start, value.element, [value.sizes[dim] for dim in kept])

    def compute(body: tensors.Body, names: list[str]) -> str:
        term, before = (Scalar(body, name, value.element) for name in names)
        return before.combine(combiner, term).name

    return tensors.generic(builder, [(value, range(value.rank))], init, kept, compute)


def _restore_axes(result: Traced, axes: Sequence[int], keepdims: bool) -> Symbol:
    return shapes.copy(shapes.expand_dims(result, list(axes)) if keepdims else result)


def _widen(x: Traced) -> Symbol:
    return pointwise.cast(x, Type.float32) if get_value(x).element in HALVES else lift(x)


def _get_total_type(x: Traced, dtype: DType) -> Type:
    if dtype is not None:
        return to_type(dtype)
    return get_scope().framework.get_total_type(get_value(x).element)


def _find_axes(x: Traced, axis: Integers | None) -> list[int]:
    return sorted(to_axes(axis, get_value(x).rank))


def _count(x: Traced, axes: Sequence[int]) -> Size:
    return product(get_value(x).sizes[dim] for dim in axes)


def total(
    x: Traced, axis: Integers | None = None, *, keepdims: bool = False, dtype: DType = None
) -> Symbol:
    axes, element = _find_axes(x, axis), _get_total_type(x, dtype)
    terms = _widen(pointwise.cast(x, element))
    if 0 in axes:
        result = _reduce_as_segment(segments.SUM, terms.value, axes)
    else:
        # A row whose length is not compiled in may be long enough for float32 to drift.
        if terms.value.element is Type.float32 and not isinstance(_count(x, axes), int):
            terms = pointwise.cast(terms, Type.float64)
        pointwise.promote([terms])
        result = _reduce_rows("add", 0, terms.value, axes)
    return _restore_axes(pointwise.cast(wrap(result), element), axes, keepdims)


def total_in_loops(x: Traced, axes: Sequence[int]) -> Symbol:
    """Of float32 or float64. Unlike `total`, a sum over the rows can join a chain of tiles."""
    if list(axes) == list(range(axes[0], axes[-1] + 1)) and axes[0] > 0:
        x, axes = shapes.flatten(x, axes[0], axes[-1]), axes[:1]
    return wrap(_reduce_rows("add", 0, get_value(x), axes))


def prod(
    x: Traced, axis: Integers | None = None, *, keepdims: bool = False, dtype: DType = None
) -> Symbol:
    axes, factors = _find_axes(x, axis), pointwise.cast(x, _get_total_type(x, dtype))
    if factors.value.element is Type.bool:
        return holds("all", factors, axes, keepdims)
    return _restore_axes(
        wrap(_reduce_as_segment(segments.PROD, factors.value, axes)), axes, keepdims
    )


def _get_float_type(x: Traced, dtype: DType = None) -> Type:
    if dtype is not None:
        return to_type(dtype)
    return get_scope().framework.get_mean_type(get_value(x).element)


def mean(
    x: Traced, axis: Integers | None = None, *, keepdims: bool = False, dtype: DType = None
) -> Symbol:
    element = _get_float_type(x, dtype)
    sums = total(_widen(pointwise.cast(x, element)), axis, keepdims=keepdims)
    return pointwise.cast(sums / wrap_size(_count(x, _find_axes(x, axis))), element)


def variance(
    x: Traced, axis: Integers | None, keepdims: bool, correction: Symbol | float
) -> Symbol:
    element = _get_float_type(x)
    wide = _widen(pointwise.cast(x, element))
    squares = total((wide - mean(wide, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    divisor = pointwise.apply_operator(
        "maximum", wrap_size(_count(x, _find_axes(x, axis))) - correction, 0
    )
    return pointwise.cast(squares / pointwise.cast(divisor, wide.value.element), element)


def _require_elements(x: Traced, axes: Sequence[int], name: str) -> None:
    shapes.require_at_least(_count(x, axes), 1, f"the {name} of no elements is undefined")


def _find_extreme(name: str, x: Traced, axes: Sequence[int], keepdims: bool) -> Symbol:
    """Of no elements, that of floats is an infinity."""
    value, is_maximum = get_value(x), name == "maximum"
    if value.element is Type.bool:
        as_bytes = pointwise.cast(x, Type.uint8)
        return pointwise.cast(_find_extreme(name, as_bytes, axes, keepdims), Type.bool)
    if 0 in axes:
        result = _reduce_as_segment(segments.MAX if is_maximum else segments.MIN, value, axes)
    elif pointwise.promote([x]) in FLOATS:
        result = _reduce_rows(name, -math.inf if is_maximum else math.inf, value, axes)
    else:
        limits = np.iinfo(value.element.dtype)
        result = _reduce_rows(name, limits.min if is_maximum else limits.max, value, axes)
    return _restore_axes(wrap(result), axes, keepdims)


def extreme(name: str, x: Traced, axis: Integers | None = None, keepdims: bool = False) -> Symbol:
    """The "maximum" or the "minimum"."""
    axes = _find_axes(x, axis)
    _require_elements(x, axes, name)
    return _find_extreme(name, x, axes, keepdims)


def position(name: str, x: Traced, axis: Integers | None = None, keepdims: bool = False) -> Symbol:
    """Where the "maximum" or the "minimum" first is."""
    axes, op = _find_axes(x, axis), segments.ARGMAX if name == "maximum" else segments.ARGMIN
    _require_elements(x, axes, name)
    x = pointwise.cast(x, Type.uint8) if get_value(x).element is Type.bool else x
    return _restore_axes(wrap(_reduce_as_segment(op, get_value(x), axes)), axes, keepdims)


def pick_extreme(
    name: str, x: Traced, axis: Integers | None, keepdims: bool
) -> tuple[Symbol, Symbol]:
    """The extreme and its position. Only that position gets a gradient."""
    (dim,), value = _find_axes(x, axis), get_value(x)
    first = position(name, shapes.detach(x), dim, keepdims=True)
    along = shapes.arange(0, wrap_size(value.sizes[dim]), 1)
    is_first = shapes.expand_dims(along, list(range(1, value.rank - dim))) == first
    picked = total(pointwise.where(is_first, x, False), dim, keepdims=keepdims)
    first = first if keepdims else shapes.squeeze(first, dim, is_strict=True)
    return pointwise.cast(picked, value.element), shapes.copy(first)


def holds(name: str, x: Traced, axis: Integers | None = None, keepdims: bool = False) -> Symbol:
    """Whether "any" or "all" of the elements are true."""
    truths = pointwise.cast(x, Type.bool)
    if name == "any":
        return total(truths, axis, keepdims=keepdims) > 0
    return total(~truths, axis, keepdims=keepdims) == 0


def _find_peak(x: Traced, axis: Integers | None) -> tuple[Symbol, Symbol]:
    wide = _widen(pointwise.cast(x, _get_float_type(x)))
    peak = _find_extreme("maximum", shapes.detach(wide), _find_axes(x, axis), keepdims=True)
    return wide, peak


def logsumexp(x: Traced, axis: Integers | None, keepdims: bool = False) -> Symbol:
    wide, peak = _find_peak(x, axis)
    peak = pointwise.where(pointwise.apply_ufunc("isfinite", peak), peak, 0)
    result = _log(total(_exp(wide - peak), axis, keepdims=True)) + peak
    result = result if keepdims else shapes.copy(shapes.squeeze(result, axis, is_strict=True))
    return pointwise.cast(result, _get_float_type(x))


def softmax(x: Traced, axis: Integers | None, is_log: bool) -> Symbol:
    """An infinite maximum makes all of its row NaN."""
    wide, peak = _find_peak(x, axis)
    shifted = wide - peak
    sums = total(_exp(shifted), axis, keepdims=True)
    result = shifted - _log(sums) if is_log else _exp(shifted) / sums
    return pointwise.cast(result, _get_float_type(x))


def find_root(x: Traced) -> Symbol:
    """A square root whose gradient at 0 is 0."""
    return pointwise.apply_to_floats(
        lambda x: x.make(0).where(x.equals(0), x.call("math.sqrt")), [x]
    )


def norm(
    x: Traced, order: Symbol | float | str | None, axis: Integers | None, keepdims: bool
) -> Symbol:
    """Of vectors. The gradient at 0 is 0."""
    wide = _widen(pointwise.cast(x, _get_float_type(x)))
    if order in (None, 2, "fro"):
        squares = total(wide * wide, axis, keepdims=keepdims)
        result = find_root(squares)
    elif order == 1:
        result = total(abs(wide), axis, keepdims=keepdims)
    elif order in (math.inf, -math.inf):
        result = extreme("maximum" if order == math.inf else "minimum", abs(wide), axis, keepdims)
    else:
        refuse(f"a norm of order {order}")
    return pointwise.cast(result, _get_float_type(x))


def contract(x: Traced, x_axes: str, y: Traced, y_axes: str, result_axes: str) -> Symbol:
    """Sums products over the letters that the result lacks. The other letters broadcast."""
    builder, element = get_scope().builder, pointwise.promote([x, y])
    builder.expected = get_scope().extents
    left, right = (_widen(pointwise.cast(each, element)).value for each in (x, y))
    letters = list(dict.fromkeys(result_axes + x_axes + y_axes))
    sizes = dict(zip(x_axes, left.sizes, strict=True))
    for letter, size in zip(y_axes, right.sizes, strict=True):
        if letter in result_axes:
            (size,) = pointwise.broadcast_shapes([[sizes.get(letter, 1)], [size]])
        elif letter in sizes:
            shapes.require_equal(sizes[letter], size, "the inner sizes of a product differ")
            size = tensors.unify(sizes[letter], size)
        sizes[letter] = size

    inputs = []
    for value, axes in (left, x_axes), (right, y_axes):
        wanted = [sizes[letter] for letter in axes]
        own = [
            sizes[each] if each not in result_axes else n
            for each, n in zip(axes, value.sizes, strict=True)
        ]
        aligned, loops = pointwise.align(builder.cast(value, own), wanted)
        inputs.append((aligned, [None if n is None else letters.index(axes[n]) for n in loops]))
    init = tensors.fill(builder, 0, left.element, [sizes[letter] for letter in result_axes])

    def compute(body: tensors.Body, names: list[str]) -> str:
        one, other, before = (Scalar(body, name, left.element) for name in names)
        return (before + one * other).name

    result = tensors.generic(builder, inputs, init, range(len(result_axes)), compute)
    return pointwise.cast(wrap(result), element)


def matmul(x: Traced, y: Traced) -> Symbol:
    ranks = get_value(x).rank, get_value(y).rank
    if 0 in ranks:
        raise ValueError("matmul needs operands of rank 1 or more")
    batch = "".join(chr(ord("A") + dim) for dim in range(max(ranks) - 2))
    row, column = "m" * (ranks[0] > 1), "n" * (ranks[1] > 1)
    x_axes, y_axes = (batch + row + "k")[-ranks[0] :], (batch + "k" + column)[-ranks[1] :]
    return contract(x, x_axes, y, y_axes, batch + row + column)


def linear(x: Traced, weight: Traced, bias: Traced | None = None) -> Symbol:
    rows = "".join(chr(ord("A") + dim) for dim in range(get_value(x).rank - 1))
    column = "n" * (get_value(weight).rank - 1)
    result = contract(x, rows + "k", weight, column + "k", rows + column)
    return result if bias is None else result + bias


def einsum(equation: str, *operands: Traced) -> Symbol:
    given, arrow, result = equation.replace(" ", "").partition("->")
    terms = given.split(",")
    if not arrow or "." in equation or any(len(set(x)) < len(x) for x in [*terms, result]):
        refuse(f"einsum {equation!r}, which must have -> and neither ... nor a diagonal")
    ranks = [get_value(each).rank for each in operands]
    if ranks != list(map(len, terms)) or not set(result) <= set(given):
        raise ValueError(f"einsum {equation!r} does not fit operands of the ranks {ranks}")
    if len(operands) == 1:
        operands, terms = (*operands, True), [*terms, ""]
    found, axes = operands[0], terms[0]
    for number in range(1, len(terms)):
        later = result + "".join(terms[number + 1 :])
        kept = "".join(each for each in dict.fromkeys(later) if each in axes + terms[number])
        found, axes = contract(found, axes, operands[number], terms[number], kept), kept
    return lift(found)
