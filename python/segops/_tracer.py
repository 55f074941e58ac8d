"""What stands for an array while a function is traced."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from segops._program import Program, Symbol, Value
from segops._types import Tensor, Type, find_type

_FUNCTIONS = (
    "add",
    "subtract",
    "multiply",
    "divide",
    "negative",
    "maximum",
    "minimum",
    "sqrt",
    "exp",
)
_TORCH_NAMES = {"sub": "subtract", "mul": "multiply", "div": "divide", "neg": "negative"}


def refuse(what: str) -> NoReturn:
    raise TypeError(
        f"segops.jit cannot trace {what}; it has the segops functions, + - * /, "
        "NumPy's sqrt, exp, maximum and minimum, and added axes"
    )


class Tracer(Symbol):
    """What a traced function gets in place of an array or a number."""

    def __init__(self, program: Program, value: Value, weak: type | None = None) -> None:
        super().__init__(program, value)
        # Python's numbers take the type of the array that they meet.
        self.weak = weak

    def derive(self, value: Value) -> "Tracer":
        return Tracer(self.program, value)

    @property
    def ndim(self) -> int:
        return len(self.value.shape)

    @property
    def shape(self) -> tuple["int | Tracer", ...]:
        sizes = enumerate(self.value.shape)
        return tuple(
            Tracer(self.program, self.program.dim(self.value, d), int) if n is None else n
            for d, n in sizes
        )

    def __getitem__(self, key: object) -> "Tracer":
        parts = list(key if isinstance(key, tuple) else (key,))
        whole = [isinstance(part, slice) and part == slice(None) for part in parts]
        if not all(
            is_whole or part is None or part is ...
            for part, is_whole in zip(parts, whole, strict=True)
        ):
            refuse("indexing other than by `:`, `...` and None (use segops.gather)")
        # NumPy finds where the axes go, and what is wrong with the key.
        marked = np.empty((0,) * self.ndim)[tuple(parts)].shape
        return View(self, [size == 1 for size in marked])

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *operands: Tensor, **options: object
    ) -> "Tracer":
        if method != "__call__" or options or ufunc.__name__ not in _FUNCTIONS:
            extra = "" if method == "__call__" else f".{method}"
            refuse(f"numpy.{ufunc.__name__}{extra}" + "".join(f" with {key}=" for key in options))
        return self._apply(ufunc, operands, is_operator=False)

    def _apply(self, ufunc: np.ufunc, operands: tuple[Tensor, ...], is_operator: bool) -> "Tracer":
        """An operator keeps Python's numbers what they are, and a function of NumPy's does not."""
        values = [self.program.lift(each) for each in operands]
        weak = [
            each.weak
            if isinstance(each, Tracer)
            else type(each)
            if type(each) in (int, float)
            else None
            for each in operands
        ]
        if any(each.element in (Type.string, Type.complex64, Type.complex128) for each in values):
            refuse(f"{ufunc.__name__} of strings or complex numbers")
        dtypes = [cls or value.element.dtype for cls, value in zip(weak, values, strict=True)]
        element = find_type(ufunc.resolve_dtypes((*dtypes, None))[-1])
        if element is None or element is Type.bool:
            refuse(f"{ufunc.__name__} of booleans")
        name = ufunc.__name__
        for each, cls, value in zip(operands, weak, values, strict=True):
            if type(each) is int and element.dtype.kind in "iu":
                element.dtype.type(each)
            elif cls is int:
                self.program.narrow(value, element)
        if name == "negative" and element.dtype.kind in "iu":
            name, values = "subtract", [self.program.lift(0), *values]
        result = self.program.elementwise(name, values, element)
        return Tracer(
            self.program,
            result,
            (int if element is Type.int64 else float) if is_operator and all(weak) else None,
        )

    def __array_function__(self, function: Callable[..., object], *_: object) -> NoReturn:
        refuse(f"numpy.{function.__name__}")

    @classmethod
    def __torch_function__(
        cls,
        function: Callable[..., object],
        _: object,
        operands: tuple[Tensor, ...] = (),
        options: Tensor = None,
    ) -> Tensor:
        name = _TORCH_NAMES.get(function.__name__, function.__name__)
        if name not in _FUNCTIONS or options:
            refuse(f"torch.{function.__name__}")
        tracer = next(each for each in operands if isinstance(each, Tracer))
        return tracer.__array_ufunc__(getattr(np, name), "__call__", *operands)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or name == "dtype":
            raise AttributeError(name)
        refuse(f".{name}")


class View(Tracer):
    """An array with added axes. It sees later updates of the array, as NumPy's views do."""

    def __init__(self, base: Tracer, is_new: list[bool]) -> None:
        self.program, self.weak, self._base, self._is_new = base.program, None, base, is_new

    @property
    def value(self) -> Value:
        return self.program.add_axes(self._base.value, self._is_new)

    @value.setter
    def value(self, _: Value) -> None:
        refuse("a scatter into an array with added axes")


def _define_operators() -> None:
    def apply(ufunc: np.ufunc, order: int) -> Callable[..., Tracer]:
        return lambda *all: all[0]._apply(ufunc, all[::order], is_operator=True)

    def refusing(what: str) -> Callable[..., NoReturn]:
        return lambda *_, **__: refuse(what)

    for name, ufunc in {
        "add": np.add,
        "sub": np.subtract,
        "mul": np.multiply,
        "truediv": np.divide,
    }.items():
        setattr(Tracer, f"__{name}__", apply(ufunc, 1))
        setattr(Tracer, f"__r{name}__", apply(ufunc, -1))
        setattr(Tracer, f"__i{name}__", refusing("arithmetic in place, such as +="))
    setattr(Tracer, "__neg__", apply(np.negative, 1))  # noqa: B010
    for name, symbol in {
        "pow": "**",
        "floordiv": "//",
        "mod": "%",
        "matmul": "@",
        "and": "&",
        "or": "|",
    }.items():
        setattr(Tracer, f"__{name}__", refusing(symbol))
        setattr(Tracer, f"__r{name}__", refusing(symbol))
    others = {
        "bool": "a branch on an array",
        "len": "len() (use .shape[0])",
        "iter": "iteration",
        "abs": "abs()",
    }
    others |= {"setitem": "assignment to elements", "array": "conversion to an array"}
    others |= dict.fromkeys(["int", "float", "index"], "conversion to a number")
    others |= dict.fromkeys(["lt", "le", "gt", "ge", "eq", "ne"], "a comparison")
    for name, what in others.items():
        setattr(Tracer, f"__{name}__", refusing(what))


_define_operators()
