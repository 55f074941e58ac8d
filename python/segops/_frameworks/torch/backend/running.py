"""The ops that run a region. They are internal: only Inductor's cache holds them."""

from collections.abc import Sequence

import torch

from segops._core.types import BadIdError, OutOfMemoryError
from segops._frameworks.torch import internals, ops
from segops._frameworks.torch.arrays import ELEMENTS

# The first three are as for `segops::call`, and the last two describe the result.
ops.library.define(
    "_region(str source, Tensor?[] arguments, SymInt[] numbers, SymInt[] sizes, ScalarType dtype)"
    " -> Tensor",
    tags=internals.TAGS,
)
# For two results or more. All is as for `segops::call`, but for the type of an error.
ops.library.define(
    "_phase(str source, Tensor?[] arguments, SymInt[] numbers, int[] types, int[] ranks,"
    " SymInt[] sizes) -> Tensor[]",
    tags=internals.TAGS,
)


class raising_as_pytorch:
    """A context in which bad data raises the classes that PyTorch's own ops do."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, ValueError) and not isinstance(error, OutOfMemoryError):
            raise BadIdError(*error.args) from None


def _run_phase(
    source: str,
    arguments: Sequence[torch.Tensor | None],
    numbers: Sequence[int],
    types: Sequence[int],
    ranks: Sequence[int],
    sizes: Sequence[int],
) -> list[torch.Tensor]:
    with raising_as_pytorch():
        return ops.run_call(source, arguments, numbers, types, ranks, sizes)


def run(
    source: str,
    arguments: Sequence[torch.Tensor | None],
    numbers: Sequence[int],
    sizes: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    return _run_phase(source, arguments, numbers, [ELEMENTS[dtype]], [len(sizes)], sizes)[0]


def _fake(
    _: str,
    arguments: Sequence[torch.Tensor | None],
    __: object,
    sizes: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    internals.prepare_for_cpp_wrapper(RUN)
    return ops.get_first_tensor(arguments).new_empty(sizes, dtype=dtype)


def _fake_phase(
    _: str,
    arguments: Sequence[torch.Tensor | None],
    __: object,
    types: Sequence[int],
    ranks: Sequence[int],
    sizes: Sequence[int],
) -> list[torch.Tensor]:
    internals.prepare_for_cpp_wrapper(RUN_PHASE)
    return ops.make_results(ops.get_first_tensor(arguments), types, ranks, sizes)


RUN = ops.implement("_region", run, _fake)
RUN_PHASE = ops.implement("_phase", _run_phase, _fake_phase)
# The dispatcher would take as long as a small region.
internals.call_directly(RUN, run)
