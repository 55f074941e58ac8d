"""Any library of the array API, and CuPy."""

import functools
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from segops import _native
from segops._core.arrays import Operand, Parameter, refuse_overlap
from segops._core.framework import NUMPY, Framework, get_package
from segops._core.types import Tensor, Type

# DLPack's kinds of device for the memory of a GPU, plain or managed.
_CUDA = 2, 13
# The handle of CUDA's legacy default stream, which DLPack uses too.
DEFAULT_STREAM = 1


class DLPack(Framework):
    name = "__dlpack__"

    def get_stream(self, array: Tensor) -> int:
        return DEFAULT_STREAM if array.__dlpack_device__()[0] in _CUDA else 0

    def get_capsule(self, array: Tensor, stream: int) -> object:
        """Its library makes the array ready on `stream`."""
        options = {"stream": stream} if self.get_stream(array) else {}
        try:
            return array.__dlpack__(**options, max_version=(1, 0))
        except TypeError:
            # The standard asks for this, since a library may be older than that keyword.
            return array.__dlpack__(**options)

    def export(self, value: Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
        name = parameter.name
        if not self.get_stream(value):
            array = np.from_dlpack(value)
            # A producer need not say that it copies, but two copies cannot have one address.
            if (
                parameter.updated
                and array.size
                and not np.may_share_memory(array, np.from_dlpack(value))
            ):
                raise ValueError(f"{name} is updated in place, but its library hands out a copy")
            return NUMPY.export(array, parameter, stream, spaced)
        if getattr(getattr(value, "flags", None), "c_contiguous", True):
            return Operand(self.get_capsule(value, stream))
        dense = value.copy(order="C")
        operand = Operand(self.get_capsule(dense, stream), is_copy=True)
        if parameter.updated:
            refuse_overlap(name, value.shape, value.strides, value.dtype.itemsize)
            operand.write_back = lambda: value.__setitem__(..., dense)
        return operand

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        find = getattr(like, "__array_namespace__", lambda: sys.modules[get_package(type(like))])
        result = NUMPY.adopt(result, like)
        return find().from_dlpack(result) if hasattr(find(), "from_dlpack") else result

    def read(self, array: Tensor) -> Tensor:
        """On the host."""
        return (
            np.from_dlpack(array, device="cpu") if self.get_stream(array) else np.from_dlpack(array)
        )

    def remember(self, array: Tensor) -> Tensor:
        return np.array(self.read(array))

    def is_same(self, array: Tensor, remembered: Tensor) -> bool:
        return NUMPY.is_same(self.read(array), remembered)


@functools.cache
def _bind_cupy(cupy: ModuleType) -> tuple[_native.DeviceLibrary, _native.Environment]:
    library = _native.CuPyLibrary(cupy.cuda.alloc, cupy.cuda.get_current_stream)
    return library, _native.Environment(library=library, may_defer=True)


class _CuPy(DLPack):
    name = "cupy"

    def get_stream(self, array: Tensor) -> int:
        stream = sys.modules["cupy"].cuda.get_current_stream(array.device.id)
        return int(stream.ptr) or DEFAULT_STREAM

    def get_device_library(self) -> _native.DeviceLibrary:
        return _bind_cupy(sys.modules["cupy"])[0]

    def export_plainly(self, values: Sequence[Tensor]) -> list[Any] | None:
        cupy = sys.modules["cupy"]
        if any(type(each) is not int and type(each) is not cupy.ndarray for each in values):
            return None
        # The call runs on CuPy's own stream, so nothing need be made ready on another.
        natives = [
            x if type(x) is int else x.__dlpack__(stream=-1, max_version=(1, 0)) for x in values
        ]
        return [_bind_cupy(cupy)[1], *natives]

    def get_extent(self, array: Tensor) -> tuple[int, int]:
        return array.data.mem.ptr, array.data.mem.size

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        dtype, memory = Type(result.type).dtype, result.memory + result.offset
        return sys.modules["cupy"].ndarray(result.shape, dtype, memory)

    def read(self, array: Tensor) -> Tensor:
        return array.get()


DLPACK, CUPY = DLPack(), _CuPy()
