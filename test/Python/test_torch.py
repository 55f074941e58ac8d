"""Calls on PyTorch's tensors, and their gradients."""

import re

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck

import segops
from segops import Segments, gather, sparse_bincount, unsorted_segment_sum

REDUCTIONS = ["sum", "mean", "sqrt_n", "prod", "min", "max", "var", "logsumexp", "softmax"]
IDS = torch.tensor([2, 0, -1, 2, 2, 0, 4])
ROWS = torch.tensor([1, 1, 0, 3, 1, 2, 3])
SPARSE = torch.tensor([[0, 0], [1, 1], [1, 0], [2, 3], [1, 2]]), torch.tensor([1, 2, -1, 3, 2])
SHAPE = torch.tensor([3, 4])


def check_twice(function, *inputs):
    assert gradcheck(function, inputs)
    assert gradgradcheck(function, inputs)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(draw, name):
    reduce = getattr(segops, f"unsorted_segment_{name}")
    filled = {} if name == "softmax" else {"fill_value": 0}
    check_twice(lambda x: reduce(x, IDS, 5, **filled), draw(7, 2))
    check_twice(lambda x: reduce(x, Segments(IDS, 5), axis=1, **filled), draw(2, 7))
    check_twice(lambda x: reduce(x, Segments.from_offsets([0, 3, 3, 7]), **filled), draw(7))


def test_products_with_zeros_and_complex_numbers(draw):
    data = draw(7, 2).detach()
    data[0], data[3, 0], data[6, 1] = 0, 0, 0
    check_twice(lambda x: segops.unsorted_segment_prod(x, IDS, 5), data.requires_grad_())
    data = (draw(7, 2) + 1j * draw(7, 2)).detach().requires_grad_()
    assert gradcheck(lambda x: segops.unsorted_segment_prod(x, IDS, 5), data)
    assert gradcheck(lambda x: segops.unsorted_segment_mean(x, IDS, 5), data)


def test_the_gradient_of_a_product_does_not_overflow():
    data = torch.tensor([0, 0, 1e30, 1e30], requires_grad=True)
    segops.unsorted_segment_prod(data, [0] * 4, 1).backward()
    assert data.grad.tolist() == [0] * 4


def test_ties_share_and_dropped_rows_get_nothing():
    data = torch.tensor([1, 1, 0, 5, torch.nan, torch.nan, 2], requires_grad=True)
    segops.unsorted_segment_min(data, [0, 0, -1, 0, 1, -1, 1], 3).backward(torch.ones(3))
    assert data.grad.tolist() == [0.5, 0.5, 0, 0, 1, 0, 0]


def test_half_precision_counts_exactly():
    data = torch.ones(1024, dtype=torch.bfloat16, requires_grad=True)
    segops.unsorted_segment_sqrt_n(data, np.zeros(1024, np.uint8), 1).sum().backward()
    assert (data.grad == 1 / 32).all()


def test_gather(draw):
    check_twice(lambda x: gather(x, ROWS[:6].reshape(2, 3)), draw(5, 2))
    check_twice(lambda x: gather(x, ROWS, axis=-1), draw(2, 5))


@pytest.mark.parametrize("rank", [1, 2])
@pytest.mark.parametrize("binary", [False, True])
def test_bincount(draw, rank, binary):
    operands = SPARSE[0][:, :rank], SPARSE[1], SHAPE[:rank], 3
    assert gradcheck(lambda w: sparse_bincount(*operands, w, binary), draw(5))


@pytest.mark.parametrize("name", ["add", "min", "max"])
def test_scatters(draw, name):
    scatter = getattr(segops, f"scatter_{name}")
    check_twice(lambda ref, x: scatter(ref.clone(), ROWS, x), draw(5, 2), draw(7, 2))

    @segops.jit
    def update(ref, x):
        scatter(ref, ROWS, x * 1.1)
        return ref.sum(1)

    def both(ref, x):
        own = ref.clone()
        return update(own, x), own

    check_twice(both, draw(5, 2), draw(7, 2))


def test_split(draw):
    check_twice(lambda x: tuple(segops.sparse_split(1, SPARSE[0], x, SHAPE, 2)[1]), draw(5))


def test_a_gradient_reaches_a_tensor_among_other_arrays(draw):
    weights = draw(5)
    sparse_bincount(*(each.numpy() for each in SPARSE), [3, 4], 3, weights).sum().backward()
    assert weights.grad.tolist() == [1, 1, 0, 0, 1]


@pytest.mark.versions
def test_no_gradient_is_lost_in_silence(draw):
    copy = "func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> { return %x : tensor<?xf64> }"
    for name, call in {
        "ref needs a gradient": lambda: segops.scatter_min(draw(4), ROWS, 1),
        "ref is not a tensor": lambda: segops.scatter_add(np.zeros(4), ROWS, draw(7)),
        "argument #0 needs a gradient": lambda: segops.compile(copy).main(draw(2)),
        "needs a gradient": lambda: segops.jit(lambda x, y: segops.scatter_add(x, ROWS, y))(
            draw(4), draw(7)
        ),
    }.items():
        with pytest.raises(ValueError, match=name):
            call()
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.ones(4), torch.ones(4))
        for function in (gather, segops.jit(gather), lambda x, i: segops.scatter_add(x, i, 1)):
            with pytest.raises(ValueError, match="has a tangent"):
                function(dual, ROWS)
    with pytest.raises(ValueError, match="has a tangent"):
        torch.func.jvp(lambda x: gather(x, ROWS), (torch.ones(4),), (torch.ones(4),))


def test_ids_that_change_before_the_backward_pass(draw):
    data, ids, own = draw(3), torch.tensor([0, 1, 1]), np.array([0, 1, 1])
    first, second = (unsorted_segment_sum(data, each, 2)[0] for each in (ids, own))
    ids[0] = own[0] = 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        first.backward()
    second.backward()
    assert data.grad.tolist() == [1, 0, 0]


@pytest.mark.versions
def test_a_plain_call_does_not_import_dynamo(python):
    code = """
        import sys, torch, segops
        x = torch.ones(2, requires_grad=True)
        segops.jit(lambda x: segops.unsorted_segment_sum(x, [0, 0], 1).exp())(x).backward()
        segops.gather(x, [1]).backward()
        print("torch._dynamo" in sys.modules, hasattr(torch.ops.segops, "call"))"""
    assert python(code) == "False True\n"


def test_a_function_follows_the_parameters_that_it_captures():
    weight = torch.nn.Parameter(torch.ones(2))
    scale, x = segops.jit(lambda x: x * (weight + 1).square()), torch.tensor([1.0, 2.0])
    with torch.no_grad():
        assert scale(x).tolist() == [4, 8]
        weight += 1
    scale(x).sum().backward()
    assert (scale(x).tolist(), weight.grad.tolist()) == ([9, 18], [6, 12])
    weight = torch.nn.Parameter(torch.zeros(1, dtype=torch.float64))
    assert (scale(x).tolist(), scale(x).dtype) == ([1, 2], torch.float64)


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.dropout = torch.nn.Linear(2, 3), torch.nn.Dropout()
        self.register_buffer("epsilon", torch.zeros(()))

    def compute(self, x):
        return self.dropout(self.linear(x[ROWS]) * (1 + self.epsilon))

    forward = segops.jit(compute)


@pytest.mark.versions
def test_a_method_follows_its_module():
    layers, x = [Layer().eval(), Layer().eval()], torch.randn(4, 2)
    for layer in layers * 2:
        layer.epsilon += 1
        torch.testing.assert_close(layer(x), layer.compute(x))
    replaced = dict(layers[1].state_dict())
    torch.testing.assert_close(torch.func.functional_call(layers[0], replaced, x), layers[1](x))
    with pytest.raises(TypeError, match="dropout in training"):
        layers[0].train()(x)


F = torch.nn.functional


@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: [F.relu(x), F.leaky_relu(x, 0.2), F.elu(x), F.selu(x), F.silu(x), x.sigmoid()],
        lambda x, y: [F.gelu(x), F.gelu(x, approximate="tanh"), F.softplus(x, 2), F.logsigmoid(x)],
        lambda x, y: [
            x.abs().rsqrt(),
            torch.erf(x),
            x.pow(3),
            torch.add(x, y, alpha=2),
            1 - x.neg(),
        ],
        lambda x, y: [x.clamp(-0.5, 0.5), x.clamp(min=y), torch.max(x, y), x.where(x.gt(y), y)],
        lambda x, y: [
            x.masked_fill(x < 0, 9),
            x.detach() * x,
            x.float().double(),
            (x > 0).to(x) * x,
        ],
        lambda x, y: [
            x.sum(dim=-1, keepdim=True),
            torch.mean(x, (0, 1)),
            x.amax(1),
            x.max(),
            x.prod(0),
        ],
        lambda x, y: [
            *x.max(dim=1),
            *torch.min(x, 0, True),
            x.argmin(-1),
            x.var(1),
            x.std(0, False),
        ],
        lambda x, y: [x.softmax(1), F.log_softmax(x, dim=0), x.logsumexp(-1), x.norm(dim=1)],
        lambda x, y: [
            F.normalize(x, dim=-1),
            F.layer_norm(x, [3], y[0], y[1]),
            F.linear(x, y, y[:, 0]),
        ],
        lambda x, y: [
            x.view(-1, 6),
            x.flatten(1),
            x.unsqueeze(1).squeeze(),
            x.permute(2, 0, 1),
            y.t(),
        ],
        lambda x, y: [
            x.transpose(0, 2),
            y.expand(x.size(0), -1, -1),
            x.unflatten(0, (2, -1)),
            x[::2, 1],
        ],
        lambda x, y: [
            torch.cat([x, x * 2], dim=1),
            *x.chunk(2),
            *x.split([1, 2], -1),
            *y.unbind(1),
        ],
        lambda x, y: [
            x.index_select(0, ROWS),
            F.embedding(ROWS, x[:, 0]),
            x[-ROWS],
            x[0, :, ROWS % 3],
        ],
        lambda x, y: [x @ y.T, torch.bmm(x, x.mT), torch.einsum("nij,ij->ni", x, y), y.mm(y.t())],
        lambda x, y: [(x * 2).relu_(), F.relu(x + y, inplace=True), (x + 1).mul_(y)],
        lambda x, y: [
            segops.scatter_add(x.new_zeros(x.shape), ROWS[:4], x),
            torch.zeros((x.shape[0], 1), dtype=x.dtype, device=x.device) + torch.ones_like(y[0]),
            torch.arange(x.shape[0]) * x[:, 0, 0],
            torch.where(x > 0, 1.0, 0.0),
        ],
    ],
)
def test_pytorch_s_spellings_and_their_gradients(draw, function):
    given = [(each - 1.25).detach().requires_grad_() for each in (draw(4, 2, 3), draw(2, 3))]
    found, expected = segops.jit(function)(*given), function(*given)
    torch.testing.assert_close(found, expected)
    weights = [draw(*each.shape).detach() for each in expected]
    losses = [
        sum((x * w).sum() for x, w in zip(xs, weights, strict=True)) for xs in (found, expected)
    ]
    torch.testing.assert_close(
        *(torch.autograd.grad(x, given, materialize_grads=True) for x in losses)
    )


def test_the_first_parameter_decides_the_kind_of_the_result():
    add = segops.jit(lambda x, y: x + y)
    assert type(add(y=np.ones(2), x=torch.ones(2))) is torch.Tensor
    assert type(add(y=torch.ones(2), x=np.ones(2))) is np.ndarray


@pytest.mark.versions
def test_what_pytorch_has_besides_is_named():
    for function, name in [(lambda x: torch.cumsum(x, 0), "torch.cumsum"), (F.glu, "torch.glu")]:
        with pytest.raises(TypeError, match=f"cannot trace {name}"):
            segops.jit(function)(torch.ones(2))
    with pytest.raises(TypeError, match="give PyTorch a shape as one tuple"):
        segops.jit(lambda x: torch.zeros(x.shape[0], 1))(torch.ones(2))


def test_training_on_a_graph_with_communities(root, rng, tmp_path, python):
    count, topics = 1200, 4
    labels = np.arange(count) % topics
    sources = np.repeat(np.arange(count), 3)
    targets = (sources + topics * rng.integers(1, 200, len(sources))) % count
    # A paper's own words say little; it takes its neighbours' too.
    papers = np.repeat(np.arange(count), 5)
    is_telling = rng.random(len(papers)) < 0.25
    used = np.where(is_telling, labels[papers], rng.integers(0, topics, len(papers)))
    np.save(tmp_path / "edges", np.hstack([[sources, targets], [targets, sources]]))
    np.save(tmp_path / "words", np.stack([papers, used], 1))
    np.save(tmp_path / "labels", labels)
    lines = python(f"""
        import runpy, sys
        sys.argv[1:] = "edges.npy", "words.npy", "labels.npy"
        runpy.run_path({str(root / "examples/python/gcn.py")!r})
        sys.argv.append("100")
        runpy.run_path({str(root / "examples/python/gat.py")!r})""")
    ours, theirs, attention = map(float, re.findall(r"([\d.]+)% right", lines))
    assert min(ours, attention) > 85
    assert abs(ours - theirs) < 2


@pytest.mark.versions
def test_tensors_with_no_memory_or_misaligned_memory(draw):
    x = draw(4)
    (first,) = torch.autograd.grad(gather(x, ROWS).abs().sum(), x, create_graph=True)
    assert torch.autograd.grad(first.sum(), x)[0].tolist() == [0] * 4
    assert unsorted_segment_sum(x.to("meta"), ROWS[:4], 5).shape == (5,)
    misaligned = torch.frombuffer(bytearray(17), dtype=torch.float32, offset=1)
    assert gather(segops.scatter_add(misaligned, ROWS, 1), ROWS[:3]).tolist() == [3, 3, 1]
    with pytest.raises(ValueError, match="share memory"):
        segops.scatter_add(torch.zeros(4).unfold(0, 2, 1), [0], 1)
