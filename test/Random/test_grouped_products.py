"""Products with a matrix for each segment, and sums of outer products, against NumPy."""

import numpy as np
import pytest

from support.harness import Program, element_type


def write_type(array, static):
    """Unless `static`, no size is."""
    sizes = [array.shape[0] if static == "all" else "?"]
    sizes += [size if static else "?" for size in array.shape[1:]]
    return f"tensor<{''.join(f'{size}x' for size in sizes)}{element_type(array.dtype)}>"


def multiply(op, data, matrices, groups, static=""):
    types = [write_type(each, static) for each in (data, matrices, groups)]
    result = write_type(np.empty((len(data), matrices.shape[2]), data.dtype), static)
    text = f"""
    func.func @main(%x: {types[0]}, %w: {types[1]}, %groups: {types[2]}) -> {result} {{
      %0 = segops.{op}_matmul %x, %w, %groups : {", ".join(types)} -> {result}
      return %0 : {result}
    }}"""
    return Program(text, [data, matrices, groups])


def draw(rng, dtype, *shape):
    """Sums of small whole numbers are exact in any order."""
    return rng.integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize(
    ("items", "segments", "k", "n", "dtype", "static"),
    [
        (700, 5, 33, 20, "f4", ""),
        (401, 300, 16, 32, "f4", "rows"),
        (50, 1, 130, 7, "f8", "all"),
        (90, 4, 9, 17, "f2", "rows"),
        (0, 3, 4, 5, "f4", ""),
        (6, 3, 0, 5, "f4", ""),
    ],
)
def test_both_ops(run, rng, path, items, segments, k, n, dtype, static):
    data, matrices = draw(rng, dtype, items, k), draw(rng, dtype, segments, k, n)
    ids = rng.integers(-1, segments, items).astype("i4")
    expected = np.einsum("ik,ikn->in", data, matrices[ids]) * (ids >= 0)[:, None]
    found = run(multiply("segment", data, matrices, ids, static), *path).results[0]
    np.testing.assert_array_equal(found, expected, strict=True)

    ids = np.sort(ids.clip(0))
    offsets = np.searchsorted(ids, np.arange(segments + 1))
    found = run(multiply("grouped", data, matrices, offsets, static), *path).results[0]
    np.testing.assert_array_equal(found, np.einsum("ik,ikn->in", data, matrices[ids]), strict=True)


def test_a_dropped_row_is_zeros_whatever_it_holds(run, path):
    data, matrices = np.float32([[np.nan, np.inf], [1, 2]]), np.ones((2, 2, 1), "f4")
    matrices[0] = np.nan
    found = run(multiply("segment", data, matrices, np.int64([-1, 1])), *path).results[0]
    assert found.tolist() == [[0], [3]]


@pytest.mark.parametrize(
    ("op", "shape", "groups", "message"),
    [
        ("segment", (2, 4, 5), [0, 2, 1], "segment id 2 is not below num_segments, 2"),
        ("segment", (2, 4, 5), [0, 1], "dimension 0 of data is 3"),
        ("segment", (2, 3, 5), [0, 1, 1], "dimension 1 of matrices is 3"),
        ("grouped", (2, 4, 5), [0, 3], "the length of offsets is 2"),
        ("grouped", (2, 4, 5), [0, 4, 3], "offsets"),
    ],
)
def test_errors(attempt, path, op, shape, groups, message):
    outcome = attempt(multiply(op, np.ones((3, 4)), np.ones(shape), np.int64(groups)), *path)
    assert outcome.status == 1 and message in outcome.stderr


def add_outer_products(lhs, rhs, ids, count):
    text = """
    func.func @main(%x: tensor<?x16xf32>, %y: tensor<?x20xf32>, %ids: tensor<?xi64>)
        -> tensor<?x16x20xf32> {
      %c0 = arith.constant 0 : index
      %count = arith.constant COUNT : index
      %items = tensor.dim %x, %c0 : tensor<?x16xf32>
      %blank = tensor.empty(%items) : tensor<?x16x20xf32>
      %outer = linalg.generic {iterator_types = ["parallel", "parallel", "parallel"],
          indexing_maps = [affine_map<(i, k, n) -> (i, k)>, affine_map<(i, k, n) -> (i, n)>,
                           affine_map<(i, k, n) -> (i, k, n)>]}
          ins(%x, %y : tensor<?x16xf32>, tensor<?x20xf32>) outs(%blank : tensor<?x16x20xf32>) {
      ^bb0(%a: f32, %b: f32, %old: f32):
        %term = arith.mulf %a, %b : f32
        linalg.yield %term : f32
      } -> tensor<?x16x20xf32>
      %0 = segops.unsorted_segment_sum %outer, %ids, %count
          : tensor<?x16x20xf32>, tensor<?xi64> -> tensor<?x16x20xf32>
      return %0 : tensor<?x16x20xf32>
    }"""
    return Program(text.replace("COUNT", str(count)), [lhs, rhs, ids])


def test_a_sum_of_outer_products(run, rng):
    # The first segment spans several tasks, and the last is empty.
    ids = rng.choice([-1, 0, 0, 0, 0, 1, 2], 9000)
    lhs, rhs = draw(rng, "f4", 9000, 16), draw(rng, "f4", 9000, 20)
    found = run(add_outer_products(lhs, rhs, ids, 4)).results[0]
    np.testing.assert_array_equal(found, [lhs[ids == at].T @ rhs[ids == at] for at in range(4)])

    program = add_outer_products(lhs / 7, rhs / 3, ids, 4)
    one, five = (run(program, f"--threads={n}").results[0] for n in (1, 5))
    assert one.tobytes() == five.tobytes()
