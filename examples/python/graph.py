"""Shortest paths and connected components, by lowering each node to its neighbours.

Usage: graph.py EDGES.npy, whose two rows are the sources and the targets of the edges.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import segops

Array = NDArray[Any]


@segops.jit
def relax(values: Array, sources: Array, targets: Array, cost: int) -> None:
    segops.scatter_min(values, targets, segops.gather(values, sources) + cost)


def settle(values: Array, edges: Array, cost: int) -> Array:
    while True:
        before = values.copy()
        relax(values, edges[0], edges[1], cost)
        if np.array_equal(values, before):
            return values


edges = np.load(sys.argv[1])
count = edges.max() + 1

# No path has as many hops as there are nodes.
hops = settle(np.where(np.arange(count) == 0, 0, count), edges, cost=1)
hops = hops[hops < count]
print(f"From node 0: {len(hops)} nodes, within {hops.max()} hops, {hops.sum()} hops in all")

labels = settle(np.arange(count), np.hstack([edges, edges[::-1]]), cost=0)
sizes = segops.unsorted_segment_sum(np.ones(count, int), labels, count)
print(f"{np.count_nonzero(sizes)} components, the largest of {sizes.max()} nodes")
