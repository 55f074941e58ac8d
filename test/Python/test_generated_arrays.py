"""Generated types, broadcasts and indices give what NumPy, PyTorch and JAX give.

SEGOPS_EXAMPLES says how many cases each test draws.
"""

import operator
import os

import jax.numpy as jnp
import numpy as np
import pytest
import tensorflow as tf
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import segops
from refusals import is_refused
from segops._tracing.rules import UFUNCS

seeded = settings(
    max_examples=int(os.environ.get("SEGOPS_EXAMPLES", 25)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

LIBRARIES = {"numpy": np.array, "torch": torch.tensor, "jax": jnp.array}
DTYPES = st.sampled_from(["?", "i1", "u1", "i2", "i4", "i8", "f2", "f4", "f8"])
NUMBERS = st.sampled_from([True, 2, 3, 0.5, -1.5])
OPERATORS = "add sub mul truediv floordiv mod lt ge eq ne and_ or_ xor lshift rshift".split()  # noqa: SIM905
METHODS = ["sum", "mean", "prod", "var", "std", "any", "all", "argmax"]
REFUSALS = AttributeError, IndexError, RuntimeError, TypeError, ValueError, tf.errors.OpError
SHAPES = arrays.array_shapes(max_dims=3, min_side=0, max_side=3)


def draw_array(data, shape, dtype=None):
    dtype = np.dtype(dtype or data.draw(DTYPES))
    numbers = np.random.default_rng(data.draw(st.integers(0, 99))).uniform(-6, 6, shape)
    return np.asarray((abs(numbers) if dtype.kind in "ub" else numbers).round(1), dtype)


def assert_same(function, *arguments):
    """If the library refuses the case, segops has nothing to agree with."""
    with np.errstate(all="ignore"):
        try:
            expected = np.asarray(function(*arguments))
        except REFUSALS:
            return
    try:
        found = np.asarray(segops.jit(function)(*arguments))
    except (TypeError, ValueError) as error:
        if is_refused(error) or "divided by 0" in str(error):
            return
        raise
    tolerance = 0 if expected.dtype.kind != "f" else 1e-2 if expected.itemsize == 2 else 1e-5
    np.testing.assert_allclose(found, expected, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("library", [*LIBRARIES, "tensorflow"])
@seeded
@given(st.data(), st.sampled_from(OPERATORS), arrays.mutually_broadcastable_shapes(num_shapes=2))
def test_operators(library, data, name, shapes):
    make = LIBRARIES.get(library, tf.constant)
    x, y = (draw_array(data, each) for each in shapes.input_shapes)
    x, y = make(x), make(y.astype(x.dtype) if library == "tensorflow" else y)
    number, function = data.draw(NUMBERS), getattr(operator, name)
    if library == "tensorflow" and name.endswith("shift"):
        function = operator.truediv
    assert_same(function, x, y)
    assert_same(lambda x: function(x, number), x)
    if library != "tensorflow":
        assert_same(lambda x, y, number: function(x * number, y), x, y, number)


def test_tensorflow_s_booleans_times_a_number():
    mask = tf.constant([False, True])
    for function in lambda x, n: x * 2, lambda x, n: 0.5 * x, lambda x, n: n * x:
        with pytest.raises(TypeError, match="booleans and a number"):
            segops.jit(function)(mask, 2)
    assert segops.jit(lambda x: x * True)(mask).numpy().tolist() == [False, True]


@seeded
@given(st.data(), st.sampled_from(sorted(UFUNCS)))
def test_numpy_s_functions(data, name):
    function = getattr(np, name)
    shapes = data.draw(arrays.mutually_broadcastable_shapes(num_shapes=function.nin))
    assert_same(function, *(draw_array(data, each) for each in shapes.input_shapes))


@pytest.mark.parametrize("name", sorted(UFUNCS))
def test_numpy_s_functions_at_special_values(name):
    function = getattr(np, name)
    x = np.array([-np.inf, -1e300, -2.5, -1, -0.0, 0, 1e-300, 0.5, 1, 3, 1e300, np.inf, np.nan])
    if not any(each.startswith("d") for each in function.types):
        x = np.int8([-128, -9, -1, 0, 1, 7, 8, 127])
    assert_same(function, *[x, x[:, None]][: function.nin])


@pytest.mark.parametrize("library", LIBRARIES)
@seeded
@given(st.data(), st.sampled_from(METHODS), arrays.array_shapes(max_dims=3, min_side=2, max_side=3))
def test_reductions(library, data, name, shape):
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    x = LIBRARIES[library](draw_array(data, shape))
    assert_same(lambda x: getattr(x, name)(axis), x)


def draw_key(data, shape, make):
    """A basic index as a function of the ids, which may take the place of one of its integers."""
    key = data.draw(arrays.basic_indices(shape, allow_newaxis=True))
    parts = list(key) if isinstance(key, tuple) else [key]
    places = [at for at, part in enumerate(parts) if type(part) is int]
    place = data.draw(st.sampled_from([*places, *places, None]))
    ids = np.array(data.draw(st.sampled_from([[0], [-1], [[0]]])))
    return lambda ids: tuple(ids if at == place else x for at, x in enumerate(parts)), make(ids)


@pytest.mark.parametrize("library", LIBRARIES)
@seeded
@given(st.data(), SHAPES)
def test_indexing(library, data, shape):
    make = LIBRARIES[library]
    key, ids = draw_key(data, shape, make)
    assert_same(lambda x, ids: x[key(ids)], make(draw_array(data, shape)), ids)


@pytest.mark.parametrize("library", ["numpy", "torch"])
@seeded
@given(st.data(), SHAPES)
def test_assignment(library, data, shape):
    make = LIBRARIES[library]
    key, ids = draw_key(data, shape, make)

    def assign(x, ids, y):
        x = x * 1
        x[key(ids)] = y[key(ids)] if len(shape) % 2 else 3
        return x

    x = draw_array(data, shape, "f4")
    assert_same(assign, make(x), ids, make(draw_array(data, shape, "f4")))


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_assignment_to_an_argument(library):
    def assign(table, ids, rows):
        table[ids] = rows
        table[0, 1:] = 7
        table[ids[:1]] += 1

    given = np.zeros((4, 2)), np.array([-1, 1]), np.array([[1.0], [2.0]])
    found, expected = ([LIBRARIES[library](each) for each in given] for _ in range(2))
    segops.jit(assign)(*found)
    assign(*expected)
    assert found[0].tolist() == expected[0].tolist()
    with pytest.raises(ValueError, match="index 4 is not in"):
        segops.jit(assign)(found[0], found[1] + 3, found[2] * 9)
    assert found[0].tolist() == expected[0].tolist()
