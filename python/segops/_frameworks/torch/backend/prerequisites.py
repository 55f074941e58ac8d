"""The order that a graph's nodes must keep."""

import torch
from torch.fx import Graph, Node


def find_prerequisites(graph: Graph) -> dict[Node, list[Node]]:
    """For each node its inputs, and the last one before it to draw random numbers if it does."""
    needs, last_random = dict[Node, list[Node]](), list[Node]()
    for node in graph.nodes:
        needs[node] = list(node.all_input_nodes)
        if torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ()):
            needs[node] += last_random
            last_random = [node]
    return needs


def restore_order(graph: Graph) -> None:
    """Moves what a node needs up before it. So nothing passes a later write to an input."""
    needs, placed = find_prerequisites(graph), set[Node]()
    for node in needs:
        pending = [node]
        while pending:
            if missing := [each for each in needs[pending[-1]] if each not in placed]:
                pending += reversed(missing)
            elif (ready := pending.pop()) not in placed:
                placed.add(ready)
                if ready is not node:
                    node.prepend(ready)
