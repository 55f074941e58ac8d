"""One trace in progress, and what it has assumed about the sizes of its arguments."""

import linecache
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any, NoReturn

from segops._core.builder import Builder
from segops._core.framework import HOMES, Framework
from segops._core.sizes import (
    OPERATORS,
    Extent,
    Operators,
    PlainSize,
    Size,
    evaluate,
    find_sources,
    to_tuples,
)

# A `Symbol`. The module of that class imports this one.
_Symbol = Any

# Whether it compares by < and not by ==, the formulas of two sizes, and the outcome.
Guard = tuple[bool, PlainSize, PlainSize, bool]


def _find_caller() -> str:
    frame: FrameType | None = sys._getframe()
    libraries = {"segops", "functools", *HOMES}
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in libraries:
        frame = frame.f_back
    if frame is None:
        return ""
    path, number = frame.f_code.co_filename, frame.f_lineno
    line = linecache.getline(path, number, frame.f_globals).strip()
    return f"\n  at {path}:{number}" + (f": {line}" if line else "")


def refuse(what: str) -> NoReturn:
    raise TypeError(f"segops.jit cannot trace {what}{_find_caller()}")


def all_hold(
    guards: Sequence[Guard],
    extents: Sequence[Extent],
    operators: Operators = OPERATORS,
) -> bool:
    """In order, since a formula may rely on the guards before it. `torch.compile` traces this."""
    for is_less, left, right, outcome in guards:
        first, second = evaluate(left, extents, operators), evaluate(right, extents, operators)
        holds = first < second if is_less else first == second
        # Before PyTorch 2.12, Dynamo cannot compare a symbolic condition with a bool.
        if (not holds) if outcome else holds:
            return False
    return True


class Scope:
    """`extents` has those of the arguments in the call that is being traced."""

    def __init__(
        self,
        extents: list[Extent],
        symbol_class: type[_Symbol],
        framework: Framework,
        device: str,
    ) -> None:
        self.builder = Builder()
        self.extents, self.symbol_class = extents, symbol_class
        # Whose rules the function follows, and the kind of device that its arrays are on.
        self.framework, self.device = framework, device
        # The trace serves only calls for which these hold.
        self.guards: list[Guard] = []
        # These only give a better error than the one that the function raises on its own.
        self.limits: list[Guard] = []
        # Gives the symbol of an array from outside, or None for what becomes a constant.
        self.follow: Callable[[object], _Symbol | None] = lambda _: None

    @contextmanager
    def activated(self) -> Iterator[None]:
        """Traced ops are written here, for as long as the context lasts."""
        token = active.set(self)
        try:
            yield
        finally:
            active.reset(token)

    def find_example(self, size: Size) -> int | None:
        """What `size` is in the call that is being traced, if that is known yet."""
        for source in find_sources(size):
            if source.op == "data" or evaluate(source, self.extents, OPERATORS) is None:
                return None
        return int(evaluate(size, self.extents, OPERATORS))

    def decide(self, left: Size, relation: str, right: Size, is_limit: bool = False) -> bool | None:
        """Compares by "<" or "==", and keeps the trace to calls with the same outcome."""
        if left == right:
            return relation == "=="
        first, second = self.find_example(left), self.find_example(right)
        if first is None or second is None:
            return None
        outcome = first < second if relation == "<" else first == second
        guard = relation == "<", to_tuples(left), to_tuples(right), outcome
        guards = self.limits if is_limit else self.guards
        if find_sources(left) + find_sources(right) and guard not in guards:
            guards.append(guard)
        return outcome

    def pin(self, size: Size) -> int:
        """The value of `size`, which is compiled in from here on."""
        example = self.find_example(size)
        if example is None:
            refuse("a Python number made of a size that depends on data")
        self.decide(size, "==", example)
        return example


active: ContextVar[Scope | None] = ContextVar("segops.scope", default=None)


def get_scope() -> Scope:
    scope = active.get()
    if scope is None:
        raise TypeError("a traced array was used outside the call that made it")
    return scope
