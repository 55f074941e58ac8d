"""Times calls on PyTorch's tensors beside its own ops: small calls, and whole training steps."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

import segops
from reporting.report import Figures, Suite, one_table
from timing.turns import time_in_turns

NODES, EDGES, HEADS, WIDTH = 50_000, 1_000_000, 4, 16
Layer = Callable[..., Tensor]


def add_plainly(rows: Tensor, ids: Tensor, count: int) -> Tensor:
    return rows.new_zeros(count, *rows.shape[1:]).index_add_(0, ids, rows)


def find_maximum_plainly(rows: Tensor, ids: Tensor, count: int) -> Tensor:
    start, places = rows.new_zeros(count, rows.shape[1]), ids[:, None].expand_as(rows)
    return start.scatter_reduce(0, places, rows, "amax", include_self=False)


def normalize_plainly(scores: Tensor, ids: Tensor, count: int) -> Tensor:
    peaks = find_maximum_plainly(scores.detach(), ids, count)
    exponentials = (scores - peaks.index_select(0, ids)).exp()
    return exponentials / add_plainly(exponentials, ids, count).index_select(0, ids)


def attend(
    add: Layer, normalize: Layer, x: Tensor, weight: Tensor, sources: Tensor, targets: Tensor
) -> Tensor:
    count = x.shape[0]
    heads = (x @ weight[2:]).view(count, HEADS, WIDTH)
    outgoing, incoming = ((heads * weight[n].view(HEADS, WIDTH)).sum(-1) for n in range(2))
    scores = outgoing.index_select(0, sources) + incoming.index_select(0, targets)
    shares = normalize(leaky_relu(scores, 0.2), targets, count)
    return add(shares[:, :, None] * heads.index_select(0, sources), targets, count)


def pool(find: Layer, x: Tensor, weight: Tensor, sources: Tensor, targets: Tensor) -> Tensor:
    messages = (x @ weight[2:] + weight[0]).relu().index_select(0, sources)
    return find(messages, targets, x.shape[0])


def train(layer: Layer, *arguments: Tensor) -> tuple[Tensor, ...]:
    result = layer(*arguments)
    wanted = [each for each in arguments if getattr(each, "requires_grad", False)]
    return result, *torch.autograd.grad(result, wanted, torch.ones_like(result))


def draw_rows(needs_gradient: bool) -> tuple[Tensor, Tensor, int]:
    return torch.randn(100, 16, requires_grad=needs_gradient), torch.randint(10, (100,)), 10


def draw_graph() -> tuple[Tensor, ...]:
    width = HEADS * WIDTH
    x, weight = torch.randn(NODES, width), torch.randn(2 + width, width) / width**0.5
    return x.requires_grad_(), weight.requires_grad_(), *torch.randint(NODES, (2, EDGES))


add = segops.unsorted_segment_sum
find_maximum = partial(segops.unsorted_segment_max, fill_value=0)
# Each has our way, PyTorch's, and what draws their arguments.
Way = Callable[..., object]
ROWS: dict[str, tuple[Way, Way, Callable[[], tuple[object, ...]]]] = {
    "A small sum": (add, add_plainly, partial(draw_rows, False)),
    "The same, jitted": (segops.jit(add), add_plainly, partial(draw_rows, False)),
    "A small sum that needs a gradient": (add, add_plainly, partial(draw_rows, True)),
    "A small sum and its gradient": (
        partial(train, add),
        partial(train, add_plainly),
        partial(draw_rows, True),
    ),
    "A training step of attention with four heads": (
        partial(train, segops.jit(partial(attend, add, segops.unsorted_segment_softmax))),
        partial(train, partial(attend, add_plainly, normalize_plainly)),
        draw_graph,
    ),
    "A training step of max pooling": (
        partial(train, segops.jit(partial(pool, find_maximum))),
        partial(train, partial(pool, find_maximum_plainly)),
        draw_graph,
    ),
}


def measure(name: str) -> Figures:
    torch.manual_seed(0)
    ours, theirs, draw = ROWS[name]
    arguments = draw()
    # The weights' gradient is a long sum of float32, in another order.
    torch.testing.assert_close(ours(*arguments), theirs(*arguments), rtol=1e-2, atol=1e-2)
    times = time_in_turns(
        {"segops": partial(ours, *arguments), "PyTorch": partial(theirs, *arguments)}
    )
    return times | {"speed-up": times["PyTorch"] / times["segops"]}


SUITE = Suite(ROWS, partial(map, measure), one_table("call", ["segops", "PyTorch"], ["speed-up"]))
