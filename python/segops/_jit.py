"""Tracing a Python function into one compiled function."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from segops import _dispatch
from segops._call import is_literal
from segops._compile import Function, compile_native
from segops._kinds import get_kind, needs_gradient
from segops._program import Program, Value
from segops._tracer import Tracer, refuse
from segops._types import Shape, Tensor, Type

# A last dimension is compiled in up to here: for floats it is the width of a row, and for integers
# it may be the rank of a sparse tensor.
_WIDEST_ROW, _HIGHEST_RANK = 256, 8

# An argument's type and shape, and for one of Python's numbers, its class.
Signature = tuple[tuple[Type, Shape, type | None], ...]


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
            refuse("a function with keyword-only parameters")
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
        repeatable = device is not None and _dispatch.is_deterministic()
        key = self._get_signature(arguments), device, repeatable
        if key not in self._compiled:
            trace = self._trace(key[0])
            source, target = (
                trace.source.encode(),
                "cpu" if device is None else _dispatch.gpu_target,
            )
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
