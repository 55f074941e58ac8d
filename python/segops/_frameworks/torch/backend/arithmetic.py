"""Pointwise steps, with PyTorch's types. Only those are here that the kernels do in vectors."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import torch
from torch.fx import Node

from segops._core.types import FLOATS, HALVES, Type
from segops._frameworks.spellings.torch_pointwise import find_rule
from segops._frameworks.torch.arrays import ELEMENTS
from segops._frameworks.torch.backend.steps import Left, Reader, Step, Writer, get_tensor, get_type
from segops._tracing import pointwise
from segops._tracing.rules import Rule, find_power
from segops._tracing.scalars import Scalar
from segops._tracing.symbols import Symbol

aten, prims = torch.ops.aten, torch.ops.prims

Operand: TypeAlias = Node | float


def _make_step(
    node: Node, rule: Rule, operands: tuple[Operand, ...], types: list[Type], is_exact: bool
) -> Step:
    def write(writer: Writer) -> Symbol:
        values = [writer.compute(each) for each in operands]
        return pointwise.emit(rule, values, types, get_type(node), writer.get_sizes(node))

    return Step("pointwise", [each for each in operands if isinstance(each, Node)], write, is_exact)


def _read_arithmetic(
    rule: Rule, is_exact: bool, node: Node, *operands: Operand, alpha: Operand = 1
) -> Step:
    """As in eager mode, halves are computed in float32, and rounded after each step."""
    element = get_type(node)
    if element not in FLOATS:
        raise Left("it is arithmetic on integers")
    if isinstance(alpha, Node) or alpha != 1:
        return _read_arithmetic(lambda x, y, a: rule(x, y * a), False, node, *operands, alpha)
    wide = Type.float32 if element in HALVES else element
    return _make_step(node, rule, operands, [wide] * len(operands), is_exact and wide is element)


def _read_power(node: Node, x: Node, exponent: Operand) -> Step:
    rule = None if isinstance(exponent, Node) else find_power(exponent)
    if rule is None:
        raise Left(f"it is a power of {exponent}")
    return _read_arithmetic(rule, False, node, x)


def _read_comparison(rule: Rule, node: Node, *operands: Operand) -> Step:
    values: list[Any] = [get_tensor(x) if isinstance(x, Node) else x for x in operands]
    if any(isinstance(each, torch.SymInt) for each in values):
        raise Left("it compares with a size")
    dtype = torch.result_type(*values)
    if not dtype.is_floating_point and dtype != torch.int64:
        raise Left(f"it compares {dtype}")
    return _make_step(node, rule, operands, [Type(ELEMENTS[dtype])] * 2, True)


def _read_logic(rule: Rule, node: Node, *operands: Node) -> Step:
    if get_type(node) is not Type.bool:
        raise Left("it is arithmetic on integers")
    return _make_step(node, rule, operands, [Type.bool] * len(operands), True)


def _read_selection(node: Node, *operands: Node) -> Step:
    types = [Type.bool, get_type(node), get_type(node)]
    return _make_step(node, lambda holds, x, y: x.where(holds, y), operands, types, True)


def _read_conversion(node: Node, x: Node, _: torch.dtype) -> Step:
    element = get_type(node)
    if get_type(x) in FLOATS and element not in (*FLOATS, Type.bool):
        raise Left("it rounds to integers")
    return _make_step(node, lambda x: x, (x,), [element], element not in HALVES)


def _approximate(name: str, x: Scalar) -> Scalar:
    """The flag allows a polynomial in float32, which unlike the C library's works on vectors."""
    text = f"math.{name} {x.name} fastmath<afn> : {x.type}"
    return Scalar(x.body, x.body.write(text), x.element)


def _find_logarithm(x: Scalar) -> Scalar:
    """The polynomial takes no subnormal number."""
    is_tiny = x < 2.0**-100
    shift = x.make(64 * math.log(2)).where(is_tiny, 0)
    return _approximate("log", (x * 2.0**64).where(is_tiny, x)) - shift


def _list_readers(names: str, read: Callable[[Rule], Reader]) -> dict[object, Reader]:
    """For every plain overload of those ops, by the rules that a traced function has too."""
    packets = [(getattr(aten, name), read(find_rule(name))) for name in names.split()]
    return {
        getattr(packet, overload): reader
        for packet, reader in packets
        for overload in {"default", "Tensor", "Scalar"}.intersection(packet.overloads())
    }


def _exact(rule: Rule) -> Reader:
    """For what rounds once or not at all, whoever computes it."""
    return partial(_read_arithmetic, rule, True)


def _rounded(rule: Rule) -> Reader:
    return partial(_read_arithmetic, rule, False)


def _costly(rule: Rule) -> Reader:
    return lambda *given: _rounded(rule)(*given)._replace(cost=20)


_LOGIC = "logical_and logical_or logical_not bitwise_and bitwise_or bitwise_not"

READERS: dict[object, Reader] = {
    **_list_readers("add sub mul maximum minimum abs neg relu sign", _exact),
    **_list_readers("div reciprocal rsqrt sqrt", _rounded),
    **_list_readers("eq ne lt le gt ge", lambda rule: partial(_read_comparison, rule)),
    **_list_readers(_LOGIC, lambda rule: partial(_read_logic, rule)),
    aten.clamp_min.default: _exact(find_rule("maximum")),
    aten.clamp_max.default: _exact(find_rule("minimum")),
    **{
        getattr(aten, name).default: _costly(partial(_approximate, name))
        for name in ("erf", "exp", "expm1", "log1p", "tanh")
    },
    aten.log.default: _costly(_find_logarithm),
    aten.sigmoid.default: _costly(lambda x: 1 / (_approximate("exp", -x) + 1)),
    prims.fma.default: _rounded(lambda x, y, z: x * y + z),
    aten.pow.Tensor_Scalar: _read_power,
    aten.where.self: _read_selection,
    prims.convert_element_type.default: _read_conversion,
}
