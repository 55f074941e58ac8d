"""Pointwise steps, with PyTorch's types. Only those are here that the kernels do in vectors."""

import operator
from functools import partial, reduce
from typing import Any, TypeAlias

import torch
from torch.fx import Node

from segops._core.types import FLOATS, HALVES, Type
from segops._frameworks.torch.backend.steps import Left, Reader, Step, Writer, get_tensor, get_type
from segops._frameworks.torch.operands import ELEMENTS
from segops._tracing import pointwise
from segops._tracing.pointwise import RULES, Rule
from segops._tracing.scalars import Scalar
from segops._tracing.symbols import Traced

aten, prims = torch.ops.aten, torch.ops.prims

Operand: TypeAlias = Node | float


def _make_step(
    node: Node, rule: Rule, operands: tuple[Operand, ...], types: list[Type], is_exact: bool
) -> Step:
    def write(writer: Writer) -> Traced:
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
    if exponent not in (1, 2, 3):
        raise Left(f"it is a power of {exponent}")
    return _read_arithmetic(lambda x: reduce(operator.mul, [x] * int(exponent)), False, node, x)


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


def _exponentiate(x: Scalar) -> Scalar:
    """The flag allows a polynomial in float32, which unlike the C library's works on vectors."""
    return Scalar(x.body, x.body.write(f"math.exp {x.name} fastmath<afn> : {x.type}"), x.element)


def _find_sign(x: Scalar) -> Scalar:
    """That of NaN is 0."""
    return (x > 0).cast(x.element) - (x < 0).cast(x.element)


# These round once or not at all, whoever computes them.
_EXACT: dict[Any, Rule] = {
    **dict.fromkeys([aten.add.Tensor, aten.add.Scalar], operator.add),
    **dict.fromkeys([aten.sub.Tensor, aten.sub.Scalar], operator.sub),
    **dict.fromkeys([aten.mul.Tensor, aten.mul.Scalar], operator.mul),
    **dict.fromkeys([aten.maximum.default, aten.clamp_min.default], RULES["maximum"]),
    **dict.fromkeys([aten.minimum.default, aten.clamp_max.default], RULES["minimum"]),
    aten.abs.default: abs,
    aten.neg.default: operator.neg,
    aten.relu.default: lambda x: x.make(0).where(x <= 0, x),
    aten.sign.default: _find_sign,
}
_ROUNDED: dict[Any, Rule] = {
    **dict.fromkeys([aten.div.Tensor, aten.div.Scalar], operator.truediv),
    aten.exp.default: _exponentiate,
    aten.reciprocal.default: RULES["reciprocal"],
    aten.rsqrt.default: lambda x: 1 / x.call("math.sqrt"),
    aten.sigmoid.default: lambda x: 1 / (_exponentiate(-x) + 1),
    aten.sqrt.default: RULES["sqrt"],
    prims.fma.default: lambda x, y, z: x * y + z,
}
_COMPARISONS = {"eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal"}
_COMPARISONS |= {"gt": "greater", "ge": "greater_equal"}
_LOGIC: dict[Any, Rule] = {
    **dict.fromkeys([aten.logical_and.default, aten.bitwise_and.Tensor], operator.and_),
    **dict.fromkeys([aten.logical_or.default, aten.bitwise_or.Tensor], operator.or_),
    **dict.fromkeys([aten.logical_not.default, aten.bitwise_not.default], operator.invert),
}

READERS: dict[Any, Reader] = {
    **{op: partial(_read_arithmetic, rule, True) for op, rule in _EXACT.items()},
    **{op: partial(_read_arithmetic, rule, False) for op, rule in _ROUNDED.items()},
    **{op: partial(_read_logic, rule) for op, rule in _LOGIC.items()},
    **{
        getattr(getattr(aten, name), overload): partial(_read_comparison, RULES[ufunc])
        for name, ufunc in _COMPARISONS.items()
        for overload in ("Tensor", "Scalar")
    },
    aten.pow.Tensor_Scalar: _read_power,
    aten.where.self: _read_selection,
    prims.convert_element_type.default: _read_conversion,
}
