"""Refusing to differentiate a compiled backward graph, which has no gradient.

PyTorch refuses too, but only on the way to a tensor that the backward graph has saved. A region
often saves none of the inputs, and their share of a second derivative would be dropped in silence.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import NoReturn

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction, FunctionCtx
from torch.autograd.graph import Node


class _Anchor(torch.autograd.Function):
    """An empty tensor that depends on the inputs, and does not keep their memory."""

    @staticmethod
    def forward(_: FunctionCtx, *inputs: Tensor) -> Tensor:
        return inputs[0].new_empty(0)


class _Refusal(torch.autograd.Function):
    """A gradient as it is, but which depends on the anchor."""

    @staticmethod
    def forward(_: FunctionCtx, gradient: Tensor, anchor: Tensor) -> Tensor:
        return gradient.detach()

    @staticmethod
    def backward(*_: object) -> NoReturn:
        raise RuntimeError(
            'torch.compile with backend="segops" does not support double backward. To train on a '
            "gradient, such as forces, compute it with torch.func.grad inside the compiled code"
        )


def _tie(
    anchor: Tensor, gradients: Sequence[Tensor | None], _: object
) -> tuple[Tensor | None, ...] | None:
    """Autograd is on during a backward pass only if that has `create_graph=True`."""
    if not torch.is_grad_enabled():
        return None
    return tuple(None if each is None else _Refusal.apply(each, anchor) for each in gradients)


def _find_backward(values: Iterable[object], anchor: Tensor) -> Node | None:
    """The node of the compiled graph. Views and copies may lie between it and `values`."""
    assert anchor.grad_fn is not None
    seen = {node for node, _ in anchor.grad_fn.next_functions}
    pending = [each.grad_fn for each in values if isinstance(each, Tensor)]
    for node in pending:
        if node is not None and node not in seen:
            if isinstance(node, BackwardCFunction):
                return node
            seen.add(node)
            pending += [each for each, _ in node.next_functions]
    return None


def _find_needing_gradients(values: Iterable[object]) -> list[Tensor]:
    return [each for each in values if isinstance(each, Tensor) and each.requires_grad]


def refuse_double_backward(
    compiled: Callable[..., Sequence[object]], example_inputs: Sequence[object]
) -> Callable[..., Sequence[object]]:
    """Dynamo's guards keep the mode of autograd, and which inputs need gradients."""
    if not torch.is_grad_enabled() or not _find_needing_gradients(example_inputs):
        return compiled

    def run(*inputs: object) -> Sequence[object]:
        anchor = _Anchor.apply(*_find_needing_gradients(inputs))
        results = compiled(*inputs)
        # An input that the graph has updated is a result too.
        if node := _find_backward([*results, *inputs], anchor):
            node.register_hook(functools.partial(_tie, anchor))
        return results

    return run
