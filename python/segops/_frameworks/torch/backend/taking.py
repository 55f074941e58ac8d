"""Replacing all the regions of a graph."""

from collections.abc import Sequence

import torch
from torch.fx import Graph, Node

from segops._frameworks.torch.backend import gathers, scatters
from segops._frameworks.torch.backend.chains import find_chains
from segops._frameworks.torch.backend.decompositions import DECOMPOSITIONS
from segops._frameworks.torch.backend.guards import guard_ids
from segops._frameworks.torch.backend.ordered import order_regions
from segops._frameworks.torch.backend.phases import plan_regions
from segops._frameworks.torch.backend.prerequisites import restore_order
from segops._frameworks.torch.backend.regions import Regions
from segops._frameworks.torch.backend.rewriting import replace
from segops._frameworks.torch.backend.steps import Left, Region

aten = torch.ops.aten

# The ops that a user would expect to be taken, and why those are not that have no step.
_EXPECTED = dict.fromkeys(gathers.READERS, "something other than a reduction needs its rows")
_EXPECTED |= dict.fromkeys([*scatters.READERS, aten.segment_reduce.default], "")
_EXPECTED |= dict.fromkeys(DECOMPOSITIONS, "it is a maximum, scaled, empty or on a GPU")
_EXPECTED |= dict.fromkeys(
    [aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce],
    "it is neither scatter_add nor scatter_reduce",
)


def _describe(node: Node) -> str:
    lines = (node.meta.get("stack_trace") or "").splitlines()
    places = [line.strip() for line in lines if line.strip().startswith("File ")]
    return f"{node} ({places[-1]})" if places else str(node)


def _replace_all(graph: Graph, regions: Sequence[Region], reasons: dict[Node, str]) -> list[str]:
    """Returns a line for each that it has taken."""
    report, positions = list[str](), {node: number for number, node in enumerate(graph.nodes)}
    # Backwards, so that no region still names a result that has been replaced.
    for region in reversed(regions):
        try:
            read = ", ".join(map(str, replace(region).all_input_nodes))
        except Left as reason:
            reasons |= dict.fromkeys(region.results, str(reason))
            continue
        steps = sorted(region.steps.keys() - region.results, key=positions.__getitem__)
        fused = f" with {', '.join(map(str, steps))}" if steps else ""
        taken, how = ", ".join(map(_describe, region.results)), " grouped" * bool(region.ordering)
        report.insert(0, f"took {taken}{fused}; it reads {read}{how}")
    return report


def take_regions(graph: Graph, keeps_groupings: bool) -> list[str]:
    """Returns a line for each that it has taken, and for each op that it has left."""
    reasons = dict[Node, str]()
    report = _replace_all(graph, plan_regions(graph, find_chains(graph)), reasons)
    if report:
        restore_order(graph)
        graph.eliminate_dead_code()
    regions = Regions(graph)
    reasons |= regions.reasons
    found = order_regions(graph, regions.found) if keeps_groupings else regions.found
    report += _replace_all(graph, found, reasons)
    graph.eliminate_dead_code()
    for node in graph.nodes:
        if node.op == "call_function" and node.target in _EXPECTED:
            report.append(f"left {_describe(node)}: {reasons.get(node, _EXPECTED[node.target])}")
    guard_ids(graph)
    return report
