"""The records of the segment ops, by ids and by groupings."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from segops._core import tensors
from segops._core.arrays import Parameter
from segops._core.builder import Attribute, Builder, Value, format_number
from segops._core.sizes import Formula, Size, combine, product
from segops._core.types import COMPLEX, FLOATS, INTEGERS, Option, Type
from segops._ops import chunks
from segops._ops.record import OpDef, Operand, count

IDS = Operand(Parameter("segment_ids", Type.int64), INTEGERS)
_COUNT = count("num_segments")
OFFSETS = Operand(Parameter("offsets", Type.int64), INTEGERS)
ORDER = Operand(Parameter("order", Type.int64), INTEGERS)

# Adds the op that reduces some data's first dimensions, given its result's type and attributes.
Reduce = Callable[[Value, Type, dict[str, Any]], Value]


class SegmentOp(NamedTuple):
    """The forms of one op, by the operands that follow its data."""

    # segment_ids, num_segments
    by_ids: OpDef
    # offsets
    by_offsets: OpDef
    # offsets, order, segment_ids
    by_order: OpDef


def normalize_axis(axis: int, rank: int, span: int = 1) -> int:
    """Where `span` dimensions start among `rank`. A negative `axis` counts from the end."""
    first = axis + rank if axis < 0 else axis
    if not 0 <= first <= rank - span:
        raise np.exceptions.AxisError(axis, rank)
    return first


_OVERFLOWS = {Type.float16: 2**16 - 2**4, Type.bfloat16: 2**128 - 2**119}
_OVERFLOWS |= dict.fromkeys([Type.float32, Type.complex64], 2**128 - 2**103)


def _format_fill(text: str, element: Type) -> Attribute:
    number = int(text) if text.lstrip("-").isdigit() else complex(text)
    if element not in INTEGERS:
        # From half a step above the largest number on, a float rounds to infinity.
        too_large = _OVERFLOWS.get(element, 2**1024 - 2**970)
        if any(too_large <= abs(part) != math.inf for part in (number.real, number.imag)):
            raise ValueError(f"fill_value {text} does not fit in {element.name}")
    if element in COMPLEX:
        part = "f32" if element is Type.complex64 else "f64"
        parts = (
            format_number(each, Type.float64).split()[0] for each in (number.real, number.imag)
        )
        return Attribute(f"#complex.number<:{part} {', '.join(parts)}> : {element.mlir}")
    if number.imag or (element in INTEGERS and number.real % 1 != 0):
        raise TypeError(f"fill_value must fit in {element.name}, but is {text}")
    if element in INTEGERS:
        limits = np.iinfo(element.dtype)
        if not limits.min <= number.real <= limits.max:
            raise ValueError(f"fill_value {text} does not fit in {element.name}")
    return Attribute(format_number(number.real, element))


def _get_mean_type(element: Type) -> Type:
    """The mean of integers is a float, as in TensorFlow."""
    if element not in INTEGERS:
        return element
    return Type.float32 if element.bits <= 16 else Type.float64


class _Writer(NamedTuple):
    kind: str
    get_result_type: Callable[[Type], Type]

    def _write(
        self,
        builder: Builder,
        data: Value,
        span: int,
        reduce: Reduce,
        axis: int = 0,
        fill_value: str | None = None,
        **attributes: Option,
    ) -> list[Value]:
        """`span` is how many dimensions of `data` the ids have."""
        element = self.get_result_type(data.element)
        if fill_value is not None:
            attributes["fill_value"] = _format_fill(fill_value, element)
        if "correction" in attributes:
            attributes["correction"] = Attribute(
                format_number(attributes["correction"], Type.float64)
            )
        if axis == 0:
            return [reduce(data, element, attributes)]
        first = normalize_axis(axis, data.rank, span)
        result = reduce(tensors.move_axes(builder, data, first, span, 0), element, attributes)
        return [tensors.move_axes(builder, result, 0, span if self.kind == "softmax" else 1, first)]

    def by_ids(
        self, builder: Builder, data: Value, ids: Value, size: Size, **options: Option
    ) -> list[Value]:
        def reduce(rows: Value, element: Type, attributes: dict[str, Any]) -> Value:
            sizes = rows.sizes if self.kind == "softmax" else (size, *rows.sizes[ids.rank :])
            name = f"segops.unsorted_segment_{self.kind}"
            return builder.add(name, [rows, ids, size], [(element, sizes)], **attributes)[0]

        return self._write(builder, data, ids.rank, reduce, **options)

    def _reduce_grouped(
        self,
        builder: Builder,
        grouping: Sequence[Value],
        rows: Value,
        element: Type,
        attributes: dict[str, Any],
    ) -> Value:
        if grouping[0].rank != 1 or not rows.rank:
            raise ValueError("offsets must be a vector, and the data must have rows")
        size = combine("subtract", grouping[0].sizes[0], 1)
        sizes = rows.sizes if self.kind == "softmax" else (size, *rows.sizes[1:])
        name = "segops.grouped_join" if self.kind == "join" else "segops.grouped_reduce"
        if self.kind != "join":
            attributes = {"kind": Attribute(f"{_KINDS.index(self.kind)} : i32"), **attributes}
        return builder.add(name, [rows, *grouping], [(element, sizes)], **attributes)[0]

    def by_offsets(
        self, builder: Builder, data: Value, offsets: Value, **options: Option
    ) -> list[Value]:
        return self._write(
            builder, data, 1, partial(self._reduce_grouped, builder, [offsets]), **options
        )

    def by_order(
        self,
        builder: Builder,
        data: Value,
        offsets: Value,
        order: Value,
        ids: Value,
        **options: Option,
    ) -> list[Value]:
        if self.kind == "softmax":
            # Each row looks up its segment, which the ids do best.
            size = combine("subtract", offsets.sizes[0], 1)
            return self.by_ids(builder, data, ids, size, **options)

        def reduce(rows: Value, element: Type, attributes: dict[str, Any]) -> Value:
            message = "the shape of the data does not start with that of the Segments' ids"
            builder.require(ids.rank, "sle", rows.rank, message)
            for size, own in zip(ids.sizes, rows.sizes, strict=False):
                builder.require(size, "eq", own, message)
            flat = (product(rows.sizes[: ids.rank]), *rows.sizes[ids.rank :])
            rows = tensors.reshape(builder, rows, flat)
            return self._reduce_grouped(builder, [offsets, order], rows, element, attributes)

        builder.link_ids(offsets, ids)
        return self._write(builder, data, ids.rank, reduce, **options)


def _define(
    kind: str,
    elements: Collection[Type],
    chunked: object,
    result: Callable[[Type], Type] = lambda element: element,
    data: Parameter = Parameter("data"),  # noqa: B008
) -> SegmentOp:
    name, write = f"unsorted_segment_{kind}", _Writer(kind, result)
    rows = Operand(data, elements, leading="segment_ids")
    by_offsets = [rows._replace(leading=1), OFFSETS]
    return SegmentOp(
        OpDef(name, [rows, IDS, _COUNT], write.by_ids, chunked),
        OpDef(f"{name} by offsets", by_offsets, write.by_offsets, chunks.ByIds(name)),
        OpDef(f"{name} by order", [rows, OFFSETS, ORDER, IDS], write.by_order, chunks.ByIds(name)),
    )


# In the order of the compiler's `ReductionKind`.
_KINDS = "sum mean sqrt_n prod min max argmin argmax var logsumexp softmax".split()  # noqa: SIM905
_REALS, _NUMBERS = FLOATS + INTEGERS, FLOATS + COMPLEX + INTEGERS
# Lists of integers are floats to these.
_FLOAT_DATA = Parameter("data", Type.float64)

SUM = _define("sum", _NUMBERS, chunks.Totals("sum", np.add))
PROD = _define("prod", _NUMBERS, chunks.Totals("prod", np.multiply))
MEAN = _define("mean", _NUMBERS, chunks.Means(1), _get_mean_type, _FLOAT_DATA)
SQRT_N = _define("sqrt_n", FLOATS + COMPLEX, chunks.Means(0.5), data=_FLOAT_DATA)
MIN = _define("min", _REALS, chunks.Extremes("min", np.minimum))
MAX = _define("max", _REALS, chunks.Extremes("max", np.maximum))
ARGMIN = _define("argmin", _REALS, chunks.Positions("min", np.less), lambda _: Type.int64)
ARGMAX = _define("argmax", _REALS, chunks.Positions("max", np.greater), lambda _: Type.int64)
VAR = _define("var", FLOATS, chunks.Variances(), data=_FLOAT_DATA)
LOGSUMEXP = _define("logsumexp", FLOATS, chunks.Exponentials(), data=_FLOAT_DATA)
SOFTMAX = _define("softmax", FLOATS, chunks.Softmax(), data=_FLOAT_DATA)
JOIN = _define("join", [Type.string], chunks.Join(), data=Parameter("inputs", Type.string))


def _write_sort(builder: Builder, ids: Value, size: Size) -> list[Value]:
    types = [(Type.int64, [combine("add", size, 1)]), (Type.int64, [None])]
    return builder.add("segops.group", [ids, size], types)  # type: ignore[arg-type]


def _write_group(builder: Builder, ids: Value, size: Size) -> list[Value]:
    return [*_write_sort(builder, ids, size), ids]


def _write_offsets(builder: Builder, offsets: Value) -> list[Value]:
    """Checks them, by a sum of as many rows without elements as they end at."""
    if offsets.rank != 1:
        raise ValueError(f"offsets must be a vector, but has rank {offsets.rank}")
    builder.require(1, "sle", offsets.sizes[0], "offsets must start at 0, but is empty")
    last = tensors.take_slice(builder, offsets, 0, combine("subtract", offsets.sizes[0], 1), 1)
    num_rows = combine("maximum", Formula("data", tensors.reshape(builder, last, ())), 0)
    SUM.by_offsets.emit(builder, [builder.empty(Type.int8, [num_rows, 0]), offsets], ())
    return [offsets]


SORT = OpDef("sort", [IDS, _COUNT], _write_sort, chunks.Whole())
# An argument that a function returns is copied, so no result of these shares the caller's memory.
GROUP = OpDef("group", [IDS, _COUNT], _write_group, chunks.Whole())
COPY_OFFSETS = OpDef("copy offsets", [OFFSETS], _write_offsets, chunks.Whole())
