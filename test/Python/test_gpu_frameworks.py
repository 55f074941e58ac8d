"""Beside the real frameworks. With SEGOPS_GPU=cuda they use a GPU; otherwise CPU tensors stand in,
and the tests of what only a GPU has are skipped."""

import os

import numpy as np
import pytest

import segops
from segops._core import arrays
from segops._core.types import Block, Type

DEVICE = "cuda" if os.environ.get("SEGOPS_GPU") == "cuda" else "cpu"
needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="streams and graphs need a GPU")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def graph(torch, rng):
    """Features, senders and receivers."""
    parts = rng.random((500, 32), "f4"), rng.integers(0, 500, 9000), rng.integers(0, 500, 9000)
    return [torch.tensor(each, device=DEVICE) for each in parts]


def attend(x, senders, *segments):
    rows = segops.gather(x, senders)
    weights = segops.unsorted_segment_softmax((rows * rows).sum(1), *segments)
    return segops.unsorted_segment_sum(rows * weights[:, None], *segments)


@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize("layer", [attend, segops.jit(attend)], ids=["plain", "jitted"])
def test_gradients_are_those_of_the_cpu(torch, graph, layer, is_grouped):
    def differentiate(function, x, senders, receivers, is_grouped):
        x = x.double().requires_grad_()
        segments = [segops.Segments(receivers, 500)] if is_grouped else [receivers, 500]
        result = function(x, senders, *segments)
        return result, torch.autograd.grad(result.square().sum(), x)[0]

    found = differentiate(layer, *graph, is_grouped)
    expected = differentiate(attend, *(each.cpu() for each in graph), False)
    assert {each.device.type for each in found} == {DEVICE}
    torch.testing.assert_close(found, expected, check_device=False)


def test_the_back_end_takes_the_device_if_asked(torch, graph, capfd):
    def layer(x, senders, receivers):
        return torch.zeros_like(x).index_add(0, receivers, x[senders])

    compiled = torch.compile(layer, backend="segops", options={"cuda": True, "explain": True})
    torch.testing.assert_close(compiled(*graph), layer(*graph), rtol=1e-4, atol=1e-4)
    assert "segops: took" in capfd.readouterr().err


def test_inductor_is_told_not_to_capture_the_ops(torch):
    import segops.torch  # noqa: F401

    for op in torch.ops.segops.call, torch.ops.segops.update:
        assert torch.Tag.cudagraph_unsafe in op.default.tags


def test_a_block_becomes_a_tensor_on_its_storage(torch, graph):
    memory, address = arrays.TORCH.get_allocator(graph[0])(64)
    tensor = arrays.TORCH.adopt(Block(Type.bfloat16, (2, 3), memory, 16), None)
    assert (tensor.dtype, tensor.shape, tensor.data_ptr()) == (torch.bfloat16, (2, 3), address + 16)
    assert (tensor.device, tensor._base, tensor.is_contiguous()) == (graph[0].device, None, True)


def test_jax_does_not_narrow_a_result_silently():
    jax = pytest.importorskip("jax")

    def adopt(number):
        with jax.enable_x64(True):
            result = jax.numpy.array([number], "i8")
        return arrays.JAX.adopt(result, jax.numpy.zeros(1))

    assert (adopt(7).tolist(), adopt(7).dtype) == ([7], np.int32)
    with pytest.raises(ValueError, match="needs 64 bits"):
        adopt(2**40)


def test_jax_arrays():
    jnp = pytest.importorskip("jax").numpy
    data = jnp.arange(4.0)
    found = segops.unsorted_segment_argmax(data, jnp.array([1, 0, 1, 0]), 2)
    assert (found.tolist(), found.device) == ([3, 2], data.device)


@needs_gpu
def test_memory_is_pytorchs(torch, graph):
    x, senders, _ = graph
    before = torch.cuda.memory_allocated()
    rows = segops.gather(x, senders)
    assert torch.cuda.memory_allocated() - before >= rows.nbytes
    del rows
    assert torch.cuda.memory_allocated() == before


@needs_gpu
def test_work_follows_the_current_stream(torch, graph):
    x, senders, _ = graph
    segops.gather(x, senders)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()), segops.defer_errors():
        segops.gather(x, senders)
        torch.cuda._sleep(10**9)
        rows = segops.gather(x + 1, senders)
        assert not stream.query()
    segops.check_errors()
    torch.testing.assert_close(rows, (x + 1)[senders])


@needs_gpu
def test_a_graph_captures_a_training_step(torch, graph):
    x, senders, receivers = graph

    def step():
        leaf = x.detach().requires_grad_()
        return torch.autograd.grad(attend(leaf, senders, receivers, 500).square().sum(), leaf)[0]

    with segops.defer_errors():
        step()
        with torch.cuda.graph(captured := torch.cuda.CUDAGraph()):
            gradient = step()
    x.mul_(0.5)
    captured.replay()
    segops.check_errors()
    torch.testing.assert_close(gradient, step(), rtol=1e-3, atol=1e-3)
    senders[5] = 777
    captured.replay()
    with pytest.raises(ValueError, match="777"):
        segops.check_errors()


@needs_gpu
def test_a_result_outlives_cupys_stream():
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        found = segops.unsorted_segment_sum(cupy.ones(4, "f4"), cupy.array([1, 0, 1, 1]), 2)
    assert isinstance(found.data.mem, cupy.cuda.memory.PooledMemory)
    assert found.get().tolist() == [1, 3]
