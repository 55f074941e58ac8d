"""A finished trace, and whether it serves a call."""

import weakref
from collections.abc import Sequence

from segops._core.framework import get_framework
from segops._core.sizes import Extent
from segops._core.types import Tensor
from segops._tracing.assumptions import write_check
from segops._tracing.following import Findings
from segops._tracing.outside import Path
from segops._tracing.scope import all_hold
from segops._tracing.trace import Trace, have_shapes


class Choice:
    """A trace, and what it takes to use it again."""

    def __init__(self, trace: Trace, findings: Findings, namespace: object) -> None:
        self.trace = trace._replace(followed=findings.followed)
        self.program = trace.plan.get_in_place_program()
        self.reads, self.is_reusable = findings.reads, findings.is_reusable
        self.check = write_check(findings.reads, [path for path, _, _ in findings.followed])
        self._namespace = namespace
        for name, array in findings.held.items():
            self.hold(array, name)

    def hold(self, array: Tensor, name: str = "") -> Path:
        """Keeps `array` in the first root, for as long as this object lives."""
        name = name or f"copy{id(array)}"
        setattr(self._namespace, name, array)
        weakref.finalize(self, vars(self._namespace).pop, name, None)
        return (0,), name

    def serves(self, extents: Sequence[Extent], arrays: Sequence[Tensor]) -> bool:
        """For arguments of those `extents`, and the arrays that `check` has found."""
        trace = self.trace
        elements = [get_framework(each).get_type(each) for each in arrays]
        if elements != [each[1] for each in trace.followed] or not have_shapes(arrays, trace):
            return False
        extents = [*extents, *(each.shape for each in arrays)]
        try:
            return all_hold(trace.guards, extents) and all_hold(trace.limits, extents)
        except (TypeError, ZeroDivisionError):
            # A size that was known then depends on data now.
            return False
