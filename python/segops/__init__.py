"""Segment, scatter and sparse tensor ops, compiled for the CPU or a GPU as they are first used.

Arguments may be arrays of NumPy, PyTorch, JAX, CuPy or Arrow, or lists. Results are of the first
array's kind. Bad values raise ValueError, and bad types TypeError.
"""

from segops import _native
from segops._compile import Function, Module, compile, set_num_threads
from segops._ops import (
    scatter_min,
    sparse_bincount,
    sparse_split,
    unsorted_segment_join,
    unsorted_segment_sqrt_n,
)
from segops._types import OutOfMemoryError

__version__: str = _native.version

__all__ = [
    "Function",
    "Module",
    "OutOfMemoryError",
    "compile",
    "scatter_min",
    "set_num_threads",
    "sparse_bincount",
    "sparse_split",
    "unsorted_segment_join",
    "unsorted_segment_sqrt_n",
]
