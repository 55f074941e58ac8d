"""The segment ops as functions. `torch.compile` traces this file."""

import inspect
from collections.abc import Callable
from typing import Any, SupportsIndex, TypeVar

from segops._api.annotations import ArrayLike, ArrayT, Literal
from segops._api.dispatch import apply
from segops._api.grouping import Segments
from segops._core.call import to_index
from segops._core.framework import get_framework
from segops._core.types import Option, Tensor
from segops._ops import segments
from segops._ops.record import Options
from segops._tracing.symbols import Symbol

Ids = ArrayLike | Segments
Count = SupportsIndex | None
_FunctionT = TypeVar("_FunctionT", bound=Callable[..., Any])

_ARGUMENTS = """Args:
    data: The rows. From `axis` on, its shape starts with that of the ids.
    segment_ids: The segment of each row, or a `Segments`. A negative id drops its row.
    num_segments: How many segments there are, unless a `Segments` says so.
    axis: Where the ids' dimensions start in `data`, and the segments' place in the result.
    name: What TensorFlow calls the op in a graph."""
_FILL_VALUE = """
    fill_value: What a segment with no rows holds instead."""


def _with_arguments(function: _FunctionT) -> _FunctionT:
    """Lists the arguments that all the reductions have, after "Args:" in the docstring."""
    has_fill_value = "fill_value" in function.__annotations__
    text = _ARGUMENTS + (_FILL_VALUE if has_fill_value else "")
    # Python removes a docstring's indentation itself only from 3.13 on.
    function.__doc__ = (inspect.getdoc(function) or "").replace("Args:", text)
    return function


def _to_number(value: Tensor, name: str) -> complex:
    if hasattr(type(value), "item") and getattr(value, "ndim", None) == 0:
        value = value.item()
    elif isinstance(value, Symbol):
        value = to_index(value, name)
    if not isinstance(value, int | float | complex):
        raise TypeError(f"{name} must be a number, but is {type(value).__name__}")
    return int(value) if isinstance(value, bool) else value


def _reduce(
    op: segments.SegmentOp,
    data: Tensor,
    ids: Tensor,
    count: Tensor,
    name: str | None,
    axis: Option,
    fill_value: Option = None,
    options: Options = (),
) -> Tensor:
    if type(axis) is not int or axis != 0:
        options += (("axis", to_index(axis, "axis")),)
    if fill_value is not None:
        # As text, NaN equals itself and 0.0 differs from -0.0.
        options += (("fill_value", repr(_to_number(fill_value, "fill_value"))),)
    if not isinstance(ids, Segments):
        return apply(op.by_ids, options, data, ids, count, name=name)[0]
    if count is not None:
        raise TypeError("num_segments must be left out, since the Segments has it")
    form = op.by_order if len(ids._arrays) > 1 else op.by_offsets
    return apply(form, options, data, *ids._arrays, name=name)[0]


@_with_arguments
def unsorted_segment_sqrt_n(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """Sums the rows of each segment, and divides by the square root of how many there are.

    A segment with no rows is 0.

    Args:

    >>> segops.unsorted_segment_sqrt_n([1, 2, 3, 4, 9], [0, 0, 0, 0, 2], 3)
    array([5., 0., 9.])
    """
    result: ArrayT = _reduce(
        segments.SQRT_N, data, segment_ids, num_segments, name, axis, fill_value
    )
    return result


@_with_arguments
def unsorted_segment_sum(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """Sums the rows of each segment. A segment with no rows is 0.

    Args:

    >>> segops.unsorted_segment_sum([1.0, 3.0, 8.0], [0, 0, 2], 3)
    array([4., 0., 8.])
    """
    result: ArrayT = _reduce(segments.SUM, data, segment_ids, num_segments, name, axis, fill_value)
    return result


@_with_arguments
def unsorted_segment_mean(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """Averages the rows of each segment. A segment with no rows is 0.

    The mean of integers is float32 if they have 8 or 16 bits, and otherwise float64.

    Args:

    >>> segops.unsorted_segment_mean([1.0, 3.0, 8.0], [0, 0, 2], 3)
    array([2., 0., 8.])
    """
    result: ArrayT = _reduce(segments.MEAN, data, segment_ids, num_segments, name, axis, fill_value)
    return result


@_with_arguments
def unsorted_segment_prod(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """Multiplies the rows of each segment. A segment with no rows is 1.

    Args:

    >>> segops.unsorted_segment_prod([1.0, 3.0, 8.0], [0, 0, 2], 3)
    array([3., 1., 8.])
    """
    result: ArrayT = _reduce(segments.PROD, data, segment_ids, num_segments, name, axis, fill_value)
    return result


@_with_arguments
def unsorted_segment_min(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """The least of each segment, or NaN if it has one; with no rows, the type's largest number.

    Args:

    >>> segops.unsorted_segment_min([1.0, 3.0, 8.0], [0, 0, 2], 3, fill_value=0)
    array([1., 0., 8.])
    """
    result: ArrayT = _reduce(segments.MIN, data, segment_ids, num_segments, name, axis, fill_value)
    return result


@_with_arguments
def unsorted_segment_max(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """The greatest of each segment, or NaN if it has one; with no rows, the type's lowest number.

    Args:

    >>> segops.unsorted_segment_max([[1, 3, 8]], [0, 0, 2], 3, axis=1, fill_value=0)
    array([[3, 0, 8]])
    """
    result: ArrayT = _reduce(segments.MAX, data, segment_ids, num_segments, name, axis, fill_value)
    return result


@_with_arguments
def unsorted_segment_argmin(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """Where the least of each segment first is, or its first NaN; -1 for one with no rows.

    The result is int64: for each column, a position among the flattened ids.

    Args:

    >>> segops.unsorted_segment_argmin([1.0, 3.0, 8.0], [0, 0, 2], 3)
    array([ 0, -1,  2])
    """
    result: ArrayT = _reduce(
        segments.ARGMIN, data, segment_ids, num_segments, name, axis, fill_value
    )
    return result


@_with_arguments
def unsorted_segment_argmax(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """Where the greatest of each segment first is, or its first NaN; -1 for one with no rows.

    The result is int64: for each column, a position among the flattened ids.

    Args:

    >>> segops.unsorted_segment_argmax([1.0, 3.0, 8.0], [0, 0, 2], 3)
    array([ 1, -1,  2])
    """
    result: ArrayT = _reduce(
        segments.ARGMAX, data, segment_ids, num_segments, name, axis, fill_value
    )
    return result


@_with_arguments
def unsorted_segment_var(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    correction: float = 0,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """The variance of each segment: its squared deviations over its count less `correction`.

    Where that divisor is not positive, the result is 0.

    Args:
        correction: 0 for a population's variance, and 1 for a sample's.

    >>> segops.unsorted_segment_var([1.0, 3.0, 8.0], [0, 0, 2], 3, correction=1)
    array([2., 0., 0.])
    """
    number = _to_number(correction, "correction")
    if isinstance(number, complex):
        raise TypeError("correction must be a real number")
    options = (("correction", float(number)),) if number else ()
    result: ArrayT = _reduce(
        segments.VAR, data, segment_ids, num_segments, name, axis, fill_value, options
    )
    return result


@_with_arguments
def unsorted_segment_logsumexp(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
    fill_value: complex | None = None,
) -> ArrayT:
    """`log(sum(exp(row)))` over each segment, without overflow. A segment with no rows is -inf.

    Args:

    >>> segops.unsorted_segment_logsumexp([1000.0, -1000.0], [0, 0], 2)
    array([1000.,  -inf])
    """
    result: ArrayT = _reduce(
        segments.LOGSUMEXP, data, segment_ids, num_segments, name, axis, fill_value
    )
    return result


@_with_arguments
def unsorted_segment_softmax(
    data: ArrayT | Literal,
    segment_ids: Ids,
    num_segments: Count = None,
    name: str | None = None,
    *,
    axis: int = 0,
) -> ArrayT:
    """`exp(row)` over the sum of those in its segment, in the shape of `data`.

    A row that is left out is 0, and so is a segment of only -inf.

    Args:

    >>> segops.unsorted_segment_softmax([5.0, 5.0, 7.0, 1.0], [0, 0, 1, -1], 2)
    array([0.5, 0.5, 1. , 0. ])
    """
    result: ArrayT = _reduce(segments.SOFTMAX, data, segment_ids, num_segments, name, axis)
    return result


def unsorted_segment_join(
    inputs: ArrayLike,
    segment_ids: Ids,
    num_segments: Count = None,
    separator: str | bytes | ArrayLike = "",
    name: str | None = None,
) -> Tensor:
    """Joins the strings of each segment, in order. The result is the same type of array.

    Args:
        inputs: The strings. Their shape starts with that of the ids.
        segment_ids: The segment of each row, or a `Segments`. A negative id is an error.
        num_segments: How many segments there are, unless a `Segments` says so.
        separator: What stands between neighbours. Each separator is compiled once, so
            one that is a tensor must be a constant.
        name: What TensorFlow calls the op in a graph.

    >>> segops.unsorted_segment_join(["to", "or", "be"], [0, 2, 0], 3, separator=" ")
    ['to be', '', 'or']
    """
    text: object = separator
    if not isinstance(text, str | bytes):
        text = get_framework(text).find_constant(text)
    if not isinstance(text, str | bytes):
        kind = type(text).__name__
        raise TypeError(f"separator must be str, bytes or a constant tensor, but is {kind}")
    options = (("separator", text.encode() if isinstance(text, str) else text),)
    return _reduce(segments.JOIN, inputs, segment_ids, num_segments, name, 0, None, options)
