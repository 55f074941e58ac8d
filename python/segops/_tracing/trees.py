"""Taking arguments and results apart, into leaves and a form. `torch.compile` traces this file.

A form is a tuple: ("leaf",), ("constant", value), or a container's kind, its keys or its class,
and its children's forms.
"""

from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from segops._core.types import Tensor

# Its fields depend on the first.
Form = tuple[Any, ...]

_classes = SimpleNamespace()


class Structure:
    """A class of this package that holds nothing but some arrays."""

    _arrays: tuple[Tensor, ...]


def flatten(
    tree: object,
    leaves: list[object],
    is_constant: Callable[[object], bool],
    is_open: Callable[[Sequence[object]], bool],
) -> Form:
    """A plain list or tuple is a leaf unless `is_open` says otherwise."""
    keys = None
    if isinstance(tree, Structure):
        children = tree._arrays
    elif isinstance(tree, dict):
        keys, children = tuple(tree), tuple(tree.values())
    elif isinstance(tree, tuple | list) and (hasattr(tree, "_fields") or is_open(tree)):
        children = tuple(tree)
    elif is_constant(tree):
        return "constant", tree
    else:
        leaves.append(tree)
        return ("leaf",)
    forms = tuple([flatten(each, leaves, is_constant, is_open) for each in children])
    if keys is not None:
        return "dict", keys, forms
    if isinstance(tree, Structure) or hasattr(tree, "_fields"):
        return "structure" if isinstance(tree, Structure) else "namedtuple", type(tree), forms
    return "tuple" if isinstance(tree, tuple) else "list", None, forms


def name_classes(form: Form) -> Form:
    """Dynamo can call a class that it finds by an attribute, but not one inside a constant."""
    if form[0] in ("leaf", "constant"):
        return form
    kind, detail, forms = form
    if isinstance(detail, type):
        cls, detail = detail, f"class{id(detail)}"
        setattr(_classes, detail, cls)
    return kind, detail, tuple(map(name_classes, forms))


def rebuild(form: Form, leaves: Iterator[object]) -> Any:  # noqa: ANN401
    if form[0] == "leaf":
        return next(leaves)
    if form[0] == "constant":
        return form[1]
    kind, detail, forms = form
    children = [rebuild(each, leaves) for each in forms]
    if kind == "dict":
        return dict(zip(detail, children, strict=True))
    detail = getattr(_classes, detail) if isinstance(detail, str) else detail
    if kind == "structure":
        structure = object.__new__(detail)
        structure._arrays = tuple(children)
        return structure
    if kind == "namedtuple":
        return detail(*children)
    return tuple(children) if kind == "tuple" else children
