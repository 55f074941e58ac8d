"""The record of the product with a matrix for each segment."""

from segops._core.arrays import Parameter
from segops._core.builder import Builder, Value
from segops._core.sizes import combine
from segops._core.types import FLOATS, Type
from segops._ops import chunks
from segops._ops.record import OpDef, Operand
from segops._ops.segments import IDS, OFFSETS, ORDER, SegmentOp

_FACTORS = [
    Operand(Parameter("data", Type.float64), FLOATS, leading=1),
    Operand(Parameter("matrices", Type.float64, like=0), leading=1),
]


def _write(op: str, builder: Builder, data: Value, matrices: Value, groups: Value) -> list[Value]:
    for name, value, rank in (
        ("data", data, 2),
        ("matrices", matrices, 3),
        ("segment_ids", groups, 1),
    ):
        if value.rank != rank:
            raise ValueError(f"{name} must have rank {rank}, but has rank {value.rank}")
    result = data.element, (data.sizes[0], matrices.sizes[2])
    return builder.add(op, [data, matrices, groups], [result])


def _write_by_ids(builder: Builder, data: Value, matrices: Value, ids: Value) -> list[Value]:
    return _write("segops.segment_matmul", builder, data, matrices, ids)


def _write_by_offsets(
    builder: Builder, data: Value, matrices: Value, offsets: Value
) -> list[Value]:
    return _write("segops.grouped_matmul", builder, data, matrices, offsets)


def _write_by_order(
    builder: Builder, data: Value, matrices: Value, offsets: Value, _: Value, ids: Value
) -> list[Value]:
    results = _write_by_ids(builder, data, matrices, ids)
    message = "matrices must have a matrix for each of the Segments"
    builder.require(matrices.sizes[0], "eq", combine("subtract", offsets.sizes[0], 1), message)
    return results


_NAME, _RULE = "segment_matmul", chunks.Products()
MATMUL = SegmentOp(
    OpDef(_NAME, [*_FACTORS, IDS], _write_by_ids, _RULE),
    OpDef(f"{_NAME} by offsets", [*_FACTORS, OFFSETS], _write_by_offsets, _RULE),
    OpDef(f"{_NAME} by order", [*_FACTORS, OFFSETS, ORDER, IDS], _write_by_order, _RULE),
)
