"""The ops as functions. Each first offers its arguments to the extension as they are."""

from functools import cache, lru_cache

import numpy as np

from segops._call import Parameter, to_index
from segops._kinds import get_kind
from segops._program import ALL, Kernel, Program, Symbol, Value
from segops._types import COMPLEX, FLOATS, INTEGERS, Shape, Tensor, Type

_WORDS = (Type.int32, Type.int64)
_SEGMENTS = (Parameter("segment_ids", Type.int64), Parameter("num_segments", is_scalar=True))
_INDICES = Parameter("indices", Type.int64)
_COORDINATES = Parameter("indices", Type.int64, is_wide=True)
_NO_WEIGHTS = {each: np.zeros(0, each.dtype) for each in _WORDS}


def _any(rank: int) -> Shape:
    return (None,) * rank


def _get_type(array: Tensor) -> Type | None:
    return array.value.element if isinstance(array, Symbol) else get_kind(array).get_type(array)


def _get_shape(array: Tensor) -> Shape:
    if isinstance(array, Symbol):
        return array.value.shape
    return tuple(array.shape if hasattr(array, "shape") else np.shape(array))


def _segments_shape(data: Value, ids: Value) -> Shape:
    return (None, *data.shape[len(ids.shape) :])


@cache
def _reduction(name: str) -> Kernel:
    elements = FLOATS + (() if name in ("min", "max") else COMPLEX)
    elements += () if name in ("mean", "sqrt_n") else INTEGERS

    def write(program: Program, data: Value, ids: Value, count: Value) -> list[Value]:
        operands = [data.expect(elements), ids.expect(INTEGERS), count]
        result = (data.element, _segments_shape(data, ids))
        return program.add(f"segops.unsorted_segment_{name}", operands, [result])

    data = Parameter("data", None if Type.int64 in elements else Type.float64)
    return Kernel(write, [data, *_SEGMENTS], [~1, ALL, None])


def _reduce(name: str, *operands: Tensor) -> Tensor:
    kernel = _reduction(name)
    return (kernel.try_call(0, *operands) or kernel(*operands))[0]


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
    """Averages the rows of each segment; otherwise as `unsorted_segment_sqrt_n`."""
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


@lru_cache(256)
def _join(separator: bytes) -> Kernel:
    def write(program: Program, inputs: Value, ids: Value, count: Value) -> list[Value]:
        operands = [inputs.expect([Type.string]), ids.expect(_WORDS), count]
        result = (Type.string, _segments_shape(inputs, ids))
        return program.add("segops.unsorted_segment_join", operands, [result], separator=separator)

    return Kernel(write, [Parameter("inputs", Type.string), *_SEGMENTS], [~1, ALL, None])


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
    return _join(text)(inputs, segment_ids, num_segments)[0]


@cache
def _scatter(name: str, use_locking: bool) -> Kernel:
    def write(program: Program, ref: Value, indices: Value, updates: Value) -> list[Value]:
        ref.expect(FLOATS + INTEGERS)
        operands = [ref, indices.expect(_WORDS), updates.expect([ref.element])]
        result = (ref.element, ref.shape)
        return program.add(f"segops.scatter_{name}", operands, [result], use_locking=use_locking)

    parameters = [Parameter("ref", updated=True), _INDICES, Parameter("updates", like=0)]
    return Kernel(write, parameters, [1, ALL, ~1], locks=use_locking)


def _update(name: str, use_locking: bool, *operands: Tensor) -> Tensor:
    kernel = _scatter(name, bool(use_locking))
    return (kernel.try_call(0, *operands) or kernel(*operands))[0]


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


def _write_gather(program: Program, params: Value, indices: Value) -> list[Value]:
    result = (params.element, indices.shape + params.shape[1:])
    return program.add("segops.gather", [params, indices.expect(_WORDS)], [result])


_GATHER = Kernel(_write_gather, [Parameter("params"), _INDICES], [1, ALL])


def gather(params: Tensor, indices: Tensor) -> Tensor:
    """The rows `params[indices]`, of numbers or strings. A negative index is an error."""
    return (_GATHER.try_call(0, params, indices) or _GATHER(params, indices))[0]


def _get_length(shape: Value, indices: Value) -> int | None:
    if len(shape.shape) != 1:
        raise ValueError(f"{shape.role} must be a vector, but has rank {len(shape.shape)}")
    return shape.shape[0] if shape.shape[0] is not None else (None, *indices.shape)[-1]


@cache
def _bincount(binary: bool, weighted: bool) -> Kernel:
    def write(
        program: Program, indices: Value, values: Value, shape: Value, size: Value, weights: Value
    ) -> list[Value]:
        weights.expect([*_WORDS, Type.float32, Type.float64])
        if weighted and weights.shape == (None,):
            weights = program.assume_filled(weights)
        operands = [indices.expect([Type.int64]), values.expect(_WORDS)]
        operands += [shape.expect([Type.int64]), size, weights]
        result = (weights.element, _any(1 if _get_length(shape, indices) == 1 else 2))
        return program.add("segops.sparse_bincount", operands, [result], binary_output=binary)

    parameters = [
        _COORDINATES,
        Parameter("values", Type.int64),
        Parameter("dense_shape", Type.int64, is_wide=True),
    ]
    parameters += [Parameter("size", is_scalar=True), Parameter("weights")]
    # With no weights, their length of 0 is compiled in.
    return Kernel(write, parameters, [1, ALL, 0, None, ALL if weighted else 0])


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
    if weights is None:
        narrow = _get_type(values) is Type.int32
        weights = _NO_WEIGHTS[Type.int32 if narrow else Type.int64]
    kernel = _bincount(bool(binary_output), _get_shape(weights) not in ((0,), (None,)))
    operands = indices, values, dense_shape, size, weights
    return (kernel.try_call(0, *operands) or kernel(*operands))[0]


@lru_cache(256)
def _split(count: int) -> Kernel:
    def write(
        program: Program, dim: Value, indices: Value, values: Value, shape: Value
    ) -> list[Value]:
        operands = [dim, indices.expect([Type.int64]), values]
        operands += [shape.expect([Type.int64])]
        rank = _get_length(shape, indices)
        types = [(Type.int64, (None, rank)), (values.element, _any(1)), (Type.int64, (rank,))]
        results = [each for each in types for _ in range(count)]
        return program.add("segops.sparse_split", operands, results, num_split=count)

    parameters = [Parameter("split_dim", is_scalar=True), _COORDINATES, Parameter("values")]
    return Kernel(
        write, [*parameters, Parameter("shape", Type.int64, is_wide=True)], [None, 1, ALL, 0]
    )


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
    kernel, operands = _split(count), (dim, indices, values, shape)
    results = list(kernel.try_call(0, *operands) or kernel(*operands))
    return results[:count], results[count : 2 * count], results[2 * count :]
