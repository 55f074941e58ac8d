"""The extension.

An operand is an int, a NumPy array of native numbers, a `Raw`, or a DLPack capsule. An array is
dense, or is on the host and has dense rows. A call returns None if an operand is anything else, or
is an int or read-only where it cannot be. A result is a NumPy array or a `Raw`; or, on a
GPU, a `Block` of the environment's library or else a DLPack array on the GPU; or, if it is
tied, its operand.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from segops._core.types import NumPyArray, Shape

_T = TypeVar("_T")

version: str
LARGEST_STATIC_SIZE: int
XLA_HANDLER: object

class DeviceLibrary:
    """The streams and the allocator of an array library, for a GPU."""

class TorchLibrary(DeviceLibrary):
    """`functions` has the addresses of PyTorch's `aoti_torch_` functions `empty_strided`,
    `get_data_ptr`, `delete_tensor_object` and `get_current_cuda_stream`.

    `steal` makes a tensor of a capsule with a handle. `retry` takes a GPU and a number of bytes
    that could not be had, and raises PyTorch's error for that.
    """

    def __init__(
        self,
        functions: Sequence[int],
        byte_type: int,
        device_type: int,
        steal: Callable[[Any], object],
        retry: Callable[[int, int], object],
    ) -> None: ...

class CuPyLibrary(DeviceLibrary):
    def __init__(
        self, alloc: Callable[[int], object], get_current_stream: Callable[[int], object]
    ) -> None: ...

class Environment:
    """Where a call runs. `stream` is one of the operands' GPU, or 0.

    With a `library` and no stream, the call runs on that library's, and returns None unless its
    first array is on a GPU. PyTorch's threads are taken only if `set_num_threads` has not been
    given a count. Without `may_defer`, a call waits for its kernels even within `DeferErrors`.
    """

    def __init__(
        self,
        stream: int = 0,
        library: DeviceLibrary | None = None,
        prefers_torch_threads: bool = False,
        may_defer: bool = False,
    ) -> None: ...
    @property
    def is_on_gpu(self) -> bool: ...

class DeferErrors:
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

class Function:
    @property
    def arguments(self) -> list[tuple[int, Shape, bool]]:
        """Each one's type, its shape, and whether it is tied."""
    @property
    def results(self) -> list[tuple[int, Shape, bool]]: ...
    def call(self, where: Environment, *operands: object) -> tuple[Any, ...] | None: ...

class Dispatcher:
    """Keeps what `build` gives for the operands' types, those with spaced rows, and a GPU or -1.

    `leading` says for each operand how many of its first sizes `build` ignores: a number, `~i` for
    the rank of operand `i`, or None for an int. It must ignore sizes above `LARGEST_STATIC_SIZE`.
    """

    def __init__(
        self,
        build: Callable[[list[tuple[int, Shape]], list[int], int], Function],
        leading: Sequence[int | None],
    ) -> None: ...
    def call(self, where: Environment, *operands: object) -> tuple[Any, ...] | None: ...

class Column:
    """Takes the capsules of an Arrow array, or that of a stream."""

    def __init__(self, *capsules: object) -> None: ...
    @property
    def format(self) -> str: ...
    @property
    def value_format(self) -> str:
        """That of the dictionary, if there is one."""
    def count_nulls(self) -> int: ...
    def pack_strings(self) -> tuple[NumPyArray, NumPyArray]:
        """Bytes, and offsets of 32 or 64 bits. One chunk with offsets is not copied."""

def differentiate(source: str, options: str) -> str:
    """See lib/Compiler/Rewrites.h."""

def bind_variables(source: str, stored: Sequence[int]) -> str:
    """Likewise."""

def compile(
    source: bytes,
    name: str,
    target: int,
    device: int,
    deterministic: bool,
    has_source: bool,
    libraries: list[bytes],
    flags: set[str],
) -> dict[bytes, Function]: ...
def check_errors() -> None: ...
def release_memory() -> None: ...
def run_locked(extents: Sequence[tuple[int, int]], body: Callable[[], _T]) -> _T:
    """Holds the lock of `use_locking` on each address and size, for `body` and its calls."""

def claim_torch_ops() -> bool: ...
def set_num_threads(count: int) -> None: ...
def set_torch_threads(parallel_for: int, get_num_threads: int) -> None:
    """Takes the addresses of those two functions of PyTorch's stable C API."""

def register_for_xla(key: str, function: Function, numbers: list[int | None]) -> None:
    """For custom calls with that `key`. XLA passes the arguments whose number is None."""

def pack_objects(strings: list[Any], is_text: bool) -> tuple[NumPyArray, NumPyArray]: ...
def pack_padded(rows: NumPyArray, data: NumPyArray, offsets: NumPyArray) -> None: ...
def unpack_objects(data: NumPyArray, offsets: NumPyArray, is_text: bool) -> list[Any]: ...
def unpack_padded(data: NumPyArray, offsets: NumPyArray, rows: NumPyArray) -> None: ...
