"""Accuracy, and results that have the same bits everywhere."""

import platform
from fractions import Fraction

import numpy as np
import oracle
import pytest

from support import inputs
from support.harness import Call, Program, to_numbers

BF16_ONE = np.uint16(0x3F80).view("V2")


@pytest.mark.parametrize(("one", "count"), [(BF16_ONE, 1024), (np.float16(1), 3000)])
def test_halves_round_once(run, path, one, count):
    updates = np.full((count, 2), one)
    call = Call("scatter_add", (np.zeros((3, 2), updates.dtype), np.ones(count, "i4"), updates))
    assert to_numbers(run(call, *path).results[0]).tolist() == [[0, 0], [count, count], [0, 0]]


@pytest.mark.parametrize("flag", ["--threads=2", "--lowering=portable"])
def test_a_long_mean_does_not_drift(run, flag):
    operands = (np.full(10**7, 290.1, "f4"), np.zeros(10**7, "i1"), 1)
    (mean,) = run(Call("unsorted_segment_mean", operands), flag).results
    assert mean[0] == pytest.approx(290.1, rel=1e-4)


@pytest.mark.parametrize(
    "strategy", ["small", "few-keys", "crowded-keys", "sorted", "many-keys", "wide-rows"]
)
@pytest.mark.parametrize(("op", "width"), [("sum", 1), ("sum", 3), ("sum", 17), ("mean", 1)])
def test_no_strategy_drifts(run, op, width, strategy):
    """One f32 accumulator would be off by 0.3%."""
    count = 500_000
    operands = (np.full((count, width), 290.1, "f4"), np.full(count, 7, "i4"), 100_000)
    (found,) = run(Call(f"unsorted_segment_{op}", operands), f"--strategy={strategy}").results
    assert found[7] == pytest.approx(290.1 * (count if op == "sum" else 1), rel=2e-5)


@pytest.mark.parametrize(
    ("rows", "count", "period"),
    [
        (10**6, 2_000_000, 1),
        (2**20, 131_072, 1),
        (1, 30_000, 1),
        (10**6, 30_000, 1),
        (10**6, 2**21, 64),
    ],
)
@pytest.mark.parametrize("row", [(), (17,)])
def test_a_hot_row_of_a_scatter_does_not_drift(run, rng, rows, count, period, row):
    """Every `period`th update goes to row 0, and the others anywhere."""
    at = rng.integers(0, rows, count, "i4")
    at[period - 1 :: period] = 0
    operands = (np.zeros((rows, *row), "f4"), at, np.array(0.1, "f4"))
    (found,) = run(Call("scatter_add", operands)).results
    expected = 0.1 * np.bincount(at, minlength=rows)
    np.testing.assert_allclose(found.reshape(rows, -1)[:, -1], expected, rtol=2e-5)


@pytest.mark.parametrize("target", ["cpu", "cuda-emulated"])
def test_a_sum_along_a_long_gathered_row_does_not_drift(run, target):
    text = """
        func.func @main(%table: tensor<?x?xf32>, %at: tensor<?xi32>, %init: tensor<?xf32>)
            -> tensor<?xf32> {
          %0 = segops.gather %table[%at] : tensor<?x?xf32>, tensor<?xi32> -> tensor<?x?xf32>
          %1 = linalg.reduce {arith.addf} ins(%0 : tensor<?x?xf32>) outs(%init : tensor<?xf32>)
              dimensions = [1]
          return %1 : tensor<?xf32>
        }"""
    operands = np.full((1, 2_000_000), 0.1, "f4"), np.zeros(1, "i4"), np.zeros(1, "f4")
    (found,) = run(Program(text, operands), f"--target={target}").results
    assert found == pytest.approx(200_000, rel=2e-5)


@pytest.mark.parametrize("target", ["cpu", "cuda-emulated"])
@pytest.mark.parametrize(("shape", "dim"), [((1, 1_000_000), 1), ((100_000, 2), 0)])
def test_a_sum_of_linalg_does_not_drift(run, target, shape, dim):
    text = f"""
        func.func @main(%x: tensor<?x?xf32>, %init: tensor<?xf32>) -> tensor<?xf32> {{
          %0 = linalg.reduce {{arith.addf}} ins(%x : tensor<?x?xf32>) outs(%init : tensor<?xf32>)
              dimensions = [{dim}]
          return %0 : tensor<?xf32>
        }}"""
    operands = np.full(shape, 0.1, "f4"), np.full(shape[1 - dim], 500, "f4")
    (found,) = run(Program(text, operands), f"--target={target}").results
    assert found == pytest.approx(500 + 0.1 * shape[dim], rel=2e-5)


def test_a_sum_beyond_the_integers_of_f32(run):
    text = """
        func.func @main(%count: index, %n: index) -> tensor<?xf32> {
          %one = arith.constant 1.0 : f32
          %id = arith.constant 5 : i8
          %0 = tensor.empty(%count) : tensor<?xf32>
          %1 = tensor.empty(%count) : tensor<?xi8>
          %ones = linalg.fill ins(%one : f32) outs(%0 : tensor<?xf32>) -> tensor<?xf32>
          %ids = linalg.fill ins(%id : i8) outs(%1 : tensor<?xi8>) -> tensor<?xi8>
          %2 = segops.unsorted_segment_sum %ones, %ids, %n
              : tensor<?xf32>, tensor<?xi8> -> tensor<?xf32>
          return %2 : tensor<?xf32>
        }"""
    assert run(Program(text, (80_000_000, 2_000_000))).results[0][5] == 80_000_000


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u4", "i8", "u8"])
def test_the_mean_of_integers_does_not_wrap(run, rng, path, dtype):
    data, ids = inputs.numbers(rng, (600,), dtype), inputs.keys(rng, 600, 9, "zipf")
    (found,) = run(Call("unsorted_segment_mean", (data, ids, 10)), *path).results
    segments = [data[ids == segment].tolist() for segment in range(10)]
    expected = [float(Fraction(sum(each), max(len(each), 1))) for each in segments]
    assert found.dtype == ("f4" if data.itemsize <= 2 else "f8")
    np.testing.assert_allclose(found, expected, rtol=np.finfo(found.dtype).eps * 2)


def assert_same_bits(run, call):
    """On x86, vectors of 128 bits with no fused multiply-add stand beside this CPU's own."""
    narrow = ["--cpu=x86-64"] if platform.machine() == "x86_64" else []
    first, *others = (
        run(call, *flags).results[0].tobytes()
        for flags in (["--threads=2"], ["--threads=1", *narrow], ["--threads=7"])
    )
    assert all(other == first for other in others)


@pytest.mark.parametrize(
    ("count", "bound", "row", "order"),
    [(200_003, 97, (), "uniform"), (40_009, 20_011, (37,), "hot"), (40_009, 9001, (37,), "sorted")],
)
@pytest.mark.parametrize("kind", ["sum", "var", "softmax"])
def test_the_same_bits_at_any_vector_width(run, rng, kind, count, bound, row, order):
    operands = inputs.sqrt_n(rng, count, bound, row, order, "f4").operands
    assert_same_bits(run, Call(f"unsorted_segment_{kind}", operands))


def draw_attention(root, rng, num_nodes, num_edges):
    rows = [inputs.numbers(rng, (num_nodes, 4, 16), "f4") for _ in range(3)]
    ends = [inputs.keys(rng, num_edges, num_nodes, "zipf") for _ in range(2)]
    return Program((root / "examples/attention.mlir").read_text(), (*rows, *ends))


def test_attention_has_the_same_bits_at_any_vector_width(run, root, rng):
    assert_same_bits(run, draw_attention(root, rng, 3001, 40_009))


def test_attention_stores_no_row_for_an_edge(run, root, rng, path):
    num_nodes, num_edges = 100, 4000
    program = draw_attention(root, rng, num_nodes, num_edges)
    queries, keys, values, sources, targets = program.operands
    scores = np.einsum("ehc,ehc->eh", queries[targets], keys[sources], dtype="f8") / 4
    weights = oracle.reduce("softmax", scores, targets, num_nodes)
    expected = oracle.reduce("sum", values[sources] * weights[..., None], targets, num_nodes)

    outcome = run(program, *path)
    oracle.assert_close(outcome.results[0], expected, tolerance=1e-4)
    if path != ("--lowering=portable",):
        assert outcome.figure(r"peak memory (\d+)") < values[sources].nbytes / 2


@pytest.mark.parametrize("width", [1, 7, 31, 300])
@pytest.mark.parametrize("is_static", [True, False])
def test_sums_along_gathered_rows(run, rng, width, is_static):
    rows = f"tensor<?x{width if is_static else '?'}xf32>"
    text = f"""
        func.func @main(%table: {rows}, %at: tensor<?xi32>, %init: tensor<?xf32>)
            -> tensor<?xf32> {{
          %0 = segops.gather %table[%at] : {rows}, tensor<?xi32> -> {rows}
          %1 = linalg.reduce {{ arith.addf }} ins(%0 : {rows}) outs(%init : tensor<?xf32>)
              dimensions = [1]
          return %1 : tensor<?xf32>
        }}"""
    table, at = inputs.numbers(rng, (50, width), "f4"), inputs.keys(rng, 9001, 50, "uniform")
    initial = inputs.numbers(rng, (9001,), "f4")
    outcome = run(Program(text, (table, at, initial)))
    oracle.assert_close(outcome.results[0], initial + table[at].sum(1, "f8"), tolerance=1e-4)
    assert outcome.figure(r"peak memory (\d+)") < 2 * initial.nbytes
