"""Compares a compiled training step with an eager one."""

from unittest import mock

import torch
from torch._functorch._aot_autograd.utils import make_boxed_func
from torch._inductor.compile_fx import compile_fx
from torch.utils._pytree import tree_leaves

from segops._frameworks.torch.backend import entry


def compile_rest(*arguments, **options):
    run = lambda graph, *_, **__: make_boxed_func(graph)  # noqa: E731
    # It calls itself, and then passes this on.
    return compile_fx(*arguments, **{"inner_compile": run} | options)


def take_regions(module, inputs):
    """All of the back end, but the graphs that it leaves run op by op: C++ takes seconds each."""
    with mock.patch("torch._inductor.compile_fx.compile_fx", compile_rest):
        return entry.compile_graph(module, inputs, options={"explain": True})


def compile_without_inductor(function, **options):
    return torch.compile(function, backend=take_regions, fullgraph=True, **options)


def run_step(function, *arguments):
    """The results, the arguments afterwards, and their gradients."""
    leaves = [x.detach().clone().requires_grad_(x.requires_grad) for x in arguments]
    given = [x.clone() for x in leaves]
    results = tree_leaves(function(*given))
    if any(x.requires_grad for x in results):
        sum((x * torch.arange(x.numel()).view(x.shape).cos()).sum() for x in results).backward()
    return results, given, [x.grad for x in leaves]


def assert_same_step(function, *arguments, compiled=None, **tolerances):
    found = run_step(compiled or compile_without_inductor(function), *arguments)
    torch.testing.assert_close(found, run_step(function, *arguments), equal_nan=True, **tolerances)
