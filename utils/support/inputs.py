"""Seeded operands for the tests and the benchmarks."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike

from support.harness import Array, Call

# The dot product of the rows at the two ends of each edge. WIDTH stands for their size.
ROW_DOTS = """
    !Rows = tensor<?xWIDTHxf32>
    func.func @main(%table: !Rows, %from: tensor<?xi32>, %to: tensor<?xi32>) -> tensor<?xf32> {
      %a = segops.gather %table[%from] : !Rows, tensor<?xi32> -> !Rows
      %b = segops.gather %table[%to] : !Rows, tensor<?xi32> -> !Rows
      %products = arith.mulf %a, %b : !Rows
      %first = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      %count = tensor.dim %from, %first : tensor<?xi32>
      %zeros = tensor.splat %zero[%count] : tensor<?xf32>
      %dots = linalg.reduce {arith.addf} ins(%products : !Rows) outs(%zeros : tensor<?xf32>)
          dimensions = [1]
      return %dots : tensor<?xf32>
    }"""


def keys(rng: Generator, count: int, bound: int, order: str) -> Array:
    """`order` is uniform, sorted, zipf, hot (one key has 90%) or hot-sorted."""
    drawn = rng.integers(0, bound, count)
    if order == "zipf":
        cumulative = np.cumsum(1 / np.arange(1, bound + 1))
        ranks = np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], count))
        drawn = rng.permutation(bound)[ranks]
    if order.startswith("hot"):
        drawn[rng.random(count) < 0.9] = bound // 3
    if order.endswith("sorted"):
        drawn.sort()
    return drawn.astype(np.int32)


def numbers(rng: Generator, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    kind: np.dtype[Any] = np.dtype(dtype)
    if kind.kind in "iu":
        limits = np.iinfo(kind)
        integers: Array = rng.integers(limits.min, limits.max, shape, kind, endpoint=True)
        return integers
    normal = rng.standard_normal(shape, np.float32)
    if kind.kind == "V":
        return (normal.view(np.uint32) >> 16).astype(np.uint16).view(kind)
    if kind.kind == "c":
        return (normal + 1j * rng.standard_normal(shape)).astype(kind)
    return normal > 0 if kind.kind == "b" else normal.astype(kind)


def words(rng: Generator, shape: tuple[int, ...], shortest: int, longest: int) -> Array:
    letters = rng.integers(ord("a"), ord("z"), (*shape, longest), np.uint8, endpoint=True)
    lengths = rng.integers(shortest, longest, (*shape, 1), endpoint=True)
    padded: Array = np.where(np.arange(longest) < lengths, letters, np.uint8(0))
    return padded.view(f"S{longest}")[..., 0]


def coordinates(rng: Generator, count: int, shape: list[int], ordered: bool = True) -> Array:
    columns = [rng.integers(0, size, count) for size in shape]
    if ordered and math.prod(shape) < 2**63:
        # This is many times as fast as `lexsort`.
        return np.stack(np.unravel_index(np.sort(np.ravel_multi_index(columns, shape)), shape), 1)
    entries: Array = np.stack(columns, axis=1)
    return entries[np.lexsort(columns[::-1])] if ordered else entries


def sqrt_n(
    rng: Generator, count: int, bound: int, row: tuple[int, ...], order: str, dtype: DTypeLike
) -> Call:
    operands = (numbers(rng, (count, *row), dtype), keys(rng, count, bound, order), bound)
    return Call("unsorted_segment_sqrt_n", operands)


def reduction(rng: Generator, count: int, bound: int, row: tuple[int, ...], kind: str) -> Call:
    return Call(
        f"unsorted_segment_{kind}", sqrt_n(rng, count, bound, row, "uniform", "f4").operands
    )


def gathered_sqrt_n(
    rng: Generator, count: int, bound: int, table: tuple[int, ...], order: str
) -> Call:
    rows, ids = keys(rng, count, table[0], "uniform"), keys(rng, count, bound, order)
    return Call(
        "unsorted_segment_sqrt_n", (numbers(rng, table, "f4"), rows, ids, bound), gathers=True
    )


def scatter_min(
    rng: Generator, count: int, bound: int, row: tuple[int, ...], order: str, dtype: DTypeLike
) -> Call:
    ref, updates = numbers(rng, (bound, *row), dtype), numbers(rng, (count, *row), dtype)
    return Call("scatter_min", (ref, keys(rng, count, bound, order), updates))


def bincount(
    rng: Generator,
    count: int,
    bound: int,
    batches: int,
    order: str,
    dtype: DTypeLike,
    weighted: bool,
) -> Call:
    """With 0 `batches`, the sparse tensor is a vector."""
    shape = [batches, 2**20] if batches else [2**40]
    weights = numbers(rng, (count if weighted else 0,), dtype)
    values = keys(rng, count, bound, order)
    operands = (coordinates(rng, count, shape), values, np.array(shape), bound, np.abs(weights))
    return Call("sparse_bincount", operands)


def bincount_with_outliers(
    rng: Generator, count: int, bound: int, batches: int, dtype: DTypeLike, mode: str
) -> Call:
    """Some values are out of range. `mode` is counts, binary, or weights at a dynamic rank."""
    call = bincount(rng, count, bound, batches, "zipf", dtype, mode != "counts")
    values = np.asarray(call.operands[1])
    values[::17], values[::19] = -1, bound
    call.attributes["binary_output"] = str(mode == "binary").lower()
    call.static_width = mode != "weights"
    return call


def split(rng: Generator, count: int, shape: list[int], dim: int, ways: int, dtype: str) -> Call:
    values = words(rng, (count,), 0, 20) if dtype == "S" else numbers(rng, (count,), dtype)
    operands = (dim, coordinates(rng, count, shape), values, np.array(shape))
    return Call("sparse_split", operands, {"num_split": str(ways)})


def join(rng: Generator, count: int, bound: int, order: str) -> Call:
    operands = (words(rng, (count,), 1, 12), keys(rng, count, bound, order), bound)
    return Call("unsorted_segment_join", operands, {"separator": '" "'})
