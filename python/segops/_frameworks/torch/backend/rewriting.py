"""Putting a call of its function in the place of a region."""

import operator

import torch
from torch.fx import Node

from segops._frameworks.torch import internals
from segops._frameworks.torch.backend import groupings, running
from segops._frameworks.torch.backend.steps import Region, get_tensor, get_type, insert_before
from segops._frameworks.torch.backend.writing import OrderedWriter, RegionWriter

aten = torch.ops.aten


def _restore_strides(call: Node, sink: Node) -> Node:
    """A copy with the sink's order of dimensions in memory, which a later view may rely on."""
    old = get_tensor(sink)
    order = list(old.dim_order())
    permuted = insert_before(
        sink, aten.permute.default, (call, order), get_tensor(call).permute(order)
    )
    dense = insert_before(
        sink, aten.clone.default, (permuted,), old.new_empty(old.permute(order).shape)
    )
    dense.kwargs = {"memory_format": torch.contiguous_format}
    inverse = [order.index(dim) for dim in range(old.ndim)]
    return insert_before(
        sink, aten.permute.default, (dense, inverse), get_tensor(dense).permute(inverse)
    )


def replace(region: Region) -> Node:
    """Returns the call. The steps stay, for whatever else reads them."""
    first, ordering = region.results[0], region.ordering
    writer = OrderedWriter(region, ordering) if ordering else RegionWriter(region)
    olds = [get_tensor(each) for each in region.results]
    source, sizes = writer.write(), [writer.find_node(size) for old in olds for size in old.shape]
    tensors = [x if isinstance(x.meta["val"], torch.Tensor) else None for x in writer.arguments]
    numbers = [x for x in writer.arguments if x not in tensors]
    blanks = [old.new_empty(old.shape) for old in olds]
    arguments = source, tensors, numbers, sizes, olds[0].dtype
    if ordering and isinstance(writer, OrderedWriter):
        grouping = (
            [each.ids.node for each in ordering.vectors],
            [each.ticket for each in ordering.vectors],
            [writer.find_node(each.bound) for each in ordering.vectors],
            [int(each.ids.wraps) for each in ordering.vectors],
            getattr(torch, writer.positions.name),
        )
        call = insert_before(first, groupings.RUN_GROUPED, (*arguments, *grouping), blanks[0])
    elif len(olds) == 1:
        call = insert_before(first, running.RUN, arguments, blanks[0])
    else:
        forms = [int(get_type(each)) for each in region.results], [old.ndim for old in olds]
        call = insert_before(
            first, running.RUN_PHASE, (source, tensors, numbers, *forms, sizes), blanks
        )
    for number, (result, blank) in enumerate(zip(region.results, blanks, strict=True)):
        new = (
            call
            if len(olds) == 1
            else insert_before(result, operator.getitem, (call, number), blank)
        )
        if not internals.is_contiguous(get_tensor(result)):
            new = _restore_strides(new, result)
        result.replace_all_uses_with(new)
        result.graph.erase_node(result)
    return call
