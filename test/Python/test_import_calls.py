"""The arguments, variables and gradients of imported functions, against TensorFlow's."""

import collections
import subprocess
import timeit

import numpy as np
import pytest
import tensorflow as tf

import segops

VECTOR, IDS = tf.TensorSpec([None]), tf.TensorSpec([None], tf.int32)
X, Y = np.float32([1, 2]), np.float32([10, 30])
Pair = collections.namedtuple("Pair", "second first")


def trace(function, *specs, **keyword_specs):
    return tf.function(function, autograph=False).get_concrete_function(*specs, **keyword_specs)


def add(variable, amount):
    variable.scatter_add(tf.IndexedSlices(amount, tf.constant([0])))


@pytest.mark.versions
@pytest.mark.parametrize(
    "function, arguments, keywords",
    [
        (lambda *, y, x: y - x, (), {"y": Y, "x": X}),
        (lambda z, *, y, x: z * y - x, (), {"x": X, "z": X + Y, "y": Y}),
        (lambda y, x: y - x, (), {"x": X, "y": Y}),
        (lambda *rest, **more: rest[1] * more["y"] - more["x"], (X, Y), {"y": Y, "x": X}),
        (lambda d: d["y"] - d["x"], (collections.OrderedDict(y=Y, x=X),), {}),
        (lambda pair: pair.second - pair.first, (Pair(Y, X),), {}),
        (lambda x, *, scale=2, y: y - x * scale, (X,), {"y": Y}),
    ],
)
def test_arguments_go_where_tensorflow_puts_them(function, arguments, keywords):
    specs, keyword_specs = tf.nest.map_structure(lambda _: VECTOR, (arguments, keywords))
    compiled = segops.from_tensorflow(trace(function, *specs, **keyword_specs))
    np.testing.assert_array_equal(
        compiled(*arguments, **keywords), function(*arguments, **keywords)
    )


def test_arguments_of_another_structure_are_refused():
    compiled = segops.from_tensorflow(trace(lambda d, n: d["x"] * n, {"x": VECTOR}, 2))
    with pytest.raises(TypeError, match="argument d is missing"):
        compiled()
    with pytest.raises(TypeError, match="traced for 2, but is given 3"):
        compiled({"x": X}, 3)
    with pytest.raises(ValueError, match="length"):
        compiled({"x": X, "y": Y})


@pytest.mark.versions
def test_a_variable_may_be_an_argument():
    def function(x, *, v, u):
        add(v, x[:1])
        return tf.gather(u, [1]) + v

    compiled = segops.from_tensorflow(trace(function, VECTOR, v=tf.Variable(X), u=tf.Variable(X)))
    ours, theirs, u = tf.Variable(X), tf.Variable(X), tf.Variable(Y)
    np.testing.assert_array_equal(compiled(Y, v=ours, u=u), function(Y, v=theirs, u=u))
    assert ours.numpy().tolist() == theirs.numpy().tolist() == [11, 2]
    with pytest.raises(TypeError, match="expected a variable"):
        compiled(Y, v=X, u=u)
    with pytest.raises(TypeError, match="given one twice"):
        compiled(Y, v=u, u=u)


def test_one_variable_may_be_given_for_two_tensors():
    v = tf.Variable(X)
    assert segops.from_tensorflow(trace(tf.add, VECTOR, VECTOR))(v, v).numpy().tolist() == [2, 4]


def test_one_variable_may_be_two_arguments():
    def function(v, u):
        add(v, [1.0])
        return u * 2

    v = tf.Variable(X)
    compiled = segops.from_tensorflow(trace(function, v, v))
    assert compiled(v, v).numpy().tolist() == [4, 4]
    with pytest.raises(TypeError, match="is given two"):
        compiled(v, tf.Variable(X))


@pytest.mark.parametrize(
    "choose",
    [
        lambda flag, reads: reads[1],
        lambda flag, reads: reads,
        lambda flag, reads: tf.reshape(reads[1], [-1]),
        lambda flag, reads: tf.cond(flag, lambda: reads[0], lambda: reads[2]),
    ],
)
def test_returning_an_earlier_value_keeps_the_later_updates(choose):
    def function(v, flag):
        reads = [v.read_value()]
        for amount in 1.0, 10.0:
            add(v, [amount])
            reads.append(v.read_value())
        return choose(flag, reads)

    ours, theirs = tf.Variable([0.0, 0.0]), tf.Variable([0.0, 0.0])
    compiled = segops.from_tensorflow(trace(function, ours, tf.TensorSpec([], tf.bool)))
    np.testing.assert_array_equal(compiled(ours, True), function(theirs, True))
    assert ours.numpy().tolist() == theirs.numpy().tolist() == [11, 0]


@pytest.mark.parametrize("make", [tf.constant, tf.Variable])
@pytest.mark.parametrize(
    "look_up",
    [
        tf.gather,
        lambda table, ids: tf.gather(tf.stop_gradient(table), ids),
        lambda table, ids: tf.sparse.segment_sqrt_n(table, ids, tf.zeros_like(ids)),
    ],
)
def test_a_lookup_costs_only_its_rows(make, look_up):
    rows, ids = np.ones((1_000_000, 16), "f4"), np.int32([5, 0, 999_999, 7])
    table = make(rows)
    compiled = segops.from_tensorflow(trace(lambda ids: look_up(table, ids), IDS))
    np.testing.assert_array_equal(compiled(ids), look_up(table, ids))
    times = [min(timeit.repeat(each, number=1)) for each in (lambda: compiled(ids), rows.copy)]
    assert times[0] < times[1] / 5


@tf.custom_gradient
def reverse_gradient(x):
    return x * 1.5, lambda gradient: -gradient


def differentiate(runner, function, spec, *passes):
    text = tf.mlir.experimental.convert_function(trace(function, spec))
    passes = ["--segops-import-tf", *passes, "--segops-differentiate=function=main"]
    command = [runner.with_name("segops-opt"), *passes]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("passes", [[], ["--canonicalize", "--cse"]])
@pytest.mark.parametrize(
    "function, dtype",
    [
        (lambda x: x * tf.stop_gradient(x), "float32"),
        (lambda x: x + tf.stop_gradient(x * x), "complex64"),
        (lambda x: tf.nn.relu(x) + tf.maximum(x, 2.0) + tf.minimum(-1.0, x), "float32"),
        (lambda x: x * tf.nn.softmax(x) + tf.sigmoid(x), "float32"),
    ],
)
def test_gradients_are_tensorflow_s(runner, function, dtype, passes):
    done = differentiate(runner, function, tf.TensorSpec([None], dtype), *passes)
    assert done.returncode == 0, done.stderr
    module, x = segops.compile(done.stdout), tf.constant([-1, 0, 2, 3], dtype)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    saved = tf.nest.flatten(module.main_forward(x))
    found = module.main_backward(x, *saved, tf.ones_like(y))
    np.testing.assert_allclose(found, tape.gradient(y, x), rtol=1e-5)


def test_a_custom_gradient_is_not_replaced_in_silence(runner):
    assert segops.from_tensorflow(trace(reverse_gradient, VECTOR))(X).tolist() == [1.5, 3]
    done = differentiate(runner, reverse_gradient, VECTOR)
    assert "has no gradient" in done.stderr
    assert "_gradient_op_type" in done.stderr
