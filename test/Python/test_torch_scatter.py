"""`segops.torch_scatter`, against PyTorch's own scatters and loops in Python."""

import doctest
import math

import pytest
import torch
from torch.autograd import gradcheck

from segops import torch_scatter as ts

SHAPE, COUNT = (3, 6, 2), 5
# The shape of an index for dimension 1, and whether it is passed already expanded.
FORMS = [((6,), False), ((3, 6), False), ((1, 6, 2), False), (SHAPE, False), ((1, 6, 1), True)]
NAMES = {"sum": "sum", "mul": "prod", "mean": "mean", "min": "amin", "max": "amax"}


def expand(index):
    index = index[None] if index.ndim == 1 else index
    return index.view(*index.shape, *[1] * (3 - index.ndim)).expand(SHAPE)


def reduce_plainly(src, index, name):
    start = src.new_full((3, COUNT, 2), name == "mul")
    return start.scatter_reduce(1, expand(index), src, NAMES[name], include_self=False)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("shape", "is_expanded"), FORMS)
def test_scatter(rng, draw, shape, is_expanded, name):
    src, index = draw(*SHAPE), torch.tensor(rng.integers(0, COUNT - 1, shape))
    given = expand(index) if is_expanded else index
    found = ts.scatter(src, given, -2, dim_size=COUNT, reduce=name)
    expected = reduce_plainly(src, index, name)
    torch.testing.assert_close(found, expected)
    assert found.is_contiguous()
    weights = draw(*found.shape)
    torch.testing.assert_close(*(torch.autograd.grad(x, src, weights) for x in (found, expected)))


@pytest.mark.parametrize("name", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize(
    "offsets", [[[0, 2, 2, 5, 6, 6]], [[0, 1, 1, 6, 6, 6], [0, 0, 3, 4, 5, 6]]]
)
def test_offsets_and_sorted_ids_agree_with_a_scatter(draw, offsets, name):
    src, indptr = draw(*SHAPE), torch.tensor((offsets * 2)[: 2 * len(offsets) - 1])
    index = torch.stack([torch.repeat_interleave(each.diff()) for each in indptr])
    expected = reduce_plainly(src, index, name)
    torch.testing.assert_close(ts.segment_csr(src, indptr, reduce=name), expected)
    torch.testing.assert_close(ts.segment_coo(src, index, dim_size=COUNT, reduce=name), expected)
    for rows in ts.gather_csr(expected, indptr), ts.gather_coo(expected, index):
        torch.testing.assert_close(rows, expected.gather(1, expand(index)))


def test_offsets_that_leave_items_out():
    src, indptr = torch.tensor([1.0, 2, 4, 8, 16]), torch.tensor([1, 3, 4])
    out = torch.full([2], 100.0)
    assert ts.segment_sum_csr(src, indptr, out) is out and out.tolist() == [6, 8]
    assert [x.tolist() for x in ts.segment_max_csr(src, indptr)] == [[4, 8], [2, 3]]
    assert ts.gather_csr(out, indptr, src.clone()).tolist() == [1, 6, 6, 8, 16]


def test_the_first_extreme_wins_and_nan_never_does():
    src = torch.tensor([math.nan, 2, 2, 1, math.nan, -math.inf], requires_grad=True)
    index = torch.tensor([0, 0, 0, 1, 2, 3])
    values, positions = ts.scatter_max(src, index, dim_size=5)
    assert (values.tolist(), positions.tolist()) == ([2, 1, 0, 0, 0], [1, 3, 6, 6, 6])
    assert torch.autograd.grad(values.sum(), src)[0].tolist() == [0, 1, 0, 1, 0, 0]
    values, positions = ts.scatter_max(src.detach(), index, out=torch.ones(4))
    assert (values.tolist(), positions.tolist()) == ([2, 1, 1, 1], [1, 6, 6, 6])


def test_means_of_integers():
    src, index = torch.tensor([-1, -2, 7]), torch.tensor([0, 0, 2])
    assert ts.scatter_mean(src, index).tolist() == [-2, 0, 7]
    assert ts.segment_mean_coo(src, index).tolist() == [-1, 0, 7]


def test_composite_functions(draw):
    src, index = draw(2, 5), torch.tensor([0, 2, 0, 2, 2])
    parts = [src[:, index == 0], src[:, index == 2]]
    for ours, theirs in (ts.scatter_logsumexp, torch.logsumexp), (ts.scatter_std, torch.std):
        expected = torch.stack([theirs(parts[0], 1), src.new_zeros(2), theirs(parts[1], 1)], 1)
        torch.testing.assert_close(ours(src, index), expected, atol=1e-5, rtol=0)
        assert gradcheck(ours, (src, index))
    torch.testing.assert_close(ts.scatter_softmax(src, index)[:, index == 2], parts[1].softmax(1))
    torch.testing.assert_close(
        ts.scatter_log_softmax(src, index), ts.scatter_softmax(src, index).log()
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, out: ts.scatter_add(x, torch.tensor([0, -1, 1]), out=out), "index -1 is not"),
        (lambda x, out: ts.scatter_max(x, torch.tensor([[0], [2]]), out=out), "index 2 is not"),
        (lambda x, out: ts.scatter(x, torch.tensor([0, 1]), out=out), "does not broadcast"),
        (lambda x, out: ts.scatter(x, torch.zeros(3), out=out), "must hold integers"),
        (lambda x, out: ts.scatter(x, torch.tensor([0]), out=out, reduce="any"), "'any'"),
        (lambda x, out: ts.scatter(x, torch.tensor([0, 1]), 0, out), "out must have the shape"),
        (lambda x, out: ts.segment_csr(x, torch.tensor([[0, 2, 1]]), out), "indptr decreases"),
        (lambda x, out: ts.segment_csr(x, torch.tensor([[0, 2, 4]]), out), "points outside"),
    ],
)
def test_bad_input_leaves_out_as_it_was(call, message):
    out = torch.zeros(2, 2)
    with pytest.raises((ValueError, TypeError), match=message):
        call(torch.ones(2, 3), out)
    assert not out.any()


@pytest.mark.versions
def test_one_graph_under_torch_compile(draw):
    def layer(src, index, indptr):
        pooled = [ts.scatter(src, index, 0, dim_size=3, reduce=name) for name in NAMES]
        return *pooled, ts.scatter_softmax(src, index, 0, 3), ts.segment_csr(src, indptr)

    given = draw(4, 2), torch.tensor([2, 0, 2, 2]), torch.tensor([0, 1, 4])
    compiled = torch.compile(layer, backend="aot_eager", fullgraph=True)
    torch.testing.assert_close(compiled(*given), layer(*given))


def test_the_example():
    failed, attempted = doctest.testmod(ts)
    assert attempted > failed == 0


def test_only_an_empty_segment_of_offsets_gives_0():
    indptr = torch.tensor([0, 2, 2])
    found = ts.segment_csr(torch.tensor([255, 255], dtype=torch.uint8), indptr, reduce="min")
    assert found.tolist() == [255, 0]
    found = ts.segment_csr(torch.full([2], math.inf), indptr, reduce="min")
    assert found.tolist() == [torch.finfo().max, 0]


def test_equal_items():
    index, src = torch.tensor([0, 0]), torch.ones(2, requires_grad=True)
    assert ts.scatter_log_softmax(src * -1e9, index).tolist() == pytest.approx([-math.log(2)] * 2)
    assert torch.autograd.grad(ts.scatter_std(src, index), src)[0].tolist() == [0, 0]


def test_an_update_starts_from_out():
    index = torch.tensor([[0, 0], [1, 0]])
    out = torch.tensor([[0.0, 2], [3, 0]])
    assert ts.scatter_mul(torch.tensor([[1e30] * 2, [1, 2]]), index, out=out).tolist() == [
        [0, 2],
        [6, 0],
    ]
    halves = torch.full([2], 4e4).half(), index[0], 0, torch.full([1], -6e4).half()
    assert ts.scatter_add(*halves).tolist() == [2e4]


def test_booleans_and_a_batched_index():
    src, index = torch.tensor([True, True, False]), torch.tensor([[0, 0, 1], [1, 0, 1]])
    torch.testing.assert_close(ts.scatter_sum(src, index[0]), torch.tensor([True, False]))
    add = torch.vmap(lambda index: ts.scatter_sum(src.float(), index, dim_size=2))
    assert add(index).tolist() == [[2, 0], [1, 1]]
    with pytest.raises(ValueError, match="index -1 is not in"):
        add(index - 1)


def test_the_quirks_of_torch_scatter():
    src, index = torch.tensor([math.nan, 1, math.inf, 0]), torch.tensor([0, 0, 1, 2])
    assert ts.scatter_logsumexp(src, index).tolist() == [1, torch.finfo().max, 0]
    assert ts.scatter_logsumexp(src, index, out=torch.full([3], 9.0))[1] == 9
    assert ts.scatter_logsumexp(src, index, eps=1)[2] == pytest.approx(math.log(2))
    assert ts.scatter_log_softmax(src, index, eps=1)[3] == pytest.approx(-math.log(2))
    assert ts.scatter_mul(src[:0], index[:0], dim_size=1).tolist() == [0]
