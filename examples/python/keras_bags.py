"""Trains a Keras model to tell the topics of random documents from their weighted words."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np

import segops

Array = Any
Pool = Callable[[Array, Array, Array, Array], Array]
TOPICS = 4


@segops.jit
def pool(table: Array, words: Array, weights: Array, documents: Array) -> Array:
    """One op, which reads the table where it lies. Its gradient has only the words' rows."""
    rows = segops.gather(table, words) * weights[..., None]
    return segops.unsorted_segment_sum(rows, documents, words.shape[0])


class Bags(keras.layers.Layer):
    def __init__(self, pool: Pool, vocabulary: int, width: int) -> None:
        super().__init__()
        self.pool, self.table = pool, self.add_weight((vocabulary, width), "random_normal")

    def call(self, words: Array, weights: Array) -> Array:
        documents = keras.ops.cumsum(keras.ops.ones_like(words), axis=0) - 1
        return self.pool(self.table, words, weights, documents)


def make_model(pool: Pool, vocabulary: int, width: int, length: int) -> keras.Model:
    keras.utils.set_random_seed(0)
    words, weights = keras.Input([length], dtype="int32"), keras.Input([length])
    scores = keras.layers.Dense(TOPICS)(Bags(pool, vocabulary, width)(words, weights))
    model = keras.Model([words, weights], scores)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    # XLA cannot compile segops' op.
    model.compile(keras.optimizers.Adam(0.01), loss, metrics=["accuracy"], jit_compile=False)
    return model


def draw_documents(count: int, vocabulary: int, length: int) -> tuple[list[Array], Array]:
    """Half of a document's words are of its topic."""
    rng = np.random.default_rng(0)
    topics, words = rng.integers(0, TOPICS, count), rng.integers(0, vocabulary, (count, length))
    own = (words - words % TOPICS + topics[:, None]) % vocabulary
    words = np.where(rng.random(words.shape) < 0.5, own, words)
    return [words.astype("i4"), rng.random(words.shape, "f4")], topics


if __name__ == "__main__":
    history = make_model(pool, 400, 16, 20).fit(*draw_documents(1000, 400, 20), epochs=3, verbose=0)
    print(f"{history.history['accuracy'][-1]:.1%} right")
