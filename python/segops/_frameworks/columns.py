"""Columns of PyArrow, pandas, Polars and whatever else has Arrow's C data interface."""

import importlib
import importlib.util
import math
from functools import partial

import numpy as np

from segops import _native
from segops._core import strings
from segops._core.arrays import Operand, Parameter, export_array
from segops._core.framework import NUMPY, Framework, Immutable, get_package
from segops._core.types import Raw, Tensor, Type

_TEXT, _BINARY = ("u", "U", "vu"), ("z", "Z", "vz")


def _to_arrow(is_text: bool, is_small: bool, raw: Raw) -> Tensor:
    pa = importlib.import_module("pyarrow")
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


def _has_pyarrow() -> bool:
    return importlib.util.find_spec("pyarrow") is not None


def _pack_strings(value: Tensor, name: str) -> tuple[Raw, _native.Column] | None:
    """None if the column holds anything else. Either way, it refuses nulls."""
    if hasattr(value, "__arrow_c_array__"):
        column = _native.Column(*value.__arrow_c_array__())
    else:
        column = _native.Column(value.__arrow_c_stream__())
    holds_strings = column.value_format in _TEXT + _BINARY
    _refuse_nulls(column.count_nulls(), "strings" if holds_strings else f"elements of {name}")
    if not holds_strings:
        return None
    data, offsets = column.pack_strings()
    raw = Raw(Type.string, (len(offsets) - 1,), data, np.require(offsets, np.int64, ["A"]))
    return raw, column


class _Polars(Framework):
    """It gives NumPy's arrays for strings, as it does for numbers."""

    name = "polars"

    def export(self, value: Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
        is_column = hasattr(value, "__arrow_c_array__") or hasattr(value, "__arrow_c_stream__")
        if is_column and not parameter.updated and (packed := _pack_strings(value, parameter.name)):
            is_text = packed[1].value_format in _TEXT
            return Operand(packed[0], partial(strings.to_objects, is_text=is_text))
        return super().export(value, parameter, stream, spaced)

    def get_type(self, array: Tensor) -> Type | None:
        """Only the elements can tell, since some may be null."""
        return None


class _Pandas(_Polars):
    name = "pandas"

    def export(self, value: Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
        """In a column of NumPy's floats NaN is a number, and in any other it is a null."""
        is_frame = getattr(value, "ndim", 1) == 2
        columns = [each for _, each in value.items()] if is_frame else [value]
        for column in filter(lambda each: hasattr(each, "isna"), columns):
            if not isinstance(column.dtype, np.dtype) or column.dtype.kind == "O":
                _refuse_nulls(int(column.isna().sum()), f"elements of {parameter.name}")
        if getattr(getattr(value, "dtype", None), "storage", "").startswith("pyarrow"):
            return super().export(value, parameter, stream, spaced)
        if is_frame and not parameter.updated and (array := np.asarray(value)).dtype.kind == "O":
            # Together, columns of pandas' own types give objects.
            value = np.stack(list(map(np.asarray, columns)), 1) if columns else array
        return NUMPY.export(value, parameter, stream, spaced)


class _Arrow(Immutable, _Polars):
    """PyArrow, and any other producer of the interface."""

    name = "pyarrow"

    def load(self, value: Tensor) -> Tensor:
        """A stream may be good for one reading only."""
        is_array = get_package(type(value)) == "pyarrow" and hasattr(value, "__array__")
        if is_array or not _has_pyarrow():
            return value
        pa = importlib.import_module("pyarrow")
        if hasattr(value, "__arrow_c_array__"):
            return pa.array(value)
        return pa.chunked_array(value) if hasattr(value, "__arrow_c_stream__") else value

    def export(self, value: Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
        if parameter.updated or not _has_pyarrow() or not hasattr(value, "null_count"):
            return super().export(value, parameter, stream, spaced)
        pa, compute = map(importlib.import_module, ["pyarrow", "pyarrow.compute"])
        name, shape = parameter.name, [len(value)]
        while True:
            if pa.types.is_run_end_encoded(value.type):
                value = compute.run_end_decode(value)
            if not pa.types.is_fixed_size_list(value.type):
                break
            _refuse_nulls(value.null_count, f"elements of {name}")
            shape.append(value.type.list_size)
            value = compute.list_flatten(value)
        if packed := _pack_strings(value, name):
            raw, column = packed
            restore = partial(_to_arrow, column.value_format in _TEXT, column.format in ("u", "z"))
            return Operand(raw._replace(shape=tuple(shape)), restore)
        if pa.types.is_struct(value.type):
            return export_array(
                np.stack(list(map(np.asarray, value.flatten())), 1), parameter, spaced
            )
        return export_array(np.asarray(value).reshape(shape), parameter, spaced)


ARROW, PANDAS, POLARS = _Arrow(), _Pandas(), _Polars()
