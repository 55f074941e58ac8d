"""Dask's arrays, against the same call on one machine."""

import os
import signal
import time

import dask
import dask.array as da
import distributed
import numpy as np
import pytest

import segops
from support import inputs


@pytest.fixture
def cut(rng):
    """Cuts an array at random, with some chunks empty."""

    def cut_axis(size):
        return tuple(
            np.diff([0, *np.sort(rng.integers(0, size + 1, rng.integers(7))), size]).tolist()
        )

    def cut(array):
        chunks = tuple(map(cut_axis, array.shape))
        # Dask itself cannot reshape empty chunks.
        if array.ndim > 2:
            chunks = tuple(tuple(filter(None, each)) for each in chunks)
        return da.from_array(array, chunks)

    with dask.config.set(scheduler="synchronous"):
        yield cut


def assert_same(lazy, expected, tolerance=0):
    found = lazy.compute()
    assert (lazy.dtype, found.dtype, found.shape) == (expected.dtype,) * 2 + (expected.shape,)
    if tolerance:
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("name", "dtype", "tolerance"),
    [
        ("sqrt_n", "f4", 1e-5),
        ("mean", "f2", 1e-3),
        ("mean", "i1", 0),
        ("mean", "i8", 0),
        ("mean", "u8", 0),
        ("sum", "c8", 1e-5),
        ("sum", "i1", 0),
        ("prod", "i4", 0),
        ("min", "f2", 0),
        ("max", "f4", 0),
        ("max", "u1", 0),
    ],
)
def test_reductions(cut, rng, name, dtype, tolerance):
    reduce = getattr(segops, f"unsorted_segment_{name}")
    for _ in range(8):
        data, ids = inputs.numbers(rng, (40, 3), dtype), rng.integers(-1, 20, 40)
        if dtype[0] == "f":
            data[:6, 0] = np.inf, -np.inf, np.nan, np.inf, -np.inf, 0
        assert_same(reduce(cut(data), cut(ids), 22), reduce(data, ids, 22), tolerance)


def test_ids_of_any_rank_and_kind(cut, rng):
    data, ids = rng.integers(0, 9, (6, 5, 3)), rng.integers(0, 4, (6, 5))
    for own in (ids, ids[:, 0].tolist(), 2):
        assert_same(
            segops.unsorted_segment_sum(cut(data), own, 4),
            segops.unsorted_segment_sum(data, own, 4),
        )
    # Filtering leaves chunks of unknown length.
    lazy = da.from_array(ids.ravel(), 7)
    kept = ids[ids > 0]
    found = segops.unsorted_segment_sum(lazy[lazy > 0] * 2, lazy[lazy > 0], 4)
    assert_same(found, segops.unsorted_segment_sum(kept * 2, kept, 4))


@pytest.mark.parametrize("kind", ["S", "U", "T", "O"])
@pytest.mark.parametrize("row", [(), (2,)])
def test_join(cut, rng, kind, row):
    for _ in range(5):
        words = (
            inputs.words(rng, (30, *row), 0, 1).astype("S" if kind in "SO" else "U").astype(kind)
        )
        ids = rng.integers(0, 8, 30)
        expected = segops.unsorted_segment_join(words, ids, 10, "-")
        found = segops.unsorted_segment_join(cut(words), cut(ids), 10, "-")
        assert_same(found, expected if kind == "T" else expected.astype(object))


@pytest.mark.parametrize(
    ("name", "dtype"), [("min", "f4"), ("min", "i8"), ("max", "u1"), ("add", "i4")]
)
def test_scatters_return_a_new_array(cut, rng, name, dtype):
    scatter = getattr(segops, f"scatter_{name}")
    for _ in range(5):
        ref, indices, updates = inputs.scatter_min(rng, 40, 25, (3,), "uniform", dtype).operands
        if dtype == "f4":
            ref[::4, 0] = updates[::3, 1] = np.nan
        before = ref.copy()
        assert_same(
            scatter(cut(ref), cut(indices), cut(updates)), scatter(ref.copy(), indices, updates)
        )
        assert_same(scatter(ref, cut(indices), 1), scatter(ref.copy(), indices, 1))
        np.testing.assert_array_equal(ref, before)


def test_halves_round_once():
    """Above 2,048, float16 has only even numbers."""
    indices = da.zeros(30, chunks=1, dtype=int)
    added = segops.scatter_add(np.full(1, 2048, "f2"), indices, da.full(30, 0.3, dtype="f2"))
    assert_same(added, np.array([2058], "f2"))


@pytest.mark.parametrize("batches", [0, 3])
@pytest.mark.parametrize("mode", ["counts", "float counts", "weights", "binary"])
def test_bincount(cut, rng, batches, mode):
    call = inputs.bincount(rng, 50, 9, batches, "uniform", "f8", mode in ("weights", "binary"))
    indices, values, shape, _, weights = call.operands
    given = [None if mode == "counts" else weights, mode == "binary"]
    expected = segops.sparse_bincount(indices, values, shape, 7, *given)
    found = segops.sparse_bincount(cut(indices), cut(values), cut(shape), 7, *given)
    assert_same(found, expected, 1e-12)


@pytest.mark.parametrize("dtype", ["f4", "S"])
def test_split(cut, rng, dtype):
    _, indices, values, shape = inputs.split(rng, 50, [7, 9], 1, 3, dtype).operands
    expected = segops.sparse_split(-1, indices, values, shape, 3)
    found = dask.compute(*segops.sparse_split(-1, cut(indices), cut(values), shape, 3))
    assert [[a.tolist() for a in part] for part in found] == [
        [a.tolist() for a in part] for part in expected
    ]


def test_it_is_lazy_but_for_types_and_shapes(cut):
    ids = cut(np.array([0, 7]))
    for lazy in (
        segops.unsorted_segment_sum([1, 2], ids, 2),
        segops.unsorted_segment_join(["a", "b"], ids, 2),
        segops.scatter_min(np.zeros(2), ids, 1),
    ):
        with pytest.raises(ValueError, match=" 7 is not"):
            lazy.compute()
    with pytest.raises(TypeError, match="data must hold"):
        segops.unsorted_segment_sqrt_n(ids, ids, 2)
    with pytest.raises(ValueError, match=r"has \d rows, but another operand has \d"):
        segops.unsorted_segment_sum([1, 2, 3], ids, 2)


MEMORY_LIMIT, CHUNK, NUM_CHUNKS, WIDTH, KEYS = 700e6, 50_000, 160, 64, 1000


def count_reduced(scheduler):
    group = scheduler.task_prefixes.get("start")
    return group.state_counts["memory"] if group else 0


def test_a_cluster_with_too_little_memory_and_a_death():
    """The rows are 2 GB, which is more than both workers have."""
    ids = da.arange(CHUNK * NUM_CHUNKS, chunks=CHUNK) % KEYS
    data = da.ones((len(ids), WIDTH), chunks=(CHUNK, -1), dtype="f4") * ids[:, None].astype("f4")
    assert data.nbytes > 2 * MEMORY_LIMIT
    jobs = [
        segops.unsorted_segment_mean(data, ids, KEYS),
        segops.scatter_min(da.full((KEYS, WIDTH), 500, chunks=(600, -1), dtype="f4"), ids, data),
        segops.sparse_bincount(ids[:, None], ids, [KEYS], KEYS),
    ]
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": MEMORY_LIMIT}
    with (
        distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        first = client.run(os.getpid)
        futures = client.compute(jobs)
        deadline = time.monotonic() + 200
        while count_reduced(cluster.scheduler) < NUM_CHUNKS // 4:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert not all(each.done() for each in futures)
        victim = min(first.values())
        os.kill(victim, signal.SIGKILL)
        mean, least, counts = (each.result(timeout=200) for each in futures)
        assert victim not in client.run(os.getpid).values()
    rows = np.broadcast_to(np.arange(KEYS, dtype="f4")[:, None], (KEYS, WIDTH))
    np.testing.assert_array_equal(mean, rows)
    np.testing.assert_array_equal(least, rows.clip(max=500))
    assert (counts == CHUNK * NUM_CHUNKS // KEYS).all()


def test_an_empty_array_in_two_chunks():
    data, ids = da.ones((0, 2), chunks=((0, 0), (2,))), da.zeros(0, dtype=int, chunks=((0, 0),))
    for own in ids, np.zeros(0, int), da.zeros(0, dtype=int, chunks=((0, 0, 0),)):
        assert segops.unsorted_segment_sum(data, own, 1).compute().tolist() == [[0, 0]]
        assert segops.unsorted_segment_softmax(data, own, 1).compute().shape == (0, 2)
        assert segops.scatter_add(da.ones((1, 2)), own, data).compute().tolist() == [[1, 1]]


def test_the_last_update_wins_across_chunks():
    ids, updates = da.from_array([1, 0, 1, 1], chunks=1), da.arange(4, chunks=1)
    found = segops.scatter_update(da.full(3, 9, chunks=2), ids, updates)
    assert found.compute().tolist() == [1, 3, 9]


def test_arrays_with_query_planning(python):
    code = """
        import dask.array as da, segops
        data, ids = da.arange(4.0, chunks=3), da.arange(4, chunks=2) % 2
        print(
            segops.unsorted_segment_sum(data[:, None], ids, 2).compute().tolist(),
            segops.unsorted_segment_max(data[None], [0, 1, 0, 1], 2, axis=1).compute().tolist(),
            segops.unsorted_segment_softmax(data * 0, ids, 2).compute().tolist(),
            segops.scatter_add(data, ids, 1).compute().tolist(),
        )"""
    expected = "[[2.0], [4.0]] [[2.0, 3.0]] [0.5, 0.5, 0.5, 0.5] [2.0, 3.0, 2.0, 3.0]\n"
    assert python(code, DASK_ARRAY__QUERY_PLANNING=True) == expected
