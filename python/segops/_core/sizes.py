"""Sizes that are known only at run time, as formulas in a function's arguments."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Formula(NamedTuple):
    """`op` is a key of `OPERATORS`, whose operands are sizes; or else one of these.

    size:   dimension `right` of argument `left`
    number: argument `left`, an integer
    data:   dimension `right` of the tensor `left`, or without `right` its only element
    """

    op: str
    left: Any
    right: Any = None


Size = int | Formula
# A size whose formulas may be plain tuples.
PlainSize = int | tuple[str, Any, Any]
# An integer, or what a framework has in its place: a symbol or a tensor.
Number = Any
Operators = Mapping[str, Callable[[Number, Number], Number]]
# An argument's shape, or its value if it is an integer. None is not known.
Extent = Number

OPERATORS: Operators = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "floor_divide": operator.floordiv,
    "minimum": min,
    "maximum": max,
    # A negative index counts from the end.
    "wrap": lambda index, size: index + size if index < 0 else index,
}


def _split_factors(size: Size) -> tuple[int, list[Formula]]:
    if isinstance(size, int):
        return size, []
    if size.op != "multiply":
        return 1, [size]
    (left, lefts), (right, rights) = _split_factors(size.left), _split_factors(size.right)
    return left * right, lefts + rights


def product(sizes: Iterable[Size]) -> Size:
    """Equal products have equal formulas, whatever the order of their factors."""
    constant, formulas = 1, list[Formula]()
    for number, factors in map(_split_factors, sizes):
        constant, formulas = constant * number, formulas + factors
    result: Size = constant
    for factor in sorted(formulas, key=repr) if constant else []:
        result = factor if result == 1 else Formula("multiply", result, factor)
    return result


def _cancel(dividend: Size, divisor: Size) -> Size | None:
    (number, factors), (other, others) = _split_factors(dividend), _split_factors(divisor)
    for factor in others:
        if factor not in factors:
            return None
        factors.remove(factor)
    return product([number // other, *factors]) if number % other == 0 else None


def combine(op: str, left: Size, right: Size) -> Size:
    if op == "floor_divide" and right == 0:
        raise ZeroDivisionError("a size is divided by zero")
    if isinstance(left, int) and isinstance(right, int):
        return int(OPERATORS[op](left, right))
    if op == "multiply":
        return product([left, right])
    if op == "floor_divide" and (quotient := _cancel(left, right)) is not None:
        return quotient
    if op == "wrap" and isinstance(left, int):
        return left if left >= 0 else combine("add", right, left)
    if op == "subtract" and isinstance(left, Formula) and (left.op, left.right) == ("add", right):
        return left.left  # type: ignore[no-any-return]
    if op in ("add", "subtract") and right == 0:
        return left
    return Formula(op, left, right)


def depends_on_data(size: Size) -> bool:
    return any(source.op == "data" for source in find_sources(size))


def evaluate(size: PlainSize, extents: Sequence[Extent], operators: Operators) -> Number:
    """For a size that does not depend on data. `torch.compile` traces this."""
    if isinstance(size, int):
        return size
    op, left, right = size
    if op == "size":
        return extents[left][right]
    if op == "number":
        return extents[left]
    return operators[op](evaluate(left, extents, operators), evaluate(right, extents, operators))


def to_tuples(size: Size) -> PlainSize:
    """A size without its class, as `torch.compile` can take it for a constant."""
    if isinstance(size, int):
        return size
    op, left, right = size
    return (op, to_tuples(left), to_tuples(right)) if op in OPERATORS else (op, left, right)


def find_sources(size: Size) -> list[Formula]:
    """The sizes and numbers of arguments, and the data, that `size` is made of."""
    if isinstance(size, int):
        return []
    return find_sources(size.left) + find_sources(size.right) if size.op in OPERATORS else [size]
