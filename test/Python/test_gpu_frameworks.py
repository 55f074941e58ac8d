"""Beside the real frameworks. With SEGOPS_GPU=cuda they use a GPU; otherwise CPU tensors stand in,
and the tests of what only a GPU has are skipped."""

import os

import numpy as np
import pytest

import segops
from segops._core.arrays import Parameter
from segops._core.framework import find_framework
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
    memory = torch.empty(64, dtype=torch.uint8, device=DEVICE)
    address = memory.data_ptr()
    tensor = find_framework("torch").adopt(Block(Type.bfloat16, (2, 3), memory, 16), None)
    assert (tensor.dtype, tensor.shape, tensor.data_ptr()) == (torch.bfloat16, (2, 3), address + 16)
    assert (tensor.device, tensor._base, tensor.is_contiguous()) == (graph[0].device, None, True)


def test_jax_does_not_narrow_a_result_silently():
    jax = pytest.importorskip("jax")

    def adopt(number):
        with find_framework("jax").enable_x64():
            result = jax.numpy.array([number], "i8")
        return find_framework("jax").adopt(result, jax.numpy.zeros(1))

    assert (adopt(7).tolist(), adopt(7).dtype) == ([7], np.int32)
    with pytest.raises(ValueError, match="needs 64 bits"):
        adopt(2**40)


def test_jax_copies_a_result_on_its_own_device(monkeypatch):
    jax = pytest.importorskip("jax")
    from_dlpack, result = jax.dlpack.from_dlpack, jax.numpy.arange(64.0)

    def import_view(array, copy=None):
        assert not copy, "XLA would read the memory of a GPU on the host"
        return from_dlpack(array)

    monkeypatch.setattr(jax.dlpack, "from_dlpack", import_view)
    found = find_framework("jax").adopt(result, result)
    assert found.tolist() == result.tolist()
    assert found.unsafe_buffer_pointer() != result.unsafe_buffer_pointer()


def test_a_tensor_is_made_ready_on_another_librarys_stream(torch, monkeypatch):
    streams, own = [], 7
    monkeypatch.setattr("segops._frameworks.torch.arrays.get_stream", lambda _: own)
    monkeypatch.setattr(torch.Tensor, "__dlpack__", lambda _, stream: streams.append(stream))
    for stream in own, 9:
        find_framework("torch").export(torch.ones(2, device=DEVICE), Parameter("x"), stream, False)
    assert streams == [9]


def test_jax_arrays():
    jnp = pytest.importorskip("jax").numpy
    data = jnp.arange(4.0)
    assert data.device.platform == ("gpu" if DEVICE == "cuda" else "cpu")
    with segops.defer_errors():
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
def test_pytorch_raises_its_own_error_when_memory_runs_out(torch, graph):
    x, senders, _ = graph
    count = torch.cuda.mem_get_info()[1] // x[0].nbytes - 1
    with pytest.raises(torch.OutOfMemoryError):
        segops.unsorted_segment_max(x, senders[:500], count)


@needs_gpu
def test_work_follows_the_current_stream(torch, graph):
    x, senders, _ = graph
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()), segops.defer_errors():
        # Loading a kernel or taking new memory may wait for the device, so both come first.
        torch.cuda._sleep(1)
        segops.gather(x + 1, senders)
        stream.synchronize()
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


@needs_gpu
def test_a_call_on_cupys_stream_waits_for_pytorchs(torch):
    cupy = pytest.importorskip("cupy")
    data, ids = cupy.ones(4, "f4"), torch.zeros(4, dtype=torch.int64, device=DEVICE)
    segops.unsorted_segment_sum(data, ids.add_(0), 2)
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        found = segops.unsorted_segment_sum(data, ids.add_(1), 2)
    assert found.get().tolist() == [0, 4]
