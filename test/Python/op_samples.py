"""PyTorch's own samples of its ops, and a comparison of one with what segops makes of it."""

import re
from unittest import mock

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

DTYPES = [torch.float64, torch.float32, torch.float16, torch.bfloat16]
DTYPES += [torch.int64, torch.int32, torch.int8, torch.uint8, torch.bool]
FACTORIES = "arange", "full", "ones", "zeros"
TOLERANCES = {torch.float64: 1e-7, torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}


def get_short_name(op):
    return (
        op.name.removeprefix("nn.functional.")
        .replace("linalg.", "linalg_")
        .replace("logsig", "log_sig")
    )


def find_ops(is_taken):
    """Those that take real tensors."""
    found = [op for op in op_db if is_taken(get_short_name(op))]
    found = [x for x in found if x.name not in FACTORIES and x.variant_test_name != "complex"]
    return {".".join(filter(None, [op.name, op.variant_test_name])): op for op in found}


def is_taken(tensor):
    return not tensor.is_complex() and tensor.layout == torch.strided and tensor.numel() < 10_000


class _Place:
    """Stands for a tensor in a sample's form."""


_functions = {}


def split_sample(op, sample):
    """A function of the sample's tensors, and those. Samples that differ only in those share it."""
    given = sample.input, sample.args, sample.kwargs
    tensors = [each for each in tree_leaves(given) if isinstance(each, torch.Tensor)]
    # The function must not lead to the tensors, which would then be outside it too.
    form = tree_map(lambda x: _Place if isinstance(x, torch.Tensor) else x, given)
    name, call = op.name, op.op

    def function(*tensors):
        remaining = iter(tensors)
        first, others, options = tree_map(lambda x: next(remaining) if x is _Place else x, form)
        if name.startswith("__"):
            result = getattr(first, name, lambda *_: NotImplemented)(*others, **options)
            if result is NotImplemented:
                raise TypeError(f"{name} does not take these operands")
            return result
        return call(first, *others, **options)

    shared = _functions.setdefault((call, name, repr(form)), function)
    return shared, [each.detach() for each in tensors]


# PyTorch would search the stack for a test of its own, which takes seconds for each op.
@mock.patch("torch.testing._internal.common_utils.extract_test_fn", lambda: None)
def list_samples(op, dtypes):
    """The plain samples, those at the edges, and those that PyTorch refuses."""
    torch.manual_seed(0)
    samples = [sample for dtype in dtypes for sample in op.reference_inputs("cpu", dtype)]
    if op.error_inputs_func:
        samples += [
            each.sample_input
            for each in op.error_inputs("cpu")
            if "out" not in each.sample_input.kwargs
        ]
    found = [split_sample(op, each) for each in samples]
    return [(function, xs) for function, xs in found if xs and all(map(is_taken, xs))]


def run(function, tensors):
    """The results; and for float64, the gradients of a weighted sum of them."""
    leaves = [x.clone().requires_grad_(x.dtype == torch.float64) for x in tensors]
    try:
        results = tree_leaves(function(*leaves))
    except RuntimeError as error:
        if not re.search("differentiable|derivative|require.*grad", str(error)):
            raise
        leaves = [x.clone() for x in tensors]
        results = tree_leaves(function(*leaves))
    results = [tuple(x) if isinstance(x, tuple) else x for x in results]
    return results, leaves


def find_gradients(results, leaves):
    wanted = [x for x in leaves if x.requires_grad]
    terms = [
        (x * torch.arange(x.numel()).view(x.shape).cos()).sum() for x in results if x.requires_grad
    ]
    if not terms:
        return [torch.zeros_like(x) for x in wanted]
    return torch.autograd.grad(sum(terms), wanted, materialize_grads=True)


def assert_close(found, expected, dtype):
    assert len(found) == len(expected)
    for own, other in zip(found, expected, strict=True):
        tolerance = (
            max(TOLERANCES.get(x, 0) for x in (dtype, other.dtype))
            if other.is_floating_point()
            else 0
        )
        torch.testing.assert_close(own, other, rtol=tolerance, atol=tolerance * 10, equal_nan=True)


def jumps(function, tensors):
    """Whether the function is not continuous there, as a remainder may not be."""
    factors = 1 - 1e-14, 1 + 1e-14
    sides = [
        [tensors[0] * each, *tensors[1:]] for each in factors if tensors[0].dtype == torch.float64
    ]
    results = [tree_leaves(function(*each)) for each in sides]
    return not all(
        torch.allclose(x, y) for x, y in zip(*results, strict=True) if x.is_floating_point()
    )


def compare(function, tensors, transformed):
    """Raises what `transformed` raises only if PyTorch itself takes the sample."""
    try:
        expected, leaves = run(function, tensors)
    except (IndexError, RuntimeError, TypeError, ValueError):
        try:
            run(transformed, tensors)
        except (ArithmeticError, IndexError, RuntimeError, TypeError, ValueError):
            return
        raise AssertionError("PyTorch refuses this") from None
    found, own_leaves = run(transformed, tensors)
    dtype = max((x.dtype for x in tensors), key=lambda x: TOLERANCES.get(x, 0))
    assert_close(found, expected, dtype)
    try:
        gradients = find_gradients(expected, leaves)
    except RuntimeError:
        # PyTorch has no gradient for this op.
        return
    # Where PyTorch's is not finite, 0 times an infinity may be 0 here.
    if (
        all(x.isfinite().all() for x in [*tensors, *expected])
        and gradients
        and not jumps(function, tensors)
    ):
        own = find_gradients(found, own_leaves)
        assert [x.layout for x in own] == [x.layout for x in gradients]
        gradients = [each.to_dense() for each in gradients]
        pairs = zip((each.to_dense() for each in own), gradients, strict=True)
        assert_close([x.where(y.isfinite(), y) for x, y in pairs], gradients, dtype)
