"""`torch.compile(backend="segops")`: PyTorch's meaning, and what it takes."""

import math
import re

import pytest
import torch
import torch.nn.functional as F

from backend_support import assert_same_step, compile_without_inductor

NODES, EDGES, WIDTH = 7, 40, 12


@pytest.fixture(autouse=True)
def fresh_start(rng):
    torch.compiler.reset()
    torch.manual_seed(int(rng.integers(2**31)))


def ids(low=0, high=NODES - 1):
    """The last node has no edges."""
    return torch.randint(low, high, (EDGES,))


def wide(index, like):
    return index.view(-1, *[1] * (like.ndim - 1)).expand_as(like)


def zeros(x):
    return x.new_zeros(NODES, *x.shape[1:])


def attend(x, a, b):
    heads = x.view(NODES, 3, 4)
    scores = F.leaky_relu((heads[a] * heads[b]).sum(-1)).exp()
    shares = scores / zeros(scores).index_add(0, b, scores)[b]
    return zeros(heads).index_add(0, b, shares[..., None] * heads[a])


SPELLINGS = {
    "index_add": lambda x, a, b: zeros(x).index_add(0, b, x.index_select(0, a), alpha=2),
    "index_put": lambda x, a, b: x.index_put([b], x[a] - x[b], accumulate=True),
    "scatter_add": lambda x, a, b: zeros(x).scatter_add(0, wide(b, x[a]), x[a].relu()),
    "gather": lambda x, a, b: zeros(x).index_add(0, b, x.gather(0, a[:, None].repeat(1, WIDTH))),
    "embedding": lambda x, a, b: x.index_add(0, b, F.embedding(a, x, padding_idx=1).sigmoid()),
    "ids of rank 2": lambda x, a, b: zeros(x).index_put([b.view(8, 5)], x[a.view(8, 5)], True),
    "columns": lambda x, a, b: x.T.index_add(1, b, x.T[:, a] ** 2),
    "a batch": lambda x, a, b: (y := x.view(2, NODES, 6)).index_add(1, b, y[:, a] * y[:, b]),
    "int32": lambda x, a, b: zeros(x).index_add(0, b.int(), x[a.int()]),
    "a broadcast": lambda x, a, b: zeros(x).index_put([b], x[0], accumulate=True),
    "a dot product": lambda x, a, b: (x[a] * x[b]).mean(-1, keepdim=True),
    "a sum of all rows": lambda x, a, b: (x[a] * x[b]).sum(0),
    "attention": attend,
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(name, draw, capfd):
    assert_same_step(SPELLINGS[name], draw(NODES, WIDTH), ids(), ids())
    report = capfd.readouterr().err
    assert "segops: took" in report and not re.search("left (index_put|scatter)", report)
    assert name == "attention" or "segops: left" not in report


@pytest.mark.parametrize("include_self", [False, True])
@pytest.mark.parametrize("kind", ["sum", "mean", "prod", "amax", "amin"])
def test_reductions_with_ties(kind, include_self, capfd):
    def reduce(x, base, a, b):
        index = wide(b, x[a])
        starts = base, zeros(x), torch.full_like(x, 3)
        return [
            x.scatter_reduce(0, index, base[a], kind, include_self=include_self) for x in starts
        ]

    x, base = (torch.randint(-2, 3, (NODES, WIDTH)).double().requires_grad_() for _ in range(2))
    assert_same_step(reduce, x, base, ids(), ids())
    assert capfd.readouterr().err.count("took scatter_reduce") >= 3


@pytest.mark.parametrize("include_self", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64])
def test_extremes_of_special_values(dtype, include_self):
    def reduce(x, base, b):
        kinds, starts = ("amax", "amin"), (base, zeros(x))
        options = {"include_self": include_self}
        return [y.scatter_reduce(0, wide(b, x), x, k, **options) for k in kinds for y in starts]

    x, base = torch.randn(EDGES, WIDTH) * 9, torch.randn(NODES, WIDTH) * 9
    if dtype.is_floating_point:
        x[:, 0], x[:, 1], x[3, 2], base[:, 3] = -math.inf, math.inf, math.nan, math.nan
        base[:, 0] = -math.inf
    assert_same_step(reduce, x.to(dtype), base.to(dtype), ids())


def test_exponentials_at_their_limits(capfd):
    def add(x, a, b):
        return [zeros(x).index_add(0, b, rows) for rows in (x[a].exp(), x[a].sigmoid())]

    row = torch.tensor(
        [-math.inf, -1e30, -104, -80, -0.0, 1e-8, 1, 80, 89, 1e30, math.inf, math.nan]
    )
    assert_same_step(add, row.expand(NODES, WIDTH), ids(), ids())
    assert "segops: left" not in capfd.readouterr().err


def test_negative_ids_wrap(draw):
    assert_same_step(SPELLINGS["index_put"], draw(NODES, WIDTH), ids(-NODES), ids(-NODES))


@pytest.mark.parametrize(
    ("name", "lowest"), [("index_add", 0), ("scatter_add", 0), ("index_put", -NODES)]
)
def test_a_bad_id_is_an_error_of_the_class_that_pytorch_raises(name, lowest):
    x, function = torch.randn(NODES, WIDTH), SPELLINGS[name]
    compiled = compile_without_inductor(function)
    for bad in NODES, lowest - 1, 2**40:
        targets = ids().index_fill(0, torch.tensor(17), bad)
        with pytest.raises((IndexError, RuntimeError)) as eager:
            function(x, ids(), targets)
        with pytest.raises(eager.type, match=f"index {bad} is not in"):
            compiled(x, ids(), targets)


LEFT = {
    "may vary along a row": lambda x, a, b: x.scatter_add(0, a[:12].view(1, 12), x[:1]),
    "only part of each row": lambda x, a, b: x.gather(0, a[:, None]),
    "only part of the rows": lambda x, a, b: x.scatter_add(0, wide(b[:5], x[:5]), x.detach()),
    "several dimensions": lambda x, a, b: x[a, b],
    "overwrites rows": lambda x, a, b: x.index_put([b], x[0].detach()),
    "a few rows of many": lambda x, a, b: x.index_add(0, b[:1], x[:1]),
    "holds torch.complex128": lambda x, a, b: (x * 1j).index_add(0, b, (x * 2j)[a]).abs(),
    "is empty": lambda x, a, b: x.index_add(0, b[:0], x[a[:0]]),
    "is a maximum": lambda x, a, b: F.embedding_bag(a.view(8, 5), x, mode="max"),
}


@pytest.mark.parametrize("reason", LEFT)
def test_what_is_left_and_why(reason, draw, capfd):
    assert_same_step(LEFT[reason], draw(NODES, WIDTH), ids(), ids())
    assert re.search(f"segops: left .*test_backend.py.*{reason}", capfd.readouterr().err)


@pytest.mark.parametrize("padding", [None, 2])
@pytest.mark.parametrize("has_last", [False, True])
@pytest.mark.parametrize("mode", ["sum", "weighted", "mean"])
def test_bags(mode, has_last, padding, draw, capfd):
    def pool(table, rows, offsets, weights):
        return F.embedding_bag(
            rows,
            table,
            offsets,
            mode=mode.replace("weighted", "sum"),
            per_sample_weights=weights if mode == "weighted" else None,
            include_last_offset=has_last,
            padding_idx=padding,
        )

    offsets = torch.tensor([0, 0, 9, 9, 10, 31, EDGES])
    assert_same_step(pool, draw(NODES, WIDTH), ids(), offsets, draw(EDGES))
    assert "left _embedding_bag" not in capfd.readouterr().err


def test_bad_offsets_are_an_error(draw):
    pool = compile_without_inductor(lambda *all: F.embedding_bag(*all, mode="mean"))
    for offsets in [1, 5, 9], [0, 9, 5], [0, 5, EDGES + 1]:
        with pytest.raises(RuntimeError, match=r"offsets|is not in"):
            pool(ids(), draw(NODES, WIDTH), torch.tensor(offsets))


def test_one_compilation_serves_all_sizes(draw, capfd):
    def layer(x, a, b):
        counts = x.new_zeros(x.shape[0] + 1).index_add(0, b, x.new_ones(b.shape[0]))
        sums = x.new_zeros(x.shape[0] + 1, x.shape[1]).index_add(0, b, x[a] / a.shape[0])
        return sums / counts.clamp(min=1)[:, None], (x[a] * x[b]).sum(1)

    compiled = compile_without_inductor(layer, dynamic=True)
    for nodes, edges, width in (7, 40, 12), (300, 9000, 17), (5, 3, 2):
        given = draw(nodes, width), *torch.randint(nodes, (2, edges)).unbind()
        assert_same_step(layer, *[x.clone() for x in given], compiled=compiled)
        assert ("segops: took" in capfd.readouterr().err) == (nodes == 7)


@pytest.mark.parametrize("seed", range(20))
def test_random_programs(seed, rng, draw, capfd):
    """Each value is a function of the arguments, with a row for each node or for each edge."""
    unary = [torch.neg, torch.relu, torch.sigmoid, torch.tanh, torch.abs, lambda x: x * 0.5]
    unary += [lambda x: x.sum(-1, keepdim=True), lambda x: x.mean(1, keepdim=True), F.elu]
    binary = [torch.add, torch.sub, torch.mul, torch.maximum, lambda x, y: torch.where(x > 1, x, y)]
    kinds = ["sum", "mean", "amax", "amin"]
    choices = rng.integers(1000, size=(14, 4)).tolist()

    def program(x, weights, a, b):
        nodes, edges = [x], [x[a], weights]
        for step, (kind, first, second, which) in enumerate(choices):
            index, one, other = (a, b)[which % 2], edges[~(first % 2)], edges[second % len(edges)]
            if step % 7 == 6:
                start = nodes[second % len(nodes)] if which % 3 else torch.zeros_like(x)
                rows = one.expand(EDGES, 3, 4)
                options = {"include_self": second % 2 == 0}
                nodes.append(
                    start.scatter_reduce(0, wide(index, rows), rows, kinds[kind % 4], **options)
                )
            elif kind % 4 == 0:
                edges.append(nodes[-1].index_select(0, index) + other)
            elif kind % 4 == 1:
                edges.append(unary[which % len(unary)](one))
            else:
                edges.append(binary[which % len(binary)](one, other))
        return nodes[1:]

    assert_same_step(program, draw(NODES, 3, 4), draw(EDGES, 3, 1), ids(), ids())
    assert "segops: took" in capfd.readouterr().err


def test_padding_has_no_gradient_whatever_it_holds(draw):
    def pool(table, rows, weights):
        return F.embedding_bag(rows, table, mode="sum", per_sample_weights=weights, padding_idx=2)

    table, rows, weights = draw(NODES, WIDTH), ids().view(8, 5), draw(8, 5)
    with torch.no_grad():
        rows[0, 0], table[2], weights[0, 0] = 2, math.inf, math.nan
    assert_same_step(pool, table, rows, weights)


def test_an_update_starts_from_its_base(capfd):
    def update(zero, base, at, large, halves):
        return zero.scatter_reduce(0, at, large, "prod"), base.index_add(0, at, halves)

    bases, at = (torch.zeros(1), torch.full([1], -6e4).half()), torch.tensor([0, 0])
    rows = torch.full([2], 1e30), torch.full([2], 4e4).half()
    assert [x.item() for x in compile_without_inductor(update)(*bases, at, *rows)] == [0, 2e4]
    assert capfd.readouterr().err.count("segops: took") == 2
