"""Where a traced function must follow PyTorch, and generated cases would seldom look."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import segops

KINKS = [-3.0, -1.0, -0.5, 0.0, 0.0, 0.5, 1.0, 3.0, 6.0]


def assert_as_pytorch(function, *tensors):
    found, expected = segops.jit(function)(*tensors), function(*tensors)
    torch.testing.assert_close(found, expected, equal_nan=True)
    for own, other in zip(found, expected, strict=True):
        if other.requires_grad:
            gradients = (
                torch.autograd.grad(x.sum(), tensors[0], retain_graph=True) for x in (own, other)
            )
            torch.testing.assert_close(*gradients, equal_nan=True)


@pytest.mark.versions
@pytest.mark.parametrize(
    "function",
    [
        lambda x, y: [x.clamp(0), x.clamp(max=0), x.clamp(0, 1), x.clamp_min(0), x.clamp_max(0)],
        lambda x, y: [x.clamp(y), x.clamp(max=y), x.clamp(y, y + 1), x.clamp_min(y)],
        lambda x, y: [x.abs(), x.relu(), torch.maximum(x, y), torch.fmin(x, y), F.leaky_relu(x)],
        lambda x, y: [F.hardtanh(x), F.relu6(x), F.hardswish(x), F.softshrink(x), F.elu(x, 2.0)],
        lambda x, y: [(x * 0)[None].std(1), (x * 0).norm(), x.abs().amin(), x.abs().min(0)[0]],
        lambda x, y: [
            y.scatter_reduce(0, (x > 1).long(), x.relu(), kind, include_self=includes)
            for kind in ("amax", "amin", "prod")
            for includes in (False, True)
        ],
    ],
)
def test_pytorch_s_gradients_at_kinks(function):
    x = torch.tensor(KINKS, dtype=torch.float64, requires_grad=True)
    assert_as_pytorch(function, x, torch.zeros_like(x))


@pytest.mark.versions
def test_pytorch_s_special_values():
    x = torch.tensor([[math.nan, 1, 2], [math.inf, 1, 2]])
    assert_as_pytorch(lambda x: [x.sign(), x[:, 1:].amax(()), x.softmax(1), x.log_softmax(1)], x)


def test_pytorch_s_types():
    def compute(x, counts, half):
        return [x / counts, counts / 2, counts.exp(), half * 1e5 * 1e-5, half * x[0], counts * x[0]]

    assert_as_pytorch(compute, torch.ones(2), torch.tensor([1, 2]), torch.full([2], 0.1).half())
    divide, counts = segops.jit(lambda x: x / 2), torch.tensor([1])
    assert divide(counts).dtype == torch.float32
    torch.set_default_dtype(torch.float64)
    try:
        assert divide(counts).dtype == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    with pytest.raises(ValueError, match="divided by 0"):
        segops.jit(lambda x: x // (x - 1))(counts)


def test_bytes_are_a_mask_to_pytorch_alone():
    take = segops.jit(lambda x, index: x[index])
    assert take(np.arange(2), np.uint8([1, 1])).tolist() == [1, 1]
    with pytest.raises(TypeError, match="indexing by a mask"):
        take(torch.arange(2), torch.tensor([1, 1], dtype=torch.uint8))


@pytest.mark.versions
def test_autocast_and_no_grad():
    def compute(x, weight):
        with torch.no_grad():
            scale = x.abs().sum()
        with torch.autocast("cpu", enabled=False):
            exact = x @ weight
        return [F.linear(x, weight), x @ weight, x.bfloat16().prod(), exact, x * scale]

    given, jitted = (torch.eye(2, requires_grad=True), torch.eye(2) * 3), segops.jit(compute)
    for is_on in False, True, False:
        with torch.autocast("cpu", torch.bfloat16, enabled=is_on):
            torch.testing.assert_close(jitted(*given), compute(*given))
            assert_as_pytorch(compute, *given)


def test_an_update_starts_from_its_base():
    def update(x, ids, large):
        halves = torch.full_like(x, -6e4).half().index_add(0, ids, (large * 4e-26).half())
        return [x.scatter_reduce(0, ids, large, "prod"), halves]

    found = segops.jit(update)(torch.zeros(1), torch.tensor([0, 0]), torch.full([2], 1e30))
    assert [each.item() for each in found] == [0, 2e4]


def test_an_index_that_is_a_broadcast_scatters_whole_rows():
    def scatter(x, ids):
        index = ids.view(-1, 1).expand_as(x)
        return [torch.zeros_like(x).scatter_add(0, index, x.gather(0, index))]

    given = torch.rand(3, 4, requires_grad=True), torch.tensor([2, 0, 2])
    assert_as_pytorch(scatter, *given)
    assert "(tensor<?x4xf32>, tensor<?xi64>, index)" in segops.jit(scatter).mlir(*given)


def test_a_tensor_that_no_result_depends_on_has_no_gradient(draw):
    """An optimizer decays a weight whose gradient is zeros, and skips one that has none."""

    def function(x, unused, mask, detached):
        return torch.where(mask > 1, x, detached.detach()), unused * 2

    tensors = [draw(3) for _ in range(4)]
    segops.jit(function)(*tensors)[0].sum().backward()
    assert [x.grad is None for x in tensors] == [False, True, True, True]
