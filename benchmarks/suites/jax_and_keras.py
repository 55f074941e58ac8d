"""Times the JAX and Keras examples beside their frameworks' own ops, and imported StableHLO."""

from collections.abc import Callable
from functools import partial

import jax
import jax_network
import keras_bags
import numpy as np
import tensorflow as tf
from jax_network import Array

import segops
from reporting.report import Figures, Suite, one_table
from timing.turns import time_in_turns

NODES, EDGES, WIDTH = 40_000, 1_000_000, 64
NUMBERS = 16_000_000

# The first is the one that is measured, beside the fastest of the others.
Ways = list[Callable[[], Array]]


def average_in_jax(rows: Array, senders: Array, receivers: Array) -> Array:
    counts = jax.numpy.bincount(receivers, length=len(rows)).clip(1)
    return jax.ops.segment_sum(rows[senders], receivers, len(rows)) / counts[:, None]


def pool_by_segments(table: Array, words: Array, weights: Array, documents: Array) -> Array:
    rows = tf.gather(table, words) * weights[..., None]
    return tf.math.unsorted_segment_sum(rows, documents, tf.shape(words)[0])


def pool_by_product(table: Array, words: Array, weights: Array, _: Array) -> Array:
    return tf.einsum("dwc,dw->dc", tf.gather(table, words), weights)


def make_jax_steps() -> Ways:
    given = jax_network.draw_weights(WIDTH), *jax_network.draw_graph(NODES, EDGES, WIDTH)
    steps = jax_network.make_step(jax_network.average), jax_network.make_step(average_in_jax)
    return [partial(lambda step: jax.block_until_ready(step(*given)), each) for each in steps]


def make_keras_steps() -> Ways:
    batch = keras_bags.draw_documents(8192, 100_000, 40)

    def make_step(pool: keras_bags.Pool) -> Callable[[], Array]:
        model = keras_bags.make_model(pool, 100_000, WIDTH, 40)
        model.optimizer.learning_rate = 0.0
        return partial(model.train_on_batch, *batch)

    pools: list[keras_bags.Pool] = [keras_bags.pool, pool_by_segments, pool_by_product]
    return list(map(make_step, pools))


def import_from_jax(function: Callable[..., Array], *arrays: Array) -> Callable[[], Array]:
    module = jax.jit(function).lower(*arrays).compiler_ir()
    text = module.operation.get_asm(print_generic_op_form=True)
    return partial(segops.compile(text).main, *arrays)


def make_weighted_sums() -> Ways:
    def in_jax(table: Array, rows: Array, ids: Array, weights: Array) -> Array:
        return jax.ops.segment_sum(table[rows] * weights[:, None], ids, NODES)

    def in_segops(table: Array, rows: Array, ids: Array, weights: Array) -> Array:
        return segops.unsorted_segment_sum(table[rows] * weights[:, None], ids, NODES)

    graph = map(np.asarray, jax_network.draw_graph(NODES, EDGES, WIDTH)[:3])
    arrays = *graph, np.random.default_rng(0).random(EDGES, "f4")
    return [import_from_jax(in_jax, *arrays), partial(segops.jit(in_segops), *arrays)]


def draw_numbers() -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    return rng.random(NUMBERS, "f4"), rng.integers(0, NODES, NUMBERS, "i4")


def make_scalar_sqrt_n() -> Ways:
    def in_jax(data: Array, ids: Array) -> Array:
        counts = jax.ops.segment_sum(jax.numpy.ones_like(data), ids, NODES)
        return jax.ops.segment_sum(data, ids, NODES) / jax.numpy.sqrt(counts.clip(1))

    arrays = draw_numbers()
    return [
        import_from_jax(in_jax, *arrays),
        partial(segops.unsorted_segment_sqrt_n, *arrays, NODES),
    ]


def make_scalar_minima() -> Ways:
    (data, ids), ref = draw_numbers(), np.ones(NODES, "f4")
    imported = import_from_jax(lambda ref, ids, x: ref.at[ids].min(x), ref, ids, data)
    return [imported, lambda: segops.scatter_min(ref.copy(), ids, data)]


ROWS = {
    "A step of the JAX network, beside JAX's ops": make_jax_steps,
    "A step of the Keras model, beside TensorFlow's ops": make_keras_steps,
    "A weighted sum from StableHLO, beside `segops.jit`": make_weighted_sums,
    "A scalar `sqrt_n` from StableHLO, beside the op": make_scalar_sqrt_n,
    "A scalar scatter-min from StableHLO, beside the op": make_scalar_minima,
}


def measure(name: str) -> Figures:
    ours, *others = ways = ROWS[name]()
    for other in others:
        for found, expected in zip(*map(jax.tree.leaves, (ours(), other())), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-2, atol=1e-2)
    own, *theirs = time_in_turns({str(n): way for n, way in enumerate(ways)}).values()
    return {"ms": own, "the other way, ms": min(theirs), "speed-up": min(theirs) / own}


SUITE = Suite(
    ROWS, partial(map, measure), one_table("program", ["ms", "the other way, ms"], ["speed-up"])
)
