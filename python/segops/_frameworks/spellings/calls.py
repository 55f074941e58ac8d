"""Finding a function by its name, and calling it."""

import inspect
from collections.abc import Callable

from segops._core.types import FLOATS
from segops._frameworks.spellings.common import Table
from segops._frameworks.spellings.numpy import NUMPY
from segops._tracing import pointwise, shapes
from segops._tracing.scope import refuse
from segops._tracing.symbols import (
    Symbol,
    get_value,
    lift,
)

_SYNONYMS = {"dim": "axis", "dims": "axes", "keepdim": "keepdims", "input": "x", "other": "y"}
_SYNONYMS |= {"a_min": "min", "a_max": "max", "ddof": "correction", "tensors": "arrays"}
# A trace has no devices or layouts, so these change nothing.
_IGNORED = ("device", "non_blocking", "memory_format", "_stacklevel")


def update(target: object, result: object) -> Symbol:
    """Gives `target` the elements of `result`, as `+=` does."""
    if not isinstance(target, Symbol) or target.owner != "trace":
        refuse("arithmetic in place, such as +=, on an argument or on an array from outside")
    own, found = target.value, get_value(result)
    if found.element in FLOATS and own.element not in FLOATS:
        raise TypeError(f"an array of {own.element.name} cannot take {found.element.name} in place")
    target.assign(shapes.broadcast_to(pointwise.cast(lift(result), own.element), own.sizes).value)
    return target


def find_function(table: Table, name: str) -> Callable[..., object] | None:
    """In PyTorch, a name that ends in `_` works in place."""
    if name in table or table is NUMPY or not name.endswith("_") or name[:-1] not in table:
        return table.get(name)
    function = table[name[:-1]]

    def in_place(*arguments: object, **keywords: object) -> Symbol:
        return update(arguments[0], function(*arguments, **keywords))

    in_place.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return in_place


def call(
    function: Callable[..., object] | None, label: str, *arguments: object, **keywords: object
) -> object:
    """`label` names the function in errors."""
    if function is None:
        refuse(label)
    is_in_place = keywords.pop("inplace", False)
    parameters = inspect.signature(function)
    given = {}
    for key, value in keywords.items():
        name = key if key in parameters.parameters else _SYNONYMS.get(key, key)
        if name in parameters.parameters:
            given[name] = value
        elif value is not None and key not in _IGNORED:
            refuse(f"{label} with {key}=")
    try:
        parameters.bind(*arguments, **given)
    except TypeError as error:
        refuse(f"{label} with these arguments: {error}")
    result = function(*arguments, **given)
    return update(arguments[0], result) if is_in_place and result is not arguments[0] else result
