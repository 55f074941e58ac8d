"""Calls that have tensors among their operands. `torch.compile` traces this."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import torch

from segops._core.arrays import Parameter
from segops._core.plan import Plan
from segops._core.program import make_parameters
from segops._core.sizes import evaluate
from segops._core.types import Tensor, Type
from segops._frameworks.torch import eager, gradients, internals, operands, ops
from segops._frameworks.torch.arrays import ELEMENTS, Converted, Size
from segops._ops.record import OpDef, Options, Variant
from segops._tracing.scope import all_hold
from segops._tracing.trace import Trace

_INDEX = int(Type.index)
# A list that gets this far is empty.
_NUMERIC = torch.Tensor, torch.SymInt, torch.SymFloat, int, float, complex, list, tuple, range


def catch(function: Callable[..., object], *arguments: object) -> object:
    """For a constant function, whose exception Dynamo would report as a fault of its own.

    Returns the message instead. `is_error` then sends the call the plain way, where it raises.
    """
    try:
        return function(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def is_error(outcome: object) -> bool:
    if isinstance(outcome, str):
        internals.break_graph(outcome)
    return isinstance(outcome, str)


def compare(tensor: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """Whether all their elements are equal, or NaN in both."""
    return ((tensor == other) | ((tensor != tensor) & (other != other))).all()


def _get_extents(given: Sequence[Converted]) -> list[torch.Size | Size]:
    return [each.shape if isinstance(each, torch.Tensor) else each for each in given]


def _run_purely(plan: Plan, given: Sequence[Converted], is_plain: bool) -> Sequence[torch.Tensor]:
    if is_plain:
        return gradients.run(plan.get_pure_program(), given)
    extents = _get_extents(given)
    sizes = [evaluate(size, extents, operands.SYMBOLIC) for size in plan.sizes]
    return ops.call(plan.source, plan.results, given, sizes)


def _run_with_updates(
    plan: Plan, given: Sequence[Tensor], names: Sequence[Parameter], is_plain: bool
) -> Sequence[torch.Tensor]:
    refs = [given[at] for at in plan.updated]
    is_differentiated = len(eager.find_needing_gradients(given)) > 0
    is_transformed = internals.is_transformed() or internals.may_have_tangents()
    # Under `torch.func`, a tensor does not show that an outer transform wants its gradient.
    may_be_differentiated = is_differentiated or is_transformed
    if len(plan.results) == len(refs) and not may_be_differentiated:
        ops.update(plan.in_place_source, plan.updated, given)
        return [refs[plan.new_values.index(number)] for number in range(len(refs))]
    for at in plan.updated:
        if is_differentiated and given[at].requires_grad and given[at].is_leaf:
            raise ValueError(
                f"{names[at].name} needs a gradient, so only a clone of it can be updated"
            )
    # The backward function may need the old values.
    copied = plan.updated if may_be_differentiated else ()
    given = [x.clone() if at in copied else x for at, x in enumerate(given)]
    results = _run_purely(plan, given, is_plain)
    finished = list(results)
    for ref, number in zip(refs, plan.new_values, strict=True):
        finished[number] = ref.copy_(results[number])
    return finished


def run_plan(
    plan: Plan, given: Sequence[Converted], parameters: Sequence[Parameter]
) -> Sequence[torch.Tensor]:
    """For tensors and integers."""
    is_plain = eager.is_plain(given)
    if plan.updated:
        return _run_with_updates(plan, given, parameters, is_plain)
    return _run_purely(plan, given, is_plain)


def run_trace(trace: Trace, given: Sequence[Tensor]) -> Sequence[torch.Tensor]:
    """Evaluating the trace's guards on symbolic sizes is what makes them PyTorch's guards."""
    parameters = make_parameters(trace.plan.is_number, trace.plan.updated)
    given = operands.convert(given, parameters)
    if not all_hold(trace.guards, _get_extents(given), operands.SYMBOLIC):
        raise RuntimeError("the sizes of a jitted function's arguments changed while it was traced")
    return run_plan(trace.plan, given, parameters)


def _is_numeric(value: object) -> bool:
    while isinstance(value, list | tuple | range) and len(value) > 0:
        value = value[0]
    if isinstance(value, (np.ndarray, np.generic)):
        # Dynamo makes tensors of the arrays that it can follow, and shows no dtype.
        return torch.compiler.is_dynamo_compiling() or value.dtype.kind not in "SUTO"
    return isinstance(value, _NUMERIC)


def can_record(given: Sequence[object]) -> bool:
    """PyTorch has no strings, and no use for a call without tensors."""
    has_tensor = any(isinstance(each, torch.Tensor) for each in given)
    if has_tensor and torch.compiler.is_dynamo_compiling():
        internals.require_dynamo()
    return has_tensor and all(_is_numeric(each) for each in given)


@lru_cache(1024)
def _prepare(
    variant: Variant, wanted: tuple[int, ...], *types: tuple[torch.dtype, torch.Size] | None
) -> tuple[gradients.Reverse, int] | None:
    """The `Reverse` of an op and the number of its results; None if its operands need more work.

    `types` has each operand's type and shape, or None if it is an integer.
    """
    pairs = zip(types, variant.op.parameters, strict=True)
    if variant.updated or any(each.is_scalar if x else not each.is_scalar for x, each in pairs):
        return None
    if any(each and each[0] not in ELEMENTS for each in types):
        return None
    known = [(ELEMENTS[x[0]], tuple(x[1])) if x else (_INDEX, ()) for x in types]
    program = variant.make_plan(known).get_pure_program()
    if not program.differentiable:
        return None
    return gradients.prepare(program, wanted), len(program.results)


def try_apply(
    op: OpDef, options: Options, given: Sequence[Tensor]
) -> Sequence[torch.Tensor] | None:
    """The fast path of `apply`, for calls that `eager.export` takes."""
    exported = eager.export(given)
    if exported is None:
        return None
    variant, (natives, wanted) = op.get_variant(options), exported
    if not wanted:
        return eager.run(variant, given, natives)
    types = gradients.describe(given)
    prepared = _prepare(variant, wanted, *[None if type(x) is int else x for x in types])
    if prepared is None:
        return None
    reverse, count = prepared
    results: Sequence[torch.Tensor] = gradients.Differentiable.apply(
        (reverse, None, types, natives), *given
    )
    return results[:count]
