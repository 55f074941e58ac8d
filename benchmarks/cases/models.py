"""Whole PyTorch models that know nothing of segops. docs/performance.md describes each."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import torch
import torch_geometric as geometric
from torch import Tensor, nn

layers = geometric.nn

MakeLayer = Callable[[int, int], nn.Module]


class Model(NamedTuple):
    module: nn.Module
    inputs: Sequence[Tensor]
    # Whether the module also takes its edges as a sparse matrix.
    takes_csr: bool = False

    def get_csr_inputs(self) -> Sequence[Tensor]:
        features, edges = self.inputs
        return features, geometric.utils.to_torch_csr_tensor(edges.flip(0), size=len(features))


def train(module: nn.Module, inputs: Sequence[Tensor]) -> list[Tensor]:
    """One step. Returns the loss and the gradients."""
    module.zero_grad()
    loss = module(*inputs).square().mean()
    loss.backward()
    return [loss.detach(), *(x.grad for x in module.parameters() if x.grad is not None)]


def draw_edges(nodes: int, count: int) -> Tensor:
    """In no order, with no loop or repeat. Degrees follow a power law."""
    weights = (torch.arange(nodes) + 10.0) ** -0.8
    ranks = torch.multinomial(weights, 2 * count, replacement=True).view(2, count)
    sources, targets = (torch.randperm(nodes)[each] for each in ranks)
    codes = (sources * nodes + targets)[sources != targets].unique()
    return torch.stack(torch.unravel_index(codes[torch.randperm(len(codes))], (nodes, nodes)))


class _TwoLayers(nn.Module):
    def __init__(self, first: nn.Module, second: nn.Module) -> None:
        super().__init__()
        self.first, self.second = first, second

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        return self.second(self.first(features, edges).relu(), edges)


class _Propagated(_TwoLayers):
    """For a layer that has no weights, and only spreads what the first has computed."""

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        return self.second(self.first(features), edges)


def _make_network(
    layer: MakeLayer,
    scale: float,
    *,
    size: tuple[int, int] = (40_000, 1_000_000),
    widths: tuple[int, int, int] = (64, 64, 64),
    takes_csr: bool = False,
) -> Model:
    nodes, edges = (max(int(each * scale), 30) for each in size)
    module = _TwoLayers(layer(*widths[:2]), layer(*widths[1:]))
    return Model(module, [torch.randn(nodes, widths[0]), draw_edges(nodes, edges)], takes_csr)


class _Gated(nn.Module):
    """Each node takes in its differences from its neighbours, through a gate for each edge."""

    def __init__(self, inner: int, outer: int) -> None:
        super().__init__()
        self.values, self.scores = nn.Linear(inner, outer), nn.Linear(inner, 1)

    def forward(self, features: Tensor, edges: Tensor) -> Tensor:
        values, scores = self.values(features), self.scores(features)
        senders, receivers = edges
        gates = (scores[senders] + scores[receivers]).sigmoid()
        return values.index_add(0, receivers, gates * (values[senders] - values[receivers]))


class _Recommender(nn.Module):
    def __init__(self, tables: int, rows: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList([nn.EmbeddingBag(rows, 64, mode="sum") for _ in range(tables)])
        self.score = nn.Linear(tables * 64, 1)

    def forward(self, ids: Tensor, offsets: Tensor, weights: Tensor) -> Tensor:
        pooled = [table(ids[number], offsets, weights) for number, table in enumerate(self.tables)]
        return self.score(torch.cat(pooled, dim=1))


def _make_recommender(scale: float) -> Model:
    rows, bags, lookups = (int(each * scale) for each in (100_000, 8192, 300_000))
    offsets = torch.randint(lookups, [bags]).sort().values
    offsets[0] = 0
    inputs = torch.randint(rows, [4, lookups]), offsets, torch.rand(lookups)
    return Model(_Recommender(4, rows), inputs)


class _Dlrm(nn.Module):
    """Predicts clicks from numbers and the dot products of pooled rows, and gives its errors."""

    def __init__(self, tables: int, rows: int) -> None:
        super().__init__()
        weights = (torch.rand(rows, 64).sub_(0.5).mul_(0.1) for _ in range(tables))
        self.tables = nn.ModuleList(
            nn.EmbeddingBag.from_pretrained(x, freeze=False, mode="sum", sparse=True)
            for x in weights
        )
        self.bottom = _make_mlp(13, 64)
        self.top = nn.Sequential(
            _make_mlp(64 + (tables + 1) ** 2, 256), nn.ReLU(), nn.Linear(256, 1)
        )

    def forward(self, numbers: Tensor, ids: Tensor, offsets: Tensor, clicks: Tensor) -> Tensor:
        own = self.bottom(numbers)
        rows = torch.stack([own, *(bag(ids[n], offsets) for n, bag in enumerate(self.tables))], 1)
        return self.top(torch.cat([own, (rows @ rows.mT).flatten(1)], 1)) - clicks


def _make_dlrm(skew: float, scale: float) -> Model:
    """The popularity of a row falls with its rank, to the power of `skew`."""
    tables, rows, bags = 8, int(1_000_000 * scale), int(4096 * scale)
    lookups = 20 * bags
    offsets = torch.randint(lookups, [bags]).sort().values
    offsets[0] = 0
    ranks = torch.multinomial(torch.arange(1.0, rows + 1) ** -skew, tables * lookups, True)
    ids = torch.randperm(rows)[ranks].view(tables, lookups)
    return Model(
        _Dlrm(tables, rows), [torch.randn(bags, 13), ids, offsets, torch.rand(bags, 1).round()]
    )


def _make_mlp(inner: int, outer: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inner, outer), nn.ReLU(), nn.Linear(outer, outer))


def _with_heads(layer: Callable[..., nn.Module], heads: int) -> MakeLayer:
    return lambda inner, outer: layer(inner, outer // heads, heads=heads)


# Each takes a factor for the size of its input.
MODELS: dict[str, Callable[[float], Model]] = {
    "gcn": partial(_make_network, partial(layers.GCNConv, cached=True), takes_csr=True),
    "sage-mean": partial(_make_network, layers.SAGEConv, takes_csr=True),
    "sage-max": partial(_make_network, partial(layers.SAGEConv, aggr="max"), takes_csr=True),
    "gat": partial(_make_network, _with_heads(layers.GATConv, 8)),
    "plain-gated": partial(_make_network, _Gated),
    "bags": _make_recommender,
    "sage-small": partial(_make_network, layers.SAGEConv, size=(800, 2000), takes_csr=True),
}

_make_other = partial(_make_network, size=(25_000, 500_000))
OTHER_MODELS: dict[str, Callable[[float], Model]] = {
    "gcn-wide": partial(_make_other, layers.GCNConv, widths=(100, 256, 47), takes_csr=True),
    "gin": partial(_make_other, lambda *n: layers.GINConv(_make_mlp(*n)), takes_csr=True),
    "tag": partial(_make_other, layers.TAGConv, takes_csr=True),
    "appnp": partial(
        _make_other, lambda *n: _Propagated(nn.Linear(*n), layers.APPNP(3, 0.1)), takes_csr=True
    ),
    "agnn": partial(_make_other, lambda *n: _Propagated(nn.Linear(*n), layers.AGNNConv())),
    "sage-multi": partial(_make_other, partial(layers.SAGEConv, aggr=["mean", "max", "std"])),
    "gatv2": partial(_make_other, _with_heads(layers.GATv2Conv, 4)),
    "transformer": partial(_make_other, _with_heads(layers.TransformerConv, 4)),
    "res-gated": partial(_make_other, layers.ResGatedGraphConv),
    "gen": partial(_make_other, partial(layers.GENConv, norm=None)),
    "film": partial(_make_other, layers.FiLMConv),
}

# The step of one of these includes that of Adagrad.
SPARSE_MODELS: dict[str, Callable[[float], Model]] = {
    "dlrm": partial(_make_dlrm, 1),
    "dlrm-uniform": partial(_make_dlrm, 0),
}
