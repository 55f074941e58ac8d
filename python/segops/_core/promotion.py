"""The types of a traced function's results. By default they are NumPy's."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from segops._core.types import FLOATS, INTEGERS, DType, Type, find_type

COMPARISONS = "less", "less_equal", "greater", "greater_equal", "equal", "not_equal"


class Typed(NamedTuple):
    """What decides the part that an operand takes in promotion."""

    element: Type
    rank: int = 1
    # Whether it yields to the type of an array, as Python's numbers do.
    is_weak: bool = False


class Signature(NamedTuple):
    """A pointwise function casts each operand to its type, and what it computes to `result`."""

    types: Sequence[Type]
    result: Type
    is_weak: bool = False


def resolve_as_numpy(name: str, operands: Sequence[Typed]) -> Signature:
    """bfloat16 acts as float16 does, and the two together as float32."""
    given = [each.element for each in operands]
    half = Type.float16
    if Type.bfloat16 in given:
        half = Type.float32 if Type.float16 in given else Type.bfloat16
    has_array = any(not each.is_weak or each.element is Type.bool for each in operands)

    def spell(operand: Typed) -> DType:
        if operand.is_weak and has_array and operand.element is not Type.bool:
            return float if operand.element in FLOATS else int
        return (Type.float16 if operand.element is Type.bfloat16 else operand.element).dtype

    loop = getattr(np, name).resolve_dtypes((*map(spell, operands), None))
    *types, result = (half if each == np.float16 else Type(find_type(each) or 0) for each in loop)
    has_integer = any(each.is_weak and each.element in INTEGERS for each in operands)
    if name in COMPARISONS and has_integer and types[0] in INTEGERS:
        # The comparison with a Python integer is exact, even if that does not fit.
        types = [Type.uint64 if each is Type.uint64 else Type.int64 for each in given]
    return Signature(types, result)


class Promotion(Protocol):
    """A framework's rules for types."""

    def resolve(self, name: str, operands: Sequence[Typed]) -> Signature:
        """For the function that has this name among NumPy's ufuncs."""
        return resolve_as_numpy(name, operands)

    def promote(self, operands: Sequence[Typed]) -> Typed:
        """The type in which all the operands meet."""
        first, *others = sorted(operands, key=lambda each: each.is_weak)
        for other in [first, *others]:
            first = Typed(resolve_as_numpy("maximum", [first, other]).result)
        return first

    def get_total_type(self, element: Type) -> Type:
        """That of a sum or a product of many elements."""
        if element is not Type.bool and element not in INTEGERS:
            return element
        return Type.uint64 if element.name.startswith("uint") else Type.int64

    def get_mean_type(self, element: Type) -> Type:
        return element if element in FLOATS else Type.float64

    def narrow(self, element: Type) -> Type:
        """The type that a program gets if it asks for `element`."""
        return element

    def spell_type(self, element: Type) -> DType:
        return element.dtype

    def get_mode(self, device: str) -> Hashable:
        """The settings on which these rules depend. Each value has traces of its own."""
        return None
