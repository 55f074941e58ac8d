"""A call whose arguments are not all plain NumPy arrays and ints."""

import operator
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from segops import _native
from segops._core import strings
from segops._core.arrays import Operand, Parameter, export_array, is_string
from segops._core.framework import NUMPY, get_framework, load
from segops._core.types import Tensor, Type, find_type


class Callee(Protocol):
    def call(self, where: _native.Environment, *operands: object) -> tuple[object, ...] | None: ...


def to_index(value: object, name: str) -> int:
    try:
        number = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        known = get_framework(value).find_constant(value)
        if known is value:
            raise TypeError(f"{name} must be an integer, but is {value!r}") from None
        return to_index(known, name)
    if not -(2**63) <= number < 2**63:
        raise ValueError(f"{name} is {number}, which does not fit in 64 bits")
    return number


def is_literal(value: object) -> bool:
    return type(value) in (list, tuple, range, bool, int, float, complex, str, bytes)


def convert_literal(value: object, parameter: Parameter, arguments: Sequence[object]) -> Operand:
    name, wanted = parameter.name, parameter.literal
    if parameter.like is not None and not is_literal(arguments[parameter.like]):
        wanted = get_framework(arguments[parameter.like]).get_type(arguments[parameter.like])
    if parameter.updated:
        raise TypeError(f"{name} is updated in place, which a {type(value).__name__} cannot be")
    first = value
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if wanted is Type.string or isinstance(first, str | bytes):
        return Operand(*strings.pack_lists(value))
    array = np.asarray(value)
    if wanted is None or (wanted is Type.float64 and array.dtype.kind == "c"):
        return export_array(array, parameter, False)
    # NumPy makes floats or objects of integers that it cannot hold.
    found = "f" if find_type(array.dtype) is Type.bfloat16 else array.dtype.kind
    if (
        is_literal(value)
        and found in "fO"
        and all(isinstance(each, int) for each in np.array(value, object).flat)
    ):
        found = "i"
    allowed = {"b": "b", "i": "biu", "u": "biu", "c": "biufc"}.get(wanted.dtype.kind, "biuf")
    if array.size and found not in allowed:
        raise TypeError(f"{name} must hold {wanted.name}, but holds {array.dtype}")
    try:
        with np.errstate(over="raise"):
            converted = np.asarray(value, wanted.dtype)
    except (OverflowError, FloatingPointError) as error:
        raise ValueError(f"{name} does not fit in {wanted.name}: {error}") from None
    # NumPy's own integers wrap around silently.
    may_wrap = array.dtype != wanted.dtype and {array.dtype.kind, wanted.dtype.kind} <= {"i", "u"}
    if may_wrap and (converted != array).any():
        raise ValueError(f"{name} does not fit in {wanted.name}")
    return export_array(converted, parameter, False)


def to_numpy(literal: object, parameter: Parameter, arguments: Sequence[object] = ()) -> Tensor:
    """A list or a number as the array that `parameter` takes it for. Strings stay as they are."""
    native = convert_literal(literal, parameter, arguments).native
    return literal if is_string(native) else NUMPY.adopt(native, None)


def _export(
    value: object, parameter: Parameter, arguments: Sequence[object], stream: int, spaced: bool
) -> Operand:
    if parameter.is_scalar:
        return Operand(to_index(value, parameter.name))
    if is_literal(value):
        return convert_literal(value, parameter, arguments)
    if value is None or isinstance(value, dict | set):
        raise TypeError(f"{parameter.name} must be an array, but is {type(value).__name__}")
    return get_framework(value).export(value, parameter, stream, spaced)


def _try_plainly(callee: Callee, arguments: Sequence[object]) -> tuple[Tensor, ...] | None:
    """A call on the arrays of one library, which all can be passed as they are."""
    framework = get_framework(next((each for each in arguments if type(each) is not int), None))
    natives = framework.export_plainly(arguments)
    results = None if natives is None else callee.call(*natives)
    if natives is None or results is None:
        return None
    originals = dict(zip(map(id, natives[1:]), arguments, strict=True))
    return tuple(
        [originals[id(x)] if id(x) in originals else framework.adopt(x, None) for x in results]
    )


def call(
    callee: Callee,
    parameters: Sequence[Parameter],
    arguments: Sequence[object],
    takes_turns: bool = False,
) -> tuple[Tensor, ...]:
    """Results are of the first array's kind, and strings of the first strings' kind."""
    if not takes_turns and (found := _try_plainly(callee, arguments)) is not None:
        return found
    pairs = [
        (value if each.updated else load(value), each)
        for value, each in zip(arguments, parameters, strict=True)
    ]
    arrays = [value for value, each in pairs if not (each.is_scalar or is_literal(value))]
    like = arrays[0] if arrays else None
    framework = get_framework(like)
    streams = [get_framework(array).get_stream(array) for array in arrays]
    stream = next(filter(None, streams), 0)
    if stream and not streams[0]:
        raise ValueError("the first array is on the CPU, but a later one is on a GPU")

    where = framework.host
    if stream:
        # Only a library that lends its allocator is known to work on this stream. Any other could
        # read a result before it is written, or reuse an argument's memory while it is read.
        library = framework.get_device_library()
        frameworks = {
            get_framework(array) for array, own in zip(arrays, streams, strict=True) if own
        }
        may_defer = library is not None and frameworks == {framework}
        where = _native.Environment(stream, library, may_defer=may_defer)
    spaced = not stream and sum(each.updated for each in parameters) < 2

    def export() -> list[Operand]:
        return [_export(value, each, arguments, stream, spaced) for value, each in pairs]

    def run(operands: list[Operand]) -> tuple[list[Operand], tuple[object, ...]]:
        if stream and any(each.restore for each in operands):
            raise ValueError("strings cannot be passed along with arrays on a GPU")
        results = callee.call(where, *(each.native for each in operands))
        if results is None:
            raise TypeError(
                "an array is not dense, or is of a type or on a device that segops lacks"
            )
        for each in operands:
            if each.write_back:
                each.write_back()
        return operands, results

    operands = export()
    if takes_turns and any(each.write_back and each.is_copy for each in operands):
        # The runtime would lock only the copy, which must also be made anew under the lock.
        extents = [get_framework(value).get_extent(value) for value, each in pairs if each.updated]
        operands, results = _native.run_locked(extents, lambda: run(export()))
    else:
        operands, results = run(operands)

    originals = {id(each.native): value for each, value in zip(operands, arguments, strict=True)}
    restore = next((each.restore for each in operands if each.restore), strings.to_objects)

    def finish(result: object) -> object:
        if id(result) in originals:
            return originals[id(result)]
        if is_string(result):
            return restore(result)
        return framework.adopt(result, like)

    return tuple(map(finish, results))
