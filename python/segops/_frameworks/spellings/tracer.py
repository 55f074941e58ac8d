"""What a traced function gets in place of an array or a number."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar

import numpy as np

from segops._core.framework import Framework
from segops._core.types import DType, NumPyArray, Type
from segops._frameworks.spellings import jax, torch_pointwise
from segops._frameworks.spellings.calls import call, find_function, update
from segops._frameworks.spellings.common import Table, get_sizes
from segops._frameworks.spellings.numpy import NUMPY
from segops._frameworks.spellings.torch import TORCH, TORCH_METHODS
from segops._tracing import indexing, pointwise, reductions, scatters, shapes
from segops._tracing.pointwise import is_number
from segops._tracing.scope import get_scope, refuse
from segops._tracing.symbols import Key, Symbol, Traced, lift, to_size


def get_property_name(function: object) -> str | None:
    """PyTorch hands over the reading of a property as the `__get__` of its descriptor."""
    if getattr(function, "__name__", "") != "__get__":
        return None
    descriptor = getattr(function, "__self__", None)
    return str(getattr(getattr(descriptor, "fget", descriptor), "__name__", ""))


class Tracer(Symbol):
    """One that acts as NumPy's arrays do."""

    # Where a method is looked for, in turn.
    tables: ClassVar[Sequence[Table]] = NUMPY, TORCH_METHODS, TORCH

    __hash__ = object.__hash__

    @property
    def ndim(self) -> int:
        return self.value.rank

    @property
    def shape(self) -> tuple[Symbol | int, ...]:
        return get_sizes(self)

    @property
    def dtype(self) -> DType:
        element = self.value.element
        if element is Type.string:
            return np.dtype(object)
        return self.scope.framework.spell_type(element)

    @property
    def device(self) -> None:
        """Every function that takes a device also takes this."""

    @property
    def T(self) -> Symbol:
        return shapes.permute(self, None)

    @property
    def mT(self) -> Symbol:
        return shapes.swap_axes(self, -1, -2)

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        if name == "size" and not isinstance(self, TorchTracer):
            return TORCH["numel"](self)
        function = next(filter(None, (find_function(table, name) for table in self.tables)), None)
        if function is None or name == "equal":
            refuse(f".{name}")
        return partial(call, function, f".{name}", self)

    def __repr__(self) -> str:
        return f"<traced {'int' if self._value is None else self._value.type}>"

    def __getitem__(self, key: Key) -> Symbol:
        return indexing.get_item(self, key)

    def __setitem__(self, key: Key, value: Traced) -> None:
        scatters.set_item(self, key, value)

    def __len__(self) -> int:
        return indexing.get_length(self)

    def __iter__(self) -> Iterator[Symbol]:
        if not self.ndim:
            raise TypeError("a number, or an array of rank 0, cannot be iterated")
        return iter(indexing.unbind(self))

    def __index__(self) -> int:
        if self.formula is None:
            refuse(
                "the conversion of an array to a number (to index a constant, use segops.gather)"
            )
        return self.scope.pin(to_size(self, "a number"))

    def __bool__(self) -> bool:
        if self.formula is not None:
            return bool(pointwise.apply_operator("not_equal", self, 0))
        outcome = self.decide() if self.decide else None
        if outcome is None:
            refuse("a branch on an array; use where")
        return outcome

    def __array__(self, *_: object, **__: object) -> NumPyArray:
        if self.formula is None:
            advice = "to index a constant, use segops.gather"
            refuse(f"conversion to a NumPy array of a {self.value.type}; {advice}")
        return np.array(self.__index__())

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *operands: object, **options: object
    ) -> object:
        label = f"numpy.{ufunc.__name__}"
        if method != "__call__":
            refuse(f"{label}.{method}")
        return call(NUMPY.get(ufunc.__name__), label, *operands, **options)

    def __array_function__(
        self,
        function: Callable[..., object],
        _: object,
        operands: Sequence[object],
        options: Mapping[str, object],
    ) -> object:
        label = f"{function.__module__}.{function.__name__}"
        return call(NUMPY.get(function.__name__), label, *operands, **options)

    @classmethod
    def __torch_function__(
        cls,
        function: Callable[..., object],
        _: object,
        operands: Sequence[object] = (),
        options: Mapping[str, object] | None = None,
    ) -> object:
        name = function.__name__
        if (attribute := get_property_name(function)) is not None:
            return getattr(lift(operands[0]), attribute)
        if name.startswith("__") and hasattr(cls, name):
            return getattr(cls, name)(lift(operands[0]), *operands[1:], **(options or {}))
        is_method = getattr(sys.modules["torch"].Tensor, name, None) is function
        found = TORCH_METHODS.get(name) if is_method else None
        return call(
            found or find_function(TORCH, name), f"torch.{name}", *operands, **(options or {})
        )


class TorchTracer(Tracer):
    tables = TORCH_METHODS, TORCH, NUMPY
    rules = torch_pointwise.RULES
    puts_ids_first = False
    masks = Type.bool, Type.uint8

    def __rtruediv__(self, other: Traced) -> Symbol:
        """PyTorch takes the reciprocal, which autocast may widen."""
        if self.is_number:
            return lift(pointwise.apply_operator("divide", other, self))
        return lift(TORCH["reciprocal"](self)) * other

    __rdiv__ = __rtruediv__


class _TensorFlowTracer(Tracer):
    is_mutable = False

    def __mul__(self, other: Traced) -> Symbol:
        """TensorFlow makes a boolean of the number, and of 0.5 it makes False."""
        symbols = [each for each in (self, other) if isinstance(each, Symbol)]
        if (self.is_number or is_number(other)) and any(
            each.value.element is Type.bool for each in symbols if not each.is_number
        ):
            refuse("a product of TensorFlow's booleans and a number")
        return super().__mul__(other)

    __rmul__ = __imul__ = __mul__


class _JaxTracer(Tracer):
    is_mutable = False
    tables = jax.METHODS, *Tracer.tables
    rules = jax.RULES


def get_tracer_class(framework: Framework) -> type[Tracer]:
    classes = {"jax": _JaxTracer, "tensorflow": _TensorFlowTracer, "torch": TorchTracer}
    return classes.get(framework.name, Tracer)


def _with_autocast(name: str, function: Callable[..., object]) -> Callable[..., object]:
    """On tensors, the operator is PyTorch's function of that name."""

    def apply(x: Traced, y: Traced) -> object:
        is_torch_s = get_scope().symbol_class is TorchTracer and not all(map(is_number, (x, y)))
        return (TORCH[name] if is_torch_s else function)(x, y)

    return apply


def _define_operators() -> None:
    def define(name: str, function: Callable[..., object], is_binary: bool = True) -> None:
        def in_place(x: Tracer, y: Traced) -> object:
            is_fixed = x.is_number or x.formula is not None or not x.is_mutable
            return function(x, y) if is_fixed else update(x, function(x, y))

        setattr(Tracer, f"__{name}__", lambda *operands: function(*operands))
        if is_binary:
            setattr(Tracer, f"__r{name}__", lambda x, y: function(y, x))
            setattr(Tracer, f"__i{name}__", in_place)

    arithmetic = {"add": "add", "sub": "subtract", "mul": "multiply"}
    arithmetic |= {
        "truediv": "divide",
        "div": "divide",
        "floordiv": "floor_divide",
        "mod": "remainder",
    }
    arithmetic |= {each: f"bitwise_{each}" for each in ("and", "or", "xor")}
    arithmetic |= {"lshift": "left_shift", "rshift": "right_shift"}
    others = {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}
    others |= {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
    others |= {"eq": "equal", "ne": "not_equal"}
    for name, ufunc in (arithmetic | others).items():
        define(name, partial(pointwise.apply_operator, ufunc), name in arithmetic)
    define("matmul", _with_autocast("matmul", reductions.matmul))
    define("pow", _with_autocast("pow", partial(pointwise.apply_operator, "power")))
    define("divmod", lambda x, y: (x // y, x % y))


_define_operators()
