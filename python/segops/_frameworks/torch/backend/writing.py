"""Writing a region as a function."""

from collections.abc import Hashable, Sequence
from itertools import takewhile
from typing import cast

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true

from segops._core.builder import Value
from segops._core.program import compile_main, get_target, mark_spaced
from segops._core.sizes import Extent, Size
from segops._core.types import Type
from segops._frameworks.spellings.tracer import TorchTracer
from segops._frameworks.torch import internals
from segops._frameworks.torch.backend.steps import (
    Ids,
    Left,
    Ordering,
    Region,
    are_equal,
    estimate,
    get_tensor,
    get_type,
    insert_before,
    simplify,
)
from segops._frameworks.torch.framework import TORCH
from segops._tracing import indexing, shapes
from segops._tracing.scatters import Groups, OrderedGroups
from segops._tracing.scope import Scope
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


class RegionWriter:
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

    def _add_argument(self, element: Type, given: Sequence[int | torch.SymInt]) -> Value:
        sizes = [_get_expression(size) for size in given]
        shape = tuple(size if isinstance(size, int) else None for size in sizes)
        value = self.scope.builder.add_tensor_argument(element, shape)
        self.scope.extents.append(shape)
        self.expected.append(tuple(estimate([size]) for size in given))
        known = map(self._formulas.setdefault, sizes, value.sizes)
        return value._replace(sizes=tuple(known))

    def load(self, node: Node) -> Symbol:
        if node not in self._loaded:
            self.arguments.append(node)
            self._loaded[node] = wrap(self._add_argument(get_type(node), get_tensor(node).shape))
        return self._loaded[node]

    def _load_ids(self, ids: Ids) -> Symbol:
        return shapes.flatten(self.load(ids.node)) if ids.is_flat else self.load(ids.node)

    def gather(self, table: Node, ids: Ids) -> Symbol:
        mode = "wrap" if ids.wraps else None
        return indexing.take(self.load(table), self._load_ids(ids), ids.axis, mode)

    def group(self, ids: Ids, sizes: Sequence[Size]) -> Groups:
        return Groups(self._load_ids(ids), ids.wraps, sizes, ids.axis)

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

    def write(self) -> str:
        """It compiles the function too, while the region can still be left."""
        region, builder = self.region, self.scope.builder
        try:
            # Or each step would be written so as to have no gradient.
            with self.scope.activated(), torch.enable_grad():
                values = {node: get_value(self.compute(node)) for node in region.steps}
            has_dense_work = any(
                step.kind in ("cut", "dense", "total") for step in region.steps.values()
            )
            builder.expected = self.expected if has_dense_work else ()
            source = builder.finish([values[node] for node in region.results], ())
            numbered = enumerate(self.arguments, len(builder.arguments) - len(self.arguments))
            spaced = [number for number, x in numbered if _has_spaced_rows(x)]
            source = mark_spaced(source, spaced)
            device = get_tensor(region.results[0]).device
            compile_main(source, get_target(device.type == "cuda"), device.index or 0, False)
        except (TypeError, ValueError) as error:
            raise Left(f"segops cannot compile it: {error}") from error
        return source


class OrderedWriter(RegionWriter):
    """For a region with an ordering. `_grouped_region` adds the function's first arguments."""

    def __init__(self, region: Region, ordering: Ordering) -> None:
        super().__init__(region)
        self._ordering, keys = ordering, ordering.vectors[0]
        self._num_items = get_tensor(keys.ids.node).numel()
        sizes = self._num_items, *(each.bound for each in ordering.vectors)
        fits = all(statically_known_true(size < 2**31) for size in sizes)
        self.positions = Type.int32 if fits else Type.int64
        self._offsets = self._add_argument(Type.int64, [keys.bound + 1])
        # The order stands in the place of the sink's own ids.
        self._vectors = [
            self._add_argument(self.positions, [self._num_items]) for _ in ordering.vectors
        ]

    def _take(self, table: Node, place: int) -> Symbol:
        """The ids were checked when they were put in order."""
        return indexing.take(self.load(table), wrap(self._vectors[place]), 0, "clamp")

    def compute(self, operand: Node | float) -> Symbol | float:
        is_loaded = operand not in self.region.steps
        if isinstance(operand, Node) and is_loaded and operand in self._ordering.rows:
            return self._take(operand, 0)
        return super().compute(operand)

    def gather(self, table: Node, ids: Ids) -> Symbol:
        return self._take(table, self._ordering.places[table, ids])

    def group(self, ids: Ids, sizes: Sequence[Size]) -> Groups:
        return OrderedGroups(wrap(self._offsets), self.get_size(self._num_items), sizes)
