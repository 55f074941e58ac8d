"""Checking that what a trace has read from outside is still the same.

Every call checks, so the checks are written as one function in Python. It starts from the roots
each time, and so keeps no object alive that has been replaced.
"""

import contextlib
import keyword
import operator
import weakref
from collections.abc import Callable, Sequence
from types import CodeType, ModuleType

from segops._core.framework import get_framework
from segops._core.types import Tensor
from segops._tracing.outside import Path, Reached, Read

# Takes the roots. Gives the arrays that the trace follows, or None if something has changed.
Check = Callable[[Sequence[object]], list[Tensor] | None]


def is_equal(value: Reached, other: Reached) -> bool:
    """As text, NaN equals itself, and 0.0 differs from -0.0 and from 0."""
    if type(value) is not type(other):
        return False
    if isinstance(value, list | dict) and value == other:
        items = (each.values() if isinstance(each, dict) else each for each in (value, other))
        if all(map(operator.is_, *items)):
            return True
    return value == other if isinstance(value, set | frozenset) else repr(value) == repr(other)


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.constants: dict[str, Reached] = {"is_equal": is_equal}
        self._variables: dict[Path, str] = {(): "roots"}

    def bind(self, constant: object) -> str:
        """A name for it. Of the user's text, only identifiers are written into the code."""
        name = f"c{len(self.constants)}"
        self.constants[name] = constant
        return name

    def fetch(self, path: Path) -> str:
        if path not in self._variables:
            owner, step = self.fetch(path[:-1]), path[-1]
            if not isinstance(step, str):
                text = f"{owner}[{self.bind(step[0])}]"
            elif step.isascii() and step.isidentifier() and not keyword.iskeyword(step):
                text = f"{owner}.{step}"
            else:
                text = f"getattr({owner}, {self.bind(step)})"
            self._variables[path] = f"v{len(self._variables)}"
            self.lines.append(f"{self._variables[path]} = {text}")
        return self._variables[path]

    def write_difference(self, found: str, read: Read) -> str:
        test, value = read
        if test == "alias":
            return f"{found} is not {self.fetch(value)}"
        if test == "array":
            if value is None:
                return f"not hasattr({found}, 'dtype')"
            framework, remembered = value
            return f"not {self.bind(framework.is_same)}({found}, {self.bind(remembered)})"
        if test == "same" and isinstance(value, weakref.ref):
            return f"{found} is not {self.bind(value)}()"
        return {
            "same": "{0} is not {1}",
            "equal": "{0} is not {1} and not is_equal({0}, {1})",
            "type": "type({0}) is not {1}",
            "length": "len({0}) != {1}",
            "keys": "[*{0}] != {1}",
            "lacks": "hasattr({0}, {1})",
        }[test].format(found, self.bind(value))


def refer_to(value: object) -> object:
    """A weak reference, unless the object has none or is there to stay."""
    if not isinstance(value, type | ModuleType | CodeType):
        with contextlib.suppress(TypeError):
            return weakref.ref(value)
    return value


def remember(array: Tensor) -> Read:
    """The read of an array whose elements must stay the same."""
    framework = get_framework(array)
    return Read("array", (framework, framework.remember(array)))


def write_check(reads: Sequence[tuple[Path, Read]], followed: Sequence[Path]) -> Check:
    """The read of an array is one that `remember` has made, or has None if any array will do."""
    writer = _Writer()
    for path, read in reads:
        difference = writer.write_difference(writer.fetch(path), read)
        writer.lines.append(f"if {difference}: return None")
    arrays = ", ".join(map(writer.fetch, followed))
    body = "".join(f"  {line}\n" for line in [*writer.lines, f"return [{arrays}]"])
    # A path through another kind of object may fail in any way.
    exec(f"def check(roots):\n try:\n{body} except Exception:\n  return None", writer.constants)
    check: Check = writer.constants.pop("check")
    return check
