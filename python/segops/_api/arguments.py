"""The arguments of a jitted function, as its traces see them. `torch.compile` traces this."""

import sys
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from segops._api.dispatch import import_dynamo, import_torch_framework
from segops._core.arrays import Parameter
from segops._core.call import convert_literal, is_literal, to_index
from segops._core.framework import (
    COMMON_ARRAYS,
    HOMES,
    NUMPY,
    Framework,
    get_framework,
    get_package,
    load,
)
from segops._core.sizes import Extent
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
    extents: tuple[Extent, ...]
    # The name of the framework whose rules the function follows, and where its first array is.
    framework: str
    device: str


def _is_constant(value: object) -> bool:
    """A class of the user's is an object, whose attributes may change."""
    is_type = isinstance(value, np.dtype) or type(value).__name__ == "dtype"
    is_type = is_type or (
        isinstance(value, type) and get_package(value) in ("builtins", "ml_dtypes", *HOMES)
    )
    return value is None or is_type or isinstance(value, bool | str | bytes | Enum)


def _holds_tensors(values: Sequence[object]) -> bool:
    """Any other list or tuple is taken for an array."""
    torch = sys.modules.get("torch")
    return torch is not None and len(values) > 0 and isinstance(values[0], torch.Tensor)


def _is_compiling() -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and bool(torch.compiler.is_dynamo_compiling())


def _describe(value: Tensor, name: str) -> tuple[tuple[int, Shape, str], Extent]:
    """The fields of a leaf's `Description`, and its extent."""
    if type(value) is float or type(value).__name__ == "SymFloat":
        return (_FLOAT, (), "float"), ()
    if isinstance(value, int) or type(value).__name__ == "SymInt":
        is_plain = type(value).__name__ != "SymInt" and not _is_compiling()
        number = to_index(value, name) if is_plain else import_dynamo().get_example(value)
        return (_INT, (), "int"), number
    if _is_compiling():
        tensor = import_dynamo().to_tensor(value, name)
        element, shape, extents = import_torch_framework().describe(tensor, name)
        return (element, shape, "array"), extents
    if is_literal(value):
        native: Tensor = convert_literal(value, Parameter(name), ()).native
        element = native.type if isinstance(native, Raw) else NUMPY.get_type(native) or 0
        return (int(element), native.shape, "array"), native.shape
    element, shape, extents = get_framework(value).describe(value, name)
    if isinstance(value, np.integer) and element in INTEGERS and element != Type.uint64:
        return (int(element), (), "integer"), int(value)
    return (int(element), shape, "weak" if getattr(value, "weak_type", False) else "array"), extents


def _find_framework(leaves: Sequence[object]) -> tuple[str, str]:
    """That of the first array which has rules of its own, and the kind of its device."""
    for each in leaves:
        framework: Framework = import_torch_framework() if _is_compiling() else get_framework(each)
        if framework.can_follow(each):
            return framework.name, framework.get_device(each)
    return "numpy", "cpu"


def take_apart(
    arguments: Sequence[object],
    keywords: Mapping[str, object],
    is_method: bool,
    updated: Sequence[int] = (),
) -> tuple[tuple[Any, ...], tuple[object, ...], list[object]]:
    """The fields of a `Request`, the objects, and the leaves that the compiled function gets."""
    leaves: list[object] = []
    forms = tuple([trees.flatten(each, leaves, _is_constant, _holds_tensors) for each in arguments])
    named = trees.flatten(keywords, leaves, _is_constant, _holds_tensors)
    form = "tuple", None, (("tuple", None, forms), named)
    has_self = is_method and forms[:1] == (("leaf",),)
    is_object = tuple([callable(x) or (has_self and at == 0) for at, x in enumerate(leaves)])
    objects = tuple([each for at, each in enumerate(leaves) if is_object[at]])
    others = [each for at, each in enumerate(leaves) if not is_object[at]]
    if not _is_compiling():
        others = [
            get_framework(x).load_to_update(x) if at in updated else load(x)
            for at, x in enumerate(others)
        ]
    found = [_describe(each, f"argument #{number}") for number, each in enumerate(others)]
    descriptions, extents = tuple([x[0] for x in found]), tuple([x[1] for x in found])
    return (form, is_object, descriptions, extents, *_find_framework(others)), objects, others


def can_record(arguments: Sequence[object], keywords: Mapping[str, object]) -> bool:
    """Whether Dynamo can put the call in its graph."""
    leaves: list[object] = []
    for each in (*arguments, keywords):
        trees.flatten(each, leaves, _is_constant, _holds_tensors)
    return bool(
        import_torch_framework().can_record([each for each in leaves if not callable(each)])
    )


def add_to_key(values: Sequence[Tensor], key: list[object], leaves: list[object]) -> bool:
    """A quick `take_apart`, for the commonest kinds of arguments. Returns False for any other.

    Calls with equal keys have the same trace.
    """
    for each in values:
        cls = type(each)
        if cls in COMMON_ARRAYS:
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
            if not add_to_key(each._arrays, key, leaves):
                return False
            continue
        else:
            return False
        leaves.append(each)
    return True
