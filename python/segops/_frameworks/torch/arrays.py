"""Tensors to and from the extension."""

import functools
import math
from typing import TypeAlias

import torch

from segops import _native
from segops._core.arrays import Operand, Parameter, has_dense_rows, refuse_overlap
from segops._core.types import Block, NumPyArray, Raw, Type
from segops._frameworks import sparse
from segops._frameworks.dlpack import DEFAULT_STREAM
from segops._frameworks.torch import internals

# A size or another integer; and what a function takes, once its operands are converted.
Size: TypeAlias = int | torch.SymInt
Converted: TypeAlias = torch.Tensor | Size

HOST = _native.Environment(prefers_torch_threads=True)
DTYPES: dict[Type, torch.dtype] = {
    each: getattr(torch, each.name) for each in Type if each not in (Type.index, Type.string)
}
ELEMENTS = {dtype: int(each) for each, dtype in DTYPES.items()}


def get_element(tensor: torch.Tensor, name: str) -> int:
    """`torch.compile` traces this."""
    if tensor.layout != torch.strided:
        raise TypeError(f"{name} is a {tensor.layout} tensor on {tensor.device}; {sparse.ADVICE}")
    if tensor.dtype not in ELEMENTS:
        raise TypeError(f"{name} holds {tensor.dtype}, which segops does not have")
    return ELEMENTS[tensor.dtype]


def has_tangent(tensor: torch.Tensor) -> bool:
    return torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None


def get_stream(tensor: torch.Tensor) -> int:
    if not tensor.is_cuda:
        return 0
    return int(torch.cuda.current_stream(tensor.device).cuda_stream) or DEFAULT_STREAM


@functools.cache
def get_device_library() -> _native.DeviceLibrary:
    def retry(device: int, size: int) -> torch.Tensor:
        return torch.empty(size, dtype=torch.uint8, device=torch.device("cuda", device))

    return _native.TorchLibrary(*internals.find_device_api("cuda"), internals.steal_tensor, retry)


@functools.cache
def get_gpu_environment() -> _native.Environment:
    """For a call whose arrays are all PyTorch's."""
    return _native.Environment(library=get_device_library(), may_defer=True)


def _get_capsule(tensor: torch.Tensor, stream: int) -> object:
    """A call on another library's stream must first wait for PyTorch's."""
    if not stream or get_stream(tensor) in (0, stream):
        return internals.to_dlpack(tensor)
    with torch.cuda.device_of(tensor):
        return tensor.__dlpack__(stream=stream)


def export(tensor: torch.Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
    name = parameter.name
    get_element(tensor, name)
    if (tensor.requires_grad and torch.is_grad_enabled()) or has_tangent(tensor):
        raise ValueError(f"{name} needs a gradient, which this call cannot compute; detach it")
    if not (tensor.is_cpu or tensor.is_cuda):
        raise TypeError(f"{name} is a {tensor.layout} tensor on {tensor.device}")
    if parameter.updated:
        refuse_overlap(name, tensor.shape, tensor.stride(), 1)
    plain = tensor.detach()
    dense = plain.resolve_conj().resolve_neg()
    if not (spaced and dense.is_cpu and has_dense_rows(dense.shape, dense.stride(), 1)):
        dense = dense.contiguous()
    if internals.is_zero_tensor(dense):
        dense = torch.zeros(dense.shape, dtype=dense.dtype, device=dense.device)
    elif dense.data_ptr() % dense.dtype.to_real().itemsize:
        dense = dense.clone()

    def write_back() -> None:
        if dense is not plain:
            plain.copy_(dense)
        elif not tensor.is_inference():
            torch.autograd.graph.increment_version(tensor)

    capsule = _get_capsule(dense, stream)
    return Operand(capsule, None, write_back if parameter.updated else None, dense is not plain)


def adopt(result: NumPyArray | Block | Raw) -> torch.Tensor:
    if isinstance(result, Block):
        dtype = torch.int64 if result.type == Type.index else DTYPES[Type(result.type)]
        strides = [math.prod(result.shape[dim + 1 :]) for dim in range(len(result.shape))]
        storage, offset = result.memory.untyped_storage(), result.offset // dtype.itemsize
        blank: torch.Tensor = result.memory.new_empty(0, dtype=dtype)
        return blank.set_(storage, offset, result.shape, strides)
    if isinstance(result, Raw):
        return torch.from_numpy(result.data).view(torch.bfloat16)
    return torch.from_numpy(result)
