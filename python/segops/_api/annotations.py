"""The types in the public functions' signatures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from segops._core.types import NumPyArray


class Array(Protocol):
    """An array of any library, or a column of a data frame."""

    def __len__(self) -> int: ...

    @property
    def shape(self) -> Sequence[int | None]: ...


class Column(Protocol):
    """An array of Arrow's."""

    def __arrow_c_array__(self, requested_schema: object = None) -> object: ...


class ChunkedColumn(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class SparseTensor(Protocol):
    """One of TensorFlow's, SciPy's or PyTorch's."""

    @property
    def shape(self) -> Sequence[int | None]: ...


if TYPE_CHECKING:
    from typing_extensions import TypeVar

    # Lists give NumPy's arrays.
    ArrayT = TypeVar("ArrayT", bound=Array | Column | ChunkedColumn, default=NumPyArray)
else:
    from typing import TypeVar

    ArrayT = TypeVar("ArrayT", bound=Array | Column | ChunkedColumn)

SparseT = TypeVar("SparseT", bound=SparseTensor)
Literal = Sequence[object] | complex
ArrayLike = Array | Column | ChunkedColumn | Literal
