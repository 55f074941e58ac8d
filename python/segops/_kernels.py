"""The MLIR of each op, for whatever types it is called with."""

from functools import cache, lru_cache

from segops._call import Parameter
from segops._dispatch import ALL, Kernel
from segops._program import Program, Value
from segops._types import COMPLEX, FLOATS, INTEGERS, Shape, Type

_SEGMENTS = (Parameter("segment_ids", Type.int64), Parameter("num_segments", is_scalar=True))
_INDICES = Parameter("indices", Type.int64)
_COORDINATES = Parameter("indices", Type.int64, is_wide=True)


def _any(rank: int) -> Shape:
    return (None,) * rank


def _segments_shape(data: Value, ids: Value) -> Shape:
    return (None, *data.shape[len(ids.shape) :])


def get_reduced_type(name: str, element: Type) -> Type:
    """The mean of integers is a float, as in TensorFlow."""
    if name != "mean" or element not in INTEGERS:
        return element
    return Type.float32 if element.dtype.itemsize <= 2 else Type.float64


@cache
def reduction(name: str) -> Kernel:
    elements = FLOATS + (() if name in ("min", "max") else COMPLEX)
    elements += () if name == "sqrt_n" else INTEGERS

    def write(program: Program, data: Value, ids: Value, count: Value) -> list[Value]:
        operands = [data.expect(elements), ids.expect(INTEGERS), count]
        result = (get_reduced_type(name, data.element), _segments_shape(data, ids))
        return program.add(f"segops.unsorted_segment_{name}", operands, [result])

    data = Parameter("data", Type.float64 if name in ("mean", "sqrt_n") else None)
    return Kernel(write, [data, *_SEGMENTS], [~1, ALL, None])


@lru_cache(256)
def join(separator: bytes) -> Kernel:
    def write(program: Program, inputs: Value, ids: Value, count: Value) -> list[Value]:
        operands = [inputs.expect([Type.string]), ids.expect(INTEGERS), count]
        result = (Type.string, _segments_shape(inputs, ids))
        return program.add("segops.unsorted_segment_join", operands, [result], separator=separator)

    return Kernel(write, [Parameter("inputs", Type.string), *_SEGMENTS], [~1, ALL, None])


@cache
def scatter(name: str, use_locking: bool) -> Kernel:
    def write(program: Program, ref: Value, indices: Value, updates: Value) -> list[Value]:
        ref.expect(FLOATS + INTEGERS)
        operands = [ref, indices.expect(INTEGERS), updates.expect([ref.element])]
        result = (ref.element, ref.shape)
        return program.add(f"segops.scatter_{name}", operands, [result], use_locking=use_locking)

    parameters = [Parameter("ref", updated=True), _INDICES, Parameter("updates", like=0)]
    return Kernel(write, parameters, [1, ALL, ~1], locks=use_locking)


def _write_gather(program: Program, params: Value, indices: Value) -> list[Value]:
    result = (params.element, indices.shape + params.shape[1:])
    return program.add("segops.gather", [params, indices.expect(INTEGERS)], [result])


GATHER = Kernel(_write_gather, [Parameter("params"), _INDICES], [1, ALL])


def _get_length(shape: Value, indices: Value) -> int | None:
    if len(shape.shape) != 1:
        raise ValueError(f"{shape.role} must be a vector, but has rank {len(shape.shape)}")
    return shape.shape[0] if shape.shape[0] is not None else (None, *indices.shape)[-1]


@cache
def bincount(binary: bool, weighted: bool) -> Kernel:
    def write(
        program: Program, indices: Value, values: Value, shape: Value, size: Value, weights: Value
    ) -> list[Value]:
        weights.expect([Type.int32, Type.int64, Type.float32, Type.float64])
        if weighted and weights.shape == (None,):
            weights = program.assume_filled(weights)
        operands = [indices.expect([Type.int64]), values.expect(INTEGERS)]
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


@lru_cache(256)
def split(count: int) -> Kernel:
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


def _write_row_dots(program: Program, *operands: Value) -> list[Value]:
    return [program.row_dots(*operands)]


# `(gather(a, i) * gather(b, j)).sum(1)`, without storing the rows.
ROW_DOTS = Kernel(
    _write_row_dots, [Parameter("a"), _INDICES, Parameter("b"), _INDICES], [1, ALL] * 2
)
