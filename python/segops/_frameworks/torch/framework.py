"""PyTorch as a framework. `torch.compile` traces the way of a recorded call through this."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import torch

from segops import _native
from segops._core.arrays import Operand, Parameter
from segops._core.framework import COMMON_ARRAYS, Following
from segops._core.plan import Plan
from segops._core.program import Program
from segops._core.types import Block, NumPyArray, Raw, Shape, Tensor
from segops._frameworks.marks import mark_constant
from segops._frameworks.recorder import Recorder, Types, plan_op
from segops._frameworks.torch import arrays, calls, eager, gradients, internals, operands
from segops._frameworks.torch.arrays import Converted
from segops._frameworks.torch.following import Follower
from segops._frameworks.torch.promotion import TorchPromotion
from segops._ops.record import OpDef, Options
from segops._tracing.trace import Trace


@mark_constant
def _try_to_plan(name: str, options: Options, types: Types) -> object:
    return calls.catch(plan_op, name, options, types)


class Torch(TorchPromotion, Recorder):
    name = "torch"
    host = arrays.HOST
    attributes = internals.MODULE_ATTRIBUTES
    has_dynamic_sizes = True

    can_record = staticmethod(calls.can_record)
    try_apply = staticmethod(calls.try_apply)

    def get_stream(self, array: torch.Tensor) -> int:
        return arrays.get_stream(array)

    def get_device(self, array: torch.Tensor) -> str:
        return str(array.device.type)

    def get_device_library(self) -> _native.DeviceLibrary:
        return arrays.get_device_library()

    def get_extent(self, array: torch.Tensor) -> tuple[int, int]:
        pairs = zip(array.shape, array.stride(), strict=True)
        last = sum((size - 1) * step for size, step in pairs)
        return array.data_ptr(), max(last + 1, 0) * array.element_size()

    def describe(self, value: torch.Tensor, name: str) -> tuple[int, Shape, Shape]:
        element, shape = arrays.get_element(value, name), operands.get_static_shape(value)
        return element, shape, tuple([internals.find_example(size) for size in value.shape])

    def export(
        self, value: torch.Tensor, parameter: Parameter, stream: int, spaced: bool
    ) -> Operand:
        return arrays.export(value, parameter, stream, spaced)

    def adopt(self, result: NumPyArray | Block | Raw, like: object) -> torch.Tensor:
        return arrays.adopt(result)

    def wants_same_bits(self) -> bool:
        return torch.are_deterministic_algorithms_enabled()

    def is_recorded(self, value: object) -> bool:
        return type(value) not in COMMON_ARRAYS

    def must_see(self, value: object) -> bool:
        return isinstance(value, torch.Tensor)

    def convert(self, given: Sequence[object], parameters: Sequence[Parameter]) -> list[Converted]:
        return operands.convert(given, parameters)

    def plan(self, name: str, options: Options, types: Types) -> Plan:
        if torch.compiler.is_dynamo_compiling():
            plan: Plan = _try_to_plan(name, options, types)
            if calls.is_error(plan):
                plan = torch.compiler.disable(plan_op)(name, options, types)
            return plan
        return plan_op(name, options, types)

    def run(
        self, plan: Plan, operands: Sequence[Converted], parameters: Sequence[Parameter]
    ) -> Sequence[torch.Tensor]:
        return calls.run_plan(plan, operands, parameters)

    def apply(self, op: OpDef, options: Options, given: Sequence[object]) -> Sequence[torch.Tensor]:
        if eager.is_plain(given):
            is_recorded = len(eager.find_needing_gradients(given)) > 0
        else:
            is_recorded = calls.can_record(given)
        if is_recorded:
            return Recorder.apply(self, op, options, given)
        return op.get_variant(options).run(given)

    def apply_program(
        self, trace: Trace, program: Program, given: Sequence[Tensor]
    ) -> Sequence[torch.Tensor]:
        """For a jitted function, with a fast path. `program` is that which updates in place."""
        exported = eager.export(given)
        if exported and not program.updated:
            return gradients.run(program, given, exported=exported)
        if eager.is_plain(given) and not eager.find_needing_gradients(given):
            return program.run(given)
        return calls.run_trace(trace, given)

    def add_mode_to_key(self, key: list[object]) -> bool:
        """A quick `get_mode`. It returns False under autocast, which depends on the device."""
        key.append(torch.get_default_dtype())
        return not internals.is_any_autocast_enabled()

    def can_follow(self, value: object) -> bool:
        return isinstance(value, torch.Tensor)

    def watch(self, following: Following) -> AbstractContextManager[None]:
        return Follower(following).watch()

    def has_gradients(self) -> bool:
        return torch.is_grad_enabled()

    def remember(self, array: torch.Tensor) -> torch.Tensor:
        return array.detach().to_dense().clone()

    def is_same(self, array: torch.Tensor, remembered: torch.Tensor) -> bool:
        kinds = ((x.dtype, x.shape, x.device, x.requires_grad) for x in (array, remembered))
        return len(set(kinds)) == 1 and bool(calls.compare(array.to_dense(), remembered))


TORCH = Torch()
COMMON_ARRAYS |= {torch.Tensor, torch.nn.Parameter}
