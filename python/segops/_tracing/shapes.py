"""Functions that make, reshape, join and cut arrays."""

import operator
from collections.abc import Sequence

from segops._core import tensors
from segops._core.builder import Value
from segops._core.sizes import Size, combine, product
from segops._core.types import Type
from segops._tracing import pointwise
from segops._tracing.scope import get_scope
from segops._tracing.symbols import (
    Integer,
    Integers,
    Symbol,
    Traced,
    cut_gradient,
    get_value,
    lift,
    lift_array,
    to_axes,
    to_axis,
    to_size,
    wrap,
)


def require_equal(size: Size, other: Size, message: str) -> None:
    """Fails while tracing if it can, since that error has the sizes in it."""
    scope = get_scope()
    if scope.decide(size, "==", other, is_limit=True) is False:
        raise ValueError(f"{message}: {scope.find_example(size)} and {scope.find_example(other)}")
    scope.builder.require(size, "eq", other, message)


def require_at_least(size: Size, least: Size, message: str) -> None:
    scope = get_scope()
    if scope.decide(size, "<", least, is_limit=True):
        raise ValueError(message)
    scope.builder.require(least, "sle", size, message)


def _view_as(x: Traced, sizes: Sequence[Size]) -> Symbol:
    return lift(x).make_view(lambda value: tensors.reshape(get_scope().builder, value, sizes))


def reshape(x: Traced, sizes: Sequence[Size]) -> Symbol:
    scope, total = get_scope(), product(get_value(x).sizes)
    is_open = [size == -1 or _is_number(size, -1) for size in sizes]
    if sum(is_open) > 1:
        raise ValueError("a reshape can have only one size of -1")
    given = [size for size, is_unknown in zip(sizes, is_open, strict=True) if not is_unknown]
    for size in given:
        require_at_least(size, 0, "a size of a reshape is negative")
    if any(is_open):
        message = "a size of -1 cannot be inferred beside a size of 0"
        # Later formulas divide by it, so this must be a guard, not only a limit.
        if scope.decide(product(given), "==", 0):
            raise ValueError(message)
        scope.builder.require(1, "sle", product(given), message)
        given.insert(is_open.index(True), combine("floor_divide", total, product(given)))
    require_equal(total, product(given), "a reshape changes the number of elements")
    return _view_as(x, given)


def _is_number(size: Size, number: int) -> bool:
    """Whether `size` is an argument, and in this call has that value."""
    scope = get_scope()
    if isinstance(size, int) or size.op != "number":
        return False
    return bool(scope.decide(size, "==", number))


def flatten(x: Traced, first: Integer = 0, last: Integer = -1) -> Symbol:
    sizes = get_value(x).sizes or (1,)
    start, end = to_axis(first, len(sizes)), to_axis(last, len(sizes)) + 1
    if start >= end:
        raise ValueError("the first axis to flatten comes after the last")
    return _view_as(x, [*sizes[:start], product(sizes[start:end]), *sizes[end:]])


def expand_dims(x: Traced, axis: Integers) -> Symbol:
    sizes = list(get_value(x).sizes)
    count = len(axis) if isinstance(axis, tuple | list) else 1
    for dim in sorted(to_axes(axis, len(sizes) + count)):
        sizes.insert(dim, 1)
    return _view_as(x, sizes)


def squeeze(x: Traced, axis: Integers | None, is_strict: bool) -> Symbol:
    """Unless `is_strict`, an axis that is named but is not of size 1 stays."""
    scope, value = get_scope(), get_value(x)
    ones = []
    for dim in to_axes(axis, value.rank):
        if is_strict or scope.decide(value.sizes[dim], "==", 1) is not False:
            require_equal(value.sizes[dim], 1, "an axis to squeeze is not of size 1")
            ones.append(dim)
    known = [1 if dim in ones else size for dim, size in enumerate(value.sizes)]
    view = lift(x).make_view(lambda value: scope.builder.cast(value, known))
    return _view_as(view, [size for dim, size in enumerate(known) if dim not in ones])


def permute(x: Traced, axes: Integers | None) -> Symbol:
    rank = get_value(x).rank
    order = to_axes(axes, rank)[:: -1 if axes is None else 1]
    if len(order) != rank:
        raise ValueError(f"the axes {order} are not those of an array of rank {rank}")
    return lift(x).make_view(lambda value: tensors.transpose(get_scope().builder, value, order))


def swap_axes(x: Traced, first: Integer, second: Integer) -> Symbol:
    order = list(range(get_value(x).rank))
    one, other = to_axis(first, len(order)), to_axis(second, len(order))
    order[one], order[other] = other, one
    return permute(x, order)


def move_axis(x: Traced, source: Integers, destination: Integers) -> Symbol:
    rank = get_value(x).rank
    sources, places = to_axes(source, rank), to_axes(destination, rank)
    if len(sources) != len(places):
        raise ValueError("each axis that is moved needs one destination")
    order = [dim for dim in range(rank) if dim not in sources]
    for place, dim in sorted(zip(places, sources, strict=True)):
        order.insert(place, dim)
    return permute(x, order)


def broadcast_to(x: Traced, sizes: Sequence[Size]) -> Symbol:
    """A size of -1 keeps the one that `x` has."""
    own, element = get_value(x).sizes, get_value(x).element
    if len(sizes) < len(own):
        raise ValueError(f"an array of rank {len(own)} does not broadcast to rank {len(sizes)}")
    padded = (-1,) * (len(sizes) - len(own)) + own
    wanted = [old if new == -1 else new for old, new in zip(padded, sizes, strict=True)]
    for size in wanted:
        require_at_least(size, 0, "a size is negative")

    def make(value: Value) -> Value:
        return get_value(pointwise.emit(lambda x: x, [wrap(value)], [element], element, wanted))

    view = lift(x).make_view(make)
    view.repeated = lift(x)
    return view


def full(sizes: Sequence[Size], number: Traced, element: Type) -> Symbol:
    for size in sizes:
        require_at_least(size, 0, "a size is negative")
    number = lift_array(number)
    pointwise.check_fit(number, element)
    if isinstance(number, Symbol):
        return wrap(broadcast_to(pointwise.cast(number, element), sizes).value)
    number = bool(number) if element is Type.bool else number
    return wrap(tensors.fill(get_scope().builder, number, element, sizes))


def count_steps(distance: Size, step: int) -> Size:
    """The length of a range."""
    if abs(step) > 1:
        distance = combine("floor_divide", combine("add", distance, abs(step) - 1), abs(step))
    is_count = not isinstance(distance, int) and distance.op == "size"
    if is_count:
        return distance
    # The compiler may find that it is always 0, and upstream refuses slices of such a tensor.
    scope, length = get_scope(), combine("maximum", distance, 0)
    return scope.pin(length) if scope.find_example(length) == 0 else length


def arange(start: Integer, stop: Integer, step: Integer) -> Symbol:
    first, end = to_size(start, "start"), to_size(stop, "stop")
    stride = operator.index(step)
    if stride == 0:
        raise ValueError("the step of a range is 0")
    distance = combine("subtract", *((end, first) if stride > 0 else (first, end)))
    return wrap(
        tensors.count_from(get_scope().builder, first, stride, count_steps(distance, stride))
    )


def concatenate(arrays: Sequence[Traced], axis: Integer | None = 0) -> Symbol:
    if axis is None:
        arrays, axis = [flatten(each) for each in arrays], 0
    symbols = [lift(each) for each in arrays]
    if len({each.value.rank for each in symbols}) != 1:
        raise ValueError("the arrays to join must be at least one, and of one rank")
    if len({each.value.element for each in symbols}) > 1:
        element = pointwise.promote(symbols)
        symbols = [pointwise.cast(each, element) for each in symbols]
    values = [each.value for each in symbols]
    return wrap(tensors.concatenate(get_scope().builder, values, to_axis(axis, values[0].rank)))


def stack(arrays: Sequence[Traced], axis: Integer = 0) -> Symbol:
    return concatenate([expand_dims(each, axis) for each in arrays], axis)


def copy(x: Traced) -> Symbol:
    """Values never change, so a copy only needs to be a symbol of its own."""
    return lift(x).pass_weakness(wrap(get_value(x)))


def detach(x: Traced) -> Symbol:
    return lift(x).make_view(cut_gradient)
