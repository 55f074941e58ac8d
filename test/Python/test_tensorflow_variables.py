"""TensorFlow's variables, read and updated where they lie."""

from functools import partial

import keras
import numpy as np
import pytest
import tensorflow as tf

import segops
from segops._frameworks.tensorflow import variables

pytestmark = pytest.mark.versions

# Eagerly, and in a graph.
modes = pytest.mark.parametrize(
    "mode", [lambda f: f, lambda f: tf.function(f, autograph=False)], ids=["eager", "graph"]
)
TABLE = np.arange(12, dtype="f4").reshape(6, 2)
ROWS, IDS, WEIGHTS = tf.constant([4, 1, 4]), tf.constant([0, 1, 1]), tf.constant([1.0, 2.0, 3.0])


def pool_in_tensorflow(table, weights):
    return tf.math.unsorted_segment_sum(tf.gather(table, ROWS) * weights[:, None], IDS, 2)


@segops.jit
def pool(table, weights):
    return segops.unsorted_segment_sum(table[ROWS] * weights[:, None], IDS, 2)


def list_ops(function, *arguments):
    graph = tf.function(function, autograph=False).get_concrete_function(*arguments).graph
    return [each.type for each in graph.get_operations()]


@modes
def test_a_scatter_and_then_a_gather(mode):
    table = tf.Variable(np.full((1000, 2), 5, "f4"), trainable=False)
    before = table.read_value()

    def update(ids):
        assert segops.scatter_min(table, ids, [[1, 9], [2, 3], [4, 4]], use_locking=True) is table
        return segops.gather(table, [[7, 8], [999, 7]])

    found = mode(update)(tf.constant([7, 7, 999]))
    assert found.numpy().tolist() == [[[1, 3], [5, 5]], [[4, 4], [1, 3]]]
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match="index 1000 is not in"):
        mode(update)(tf.constant([8, 8, 1000]))
    assert table[8].numpy().tolist() == [5, 5]
    assert (before.numpy() == 5).all()


def test_a_lookup_its_pooling_and_a_count_are_one_op_that_copies_no_table():
    @segops.jit
    def step(table, counts, weights):
        segops.scatter_add(counts, ROWS, 1)
        return pool(table, weights)

    table, counts = tf.Variable(TABLE), tf.Variable(tf.zeros(6, tf.int32))
    ops = list_ops(lambda weights: step(table, counts, weights), WEIGHTS)
    assert ops.count("SegopsVariableCall") == 1
    assert not {"SegopsCall", "ReadVariableOp", "AssignVariableOp"} & set(ops)
    np.testing.assert_array_equal(step(table, counts, WEIGHTS), pool_in_tensorflow(table, WEIGHTS))
    assert counts.numpy().tolist() == [0, 1, 0, 0, 2, 0]


def test_a_table_of_strings_that_is_shared_with_an_earlier_read():
    words = tf.Variable(["a", "a string that does not fit in its element"])
    before = words.read_value()
    assert segops.gather(words, [1, 0]).numpy().tolist() == before.numpy().tolist()[::-1]


@pytest.mark.parametrize("update", [segops.scatter_add, "last"], ids=["plain", "jitted"])
def test_no_update_is_lost_in_a_parallel_map(update):
    if update == "last":
        # The variable is not the op's first input.
        jitted = segops.jit(lambda rows, ones, totals: segops.scatter_add(totals, rows, ones))
        update = lambda totals, rows, ones: jitted(rows, ones, totals)  # noqa: E731
    totals, rows = tf.Variable(tf.zeros([64, 64], tf.int32)), tf.range(4096) % 64

    def add(number):
        update(totals, rows, tf.ones([4096, 64], tf.int32))
        # A reader sees each update whole or not at all.
        return tf.size(tf.unique(segops.gather(totals, rows[:64])[:, 0]).y)

    found = tf.data.Dataset.range(300).map(add, num_parallel_calls=4, deterministic=False)
    assert set(found.as_numpy_iterator()) == {1}
    assert (totals.numpy() == 300 * 64).all()


@modes
def test_a_tables_gradient_has_the_rows_that_were_read(mode):
    table = tf.Variable(TABLE)
    twice = segops.jit(lambda x: x[ROWS].sum(0) + x[[[-1]]][0, 0] * 3)

    def differentiate():
        with tf.GradientTape(persistent=True) as tape:
            results = segops.gather(table, [[4], [1]]) * 2, pool(table, WEIGHTS), twice(table)
        found = [tape.gradient(each, table) for each in results]
        assert all(isinstance(each, tf.IndexedSlices) for each in found)
        return [(x.indices, x.values[:, 0], x.dense_shape) for x in found]

    found = [
        (sorted(np.stack(x[:2], 1).tolist()), x[2].numpy().tolist()) for x in mode(differentiate)()
    ]
    assert found == [
        ([[1, 2], [4, 2]], [6, 2]),
        ([[1, 2], [4, 1], [4, 3]], [6, 2]),
        ([[1, 1], [4, 1], [4, 1], [5, 3]], [6, 2]),
    ]


def trace(function, *arguments):
    """A `tf.function` is traced now, under no tape."""
    getattr(function, "get_concrete_function", lambda *_: None)(*arguments)
    return function


def in_a_branch(function):
    return tf.function(
        lambda *x: tf.cond(x[1][0] > 0, lambda: function(*x), lambda: tf.ones([2, 2]))
    )


def in_a_loop(function):
    @tf.function
    def run(table, weights):
        total = tf.zeros([2, 2])
        for _ in tf.range(2):
            total += function(table, weights)
        return total

    return run


@modes
@pytest.mark.parametrize("wrap", [lambda f: f, tf.function, in_a_branch, in_a_loop])
def test_a_gradient_is_of_the_values_that_were_read(mode, wrap):
    def differentiate(function):
        table = tf.Variable(TABLE)
        function = trace(wrap(function), table, WEIGHTS)

        def run():
            with tf.GradientTape() as tape:
                tape.watch(WEIGHTS)
                pooled = function(table, WEIGHTS) ** 2
            table.assign(tf.zeros_like(table))
            return list(map(tf.convert_to_tensor, tape.gradient(pooled, [table, WEIGHTS])))

        return mode(run)()

    for found, expected in zip(differentiate(pool), differentiate(pool_in_tensorflow), strict=True):
        np.testing.assert_array_equal(found, expected)


@modes
@pytest.mark.parametrize("wrap", [lambda f: f, tf.function])
def test_a_gradient_through_an_update_is_of_the_old_values(mode, wrap):
    lowest = tf.Variable([2.5] * 6)
    lower = wrap(segops.jit(lambda lowest, x: segops.scatter_min(lowest, ROWS, x)[ROWS] * x))
    trace(lower, lowest, WEIGHTS)

    def run():
        with tf.GradientTape() as tape:
            tape.watch(WEIGHTS)
            found = lower(lowest, WEIGHTS)
        return tape.gradient(found, WEIGHTS)

    assert mode(run)().numpy().tolist() == [5, 4, 1]
    assert lowest.numpy().tolist() == [2.5, 2, 2.5, 2.5, 1, 2.5]


@modes
def test_forward_mode_and_second_derivatives_of_a_table(mode):
    table = tf.Variable(TABLE)

    def differentiate(function):
        with tf.autodiff.ForwardAccumulator([table, WEIGHTS], [tf.sin(TABLE), -WEIGHTS]) as forward:
            pooled = function(table, WEIGHTS)
        with tf.GradientTape() as outer:
            with tf.GradientTape() as tape:
                tape.watch(WEIGHTS)
                squares = function(table, WEIGHTS) ** 2
            slopes = tape.gradient(squares, WEIGHTS)
        return list(map(tf.convert_to_tensor, [forward.jvp(pooled), outer.gradient(slopes, table)]))

    found, expected = (mode(partial(differentiate, f))() for f in (pool, pool_in_tensorflow))
    for pair in zip(found, expected, strict=True):
        np.testing.assert_allclose(*pair, rtol=1e-5)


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


@modes
@pytest.mark.parametrize("wrap", [lambda f: f, segops.jit], ids=["plain", "jitted"])
def test_weights_under_mixed_precision(mode, wrap):
    add = wrap(lambda totals, rows, x: segops.scatter_add(totals, rows, x))

    class Counter(keras.layers.Layer):
        def __init__(self):
            super().__init__(dtype="mixed_float16")
            self.totals = self.add_weight([6], keras.initializers.Constant(4097), trainable=False)
            self.table = self.add_weight([6, 2], keras.initializers.Constant(TABLE))
            self.look_up = wrap(lambda rows: segops.gather(self.table, rows))

        def call(self, x):
            add(self.totals, ROWS, x)
            return self.look_up(ROWS)

    def run():
        with tf.GradientTape() as tape:
            rows = layer(WEIGHTS)
        return rows, tape.gradient(rows, layer.table)

    layer = Counter()
    layer.build(None)
    rows, gradient = mode(run)()
    assert (rows.dtype, rows.numpy().tolist()) == (tf.float16, TABLE[ROWS].tolist())
    assert (gradient.dtype, gradient.indices.numpy().tolist()) == (tf.float32, [4, 1, 4])
    # A half holds neither 4,097 nor these.
    assert layer.totals.numpy().tolist() == [4097, 4099, 4097, 4097, 4101, 4097]


@modes
def test_a_variable_that_the_op_cannot_reach(mode, monkeypatch):
    """It stands in for one on a GPU."""
    monkeypatch.setattr(variables, "_is_on_host", lambda _: False)
    table, raise_rows = tf.Variable(TABLE), segops.jit(lambda x: segops.scatter_max(x, ROWS, 3))

    def update(rows):
        segops.scatter_min(table, rows, 1)
        raise_rows(table)
        return segops.gather(table, [0, 1, 5])

    assert "SegopsVariableCall" not in list_ops(update, ROWS)
    assert mode(update)(tf.constant([[1, 5]])).numpy().tolist() == [[0, 1], [3, 3], [1, 1]]
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match="index 6 is not in"):
        mode(update)(tf.constant([[2, 6]]))
    assert table[2].numpy().tolist() == [4, 5]


def compare_mirrored():
    """Each case gives what TensorFlow's own methods do, in every copy, or the same error."""
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

    def observe(scatter, gather, aggregation, place, mode):
        with strategy.scope():
            table = tf.Variable(TABLE, aggregation=aggregation)

        def step():
            replica = tf.distribute.get_replica_context()
            rows = ROWS + (replica.replica_id_in_sync_group if replica else 0)
            scatter(table, rows, -tf.ones([3, 2]))
            with tf.GradientTape() as tape:
                found = gather(table, rows)
            return found, place == "replica" and tf.convert_to_tensor(tape.gradient(found, table))

        def run():
            if place == "replica":
                return strategy.experimental_local_results(strategy.run(step))
            with strategy.scope() if place == "scope" else tf.name_scope("outside"):
                return step()

        try:
            return [np.array(x).tolist() for x in tf.nest.flatten([mode(run)(), table.values])]
        except NotImplementedError:
            return "refused"

    for name in "scatter_add", "scatter_min":

        def own(table, rows, updates, name=name):
            getattr(table, name)(tf.IndexedSlices(updates, rows))

        for aggregation in tf.VariableAggregation.NONE, tf.VariableAggregation.SUM:
            for place in "replica", "scope", "outside":
                for mode in (lambda f: f), (lambda f: tf.function(f, autograph=False)):
                    case = aggregation, place, mode
                    found = observe(getattr(segops, name), segops.gather, *case)
                    expected = observe(own, tf.gather, *case)
                    # Outside a replica nothing is aggregated, so segops need not refuse.
                    if expected == "refused" and place != "replica":
                        expected = observe(own, tf.gather, tf.VariableAggregation.NONE, place, mode)
                    assert found == expected, (name, case)


def test_mirrored_variables(python, root):
    """It needs two devices, and so a process of its own."""
    code = f"""
        import sys, tensorflow as tf
        halves = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(*tf.config.list_physical_devices("CPU"), halves)
        sys.path.insert(0, {str(root / "test/Python")!r})
        from test_tensorflow_variables import compare_mirrored
        compare_mirrored()
        print("done")"""
    assert python(code) == "done\n"
