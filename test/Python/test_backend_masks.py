"""What the backward pass of a ReLU saves."""

import pytest
import torch


@pytest.mark.versions
def test_a_relu_saves_no_booleans():
    x, saved = torch.linspace(-1, 1, 64, requires_grad=True), []
    torch.compiler.reset()
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        y = torch.compile(torch.relu, backend="segops")(x)
    y.sum().backward()
    assert [each.dtype for each in saved] == [torch.float32]
    assert torch.equal(x.grad, (x > 0).float())
