"""Functions that TensorFlow exports, against TensorFlow."""

import numpy as np
import pytest

import segops

RNG = np.random.default_rng(0)
TABLE, ROWS = RNG.random((6, 4), "f4"), RNG.random((9, 4), "f4")
IDS = RNG.integers(0, 6, 9, "i4")
AT = np.stack([np.sort(IDS), np.arange(9)], axis=1).astype("i8")
SHAPE, N = np.array([6, 9]), np.int32(7)


@pytest.fixture
def tf():
    import tensorflow

    return tensorflow


def trace(tf, function, arguments):
    """For any number of rows, but for a dense shape."""
    specs = [
        tf.TensorSpec(
            x.shape if x is SHAPE or not x.ndim else (None, *x.shape[1:]), tf.as_dtype(x.dtype)
        )
        for x in arguments
    ]
    return tf.function(function, autograph=False).get_concrete_function(*specs)


def segment(name):
    return lambda tf, *all: getattr(tf.math, f"unsorted_segment_{name}")(*all), (ROWS, IDS, N)


def sparse_segment(name, *count):
    def function(tf, *all):
        return getattr(tf.sparse, f"segment_{name}")(
            *all[:3], num_segments=all[3] if count else None
        )

    return function, (TABLE, IDS, np.sort(IDS), *count)


def lookup(tf, table, at, ids, shape):
    return tf.nn.embedding_lookup_sparse(
        table, tf.SparseTensor(at, ids, shape), None, combiner="sqrtn"
    )


def layer(tf, table, rows, ids, weights):
    messages = tf.gather(table, rows) * weights[:, None]
    pooled = tf.math.unsorted_segment_sqrt_n(messages, ids, tf.shape(table)[0])
    return {"out": tf.nn.relu(pooled - tf.constant([0.5, 0, 1, 0])), "size": tf.size(rows)}


def shapes(tf, x):
    stacked = tf.stack([x[1:, ::2], tf.ones_like(x)[:-1, :2]], axis=1)
    flat = tf.concat([tf.reshape(stacked, [-1]), tf.squeeze(tf.expand_dims(x[-1], 0), 0)], 0)
    return tf.cast(flat * 10, tf.int32), tf.square(tf.exp(-x) / 2)


CASES = {
    **{name: segment(name) for name in ["sum", "mean", "sqrt_n", "prod", "min", "max"]},
    **{f"sparse {name}": sparse_segment(name) for name in ["sum", "mean", "sqrt_n"]},
    "sparse, with a count": sparse_segment("mean", N),
    "join": (
        lambda tf, *all: tf.strings.unsorted_segment_join(*all, separator=", "),
        (np.array([b"a", b"bc", b"d"] * 3, object), IDS, N),
    ),
    "bincount": (
        lambda tf, *all: tf.raw_ops.SparseBincount(
            **dict(zip(["indices", "values", "dense_shape", "size", "weights"], all, strict=True))
        ),
        (AT, IDS, SHAPE, N, ROWS[:, 0]),
    ),
    "split": (
        lambda tf, dim, at, values, shape: tf.raw_ops.SparseSplit(
            split_dim=dim, indices=at, values=values, shape=shape, num_split=2
        ),
        (np.int64(-1), AT, IDS, SHAPE),
    ),
    "tensor scatter": (
        lambda tf, *all: tf.tensor_scatter_nd_min(*all),
        (TABLE, IDS[:, None], ROWS),
    ),
    "lookup": (lookup, (TABLE, AT, IDS.astype("i8"), SHAPE)),
    "layer": (layer, (TABLE, IDS, IDS[::-1], ROWS[:, 0])),
    "shapes": (shapes, (ROWS,)),
}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_tensorflow(tf, name):
    function, arguments = CASES[name]
    concrete = trace(tf, lambda *all: function(tf, *all), arguments)
    copies = [each.copy() for each in arguments]
    found, expected = (
        segops.from_tensorflow(concrete)(*copies),
        concrete(*map(tf.constant, arguments)),
    )
    tf.nest.assert_same_structure(found, expected)
    for a, b in zip(tf.nest.flatten(found), tf.nest.flatten(expected), strict=True):
        if b.dtype == tf.string:
            assert a.tolist() == b.numpy().tolist()
        else:
            np.testing.assert_allclose(a, b.numpy(), rtol=1e-5, atol=1e-6, strict=True)
    assert all(map(np.array_equal, copies, arguments))


@pytest.mark.parametrize("name", ["min", "max", "add"])
def test_a_variable_is_updated(tf, name):
    variable = tf.Variable(TABLE)

    def update(ids, rows):
        before = tf.gather(variable, ids)
        getattr(variable, f"scatter_{name}")(tf.IndexedSlices(rows, ids))
        return before

    found = segops.from_tensorflow(trace(tf, update, (IDS, ROWS)))(IDS, ROWS)
    expected = TABLE.copy()
    {"min": np.minimum, "max": np.maximum, "add": np.add}[name].at(expected, IDS, ROWS)
    np.testing.assert_array_equal(found, TABLE[IDS])
    np.testing.assert_allclose(variable.numpy(), expected, rtol=1e-6)


def test_sqrt_n_is_raised_to_the_one_op(tf):
    """Spelled out, both the sum and the count of f16 would be rounded to f16."""
    arguments = np.full(4, 30_000, "f2"), np.zeros(4, "i4"), np.int32(1)
    pool = segops.from_tensorflow(trace(tf, tf.math.unsorted_segment_sqrt_n, arguments))
    assert pool(*arguments).tolist() == [60_000]


def test_sparse_segment_ids_must_be_sorted(tf):
    pool = segops.from_tensorflow(trace(tf, tf.sparse.segment_sum, (TABLE, IDS, IDS)))
    with pytest.raises(ValueError, match="must be sorted"):
        pool(TABLE, IDS[:2], [1, 0])


def test_an_op_that_segops_lacks_is_named(tf):
    with pytest.raises(ValueError, match=r"tf\.Cumsum"):
        segops.from_tensorflow(trace(tf, tf.cumsum, (ROWS,)))
    with pytest.raises(TypeError, match="concrete function"):
        segops.from_tensorflow(tf.function(tf.cumsum))
