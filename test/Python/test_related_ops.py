"""gather, and the other segment and scatter ops, against TensorFlow."""

import ml_dtypes
import numpy as np
import pytest

import segops

TYPES = {
    "sum": ["f2", "f4", "c8", "i1", "u8"],
    "mean": ["f4", "f8"],
    "prod": ["f8", "c8", "i4"],
    "min": ["f2", "f4", "i8", "u1"],
    "max": ["f8", "i2", "u4"],
}
# Items and keys: few of each, none, and enough for the threads and each strategy.
SIZES = [(40, 30), (0, 3), (70_000, 5), (70_000, 50_000)]


@pytest.fixture
def tf():
    import tensorflow

    return tensorflow


def draw(rng, shape, dtype):
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    if np.dtype(dtype).kind == "c":
        return np.exp(1j * rng.standard_normal(shape)).astype(dtype)
    return (rng.choice([-1, 1], shape) * rng.uniform(0.99, 1.01, shape)).astype(dtype)


def on_gpu(function, *arguments):
    return segops.compile(segops.jit(function).mlir(*arguments), "cuda-emulated").main(*arguments)


def assert_agrees(found, expected, dtype):
    assert found.dtype == dtype
    if found.dtype.kind in "iu":
        np.testing.assert_array_equal(found, expected)
    else:
        np.testing.assert_allclose(found, expected, rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize(("name", "dtype"), [(n, t) for n, types in TYPES.items() for t in types])
def test_segment_ops(tf, name, dtype):
    ours, theirs = (getattr(each, f"unsorted_segment_{name}") for each in (segops, tf.math))
    rng = np.random.default_rng(0)
    row = (5,) if np.dtype(dtype).itemsize != 8 else ()
    for items, keys in SIZES:
        data, ids = draw(rng, (items, *row), dtype), rng.integers(-1, keys, items)
        # TensorFlow adds up f16 in f16.
        wide = data.astype("f4") if (name, dtype) == ("sum", "f2") else data
        expected = theirs(wide, ids, keys).numpy()
        assert_agrees(ours(data, ids, keys), expected, dtype)
        if items == 40:
            assert_agrees(on_gpu(ours, data, ids, keys), expected, dtype)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "u1"])
@pytest.mark.parametrize("name", ["add", "max"])
def test_scatters(tf, name, dtype):
    ours, rng = getattr(segops, f"scatter_{name}"), np.random.default_rng(1)
    row = (5,) if np.dtype(dtype).itemsize != 8 else ()
    for items, keys in SIZES:
        ref, updates = draw(rng, (keys, *row), dtype), draw(rng, (items, *row), dtype)
        indices, variable = rng.integers(0, keys, items), tf.Variable(ref)
        getattr(variable, f"scatter_{name}")(tf.IndexedSlices(updates, indices))
        if items == 40:
            found = on_gpu(lambda *all: ours(*all), ref.copy(), indices, updates)
            assert_agrees(found, variable.numpy(), dtype)
        assert ours(ref, indices, updates) is ref
        assert_agrees(ref, variable.numpy(), dtype)


@pytest.mark.parametrize("dtype", ["f4", "u2", "c8", "?"])
@pytest.mark.parametrize(("row", "shape"), [((), (9,)), ((3, 2), (4, 5)), ((3,), ())])
def test_gather(tf, dtype, row, shape):
    rng = np.random.default_rng(2)
    params, indices = rng.integers(0, 3, (7, *row)).astype(dtype), rng.integers(0, 7, shape)
    np.testing.assert_array_equal(segops.gather(params, indices), tf.gather(params, indices))
    np.testing.assert_array_equal(on_gpu(segops.gather, params, indices), params[indices])


def test_gather_of_strings():
    assert segops.gather(["a", "", "café"], [[2, 1], [0, 2]]) == [["café", ""], ["a", "café"]]
    words, indices = np.array(["a", "bc"], object), np.array([1, 1, 0])
    assert on_gpu(segops.gather, words, indices).tolist() == ["bc", "bc", "a"]


@pytest.mark.parametrize(
    ("rows", "width", "index", "message"),
    [(3, 2, 3, "index 3 is not in"), (3, 0, -1, "index -1 is not in"), (0, 2, 0, "no rows")],
)
def test_gather_checks_every_index(rows, width, index, message):
    for run in (segops.gather, lambda *all: on_gpu(segops.gather, *all)):
        with pytest.raises(ValueError, match=message):
            run(np.ones((rows, width)), np.array([0, index]))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(("name", "sign"), [("min", 1), ("max", -1)])
def test_an_extremum_is_one_of_the_values(name, sign, dtype):
    op = getattr(segops, f"unsorted_segment_{name}")
    data = sign * np.array([1, np.nan, 3, np.inf, -np.nan, -2, 0], dtype)
    operands = data, np.array([0, 0, 0, 1, 3, 3, 4]), 5
    expected = sign * np.array([np.nan, np.inf, np.finfo(dtype).max, np.nan, 0], dtype)
    np.testing.assert_array_equal(op(*operands), expected)
    np.testing.assert_array_equal(on_gpu(op, *operands), expected)


def test_a_mean_of_bfloat16_does_not_stall():
    data = np.repeat([0, 1], 256).astype(ml_dtypes.bfloat16)
    assert segops.unsorted_segment_mean(data, np.zeros(512, int), 1)[0] == 0.5


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32])
def test_scatter_add_leaves_other_rows_alone(dtype):
    def add(ref, indices, updates):
        return segops.scatter_add(ref, indices, updates)

    for run in (add, lambda *all: on_gpu(add, *all)):
        found = run(np.array([-0.0, 1], dtype), np.ones(100, int), np.ones(100, dtype))
        assert found.tobytes() == np.array([-0.0, 101], dtype).tobytes()


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8"])
def test_the_mean_of_integers_is_tensorflows(tf, rng, dtype):
    """The sums are small, since TensorFlow's would wrap."""
    data, ids = rng.integers(0, 4, (40, 2)).astype(dtype), rng.integers(-1, 9, 40)
    expected = tf.math.unsorted_segment_mean(data, ids, 10).numpy()
    for mean in (segops.unsorted_segment_mean, segops.jit(segops.unsorted_segment_mean)):
        np.testing.assert_allclose(mean(data, ids, 10), expected, rtol=1e-6, strict=True)


@pytest.mark.parametrize("dtype", ["i1", "i2", "u1", "u2", "u4", "u8"])
def test_every_integer_type_is_an_index(dtype):
    at = np.array([2, 0, 2], dtype)
    assert segops.gather(np.array([1.0, 2, 3]), at).tolist() == [3, 1, 3]
    assert segops.scatter_add(np.zeros(3), at, 1).tolist() == [1, 0, 2]
    assert segops.unsorted_segment_join(["a", "b", "c"], at, 3) == ["b", "", "ac"]
    assert segops.sparse_bincount([[0], [1], [2]], at, [3], 3).tolist() == [1, 0, 2]
