"""Models for torch-mlir. As a script, it writes what that makes of each into the current folder."""

from pathlib import Path

import torch


def spread(ids, rows):
    return ids.view(-1, *[1] * (rows.ndim - 1)).expand_as(rows)


def reduce_by(kind, include_self):
    return lambda x, ids, rows: x.scatter_reduce(
        0, spread(ids, rows), rows, kind, include_self=include_self
    )


def add_heads(x, ids, rows):
    heads = rows.view(-1, 2, 8)
    return x.view(-1, 2, 8).scatter_add(0, spread(ids, heads), heads).view(-1, 16)


# Those that name rows, and then those that name single elements.
BY_ROWS = {
    "index_add": lambda x, ids, rows: torch.zeros_like(x).index_add(0, ids, rows),
    "index_put": lambda x, ids, rows: x.index_put((ids,), rows, accumulate=True),
    "scatter_add": lambda x, ids, rows: x.scatter_add(0, spread(ids, rows), rows),
    "heads": add_heads,
    "columns": lambda x, ids, rows: x.T.scatter_add(1, ids.expand(16, -1), rows.T).T,
    "amin": reduce_by("amin", False),
    "amax": reduce_by("amax", True),
}
BY_ELEMENTS = {
    "elements": lambda x, ids, rows: x.scatter_add(0, (ids[:, None] + torch.arange(16)) % 9, rows),
    "prod": reduce_by("prod", True),
}
# Each is a name, an output type, and whether the number of edges is dynamic.
EXPORTS = [(name, "linalg-on-tensors", False) for name in BY_ROWS | BY_ELEMENTS]
EXPORTS += [("scatter_add", "linalg-on-tensors", True), ("index_put", "stablehlo", False)]


class Network(torch.nn.Module):
    def __init__(self, name):
        super().__init__()
        torch.manual_seed(0)
        self.linear, self.aggregate = torch.nn.Linear(16, 16), (BY_ROWS | BY_ELEMENTS)[name]

    def forward(self, x, sources, targets):
        return self.aggregate(x, targets, self.linear(x)[sources]).relu()


def draw(edges=40):
    return torch.randn(10, 16), *torch.randint(9, (2, edges))


if __name__ == "__main__":
    from torch_mlir import fx

    for number, (name, output, is_dynamic) in enumerate(EXPORTS):
        edges = {0: torch.export.Dim("edges")}
        shapes = (None, edges, edges) if is_dynamic else None
        module = fx.export_and_import(
            Network(name), *draw(), output_type=output, dynamic_shapes=shapes
        )
        text = module.operation.get_asm(print_generic_op_form=output == "stablehlo")
        Path(f"{number}.mlir").write_text(text)
