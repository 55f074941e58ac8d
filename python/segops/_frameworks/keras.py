"""Keras, whose variables each hold an array of the framework that it runs on."""

from segops._core.framework import Framework
from segops._core.types import Tensor


class _Keras(Framework):
    name = "keras"
    wrapped = "_value"

    def load(self, value: Tensor) -> Tensor:
        return value.value if hasattr(value, "assign") else value


KERAS = _Keras()
