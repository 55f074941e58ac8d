"""What segops.jit traces on NumPy's arrays, and what it refuses."""

import collections
import copy
import functools
import logging
import pickle
import re

import ml_dtypes
import numpy as np
import pytest

import segops

X = np.arange(1, 7, dtype="f4").reshape(2, 3)
CUBE = np.sin(np.arange(24, dtype="f4")).reshape(4, 2, 3)
INTEGERS = np.array([-128, -7, -1, 0, 5, 127], "i1")
IDS = np.array([-1, 0, 0, -2])
Pair = collections.namedtuple("Pair", "first second")


def assert_as_numpy(function, *arguments):
    with np.errstate(all="ignore"):
        found, expected = segops.jit(function)(*arguments), function(*arguments)
    if not isinstance(expected, tuple | list):
        found, expected = [found], [expected]
    assert type(found) is type(expected)
    for a, b in zip(found, expected, strict=True):
        if a.dtype.kind == "f":
            tolerance = 2e-3 if a.itemsize == 2 else 1e-5
            np.testing.assert_allclose(a, b, tolerance, tolerance / 10, strict=True)
        else:
            np.testing.assert_array_equal(a, b, strict=True)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (lambda x, y: (x + y) * 2 - 1 / x, (X, X[0])),
        (lambda x, y: np.exp(-x) * np.sqrt(y), (X.astype("f2"), 2.0)),
        (lambda x, y: x[:, None] * y[None, ...], (X[0], np.arange(2))),
        (lambda x, y: (x / y, x * y, -x), (np.arange(3, dtype="i1"), 100)),
        (lambda x, y: np.maximum(x, y) - np.minimum(y, 9), (np.array([200, 1], "u1"), np.int8(3))),
        (lambda x, y: np.minimum(x, y), (np.array([np.nan, 1]), np.array([0, np.nan]))),
        (lambda x, y: x * y + np.float32(0.5), (np.array([True, False]), X[:, 0])),
        (lambda x: [x * x.shape[0] + X[1], x / x.size, x * (len(x) // 2 - x.shape[0] % 3)], (X,)),
        (lambda x: [x**2, x**0.5, x**-1, 2**x, x**x, x**0, abs(-x), np.sign(x - 2)], (X,)),
        (lambda x: [np.log(x), np.tanh(x), np.log1p(x), np.expm1(x), np.cos(x), np.log2(x)], (X,)),
        (
            lambda x: [np.floor(x / 2), np.round(x / 2), np.logaddexp(x * 99, 300), x.clip(2, 4)],
            (X,),
        ),
        (
            lambda x, y: [x // y, x % y, abs(x), x**3, ~x & y, x > 200],
            (INTEGERS[:, None], INTEGERS),
        ),
        (
            lambda x, y: [x // y, x % y, x < y, x >= -1],
            (INTEGERS.view("u1"), INTEGERS[::-1].view("u1")),
        ),
        (lambda x: [np.where((x > 1) & ~(x == 4) | (x != x), x, -1), np.where(x, 1, 2.5)], (X,)),
        (lambda x: [np.isnan(x), np.isinf(x), np.nan_to_num(x)], (np.array([1, np.nan, -np.inf]),)),
        (lambda x: [(x - 3.5).astype(t) for t in (int, "i1", bool, "f2", "f8")], (X,)),
        (
            lambda x, y: [x < y, y <= x, x == y, y > -1, x < 2**63],
            (INTEGERS, INTEGERS.astype("u8")),
        ),
        (lambda x: [x.astype(t) for t in ("u1", "u8", "i4", "f2", bool)], (INTEGERS,)),
    ],
)
def test_arithmetic_is_numpy_s(function, arguments):
    assert_as_numpy(function, *arguments)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, ids: [x[ids], x[:, ids], x[..., ids, 1:], x[ids.reshape(2, 2)], x[[1, -1]]],
        lambda x, ids: [
            x[0, :, ids],
            x[:, 1, ids],
            np.take(x, ids),
            x.take(ids, axis=2),
            x[ids[0]],
        ],
        lambda x, ids: [x[1], x[-1, 0, 2], x[None, :, -1, None], x[x.shape[0] - 2]],
        lambda x, ids: [x[1:], x[:-1], x[::2, :, 1:9], x[9:], x[-9:2], x[3:1], x[1:] - x[:-1]],
        lambda x, ids: [x[::-1], x[:, :, ::-2], x[2:0:-1], x[: ids.shape[0] - 1], x[-9::-1]],
        lambda x, ids: [
            x.reshape(-1),
            x.reshape(-1, 6),
            x.reshape(x.shape[0], 3, -1),
            x.reshape(3, 8),
        ],
        lambda x, ids: [x[-1:-1, 1:], x[:, :-5][1:], x[None][5:].reshape(1, -1), x[:, :-1:-1, 0]],
        lambda x, ids: [x.T, x.transpose(1, 2, 0), np.moveaxis(x, 0, -1), x.mT, x[:1].squeeze()],
        lambda x, ids: [np.concatenate([x, x * 2], -1), np.concatenate([ids, x[:, 0, 0]])],
        lambda x, ids: [np.stack([ids, -ids], 1), *np.split(x, 2), *np.split(x, [1], axis=2), *ids],
        lambda x, ids: [
            np.broadcast_to(ids, (2, 4)),
            np.zeros_like(x),
            np.full_like(ids, x.shape[0]),
        ],
    ],
)
def test_indexing_and_shapes_are_numpy_s(function):
    assert_as_numpy(function, CUBE, IDS)


@pytest.mark.parametrize("dtype", ["f4", "f2", "i2", "?"])
def test_reductions_are_numpy_s(dtype):
    def reduce(x):
        found = [x.sum(), x.sum(-1), np.sum(x, (0, 2), keepdims=True), x.mean(0), x.mean((1, 2))]
        return [*found, x.max(1), np.min(x, axis=0), x.argmax(1), x.prod(2), x.any(2), x.all()]

    assert_as_numpy(reduce, (CUBE * 4).round().astype(dtype))


def test_products_and_moments_are_numpy_s():
    def compute(x, y):
        products = [x @ y.T, x @ y[0], y[0] @ y.T, x.mT @ x, x[:1] @ x.mT, np.dot(y[0], y[1])]
        moments = [x.var(0), x.std(-1, ddof=1), np.linalg.norm(x, axis=-1), np.outer(y[0], y[1])]
        return [*products, *moments, np.einsum("eij,ij,kj->ek", x, y, y), np.einsum("ij->j", y)]

    assert_as_numpy(compute, CUBE, X)
    assert_as_numpy(lambda x: x.T @ x, INTEGERS.reshape(2, 3))


def test_long_sums_stay_accurate():
    x = np.full((2, 3_000_000), 290.1, "f4")
    for mean in segops.jit(lambda x: (x.mean(), x.mean(1), x.T.mean(0)))(x):
        np.testing.assert_allclose(mean, 290.1, rtol=1e-4)


def test_bfloat16_acts_as_float16_does():
    x = X.astype(ml_dtypes.bfloat16)
    same, wider = segops.jit(lambda x, y: ((x * 2.0 + 1).sum(1), x + y))(x, X.astype("f2"))
    assert (same.dtype, same.tolist(), wider.dtype) == (x.dtype, [15, 33], "f4")


def count_traces(function):
    @functools.wraps(function)
    def counted(*arguments, **keywords):
        jitted.count += 1
        return function(*arguments, **keywords)

    jitted = segops.jit(counted)
    jitted.count = 0
    return jitted


def test_one_trace_serves_all_sizes_that_broadcast_alike():
    add = count_traces(lambda x, y: x + y)
    for a, b, count in [
        (3, 3, 1),
        (1, 1, 1),
        (0, 0, 1),
        (1, 4, 2),
        (1, 0, 2),
        (4, 1, 3),
        (9, 9, 3),
    ]:
        found = add(np.arange(a), y=np.arange(b))
        np.testing.assert_array_equal(found, np.arange(a) + np.arange(b))
        assert add.count == count
    with pytest.raises(ValueError, match="do not broadcast: 2 and 3"):
        add(np.arange(2), np.arange(3))


def test_sizes_that_depend_on_data_broadcast_too():
    @segops.jit
    def add(at, values, other):
        first, second = segops.sparse_split(0, at, values, [2], 2)[1]
        return first + second, first + other

    found = add(np.array([[0], [1], [1]]), np.array([1, 2, 3]), np.array([10, 20, 30]))
    assert [each.tolist() for each in found] == [[3, 4], [11, 21, 31]]
    with pytest.raises(ValueError, match="do not broadcast"):
        add(np.array([[0], [0], [1]]), np.array([1, 2, 3]), np.array([10, 20, 30]))


def test_padded_lengths_stop_being_compiled_in(caplog):
    double = count_traces(lambda x: x * 2)
    with caplog.at_level(logging.INFO, "segops"):
        for length in range(2, 30):
            assert double(np.ones((2, length))).tolist() == [[2] * length] * 2
    assert double.count == 5
    assert "varies in dimension 1" in caplog.text


def test_python_may_branch_and_loop_on_sizes():
    @segops.jit
    def repeat(x, times):
        for _ in range(times):
            x = x * 2
        return x if x.shape[0] > 2 else -x / float(x.shape[0])

    for length, times, expected in [(3, 1, 2), (3, 2, 4), (2, 2, -2), (1, 2, -4), (5, 1, 2)]:
        assert repeat(np.ones(length), times).tolist() == [expected] * length


def test_a_number_must_fit_the_integers_that_it_meets():
    add, small = segops.jit(lambda x, n: x + n), np.array([1], "u1")
    assert add(small, 254).tolist() == [255]
    for number in (256, -1):
        with pytest.raises(OverflowError, match="out of bounds for uint8"):
            add(small, number)
    with pytest.raises(OverflowError, match="out of bounds for uint8"):
        segops.jit(lambda x: x + 256)(small)
    clamp = segops.jit(lambda a: np.minimum(a, a.shape[0] - 1))
    assert clamp(np.full(3, 9, "i2")).tolist() == [2, 2, 2]
    with pytest.raises(OverflowError, match="39999 out of bounds for int16"):
        clamp(np.zeros(40_000, "i2"))


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x, n: x[n], IndexError, "index 7 is out of bounds for axis 0 with size 2"),
        (lambda x, n: x[np.array([-3]) * (n > 1)], ValueError, "-3"),
        (lambda x, n: x.reshape(n, -1), ValueError, "changes the number of elements"),
        (lambda x, n: x.reshape((7 - n) // 3, -1), ValueError, "beside a size of 0"),
        (lambda x, n: x[n:].max(0), ValueError, "maximum of no elements"),
        (lambda x, n: x[:, : n + 1] @ x, ValueError, "inner sizes of a product differ: 3 and 2"),
        (lambda x, n: x.sum(n), np.exceptions.AxisError, "axis 7"),
    ],
)
def test_a_later_call_is_checked_like_the_first(function, error, message):
    jitted = segops.jit(function)
    np.testing.assert_array_equal(jitted(X, 1), function(X, 1))
    with pytest.raises(error, match=message):
        jitted(X, 7)


def test_the_sparse_and_string_ops():
    @segops.jit
    def both(words, tokens, at, shape):
        _, values, _ = segops.sparse_split(-1, at, tokens, shape, 2)
        counts = segops.sparse_bincount(at, tokens, shape, words.shape[0])
        joined = segops.unsorted_segment_join(segops.gather(words, tokens), tokens, 2, "+")
        return counts, values[1], joined

    at = np.array([[0, 0], [0, 1], [1, 1]])
    found = both(np.array(["a", "b"]), np.array([1, 0, 1]), at, np.array([2, 2]))
    assert [each.tolist() for each in found] == [[[1, 1], [0, 1]], [0, 1], ["a", "b+b"]]


def test_results_share_memory_only_if_they_are_one_array():
    x = np.ones(3)
    first, second, same = segops.jit(lambda p: (p * 0, p * 0, p))(x)
    assert not any(np.shares_memory(*each) for each in [(first, second), (same, x)])

    @segops.jit
    def update(x):
        other = segops.scatter_add(x.copy(), [0], 5)
        view = x[1:]
        return other, segops.scatter_add(x, [1], 7), view

    other, updated, view = update(x)
    assert updated is x
    assert [other.tolist(), x.tolist(), view.tolist()] == [[6, 1, 1], [1, 8, 1], [8, 1]]
    segops.jit(lambda x: segops.scatter_add(x.copy(), [0], 5))(x)
    assert x.tolist() == [1, 8, 1]


def test_arithmetic_in_place_on_a_result():
    def accumulate(x):
        total = alias = x * 2
        total += 1
        flat = (x + 1).reshape(-1)
        flat *= flat
        return alias, flat

    assert_as_numpy(accumulate, X)


@segops.jit
def scale(x, factor=2):
    return x * factor


class Scaler:
    def __init__(self, factor):
        self.factor = factor

    @segops.jit
    def apply(self, x):
        return scale(x, self.factor)


def test_methods_partials_and_structures():
    assert [Scaler(n).apply(X[0]).tolist() for n in (2, 3)] == [[2, 4, 6], [3, 6, 9]]
    assert segops.jit(functools.partial(np.multiply, 3))(X[0]).tolist() == [3, 6, 9]

    @segops.jit
    def combine(pair, bias, *, how, then):
        total = getattr(np, how)(pair.first, pair.second["x"])
        return Pair(then(total if bias is None else total + bias), {"none": None})

    pair = Pair(X[0], {"x": X[1]})
    assert combine(pair, None, how="add", then=np.negative).first.tolist() == [-5, -7, -9]
    found = combine(pair, 1.0, how="multiply", then=abs)
    assert (type(found), found.first.tolist(), found.second) == (Pair, [5, 11, 19], {"none": None})
    with pytest.raises(TypeError, match="argument #0 must be an array, but is object"):
        scale(object())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_functions_and_modules_can_be_copied(clone):
    scale(X)
    module = segops.compile(scale.mlir(X))
    others = segops.jit(functools.partial(np.multiply, 2)), Scaler(2).apply, module.main
    for function in [clone(clone(scale)), clone(module).main, *map(clone, others)]:
        np.testing.assert_array_equal(function(X), X * 2)


def test_it_shows_its_mlir():
    text = segops.jit(lambda x, rows: segops.gather(x, rows) * 2).mlir(X, np.arange(2))
    assert "segops.gather" in text
    assert "segops_internal" not in text
    assert segops.compile(text).main(X, np.array([1])).tolist() == [[8, 10, 12]]


def update_in_place(x):
    x += 1


def use_what_a_view_changed(x):
    y = x + 1
    view = y[0]
    view += 1
    return y


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (lambda x: np.spacing(x), "numpy.spacing"),
        (lambda x: np.sort(x), "numpy.sort"),
        (lambda x: np.add.reduce(x), "numpy.add.reduce"),
        (lambda x: np.exp(x, out=x), "numpy.exp with out="),
        (lambda x: x.cumsum(), ".cumsum"),
        (lambda x: x.astype(int) ** IDS[1], "** of two integers"),
        (lambda x: x[x > 0], "indexing by a mask"),
        (lambda x: x[IDS, IDS], "indexing by more than one array"),
        (lambda x: X[x.astype(int)], "conversion to a NumPy array"),
        (lambda x: x if x else -x, "a branch"),
        (lambda x: segops.scatter_add(X, [0], x[:1]), "an update in place of a ref"),
        (lambda x: segops.scatter_add(x[1:], [0], 1), "an update in place of a view"),
        (update_in_place, "arithmetic in place"),
    ],
)
def test_anything_else_is_named_with_its_line(function, name):
    line = function.__code__.co_firstlineno + (function is update_in_place)
    pattern = f"cannot trace {re.escape(name)}.*\n  at {re.escape(__file__)}:{line}: "
    with pytest.raises(TypeError, match=pattern):
        segops.jit(function)(X)


def test_no_stale_value_is_used_in_silence():
    with pytest.raises(TypeError, match="after a view of it was changed"):
        segops.jit(use_what_a_view_changed)(X)
    escaped = []
    segops.jit(escaped.append)(X)
    for use in (lambda: escaped[0] + 1, lambda: segops.gather(escaped[0], [0])):
        with pytest.raises(TypeError, match="outside the call that made it"):
            use()
