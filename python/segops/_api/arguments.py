"""The arguments of a jitted function, as its traces see them. `torch.compile` traces this."""

import sys
from collections.abc import Mapping, Sequence
from enum import Enum
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from segops._api.dispatch import get_torch_calls
from segops._core.arrays import NUMPY, get_kind, refuse_other_structures
from segops._core.call import Parameter, convert_literal, is_literal, to_index
from segops._core.types import INTEGERS, Raw, Shape, Tensor, Type
from segops._tracing import trees

_INT, _FLOAT = int(Type.int64), int(Type.float64)


class Request(NamedTuple):
    """A call, as far as its trace depends on it."""

    # Of a pair: the positional arguments and the keywords.
    form: trees.Form
    # Which leaves are objects, such as `self`. The others are described in order below.
    is_object: tuple[bool, ...]
    # The fields of a `Description`, with every size that is not symbolic.
    descriptions: tuple[tuple[int, Shape, str], ...]
    # As `Scope` has them.
    extents: tuple[Any, ...]
    uses_torch: bool


def _is_constant(value: object) -> bool:
    is_type = isinstance(value, np.dtype | type) or type(value).__name__ == "dtype"
    return value is None or is_type or isinstance(value, bool | str | bytes | Enum)


def _holds_tensors(values: Sequence[object]) -> bool:
    """Any other list or tuple is taken for an array."""
    torch = sys.modules.get("torch")
    return torch is not None and len(values) > 0 and isinstance(values[0], torch.Tensor)


def _describe_array(value: Tensor, name: str) -> tuple[int, tuple[int, ...]]:
    refuse_other_structures(value, name)
    if isinstance(value, np.ndarray) and value.dtype.kind in "SUTO":
        return Type.string, value.shape
    if hasattr(value, "shape") and (element := get_kind(value).get_type(value)) is not None:
        return element, tuple(value.shape)
    if is_literal(value):
        native: Any = convert_literal(value, Parameter(name), ()).native
    else:
        native = get_kind(value).export(value, name, False, 0, True).native
    return native.type if isinstance(native, Raw) else NUMPY.get_type(native) or 0, native.shape


def _describe(value: Tensor, name: str) -> tuple[tuple[int, Shape, str], Any]:
    """The fields of a leaf's `Description`, and its extent."""
    torch = sys.modules.get("torch")
    if (
        torch is not None
        and torch.compiler.is_dynamo_compiling()
        and isinstance(value, (np.ndarray, np.generic, list, tuple))
    ):
        value = get_torch_calls().operands.to_tensor(value, Parameter(name), (), None)
    if torch is not None and isinstance(value, torch.Tensor | torch.SymInt | int):
        calls = get_torch_calls()
        operands, find_example = calls.operands, calls.internals.find_example
        if not isinstance(value, torch.Tensor):
            return (_INT, (), "int"), find_example(operands.to_number(value, name))
        element, shape = operands.get_element(value, name), operands.get_static_shape(value)
        return (element, shape, "array"), tuple([find_example(n) for n in value.shape])
    if isinstance(value, int):
        return (_INT, (), "int"), to_index(value, name)
    if type(value) is float or type(value).__name__ == "SymFloat":
        return (_FLOAT, (), "float"), ()
    element, shape = _describe_array(value, name)
    if isinstance(value, np.integer) and element in INTEGERS and element != Type.uint64:
        return (int(element), (), "integer"), int(value)
    return (int(element), shape, "array"), shape


def take_apart(
    arguments: Sequence[Any], keywords: Mapping[str, Any], is_method: bool
) -> tuple[tuple[Any, ...], tuple[Any, ...], list[Any]]:
    """The fields of a `Request`, the objects, and the leaves that the compiled function gets."""
    leaves: list[Any] = []
    forms = tuple([trees.flatten(each, leaves, _is_constant, _holds_tensors) for each in arguments])
    named = trees.flatten(keywords, leaves, _is_constant, _holds_tensors)
    form = "tuple", None, (("tuple", None, forms), named)
    has_self = is_method and forms[:1] == (("leaf",),)
    is_object = tuple([callable(x) or (has_self and at == 0) for at, x in enumerate(leaves)])
    objects = tuple([each for at, each in enumerate(leaves) if is_object[at]])
    others = [each for at, each in enumerate(leaves) if not is_object[at]]

    found = [_describe(each, f"argument #{number}") for number, each in enumerate(others)]
    descriptions, extents = tuple([x[0] for x in found]), tuple([x[1] for x in found])
    torch = sys.modules.get("torch")
    uses_torch = torch is not None and any(isinstance(each, torch.Tensor) for each in others)
    return (form, is_object, descriptions, extents, uses_torch), objects, others


def can_record(arguments: Sequence[Any], keywords: Mapping[str, Any]) -> bool:
    """Whether Dynamo can put the call in its graph."""
    leaves: list[Any] = []
    for each in (*arguments, keywords):
        trees.flatten(each, leaves, _is_constant, _holds_tensors)
    return bool(get_torch_calls().can_record([each for each in leaves if not callable(each)]))


def add_to_key(
    values: Sequence[Any], key: list[Any], leaves: list[Any], torch: ModuleType | None
) -> bool:
    """A quick `take_apart`, for the commonest kinds of arguments. Returns False for any other.

    Calls with equal keys have the same trace.
    """
    for each in values:
        cls = type(each)
        if cls is np.ndarray or (torch and (cls is torch.Tensor or cls is torch.nn.Parameter)):
            key += cls, each.dtype, each.shape
        elif cls is int or isinstance(each, np.integer):
            key += cls, each
        elif cls is float:
            key.append(cls)
        elif each is None or cls is bool or cls is str:
            key += cls, each
            continue
        elif isinstance(each, trees.Structure):
            key += cls, len(each._arrays)
            if not add_to_key(each._arrays, key, leaves, torch):
                return False
            continue
        else:
            return False
        leaves.append(each)
    return True
