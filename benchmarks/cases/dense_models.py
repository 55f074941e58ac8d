"""PyTorch models that multiply each edge's row by a matrix, and know nothing of segops."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
import torch_geometric as geometric
from torch import Tensor, nn

from cases.models import Model, draw_edges

layers = geometric.nn

_RANGE = 2.2


def _stack(*widths: int, between: Callable[[], nn.Module] = nn.SiLU) -> nn.Sequential:
    steps = list[nn.Module]()
    for inner, outer in pairwise(widths):
        steps += between(), nn.Linear(inner, outer)
    return nn.Sequential(*steps[1:])


class _Deep(nn.Module):
    """Layers that all see the same edges, and the same features or kinds of those."""

    def __init__(self, make: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.layers = nn.ModuleList([make(), make()])

    def forward(self, nodes: Tensor, *edges: Tensor) -> Tensor:
        for layer in self.layers:
            nodes = layer(nodes, *edges).tanh()
        return nodes


def _make_network(
    make: Callable[[], nn.Module], width: int, edge_width: int, scale: float, count: int = 120_000
) -> Model:
    nodes = max(int(count * scale) // 15, 30)
    edges = draw_edges(nodes, max(int(count * scale), 200))
    features = [torch.randn(edges.shape[1], edge_width)] if edge_width else []
    return Model(_Deep(make), [torch.randn(nodes, width), edges, *features])


def _make_relational(make: Callable[[], nn.Module], width: int, kinds: int, scale: float) -> Model:
    module, (nodes, edges), _ = _make_network(make, width, 0, scale)
    return Model(module, [nodes, edges, (torch.rand(edges.shape[1]) ** 2 * kinds).long()])


class _Typed(nn.Module):
    """A matrix for each kind of edge, as people write it by hand."""

    def __init__(self, width: int, kinds: int) -> None:
        super().__init__()
        self.matrices = nn.Parameter(torch.randn(kinds, width, width) / width)

    def forward(self, nodes: Tensor, edges: Tensor, kinds: Tensor) -> Tensor:
        messages = torch.einsum("eij,ej->ei", self.matrices[kinds], nodes[edges[0]])
        return nodes.index_add(0, edges[1], messages)


class _Simulator(nn.Module):
    """Updates edges from their ends and nodes from their edges, as in weather and fluid models."""

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()

        def make(inputs: int) -> nn.Module:
            return nn.Sequential(
                _stack(inputs * width, width, width, between=nn.GELU), nn.LayerNorm(width)
            )

        self.encode = nn.Linear(4, width)
        self.on_edges = nn.ModuleList(make(3) for _ in range(depth))
        self.on_nodes = nn.ModuleList(make(2) for _ in range(depth))

    def forward(self, nodes: Tensor, edges: Tensor, features: Tensor) -> Tensor:
        state = self.encode(features)
        for on_edges, on_nodes in zip(self.on_edges, self.on_nodes, strict=True):
            ends = [nodes.index_select(0, each) for each in edges]
            change = on_edges(torch.cat([*ends, state], dim=1))
            places = edges[1, :, None].expand_as(change)
            received = torch.zeros_like(nodes).scatter_add(0, places, change)
            nodes, state = nodes + on_nodes(torch.cat([received, nodes], dim=1)), state + change
        return nodes


def _make_simulator(scale: float) -> Model:
    return _make_network(nn.Identity, 96, 4, scale, 60_000)._replace(module=_Simulator(96, 3))


class _Filter(nn.Module):
    """Each neighbour's row, times a row that a small network makes of their distance."""

    def __init__(self, width: int, basis: int) -> None:
        super().__init__()
        self.network, self.mix = _stack(basis, 64, width), _stack(width, width, width)

    def forward(self, atoms: Tensor, edges: Tensor, radial: Tensor, _: Tensor) -> Tensor:
        messages = atoms[edges[0]] * self.network(radial)
        return self.mix(torch.zeros_like(atoms).index_add(0, edges[1], messages))


class _Moments(nn.Module):
    """Sums the neighbours' rows, weighted by direction too, and keeps what a rotation would."""

    def __init__(self, width: int, basis: int) -> None:
        super().__init__()
        self.network, self.mix = _stack(basis, 32, 3 * width), _stack(3 * width, width, width)

    def forward(self, atoms: Tensor, edges: Tensor, radial: Tensor, unit: Tensor) -> Tensor:
        weights, rows = self.network(radial), atoms[edges[0]]
        width, outer = rows.shape[1], (unit[:, :, None] * unit[:, None]).flatten(1)
        invariants = []
        for order, angular in enumerate([torch.ones_like(unit[:, :1]), unit, outer]):
            own = weights[:, order * width : (order + 1) * width] * rows
            messages = angular.unsqueeze(2) * own.unsqueeze(1)
            sums = atoms.new_zeros(len(atoms), *messages.shape[1:]).index_add(0, edges[1], messages)
            invariants.append(sums.square().mean(1) / 100)
        return self.mix(torch.cat(invariants, dim=1))


class _Forces(nn.Module):
    """The gradient of a potential's energy, so a training step takes a second derivative."""

    def __init__(self, layer: Callable[[int, int], nn.Module], width: int, basis: int) -> None:
        super().__init__()
        self.centres = nn.Buffer(torch.linspace(0, _RANGE, basis))
        self.species = nn.Embedding(8, width)
        self.layers = nn.ModuleList(layer(width, basis) for _ in range(2))

    def _find_energy(self, positions: Tensor, species: Tensor, edges: Tensor) -> Tensor:
        bonds = positions[edges[1]] - positions[edges[0]]
        lengths = bonds.square().sum(1, keepdim=True).sqrt()
        radial = (lengths - self.centres).square().mul(-4).exp()
        atoms = self.species(species)
        for layer in self.layers:
            atoms = atoms + layer(atoms, edges, radial, bonds / lengths)
        return atoms.square().sum()

    def forward(self, positions: Tensor, species: Tensor, edges: Tensor) -> Tensor:
        return torch.func.grad(self._find_energy)(positions, species, edges)


def _make_potential(
    layer: Callable[[int, int], nn.Module], width: int, basis: int, scale: float
) -> Model:
    """A cube of atoms near the points of a grid, each with about 35 neighbours."""
    side = torch.arange(max(round(10 * scale ** (1 / 3)), 2)).float()
    positions = torch.cartesian_prod(side, side, side)
    positions += torch.rand_like(positions) / 4
    edges = (torch.cdist(positions, positions).fill_diagonal_(_RANGE) < _RANGE).nonzero().T
    species = torch.randint(8, [len(positions)])
    return Model(_Forces(layer, width, basis), [positions, species, edges.contiguous()])


def _make_pna() -> nn.Module:
    degrees = torch.ones(30, dtype=torch.long)
    return layers.PNAConv(48, 48, ["mean", "max"], ["identity"], degrees, edge_dim=12)


# Each takes a factor for the size of its input.
DENSE_MODELS: dict[str, Callable[[float], Model]] = {
    "simulator": _make_simulator,
    "filter-forces": partial(_make_potential, _Filter, 96, 24),
    "moment-forces": partial(_make_potential, _Moments, 48, 16),
    "edge-conv": partial(
        _make_network, lambda: layers.EdgeConv(_stack(160, 80, 80, between=nn.ReLU)), 80, 0
    ),
    "cg-conv": partial(_make_network, partial(layers.CGConv, 92, 24), 92, 24),
    "gine": partial(_make_network, lambda: layers.GINEConv(_stack(64, 64), edge_dim=16), 64, 16),
    "pna": partial(_make_network, _make_pna, 48, 12),
    "general": partial(_make_network, partial(layers.GeneralConv, 64, 64, 16), 64, 16),
    "feast": partial(_make_network, partial(layers.FeaStConv, 32, 32, heads=4), 32, 0),
    "transformer-edges": partial(
        _make_network, partial(layers.TransformerConv, 64, 16, heads=4, edge_dim=16), 64, 16
    ),
    "nn-conv": partial(_make_network, lambda: layers.NNConv(16, 16, _stack(8, 32, 256)), 16, 8),
    "rgcn": partial(_make_relational, partial(layers.FastRGCNConv, 40, 40, 60), 40, 60),
    "typed": partial(_make_relational, partial(_Typed, 48, 20), 48, 20),
}
