"""Keras, whose variables each hold an array of the framework that it runs on."""

import sys

import keras

from segops._core.framework import Framework, get_framework
from segops._core.types import Tensor, find_type

# The module has moved between releases.
_in_stateless_scope = sys.modules[keras.StatelessScope.__module__].in_stateless_scope


def _is_cast(variable: Tensor) -> bool:
    """Under mixed precision, what Keras gives for a variable is a converted copy."""
    if getattr(variable, "_value", None) is None or _in_stateless_scope():
        return False
    return find_type(variable._value.dtype) is not find_type(variable.dtype)


class _Keras(Framework):
    name = "keras"
    wrapped = "_value"

    def load(self, value: Tensor) -> Tensor:
        if _is_cast(value) and get_framework(value._value).name == "tensorflow":
            from segops._frameworks.tensorflow.variables import AutoCast

            return AutoCast(value._value, value.dtype)
        return value.value if hasattr(value, "assign") else value

    def load_to_update(self, value: Tensor) -> Tensor:
        is_copy = _is_cast(value) and get_framework(value._value).name != "tensorflow"
        return value._value if is_copy else self.load(value)


KERAS = _Keras()
