"""Calls on arrays of a GPU: in the emulator, through a stand-in for CuPy."""

import sys

import numpy as np
import pytest

import cupy_stand_in as cupy
import segops
from segops._core import program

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
    assert sorted(cupy.sizes) == [3 * 4, 3 * 8]
    assert (len(cupy.live), result.data.mem in cupy.live) == (held + 1, True)
    assert result.get().tolist() == [1, 1, 0]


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


def test_the_slices_of_a_split_are_aligned():
    at, values = np.arange(10)[:, None], np.arange(10, dtype="f4")
    parts = segops.sparse_split(0, cupy.asarray(at), cupy.asarray(values), [10], 4)
    assert [each.data.ptr % 16 for part in parts for each in part] == [0] * 12
    assert np.concatenate([each.get() for each in parts[1]]).tolist() == values.tolist()


@pytest.mark.parametrize("width", [4, 6])
def test_a_large_misaligned_array_is_used_where_it_lies(width):
    flat = np.arange(20_000 * width + 1, dtype="f4")
    table = cupy.ndarray((20_000, width), "f4", cupy.asarray(flat).data + 4)
    ids, rows = cupy.asarray(IDS), cupy.asarray(np.ones((4, width), "f4"))
    cupy.sizes.clear()
    found = segops.gather(segops.scatter_add(table, ids, rows), ids)
    assert cupy.sizes == [4 * width * 4]
    assert np.array_equal(
        found.get(), (flat[1:].reshape(-1, width)[:2] + np.array([[1], [3]]))[IDS]
    )


def test_managed_memory_is_the_gpus(ones):
    ones.kind = cupy.MANAGED
    assert segops.unsorted_segment_sum(ones, IDS, 2).get().tolist() == [1, 3]


def test_a_read_only_array_is_not_updated(ones):
    ones.dlpack_flags = cupy.READ_ONLY
    assert segops.gather(ones, [0]).get().tolist() == [1]
    with pytest.raises(ValueError, match="read-only"):
        segops.scatter_add(ones, [0], [1])


def test_a_library_with_no_allocator_gets_dlpack(ones):
    """It is also older than `max_version`."""

    class Other:
        def __init__(self, export):
            self.export = export

        def __dlpack_device__(self):
            return cupy.CUDA, 0

        def __dlpack__(self, stream):
            streams.append(stream)
            return self.export()

        def __array_namespace__(self):
            return self

        def from_dlpack(self, array):
            return Other(array.__dlpack__)

    streams = []
    result = segops.unsorted_segment_sum(Other(lambda: ones.__dlpack__(max_version=(1, 0))), IDS, 2)
    assert segops.gather(ones, [0]).get().tolist() == [1]
    segops.release_memory()
    assert segops.scatter_add(ones, [0, 1], result).get().tolist() == [2, 4, 1, 1]
    assert streams == [cupy.DEFAULT_STREAM] * 2
