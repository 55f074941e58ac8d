"""What one run of a traced function reads from outside.

A framework's array becomes an argument of the trace, which each call finds again by its path.
Anything else is compiled in, and the trace serves only calls that find it unchanged.
"""

import itertools
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import NamedTuple

from segops._core.framework import get_framework
from segops._core.specializer import Specializer
from segops._core.types import Shape, Tensor
from segops._tracing import assumptions
from segops._tracing.outside import Outside, Path, Read, describe
from segops._tracing.scope import Scope, refuse
from segops._tracing.symbols import Symbol
from segops._tracing.trace import Description, add_argument

# Whether segops itself is reading an array, which a framework that watches must let pass.
is_own_read = ContextVar("segops.is_own_read", default=False)

_numbers = itertools.count()


class Findings(NamedTuple):
    # The arrays that follow the arguments, each with where it is, its type and its shape.
    arrays: list[Tensor]
    followed: tuple[tuple[Path, int, Shape], ...]
    reads: list[tuple[Path, Read]]
    # What the first root must hold for those paths, by its name there.
    held: dict[str, Tensor]
    # False if the trace depends on something that belongs to this call alone.
    is_reusable: bool


class Recording:
    """This is the `Following` that the frameworks get. The first root is a namespace."""

    def __init__(
        self, scope: Scope, roots: Sequence[object], specializer: Specializer, is_eager: bool
    ) -> None:
        self._scope, self._roots, self._specializer = scope, roots, specializer
        self._before = Outside(roots)
        self._random_states = self._before.get_random_states()
        self.is_eager, self.arrays, self.traced = is_eager, self._before.arrays, set[int]()
        self._followed: dict[int, tuple[Tensor, Symbol, Description]] = {}
        self._remembered: dict[int, Read] = {}

    def follow(self, array: Tensor) -> Symbol | None:
        """None for what is no array of a framework."""
        framework = get_framework(array)
        if not framework.can_follow(array):
            return None
        if id(array) not in self._followed:
            token = is_own_read.set(True)
            try:
                element, shape, extents = framework.describe(array, "an array from outside")
            finally:
                is_own_read.reset(token)
            static = self._specializer.choose(len(self._scope.extents), shape, 0)
            kind = "weak" if getattr(array, "weak_type", False) else "array"
            self._scope.extents.append(extents)
            description = Description(element, static, kind)
            self._followed[id(array)] = array, add_argument(description, "outside"), description
        return self._followed[id(array)][1]

    def note_eager_read(self, array: Tensor) -> None:
        if id(array) not in self._remembered:
            self._remembered[id(array)] = assumptions.remember(array)

    def _list_reads(self, after: Outside) -> Iterator[tuple[Path, Read]]:
        """A number or a length that the function itself changes, as in a counter, is no input."""
        before = {(path, read.test): read.value for path, read in self._before.reads}
        for path, (test, value) in after.reads:
            old = before.get((path, test))
            if test in ("equal", "length", "keys") and old is not None:
                is_same = old == value if test == "keys" else assumptions.is_equal(old, value)
                if not is_same and path[-1] != "__dict__":
                    continue
            if test == "keys" and (path, "length") in before:
                continue
            if test == "same":
                yield path, Read(test, assumptions.refer_to(value))
            elif test != "array":
                yield path, Read(test, value)
            elif id(value) in self._remembered:
                yield path, self._remembered[id(value)]
            elif id(value) in self.traced:
                yield path, Read(test, None)
            else:
                yield path, assumptions.remember(value)

    def finish(self) -> Findings:
        """Call it once no framework watches."""
        if self._before.get_random_states() != self._random_states:
            refuse("random numbers, which would be drawn only once; pass them as an argument")
        for key, (_, (framework, remembered)) in self._remembered.items():
            if not framework.is_same(self.arrays[key], remembered):
                refuse(f"a change to {describe(self._before.paths[key])}, which is outside")
        after, held = Outside(self._roots), dict[str, Tensor]()
        followed = []
        for key, (array, _, (element, shape, _)) in self._followed.items():
            home = self._before if key in self._before.arrays else after
            if key in home.arrays:
                path = home.paths[key]
            else:
                name = f"array{next(_numbers)}"
                held[name], path = array, ((0,), name)
            followed.append((path, element, shape))
        compiled_in = [x for key, x in after.arrays.items() if key not in self.traced]
        is_recorded = any(get_framework(x).is_recorded(x) for x in [*held.values(), *compiled_in])
        arrays = [each[0] for each in self._followed.values()]
        reads = [] if is_recorded else list(self._list_reads(after))
        return Findings(arrays, tuple(followed), reads, held, not is_recorded)
