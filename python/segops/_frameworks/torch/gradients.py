"""The compiler's backward functions in PyTorch's autograd, `torch.func` and `vmap`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn, Protocol

import torch
from torch.autograd.function import FunctionCtx

from segops._core.program import Backward, Program, get_program
from segops._core.types import Tensor, find_type
from segops._frameworks.torch import eager, internals, ops
from segops._frameworks.torch.arrays import Converted, Size, has_tangent

# The sizes of all of a function's results, as `segops::call` has them. A plain call needs none.
Sizes = Sequence[Size] | None
# The type and the shape of a tensor, or else an integer. A function's text says which.
Described = Any
# A backward function, and what is known of it.
_Function = tuple[Program, Backward]
_Gradients = tuple[torch.Tensor | None, ...]
_SymInt = torch.SymInt


class _Context(FunctionCtx):
    """What autograd passes has more than its type says."""

    needs_input_grad: tuple[bool, ...]
    saved_tensors: tuple[torch.Tensor, ...]
    state: tuple["Reverse", list[Described]]


class Reverse:
    """The backward functions of a program, for the gradients of the arguments `wanted`."""

    def __init__(self, program: Program, wanted: tuple[int, ...]) -> None:
        self.program, self.wanted = program, wanted
        # With fewer gradients than all, a backward function reads only some of these tensors.
        is_tensor = [not each for each in program.is_number] + [True] * len(program.results)
        reads = program.get_backward(wanted, program.differentiable).inputs
        self.kept = [
            at for at, dim in reads if dim is None and at < len(is_tensor) and is_tensor[at]
        ]
        self._functions: dict[tuple[int, ...], _Function] = {}

    def get_function(self, given: tuple[int, ...], types: Sequence[Described]) -> _Function:
        """For the gradients of the results `given`.

        `types` has the type and the shape of each of the program's operands and results.
        """
        if given not in self._functions:
            source, inputs, _ = backward = self.program.get_backward(self.wanted, given)
            is_number = tuple(
                dim is not None or (at < len(types) and at not in self.kept) for at, dim in inputs
            )
            results = tuple((find_type(types[at][0]), len(types[at][1])) for at in self.wanted)
            self._functions[given] = get_program(source, is_number, results), backward
        return self._functions[given]


_get_reverse = lru_cache(1024)(Reverse)


@lru_cache(1024)
def prepare(program: Program, wanted: tuple[int, ...]) -> Reverse:
    """Its program has, after the results of `program`, what is worth saving."""
    return _get_reverse(program.get_forward(wanted)[0], wanted)


def describe(values: Sequence[Tensor]) -> list[Described]:
    """The type and the shape of each tensor. Integers stay as they are."""
    return [x if type(x) is int or type(x) is _SymInt else (x.dtype, x.shape) for x in values]


def _execute(
    program: Program, operands: Sequence[Converted], sizes: Sizes
) -> Sequence[torch.Tensor]:
    if sizes is None or eager.is_plain(operands):
        return eager.run(program, operands)
    with internals.below_autograd():
        return ops.call(program.source, program.results, operands, sizes)


def _remember(
    context: _Context, reverse: Reverse, values: Sequence[Tensor], types: list[Described]
) -> None:
    context.state = reverse, types
    context.save_for_backward(*[values[at] for at in reverse.kept])
    context.set_materialize_grads(False)


@dataclass
class _Call:
    """To `torch.func` this is one opaque argument."""

    program: Program
    sizes: Sequence[Size]


class _Batch(Protocol):
    batch_size: int


class _Transformed(torch.autograd.Function):
    """A call under `torch.func`, where each transform wants gradients of its own."""

    @staticmethod
    def forward(call: _Call, *operands: Converted) -> tuple[torch.Tensor, ...]:
        return tuple(_execute(call.program, operands, call.sizes))

    @staticmethod
    def setup_context(
        context: _Context, inputs: Sequence[Any], results: Sequence[torch.Tensor]
    ) -> None:
        program, values = inputs[0].program, (*inputs[1:], *results)
        wanted = tuple(at for at, needs in enumerate(context.needs_input_grad[1:]) if needs)
        if wanted and program.differentiable:
            _remember(context, _get_reverse(program, wanted), values, describe(values))

    @staticmethod
    def backward(context: _Context, *gradients: torch.Tensor | None) -> _Gradients:
        reverse, types = context.state
        found: list[torch.Tensor | None] = [None] * (1 + len(reverse.program.is_number))
        given = tuple([at for at in reverse.program.differentiable if gradients[at] is not None])
        if not given:
            return tuple(found)
        values = [*types, *[gradients[at] for at in given]]
        for at, tensor in zip(reverse.kept, context.saved_tensors, strict=True):
            # After `torch.func.vjp` has returned, its tensors are still in its wrappers.
            values[at] = internals.unwrap_if_dead(tensor)
        function, (_, inputs, reached) = reverse.get_function(given, types)
        described = [*types, *describe(values[len(types) :])]
        operands = [values[at] if dim is None else described[at][1][dim] for at, dim in inputs]
        if eager.is_plain(operands):
            computed = run(function, operands)
        else:
            sizes = [size for at in reverse.wanted for size in types[at][1]]
            computed = ops.call(function.source, function.results, operands, sizes)
        for at, gradient in zip(reverse.wanted, computed, strict=True):
            found[at + 1] = gradient if at in reached else None
        return tuple(found)

    @staticmethod
    def jvp(*_: object) -> NoReturn:
        raise ValueError("an argument has a tangent, but segops computes only backward gradients")

    @staticmethod
    def vmap(
        batch: _Batch, dims: Sequence[int | None], call: _Call, *operands: Tensor
    ) -> tuple[tuple[torch.Tensor, ...], tuple[int, ...]]:
        """One call for each element of the batch, so that each has its own ids and checks."""
        if batch.batch_size == 0:
            raise ValueError("segops cannot be mapped over an empty batch")
        program, found = call.program, []
        for number in range(batch.batch_size):
            pairs = zip(operands, dims[1:], strict=True)
            own = [each if dim is None else each.select(dim, number) for each, dim in pairs]
            found.append(ops.call(program.source, program.results, own, call.sizes))
        results = tuple(map(torch.stack, zip(*found, strict=True)))
        return results, (0,) * len(results)


class Differentiable(torch.autograd.Function):
    """Any other call. The saved values are among its results, so they have gradients in turn.

    Its first input is a `Reverse`, the results' sizes, and the operands described and exported.
    """

    @staticmethod
    def forward(
        context: _Context,
        call: tuple[Reverse, Sizes, list[Described], list[object] | None],
        *operands: Converted,
    ) -> tuple[torch.Tensor, ...]:
        reverse, sizes, types, natives = call
        if natives is None:
            results = _execute(reverse.program, operands, sizes)
        else:
            results = eager.run(reverse.program, operands, natives)
        _remember(context, reverse, (*operands, *results), types + describe(results))
        return tuple(results)

    backward: Any = staticmethod(_Transformed.backward)


def run(
    program: Program,
    operands: Sequence[Converted],
    sizes: Sizes = None,
    exported: eager.Exported | None = None,
) -> Sequence[torch.Tensor]:
    """For tensors and integers, outside `torch.func`. A caller may have `exported` them already."""
    exported = exported or eager.export(operands)
    natives, wanted = exported or (None, eager.find_needing_gradients(operands))
    if not wanted or not program.differentiable:
        if natives:
            return eager.run(program, operands, natives)
        return _execute(program, operands, sizes)
    if sizes is not None:
        extents = [each.shape if isinstance(each, torch.Tensor) else [each] for each in operands]
        saved = program.get_forward(wanted)[1]
        sizes = [*sizes, *(n if isinstance(n, int) else extents[n[0]][n[1]] for n in saved)]
    call = prepare(program, wanted), sizes, describe(operands), natives
    results: Sequence[torch.Tensor] = Differentiable.apply(call, *operands)
    return results[: len(program.results)]


def _call_under_autograd(
    program: Program, operands: list[Converted], sizes: Sequence[Size]
) -> list[torch.Tensor]:
    if any(isinstance(each, torch.Tensor) and has_tangent(each) for each in operands):
        _Transformed.jvp()
    return list(run(program, operands, sizes))


def _call_under_transforms(
    program: Program, operands: list[Converted], sizes: Sequence[Size]
) -> list[torch.Tensor]:
    """Only the innermost transform shows what needs a gradient, so nothing more is saved."""
    return list(_Transformed.apply(_Call(program, sizes), *operands))


def _implement_call(key: str, function: Callable[..., list[torch.Tensor]]) -> None:
    ops.library.impl("call", lambda *given: function(*ops.unpack(*given[:-1]), given[-1]), key)


_implement_call("Autograd", _call_under_autograd)
_implement_call("FuncTorchDynamicLayerFrontMode", _call_under_transforms)
