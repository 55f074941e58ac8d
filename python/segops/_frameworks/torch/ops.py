"""The two ops that every recorded call becomes. Saved exports hold them, so they never change.

`source` is a function `main` in public and upstream ops. Its arguments are `arguments`, with the
next of `numbers` in place of each None. `types`, `ranks` and `sizes` describe the results: the
types are `SegopsType`s, and a negative size depends on data and equals every other of its value.
`update` runs a function whose only results are `refs`, which stand at `positions` in `arguments`.
"""

from collections.abc import Callable, Sequence

import torch

from segops import _native
from segops._core.program import Program, get_program
from segops._core.types import Type, find_type
from segops._frameworks.torch import eager, internals
from segops._frameworks.torch.arrays import Converted, Size

_CALL = (
    "(str source, Tensor?[] arguments, SymInt[] numbers, int[] types, int[] ranks, SymInt[] sizes)"
    " -> Tensor[]"
)

library = torch.library.Library("segops", "FRAGMENT")
# The library of python/torch may have been loaded first, and then runs them on the CPU.
if _native.claim_torch_ops():
    library.define(f"call{_CALL}", tags=internals.TAGS)
    library.define(
        "update(str source, Tensor(a!)[] refs, int[] positions, Tensor?[] arguments,"
        " SymInt[] numbers) -> ()",
        tags=internals.TAGS,
    )
# This one is internal: only Inductor's cache holds it.
library.define(f"_padded_call{_CALL}", tags=internals.TAGS)

# Inductor assumes this of every result.
_ALIGNMENT = 16


def call(
    source: str,
    results: Sequence[tuple[int, int]],
    operands: Sequence[Converted],
    sizes: Sequence[Size],
) -> list[torch.Tensor]:
    """`operands` are tensors and integers. `torch.compile` traces this, and `update`."""
    arguments = [each if isinstance(each, torch.Tensor) else None for each in operands]
    numbers = [each for each in operands if not isinstance(each, torch.Tensor)]
    types, ranks = [each[0] for each in results], [each[1] for each in results]
    return torch.ops.segops.call.default(source, arguments, numbers, types, ranks, list(sizes))  # type: ignore[no-any-return]


def update(source: str, positions: Sequence[int], operands: Sequence[Converted]) -> None:
    arguments = [
        each if isinstance(each, torch.Tensor) and at not in positions else None
        for at, each in enumerate(operands)
    ]
    numbers = [each for each in operands if not isinstance(each, torch.Tensor)]
    refs = [operands[at] for at in positions]
    torch.ops.segops.update.default(source, refs, list(positions), arguments, numbers)


def get_first_tensor(arguments: Sequence[torch.Tensor | None]) -> torch.Tensor:
    """A call runs on its device."""
    return next(each for each in arguments if each is not None)


def _merge(arguments: Sequence[torch.Tensor | None], numbers: Sequence[Size]) -> list[Converted]:
    if sum(each is None for each in arguments) != len(numbers):
        raise ValueError("there must be one number for each argument that is None")
    remaining = iter(numbers)
    return [next(remaining) if each is None else each for each in arguments]


def unpack(
    source: str,
    arguments: Sequence[torch.Tensor | None],
    numbers: Sequence[Size],
    types: Sequence[int],
    ranks: Sequence[int],
) -> tuple[Program, list[Converted]]:
    """The function that `call` is given, and its operands."""
    is_number = tuple(each is None for each in arguments)
    program = get_program(source, is_number, tuple(zip(types, ranks, strict=True)))
    return program, _merge(arguments, numbers)


def run_call(
    source: str,
    arguments: Sequence[torch.Tensor | None],
    numbers: Sequence[int],
    types: Sequence[int],
    ranks: Sequence[int],
    _: Sequence[int],
) -> list[torch.Tensor]:
    results = eager.run(*unpack(source, arguments, numbers, types, ranks))
    return [each.clone() if each.data_ptr() % _ALIGNMENT else each for each in results]


def make_results(
    like: torch.Tensor, types: Sequence[int], ranks: Sequence[int], sizes: Sequence[Size]
) -> list[torch.Tensor]:
    """Blank tensors, as a call describes them."""
    remaining = iter(sizes)
    return [
        like.new_empty(
            [next(remaining) for _ in range(rank)], dtype=getattr(torch, Type(element).name)
        )
        for element, rank in zip(types, ranks, strict=True)
    ]


def _ensure_number(
    source: str, arguments: Sequence[object], numbers: Sequence[object]
) -> tuple[str, Sequence[object], Sequence[object]]:
    """The same call, with a last argument that is not read if it has no number."""
    if numbers:
        return source, arguments, numbers
    before, main, after = source.partition("@main(")
    after = after.replace(") -> ", ", %unread: index) -> ", 1)
    return before + main + after, [*arguments, None], [0]


def _fill_call(source: str, *lists: Sequence[object]) -> tuple[object, ...]:
    arguments, numbers, types, ranks, sizes = lists
    # A size beyond those of the results is not read.
    return *_ensure_number(source, arguments, numbers), types, ranks, sizes or [1]


def _fill_update(source: str, *lists: Sequence[object]) -> tuple[object, ...]:
    refs, positions, arguments, numbers = lists
    source, arguments, numbers = _ensure_number(source, arguments, numbers)
    return source, refs, positions, arguments, numbers


def _fake_call(
    _: str,
    arguments: Sequence[torch.Tensor | None],
    __: Sequence[int],
    types: Sequence[int],
    ranks: Sequence[int],
    sizes: Sequence[int],
) -> list[torch.Tensor]:
    own = torch.ops.segops
    internals.prepare_for_cpp_wrapper(own.call.default, own._padded_call.default, _fill_call)
    marks = dict.fromkeys(size for size in sizes if isinstance(size, int) and size < 0)
    unknown = {size: torch.library.get_ctx().new_dynamic_size() for size in marks}
    known = [unknown.get(size, size) if isinstance(size, int) else size for size in sizes]
    return make_results(get_first_tensor(arguments), types, ranks, known)


def _run_update(
    source: str,
    refs: Sequence[torch.Tensor],
    positions: Sequence[int],
    arguments: Sequence[torch.Tensor | None],
    numbers: Sequence[int],
) -> None:
    placed = dict(zip(positions, refs, strict=True))
    arguments = [placed.get(at, each) for at, each in enumerate(arguments)]
    is_number = tuple(each is None for each in arguments)
    results = tuple((find_type(each.dtype), each.ndim) for each in refs)
    program = get_program(source, is_number, results, tuple(positions))
    eager.run(program, _merge(arguments, numbers))


def _fake_update(*_: object) -> None:
    internals.prepare_for_cpp_wrapper(torch.ops.segops.update.default, fill_lists=_fill_update)


def _pad(function: Callable[..., list[torch.Tensor]]) -> Callable[..., list[torch.Tensor]]:
    return lambda *given: [*function(*given), get_first_tensor(given[1]).new_empty(0)]


def implement(
    name: str, run: Callable[..., object], fake: Callable[..., object]
) -> Callable[..., torch.Tensor]:
    """Returns the op, which `library` has defined."""
    library.impl(name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"segops::{name}", fake, lib=library)
    return getattr(torch.ops.segops, name).default  # type: ignore[no-any-return]


implement("_padded_call", _pad(run_call), _pad(_fake_call))
implement("call", run_call, _fake_call)
implement("update", _run_update, _fake_update)
