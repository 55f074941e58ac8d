"""Calling a backward function, for a framework whose forward calls save nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from segops._core.program import Program, get_program
from segops._core.types import Tensor, Type, find_type


def prepare_backward(
    program: Program,
    values: Sequence[Any],
    wanted: tuple[int, ...],
    gradients: Mapping[int, Tensor],
    get_size: Callable[[Tensor, int], Any],
) -> tuple[Program, list[Any]]:
    """The function that gives the gradients of the arguments `wanted`, and its operands.

    `values` are the program's arguments and then its results. `gradients` has some results'.
    """
    source, inputs = program.get_backward(wanted, tuple(gradients))
    known = [*values, *gradients.values()]
    are_numbers = [*program.is_number, *[False] * len(known)]
    is_number = tuple(dim is not None or are_numbers[at] for at, dim in inputs)
    results = tuple((Type(find_type(values[x].dtype) or 0), len(values[x].shape)) for x in wanted)
    operands = [known[at] if dim is None else get_size(known[at], dim) for at, dim in inputs]
    return get_program(source, is_number, results), operands
