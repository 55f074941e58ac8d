"""Columns of PyArrow, pandas, Polars and whatever else has Arrow's C data interface."""

import importlib
import importlib.util
import math
from functools import partial
from typing import Any

import numpy as np

from segops import _native
from segops._core import strings
from segops._core.types import Raw, Tensor, Type

_TEXT, _BINARY = ("u", "U", "vu"), ("z", "Z", "vz")


def is_column(value: object) -> bool:
    return hasattr(value, "__arrow_c_array__") or hasattr(value, "__arrow_c_stream__")


def _to_arrow(is_text: bool, is_small: bool, raw: Raw) -> Tensor:
    pa: Any = importlib.import_module("pyarrow")
    small, large = (pa.string(), pa.large_string()) if is_text else (pa.binary(), pa.large_binary())
    offsets = strings.get_offsets(raw)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(raw.data)]
    result = pa.Array.from_buffers(large, math.prod(raw.shape), buffers)
    if is_text:
        result.validate(full=True)
    if is_small and offsets[-1] < 2**31:
        result = result.cast(small)
    for size in reversed(raw.shape[1:]):
        result = pa.FixedSizeListArray.from_arrays(result, size)
    return result


def _refuse_nulls(count: int, name: str) -> None:
    if count:
        raise ValueError(f"{count} of the {name} are null")


def refuse_missing(value: Tensor, name: str) -> None:
    """For pandas. In a column of NumPy's floats NaN is a number, and in any other it is a null."""
    for column in [each for _, each in value.items()] if value.ndim == 2 else [value]:
        if hasattr(column, "isna") and not (
            isinstance(column.dtype, np.dtype) and column.dtype.kind != "O"
        ):
            _refuse_nulls(int(column.isna().sum()), f"elements of {name}")


def pack_column(value: Tensor, name: str, library: str) -> tuple[Raw, strings.Restore] | None:
    """The strings of a column, or None if it holds anything else. Either way, it refuses nulls."""
    if hasattr(value, "__arrow_c_array__"):
        column = _native.Column(*value.__arrow_c_array__())
    else:
        column = _native.Column(value.__arrow_c_stream__())
    is_text = column.value_format in _TEXT
    holds_strings = is_text or column.value_format in _BINARY
    _refuse_nulls(column.count_nulls(), "strings" if holds_strings else f"elements of {name}")
    if not holds_strings:
        return None
    data, offsets = column.pack_strings()
    raw = Raw(Type.string, (len(offsets) - 1,), data, np.require(offsets, np.int64, ["A"]))
    # The data frames give NumPy's arrays for strings, as they do for numbers.
    if library in ("pandas", "polars") or not importlib.util.find_spec("pyarrow"):
        return raw, partial(strings.to_objects, is_text=is_text)
    return raw, partial(_to_arrow, is_text, column.format in ("u", "z"))
