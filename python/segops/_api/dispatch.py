"""Where a call goes: into a trace, to a framework, or straight to the compiled function.

A framework's module is imported when it is first needed. `torch.compile` traces this file.
"""

import functools
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from segops._core.framework import ON_HOST, get_framework, load
from segops._core.types import Tensor
from segops._frameworks.recorder import find_recorder
from segops._ops.record import OpDef, Options
from segops._tracing import trace
from segops._tracing.scope import active
from segops._tracing.symbols import holds_symbol

if TYPE_CHECKING:
    from segops._frameworks.torch.framework import Torch


def import_torch_framework() -> "Torch":
    from segops._frameworks.torch import framework

    return framework.TORCH


def import_dynamo() -> ModuleType:
    from segops._frameworks.torch import dynamo

    return dynamo


# An import statement takes a tenth of a small call, but Dynamo warns of a cache.
get_torch_framework = functools.cache(import_torch_framework)


def apply(
    op: OpDef, options: Options, *operands: Tensor, name: str | None = None
) -> Sequence[Tensor]:
    """The op's results."""
    if name is not None and not isinstance(name, str):
        raise TypeError(f"name must be a str, but is {type(name).__name__}")
    torch = sys.modules.get("torch")
    if torch is not None and torch.compiler.is_dynamo_compiling():
        if import_torch_framework().can_record(operands):
            return list(import_torch_framework().apply(op, options, operands))
        return list(torch.compiler.disable(apply)(op, options, *operands))

    results: Sequence[Tensor] | None = None
    is_tracing = active.get() is not None
    if type(operands[0]) is np.ndarray:
        results = op.get_variant(options).try_call(ON_HOST, *operands)
    elif torch is not None and not is_tracing:
        results = get_torch_framework().try_apply(op, options, operands)
    if results:
        return results

    if is_tracing and (
        holds_symbol(operands) or any(get_framework(each).can_follow(each) for each in operands)
    ):
        return trace.apply(op, options, operands)
    dask = sys.modules.get("dask.array")
    if dask is not None and any(isinstance(each, dask.Array) for each in operands):
        from segops._frameworks import dask as chunked

        return chunked.apply(op, options, operands)
    first, updates = operands[0], op.parameters[0].updated
    first = get_framework(first).load_to_update(first) if updates else load(first)
    loaded = [first, *map(load, operands[1:])]
    recorder = find_recorder(loaded, updates)
    if recorder is None:
        return op.get_variant(options).run(loaded)
    with nullcontext() if name is None else recorder.name_ops(name):
        return list(recorder.apply(op, options, loaded))
