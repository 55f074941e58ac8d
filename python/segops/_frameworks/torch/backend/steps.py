"""What a node of the graph means to a region, and what is known of its tensor."""

import math
import operator
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Literal, NamedTuple, Protocol, cast

import torch
from torch.fx import Node
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.fx.node import Argument

from segops._core.sizes import Size
from segops._core.types import COMPLEX, Type
from segops._frameworks.torch import internals
from segops._frameworks.torch.arrays import ELEMENTS
from segops._tracing.scatters import Groups
from segops._tracing.symbols import Symbol

# What to assume of a size that depends on data, such as the number of edges that a mask keeps.
_UNKNOWN_SIZE = 2**20

# Rows of up to this many elements, such as a number for each head, cost less to store than to
# compute again.
WIDEST_STORED_ROW = 8

# Whether the graph that is being compiled has the option "cuda".
takes_cuda = ContextVar("takes_cuda", default=False)


class Left(Exception):
    """The reason why a node is left to Inductor."""


class Ids(NamedTuple):
    node: Node
    # The dimension that they index.
    axis: int
    # Whether a negative id counts from the end, or is an error.
    wraps: bool = False
    # Whether they are a vector, whatever the shape of `node`.
    is_flat: bool = False

    def estimate_count(self) -> int:
        return estimate(get_tensor(self.node).shape)


class Writer(Protocol):
    def compute(self, operand: Node | float) -> Symbol | float:
        """The operand's value, which is computed if the region has it, and otherwise loaded."""

    def load(self, node: Node) -> Symbol:
        """The node's value, as an argument."""

    def gather(self, table: Node, ids: Ids) -> Symbol: ...

    def group(self, ids: Ids, sizes: Sequence[Size]) -> Groups:
        """For a result of those sizes."""

    def get_size(self, size: int | torch.SymInt) -> Size: ...

    def get_sizes(self, node: Node) -> list[Size]: ...


class Step(NamedTuple):
    # Only chains have the last three: a slice or a concatenation, a product or a sum within each
    # row, and one over all the rows.
    kind: Literal["gather", "view", "pointwise", "segments", "sum", "cut", "dense", "total"]
    # Those that `write` computes, as opposed to those that it loads.
    operands: Sequence[Node]
    write: Callable[[Writer], Symbol]
    # Of a pointwise step, whether Inductor would give the same bits. Of a sink, whether it needs
    # that of its region: the gradient of a maximum finds its place by comparing for equality.
    is_exact: bool = False
    # About how many rows a gather reads, or a sink.
    num_items: int = 0
    # About how long an element takes, in multiplications of a matrix product.
    cost: int = 2
    # Those of a gather, or of a sink that can take its rows in any order.
    ids: Ids | None = None

    @property
    def is_sink(self) -> bool:
        return self.kind in ("segments", "sum", "total")


class Vector(NamedTuple):
    """Ids that `groupings.py` keeps."""

    ids: Ids
    ticket: Node
    # The number of rows that they index.
    bound: int | torch.SymInt


class Ordering(NamedTuple):
    """How a region takes its items in the order of their groups."""

    # The nodes that have a row for each item.
    rows: set[Node]
    # The sink's ids, and then those of the gathers.
    vectors: list[Vector]
    # The place there of each gather's, by its table and its ids.
    places: dict[tuple[Node, Ids], int]


class Region(NamedTuple):
    """What one call computes."""

    # The nodes that the call replaces. It stands before the first.
    results: list[Node]
    # In the order in which they are written, with those of the results among them.
    steps: dict[Node, Step]
    # The nodes of sizes that it may read, if those are not the ones before it.
    sizes: Sequence[Node] | None = None
    ordering: Ordering | None = None


# Takes a node and its arguments, and may raise `Left`.
Reader = Callable[..., Step]


def get_tensor(node: Node) -> torch.Tensor:
    tensor: torch.Tensor = node.meta["val"]
    return tensor


def get_input(node: Node, position: int = 0) -> Node:
    """An argument that the op's schema makes a tensor."""
    return cast(Node, node.args[position])


def insert_before(
    sink: Node, op: Callable[..., object], arguments: tuple[Argument, ...], value: object
) -> Node:
    """The new node inherits what tells the partitioner the sink's place."""
    with sink.graph.inserting_before(sink):
        node = sink.graph.call_function(op, arguments)
    kept = sink.meta.keys() - {"tensor_meta", "eager_input_vals", "unbacked_bindings"}
    node.meta = {key: sink.meta[key] for key in kept} | {"val": value}
    return node


def simplify(size: int | torch.SymInt) -> int | torch.SymInt:
    """An integer, if the graph has found the symbol to be one."""
    is_number = isinstance(size, torch.SymInt) and size.node.expr.is_number
    return int(cast(torch.SymInt, size).node.expr) if is_number else size


def get_shape(node: Node) -> list[int | torch.SymInt]:
    return [simplify(size) for size in get_tensor(node).shape]


def get_call(node: Node) -> Node:
    """`node`, or the op of which it takes one result."""
    return get_input(node) if node.target is operator.getitem else node


def get_type(node: Node) -> Type:
    return Type(ELEMENTS[get_tensor(node).dtype])


def get_original_op(node: Node) -> object:
    """The op that was decomposed into `node`, among others."""
    return getattr(node.meta.get("original_aten"), "overloadpacket", None)


def estimate(sizes: Sequence[int | torch.SymInt]) -> int:
    """Their product in the call that is being compiled. It adds no guard."""
    return math.prod(internals.estimate_size(size, _UNKNOWN_SIZE) for size in sizes)


def estimate_size(node: Node) -> int:
    return estimate(get_tensor(node).shape)


def are_equal(sizes: Sequence[int | torch.SymInt], others: Sequence[int | torch.SymInt]) -> bool:
    """Whether they are so in every call."""
    return len(sizes) == len(others) and all(
        statically_known_true(size == other) for size, other in zip(sizes, others, strict=True)
    )


def is_on_our_device(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_cpu or (tensor.is_cuda and takes_cuda.get()))


def require_cpu_floats(node: Node) -> None:
    if not get_tensor(node).is_cpu or get_tensor(node).dtype not in (torch.float32, torch.float64):
        raise Left("it is not of float32 or float64 on the CPU")


def require_plain(node: Node) -> None:
    value = node.meta.get("val")
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
        raise Left(f"{node} is not a dense tensor")
    if not is_on_our_device(value):
        raise Left(f"{node} is on {value.device}")
    if value.dtype not in ELEMENTS or ELEMENTS[value.dtype] in COMPLEX:
        raise Left(f"{node} holds {value.dtype}")
    if statically_known_true(value.numel() == 0):
        raise Left(f"{node} is empty")
