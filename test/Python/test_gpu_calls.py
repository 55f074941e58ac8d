"""Calls on arrays of a GPU: in the emulator, through a stand-in for CuPy."""

import ctypes
import sys
import weakref
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

import cupy_stand_in as cupy
import segops
from segops import _native
from segops._core import compile, program
from segops._ops.record import find_op
from support.harness import Call

IDS = np.int32([1, 0, 1, 1])


@pytest.fixture(autouse=True)
def emulate(monkeypatch):
    monkeypatch.setattr(program, "gpu_target", "cuda-emulated")
    monkeypatch.setitem(sys.modules, "cupy", cupy)


@pytest.fixture
def ones():
    return cupy.asarray(np.ones(4, "f4"))


def test_results_and_scratch_are_the_callers(ones):
    ids = cupy.asarray(IDS)
    held, cupy.sizes[:] = len(cupy.live), []
    result = segops.unsorted_segment_mean(ones, ids, 3)
    assert sorted(cupy.sizes) == [3 * 4, 3 * 8, 3 * 8]
    assert (len(cupy.live), result.data.mem in cupy.live) == (held + 1, True)
    assert result.get().tolist() == [1, 1, 0]


def test_a_call_on_cupys_arrays_takes_the_short_way(monkeypatch, ones):
    ids = cupy.asarray(IDS)
    monkeypatch.setattr("segops._core.call._export", None)
    assert segops.unsorted_segment_sum(ones, ids, 2).get().tolist() == [1, 3]
    assert segops.scatter_add(ones, ids, cupy.asarray(np.ones(4, "f4"))) is ones
    assert ones.get().tolist() == [2, 4, 1, 1]


def test_pytorchs_streams_and_memory_come_through_its_c_api(ones):
    """Its own functions make, free and hand over tensors of the CPU. Each stands for a block of the
    emulator's."""
    torch = pytest.importorskip("torch")
    from segops._frameworks.torch import arrays, internals

    (empty, _, delete, _), *kinds = internals.find_device_api("cpu")
    handle, out = ctypes.c_void_p, ctypes.POINTER(ctypes.c_void_p)
    blocks, devices = {}, []

    @ctypes.CFUNCTYPE(ctypes.c_int32, handle, out)
    def get_data(tensor, data):
        blocks[tensor] = cupy.cuda.alloc(256)
        data[0] = blocks[tensor].ptr
        return 0

    @ctypes.CFUNCTYPE(ctypes.c_int32, handle)
    def release(tensor):
        del blocks[tensor]
        return ctypes.CFUNCTYPE(ctypes.c_int32, handle)(delete)(tensor)

    @ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int32, out)
    def get_stream(device, stream):
        devices.append(device)
        stream[0] = 0
        return 0

    functions = [empty, *(ctypes.cast(x, handle).value for x in (get_data, release, get_stream))]
    library = _native.TorchLibrary(functions, *kinds, internals.steal_tensor, print)
    where, mean = _native.Environment(library=library), find_op("unsorted_segment_mean")
    run = mean.get_variant(()).compiled.call
    (block,) = run(where, ones.__dlpack__(max_version=(1, 0)), IDS, 3)
    tensor = arrays.adopt(block)
    assert (tensor.dtype, tensor.shape, tensor._base) == (torch.float32, (3,), None)
    assert tensor.data_ptr() == block.memory.data_ptr() and tensor.untyped_storage().resizable()
    (memory,) = blocks.values()
    assert (devices, cupy.ndarray([3], "f4", memory).get().tolist()) == ([0], [1, 1, 0])
    assert run(where, np.ones(4, "f4"), IDS, 3) is None
    storage = weakref.ref(tensor.untyped_storage())
    del tensor, block
    assert storage() is None


def test_what_the_allocator_raises_is_raised(ones):
    with pytest.raises(MemoryError, match="the stand-in is full"):
        segops.unsorted_segment_sum(ones, cupy.asarray(IDS), 10**8)
    assert segops.unsorted_segment_sum(ones, IDS, 2).get().tolist() == [1, 3]


def test_updates_and_errors(ones):
    assert segops.scatter_min(ones, [2], np.float32([-1])) is ones
    assert ones.get().tolist() == [1, 1, -1, 1]
    with pytest.raises(ValueError, match="segment id 1 is not below"):
        segops.unsorted_segment_sum(ones, cupy.asarray(IDS), 1)
    with pytest.raises(ValueError, match="a later one is on a GPU"):
        segops.unsorted_segment_sum(np.ones(4), cupy.asarray(IDS), 2)


def test_a_deferred_error_stops_later_calls_until_it_is_checked(ones):
    ids, bad, ref = cupy.asarray(IDS), cupy.asarray(IDS + 8), cupy.asarray(np.zeros(2, "f4"))
    groups = segops.Segments(ids, 2)
    with segops.defer_errors():
        before = segops.unsorted_segment_sum(ones, groups)
        segops.scatter_add(ref, bad, ones)
        segops.unsorted_segment_max(ones, ids, 1)
        segops.scatter_add(ref, ids, ones)
    with pytest.raises(ValueError, match=r"index 9 is not in \[0, 2\)"):
        segops.check_errors()
    assert (before.get().tolist(), ref.get().tolist()) == ([1, 3], [0, 0])
    with segops.defer_errors():
        segops.scatter_add(ref, ids, ones)
    segops.check_errors()
    assert ref.get().tolist() == [1, 3]


def test_a_call_that_does_not_wait_has_counters_of_its_own():
    """The pieces of a long segment meet at those, and graphs may be replayed side by side."""
    data, groups = cupy.asarray(np.ones(999, "f4")), cupy.asarray([0, 999])
    groups = segops.Segments.from_offsets(groups)
    for context in nullcontext, segops.defer_errors:
        cupy.sizes.clear()
        with context():
            total = segops.unsorted_segment_sum(data, groups)
        segops.check_errors()
        assert (8192 * 4 in cupy.sizes) == (context is not nullcontext)
        assert total.get().tolist() == [999]


OPS_THAT_NEED_NO_WAIT = {
    "softmax": lambda x, ids, _: segops.unsorted_segment_softmax(x, ids, 1),
    "argmax": lambda x, ids, _: segops.unsorted_segment_argmax(x, ids, 1),
    "gather": lambda x, ids, groups: segops.gather(
        segops.unsorted_segment_sum(x, segops.Segments.from_offsets(groups)), ids
    ),
    "bincount": lambda x, ids, _: segops.sparse_bincount(
        cupy.asarray(np.arange(4)[:, None]), ids, [2], 2
    ),
    "two reductions": segops.jit(
        lambda x, ids, _: segops.unsorted_segment_sum(x, ids, 1)
        + segops.unsorted_segment_var(x, ids, 1)
    ),
}


@pytest.mark.parametrize("name", OPS_THAT_NEED_NO_WAIT)
def test_an_op_of_known_sizes_does_not_wait(name):
    """If it did, it would see its error."""
    operands = cupy.asarray(np.ones((4, 16), "f4")), cupy.asarray(IDS), cupy.asarray([0, 4])
    with segops.defer_errors():
        OPS_THAT_NEED_NO_WAIT[name](*operands)
    with pytest.raises(ValueError, match=r"is not below|is not in|outside"):
        segops.check_errors()


@pytest.mark.parametrize("is_grouped", [False, True])
def test_attention_stores_nothing_for_an_edge(rng, is_grouped):
    @segops.jit
    def attend(logits, x, senders, *segments):
        weights = segops.unsorted_segment_softmax(logits, *segments)
        return segops.unsorted_segment_sum(
            segops.gather(x, senders) * weights[..., None], *segments
        )

    operands = rng.random((60, 2), "f4"), rng.random((5, 2, 8), "f4"), rng.integers(0, 5, 60)
    ids = rng.integers(0, 5, 60)
    segments = [segops.Segments(cupy.asarray(ids), 5)] if is_grouped else [cupy.asarray(ids), 5]
    on_gpu = [cupy.asarray(each) for each in operands]
    cupy.sizes.clear()
    found = attend(*on_gpu, *segments)
    # Neither the weights nor the factors of each segment.
    assert not {60 * 2 * 4, 5 * 2 * 4} & set(cupy.sizes)
    np.testing.assert_allclose(found.get(), attend(*operands, ids, 5), rtol=1e-5)


def test_the_slices_of_a_split_are_aligned():
    at, values = np.arange(10)[:, None], np.arange(10, dtype="f4")
    parts = segops.sparse_split(0, cupy.asarray(at), cupy.asarray(values), [10], 4)
    assert [each.data.ptr % 16 for part in parts for each in part] == [0] * 12
    assert np.concatenate([each.get() for each in parts[1]]).tolist() == values.tolist()


@pytest.mark.parametrize("width", [4, 6])
def test_a_large_misaligned_array_is_used_where_it_lies(width):
    flat = np.arange(20_000 * width + 1, dtype="f4")
    table = cupy.ndarray((20_000, width), "f4", cupy.asarray(flat).data + 4)
    ids, rows = cupy.asarray(IDS), cupy.asarray(np.full((4, width), 3, "f4"))
    cupy.sizes.clear()
    found = segops.gather(segops.scatter_max(table, ids, rows), ids)
    assert cupy.sizes == [4 * width * 4]
    assert np.array_equal(found.get(), np.maximum(flat[1:].reshape(-1, width), 3)[IDS])


def test_managed_memory_is_the_gpus(ones):
    ones.kind = cupy.MANAGED
    assert segops.unsorted_segment_sum(ones, IDS, 2).get().tolist() == [1, 3]


def test_a_read_only_array_is_not_updated(ones):
    ones.dlpack_flags = cupy.READ_ONLY
    assert segops.gather(ones, [0]).get().tolist() == [1]
    with pytest.raises(ValueError, match="read-only"):
        segops.scatter_add(ones, [0], [1])


class Other:
    """An array of a library that lends no allocator, and is older than `max_version`."""

    def __init__(self, export, streams):
        self.export, self.streams = export, streams

    @classmethod
    def view(cls, array):
        return cls(lambda: array.__dlpack__(max_version=(1, 0)), [])

    def __dlpack_device__(self):
        return cupy.CUDA, 0

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return self.export()

    def __array_namespace__(self):
        return self

    def from_dlpack(self, array):
        return Other(array.__dlpack__, self.streams)


def test_a_library_with_no_allocator_gets_dlpack(ones):
    result = segops.unsorted_segment_sum(Other.view(ones), IDS, 2)
    assert segops.gather(ones, [0]).get().tolist() == [1]
    segops.release_memory()
    assert segops.scatter_add(ones, [0, 1], result).get().tolist() == [2, 4, 1, 1]
    assert result.streams == [cupy.DEFAULT_STREAM] * 2


@pytest.mark.parametrize("others", [[0], [1], [0, 1]])
def test_a_call_waits_for_a_library_that_has_streams_of_its_own(ones, others):
    """It sees its error only if it waits."""
    operands = [
        Other.view(x) if n in others else x for n, x in enumerate([ones, cupy.asarray(IDS)])
    ]
    with segops.defer_errors(), pytest.raises(ValueError, match="segment id 1 is not below"):
        segops.unsorted_segment_sum(*operands, 1)
    segops.check_errors()


@pytest.mark.parametrize(
    ("variable", "value", "is_asked"),
    [
        ("SEGOPS_DETERMINISTIC", "1", True),
        ("SEGOPS_DETERMINISTIC", "0", False),
        ("XLA_FLAGS", "--xla_gpu_deterministic_ops=true", True),
        ("XLA_FLAGS", "--xla_gpu_exclude_nondeterministic_ops --xla_dump_to=here", True),
        ("XLA_FLAGS", "--xla_gpu_deterministic_ops=false", False),
    ],
)
def test_any_library_can_ask_for_the_same_bits(monkeypatch, rng, variable, value, is_asked):
    """Atomics add in another order than a deterministic program does."""
    data, ids = rng.random(20_000), rng.integers(0, 50, 20_000)
    text = Call("unsorted_segment_sum", (data, ids, 50)).to_mlir()
    expected = segops.compile(text, "cuda-emulated", deterministic=True).main(data, ids, 50)
    monkeypatch.setenv(variable, value)
    found = segops.unsorted_segment_sum(cupy.asarray(data), cupy.asarray(ids), 50).get()
    assert np.array_equal(found, expected) == is_asked


def test_a_function_of_one_target_is_not_taken_for_another(monkeypatch, ones):
    segops.gather(ones, IDS)
    monkeypatch.setattr(program, "gpu_target", "no such target")
    with pytest.raises(ValueError, match="no such target"):
        segops.gather(ones, IDS)


def test_a_module_is_compiled_for_the_gpu_of_its_arguments(monkeypatch, ones):
    devices, compile_native = [], compile.compile_native

    def record(source, target, device, *options):
        devices.append(device)
        return compile_native(source, target, device, *options)

    text = Call("gather", (np.ones(4, "f4"), IDS)).to_mlir()
    assert ones.get().tolist() == [1] * 4
    monkeypatch.setattr(compile, "compile_native", record)
    gather = segops.compile(text, "cuda-emulated").main
    assert gather(ones, IDS).get().tolist() == [1] * 4
    ones.device = SimpleNamespace(id=1)
    # The emulator has only one.
    with pytest.raises(RuntimeError, match="device 1"):
        gather(ones, IDS)
    assert devices == [0, 1]
