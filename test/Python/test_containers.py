"""Columns of data frames, sparse tensors, and arrays that lie inside larger ones."""

import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch

import segops
from segops import unsorted_segment_join as join
from segops import unsorted_segment_sum as total

WORDS, IDS = ["a", "é", "a word of more than twelve bytes", ""], [1, 0, 1, 0]
DENSE = np.array([[0, 2, 0, 1], [2, 0, 0, 2]])


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([1, None], dtype="Int64"),
        pd.Series([1, None], dtype="int64[pyarrow]"),
        pd.Series([1, None], dtype="category"),
        pl.Series([1, None]),
        pa.array([1, None]),
        pa.chunked_array([[1.0], [None]], pa.float64()),
    ],
)
def test_a_null_among_numbers_is_named(column):
    for call in (lambda x: total(x, [0, 0], 1)), segops.jit(lambda x: x + 1):
        with pytest.raises(ValueError, match=r"1 of the elements of .* are null"):
            call(column)
    with pytest.raises(ValueError, match="of segment_ids are null"):
        total(da.ones(2), column, 2)


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(["a", None]),
        pd.Series(["a", None], dtype=object),
        pl.Series(["a", None]),
        pa.array(["a", None]).dictionary_encode(),
        pa.array(["a", None]).dictionary_encode(null_encoding="encode"),
    ],
)
def test_a_null_among_strings_is_named(column):
    with pytest.raises(ValueError, match=r"1 of the .* are null"):
        join(column, [0, 0], 1)


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_numeric_columns_give_numpy_s_arrays_and_keep_nan(make):
    found = total(make([1.0, np.nan, 2.0]), make([0, 1, 0]), 2)
    np.testing.assert_array_equal(found, np.array([3, np.nan]), strict=True)
    assert type(found) is np.ndarray


class Foreign:
    """A column of a library that segops has never heard of."""

    def __arrow_c_stream__(self, requested_schema=None):
        return pa.chunked_array([WORDS[:1], [], WORDS[1:]], pa.string()).__arrow_c_stream__()


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(WORDS),
        pd.Series(WORDS, dtype="category"),
        pl.Series(WORDS),
        pl.Series(WORDS, dtype=pl.Categorical),
        pl.Series(["x", *WORDS])[1:],
        pa.array(WORDS, pa.string_view()),
        pa.array([None, *WORDS]).dictionary_encode()[1:],
        Foreign(),
    ],
)
def test_strings_of_any_producer(column):
    for found in join(column, IDS, 2, "|"), segops.jit(lambda x: join(x, IDS, 2, "|"))(column):
        assert found.tolist() == ["é|", "a|" + WORDS[2]]


@pytest.mark.parametrize("make", [pd.Series, pl.Series])
def test_a_column_of_strings_makes_no_python_objects(make):
    """They would take 6 MB."""
    column = make([f"word {number}" for number in range(100_000)])
    segops.gather(column, [0])
    tracemalloc.start()
    found = segops.gather(column, [5])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.tolist(), peak < 2e6) == (["word 5"], True)


def test_dask_refuses_what_a_plain_call_does():
    masked = np.ma.array([1.0, 2.0], mask=[0, 1])
    for data, ids in (
        (masked, da.zeros(2, dtype=int)),
        (da.from_array(masked, asarray=False), [0, 0]),
    ):
        with pytest.raises(TypeError, match="data is a masked array"):
            total(data, ids, 1)
    for ids in [0.5, 0.5], np.array([0.5, 0.5]):
        with pytest.raises(TypeError, match="segment_ids must hold"):
            total(da.ones(2), ids, 1)


def test_equal_dask_calls_have_equal_keys():
    def list_names(count):
        data, ids = da.ones(4, chunks=2), np.array(IDS)
        found = [
            getattr(segops, f"unsorted_segment_{x}")(data, ids, count) for x in ("var", "softmax")
        ]
        found.append(segops.scatter_min(da.ones(count), ids, data))
        found.append(segops.sparse_bincount(ids[:, None], ids, [2], count, data))
        found.append(segops.sparse_split(0, ids[:, None], data, [count], 2)[1][0])
        found.append(join(da.from_array(np.array(WORDS), chunks=2), ids, count))
        return [each.name for each in found]

    assert list_names(2) == list_names(2)
    assert not set(list_names(2)) & set(list_names(3))


def test_other_structures_are_named():
    import tensorflow as tf

    for data, message in [
        (scipy.sparse.csr_matrix(DENSE), "data is a SciPy csr_matrix; pass its values"),
        (tf.ragged.constant([[1], [2, 3]]), r"data is a RaggedTensor; pass its \.values"),
        (tf.sparse.from_dense(DENSE), "data is a SparseTensor; pass its values"),
        (
            torch.tensor(DENSE).to_sparse(),
            "data is a torch.sparse_coo tensor on cpu; pass its values",
        ),
        (torch.ones(2, 2).to_sparse().requires_grad_(), "data is a torch.sparse_coo tensor"),
    ]:
        with pytest.raises(TypeError, match=message):
            total(data, torch.tensor([0, 0]), 1)


@pytest.mark.parametrize("library", ["coo_array", "csr_matrix", "torch", "tensorflow"])
def test_a_sparse_tensor_stands_for_its_three_parts(library):
    if library == "tensorflow":
        import tensorflow as tf

        tensor, to_dense = tf.sparse.from_dense(DENSE), tf.sparse.to_dense
    elif library == "torch":
        tensor, to_dense = torch.tensor(DENSE).to_sparse(), torch.Tensor.to_dense
    else:
        tensor, to_dense = getattr(scipy.sparse, library)(DENSE), lambda x: x.toarray()
    assert np.asarray(segops.sparse_bincount(tensor, 3)).tolist() == [[0, 1, 1], [0, 0, 2]]
    weighted = segops.sparse_bincount(tensor, size=3, weights=[1.0, 2.0, 4.0, 8.0])
    assert np.asarray(weighted).tolist() == [[0, 2, 1], [0, 0, 12]]
    slices = segops.sparse_split(-1, tensor, 3)
    for found, expected in zip(slices, np.array_split(DENSE, 3, 1), strict=True):
        assert type(found) is type(tensor)
        np.testing.assert_array_equal(to_dense(found), expected)


def test_the_slices_of_a_sparse_tensor_have_gradients():
    dense = torch.tensor(DENSE, dtype=torch.float32, requires_grad=True)
    segops.sparse_split(1, dense.to_sparse(), num_split=2)[1].to_dense().sum().backward()
    assert dense.grad.tolist() == [[0, 0, 0, 1], [0, 0, 0, 1]]


def test_results_have_numpy_s_own_types():
    for dtype in np.int64, np.uint64:
        found = total(np.ones(2, dtype), [0, 0], 1)
        assert found.dtype.type is dtype
        assert list(pd.DataFrame({"sum": found}).select_dtypes(dtype.__name__)) == ["sum"]
    assert total(torch.ones(2, dtype=torch.uint64), [0, 0], 1).dtype is torch.uint64


@pytest.mark.parametrize("library", ["np", "torch"])
def test_spaced_rows_are_used_where_they_lie(python, library):
    """A copy would take 256 MB, of pages that otherwise are never touched."""
    growth = python(f"""
        import re, numpy as np, torch, segops

        def peak():
            return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1000

        whole = np.zeros((1_000_000, 64))
        table = (whole if "{library}" == "np" else torch.from_numpy(whole))[:, 8:40]
        ids = {library}.arange(2) * 999_999
        segops.gather(table[:2], ids[:1])
        before = peak()
        assert segops.scatter_add(table, ids, 3) is table
        assert segops.gather(table, ids).tolist() == [[3] * 32] * 2
        assert segops.jit(lambda x, at: x[at].sum())(table, ids) == whole[[0, -1]].sum() == 192
        print(peak() - before)
    """)
    assert float(growth) < 150


def test_a_null_is_found_however_it_is_wrapped():
    import dask.dataframe as dd
    import pyarrow.compute as pc

    for column in (
        pl.Series([[1.0], [None]], dtype=pl.Array(pl.Float64, 1)),
        pa.array([[1.0], [None]], pa.list_(pa.float64(), 1)),
        pc.run_end_encode(pa.array([1.0, None])),
        dd.from_pandas(pd.Series([1, None], dtype="Int64"), 2),
    ):
        for call in (lambda x: total(x, [0, 0], 1)), segops.jit(lambda x: x + 1):
            with pytest.raises(ValueError, match=r"1 of the elements of .* are null"):
                call(column)


def test_a_stream_is_read_once():
    class Once:
        def __init__(self):
            self.chunks = [[1.0], [2.0, 4.0]]

        def __arrow_c_stream__(self, requested_schema=None):
            chunks, self.chunks = self.chunks, []
            return pa.chunked_array(chunks, pa.float64()).__arrow_c_stream__()

    ids = np.array([0, 1, 0])
    assert total(Once(), ids, 2).tolist() == [5, 2]
    assert segops.jit(total)(Once(), ids, 2).tolist() == [5, 2]
    assert total(Once(), da.from_array(ids), 2).compute().tolist() == [5, 2]


def test_columns_of_rank_2():
    words = segops.gather(pa.array(["a", "b"]), [[0, 1], [1, 1]])
    assert join(words, [0, 0], 1).to_pylist() == [["ab", "bb"]]
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4]}, dtype="Int64")
    np.testing.assert_array_equal(total(frame, [0, 0], 1), np.array([[3, 7]]), strict=True)


@pytest.mark.parametrize("library", ["scipy", "torch"])
def test_entries_at_one_place_are_their_sum(library):
    places, values = [[0, 0, 0], [1, 1, 0]], [1, 2, 1]
    if library == "scipy":
        tensor = scipy.sparse.coo_array((values, places), shape=(1, 2))
    else:
        tensor = torch.sparse_coo_tensor(places, values, (1, 2), check_invariants=True)
    assert segops.sparse_bincount(tensor, 4).tolist() == [[0, 1, 0, 1]]
    last = segops.sparse_split(1, tensor, 2)[1]
    assert (last.data if library == "scipy" else last._values()).tolist() == [3]
    assert (tensor.nnz if library == "scipy" else tensor._nnz()) == 3
