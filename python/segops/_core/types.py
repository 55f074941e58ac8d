"""Element types, and the forms in which data crosses into the extension."""

from collections.abc import Hashable
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NumPyArray = NDArray[Any]
# An array of any library, nested lists, or a number. Each framework knows its own kind.
Tensor = Any
# An element type, as NumPy or PyTorch spells it.
DType = object
# What an op has compiled in, such as an axis or a separator. Each op has its own keywords.
Option = Any
# None stands for any size.
Shape = tuple[int | None, ...]
# More dimensions than any array has.
ALL = 99


class OutOfMemoryError(MemoryError, ValueError):
    """A result, or scratch memory, does not fit; often because a size is wrong."""

    __module__ = "segops"


class BadIdError(IndexError, RuntimeError, ValueError):
    """Where segops stands in for PyTorch, whose ops raise one or another of these."""


class Type(IntEnum):
    """`SegopsType`, under NumPy's names."""

    bool = 0
    int8 = 1
    int16 = 2
    int32 = 3
    int64 = 4
    index = 5
    uint8 = 6
    uint16 = 7
    uint32 = 8
    uint64 = 9
    float16 = 10
    bfloat16 = 11
    float32 = 12
    float64 = 13
    complex64 = 14
    complex128 = 15
    string = 16

    @property
    def mlir(self) -> str:
        special = {"bool": "i1", "index": "index", "string": "!segops.string"}
        special |= {"complex64": "complex<f32>", "complex128": "complex<f64>"}
        return special.get(self.name) or self.name.replace("int", "i").replace("float", "f")

    @property
    def bits(self) -> int:
        return 16 if self is Type.bfloat16 else 8 * self.dtype.itemsize

    @property
    def dtype(self) -> np.dtype[Any]:
        if self is not Type.bfloat16:
            return np.dtype("int64" if self is Type.index else self.name)
        try:
            import ml_dtypes
        except ImportError:
            raise TypeError("a NumPy array of bfloat16 needs the ml_dtypes package") from None
        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return dtype


@cache
def find_type(dtype: Hashable) -> Type | None:
    """For a dtype of any library."""
    return Type.__members__.get(str(getattr(dtype, "name", dtype)).rpartition(".")[2])


INTEGERS = tuple(each for each in Type if "int" in each.name)
FLOATS = (Type.float16, Type.bfloat16, Type.float32, Type.float64)
COMPLEX = (Type.complex64, Type.complex128)
HALVES = (Type.float16, Type.bfloat16)


def format_type(element: int, shape: Shape) -> str:
    sizes = ["?" if size is None else str(size) for size in shape]
    return "tensor<" + "x".join([*sizes, Type(element).mlir]) + ">"


class Block(NamedTuple):
    """A result that lies `offset` bytes into `memory`, which its own library has allocated."""

    type: int
    shape: tuple[int, ...]
    memory: Any
    offset: int


class Raw(NamedTuple):
    """What NumPy cannot describe: bfloat16 as its bits, or strings as bytes and offsets."""

    type: int
    shape: tuple[int, ...]
    data: NumPyArray
    offsets: NumPyArray | None = None
