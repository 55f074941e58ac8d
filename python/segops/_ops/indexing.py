"""The records of the gather and the scatters."""

from collections.abc import Collection
from functools import partial

from segops._core import tensors
from segops._core.arrays import Parameter
from segops._core.builder import Builder, Value
from segops._core.types import COMPLEX, FLOATS, INTEGERS, Type
from segops._ops import chunks
from segops._ops.record import OpDef, Operand
from segops._ops.segments import normalize_axis

_INDICES = Operand(Parameter("indices", Type.int64), INTEGERS)


def _write_gather(
    builder: Builder, params: Value, indices: Value, axis: int = 0, mode: str | None = None
) -> list[Value]:
    first = axis and normalize_axis(axis, params.rank)
    params = tensors.move_axes(builder, params, first, 1, 0) if first else params
    result = (params.element, indices.sizes + params.sizes[1:])
    (rows,) = builder.add("segops.gather", [params, indices], [result], mode=mode)
    return [tensors.move_axes(builder, rows, 0, indices.rank, first)]


GATHER = OpDef(
    "gather", [Operand(Parameter("params"), leading=1), _INDICES], _write_gather, chunks.Whole()
)


def _write_scatter(
    name: str,
    builder: Builder,
    ref: Value,
    indices: Value,
    updates: Value,
    use_locking: bool = False,
) -> list[Value]:
    operands, result = [ref, indices, updates], (ref.element, ref.sizes)
    (updated,) = builder.add(f"segops.{name}", operands, [result], use_locking=use_locking)
    builder.scattered.add(updated.name)
    return [updated]


def _define_scatter(kind: str, elements: Collection[Type] = FLOATS + INTEGERS) -> OpDef:
    name = f"scatter_{kind}"
    ref = Operand(Parameter("ref", updated=True), elements, leading=1)
    updates = Operand(Parameter("updates", like=0), leading="indices")
    return OpDef(
        name, [ref, _INDICES, updates], partial(_write_scatter, name), chunks.Scatter(kind)
    )


SCATTER_ADD, SCATTER_MIN, SCATTER_MAX = map(_define_scatter, ["add", "min", "max"])
SCATTER_UPDATE = _define_scatter("update", (Type.bool, *FLOATS, *COMPLEX, *INTEGERS))
