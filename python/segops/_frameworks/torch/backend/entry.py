"""What `torch.compile(model, backend="segops")` calls."""

import functools
import hashlib
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from torch.fx import Graph, GraphModule, Node

from segops._frameworks.torch import internals
from segops._frameworks.torch.backend import gathers, scatters, sparse
from segops._frameworks.torch.backend.chains import find_chains
from segops._frameworks.torch.backend.decompositions import DECOMPOSITIONS
from segops._frameworks.torch.backend.double_backward import refuse_double_backward
from segops._frameworks.torch.backend.guards import guard_ids
from segops._frameworks.torch.backend.masks import recompute_masks
from segops._frameworks.torch.backend.ordered import order_regions
from segops._frameworks.torch.backend.phases import plan_regions
from segops._frameworks.torch.backend.prerequisites import restore_order
from segops._frameworks.torch.backend.regions import Regions
from segops._frameworks.torch.backend.rewriting import replace
from segops._frameworks.torch.backend.steps import Left, Region, takes_cuda

aten = torch.ops.aten

# The ops that a user would expect to be taken, and why those are not that have no step.
_EXPECTED = dict.fromkeys(gathers.READERS, "something other than a reduction needs its rows")
_EXPECTED |= dict.fromkeys([*scatters.READERS, aten.segment_reduce.default], "")
_EXPECTED |= dict.fromkeys(DECOMPOSITIONS, "it is a maximum, scaled, empty or on a GPU")
_EXPECTED |= dict.fromkeys(
    [aten.scatter.src, aten.scatter.value, aten.scatter.reduce, aten.scatter.value_reduce],
    "it is neither scatter_add nor scatter_reduce",
)


def _describe(node: Node) -> str:
    lines = (node.meta.get("stack_trace") or "").splitlines()
    places = [line.strip() for line in lines if line.strip().startswith("File ")]
    return f"{node} ({places[-1]})" if places else str(node)


@functools.cache
def _hash_package() -> bytes:
    sources = sorted(Path(__file__).parents[3].rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).digest()


def _replace_all(graph: Graph, regions: Sequence[Region], reasons: dict[Node, str]) -> list[str]:
    """Returns a line for each that it has taken."""
    report, positions = list[str](), {node: number for number, node in enumerate(graph.nodes)}
    # Backwards, so that no region still names a result that has been replaced.
    for region in reversed(regions):
        try:
            read = ", ".join(map(str, replace(region).all_input_nodes))
        except Left as reason:
            reasons |= dict.fromkeys(region.results, str(reason))
            continue
        steps = sorted(region.steps.keys() - region.results, key=positions.__getitem__)
        fused = f" with {', '.join(map(str, steps))}" if steps else ""
        taken, how = ", ".join(map(_describe, region.results)), " grouped" * bool(region.ordering)
        report.insert(0, f"took {taken}{fused}; it reads {read}{how}")
    return report


class _TakeRegions:
    def __init__(self, explains: bool, on_cuda: bool) -> None:
        self._explains, self._on_cuda = explains, on_cuda

    def __call__(self, graph: Graph) -> None:
        reasons = dict[Node, str]()
        sparse.take_additions(graph)
        report = _replace_all(graph, plan_regions(graph, find_chains(graph)), reasons)
        if report:
            restore_order(graph)
            graph.eliminate_dead_code()
        regions = Regions(graph)
        reasons |= regions.reasons
        report += _replace_all(graph, order_regions(graph, regions.found), reasons)
        graph.eliminate_dead_code()
        for node in graph.nodes:
            if node.op == "call_function" and node.target in _EXPECTED:
                report.append(
                    f"left {_describe(node)}: {reasons.get(node, _EXPECTED[node.target])}"
                )
        guard_ids(graph)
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
