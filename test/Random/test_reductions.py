"""The reductions that have a state of several parts, against NumPy."""

import re

import numpy as np
import oracle
import pytest

from support import inputs
from support.harness import Call, Program, element_type, reduced_type

KINDS = ["argmin", "argmax", "var", "logsumexp", "softmax"]

# A strategy, the trace that shows a merge of pieces, and then items, keys and their order.
IN_PIECES = r": \d+ buckets, [1-9]\d* of them in pieces"
STRATEGIES = [
    ("small", "small: ", 3001, 701, "hot"),
    ("few-keys", "few keys" + IN_PIECES, 120_011, 701, "hot"),
    ("sorted", "sorted" + IN_PIECES, 120_011, 60_013, "hot-sorted"),
    ("many-keys", "many keys" + IN_PIECES, 120_011, 60_013, "hot"),
    ("wide-rows", "wide rows" + IN_PIECES, 120_011, 60_013, "hot"),
]


def draw(rng, count, bound, row, order, dtype="f4"):
    """Data and ids with ties, a hot key, empty segments, dropped rows, NaN and infinities.

    The hot key has only -inf among those, which would otherwise hide all its arithmetic."""
    ids = inputs.keys(rng, count, bound, order)
    ids[ids % 11 == 5] -= 1
    data = (rng.integers(-400, 400, (count, *row)) / 16).astype(dtype)
    is_cold = (ids != np.bincount(ids).argmax()).reshape(-1, *[1] * len(row))
    for special in (np.nan, np.inf, -np.inf):
        data[(rng.random(data.shape) < 0.03) & is_cold] = special
    data[ids % 13 == 6] = -np.inf
    dropped = rng.random(count) < 0.05
    ids[dropped], data[dropped] = -3, np.nan
    return data, ids


def grouped(kind, data, ids, bound, has_order, attributes=""):
    """A `grouped_reduce` of the same segments. Without an order, the ids must ascend."""
    order = np.argsort(ids, kind="stable")[np.count_nonzero(ids < 0) :]
    offsets = np.searchsorted(ids[order], np.arange(bound + 1)).astype(np.int32)
    row = "".join(f"{size}x" for size in data.shape[1:])
    rows = f"tensor<?x{row}{element_type(data.dtype)}>"
    result = f"tensor<?x{row}{element_type(reduced_type(kind, data.dtype))}>"
    text = f"""
        func.func @main(%data: {rows}, %offsets: tensor<?xi32>, %order: tensor<?xi64>)
            -> {result} {{
          %0 = segops.grouped_reduce {kind} %data, %offsets {", %order" * has_order} {attributes}
              : {rows}, tensor<?xi32> {", tensor<?xi64>" * has_order} -> {result}
          return %0 : {result}
        }}"""
    return Program(text, (data, offsets, order))


@pytest.mark.parametrize("row", [(), (19,)])
@pytest.mark.parametrize(("strategy", "trace", "count", "bound", "order"), STRATEGIES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_cpu_strategy(run, rng, kind, strategy, trace, count, bound, order, row):
    data, ids = draw(rng, count, bound, row, order)
    call = Call(f"unsorted_segment_{kind}", (data, ids, bound))
    outcome = run(call, f"--strategy={strategy}", "--threads=3")
    assert re.search(trace, outcome.stderr), outcome.stderr
    oracle.assert_close(outcome.results[0], oracle.reduce(kind, data, ids, bound))


@pytest.mark.parametrize(("row", "dtype"), [((), "f8"), ((2, 4), "f4"), ((3,), "f2")])
@pytest.mark.parametrize("kind", KINDS)
def test_every_path(run, rng, path, kind, row, dtype):
    data, ids = draw(rng, 3001, 101, row, "hot", dtype)
    (found,) = run(Call(f"unsorted_segment_{kind}", (data, ids, 101)), *path).results
    oracle.assert_close(found, oracle.reduce(kind, data, ids, 101))


@pytest.mark.parametrize(("row", "has_order"), [((), False), ((19,), True)])
@pytest.mark.parametrize("kind", [*KINDS, "sum", "mean"])
def test_offsets(run, rng, path, kind, row, has_order):
    count = 3001 if path else 120_011
    data, ids = draw(rng, count, count // 5, row, "hot" if has_order else "hot-sorted")
    if not has_order:
        data, ids = data[ids >= 0], ids[ids >= 0]
    outcome = run(grouped(kind, data, ids, count // 5, has_order), *path)
    assert path or re.search(r"offsets: ([2-9]|\d\d+) tasks", outcome.stderr), outcome.stderr
    oracle.assert_close(outcome.results[0], oracle.reduce(kind, data, ids, count // 5))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "u8", "V2"])
@pytest.mark.parametrize("kind", ["argmin", "argmax"])
def test_positions_of_any_type(run, rng, path, kind, dtype):
    """A segment of only the identity still has a first position."""
    data, ids = inputs.numbers(rng, (500, 2), dtype), inputs.keys(rng, 500, 90, "uniform")
    if dtype != "V2":
        data[ids == ids[0]], data[ids == ids[1]] = np.iinfo(dtype).max, np.iinfo(dtype).min
    (found,) = run(Call(f"unsorted_segment_{kind}", (data, ids, 90)), *path).results
    oracle.assert_close(found, oracle.reduce(kind, data, ids, 90))


@pytest.mark.parametrize("kind", ["sum", "mean", "min", "max", "argmax", "var", "logsumexp"])
def test_fill_value(run, rng, path, kind):
    data, ids = draw(rng, 200, 90, (3,), "uniform")
    fill = "7 : i64" if kind == "argmax" else "7.0 : f32"
    call = Call(f"unsorted_segment_{kind}", (data, ids, 90), {"fill_value": fill})
    oracle.assert_close(run(call, *path).results[0], oracle.reduce(kind, data, ids, 90, fill=7))


@pytest.mark.parametrize("correction", [1, 2.5])
def test_variance_when_the_mean_dwarfs_the_spread(run, rng, path, correction):
    data = (1e6 + rng.standard_normal((2000, 2))).astype("f4")
    ids = inputs.keys(rng, 2000, 90, "hot")
    call = Call("unsorted_segment_var", (data, ids, 90), {"correction": str(correction)})
    expected = oracle.reduce("var", data, ids, 90, correction=correction)
    oracle.assert_close(run(call, *path).results[0], expected)


@pytest.mark.parametrize("kind", ["logsumexp", "softmax"])
def test_exponentials_do_not_overflow(run, rng, path, kind):
    ids = inputs.keys(rng, 2000, 50, "uniform")
    data = ((ids - 25) * 1e3 + rng.standard_normal(2000) * 8).astype("f4")
    call = Call(f"unsorted_segment_{kind}", (data, ids, 50))
    oracle.assert_close(run(call, *path).results[0], oracle.reduce(kind, data, ids, 50))


@pytest.mark.parametrize(("count", "bound", "width"), [(0, 3, 2), (4, 0, 2), (4, 3, 0)])
@pytest.mark.parametrize("kind", ["argmin", "softmax"])
def test_nothing_to_reduce(run, path, kind, count, bound, width):
    data, ids = np.ones((count, width), "f4"), np.full(count, bound - 1, "i4")
    call = Call(f"unsorted_segment_{kind}", (data, ids, bound), static_width=False)
    oracle.assert_close(run(call, *path).results[0], oracle.reduce(kind, data, ids, bound))
