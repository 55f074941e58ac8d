"""Marks for the frameworks that trace Python code. They need no import of those."""

from collections.abc import Callable
from typing import Any


def mark_constant(function: Callable[..., object]) -> Callable[..., Any]:
    """`torch.compiler.assume_constant_result`."""
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


def hide_from_autograph(*entries: object) -> None:
    """`tf.function` would rewrite these functions or classes, and all of segops that they call."""
    for entry in entries:
        entry.autograph_info__ = None  # type: ignore[attr-defined]
