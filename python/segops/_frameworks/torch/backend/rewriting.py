"""Writing a region as a function, and putting a call of that in its place."""

import operator
from collections.abc import Callable, Hashable
from itertools import takewhile
from typing import cast

import torch
from torch.fx import Node
from torch.fx.node import Argument

from segops._core.program import compile_main, get_target, mark_spaced
from segops._core.sizes import Extent, Size
from segops._frameworks.spellings.tracer import TorchTracer
from segops._frameworks.torch import internals
from segops._frameworks.torch.backend import running
from segops._frameworks.torch.backend.steps import (
    Left,
    Region,
    are_equal,
    estimate,
    get_tensor,
    get_type,
    simplify,
)
from segops._frameworks.torch.framework import TORCH
from segops._tracing.scope import Scope, active
from segops._tracing.symbols import Symbol, get_value, wrap, wrap_size

aten = torch.ops.aten


def _get_expression(size: int | torch.SymInt) -> Hashable:
    """An integer, or else SymPy's expression."""
    size = simplify(size)
    return size if isinstance(size, int) else cast(Hashable, size.node.expr)


def _has_spaced_rows(node: Node) -> bool:
    """As a slice of columns has. Its first call would otherwise compile the function again."""
    value = node.meta["val"]
    if not isinstance(value, torch.Tensor) or not value.is_cpu or value.ndim < 2:
        return False
    return not internals.is_contiguous(value) and are_equal(value.stride()[-1:], [1])


class _Writer:
    """Every size that the graph knows is compiled in. Equal symbols get equal formulas."""

    def __init__(self, region: Region) -> None:
        self.region, self.scope = region, Scope([], TorchTracer, TORCH, "cpu")
        # The nodes that the function takes: tensors and sizes.
        self.arguments: list[Node] = []
        # Their sizes in the call that is being compiled.
        self.expected: list[Extent] = []
        self._computed: dict[Node, Symbol] = {}
        self._loaded: dict[Node, Symbol] = {}
        self._formulas: dict[Hashable, Size] = {}

    def compute(self, operand: Node | float) -> Symbol | float:
        if not isinstance(operand, Node):
            return operand
        if not isinstance(operand.meta["val"], torch.Tensor):
            return wrap_size(self.get_size(operand.meta["val"]))
        if operand not in self.region.steps:
            return self.load(operand)
        if operand not in self._computed:
            self._computed[operand] = self.region.steps[operand].write(self)
        return self._computed[operand]

    def load(self, node: Node) -> Symbol:
        if node not in self._loaded:
            sizes = [_get_expression(size) for size in get_tensor(node).shape]
            shape = tuple(size if isinstance(size, int) else None for size in sizes)
            value = self.scope.builder.add_tensor_argument(get_type(node), shape)
            self.arguments.append(node)
            self.scope.extents.append(shape)
            self.expected.append(tuple(estimate([size]) for size in get_tensor(node).shape))
            known = map(self._formulas.setdefault, sizes, value.sizes)
            self._loaded[node] = wrap(value._replace(sizes=tuple(known)))
        return self._loaded[node]

    def get_sizes(self, node: Node) -> list[Size]:
        return [self.get_size(size) for size in get_tensor(node).shape]

    def get_size(self, size: int | torch.SymInt) -> Size:
        expression = _get_expression(size)
        if isinstance(expression, int):
            return expression
        if expression not in self._formulas:
            self.arguments.append(cast(Node, self.find_node(size)))
            self.scope.extents.append(None)
            self.expected.append(estimate([size]))
            self._formulas[expression] = self.scope.builder.add_index_argument()
        return self._formulas[expression]

    def find_node(self, size: int | torch.SymInt) -> Node | int:
        """One that has `size` as its value, and that the call can read."""
        expression, first = _get_expression(size), self.region.results[0]
        if isinstance(expression, int):
            return expression
        earlier = takewhile(lambda node: node is not first, first.graph.nodes)
        node: Node
        for node in earlier if self.region.sizes is None else self.region.sizes:
            value = node.meta.get("val")
            if isinstance(value, torch.SymInt) and _get_expression(value) == expression:
                return node
        for node in self._loaded:
            for dim, own in enumerate(get_tensor(node).shape):
                if _get_expression(own) == expression:
                    return insert_before(first, aten.sym_size.int, (node, dim), own)
        raise Left(f"nothing in the graph has its size {expression}")


def insert_before(
    sink: Node, op: Callable[..., object], arguments: tuple[Argument, ...], value: object
) -> Node:
    """The new node inherits what tells the partitioner the sink's place."""
    with sink.graph.inserting_before(sink):
        node = sink.graph.call_function(op, arguments)
    kept = sink.meta.keys() - {"tensor_meta", "eager_input_vals", "unbacked_bindings"}
    node.meta = {key: sink.meta[key] for key in kept} | {"val": value}
    return node


def _write(writer: _Writer) -> str:
    """It compiles the function too, while the region can still be left. The first call finds it."""
    region, builder, token = writer.region, writer.scope.builder, active.set(writer.scope)
    try:
        # Or each step would be written so as to have no gradient.
        with torch.enable_grad():
            values = {node: get_value(writer.compute(node)) for node in region.steps}
        has_dense_work = any(
            step.kind in ("cut", "dense", "total") for step in region.steps.values()
        )
        builder.expected = writer.expected if has_dense_work else ()
        source = builder.finish([values[node] for node in region.results], ())
        spaced = [number for number, x in enumerate(writer.arguments) if _has_spaced_rows(x)]
        source = mark_spaced(source, spaced)
        device = get_tensor(region.results[0]).device
        compile_main(source, get_target(device.type == "cuda"), device.index or 0, False)
    except (TypeError, ValueError) as error:
        raise Left(f"segops cannot compile it: {error}") from error
    finally:
        active.reset(token)
    return source


def _restore_strides(call: Node, sink: Node) -> Node:
    """A copy with the sink's order of dimensions in memory, which a later view may rely on."""
    old = get_tensor(sink)
    order = list(old.dim_order())
    permuted = insert_before(
        sink, aten.permute.default, (call, order), get_tensor(call).permute(order)
    )
    dense = insert_before(
        sink, aten.clone.default, (permuted,), old.new_empty(old.permute(order).shape)
    )
    dense.kwargs = {"memory_format": torch.contiguous_format}
    inverse = [order.index(dim) for dim in range(old.ndim)]
    return insert_before(
        sink, aten.permute.default, (dense, inverse), get_tensor(dense).permute(inverse)
    )


def replace(region: Region) -> Node:
    """Returns the call. The steps stay, for whatever else reads them."""
    first, writer = region.results[0], _Writer(region)
    olds = [get_tensor(each) for each in region.results]
    source, sizes = _write(writer), [writer.find_node(size) for old in olds for size in old.shape]
    tensors = [x if isinstance(x.meta["val"], torch.Tensor) else None for x in writer.arguments]
    numbers = [x for x in writer.arguments if x not in tensors]
    blanks = [old.new_empty(old.shape) for old in olds]
    if len(olds) == 1:
        arguments = source, tensors, numbers, sizes, olds[0].dtype
        call = insert_before(first, running.RUN, arguments, blanks[0])
    else:
        forms = [int(get_type(each)) for each in region.results], [old.ndim for old in olds]
        call = insert_before(
            first, running.RUN_PHASE, (source, tensors, numbers, *forms, sizes), blanks
        )
    for number, (result, blank) in enumerate(zip(region.results, blanks, strict=True)):
        new = (
            call
            if len(olds) == 1
            else insert_before(result, operator.getitem, (call, number), blank)
        )
        if not internals.is_contiguous(get_tensor(result)):
            new = _restore_strides(new, result)
        result.replace_all_uses_with(new)
        result.graph.erase_node(result)
    return call
