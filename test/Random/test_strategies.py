"""Every tuned strategy against the portable lowering, on seeded random input."""

import re

import numpy as np
import pytest

from support import inputs
from support.harness import TOLERANCE, Call, Staged, deviation

WHOLE = r": \d+ buckets, 0 of them in pieces"
HOT = r": \d+ buckets, [1-9]\d* of them in pieces"

# Name: the trace that two threads give, then items, keys, row and order of keys.
STRATEGIES = {
    "small": (r"small: .* 1 tasks", 300, 200, (5,), "uniform"),
    "few-keys": ("few keys" + HOT, 300_001, 97, (), "uniform"),
    "crowded-keys": ("crowded keys" + HOT, 300_001, 397, (), "sorted"),
    "crowded-keys-pairs": ("crowded keys" + HOT, 300_003, 1001, (2,), "hot"),
    "few-keys-wide": ("few keys" + HOT, 30_001, 37, (3, 7), "zipf"),
    "sorted": ("sorted" + WHOLE, 100_003, 200_003, (), "sorted"),
    "sorted-wide": ("sorted" + WHOLE, 20_011, 30_011, (33,), "sorted"),
    "sorted-hot": ("sorted" + HOT, 60_013, 20_011, (33,), "hot-sorted"),
    "wide-rows": ("wide rows" + WHOLE, 20_011, 30_011, (33,), "uniform"),
    "wide-rows-hot": ("wide rows" + HOT, 60_013, 20_011, (33,), "hot"),
    "many-keys": ("many keys" + WHOLE, 100_003, 200_003, (2,), "uniform"),
    "many-keys-hot": ("many keys" + HOT, 400_009, 300_007, (), "hot"),
}


@pytest.fixture
def compare(runner, tmp_path):
    def compare(call, trace=None, exact=False):
        staged = Staged(runner, call, tmp_path)
        portable = staged.run("--lowering=portable")
        assert portable.status == 0, portable.stderr
        runs = [staged.run("--trace", f"--threads={count}") for count in (2, 1, 7)]
        for run in runs:
            assert run.status == 0, run.stderr
            assert " 0 blocks not released" in run.stderr
            size = sum(np.asarray(each).nbytes for each in (*call.operands, *run.results))
            assert run.figure(r"peak memory (\d+)") <= 3 * size + 2**20
            assert [r.tobytes() for r in run.results] == [r.tobytes() for r in runs[0].results]
        assert trace is None or re.search(trace, runs[0].stderr), runs[0].stderr
        for found, expected in zip(runs[0].results, portable.results, strict=True):
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            tolerance = None if exact else TOLERANCE.get(expected.dtype.str[1:])
            if tolerance:
                assert deviation(found, expected) <= tolerance
            else:
                assert found.tobytes() == expected.tobytes()
        return runs[0]

    return compare


@pytest.mark.parametrize("name", STRATEGIES)
def test_sqrt_n(compare, rng, name):
    trace, count, bound, row, order = STRATEGIES[name]
    call = inputs.sqrt_n(rng, count, bound, row, order, "f4")
    data, ids, _ = call.operands
    dropped = rng.random(count) < 0.005
    ids[dropped], data[dropped] = -3, np.nan
    compare(call, trace)


@pytest.mark.parametrize("name", STRATEGIES)
def test_scatter_min(compare, rng, name):
    trace, count, bound, row, order = STRATEGIES[name]
    call = inputs.scatter_min(rng, count, bound, row, order, "f4")
    # With no negative values, zeros of both signs decide many of the minima.
    for array in call.operands[::2]:
        np.abs(array, out=array)
        for special in (np.nan, np.inf, 0.0, -0.0, 1e-42):
            array[rng.random(array.shape) < 0.02] = special
    compare(call, trace, exact=True)


@pytest.mark.parametrize("op", ["unsorted_segment_min", "unsorted_segment_max"])
@pytest.mark.parametrize("name", ["few-keys", "crowded-keys", "sorted", "many-keys-hot"])
def test_extremes_of_single_floats_keep_nan_and_the_last_zero(compare, rng, name, op):
    trace, count, bound, row, order = STRATEGIES[name]
    data, ids, _ = inputs.sqrt_n(rng, count, bound, row, order, "f4").operands
    data = np.abs(data) * (1 if op.endswith("min") else -1)
    for special, share in (np.nan, 0.0003), (0.0, 0.1), (-0.0, 0.1):
        data[rng.random(count) < share] = special
    compare(Call(op, (data, ids, bound)), trace, exact=True)


@pytest.mark.parametrize("dtype", ["f2", "V2", "f8", "c8", "c16"])
@pytest.mark.parametrize("name", ["few-keys", "crowded-keys", "wide-rows-hot", "many-keys"])
def test_sqrt_n_types(compare, rng, name, dtype):
    compare(inputs.sqrt_n(rng, *STRATEGIES[name][1:], dtype), STRATEGIES[name][0])


@pytest.mark.parametrize("dtype", ["f2", "V2", "f8", "i1", "u2", "i8", "u8"])
@pytest.mark.parametrize("name", ["few-keys", "wide-rows-hot"])
def test_scatter_min_types(compare, rng, name, dtype):
    compare(inputs.scatter_min(rng, *STRATEGIES[name][1:], dtype), exact=True)


@pytest.mark.parametrize("dtype", ["V2", "c8", "c16"])
@pytest.mark.parametrize("is_static", [True, False])
def test_vectors_of_other_types_cover_the_row(compare, rng, dtype, is_static):
    call = inputs.sqrt_n(rng, 9001, 101, (31,), "uniform", dtype)
    call.static_width = is_static
    compare(call)


@pytest.mark.parametrize("make", [inputs.sqrt_n, inputs.scatter_min])
@pytest.mark.parametrize("width", [1, 9, 1000])
def test_dynamic_width(compare, rng, make, width):
    """Too few items, or rows too wide, for a kernel of their own width."""
    count = min(600_000 // (width + 4), 2**16 - 1)
    call = make(rng, count, count * 2, (width,), "zipf", "f4")
    call.static_width = False
    compare(call, "wide rows")


@pytest.mark.parametrize("make", [inputs.sqrt_n, inputs.scatter_min])
@pytest.mark.parametrize("width", [1, 3, 256])
def test_many_narrow_rows_get_a_kernel_for_their_width(compare, rng, make, width):
    call = make(rng, 2**16, 200_003 // width, (width,), "uniform", "f4")
    call.static_width = False
    compare(call, "many keys" if width < 12 else "wide rows")


@pytest.mark.parametrize("order", ["uniform", "hot"])
def test_staged_updates(compare, rng, order):
    ref, indices, _ = inputs.scatter_min(rng, 300_007, 900_001, (), order, "f2").operands
    updates = rng.integers(-1, 2, len(indices)).astype("f2")
    compare(
        Call("scatter_add", (ref, indices, updates)),
        "sparse updates" + (HOT if order == "hot" else WHOLE),
    )


@pytest.mark.parametrize("make", [inputs.sqrt_n, inputs.scatter_min])
@pytest.mark.parametrize("width", [3, 16, 23, 256, 277])
@pytest.mark.parametrize("bound", [11, 9001])
def test_every_remainder_of_a_row(compare, rng, make, width, bound):
    compare(make(rng, 12_007, bound, (width,), "uniform", "f4"))


@pytest.mark.parametrize("row", [(), (33,)])
@pytest.mark.parametrize("distance", [1, 40, 30_000])
def test_a_few_keys_out_of_order(compare, rng, row, distance):
    """Samples miss them, so a task or the whole kernel has to start again."""
    call = inputs.sqrt_n(rng, 100_003, 20_011 if row else 200_003, row, "sorted", "f4")
    ids = call.operands[1]
    for at in (1012, 50_023):
        ids[at], ids[at + distance] = ids[at + distance] + 1, ids[at]
    run = compare(call, "sorted")
    assert (run.stderr.count(" buckets, ") == 2) == (distance == 30_000)


@pytest.mark.parametrize("row", [(), (33,)])
def test_long_stretches_of_dropped_items(compare, runner, tmp_path, rng, row):
    call = inputs.sqrt_n(rng, 100_003, 20_011 if row else 200_003, row, "sorted", "f4")
    for stretch in (slice(0, 9000), slice(40_000, 60_000), slice(-7000, None)):
        call.operands[1][stretch] = -1
    compare(call, "sorted")
    call.operands[1][50_000] = call.operands[2]
    run = Staged(runner, call, tmp_path).run()
    assert (run.status, "is not below num_segments" in run.stderr) == (1, True)


@pytest.mark.parametrize("bound", [3000, 30_011])
@pytest.mark.parametrize("pattern", ["dropped", "strided", "runs", "sorted and dropped"])
def test_patterns_that_would_stall_a_table(compare, rng, pattern, bound):
    call = inputs.sqrt_n(
        rng, 400_003, bound, (), "sorted" if "sorted" in pattern else "uniform", "f4"
    )
    data, ids, _ = call.operands
    if "dropped" in pattern:
        dropped = rng.random(len(ids)) < 0.5
        ids[dropped], data[dropped] = -1, np.nan
    else:
        ids[:] = ids // 1024 * 1024 + 5 if pattern == "strided" else ids.repeat(50)[: len(ids)]
    compare(call, "crowded keys")


@pytest.mark.parametrize("order", ["uniform", "hot"])
def test_lanes_keep_the_order_of_the_items(runner, tmp_path, rng, order):
    """The last update of a row wins, whether the lanes share a table or not."""
    indices, updates = inputs.keys(rng, 100_003, 301, order), np.arange(100_003, dtype="f4")
    call = Call("scatter_update", (np.full(301, -1, "f4"), indices, updates))
    run = Staged(runner, call, tmp_path).run("--strategy=crowded-keys", "--trace")
    expected = np.full(301, -1, "f4")
    np.maximum.at(expected, indices, updates)
    assert "crowded keys" in run.stderr
    assert run.results[0].tolist() == expected.tolist()


@pytest.mark.parametrize(("count", "trace"), [(5000, "small"), (12_000, "wide rows")])
def test_few_updates_do_not_copy_ref(compare, rng, count, trace):
    call = inputs.scatter_min(rng, count, 300_000, (3, 7), "uniform", "f4")
    run = compare(call, trace, exact=True)
    assert run.figure(r"peak memory (\d+)") < call.operands[0].nbytes / 100


def test_scalar_update(compare, rng):
    ref, indices, _ = inputs.scatter_min(rng, 50_000, 80_000, (4,), "uniform", "i4").operands
    compare(Call("scatter_min", (ref, indices, np.array(7, np.int32))), "many keys")


@pytest.mark.parametrize("mode", ["counts", "weights", "binary"])
@pytest.mark.parametrize(
    ("trace", "bound", "batches", "dtype"),
    [("crowded keys", 300, 0, "f4"), ("many keys", 900_001, 0, "i4"), ("sorted", 1000, 700, "f8")],
)
def test_bincount(compare, rng, trace, bound, batches, dtype, mode):
    call = inputs.bincount_with_outliers(rng, 200_003, bound, batches, dtype, mode)
    compare(call, trace, exact=mode != "weights")


@pytest.mark.parametrize(
    ("shape", "dim", "ways", "dtype"),
    [
        ([1003, 77], 0, 8, "f4"),
        ([1003, 77], 1, 77, "?"),
        ([5, 2**62 + 11, 3], 1, 7, "c16"),
        ([2**63 - 1, 2], 0, 1, "i4"),
        ([1023, 2], 0, 64, "i4"),
        ([50] * 9, 8, 3, "u1"),
        ([10**6], 0, 3, "S"),
    ],
)
def test_split(compare, rng, shape, dim, ways, dtype):
    call = inputs.split(rng, 100_003, shape, dim, ways, dtype)
    results = compare(call, exact=True).results
    # Both lowerings share the search for a coordinate's slice, so NumPy checks that.
    _, indices, values, _ = call.operands
    start = 0
    for way in range(ways):
        width = shape[dim] // ways + (way < shape[dim] % ways)
        inside = (indices[:, dim] >= start) & (indices[:, dim] < start + width)
        expected = indices[inside]
        expected[:, dim] -= start
        assert np.array_equal(results[way], expected)
        assert np.array_equal(results[ways + way], values[inside])
        assert results[2 * ways + way][dim] == width
        start += width


@pytest.mark.parametrize(
    ("count", "bound", "row", "order", "longest", "separator"),
    [
        (100_003, 5003, (), "uniform", 12, " "),
        (100_003, 5003, (), "sorted", 40, ""),
        (100_003, 7, (), "hot", 3, ", and then, at some length, "),
        (50_021, 400_009, (), "uniform", 17, "--"),
        (90_001, 50_021, (), "uniform", 40, "+"),
        (20_011, 1009, (2, 3), "uniform", 20, ":"),
    ],
)
def test_join(compare, rng, count, bound, row, order, longest, separator):
    words, ids = inputs.words(rng, (count, *row), 0, longest), inputs.keys(rng, count, bound, order)
    call = Call("unsorted_segment_join", (words, ids, bound), {"separator": f'"{separator}"'})
    (joined,) = compare(call).results
    # Both lowerings share the order of the pieces, so Python checks that.
    for segment in (0, ids[0], ids[-1], bound - 1):
        columns = words[ids == segment].reshape(-1, joined[0].size).T
        expected = [separator.encode().join(column) for column in columns]
        assert joined[segment : segment + 1].ravel().tolist() == expected


def test_join_of_a_hot_bucket(compare, rng):
    words, ids = inputs.words(rng, (90_001,), 0, 3), inputs.keys(rng, 90_001, 50_021, "uniform")
    ids[rng.random(len(ids)) < 0.9] %= 900
    compare(Call("unsorted_segment_join", (words, ids, 50_021), {"separator": '"+"'}))


@pytest.mark.parametrize("make", [inputs.sqrt_n, inputs.scatter_min])
@pytest.mark.parametrize("name", ["few-keys", "crowded-keys", "sorted", "wide-rows"])
def test_the_first_bad_item_gives_the_error(runner, tmp_path, rng, make, name):
    _, count, bound, row, order = STRATEGIES[name]
    call = make(rng, count, bound, row, order, "f4")
    first = count // 2 - 1
    call.operands[1][first:] = bound + np.arange(count - first) + 1000
    staged = Staged(runner, call, tmp_path)
    for flag in ("--lowering=portable", "--threads=1", "--threads=7"):
        run = staged.run(flag)
        assert run.status == 1
        assert re.search(rf"call.mlir:2:\d+: error: .* {bound + 1000} is not", run.stderr)
    assert not staged.outputs[0].exists()


def test_one_key_out_of_place_among_runs_costs_no_second_pass(compare, rng):
    call = inputs.sqrt_n(rng, 1_500_007, 150_001, (), "sorted", "f4")
    call.operands[1][700_000] = 0
    assert compare(call, "crowded keys").stderr.count(" buckets, ") == 1


def test_the_tables_of_a_variance_take_no_more_than_a_sort(run, rng):
    few, many = (
        run(inputs.reduction(rng, count, 4000, (48,), "var")).figure(r"peak memory (\d+)")
        for count in (20_000, 200_000)
    )
    assert many <= 12 * few


@pytest.mark.parametrize("width", [15, 31])
def test_every_remainder_of_a_dynamic_width(compare, rng, width):
    call = inputs.sqrt_n(rng, 9001, 101, (width,), "uniform", "f4")
    call.static_width = False
    compare(call)
