"""Trains and saves a recommender of all five ops, and serves it without the segops package."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

import segops
import segops.tensorflow

CATEGORIES, LONGEST = 32, 40


class Visits(NamedTuple):
    """What some users have looked at. `places` has a user and a position for each visit."""

    places: tf.Tensor
    shape: tf.Tensor
    items: tf.Tensor
    titles: tf.Tensor
    prices: tf.Tensor


def make_features(table: tf.Variable, lowest: tf.Variable, visits: Visits) -> list[tf.Tensor]:
    """The early and the late half of each history, its categories, and its titles."""
    places, shape, items, titles, prices = visits
    halves = zip(*segops.sparse_split(1, places, items, shape, 2)[:2], strict=True)
    pooled = [
        segops.unsorted_segment_sqrt_n(segops.gather(table, own), at[:, 0], shape[0])
        for at, own in halves
    ]
    counts = segops.sparse_bincount(places, items % CATEGORIES, shape, CATEGORIES)
    text = segops.unsorted_segment_join(titles, places[:, 0], shape[0], " ")
    segops.scatter_min(lowest, items, prices)
    return [*pooled, counts, text]


class Recommender(tf.Module):
    """Scores the category that each user will want next."""

    def __init__(self, num_items: int, width: int) -> None:
        self.table = tf.Variable(tf.random.stateless_normal([num_items, width], [0, 0], stddev=0.1))
        self.head = tf.Variable(tf.zeros([2 * width + CATEGORIES, CATEGORIES]))
        self.lowest = tf.Variable(tf.fill([num_items], np.inf), trainable=False)

    def __call__(self, *visits: tf.Tensor) -> dict[str, tf.Tensor]:
        early, late, counts, text = make_features(self.table, self.lowest, Visits(*visits))
        features = tf.concat([early, late, tf.cast(counts, tf.float32) / LONGEST], 1)
        return {"scores": features @ self.head, "titles": text}


SIGNATURE = [
    tf.TensorSpec([None, 2], tf.int64, "places"),
    tf.TensorSpec([2], tf.int64, "shape"),
    tf.TensorSpec([None], tf.int64, "items"),
    tf.TensorSpec([None], tf.string, "titles"),
    tf.TensorSpec([None], tf.float32, "prices"),
]


def draw_visits(users: int, num_items: int, seed: int) -> tuple[Visits, tf.Tensor]:
    """About 20 visits of each user, half of them to the category that is also returned."""
    rng = np.random.default_rng(seed)
    places = np.argwhere(rng.random((users, LONGEST)) < 0.5)
    liked, items = rng.integers(0, CATEGORIES, users), rng.integers(0, num_items, len(places))
    own = (items - items % CATEGORIES + liked[places[:, 0]]) % num_items
    items = np.where(rng.random(len(items)) < 0.5, own, items)
    titles = [f"item-{each}" for each in items]
    arrays = places, np.array([users, LONGEST]), items, titles, rng.random(len(items), "f4")
    return Visits(*map(tf.constant, arrays)), tf.constant(liked)


def make_step(model: Recommender) -> Callable[..., None]:
    optimizer = tf.keras.optimizers.Adam(0.05)

    def step(liked: tf.Tensor, *visits: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            loss = tf.nn.sparse_softmax_cross_entropy_with_logits(liked, model(*visits)["scores"])
        weights = model.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))

    traced: Callable[..., None] = tf.function(
        step, input_signature=[tf.TensorSpec([None], tf.int64), *SIGNATURE]
    )
    return traced


SERVER = """
import sys
import tensorflow as tf

library, folder = sys.argv[1:]
tf.load_op_library(library)
answer = tf.saved_model.load(folder).signatures["serving_default"](
    places=tf.constant([[0, 3], [0, 30]], tf.int64),
    shape=tf.constant([1, 40], tf.int64),
    items=tf.constant([7, 39], tf.int64),
    titles=tf.constant(["lamp", "desk"]),
    prices=tf.constant([20.0, 150.0]),
)
print(f"after {answer['titles'][0].numpy().decode()}: category {tf.argmax(answer['scores'][0])}")
"""


def main() -> None:
    model = Recommender(1024, 16)
    step = make_step(model)
    for seed in range(60):
        visits, liked = draw_visits(256, 1024, seed)
        step(liked, *visits)
    visits, liked = draw_visits(1000, 1024, 60)
    print(f"{np.mean(tf.argmax(model(*visits)['scores'], 1) == liked):.1%} right", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(model, folder, tf.function(model.__call__, input_signature=SIGNATURE))
        library = segops.tensorflow.library_path()
        subprocess.run([sys.executable, "-c", SERVER, library, folder], check=True)


if __name__ == "__main__":
    main()
