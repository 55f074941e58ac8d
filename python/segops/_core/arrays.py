"""Arguments as the extension takes them, and NumPy's arrays, which every other kind can become."""

import mmap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeGuard

import numpy as np

from segops._core import strings
from segops._core.types import NumPyArray, Raw, Type, find_type


class Parameter(NamedTuple):
    name: str
    # What lists and Python's numbers become: this type, or that of argument number `like`, or
    # else whatever NumPy makes of them.
    literal: Type | None = None
    like: int | None = None
    # Whether it must be int64, which a framework may lack.
    is_wide: bool = False
    # Whether it is an `index`, for which any integer will do.
    is_scalar: bool = False
    updated: bool = False
    # Whether the host reads it, so that it should not be sent to a GPU.
    is_shape: bool = False


@dataclass(slots=True)
class Operand:
    """An argument, in a form that the extension takes."""

    native: object
    # Makes a result of the argument's kind, if it holds strings.
    restore: strings.Restore | None = None
    # Finishes an update in place.
    write_back: Callable[[], object] | None = None
    # Whether `native` is a copy.
    is_copy: bool = False


def is_string(native: object) -> TypeGuard[Raw]:
    return isinstance(native, Raw) and native.type == Type.string


def has_dense_rows(shape: Sequence[int], strides: Sequence[int], unit: int) -> bool:
    """Whether the extension takes a matrix where it lies. `strides` count an element as `unit`."""
    for size, stride in zip(shape[:0:-1], strides[:0:-1], strict=True):
        if size > 1 and stride != unit:
            return False
        unit *= size
    return len(shape) > 1 and strides[0] >= unit


def refuse_overlap(name: str, shape: Sequence[int], strides: Sequence[int], unit: int) -> None:
    """Of two elements at one address, only one would keep its update."""
    span = unit
    for stride, size in sorted(zip(map(abs, strides), shape, strict=True)):
        if size > 1 and stride < span and 0 not in shape:
            raise ValueError(f"{name} is updated in place, but its elements share memory")
        span += stride * (size - 1)


def export_array(array: NumPyArray, parameter: Parameter, spaced: bool) -> Operand:
    """With `spaced`, rows that are dense may stay where they lie."""
    name, element = parameter.name, find_type(array.dtype)
    if array.dtype.kind in "SUTO":
        return Operand(*strings.pack_array(array))
    if element is None:
        raise TypeError(f"{name} holds {array.dtype}, which segops does not have")
    if parameter.updated:
        if not array.flags.writeable:
            raise ValueError(f"{name} is updated in place, but is read-only")
        refuse_overlap(name, array.shape, array.strides, array.itemsize)

    native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    is_dense = array.flags.c_contiguous or (
        spaced
        and has_dense_rows(array.shape, array.strides, array.itemsize)
        and array.strides[0] % array.itemsize == 0
    )
    is_usable = is_dense and array.flags.aligned and native is array.dtype
    dense = array if is_usable else np.array(array, native, order="C")
    operand = Operand(dense, is_copy=dense is not array)
    if element is Type.bfloat16:
        operand.native = Raw(Type.bfloat16, dense.shape, dense.view(np.uint16))
    if parameter.updated and operand.is_copy:
        operand.write_back = lambda: np.copyto(array, dense)
    return operand


def can_change(array: NumPyArray) -> bool:
    """A read-only view still shows what is written to its base."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        if owner.flags.writeable:
            return True
        owner = owner.base
    return not (owner is None or isinstance(owner, bytes | mmap.mmap))


def have_same_bits(array: NumPyArray, other: NumPyArray) -> bool:
    if array.dtype != other.dtype or array.shape != other.shape:
        return False
    return (
        bool(np.array_equal(array, other))
        if array.dtype.hasobject
        else (array.tobytes() == other.tobytes())
    )
