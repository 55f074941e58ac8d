"""Past 2^31 elements and 4 GiB of strings. It needs about 14 GB, so only ./dev torture runs it."""

import numpy as np
import pyarrow as pa

import segops

N = 2**31 + 1000


def test_many_items():
    data, ids = np.ones(N, np.uint8), np.zeros(N, np.int8)
    data[-1], ids[-2:] = 9, 1
    assert segops.unsorted_segment_max(data, ids, 2).tolist() == [1, 9]
    assert segops.unsorted_segment_sum(data, ids, 2).tolist() == [(N - 2) % 256, 10]


def test_a_count_past_32_bits():
    data = np.zeros(N, np.float16)
    data[-1024:] = 2**15
    assert segops.unsorted_segment_mean(data, np.zeros(N, np.int8), 1).tolist() == [2**-6]


def test_many_rows():
    at = np.arange(N - 1, 0, -20_011)
    for order in (at, at[::-1].copy()):
        sums = segops.unsorted_segment_sum(np.ones(len(at), np.uint8), order, N)
        assert (np.count_nonzero(sums), sums[at].all()) == (len(at), True)
    segops.scatter_max(sums, at[:3], 7)
    assert segops.gather(sums, at[:4]).tolist() == [7, 7, 7, 1]


def test_many_elements_in_wide_rows():
    data = np.zeros((2**21 + 8, 1024), np.int8)
    data[-1, -1] = 5
    ids = np.arange(len(data)) * 7919 % 100_003
    sums = segops.unsorted_segment_sum(data, ids, 100_003)
    assert (np.count_nonzero(sums), sums[ids[-1], -1]) == (1, 5)


def test_many_bins():
    bins = segops.sparse_bincount([[2**16, 0]], np.int32([2**15 - 1]), [2**16 + 1, 1], 2**15)
    assert (np.count_nonzero(bins), bins[-1, -1]) == (1, 1)


def test_many_bytes():
    count, length = 4100, 2**20
    letters = np.repeat((np.arange(count) % 251).astype(np.uint8), length)
    buffers = [None, pa.py_buffer(np.arange(count + 1) * length), pa.py_buffer(letters)]
    words = pa.Array.from_buffers(pa.large_binary(), count, buffers)
    ids = np.arange(count)[::-1] // 2
    expected = words[0].as_py() + b"-" + words[1].as_py()
    assert segops.unsorted_segment_join(words, ids, count // 2, "-")[-1].as_py() == expected
    _, (_, last), _ = segops.sparse_split(0, ids[:, None], words, [count // 2], 2)
    assert last[-1].as_py() == words[count // 2 - 1].as_py()
