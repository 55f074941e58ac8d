"""Finding the dense work that a graph does on each item, such as a `Linear` on each edge.

An item is a row of what a gather gives, or of what a segment reduction reads. A chain is all the
steps that pass such rows to each other. What becomes of them is the compiler's choice.
"""

from collections.abc import Iterable

import torch
from torch.fx import Graph, Node

from segops._frameworks.torch.backend import cuts, dense
from segops._frameworks.torch.backend.ids import is_lookup
from segops._frameworks.torch.backend.reading import read_steps
from segops._frameworks.torch.backend.steps import (
    WIDEST_STORED_ROW,
    Step,
    are_equal,
    estimate,
    get_tensor,
)
from segops._frameworks.torch.backend.views import find_constant


def _is_wide(node: Node) -> bool:
    return estimate(get_tensor(node).shape[1:]) > WIDEST_STORED_ROW


def _list_rows(node: Node, step: Step) -> list[Node]:
    """The operands that have a row for each of the step's items."""
    shapes = {
        x: x.meta["val"].shape for x in step.operands if isinstance(x.meta["val"], torch.Tensor)
    }
    leading = shapes[step.operands[0]][:1] if step.is_sink else get_tensor(node).shape[:1]
    return [x for x, shape in shapes.items() if shape and are_equal(shape[:1], leading)]


def _find_links(steps: dict[Node, Step]) -> dict[Node, list[Node]]:
    """The steps that a chain could have, with those of them whose rows each reads.

    Inductor is better at narrow rows, unless they lie between wide ones, as a norm's do.
    """
    links, between = dict[Node, list[Node]](), list[Node]()
    for node, step in steps.items():
        rows = _list_rows(node, step)
        own = [x for x in rows if x in links and not steps[x].is_sink]
        if step.kind == "segments":
            is_kept = any(map(_is_wide, rows))
        elif step.kind == "total" or not _is_wide(node):
            is_kept = any(map(_is_wide, own))
        else:
            is_kept = step.kind != "cut" or bool(own) or any(map(_is_wide, rows))
        if not is_kept and own and own == rows and not step.is_sink:
            between.append(node)
        elif not is_kept:
            continue
        links[node] = own
    for node in reversed(between):
        if not any(node in links.get(user, ()) for user in node.users):
            del links[node]
    return links


def _list_components(links: dict[Node, list[Node]]) -> Iterable[set[Node]]:
    neighbours = {node: set(own) & links.keys() for node, own in links.items()}
    for node in links:
        for each in list(neighbours[node]):
            neighbours[each].add(node)
    while neighbours:
        component, pending = set[Node](), [next(iter(neighbours))]
        while pending:
            if (node := pending.pop()) not in component:
                component.add(node)
                pending += neighbours.pop(node)
        yield component


def _has_ids(node: Node, step: Step) -> bool:
    # Every model looks its inputs up, which does not make all its layers work on items.
    if step.kind not in ("gather", "segments") or is_lookup(node):
        return False
    items = get_tensor(step.operands[0] if step.is_sink else node)
    return bool(items.is_cpu) and estimate(items.shape[:1]) == step.num_items


def _pays(component: set[Node], steps: dict[Node, Step]) -> bool:
    """Regions of one sink do as well, unless a product or a cut would stop them."""
    kinds = {steps[node].kind for node in component}
    return any(_has_ids(node, steps[node]) for node in component) and (
        any(node.target in dense.PRODUCTS for node in component) or {"cut", "segments"} <= kinds
    )


def find_chains(graph: Graph) -> dict[Node, Step]:
    """The steps of them all, in the graph's order, with the constants that they read."""
    steps, _ = read_steps(graph, cuts.READERS | dense.READERS)
    constants = {node for node in steps if find_constant(node) is not None}
    links = _find_links({node: step for node, step in steps.items() if node not in constants})
    taken = {x for each in _list_components(links) if _pays(each, steps) for x in each}
    for node in reversed(steps):
        if node in taken:
            taken |= constants.intersection(steps[node].operands)
    return {node: step for node, step in steps.items() if node in taken}
