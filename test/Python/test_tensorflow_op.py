"""The native op itself: what it assumes of TensorFlow, bad graphs, and saved models."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import segops
import segops.tensorflow

LIBRARY = segops.tensorflow.library_path()

# Each declaration must have the type or the value that TensorFlow's own has.
COMPARISON = """
#include "tensorflow/c/kernels.h"
#include "tensorflow/c/kernels_experimental.h"
#include "tensorflow/c/ops.h"
#include "tensorflow/c/tf_tstring.h"

#include "API.h"

#define SEGOPS_TF_FUNCTION(name, type) static_assert(std::is_same_v<decltype(name), type>);
#define SEGOPS_TF_CODE(name, value) static_assert(name == value);
#define SEGOPS_TF_TYPE(name, value, segopsType) static_assert(name == value);
#include "API.def"

namespace own = segops::tensorflow;
static_assert(sizeof(TF_TString) == sizeof(own::TF_TString));
static_assert(sizeof(TF_Code) == sizeof(own::TF_Code));
static_assert(sizeof(TF_DataType) == sizeof(own::TF_DataType));
"""


@pytest.mark.versions
def test_the_declarations_are_those_of_tensorflows_headers(root):
    compiler = shutil.which("clang++-22") or "c++"
    flags = ["-std=c++20", "-fsyntax-only", "-isystem", tf.sysconfig.get_include()]
    command = [compiler, *flags, "-I", root / "python/tensorflow", "-x", "c++", "-"]
    done = subprocess.run(command, input=COMPARISON, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


SUM = segops.jit(lambda x: x + x).mlir(np.ones(2, "f4"))
SCATTER = segops.jit(lambda x: segops.scatter_add(x, [0], 1)).mlir(np.ones(2, "f4"))


@pytest.mark.parametrize(
    ("source", "inputs", "outputs", "message"),
    [
        ("nonsense", [], [tf.float32], "nonsense"),
        ("", [], [tf.float32], "no public function @main"),
        (SUM, [], [tf.float32], "argument"),
        (SUM, [[1, 2]], [tf.float32], "expected tensor<.xf32>"),
        (SUM, [np.ones(2, tf.qint8.as_numpy_dtype)], [tf.float32], "a type that segops lacks"),
        (SUM, [[1.0]], [tf.float32] * 2, "result"),
        (SUM, [[1.0]], [tf.float64], "does not have the type"),
        (SCATTER, [[1.0]], [tf.bool], "read-only"),
    ],
    ids=range(8),
)
def test_a_node_that_does_not_fit_its_source(source, inputs, outputs, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        tf.load_op_library(LIBRARY).segops_call(list(map(tf.constant, inputs)), source, outputs)


@pytest.mark.versions
def test_a_variable_without_a_value():
    handle = tf.raw_ops.VarHandleOp(dtype=tf.float32, shape=[2], shared_name="never assigned")
    with pytest.raises(tf.errors.OpError, match="variable"):
        tf.load_op_library(LIBRARY).segops_variable_call([handle], SCATTER, [tf.bool], [tf.float32])


class Shop(tf.Module):
    """test/Compatibility/v1/saved_model holds this."""

    def __init__(self):
        self.table = tf.Variable([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
        self.lowest = tf.Variable([9.0, 9.0, 9.0], trainable=False)

    @segops.jit
    def pool(self, items, weights, users):
        rows = segops.gather(self.table, items) * weights[:, None]
        return segops.unsorted_segment_sqrt_n(rows, users, 2)

    @tf.function(
        input_signature=[
            tf.TensorSpec([None, 2], tf.int64),
            tf.TensorSpec([None], tf.int64),
            tf.TensorSpec([None]),
            tf.TensorSpec([None], tf.string),
        ]
    )
    def __call__(self, places, items, prices, titles):
        segops.scatter_min(self.lowest, items, prices)
        return (
            self.pool(items, prices, places[:, 0]),
            segops.unsorted_segment_join(titles, places[:, 0], 2, "+"),
            segops.sparse_bincount(places, items, [2, 4], 3),
            segops.sparse_split(1, places, titles, [2, 4], 2)[1][1],
        )


def load(folder):
    """Code that defines `shop` and `visit`."""
    return f"""
        shop = tf.saved_model.load({str(folder)!r})
        places = tf.constant([[0, 0], [1, 0], [1, 1], [1, 2], [1, 3]], tf.int64)
        items, prices = tf.constant([2, 0, 0, 1, 0], tf.int64), tf.constant([1.0, 2, 3, 4, 5])
        visit = lambda: shop(places, items, prices, tf.constant(list("abcde")))"""


SERVED = (
    "[[[5.0, 6.0], [11.0, 18.0]], [b'a', b'b+c+d+e'], [[0, 0, 1], [3, 1, 0]], [b'd', b'e'], "
    "[2.0, 4.0, 1.0]]\n"
)


@pytest.fixture(params=["new", "frozen"])
def saved(request, root, tmp_path):
    if request.param == "frozen":
        return root / "test/Compatibility/v1/saved_model"
    tf.saved_model.save(Shop(), tmp_path / "shop")
    return tmp_path / "shop"


@pytest.mark.versions
def test_a_saved_model_is_served_with_the_two_libraries_alone(python, saved, tmp_path):
    for name in Path(LIBRARY).name, "libsegops.so.1":
        (tmp_path / name).symlink_to(Path(LIBRARY).with_name(name))
    code = f"""
        import sys
        import tensorflow as tf
        sys.modules["segops"] = None
        tf.load_op_library({str(tmp_path / Path(LIBRARY).name)!r}){load(saved)}
        print([each.numpy().tolist() for each in (*visit(), shop.lowest)])"""
    assert python(code) == SERVED


@pytest.mark.versions
def test_a_saved_model_is_trained_further_beside_other_calls(python, saved):
    code = f"""
        import segops.tensorflow
        import tensorflow as tf
        tf.function(segops.unsorted_segment_max)(tf.ones(2), tf.constant([0, 0]), 1){load(saved)}
        with tf.GradientTape() as tape:
            tape.watch(prices)
            found = visit()
        print([each.numpy().tolist() for each in (*found, shop.lowest)])
        shop.table.assign(shop.table * 0)
        rows, slopes = tape.gradient(found[0], [shop.table, prices])
        print(rows.indices.numpy(), rows.values.numpy()[:, 0], slopes.numpy())"""
    gradients = "[2 0 0 1 0] [1.  1.  1.5 2.  2.5] [11.   1.5  1.5  3.5  1.5]\n"
    assert python(code) == SERVED + gradients


def test_without_the_library_the_error_names_the_op(python, root):
    code = f"""
        import tensorflow as tf
        try:
            tf.saved_model.load({str(root / "test/Compatibility/v1/saved_model")!r})
        except Exception as error:
            print(error)"""
    assert re.search("Op type not registered 'Segops(Variable)?Call'", python(code))


def test_keras_exports_a_model(python, root, tmp_path):
    bags = runpy.run_path(str(root / "examples/python/keras_bags.py"))
    model, (given, _) = bags["make_model"](bags["pool"], 40, 4, 5), bags["draw_documents"](3, 40, 5)
    expected = keras.ops.convert_to_numpy(model(given))
    model.export(tmp_path / "bags", verbose=False)
    np.savez(tmp_path / "given.npz", *given)
    python(f"""
        import numpy as np, tensorflow as tf
        tf.load_op_library({LIBRARY!r})
        model = tf.saved_model.load("bags")
        np.save("found", model.serve(list(np.load("given.npz").values())))""")
    np.testing.assert_allclose(np.load(tmp_path / "found.npy"), expected, rtol=1e-6)


def test_the_recommender_is_trained_saved_and_served(root, capfd):
    runpy.run_path(str(root / "examples/python/recommender.py"), run_name="__main__")
    accuracy, answer = capfd.readouterr().out.splitlines()
    assert float(accuracy.removesuffix("% right")) > 90
    assert answer == "after lamp desk: category 7"
