"""A Python function that runs as one compiled function. `torch.compile` traces its calls."""

import functools
import inspect
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

import numpy as np

from segops._api.arguments import Request, add_to_key, can_record, take_apart
from segops._api.dispatch import get_torch_framework, import_dynamo
from segops._api.traces import Found, Traces
from segops._core.framework import ON_HOST
from segops._core.types import Tensor
from segops._frameworks.marks import hide_from_autograph, mark_constant
from segops._frameworks.recorder import find_recorder
from segops._tracing import trees
from segops._tracing.choice import Choice
from segops._tracing.scope import active
from segops._tracing.trace import Trace

P = ParamSpec("P")
R = TypeVar("R")


def _list_parameters(function: Callable[..., object]) -> tuple[str, ...]:
    try:
        return tuple(inspect.signature(function).parameters)
    except ValueError:
        # A built-in function need not have a signature.
        return ()


class Jitted(Generic[P, R]):
    """A function under `segops.jit`."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function, self._parameters = function, _list_parameters(function)
        self._is_method = isinstance(self, _JittedMethod)
        functools.update_wrapper(self, function, updated=())
        self._name: str = getattr(function, "__qualname__", type(function).__name__)
        # The arrays that the function reads from outside, where no path leads to them.
        self._held = SimpleNamespace()
        # By the ids of the objects among the arguments.
        self._traces: dict[tuple[int, ...], Traces] = {}

    if TYPE_CHECKING:
        # Only a method has this: PyTorch 2.10 cannot guard on a descriptor in a closure.
        def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]: ...

    def _get_traces(self, objects: Sequence[object]) -> Traces:
        key = tuple(map(id, objects)) if objects else ()
        if key not in self._traces:
            traces = self._traces.setdefault(key, Traces(self._name))
            for each in objects:
                # Its id must not be taken for that of another object.
                try:
                    weakref.finalize(each, self._traces.pop, key, None)
                except TypeError:
                    traces.objects.append(each)
        return self._traces[key]

    def _find(self, request: Sequence[Any], *objects: object) -> Found:
        roots = self._held, self._function, *objects
        return self._get_traces(objects).find(Request(*request), roots)

    def _sort(self, keywords: dict[str, object]) -> dict[str, object]:
        """The order of the parameters, not that of the call, says which array is the first."""
        return {name: keywords[name] for name in self._parameters if name in keywords} | keywords

    def mlir(self, *arguments: P.args, **keywords: P.kwargs) -> str:
        """The MLIR that a call with these arguments compiles."""
        request, objects, _ = take_apart(arguments, self._sort(keywords), self._is_method)
        return self._find(request, *objects).choice.trace.plan.in_place_source

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> R:
        torch, named = sys.modules.get("torch"), self._sort(keywords) if keywords else keywords
        if torch is not None and torch.compiler.is_dynamo_compiling():
            recorded = self._record(arguments, named)
            if recorded is None:
                call_plainly: Callable[..., R] = torch.compiler.disable(Jitted.__call__)
                return call_plainly(self, *arguments, **keywords)
            trace, results = recorded
        elif active.get() is not None:
            return self._function(*arguments, **keywords)
        else:
            choice, operands = self._choose(arguments, named, torch)
            trace, results = choice.trace, _run(choice, operands, torch)
        if trace.form[0] == "leaf":
            returned: R = results[trace.positions[0]]
        else:
            returned = trees.rebuild(trace.form, iter([results[at] for at in trace.positions]))
        return returned

    def _choose(
        self, arguments: Sequence[object], keywords: Mapping[str, object], torch: ModuleType | None
    ) -> tuple[Choice, list[object]]:
        """The trace for a call, and the operands of its function."""
        selves = arguments[: self._is_method]
        key: list[object] = [len(keywords), *keywords]
        leaves: list[object] = []
        given = [*arguments[len(selves) :], *keywords.values()] if selves or keywords else arguments
        is_common = add_to_key(given, key, leaves)
        if torch is not None:
            is_common = is_common and get_torch_framework().add_mode_to_key(key)
        if is_common:
            roots = self._held, self._function, *selves
            if choice := self._get_traces(selves).recall(tuple(key), roots, leaves):
                return choice, leaves

        request, objects, leaves = take_apart(arguments, keywords, self._is_method)
        found = self._find(request, *objects)
        if not is_common and (updated := found.choice.program.updated):
            # What is read of a variable may be a converted copy, whose update would be lost.
            request, _, leaves = take_apart(arguments, keywords, self._is_method, updated)
            found = self._find(request, *objects)
        if is_common and len(objects) == len(selves):
            self._get_traces(selves).remember(tuple(key), found)
        return found.choice, [*leaves, *found.arrays]

    def _record(
        self, arguments: Sequence[object], keywords: Mapping[str, object]
    ) -> tuple[Trace, Sequence[Tensor]] | None:
        """Under Dynamo, reading what the trace has assumed is what makes guards of it."""
        if not can_record(arguments[self._is_method :], keywords):
            return None
        request, objects, leaves = take_apart(arguments, keywords, self._is_method)
        guarded = self, *[each for each in objects if not isinstance(each, BuiltinFunctionType)]
        ids = tuple([id(each) for each in guarded])
        roots = self._held, self._function, *objects
        recorded: tuple[Trace, Sequence[Tensor]] | None = import_dynamo().record(
            _try_find, (self, request, ids, *objects), leaves, roots
        )
        return recorded

    @functools.cached_property
    def _picklable(self) -> Callable[..., object]:
        """The function under a name that leads to it, since its own leads to this object."""
        function: Callable[..., object] = self._function
        found: object = sys.modules.get(getattr(function, "__module__", ""))
        for name in self._name.split("."):
            found = getattr(found, name, None)
        if found is not self or not isinstance(function, FunctionType):
            return function
        code, defaults, closure = function.__code__, function.__defaults__, function.__closure__
        twin = FunctionType(code, function.__globals__, function.__name__, defaults, closure)
        twin.__qualname__, twin.__kwdefaults__ = f"{self._name}._picklable", function.__kwdefaults__
        twin.__module__ = function.__module__
        return twin

    def __reduce__(self) -> tuple[object, ...]:
        return jit, (self._picklable,)

    def __repr__(self) -> str:
        return f"<segops.jit of {self._name}>"


class _JittedMethod(Jitted[P, R]):
    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        return self if instance is None else _Method(self, instance)


class _Method:
    """A jitted method of one object."""

    def __init__(self, function: Jitted[..., Any], instance: object) -> None:
        # In PyTorch 2.10, Dynamo cannot read `__func__` of such an object, so a call uses `_bound`.
        self.__func__, self.__self__ = self._bound = function, instance

    @property
    def __signature__(self) -> inspect.Signature:
        return inspect.signature(MethodType(self.__func__, self.__self__))

    def __getattr__(self, name: str) -> object:
        """As a bound method does, it has the attributes of its function, such as `__code__`."""
        if name not in ("__code__", "__name__", "__qualname__", "__defaults__", "__kwdefaults__"):
            raise AttributeError(name)
        return getattr(self.__func__._function, name)

    def __call__(self, *arguments: object, **keywords: object) -> Tensor:
        function, instance = self._bound
        return function(instance, *arguments, **keywords)

    def mlir(self, *arguments: object, **keywords: object) -> str:
        return self.__func__.mlir(self.__self__, *arguments, **keywords)


hide_from_autograph(Jitted, _Method)


@mark_constant
def _try_find(
    function: Jitted[..., Any], request: Sequence[Any], _: object, *objects: object
) -> object:
    """The objects' ids are passed so that Dynamo guards on them."""
    return import_dynamo().find_guarded_trace(lambda: function._find(request, *objects).choice)


def _run(choice: Choice, operands: list[object], torch: ModuleType | None) -> Sequence[Tensor]:
    """NumPy's arrays and numbers are first offered to the extension as they are."""
    program = choice.program
    is_plain = program.is_plain
    for each in operands:
        if type(each) is np.ndarray or type(each) is int or type(each) is float:
            continue
        if torch is not None and isinstance(each, torch.Tensor):
            return list(get_torch_framework().apply_program(choice.trace, program, operands))
        is_plain = False
    if not is_plain and (recorder := find_recorder(operands, bool(program.updated))):
        return list(recorder.apply_plan(choice.trace.plan, operands))
    natives = [np.array(each) if type(each) is float else each for each in operands]
    return (is_plain and program.compiled.try_call(ON_HOST, *natives)) or program.run(operands)


def jit(function: Callable[P, R]) -> Jitted[P, R]:
    """Traces a function of arrays and numbers, and compiles it as one, with its steps fused.

    It may use the segops functions, operators, indexing, and the common functions and methods of
    NumPy and PyTorch. Anything else raises a TypeError that names it, and the line. It follows its
    arrays' own library, with gradients, and sees changes to the variables that it captures.
    `.mlir(*arguments)` gives the MLIR of a call.

    Args:
        function: Any callable. In a class, it is a method if its first parameter is `self`.

    >>> @segops.jit
    ... def pool(table, rows, weights, ids, count):
    ...     return segops.unsorted_segment_sum(table[rows] * weights[:, None], ids, count)
    >>> pool(np.eye(2), np.array([0, 1, -1]), np.array([2.0, 3.0, 4.0]), np.array([0, 0, 1]), 2)
    array([[2., 3.],
           [0., 4.]])
    """
    if not callable(function):
        raise TypeError(f"jit takes a function, but is given {type(function).__name__}")
    is_method = _list_parameters(function)[:1] in (("self",), ("cls",))
    return (_JittedMethod if is_method else Jitted)(function)
