"""The op that runs a region. It is internal: only Inductor's cache holds it."""

from collections.abc import Sequence

import torch

from segops._core.types import BadIdError, OutOfMemoryError
from segops._frameworks.torch import eager, internals, ops
from segops._frameworks.torch.arrays import ELEMENTS

# The first three are as for `segops::call`, and the last two describe the result.
ops.library.define(
    "_region(str source, Tensor?[] arguments, SymInt[] numbers, SymInt[] sizes, ScalarType dtype)"
    " -> Tensor",
    tags=internals.TAGS,
)


def run(
    source: str,
    arguments: Sequence[torch.Tensor | None],
    numbers: Sequence[int],
    sizes: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    program, operands = ops.unpack(source, arguments, numbers, [ELEMENTS[dtype]], [len(sizes)])
    try:
        result: torch.Tensor = eager.run(program, operands)[0]
    except OutOfMemoryError:
        raise
    except ValueError as error:
        raise BadIdError(*error.args) from None
    return result


def _fake(
    _: str,
    arguments: Sequence[torch.Tensor | None],
    __: object,
    sizes: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    internals.prepare_for_cpp_wrapper(RUN)
    return ops.get_first_tensor(arguments).new_empty(sizes, dtype=dtype)


ops.library.impl("_region", run, "CompositeExplicitAutograd")
torch.library.register_fake("segops::_region", _fake, lib=ops.library)
RUN = torch.ops.segops._region.default
# The dispatcher would take as long as a small region.
internals.call_directly(RUN, run)
