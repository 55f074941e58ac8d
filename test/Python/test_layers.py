"""Whole layers and random programs under segops.jit, with their gradients."""

import os

import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.nn.functional import leaky_relu

import segops

SEED = int(os.environ.get("SEGOPS_SEED", "0"))


def attend(x, weight, attention, sources, targets, *count):
    heads = (x @ weight).view(x.shape[0], *attention.shape[1:])
    scores = (heads * attention[0]).sum(-1)[sources] + (heads * attention[1]).sum(-1)[targets]
    segments = count if count and isinstance(count[0], segops.Segments) else (targets, x.shape[0])
    shares = segops.unsorted_segment_softmax(leaky_relu(scores, 0.2), *segments)
    return segops.unsorted_segment_sum(shares[:, :, None] * heads[sources], *segments).flatten(1)


def pool(x, weight, bias, sources, targets, *count):
    segments = count or (targets, x.shape[0])
    messages = torch.relu(x @ weight + bias.flatten()[: weight.shape[1]])[sources]
    return segops.unsorted_segment_max(messages, *segments, fill_value=0)


@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize("layer", [attend, pool])
def test_both_derivatives(rng, draw, layer, is_grouped):
    # Node 4 has no neighbours, and node 0 has one twice, which ties.
    edges = torch.tensor([[1, 1, 2, 4, 0, 3, -1, 2], [0, 0, 0, 1, 2, 2, 3, 3]])
    others = (*edges, segops.Segments(edges[1], 5)) if is_grouped else edges
    given = [(x - 1.2).detach().requires_grad_() for x in (draw(5, 3), draw(3, 4), draw(2, 2, 2))]
    jitted = segops.jit(layer)
    torch.testing.assert_close(jitted(*given, *others), layer(*given, *others))
    assert gradcheck(lambda *x: jitted(*x, *others), given)
    assert gradgradcheck(lambda *x: jitted(*x, *others), given)


@pytest.mark.parametrize("name", ["attend", "pool"])
def test_a_step_stores_nothing_of_edges_by_width(root, python, name):
    """One such array would take 512 MB."""
    growth = python(f"""
        import re, sys, torch, segops
        sys.path.append({str(root / "test/Python")!r})
        from test_layers import {name}

        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000

        layer, edges = segops.jit({name}), torch.randint(10_000, (2, 10**6))
        given = [torch.randn(s, requires_grad=True) for s in [(10_000, 8), (8, 128), (2, 2, 64)]]
        layer(*given, *edges[:, :100]).sum().backward()
        before = peak()
        layer(*given, *edges).square().sum().backward()
        print(peak() - before)
    """)
    assert float(growth) < 250


def spread(x, ids):
    return ids.clamp(min=0).view(-1, *[1] * (x.ndim - 1)).expand_as(x)


def reduce_plainly(kind, x, ids, count):
    """PyTorch's own ops. A dropped row goes to one more segment, which is cut off."""
    ids = spread(x, torch.where(ids < 0, count, ids))

    def scatter(rows, how):
        # PyTorch counts the initial value as a tie, even if it is not included.
        start = rows.new_full((count + 1, *rows.shape[1:]), torch.nan if how[0] == "a" else 0)
        return start.scatter_reduce(0, ids, rows, how, include_self=False)

    sizes = scatter(torch.ones_like(x), "sum")
    found = {
        "sum": lambda: scatter(x, "sum"),
        "mean": lambda: scatter(x, "mean"),
        "sqrt_n": lambda: scatter(x, "sum") / sizes.clamp(min=1).sqrt(),
        "prod": lambda: scatter(x, "prod"),
        "min": lambda: scatter(x, "amin"),
        "max": lambda: scatter(x, "amax"),
        "var": lambda: scatter((x - scatter(x, "mean").gather(0, ids)) ** 2, "mean"),
        "logsumexp": lambda: (scatter(x.exp(), "sum") + (sizes == 0)).log(),
        "softmax": lambda: x.exp() / scatter(x.exp(), "sum").gather(0, ids) * (ids < count),
    }[kind]()
    return found if kind == "softmax" else torch.where(sizes == 0, 0, found)[:count]


def reduce_by_segops(kind, x, ids, count):
    filled = {} if kind == "softmax" else {"fill_value": 0}
    return getattr(segops, f"unsorted_segment_{kind}")(x, ids, count, **filled)


KINDS = ["sum", "mean", "sqrt_n", "prod", "min", "max", "var", "logsumexp"]
# Each takes two arrays of one shape, and a square matrix.
STEPS = [
    lambda x, y, w: x * y,
    lambda x, y, w: x - y * 0.5,
    lambda x, y, w: x / (y * y + 1),
    lambda x, y, w: torch.tanh(x) + w[0],
    lambda x, y, w: torch.sigmoid(x) * y[:, :1],
    lambda x, y, w: leaky_relu(x + y, 0.3),
    lambda x, y, w: torch.where(x > 0.1, y, (x * x + 1).log()),
    lambda x, y, w: torch.maximum(x, y * 0.9 + 0.01),
    lambda x, y, w: x @ w,
    lambda x, y, w: x * (x * y).sum(-1, keepdim=True).tanh(),
    lambda x, y, w: x - y.mean(0),
    lambda x, y, w: x + y.amax(1)[:, None],
    lambda x, y, w: torch.cat([y[:, 1:], x[:, :1]], 1),
    lambda x, y, w: (x[:, None] * w).sum(2) / w.shape[0],
    lambda x, y, w: x.T.reshape(-1, x.shape[1]) + y,
]


def make_program(rng):
    """Nodes' rows are gathered to edges, and reduced to nodes, with other steps between."""
    moves = [
        (rng.choice(["step", "step", "move", "softmax"]), *rng.integers(0, 1000, 4))
        for _ in range(rng.integers(4, 10))
    ]

    def program(reduce, x, y, w, rows, ids):
        nodes, edges = [x], [y, x[rows]]
        for move, side, choice, first, second in [*moves, ("move", 1, moves[0][2], -1, 0)]:
            own = edges if side % 2 or move == "softmax" else nodes
            # The newest value is usually taken, so that chains are long.
            a, b = own[-1 if first % 3 else first % len(own)], own[second % len(own)]
            if move == "step":
                own.append(STEPS[choice % len(STEPS)](a, b, w))
            elif move == "softmax":
                edges.append(reduce("softmax", a, ids, x.shape[0]) * b)
            elif own is nodes:
                edges.append(a[rows if choice % 2 else ids] + edges[-1])
            else:
                nodes.append(reduce(KINDS[choice % len(KINDS)], a, ids, x.shape[0]) + nodes[-1])
        return nodes[-1], edges[-1].sum(1)

    return program


@pytest.mark.parametrize("number", range(int(os.environ.get("SEGOPS_PROGRAMS", "24"))))
def test_random_programs_have_pytorch_s_gradients(number):
    rng = np.random.default_rng([SEED, number])
    program, width = make_program(rng), int(rng.choice([1, 3, 20]))
    jitted = segops.jit(program)
    for nodes, edges in (6, 15), (40, 70):
        shapes = (nodes, width), (edges, width), (width, width)
        given = [
            torch.tensor(rng.uniform(-1, 1, s), requires_grad=rng.random() < 0.8) for s in shapes
        ]
        given[0].requires_grad_()
        indices = torch.tensor(rng.integers([[-nodes], [-1]], nodes, (2, edges)))
        found = jitted(reduce_by_segops, *given, *indices)
        expected = program(reduce_plainly, *given, *indices)
        torch.testing.assert_close(found, expected)
        weights = [torch.tensor(rng.normal(size=each.shape)) for each in found]
        wanted = [each for each in given if each.requires_grad]
        losses = [
            sum((x * w).sum() for x, w in zip(xs, weights, strict=True)) for xs in (found, expected)
        ]
        torch.testing.assert_close(
            *(torch.autograd.grad(x, wanted, materialize_grads=True) for x in losses)
        )
