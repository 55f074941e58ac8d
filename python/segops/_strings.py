"""Strings of each kind, to and from bytes and offsets."""

import importlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from segops import _native
from segops._types import Array, Raw, Tensor, Type

# Makes a result of the same kind as some argument.
Restore = Callable[[Raw], Tensor]


def _offsets(raw: Raw) -> Array:
    assert raw.offsets is not None
    return raw.offsets


def to_objects(raw: Raw, is_text: bool = False) -> Array:
    objects = np.empty(math.prod(raw.shape), object)
    objects[:] = _native.unpack_objects(raw.data, _offsets(raw), is_text)
    return objects.reshape(raw.shape)


def _refuse_last_nul(raw: Raw) -> None:
    offsets = _offsets(raw)
    if (
        np.count_nonzero(raw.data) < raw.data.size
        and not raw.data[offsets[1:][offsets[1:] > offsets[:-1]] - 1].all()
    ):
        raise ValueError("a string ends in NUL, which NumPy's S and U would lose; pass objects")


def _to_padded(raw: Raw) -> Array:
    _refuse_last_nul(raw)
    width = int(np.diff(_offsets(raw)).max(initial=1))
    rows = np.zeros((math.prod(raw.shape), width), np.uint8)
    _native.unpack_padded(raw.data, _offsets(raw), rows)
    return rows.view(f"S{width}").reshape(raw.shape)


def _to_unicode(raw: Raw) -> Array:
    _refuse_last_nul(raw)
    return to_objects(raw, is_text=True).astype(str)


def pack_array(array: Array) -> tuple[Raw, Restore]:
    """For the dtypes S, U, StringDType and object."""
    kind, dtype = array.dtype.kind, array.dtype
    if kind == "S":
        rows = np.ascontiguousarray(array).reshape(-1, 1).view(np.uint8)
        data, offsets = np.empty(rows.size, np.uint8), np.empty(len(rows) + 1, np.int64)
        _native.pack_padded(rows, data, offsets)
        return Raw(Type.string, array.shape, data[: offsets[-1]], offsets), _to_padded
    strings = array.ravel().tolist()
    is_text = not (strings and isinstance(strings[0], bytes))
    raw = Raw(Type.string, array.shape, *_native.pack_objects(strings, is_text))
    if kind == "U":
        return raw, _to_unicode
    return raw, lambda result: to_objects(result, is_text).astype(dtype, copy=False)


def pack_lists(strings: Tensor) -> tuple[Raw, Restore]:
    """For a string, or nested lists of them."""
    raw, restore = pack_array(np.array(strings, object))
    return raw, lambda result: restore(result).tolist()


def is_arrow_strings(value: Tensor) -> bool:
    return "string" in str(value.type) or "binary" in str(value.type)


def pack_arrow(strings: Tensor) -> tuple[Raw, Restore]:
    """The bytes are not copied. Offsets of 32 bits are widened."""
    pa: Any = importlib.import_module("pyarrow")
    if strings.null_count:
        raise ValueError(f"{strings.null_count} of the strings are null")
    given = strings.type
    is_text = "string" in str(given)
    small, large = (pa.string(), pa.large_string()) if is_text else (pa.binary(), pa.large_binary())
    if pa.types.is_nested(given):
        raise TypeError(f"expected a flat Arrow array of strings, but found {given}")
    if isinstance(strings, pa.ChunkedArray):
        single = strings.num_chunks == 1
        strings = strings.chunk(0) if single else strings.cast(large).combine_chunks()
    if strings.type not in (small, large):
        strings = strings.cast(large)
    _, offsets, data = strings.buffers()
    ends = np.zeros(1, np.int64)
    if len(strings):
        ends = np.frombuffer(offsets, np.int32 if strings.type == small else np.int64)
        ends = np.require(ends[strings.offset :][: len(strings) + 1], np.int64, ["A"])

    def restore(raw: Raw) -> Tensor:
        buffers = [None, pa.py_buffer(_offsets(raw)), pa.py_buffer(raw.data)]
        result = pa.Array.from_buffers(large, math.prod(raw.shape), buffers)
        if is_text:
            result.validate(full=True)
        if given == small and _offsets(raw)[-1] < 2**31:
            result = result.cast(small)
        for size in reversed(raw.shape[1:]):
            result = pa.FixedSizeListArray.from_arrays(result, size)
        return result

    return Raw(Type.string, (len(strings),), np.frombuffer(data or b"", np.uint8), ends), restore
