"""What the functions make of each kind of argument."""

import tracemalloc

import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest

import segops
from segops import scatter_min, sparse_bincount, sparse_split
from segops import unsorted_segment_join as join
from segops import unsorted_segment_sqrt_n as sqrt_n

ONES = np.ones(4, np.float32)
IDS = np.zeros(4, np.int32)


def test_lists_and_numbers():
    assert sqrt_n([1, 1, 1, 1], range(4), np.int8(4)).dtype == np.float64
    assert sqrt_n([1j], (0,), 1).tolist() == [1j]
    assert sqrt_n([], [], 1).tolist() == [0]
    assert scatter_min(np.full(2, 9, np.uint8), 1, 3).tolist() == [9, 3]
    assert scatter_min(np.ones(2, ml_dtypes.bfloat16), [0], [0.5]).tolist() == [0.5, 1]
    assert scatter_min(np.full(1, 2**64 - 1, np.uint64), [0, 0], [2**63, 1]).tolist() == [1]
    assert sparse_bincount([[0], [1]], IDS[:2], [2], 1).dtype == np.int32
    assert sparse_bincount([[0], [1]], [0, 0], [2], 1).dtype == np.int64
    assert sparse_split(0, [[0], [1]], ["a", "b"], [2], 2)[1] == [["a"], ["b"]]


def test_misaligned_arrays():
    def misalign(array):
        return np.frombuffer(bytearray(b"\0" + array.tobytes()), array.dtype, offset=1)

    assert scatter_min(misalign(ONES), misalign(IDS), misalign(-ONES)).tolist() == [-1, 1, 1, 1]


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "data must hold one of float16", lambda: sqrt_n(IDS, IDS, 1)),
        (TypeError, "segment_ids must hold one of", lambda: sqrt_n(ONES, ONES, 1)),
        (TypeError, "segment_ids must hold int64", lambda: sqrt_n(ONES, [0.5] * 4, 1)),
        (TypeError, "num_segments must be an integer", lambda: sqrt_n(ONES, IDS, 1.0)),
        (TypeError, "num_segments must be an integer", lambda: sqrt_n(ONES, IDS, IDS)),
        (TypeError, "data must be an array", lambda: sqrt_n(None, IDS, 1)),
        (TypeError, "data holds datetime64", lambda: sqrt_n(IDS.astype("M8[s]"), IDS, 1)),
        (TypeError, "data is a masked array", lambda: sqrt_n(np.ma.array(ONES), IDS, 1)),
        (ValueError, "does not fit in 64 bits", lambda: sqrt_n(ONES, IDS, 2**63)),
        (ValueError, "does not fit in int64", lambda: sqrt_n([1], [2**64], 1)),
        (ValueError, "^segment id 0 is not below", lambda: sqrt_n(ONES, IDS, 0)),
        (ValueError, "segment_ids", lambda: sqrt_n(ONES, IDS.reshape(2, 2), 1)),
        (MemoryError, "out of memory", lambda: sqrt_n(ONES, IDS, 2**50)),
        (ValueError, "out of memory", lambda: sqrt_n(ONES, IDS, 2**50)),
        (
            ValueError,
            "ref .* read-only",
            lambda: scatter_min(np.frombuffer(bytes(8)), IDS[:1], np.zeros(1)),
        ),
        (TypeError, "ref .* a list cannot", lambda: scatter_min([1], [0], [0])),
        (TypeError, "ref .* a float32 cannot", lambda: scatter_min(ONES[0], [0], [0])),
        (TypeError, "updates must hold one of float32", lambda: scatter_min(ONES, IDS, IDS)),
        (TypeError, "updates must hold int32", lambda: scatter_min(IDS, [0], [0.5])),
        (ValueError, "updates does not fit", lambda: scatter_min(IDS, [0], [2**31])),
        (ValueError, "updates does not fit", lambda: scatter_min(ONES, [0], [1e300])),
        (
            TypeError,
            "indices must hold one of int64,",
            lambda: sparse_split(0, IDS[None], [0], [1], 1),
        ),
        (TypeError, "inputs must hold one of string", lambda: join(ONES, IDS, 1)),
        (TypeError, "to be str, but found bytes", lambda: join(["a", b"b"], [0, 0], 1)),
        (TypeError, "to be str, but found NoneType", lambda: join(["a", None], [0, 0], 1)),
        (TypeError, "separator must be", lambda: join(["a"], [0], 1, 5)),
        (ValueError, "ends in NUL", lambda: join(np.array([b"a", b""]), [0, 0], 1, "\0")),
        (ValueError, "utf-8", lambda: join(["a", "b"], [0, 0], 1, b"\xff")),
        (ValueError, "(?i)utf-?8", lambda: join(pa.array(["a", "b"]), [0, 0], 1, b"\xff")),
        (ValueError, "1 of the strings are null", lambda: join(pa.array(["a", None]), [0, 0], 1)),
        (ValueError, "segment_ids are null", lambda: join(["a"], pa.array([None], pa.int32()), 1)),
        (ValueError, "dense_shape must be a vector", lambda: sparse_bincount([[0]], [0], 1, 1)),
        (ValueError, "num_split must be in", lambda: sparse_split(0, [[0]], [0], [1], 0)),
        (ValueError, "split_dim -2 is not", lambda: sparse_split(-2, [[0]], [0], [1], 1)),
        (ValueError, r"must be in \[0, 1024\]", lambda: segops.set_num_threads(-1)),
    ],
)
def test_errors(error, message, call):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    "make",
    [
        list,
        np.array,
        lambda words: np.char.encode(words, "utf-8"),
        lambda words: np.array(words, np.dtypes.StringDType()),
        lambda words: np.array(words, object),
        lambda words: np.array([word.encode() for word in words], object),
        lambda words: [word.encode() for word in words],
        *[
            lambda words, kind=kind: pa.array(["skipped", *words], kind)[1:]
            for kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
        ],
    ],
)
def test_strings_come_back_in_kind(make):
    def describe(strings):
        kind = strings.dtype.kind if hasattr(strings, "dtype") else getattr(strings, "type", None)
        return type(strings), kind, list(strings)

    words = make(["é", "", "b\0c", "d"])
    assert describe(join(words, [0, 0, 2, 2], 3, "-")) == describe(make(["é-", "", "b\0c-d"]))
    halves = sparse_split(0, [[0], [1], [0], [1]], words, [2], 2)[1]
    assert [describe(half) for half in halves] == [
        describe(make(["é", "b\0c"])),
        describe(make(["", "d"])),
    ]


def test_other_arrow_arrays():
    chunked = pa.chunked_array([["a"], ["b"]])
    for words in (chunked, pa.array(["a", "b"], pa.string_view()), chunked.dictionary_encode()):
        assert join(words, pa.array([0, 0]), 1).to_pylist() == ["ab"]
    assert join(pa.array([], pa.string()), [], 1).to_pylist() == [""]
    assert join(pa.array(["a", "b"]), 1, 2).to_pylist() == [["", ""], ["a", "b"]]


@pytest.mark.parametrize("kind", ["numpy", "bfloat16", "arrow"])
def test_dense_arguments_are_not_copied(kind):
    count = 1_000_000
    ids = np.zeros(count, np.int32)
    if kind == "arrow":
        function, data = join, pa.array(["word"] * count, pa.large_string())
    else:
        function, data = sqrt_n, np.ones(count, "f4" if kind == "numpy" else ml_dtypes.bfloat16)
    function(data, ids, 1)
    pool = pa.default_memory_pool()
    before = pool.total_bytes_allocated()
    tracemalloc.start()
    function(data, ids, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak + pool.total_bytes_allocated() - before < count / 10


def test_a_slice_outlives_its_siblings():
    values = sparse_split(0, [[0], [1]], np.array([1.5, 2.5]), [2], 2)[1][1]
    sparse_split(0, [[0], [1]], np.array([7.0, 7.0]), [2], 2)
    assert values.tolist() == [2.5]


def test_any_byte_but_0_is_true():
    truths = np.uint8([2, 0, 255]).view(bool)
    for target in "cpu", "cuda-emulated":
        count = segops.jit(lambda x: (x.sum(), x & np.ones(3, bool), ~x))
        found = segops.compile(count.mlir(truths), target).main(truths)
        assert [each.astype(int).tolist() for each in found] == [2, [1, 0, 1], [0, 1, 0]]


def test_an_update_that_would_be_lost_is_refused():
    class Copying:
        def __dlpack__(self, **options):
            return np.zeros(2).__dlpack__(**options)

        def __dlpack_device__(self):
            return 1, 0

    windows = np.lib.stride_tricks.sliding_window_view(np.zeros(4), 2, writeable=True)
    for ref, message in (Copying(), "hands out a copy"), (windows, "elements share memory"):
        with pytest.raises(ValueError, match=message):
            segops.scatter_add(ref, [0, 1], 1)


@pytest.mark.parametrize("dtype", ["?", "i1", "f2", "c8"])
def test_the_last_update_of_a_row_wins(dtype):
    ref, rows = np.zeros((3, 2), dtype), np.array([[1, 1], [0, 1], [1, 0]], dtype)
    assert segops.scatter_update(ref, [2, 0, 2], rows) is ref
    assert ref.tolist() == [[0, 1], [0, 0], [1, 0]]
