"""Keeping Inductor from saving the mask of a ReLU.

Its CPU kernels store and load booleans one at a time, which takes longer than a whole layer of a
graph network. The next layer mostly saves the ReLU's result anyway.
"""

import torch
from torch.fx import Graph
from torch.utils.checkpoint import CheckpointPolicy

from segops._frameworks.torch.backend.steps import get_input, get_tensor

aten = torch.ops.aten


def recompute_masks(graph: Graph) -> None:
    """In the joint graph, before it is cut into a forward and a backward one."""
    for mask in graph.find_nodes(op="call_function", target=aten.le.Scalar):
        source = get_input(mask)
        while source.target is aten.alias.default:
            source = get_input(source)
        if source.target is aten.relu.default and get_tensor(mask).is_cpu:
            mask.meta.setdefault("recompute", CheckpointPolicy.PREFER_RECOMPUTE)
