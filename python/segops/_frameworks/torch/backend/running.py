"""The op that runs a region. It is internal: only Inductor's cache holds it."""

from collections.abc import Callable, Sequence

import torch
from torch._inductor.codegen import custom_extern_kernel_codegen as codegen
from torch._inductor.ir import FallbackKernel
from torch._inductor.virtualized import V

from segops._core.types import BadIdError, OutOfMemoryError
from segops._frameworks.torch import eager, ops
from segops._frameworks.torch.operands import ELEMENTS

# The first three are as for `segops::call`, and the last two describe the result.
ops.library.define(
    "_region(str source, Tensor?[] arguments, SymInt[] numbers, SymInt[] sizes, ScalarType dtype)"
    " -> Tensor",
    tags=ops.TAGS,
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
        return eager.run(program, operands)[0]
    except OutOfMemoryError:
        raise
    except ValueError as error:
        raise BadIdError(*error.args) from None


def _fake(
    _: str,
    arguments: Sequence[torch.Tensor | None],
    __: object,
    sizes: Sequence[int],
    dtype: torch.dtype,
) -> torch.Tensor:
    return ops.get_first_tensor(arguments).new_empty(sizes, dtype=dtype)


def _write_call(node: FallbackKernel, write_line: Callable[[str], None]) -> None:
    """Inductor's code calls `run` itself. The dispatcher would take as long as a small region."""
    V.graph.wrapper_code.add_import_once(f"from {__name__} import run as run_segops_region")
    write_line(f"{node.get_name()} = run_segops_region({', '.join(node.codegen_args())})")


ops.library.impl("_region", run, "CompositeExplicitAutograd")
torch.library.register_fake("segops::_region", _fake, lib=ops.library)
RUN = torch.ops.segops._region.default
codegen.CUSTOM_EXTERN_KERNEL_CODEGEN[f"torch.ops.{RUN}"] = codegen.CustomCodegen(_write_call)
