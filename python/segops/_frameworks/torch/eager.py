"""Calls on ordinary tensors, which nothing is recording. Every step here is on the fast path."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from segops import _native
from segops._core.arrays import TORCH
from segops._core.call import IN_TORCH
from segops._core.program import Program
from segops._ops.record import Variant

Exported = tuple[list[Any], tuple[int, ...]]

_Tensor, _Parameter = torch.Tensor, torch.nn.Parameter
_count_modes = torch._C._len_torch_dispatch_stack
_is_key_included = torch._C._dispatch_tls_is_dispatch_key_included
_PRE_DISPATCH = torch._C.DispatchKey.PreDispatch
_to_dlpack, _from_numpy = torch.utils.dlpack.to_dlpack, torch.from_numpy
_is_transformed = torch._C._are_functorch_transforms_active
_is_grad_enabled = torch.is_grad_enabled


def _share_threads() -> None:
    """PyTorch's threads spin after each op, so a second pool would wait for their cores."""
    library = ctypes.CDLL(torch._C.__file__)
    # These came with PyTorch 2.10.
    names = "torch_parallel_for", "torch_get_num_threads"
    if all(hasattr(library, name) for name in names):
        addresses = (ctypes.cast(getattr(library, name), ctypes.c_void_p) for name in names)
        _native.set_torch_threads(*(each.value or 0 for each in addresses))


_share_threads()


def _is_recording() -> bool:
    return bool(
        _count_modes()
        or _is_transformed()
        or forward_ad._current_level >= 0
        or _is_key_included(_PRE_DISPATCH)
    )


def is_plain(operands: Sequence[Any]) -> bool:
    """Whether a call may bypass PyTorch's dispatcher, since no mode or subclass would see it."""
    for each in operands:
        cls = type(each)
        is_known = cls is _Tensor or cls is int or cls is _Parameter
        if not is_known and issubclass(cls, _Tensor | torch.SymInt | torch.SymFloat):
            return False
    return not _is_recording()


def find_needing_gradients(operands: Sequence[Any]) -> tuple[int, ...]:
    if not _is_grad_enabled():
        return ()
    return tuple(
        [at for at, x in enumerate(operands) if isinstance(x, _Tensor) and x.requires_grad]
    )


def export(operands: Sequence[Any]) -> Exported | None:
    """In one pass, the operands as the extension takes them, and those that need gradients.

    None unless the call is plain, and has only integers and ordinary tensors on the CPU.
    """
    if _is_recording():
        return None
    natives: list[Any] = []
    wanted: tuple[int, ...] = ()
    for each in operands:
        cls = type(each)
        if cls is _Tensor or cls is _Parameter:
            if not each.is_cpu or each.is_conj() or each.is_neg():
                return None
            if each.requires_grad and _is_grad_enabled():
                wanted += (len(natives),)
            try:
                each = _to_dlpack(each)
            except (BufferError, RuntimeError):
                # It is sparse or quantized, say. The other path has the message for that.
                return None
        elif cls is not int:
            return None
        natives.append(each)
    return natives, wanted


def run(
    callee: Program | Variant, operands: Sequence[Any], natives: list[Any] | None = None
) -> Sequence[Any]:
    """With no gradient. `natives` is what `export` gave, if that has been called."""
    if natives is None and (exported := export(operands)):
        natives = exported[0]
    results = (
        None
        if natives is None or callee.takes_turns
        else callee.compiled.try_call(IN_TORCH, *natives)
    )
    if results is None:
        with torch.no_grad():
            return callee.run(operands)
    if callee.updated:
        # Only a scatter gets here, since a function that updates its arguments takes turns.
        if not operands[0].is_inference():
            torch.autograd.graph.increment_version(operands[0])
        return operands[:1]
    return [_from_numpy(x) if type(x) is np.ndarray else TORCH.adopt(x, None) for x in results]
