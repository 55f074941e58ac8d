"""Pointwise functions, which broadcast, and whose types the framework decides."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from segops._core import tensors
from segops._core.builder import Value
from segops._core.promotion import COMPARISONS, Typed, resolve_as_numpy
from segops._core.sizes import Size, combine
from segops._core.types import COMPLEX, FLOATS, HALVES, INTEGERS, Type
from segops._ops.indexing import GATHER
from segops._tracing import rules
from segops._tracing.rules import Rule
from segops._tracing.scalars import Scalar
from segops._tracing.scope import get_scope, refuse
from segops._tracing.symbols import Symbol, Traced, lift, lift_array, wrap, wrap_size

# An operand is a symbol, or a number that is written into the body of the op.
Operand = Symbol | float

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


def _prepare(operands: Sequence[Traced]) -> list[Operand]:
    prepared = list(map(lift_array, operands))
    for each in prepared:
        if isinstance(each, Symbol) and each.value.element in (Type.string, *COMPLEX):
            refuse("arithmetic on strings or complex numbers")
    return prepared


def _describe(operand: Operand) -> Typed:
    if isinstance(operand, Symbol):
        return Typed(operand.value.element, operand.value.rank, operand.weak is not None)
    if isinstance(operand, float | bool):
        return Typed(Type.float64 if isinstance(operand, float) else Type.bool, 0, True)
    return Typed(Type.uint64 if operand >= 2**63 else Type.int64, 0, True)


def is_number(operand: object) -> bool:
    return operand.is_number if isinstance(operand, Symbol) else type(operand) in (int, float)


def _promote(operands: Sequence[Traced]) -> Typed:
    return get_scope().framework.promote([_describe(each) for each in _prepare(operands)])


def promote(operands: Sequence[Traced]) -> Type:
    """The type in which all the operands meet."""
    return _promote(operands).element


def _weaken(result: Symbol, is_weak: bool) -> Symbol:
    result.weak = (float if result.value.element in FLOATS else int) if is_weak else None
    return result


def check_fit(number: Operand, element: Type) -> None:
    """A Python integer must fit the integers that it meets."""
    size = number.formula if isinstance(number, Symbol) else number
    is_integer = (number.weak if isinstance(number, Symbol) else type(number)) is int
    if element not in INTEGERS or not is_integer or not isinstance(size, Size):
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
    operands: Sequence[Traced],
    types: Sequence[Type],
    result: Type,
    sizes: Sequence[Size] | None = None,
) -> Symbol:
    """Applies `rule` to the operands' elements, each cast to its type."""
    prepared = _prepare(operands)
    values = [each.value for each in prepared if isinstance(each, Symbol)]
    sizes = broadcast_shapes([each.sizes for each in values]) if sizes is None else sizes

    def compute(body: tensors.Body, names: list[str]) -> str:
        elements = (Scalar(body, name, x.element) for name, x in zip(names, values, strict=False))
        given = [
            next(elements).cast(element)
            if isinstance(each, Symbol)
            else Scalar(body, body.constant(each, element), element)
            for each, element in zip(prepared, types, strict=True)
        ]
        return rule(*given).cast(result).name

    inputs = [align(each, sizes) for each in values]
    return wrap(tensors.pointwise(get_scope().builder, inputs, result, sizes, compute))


def cast(x: Traced, element: Type) -> Symbol:
    """`x` itself, if it has that type."""
    symbol = lift(x)
    if symbol.value.element is element and not symbol.weak:
        return symbol
    return emit(lambda each: each, [symbol], [element], element)


def apply_in_common_type(rule: Rule, *operands: Traced) -> Symbol:
    prepared = _prepare(operands)
    element, _, is_weak = _promote(prepared)
    for each in prepared:
        check_fit(each, element)
    return _weaken(emit(rule, prepared, [element] * len(prepared), element), is_weak)


def apply_to_floats(
    rule: Rule, operands: Sequence[Traced], parameters: Sequence[Traced] = ()
) -> Symbol:
    """For a rule of several steps. Halves are computed in float32, and so round once.

    The parameters follow the operands, and have no say in the type.
    """
    element = get_scope().framework.resolve("exp", [_promote(operands)]).result
    given = [*operands, *parameters]
    return emit(rule, given, [Type.float32 if element in HALVES else element] * len(given), element)


def where(condition: Traced, x: Traced, y: Traced) -> Symbol:
    x, y = _prepare([x, y])
    element, _, is_weak = _promote([x, y])
    check_fit(x, element)
    check_fit(y, element)
    types = [Type.bool, element, element]
    return _weaken(emit(lambda c, x, y: x.where(c, y), [condition, x, y], types, element), is_weak)


def _compare_mixed(compare: Rule, *operands: Scalar) -> Scalar:
    """Of an int64 and a uint64. A negative number compares as 0 does with 1."""
    is_negative = next(each for each in operands if each.element is Type.int64) < 0
    stand_ins = (
        each.cast(Type.uint64).where(~is_negative, each.element is Type.uint64) for each in operands
    )
    return compare(*stand_ins)


def apply_ufunc(name: str, *operands: Traced, are_numbers: bool = False) -> Symbol:
    """Among themselves, Python's numbers follow no framework's rules."""
    scope, prepared = get_scope(), _prepare(operands)
    resolve = resolve_as_numpy if are_numbers else scope.framework.resolve
    types, result, is_weak = resolve(name, [_describe(each) for each in prepared])
    for each, element in zip(prepared, types, strict=True):
        check_fit(each, element)
    rule = scope.symbol_class.rules.get(name) or rules.UFUNCS[name]
    if name == "power" and not isinstance(prepared[1], Symbol):
        rule = rules.find_power(prepared[1]) or rule
    if len(set(types)) > 1:
        rule = partial(_compare_mixed, rule)
    if result in HALVES and name in rules.COMPOSITE:
        operands = tuple(cast(each, result) for each in prepared)
        return emit(rule, operands, [Type.float32] * len(types), result)
    return _weaken(emit(rule, prepared, types, result), is_weak)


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


def apply_operator(name: str, *operands: Traced) -> Symbol | int:
    """Unlike NumPy's functions, an operator makes a Python number of Python's numbers."""
    is_weak = all(map(is_number, operands))
    sizes = [size for size in map(_get_formula, operands) if size is not None]
    are_sizes = len(sizes) == len(operands)
    if are_sizes and is_weak and (name == "negative" or len(sizes) == 2):
        size = _combine_sizes(*(("subtract", 0, *sizes) if name == "negative" else (name, *sizes)))  # type: ignore[arg-type]
        if size is not None:
            return wrap_size(size)
    result = apply_ufunc(name, *operands, are_numbers=is_weak)
    if are_sizes and name in COMPARISONS:
        result.decide = lambda: _decide_comparison(name, *sizes)
    elif is_weak and name not in COMPARISONS:
        _weaken(result, True)
    return result
