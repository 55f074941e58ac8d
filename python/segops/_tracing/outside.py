"""Finding what a function can read from outside, through the names in its code.

A search starts at the function and the objects among its arguments. It passes through closures,
global variables, containers, and those attributes that some code on the way names.
"""

import array
import dis
import enum
import functools
import itertools
import random
import sys
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from types import (
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, Literal, NamedTuple

import numpy as np

from segops._core.framework import HOMES, HOOKED, find_framework, get_framework, get_package
from segops._core.types import Tensor
from segops._tracing.trees import Structure

# Whatever a path leads to, which may be any object at all.
Reached = Any
# From a list of roots. A step is an attribute's name, or a tuple of one key.
Path = tuple[str | tuple[Hashable], ...]
Test = Literal["same", "equal", "type", "length", "keys", "lacks", "alias", "array"]

_MOST_OBJECTS = 20_000
# A longer container of plain values is compared as a whole.
_MOST_ITEMS = 16

_PLAIN = int, float, complex, str, bytes, range, np.generic
_MAPPINGS = dict, ChainMap, MappingProxyType, UserDict
_CONTAINERS = *_MAPPINGS, list, tuple, set, frozenset, deque, UserList
_GENERATORS = random.Random, np.random.Generator, np.random.RandomState
# Code that calls one of these may read any attribute.
_READS_ALL = {"getattr", "vars", "attrgetter", "asdict", "astuple", "__dict__"}
# Using an object does not call these special methods.
_UNUSED = {
    f"__{name}__"
    for name in (
        *("init", "new", "post_init", "init_subclass", "del", "setattr", "delattr", "dir"),
        *("repr", "str", "eq", "hash", "copy", "deepcopy", "reduce", "reduce_ex"),
        *("getstate", "setstate"),
    )
}


class Read(NamedTuple):
    """How to tell whether a path still leads to what it led to.

    same:   it is the object `value`
    equal:  it is a plain value, or a container of such, that equals `value`
    type:   its class is `value`
    length: it has `value` items
    keys:   it is a dict whose keys are the list `value`
    lacks:  it has no attribute called `value`
    alias:  it is what the path `value` leads to
    array:  it is an array, which was `value`
    """

    test: Test
    value: Reached


def fetch(roots: Reached, path: Path) -> Reached:
    """`torch.compile` traces this."""
    found = roots
    for step in path:
        found = getattr(found, step) if isinstance(step, str) else found[step[0]]
    return found


class _Names(NamedTuple):
    """What some code reads."""

    variables: frozenset[str]
    attributes: frozenset[str]
    # Its strings that could be names.
    strings: frozenset[str]


@functools.lru_cache(4096)
def _read_code(code: CodeType) -> _Names:
    def find(*ops: str) -> frozenset[str]:
        return frozenset(each.argval for each in instructions if each.opname in ops)

    instructions = list(dis.get_instructions(code))
    own = _Names(
        find("LOAD_GLOBAL", "LOAD_NAME"),
        find("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"),
        frozenset(x for x in code.co_consts if isinstance(x, str) and x.isidentifier()),
    )
    inner = [_read_code(each) for each in code.co_consts if isinstance(each, CodeType)]
    return _Names(*(frozenset[str]().union(*parts) for parts in zip(own, *inner, strict=True)))


def _get_origin(value: object) -> Literal["python", "framework", "user"]:
    """A library's own variables are taken to be constant."""
    package = (
        value.__name__.partition(".")[0] if isinstance(value, ModuleType) else get_package(value)
    )
    if package in sys.stdlib_module_names or package in ("numpy", "segops"):
        return "python"
    return "framework" if package in HOMES else "user"


def _is_user_s(function: FunctionType) -> bool:
    """A wrapper may claim the module of the function that it wraps."""
    home = sys.modules.get(function.__globals__.get("__name__", ""))
    return "user" in (_get_origin(function), _get_origin(home or function))


def _get_wrapped(value: object) -> str | None:
    return get_framework(value).wrapped if get_package(type(value)) in HOMES else None


def _is_array(value: object) -> bool:
    if isinstance(value, bytearray | memoryview | array.array):
        return True
    has_elements = hasattr(type(value), "__array__") or hasattr(type(value), "__dlpack__")
    return has_elements and get_package(type(value)) != "segops" and not _get_wrapped(value)


def _get_state(generator: Reached) -> str:
    if isinstance(generator, np.random.Generator):
        return repr(generator.bit_generator.state)
    return repr(
        generator.getstate() if hasattr(generator, "getstate") else generator.get_state()[1:]
    )


class Outside:
    """What can be reached from some roots, but for the first."""

    def __init__(self, roots: Sequence[object]) -> None:
        self._roots = roots
        # The attributes that code names, and those of them whose absence it may test.
        self._names, self._optional = set[str](), set[str]()
        self._reads_all = False
        # Code that the search finds may name attributes of objects that it has passed.
        count = None
        while count != (count := (len(self._names), len(self._optional), self._reads_all)):
            self._search()

    def _search(self) -> None:
        self.reads: list[tuple[Path, Read]] = []
        # The shortest path to each object, by its id.
        self.paths: dict[int, Path] = {}
        self.arrays: dict[int, Tensor] = {}
        self.generators: list[object] = []
        queue: list[tuple[object, Path]] = [
            (root, ((at,),)) for at, root in enumerate(self._roots) if at
        ]
        for value, path in queue:
            if len(queue) > _MOST_OBJECTS:
                raise TypeError(
                    f"segops.jit cannot follow more than {_MOST_OBJECTS:,} objects outside a "
                    f"function, as in {describe(path)}; pass what it needs as arguments"
                )
            for steps in self._visit(value, path):
                try:
                    queue.append((fetch(value, steps), path + steps))
                except (AttributeError, KeyError, ValueError):
                    # A built-in name, or a variable without a value yet.
                    continue

    def get_random_states(self) -> list[str]:
        modules = [random, np.random] if "random" in self._names else []
        return list(map(_get_state, [*self.generators, *modules]))

    def _note(self, path: Path, test: Test, value: object) -> None:
        self.reads.append((path, Read(test, value)))

    def _visit(self, value: object, path: Path) -> Iterator[Path]:
        """Notes how to recognize `value`, and yields the steps that lead on from it."""
        if value is None or isinstance(value, (*_PLAIN, enum.Enum)):
            self._note(path, "equal", value)
        elif id(value) in self.paths and not isinstance(value, tuple | MethodType):
            self._note(path, "alias", self.paths[id(value)])
        else:
            self.paths[id(value)] = path
            if _is_array(value):
                self.arrays[id(value)] = value
                self._note(path, "array", value)
            elif isinstance(value, _CONTAINERS):
                yield from self._visit_container(value, path)
            elif isinstance(value, FunctionType) and _is_user_s(value):
                yield from self._visit_function(value)
            elif isinstance(value, type | ModuleType):
                yield from self._visit_namespace(value, path)
            else:
                yield from self._visit_object(value, path)

    def _visit_container(self, value: Reached, path: Path) -> Iterator[Path]:
        is_dict = isinstance(value, _MAPPINGS)
        is_plain = all(isinstance(each, _PLAIN) for each in (value.values() if is_dict else value))
        is_long = isinstance(value, dict | list | tuple) and len(value) > _MOST_ITEMS
        if isinstance(value, set | frozenset) or (is_plain and is_long):
            self._note(path, "equal", value if isinstance(value, tuple) else value.copy())
            return
        if is_dict and value:
            self._note(path, "keys", [*value])
        else:
            self._note(path, "length", len(value))
        yield from (((key,),) for key in (value if is_dict else range(len(value))))
        if _get_origin(type(value)) == "user":
            yield from self._list_attributes(value)

    def _visit_function(self, function: FunctionType) -> Iterator[Path]:
        variables, attributes, strings = _read_code(function.__code__)
        self._names |= attributes | strings | (variables & {"random"})
        if variables & {"getattr", "hasattr"}:
            self._optional |= strings
        self._reads_all |= not _READS_ALL.isdisjoint(variables | attributes)
        yield ("__code__",)
        for number in range(len(function.__closure__ or ())):
            yield "__closure__", (number,), "cell_contents"
        yield from (("__globals__", (name,)) for name in sorted(variables))
        yield from (
            (name,) for name in ("__defaults__", "__kwdefaults__") if getattr(function, name)
        )
        yield from ((name,) for name in vars(function) if name in self._names)

    def _is_read(self, name: str) -> bool:
        return name in self._names or (self._reads_all and not name.startswith("__"))

    def _list_members(self, cls: type, is_called: bool) -> Iterator[tuple[str, object]]:
        for name, member in vars(cls).items():
            is_special = name.startswith("__") and isinstance(member, FunctionType)
            is_used = name not in _UNUSED or (is_called and "init" in name)
            if is_used if is_special else self._is_read(name):
                yield name, member

    def _visit_namespace(self, value: type | ModuleType, path: Path) -> Iterator[Path]:
        self._note(path, "same", value)
        if _get_origin(value) != "user":
            return
        if isinstance(value, ModuleType):
            yield from ((name,) for name in list(vars(value)) if name in self._names)
            return
        is_called = "__class__" not in path[-3:]
        for name, member in self._list_members(value, is_called):
            if not isinstance(member, MemberDescriptorType | GetSetDescriptorType):
                yield (name,)
        for number, base in enumerate(value.__bases__):
            if _get_origin(base) == "user":
                yield "__bases__", (number,)

    def _list_attributes(self, value: object) -> Iterator[Path]:
        """Those of its class too, which it may come to hide."""
        names = [name for name in getattr(value, "__dict__", ()) if self._is_read(name)]
        names += filter(None, [_get_wrapped(value)])
        for cls in type(value).__mro__:
            origin = _get_origin(cls)
            if get_package(cls) in HOOKED:
                self._names.update(find_framework(get_package(cls)).attributes)
            for name, member in self._list_members(cls, is_called=False):
                code = getattr(getattr(member, "fget", member), "__code__", None)
                if origin == "framework" and isinstance(code, CodeType):
                    # A framework's methods do not change, but they name attributes too.
                    self._names.update(*_read_code(code)[1:])
                is_stored = isinstance(member, FunctionType) or not hasattr(member, "__get__")
                is_slot = isinstance(member, MemberDescriptorType)
                if not name.startswith("__") and (is_slot or (is_stored and origin == "user")):
                    names.append(name)
        yield from ((name,) for name in dict.fromkeys(names))
        if _get_origin(type(value)) == "user":
            yield ("__class__",)

    def _visit_object(self, value: object, path: Path) -> Iterator[Path]:
        """Any object of the same class will do, if all that is read of it is the same."""
        parts: Mapping[type, tuple[str, ...]] = {
            MethodType: ("__func__", "__self__"),
            functools.partial: ("func", "args", "keywords"),
            functools.cached_property: ("func",),
            property: ("fget",),
        }
        own = getattr(value, "__dict__", None)
        is_opaque = isinstance(value, (FunctionType, Structure, *_GENERATORS)) or (
            own is None and _get_origin(type(value)) != "user"
        )
        if type(value) in parts:
            yield from ((name,) for name in parts[type(value)])
        elif is_opaque or (callable(value) and _get_origin(type(value)) == "python"):
            self._note(path, "same", value)
            self.generators += [value] * isinstance(value, _GENERATORS)
            if "__wrapped__" in (own or ()):
                yield ("__wrapped__",)
            if "__func__" in (own or ()):
                yield ("__func__",)
            if not isinstance(getattr(value, "__self__", None), ModuleType | None):
                yield ("__self__",)
        else:
            self._note(path, "type", type(value))
            if self._reads_all and own is not None:
                self._note((*path, "__dict__"), "length", len(own))
            for name in sorted(self._optional):
                if not hasattr(type(value), name) and not hasattr(value, name):
                    self._note(path, "lacks", name)
            yield from self._list_attributes(value)


def describe(path: Path) -> str:
    """For messages."""
    text = "the function" if path[0] == (1,) else "self"
    for before, step in itertools.pairwise(path):
        if before == "__globals__":
            text = str(step[0])
        else:
            text += f".{step}" if isinstance(step, str) else f"[{step[0]!r}]"
    return text
