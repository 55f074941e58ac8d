"""The little of CuPy that segops and its tests use, in the emulator's memory."""

import ctypes
import functools
import weakref
from contextlib import nullcontext
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from types import SimpleNamespace

import numpy as np

import segops
from segops._core.types import find_type, format_type
from segops._native import CuPyLibrary, Environment

DEFAULT_STREAM = 1
CUDA, MANAGED = 2, 13
READ_ONLY = 1


class _Tensor(ctypes.Structure):
    """DLPack's DLManagedTensorVersioned."""

    _fields_ = (
        *[("major", c_uint32), ("minor", c_uint32), ("context", c_void_p), ("deleter", c_void_p)],
        *[("flags", c_uint64), ("data", c_void_p), ("kind", c_int32), ("id", c_int32)],
        *[("rank", c_int32), ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16)],
        *[("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)), ("offset", c_uint64)],
    )


_NAME = b"dltensor_versioned"
_make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_open_capsule = ctypes.PYFUNCTYPE(POINTER(_Tensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@functools.cache
def _compile_copy(dtype, rank):
    tensor = format_type(find_type(dtype), (None,) * rank)
    text = f"func.func @main(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"
    return segops.compile(text, "cuda-emulated").main._native


class Memory:
    def __init__(self, block, offset=0):
        self.mem, self.ptr = block, block.ptr + offset

    def __add__(self, offset):
        return Memory(self.mem, self.ptr - self.mem.ptr + offset)


class _Block:
    def __init__(self, size):
        # Like a framework's, this allocator never waits: its blocks are made beforehand.
        self.ptr, self.size = _find_room(size), size
        sizes.append(size)
        live.add(self)


# The size of each allocation so far, and the blocks that are still held.
sizes, live = [], weakref.WeakSet()
_ARENA_BYTES = 64 << 20


@functools.cache
def _get_arena():
    zeros = np.zeros(_ARENA_BYTES, "u1")
    (array,) = _compile_copy(zeros.dtype, 1).call(Environment(DEFAULT_STREAM), zeros)
    return (
        array,
        _open_capsule(capsule := array.__dlpack__(max_version=(1, 0)), _NAME)[0].data,
        capsule,
    )


def _find_room(size):
    start = end = _get_arena()[1]
    for block in sorted(live, key=lambda each: each.ptr):
        if block.ptr - end >= size:
            break
        end = -(-(block.ptr + block.size) // 256) * 256
    if end + size > start + _ARENA_BYTES:
        raise MemoryError("the stand-in is full")
    return end


class _Device(nullcontext):
    id = 0


class ndarray:
    __module__ = "cupy"
    device, kind, dlpack_flags = _Device(), CUDA, 0

    def __init__(self, shape, dtype, memory):
        self.shape, self.dtype, self.data = tuple(shape), np.dtype(dtype), memory
        self._exports = []

    def __dlpack_device__(self):
        return self.kind, self.device.id

    def __dlpack__(self, stream=None, max_version=None):
        assert max_version == (1, 0)
        rank, size = len(self.shape), self.dtype.itemsize
        strides = [each // size for each in np.empty(self.shape, self.dtype).strides]
        layout = [(c_int64 * rank)(*each) for each in (self.shape, strides)]
        element = rank, "iuf".index(self.dtype.kind), 8 * size, 1
        place = self.dlpack_flags, self.data.ptr, self.kind, self.device.id
        self._exports.append(_Tensor(1, 0, None, None, *place, *element, *layout))
        return _make_capsule(ctypes.addressof(self._exports[-1]), _NAME, None)

    def get(self):
        copy = _compile_copy(self.dtype, len(self.shape))
        (own,) = copy.call(Environment(DEFAULT_STREAM), self.__dlpack__(max_version=(1, 0)))
        return copy.call(Environment(), own.__dlpack__())[0]


cuda = SimpleNamespace(
    alloc=lambda size: Memory(_Block(size)),
    get_current_stream=lambda device: SimpleNamespace(ptr=0),
)


def asarray(values):
    array = np.ascontiguousarray(values)
    where = Environment(DEFAULT_STREAM, CuPyLibrary(cuda.alloc, cuda.get_current_stream))
    (block,) = _compile_copy(array.dtype, array.ndim).call(where, array)
    return ndarray(array.shape, array.dtype, block.memory + block.offset)
