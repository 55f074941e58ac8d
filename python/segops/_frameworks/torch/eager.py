"""Calls on ordinary tensors, which nothing is recording. Every step here is on the fast path."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from segops import _native
from segops._core.program import Program
from segops._core.types import Tensor
from segops._frameworks.torch import internals
from segops._frameworks.torch.arrays import HOST, adopt, get_gpu_environment
from segops._ops.record import Variant

Exported = tuple[list[Any], tuple[int, ...]]

_Tensor, _Parameter = torch.Tensor, torch.nn.Parameter
_to_dlpack, _from_numpy = internals.to_dlpack, torch.from_numpy
_is_grad_enabled, _is_recording = torch.is_grad_enabled, internals.is_recording

# PyTorch's threads spin after each op, so a second pool would wait for their cores.
if _pool := internals.find_thread_pool():
    _native.set_torch_threads(*_pool)


def is_plain(operands: Sequence[Tensor]) -> bool:
    """Whether a call may bypass PyTorch's dispatcher, since no mode or subclass would see it."""
    if _is_recording():
        return False
    for each in operands:
        cls = type(each)
        is_known = cls is _Tensor or cls is int or cls is _Parameter
        if not is_known and issubclass(cls, _Tensor | torch.SymInt | torch.SymFloat):
            return False
        if is_known and cls is not int and each.is_meta:
            return False
    return True


def find_needing_gradients(operands: Sequence[object]) -> tuple[int, ...]:
    if not _is_grad_enabled():
        return ()
    return tuple(
        [at for at, x in enumerate(operands) if isinstance(x, _Tensor) and x.requires_grad]
    )


def export(operands: Sequence[Tensor]) -> Exported | None:
    """In one pass, where the call runs and the operands as the extension takes them; and those
    that need gradients.

    None unless the call is plain, and has only integers and ordinary tensors on the CPU or a GPU.
    """
    if _is_recording():
        return None
    natives: list[Any] = [HOST]
    wanted: tuple[int, ...] = ()
    for each in operands:
        cls = type(each)
        if cls is _Tensor or cls is _Parameter:
            if not each.is_cpu:
                if not each.is_cuda:
                    return None
                natives[0] = get_gpu_environment()
            if each.is_conj() or each.is_neg():
                return None
            if each.requires_grad and _is_grad_enabled():
                wanted += (len(natives) - 1,)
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
    callee: Program | Variant, operands: Sequence[Tensor], natives: list[Any] | None = None
) -> Sequence[torch.Tensor]:
    """With no gradient. `natives` is what `export` gave, if that has been called."""
    if natives is None and (exported := export(operands)):
        natives = exported[0]
    results = None
    if natives is not None and not callee.takes_turns:
        compiled = callee.compiled
        results = (compiled.try_call if natives[0] is HOST else compiled.call)(*natives)
    if results is None:
        with torch.no_grad():
            return callee.run(operands)
    if callee.updated:
        # Only a scatter gets here, since a function that updates its arguments takes turns.
        if not operands[0].is_inference():
            torch.autograd.graph.increment_version(operands[0])
        return operands[:1]
    return [_from_numpy(x) if type(x) is np.ndarray else adopt(x) for x in results]
