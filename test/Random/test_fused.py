"""What is computed inside a reduction: its keys, its count, and its polynomials."""

import numpy as np
import oracle
import pytest

from support import inputs
from support.harness import Program

COUNT = 400_003

WRAPPED_IDS = """
    !Ids = tensor<?xi32>
    func.func @main(%data: tensor<?xf32>, %ids: !Ids, %n: index) -> tensor<?xf32> {
      %size = arith.index_cast %n : index to i32
      %zero = arith.constant 0 : i32
      %wrapped = linalg.map ins(%ids : !Ids) outs(%ids : !Ids) (%id: i32, %old: i32) {
        %is_negative = arith.cmpi slt, %id, %zero : i32
        %moved = arith.addi %id, %size : i32
        %new = arith.select %is_negative, %moved, %id : i32
        linalg.yield %new : i32
      }
      %0 = segops.unsorted_segment_sum %data, %wrapped, %n : tensor<?xf32>, !Ids -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }"""

SUM_AND_COUNT = f"""
    !Items = tensor<{COUNT}xf32>
    !Ids = tensor<{COUNT}xi32>
    func.func @main(%data: !Items, %ids: !Ids, %n: index) -> (tensor<?xf32>, tensor<?xf32>) {{
      %ones = arith.constant dense<1.0> : !Items
      %count = segops.unsorted_segment_sum %ones, %ids, %n : !Items, !Ids -> tensor<?xf32>
      %sum = segops.unsorted_segment_sum %data, %ids, %n : !Items, !Ids -> tensor<?xf32>
      return %sum, %count : tensor<?xf32>, tensor<?xf32>
    }}"""

# Each of an item's heads has a weight, which takes an exponential.
WEIGHTED_HEADS = """
    !Scores = tensor<?xHEADSxf32>
    !Rows = tensor<?xHEADSxWIDTHxf32>
    func.func @main(%scores: !Scores, %rows: !Rows, %ids: tensor<?xi32>, %n: index) -> !Rows {
      %weights = math.exp %scores fastmath<afn> : !Scores
      %spread = linalg.broadcast ins(%weights : !Scores) outs(%rows : !Rows) dimensions = [2]
      %terms = arith.mulf %spread, %rows : !Rows
      %0 = segops.unsorted_segment_sum %terms, %ids, %n : !Rows, tensor<?xi32> -> !Rows
      return %0 : !Rows
    }"""


def test_wrapped_ids_are_not_stored(run, attempt, rng):
    data, ids = rng.random(COUNT, "f4"), inputs.keys(rng, COUNT, 200, "uniform") - 100
    outcome = run(Program(WRAPPED_IDS, (data, ids, 100)))
    oracle.assert_close(outcome.results[0], oracle.reduce("sum", data, ids % 100, 100))
    assert outcome.figure(r"peak memory (\d+)") < ids.nbytes / 4
    # Most blocks now have no id to wrap.
    ids[np.arange(COUNT) % 1000 != 0] %= 100
    (found,) = run(Program(WRAPPED_IDS, (data, ids, 100))).results
    oracle.assert_close(found, oracle.reduce("sum", data, ids % 100, 100))
    ids[COUNT // 2] = 100
    assert "id 100 is not below" in attempt(Program(WRAPPED_IDS, (data, ids, 100))).stderr


def test_a_sum_and_a_sum_of_ones_take_one_pass(run, rng):
    data, ids = rng.random(COUNT, "f4"), inputs.keys(rng, COUNT, 101, "uniform") - 1
    outcome = run(Program(SUM_AND_COUNT, (data, ids, 103), 2))
    oracle.assert_close(outcome.results[0], oracle.reduce("sum", data, ids, 103))
    assert np.array_equal(outcome.results[1], np.bincount(ids[ids >= 0], minlength=103))
    assert outcome.stderr.count(" buckets, ") == 1


@pytest.mark.parametrize(("heads", "width"), [(1, 1), (3, 5), (8, 8)])
@pytest.mark.parametrize("bound", [11, 20_011])
def test_weights_for_each_head(run, rng, heads, width, bound):
    scores, rows = (rng.random((50_021, heads, *x), "f4") * 4 for x in [(), (width,)])
    ids = inputs.keys(rng, len(rows), bound, "uniform")
    text = WEIGHTED_HEADS.replace("HEADS", str(heads)).replace("WIDTH", str(width))
    (found,) = run(Program(text, (scores, rows, ids, bound))).results
    oracle.assert_close(found, oracle.reduce("sum", np.exp(scores)[..., None] * rows, ids, bound))


@pytest.mark.parametrize("bound", [3, 3001, 300_007])
def test_a_shift_that_moves_within_a_block(run, rng, bound):
    """The exponentials of a block are guessed from the shifts before it, here mostly in vain."""
    call = inputs.reduction(rng, COUNT, bound, (), "logsumexp")
    data, ids, _ = call.operands
    data += np.arange(COUNT, dtype="f4") % 64 * 2
    oracle.assert_close(run(call).results[0], oracle.reduce("logsumexp", data, ids, bound))
