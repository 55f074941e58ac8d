"""Strings of each kind, to and from bytes and offsets."""

import math
from collections.abc import Callable

import numpy as np

from segops import _native
from segops._core.types import NumPyArray, Raw, Tensor, Type

# Makes a result of the same kind as some argument.
Restore = Callable[[Raw], Tensor]


def get_offsets(raw: Raw) -> NumPyArray:
    assert raw.offsets is not None
    return raw.offsets


def to_objects(raw: Raw, is_text: bool = False) -> NumPyArray:
    objects = np.empty(math.prod(raw.shape), object)
    objects[:] = _native.unpack_objects(raw.data, get_offsets(raw), is_text)
    return objects.reshape(raw.shape)


def _refuse_last_nul(raw: Raw) -> None:
    offsets = get_offsets(raw)
    if (
        np.count_nonzero(raw.data) < raw.data.size
        and not raw.data[offsets[1:][offsets[1:] > offsets[:-1]] - 1].all()
    ):
        raise ValueError("a string ends in NUL, which NumPy's S and U would lose; pass objects")


def _to_padded(raw: Raw) -> NumPyArray:
    _refuse_last_nul(raw)
    width = int(np.diff(get_offsets(raw)).max(initial=1))
    rows = np.zeros((math.prod(raw.shape), width), np.uint8)
    _native.unpack_padded(raw.data, get_offsets(raw), rows)
    return rows.view(f"S{width}").reshape(raw.shape)


def _to_unicode(raw: Raw) -> NumPyArray:
    _refuse_last_nul(raw)
    return to_objects(raw, is_text=True).astype(str)


def pack_array(array: NumPyArray) -> tuple[Raw, Restore]:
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


def pack_lists(strings: object) -> tuple[Raw, Restore]:
    """For a string, or nested lists of them."""
    raw, restore = pack_array(np.array(strings, object))
    return raw, lambda result: restore(result).tolist()
