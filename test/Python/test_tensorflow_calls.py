"""Calls in TensorFlow's graphs, under its tapes, and on its variables."""

import re
import runpy

import numpy as np
import pytest
import tensorflow as tf

import segops

# Eagerly, and in a graph.
MODES = [lambda function: function, lambda function: tf.function(function, autograph=False)]


@pytest.mark.versions
@pytest.mark.parametrize("mode", MODES)
def test_gradients_of_two_orders(mode):
    variable = tf.Variable([1.0, 2.0])

    def differentiate():
        with tf.GradientTape(persistent=True) as outer:
            with tf.GradientTape(persistent=True) as tape:
                total = tf.reduce_sum(
                    variable + segops.unsorted_segment_sum(variable * 10, [0, 0], 2)
                )
                product = segops.unsorted_segment_prod(variable, [0, 0], 1)
            slopes = tape.gradient(product, variable)
            weighted = slopes * [3.0, 5.0]
        return tape.gradient(total, variable), slopes, outer.gradient(weighted, variable)

    assert np.array(mode(differentiate)()).tolist() == [[11, 11], [2, 1], [5, 3]]


def test_static_shapes_are_kept():
    def program(data, ids, count):
        words = segops.unsorted_segment_join(tf.strings.as_string(ids), ids, 4, "-")
        sums = segops.unsorted_segment_sum(data, ids, count)
        return (
            sums,
            segops.unsorted_segment_max(data, ids, tf.constant(4)),
            words,
            segops.gather(sums, ids),
        )

    specs = tf.TensorSpec([None, 3]), tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.int32)
    concrete = tf.function(program, autograph=False).get_concrete_function(*specs)
    assert [x.shape.as_list() for x in concrete.outputs] == [[None, 3], [4, 3], [4], [None, 3]]
    sums, _, words, _ = concrete(tf.ones([2, 3]), tf.constant([1, 1]), tf.constant(2))
    assert sums.numpy().tolist() == [[0] * 3, [2] * 3]
    assert words.numpy().tolist() == [b"", b"1-1", b"", b""]
    with pytest.raises(tf.errors.InvalidArgumentError, match="segment id 1 is not below"):
        concrete(tf.ones([2, 3]), tf.constant([1, 1]), tf.constant(1))


@pytest.mark.versions
def test_sparse_ops_in_a_dataset():
    def count(row):
        halves = segops.sparse_split(0, tf.sparse.from_dense(row), 2)
        return [segops.sparse_bincount(each, 3) for each in halves]

    (found,) = tf.data.Dataset.from_tensor_slices([[1, 0, 2, 2]]).map(count)
    assert np.array(found).tolist() == [[0, 1, 0], [0, 0, 2]]


@pytest.mark.versions
@pytest.mark.parametrize("mode", MODES)
def test_only_the_named_rows_of_a_variable_are_touched(mode, monkeypatch):
    table = tf.Variable(np.full((1000, 2), 5, "f4"), trainable=False)
    for whole in "numpy", "value", "read_value", "assign":
        monkeypatch.setattr(type(table), whole, None)

    def update(ids):
        assert segops.scatter_min(table, ids, [[1, 9], [2, 3], [4, 4]]) is table
        return segops.gather(table, [[7, 8], [999, 7]])

    found = mode(update)(tf.constant([7, 7, 999]))
    assert found.numpy().tolist() == [[[1, 3], [5, 5]], [[4, 4], [1, 3]]]
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match="index 1000 is not in"):
        mode(update)(tf.constant([8, 8, 1000]))
    assert table.sparse_read(8).numpy().tolist() == [5, 5]


def test_numpy_updates_take_the_type_of_a_variable():
    counts, weights = tf.Variable([1, 2]), tf.Variable([1.0, 2.0])
    assert segops.scatter_add(counts, [1], np.array([5], np.int64)).numpy().tolist() == [1, 7]
    assert segops.scatter_add(weights, [0], np.float64(0.5)).numpy().tolist() == [1.5, 2]
    for misfit in np.array([0.5]), np.array([2**40]):
        with pytest.raises((TypeError, ValueError), match="updates"):
            segops.scatter_add(counts, [1], misfit)


def test_one_bfloat16_as_updates():
    ref = tf.Variable(tf.cast([2, 2], tf.bfloat16))
    segops.scatter_min(ref, [0], np.array([3], tf.bfloat16.as_numpy_dtype))
    segops.scatter_min(ref, [1], tf.constant(1, tf.bfloat16))
    assert segops.scatter_max(ref.numpy(), [1], tf.constant(1.5, tf.bfloat16)).tolist() == [2, 1.5]


@pytest.mark.versions
def test_a_jitted_method_under_autograph():
    class Layer:
        @segops.jit
        def pool(self, table, rows, groups):
            return segops.unsorted_segment_sum(table[rows] * 0.5, groups)

    @tf.function
    def run(table, rows):
        return Layer().pool(table, rows, segops.Segments.from_offsets(tf.constant([0, 2, 3])))

    assert run(tf.constant([2.0, 6.0]), tf.constant([0, 1, -1])).numpy().tolist() == [4, 3]


@pytest.mark.versions
def test_no_gradient_is_lost_in_silence():
    variable, ones = tf.Variable([1.0]), tf.ones(1)
    compiled = segops.compile(segops.jit(abs).mlir(ones)).main
    with tf.GradientTape(), pytest.raises(ValueError, match="needs a gradient"):
        compiled(variable * 2)


def test_the_example_learns(root, capsys):
    runpy.run_path(str(root / "examples/python/keras_bags.py"), run_name="__main__")
    assert float(re.findall(r"([\d.]+)% right", capsys.readouterr().out)[0]) > 90
