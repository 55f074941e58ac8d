"""The traces of one function, and which of them serves a call."""

import sys
from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

from segops._api.arguments import Request, add_to_key
from segops._core.program import Program
from segops._core.specializer import Specializer, logger
from segops._core.types import Tensor, find_type
from segops._tracing import trees
from segops._tracing.outside import fetch
from segops._tracing.scope import Scope, active, all_hold
from segops._tracing.trace import Description, Trace, add_argument, finish
from segops._tracing.tracer import Tracer

# How many values of one size get a trace of their own, and how many traces of one kind are kept.
_PATIENCE, _MOST_TRACES = 4, 64
# How many calls are remembered by their exact sizes.
_MOST_RECENT = 256


def fetch_followed(trace: Trace, roots: Sequence[Any]) -> list[Any] | None:
    """The tensors from outside, unless they no longer fit. `torch.compile` traces this."""
    try:
        if any(fetch(roots, path) != value for path, value in trace.assumed):
            return None
        return [fetch(roots, each[0]) for each in trace.followed]
    except (AttributeError, LookupError):
        return None


def have_shapes(tensors: Sequence[Tensor], trace: Trace) -> bool:
    """Whether the tensors from outside fit the trace. `torch.compile` traces this."""
    for tensor, (_, _, shape) in zip(tensors, trace.followed, strict=True):
        if len(tensor.shape) != len(shape):
            return False
        if any(
            size is not None and size != own for size, own in zip(shape, tensor.shape, strict=True)
        ):
            return False
    return True


def _make_key(tensors: Sequence[Tensor]) -> list[Any] | None:
    key: list[Any] = []
    return key if add_to_key(tensors, key, [], sys.modules.get("torch")) else None


class Choice(NamedTuple):
    """What a call comes to."""

    trace: Trace
    program: Program


class Traces:
    """For one choice of the objects among the arguments."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._specializer = Specializer(name, _PATIENCE)
        self._known: dict[Any, list[Trace]] = {}
        # Those of the objects that must be kept alive, since their end cannot be noticed.
        self.objects: list[Any] = []
        # What the latest calls came to, by the exact types and sizes of their arguments.
        self._recent: dict[Hashable, tuple[Choice, list[Any]]] = {}

    def remember(self, key: Hashable, choice: Choice, followed: Sequence[Tensor]) -> None:
        """`key` is what `add_to_key` has made of the arguments."""
        if len(self._recent) >= _MOST_RECENT:
            self._recent.clear()
        if (followed_key := _make_key(followed)) is not None:
            self._recent[key] = choice, followed_key

    def recall(self, key: Hashable, roots: Sequence[Any], leaves: list[Any]) -> Choice | None:
        """If it has a choice that still holds, it adds the tensors from outside to `leaves`."""
        choice, followed_key = self._recent.get(key, (None, None))
        if choice and (choice.trace.followed or choice.trace.assumed):
            tensors = fetch_followed(choice.trace, roots)
            if tensors is None or _make_key(tensors) != followed_key:
                return None
            leaves += tensors
        return choice

    def find(self, request: Request, roots: Sequence[Any]) -> Trace:
        """`roots` are a namespace for `Follower`, the function, and the objects."""
        descriptions = tuple(
            Description(element, self._specializer.choose(number, shape, 1), kind)
            for number, (element, shape, kind) in enumerate(request.descriptions)
        )
        request = request._replace(descriptions=descriptions)
        known = self._known.setdefault(request._replace(extents=()), [])
        trace = next((each for each in tuple(known) if _serves(each, request, roots)), None)
        if trace is None:
            logger.debug("tracing %s for %s", self._name, descriptions)
            trace = self._trace(request, roots)
            known[:] = trace, *known[: _MOST_TRACES - 1]
        return trace

    def _trace(self, request: Request, roots: Sequence[Any]) -> Trace:
        scope, follower = Scope(list(request.extents), Tracer, request.uses_torch), None
        if "torch" in sys.modules:
            from segops._frameworks.torch.following import Follower

            follower = Follower(scope, roots, self._specializer)
            scope.follow = follower.follow
        token = active.set(scope)
        try:
            symbols = [add_argument(Description(*each)) for each in request.descriptions]
            remaining = {False: iter(symbols), True: iter(roots[2:])}
            leaves = (next(remaining[each]) for each in request.is_object)
            arguments, keywords = trees.rebuild(request.form, leaves)
            with follower.watch() if follower else nullcontext():
                trace = finish(scope, symbols, roots[1](*arguments, **keywords))
        finally:
            active.reset(token)
        if follower is None:
            return trace
        return trace._replace(followed=tuple(follower.followed), assumed=tuple(follower.assumed))


def _serves(trace: Trace, request: Request, roots: Sequence[Any]) -> bool:
    tensors = fetch_followed(trace, roots)
    if tensors is None:
        return False
    elements = [find_type(getattr(each, "dtype", None)) for each in tensors]
    if elements != [element for _, element, _ in trace.followed] or not have_shapes(tensors, trace):
        return False
    extents = [*request.extents, *(each.shape for each in tensors)]
    try:
        return all_hold(trace.guards, extents) and all_hold(trace.limits, extents)
    except (TypeError, ZeroDivisionError):
        # A size that was known then depends on data now.
        return False
