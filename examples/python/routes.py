"""Shortest paths from node 0, with each node's predecessor, by the method of Bellman and Ford.

Usage: routes.py EDGES.npy, whose two rows are the sources and the targets of the edges. An edge is
as long as the logarithm of how many ways lead on from its source, plus 1, so routes avoid hubs.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import segops

Array = NDArray[Any]


@segops.jit
def relax(
    distances: Array, previous: Array, sources: Array, lengths: Array, incoming: segops.Segments
) -> tuple[Array, Array, Any]:
    """Each node takes the best offer of its incoming edges, if that is better than what it has."""
    offers = distances[sources] + lengths
    best = segops.unsorted_segment_argmin(offers, incoming)
    improves = (best >= 0) & (offers[best] < distances)
    return (
        np.where(improves, offers[best], distances),
        np.where(improves, sources[best], previous),
        improves.any(),
    )


sources, targets = np.load(sys.argv[1]).astype(np.int64)
count = max(sources.max(), targets.max()) + 1
lengths = 1 + np.log(np.bincount(sources)[sources])
# The edges are grouped by their targets once, for all the rounds.
incoming = segops.Segments(targets, count)

distances, previous = np.where(np.arange(count) == 0, 0, np.inf), np.full(count, -1)
has_changed = True
while has_changed:
    distances, previous, has_changed = relax(distances, previous, sources, lengths, incoming)

reached = np.flatnonzero(np.isfinite(distances))
route = [int(reached[distances[reached].argmax()])]
while route[0] != 0:
    route.insert(0, int(previous[route[0]]))
print(f"{len(reached)} nodes reached; the farthest is {distances[route[-1]]:.3f} away")
print(" -> ".join(map(str, route)))
