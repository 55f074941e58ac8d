"""Pointwise functions, with NumPy's rules for types and for broadcasting."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from segops._core import tensors
from segops._core.builder import Value
from segops._core.sizes import Size, combine
from segops._core.types import COMPLEX, FLOATS, HALVES, INTEGERS, Type, find_type
from segops._ops.indexing import GATHER
from segops._tracing import scalars
from segops._tracing.scalars import Scalar
from segops._tracing.scope import get_scope, refuse
from segops._tracing.symbols import Symbol, Traced, lift, wrap, wrap_size

Rule = Callable[..., Scalar]
# An operand is a symbol, or a number that is written into the body of the op.
Operand = Symbol | int | float

_MISMATCH = "the operands' sizes do not broadcast"


def _broadcast_sizes(size: Size, other: Size) -> Size:
    scope = get_scope()
    if size == 1 or other == 1:
        return other if size == 1 else size
    if scope.decide(size, "==", other):
        return tensors.unify(size, other)
    is_one, other_is_one = (scope.decide(each, "==", 1) for each in (size, other))
    if is_one or other_is_one:
        return other if is_one else size
    if is_one is None and other_is_one is None:
        return _choose_unless_one(size, other)
    if is_one is None or other_is_one is None:
        return other if is_one is None else size
    raise ValueError(f"{_MISMATCH}: {scope.find_example(size)} and {scope.find_example(other)}")


def _choose_unless_one(size: Size, other: Size) -> Size:
    distance = combine("maximum", combine("subtract", size, 1), combine("subtract", 1, size))
    is_one = combine("subtract", 1, combine("minimum", distance, 1))
    return combine("add", size, combine("multiply", is_one, combine("subtract", other, 1)))


def align(value: Value, sizes: Sequence[Size]) -> tuple[Value, tensors.Loops]:
    """How loops over `sizes` walk `value`, whose last dimensions broadcast to their last."""
    scope, builder = get_scope(), get_scope().builder
    loops: list[int | None] = list(range(len(sizes) - value.rank, len(sizes)))
    own = list(value.sizes)
    for dim, size in enumerate(sizes[len(sizes) - value.rank :]):
        is_equal = scope.decide(own[dim], "==", size) if own[dim] != 1 else size == 1
        is_one = None if is_equal else scope.decide(own[dim], "==", 1)
        if is_one is False and is_equal is False:
            examples = scope.find_example(own[dim]), scope.find_example(size)
            raise ValueError("{}: {} and {}".format(_MISMATCH, *examples))
        if not is_equal and is_one is None:
            value = _repeat_if_one(value, dim, size)
        else:
            builder.require(own[dim], "eq", 1 if is_one else size, _MISMATCH)
        own[dim], loops[dim] = (1, None) if is_one else (size, loops[dim])
    return builder.cast(value, own), loops


def _repeat_if_one(value: Value, dim: int, size: Size) -> Value:
    """For a dimension whose size only the data tells."""
    builder, own = get_scope().builder, value.sizes[dim]
    builder.require(_choose_unless_one(own, size), "eq", size, _MISMATCH)
    operands = value, tensors.count_from(builder, 0, 1, size)
    return GATHER.emit(builder, operands, (("axis", dim), ("mode", "clamp")))[0]


def broadcast_shapes(shapes: Sequence[Sequence[Size]]) -> list[Size]:
    rank = max(map(len, shapes), default=0)
    padded = [(1,) * (rank - len(shape)) + tuple(shape) for shape in shapes]
    return [reduce(_broadcast_sizes, sizes) for sizes in zip(*padded, strict=True)]


def _prepare(operands: Sequence[Any]) -> list[Operand]:
    prepared = [each if type(each) in (bool, int, float) else lift(each) for each in operands]
    for each in prepared:
        if isinstance(each, Symbol) and each.value.element in (Type.string, *COMPLEX):
            refuse("arithmetic on strings or complex numbers")
    return prepared


def _get_type(operand: Operand) -> Traced:
    """A `Type`, or the class of a Python number."""
    if isinstance(operand, Symbol):
        return operand.weak or operand.value.element
    return Type.bool if isinstance(operand, bool) else type(operand)


def _resolve(ufunc: np.ufunc, operands: Sequence[Operand]) -> list[Type]:
    """The types of NumPy's loop. bfloat16 acts as float16 does, and the two together as float32."""
    given = [_get_type(each) for each in operands]
    half = Type.float16
    if Type.bfloat16 in given:
        half = Type.float32 if Type.float16 in given else Type.bfloat16
    halved = [Type.float16 if each is Type.bfloat16 else each for each in given]
    dtypes = [each.dtype if isinstance(each, Type) else each for each in halved]
    if not any(isinstance(each, Type) for each in given):
        dtypes = list(map(np.dtype, dtypes))
    found = [find_type(each) for each in ufunc.resolve_dtypes((*dtypes, None))]
    return [half if each is Type.float16 else Type(each or 0) for each in found]


def promote(operands: Sequence[Any]) -> Type:
    """The type in which all the operands meet."""
    strong = sorted(_prepare(operands), key=lambda each: not isinstance(_get_type(each), Type))
    result, *others = strong
    element = _resolve(np.maximum, [result, result])[-1]
    for other in others:
        element = _resolve(np.maximum, [wrap(Value("", element, ())), other])[-1]
    return element


def check_fit(number: Operand, element: Type) -> None:
    """A Python integer must fit the integers that it meets."""
    size = number.formula if isinstance(number, Symbol) else number
    if element not in INTEGERS or _get_type(number) is not int or not isinstance(size, Size):
        return
    scope, limits = get_scope(), np.iinfo(element.dtype)
    message = f"a Python integer is out of bounds for {element.name}"
    if (example := scope.find_example(size)) is not None:
        element.dtype.type(example)
    if not isinstance(size, int) and element is not Type.int64:
        for low, high in [(limits.min, size), (size, min(limits.max, 2**63 - 1))]:
            scope.decide(high, "<", low, is_limit=True)  # type: ignore[arg-type]
            scope.builder.require(low, "sle", high, message)  # type: ignore[arg-type]


def emit(
    rule: Rule,
    operands: Sequence[Any],
    types: Sequence[Type],
    result: Type,
    sizes: Sequence[Size] | None = None,
) -> Traced:
    """Applies `rule` to the operands' elements, each cast to its type."""
    operands = _prepare(operands)
    values = [each.value for each in operands if isinstance(each, Symbol)]
    sizes = broadcast_shapes([each.sizes for each in values]) if sizes is None else sizes

    def compute(body: tensors.Body, names: list[str]) -> str:
        elements = (Scalar(body, name, x.element) for name, x in zip(names, values, strict=False))
        given = [
            next(elements).cast(element)
            if isinstance(each, Symbol)
            else Scalar(body, body.constant(each, element), element)
            for each, element in zip(operands, types, strict=True)
        ]
        return rule(*given).cast(result).name

    inputs = [align(each, sizes) for each in values]
    return wrap(tensors.pointwise(get_scope().builder, inputs, result, sizes, compute))


def cast(x: Traced, element: Type) -> Traced:
    """`x` itself, if it has that type."""
    symbol = lift(x)
    if symbol.value.element is element and not symbol.weak:
        return symbol
    return emit(lambda each: each, [symbol], [element], element)


def apply_in_common_type(rule: Rule, *operands: Traced) -> Traced:
    prepared = _prepare(operands)
    element = promote(prepared)
    for each in prepared:
        check_fit(each, element)
    return emit(rule, prepared, [element] * len(prepared), element)


def apply_to_floats(rule: Rule, x: Traced, *others: Traced) -> Traced:
    """For a rule of several steps. Halves are computed in float32, and so round once."""
    element = _resolve(np.exp, _prepare([x]))[-1]
    wide = Type.float32 if element in HALVES else element
    return emit(rule, [x, *others], [wide] * (1 + len(others)), element)


def where(condition: Traced, x: Traced, y: Traced) -> Traced:
    x, y = _prepare([x, y])
    element = promote([x, y])
    if get_scope().uses_torch and {_get_type(x), _get_type(y)} in ({float}, {int, float}):
        element = Type.float32
    check_fit(x, element)
    check_fit(y, element)
    types = [Type.bool, element, element]
    return emit(lambda c, x, y: x.where(c, y), [condition, x, y], types, element)


def _call(op: str) -> Rule:
    """Integers are whole already."""
    return lambda x: x.call(f"math.{op}") if x.is_float else x


def _on_integers(rule: Rule, symbol: str) -> Rule:
    return lambda x, y: refuse(f"{symbol} of floats") if x.is_float else rule(x, y)


def _test(rule: Rule, of_integers: bool) -> Rule:
    return lambda x: rule(x) if x.is_float else x.cast(Type.bool).make(of_integers)


def _logical(rule: Rule) -> Rule:
    return lambda *all: rule(*(each.cast(Type.bool) for each in all))


_MATH = ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "tanh", "sin", "cos"]
_COMPARISONS: dict[str, Rule] = {
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": Scalar.equals,
    "not_equal": lambda x, y: ~x.equals(y),
}
# By the names of NumPy's ufuncs.
RULES: dict[str, Rule] = {
    **{name: _call(name) for name in [*_MATH, "floor", "ceil", "trunc"]},
    **_COMPARISONS,
    "rint": _call("roundeven"),
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": _on_integers(scalars.floor_divide, "//"),
    "remainder": _on_integers(scalars.remainder, "%"),
    "power": lambda x, y: x.call("math.powf", y) if x.is_float else refuse("** of two integers"),
    "negative": operator.neg,
    "positive": lambda x: x,
    "absolute": abs,
    "fabs": abs,
    "sign": scalars.sign,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x if x.is_float else refuse("the reciprocal of integers"),
    "maximum": lambda x, y: x.combine("maximum", y),
    "minimum": lambda x, y: x.combine("minimum", y),
    "logaddexp": lambda x, y: (x + math.log(2)).where(
        x.equals(y), x.where(x > y, y) + scalars.softplus((y - x).where(x > y, x - y))
    ),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    "logical_and": _logical(operator.and_),
    "logical_or": _logical(operator.or_),
    "logical_xor": _logical(operator.xor),
    "logical_not": _logical(operator.invert),
    "isnan": _test(Scalar.is_nan, False),
    "isinf": _test(lambda x: abs(x).equals(math.inf), False),
    "isfinite": _test(lambda x: abs(x) < math.inf, True),
}


def _find_power_rule(exponent: Operand) -> Rule | None:
    """Common constant powers need no call, and integers have only these."""
    if isinstance(exponent, Symbol):
        return None
    if exponent in range(9):
        return lambda x, _: reduce(operator.mul, [x] * int(exponent) or [x.make(1)])
    special: dict[float, Rule] = {
        0.5: lambda x, _: x.call("math.sqrt"),
        -0.5: lambda x, _: 1 / x.call("math.sqrt"),
        -1: lambda x, _: RULES["reciprocal"](x),
    }
    return special.get(exponent)


def _get_wide_type(operand: Operand) -> Type:
    is_large = not isinstance(operand, Symbol) and operand >= 2**63
    return Type.uint64 if is_large or _get_type(operand) is Type.uint64 else Type.int64


def _compare_mixed(compare: Rule, *operands: Scalar) -> Scalar:
    """Of an int64 and a uint64. A negative number compares as 0 does with 1."""
    is_negative = next(each for each in operands if each.element is Type.int64) < 0
    stand_ins = (
        each.cast(Type.uint64).where(~is_negative, each.element is Type.uint64) for each in operands
    )
    return compare(*stand_ins)


def apply_ufunc(name: str, *operands: Traced) -> Traced:
    prepared = _prepare(operands)
    *types, result = _resolve(getattr(np, name), prepared)
    if name in _COMPARISONS and int in map(_get_type, prepared) and types[0] in INTEGERS:
        # NumPy compares with a Python integer exactly, even if that does not fit.
        types = [_get_wide_type(each) for each in prepared]
    for each, element in zip(prepared, types, strict=True):
        check_fit(each, element)
    rule = (name == "power" and _find_power_rule(prepared[1])) or RULES[name]
    if len(set(types)) > 1:
        rule = partial(_compare_mixed, rule)
    if name == "logaddexp" and result in HALVES:
        types = [Type.float32] * 2
    return emit(rule, prepared, types, result)


def _get_formula(operand: Traced) -> Size | None:
    if isinstance(operand, Symbol):
        return operand.formula
    return operand if type(operand) is int and abs(operand) < 2**63 else None


def _decide_comparison(name: str, left: Size, right: Size) -> bool | None:
    if name in ("greater", "less_equal"):
        left, right = right, left
    outcome = get_scope().decide(left, "==" if name in ("equal", "not_equal") else "<", right)
    return None if outcome is None else outcome == (name in ("equal", "less", "greater"))


def _combine_sizes(name: str, left: Size, right: Size) -> Size | None:
    if name in ("add", "subtract", "multiply"):
        return combine(name, left, right)
    if name not in ("floor_divide", "remainder") or not get_scope().decide(0, "<", right):
        return None
    get_scope().builder.require(1, "sle", right, "a size is divided by zero")
    quotient = combine("floor_divide", left, right)
    if name == "floor_divide":
        return quotient
    return combine("subtract", left, combine("multiply", quotient, right))


def apply_operator(name: str, *operands: Traced) -> Traced:
    """Unlike NumPy's functions, an operator makes a Python number of Python's numbers."""
    is_weak = all(
        each.weak if isinstance(each, Symbol) else type(each) in (int, float) for each in operands
    )
    sizes = [size for size in map(_get_formula, operands) if size is not None]
    are_sizes = len(sizes) == len(operands)
    if are_sizes and is_weak and (name == "negative" or len(sizes) == 2):
        size = _combine_sizes(*(("subtract", 0, *sizes) if name == "negative" else (name, *sizes)))  # type: ignore[arg-type]
        if size is not None:
            return wrap_size(size)
    result = apply_ufunc(name, *operands)
    if are_sizes and name in _COMPARISONS:
        result.decide = lambda: _decide_comparison(name, *sizes)
    elif is_weak and name not in _COMPARISONS:
        result.weak = float if result.value.element in FLOATS else int
    return result
