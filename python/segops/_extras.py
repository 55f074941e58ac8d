"""Handing a call to the PyTorch or the Dask integration. Each is imported when first needed.

`torch.compile` traces this, so it keeps to what that can follow.
"""

import sys
from types import ModuleType

from segops._types import Tensor


def find_extra(*operands: Tensor) -> ModuleType | None:
    """The module whose functions should take these operands, or None."""
    dask, torch = sys.modules.get("dask.array"), sys.modules.get("torch")
    if dask is not None and any(isinstance(each, dask.Array) for each in operands):
        import segops._dask

        return segops._dask
    if torch is not None and any(isinstance(each, torch.Tensor) for each in operands):
        import segops._torch

        if segops._torch.takes(operands):
            return segops._torch
    return None
