"""The oldest releases of the frameworks that segops is tested with, as pyproject.toml has them."""

import functools
import sys

# TensorFlow needs no entry, since no release before 2.18 imports beside NumPy 2.
OLDEST = {"jax": ("JAX", (0, 6)), "torch": ("PyTorch", (2, 10))}


def get_release(library: str) -> tuple[int, ...]:
    """Of a library that has been imported. A build such as 2.10.0a0 counts as its release."""
    return tuple(map(int, sys.modules[library].__version__.split(".")[:2]))


@functools.cache
def describe_shortfall(library: str) -> str | None:
    """The end of an error message, if the library is too old."""
    name, (major, minor) = OLDEST[library]
    if get_release(library) >= (major, minor):
        return None
    found = sys.modules[library].__version__
    return f"needs {name} {major}.{minor} or later, but this is {name} {found}"


def require(library: str, feature: str) -> None:
    if shortfall := describe_shortfall(library):
        raise RuntimeError(f"{feature} {shortfall}")
