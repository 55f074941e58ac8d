"""Where a call goes: into a trace, to Dask, to PyTorch, or straight to the compiled function.

A framework's module is imported when it is first needed. `torch.compile` traces this file.
"""

import functools
import sys
from collections.abc import Sequence
from types import ModuleType

import numpy as np

from segops._core.call import ON_HOST
from segops._core.types import Tensor
from segops._frameworks.recorders import find_recorder
from segops._ops.record import OpDef, Options
from segops._tracing import trace
from segops._tracing.scope import active
from segops._tracing.symbols import holds_symbol


def get_torch_calls() -> ModuleType:
    from segops._frameworks.torch import calls

    return calls


# An import statement takes a tenth of a small call, but Dynamo warns of a cache.
get_cached_torch_calls = functools.cache(get_torch_calls)


def apply(op: OpDef, options: Options, *operands: Tensor) -> Sequence[Tensor]:
    """The op's results."""
    torch = sys.modules.get("torch")
    if torch is not None and torch.compiler.is_dynamo_compiling():
        if get_torch_calls().can_record(operands):
            return list(get_torch_calls().apply(op, options, operands))
        return list(torch.compiler.disable(apply)(op, options, *operands))

    results: Sequence[Tensor] | None = None
    is_tracing = active.get() is not None
    if type(operands[0]) is np.ndarray:
        results = op.get_variant(options).try_call(ON_HOST, *operands)
    elif torch is not None and not is_tracing:
        results = get_cached_torch_calls().try_apply(op, options, operands)
    if results:
        return results

    has_tensor = torch is not None and any(isinstance(each, torch.Tensor) for each in operands)
    if is_tracing and (has_tensor or holds_symbol(operands)):
        return trace.apply(op, options, operands)
    if recorder := find_recorder(operands):
        return list(recorder.apply(op, options, operands))
    dask = sys.modules.get("dask.array")
    if dask is not None and any(isinstance(each, dask.Array) for each in operands):
        from segops._frameworks import dask as chunked

        return chunked.apply(op, options, operands)
    if has_tensor:
        return list(get_torch_calls().apply(op, options, operands))
    return op.get_variant(options).run(operands)
