"""The ops as functions. NumPy's arrays are first offered to the extension as they are."""

import numpy as np

from segops import _kernels
from segops._call import to_index
from segops._extras import find_extra
from segops._kinds import get_kind
from segops._program import Symbol
from segops._types import Shape, Tensor, Type

_NO_WEIGHTS = {each: np.zeros(0, each.dtype) for each in (Type.int32, Type.int64)}


def _get_type(array: Tensor) -> Type | None:
    return array.value.element if isinstance(array, Symbol) else get_kind(array).get_type(array)


def _get_shape(array: Tensor) -> Shape:
    if isinstance(array, Symbol):
        return array.value.shape
    return tuple(array.shape if hasattr(array, "shape") else np.shape(array))


def _reduce(name: str, *operands: Tensor) -> Tensor:
    if type(operands[0]) is np.ndarray and (
        done := _kernels.reduction(name).try_call(0, *operands)
    ):
        return done[0]
    if extra := find_extra(*operands[:2]):
        return extra.reduce(name, *operands)
    return _kernels.reduction(name)(*operands)[0]


def unsorted_segment_sqrt_n(data: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """Sums the rows of each segment, and divides by the square root of how many there are.

    `data.shape` starts with `segment_ids.shape`; the result's is `num_segments` and then the rest.
    A row with a negative id is left out, and a segment with no rows is zero.
    """
    return _reduce("sqrt_n", data, segment_ids, num_segments)


def unsorted_segment_sum(data: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """Sums the rows of each segment; otherwise as `unsorted_segment_sqrt_n`."""
    return _reduce("sum", data, segment_ids, num_segments)


def unsorted_segment_mean(data: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """Averages the rows of each segment; otherwise as `unsorted_segment_sqrt_n`.

    The mean of integers is float32 if they have 8 or 16 bits, and otherwise float64.
    """
    return _reduce("mean", data, segment_ids, num_segments)


def unsorted_segment_prod(data: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """Multiplies the rows of each segment. A segment with no rows is one."""
    return _reduce("prod", data, segment_ids, num_segments)


def unsorted_segment_min(data: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """The least of each segment, or NaN if it has one; with no rows, the type's largest."""
    return _reduce("min", data, segment_ids, num_segments)


def unsorted_segment_max(data: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """The greatest of each segment, or NaN if it has one; with no rows, the type's lowest."""
    return _reduce("max", data, segment_ids, num_segments)


def unsorted_segment_join(
    inputs: Tensor, segment_ids: Tensor, num_segments: int, separator: str | bytes = ""
) -> Tensor:
    """Joins the strings of each segment, in order, with `separator` between neighbours.

    Shapes are as in `unsorted_segment_sqrt_n`, but a negative id is an error. Each separator is
    compiled once.
    """
    if not isinstance(separator, str | bytes):
        raise TypeError(f"separator must be str or bytes, but is {type(separator).__name__}")
    text = separator.encode() if isinstance(separator, str) else separator
    if (extra := find_extra(inputs, segment_ids)) and hasattr(extra, "join"):
        return extra.join(inputs, segment_ids, num_segments, text)
    return _kernels.join(text)(inputs, segment_ids, num_segments)[0]


def _update(name: str, use_locking: bool, *operands: Tensor) -> Tensor:
    is_plain = type(operands[0]) is np.ndarray and not use_locking
    if is_plain and (done := _kernels.scatter(name, False).try_call(0, *operands)):
        return done[0]
    if extra := find_extra(*operands):
        return extra.scatter(name, bool(use_locking), *operands)
    return _kernels.scatter(name, bool(use_locking))(*operands)[0]


def scatter_min(ref: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False) -> Tensor:
    """Lowers the rows `ref[indices]` to `updates` where those are less, in place; returns `ref`.

    `updates` has the shape of `ref[indices]`, or is one number. A NaN update is skipped. On an
    error, `ref` is as it was. With `use_locking`, calls that update one array take turns.
    """
    return _update("min", use_locking, ref, indices, updates)


def scatter_max(ref: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False) -> Tensor:
    """As `scatter_min`, but raises the rows to their updates."""
    return _update("max", use_locking, ref, indices, updates)


def scatter_add(ref: Tensor, indices: Tensor, updates: Tensor, use_locking: bool = False) -> Tensor:
    """As `scatter_min`, but adds every update to its row."""
    return _update("add", use_locking, ref, indices, updates)


def gather(params: Tensor, indices: Tensor) -> Tensor:
    """The rows `params[indices]`, of numbers or strings. A negative index is an error."""
    if type(params) is np.ndarray and (done := _kernels.GATHER.try_call(0, params, indices)):
        return done[0]
    if (extra := find_extra(params, indices)) and hasattr(extra, "gather"):
        return extra.gather(params, indices)
    return _kernels.GATHER(params, indices)[0]


def sparse_bincount(
    indices: Tensor,
    values: Tensor,
    dense_shape: Tensor,
    size: int,
    weights: Tensor = None,
    binary_output: bool = False,
) -> Tensor:
    """Counts how often a sparse tensor holds each of 0 to `size - 1`, or sums their `weights`.

    The result is `[size]` for a sparse vector, and otherwise `[dense_shape[0], size]`. Other values
    are ignored. It has the type of `weights`; with none, int32 if `values` is, and else int64.
    `binary_output` gives 1 in place of every count or sum.
    """
    is_plain = type(indices) is type(values) is np.ndarray and (
        weights is None or type(weights) is np.ndarray
    )
    if not is_plain and (extra := find_extra(indices, values, weights)):
        return extra.bincount(indices, values, dense_shape, size, weights, bool(binary_output))
    return count_bins(indices, values, dense_shape, size, weights, bool(binary_output))


def count_bins(
    indices: Tensor, values: Tensor, shape: Tensor, size: int, weights: Tensor, binary: bool
) -> Tensor:
    """`sparse_bincount`, at once and with no gradient."""
    if weights is None:
        narrow = _get_type(values) is Type.int32
        weights = _NO_WEIGHTS[Type.int32 if narrow else Type.int64]
    kernel = _kernels.bincount(binary, _get_shape(weights) not in ((0,), (None,)))
    operands = indices, values, shape, size, weights
    return (kernel.try_call(0, *operands) or kernel(*operands))[0]


def sparse_split(
    split_dim: int, indices: Tensor, values: Tensor, shape: Tensor, num_split: int
) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
    """Cuts a sparse tensor into `num_split` slices; returns their indices, values and shapes.

    The first slices are one wider if the size does not divide. A negative `split_dim` counts from
    the end. The slices share memory with each other. Each `num_split` is compiled once.
    """
    count = to_index(num_split, "num_split")
    dim = split_dim if isinstance(split_dim, Symbol) else to_index(split_dim, "split_dim")
    if not 1 <= count <= 2**16:
        raise ValueError(f"num_split must be in [1, 65536], but is {count}")
    if isinstance(dim, int) and dim < 0:
        rank = (*_get_shape(shape), 0)[0] or (0, *_get_shape(indices))[-1] or 0
        dim += rank if dim >= -rank else 0
    operands = dim, indices, values, shape
    done = type(indices) is np.ndarray and _kernels.split(count).try_call(0, *operands)
    if not done and (extra := find_extra(indices, values)):
        done = extra.split(*operands, count)
    results = list(done or _kernels.split(count)(*operands))
    return results[:count], results[count : 2 * count], results[2 * count :]
