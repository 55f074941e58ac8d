"""The casts that PyTorch's autocast makes before a function."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from segops._core.types import HALVES, Type
from segops._frameworks.spellings.common import Table
from segops._tracing import pointwise
from segops._tracing.scope import get_scope
from segops._tracing.symbols import Symbol, Traced, as_tuple, lift, to_type

# By device: the functions that take their floats in the lower precision, and those that take
# halves as float32.
_LOWERED = {
    "cpu": "bmm einsum linear matmul mm prelu",
    "cuda": "bmm einsum linear matmul mm mv prelu",
}
_WIDENED = {
    "cpu": "prod",
    "cuda": """acos asin cosh exp expm1 layer_norm linalg_norm linalg_vector_norm log log10 log1p
        log2 log_softmax logsumexp norm normalize pow prod reciprocal rsqrt sinh softmax softplus
        square sum tan""",
}


def _find_type(name: str) -> Type | None:
    torch, device = sys.modules.get("torch"), get_scope().device
    if torch is None or device not in _LOWERED or not torch.is_autocast_enabled(device):
        return None
    if name in _LOWERED[device].split():
        return to_type(torch.get_autocast_dtype(device))
    return Type.float32 if name in _WIDENED[device].split() else None


def _cast(x: object, element: Type) -> object:
    if isinstance(x, list | tuple):
        return type(x)(_cast(each, element) for each in x)
    is_array = isinstance(x, Symbol) or hasattr(x, "dtype")
    is_cast = is_array and lift(x).value.element in (*HALVES, Type.float32)
    return pointwise.cast(lift(x), element) if is_cast else x


def _sums_products(equation: str, *operands: Traced) -> bool:
    """On the CPU, only the product of matrices within an `einsum` is cast."""
    given, _, kept = equation.partition("->")
    is_summed = any(given.count(x) > 1 and x not in kept for x in given if x.isalpha())
    return is_summed and len(as_tuple(operands)) > 1


def _with_autocast(name: str, function: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(function)
    def apply(*arguments: Any, **keywords: object) -> object:  # noqa: ANN401
        element = _find_type(name)
        is_plain = (
            name == "einsum" and get_scope().device == "cpu" and not _sums_products(*arguments)
        )
        if element is None or is_plain:
            return function(*arguments, **keywords)
        named = {key: _cast(each, element) for key, each in keywords.items()}
        return function(*(_cast(each, element) for each in arguments), **named)

    return apply


def add_autocast(table: Table) -> Table:
    names = " ".join([*_LOWERED.values(), *_WIDENED.values()]).split()
    return table | {name: _with_autocast(name, table[name]) for name in names}
