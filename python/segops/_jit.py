"""Tracing a Python function into one compiled function."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from segops import _program
from segops._call import is_literal
from segops._compile import Function, compile_native
from segops._kinds import get_kind, needs_gradient
from segops._program import Program, Symbol, Value
from segops._types import Shape, Tensor, Type, find_type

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
# A last dimension is compiled in up to here: for floats it is the width of a row, and for integers
# it may be the rank of a sparse tensor.
_WIDEST_ROW, _HIGHEST_RANK = 256, 8

# An argument's type and shape, and for one of Python's numbers, its class.
Signature = tuple[tuple[Type, Shape, type | None], ...]


def _refuse(what: str) -> NoReturn:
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
            _refuse("indexing other than by `:`, `...` and None (use segops.gather)")
        # NumPy finds where the axes go, and what is wrong with the key.
        marked = np.empty((0,) * self.ndim)[tuple(parts)].shape
        return View(self, [size == 1 for size in marked])

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *operands: Tensor, **options: object
    ) -> "Tracer":
        if method != "__call__" or options or ufunc.__name__ not in _FUNCTIONS:
            extra = "" if method == "__call__" else f".{method}"
            _refuse(f"numpy.{ufunc.__name__}{extra}" + "".join(f" with {key}=" for key in options))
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
            _refuse(f"{ufunc.__name__} of strings or complex numbers")
        dtypes = [cls or value.element.dtype for cls, value in zip(weak, values, strict=True)]
        element = find_type(ufunc.resolve_dtypes((*dtypes, None))[-1])
        if element is None or element is Type.bool:
            _refuse(f"{ufunc.__name__} of booleans")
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
        _refuse(f"numpy.{function.__name__}")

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
            _refuse(f"torch.{function.__name__}")
        tracer = next(each for each in operands if isinstance(each, Tracer))
        return tracer.__array_ufunc__(getattr(np, name), "__call__", *operands)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_") or name == "dtype":
            raise AttributeError(name)
        _refuse(f".{name}")


class View(Tracer):
    """An array with added axes. It sees later updates of the array, as NumPy's views do."""

    def __init__(self, base: Tracer, is_new: list[bool]) -> None:
        self.program, self.weak, self._base, self._is_new = base.program, None, base, is_new

    @property
    def value(self) -> Value:
        return self.program.add_axes(self._base.value, self._is_new)

    @value.setter
    def value(self, _: Value) -> None:
        _refuse("a scatter into an array with added axes")


def _define_operators() -> None:
    def apply(ufunc: np.ufunc, order: int) -> Callable[..., Tracer]:
        return lambda *all: all[0]._apply(ufunc, all[::order], is_operator=True)

    def refuse(what: str) -> Callable[..., NoReturn]:
        return lambda *_, **__: _refuse(what)

    for name, ufunc in {
        "add": np.add,
        "sub": np.subtract,
        "mul": np.multiply,
        "truediv": np.divide,
    }.items():
        setattr(Tracer, f"__{name}__", apply(ufunc, 1))
        setattr(Tracer, f"__r{name}__", apply(ufunc, -1))
        setattr(Tracer, f"__i{name}__", refuse("arithmetic in place, such as +="))
    setattr(Tracer, "__neg__", apply(np.negative, 1))  # noqa: B010
    for name, symbol in {
        "pow": "**",
        "floordiv": "//",
        "mod": "%",
        "matmul": "@",
        "and": "&",
        "or": "|",
    }.items():
        setattr(Tracer, f"__{name}__", refuse(symbol))
        setattr(Tracer, f"__r{name}__", refuse(symbol))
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
        setattr(Tracer, f"__{name}__", refuse(what))


_define_operators()


def _describe(value: Tensor, name: str) -> tuple[Type, Shape, type | None]:
    if type(value) in (int, float):
        return (Type.int64 if type(value) is int else Type.float64), (), type(value)
    array = (
        value
        if hasattr(value, "dtype")
        else np.asarray(value)
        if is_literal(value) or hasattr(value, "type")
        else None
    )
    is_text = array is not None and getattr(array.dtype, "kind", "-") in "SUTO"
    element = None if array is None else Type.string if is_text else get_kind(array).get_type(array)
    if array is None or element is None:
        raise TypeError(f"{name} must be an array or a number, but is {type(value).__name__}")
    shape: list[int | None] = [None] * len(array.shape)
    if len(shape) > 1 and array.shape[-1] <= (
        _HIGHEST_RANK if "int" in element.name else _WIDEST_ROW
    ):
        shape[-1] = array.shape[-1]
    return element, tuple(shape), None


class _Trace(NamedTuple):
    program: Program
    results: list[Value]
    # Turns the values of `results` into what the traced function returned.
    rebuild: Callable[[Sequence[Tensor]], Tensor]

    @property
    def source(self) -> str:
        return self.program.finish(self.results)

    def check_numbers(self, arguments: tuple[Tensor, ...]) -> None:
        for position, element in self.program.narrowed:
            element.dtype.type(arguments[position])


class Jitted:
    """A function under `segops.jit`."""

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function, self._parameters = function, inspect.signature(function)
        self._compiled: dict[tuple[Signature, int | None, bool], tuple[Function, _Trace]] = {}
        self._replayed: dict[Signature, _Trace] = {}
        functools.update_wrapper(self, function)

    def _bind(
        self, arguments: tuple[Tensor, ...], keywords: dict[str, Tensor]
    ) -> tuple[Tensor, ...]:
        if not keywords and len(arguments) == len(self._parameters.parameters):
            return arguments
        bound = self._parameters.bind(*arguments, **keywords)
        bound.apply_defaults()
        if bound.kwargs:
            _refuse("a function with keyword-only parameters")
        return bound.args

    def _trace(self, signature: Signature) -> _Trace:
        program = Program([each[:2] for each in signature], [""] * len(signature))
        tracers = [
            Tracer(program, value, each[2])
            for value, each in zip(program.arguments, signature, strict=True)
        ]
        results: list[Value] = []

        def flatten(tree: object) -> Callable[..., Tensor]:
            if isinstance(tree, tuple | list):
                parts = [flatten(each) for each in tree]
                kind = tuple if isinstance(tree, tuple) else list
                return lambda found: kind(part(found) for part in parts)
            if tree is None:
                return lambda _: None
            position = len(results)
            results.append(program.lift(tree))
            return lambda found: found[position]

        rebuild = flatten(self._function(*tracers))
        # Returning an argument that a scatter has changed is what updates it in place.
        for tracer, argument in zip(tracers, program.arguments, strict=True):
            if tracer.value != argument and tracer.value not in results:
                results.append(tracer.value)
        return _Trace(program, results, rebuild)

    def mlir(self, *arguments: Tensor, **keywords: Tensor) -> str:
        """The MLIR that a call with these arguments compiles."""
        return self._trace(self._get_signature(self._bind(arguments, keywords))).source

    @staticmethod
    def _get_signature(arguments: tuple[Tensor, ...]) -> Signature:
        return tuple(_describe(value, f"argument #{n}") for n, value in enumerate(arguments))

    def _call_with_gradients(self, arguments: tuple[Tensor, ...]) -> Tensor:
        from segops._torch.replay import replay

        signature = self._get_signature(arguments)
        if signature not in self._replayed:
            self._replayed[signature] = self._trace(signature)
        trace = self._replayed[signature]
        trace.check_numbers(arguments)
        return trace.rebuild(replay(trace.program, trace.results, arguments))

    def __call__(self, *arguments: Tensor, **keywords: Tensor) -> Tensor:
        arguments = self._bind(arguments, keywords)
        if any(isinstance(each, Tracer) for each in arguments):
            return self._function(*arguments)
        if any(map(needs_gradient, arguments)):
            return self._call_with_gradients(arguments)
        on_gpu = next((each for each in arguments if get_kind(each).get_stream(each)), None)
        device = None if on_gpu is None else int(on_gpu.__dlpack_device__()[1])
        repeatable = device is not None and _program.is_deterministic()
        key = self._get_signature(arguments), device, repeatable
        if key not in self._compiled:
            trace = self._trace(key[0])
            source, target = trace.source.encode(), "cpu" if device is None else _program.gpu_target
            native = compile_native(source, target, device or 0, repeatable, False)[b"main"]
            self._compiled[key] = Function(self._function.__name__, native), trace
        function, trace = self._compiled[key]
        trace.check_numbers(arguments)
        found = function(*arguments)
        return trace.rebuild((found,) if len(trace.results) == 1 else found)


def jit(function: Callable[..., Tensor]) -> Jitted:
    """Traces a function of arrays and numbers, and compiles it as one, with its steps fused.

    It may use the segops functions, `+ - * /`, NumPy's `sqrt`, `exp`, `maximum` and `minimum`,
    `.shape`, and None in an index to add an axis. It is traced once for each combination of types
    and ranks, and for each small last dimension.
    """
    return Jitted(function)
