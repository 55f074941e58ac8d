"""What stands for an array or a number in a trace, and how other values become one."""

import operator
from collections.abc import Callable, Mapping, Sequence
from types import EllipsisType
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Literal,
    Protocol,
    SupportsIndex,
    TypeAlias,
    Union,
    cast,
)

import numpy as np

from segops._core import tensors
from segops._core.builder import Value
from segops._core.call import to_index
from segops._core.framework import get_framework, load
from segops._core.sizes import Formula, Size
from segops._core.types import FLOATS, INTEGERS, DType, Type, find_type
from segops._ops.segments import normalize_axis
from segops._tracing.scalars import Scalar
from segops._tracing.scope import active, get_scope, refuse


class Shaped(Protocol):
    """An array of any library."""

    @property
    def shape(self) -> object: ...


# What a traced function computes with: a symbol, or a constant.
Traced: TypeAlias = Union["Symbol", float, Shaped, Sequence["Traced"]]
# An integer, which may be traced; and one or several of them.
Integer: TypeAlias = SupportsIndex
Integers: TypeAlias = Integer | Sequence["Integers"]
# What stands between the brackets of `x[key]`, and one part of that.
Part: TypeAlias = Traced | Integer | slice | EllipsisType | None
Key: TypeAlias = Part | tuple[Part, ...]

# Whose memory an array would be. A scatter can update an argument, and nothing what is outside.
Owner = Literal["trace", "caller", "outside"]


class Symbol:
    """`Tracer` adds the operators and the methods, and a subclass what its library does its way."""

    # Whether `+=` and assignment change an array, and its aliases with it.
    is_mutable: ClassVar[bool] = True
    # Whether the axes of an array of ids come first, if a slice parts it from an integer index.
    puts_ids_first: ClassVar[bool] = True
    # An index of one of these types is a mask.
    masks: ClassVar[tuple[Type, ...]] = (Type.bool,)
    # Rules that take the place of some in `rules.UFUNCS`.
    rules: ClassVar[Mapping[str, Callable[..., Scalar]]] = {}

    def __init__(self, value: Value | None) -> None:
        self.scope, self._value = get_scope(), value
        # The class of its numbers, if it takes the type of the array that it meets.
        self.weak: type | None = None
        # For an integer that is known before any array is read.
        self.formula: Size | None = None
        # For a comparison of two such integers, what decides it if Python branches on it.
        self.decide: Callable[[], bool | None] | None = None
        self.owner: Owner = "trace"
        # For a view: what it shows, how it is made, and the value that it was last made of.
        self._base: Symbol | None = None
        self._make: Callable[[Value], Value] = lambda value: value
        self._seen: Value | None = None
        self._is_stale = False
        # For a broadcast: the array that it repeats.
        self.repeated: Symbol | None = None

    @property
    def value(self) -> Value:
        """A view sees the later updates of its base, as NumPy's views do."""
        if self.scope is not active.get():
            raise TypeError("a traced array was used outside the call that made it")
        if self._is_stale:
            refuse("an array after a view of it was changed in place")
        if self._base is not None and self._base.value is not self._seen:
            self._seen = self._base.value
            self._value = self._make(self._seen)
        if self._value is None:
            assert self.formula is not None
            self._value = self.scope.builder.from_sizes([self.formula], ())
        return self._value

    @property
    def is_number(self) -> bool:
        """Whether it stands for one of Python's."""
        if self.weak is None or self.formula is not None:
            return self.weak is not None
        return self.value.rank == 0 and self.value.element.bits == 64

    def pass_weakness(self, result: "Symbol") -> "Symbol":
        """To some of its elements. A Python number, though, becomes an ordinary array."""
        result.weak = None if self.is_number else self.weak
        return result

    def make_view(self, make: Callable[[Value], Value]) -> "Symbol":
        view = wrap(make(self.value))
        view._base, view._make, view._seen = self, make, self.value
        view.owner = self.owner
        return self.pass_weakness(view)

    def assign(self, value: Value) -> None:
        """An update in place. What a view was taken from cannot be used afterwards."""
        base = self._base
        if base is not None and self.owner != "trace":
            refuse("an update in place of a view of an argument")
        while base is not None:
            base._is_stale, base = True, base._base
        self._value, self._base, self.repeated = value, None, None

    if TYPE_CHECKING:
        # The operators of `Tracer` that this package itself uses.
        def __index__(self) -> int: ...
        def __getitem__(self, key: Key) -> "Symbol": ...
        def __abs__(self) -> "Symbol": ...
        def __invert__(self) -> "Symbol": ...
        def __add__(self, other: Traced) -> "Symbol": ...
        def __eq__(self, other: object) -> "Symbol": ...  # type: ignore[override]

        __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __add__
        __floordiv__ = __mod__ = __pow__ = __and__ = __gt__ = __add__


def cut_gradient(value: Value) -> Value:
    """No gradient passes through integers."""
    if value.element not in FLOATS:
        return value
    builder = get_scope().builder
    return builder.bitcast(builder.bitcast(value, Type[f"int{value.element.bits}"]), value.element)


def wrap(value: Value) -> Symbol:
    """For what the function has just computed."""
    scope = get_scope()
    symbol_class: type[Symbol] = scope.symbol_class
    return symbol_class(value if scope.framework.has_gradients() else cut_gradient(value))


def wrap_size(size: Size) -> Symbol | int:
    """As one of Python's integers."""
    if isinstance(size, int):
        return size
    symbol: Symbol = get_scope().symbol_class(None)
    symbol.weak, symbol.formula = int, size
    return symbol


def holds_symbol(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(holds_symbol, value))
    return isinstance(value, Symbol)


def lift(operand: object) -> Symbol:
    """A symbol as it is, an array that the trace follows, or else a constant."""
    if isinstance(operand, Symbol):
        return operand
    scope, name = get_scope(), "a value that a traced function reads from outside"
    operand = load(operand)
    symbol: Symbol | None = scope.follow(operand)
    if symbol is not None:
        return symbol
    if holds_symbol(operand):
        refuse("a list of traced values as an array; use stack")
    get_framework(operand).check(operand, name)
    array = np.asarray(operand)
    element = find_type(array.dtype)
    if element is None:
        refuse(f"{operand!r:.40} as a constant; pass it as an argument")
    symbol = wrap(scope.builder.constant(array, element))
    symbol.weak = type(operand) if type(operand) in (int, float) else None
    symbol.owner = "outside"
    return symbol


def lift_array(operand: Traced) -> Symbol | float:
    """Python's numbers stay as they are, to be written into the op that uses them."""
    return cast(float, operand) if type(operand) in (bool, int, float) else lift(operand)


def get_value(operand: object) -> Value:
    return lift(operand).value


def to_size(operand: object, name: str) -> Size:
    """An integer whose value may change from call to call."""
    scope, is_followed = get_scope(), get_framework(operand).has_dynamic_sizes
    symbol = scope.follow(operand) if is_followed else operand
    if not isinstance(symbol, Symbol):
        return to_index(operand, name)
    if symbol.formula is not None:
        return symbol.formula
    value = symbol.value
    if value.element not in INTEGERS or any(size != 1 for size in value.sizes):
        raise TypeError(f"{name} must be an integer, but is a {value.type}")
    return Formula("data", tensors.reshape(scope.builder, value, ()))


def to_sizes(shape: Integers) -> list[Size]:
    """A shape, or its only size."""
    return [to_size(each, "a size") for each in as_tuple(shape)]


def as_tuple(given: object) -> tuple[Any, ...]:
    """For what may be spelt `f(1)`, `f(1, 2)` or `f((1, 2))`."""
    if isinstance(given, tuple) and len(given) == 1:
        given = given[0]
    return tuple(given) if isinstance(given, list | tuple | range) else (given,)


def to_axis(axis: Integer, rank: int) -> int:
    return normalize_axis(operator.index(axis), rank)


def to_axes(axes: Integers | None, rank: int) -> list[int]:
    """None stands for all of them."""
    found = list(range(rank)) if axes is None else [to_axis(each, rank) for each in as_tuple(axes)]
    if len(set(found)) < len(found):
        raise ValueError(f"an axis is repeated in {found}")
    return found


def to_type(dtype: DType) -> Type:
    is_numpy_s = isinstance(dtype, str | type) or get_framework(dtype).name == "numpy"
    element = find_type(np.dtype(dtype) if is_numpy_s else dtype)  # type: ignore[call-overload]
    if element is None:
        refuse(f"the type {dtype}")
    return get_scope().framework.narrow(element)
