"""The custom ops of PyTorch, and their gradients."""

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.utils._python_dispatch import TorchDispatchMode

import segops
import segops._torch  # Registers torch.ops.segops, whichever test runs first.
from segops import gather, sparse_bincount, unsorted_segment_sum

REDUCTIONS = ["sum", "mean", "sqrt_n", "prod", "min", "max"]
IDS = torch.tensor([2, 0, -1, 2, 2, 0, 4])
ROWS = torch.tensor([1, 1, 0, 3, 1, 2, 3])
SPARSE = torch.tensor([[0, 0], [1, 1], [1, 0], [2, 3], [1, 2]]), torch.tensor([1, 2, -1, 3, 2])
SHAPE = torch.tensor([3, 4])


@pytest.fixture
def draw(rng):
    return lambda *shape, dtype=torch.float64: torch.tensor(
        rng.uniform(0.5, 2, shape), dtype=dtype, requires_grad=True
    )


def check_twice(function, *inputs):
    assert gradcheck(function, inputs)
    assert gradgradcheck(function, inputs)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(draw, name):
    reduce = getattr(segops, f"unsorted_segment_{name}")
    check_twice(lambda x: reduce(x, IDS, 5)[[0, 2, 4]], draw(7, 2))
    op = getattr(torch.ops.segops, f"unsorted_segment_{name}")
    torch.library.opcheck(op, (draw(7, 2), IDS, 5))


@pytest.mark.parametrize("dtype", [torch.int16, torch.int64])
def test_the_mean_of_integers_has_its_type_when_traced(dtype):
    torch.library.opcheck(torch.ops.segops.unsorted_segment_mean, (IDS.to(dtype), IDS, 5))


def test_products_with_zeros_and_complex_numbers(draw):
    data = draw(7, 2).detach()
    data[0], data[3, 0], data[6, 1] = 0, 0, 0
    check_twice(lambda x: segops.unsorted_segment_prod(x, IDS, 5), data.requires_grad_())
    data = (draw(7, 2) + 1j * draw(7, 2)).detach().requires_grad_()
    assert gradcheck(lambda x: segops.unsorted_segment_prod(x, IDS, 5), data)
    assert gradcheck(lambda x: segops.unsorted_segment_mean(x, IDS, 5), data)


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
    torch.library.opcheck(torch.ops.segops.gather, (draw(5, 2), ROWS))


@pytest.mark.parametrize("rank", [1, 2])
@pytest.mark.parametrize("binary", [False, True])
def test_bincount(draw, rank, binary):
    operands = SPARSE[0][:, :rank], SPARSE[1], SHAPE[:rank], 3
    assert gradcheck(lambda w: sparse_bincount(*operands, w, binary), draw(5))
    torch.library.opcheck(torch.ops.segops.sparse_bincount, (*operands, draw(5), binary))


def test_a_gradient_reaches_a_tensor_among_other_arrays(draw):
    weights = draw(5)
    sparse_bincount(*(each.numpy() for each in SPARSE), [3, 4], 3, weights).sum().backward()
    assert weights.grad.tolist() == [1, 1, 0, 0, 1]


def test_the_ops_without_gradients(draw):
    segops.scatter_min(torch.zeros(1), [0], 1)
    operands = draw(4, 2).detach(), ROWS, draw(7, 2).detach(), False
    torch.library.opcheck(torch.ops.segops.scatter_min_, operands)
    torch.library.opcheck(torch.ops.segops.sparse_split, (1, *SPARSE, SHAPE, 2))


def test_no_gradient_is_lost_in_silence(draw):
    outside = draw(4)
    for name, call in {
        "ref": lambda: segops.scatter_min(draw(4), ROWS, 1),
        "updates": lambda: segops.scatter_add(np.zeros(4), ROWS, draw(7)),
        "values": lambda: segops.sparse_split(0, SPARSE[0], draw(5), SHAPE, 2),
        "scatter_max has none": lambda: segops.jit(lambda *x: segops.scatter_max(*x))(
            draw(4), ROWS, draw(7)
        ),
        "from outside": lambda: segops.jit(lambda x: x * outside)(torch.ones(4)),
        "argument #0": lambda: segops.compile(
            "func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> { return %x : tensor<?xf64> }"
        ).main(draw(2)),
    }.items():
        with pytest.raises(ValueError, match=name):
            call()
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.ones(4), torch.ones(4))
        for function in (gather, segops.jit(gather)):
            with pytest.raises(ValueError, match="has a tangent"):
                function(dual, ROWS)


def everything(table, weights, ids, rows):
    data = gather(table, rows)
    reduced = [getattr(segops, f"unsorted_segment_{name}")(data, ids, 3) for name in REDUCTIONS]
    bins = sparse_bincount(*SPARSE, SHAPE, 3, weights)
    least = segops.scatter_min(torch.ones_like(table), rows, data.detach())
    _, values, _ = segops.sparse_split(-1, *SPARSE, SHAPE, 2)
    return sum(each[[0, 2]].sum() for each in reduced) * bins.sum() + least.sum() + values[0].sum()


@pytest.mark.parametrize(("backend", "dynamic"), [("inductor", False), ("aot_eager", True)])
def test_compile_has_no_graph_break(draw, backend, dynamic):
    given = draw(4, 2), draw(5), IDS.clamp(max=2), ROWS
    compiled = torch.compile(everything, fullgraph=True, backend=backend, dynamic=dynamic)
    found, expected = compiled(*given), everything(*given)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(each, given[:2]) for each in (found, expected))
    )


def test_compile_may_be_the_first_use(python):
    code = """
        import sys, segops
        assert not {"torch", "dask"} & set(sys.modules)
        import torch
        pool = lambda x, ids: segops.unsorted_segment_mean(x, ids, 1)
        pool = torch.compile(pool, fullgraph=True, backend="eager")
        print(pool(torch.tensor([1.0, 2.0]), torch.tensor([0, 0])).item())"""
    assert python(code) == "1.5\n"


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, op, _, arguments, keywords=None):
        if op.namespace == "segops":
            self.names.append(op.overloadpacket.__name__)
        return op(*arguments, **(keywords or {}))


@pytest.mark.parametrize("name", ["sum", "sqrt_n"])
def test_the_fused_pattern(draw, name):
    reduce = getattr(segops, f"unsorted_segment_{name}")

    def pool(table, rows, weights, ids, count):
        return reduce(weights[:, None] * gather(table, rows), ids, count)

    table, weights, fused = draw(4, 3), draw(7), segops.jit(pool)
    check_twice(lambda x, w: fused(x, ROWS, w, IDS, 5), table, weights)
    with Recorder() as called:
        found = fused(table, ROWS, weights, IDS, 5)
        found.sum().backward()
    assert [each for each in called.names if "segment_sum" not in each] == [
        "_pool",
        "_pool",
        "_row_dots",
    ]
    torch.testing.assert_close(found, pool(table, ROWS, weights, IDS, 5))
    torch.library.opcheck(torch.ops.segops._pool, (name, table, ROWS, weights, IDS, 5))


def test_any_other_traced_function(draw):
    @segops.jit
    def job(table, rows, bias, ids, scale):
        data = np.exp(-gather(table, rows) / table.shape[0]) * scale + bias[None]
        most = segops.unsorted_segment_max(np.maximum(data, 0.1), ids, 3)
        return [np.sqrt(unsorted_segment_sum(data - 1e-3, ids, 3)), (most,)]

    ids, table, bias = torch.tensor([0, 1, 2, 2, 0, 1, -1]), draw(4, 2), draw(2)
    first, (second,) = job(table, ROWS, bias, ids, 2)
    with torch.no_grad():
        torch.testing.assert_close([first, (second,)], job(table, ROWS, bias, ids, 2))
    assert gradcheck(lambda x, b: job(x, ROWS, b, ids, 2)[0], (table, bias))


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
        runpy.run_path({str(root / "examples/python/gcn.py")!r})""").splitlines()
    ours, theirs = (float(line.split()[1].rstrip("%")) for line in lines)
    assert ours > 85
    assert abs(ours - theirs) < 2
