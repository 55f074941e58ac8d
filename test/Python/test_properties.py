"""The five functions against reference.py, on good and bad input in many memory layouts."""

import os

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import reference
import segops

settings.register_profile(
    "segops", deadline=None, database=None, max_examples=100, report_multiple_bugs=False
)
settings.load_profile("segops")
seeded = seed(int(os.environ.get("SEGOPS_SEED", 0)))
BF16 = np.dtype(ml_dtypes.bfloat16)
LAYOUTS = st.sampled_from(
    [
        lambda a: a.copy(),
        lambda a: a.copy(order="F"),
        lambda a: np.flip(np.flip(a).copy())[...] if a.ndim else a.copy(),
        lambda a: np.stack([a, a], -1)[..., 0],
        lambda a: a.astype(a.dtype.newbyteorder() if a.dtype != BF16 else BF16),
    ]
)


def numbers(draw, shape, dtype, special=()):
    """Small whole numbers, whose sums are exact."""
    low = 0 if np.dtype(dtype).kind in "ub" else -4
    elements = st.sampled_from([*range(low, 5), *special])
    return draw(arrays(np.float64, shape, elements=elements)).astype(dtype)


def keys(draw, shape, bound, dtype=np.int64):
    """Now and then, some are just out of range."""
    slack = draw(st.sampled_from([0, 0, 0, 1]))
    low = 0 if np.dtype(dtype).kind == "u" else -slack
    return draw(arrays(dtype, shape, elements=st.integers(low, max(bound - 1, 0) + slack)))


def sizes(draw, rank):
    return tuple(draw(st.integers(0, 4)) for _ in range(rank))


def sparse(draw, rank):
    shape = np.array([draw(st.sampled_from([0, 1, 3, 4, 5, 9, 9])) for _ in range(rank)])
    count = draw(st.integers(0, 8))
    return np.stack([keys(draw, count, int(size)) for size in shape], 1), shape


def compare(draw, name, *operands, tolerance=0.0):
    laid_out = [draw(LAYOUTS)(x) if isinstance(x, np.ndarray) else x for x in operands]
    try:
        expected = getattr(reference, name)(*operands)
    except ValueError:
        with pytest.raises(ValueError):
            getattr(segops, name)(*laid_out)
        np.testing.assert_array_equal(as_plain(laid_out[0]), as_plain(operands[0]))
        return
    found = getattr(segops, name)(*laid_out)
    assert name != "scatter_min" or found is laid_out[0]
    is_split = name == "sparse_split"
    pairs = zip(sum(found, []), sum(expected, []), strict=True) if is_split else [(found, expected)]  # noqa: RUF017
    for lhs, rhs in pairs:
        assert (lhs.shape, lhs.dtype.name) == (rhs.shape, rhs.dtype.name)
        if tolerance:
            np.testing.assert_allclose(as_plain(lhs), as_plain(rhs), rtol=tolerance)
        else:
            np.testing.assert_array_equal(as_plain(lhs), as_plain(rhs))


def as_plain(array):
    return array.astype(np.float32) if np.asarray(array).dtype == BF16 else array


@pytest.mark.parametrize(
    ("dtype", "ids_dtype", "rank", "row", "tolerance"),
    [
        ("f4", "i4", 1, (), 1e-6),
        ("f8", "u1", 2, (3,), 1e-14),
        ("f2", "i8", 1, (2, 2), 1e-3),
        (BF16, "i2", 1, (0,), 1e-2),
        (BF16, "u8", 1, (5,), 1e-2),
        ("c8", "i1", 0, (3,), 1e-6),
    ],
)
@seeded
@given(data=st.data())
def test_sqrt_n(data, dtype, ids_dtype, rank, row, tolerance):
    shape, count = sizes(data.draw, rank), data.draw(st.integers(-1, 5))
    rows = numbers(data.draw, shape + row, dtype)
    ids = keys(data.draw, shape, count, ids_dtype)
    compare(data.draw, "unsorted_segment_sqrt_n", rows, ids, count, tolerance=tolerance)


@pytest.mark.parametrize(
    ("strings", "separator", "ids_dtype", "rank", "row"),
    [
        (st.text(max_size=4), "→", "i4", 1, ()),
        (st.binary(max_size=20), b'\0"\\\xff', "i8", 2, (2,)),
        (st.text(max_size=2), "", "i8", 0, (3,)),
    ],
)
@seeded
@given(data=st.data())
def test_join(data, strings, separator, ids_dtype, rank, row):
    shape, count = sizes(data.draw, rank), data.draw(st.integers(-1, 5))
    words = data.draw(arrays(object, shape + row, elements=strings))
    # With no strings, nothing shows that they would have been bytes.
    if not words.size:
        separator = ""
    ids = keys(data.draw, shape, count, ids_dtype)
    compare(data.draw, "unsorted_segment_join", words, ids, count, separator)


@pytest.mark.parametrize(
    ("dtype", "indices_dtype", "rank", "row"),
    [("f4", "i4", 1, (2,)), (BF16, "i8", 2, ()), ("u1", "i4", 0, (2, 3)), ("i8", "i8", 1, ())],
)
@seeded
@given(data=st.data())
def test_scatter_min(data, dtype, indices_dtype, rank, row):
    special = () if np.dtype(dtype).kind in "iu" else (np.nan, np.inf, -np.inf)
    shape, count = sizes(data.draw, rank), data.draw(st.integers(0, 4))
    ref = numbers(data.draw, (count, *row), dtype, special)
    updates = numbers(data.draw, data.draw(st.sampled_from([shape + row, ()])), dtype, special)
    compare(data.draw, "scatter_min", ref, keys(data.draw, shape, count, indices_dtype), updates)


@pytest.mark.parametrize(
    ("dtype", "rank", "binary"), [("i4", 1, False), ("f8", 2, False), ("f4", 3, True)]
)
@seeded
@given(data=st.data())
def test_bincount(data, dtype, rank, binary):
    (indices, shape), size = sparse(data.draw, rank), data.draw(st.integers(-1, 5))
    values = numbers(data.draw, len(indices), "i4")
    weights = numbers(data.draw, data.draw(st.sampled_from([0, 1, *[len(values)] * 4])), dtype)
    compare(data.draw, "sparse_bincount", indices, values, shape, size, weights, binary)


@pytest.mark.parametrize(("dtype", "rank", "ways"), [("?", 1, 1), (BF16, 2, 3), ("c16", 3, 2)])
@seeded
@given(data=st.data())
def test_split(data, dtype, rank, ways):
    indices, shape = sparse(data.draw, rank)
    dim, values = data.draw(st.integers(-rank - 1, rank)), numbers(data.draw, len(indices), dtype)
    compare(data.draw, "sparse_split", dim, indices, values, shape, ways)
