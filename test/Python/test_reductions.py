"""Every reduction with `axis`, `fill_value` and `Segments`, on each kind of array."""

import pickle

import dask.array as da
import numpy as np
import pytest
import torch

import segops
from segops import Segments

# Each reduces the rows of one segment, given their positions; and then what an empty one holds.
DEFINITIONS = {
    "sum": (lambda x, _: x.sum(0), 0),
    "mean": (lambda x, _: x.mean(0), 0),
    "sqrt_n": (lambda x, _: x.sum(0) / len(x) ** 0.5, 0),
    "prod": (lambda x, _: x.prod(0), 1),
    "min": (lambda x, _: x.min(0), np.finfo("f8").max),
    "max": (lambda x, _: x.max(0), np.finfo("f8").min),
    "argmin": (lambda x, at: at[x.argmin(0)], -1),
    "argmax": (lambda x, at: at[x.argmax(0)], -1),
    "var": (lambda x, _: x.var(0), 0),
    "logsumexp": (lambda x, _: np.log(np.exp(x).sum(0)), -np.inf),
}
KINDS = {
    "numpy": lambda x: x,
    "torch": torch.from_numpy,
    "dask": lambda x: da.from_array(x, chunks=2),
}


def reduce_plainly(name, rows, ids, count, fill_value):
    places = [np.flatnonzero(ids == each) for each in range(count)]
    if name == "softmax":
        result = np.zeros_like(rows)
        for at in places:
            result[at] = np.exp(rows[at]) / np.exp(rows[at]).sum(0)
        return result
    reduce, empty = DEFINITIONS[name]
    empty = np.full(rows.shape[1:], empty if fill_value is None else fill_value)
    return np.stack([reduce(rows[at], at) if len(at) else empty for at in places])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", [*DEFINITIONS, "softmax"])
def test_every_form(rng, name, kind):
    convert, reduce = KINDS[kind], getattr(segops, f"unsorted_segment_{name}")
    # Small integers tie.
    rows, ids = rng.integers(1, 4, (7, 2, 3)).astype("f8"), np.array([2, 0, -1, 2, 2, 0, 4])
    offsets = np.array([0, 0, 3, 3, 6, 7], "i4")
    forms = [
        (ids, [convert(ids), 5]),
        (ids, [Segments(convert(ids), 5)]),
        (np.repeat(range(5), np.diff(offsets)), [Segments.from_offsets(convert(offsets))]),
    ]
    for own, operands in forms:
        for axis, fill_value in (0, None), (-2, 7):
            options = {"axis": axis} | ({} if name == "softmax" else {"fill_value": fill_value})
            found = reduce(convert(np.moveaxis(rows, 0, axis)), *operands, **options)
            assert type(found) is type(convert(rows))
            expected = np.moveaxis(reduce_plainly(name, rows, own, 5, fill_value), 0, axis)
            np.testing.assert_allclose(np.asarray(found), expected, atol=1e-12, strict=True)


@pytest.mark.parametrize("kind", KINDS)
def test_ids_of_rank_two_along_an_axis(kind):
    data, ids = KINDS[kind](np.arange(12.0).reshape(3, 2, 2)), np.array([[1, 0], [1, -1]])
    for operands in (ids, 2), (Segments(ids, 2),):
        sums = segops.unsorted_segment_sum(data, *operands, axis=1)
        assert np.asarray(sums).tolist() == [[1, 2], [5, 10], [9, 18]]
        assert np.asarray(segops.unsorted_segment_argmax(data, *operands, axis=1))[0].tolist() == [
            1,
            2,
        ]
        assert np.asarray(segops.unsorted_segment_softmax(data, *operands, axis=1)).shape == (
            3,
            2,
            2,
        )


@pytest.mark.parametrize("kind", KINDS)
def test_hard_numbers(kind):
    def reduce(name, data, **options):
        ids = KINDS[kind](np.array([0, 0, 0, 1, 1]))
        function = getattr(segops, f"unsorted_segment_{name}")
        return np.asarray(function(KINDS[kind](np.array(data, "f4")), ids, 2, **options)).tolist()

    inf = np.inf
    assert reduce("var", [1e6, 1e6 + 1, 1e6 + 2, 5, 7], correction=2) == [2, 0]
    assert reduce("logsumexp", [1000, -inf, -inf, -inf, -inf]) == [1000, -inf]
    assert reduce("softmax", [1000, 1000, -inf, -inf, -inf]) == [0.5, 0.5, 0, 0, 0]
    assert reduce("argmin", [0, 1, np.nan, inf, inf]) == [2, 3]


@pytest.mark.parametrize("kind", ["numpy", "torch"])
def test_segments_are_safe_from_their_maker(kind):
    ids, offsets = KINDS[kind](np.array([1, 0, 1])), KINDS[kind](np.array([0, 1, 3]))
    groupings = Segments(ids, 2), Segments.from_offsets(offsets)
    for array in ids, offsets, groupings[0].order, *(each.offsets for each in groupings):
        array[:] = 10**9
    data = np.array([1.0, 2.0, 2.0])
    by_ids, by_offsets = pickle.loads(pickle.dumps(groupings))
    assert segops.unsorted_segment_sum(data, by_ids).tolist() == [2, 3]
    assert segops.unsorted_segment_softmax(data, by_ids)[1] == 1
    assert segops.unsorted_segment_sum(data, by_offsets).tolist() == [1, 4]
    assert (by_ids.num_segments, by_offsets.order) == (2, None)


def test_segments_of_strings_and_under_jit():
    words = np.array(["a", "b", "c"], object)
    for given in words, da.from_array(words, chunks=2):
        joined = segops.unsorted_segment_join(given, Segments([1, 0, 1], 2), separator="+")
        assert np.asarray(joined).tolist() == ["b", "a+c"]

    @segops.jit
    def normalize(x, ids, others):
        own = Segments(ids, others.num_segments)
        return segops.unsorted_segment_sum(x, own) / segops.unsorted_segment_max(x, others), own

    found, own = normalize(
        np.array([1.0, 2, 4]), np.array([1, 0, 1]), Segments.from_offsets([0, 1, 3])
    )
    assert (found.tolist(), own.order.tolist()) == ([2, 1.25], [1, 0, 2])


# Of a table, an edge list, a number for each edge, and a gather.
MESSAGES = {
    "a weight": lambda x, edges, w, take: take(x, edges[:, 0]) * w[:, None],
    "a function of it": lambda x, edges, w, take: take(x, edges[:, 0]) * np.exp(w)[:, None],
    "a mask": lambda x, edges, w, take: np.where((w > 0.5)[:, None], take(x, edges[:, 0]), 0),
    "a gathered weight": lambda x, edges, w, take: (
        take(x, edges[:, 0]) * (take(w, edges[:, 0]) * take(w, edges[:, 1]))[:, None]
    ),
    "gathered ids": lambda x, edges, w, take: take(x, take(edges[:, 1], edges[:, 0])),
}


@pytest.mark.parametrize("name", MESSAGES)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_weighted_gathers_by_segments(rng, name, dtype):
    """The sizes are such that the rows are taken in the order of the groups, by several tasks."""
    nodes, count, message = 8000, 40_000, MESSAGES[name]
    x, w = rng.random((nodes, 48), dtype), rng.random(count, dtype)
    edges, ids = rng.integers(nodes, size=(count, 2)), rng.integers(-100, nodes, count)
    expected = np.zeros(x.shape)
    np.add.at(expected, ids[ids >= 0], message(x, edges, w, lambda x, i: x[i])[ids >= 0])

    @segops.jit
    def pool(x, edges, w, groups):
        return segops.unsorted_segment_sum(message(x, edges, w, segops.gather), groups)

    groups = Segments(ids, nodes)
    np.testing.assert_allclose(pool(x, edges, w, groups), expected, rtol=1e-5)
    edges[count // 2, 0] = 2**40
    with pytest.raises(ValueError, match=str(2**40)):
        pool(x, edges, w, groups)


@pytest.mark.parametrize("keys", ["offsets", "sorted", "few", "many", "none"])
def test_weights_that_are_gathered_from_a_large_table(rng, keys):
    """Each strategy fetches those of later items, up to the last."""
    nodes, count = 8000, 40_000
    x, weights = rng.random((nodes, 48), "f4"), rng.random(300_000, "f4")
    rows, picks = rng.integers(nodes, size=count), rng.integers(len(weights), size=count)
    size = {"few": 20, "none": count}.get(keys, nodes)
    ids = np.arange(count) if keys == "none" else rng.integers(size, size=count)
    ids = np.sort(ids) if keys in ("offsets", "sorted") else ids
    grouped = Segments.from_offsets(Segments(ids, size).offsets)
    groups = [grouped] if keys == "offsets" else [ids, size]

    @segops.jit
    def pool(x, rows, weights, picks, *groups):
        messages = segops.gather(x, rows) * segops.gather(weights, picks)[:, None]
        return messages if keys == "none" else segops.unsorted_segment_sum(messages, *groups)

    expected = np.zeros((size, 48))
    np.add.at(expected, ids, x[rows] * weights[picks, None])
    np.testing.assert_allclose(pool(x, rows, weights, picks, *groups), expected, rtol=1e-5)


X = np.ones(3)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: segops.unsorted_segment_max(X.astype("f2"), [0] * 3, 2, fill_value=65520),
            ValueError,
            "fit in float16",
        ),
        (
            lambda: segops.unsorted_segment_max(X, [0] * 3, 2, fill_value=10**400),
            ValueError,
            "fit in float64",
        ),
        (
            lambda: segops.unsorted_segment_max([1], [0], 2, fill_value=np.inf),
            TypeError,
            "fit in int64",
        ),
        (lambda: Segments([0, 2], 2), ValueError, "segment id 2 is not below"),
        (lambda: Segments([0.5], 2), TypeError, "segment_ids must hold"),
        (lambda: Segments.from_offsets([]), ValueError, "offsets must start at 0"),
        (lambda: Segments.from_offsets([1, 3]), ValueError, "offset"),
        (lambda: Segments.from_offsets([0, 3, 2]), ValueError, "offset"),
        (lambda: Segments.from_offsets([0, -1]), ValueError, "offset"),
        (
            lambda: segops.unsorted_segment_sum(X, Segments.from_offsets([0, 2])),
            ValueError,
            "offset",
        ),
        (
            lambda: segops.unsorted_segment_sum(X, Segments([0, 0], 1)),
            ValueError,
            "shape of the data",
        ),
        (lambda: segops.unsorted_segment_sum(X, Segments([0] * 3, 1), 1), TypeError, "left out"),
        (
            lambda: segops.unsorted_segment_sum(X, [0] * 3),
            TypeError,
            "num_segments must be an integer",
        ),
        (lambda: segops.unsorted_segment_join(["a"], Segments([-1], 1)), ValueError, "order"),
        (
            lambda: segops.unsorted_segment_sum(X, [0] * 3, 1, axis=1),
            np.exceptions.AxisError,
            "axis 1",
        ),
        (lambda: segops.gather(X, [0], axis=-2), np.exceptions.AxisError, "axis -2"),
        (
            lambda: segops.unsorted_segment_max([1], [0], 2, fill_value=0.5),
            TypeError,
            "fit in int64",
        ),
        (
            lambda: segops.unsorted_segment_max(X.astype("u1"), [0] * 3, 2, fill_value=-1),
            ValueError,
            "fit",
        ),
        (
            lambda: segops.unsorted_segment_max(X, [0] * 3, 2, fill_value="0"),
            TypeError,
            "must be a number",
        ),
    ],
)
def test_what_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("dtype", "fill_value"),
    [
        ("u8", 2**64 - 1),
        ("i1", -128),
        ("f2", np.float32(np.nan)),
        ("f4", -0.0),
        ("f2", 65519),
        ("f4", -np.inf),
        ("c8", 1 - 2j),
    ],
)
def test_a_fill_value_keeps_its_bits(dtype, fill_value):
    found = segops.unsorted_segment_sum(
        np.ones(0, dtype), np.ones(0, int), 1, fill_value=fill_value
    )
    assert found.tobytes() == np.array([fill_value], dtype).tobytes()
