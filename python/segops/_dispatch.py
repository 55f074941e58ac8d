"""An op's compiled functions: one for each combination of types that it has met."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

from segops import _native
from segops._call import Parameter, call
from segops._compile import compile_native
from segops._program import Program, Symbol, Value
from segops._types import Shape, Tensor

# More dimensions than any array has.
ALL = 99
# What arrays on a GPU run on; the tests have only the emulator.
gpu_target = "cuda"


def is_deterministic() -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and torch.are_deterministic_algorithms_enabled())


class Kernel:
    """One function for any operands. `body` writes it, given a program and its arguments."""

    def __init__(
        self,
        body: Callable[..., Sequence[Value]],
        parameters: Sequence[Parameter],
        leading: Sequence[int | None],
        locks: bool = False,
    ) -> None:
        self.body, self.parameters, self.locks = body, parameters, locks
        self._plain = _native.Dispatcher(partial(self._build, False), leading)
        self._repeatable = _native.Dispatcher(partial(self._build, True), leading)
        # Takes the arguments as they come, after a 0; returns None if they need more work.
        self.try_call = self._plain.call

    def _build(
        self, repeatable: bool, types: list[tuple[int, Shape]], device: int
    ) -> _native.Function:
        program = Program(types, [each.name for each in self.parameters])
        source = program.finish(self.body(program, *program.arguments)).encode()
        target = "cpu" if device < 0 else gpu_target
        return compile_native(source, target, max(device, 0), repeatable, False)[b"main"]

    def call(self, stream: int, *operands: object) -> tuple[Tensor, ...] | None:
        dispatcher = self._repeatable if stream and is_deterministic() else self._plain
        return dispatcher.call(stream, *operands)

    def __call__(self, *arguments: Tensor) -> tuple[Tensor, ...]:
        for each in arguments:
            if isinstance(each, Symbol):
                return self._trace(each, arguments)
        return call(self, self.parameters, arguments, self.locks)

    def _trace(self, some: Symbol, arguments: Sequence[Tensor]) -> tuple[Symbol, ...]:
        program, values = some.program, list[Value]()
        for argument, parameter in zip(arguments, self.parameters, strict=True):
            wanted = parameter.literal if parameter.like is None else values[parameter.like].element
            value = program.lift(argument, wanted)
            if parameter.like is not None and isinstance(argument, Symbol) and argument.weak:
                element = values[parameter.like].element
                if argument.weak is float and element.dtype.kind in "iu":
                    raise TypeError(f"{parameter.name} must hold {element.name}, but is a float")
                program.narrow(value, element)
                value = program.elementwise("cast", [value], element)
            value = value._replace(role=parameter.name)
            values.append(program.to_index(value) if parameter.is_scalar else value)
        results = self.body(program, *values)
        if not self.parameters[0].updated:
            return tuple(map(some.derive, results))
        if not isinstance(arguments[0], Symbol):
            raise TypeError("ref is updated in place, so it must be an argument or a result")
        arguments[0].value = results[0]
        return (arguments[0],)
