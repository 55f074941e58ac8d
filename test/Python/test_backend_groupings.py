"""The groupings that the back end keeps: the same answers, made once, and never stale."""

import re

import pytest
import torch
from test_backend import EDGES, NODES, SPELLINGS, WIDTH, fresh_start, ids, wide, zeros  # noqa: F401

import segops
from backend_support import assert_same_step, compile_without_inductor, run_step
from segops._frameworks.torch.backend import groupings, ordered


@pytest.fixture
def sorts(monkeypatch):
    """Groups whatever the sizes are, and lists the number of ids of each sort."""
    found, run = [], groupings.eager.run

    def watch(callee, operands, *others):
        if callee is groupings.SORT.plain:
            found.append(len(operands[0]))
        return run(callee, operands, *others)

    monkeypatch.setattr(ordered, "_would_sort", lambda _: True)
    monkeypatch.setattr(groupings.eager, "run", watch)
    segops.release_memory()
    return found


def test_the_thresholds_are_the_compilers(root):
    header = (root / "lib/Target/CPU/KeyedReduce/Thresholds.h").read_text()
    found = re.findall(r"(k\w+) = (\d+)(?: << (\d+))?;", header)
    numbers = {name: int(number) << int(shift or 0) for name, number, shift in found}
    assert numbers["kLargeTableBytes"] == ordered._LEAST_RESULT_BYTES
    assert numbers["kLongRowBytes"] == ordered._LONG_ROW_BYTES
    assert numbers["kCachedTableBytes"] == ordered._CACHED_RESULT_BYTES


def two_layers(x, weights, edges):
    for _ in range(2):
        x = zeros(x).index_add(0, edges[1], x[edges[0]] * weights[:, None]).tanh()
    return x


def draw_edges():
    return torch.stack([ids(), ids()])


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(name, draw, sorts):
    assert_same_step(SPELLINGS[name], draw(NODES, WIDTH), ids(), ids())
    assert bool(sorts) == (name not in ("ids of rank 2", "columns", "a batch", "a broadcast"))


@pytest.mark.parametrize("include_self", [False, True])
@pytest.mark.parametrize("kind", ["sum", "mean", "prod", "amax", "amin"])
def test_reductions_of_stored_and_gathered_rows(kind, include_self, sorts):
    def reduce(x, rows, a, b):
        return x.scatter_reduce(0, wide(b, rows), rows + x[a], kind, include_self=include_self)

    x, rows = (torch.randint(-2, 3, (n, WIDTH)).double().requires_grad_() for n in (NODES, EDGES))
    assert_same_step(reduce, x, rows, ids(), ids())
    assert sorts


SQUARE = {
    "a transposition": lambda x, a, b: x.new_zeros(x.shape).index_add(0, b, x[a].T),
    "an outer product": lambda x, a, b: (x * 2).index_add(0, b, (v := x[0][a])[:, None] * v),
    "its own rows": lambda x, a, b: x.index_add(0, b, x * x[a]),
    "a shared row": lambda x, a, b: (x * 2).index_add(0, b, x[a] * x[1] + x[2][:, None]),
}


@pytest.mark.parametrize("name", SQUARE)
@pytest.mark.usefixtures("sorts")
def test_as_many_items_as_rows_and_columns(name, draw):
    assert_same_step(SQUARE[name], draw(WIDTH, WIDTH), *torch.randint(WIDTH, (2, WIDTH)).unbind())


@pytest.mark.versions
def test_each_end_is_sorted_once_for_all_layers_and_steps(draw, sorts):
    compiled = torch.compile(two_layers, backend="segops", options={"explain": True})
    edges = draw_edges()
    for _ in range(3):
        assert_same_step(two_layers, draw(NODES, WIDTH), draw(EDGES), edges, compiled=compiled)
    assert sorts == [EDGES, EDGES]
    segops.release_memory()
    run_step(compiled, draw(NODES, WIDTH), draw(EDGES), edges)
    assert len(sorts) == 4


def test_a_change_that_pytorch_cannot_see(draw, sorts):
    compiled, edges = compile_without_inductor(two_layers), draw_edges()
    x, weights = draw(NODES, WIDTH), draw(EDGES)
    compiled(x, weights, edges)
    for end in 0, 1:
        # No sample looks at the second edge.
        edges.numpy()[end, 1] = (edges[end, 1] + 1) % NODES
        torch.testing.assert_close(compiled(x, weights, edges), two_layers(x, weights, edges))
    assert len(sorts) == 2


@pytest.mark.usefixtures("sorts")
def test_a_backward_pass_after_other_forward_passes(draw):
    x, weights, graphs = draw(NODES, WIDTH), draw(EDGES), [draw_edges() for _ in range(3)]

    def differentiate(layers):
        return torch.autograd.grad(sum(layers(x, weights, each).sum() for each in graphs), x)

    found = differentiate(compile_without_inductor(two_layers))
    torch.testing.assert_close(found, differentiate(two_layers))


@pytest.mark.usefixtures("sorts")
def test_only_the_last_batch_is_kept(draw, monkeypatch):
    compiled = compile_without_inductor(two_layers)
    for _ in range(5):
        run_step(compiled, draw(NODES, WIDTH), draw(EDGES), draw_edges())
    assert len(groupings._by_ticket) == 2
    monkeypatch.setattr(groupings, "_MOST_BYTES", 0)
    for place in "abc":
        groupings.recall(place, ids())
    assert list(groupings._kept) == ["b", "c"]


@pytest.mark.parametrize("end", [0, 1])
def test_negative_and_bad_ids(end, draw, sorts):
    function, x = SPELLINGS["index_put"], draw(NODES, WIDTH)
    compiled, ends = compile_without_inductor(function), [ids(-NODES), ids(-NODES)]
    assert_same_step(function, x, *ends, compiled=compiled)
    assert sorts
    for bad in NODES, -NODES - 1, 2**32 + 1:
        ends[end][17] = bad
        for _ in range(2):
            with pytest.raises(IndexError, match=f"index {bad} is not in"):
                compiled(x, *ends)


def test_one_compilation_serves_all_sizes(draw, sorts):
    def layer(x, weights, a, b):
        rows = x[a] * weights[:, None]
        return x.new_zeros(x.shape[0] + 1, x.shape[1]).scatter_reduce(
            0, wide(b, rows), rows, "mean"
        )

    compiled = compile_without_inductor(layer, dynamic=True)
    for nodes, edges, width in (7, 40, 12), (300, 900, 17), (5, 3, 2):
        given = draw(nodes, width), draw(edges), *torch.randint(nodes, (2, edges)).unbind()
        assert_same_step(layer, *[x.clone() for x in given], compiled=compiled)
    assert set(sorts) == {40, 900, 3}


def test_attention_saves_no_number_for_each_edge(draw):
    def attend(x, scores, a, b):
        logits = torch.nn.functional.leaky_relu(scores[a] + scores[b])
        greatest = zeros(logits).scatter_reduce(0, wide(b, logits), logits.detach(), "amax")
        powers = (logits - greatest[b]).exp()
        shares = powers / zeros(powers).index_add(0, b, powers)[b]
        return zeros(x).index_add(0, b, shares[..., None] * x[a])

    saved, given = [], (draw(NODES, 3, 4), draw(NODES, 3), ids(), ids())
    with torch.autograd.graph.saved_tensors_hooks(lambda x: saved.append(x) or x, lambda x: x):
        assert_same_step(attend, *given, compiled=compile_without_inductor(attend))
        saved.clear()
        compile_without_inductor(attend)(*given)
    assert {len(each) for each in saved if each.is_floating_point()} == {NODES}
