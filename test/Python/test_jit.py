"""What segops.jit traces, and what it refuses."""

import re

import numpy as np
import pytest

import segops

X = np.arange(1, 7, dtype="f4").reshape(2, 3)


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
        (lambda x: [x * x.shape[0] + X[1]], (X,)),
    ],
)
def test_arithmetic_is_numpy_s(function, arguments):
    found, expected = segops.jit(function)(*arguments), function(*arguments)
    assert type(found) is type(expected)
    pairs = (
        [(found, expected)] if isinstance(found, np.ndarray) else zip(found, expected, strict=True)
    )
    for a, b in pairs:
        np.testing.assert_allclose(a, b, rtol=2e-3 if a.itemsize == 2 else 1e-6, strict=True)


def test_one_trace_serves_all_sizes():
    traces = []

    @segops.jit
    def add(x, y):
        traces.append(x)
        return x + y

    for a, b in [(3, 3), (1, 4), (4, 1), (0, 1)]:
        np.testing.assert_array_equal(
            add(np.arange(a), y=np.arange(b)), np.arange(a) + np.arange(b)
        )
    with pytest.raises(ValueError, match="do not broadcast"):
        add(np.arange(2), np.arange(3))
    assert len(traces) == 1


def test_a_number_must_fit_the_integers_that_it_meets():
    add, small = segops.jit(lambda x, n: x + n), np.array([1], "u1")
    assert add(small, 254).tolist() == [255]
    for number in (256, -1):
        with pytest.raises(OverflowError, match="out of bounds for uint8"):
            add(small, number)
    with pytest.raises(OverflowError, match="out of bounds for uint8"):
        segops.jit(lambda x: x + 256)(small)


def test_the_sparse_and_string_ops():
    @segops.jit
    def both(words, tokens, at, shape):
        _, values, _ = segops.sparse_split(-1, at, tokens, shape, 2)
        counts = segops.sparse_bincount(at, tokens, shape, words.shape[0])
        return (
            counts,
            values[1],
            segops.unsorted_segment_join(segops.gather(words, tokens), tokens, 2, "+"),
        )

    at = np.array([[0, 0], [0, 1], [1, 1]])
    found = both(np.array(["a", "b"]), np.array([1, 0, 1]), at, np.array([2, 2]))
    assert [each.tolist() for each in found] == [[[1, 1], [0, 1]], [0, 1], ["a", "b+b"]]


def test_it_shows_its_mlir():
    text = segops.jit(lambda x, rows: segops.gather(x, rows) * 2).mlir(X, np.arange(2))
    assert "segops.gather" in text
    assert segops.compile(text).main(X, np.array([1])).tolist() == [[8, 10, 12]]


def test_tensors_stay_tensors():
    import torch

    found = segops.jit(lambda x: torch.sqrt(x) + 1)(torch.tensor([4.0, 9.0]))
    assert torch.equal(found, torch.tensor([3.0, 4.0]))


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (np.sin, "numpy.sin"),
        (np.sum, "numpy.sum"),
        (lambda x: x.sum(), ".sum"),
        (lambda x: x**2, "**"),
        (lambda x: x[0], "indexing"),
        (lambda x: x if x else -x, "a branch"),
        (lambda x: x > 0, "a comparison"),
    ],
)
def test_anything_else_is_named(function, name):
    with pytest.raises(TypeError, match="cannot trace " + re.escape(name)):
        segops.jit(lambda x: function(x))(X)
