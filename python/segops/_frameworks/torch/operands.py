"""Operands as tensors and integers, whose sizes may be symbolic. `torch.compile` traces this."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch

from segops._core.arrays import Parameter
from segops._core.call import convert_literal, is_literal, to_index
from segops._core.framework import get_framework
from segops._core.sizes import OPERATORS
from segops._core.types import Raw, Shape, Tensor, Type
from segops._frameworks.torch import internals
from segops._frameworks.torch.arrays import Converted, Size

# These add no guards.
SYMBOLIC = {**OPERATORS, "minimum": torch.sym_min, "maximum": torch.sym_max}


def _find_static(size: Size) -> int | None:
    if not torch.compiler.is_dynamo_compiling() and type(size) is int:
        return size
    is_static = torch.fx.experimental.symbolic_shapes.has_static_value(size)
    return internals.find_example(size) if is_static else None


def get_static_shape(tensor: torch.Tensor) -> Shape:
    return tuple([_find_static(size) for size in tensor.shape])


def to_number(value: object, name: str) -> Size:
    if torch.compiler.is_dynamo_compiling() and isinstance(value, (np.ndarray, np.generic)):
        value = torch.as_tensor(value)
    if isinstance(value, torch.Tensor):
        if value.numel() != 1 or value.is_floating_point() or value.is_complex():
            raise TypeError(f"{name} must be an integer, but is a tensor of {value.dtype}")
        return cast(Size, value.item())
    if isinstance(value, torch.SymInt) or (torch.compiler.is_compiling() and type(value) is int):
        return value
    return to_index(value, name)


def _list_elements(literal: Tensor) -> list[float]:
    if not isinstance(literal, list | tuple | range):
        return [literal]
    return [element for each in literal for element in _list_elements(each)]


def _convert_symbolic_literal(
    literal: Tensor, name: str, dtype: torch.dtype | None, device: torch.device | None
) -> torch.Tensor:
    """`convert_literal`, in steps that `torch.compile` can follow."""
    elements = _list_elements(literal)
    is_complex = any(isinstance(each, complex) for each in elements)
    is_real = any(isinstance(each, float | torch.SymFloat) for each in elements)
    if dtype is None or (dtype == torch.float64 and is_complex):
        is_bool = bool(elements) and all(isinstance(each, bool) for each in elements)
        dtype = torch.float64 if is_real or not elements else torch.bool if is_bool else torch.int64
        dtype = torch.complex128 if is_complex else dtype
    if (is_complex and not dtype.is_complex) or (
        is_real and not (dtype.is_floating_point or dtype.is_complex)
    ):
        raise TypeError(
            f"{name} must hold {dtype}, but holds {'complex numbers' if is_complex else 'floats'}"
        )
    if (
        not dtype.is_floating_point
        and not dtype.is_complex
        and dtype not in (torch.bool, torch.int64)
    ):
        limits = torch.iinfo(dtype)
        if any(not limits.min <= each <= limits.max for each in elements):
            raise ValueError(f"{name} does not fit in {dtype}")
    if not isinstance(literal, list | tuple | range):
        number: float = literal
        return torch.ones((), dtype=dtype, device=device) * number
    return torch.tensor(literal, dtype=dtype, device=device)


def to_tensor(
    value: Tensor, parameter: Parameter, operands: Sequence[Tensor], device: torch.device | None
) -> torch.Tensor:
    """Other arrays are copied, since PyTorch could not tell if one changed meanwhile."""
    if isinstance(value, torch.Tensor):
        return value
    name = parameter.name
    if parameter.updated:
        raise ValueError(
            f"{name} is not a tensor, but another operand needs a gradient or is recorded"
        )
    is_symbolic = isinstance(value, torch.SymInt | torch.SymFloat)
    if is_symbolic or (torch.compiler.is_compiling() and is_literal(value)):
        dtype = None if parameter.literal is None else getattr(torch, parameter.literal.name)
        dtype = dtype if parameter.like is None else operands[parameter.like].dtype
        return _convert_symbolic_literal(value, name, dtype, device)
    if torch.compiler.is_dynamo_compiling():
        return torch.as_tensor(value, device=device)
    if is_literal(value):
        native = convert_literal(value, parameter, operands).native
    else:
        native = get_framework(value).export(value, parameter, 0, False).native
    if isinstance(native, Raw):
        if native.type == Type.string:
            raise TypeError(
                f"{name} holds strings, which a gradient or a recorded call cannot have"
            )
        return torch.tensor(native.data, device=device).view(torch.bfloat16)
    if isinstance(native, np.ndarray):
        return torch.tensor(native, device=device)
    return torch.utils.dlpack.from_dlpack(native).to(device, copy=True)


def _find_device(operands: Sequence[object], parameters: Sequence[Parameter]) -> torch.device:
    """That of the data, which is the first array; or else that of the next tensor."""
    arrays = [x for x, each in zip(operands, parameters, strict=True) if not each.is_scalar]
    tensors = [each for each in (*arrays, *operands) if isinstance(each, torch.Tensor)]
    is_blank = all(isinstance(each, torch.Tensor) and each.is_meta for each in arrays[:1])
    if not is_blank and any(each.is_meta for each in tensors):
        raise TypeError("a tensor is on meta, but the first array is not")
    return tensors[0].device


def convert(operands: Sequence[object], parameters: Sequence[Parameter]) -> list[Converted]:
    """Beside meta data, real ids become meta too, since a backward function may start with them."""
    device = _find_device(operands, parameters)
    converted = [
        to_number(value, each.name)
        if each.is_scalar
        else to_tensor(value, each, operands, torch.device("cpu") if each.is_shape else device)
        for value, each in zip(operands, parameters, strict=True)
    ]
    if device.type != "meta":
        return converted
    return [each.to(device) if isinstance(each, torch.Tensor) else each for each in converted]
