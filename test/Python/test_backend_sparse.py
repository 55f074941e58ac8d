"""Tables with `sparse=True` under the back end: eager mode's gradient, a row for each id."""

import copy

import pytest
import torch
from torch import nn

from backend_support import compile_without_inductor

ROWS, WIDTH = 50, 12
OFFSETS = torch.tensor([0, 0, 9, 9, 10, 31, 40])


@pytest.fixture(autouse=True)
def fresh_start(rng):
    torch.compiler.reset()
    torch.manual_seed(int(rng.integers(2**31)))


def differentiate(function, table, *arguments):
    table.zero_grad()
    result = function(table, *arguments)
    (result * torch.arange(result.numel()).view(result.shape).cos()).sum().backward()
    return result, table.weight.grad


def assert_same_gradient(function, table, *arguments, compiled=None):
    found, gradient = differentiate(
        compiled or compile_without_inductor(function), table, *arguments
    )
    expected, repeated = differentiate(function, table, *arguments)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(gradient._indices(), repeated.coalesce().indices())
    torch.testing.assert_close(gradient._values(), repeated.coalesce().values())


def call(table, *arguments):
    return table(*arguments)


@pytest.mark.parametrize("padding", [None, 2])
@pytest.mark.parametrize("has_last", [False, True])
@pytest.mark.parametrize("mode", ["sum", "weighted", "mean"])
def test_bags(mode, has_last, padding):
    options = {"sparse": True, "include_last_offset": has_last, "padding_idx": padding}
    table = nn.EmbeddingBag(ROWS, WIDTH, mode=mode.replace("weighted", "sum"), **options).double()
    weights = torch.rand(40).double().requires_grad_() if mode == "weighted" else None
    assert_same_gradient(call, table, torch.randint(9, [40]), OFFSETS, weights)


@pytest.mark.parametrize("padding", [None, 2, -ROWS])
@pytest.mark.parametrize("shape", [(1,), (0,), (8, 5)])
def test_embeddings(shape, padding):
    table = nn.Embedding(ROWS, WIDTH, padding, sparse=True).double()
    assert_same_gradient(call, table, torch.randint(9, shape, dtype=torch.int32))


def test_a_batch_of_padding_has_no_rows():
    table = nn.Embedding(ROWS, WIDTH, 3, sparse=True)
    assert_same_gradient(call, table, torch.full([6], 3))


def test_one_compilation_serves_all_sizes():
    table, compiled = nn.EmbeddingBag(ROWS, WIDTH, sparse=True), compile_without_inductor(call)
    for shape in (4, 3), (9, 20), (2, 7):
        assert_same_gradient(call, table, torch.randint(ROWS, shape), compiled=compiled)


@pytest.mark.parametrize("kind", [nn.Embedding, nn.EmbeddingBag])
def test_a_bad_id_is_an_error(kind):
    for bad in -1, ROWS:
        with pytest.raises(IndexError, match=f"index {bad} is not in"):
            compile_without_inductor(call)(kind(ROWS, WIDTH, sparse=True), torch.tensor([[1, bad]]))


class Tables(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(ROWS, WIDTH, 0, sparse=True)
        self.tied = nn.Embedding(ROWS, WIDTH, sparse=True)
        self.bags = nn.EmbeddingBag(ROWS, WIDTH, sparse=True)

    def forward(self, ids):
        first, last = self.words(ids[:, 0]), self.words(ids[:, -1])
        # A table that is also read whole has a dense gradient.
        return (
            self.words(ids).sum(1) * self.bags(ids)
            + first * last
            + self.tied(ids[:, 1]) * self.tied.weight.mean(0)
        )


@pytest.mark.versions
@pytest.mark.filterwarnings("ignore:Sparse invariant")
def test_training_under_inductor():
    def fit(model, compile):
        torch.manual_seed(0)
        optimizer, compiled = torch.optim.Adagrad(model.parameters(), 0.1), compile(model)
        for _ in range(3):
            optimizer.zero_grad()
            compiled(torch.randint(20, (8, 5))).square().sum().backward()
            optimizer.step()
        return list(model.parameters()), model.bags.weight.grad._nnz()

    model = Tables().double()
    expected, repeated = fit(copy.deepcopy(model), lambda each: each)
    found, distinct = fit(model, lambda each: torch.compile(each, backend="segops", fullgraph=True))
    torch.testing.assert_close(found, expected)
    assert distinct < repeated
