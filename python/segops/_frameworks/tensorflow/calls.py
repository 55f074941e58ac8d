"""Calls in TensorFlow's graphs, under its gradient tapes, and on some rows of its variables.

A graph calls back into Python, so it needs no native op, but cannot be served from a SavedModel.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from segops._core.arrays import Parameter
from segops._core.call import is_literal, to_index, to_numpy
from segops._core.plan import Plan
from segops._core.program import Program
from segops._core.sizes import OPERATORS, PlainSize, evaluate
from segops._core.types import COMPLEX, FLOATS, NumPyArray, Shape, Tensor, Type, find_type
from segops._frameworks.recorder import prepare_backward
from segops._ops.indexing import GATHER
from segops._ops.record import OpDef, Options


def view_in_numpy(value: Tensor) -> NumPyArray:
    """For what TensorFlow holds or passes. Its own conversion fails for a single bfloat16."""
    if hasattr(value, "numpy") and value.shape.rank == 0:
        value = value.numpy()
    return np.asarray(value, object if type(value) is bytes else None)


def _call_back(program: Program, operands: Sequence[Any], shapes: Sequence[Shape]) -> list[Tensor]:
    def run(*arrays: Tensor) -> list[Any]:
        return list(program.run([view_in_numpy(each) for each in arrays]))

    types = [tf.as_dtype(Type(element).name) for element, _ in program.results]
    if tf.executing_eagerly():
        return list(map(tf.convert_to_tensor, run(*operands), types))
    results = tf.numpy_function(run, operands, types, stateful=False, name="segops")
    results = list(results) if isinstance(results, list | tuple) else [results]
    for result, shape in zip(results, shapes, strict=True):
        result.set_shape(shape)
    return results


def _run(program: Program, operands: Sequence[Any], shapes: Sequence[Shape]) -> list[Tensor]:
    """With gradients, of any order."""
    wanted = tuple(
        at for at, x in enumerate(operands) if find_type(getattr(x, "dtype", 0)) in FLOATS + COMPLEX
    )
    if not wanted or not program.differentiable:
        return _call_back(program, operands, shapes)

    def get_size(tensor: Tensor, dim: int) -> Tensor:
        return tf.shape(tensor, tf.int64)[dim]

    def forward(*floats: Tensor) -> tuple[list[Tensor], Callable[..., list[Tensor]]]:
        replaced = dict(zip(wanted, floats, strict=True))
        values = [replaced.get(at, each) for at, each in enumerate(operands)]
        results = _call_back(program, values, shapes)

        def backward(*gradients: Tensor) -> list[Tensor]:
            given = {at: tf.convert_to_tensor(gradients[at]) for at in program.differentiable}
            function = prepare_backward(program, values + results, wanted, given, get_size)
            return _run(*function, [tuple(each.shape) for each in floats])

        return results, backward

    return list(tf.custom_gradient(forward)(*(operands[at] for at in wanted)))


def convert(value: Tensor, parameter: Parameter, others: Sequence[Any]) -> Tensor:
    """A tensor; or an integer, if that is known."""
    if parameter.is_scalar:
        known = tf.get_static_value(value) if tf.is_tensor(value) else value
        return value if known is None and value is not None else to_index(known, parameter.name)
    # TensorFlow's own ops convert NumPy's arrays to the type of `ref`.
    is_converted = parameter.like is not None and isinstance(value, np.ndarray | np.generic)
    if is_converted or is_literal(value):
        value = to_numpy(value, parameter._replace(updated=False), others)
    tensor = tf.convert_to_tensor(value)
    if tensor.shape.rank is None:
        raise TypeError(f"the rank of {parameter.name} must be known; see tf.ensure_shape")
    if find_type(tensor.dtype) is None:
        raise TypeError(f"{parameter.name} holds {tensor.dtype.name}, which segops does not have")
    return tensor


def _find_static_size(size: PlainSize, extents: Sequence[Any]) -> int | None:
    try:
        found = evaluate(size, extents, OPERATORS)
    except TypeError:
        return None
    return None if found is None or found < 0 else int(found)


def run_plan(plan: Plan, operands: Sequence[Any], given: Sequence[Any]) -> list[Tensor]:
    """A variable among `given` gets its new value. Any other `ref` stays as it is."""
    extents = [
        (x if isinstance(x, int) else None) if is_number else tuple(x.shape)
        for x, is_number in zip(operands, plan.is_number, strict=True)
    ]
    sizes = (_find_static_size(size, extents) for size in plan.sizes)
    shapes = [tuple(next(sizes) for _ in range(rank)) for _, rank in plan.results]
    results = _run(plan.get_pure_program(), operands, shapes)
    for at, number in zip(plan.updated, plan.new_values, strict=True):
        if hasattr(given[at], "assign"):
            given[at].assign(results[number])
            results[number] = given[at]
    return results


def apply_to_rows(
    apply: Callable[..., Sequence[Tensor]], op: OpDef, options: Options, given: Sequence[Any]
) -> list[Tensor]:
    """A gather or a scatter, on a copy of only those rows of a variable that it names."""
    variable, indices = given[0], convert(given[1], op.parameters[1], given)
    # This checks the indices against the whole, by a gather of rows without elements.
    shape = tf.raw_ops.VariableShape(input=variable.handle, out_type=tf.int64)
    blank = tf.zeros([shape[0], 0], tf.int64)
    checked = tf.reduce_sum(apply(GATHER, (), [blank, indices])[0], -1)
    flat = tf.reshape(tf.cast(indices, tf.int64) + checked, [-1])
    rows, places = tf.unique(flat, tf.int64)
    places = tf.ensure_shape(tf.reshape(places, tf.shape(indices)), indices.shape)
    (result,) = apply(op, options, [variable.sparse_read(rows), places, *given[2:]])
    if op is GATHER:
        return [result]
    variable.scatter_update(tf.IndexedSlices(result, rows))
    return [variable]
