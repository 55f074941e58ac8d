"""What `torch.compile(model, backend="segops")` calls."""

import functools
import hashlib
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from torch.fx import Graph, GraphModule

from segops._frameworks.torch import internals
from segops._frameworks.torch.backend import sparse
from segops._frameworks.torch.backend.decompositions import DECOMPOSITIONS
from segops._frameworks.torch.backend.double_backward import refuse_double_backward
from segops._frameworks.torch.backend.masks import recompute_masks
from segops._frameworks.torch.backend.steps import takes_cuda
from segops._frameworks.torch.backend.taking import take_regions


@functools.cache
def _hash_package() -> bytes:
    sources = sorted(Path(__file__).parents[3].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).digest()


class _TakeRegions:
    def __init__(self, explains: bool, on_cuda: bool) -> None:
        self._explains, self._on_cuda = explains, on_cuda

    def __call__(self, graph: Graph) -> None:
        sparse.take_additions(graph)
        report = take_regions(graph, keeps_groupings=True)
        recompute_masks(graph)
        for line in report if self._explains else []:
            print(f"segops: {line}", file=sys.stderr)

    def uuid(self) -> bytes | None:
        """None turns Inductor's cache off, since a graph from there has nothing to explain."""
        return None if self._explains else _hash_package() + bytes([self._on_cuda])


def compile_graph(
    module: GraphModule,
    example_inputs: Sequence[object],
    *,
    mode: str | None = None,
    options: Mapping[str, object] | None = None,
    name: str | None = None,
) -> Callable[..., Sequence[object]]:
    """`mode` and `options` are Inductor's, but for the options "explain" and "cuda"."""
    theirs = dict(options or {})
    on_cuda = bool(theirs.pop("cuda", False))
    ours = _TakeRegions(bool(theirs.pop("explain", False)), on_cuda)
    sparse.take_embeddings(module)
    token = takes_cuda.set(on_cuda)
    try:
        compiled = internals.compile_with_inductor(
            module, example_inputs, ours, DECOMPOSITIONS, mode, theirs, name
        )
    finally:
        takes_cuda.reset(token)
    return refuse_double_backward(compiled, example_inputs)
