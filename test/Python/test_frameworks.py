"""Arrays of PyTorch, JAX and TensorFlow, and arrays on a GPU."""

import numpy as np
import pytest

import segops
from segops import scatter_min, sparse_bincount, sparse_split
from segops import unsorted_segment_sqrt_n as sqrt_n
from segops._core import program


@pytest.fixture
def torch():
    import torch

    return torch


@pytest.fixture
def jax():
    import jax

    return jax


@pytest.fixture
def addresses(monkeypatch):
    """Where the first operand of each call lies, as the extension is given it."""
    found, call = [], program.Compiled.call

    class Spy:
        def __init__(self, capsule):
            self.capsule = capsule

        def __dlpack__(self, **_):
            return self.capsule

    def spy(kernel, where, first, *others):
        array = np.from_dlpack(Spy(first))
        found.append(array.ctypes.data)
        return call(kernel, where, array, *others)

    monkeypatch.setattr(program.Compiled, "call", spy)
    return found


def test_no_copies(torch, jax, addresses):
    tensor, array = torch.ones(4, 2), jax.numpy.ones((4, 2))
    for data in (tensor, array):
        assert sqrt_n(data, [0] * 4, 1).tolist() == [[2, 2]]
    assert addresses == [tensor.data_ptr(), array.unsafe_buffer_pointer()]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "complex64"])
def test_results_are_in_kind(torch, jax, dtype):
    tensor = torch.ones(2, 4, dtype=getattr(torch, dtype)).T
    result = sqrt_n(tensor, np.zeros(4, int), torch.tensor(1))
    assert (type(result), result.dtype, result.tolist()) == (torch.Tensor, tensor.dtype, [[2, 2]])
    array = jax.numpy.ones((4, 2), dtype)
    result = sqrt_n(array, torch.zeros(4, dtype=torch.int16), 1)
    assert isinstance(result, jax.Array)
    assert (result.dtype, result.tolist()) == (array.dtype, [[2, 2]])


def test_torch_views(torch):
    assert sqrt_n(torch.tensor([1j]).conj(), [0], 1).tolist() == [-1j]
    assert sqrt_n(torch.zeros(0, 3), torch.zeros(0, dtype=torch.int32), 1).tolist() == [[0] * 3]
    matrix = torch.full((2, 2), 9)
    for ref in (matrix[:, 1], matrix[1]):
        version = matrix._version
        assert scatter_min(ref, [0], 3, use_locking=True) is ref
        assert matrix._version > version
    assert matrix.tolist() == [[9, 3], [3, 9]]


def test_what_cannot_be_updated_or_differentiated(torch, jax):
    with pytest.raises(TypeError, match=r"ref .* a JAX array is immutable"):
        scatter_min(jax.numpy.ones(2), [0], [0])
    with pytest.raises(ValueError, match=r"ref .* elements share memory"):
        scatter_min(torch.ones(1).expand(2), [0], [0])
    with pytest.raises(TypeError, match="JAX transformation"):
        jax.jit(segops.compile(segops.jit(abs).mlir(np.ones(1, "f4"))).main)(jax.numpy.ones(1))
    with pytest.raises(TypeError, match="on meta"):
        sqrt_n(np.ones(1), torch.zeros(1, dtype=torch.int32, device="meta"), 1)
    weights = torch.nn.Parameter(torch.ones(1))
    with pytest.raises(ValueError, match="ref needs a gradient"):
        scatter_min(weights, [0], 1)
    with torch.no_grad():
        assert scatter_min(weights, [0], 0).tolist() == [0]


def test_jax_has_32_bit_integers(jax):
    indices, shape = jax.numpy.array([[0], [3]]), jax.numpy.array([4])
    assert sparse_bincount(indices, jax.numpy.array([1, 1]), shape, 2).tolist() == [0, 2]
    assert sparse_split(0, indices, [5, 6], shape, 2)[0][1].tolist() == [[1]]
    with pytest.raises(ValueError, match="jax_enable_x64"):
        sparse_split(0, indices, [5, 6], [2**40], 2)


@pytest.mark.parametrize("order", [1, -1])
def test_one_process_with_all_three(python, order):
    imports = "; ".join(
        f"import {name}" for name in ["segops", "torch", "jax", "tensorflow"][::order]
    )
    printed = python(
        f"""
        {imports}
        import numpy as np
        tf, pool = tensorflow, segops.unsorted_segment_sqrt_n
        ones, ids = np.ones(90_000, "f4"), np.zeros(90_000, "i4")
        print(pool(torch.tensor(-ones).neg(), ids, 1).item())
        print(pool(jax.jit(jax.numpy.abs)(ones), ids, 1).item())
        print(pool(tf.function(tf.abs, jit_compile=True)(ones), ids, 1).numpy()[0])
        print(segops.unsorted_segment_join(tf.constant(["a", "b"]), [0, 0], 1).numpy())
        print(segops.scatter_min(tf.Variable([5, 5]), [1], [2]).numpy())
    """,
        SEGOPS_CACHE_DIR="",
    )
    assert printed == "300.0\n300.0\n300.0\n[b'ab']\n[5 2]\n"


def test_a_jitted_update_reaches_a_keras_variable_under_mixed_precision(python):
    code = """
        import keras, segops, torch
        from keras.src.backend.common.autocast_scope import AutocastScope

        variable = keras.Variable([1.0, 2.0], trainable=False)
        with AutocastScope("bfloat16"):
            segops.jit(lambda x, ids: segops.scatter_add(x, ids, 0.5))(variable, torch.tensor([1]))
        print(variable.numpy().tolist())
    """
    assert python(code, KERAS_BACKEND="torch") == "[1.0, 2.5]\n"
