"""Cutting chains into regions, and choosing what one of those stores for a later one.

A node's phase is how many regions must run, one after the other, before it can. All the steps of
chains that are due in one phase make one region, so that they share their work.
"""

from collections import defaultdict
from collections.abc import Iterator

import torch
from torch.fx import Graph, Node

from segops._frameworks.torch.backend.dense import PRODUCTS
from segops._frameworks.torch.backend.prerequisites import find_prerequisites
from segops._frameworks.torch.backend.steps import Region, Step, estimate_size, get_call
from segops._frameworks.torch.backend.views import find_constant

# In the units of a step's cost: to read an element from memory, and to store it as well. The
# latter has a charge for the memory that it takes.
_COST_OF_READING = 24
_COST_OF_STORING = 72


def _is_tensor(node: Node) -> bool:
    return isinstance(node.meta.get("val"), torch.Tensor)


def _is_size(node: Node) -> bool:
    return isinstance(node.meta.get("val"), torch.SymInt)


class _Planner:
    def __init__(self, graph: Graph, steps: dict[Node, Step]) -> None:
        self._nodes: list[Node] = list(graph.nodes)
        self._steps = steps
        self._positions = {node: number for number, node in enumerate(self._nodes)}
        self._phases = self._find_phases(graph)
        # What a region stores, what Inductor computes too, and what must be computed only once.
        self._stored: set[Node] = set()
        self._left: set[Node] = set()
        self._exact = set(self._list_exact())
        self._find_results()
        # The first region to compute each step.
        self._owners: dict[Node, int] = {}

    def _list_loaded(self, node: Node) -> list[Node]:
        """The tensors that a step takes whole, from an earlier phase."""
        step = self._steps[node]
        # A product over all rows reads its operand, and not the transposition that it is given.
        inputs = [] if step.kind == "total" else get_call(node).all_input_nodes
        sinks = [x for x in step.operands if x in self._steps and self._steps[x].is_sink]
        return [x for x in inputs if _is_tensor(x) and x not in step.operands] + sinks

    def _find_phases(self, graph: Graph) -> dict[Node, int]:
        phases = dict[Node, int]()

        def get_next(node: Node) -> int:
            return phases[node] + (node in self._steps and find_constant(node) is None)

        for node, needed in find_prerequisites(graph).items():
            if node in self._steps:
                earlier = [phases[x] for x in self._steps[node].operands if _is_tensor(x)]
                earlier += [get_next(x) for x in self._steps[node].operands if not _is_tensor(x)]
                phases[node] = max([0, *earlier, *map(get_next, self._list_loaded(node))])
            elif node.op == "placeholder" and "tangents" in node.name:
                # No region may span both the forward and the backward graph.
                phases[node] = len(self._nodes)
            else:
                phases[node] = max(map(get_next, needed), default=0)
        return phases

    def _list_exact(self) -> Iterator[Node]:
        """The rows of each maximum, which its gradient compares with the result."""
        for step in self._steps.values():
            pending = list(step.operands) if step.is_sink and step.is_exact else []
            for node in pending:
                if node in self._steps and self._steps[node].kind == "view":
                    pending += self._steps[node].operands
                elif node in self._steps and self._steps[node].kind != "gather":
                    yield node

    def _find_results(self) -> None:
        """Of the steps that Inductor reads, it computes those itself that follow no dense one."""
        ours = set[Node]()
        for node, step in self._steps.items():
            follows = any(x in ours and not self._steps[x].is_sink for x in step.operands)
            if step.is_sink or step.kind == "dense" or follows:
                ours.add(node)
        wanted = set(self._exact)
        for node in reversed(self._nodes):
            if node in self._steps:
                wanted.update(self._list_loaded(node))
                wanted.update(x for x in self._steps[node].operands if x not in self._steps)
                if node in wanted and node in ours and self._steps[node].kind != "view":
                    self._stored.add(node)
                elif node in wanted:
                    self._left.add(node)
                    wanted.update(node.all_input_nodes)
            elif (node in wanted or not node.users) and not _is_size(node):
                wanted.update(node.all_input_nodes)

    def _shrinks(self, node: Node) -> bool:
        """Such a step runs as soon as it can, since its result is the cheapest to store."""
        step = self._steps[node]
        return step.kind == "dense" and estimate_size(node) < estimate_size(step.operands[0])

    def _is_in_memory(self, node: Node) -> bool:
        is_stored = node in self._stored and node in self._owners
        return node not in self._steps or is_stored or (node in self._left and node in self._exact)

    def _is_worth_storing(self, node: Node, at_hand: set[Node]) -> bool:
        budget, pending, seen = _COST_OF_STORING * estimate_size(node), [node], set[Node]()
        while pending and budget >= 0:
            each = pending.pop()
            if each in seen or each in at_hand or not _is_tensor(each):
                continue
            seen.add(each)
            if self._is_in_memory(each):
                budget -= _COST_OF_READING * estimate_size(each)
            else:
                budget -= self._steps[each].cost * estimate_size(each)
                pending += self._steps[each].operands
        return budget < 0 and self._steps[node].kind != "view"

    def _choose_steps(self, roots: list[Node]) -> set[Node]:
        """Those that `roots` need and no region has computed, and those worth computing again."""
        chosen, pending, earlier = set[Node](), list(roots), set[Node]()
        while pending:
            node = pending.pop()
            if node in self._owners or self._is_in_memory(node):
                earlier.add(node)
            elif node not in chosen:
                chosen.add(node)
                pending += self._steps[node].operands
        # The earliest comes first, since a later one may be cheap once that is at hand.
        pending = sorted(earlier, key=self._positions.__getitem__, reverse=True)
        at_hand = set[Node]()
        while pending:
            node = pending.pop()
            if node not in at_hand and not self._is_in_memory(node):
                if not self._is_worth_storing(node, at_hand):
                    chosen.add(node)
                    pending += self._steps[node].operands
                elif node not in self._left:
                    self._stored.add(node)
            at_hand.add(node)
        return chosen

    def _rank(self, node: Node) -> tuple[bool, bool, int]:
        """A segment reduction, or a product that becomes one, keeps later steps out of a tile."""
        step = self._steps[node]
        is_product = step.is_sink and node.target in PRODUCTS
        return step.kind == "segments", is_product, self._positions[node]

    def _make_region(self, phase: int, chosen: set[Node]) -> Region:
        results = [x for x in self._steps if x in self._stored and self._owners.get(x) == phase]
        needed = set(results)
        for node in reversed(self._steps):
            if node in needed:
                needed |= chosen.intersection(self._steps[node].operands)
        order = sorted(needed, key=self._rank)
        sizes = [x for x in self._nodes if _is_size(x) and self._phases[x] <= phase]
        return Region(results, {node: self._steps[node] for node in order}, sizes)

    def plan(self) -> list[Region]:
        roots = defaultdict[int, list[Node]](list)
        for node in self._steps:
            if node in self._stored or self._shrinks(node):
                roots[self._phases[node]].append(node)
        chosen = dict[int, set[Node]]()
        for phase in sorted(roots):
            chosen[phase] = self._choose_steps(roots[phase])
            for node in chosen[phase]:
                self._owners.setdefault(node, phase)
        regions = (self._make_region(*each) for each in chosen.items())
        return [each for each in regions if each.results]


def plan_regions(graph: Graph, steps: dict[Node, Step]) -> list[Region]:
    """For the steps of chains. No region reads the result of a later one."""
    return _Planner(graph, steps).plan() if steps else []
