"""Finding the step of each node of a graph."""

from collections.abc import Mapping

import torch
from torch.fx import Graph, Node
from torch.multiprocessing.reductions import StorageWeakRef

from segops._frameworks.torch.backend import arithmetic, gathers, ids, scatters, views
from segops._frameworks.torch.backend.steps import (
    Left,
    Reader,
    Step,
    get_call,
    get_input,
    get_tensor,
    require_plain,
)

aten = torch.ops.aten

_COMMON = arithmetic.READERS | gathers.READERS | scatters.READERS | views.READERS


def _find_storage(node: Node) -> StorageWeakRef | None:
    value = node.meta.get("val")
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
        return None
    return StorageWeakRef(value.untyped_storage())


def _holds_ids(node: Node) -> bool:
    return getattr(node.meta["val"], "dtype", None) in ids.TYPES


def _read(node: Node, reader: Reader, overwritten: set[StorageWeakRef | None]) -> Step:
    call = get_call(node)
    for each in node, *call.all_input_nodes:
        if not isinstance(each.meta.get("val"), torch.SymInt | int):
            require_plain(each)
            if get_tensor(each).device != get_tensor(node).device:
                raise Left("its operands are on several devices")
    step = reader(node, *call.args, **call.kwargs)
    # A later region, as of the backward graph, would find the new values there. A sink stays
    # in its place, but takes its ids from before any copy.
    read = [x for x in call.all_input_nodes if not step.is_sink or _holds_ids(x)]
    for each in read:
        if _find_storage(each) in overwritten:
            raise Left("it reads an input that is overwritten")
        if _holds_ids(each) and each.target in views.RESHAPES | ids.REPEATS:
            read.append(get_input(each))
    return step


def read_steps(
    graph: Graph, more: Mapping[object, Reader]
) -> tuple[dict[Node, Step], dict[Node, str]]:
    """The steps in the graph's order, and why the other nodes that have a reader have none."""
    readers, steps, reasons = {**_COMMON, **more}, dict[Node, Step](), dict[Node, str]()
    writes = graph.find_nodes(op="call_function", target=aten.copy_.default)
    overwritten = {_find_storage(get_input(each)) for each in writes} - {None}
    for node in graph.nodes:
        if node.op == "call_function" and (reader := readers.get(get_call(node).target)):
            try:
                steps[node] = _read(node, reader, overwritten)
            except Left as reason:
                reasons[node] = str(reason)
    return steps, reasons
