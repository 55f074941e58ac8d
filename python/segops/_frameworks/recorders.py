"""Whether JAX or TensorFlow must see a call. Neither is imported here."""

import importlib
import sys
from collections.abc import Sequence
from types import ModuleType

from segops._core.arrays import is_recorded_by_tensorflow, is_variable


def find_recorder(operands: Sequence[object]) -> ModuleType | None:
    """A module with `apply`, for an op, and `run_plan`, for a jitted function."""
    jax = sys.modules.get("jax")
    if jax is not None and any(isinstance(each, jax.core.Tracer) for each in operands):
        return importlib.import_module("segops._frameworks.jax")
    if "tensorflow" in sys.modules and any(
        is_variable(each) or is_recorded_by_tensorflow(each) for each in operands
    ):
        return importlib.import_module("segops._frameworks.tensorflow_calls")
    return None


def hide_from_autograph(*entries: object) -> None:
    """`tf.function` would rewrite these functions or classes, and all of segops that they call."""
    for entry in entries:
        entry.autograph_info__ = None  # type: ignore[attr-defined]
