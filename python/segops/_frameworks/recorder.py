"""The one driver of calls that a framework must see. `torch.compile` traces this."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from typing import Any

from segops._core.arrays import Parameter
from segops._core.framework import Framework, get_framework
from segops._core.plan import Plan
from segops._core.program import Program, get_program, make_parameters
from segops._core.types import Shape, Tensor, Type, find_type
from segops._ops.record import OpDef, Options, find_op

Types = tuple[tuple[int, Shape], ...]

_INDEX = int(Type.index)


@lru_cache(1024)
def plan_op(name: str, options: Options, types: Types) -> Plan:
    return find_op(name).get_variant(options).make_plan(types)


class Recorder(Framework):
    """A framework that records calls: in a graph, on a tape or under a transformation.

    A call's arguments are converted, a plan is made for their types, and the framework runs that.
    """

    def must_see(self, value: Tensor) -> bool:
        """Whether a call with this argument must go through the framework."""
        return self.is_recorded(value)

    def runs_faster(self, operands: Sequence[object]) -> bool:
        """Whether a call that it need not see, and that updates nothing, should go through it."""
        return False

    @abstractmethod
    def convert(self, given: Sequence[Tensor], parameters: Sequence[Parameter]) -> list[Tensor]:
        """As the framework's own arrays, and integers."""

    @abstractmethod
    def run(
        self, plan: Plan, operands: Sequence[Tensor], parameters: Sequence[Parameter]
    ) -> Sequence[Tensor]:
        """With gradients. `operands` are what `convert` has made."""

    def name_ops(self, name: str) -> AbstractContextManager[object]:
        """The context in which what it records gets that name."""
        return nullcontext()

    def list_types(self, operands: Sequence[Tensor], parameters: Sequence[Parameter]) -> Types:
        pairs = zip(operands, parameters, strict=True)
        return tuple(
            [
                (_INDEX, ()) if x.is_scalar else self.describe(value, x.name)[:2]
                for value, x in pairs
            ]
        )

    def apply(self, op: OpDef, options: Options, given: Sequence[Tensor]) -> Sequence[Tensor]:
        operands = self.convert(given, op.parameters)
        plan = self.plan(op.name, options, self.list_types(operands, op.parameters))
        return self.run(plan, operands, op.parameters)

    def plan(self, name: str, options: Options, types: Types) -> Plan:
        return plan_op(name, options, types)

    def apply_plan(self, plan: Plan, given: Sequence[Tensor]) -> Sequence[Tensor]:
        """For a jitted function."""
        parameters = make_parameters(plan.is_number, plan.updated)
        return self.run(plan, self.convert(given, parameters), parameters)


def find_recorder(operands: Sequence[object], updates: bool) -> Recorder | None:
    last = None
    for each in operands:
        framework = get_framework(each)
        if isinstance(framework, Recorder):
            if framework.must_see(each):
                return framework
            last = framework
    return last if last and not updates and last.runs_faster(operands) else None


def prepare_backward(
    program: Program,
    values: Sequence[Any],
    wanted: tuple[int, ...],
    gradients: Mapping[int, Tensor],
    get_size: Callable[[Tensor, int], Any],
) -> tuple[Program, list[Any]]:
    """The function that gives the gradients of the arguments `wanted`, and its operands.

    `values` are the program's arguments and then its results. `gradients` has some results'.
    """
    source, inputs, _ = program.get_backward(wanted, tuple(gradients))
    known = [*values, *gradients.values()]
    are_numbers = [*program.is_number, *[False] * len(known)]
    is_number = tuple(dim is not None or are_numbers[at] for at, dim in inputs)
    results = tuple((Type(find_type(values[x].dtype) or 0), len(values[x].shape)) for x in wanted)
    operands = [known[at] if dim is None else get_size(known[at], dim) for at, dim in inputs]
    return get_program(source, is_number, results), operands
