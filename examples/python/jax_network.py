"""Trains a graph network in JAX to find the planted communities of a random graph."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import segops

Array = Any
Average = Callable[[Array, Array, Array], Array]
COMMUNITIES = 4


@segops.jit
def average(rows: Array, senders: Array, receivers: Array) -> Array:
    """One kernel forward, and one backward. Neither stores a row for each edge."""
    return segops.unsorted_segment_mean(rows[senders], receivers, rows.shape[0])


def draw_graph(nodes: int, edges: int, width: int) -> tuple[Array, ...]:
    """Features that barely show a node's community, and edges that mostly stay within one."""
    rng = np.random.default_rng(0)
    labels = np.arange(nodes) % COMMUNITIES
    features = rng.standard_normal((nodes, width), "f4") + np.eye(width, dtype="f4")[labels]
    senders, receivers = rng.integers(0, nodes, (2, edges), "i4")
    within = receivers - receivers % COMMUNITIES + senders % COMMUNITIES
    receivers = np.where(rng.random(edges) < 0.8, within % nodes, receivers)
    return tuple(jax.device_put((features, senders, receivers, labels)))


def draw_weights(width: int) -> list[Array]:
    shapes = (width, width), (width, width), (width, COMMUNITIES)
    return [jax.random.normal(jax.random.key(n), x) / width**0.5 for n, x in enumerate(shapes)]


def make_step(average: Average) -> Callable[..., tuple[list[Array], Array]]:
    """A step returns the new weights, and the share of nodes that the old ones label right."""

    def find_loss(weights: list[Array], *graph: Array) -> tuple[Array, Array]:
        rows, senders, receivers, labels = graph
        for weight in weights[:-1]:
            rows = jax.nn.relu(average(rows @ weight, senders, receivers))
        scores = jax.nn.log_softmax(rows @ weights[-1])
        loss = -(scores * jax.nn.one_hot(labels, COMMUNITIES)).sum(1).mean()
        return loss, (scores.argmax(1) == labels).mean()

    def step(weights: list[Array], *graph: Array) -> tuple[list[Array], Array]:
        gradients, share = jax.grad(find_loss, has_aux=True)(weights, *graph)
        return [weight - slope for weight, slope in zip(weights, gradients, strict=True)], share

    compiled: Callable[..., tuple[list[Array], Array]] = jax.jit(step)
    return compiled


if __name__ == "__main__":
    graph, weights, step = draw_graph(2000, 30_000, 16), draw_weights(16), make_step(average)
    for _ in range(60):
        weights, share = step(weights, *graph)
    print(f"{share:.1%} right")
