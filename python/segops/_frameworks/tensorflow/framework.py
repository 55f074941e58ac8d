"""TensorFlow as a framework. Its arrays cross through NumPy, and so on the CPU."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import record

from segops._core import strings
from segops._core.arrays import Operand, Parameter, export_array, have_same_bits
from segops._core.framework import NUMPY, Following
from segops._core.plan import Plan
from segops._core.promotion import Signature, Typed
from segops._core.types import INTEGERS, Tensor, Type
from segops._frameworks import sparse
from segops._frameworks.recorder import Recorder
from segops._frameworks.tensorflow import calls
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


class _TensorFlow(Recorder):
    name = "tensorflow"

    def check(self, value: Tensor, name: str) -> None:
        if (kind := type(value).__name__) in _ADVICE:
            raise TypeError(f"{name} is a {kind}; {_ADVICE[kind]}")

    def export(self, value: Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
        name = parameter.name
        self.check(value, name)
        if parameter.updated and not hasattr(value, "assign"):
            raise TypeError(f"{name} is updated in place, but a TensorFlow tensor is immutable")
        if not hasattr(value, "numpy"):
            raise TypeError(f"{name} is symbolic, but a compiled module cannot be in a graph")
        if _needs_gradient(value):
            raise ValueError(f"{name} needs a gradient, which this call cannot compute; detach it")
        if value.dtype.name == "string":
            raw, _ = strings.pack_array(np.array(value.numpy(), object))
            return Operand(raw, lambda result: tf.constant(strings.to_objects(result), tf.string))
        array = np.array(value.numpy()) if parameter.updated else calls.view_in_numpy(value)
        operand = export_array(array, parameter, spaced)
        if parameter.updated:
            operand.write_back, operand.is_copy = lambda: value.assign(array), True
        return operand

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        return tf.convert_to_tensor(NUMPY.adopt(result, like))

    def can_follow(self, value: object) -> bool:
        return isinstance(value, tf.Tensor | tf.Variable)

    def is_recorded(self, value: Tensor) -> bool:
        return self.can_follow(value) and (tf.is_symbolic_tensor(value) or _needs_gradient(value))

    def must_see(self, value: Tensor) -> bool:
        return self.can_follow(value) and (
            isinstance(value, tf.Variable)
            or not tf.executing_eagerly()
            or record.could_possibly_record()
        )

    def convert(self, given: Sequence[Tensor], parameters: Sequence[Parameter]) -> list[Tensor]:
        return [calls.convert(x, each, given) for x, each in zip(given, parameters, strict=True)]

    def run(
        self,
        plan: Plan,
        operands: Sequence[Tensor],
        given: Sequence[Tensor],
        parameters: Sequence[Parameter],
    ) -> Sequence[Tensor]:
        return calls.run_plan(plan, operands, given)

    def apply(self, op: OpDef, options: Options, given: Sequence[Tensor]) -> Sequence[Tensor]:
        if not isinstance(given[0], tf.Variable):
            return super().apply(op, options, given)
        if dict(options).get("use_locking", False):
            if not tf.executing_eagerly():
                raise TypeError("use_locking cannot hold a variable of a graph")
            return op.get_variant(options).run(given)
        names_rows = (op is GATHER and not options) or op.parameters[0].updated
        if names_rows and given[0].shape.rank:
            return calls.apply_to_rows(super().apply, op, options, given)
        return super().apply(op, options, given)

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
