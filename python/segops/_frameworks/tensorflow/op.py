"""The native ops, which run any function, and their gradient. See python/tensorflow/Ops.cpp."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.python.eager import record
from tensorflow.python.ops.resource_variable_ops import variable_shape

from segops import _native
from segops._core.program import Derivative, Described, differentiate
from segops._core.types import OutOfMemoryError, Shape, Tensor, Type


def library_path() -> str:
    """The library that registers the ops, for `tf.load_op_library` or for a server.

    It needs no Python, but `libsegops.so.1` must lie beside it.
    """
    return str(Path(_native.__file__).with_name("libsegops_tensorflow.so"))


_library = tf.load_op_library(library_path())


class Output(NamedTuple):
    dtype: tf.DType
    shape: Shape


# What stands for the new value of a variable that is updated in place.
BLANK = Output(tf.bool, (0,))


def get_dtype(element: int) -> tf.DType:
    return tf.as_dtype(Type(element).name)


def _to_outputs(results: Sequence[Described]) -> list[Output]:
    return [
        Output(get_dtype(element), tuple(x if isinstance(x, int) else None for x in sizes))
        for element, sizes in results
    ]


def _find_floats(dtypes: Sequence[tf.DType]) -> tuple[int, ...]:
    return tuple(at for at, each in enumerate(dtypes) if each.is_floating or each.is_complex)


def _list_elements(inputs: Sequence[Tensor], held: Sequence[tf.DType]) -> list[tf.DType]:
    remaining = iter(held)
    return [next(remaining) if x.dtype == tf.resource else x.dtype for x in inputs]


@lru_cache(1024)
def _get_derivative(source: str, inputs: tuple[int, ...], outputs: tuple[int, ...]) -> Derivative:
    """It saves only what it needs of variables."""
    return differentiate(source, inputs, outputs, save=False)


def _run_eagerly(
    source: str, inputs: Sequence[Tensor], outputs: Sequence[Output], held: Sequence[tf.DType]
) -> list[Tensor]:
    """Its errors are those of any other call that runs at once."""
    dtypes = [each.dtype for each in outputs]
    try:
        if held:
            return list(_library.segops_variable_call(inputs, source, dtypes, held) or ())
        return list(_library.segops_call(inputs, source, dtypes) or ())
    except (tf.errors.InvalidArgumentError, tf.errors.ResourceExhaustedError) as error:
        text = re.sub(r"^\{\{.*?\}\} |\s*\[Op:Segops.*", "", error.message, flags=re.DOTALL)
        is_bad_data = isinstance(error, tf.errors.InvalidArgumentError)
        raise (ValueError if is_bad_data else OutOfMemoryError)(text) from None


def _list_types(dtypes: Iterable[tf.DType]) -> AttrValue:
    return AttrValue(list={"type": [each.as_datatype_enum for each in dtypes]})


def _add_to_graph(
    source: str,
    inputs: Sequence[Tensor],
    outputs: Sequence[Output],
    held: Sequence[tf.DType],
    updated: Collection[int],
) -> list[Tensor]:
    """The generated wrapper would record the op before it has shapes, which forward mode needs."""
    kind = "SegopsCall"
    attributes = {
        "source": AttrValue(s=source.encode()),
        "Tin": _list_types(each.dtype for each in inputs),
        "Tout": _list_types(each.dtype for each in outputs),
    }
    if held:
        kind = "SegopsVariableCall"
        read = [at for at, x in enumerate(inputs) if x.dtype == tf.resource and at not in updated]
        attributes["dtypes"] = _list_types(held)
        attributes["_read_only_resource_inputs"] = AttrValue(list={"i": read})
    op = tf.compat.v1.get_default_graph().create_op(kind, list(inputs), attrs=attributes)
    for result, output in zip(op.outputs, outputs, strict=True):
        result.set_shape(output.shape)
    tf.__internal__.record_gradient(
        kind, op.inputs, ("source", source, "dtypes", tuple(held)), op.outputs
    )
    return list(op.outputs)


def call(
    source: str,
    inputs: Sequence[Tensor],
    outputs: Sequence[Output],
    held: Sequence[tf.DType] = (),
    updated: Collection[int] = (),
) -> list[Tensor]:
    """`held` has a type for each input that is a variable's handle."""
    count = len(outputs)
    if held and record.could_possibly_record():
        # A tape's record of an op cannot be changed later.
        wanted = _find_floats(_list_elements(inputs, held))
        floats = _find_floats([each.dtype for each in outputs])
        if wanted and floats and (derivative := _get_derivative(source, wanted, floats)).saved:
            source, outputs = derivative.forward, [*outputs, *_to_outputs(derivative.saved)]
    if tf.executing_eagerly():
        return _run_eagerly(source, inputs, outputs, held)[:count]
    return _add_to_graph(source, inputs, outputs, held, updated)[:count]


def _add_saved_outputs(op: tf.Operation, derivative: Derivative) -> None:
    """For a graph that was traced under no tape. TensorFlow's `cond` grows in the same way."""
    saved = _to_outputs(derivative.saved)
    op._set_attr("source", AttrValue(s=derivative.forward.encode()))
    op._set_attr("Tout", _list_types(each.dtype for each in [*op.outputs, *saved]))
    op._add_outputs([each.dtype for each in saved], [tf.TensorShape(x.shape) for x in saved])


def _get_shape(value: Tensor) -> Tensor:
    return (variable_shape if value.dtype == tf.resource else tf.shape)(value, tf.int64)


def _to_slices(numbers: tf.Tensor, rows: tf.Tensor, shape: tf.Tensor) -> Tensor:
    """Forward mode can transpose only a dense gradient. It traces a function of that name."""
    if getattr(tf.compat.v1.get_default_graph(), "name", "").startswith("_jvp_"):
        return tf.math.unsorted_segment_sum(rows, numbers, shape[0])
    return tf.IndexedSlices(rows, numbers, shape)


@tf.RegisterGradient("SegopsCall")
@tf.RegisterGradient("SegopsVariableCall")
def _find_gradients(op: tf.Operation, *given: Tensor) -> list[Tensor]:
    """It reads only the op, so it serves a SavedModel too. Forward mode transposes it."""
    inputs, skipped = list(op.inputs), getattr(op, "skip_input_indices", None)
    held = op.get_attr("dtypes") if op.type == "SegopsVariableCall" else ()
    wanted = tuple(
        at for at in _find_floats(_list_elements(inputs, held)) if at not in (skipped or ())
    )
    floats = tuple(
        at for at in _find_floats([x.dtype for x in op.outputs]) if given[at] is not None
    )
    found: list[Tensor] = [None] * len(inputs)
    if not wanted or not floats:
        return found
    derivative = _get_derivative(op.get_attr("source").decode(), wanted, floats)
    if derivative.saved:
        _add_saved_outputs(op, derivative)
    known = [*inputs, *op.outputs, *(tf.convert_to_tensor(given[at]) for at in floats)]
    source, needed, reached = derivative.backward
    operands = [known[at] if dim is None else _get_shape(known[at])[dim] for at, dim in needed]
    gradients = iter(call(source, operands, _to_outputs(derivative.gradients)))
    for at in wanted:
        found[at] = next(gradients)
        if found[at].dtype == tf.int64:
            found[at] = _to_slices(found[at], next(gradients), variable_shape(inputs[at]))
        elif inputs[at].dtype != tf.resource and not tf.executing_eagerly():
            found[at].set_shape(inputs[at].shape)
    return [each if at in reached else None for at, each in enumerate(found)]
