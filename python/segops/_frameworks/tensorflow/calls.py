"""Calls in TensorFlow's graphs, under its gradient tapes, and on its variables."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import tensorflow as tf

from segops import _native
from segops._core.arrays import Parameter
from segops._core.call import is_literal, to_index, to_numpy
from segops._core.plan import Plan
from segops._core.sizes import OPERATORS, PlainSize, evaluate
from segops._core.types import Shape, Tensor, find_type
from segops._frameworks.tensorflow import op, variables
from segops._ops.indexing import GATHER
from segops._ops.record import OpDef


def convert(value: Tensor, parameter: Parameter, others: Sequence[Tensor]) -> Tensor:
    """A tensor or a variable; or an integer, if that is known."""
    name = parameter.name
    if parameter.is_scalar:
        if not tf.is_tensor(value) or tf.get_static_value(value) is not None:
            return to_index(value, name)
        if not value.dtype.is_integer or value.shape.rank not in (0, None):
            raise TypeError(f"{name} must be an integer, but is {value!r}")
        return tf.cast(value, tf.int64)
    # TensorFlow's own ops convert NumPy's arrays to the type of `ref`.
    is_converted = parameter.like is not None and isinstance(value, np.ndarray | np.generic)
    if is_converted or is_literal(value):
        value = to_numpy(value, parameter._replace(updated=False), others)
    tensor = value if variables.is_variable(value) else tf.convert_to_tensor(value)
    if tensor.shape.rank is None:
        raise TypeError(f"the rank of {name} must be known; see tf.ensure_shape")
    if find_type(tensor.dtype) is None:
        raise TypeError(f"{name} holds {tensor.dtype.name}, which segops does not have")
    return tensor


def _find_static_size(size: PlainSize, extents: Sequence[int | Shape | None]) -> int | None:
    try:
        found = evaluate(size, extents, OPERATORS)
    except TypeError:
        return None
    return None if found is None or found < 0 else int(found)


def _list_outputs(plan: Plan, operands: Sequence[Tensor]) -> list[op.Output]:
    extents = [
        (x if isinstance(x, int) else None) if is_number else tuple(x.shape)
        for x, is_number in zip(operands, plan.is_number, strict=True)
    ]
    sizes = (_find_static_size(size, extents) for size in plan.sizes)
    return [
        op.Output(op.get_dtype(element), tuple(next(sizes) for _ in range(rank)))
        for element, rank in plan.results
    ]


@lru_cache(1024)
def _bind(source: str, stored: tuple[int | None, ...]) -> tuple[str, list[int]]:
    """The function, and which of the variables it takes where they lie."""
    found = json.loads(_native.bind_variables(source, [-1 if x is None else x for x in stored]))
    return found["source"], found["variables"]


def _to_tensor(operand: Tensor) -> tf.Tensor:
    return tf.convert_to_tensor(operand, tf.int64 if isinstance(operand, int) else None)


def _call_on_variables(
    plan: Plan, operands: Sequence[Tensor], outputs: list[op.Output]
) -> tuple[list[Tensor], list[int]]:
    """The results, and the numbers of the variables that the op has used where they lie."""
    copies = {
        at: variables.list_copies(variables.get_stored(each), at in plan.updated)
        for at, each in enumerate(operands)
        if variables.is_variable(each)
    }
    stored = tuple(
        find_type(copies[at][0].dtype) if copies.get(at) else None for at in range(len(operands))
    )
    source, bound = _bind(plan.in_place_source, stored)
    in_place = [new for at, new in zip(plan.updated, plan.new_values, strict=True) if at in bound]
    outputs = [op.BLANK if number in in_place else each for number, each in enumerate(outputs)]
    inputs = [None if at in bound else _to_tensor(each) for at, each in enumerate(operands)]
    held = [copies[at][0].dtype for at in bound]
    counts = {len(copies[at]) for at in bound if at in plan.updated}
    if len(counts) > 1:
        raise TypeError("one call cannot update both a mirrored variable and a plain one")
    for replica in range(max(counts, default=1)):
        earlier = []
        for at in bound:
            is_updated = at in plan.updated
            copy = copies[at][replica if is_updated else 0]
            inputs[at], needed = variables.open_handle(copy, is_updated)
            earlier += needed
        with tf.control_dependencies(earlier):
            results = op.call(source, inputs, outputs, held, plan.updated)
    return results, bound


def run_plan(plan: Plan, operands: Sequence[Tensor]) -> list[Tensor]:
    """A variable gets its new value. Any other `ref` stays as it is."""
    outputs = _list_outputs(plan, operands)
    if not any(map(variables.is_variable, operands)):
        return op.call(plan.source, list(map(_to_tensor, operands)), outputs)
    if any(variables.is_aggregated(variables.get_stored(operands[at])) for at in plan.updated):
        raise TypeError("a jitted function cannot update a variable that replicas aggregate")
    results, bound = _call_on_variables(plan, operands, outputs)
    for at, number in zip(plan.updated, plan.new_values, strict=True):
        if variables.is_variable(operands[at]):
            if at not in bound:
                operands[at].assign(results[number])
            results[number] = variables.get_stored(operands[at])
    return results


def apply_elsewhere(
    apply: Callable[..., Sequence[Tensor]], definition: OpDef, given: Sequence[Tensor]
) -> list[Tensor]:
    """A gather or a scatter on a variable that the op cannot reach, such as one on a GPU.

    The variable's own methods move the rows, once segops has checked the indices.
    """
    variable, indices, *others = (
        convert(x, each, given) for x, each in zip(given, definition.parameters, strict=True)
    )
    # The check is a gather of rows without elements.
    blank = tf.zeros([tf.shape(variable, tf.int64)[0], 0], tf.int64)
    indices = tf.cast(indices, tf.int64) + tf.reduce_sum(apply(GATHER, (), [blank, indices])[0], -1)
    if definition is GATHER:
        return [variable.sparse_read(indices)]
    row = tf.shape(variable)[1:]
    updates = others[0]
    if not updates.shape.rank:
        updates = tf.fill(tf.concat([tf.shape(indices), row], 0), updates)
    flat = tf.reshape(indices, [-1])
    rows = tf.reshape(updates, tf.concat([tf.shape(flat), row], 0))
    getattr(variable, definition.name)(tf.IndexedSlices(rows, flat), use_locking=True)
    return [variable]
