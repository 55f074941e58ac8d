"""`segops.segment_matmul`, on each kind of array and of segments."""

import numpy as np
import pytest
import torch

import segops

IDS = np.array([0, 0, 1, 3, 3, 3, 3])
SEGMENTS = {
    "ids": lambda convert: convert(IDS),
    "order": lambda convert: segops.Segments(convert(IDS), 4),
    "offsets": lambda convert: segops.Segments.from_offsets(convert(np.array([0, 2, 3, 3, 7]))),
}
each_form = pytest.mark.parametrize("form", SEGMENTS)


@pytest.fixture
def factors(rng):
    return rng.normal(size=(7, 3)), rng.normal(size=(4, 3, 2))


def multiply(data, matrices):
    return (data[:, :, None] * matrices[IDS]).sum(1)


@each_form
@pytest.mark.parametrize("function", [segops.segment_matmul, segops.jit(segops.segment_matmul)])
def test_numpy(factors, form, function):
    found = function(*factors, SEGMENTS[form](np.asarray))
    np.testing.assert_allclose(found, multiply(*factors))


@each_form
def test_pytorch_s_gradients(factors, form):
    groups = SEGMENTS[form](torch.tensor)
    tensors = [torch.tensor(each, requires_grad=True) for each in factors]

    def function(*given):
        return segops.segment_matmul(*given, groups)

    torch.testing.assert_close(function(*tensors), multiply(*tensors))
    assert torch.autograd.gradcheck(function, tensors)
    assert torch.autograd.gradgradcheck(function, tensors)


@pytest.mark.parametrize("convert", [np.array, torch.tensor])
def test_lists_take_the_type_that_they_need(convert):
    assert segops.segment_matmul([[1, 2]], [[[3], [4]]], convert([0])).tolist() == [[11]]
    assert segops.segment_matmul(convert([[1.5, 2]]), [[[3], [4]]], [0]).tolist() == [[12.5]]


def test_a_dropped_row_reaches_no_gradient():
    data = torch.tensor([[torch.nan], [2.0]], requires_grad=True)
    matrices = torch.ones(1, 1, 1, requires_grad=True)
    segops.segment_matmul(data, matrices, torch.tensor([-1, 0])).sum().backward()
    assert data.grad.tolist() == [[0], [1]] and matrices.grad.tolist() == [[[2]]]


def test_jax(factors):
    import jax

    def find_gradients(function):
        return jax.jit(jax.grad(lambda *x: (function(*x) ** 2).sum(), (0, 1)))(*factors)

    found = find_gradients(lambda *x: segops.segment_matmul(*x, IDS))
    for each, expected in zip(found, find_gradients(multiply), strict=True):
        np.testing.assert_allclose(each, expected, rtol=1e-4, atol=1e-5)


@each_form
def test_dask(factors, form):
    import dask.array as da

    data, matrices = (da.from_array(each, chunks=2) for each in factors)
    found = segops.segment_matmul(data, matrices, SEGMENTS[form](np.asarray))
    assert found.chunks == ((2, 2, 2, 1), (2,))
    np.testing.assert_allclose(found.compute(), multiply(*factors))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda x, w: (x, w[:3], IDS), ValueError, "segment id 3 is not below"),
        (lambda x, w: (x, w, segops.Segments(IDS, 5)), ValueError, "a matrix for each"),
        (lambda x, w: (x, w[0], IDS), ValueError, "matrices must have rank 3"),
        (lambda x, w: (x[:, :2], w, IDS), ValueError, "matrices"),
        (lambda x, w: (x, w.astype("f4"), IDS), TypeError, "matrices must hold one of float64"),
        (lambda x, w: (x.astype(int), w, IDS), TypeError, "data must hold"),
    ],
)
def test_errors(factors, change, error, message):
    with pytest.raises(error, match=message):
        segops.segment_matmul(*change(*factors))
