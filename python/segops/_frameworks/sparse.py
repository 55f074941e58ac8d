"""The sparse tensors of TensorFlow, SciPy and PyTorch, as indices, values and a shape."""

import sys

import numpy as np

from segops._core.framework import Framework
from segops._core.types import Tensor

ADVICE = (
    "pass its values as the data and its row numbers as the ids; only sparse_split and "
    "sparse_bincount take a sparse tensor whole"
)


class _SciPy(Framework):
    name = "scipy"

    def check(self, value: Tensor, name: str) -> None:
        if is_sparse(value):
            raise TypeError(f"{name} is a SciPy {type(value).__name__}; {ADVICE}")


SCIPY = _SciPy()


def _find_library(value: object) -> str | None:
    """`torch.compile` traces this."""
    torch, tf, scipy = [sys.modules.get(each) for each in ("torch", "tensorflow", "scipy.sparse")]
    if torch is not None and isinstance(value, torch.Tensor):
        return "torch" if value.is_sparse else None
    if scipy is not None and scipy.issparse(value):
        return "scipy"
    # TensorFlow may be half way through its import.
    return "tensorflow" if isinstance(value, getattr(tf, "SparseTensor", ())) else None


def is_sparse(value: object) -> bool:
    return type(value) is not np.ndarray and _find_library(value) is not None


def take_apart(tensor: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """To SciPy and PyTorch, entries at one place are a single one, their sum.

    If there are none such, the entries keep their order, so that weights still match them.
    """
    library = _find_library(tensor)
    if library == "tensorflow":
        return tensor.indices, tensor.values, tensor.dense_shape
    if library == "scipy":
        entries, merged = tensor.tocoo(), tensor.tocoo(copy=True)
        merged.sum_duplicates()
        entries = merged if merged.nnz < entries.nnz else entries
        return np.stack(entries.coords, 1, dtype=np.int64), entries.data, list(tensor.shape)
    if tensor.dense_dim():
        raise TypeError(
            "the values of a sparse tensor must be numbers, but it has dense dimensions"
        )
    merged = tensor.coalesce()
    # PyTorch differentiates only the values of a coalesced tensor.
    if tensor.requires_grad or merged._nnz() < tensor._nnz():
        return merged.indices().T, merged.values(), list(tensor.shape)
    return tensor._indices().T, tensor._values(), list(tensor.shape)


def assemble(like: Tensor, indices: Tensor, values: Tensor, shape: Tensor) -> Tensor:
    """A sparse tensor of the kind of `like`."""
    library = _find_library(like)
    if library == "tensorflow":
        return sys.modules[library].SparseTensor(indices, values, shape)
    if library == "scipy":
        entries = type(like.tocoo())((values, tuple(indices.T)), shape=tuple(shape))
        return entries.asformat(like.format)
    make = sys.modules["torch"].sparse_coo_tensor
    return make(indices.T, values, shape.tolist(), check_invariants=False)
