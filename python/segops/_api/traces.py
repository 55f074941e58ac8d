"""The traces of one function, and which of them serves a call."""

from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from segops._api.arguments import Request, add_to_key
from segops._core.framework import find_framework, get_framework, list_imported_frameworks
from segops._core.specializer import Specializer, logger
from segops._core.types import Tensor
from segops._frameworks.spellings.tracer import get_tracer_class
from segops._tracing import trees
from segops._tracing.choice import Choice
from segops._tracing.following import Recording
from segops._tracing.outside import Reached
from segops._tracing.scope import Scope
from segops._tracing.trace import Description, add_argument, finish

# How many values of one size get a trace of their own, and how many traces of one kind are kept.
_PATIENCE, _MOST_TRACES = 4, 64
# How many of those may be for other values outside, such as a flag for training.
_MOST_OUTDATED = 3
# How many calls are remembered by their exact sizes.
_MOST_RECENT = 256


class Found(NamedTuple):
    choice: Choice
    # Those from outside, which follow the arguments.
    arrays: list[Tensor]


def _make_key(arrays: Sequence[Tensor]) -> list[object] | None:
    key: list[object] = []
    return key if add_to_key(arrays, key, []) else None


class Traces:
    """For one choice of the objects among the arguments."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._specializer = Specializer(name, _PATIENCE)
        self._known: dict[Hashable, list[Choice]] = {}
        # Those of the objects that must be kept alive, since their end cannot be noticed.
        self.objects: list[object] = []
        # What the latest calls came to, by the exact types and sizes of their arguments.
        self._recent: dict[Hashable, tuple[Choice, list[object]]] = {}

    def remember(self, key: Hashable, found: Found) -> None:
        """`key` is what `add_to_key` has made of the arguments."""
        if len(self._recent) >= _MOST_RECENT:
            self._recent.clear()
        if found.choice.is_reusable and (outside := _make_key(found.arrays)) is not None:
            self._recent[key] = found.choice, outside

    def recall(self, key: Hashable, roots: Sequence[object], leaves: list[object]) -> Choice | None:
        """If it has a choice that still holds, it adds the arrays from outside to `leaves`."""
        if (recent := self._recent.get(key)) is None:
            return None
        choice, outside = recent
        arrays = choice.check(roots)
        if arrays is None or (arrays and _make_key(arrays) != outside):
            return None
        leaves += arrays
        return choice

    def find(self, request: Request, roots: Sequence[Reached]) -> Found:
        """`roots` are a namespace for `Choice.hold`, the function, and the objects."""
        descriptions = tuple(
            Description(element, self._specializer.choose(number, shape, 1), kind)
            for number, (element, shape, kind) in enumerate(request.descriptions)
        )
        request = request._replace(descriptions=descriptions)
        mode = find_framework(request.framework).get_mode(request.device)
        known = self._known.setdefault((request._replace(extents=()), mode), [])
        current, outdated = list[Choice](), list[Choice]()
        for choice in tuple(known):
            arrays = choice.check(roots)
            if arrays is not None and choice.serves(request.extents, arrays):
                return Found(choice, arrays)
            (outdated if arrays is None else current).append(choice)

        logger.debug("tracing %s for %s", self._name, descriptions)
        found = self._trace(request, roots, is_eager=False)
        if found.choice.is_reusable:
            known[:] = [found.choice, *current, *outdated[:_MOST_OUTDATED]][:_MOST_TRACES]
        if outdated:
            self._recent.clear()
        return found

    def _trace(self, request: Request, roots: Sequence[Reached], is_eager: bool) -> Found:
        framework = find_framework(request.framework)
        scope = Scope(list(request.extents), get_tracer_class(framework), framework, request.device)
        recording = Recording(scope, roots, self._specializer, is_eager)
        scope.follow = recording.follow
        try:
            with scope.activated(), ExitStack() as stack:
                owners = map(get_framework, recording.arrays.values())
                for each in dict.fromkeys([*list_imported_frameworks(), *owners]):
                    stack.enter_context(each.watch(recording))
                symbols = [add_argument(Description(*each)) for each in request.descriptions]
                remaining = {False: iter(symbols), True: iter(roots[2:])}
                leaves = (next(remaining[each]) for each in request.is_object)
                arguments, keywords = trees.rebuild(request.form, leaves)
                trace = finish(scope, symbols, roots[1](*arguments, **keywords))
        except TypeError:
            if is_eager or not recording.traced:
                raise
            trace = None
        if trace is None:
            # What cannot be traced may be a function of arrays from outside alone.
            return self._trace(request, roots, is_eager=True)
        findings = recording.finish()
        return Found(Choice(trace, findings, roots[0]), findings.arrays)
