"""What segops asks of an array library, and which library an array belongs to."""

import functools
import itertools
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

import numpy as np

from segops import _native
from segops._core import arrays
from segops._core.arrays import Operand, Parameter
from segops._core.promotion import Promotion
from segops._core.types import Raw, Shape, Tensor, Type, find_type

ON_HOST = _native.Environment()


class Following(Protocol):
    """The arrays that a function reads from outside, while it is traced."""

    # Whether what is computed from such arrays alone should be computed at once, and not traced.
    is_eager: bool
    # By their ids.
    arrays: dict[int, Tensor]
    # The ids of those that only the trace has read. The others must be compared in each call.
    traced: set[int]

    def follow(self, array: Tensor) -> Tensor:
        """What stands for it in the trace, whose function takes it as an argument."""

    def note_eager_read(self, array: Tensor) -> None:
        """For one of `arrays`, before it is read or written outside the trace."""


class Framework(Promotion, Protocol):
    """One object for each library. The defaults are for NumPy, and whatever it can take."""

    name: str
    # Where a call on its arrays runs, unless they are on a GPU.
    host: _native.Environment = ON_HOST
    # If its arrays only wrap those of another library, the attribute that holds them.
    wrapped: str | None = None
    # The attributes that it reads of its objects, even while a tracer has replaced their methods.
    attributes: tuple[str, ...] = ()
    # Whether the size of a result may be an element of one of its arrays.
    has_dynamic_sizes: bool = False

    # Conversion

    def check(self, value: Tensor, name: str) -> None:
        """Refuses what NumPy would make an array of, but not one of its elements."""
        if isinstance(value, np.ndarray) and hasattr(value, "mask"):
            raise TypeError(f"{name} is a masked array; fill it first")

    def load(self, value: Tensor) -> Tensor:
        """An equal array that can be read again at no cost, perhaps of another library."""
        return value

    def load_to_update(self, value: Tensor) -> Tensor:
        """The same, for an array that is updated in place."""
        return self.load(value)

    def stack(self, items: Tensor) -> Tensor:
        """A nested list as one array, if it holds arrays whose gradients NumPy would lose."""
        return items

    def to_mlir(self, program: object) -> str | None:
        """The text of a program that the library has lowered; None for any other object."""
        return None

    def find_constant(self, value: object) -> object:
        """For an option: the number or the bytes in a tensor, if it is known. Otherwise `value`."""
        return value

    def get_stream(self, array: Tensor) -> int:
        """The stream that the caller works on, or 0 if the array is not on a GPU."""
        return 0

    def get_device(self, array: Tensor) -> str:
        """The kind of its device, where that matters to the rules for types."""
        return "cpu"

    def get_device_library(self) -> _native.DeviceLibrary | None:
        """Its streams and its allocator on a GPU, if it lends them."""
        return None

    def export_plainly(self, values: Sequence[object]) -> list[Any] | None:
        """For a short way: where a call runs, and then its operands. None if they need work."""
        return None

    def get_extent(self, array: Tensor) -> tuple[int, int]:
        """The address and the size of the memory that an update changes, or of a byte for it."""
        if not isinstance(array, np.ndarray):
            return id(array), 1
        begin, end = np.lib.array_utils.byte_bounds(array)
        return begin, end - begin

    def get_type(self, array: Tensor) -> Type | None:
        return find_type(array.dtype) if hasattr(array, "dtype") else None

    def describe(self, value: Tensor, name: str) -> tuple[int, Shape, Shape]:
        """Its type, the sizes that it has in every call, and those that it has in this one."""
        self.check(value, name)
        if isinstance(value, np.ndarray) and value.dtype.kind in "SUTO":
            return Type.string, value.shape, value.shape
        if hasattr(value, "shape") and (element := self.get_type(value)) is not None:
            return element, tuple(value.shape), tuple(value.shape)
        native: Tensor = self.export(value, Parameter(name), 0, True).native
        found = native.type if isinstance(native, Raw) else find_type(native.dtype) or 0
        return found, native.shape, native.shape

    def export(self, value: Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
        """For a call on `stream`. With `spaced`, rows that are dense may stay where they lie."""
        name, kind = parameter.name, type(value).__name__
        if parameter.updated and not isinstance(value, np.ndarray):
            raise TypeError(f"{name} is updated in place, which a {kind} cannot be")
        self.check(value, name)
        array = np.asarray(value)
        if array.dtype.kind == "O" and array.ndim == 0 and array.item() is value:
            raise TypeError(f"{name} must be an array, but is {kind}")
        return arrays.export_array(array, parameter, spaced)

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        """A result of numbers, as an array of this library."""
        return result.data.view(Type.bfloat16.dtype) if isinstance(result, Raw) else result

    def wants_same_bits(self) -> bool:
        """Whether the user has asked the library for the same bits on every run."""
        return False

    def is_recorded(self, value: Tensor) -> bool:
        """Whether it belongs to a transformation or a tape, and so to this call alone."""
        return False

    # Following what a traced function reads from outside

    def can_follow(self, value: object) -> bool:
        """Whether it is an array that becomes an argument of the trace, and not a constant."""
        return False

    def watch(self, following: Following) -> AbstractContextManager[None]:
        """The context in which a function is traced."""
        return nullcontext()

    def has_gradients(self) -> bool:
        """Whether what the traced function computes at this point should have a gradient."""
        return True

    def remember(self, array: Tensor) -> Tensor:
        """What `is_same` compares it with."""
        is_fixed = isinstance(array, np.ndarray) and not arrays.can_change(array)
        return array if is_fixed else np.array(array)

    def is_same(self, array: Tensor, remembered: Tensor) -> bool:
        if array is remembered:
            return not isinstance(array, np.ndarray) or not arrays.can_change(array)
        return arrays.have_same_bits(np.asarray(array), remembered)


class Immutable(Framework, Protocol):
    """A library whose arrays never change."""

    def remember(self, array: Tensor) -> Tensor:
        return array

    def is_same(self, array: Tensor, remembered: Tensor) -> bool:
        return array is remembered


def _sample_types(nested: Sequence[Any]) -> Iterable[object]:
    """An item of each type that a nested list holds."""
    samples, seen, level = dict[type, object](), set[int](), nested
    while level:
        samples |= (found := dict(zip(map(type, level), level, strict=True)))
        if list not in found and tuple not in found:
            break
        # A list may hold itself.
        inner = {id(x): x for x in level if type(x) in (list, tuple) and id(x) not in seen}
        seen.update(inner)
        level = list(itertools.chain.from_iterable(inner.values()))
    return samples.values()


class _NumPy(Framework):
    name = "numpy"

    def load(self, value: Tensor) -> Tensor:
        if type(value) in (list, tuple) and any(map(sys.modules.get, STACKING)):
            for owner in set(map(get_framework, _sample_types(value))):
                value = owner.stack(value)
        return value


NUMPY: Framework = _NumPy()

# Where each framework is defined, by a package of its library, or else by a method that its
# arrays have. The layer of the frameworks fills this, and none is imported before it is needed.
HOMES = {"numpy": f"{__name__}:NUMPY"}
# The packages whose frameworks matter even to a call that has none of their arrays.
HOOKED: list[str] = []
# The packages whose frameworks override `stack`. Looking for their arrays in a list takes longer
# than converting it, so that is done only once one of them is imported.
STACKING: list[str] = []
# The classes of arrays whose type and shape say all that a trace needs to know.
COMMON_ARRAYS: set[type] = {np.ndarray}
_known: dict[type, Framework] = {}


def get_package(cls: object) -> str:
    return str(getattr(cls, "__module__", "")).partition(".")[0]


def get_framework(value: object) -> Framework:
    cls = type(value)
    if cls not in _known:
        keys = [*map(get_package, cls.__mro__)]
        keys += [key for key in HOMES if key.startswith("__") and hasattr(cls, key)]
        _known[cls] = find_framework(next((key for key in keys if key in HOMES), "numpy"))
    return _known[cls]


@functools.cache
def find_framework(name: str) -> Framework:
    framework: Framework = pkgutil.resolve_name(HOMES[name])
    return framework


def list_imported_frameworks() -> Iterator[Framework]:
    return (find_framework(key) for key in HOOKED if sys.modules.get(key))


def load(value: Tensor) -> Tensor:
    return get_framework(value).load(value)
