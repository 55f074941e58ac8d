"""Offsets and orders: making them, sharing them, and refusing bad ones."""

import numpy as np
import oracle
import pytest

from support import inputs
from support.harness import Program

GROUP = """
    func.func @main(%ids: tensor<?x2xi16>, %n: index) -> (tensor<?xi64>, tensor<?xi64>) {
      %offsets, %order = segops.group %ids, %n : tensor<?x2xi16> -> tensor<?xi64>, tensor<?xi64>
      return %offsets, %order : tensor<?xi64>, tensor<?xi64>
    }"""

REDUCE = """
    func.func @main(%data: tensor<?xf32>, %offsets: tensor<?xi64>, %order: tensor<?xi64>)
        -> tensor<?xf32> {
      %0 = segops.grouped_reduce KIND %data, %offsets, %order
          : tensor<?xf32>, tensor<?xi64>, tensor<?xi64> -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""

JOIN = """
    !Strings = tensor<?x!segops.string>
    func.func @main(%words: !Strings, %ids: tensor<?xi32>, %n: index) -> !Strings {
      %offsets, %order = segops.group %ids, %n : tensor<?xi32> -> tensor<?xi64>, tensor<?xi64>
      %0 = segops.grouped_join %words, %offsets, %order {separator = ", "}
          : !Strings, tensor<?xi64>, tensor<?xi64> -> !Strings
      return %0 : !Strings
    }"""

THREE_REDUCTIONS = """
    !Rows = tensor<?x32xf32>
    func.func @main(%table: !Rows, %rows: tensor<?xi32>, %ids: tensor<?xi32>, %n: index)
        -> (!Rows, !Rows, !Rows) {
      %0 = segops.gather %table[%rows] : !Rows, tensor<?xi32> -> !Rows
      %1 = segops.gather %table[%rows] : !Rows, tensor<?xi32> -> !Rows
      %mean = segops.unsorted_segment_mean %0, %ids, %n : !Rows, tensor<?xi32> -> !Rows
      %var = segops.unsorted_segment_var %1, %ids, %n : !Rows, tensor<?xi32> -> !Rows
      %max = segops.unsorted_segment_max %1, %ids, %n {fill_value = 0.0 : f32}
          : !Rows, tensor<?xi32> -> !Rows
      return %mean, %var, %max : !Rows, !Rows, !Rows
    }"""


# As Python calls a reduction by a `Segments`, which has the ids too.
LINKED = """
    !Rows = tensor<?xWIDTHxf32>
    func.func @main(%table: !Rows, %rows: tensor<?xi32>, %offsets: tensor<?xi64> {segops.ids = 4},
                    %order: tensor<?xi64>, %ids: tensor<?xi32>) -> !Rows {
      %data = segops.gather %table[%rows] : !Rows, tensor<?xi32> -> !Rows
      %0 = segops.grouped_reduce sum %data, %offsets, %order
          : !Rows, tensor<?xi64>, tensor<?xi64> -> !Rows
      return %0 : !Rows
    }"""


def sort(ids, bound):
    order = np.argsort(ids, kind="stable")[np.count_nonzero(ids < 0) :]
    return np.searchsorted(ids[order], np.arange(bound + 1)), order


def draw_linked(rng, width, bound):
    table = rng.integers(-9, 9, (500, width)).astype("f4")
    rows, ids = inputs.keys(rng, 90_001, 500, "uniform"), inputs.keys(rng, 90_001, bound, "zipf")
    ids[::17] = -1
    return Program(LINKED.replace("WIDTH", str(width)), (table, rows, *sort(ids, bound), ids))


def test_group(run, rng, path):
    ids = inputs.keys(rng, 5000, 300, "hot").astype("i2") - 20
    offsets, order = run(Program(GROUP, (ids.reshape(-1, 2), 290), 2), *path).results
    assert all(map(np.array_equal, (offsets, order), sort(ids, 290)))


@pytest.mark.parametrize("flaw", ["none", "out of order", "dropped"])
def test_group_of_ids_that_seem_sorted(run, rng, flaw):
    """A sample misses one id, so the move in order has to be given up."""
    ids = inputs.keys(rng, 200_000, 90, "sorted").astype("i2") * 3
    ids[123_457] = {"none": ids[123_457], "out of order": 1, "dropped": -1}[flaw]
    offsets, order = run(Program(GROUP, (ids.reshape(-1, 2), 290), 2), "--threads=3").results
    assert all(map(np.array_equal, (offsets, order), sort(ids, 290)))


def test_the_first_bad_id_after_a_disorder_gives_the_error(attempt, rng):
    ids = inputs.keys(rng, 200_000, 290, "sorted").astype("i2")
    ids[[20_003, 20_011, 190_007]] = 0, 500, 600
    outcome = attempt(Program(GROUP, (ids.reshape(-1, 2), 290), 2), "--threads=3")
    assert (outcome.status, "segment id 500 " in outcome.stderr) == (1, True), outcome.stderr


def test_join(run, attempt, rng, path):
    words, ids = inputs.words(rng, (900,), 0, 20), inputs.keys(rng, 900, 400, "zipf")
    (joined,) = run(Program(JOIN, (words, ids, 400)), *path).results
    assert joined.tolist() == [b", ".join(words[ids == segment]) for segment in range(400)]
    ids[5] = -1
    outcome = attempt(Program(JOIN, (words, ids, 400)), *path)
    assert (outcome.status, "899" in outcome.stderr) == (1, True), outcome.stderr


def test_an_order_may_repeat_and_omit_rows(run, path):
    operands = (np.float32([1, 10, 100]), np.array([0, 3, 3, 4]), np.array([2, 0, 2, 0]))
    (sums,) = run(Program(REDUCE.replace("KIND", "sum"), operands), *path).results
    assert sums.tolist() == [201, 0, 1]


@pytest.mark.parametrize(
    ("kind", "offsets", "order", "message"),
    [
        ("sum", [], [0], "offsets is empty, but must start with 0"),
        ("sum", [1, 2], [0, 1], "offsets starts with 1, but must start with 0"),
        ("sum", [0, 2**62, 2], [0, 1], f"offsets decreases from {2**62} to 2 in segment 1"),
        ("sum", [0, -1, 2], [0, 1], "offsets decreases from 0 to -1 in segment 0"),
        ("sum", [0, 3], [0, 1], "offsets ends with 3, but order has length 2"),
        ("sum", [0, 2], [0, 3], "order names row 3, but data has 3 rows"),
        ("softmax", [0, 2], [-(2**40), 0], f"order names row {-(2**40)}, but data has 3 rows"),
        ("softmax", [0, 1, 2], [1, 1], "order names row 1 2 times, but softmax allows one"),
    ],
)
def test_a_bad_grouping_is_an_error(attempt, path, kind, offsets, order, message):
    operands = (np.ones(3, "f4"), np.array(offsets, "i8"), np.array(order, "i8"))
    outcome = attempt(Program(REDUCE.replace("KIND", kind), operands), *path)
    assert (outcome.status, f"error: {message}" in outcome.stderr) == (1, True), outcome.stderr


@pytest.mark.parametrize(
    ("bound", "order", "is_shared"),
    [(5000, "uniform", True), (5000, "sorted", False), (50, "uniform", False)],
)
def test_wide_reductions_share_one_grouping(run, rng, path, bound, order, is_shared):
    table = inputs.numbers(rng, (100, 32), "f4")
    rows, ids = inputs.keys(rng, 3000, 100, "uniform"), inputs.keys(rng, 3000, bound, order)
    ids[::17] = -1
    outcome = run(Program(THREE_REDUCTIONS, (table, rows, ids, bound), 3), *path)
    # Only the tuned CPU path shares a grouping.
    expected = 3 if is_shared and path == () else 0
    assert outcome.stderr.count("remark: offsets: ") == expected, outcome.stderr
    for kind, found in zip(["mean", "var", "max"], outcome.results, strict=True):
        oracle.assert_close(found, oracle.reduce(kind, table[rows], ids, bound, fill=0))


@pytest.mark.parametrize("order", ["uniform", "hot"])
@pytest.mark.parametrize("bound", [9001, 3_000_001])
def test_group_of_many_keys(run, attempt, rng, bound, order):
    """These take two rounds."""
    ids, text = inputs.keys(rng, 300_006, bound, order), GROUP.replace("i16", "i32")
    ids[::13] = -2
    found = run(Program(text, (ids.reshape(-1, 2), bound), 2), "--threads=3").results
    assert all(map(np.array_equal, found, sort(ids, bound)))
    ids[[100_000, 200_000]] = bound + 7, bound
    failed = attempt(Program(text, (ids.reshape(-1, 2), bound), 2), "--threads=3")
    assert (failed.status, f"id {bound + 7} is not below" in failed.stderr) == (1, True)


@pytest.mark.parametrize(
    ("width", "bound", "takes_grouping"), [(1, 30_011, False), (32, 50, False), (32, 30_011, True)]
)
def test_a_grouping_is_taken_only_where_its_ids_would_be_sorted(
    run, rng, width, bound, takes_grouping
):
    program = draw_linked(rng, width, bound)
    table, rows, _, _, ids = program.operands
    outcome = run(program, "--threads=3")
    assert ("offsets: " in outcome.stderr) == takes_grouping
    assert np.array_equal(outcome.results[0], oracle.reduce("sum", table[rows], ids, bound))


@pytest.mark.parametrize(
    ("operand", "at", "value", "message"),
    [
        (2, 0, 1, "offsets must rise from 0"),
        (2, 9000, -5, "offsets must rise from 0"),
        (2, -1, 2**40, "offsets must rise from 0"),
        (3, 50_000, 2**40, f"order names row {2**40}, but data has 90001 rows"),
        (3, 50_000, -1, "order names row -1, but data has 90001 rows"),
    ],
)
def test_a_grouping_beside_ids_is_checked(attempt, rng, operand, at, value, message):
    program = draw_linked(rng, 32, 30_011)
    program.operands[operand][at] = value
    outcome = attempt(program, "--threads=3")
    assert (outcome.status, message in outcome.stderr) == (1, True), outcome.stderr


@pytest.mark.parametrize("width", [257, 512, 700])
@pytest.mark.parametrize("kind", ["sum", "mean", "max"])
@pytest.mark.parametrize("is_static", [False, True])
def test_long_rows_are_taken_in_blocks(run, rng, kind, width, is_static):
    """The hot key is shared by several tasks, and has more items than a narrow sum takes."""
    data = rng.integers(1, 9, (6000, width)).astype("f4")
    ids = inputs.keys(rng, 6000, 40, "hot")
    ids[:40] = range(40)
    source = REDUCE.replace("KIND", kind).replace("?xf32", f"?x{width if is_static else '?'}xf32")
    (found,) = run(Program(source, (data, *sort(ids, 40))), "--threads=3").results
    expected = [getattr(np, kind)(data[ids == key], axis=0) for key in range(40)]
    np.testing.assert_allclose(found, expected, rtol=1e-6)
