"""Functions that TensorFlow exports, against TensorFlow."""

import numpy as np
import pytest

import segops

RNG = np.random.default_rng(0)
TABLE, ROWS = RNG.random((6, 4), "f4"), RNG.random((9, 4), "f4")
IDS = RNG.integers(0, 6, 9, "i4")
AT = np.stack([np.sort(IDS), np.arange(9)], axis=1).astype("i8")
WORDS = np.array([b"a", b"bc", b"d"] * 3, object)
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


def bags(**options):
    def function(tf, table, at, ids, weights, shape):
        ids, weights = (tf.SparseTensor(at, each, shape) for each in (ids, weights))
        return tf.nn.embedding_lookup_sparse(table, ids, weights, **options)

    return function, (TABLE, AT, IDS.astype("i8"), ROWS[:, 0], SHAPE)


def safe_bags(tf, table, at, ids, weights, shape):
    """It leaves out negative ids and weights, and fills the rows that are then empty."""
    ids, weights = (tf.SparseTensor(at, each, shape) for each in (ids, weights))
    return [
        tf.nn.safe_embedding_lookup_sparse(table, ids, w, default_id=d)
        for w, d in [(None, None), (weights, 2)]
    ]


def ragged_bags(tf, table, ids, splits):
    ids = tf.RaggedTensor.from_row_splits(ids, splits, validate=False)
    return tf.nn.embedding_lookup_sparse(table, ids, None, combiner="mean")


def reductions(tf, x, ids):
    names = ["sum", "mean", "prod", "min", "max"]
    found = [getattr(tf, f"reduce_{n}")(x, a, a == -1) for n in names for a in (None, 0, -1)]
    found += [tf.reduce_all(x > 0.1, 1), tf.reduce_any(x > 0.9, 0), tf.reduce_max(-ids - 1)]
    return [*found, tf.math.unsorted_segment_sum(x, ids, tf.reduce_max(ids) + 1)]


def tower(tf, x, w):
    hidden = tf.sigmoid(tf.matmul(x, w, transpose_b=True)) @ w
    quotient = tf.math.divide_no_nan(x**3, tf.nn.relu(x - 0.5))
    return tf.matmul(hidden, x, transpose_a=True), tf.where((x < 0.3) | (x >= 0.6), quotient, 7.0)


def coordinates(tf, at, values, shape):
    cube = tf.sparse.reshape(tf.SparseTensor(at, values, shape), [3, -1, 2])
    filled = tf.raw_ops.SparseFillEmptyRows(
        indices=at[:5], values=values[:5], dense_shape=shape, default_value=-1
    )
    tiled = tf.tile(at, [2, 3]) + tf.broadcast_to(at[:1, :1], [1, 6])
    steps = tf.range(values[0] + 9, -3, -2)
    return cube.indices, cube.dense_shape, list(filled), tf.where(tiled > 3), steps


def shrunk(tf, x):
    return tf.strided_slice(x, [2, 1], [3, 2], begin_mask=3, shrink_axis_mask=1)


def equalities(tf, x, words):
    return x == 0, x != 0, words == "a", words[:, None] != words, tf.ones([2]) == x[0]


def empty_parts(tf, x):
    return tf.concat([x[0], x[0, :0]], 0), tf.concat([x[:, :0], x, x[:, 4:]], 1)


def counts(tf, ids, weights):
    """The second has values that no dense result could hold."""
    hashed = tf.sparse.bincount(tf.cast(ids, tf.int64) * 2**60, weights, axis=-1)
    return tf.math.bincount(ids), hashed.indices, hashed.values, hashed.dense_shape


def ragged_join(tf, words, rows):
    return tf.strings.reduce_join(tf.RaggedTensor.from_value_rowids(words, rows), 1, separator="-")


def branches(tf, x):
    return [tf.cond(x[0, 0] > limit, lambda: x[1:] * 2, lambda: x + 1) for limit in (-1.0, 2.0)]


def sorted_segment(name):
    """Segment 2 is empty."""
    ids = np.array([0, 0, 1, 3, 3, 3, 4, 4, 4])
    return lambda tf, *all: getattr(tf.math, f"segment_{name}")(*all), (ROWS - 0.5, ids)


CASES = {
    **{f"sorted {name}": sorted_segment(name) for name in ["sum", "mean", "prod", "min", "max"]},
    **{f"weighted {name}": bags(combiner=name) for name in ["sum", "mean", "sqrtn"]},
    "safe lookup": (safe_bags, (TABLE, AT, IDS.astype("i8") - 2, ROWS[:, 0] - 0.3, SHAPE)),
    "ragged lookup": (ragged_bags, (TABLE, IDS.astype("i8"), np.array([0, 2, 2, 7, 9]))),
    "reductions": (reductions, (ROWS, IDS)),
    "tower": (tower, (ROWS, TABLE)),
    "coordinates": (coordinates, (AT[::-1], IDS, SHAPE)),
    "begin and shrink masks": (shrunk, (ROWS,)),
    "branches": (branches, (ROWS,)),
    "equalities": (equalities, (ROWS.round(), WORDS)),
    "empty parts": (empty_parts, (ROWS,)),
    "empty slice": (lambda tf, x, n: tf.slice(x[:, :0], [1, 0], [2, n]), (ROWS, np.int32(-1))),
    "open size": (lambda tf, x, n: tf.reshape(x, [2, n]), (ROWS, np.int32(-1))),
    "counts": (counts, (IDS, ROWS[:, 0])),
    "ragged join": (ragged_join, (WORDS, np.sort(IDS))),
    "remainders": (lambda tf, x, n: (x % -0.3, (n - 3) % 4, (n - 3) // 2), (ROWS, IDS)),
    "softmax": (lambda tf, x: (tf.nn.softmax(x * 200), tf.nn.log_softmax(x, 0)), (ROWS,)),
    "clipped lookup": bags(max_norm=1.0),
    **{name: segment(name) for name in ["sum", "mean", "sqrt_n", "prod", "min", "max"]},
    **{f"sparse {name}": sparse_segment(name) for name in ["sum", "mean", "sqrt_n"]},
    "sparse, with a count": sparse_segment("mean", N),
    "join": (
        lambda tf, *all: tf.strings.unsorted_segment_join(*all, separator=", "),
        (WORDS, IDS, N),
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


@pytest.mark.versions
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


@pytest.mark.versions
def test_sqrt_n_is_raised_to_the_one_op(tf):
    """Spelled out, both the sum and the count of f16 would be rounded to f16."""
    arguments = np.full(4, 30_000, "f2"), np.zeros(4, "i4"), np.int32(1)
    pool = segops.from_tensorflow(trace(tf, tf.math.unsorted_segment_sqrt_n, arguments))
    assert pool(*arguments).tolist() == [60_000]


def test_floats_are_cast_as_tensorflow_does(tf):
    """One at a time, since its vector code saturates some of them instead."""
    types = [tf.uint8, tf.int8, tf.uint16, tf.int32, tf.uint32, tf.int64, tf.uint64]
    concrete = trace(tf, lambda x: [tf.cast(x, each) for each in types], (np.float32(0),))
    compiled = segops.from_tensorflow(concrete)
    assert compiled(-1.0)[0] == 255
    for x in np.float32([-1, -129.5, 300, 3e9, -3e9, 1e19, np.inf, np.nan]):
        assert compiled(x) == [each.numpy() for each in concrete(x)]


def test_a_sigmoid_of_f16_does_not_overflow(tf):
    x = np.float16([-12, -15, 12])
    found = segops.from_tensorflow(trace(tf, tf.sigmoid, (x,)))(x)
    assert found[0] > 0
    np.testing.assert_array_equal(found, tf.sigmoid(x))


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda tf, x: tf.squeeze(x, 0), "Squeeze: a size that it removes is not 1"),
        (lambda tf, x: tf.reshape(x, [3]), "Reshape: it changes the number of elements"),
        (lambda tf, x: tf.reshape(x, [-1, 4]), "Reshape: it changes the number of elements"),
        (lambda tf, x: tf.nn.bias_add(x, x[0, :1]), "BiasAdd: its bias is not as long"),
        (lambda tf, x: tf.compat.v1.where(x > 0, x, x[:1]), "Select: its operands' shapes differ"),
        (lambda tf, x: 1 % x, "FloorMod: an integer is divided by 0"),
    ],
)
def test_what_tensorflow_refuses_at_run_time_is_refused(tf, function, message):
    x = np.int32([[0, 1, 2], [3, 4, 5]])
    traced = tf.function(lambda x: function(tf, x), autograph=False)
    concrete = traced.get_concrete_function(tf.TensorSpec([None, None], tf.int32))
    with pytest.raises(tf.errors.InvalidArgumentError):
        concrete(x)
    with pytest.raises(ValueError, match=message):
        segops.from_tensorflow(concrete)(x)


def test_sparse_segment_ids_must_be_sorted(tf):
    pool = segops.from_tensorflow(trace(tf, tf.sparse.segment_sum, (TABLE, IDS, IDS)))
    with pytest.raises(ValueError, match="must be sorted"):
        pool(TABLE, IDS[:2], [1, 0])


def test_a_safe_lookup_of_hostile_coordinates_raises_or_agrees(tf, rng):
    arguments = CASES["safe lookup"][1]
    concrete = trace(tf, lambda *all: safe_bags(tf, *all), arguments)
    compiled, num_errors = segops.from_tensorflow(concrete), 0
    for _ in range(100):
        given = [each.copy() for each in arguments]
        spoilt = given[rng.choice([1, 2, 4])].reshape(-1)
        spoilt[rng.integers(len(spoilt))] = rng.choice([-(2**63), -1, 0, 5, 9, 2**62, 2**63 - 1])
        try:
            found = compiled(*given)
        except ValueError:
            num_errors += 1
        else:
            np.testing.assert_allclose(found, concrete(*map(tf.constant, given)), rtol=1e-5)
    assert 0 < num_errors < 100


@pytest.mark.versions
def test_a_signature_of_a_saved_model(tf, tmp_path):
    model = tf.Module()
    model.table, model.hits = tf.Variable(TABLE), tf.Variable(np.zeros(6, "f4"))

    def serve(ids, at):
        model.hits.scatter_add(tf.IndexedSlices(1.0, ids))
        bags = tf.SparseTensor(at, ids, SHAPE)
        pooled = tf.nn.embedding_lookup_sparse(model.table, bags, None, combiner="sum")
        return {"pooled": pooled, "hits": model.hits + 0.0}

    specs = [tf.TensorSpec([None], tf.int32), tf.TensorSpec([None, 2], tf.int64)]
    model.serve = tf.function(serve, input_signature=specs, autograph=False)
    tf.saved_model.save(model, str(tmp_path), signatures=model.serve)
    loaded = tf.saved_model.load(str(tmp_path))
    found = segops.from_tensorflow(loaded.signatures["serving_default"])(ids=IDS, at=AT)
    expected = model.serve(IDS, AT)
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-6)
    np.testing.assert_array_equal(loaded.hits.numpy(), np.bincount(IDS, minlength=6))


def test_assertions_are_kept(tf):
    def checked(x):
        tf.debugging.check_numerics(tf.math.log(x), 'the "log" {0}')
        tf.debugging.Assert(tf.reduce_all(x < 5), ["under {0} five", x])
        tf.debugging.assert_less(x, 3.0, message="under three")
        return x * 2

    compiled = segops.from_tensorflow(trace(tf, checked, (ROWS[:, 0],)))
    assert compiled([1, 2]).tolist() == [2, 4]
    for bad, message in (0, 'the "log" {0}: .* Inf'), (6, "under {0} five"), (4, "under three"):
        with pytest.raises(ValueError, match=message.replace("{", r"\{")):
            compiled([1, bad])


def test_an_attribute_is_never_ignored(tf):
    def truncated(x):
        return tf.raw_ops.Cast(x=x, DstT=tf.bfloat16, Truncate=True)

    with pytest.raises(ValueError, match="Truncate"):
        segops.from_tensorflow(trace(tf, truncated, (ROWS,)))


def test_only_what_has_no_effect_is_dropped(tf):
    def unused(x):
        tf.math.cumprod(x), tf.random.uniform([2]), tf.strings.unicode_script(tf.cast(x, tf.int32))
        tf.debugging.check_numerics(x, "x")
        return x + 1

    assert segops.from_tensorflow(trace(tf, unused, (ROWS[:, 0],)))([1]).tolist() == [2]


def test_every_op_that_segops_lacks_is_named(tf):
    def lacking(x):
        tf.numpy_function(np.sum, [x], tf.float32)
        return tf.math.erf(tf.math.cumprod(x))

    with pytest.raises(ValueError) as error:
        segops.from_tensorflow(trace(tf, lacking, (ROWS,)))
    assert all(f"tf.{name}" in str(error.value) for name in ["PyFunc", "Cumprod", "Erf"])
    with pytest.raises(TypeError, match="concrete function"):
        segops.from_tensorflow(tf.function(tf.cumsum))
