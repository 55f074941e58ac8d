"""The extension.

An operand is an int, a dense NumPy array of native numbers, a `Raw`, or a DLPack capsule of a dense
array. A call returns None if one is anything else, or is an int or read-only where it cannot be.
 A result is a NumPy array or a `Raw`; or, given
a `stream` other than 0, a DLPack array on the GPU; or, if it is tied, its operand.
"""

from collections.abc import Callable, Sequence
from typing import Any

from segops._types import Array, Shape

version: str

class Function:
    @property
    def arguments(self) -> list[tuple[int, Shape, bool]]:
        """Each one's type, its shape, and whether it is tied."""
    @property
    def results(self) -> list[tuple[int, Shape, bool]]: ...
    def call(self, stream: int, *operands: object) -> tuple[Any, ...] | None: ...

class Dispatcher:
    """Keeps the function that `build` gives for some types and shapes, and a GPU or -1.

    `leading` says how many dimensions of each operand may have any size: a number, `~i` for the
    rank of operand `i`, or None for an int. The others are a row, whose shape is compiled in if it
    is small.
    """

    def __init__(
        self,
        build: Callable[[list[tuple[int, Shape]], int], Function],
        leading: Sequence[int | None],
    ) -> None: ...
    def call(self, stream: int, *operands: object) -> tuple[Any, ...] | None: ...

def compile(
    source: bytes,
    name: str,
    target: int,
    device: int,
    deterministic: bool,
    cache: bytes,
    has_source: bool,
    libraries: list[bytes],
    flags: set[str],
) -> dict[bytes, Function]: ...
def set_num_threads(count: int) -> None: ...
def pack_objects(strings: list[Any], is_text: bool) -> tuple[Array, Array]: ...
def pack_padded(rows: Array, data: Array, offsets: Array) -> None: ...
def unpack_objects(data: Array, offsets: Array, is_text: bool) -> list[Any]: ...
def unpack_padded(data: Array, offsets: Array, rows: Array) -> None: ...
