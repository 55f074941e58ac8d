"""Segment, scatter and sparse tensor ops, compiled for the CPU or a GPU as they are first used.

Arguments may be arrays of NumPy, PyTorch, JAX, CuPy or Arrow, or lists. Results are of the first
array's kind. Bad values raise ValueError, and bad types TypeError.
"""

from segops import _native
from segops._compile import Function, Module, compile, set_num_threads
from segops._jit import jit
from segops._ops import (
    gather,
    scatter_add,
    scatter_max,
    scatter_min,
    sparse_bincount,
    sparse_split,
    unsorted_segment_join,
    unsorted_segment_max,
    unsorted_segment_mean,
    unsorted_segment_min,
    unsorted_segment_prod,
    unsorted_segment_sqrt_n,
    unsorted_segment_sum,
)
from segops._tensorflow import from_tensorflow
from segops._types import OutOfMemoryError

__version__: str = _native.version

__all__ = [
    "Function",
    "Module",
    "OutOfMemoryError",
    "compile",
    "from_tensorflow",
    "gather",
    "jit",
    "scatter_add",
    "scatter_max",
    "scatter_min",
    "set_num_threads",
    "sparse_bincount",
    "sparse_split",
    "unsorted_segment_join",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_sqrt_n",
    "unsorted_segment_sum",
]
