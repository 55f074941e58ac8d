"""Steps that take a part of each row, or join rows."""

from collections.abc import Sequence
from typing import cast

import torch
from torch.fx import Node

from segops._core import tensors
from segops._frameworks.torch.backend.steps import (
    Left,
    Reader,
    Step,
    Writer,
    are_equal,
    get_call,
    get_shape,
    get_tensor,
    simplify,
)
from segops._tracing import shapes
from segops._tracing.scope import get_scope
from segops._tracing.symbols import Symbol, get_value, wrap

aten = torch.ops.aten


def _find_range(x: Node, dim: int, start: object, end: object, step: object = 1) -> range:
    size = get_shape(x)[dim]
    start, end = (simplify(x.meta["val"]) if isinstance(x, Node) else x for x in (start, end))
    is_static = all(isinstance(each, int | None) for each in (size, start, end))
    if dim % get_tensor(x).ndim == 0 or not is_static or step != 1:
        raise Left("it is not a static range of each row")
    return range(size)[cast(int, start) : cast(int, end)]


def _take(writer: Writer, x: Node, dim: int, part: range) -> Symbol:
    whole, builder = get_value(writer.compute(x)), get_scope().builder
    return wrap(tensors.take_slice(builder, whole, dim % whole.rank, part.start, len(part)))


def _make_slice(node: Node, x: Node, dim: int, part: range) -> Step:
    return Step("cut", [x], lambda w: shapes.reshape(_take(w, x, dim, part), w.get_sizes(node)))


def _read_slice(
    node: Node, x: Node, dim: int = 0, start: object = None, end: object = None, step: object = 1
) -> Step:
    if are_equal(get_shape(node), get_shape(x)):
        return Step("view", [x], lambda w: shapes.copy(w.compute(x)), cost=0)
    return _make_slice(node, x, dim, _find_range(x, dim, start, end, step))


def _find_element(x: Node, dim: int, index: object) -> range:
    return _find_range(x, dim, index, None)[:1]


def _read_selection(node: Node, x: Node, dim: int, index: object) -> Step:
    return _make_slice(node, x, dim, _find_element(x, dim, index))


def _read_split(node: Node, x: Node, _: object, dim: int = 0) -> Step:
    number = cast(int, node.args[1])
    sizes = [simplify(each.shape[dim]) for each in get_call(node).meta["val"]]
    start = sum(sizes[:number])
    return _make_slice(node, x, dim, _find_range(x, dim, start, start + sizes[number]))


def _make_insertion(base: Node, rows: Node, dim: int, part: range) -> Step:
    """The gradient of a slice, as a concatenation, which the compiler can take apart."""
    size = get_shape(base)[dim]
    if get_tensor(rows).dtype != get_tensor(base).dtype:
        raise Left("its rows are of another type")

    def write(writer: Writer) -> Symbol:
        sizes = writer.get_sizes(base)
        sizes[dim] = len(part)
        before, after = (
            _take(writer, base, dim, x) for x in (range(part.start), range(part.stop, size))
        )
        return shapes.concatenate([before, shapes.reshape(writer.compute(rows), sizes), after], dim)

    return Step("cut", [base, rows], write)


def _read_slice_scatter(
    _: Node,
    base: Node,
    rows: Node,
    dim: int = 0,
    start: object = None,
    end: object = None,
    step: object = 1,
) -> Step:
    return _make_insertion(base, rows, dim, _find_range(base, dim, start, end, step))


def _read_select_scatter(_: Node, base: Node, rows: Node, dim: int, index: object) -> Step:
    return _make_insertion(base, rows, dim, _find_element(base, dim, index))


def _read_concatenation(node: Node, parts: Sequence[Node], dim: int = 0) -> Step:
    _find_range(node, dim, None, None)
    if any(get_tensor(each).dtype != get_tensor(node).dtype for each in parts):
        raise Left("its parts are of several types")
    return Step("cut", parts, lambda w: shapes.concatenate([w.compute(x) for x in parts], dim))


READERS: dict[object, Reader] = {
    **dict.fromkeys([aten.split.Tensor, aten.split_with_sizes.default], _read_split),
    aten.cat.default: _read_concatenation,
    aten.select.int: _read_selection,
    aten.select_scatter.default: _read_select_scatter,
    aten.slice.Tensor: _read_slice,
    aten.slice_scatter.default: _read_slice_scatter,
}
