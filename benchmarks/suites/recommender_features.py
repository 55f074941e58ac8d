"""Times a recommender's features, and each of their five ops, beside TensorFlow's own ops."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import tensorflow as tf

import segops
from recommender import CATEGORIES, SIGNATURE, Recommender, Visits, draw_visits, make_features
from reporting.report import Figures, Suite, one_table
from timing.turns import time_in_turns

BATCHES = {"a batch of 32": 32, "512": 512, "8,192": 8192}
ITEMS, WIDTH = 100_000, 64

# It takes a model, some visits, and a row for each visit.
Way = Callable[[Recommender, Visits, tf.Tensor], object]


def split(visits: Visits) -> list[list[tf.Tensor]]:
    places, shape, items, *_ = visits
    dim = tf.constant(1, tf.int64)
    return list(
        tf.raw_ops.SparseSplit(
            split_dim=dim, indices=places, values=items, shape=shape, num_split=2
        )
    )


def count(visits: Visits) -> tf.Tensor:
    return tf.raw_ops.SparseBincount(
        indices=visits.places,
        values=visits.items % CATEGORIES,
        dense_shape=visits.shape,
        size=tf.constant(CATEGORIES, tf.int64),
        weights=tf.zeros([0], tf.int64),
    )


def join(visits: Visits) -> tf.Tensor:
    users = visits.places[:, 0]
    return tf.strings.unsorted_segment_join(visits.titles, users, visits.shape[0], " ")


def lower(model: Recommender, visits: Visits) -> None:
    model.lowest.scatter_min(tf.IndexedSlices(visits.prices, visits.items))


def pool_unsorted(
    rows: tf.Tensor, items: tf.Tensor, users: tf.Tensor, size: tf.Tensor
) -> tf.Tensor:
    return tf.math.unsorted_segment_sqrt_n(tf.gather(rows, items), users, size)


def pool_sorted(rows: tf.Tensor, items: tf.Tensor, users: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """TensorFlow's fused op, as `embedding_lookup_sparse` uses it. The users must be in order."""
    return tf.sparse.segment_sqrt_n(rows, items, users, num_segments=size)


def make_own_features(
    pool: Callable[..., tf.Tensor], model: Recommender, visits: Visits, _: tf.Tensor
) -> list[tf.Tensor]:
    halves = zip(*split(visits)[:2], strict=True)
    pooled = [pool(model.table, own, at[:, 0], visits.shape[0]) for at, own in halves]
    lower(model, visits)
    return [*pooled, count(visits), join(visits)]


def lower_by_segops(model: Recommender, visits: Visits, _: tf.Tensor) -> None:
    segops.scatter_min(model.lowest, visits.items, visits.prices)


# segops' way comes first.
WAYS: dict[str, list[Way]] = {
    "All the features": [
        lambda model, visits, _: make_features(model.table, model.lowest, visits),
        partial(make_own_features, pool_unsorted),
    ],
    "The same, beside a fused lookup": [
        lambda model, visits, _: make_features(model.table, model.lowest, visits),
        partial(make_own_features, pool_sorted),
    ],
    "`unsorted_segment_sqrt_n`": [
        lambda _, x, rows, pool=pool: pool(rows, x.places[:, 0], x.shape[0])  # type: ignore[misc]
        for pool in (segops.unsorted_segment_sqrt_n, tf.math.unsorted_segment_sqrt_n)
    ],
    "`unsorted_segment_join`": [
        lambda _, x, __: segops.unsorted_segment_join(x.titles, x.places[:, 0], x.shape[0], " "),
        lambda _, x, __: join(x),
    ],
    "`scatter_min`": [lower_by_segops, lambda model, x, _: lower(model, x)],
    "`sparse_bincount`": [
        lambda _, x, __: segops.sparse_bincount(
            x.places, x.items % CATEGORIES, x.shape, CATEGORIES
        ),
        lambda _, x, __: count(x),
    ],
    "`sparse_split`": [
        lambda _, x, __: segops.sparse_split(1, x.places, x.items, x.shape, 2),
        lambda _, x, __: split(x),
    ],
}


def trace(way: Way, model: Recommender, specs: Sequence[object]) -> Callable[..., object]:
    traced: Callable[..., object] = tf.function(
        lambda visits, rows: way(model, visits, rows), input_signature=specs, autograph=False
    )
    return traced


def compare(ways: list[Way], batch: int) -> float:
    """The speed-up of segops' way over the fastest other. Their answers must agree."""
    visits, _ = draw_visits(batch, ITEMS, seed=0)
    rows = tf.random.stateless_normal([len(visits.items), WIDTH], [0, 1])
    calls, answers = [], []
    for way in ways:
        model = Recommender(ITEMS, WIDTH)
        specs = Visits(*SIGNATURE), tf.TensorSpec([None, WIDTH])
        calls.append(partial(trace(way, model, specs), visits, rows))
        answers.append([x for x in tf.nest.flatten([calls[-1](), model.lowest]) if x is not None])
    for answer in answers[1:]:
        for found, expected in zip(answers[0], answer, strict=True):
            if found.dtype.is_floating:
                np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)
            else:
                np.testing.assert_array_equal(found, expected)
    own, *others = time_in_turns({str(n): call for n, call in enumerate(calls)}).values()
    return min(others) / own


def measure(name: str) -> Figures:
    return {column: compare(WAYS[name], batch) for column, batch in BATCHES.items()}


SUITE = Suite(WAYS, partial(map, measure), one_table("program", [], list(BATCHES)))
