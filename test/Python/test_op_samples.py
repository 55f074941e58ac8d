"""Every op that can be traced, over PyTorch's own samples: values, types, errors and gradients.

SEGOPS_OP_SAMPLES says how many are drawn for each op; 0 takes them all.
"""

import contextlib
import itertools
import os
import re

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils._pytree import tree_leaves

import segops
from backend_support import compile_rest, compile_without_inductor
from op_samples import DTYPES, compare, find_ops, list_samples, split_sample
from segops._frameworks.spellings.torch import TORCH
from segops._frameworks.torch.backend import arithmetic

COUNT = int(os.environ.get("SEGOPS_OP_SAMPLES", 2))

TRACED = find_ops(lambda name: name in TORCH or name.startswith("__"))
FUSED = {op.overloadpacket.__name__ for op in arithmetic.READERS} | {"where"}
TAKEN = {"gather", "index_add", "index_put", "index_reduce", "index_select", "scatter_add"}
TAKEN |= {"scatter_reduce", "embedding", "embedding_bag", "__getitem__"}


@pytest.fixture(scope="module")
def refusals(root):
    """The first column of the table in the docs."""
    section = (root / "docs/jit.md").read_text().partition("## What is refused")[2]
    rows = re.findall(r"^\| (`.*?) \|", section.partition("\n## ")[0], re.MULTILINE)
    return [words for row in rows for words in re.findall("`(.*?)`", row)]


def draw(rng, op, dtypes, count=COUNT):
    """Unless it takes all, it draws from the samples of the op's widest type and of one more."""
    first, *others = [each for each in dtypes if each in op.supported_dtypes("cpu")]
    samples = list_samples(op, [first, *(rng.permutation(others)[:1] if count else others)])
    assert samples
    return [(at, *samples[at]) for at in sorted(rng.permutation(len(samples))[: count or None])]


def find_failure(function, tensors, transform):
    try:
        compare(function, tensors, transform(function))
    except Exception as error:
        return error


def check_all(samples, transform, is_excused):
    failures = []
    for number, function, tensors in samples:
        error = find_failure(function, tensors, transform)
        if error and not is_excused(error, function, tensors):
            kinds = [f"{x.dtype}{list(x.shape)}" for x in tensors]
            failures.append(f"#{number} {kinds}: {error!r:.400}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("name", TRACED)
def test_a_traced_op(rng, refusals, name):
    def is_refused(error, *_):
        if named := re.match("segops.jit cannot trace (.*)", str(error)):
            return any(each in named[1] for each in refusals)
        # PyTorch would wrap such a number around.
        return re.search("Python integer .*out of bounds", str(error))

    check_all(draw(rng, TRACED[name], DTYPES), segops.jit, is_refused)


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


def compile_anew(function):
    torch.compiler.reset()
    return compile_without_inductor(function)


def fails_without_segops(_, function, tensors):
    """Inductor's own decompositions differ from eager mode in places."""
    torch.compiler.reset()
    return find_failure(
        function, tensors, lambda f: torch.compile(f, backend=compile_rest, fullgraph=True)
    )


@pytest.mark.parametrize("name", find_ops(TAKEN.__contains__))
def test_an_op_with_ids_under_the_back_end(rng, name):
    op = find_ops(TAKEN.__contains__)[name]
    check_all(draw(rng, op, DTYPES), compile_anew, fails_without_segops)


@pytest.mark.parametrize("name", find_ops(FUSED.__contains__))
def test_a_pointwise_op_in_a_region(rng, name):
    """Its operands are gathered, and its result is scattered, each element to a row of its own."""

    def surround(function):
        def program(*tensors):
            ids = torch.arange(max(x.numel() for x in tensors))
            rows = function(*(x.flatten()[ids[: x.numel()]].view(x.shape) for x in tensors))
            rows = (rows.double() if rows.dtype == torch.bool else rows).flatten()
            return torch.zeros_like(rows).index_add(0, torch.arange(len(rows)), rows)

        return program

    samples = draw(rng, find_ops(FUSED.__contains__)[name], DTYPES, (COUNT + 1) // 2)
    check_all(
        [(at, surround(function), xs) for at, function, xs in samples],
        compile_anew,
        fails_without_segops,
    )
