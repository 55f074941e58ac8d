"""Times the JAX and Keras examples beside their frameworks' own ops, and imported StableHLO."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jax
import numpy as np
import tensorflow as tf

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples/python"))

import jax_network
import keras_bags
from jax_network import Array

import segops
from turns import time_in_turns

NODES, EDGES, WIDTH = 40_000, 1_000_000, 64


def compare(name: str, ours: Callable[[], Array], *others: Callable[[], Array]) -> None:
    for other in others:
        for found, expected in zip(*map(jax.tree.leaves, (ours(), other())), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-2, atol=1e-2)
    own, *theirs = time_in_turns([ours, *others])
    print(f"| {name} | {own:.3g} | {min(theirs):.3g} | {own / min(theirs):.2f} |", flush=True)


def average_in_jax(rows: Array, senders: Array, receivers: Array) -> Array:
    counts = jax.numpy.bincount(receivers, length=len(rows)).clip(1)
    return jax.ops.segment_sum(rows[senders], receivers, len(rows)) / counts[:, None]


def pool_by_segments(table: Array, words: Array, weights: Array, documents: Array) -> Array:
    rows = tf.gather(table, words) * weights[..., None]
    return tf.math.unsorted_segment_sum(rows, documents, tf.shape(words)[0])


def pool_by_product(table: Array, words: Array, weights: Array, _: Array) -> Array:
    return tf.einsum("dwc,dw->dc", tf.gather(table, words), weights)


def main() -> None:
    print("| program | ms | the other way, ms | ratio |\n|---|--:|--:|--:|")
    given = jax_network.draw_weights(WIDTH), *jax_network.draw_graph(NODES, EDGES, WIDTH)
    steps = jax_network.make_step(jax_network.average), jax_network.make_step(average_in_jax)
    calls = (partial(lambda step: jax.block_until_ready(step(*given)), each) for each in steps)
    compare("A step of the JAX network, beside JAX's ops", *calls)

    batch = keras_bags.draw_documents(8192, 100_000, 40)

    def make_step(pool: keras_bags.Pool) -> Callable[[], Array]:
        model = keras_bags.make_model(pool, 100_000, WIDTH, 40)
        model.optimizer.learning_rate = 0.0
        return partial(model.train_on_batch, *batch)

    pools: list[keras_bags.Pool] = [keras_bags.pool, pool_by_segments, pool_by_product]
    compare("A step of the Keras model, beside TensorFlow's ops", *map(make_step, pools))

    def in_jax(table: Array, rows: Array, ids: Array, weights: Array) -> Array:
        return jax.ops.segment_sum(table[rows] * weights[:, None], ids, NODES)

    def in_segops(table: Array, rows: Array, ids: Array, weights: Array) -> Array:
        return segops.unsorted_segment_sum(table[rows] * weights[:, None], ids, NODES)

    arrays = *map(np.asarray, given[1:4]), np.random.default_rng(0).random(EDGES, "f4")
    module = jax.jit(in_jax).lower(*arrays).compiler_ir()
    imported = segops.compile(module.operation.get_asm(print_generic_op_form=True)).main
    calls = (partial(each, *arrays) for each in (imported, segops.jit(in_segops)))
    compare("A weighted sum from StableHLO, beside `segops.jit`", *calls)


if __name__ == "__main__":
    main()
