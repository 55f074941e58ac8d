"""Every op that can be traced, over PyTorch's own samples: values, types, errors and gradients.

SEGOPS_OP_SAMPLES says how many are drawn for each op; 0 takes them all, but for those with
complex or sparse tensors, or with one of 10,000 elements or more.
"""

import contextlib
import functools
import itertools
import os
import re

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_leaves

import segops
from backend_support import compile_rest, take_regions
from op_samples import DTYPES, compare, find_ops, list_samples, split_sample
from refusals import is_refused
from segops._frameworks.spellings.torch import TORCH
from segops._frameworks.torch.backend import arithmetic

COUNT = int(os.environ.get("SEGOPS_OP_SAMPLES", 2))

TRACED = find_ops(lambda name: name in TORCH or name.startswith("__"))
FUSED = {op.overloadpacket.__name__ for op in arithmetic.READERS} | {"where"}
TAKEN = {"gather", "index_add", "index_put", "index_reduce", "index_select", "scatter_add"}
TAKEN |= {"scatter_reduce", "embedding", "embedding_bag", "__getitem__"}
POINTWISE, WITH_IDS = find_ops(FUSED.__contains__), find_ops(TAKEN.__contains__)


def draw(rng, op, count=COUNT):
    """Unless it takes all, it draws from the samples of the op's widest type and of one more."""
    first, *others = [each for each in DTYPES if each in op.supported_dtypes("cpu")]
    samples = list_samples(op, [first, *(rng.permutation(others)[:1] if count else others)])
    assert samples
    return [(at, *samples[at]) for at in sorted(rng.permutation(len(samples))[: count or None])]


def find_failure(function, tensors, transformed):
    try:
        compare(function, tensors, transformed)
    except Exception as error:
        return error


def check_all(samples, transform, is_excused):
    failures = []
    for number, function, tensors in samples:
        error = find_failure(function, tensors, transform(function))
        if error and not is_excused(error, function, tensors):
            kinds = [f"{x.dtype}{list(x.shape)}" for x in tensors]
            failures.append(f"#{number} {kinds}: {error!r:.400}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("name", TRACED)
def test_a_traced_op(rng, name):
    def is_excused(error, *_):
        # PyTorch would wrap such a number around.
        return is_refused(error) or re.search("Python integer .*out of bounds", str(error))

    check_all(draw(rng, TRACED[name]), segops.jit, is_excused)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_types_under_autocast(rng, device):
    """PyTorch's fake tensors have the right types with no GPU."""
    ops = [op for op in TRACED.values() if torch.bfloat16 in op.supported_dtypes(device)]
    types, chosen = {}, rng.permutation(len(ops))[: COUNT * 10 or None]
    for op, dtype in itertools.product([ops[at] for at in chosen], [torch.float32, torch.bfloat16]):
        function, tensors = split_sample(op, next(iter(op.sample_inputs("cpu", dtype))))
        # A few samples cannot be faked, or are refused.
        with FakeTensorMode(), autocast(device), contextlib.suppress(RuntimeError, TypeError):
            fakes = [torch.empty(x.shape, dtype=x.dtype, device=device) for x in tensors]
            results = [tree_leaves(each(*fakes)) for each in (segops.jit(function), function)]
            types[op.name, dtype] = [[x.dtype for x in each] for each in results]
    assert len(types) > len(chosen)
    assert not {key: pair for key, pair in types.items() if pair[0] != pair[1]}


@contextlib.contextmanager
def autocast(device):
    """`torch.autocast` turns itself off if there is no such device."""
    torch.set_autocast_enabled(device, True)
    try:
        yield
    finally:
        torch.set_autocast_enabled(device, False)


def compile_anew(backend, function):
    torch.compiler.reset()
    return torch.compile(function, backend=backend, fullgraph=True)


def compile_without_dynamo(backend, function):
    """Dynamo would take half of the time. The back end traces into the graph's only node."""
    compiled = {}

    def call(*tensors):
        key = tuple((x.dtype, x.shape, x.stride(), x.requires_grad) for x in tensors)
        if key not in compiled:
            graph = torch.fx.Graph()
            inputs = tuple(graph.placeholder(f"x{at}") for at in range(len(tensors)))
            graph.output((graph.call_function(function, inputs),))
            compiled[key] = backend(torch.fx.GraphModule({}, graph), list(tensors))
        return compiled[key](*tensors)

    return call


def check_back_end(samples, compile_with):
    """Inductor's own decompositions differ from eager mode in places. There, either is right."""

    def agrees_with_inductor(_, function, tensors):
        theirs = compile_with(compile_rest, function)
        return not find_failure(theirs, tensors, compile_with(take_regions, function))

    check_all(samples, functools.partial(compile_with, take_regions), agrees_with_inductor)


@pytest.mark.parametrize("name", WITH_IDS)
def test_an_op_with_ids_under_the_back_end(rng, name):
    check_back_end(draw(rng, WITH_IDS[name]), compile_anew)


@pytest.mark.parametrize("name", POINTWISE)
def test_a_pointwise_op_in_a_region(rng, name):
    """Its operands are gathered, and its result is scattered, each element to a row of its own."""

    @functools.cache
    def surround(function):
        def program(*tensors):
            ids = torch.arange(max(x.numel() for x in tensors))
            rows = function(*(x.flatten()[ids[: x.numel()]].view(x.shape) for x in tensors))
            rows = (rows.double() if rows.dtype == torch.bool else rows).flatten()
            return torch.zeros_like(rows).index_add(0, torch.arange(len(rows)), rows)

        return program

    samples = draw(rng, POINTWISE[name], (COUNT + 1) // 2)
    check_back_end(
        [(at, surround(function), xs) for at, function, xs in samples],
        functools.cache(compile_without_dynamo),
    )
