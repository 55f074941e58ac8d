"""Which variables the op can use where they lie, and what happens to the others."""

from collections.abc import Sequence

import tensorflow as tf
from tensorflow.python.distribute import values_util
from tensorflow.python.eager import record
from tensorflow.python.ops import resource_variable_ops

from segops._core.types import Tensor


class AutoCast(tf.__internal__.types.Tensor):
    """A variable that is read as other floats than it holds, as under mixed precision."""

    def __init__(self, variable: tf.Variable, dtype: str) -> None:
        self.variable, self._dtype = variable, tf.as_dtype(dtype)

    @property
    def dtype(self) -> tf.DType:
        return self._dtype

    @property
    def shape(self) -> tf.TensorShape:
        return self.variable.shape

    def __tf_tensor__(self, dtype: tf.DType = None, name: str | None = None) -> tf.Tensor:
        return tf.cast(self.variable, self._dtype, name)

    def assign(self, value: Tensor) -> None:
        self.variable.assign(tf.cast(value, self.variable.dtype))


def is_variable(value: object) -> bool:
    return isinstance(value, tf.Variable | AutoCast)


def get_stored(value: Tensor) -> tf.Variable:
    return value.variable if isinstance(value, AutoCast) else value


def _is_in_replica() -> bool:
    is_inside = tf.distribute.has_strategy() and not tf.distribute.in_cross_replica_context()
    return bool(is_inside and not values_util.is_saving_non_distributed())


def is_aggregated(variable: tf.Variable) -> bool:
    """Whether an update of it is now combined with those of the other replicas."""
    return (
        isinstance(variable, tf.distribute.DistributedValues)
        and variable.aggregation != tf.VariableAggregation.NONE
        and _is_in_replica()
    )


def _is_on_host(variable: tf.Variable) -> bool:
    return tf.DeviceSpec.from_string(variable.device).device_type in (None, "CPU")


def list_copies(variable: tf.Variable, is_updated: bool) -> Sequence[tf.Variable]:
    """The plain variables that the op must use for it; none if it cannot."""
    copies = [variable]
    if isinstance(variable, tf.distribute.DistributedValues):
        is_summed = variable.synchronization == tf.VariableSynchronization.ON_READ
        if is_summed or (is_updated and is_aggregated(variable)):
            return ()
        if is_updated and not _is_in_replica() and not values_util.is_saving_non_distributed():
            copies = list(variable.values)
        else:
            copies = [variable._get_on_device_or_primary()]
    is_plain = all(isinstance(x, resource_variable_ops.BaseResourceVariable) for x in copies)
    return copies if is_plain and all(map(_is_on_host, copies)) else ()


def open_handle(variable: tf.Variable, is_updated: bool) -> tuple[tf.Tensor, list[tf.Tensor]]:
    """Its handle, and what must run before the op does."""
    resource_variable_ops.variable_accessed(variable)
    if is_updated:
        return variable.handle, []
    # The first read of rows ends the sharing of a variable's buffer. The C API would do that under
    # a reader's lock, which is a race. TensorFlow's own gather takes the right one.
    nothing = tf.constant([], tf.int32)
    with record.stop_recording():
        blank = tf.raw_ops.ResourceGather(
            resource=variable.handle, indices=nothing, dtype=variable.dtype
        )
    return variable.handle, [blank]
