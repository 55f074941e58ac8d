"""The ops as plain loops over NumPy arrays. Each raises ValueError on bad input."""

import math

import numpy as np


def require(condition):
    if not condition:
        raise ValueError


def rows_of(data, ids):
    require(data.shape[: ids.ndim] == ids.shape)
    return [(int(ids[at]), data[at]) for at in np.ndindex(ids.shape)]


def segments_of(data, ids, count, drops):
    rows = rows_of(data, ids)
    require(count >= 0 and all(key < count and (drops or key >= 0) for key, _ in rows))
    return [[row for key, row in rows if key == segment] for segment in range(count)]


def unsorted_segment_sqrt_n(data, ids, count):
    wide = data.astype(np.complex128 if data.dtype.kind == "c" else np.float64)
    segments = segments_of(wide, ids, count, drops=True)
    result = np.zeros((count, *data.shape[ids.ndim :]), wide.dtype)
    for key, rows in enumerate(segments):
        result[key] = sum(rows) / math.sqrt(max(len(rows), 1))
    return result.astype(data.dtype)


def unsorted_segment_join(strings, ids, count, separator):
    segments = segments_of(strings, ids, count, drops=False)
    result = np.empty((count, *strings.shape[ids.ndim :]), object)
    for key, *at in np.ndindex(result.shape):
        result[key, *at] = separator.join(row[*at] if at else row for row in segments[key])
    return result


def scatter_min(ref, indices, updates):
    shape = indices.shape + ref.shape[1:]
    require(updates.shape in (shape, ()))
    rows, result = rows_of(np.broadcast_to(updates, shape), indices), ref.copy()
    require(all(0 <= key < len(ref) for key, _ in rows))
    for key, row in rows:
        with np.errstate(invalid="ignore"):
            result[key] = np.where(row < result[key], row, result[key])
    return result


def check_sparse(indices, values, shape):
    require(indices.shape == (len(values), len(shape)) and (shape >= 0).all())
    require(((indices >= 0) & (indices < shape)).all())


def sparse_bincount(indices, values, shape, size, weights, binary):
    check_sparse(indices, values, shape)
    require(size >= 0 and len(weights) in (0, len(values)))
    result = np.zeros((shape[0] if len(shape) > 1 else 1, size), weights.dtype)
    for n, value in enumerate(values):
        if 0 <= value < size:
            at = (indices[n, 0] if len(shape) > 1 else 0, value)
            result[at] = 1 if binary else result[at] + (weights[n] if len(weights) else 1)
    return result if len(shape) > 1 else result[0]


def sparse_split(dim, indices, values, shape, ways):
    check_sparse(indices, values, shape)
    require(-len(shape) <= dim < len(shape) and ways <= shape[dim])
    slices = []
    for positions in np.array_split(np.arange(shape[dim]), ways):
        inside = np.isin(indices[:, dim], positions)
        own, own_shape = indices[inside], shape.copy()
        own[:, dim] -= positions[0]
        own_shape[dim] = len(positions)
        slices.append((own, values[inside], own_shape))
    return tuple(map(list, zip(*slices, strict=True)))
