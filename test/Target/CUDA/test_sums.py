"""Sums on the GPU: that they do not drift, change no other row, and are shared among threads."""

import re
from itertools import pairwise

import numpy as np
import pytest

from support.harness import Call, Program, Staged


@pytest.fixture
def run(runner, run_on_gpu, tmp_path):
    def run(call, trace, strategy=None):
        if strategy:
            text = f'module attributes {{segops.strategy = "{strategy}"}} {{{call.to_mlir()}}}'
            call = Program(text, call.operands)
        outcome = run_on_gpu(Staged(runner, call, tmp_path), "--trace")
        assert outcome.status == 0, outcome.stderr
        assert re.search(trace, outcome.stderr), outcome.stderr
        return outcome.results[0]

    return run


@pytest.mark.parametrize(
    ("op", "count", "row", "dtype", "strategy", "trace"),
    [
        ("unsorted_segment_sum", 600_000, (), "f4", None, "shared atomics"),
        ("unsorted_segment_sum", 600_000, (), "f4", "global-atomics", "global atomics"),
        ("unsorted_segment_sum", 300_000, (), "c8", None, "atomics"),
        ("unsorted_segment_sum", 150_000, (16,), "f4", None, "ordered"),
        ("scatter_add", 600_000, (), "f4", None, "shared atomics"),
        ("scatter_add", 150_000, (16,), "f4", None, "ordered"),
    ],
)
def test_many_terms_of_several_keys(run, op, count, row, dtype, strategy, trace):
    """In one f32, 50,000 terms of 0.1 are off by 5e-4."""
    data, ids = np.full((count, *row), 0.1, dtype), np.arange(count, dtype="i4") % 3
    operands = (np.zeros((3, *row), dtype), ids, data) if op == "scatter_add" else (data, ids, 3)
    found = run(Call(op, operands), trace, strategy)
    np.testing.assert_allclose(found, count // 3 * np.float64(np.float32(0.1)), rtol=2e-5)


@pytest.mark.parametrize("strategy", ["global-atomics", "shared-atomics", "ordered"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_scatter_changes_no_other_row(run, rng, strategy, dtype):
    real = np.finfo(dtype)
    specials = np.array([real.smallest_subnormal, -0.0, np.nan, -real.smallest_normal / 2], dtype)
    specials.view(f"u{specials.itemsize}")[2] += 5
    ref = np.tile(specials, (64, 1))
    ids = rng.integers(0, 32, 9000, "i4") * 2
    found = run(Call("scatter_add", (ref, ids, np.ones((9000, 4), dtype))), strategy[:6], strategy)
    assert found[1::2].tobytes() == ref[1::2].tobytes()
    assert found[::2, 0].tolist() == np.bincount(ids)[::2].tolist()


@pytest.mark.parametrize("op", ["unsorted_segment_sum", "scatter_add"])
def test_subnormals_are_summed(run, op):
    data, ids = np.full((999, 4), 1e-44, "f4"), np.arange(999, dtype="i4") % 9
    operands = (np.zeros((9, 4), "f4"), ids, data) if op == "scatter_add" else (data, ids, 9)
    assert (run(Call(op, operands), "atomics") == data[0, 0] * 111).all()


def test_few_updates_of_a_huge_table_take_no_table(run, rng):
    ref, ids = np.zeros((400_000, 4), "f4"), rng.integers(0, 400_000, 1500, "i4")
    ids[::3] = 77
    found = run(
        Call("scatter_add", (ref, ids, np.ones((1500, 4), "f4"))), "ordered.*\n(.*\n)*.* 3 launches"
    )
    assert np.array_equal(found[:, 3], np.bincount(ids, minlength=400_000))


@pytest.mark.sample
@pytest.mark.parametrize("width", [1, 3, 64, 200])
@pytest.mark.parametrize("has_order", [False, True])
def test_runs_of_every_length_over_offsets(run, rng, width, has_order):
    """The longest has pieces enough for three levels of a tree."""
    lengths = rng.permutation([0, 0, 1, 63, 64, 65, 127, 128, 129, 2048, 2113, 70_000 // width + 9])
    offsets = np.concatenate([[0], np.cumsum(lengths)])
    data = rng.integers(-8, 9, (offsets[-1], width)).astype("f4")
    order = rng.permutation(len(data)) if has_order else np.arange(len(data))
    call = Call("grouped_reduce", (data, offsets, *[order] * has_order), {"kind": "0 : i32"})
    expected = [data[order[a:b]].sum(0) for a, b in pairwise(offsets)]
    assert np.array_equal(run(call, " 1 launches"), expected)


BAD_GROUPINGS = {
    "start": ([1, 500], [0] * 500),
    "end": ([0, 2**40], [0] * 500),
    "decrease": ([0, 400, -(2**62), 300, 100, 500], [0] * 500),
    "order": ([0, 100, 500], [0] * 250 + [-1] + [2**50] * 249),
    "both": ([0, 600, 500], [2**50] * 500),
    "no rows": ([0, 500], [0] * 500),
    "no segments": ([0], [0] * 500),
}


@pytest.mark.parametrize("name", BAD_GROUPINGS)
def test_the_kernel_that_checks_a_grouping_is_safe(runner, run_on_gpu, tmp_path, name):
    data = np.ones((0 if name == "no rows" else 9, 64), "f4")
    call = Call("grouped_reduce", (data, *map(np.array, BAD_GROUPINGS[name])), {"kind": "0 : i32"})
    staged = Staged(runner, call, tmp_path)
    expected, found = staged.run(), run_on_gpu(staged)
    assert (found.status, found.stderr) == (1, expected.stderr)


DENSE = """
func.func @main(%x: tensor<{shape}x{element}>, %start: tensor<{kept}{element}>)
    -> tensor<{kept}{element}> {{
  %0 = linalg.reduce {{ arith.{op} }} ins(%x : tensor<{shape}x{element}>)
      outs(%start : tensor<{kept}{element}>) dimensions = {dims}
  return %0 : tensor<{kept}{element}>
}}"""


@pytest.mark.parametrize(
    ("shape", "dims", "op"),
    [
        ((9001, 64), [0], "addf"),
        ((70_001,), [0], "addf"),
        ((3, 9004), [1], "addf"),
        ((300, 7, 50), [0, 2], "maximumf"),
        ((33, 5), [0], "addi"),
        ((0, 5), [0], "addi"),
        ((4001, 3), [0], "xori"),
    ],
)
def test_a_dense_reduction(run, rng, shape, dims, op):
    dtype, element = ("f4", "f32") if op.endswith("f") else ("i4", "i32")
    function = {"add": np.add, "max": np.maximum, "xor": np.bitwise_xor}[op[:3]]
    x = rng.integers(-99, 100, shape).astype(dtype)
    expected = function.reduce(x, tuple(dims), dtype)
    start = rng.integers(-99, 100, np.shape(expected)).astype(dtype)
    sizes = {"shape": "x".join("?" * len(shape)), "kept": "?x" * start.ndim}
    text = DENSE.format(element=element, op=op, dims=dims, **sizes)
    # Many terms are shared among threads, whose totals take a launch more.
    launches = "[2-9] launches" if x.size > 1000 else "launches"
    assert np.array_equal(run(Program(text, (x, start)), launches), function(expected, start))


def test_a_long_product_does_not_drift(run):
    text = """func.func @main(%a: tensor<2x?xf32>, %b: tensor<?x2xf32>) -> tensor<2x2xf32> {
      %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
      %0 = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>)
          outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
      return %0 : tensor<2x2xf32>
    }"""
    operands = np.full((2, 200_000), 0.1, "f4"), np.ones((200_000, 2), "f4")
    np.testing.assert_allclose(run(Program(text, operands), "launches"), 20_000, rtol=1e-6)


def test_attention_is_one_reduction(runner, run_on_gpu, root, tmp_path, rng):
    queries, keys, values = (rng.standard_normal((40, 4, 16), "f4") * 3 for _ in range(3))
    sources, targets = rng.integers(0, 40, 3000, "i4"), rng.zipf(1.5, 3000).clip(0, 35).astype("i4")
    queries[2, 0], queries[3, 1], keys[:, :2, 0] = 0, 0, np.abs(keys[:, :2, 0])
    queries[2, 0, 0], queries[3, 1, 0], queries[4, 2, 0] = -np.inf, np.inf, np.nan
    text = (root / "examples/attention.mlir").read_text()
    staged = Staged(runner, Program(text, (queries, keys, values, sources, targets)), tmp_path)
    found = run_on_gpu(staged, "--trace")
    assert len(re.findall(r"remark: (ordered|\w+ atomics)", found.stderr)) == 1
    expected = staged.run("--lowering=portable").results[0]
    assert np.isnan(expected[3, 1]).all() and not expected[[0, 39]].any()
    np.testing.assert_allclose(found.results[0], expected, atol=1e-4)
