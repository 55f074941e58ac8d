"""Sinks that have no ids: sums along each row, over all rows, and over bags."""

from collections.abc import Sequence
from functools import partial

import torch
from torch.fx import Node

from segops._core.types import FLOATS
from segops._frameworks.torch.backend.steps import (
    Left,
    Reader,
    Step,
    Writer,
    estimate,
    get_original_op,
    get_tensor,
    get_type,
)
from segops._ops import segments
from segops._tracing import reductions, shapes, trace
from segops._tracing.symbols import Symbol

aten = torch.ops.aten


def _read_sum(
    is_mean: bool, node: Node, x: Node, dims: Sequence[int] | None, *_: object, **__: object
) -> Step:
    shape = get_tensor(x).shape
    axes = sorted(dim % len(shape) for dim in dims or ()) if shape else []
    kept = [dim for dim in range(len(shape)) if dim not in axes]
    if get_type(node) not in FLOATS or not axes or not kept:
        raise Left("it sums integers, or all the elements")
    is_along_rows = kept[-1] < axes[0]
    if not is_along_rows and kept[0] < axes[-1]:
        raise Left("it sums over a middle dimension")

    def write(writer: Writer) -> Symbol:
        terms = shapes.flatten(writer.compute(x), axes[0], axes[-1])
        reduce = reductions.mean if is_mean else reductions.total
        result = reduce(terms, axes[0], dtype=get_tensor(node).dtype)
        return shapes.reshape(result, writer.get_sizes(node))

    return Step("sum", [x], write, num_items=estimate(shape[:1]))


def _read_bags(node: Node, rows: Node, *_: object, **options: Node) -> Step:
    """What `decompositions.py` has made of a bag."""
    if get_original_op(node) not in (aten._embedding_bag, aten._embedding_bag_forward_only):
        raise Left("its offsets may leave rows out")

    def write(writer: Writer) -> Symbol:
        operands = writer.compute(rows), writer.load(options["offsets"])
        return trace.apply(segments.SUM.by_offsets, (), operands)[0]

    return Step("segments", [rows], write, num_items=estimate(get_tensor(rows).shape[:1]))


READERS: dict[object, Reader] = {
    aten.mean.dim: partial(_read_sum, True),
    aten.segment_reduce.default: _read_bags,
    aten.sum.dim_IntList: partial(_read_sum, False),
}
