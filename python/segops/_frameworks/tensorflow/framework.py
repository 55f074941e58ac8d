"""TensorFlow as a framework. Its calls run on the CPU, in an op; or else through NumPy."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import record

from segops._core import strings
from segops._core.arrays import Operand, Parameter, export_array, have_same_bits
from segops._core.framework import NUMPY, Following
from segops._core.plan import Plan
from segops._core.promotion import Signature, Typed
from segops._core.types import INTEGERS, NumPyArray, Tensor, Type
from segops._frameworks import sparse
from segops._frameworks.recorder import Recorder
from segops._frameworks.tensorflow import calls, variables
from segops._ops.indexing import GATHER
from segops._ops.record import OpDef, Options

_ADVICE = {
    "SparseTensor": sparse.ADVICE,
    "RaggedTensor": "pass its .values as the data and its .value_rowids() as the ids",
    "IndexedSlices": "pass its .values and its .indices",
}


def _needs_gradient(value: Tensor) -> bool:
    if isinstance(value, tf.Variable):
        return bool(value.trainable and record.could_possibly_record())
    return bool(record.should_record_backprop([value]))


def _view_in_numpy(value: Tensor) -> NumPyArray:
    if value.shape.rank and isinstance(value, tf.Variable):
        # Any other read copies a variable whose rows have been read.
        copies = variables.list_copies(value, is_updated=False)
        value = copies[0].read_value_no_copy() if copies else value
    # TensorFlow's own conversion fails for a single bfloat16.
    return np.asarray(value if value.shape.rank else value.numpy())


class _TensorFlow(Recorder):
    name = "tensorflow"

    def check(self, value: Tensor, name: str) -> None:
        if (kind := type(value).__name__) in _ADVICE:
            raise TypeError(f"{name} is a {kind}; {_ADVICE[kind]}")

    def stack(self, items: Tensor) -> Tensor:
        is_recording = not tf.executing_eagerly() or record.could_possibly_record()
        return tf.convert_to_tensor(items) if is_recording else items

    def export(self, value: Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
        name = parameter.name
        self.check(value, name)
        if parameter.updated and not hasattr(value, "assign"):
            raise TypeError(f"{name} is updated in place, but a TensorFlow tensor is immutable")
        if isinstance(value, variables.AutoCast):
            raise TypeError(f"{name} is cast automatically, which a compiled module cannot follow")
        if not hasattr(value, "numpy"):
            raise TypeError(f"{name} is symbolic, but a compiled module cannot be in a graph")
        if _needs_gradient(value):
            raise ValueError(f"{name} needs a gradient, which this call cannot compute; detach it")
        if value.dtype.name == "string":
            raw, _ = strings.pack_array(np.array(value.numpy(), object))
            return Operand(raw, lambda result: tf.constant(strings.to_objects(result), tf.string))
        array = np.array(value.numpy()) if parameter.updated else _view_in_numpy(value)
        operand = export_array(array, parameter, spaced)
        if parameter.updated:
            operand.write_back, operand.is_copy = lambda: value.assign(array), True
        return operand

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        return tf.convert_to_tensor(NUMPY.adopt(result, like))

    def can_follow(self, value: object) -> bool:
        return isinstance(value, tf.Tensor) or variables.is_variable(value)

    def is_recorded(self, value: Tensor) -> bool:
        if isinstance(value, variables.AutoCast):
            return True
        return self.can_follow(value) and (tf.is_symbolic_tensor(value) or _needs_gradient(value))

    def must_see(self, value: Tensor) -> bool:
        return self.can_follow(value) and (
            variables.is_variable(value)
            or not tf.executing_eagerly()
            or record.could_possibly_record()
        )

    def runs_faster(self, operands: Sequence[object]) -> bool:
        return all(isinstance(each, tf.Tensor | int | float | np.integer) for each in operands)

    def find_constant(self, value: object) -> object:
        known = tf.get_static_value(value) if isinstance(value, tf.Tensor) else None
        return value if known is None or np.ndim(known) else np.asarray(known, object).item()

    def name_ops(self, name: str) -> AbstractContextManager[object]:
        scope: AbstractContextManager[object] = tf.name_scope(name)
        return scope

    def convert(self, given: Sequence[Tensor], parameters: Sequence[Parameter]) -> list[Tensor]:
        return [calls.convert(x, each, given) for x, each in zip(given, parameters, strict=True)]

    def run(
        self, plan: Plan, operands: Sequence[Tensor], parameters: Sequence[Parameter]
    ) -> Sequence[Tensor]:
        return calls.run_plan(plan, operands)

    def apply(self, op: OpDef, options: Options, given: Sequence[Tensor]) -> Sequence[Tensor]:
        first, updates = given[0], op.parameters[0].updated
        if not variables.is_variable(first) or not (updates or (op is GATHER and not options)):
            return super().apply(op, options, given)
        stored = variables.get_stored(first)
        if updates:
            # Neither the variable nor updates that have its precision are rounded.
            is_narrow = (
                stored is not first and tf.is_tensor(given[2]) and given[2].dtype == first.dtype
            )
            given = [stored, given[1], tf.cast(given[2], stored.dtype) if is_narrow else given[2]]
        if given[0] is not stored or variables.list_copies(stored, updates):
            return super().apply(op, options, given)
        return calls.apply_elsewhere(super().apply, op, given)

    @contextmanager
    def watch(self, following: Following) -> Iterator[None]:
        """A tape sees which trainable variables TensorFlow's own ops read."""
        with tf.GradientTape() as tape:
            yield
        read = set(map(id, tape.watched_variables()))
        following.traced |= {
            key
            for key, each in following.arrays.items()
            if isinstance(each, tf.Variable) and each.trainable and id(each) not in read
        }

    def remember(self, array: Tensor) -> Tensor:
        if isinstance(array, tf.Variable) and tf.executing_eagerly():
            return np.array(array.numpy())
        return array if isinstance(array, tf.Tensor) else None

    def is_same(self, array: Tensor, remembered: Tensor) -> bool:
        """What has been computed from it is on no later tape, and in no later graph."""
        if self.is_recorded(array):
            return False
        if not isinstance(remembered, np.ndarray):
            return array is remembered
        return tf.executing_eagerly() and have_same_bits(np.asarray(array.numpy()), remembered)

    def resolve(self, name: str, operands: Sequence[Typed]) -> Signature:
        """Where TensorFlow takes the operands at all, only this differs from NumPy."""
        common = self.promote(operands).element
        if name == "divide" and common in INTEGERS and common.bits <= 16:
            return Signature([Type.float32] * 2, Type.float32)
        return super().resolve(name, operands)


TENSORFLOW = _TensorFlow()
