"""Gathers and scatters: modes for indices out of range, overwriting, and index types."""

import numpy as np
import pytest

from support import inputs
from support.harness import Call, to_numbers

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def resolve(indices, count, mode):
    """The row that each index names, or -1 if it is dropped."""
    if mode == "wrap":
        return indices % count
    if mode == "clamp":
        return indices.clip(0, count - 1)
    return np.where((indices >= 0) & (indices < count), indices, -1)


def draw_indices(rng, count, mode):
    limit = count if mode == "wrap" else 3 * count
    indices = rng.integers(-limit, limit, 400)
    if mode != "wrap":
        indices[:2] = np.iinfo("i8").min, np.iinfo("i8").max
    return indices


@pytest.mark.parametrize("mode", ["wrap", "clamp", "drop"])
def test_gather_modes(run, rng, path, mode):
    table, indices = inputs.numbers(rng, (50, 3), "f4"), draw_indices(rng, 50, mode)
    attributes = {"mode": f'"{mode}"'} | ({"fill_value": "2.5 : f32"} if mode == "drop" else {})
    (found,) = run(Call("gather", (table, indices), attributes), *path).results
    rows = resolve(indices, 50, mode)
    assert np.array_equal(found, np.where(rows[:, None] < 0, 2.5, table[rows]))


@pytest.mark.parametrize("mode", ["wrap", "clamp", "drop"])
@pytest.mark.parametrize("op", ["add", "update"])
def test_scatter_modes(run, rng, path, op, mode):
    ref, updates = inputs.numbers(rng, (50, 3), "i4"), inputs.numbers(rng, (400, 3), "i4")
    indices = draw_indices(rng, 50, mode)
    call = Call(f"scatter_{op}", (ref, indices, updates), {"mode": f'"{mode}"'})
    (found,) = run(call, *path).results
    for row, update in zip(resolve(indices, 50, mode), updates, strict=True):
        if row >= 0:
            ref[row] = update + ref[row] * (op == "add")
    assert np.array_equal(found, ref)


@pytest.mark.parametrize(
    ("mode", "count", "index"), [("wrap", 5, -6), ("wrap", 5, 5), ("clamp", 0, 0)]
)
@pytest.mark.parametrize("op", ["gather", "scatter_update"])
def test_what_a_mode_cannot_mend(attempt, path, op, mode, count, index):
    operands = (np.ones(count, "f4"), np.array([index]), np.ones(1, "f4"))
    outcome = attempt(Call(op, operands[: 2 + (op != "gather")], {"mode": f'"{mode}"'}), *path)
    message = f"index {index} is not in [-5, 5)" if count else "has no rows"
    assert (outcome.status, message in outcome.stderr) == (1, True), outcome.stderr


@pytest.mark.parametrize(("row", "dtype"), [((), "c8"), ((19,), "f4"), ((2,), "?")])
@pytest.mark.parametrize(
    ("trace", "count", "bound"),
    [
        ("small", 300, 200),
        ("few keys", 100_003, 97),
        ("sparse updates", 300, 400_009),
        ("sparse updates", 100_003, 400_009),
    ],
)
def test_the_last_update_wins(run, rng, trace, count, bound, row, dtype):
    ref, updates = (inputs.numbers(rng, (size, *row), dtype) for size in (bound, count))
    indices = inputs.keys(rng, count, bound, "zipf")
    outcome = run(Call("scatter_update", (ref, indices, updates)), "--threads=2")
    assert f"remark: {trace}: " in outcome.stderr
    rows, from_end = np.unique(indices[::-1], return_index=True)
    ref[rows] = updates[::-1][from_end]
    assert np.array_equal(outcome.results[0], ref)


@pytest.mark.parametrize("strategy", ["small", "few-keys", "sorted", "many-keys", "sparse-updates"])
def test_a_sum_leaves_the_zeros_of_other_rows_negative(run, rng, strategy):
    indices = inputs.keys(rng, 200_003, 50, "hot-sorted") * 2
    call = Call("scatter_add", (np.full(100, -0.0, "f4"), indices, np.array(1, "f4")))
    (found,) = run(call, f"--strategy={strategy}").results
    assert np.signbit(found).tolist() == [False, True] * 50


def test_no_updates_leave_ref_alone(run, rng, path):
    ref = inputs.numbers(rng, (5, 2), "f4")
    call = Call("scatter_update", (ref, np.zeros(0, "i4"), np.zeros((0, 2), "f4")))
    assert np.array_equal(run(call, *path).results[0], ref)


@pytest.mark.parametrize("strategy", ["small", "few-keys", "sparse-updates"])
@pytest.mark.parametrize("row", [(), (19,)])
def test_halves_round_once_under_every_strategy(run, rng, strategy, row):
    ref, updates = (rng.integers(-8, 9, (size, *row)).astype("f2") for size in (9001, 60_013))
    updates += 1
    indices = inputs.keys(rng, 60_013, 9001, "zipf")
    outcome = run(Call("scatter_add", (ref, indices, updates)), f"--strategy={strategy}")
    assert f"remark: {strategy.replace('-', ' ')}: " in outcome.stderr
    exact = ref.astype("f8")
    np.add.at(exact, indices, updates)
    assert np.array_equal(to_numbers(outcome.results[0]), exact.astype("f2"))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_every_integer_type_is_an_index(run, attempt, dtype):
    """The last row needs the highest bit of a narrow unsigned type."""
    last = min(np.iinfo(dtype).max, 40_000)
    table, indices = np.arange(last + 1, dtype="f4"), np.array([last, 0, last], dtype)
    assert run(Call("gather", (table, indices))).results[0].tolist() == [last, 0, last]
    (added,) = run(Call("scatter_add", (table, indices, np.ones(3, "f4")))).results
    assert added[[0, 1, last]].tolist() == [1, 1, last + 2]
    words = np.array([b"a", b"b", b"c"])
    (joined,) = run(Call("unsorted_segment_join", (words, indices, last + 1))).results
    assert joined[[0, 1, last]].tolist() == [b"b", b"", b"ac"]
    sparse = (np.arange(3)[:, None], indices, np.array([3]), last + 1, np.zeros(0, "i4"))
    (counts,) = run(Call("sparse_bincount", sparse)).results
    assert counts[[0, 1, last]].tolist() == [1, 0, 2]

    indices[1] = np.iinfo(dtype).max
    outcome = attempt(Call("gather", (table[:100], indices[1:])))
    assert f"index {np.iinfo(dtype).max} is not in [0, 100)" in outcome.stderr
