"""Finding the sinks of a graph, and growing a region from each."""

import torch
from torch.fx import Graph, Node

from segops._frameworks.torch.backend import sums
from segops._frameworks.torch.backend.reading import read_steps
from segops._frameworks.torch.backend.steps import (
    WIDEST_STORED_ROW,
    Region,
    Step,
    estimate,
    estimate_size,
    get_input,
    get_tensor,
)

aten = torch.ops.aten

# This bounds the work that a deep model repeats, where each layer adds to the last one's rows.
_MOST_STEPS = 64


class Regions:
    """`found` has the regions in the graph's order, and `reasons` says why a node has no step."""

    def __init__(self, graph: Graph) -> None:
        self._steps, self.reasons = read_steps(graph, sums.READERS)
        sinks = [node for node, step in self._steps.items() if step.is_sink]
        for sink in sinks:
            if self._steps[sink].is_exact:
                self._store_what_rounds(sink)
        self.found = [region for region in map(self._grow, sinks) if self._pays(region)]

    def _store_what_rounds(self, sink: Node) -> None:
        """Then all its readers see the same bits, be they ours or Inductor's."""
        pending, seen = list(self._steps[sink].operands), set[Node]()
        while pending:
            node = pending.pop()
            step = self._steps.get(node)
            if node in seen or step is None or step.is_sink:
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
            if step is None or step.is_sink or len(pending) > _MOST_STEPS:
                return True
            pending += [x for x in step.operands if estimate_size(x) == size and x not in pending]
        return False

    def _belongs(self, node: Node, sink: Step) -> bool:
        step = self._steps.get(node)
        if step is None or step.kind != "pointwise":
            return step is not None and not step.is_sink
        size = estimate_size(node)
        has_rows = estimate(get_tensor(node).shape[:1]) == sink.num_items
        if size < estimate_size(sink.operands[0]) and not has_rows:
            # Many items would compute the same elements of it.
            return False
        if size <= sink.num_items * WIDEST_STORED_ROW:
            return not self._is_stored_anyway(node)
        return not (self._is_stored_anyway(node) and self._reads_stored_rows(node))

    def _grow(self, sink: Node) -> Region:
        steps, pending = {sink: self._steps[sink]}, list(self._steps[sink].operands)
        for node in pending:
            if node not in steps and len(steps) < _MOST_STEPS and self._belongs(node, steps[sink]):
                steps[node] = self._steps[node]
                pending += steps[node].operands
        return Region([sink], steps)

    def _pays(self, region: Region) -> bool:
        """Inductor does plain sums well. One is taken only to keep it from storing gathered rows,
        where those are wide and more than their table."""
        return region.steps[region.results[0]].kind == "segments" or any(
            estimate_size(node)
            > max(step.num_items * WIDEST_STORED_ROW, estimate_size(get_input(node)))
            for node, step in region.steps.items()
            if step.kind == "gather"
        )
