"""Finding the sinks of a graph, and growing their regions."""

from typing import NamedTuple

import torch
from torch.fx import Graph, Node
from torch.multiprocessing.reductions import StorageWeakRef

from segops._frameworks.torch.backend import arithmetic, gathers, ids, scatters, sums, views
from segops._frameworks.torch.backend.steps import (
    Left,
    Step,
    estimate_size,
    get_input,
    get_tensor,
    require_plain,
)

aten = torch.ops.aten

_READERS = arithmetic.READERS | gathers.READERS | scatters.READERS | sums.READERS | views.READERS
_SINKS = ("segments", "sum")

# Rows of up to this many elements, such as a number for each head, cost less to store than to
# compute again.
_WIDEST_STORED_ROW = 8
# This bounds the work that a deep model repeats, where each layer adds to the last one's rows.
_MOST_STEPS = 64


class Region(NamedTuple):
    sink: Node
    # The sink's among them.
    steps: dict[Node, Step]


def _find_storage(node: Node) -> StorageWeakRef | None:
    value = node.meta.get("val")
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
        return None
    return StorageWeakRef(value.untyped_storage())


def _holds_ids(node: Node) -> bool:
    return getattr(node.meta["val"], "dtype", None) in ids.TYPES


class Regions:
    """`found` has the regions in the graph's order, and `reasons` says why a node has no step."""

    def __init__(self, graph: Graph) -> None:
        self.reasons: dict[Node, str] = {}
        self._steps: dict[Node, Step] = {}
        writes = graph.find_nodes(op="call_function", target=aten.copy_.default)
        self._overwritten = {_find_storage(get_input(each)) for each in writes} - {None}
        for node in graph.nodes:
            if node.op == "call_function" and node.target in _READERS:
                try:
                    self._steps[node] = self._read(node)
                except Left as reason:
                    self.reasons[node] = str(reason)
        sinks = [node for node, step in self._steps.items() if step.kind in _SINKS]
        for sink in sinks:
            if self._steps[sink].is_exact:
                self._store_what_rounds(sink)
        self.found = [region for region in map(self._grow, sinks) if self._pays(region)]

    def _read(self, node: Node) -> Step:
        for each in node, *node.all_input_nodes:
            if not isinstance(each.meta.get("val"), torch.SymInt | int):
                require_plain(each)
                if get_tensor(each).device != get_tensor(node).device:
                    raise Left("its operands are on several devices")
        step = _READERS[node.target](node, *node.args, **node.kwargs)
        # A later region, as of the backward graph, would find the new values there. A sink stays
        # in its place, but takes its ids from before any copy.
        read = [x for x in node.all_input_nodes if step.kind not in _SINKS or _holds_ids(x)]
        for each in read:
            if _find_storage(each) in self._overwritten:
                raise Left("it reads an input that is overwritten")
            if _holds_ids(each) and each.target in views.RESHAPES | ids.REPEATS:
                read.append(get_input(each))
        return step

    def _store_what_rounds(self, sink: Node) -> None:
        """Then all its readers see the same bits, be they ours or Inductor's."""
        pending, seen = list(self._steps[sink].operands), set[Node]()
        while pending:
            node = pending.pop()
            step = self._steps.get(node)
            if node in seen or step is None or step.kind in _SINKS:
                continue
            seen.add(node)
            if step.kind == "pointwise" and not step.is_exact:
                del self._steps[node]
            else:
                pending += step.operands

    def _is_stored_anyway(self, node: Node) -> bool:
        return any(
            user not in self._steps
            or (self._steps[user].kind == "view" and self._is_stored_anyway(user))
            for user in node.users
            if user.target is not aten.sym_size.int
        )

    def _reads_stored_rows(self, node: Node) -> bool:
        """Whether to compute `node` takes reading a tensor of its own size."""
        pending, size = [node], estimate_size(node)
        for each in pending:
            step = self._steps.get(each)
            if step is None or step.kind in _SINKS or len(pending) > _MOST_STEPS:
                return True
            pending += [x for x in step.operands if estimate_size(x) == size and x not in pending]
        return False

    def _only_normalizes(self, node: Node) -> bool:
        """Whether it divides by a gathered total, as a softmax does. To save the quotient for the
        backward graph, beside the dividend, would double what attention stores."""
        divisor = self._steps.get(get_input(node, 1)) if node.target is aten.div.Tensor else None
        return divisor is not None and divisor.kind == "gather"

    def _belongs(self, node: Node, sink: Step) -> bool:
        step = self._steps.get(node)
        if step is None or step.kind != "pointwise":
            return step is not None and step.kind not in _SINKS
        size = estimate_size(node)
        # It is broadcast, so its elements would be computed one by one, and not in vectors.
        if size < estimate_size(sink.operands[0]):
            return self._only_normalizes(node)
        if size <= sink.num_items * _WIDEST_STORED_ROW:
            return len(node.users) == 1
        return not (self._is_stored_anyway(node) and self._reads_stored_rows(node))

    def _grow(self, sink: Node) -> Region:
        steps, pending = {sink: self._steps[sink]}, list(self._steps[sink].operands)
        for node in pending:
            if node not in steps and len(steps) < _MOST_STEPS and self._belongs(node, steps[sink]):
                steps[node] = self._steps[node]
                pending += steps[node].operands
        return Region(sink, steps)

    def _pays(self, region: Region) -> bool:
        """Inductor does plain sums well. One is taken only to keep it from storing gathered rows,
        where those are wide and more than their table."""
        return region.steps[region.sink].kind == "segments" or any(
            estimate_size(node)
            > max(step.num_items * _WIDEST_STORED_ROW, estimate_size(get_input(node)))
            for node, step in region.steps.items()
            if step.kind == "gather"
        )
