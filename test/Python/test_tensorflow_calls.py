"""Calls in TensorFlow's graphs and under its tapes."""

import inspect
import re
import runpy

import numpy as np
import pytest
import tensorflow as tf

import segops
from segops._core.types import Type

# Eagerly, and in a graph.
MODES = [lambda function: function, lambda function: tf.function(function, autograph=False)]


@pytest.mark.parametrize("mode", MODES)
def test_a_list_of_tensors_is_stacked_with_its_gradient(mode):
    variable = tf.Variable([1.0, 2.0])

    def differentiate(i):
        with tf.GradientTape() as tape:
            rows = [variable, variable * 3, [5.0, 5.0]]
            sums = segops.unsorted_segment_sum(rows, [i, 0, 1], 2)
        return sums, tape.gradient(sums, variable)

    sums, slopes = mode(differentiate)(tf.constant(1))
    assert (sums.numpy().tolist(), slopes.numpy().tolist()) == ([[3, 6], [6, 7]], [4, 4])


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


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", sorted(set(Type) - {Type.index}))
def test_every_type_goes_in_and_out(mode, dtype):
    rows = np.array([["", "a"], ["a string that does not fit in its element", "\0"]], object)
    if dtype is not Type.string:
        rows = np.array([[0, 1], [1, 0]]).astype(dtype.dtype)
    gather = mode(segops.gather)
    for ids in [[1, 1, 0]], [], 1:
        found = gather(tf.constant(rows), tf.constant(ids, tf.int32))
        assert found.dtype == tf.constant(rows).dtype
        np.testing.assert_array_equal(found.numpy(), tf.gather(rows, tf.constant(ids, tf.int32)))


@pytest.mark.versions
def test_a_graph_holds_the_op_and_no_python():
    def program(words, ids):
        return segops.unsorted_segment_join(words, ids, 2, tf.constant(", "), name="text")

    given = tf.constant(["a", "b", "c"]), tf.constant([1, 0, 1])
    concrete = tf.function(program).get_concrete_function(*given)
    others = {"Placeholder", "Const", "Identity"}
    ops = [x for x in concrete.graph.get_operations() if x.type not in others]
    assert [(x.name, x.type) for x in ops] == [("text/SegopsCall", "SegopsCall")]
    for found in concrete(*given), program(*given):
        assert found.numpy().tolist() == [b"b", b"a, c"]
    with pytest.raises(TypeError, match="separator must be"):
        tf.function(segops.unsorted_segment_join)(*given, 2, tf.constant(", "))


def test_every_function_takes_a_name():
    functions = [x for x in segops.__all__ if re.match("unsorted|scatter|sparse|gather", x)]
    assert all("name" in inspect.signature(getattr(segops, x)).parameters for x in functions)
    assert segops.unsorted_segment_sum([1, 2], [0, 0], 1, "total").tolist() == [3]
    with pytest.raises(TypeError, match="name must be a str, but is int"):
        segops.unsorted_segment_sum([[1, 2]], [0, 0], 1, 1)


@pytest.mark.parametrize("sizes", [2, None])
def test_a_dimension_to_split_that_is_a_tensor(sizes):
    def split(dim, shape):
        return [
            segops.sparse_split(each, [[0, 3], [1, 0]], [7, 8], shape, tf.constant(2))[1]
            for each in (dim, tf.constant(-1))
        ]

    specs = [tf.TensorSpec([], tf.int32), tf.TensorSpec([sizes], tf.int64)]
    traced = tf.function(split, input_signature=specs)
    assert np.array(traced(-2, [2, 4])).tolist() == [[[7], [8]], [[8], [7]]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="split_dim counts back"):
        traced(-3, [2, 4])


def test_errors_of_eager_calls_are_pythons():
    ones, ids = tf.ones([2, 2]), tf.constant([0, 5])
    with pytest.raises(ValueError, match=r"^[^{]*segment id 5 is not below[^[]*$"):
        segops.unsorted_segment_sum(ones, ids, 2)
    with pytest.raises(segops.OutOfMemoryError):
        segops.unsorted_segment_sum(ones, ids, 2**50)
    with pytest.raises(TypeError, match="num_segments must be an integer"):
        tf.function(segops.unsorted_segment_sum)(ones, ids, tf.constant(6.0))
    with pytest.raises(TypeError, match="immutable"):
        segops.scatter_min(ones, ids, ones)


@pytest.mark.parametrize("mode", MODES)
def test_subnormal_numbers_are_kept(mode):
    tiny = tf.constant(np.array([1, 2], "i4").view("f4"))
    total = mode(segops.unsorted_segment_sum)(tiny, tf.constant([0, 0]), 1)
    assert total.numpy().view("i4").tolist() == [3]


@pytest.mark.versions
@pytest.mark.parametrize(
    ("setting", "call", "workers"),
    [
        ("tf.config.threading.set_intra_op_parallelism_threads(3)", "run(ids)", 2),
        ("os.environ['TF_NUM_INTRAOP_THREADS'] = '3'", "tf.function(run)(ids)", 2),
        ("segops.set_num_threads(4)", "run(ids)", 3),
        ("segops.set_num_threads(4)", "list(tf.data.Dataset.from_tensors(ids).map(run, 2))", 0),
    ],
    ids=["setting", "environment", "own", "dataset"],
)
def test_threads_keep_to_tensorflows_limits(python, setting, call, workers):
    """Workers start when a large input first needs them."""
    code = f"""
        import os
        import tensorflow as tf
        import segops
        {setting}
        def count_threads():
            return len(os.listdir("/proc/self/task"))
        def run(ids):
            return segops.unsorted_segment_sum(tf.ones([tf.size(ids), 16]), ids, 1000)
        ids = tf.range(10)
        {call}
        before, ids = count_threads(), tf.range(10**6) % 1000
        {call}
        print(count_threads() - before)"""
    assert int(python(code)) == workers


@pytest.mark.versions
def test_the_first_call_of_a_process_folds_constants(python):
    """TensorFlow's optimizer runs such an op with no session and no function library."""
    code = """
        import tensorflow as tf
        import segops
        @tf.function
        def run(x):
            return x + segops.unsorted_segment_sum(tf.constant([1.0, 2.0]), tf.constant([1, 1]), 2)
        print(run(tf.ones(2)).numpy())"""
    assert python(code) == "[1. 4.]\n"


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


def test_a_tensor_that_no_result_depends_on_has_no_gradient():
    x, unused = tf.Variable([1.0, 2.0]), tf.Variable([3.0, 4.0])
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(segops.jit(lambda x, y: x * 3 + (y > 0))(x, unused))
    found = tape.gradient(loss, [x, unused])
    assert found[0].numpy().tolist() == [3, 3] and found[1] is None
