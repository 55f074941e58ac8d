"""The sparse gradients of embedding tables, with one row for each distinct id."""

import functools
import inspect

import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx
from torch.fx import Graph, GraphModule, Node

from segops._core.types import Type
from segops._frameworks.spellings.tracer import TorchTracer
from segops._frameworks.torch import internals, ops
from segops._frameworks.torch.arrays import ELEMENTS
from segops._frameworks.torch.backend import running
from segops._frameworks.torch.backend.steps import get_input
from segops._frameworks.torch.framework import TORCH
from segops._ops import segments
from segops._tracing import indexing, shapes, trace
from segops._tracing.scope import Scope
from segops._tracing.symbols import get_value, wrap

# An embedding whose gradient is that of the next op.
ops.library.define("_look_up(Tensor table, Tensor ids, int padding) -> Tensor", tags=internals.TAGS)
# Item `i` adds `rows[picks[i]] * factors[i]` to row `ids[i]` of `count`, unless that is negative.
ops.library.define(
    "_sparse_sum(Tensor rows, Tensor? picks, Tensor? factors, Tensor ids, SymInt count) -> Tensor",
    tags=internals.TAGS,
)

# Inductor takes the sum of two sparse tensors for a dense one.
ops.library.define("_sparse_add(Tensor first, Tensor second) -> Tensor", tags=internals.TAGS)


@functools.lru_cache(64)
def _write_sum(element: Type, width: int, has_factors: bool) -> str:
    """It takes the offsets, the rows, and the picks and any factors in the offsets' order."""
    types = [(Type.int64, (None,)), (element, (None, width)), (Type.int64, (None,))]
    types += [(element, (None,))] * has_factors
    scope = Scope([shape for _, shape in types], TorchTracer, TORCH, "cpu")
    arguments = [scope.builder.add_tensor_argument(*each) for each in types]
    with scope.activated(), torch.enable_grad():
        offsets, rows, picks, *factors = map(wrap, arguments)
        terms = indexing.take(rows, picks, 0, None)
        for each in factors:
            terms = terms * shapes.reshape(each, [picks.value.sizes[0], 1])
        (sums,) = trace.apply(segments.SUM.by_offsets, (), [terms, offsets])
        return scope.builder.finish([get_value(sums)], ())


def _make_sparse(ids: Tensor, rows: Tensor, count: int) -> Tensor:
    shape = count, rows.shape[1]
    return torch.sparse_coo_tensor(
        ids.long()[None], rows, shape, check_invariants=False, is_coalesced=True
    )


def _sum(
    rows: Tensor, picks: Tensor | None, factors: Tensor | None, ids: Tensor, count: int
) -> Tensor:
    ids, order = ids.sort(stable=True)
    first = int(torch.searchsorted(ids, 0))
    ids, order = ids[first:], order[first:]
    distinct, lengths = ids.unique_consecutive(return_counts=True)
    if not len(ids) or not rows.shape[1]:
        return _make_sparse(distinct, rows.new_empty(len(distinct), rows.shape[1]), count)
    offsets = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
    arguments = [offsets, rows, order if picks is None else picks.long().index_select(0, order)]
    arguments += [] if factors is None else [factors.index_select(0, order)]
    source = _write_sum(Type(ELEMENTS[rows.dtype]), rows.shape[1], factors is not None)
    sums = running.run(source, arguments, [], [len(distinct), rows.shape[1]], rows.dtype)
    # Autograd forgets that a gradient is coalesced unless it copies it, as it does if the ids are
    # spaced. That costs less than the optimizer's second sort.
    return _make_sparse(torch.stack([distinct] * 2, 1)[:, 0], sums, count)


def _fake_sum(rows: Tensor, _: object, __: object, ids: Tensor, count: int) -> Tensor:
    """Like all fake tensors that are sparse, it has no entries."""
    return _make_sparse(ids.new_empty(0), rows.new_empty(0, rows.shape[1]), count)


def _fake_add(first: Tensor, _: Tensor) -> Tensor:
    """Inductor passes dense stand-ins."""
    ids = torch.empty(0, dtype=torch.int64, device="cpu")
    rows = ids.new_empty(0, first.shape[1], dtype=first.dtype)
    return _make_sparse(ids, rows, first.shape[0])


def look_up(table: Tensor, ids: Tensor, _: int) -> Tensor:
    return torch.embedding(table, ids)


def _remember(ctx: FunctionCtx, inputs: tuple[Tensor, Tensor, int], output: Tensor) -> None:
    table, ids, padding = inputs
    ctx.save_for_backward(ids)
    vars(ctx).update(shape=table.shape, padding=padding)


def _differentiate(ctx: FunctionCtx, gradient: Tensor) -> tuple[Tensor, None, None]:
    ids, (count, width) = ctx.saved_tensors[0].reshape(-1), vars(ctx)["shape"]  # type: ignore[attr-defined]
    kept = ids.masked_fill(ids == vars(ctx)["padding"], -1)
    return SUM(gradient.reshape(ids.shape[0], width), None, None, kept, count), None, None


SUM = ops.implement("_sparse_sum", _sum, _fake_sum)
ADD = ops.implement("_sparse_add", torch.add, _fake_add)
LOOK_UP = ops.implement("_look_up", look_up, look_up)
torch.library.register_autograd(
    "segops::_look_up", _differentiate, setup_context=_remember, lib=ops.library
)


def take_embeddings(module: GraphModule) -> None:
    """In Dynamo's graph, since PyTorch cannot trace the gradient of one that has padding."""
    embedding = torch.nn.functional.embedding
    for node in module.graph.find_nodes(op="call_function", target=embedding):
        bound = inspect.signature(embedding).bind(*node.args, **node.kwargs)
        bound.apply_defaults()
        ids, table, padding, max_norm, _, is_scaled, is_sparse = bound.args
        example = table.meta["example_value"]
        is_plain = max_norm is None and not is_scaled and not isinstance(padding, Node)
        if is_sparse is True and is_plain and example.is_cpu and example.is_floating_point():
            if padding is not None and padding < 0:
                padding += int(example.shape[0])
            node.target, node.kwargs = LOOK_UP, {}
            node.args = table, ids, -1 if padding is None else padding
    module.recompile()


def take_additions(graph: Graph) -> None:
    """Those of the gradients of a table that is read more than once."""
    for node in graph.find_nodes(op="call_function", target=torch.ops.aten.add.Tensor):
        if all(isinstance(each, Node) and each.target in (SUM, ADD) for each in node.args):
            node.target, node.meta["val"] = (
                ADD,
                ADD(*(get_input(node, n).meta["val"] for n in (0, 1))),
            )
