"""Calls that PyTorch records or transforms: compile, export, make_fx, vmap and grad."""

import collections
import json

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

import segops

IDS = torch.tensor([2, 0, -1, 2, 2, 0, 1])
ROWS = torch.tensor([1, 1, 0, 3, 1, 2, 3])
SPARSE = torch.tensor([[0, 0], [1, 1], [1, 0], [2, 3], [1, 2]]), torch.tensor([1, 2, -1, 3, 2])
SHAPE = torch.tensor([3, 4])
Pair = collections.namedtuple("Pair", "first second")
REDUCTIONS = "sum", "mean", "sqrt_n", "prod", "min", "max", "var", "logsumexp", "softmax"


@pytest.fixture(autouse=True)
def forget_compiled_code():
    torch.compiler.reset()


@segops.jit
def pool(table, rows, weights, ids, count, scale=1.0):
    scores = segops.unsorted_segment_softmax(weights * scale, ids, count)
    return segops.unsorted_segment_sum(table[rows] * scores[:, None], ids, count).tanh()


def everything(table, weights, ids, rows):
    data, groups = segops.gather(table, rows), segops.Segments(ids, 3)
    found = [getattr(segops, f"unsorted_segment_{name}")(data, ids, 3) for name in REDUCTIONS]
    found += segops.unsorted_segment_max(data.T, groups, axis=1, fill_value=0.0), groups.order
    found += segops.unsorted_segment_argmax(data, ids, ids.max() + 1), segops.gather(table, [0, 1])
    found += segops.sparse_split(-1, SPARSE[0], weights, SHAPE, 2)[1]
    found.append(segops.sparse_bincount(*SPARSE, [3, 4], 3, weights))
    found.append(segops.scatter_min(torch.ones_like(table), rows, data.detach()))
    found.append(segops.scatter_max(table * 1, rows, data * 0.9))
    found.append(segops.scatter_add(torch.ones_like(table), [0], 2.5))
    found.append(pool(table, rows, data[:, 0], ids, table.shape[0], scale=0.5))
    return sum(each.sum() for each in found)


def assert_same(found, expected, inputs):
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), inputs) for x in (found, expected)))


@pytest.mark.parametrize(("backend", "dynamic"), [("inductor", False), ("aot_eager", True)])
def test_compile_has_no_graph_break(draw, backend, dynamic):
    given = draw(4, 2), draw(5), IDS, ROWS
    compiled = torch.compile(everything, fullgraph=True, backend=backend, dynamic=dynamic)
    assert_same(compiled(*given), everything(*given), given[:2])


class Attention(torch.nn.Module):
    def __init__(self, slope=0.2):
        super().__init__()
        self.slope, self.linear = slope, torch.nn.Linear(2, 4, dtype=torch.float64)
        self.attention = torch.nn.Parameter(torch.tensor([[1.0, -2.0], [0.5, 3.0]]).double())

    @segops.jit
    def forward(self, x, rows, ids):
        heads = self.linear(x).view(-1, 2, 2)
        scores = torch.nn.functional.leaky_relu((heads * self.attention).sum(-1)[rows], self.slope)
        weights = segops.unsorted_segment_softmax(scores, ids, x.shape[0])
        return segops.unsorted_segment_sum(weights[..., None] * heads[rows], ids, x.shape[0])


@pytest.mark.versions
def test_compiled_methods_keep_their_modules_apart(draw):
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    call = torch.compile(lambda layer, *x: layer(*x), fullgraph=True, dynamic=True, backend=backend)
    for layer in Attention(0.2), Attention(0.7):
        for nodes, edges in (4, 7), (9, 5):
            given = draw(nodes, 2), ROWS[:edges].clone(), IDS[:edges].clone()
            assert_same(call(layer, *given), layer(*given), list(layer.parameters()))
    assert len(graphs) == 2


@pytest.mark.versions
def test_a_compiled_function_follows_what_it_captures_and_broadcasts(draw):
    weight = draw(2)
    add = segops.jit(lambda x, y: x * weight + y)
    for compiled in [torch.compile(add, fullgraph=True, backend="aot_eager")] * 2:
        for x, y in (draw(3, 2), draw(3, 1)), (draw(4, 2), draw(1, 1)), (draw(5, 2), draw(5, 1)):
            assert_same(compiled(x, y), x * weight + y, [weight])
        weight = draw(2)


@pytest.mark.versions
def test_compile_takes_every_kind_of_argument(draw):
    @segops.jit
    def layer(ref, parts, rows, groups, then, *, bias):
        segops.scatter_add(ref, rows, parts["x"][1].detach())
        pooled = segops.unsorted_segment_sum(parts["x"][0][rows], groups)
        return Pair({"y": then(pooled), "bias": bias}, groups)

    def call(x, y):
        ref = torch.zeros_like(x)
        found = layer(ref, {"x": (x, y)}, rows, groups, torch.tanh, bias=None)
        assert found.first["bias"] is None
        sums = segops.unsorted_segment_sum(y, ids, count) * segops.unsorted_segment_mean(
            y, found.second
        )
        return found.first["y"] + ref[:3] + sums

    rows, ids, count = ROWS.numpy(), IDS.numpy(), np.int64(3)
    groups, given = segops.Segments(ids, count), (draw(4, 2), draw(7, 2))
    compiled = torch.compile(call, fullgraph=True, backend="aot_eager")
    assert_same(compiled(*given), call(*given), given)


def test_what_pytorch_cannot_hold_only_breaks_the_graph():
    double = segops.jit(lambda x: x * 2)

    def call(x):
        return double(x.numpy()).tolist(), segops.unsorted_segment_join(["a", "b"], x * 0, 1)

    assert torch.compile(call, backend="eager")(torch.arange(2)) == ([0, 2], ["ab"])


@pytest.mark.versions
@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: segops.scatter_add(x, [0.9], 1), TypeError, "indices must hold"),
        (lambda x: segops.scatter_add(x, [0], 1.7), TypeError, "updates must hold"),
        (lambda x: segops.scatter_add(x, [0], 2**40), ValueError, "does not fit"),
        (lambda x: segops.unsorted_segment_var(x, x, 2), TypeError, "data must hold one of"),
        (segops.jit(lambda x: x.cumsum(0)), TypeError, "cannot trace .cumsum"),
        (lambda x: segops.gather(x, x + 5), ValueError, "index 6"),
    ],
)
def test_compiled_calls_refuse_what_plain_ones_do(call, error, message):
    for function in call, torch.compile(call, backend="eager"):
        with pytest.raises(error, match=message):
            function(torch.ones(2, dtype=torch.int32))


def test_compile_may_be_the_first_use(python):
    code = """
        import sys, segops
        assert not {"torch", "dask"} & set(sys.modules)
        import torch
        double = segops.jit(lambda x: x * 2)
        pool = lambda x, ids: double(segops.unsorted_segment_mean(x, ids, 1))
        pool = torch.compile(pool, fullgraph=True, backend="eager")
        print(pool(torch.tensor([1.0, 2.0]), torch.tensor([0, 0])).item())"""
    assert python(code) == "3.0\n"


@pytest.mark.versions
@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
def test_make_fx_records_a_call(mode):
    function = segops.jit(lambda x, ids: segops.unsorted_segment_sum(x * 2, ids, 3))
    graph = make_fx(lambda x, ids: function(x, ids), tracing_mode=mode)(torch.ones(7), IDS)
    assert graph(torch.arange(7.0), IDS).tolist() == [12, 12, 14]


@pytest.mark.versions
@pytest.mark.parametrize("strict", [False, True])
def test_export(draw, strict):
    layer, nodes, edges = Attention(), torch.export.Dim("nodes"), torch.export.Dim("edges")
    sizes = {0: nodes}, {0: edges}, {0: edges}
    given = draw(4, 2).detach(), ROWS, IDS
    exported = torch.export.export(layer, given, dynamic_shapes=sizes, strict=strict).module()
    x = draw(6, 2)
    assert_same(exported(x, ROWS[:5], IDS[:5]), layer(x, ROWS[:5], IDS[:5]), [x])


def test_the_ops_keep_their_schemas():
    assert [
        str(each.default._schema) for each in (torch.ops.segops.call, torch.ops.segops.update)
    ] == [
        "segops::call(str source, Tensor?[] arguments, SymInt[] numbers, int[] types, int[] ranks,"
        " SymInt[] sizes) -> Tensor[]",
        "segops::update(str source, Tensor(a!)[] refs, int[] positions, Tensor?[] arguments,"
        " SymInt[] numbers) -> ()",
    ]


def test_the_ops_are_registered_properly(draw):
    def both(x, ref):
        return segops.unsorted_segment_max(x, IDS, 3), segops.scatter_add(ref, ROWS, 1)

    call, update = (
        node.args[0]
        for node in make_fx(both)(torch.ones(7).double(), torch.ones(4)).graph.nodes
        if getattr(node.target, "namespace", "") == "segops"
    )
    torch.library.opcheck(torch.ops.segops.call, (call, [draw(7), IDS, None], [3], [13], [1], [3]))
    operands = [torch.ones(4)], [0], [None, ROWS, torch.ones(())], []
    torch.library.opcheck(torch.ops.segops.update, (update, *operands))


@pytest.mark.parametrize(
    "function",
    [
        lambda table, weights, ids: pool(table, ROWS, weights, ids, 3),
        lambda table, weights, ids: segops.unsorted_segment_max(weights, ids, 3) * table[0, 0],
        lambda table, weights, ids: segops.scatter_min(table[:, 0] * 1, ids.abs(), weights),
    ],
)
def test_vmap_and_grad(draw, function):
    def loss(*given):
        return function(*given).square().sum()

    tables, weights, ids = draw(3, 4, 2), draw(7), torch.stack([IDS, IDS.flip(0), IDS.roll(2)])
    pairs = list(zip(tables, ids, strict=True))
    expected = torch.stack([function(table, weights, each) for table, each in pairs])
    assert_same(
        torch.vmap(function, (0, None, 0))(tables, weights, ids), expected, [tables, weights]
    )

    found = torch.vmap(torch.func.grad(loss, 1), (0, None, 0))(tables, weights, ids)
    expected = [
        torch.autograd.grad(loss(table, weights, each), weights)[0] for table, each in pairs
    ]
    torch.testing.assert_close(found, torch.stack(expected))

    def of_weights(x):
        return loss(tables[0].detach(), x, IDS)

    found = torch.func.jacrev(torch.func.grad(of_weights))(weights)
    torch.testing.assert_close(found, torch.autograd.functional.hessian(of_weights, weights))


@pytest.mark.versions
def test_grad_of_a_method_s_parameters(draw):
    layer, given = Attention(), (draw(4, 2), ROWS, IDS)
    parameters = dict(layer.named_parameters())
    found = torch.func.grad(lambda p: torch.func.functional_call(layer, p, given).sum())(parameters)
    expected = torch.autograd.grad(layer(*given).sum(), list(parameters.values()))
    torch.testing.assert_close(tuple(found.values()), expected)


@pytest.mark.versions
def test_a_stored_export_loads_in_a_new_process(root, python):
    """It has a jitted maximum of `x[rows] * [2, 3]`, a mean by `Segments`, and a scatter."""
    path = root / "test/Compatibility/v1/export.pt2"
    printed = python(f"""
        import segops.torch, torch
        layer = torch.export.load({str(path)!r}).module()
        x = torch.tensor([[1.0, 6.0], [3.0, 4.0], [5.0, 2.0]], requires_grad=True)
        found = layer(x.detach(), torch.tensor([0, -1, 1, 1]), torch.tensor([2, 2, 0, 2]))
        print([each.tolist() for each in found])
        layer(x, torch.tensor([0, 1]), torch.tensor([0, 0]))[0].sum().backward()
        print(x.grad.tolist())
    """)
    peaks, means = [[6, 12], [0, 0], [10, 18]], [[1, 6], [0, 0], [5, 2]]
    assert list(map(json.loads, printed.splitlines())) == [
        [peaks, means, [[1, 1], [0, 0], [3, 3]], [2, 0, 1, 3]],
        [[0, 3], [2, 0], [0, 0]],
    ]
