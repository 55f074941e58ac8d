"""Random programs, compiled as one, against the same steps run one at a time."""

import os

import numpy as np
import pytest

import segops
from support import inputs

SEED = int(os.environ.get("SEGOPS_SEED", "0"))
STEPS = [
    lambda x, scales, bias: x * scales[:, None],
    lambda x, scales, bias: x + bias,
    lambda x, scales, bias: np.maximum(x, 0.25),
    lambda x, scales, bias: x * x - x,
    lambda x, scales, bias: np.sqrt(np.maximum(x, 0) + 1) / 3,
]
REDUCTIONS = ["sum", "mean", "sqrt_n", "min", "max"]


def make_program(rng):
    before, after = ([STEPS[n] for n in rng.integers(0, 5, rng.integers(0, 4))] for _ in range(2))
    kind = rng.choice([*REDUCTIONS, "scatter_min", "scatter_add"])
    keeps_rows = rng.random() < 0.2

    def program(table, rows, ids, weights, scales, bias):
        x = segops.gather(table, rows)
        for step in before:
            x = step(x, weights, bias)
        if kind in REDUCTIONS:
            y = getattr(segops, f"unsorted_segment_{kind}")(x, ids, table.shape[0])
            # An empty segment's extremum would overflow.
            y = np.minimum(np.maximum(y, -1000), 1000) if kind in ("min", "max") else y
        else:
            y = getattr(segops, kind)(table, ids, x)
        for step in after:
            y = step(y, scales, bias)
        return (y, x) if keeps_rows else (y,)

    return program


def make_arguments(rng, items, keys, width, is_sorted):
    ids = rng.integers(0, keys, items)
    shapes = (keys, width), items, keys, width
    table, *others = (rng.random(shape, np.float32) for shape in shapes)
    return [table, rng.integers(0, keys, items), np.sort(ids) if is_sorted else ids, *others]


def attempt(function, arguments):
    """The results and the table, or the error's text and the table."""
    table = arguments[0].copy()
    try:
        found = function(table, *arguments[1:])
    except ValueError as error:
        return str(error).split(": ")[-1], [table]
    return None, [*(found if isinstance(found, tuple) else [found]), table]


def assert_same(function, program, arguments):
    (error, found), (expected_error, expected) = (
        attempt(f, arguments) for f in (function, program)
    )
    assert error == expected_error
    for a, b in zip([*found[: len(expected) - 1], found[-1]], expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("number", range(16))
def test_fusion_changes_no_answer_and_no_error(number):
    rng = np.random.default_rng([SEED, number])
    program, width = make_program(rng), rng.choice([1, 3, 16, 300])
    fused, good = segops.jit(program), make_arguments(rng, 200, 20, width, False)
    on_gpu = segops.compile(fused.mlir(*good), "cuda-emulated").main

    many = 600_000 // max(width, 4)
    for items, keys, is_sorted in [
        (0, 2, False),
        (many, 7, False),
        (many, many, False),
        (many, 900, True),
    ]:
        assert_same(fused, program, make_arguments(rng, items, keys, width, is_sorted))
    # Good; a bad row whose segment is dropped; a bad id; and both, of which the row comes first.
    for row, key in [(0, 0), (20, -1), (0, 20), (-1, 20)]:
        good[1][150], good[2][150] = row, key
        assert_same(fused, program, good)
        assert_same(on_gpu, program, good)


def test_a_gather_sees_the_rows_from_before_the_scatter():
    @segops.jit
    def relax(distances, sources, targets):
        segops.scatter_min(distances, targets, segops.gather(distances, sources) + 1)

    distances = np.array([0, 9, 9, 9])
    relax(distances, np.arange(3), np.arange(1, 4))
    assert distances.tolist() == [0, 1, 9, 9]


def test_a_fused_gather_does_not_move_past_a_scatter():
    def program(table, rows, ids):
        before = segops.gather(table, rows)
        segops.scatter_add(table, ids, 5)
        return (segops.unsorted_segment_sum(before, ids, 3),)

    assert_same(segops.jit(program), program, [np.eye(3), np.arange(3), np.array([1, 1, 0])])


@pytest.mark.parametrize("order", ["np.sort", "np.array"])
def test_the_gathered_rows_are_never_stored(python, order):
    """They would take 256 MB."""
    growth = python(f"""
        import re, numpy as np, segops

        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000

        @segops.jit
        def pool(table, rows, weights, ids):
            rows = segops.gather(table, rows) * weights[:, None]
            return segops.unsorted_segment_sqrt_n(rows, ids, table.shape[0])

        ids = {order}(np.random.default_rng(0).integers(0, 20_000, 10**6))
        table, weights = np.ones((20_000, 64), "f4"), np.ones(10**6, "f4")
        pool(table, ids[:9], weights[:9], ids[:9])
        before = peak()
        roots = pool(table, ids, weights, ids)[:, 0]
        np.testing.assert_allclose(roots**2, np.bincount(ids), 1e-5)
        print(peak() - before)
    """)
    assert float(growth) < 100


@pytest.mark.parametrize(("shape", "row"), [((4, 5), (3,)), ((6,), (2, 3)), ((), (4,)), ((7,), ())])
def test_any_ranks(shape, row):
    def program(table, rows, ids):
        return (segops.unsorted_segment_mean(segops.gather(table, rows) * 2, ids, 3) + table[None],)

    rng = np.random.default_rng(SEED)
    arguments = [rng.random((3, *row)), rng.integers(0, 3, shape), rng.integers(-1, 3, shape)]
    fused = segops.jit(program)
    assert_same(fused, program, arguments)
    assert_same(segops.compile(fused.mlir(*arguments), "cuda-emulated").main, program, arguments)


@pytest.mark.parametrize("order", ["sorted", "uniform"])
@pytest.mark.parametrize("offset", [0, 4, 16])
def test_a_table_at_any_alignment(rng, order, offset):
    """One that straddles cache lines, and is read often enough, is copied first."""
    table, rows, ids, count = inputs.gathered_sqrt_n(rng, 80_000, 900, (5000, 32), order).operands
    room = np.empty(table.nbytes + 128, np.uint8)
    moved = room[-room.ctypes.data % 64 + offset :][: table.nbytes].view("f4").reshape(table.shape)
    moved[...] = table
    pool = segops.jit(lambda x, *a: segops.unsorted_segment_sum(segops.gather(x, a[0]), *a[1:]))
    expected = np.zeros((count, 32))
    np.add.at(expected, ids, table[rows])
    np.testing.assert_allclose(pool(moved, rows, ids, count), expected, atol=1e-4)
