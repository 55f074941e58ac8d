"""What each segment reduction gives, in NumPy and in 64 bits."""

import numpy as np

from support.harness import to_numbers


def fold(ufunc, initial, rows, ids, count):
    totals = np.full((count, *rows.shape[1:]), initial, rows.dtype)
    ufunc.at(totals, ids, rows)
    return totals


def find_extremes(kind, rows, ids, count, positions):
    is_float = rows.dtype.kind == "f"
    lowest, highest = (
        (-np.inf, np.inf) if is_float else (np.iinfo(rows.dtype).min, np.iinfo(rows.dtype).max)
    )
    if kind.endswith("min"):
        best = fold(np.minimum, highest, rows, ids, count)
    else:
        best = fold(np.maximum, lowest, rows, ids, count)
    if not kind.startswith("arg"):
        return best
    none = np.iinfo(np.int64).max
    matches = (rows == best[ids]) | np.isnan(rows)
    return fold(np.minimum, none, np.where(matches, positions, none), ids, count)


def sum_exponentials(rows, ids, count):
    """Returns a shift for each segment, and the sum of exp(row - shift)."""
    peaks = fold(np.maximum, -np.inf, rows, ids, count)
    shifts = np.where(np.isinf(peaks), 0, peaks)
    return shifts, fold(np.add, 0, np.exp(rows - shifts[ids]), ids, count)


def softmax(data, kept, rows, ids, count):
    shifts, sums = sum_exponentials(rows, ids, count)
    sums = np.where(np.isinf(sums), np.nan, np.where(sums == 0, 1, sums))
    result = np.zeros(data.shape)
    result[kept] = np.exp(rows - shifts[ids]) / sums[ids]
    return result


@np.errstate(all="ignore")
def reduce(kind, data, all_ids, count, fill=None, correction=0):
    """`fill` is needed for a minimum or a maximum that has an empty segment."""
    data = to_numbers(data)
    kept = all_ids >= 0
    rows, ids = data[kept], all_ids[kept]
    if data.dtype.kind == "f":
        rows = rows.astype(np.float64)
    column = (slice(None), *[None] * (data.ndim - 1))
    sizes = np.bincount(ids, minlength=count)[column]
    if kind == "softmax":
        return softmax(data, kept, rows, ids, count)

    default = 0
    if kind.endswith(("min", "max")):
        default = -1
        result = find_extremes(kind, rows, ids, count, np.flatnonzero(kept)[column])
    elif kind == "logsumexp":
        default = -np.inf
        shifts, sums = sum_exponentials(rows, ids, count)
        result = shifts + np.log(sums)
    else:
        sums = fold(np.add, 0, rows, ids, count)
        result = sums / {"sum": 1, "sqrt_n": np.sqrt(sizes)}.get(kind, sizes)
    if kind == "var":
        squares = fold(np.add, 0, (rows - result[ids]) ** 2, ids, count)
        result = np.where(sizes > correction, squares / (sizes - correction), 0)
    return np.where(sizes == 0, default if fill is None else fill, result)


def assert_close(found, expected, tolerance=None):
    """NaN and infinities must match. Floats may differ by a few roundings."""
    tolerance = tolerance or {"V2": 2**-7, "f2": 2**-10, "f8": 1e-11}.get(found.dtype.str[1:], 2e-5)
    found = to_numbers(found)
    assert found.shape == expected.shape
    if found.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance / 16)
    else:
        np.testing.assert_array_equal(found, expected)
