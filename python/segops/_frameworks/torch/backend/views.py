"""Steps that only move elements, or repeat one number."""

from collections.abc import Sequence

import torch
from torch.fx import Node

from segops._frameworks.torch.backend.steps import Left, Reader, Step, get_input, get_type
from segops._tracing import shapes

aten = torch.ops.aten

# These keep the elements and their order.
RESHAPES = {aten.view.default, aten._unsafe_view.default, aten.reshape.default, aten.clone.default}
RESHAPES |= {aten.unsqueeze.default, aten.squeeze.default, aten.squeeze.dim, aten.squeeze.dims}
RESHAPES |= {aten.alias.default, aten.detach.default}


def find_constant(node: Node) -> float | None:
    """The number that all the elements are, if the graph says so."""
    while node.target in RESHAPES or node.target is aten.expand.default:
        node = get_input(node)
    is_fill = node.target in (aten.full.default, aten.scalar_tensor.default)
    return node.args[-1] if is_fill and isinstance(node.args[-1], int | float) else None


def _read_reshape(node: Node, x: Node, *_: object, **__: object) -> Step:
    return Step("view", [x], lambda w: shapes.reshape(w.compute(x), w.get_sizes(node)), cost=0)


def _read_expansion(node: Node, x: Node, *_: object, **__: object) -> Step:
    return Step("view", [x], lambda w: shapes.broadcast_to(w.compute(x), w.get_sizes(node)), cost=0)


def _read_permutation(_: Node, x: Node, order: Sequence[int]) -> Step:
    return Step("view", [x], lambda w: shapes.permute(w.compute(x), list(order)), cost=0)


def _read_fill(node: Node, *_: object, **__: object) -> Step:
    number, element = find_constant(node), get_type(node)
    if number is None or ("int" in element.name and not 0 <= number < 128):
        raise Left("its value is not a small constant")
    return Step("view", [], lambda w: shapes.full(w.get_sizes(node), number, element), cost=0)


READERS: dict[object, Reader] = {
    **dict.fromkeys(RESHAPES, _read_reshape),
    **dict.fromkeys([aten.full.default, aten.scalar_tensor.default], _read_fill),
    aten.expand.default: _read_expansion,
    aten.permute.default: _read_permutation,
}
