"""Where a function finds PyTorch's tensors and modules that are not among its arguments.

A parameter may be replaced, and `torch.export` and `functional_call` replace them all. So a trace
keeps the path to each one, and every call follows that path again.
"""

import sys
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

# From a list of roots. A step is an attribute's name, or a tuple of one key.
Path = tuple[Any, ...]
# Whatever a path leads to.
Reached = Any

# A search stops at larger containers, and after this many objects.
_MOST_ITEMS, _MOST_OBJECTS = 1000, 20_000
_LIBRARIES = ("numpy", "segops", "torch", *sys.stdlib_module_names)


def fetch(roots: Reached, path: Path) -> Reached:
    """`torch.compile` traces this."""
    found = roots
    for step in path:
        found = getattr(found, step) if isinstance(step, str) else found[step[0]]
    return found


def _list_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _list_names(each)


def _is_from_library(value: object) -> bool:
    return str(getattr(value, "__module__", "")).partition(".")[0] in _LIBRARIES


def _list_steps(value: Reached, torch: ModuleType) -> Iterator[Path]:
    if isinstance(value, FunctionType):
        if _is_from_library(value):
            return
        for number in range(len(value.__closure__ or ())):
            yield "__closure__", (number,), "cell_contents"
        yield from (("__globals__", (name,)) for name in _list_names(value.__code__))
        yield from [("__defaults__",), ("__kwdefaults__",)]
    elif isinstance(value, MethodType):
        yield from [("__self__",), ("__func__",)]
    elif isinstance(value, partial):
        yield from [("func",), ("args",), ("keywords",)]
    elif isinstance(value, dict | list | tuple):
        keys = value if isinstance(value, dict) else range(len(value))
        if len(value) <= _MOST_ITEMS:
            yield from (((key,),) for key in keys if isinstance(key, str | int))
    elif isinstance(value, torch.nn.Module):
        names = [*value._parameters, *value._buffers, *value._modules]
        common = vars(torch.nn.Module())
        yield from ((name,) for name in [*names, *vars(value)] if name not in common)
    elif hasattr(type(value), "mlir") and _is_from_library(type(value)):
        # Another jitted function.
        yield ("__wrapped__",)
    elif not isinstance(value, ModuleType | type | torch.Tensor):
        if not _is_from_library(type(value)) or type(value).__name__ == "SimpleNamespace":
            yield from ((name,) for name in getattr(value, "__dict__", ()))


class Outside:
    """What can be reached from some roots, through attributes, closures and global variables."""

    def __init__(self, roots: Sequence[Any]) -> None:
        torch = sys.modules["torch"]
        # The shortest path to each tensor, by its id.
        self.tensors: dict[int, Path] = {}
        # The ids of those that belong to a module.
        self.owned: set[int] = set()
        # The paths to the modules that are not reached through another.
        self.modules: list[Path] = []
        seen: dict[int, Any] = {}
        queue = deque[tuple[Any, Path, bool]]((x, ((at,),), False) for at, x in enumerate(roots))
        while queue and len(seen) < _MOST_OBJECTS:
            value, path, is_owned = queue.popleft()
            if id(value) in seen:
                continue
            seen[id(value)] = value
            if isinstance(value, torch.Tensor):
                self.tensors[id(value)] = path
                self.owned |= {id(value)} if is_owned else set()
            if isinstance(value, torch.nn.Module) and not is_owned:
                self.modules.append(path)
                is_owned = True
            for steps in _list_steps(value, torch):
                try:
                    queue.append((fetch(value, steps), path + steps, is_owned))
                except (AttributeError, KeyError, ValueError):
                    # A name that is no global variable, or a variable without a value yet.
                    continue
