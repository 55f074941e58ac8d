"""The records of the ops on sparse tensors."""

from segops._core import tensors
from segops._core.arrays import Parameter
from segops._core.builder import Builder, Value
from segops._core.sizes import Size, combine
from segops._core.types import INTEGERS, Type
from segops._ops import chunks
from segops._ops.record import OpDef, Operand, count

_COORDINATES = Operand(Parameter("indices", Type.int64, is_wide=True), [Type.int64], leading=1)


def _dense_shape(name: str) -> Operand:
    return Operand(
        Parameter(name, Type.int64, is_wide=True, is_shape=True), [Type.int64], leading=0
    )


def _get_rank(shape: Value, name: str, indices: Value) -> Size:
    if shape.rank != 1:
        raise ValueError(f"{name} must be a vector, but has rank {shape.rank}")
    is_known = isinstance(shape.sizes[0], int) or not indices.rank
    return shape.sizes[0] if is_known else indices.sizes[-1]


def _write_bincount(
    builder: Builder,
    indices: Value,
    values: Value,
    shape: Value,
    size: Size,
    weights: Value | None = None,
    binary_output: bool = False,
    has_weights: bool = False,
) -> list[Value]:
    """`has_weights` promises that they are not empty, so that LLVM drops the code for that case."""
    if weights is None:
        weights = builder.empty(Type.int32 if values.element is Type.int32 else Type.int64, [0])
    elif has_weights and weights.rank == 1:
        weights = tensors.take_slice(
            builder, weights, 0, 0, combine("maximum", weights.sizes[0], 1)
        )
    is_vector = _get_rank(shape, "dense_shape", indices) == 1
    sizes: list[Size | None] = [size] if is_vector else [None, size]
    operands = [indices, values, shape, size, weights]
    result = (weights.element, sizes)
    return builder.add("segops.sparse_bincount", operands, [result], binary_output=binary_output)


_COUNTED = [
    _COORDINATES,
    Operand(Parameter("values", Type.int64), INTEGERS),
    _dense_shape("dense_shape"),
    count("size"),
]
_WEIGHTS = Operand(Parameter("weights"), [Type.int32, Type.int64, Type.float32, Type.float64])
BINCOUNT = OpDef("sparse_bincount", _COUNTED, _write_bincount, chunks.Bincount())
WEIGHTED_BINCOUNT = OpDef(
    "sparse_bincount with weights", [*_COUNTED, _WEIGHTS], _write_bincount, chunks.Bincount()
)


def _write_split(
    builder: Builder,
    dim: Size,
    indices: Value,
    values: Value,
    shape: Value,
    num_split: int,
    wraps: bool = False,
) -> list[Value]:
    """With `wraps`, a negative `dim` counts from the end."""
    rank = _get_rank(shape, "shape", indices)
    if wraps:
        dim = combine("wrap", dim, rank)
        builder.require(0, "sle", dim, "split_dim counts back past the first dimension")
    types: list[tuple[Type, list[Size | None]]] = [
        (Type.int64, [None, rank]),
        (values.element, [None]),
        (Type.int64, [rank]),
    ]
    results = [each for each in types for _ in range(num_split)]
    operands = [dim, indices, values, shape]
    found = builder.add("segops.sparse_split", operands, results, num_split=num_split)
    # A slice has as many values as coordinates.
    for number in range(num_split):
        found[num_split + number] = found[num_split + number]._replace(
            sizes=found[number].sizes[:1]
        )
    return found


SPLIT = OpDef(
    "sparse_split",
    [count("split_dim"), _COORDINATES, Operand(Parameter("values")), _dense_shape("shape")],
    _write_split,
    chunks.Split(),
)
