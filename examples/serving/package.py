"""Turns a graph network that knows nothing of segops into network.pt2, for serve.cpp."""

import torch
from torch import Tensor, nn

import segops.torch


class Network(nn.Module):
    """In each of two layers, a node takes the mean of its neighbours."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(16, 16), nn.Linear(16, 16)])

    def forward(self, x: Tensor, edges: Tensor) -> Tensor:
        sources, targets = edges[0], edges[1]
        counts = x.new_zeros(x.shape[0]).index_add(0, targets, x.new_ones(targets.shape))
        for layer in self.layers:
            sums = torch.zeros_like(x).index_add(0, targets, x[sources])
            x = layer(sums / counts.clamp(min=1)[:, None]).relu()
        return x


def main() -> None:
    torch.manual_seed(0)
    network, any_size = Network().eval(), torch.export.Dim.DYNAMIC
    example = torch.randn(1000, 16), torch.randint(1000, (2, 20_000))
    program = torch.export.export(network, example, dynamic_shapes=({0: any_size}, {1: any_size}))
    program = segops.torch.optimize(program)
    torch._inductor.aoti_compile_and_package(program, package_path="network.pt2")  # noqa: TID251
    # The graph that serve.cpp makes up.
    x, edges = torch.arange(80.0).view(5, 16).sin(), torch.arange(14).view(2, 7) % 5
    print(f"{network(x, edges).sum().item():.3f}")


if __name__ == "__main__":
    main()
