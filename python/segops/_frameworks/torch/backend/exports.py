"""The back end's regions in a program of `torch.export`, as calls of an op that is frozen."""

import dataclasses
import operator

import torch
from torch.export import ExportedProgram
from torch.fx import Graph, GraphModule, Node

from segops._frameworks.torch import internals
from segops._frameworks.torch.backend import running
from segops._frameworks.torch.backend.decompositions import DECOMPOSITIONS
from segops._frameworks.torch.backend.steps import get_tensor, get_type, insert_before
from segops._frameworks.torch.backend.taking import take_regions


def _make_calls_public(graph: Graph) -> None:
    call = torch.ops.segops.call.default
    for node in graph.find_nodes(op="call_function", target=running.RUN_PHASE):
        node.target = call
    for node in graph.find_nodes(op="call_function", target=running.RUN):
        source, tensors, numbers, sizes, _ = node.args
        result = get_tensor(node)
        arguments = source, tensors, numbers, [int(get_type(node))], [result.ndim], sizes
        results = insert_before(node, call, arguments, [result])
        node.replace_all_uses_with(insert_before(node, operator.getitem, (results, 0), result))
        graph.erase_node(node)


def _rename_outputs(program: ExportedProgram) -> None:
    """The signature knows them by the names of their nodes."""
    (outputs,) = program.graph.output_node().args
    assert isinstance(outputs, list | tuple)
    for spec, node in zip(program.graph_signature.output_specs, outputs, strict=True):
        if isinstance(node, Node):
            spec.arg = dataclasses.replace(spec.arg, name=node.name)


def optimize(program: ExportedProgram) -> ExportedProgram:
    if not isinstance(program, ExportedProgram):
        kind = type(program).__name__
        raise TypeError(f"program must be what torch.export.export returns, but is {kind}")
    program = internals.decompose_export(program, DECOMPOSITIONS)
    for module in program.graph_module.modules():
        if isinstance(module, GraphModule):
            # Groupings that last from call to call are kept by Python.
            take_regions(module.graph, keeps_groupings=False)
            _make_calls_public(module.graph)
            module.recompile()
    _rename_outputs(program)
    program.validate()
    return program
