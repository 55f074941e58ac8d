"""Choosing the regions that take their items in the order of a grouping, which they share."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import cast

import torch
from torch.fx import Graph, Node

from segops._frameworks.torch.backend import groupings
from segops._frameworks.torch.backend.ids import is_lookup
from segops._frameworks.torch.backend.steps import (
    Ids,
    Ordering,
    Region,
    Step,
    Vector,
    are_equal,
    estimate,
    get_input,
    get_tensor,
    insert_before,
)
from segops._frameworks.torch.backend.views import RESHAPES

aten = torch.ops.aten

# These three are the compiler's, in Thresholds.h. A smaller result stays in cache, so its rows are
# added where they lie. So are stored rows that are short, up to a larger result.
_LEAST_RESULT_BYTES = 512 << 10
_LONG_ROW_BYTES = 256
_CACHED_RESULT_BYTES = 8 << 20


def _is_vector_of_rows(ids: Ids) -> bool:
    return ids.axis == 0 and (ids.is_flat or get_tensor(ids.node).ndim == 1)


def _would_sort(region: Region) -> bool:
    """Whether the region's kernel would otherwise sort the ids itself."""
    result = get_tensor(region.results[0])
    width = estimate(result.shape[1:])
    row_bytes = width * result.element_size()
    result_bytes = estimate(result.shape[:1]) * row_bytes
    if width == 1 or result_bytes <= _LEAST_RESULT_BYTES:
        return False
    gathers = any(step.kind == "gather" for step in region.steps.values())
    return gathers or row_bytes >= _LONG_ROW_BYTES or result_bytes > _CACHED_RESULT_BYTES


def _has_same_rows(node: Node, rank: int, count: int | torch.SymInt) -> bool:
    value = node.meta["val"]
    is_tensor = isinstance(value, torch.Tensor)
    return is_tensor and value.ndim == rank > 0 and are_equal(value.shape[:1], [count])


def _list_operands(node: Node, step: Step) -> Iterator[tuple[Node, bool | None]]:
    """Of a step with a row for each item: whether each operand has too, or None if not in turn."""
    shape = get_tensor(node).shape or [1]
    for each in step.operands:
        if step.kind == "view" and node.target is not aten.expand.default:
            keeps = _has_same_rows(each, get_tensor(each).ndim, shape[0])
            if node.target is aten.permute.default:
                keeps &= cast(list[int], node.args[1])[0] % len(shape) == 0
            yield each, keeps or None
        elif _has_same_rows(each, len(shape), shape[0]):
            yield each, True
        else:
            own = getattr(each.meta["val"], "shape", ())
            yield each, False if len(own) < len(shape) or are_equal(own[:1], [1]) else None


def _find_rows(region: Region, ids: Ids) -> set[Node] | None:
    """The nodes that have a row for each item; or None if those cannot be put in another order."""
    sink = region.results[0]
    (source,) = region.steps[sink].operands
    if not _has_same_rows(source, get_tensor(sink).ndim, get_tensor(ids.node).numel()):
        return None
    # The sink reads its base whole.
    found, pending = dict[Node, bool](), [(source, True), (get_input(sink), False)]
    for node, has_rows in pending:
        if node in found:
            if found[node] != has_rows:
                return None
            continue
        found[node], step = has_rows, region.steps.get(node)
        if step and step.ids and not (has_rows and _is_vector_of_rows(step.ids)):
            return None
        for each, has_too in _list_operands(node, step) if step else ():
            if has_rows and has_too is None:
                return None
            pending.append((each, has_rows and bool(has_too)))
    return {node for node, has_rows in found.items() if has_rows}


def _identify(node: Node) -> Hashable:
    """Equal for the same view of one tensor, as each layer takes of the edges."""
    while node.target in RESHAPES:
        node = get_input(node)
    return node.args if node.target is aten.select.int else node


class _Tickets:
    """One `_recall` for each vector, in front of the first region that needs it."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._known = graph, dict[Hashable, Node]()

    @cached_property
    def _digest(self) -> str:
        inputs = [x.meta.get("val") for x in self._graph.find_nodes(op="placeholder")]
        return hashlib.sha256(f"{self._graph}{inputs}".encode()).hexdigest()[:16]

    def get(self, ids: Node, sink: Node) -> Node:
        if (key := _identify(ids)) not in self._known:
            place, value = f"{self._digest} {ids}", get_tensor(ids).new_empty(1, dtype=torch.int64)
            self._known[key] = insert_before(sink, groupings.RECALL, (place, ids), value)
        return self._known[key]


def _order(region: Region, tickets: _Tickets) -> Ordering | None:
    sink = region.results[0]
    keys = region.steps[sink].ids
    # An embedding has new ids in every step, and reduces by them once.
    if not keys or not _is_vector_of_rows(keys) or is_lookup(sink):
        return None
    rows = _find_rows(region, keys) if get_tensor(sink).is_cpu and _would_sort(region) else None
    if rows is None:
        return None

    def make_vector(table: Node, ids: Ids) -> Vector:
        return Vector(ids, tickets.get(ids.node, sink), get_tensor(table).shape[0])

    ordering, known = Ordering(rows, [make_vector(sink, keys)], {}), dict[Hashable, int]()
    for node, step in region.steps.items():
        if step.kind == "gather" and step.ids:
            vector = make_vector(get_input(node), step.ids)
            key = vector.ticket, step.ids.wraps, str(vector.bound)
            if key not in known:
                known[key] = len(ordering.vectors)
                ordering.vectors.append(vector)
            ordering.places[get_input(node), step.ids] = known[key]
    return ordering


def order_regions(graph: Graph, regions: Sequence[Region]) -> list[Region]:
    """Gives those their `ordering` that gain by one. Each has one result."""
    tickets = _Tickets(graph)
    return [each._replace(ordering=_order(each, tickets)) for each in regions]
