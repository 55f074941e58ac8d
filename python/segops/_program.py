"""Writing the MLIR of a function, and keeping what it compiles to."""

import sys
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from segops import _native
from segops._call import Parameter, call
from segops._compile import compile_native, format_type
from segops._types import Shape, Tensor, Type

# More dimensions than any array has.
ALL = 99
# What arrays on a GPU run on; the tests have only the emulator.
gpu_target = "cuda"


class Value(NamedTuple):
    name: str
    element: Type
    shape: Shape
    # How messages name it.
    role: str = ""

    @property
    def type(self) -> str:
        return "index" if self.element is Type.index else format_type(self.element, self.shape)

    def expect(self, elements: Collection[Type]) -> "Value":
        if self.element not in elements:
            names = ", ".join(each.name for each in elements)
            raise TypeError(f"{self.role} must hold one of {names}, but holds {self.element.name}")
        return self


class Program:
    """The function `main`, one op at a time."""

    def __init__(self, types: Sequence[tuple[int, Shape]], roles: Sequence[str]) -> None:
        self.arguments = [
            Value(f"%arg{n}", Type(element), shape, role)
            for n, ((element, shape), role) in enumerate(zip(types, roles, strict=True))
        ]
        self._lines: list[str] = []

    def add(
        self,
        op: str,
        operands: Sequence[Value],
        types: Sequence[tuple[Type, Shape]],
        **attributes: object,
    ) -> list[Value]:
        name = f"%{len(self._lines)}"
        results = [Value(f"{name}#{n}", *each) for n, each in enumerate(types)]
        written = ", ".join(f"{key} = {_attribute(value)}" for key, value in attributes.items())
        self._lines.append(
            f'{name}:{len(results)} = "{op}"({_names(operands)}) {{{written}}}'
            f" : ({_types(operands)}) -> ({_types(results)})"
        )
        return results

    def assume_filled(self, vector: Value) -> Value:
        """Shows LLVM that a vector is not empty, so that it drops the code for that case."""
        n, kind = len(self._lines), vector.type
        self._lines += [
            f"%zero{n} = arith.constant 0 : index",
            f"%one{n} = arith.constant 1 : index",
            f"%size{n} = tensor.dim {vector.name}, %zero{n} : {kind}",
            f"%length{n} = arith.maxsi %size{n}, %one{n} : index",
            f"%all{n} = tensor.extract_slice {vector.name}[0] [%length{n}] [1] : {kind} to {kind}",
        ]
        return vector._replace(name=f"%all{n}")

    def finish(self, results: Sequence[Value]) -> str:
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        body = "".join(f"  {line}\n" for line in self._lines)
        return (
            f"func.func @main({arguments}) -> ({_types(results)}) {{\n"
            f"{body}  return {_names(results)} : {_types(results)}\n}}\n"
        )


def _names(values: Sequence[Value]) -> str:
    return ", ".join(each.name for each in values)


def _types(values: Sequence[Value]) -> str:
    return ", ".join(each.type for each in values)


def _attribute(value: object) -> str:
    if isinstance(value, bytes):
        return '"' + "".join(f"\\{byte:02X}" for byte in value) + '"'
    return str(value).lower()


def _is_deterministic() -> bool:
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
        dispatcher = self._repeatable if stream and _is_deterministic() else self._plain
        return dispatcher.call(stream, *operands)

    def __call__(self, *arguments: Tensor) -> tuple[Tensor, ...]:
        return call(self, self.parameters, arguments, self.locks)
