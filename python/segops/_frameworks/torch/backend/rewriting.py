"""Writing a region as a function, and putting a call of that in its place."""

from collections.abc import Callable, Hashable
from typing import cast

import torch
from torch.fx import Node
from torch.fx.node import Argument

from segops._core.program import compile_main, get_target
from segops._core.sizes import Size
from segops._frameworks.spellings.tracer import TorchTracer
from segops._frameworks.torch import internals
from segops._frameworks.torch.backend import running
from segops._frameworks.torch.backend.regions import Region
from segops._frameworks.torch.backend.steps import Left, get_tensor, get_type
from segops._frameworks.torch.framework import TORCH
from segops._tracing.scope import Scope, active
from segops._tracing.symbols import Symbol, get_value, wrap, wrap_size

aten = torch.ops.aten


def _simplify(size: int | torch.SymInt) -> Hashable:
    """An integer, or else SymPy's expression."""
    if isinstance(size, int):
        return size
    return int(size.node.expr) if size.node.expr.is_number else size.node.expr


class _Writer:
    """Every size that the graph knows is compiled in. Equal symbols get equal formulas."""

    def __init__(self, region: Region) -> None:
        self.region, self.scope = region, Scope([], TorchTracer, TORCH, "cpu")
        # The nodes that the function takes: tensors and sizes.
        self.arguments: list[Node] = []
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
            sizes = [_simplify(size) for size in get_tensor(node).shape]
            shape = tuple(size if isinstance(size, int) else None for size in sizes)
            value = self.scope.builder.add_tensor_argument(get_type(node), shape)
            self.arguments.append(node)
            self.scope.extents.append(shape)
            known = map(self._formulas.setdefault, sizes, value.sizes)
            self._loaded[node] = wrap(value._replace(sizes=tuple(known)))
        return self._loaded[node]

    def get_sizes(self, node: Node) -> list[Size]:
        return [self.get_size(size) for size in get_tensor(node).shape]

    def get_size(self, size: int | torch.SymInt) -> Size:
        expression = _simplify(size)
        if isinstance(expression, int):
            return expression
        if expression not in self._formulas:
            self.arguments.append(cast(Node, self.find_node(size)))
            self.scope.extents.append(None)
            self._formulas[expression] = self.scope.builder.add_index_argument()
        return self._formulas[expression]

    def find_node(self, size: int | torch.SymInt) -> Node | int:
        """One that has `size` as its value, before the sink."""
        expression, sink = _simplify(size), self.region.sink
        if isinstance(expression, int):
            return expression
        node: Node
        for node in sink.graph.nodes:
            if node is sink:
                break
            value = node.meta.get("val")
            if isinstance(value, torch.SymInt) and _simplify(value) == expression:
                return node
        for node in self._loaded:
            for dim, own in enumerate(get_tensor(node).shape):
                if _simplify(own) == expression:
                    return insert_before(sink, aten.sym_size.int, (node, dim), own)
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
    token = active.set(writer.scope)
    try:
        # Or each step would be written so as to have no gradient.
        with torch.enable_grad():
            result = get_value(writer.compute(writer.region.sink))
        source = writer.scope.builder.finish([result], ())
        device = get_tensor(writer.region.sink).device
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
    sink, writer = region.sink, _Writer(region)
    old = get_tensor(sink)
    source, sizes = _write(writer), [writer.find_node(size) for size in old.shape]
    tensors = [x if isinstance(x.meta["val"], torch.Tensor) else None for x in writer.arguments]
    numbers = [x for x in writer.arguments if x not in tensors]
    arguments = source, tensors, numbers, sizes, old.dtype
    new = call = insert_before(sink, running.RUN, arguments, old.new_empty(old.shape))
    if not internals.is_contiguous(old):
        new = _restore_strides(call, sink)
    sink.replace_all_uses_with(new)
    sink.graph.erase_node(sink)
    return call
