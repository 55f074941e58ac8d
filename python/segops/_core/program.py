"""Functions that this package has written: compiling, calling and differentiating them."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from segops import _native
from segops._core.arrays import Parameter
from segops._core.call import call
from segops._core.compile import compile_native
from segops._core.framework import list_imported_frameworks
from segops._core.types import ALL, COMPLEX, FLOATS, Shape, Type

# What arrays on a GPU run on; the tests have only the emulator.
gpu_target = "cuda"

Types = Sequence[tuple[int, Shape]]


def get_target(is_on_gpu: bool) -> str:
    return gpu_target if is_on_gpu else "cpu"


# XLA's flags ask for it wherever XLA runs, so they are no single framework's setting.
_DETERMINISTIC_FLAG = re.compile(
    r"--xla_gpu_(deterministic_ops|exclude_nondeterministic_ops)(=(true|1))?(\s|$)", re.IGNORECASE
)


def _is_deterministic() -> bool:
    """Whether the user has asked for the same bits on every run."""
    return bool(
        os.environ.get("SEGOPS_DETERMINISTIC") == "1"
        or _DETERMINISTIC_FLAG.search(os.environ.get("XLA_FLAGS", ""))
        or any(each.wants_same_bits() for each in list_imported_frameworks())
    )


@lru_cache(256)
def compile_main(source: str, target: str, device: int, repeatable: bool) -> _native.Function:
    return compile_native(source.encode(), target, device, repeatable, False)[b"main"]


def mark_spaced(source: str, numbers: Iterable[int]) -> str:
    """Lets the rows of those arguments lie apart."""

    def mark(found: re.Match[str]) -> str:
        others = found[2] or ""
        if "segops.spaced_rows" in others:
            return found[0]
        return f"{found[1]} {{segops.spaced_rows{others and ', '}{others}}}"

    for number in numbers:
        source = re.sub(
            rf"(%arg{number}: tensor<[^ ]*>)(?: \{{([^}}]*)\}})?", mark, source, count=1
        )
    return source


class Compiled:
    """Compiles what `write` gives for the operands' types, for the device that they are on.

    `leading` is that of `_native.Dispatcher`.
    """

    def __init__(self, write: Callable[[Types], str], leading: Sequence[int | None]) -> None:
        self._write, self._leading = write, leading
        # For the host. It takes the arguments as they come, and returns None if they need work.
        self.try_call = _native.Dispatcher(partial(self._build, "cpu", False), leading).call
        # By the target, and by whether it is deterministic.
        self._on_gpu: dict[tuple[str, bool], _native.Dispatcher] = {}

    def _build(
        self, target: str, repeatable: bool, types: Types, spaced: list[int], device: int
    ) -> _native.Function:
        source = mark_spaced(self._write(types), spaced)
        return compile_main(source, target, max(device, 0), repeatable)

    def call(self, where: _native.Environment, *operands: object) -> tuple[Any, ...] | None:
        if not where.is_on_gpu:
            return self.try_call(where, *operands)
        key = gpu_target, _is_deterministic()
        if key not in self._on_gpu:
            self._on_gpu[key] = _native.Dispatcher(partial(self._build, *key), self._leading)
        return self._on_gpu[key].call(where, *operands)


class Backward(NamedTuple):
    """A backward function, before it is made a `Program`."""

    source: str
    # Each argument, among the forward function's arguments, its results and their gradients:
    # a position, and None for the whole or else the dimension whose size it is.
    inputs: list[tuple[int, int | None]]
    # The arguments of the forward function that the results depend on. To a framework the others
    # have no gradient, which an optimizer treats unlike one of zeros.
    reached: frozenset[int]


# A type and its sizes, each a number, an argument and its dimension, or None if it is not known.
Described = tuple[int, list[int | list[int] | None]]


class Derivative(NamedTuple):
    """See lib/Compiler/Rewrites.h."""

    forward: str
    saved: list[Described]
    backward: Backward
    gradients: list[Described]


def differentiate(
    source: str, arguments: Sequence[int], results: Sequence[int], save: bool
) -> Derivative:
    numbers = (",".join(map(str, each)) for each in (arguments, results))
    options = "arguments={} results={} save={}".format(*numbers, str(save).lower())
    found = json.loads(_native.differentiate(source, options))
    inputs = [(x, None) if isinstance(x, int) else (x[0], x[1]) for x in found["inputs"]]
    reached = frozenset(number for each in results for number in found["sources"][each])
    backward = Backward(found["backward"], inputs, reached)
    return Derivative(found["forward"], found["saved"], backward, found["gradients"])


def make_parameters(is_number: Sequence[bool], updated: Sequence[int]) -> list[Parameter]:
    """`torch.compile` traces this."""
    return [
        Parameter(f"argument #{number}", is_scalar=is_scalar, updated=number in updated)
        for number, is_scalar in enumerate(is_number)
    ]


class Program:
    """A function as text.

    `is_number` says which arguments are integers, and `updated` which are updated in place; one
    with such arguments cannot be differentiated. `results` has each result's type and rank.
    """

    def __init__(
        self,
        source: str,
        is_number: tuple[bool, ...],
        results: tuple[tuple[int, int], ...],
        updated: tuple[int, ...] = (),
    ) -> None:
        self.source, self.is_number, self.results = source, is_number, results
        self.updated, self.takes_turns = updated, bool(updated)
        self.parameters = make_parameters(is_number, updated)
        self.compiled = Compiled(lambda _: source, [None if each else ALL for each in is_number])
        # Whether NumPy's arrays may go straight to `compiled`, and its results straight back.
        self.is_plain = (
            bool(results)
            and not updated
            and {Type.string, Type.bfloat16}.isdisjoint(x[0] for x in results)
        )
        self.differentiable = tuple(
            number for number, (element, _) in enumerate(results) if element in FLOATS + COMPLEX
        )
        self._forward: dict[tuple[int, ...], tuple[Program, list[Any]]] = {}
        self._backward: dict[tuple[tuple[int, ...], ...], Backward] = {}

    def run(self, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """At once, and with no gradient."""
        return call(self.compiled, self.parameters, arguments, self.takes_turns)

    def get_forward(self, arguments: tuple[int, ...]) -> tuple["Program", list[Any]]:
        """This function, with more results that the gradients of `arguments` need.

        Also returns all the sizes of those: each a number, or an argument and its dimension.
        """
        if arguments not in self._forward:
            found = differentiate(self.source, arguments, self.differentiable, save=True)
            saved = tuple((element, len(sizes)) for element, sizes in found.saved)
            forward = get_program(found.forward, self.is_number, self.results + saved)
            sizes = [size for _, own in found.saved for size in own]
            self._forward[arguments] = forward if saved else self, sizes
        return self._forward[arguments]

    def get_backward(self, arguments: tuple[int, ...], results: tuple[int, ...]) -> Backward:
        """The gradients of `arguments`, given those of `results`."""
        if (arguments, results) not in self._backward:
            found = differentiate(self.source, arguments, results, save=False)
            self._backward[arguments, results] = found.backward
        return self._backward[arguments, results]


get_program = lru_cache(1024)(Program)

# Each drops what some module keeps for later calls, when memory is to be released.
RELEASES: list[Callable[[], None]] = []
