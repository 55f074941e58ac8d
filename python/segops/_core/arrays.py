"""The array libraries. None is imported here: an array of one shows that it has been."""

import importlib
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from segops._core import columns, strings, versions
from segops._core.types import Block, NumPyArray, Raw, Tensor, Type, find_type

# DLPack's kinds of device for the memory of a GPU, plain or managed.
_CUDA = 2, 13
# The handle of CUDA's legacy default stream, which DLPack uses too.
_DEFAULT_STREAM = 1


# Takes a number of bytes, and gives a block of a GPU and its address.
Allocator = Callable[[int], tuple[object, int]]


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


def has_dense_rows(shape: Sequence[int], strides: Sequence[int], unit: int) -> bool:
    """Whether the extension takes a matrix where it lies. `strides` count an element as `unit`."""
    for size, stride in zip(shape[:0:-1], strides[:0:-1], strict=True):
        if size > 1 and stride != unit:
            return False
        unit *= size
    return len(shape) > 1 and strides[0] >= unit


_SPARSE_ADVICE = (
    "pass its values as the data and its row numbers as the ids; only sparse_split and "
    "sparse_bincount take a sparse tensor whole"
)
_ADVICE = {
    "SparseTensor": _SPARSE_ADVICE,
    "RaggedTensor": "pass its .values as the data and its .value_rowids() as the ids",
    "IndexedSlices": "pass its .values and its .indices",
}


def refuse_other_structures(value: object, name: str) -> None:
    """NumPy would make an array of these, but not one of their elements."""
    cls = type(value)
    if isinstance(getattr(value, "_meta", value), np.ndarray):
        if hasattr(getattr(value, "_meta", value), "mask"):
            raise TypeError(f"{name} is a masked array; fill it first")
    elif cls.__module__.startswith("scipy.sparse"):
        raise TypeError(f"{name} is a SciPy {cls.__name__}; {_SPARSE_ADVICE}")
    elif get_library(value) == "tensorflow" and cls.__name__ in _ADVICE:
        raise TypeError(f"{name} is a {cls.__name__}; {_ADVICE[cls.__name__]}")


def _read_column(value: Tensor, name: str) -> NumPyArray | Operand:
    """An operand for strings that Arrow describes, and otherwise an array."""
    library = get_library(value)
    if library == "pandas":
        columns.refuse_missing(value, name)
        storage = getattr(getattr(value, "dtype", None), "storage", "")
        if not storage.startswith("pyarrow") or not columns.is_column(value):
            return np.asarray(value)
    if columns.is_column(value):
        if packed := columns.pack_column(value, name, library):
            return Operand(*packed)
        if not hasattr(value, "__array__"):
            value = importlib.import_module("pyarrow").chunked_array(value)
    return np.asarray(value)


class Kind:
    """NumPy, and whatever it can take: lists, numbers, and the columns of data frames."""

    def get_stream(self, array: Tensor) -> int:
        """The stream that the caller works on, or 0 if the array is not on a GPU."""
        return 0

    def get_allocator(self, array: Tensor) -> Allocator | None:
        """That of the array's library, for its GPU and for the stream that the caller works on."""
        return None

    def get_extent(self, array: Tensor) -> tuple[int, int]:
        """The address and the size of the memory that an update changes, or of a byte for it."""
        if not isinstance(array, np.ndarray):
            return id(array), 1
        begin, end = np.lib.array_utils.byte_bounds(array)
        return begin, end - begin

    def get_type(self, array: Tensor) -> Type | None:
        return find_type(array.dtype) if hasattr(array, "dtype") else None

    def export(self, value: Tensor, name: str, updated: bool, stream: int, spaced: bool) -> Operand:
        """With `spaced`, rows that are dense may stay where they lie."""
        if updated and not isinstance(value, np.ndarray):
            raise TypeError(f"{name} is updated in place, which a {type(value).__name__} cannot be")
        refuse_other_structures(value, name)
        array = _read_column(value, name)
        if isinstance(array, Operand):
            return array
        if array.dtype.kind == "O" and array.ndim == 0 and array.item() is value:
            raise TypeError(f"{name} must be an array, but is {type(value).__name__}")
        if array.dtype.kind in "SUTO":
            return Operand(*strings.pack_array(array))
        if self.get_type(array) is None:
            raise TypeError(f"{name} holds {array.dtype}, which segops does not have")
        if updated and not array.flags.writeable:
            raise ValueError(f"{name} is updated in place, but is read-only")
        native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
        is_dense = array.flags.c_contiguous or (
            spaced
            and has_dense_rows(array.shape, array.strides, array.itemsize)
            and array.strides[0] % array.itemsize == 0
        )
        is_usable = is_dense and array.flags.aligned and native is array.dtype
        dense = array if is_usable else np.array(array, native, order="C")
        operand = Operand(dense, is_copy=dense is not array)
        if self.get_type(dense) is Type.bfloat16:
            operand.native = Raw(Type.bfloat16, dense.shape, dense.view(np.uint16))
        if updated and operand.is_copy:
            operand.write_back = lambda: np.copyto(array, dense)
        return operand

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        """A result of numbers, as this kind."""
        return result.data.view(Type.bfloat16.dtype) if isinstance(result, Raw) else result


class DLPack(Kind):
    """Any library of the array API."""

    def get_stream(self, array: Tensor) -> int:
        return _DEFAULT_STREAM if array.__dlpack_device__()[0] in _CUDA else 0

    def get_capsule(self, array: Tensor, stream: int) -> object:
        """Its library makes the array ready on `stream`."""
        options = {"stream": stream} if self.get_stream(array) else {}
        try:
            return array.__dlpack__(**options, max_version=(1, 0))
        except TypeError:
            # The standard asks for this, since a library may be older than that keyword.
            return array.__dlpack__(**options)

    def export(self, value: Tensor, name: str, updated: bool, stream: int, spaced: bool) -> Operand:
        if not self.get_stream(value):
            return NUMPY.export(np.from_dlpack(value), name, updated, stream, spaced)
        if getattr(getattr(value, "flags", None), "c_contiguous", True):
            return Operand(self.get_capsule(value, stream))
        dense = value.copy(order="C")
        write_back = (lambda: value.__setitem__(..., dense)) if updated else None
        return Operand(self.get_capsule(dense, stream), None, write_back, is_copy=True)

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        find = getattr(like, "__array_namespace__", lambda: sys.modules[get_library(like)])
        result = NUMPY.adopt(result, like)
        return find().from_dlpack(result) if hasattr(find(), "from_dlpack") else result


class CuPy(DLPack):
    def get_stream(self, array: Tensor) -> int:
        stream = sys.modules["cupy"].cuda.get_current_stream(array.device.id)
        return int(stream.ptr) or _DEFAULT_STREAM

    def get_allocator(self, array: Tensor) -> Allocator:
        def allocate(size: int) -> tuple[object, int]:
            with array.device:
                memory = sys.modules["cupy"].cuda.alloc(size)
            return memory, memory.ptr

        return allocate

    def get_extent(self, array: Tensor) -> tuple[int, int]:
        return array.data.mem.ptr, array.data.mem.size

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        dtype, memory = Type(result.type).dtype, result.memory + result.offset
        return sys.modules["cupy"].ndarray(result.shape, dtype, memory)


class Jax(DLPack):
    def export(self, value: Tensor, name: str, updated: bool, stream: int, spaced: bool) -> Operand:
        versions.require("jax", "a call of segops on JAX's arrays")
        if updated:
            raise TypeError(f"{name} is updated in place, but a JAX array is immutable")
        return Operand(self.get_capsule(value, stream))

    def get_stream(self, array: Tensor) -> int:
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError("a compiled module cannot be called in a JAX transformation")
        return super().get_stream(array)

    def enable_x64(self) -> AbstractContextManager[None]:
        home = "jax" if versions.get_release("jax") >= (0, 8) else "jax.experimental"
        context: AbstractContextManager[None] = importlib.import_module(home).enable_x64(True)
        return context

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        jax = sys.modules["jax"]
        if isinstance(result, np.ndarray | Raw):
            wide = NUMPY.adopt(result, like)
        else:
            # XLA would let go of memory that is not its own while it still reads it, so the result
            # is copied. `from_dlpack(copy=True)` would read the GPU's address on the host.
            with self.enable_x64():
                view = jax.dlpack.from_dlpack(result)
                wide = jax.numpy.array(view, copy=True).block_until_ready()
        narrow = jax.dtypes.canonicalize_dtype(wide.dtype)
        if narrow != wide.dtype:
            with self.enable_x64():
                if narrow.kind in "iu" and (wide.astype(narrow) != wide).any():
                    raise ValueError("a result needs 64 bits, but jax_enable_x64 is off")
                wide = wide.astype(narrow)
        return jax.device_put(wide, like.device)


def is_variable(value: object) -> bool:
    """Of TensorFlow's, or of Keras on it."""
    held = getattr(value, "_value", None) if get_library(value) == "keras" else value
    return get_kind(held) is _KINDS["tensorflow"] and hasattr(held, "assign")


def is_recorded_by_tensorflow(value: object) -> bool:
    """Whether it is a tensor or a variable, while a graph or a gradient tape may take note."""
    tf = sys.modules.get("tensorflow")
    if tf is None or not (is_variable(value) or isinstance(value, getattr(tf, "Tensor", ()))):
        return False
    tapes = sys.modules["tensorflow.python.eager.record"]
    return bool(not tf.executing_eagerly() or tapes.could_possibly_record())


def needs_gradient(value: Tensor) -> bool:
    """Backward, or forward."""
    if is_recorded_by_tensorflow(value):
        if is_variable(value):
            return bool(value.trainable)
        return bool(sys.modules["tensorflow.python.eager.record"].should_record_backprop([value]))
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return False
    return bool(value.requires_grad and torch.is_grad_enabled()) or has_tangent(value)


def has_tangent(tensor: Tensor) -> bool:
    return sys.modules["torch"].autograd.forward_ad.unpack_dual(tensor).tangent is not None


def refuse_gradient(value: Tensor, name: str) -> None:
    if needs_gradient(value):
        raise ValueError(f"{name} needs a gradient, which this call cannot compute; detach it")


class Torch(Kind):
    def get_stream(self, array: Tensor) -> int:
        if not array.is_cuda:
            return 0
        stream = sys.modules["torch"].cuda.current_stream(array.device)
        return int(stream.cuda_stream) or _DEFAULT_STREAM

    def get_allocator(self, array: Tensor) -> Allocator:
        torch, device = sys.modules["torch"], array.device

        def allocate(size: int) -> tuple[object, int]:
            storage = torch.UntypedStorage(size, device=device)
            return storage, storage.data_ptr()

        return allocate

    def get_extent(self, array: Tensor) -> tuple[int, int]:
        last = sum(
            (size - 1) * step for size, step in zip(array.shape, array.stride(), strict=True)
        )
        return array.data_ptr(), max(last + 1, 0) * array.element_size()

    def export(self, value: Tensor, name: str, updated: bool, stream: int, spaced: bool) -> Operand:
        torch = sys.modules["torch"]
        refuse_gradient(value, name)
        if value.layout != torch.strided or not (value.is_cpu or value.is_cuda):
            advice = "" if value.layout == torch.strided else f"; {_SPARSE_ADVICE}"
            raise TypeError(f"{name} is a {value.layout} tensor on {value.device}{advice}")
        if self.get_type(value) is None:
            raise TypeError(f"{name} holds {value.dtype}, which segops does not have")
        plain = value.detach()
        dense = plain.resolve_conj().resolve_neg()
        if not (spaced and dense.is_cpu and has_dense_rows(dense.shape, dense.stride(), 1)):
            dense = dense.contiguous()
        if updated and any(
            n > 1 and s == 0 for n, s in zip(value.shape, value.stride(), strict=True)
        ):
            raise ValueError(f"{name} is updated in place, but its elements share memory")

        def write_back() -> None:
            if dense is not plain:
                plain.copy_(dense)
            elif not value.is_inference():
                torch.autograd.graph.increment_version(value)

        capsule = self._get_capsule(dense, stream)
        return Operand(capsule, None, write_back if updated else None, dense is not plain)

    def _get_capsule(self, tensor: Tensor, stream: int) -> object:
        """A call on another library's stream must first wait for PyTorch's."""
        torch = sys.modules["torch"]
        if not stream or self.get_stream(tensor) in (0, stream):
            return torch.utils.dlpack.to_dlpack(tensor)
        with torch.cuda.device_of(tensor):
            return tensor.__dlpack__(stream=stream)

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        torch = sys.modules["torch"]
        if isinstance(result, Block):
            dtype = getattr(torch, "int64" if result.type == Type.index else Type(result.type).name)
            blank = torch.empty(0, dtype=dtype, device=result.memory.device)
            return blank.set_(result.memory, result.offset // dtype.itemsize, result.shape)
        if isinstance(result, Raw):
            return torch.from_numpy(result.data).view(torch.bfloat16)
        return torch.from_numpy(result)


def is_string(native: object) -> bool:
    return isinstance(native, Raw) and native.type == Type.string


def view_in_numpy(value: Tensor) -> NumPyArray:
    """For what TensorFlow holds or passes. Its own conversion fails for a single bfloat16."""
    if hasattr(value, "numpy") and value.shape.rank == 0:
        value = value.numpy()
    return np.asarray(value, object if type(value) is bytes else None)


class TensorFlow(Kind):
    """Through NumPy, and so on the CPU."""

    def export(self, value: Tensor, name: str, updated: bool, stream: int, spaced: bool) -> Operand:
        refuse_other_structures(value, name)
        if updated and not hasattr(value, "assign"):
            raise TypeError(f"{name} is updated in place, but a TensorFlow tensor is immutable")
        if not hasattr(value, "numpy"):
            raise TypeError(f"{name} is symbolic, but a compiled module cannot be in a graph")
        refuse_gradient(value, name)
        array = np.array(value.numpy()) if updated else view_in_numpy(value)
        if value.dtype.name == "string":
            raw, _ = strings.pack_array(np.array(value.numpy(), object))
            tf = sys.modules["tensorflow"]
            return Operand(raw, lambda result: tf.constant(strings.to_objects(result), tf.string))
        operand = super().export(array, name, updated, stream, spaced)
        if updated:
            operand.write_back, operand.is_copy = lambda: value.assign(array), True
        return operand

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        return sys.modules["tensorflow"].convert_to_tensor(super().adopt(result, like))


NUMPY = Kind()
JAX = Jax()
TORCH = Torch()
_DLPACK = DLPack()
_KINDS = {"torch": TORCH, "jax": JAX, "jaxlib": JAX, "tensorflow": TensorFlow(), "cupy": CuPy()}
_KINDS |= dict.fromkeys(["numpy", "pandas", "polars", "pyarrow"], NUMPY)
_known: dict[type, Kind] = {}


def get_library(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def get_kind(value: Tensor) -> Kind:
    cls: Any = type(value)
    if cls not in _known:
        libraries = (base.__module__.partition(".")[0] for base in cls.__mro__)
        fallback = _DLPACK if hasattr(cls, "__dlpack__") else NUMPY
        _known[cls] = next((_KINDS[name] for name in libraries if name in _KINDS), fallback)
    return _known[cls]
