"""A jitted function's call under `torch.compile`, which traces this.

Dynamo guards on whatever the code that it traces reads. So this reads again each value that the
function's trace has read from outside.
"""

import weakref
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from segops._core.arrays import Parameter
from segops._core.types import find_type
from segops._frameworks.torch import calls, internals, operands
from segops._tracing.choice import Choice
from segops._tracing.outside import Path, Reached, Read, describe, fetch
from segops._tracing.trace import Guarded, Trace, have_shapes
from segops._tracing.trees import Structure

_LITERALS = type(None), bool, int, float, complex, str, bytes


def get_example(number: int | torch.SymInt) -> int | None:
    return internals.find_example(operands.to_number(number, "an integer argument"))


def to_tensor(value: object, name: str) -> torch.Tensor:
    return operands.to_tensor(value, Parameter(name), (), None)


def _list_items(container: Reached) -> tuple[object, ...]:
    return tuple(container.items() if isinstance(container, dict) else container)


def _list_guarded(
    reads: Sequence[tuple[Path, Read]], hold: Callable[[torch.Tensor], Path]
) -> Iterator[Guarded]:
    """In plain values. `hold` keeps an array, and gives a path to it."""
    for path, (test, value) in reads:
        name = describe(path)
        if not all(isinstance(step, str) or isinstance(step[0], str | int) for step in path):
            raise TypeError(f"torch.compile cannot follow {name}, which is outside")
        is_compared = test == "array" and value is not None
        value = value[1] if is_compared else value
        if is_compared or isinstance(value, np.generic):
            if (
                not isinstance(value, np.ndarray | np.generic | torch.Tensor)
                or find_type(value.dtype) is None
            ):
                raise TypeError(f"torch.compile cannot compare {name}, which is outside")
            yield path, "elements", (hold(torch.asarray(value, copy=True)), name)
        elif test == "equal" and type(value) in _LITERALS and value == value:
            yield path, test, value
        elif test == "equal" and isinstance(value, dict | list | tuple | set | frozenset):
            yield path, "items", _list_items(value)
        elif test == "lacks":
            yield path, test, value
        elif path[-1] == "__dict__":
            # Dynamo has no guard on how many attributes there are.
            continue
        elif test in ("length", "keys"):
            yield path, "length", value if test == "length" else len(value)
        elif isinstance(value, weakref.ref) and isinstance(value(), Structure):
            yield path, "id", id(value())
        else:
            yield path[:-1] if path[-1] == "__code__" else path, "kind", None


def _hold_guards(guarded: Sequence[Guarded], roots: Sequence[object]) -> bool:
    """False if the compiled code itself has changed something, which the trace could not see."""
    for path, test, value in guarded:
        found = fetch(roots, path)
        if test == "elements":
            # No guard sees the elements, so the graph compares them.
            found, old = torch.as_tensor(found), fetch(roots, value[0])
            if found.shape != old.shape or found.dtype != old.dtype:
                return False
            message = (
                f"{value[1]} has changed since torch.compile traced it; pass it as an argument"
            )
            internals.assert_async(calls.compare(found, old), message)
        elif test == "kind":
            callable(found)
        elif (
            (test == "equal" and found != value)
            or (test == "items" and _list_items(found) != value)
            or (test == "length" and len(found) != value)
            or (test == "lacks" and hasattr(found, value))
            or (test == "id" and id(found) != value)
        ):
            return False
    return True


def find_guarded_trace(find: Callable[[], Choice]) -> object:
    """For a constant function. An error becomes its message."""

    def add_guards() -> Trace:
        choice = find()
        with internals.suspend_recording():
            return choice.trace._replace(guarded=tuple(_list_guarded(choice.reads, choice.hold)))

    return calls.catch(add_guards)


def record(
    find: Callable[..., object],
    arguments: Sequence[object],
    leaves: Sequence[object],
    roots: Sequence[object],
) -> tuple[Trace, Sequence[torch.Tensor]] | None:
    """The trace that the constant function `find` gives, and its results, if it can be used."""
    trace: Trace = internals.call_constant(find, *arguments)
    if calls.is_error(trace) or not _hold_guards(trace.guarded, roots):
        return None
    outside = [fetch(roots, each[0]) for each in trace.followed]
    return (
        (trace, calls.run_trace(trace, [*leaves, *outside]))
        if have_shapes(outside, trace)
        else None
    )
