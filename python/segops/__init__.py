"""Segment, scatter and sparse tensor ops, compiled for the CPU or a GPU as they are first used.

Arguments may be arrays of NumPy, PyTorch, JAX, CuPy or Arrow, or lists. Results are of the first
array's kind. Bad values raise ValueError, and bad types TypeError.
"""

import sys

from segops import _native
from segops._api.grouping import Segments
from segops._api.indexing import gather, scatter_add, scatter_max, scatter_min, scatter_update
from segops._api.jit import jit
from segops._api.process import check_errors, defer_errors, release_memory, set_num_threads
from segops._api.products import segment_matmul
from segops._api.segments import (
    unsorted_segment_argmax,
    unsorted_segment_argmin,
    unsorted_segment_join,
    unsorted_segment_logsumexp,
    unsorted_segment_max,
    unsorted_segment_mean,
    unsorted_segment_min,
    unsorted_segment_prod,
    unsorted_segment_softmax,
    unsorted_segment_sqrt_n,
    unsorted_segment_sum,
    unsorted_segment_var,
)
from segops._api.sparse import sparse_bincount, sparse_split
from segops._core.compile import Function, Module, compile
from segops._core.types import OutOfMemoryError
from segops._frameworks import marks as _marks
from segops._frameworks.tensorflow.importing import from_tensorflow

if "torch" in sys.modules:
    from segops import torch as torch
if "tensorflow" in sys.modules:
    from segops import tensorflow as tensorflow

__version__: str = _native.version

__all__ = [
    "Function",
    "Module",
    "OutOfMemoryError",
    "Segments",
    "check_errors",
    "compile",
    "defer_errors",
    "from_tensorflow",
    "gather",
    "jit",
    "release_memory",
    "scatter_add",
    "scatter_max",
    "scatter_min",
    "scatter_update",
    "segment_matmul",
    "set_num_threads",
    "sparse_bincount",
    "sparse_split",
    "unsorted_segment_argmax",
    "unsorted_segment_argmin",
    "unsorted_segment_join",
    "unsorted_segment_logsumexp",
    "unsorted_segment_max",
    "unsorted_segment_mean",
    "unsorted_segment_min",
    "unsorted_segment_prod",
    "unsorted_segment_softmax",
    "unsorted_segment_sqrt_n",
    "unsorted_segment_sum",
    "unsorted_segment_var",
]

_marks.hide_from_autograph(*(globals()[name] for name in __all__))
