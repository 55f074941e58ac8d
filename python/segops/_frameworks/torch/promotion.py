"""PyTorch's rules for types."""

from collections.abc import Hashable, Sequence
from functools import reduce

import torch

from segops._core.promotion import Promotion, Signature, Typed, resolve_as_numpy
from segops._core.types import FLOATS, HALVES, INTEGERS, DType, Type
from segops._frameworks.torch.arrays import DTYPES, ELEMENTS

# These give the type that they get, where NumPy's give another or refuse.
_KEEP_TYPE = "absolute", "ceil", "floor", "heaviside", "power", "rint", "sign", "trunc"


def _get_default() -> Type:
    return Type(ELEMENTS[torch.get_default_dtype()])


def _get_category(element: Type) -> int:
    return 0 if element is Type.bool else 1 if element in INTEGERS else 2


def _join(element: Type, other: Type) -> Type:
    return Type(ELEMENTS[torch.promote_types(DTYPES[element], DTYPES[other])])


class TorchPromotion(Promotion):
    def promote(self, operands: Sequence[Typed]) -> Typed:
        """Tensors of rank 0 count only if they are of a higher category, and numbers after them."""
        numbers = [Type.bool, Type.int64, _get_default()]
        groups = (
            [x.element for x in operands if x.rank and not x.is_weak],
            [x.element for x in operands if not x.rank and not x.is_weak],
            [numbers[_get_category(x.element)] for x in operands if x.is_weak],
        )
        result, *others = (reduce(_join, group) for group in groups if group)
        for other in others:
            result = other if _get_category(other) > _get_category(result) else result
        return Typed(result)

    def resolve(self, name: str, operands: Sequence[Typed]) -> Signature:
        """Halves are computed in float32, so a number keeps its precision."""
        common = result = self.promote(operands).element
        if name not in _KEEP_TYPE:
            result = resolve_as_numpy(name, [Typed(common)] * len(operands)).result
        if result is Type.bool:
            return Signature([common] * len(operands), result)
        if name == "float_power":
            result = Type.float64
        elif common not in FLOATS and (result in FLOATS or name == "reciprocal"):
            result = _get_default()
        elif common is Type.bool:
            result = Type.int64
        return Signature([Type.float32 if result in HALVES else result] * len(operands), result)

    def get_total_type(self, element: Type) -> Type:
        return element if _get_category(element) == 2 else Type.int64

    def get_mean_type(self, element: Type) -> Type:
        return element if element in FLOATS else _get_default()

    def spell_type(self, element: Type) -> DType:
        return DTYPES[element]

    def get_mode(self, device: str) -> Hashable:
        is_cast = device != "meta" and torch.is_autocast_enabled(device)
        return torch.get_default_dtype(), is_cast and (device, torch.get_autocast_dtype(device))
