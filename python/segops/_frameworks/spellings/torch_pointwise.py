"""PyTorch's pointwise functions, and those of `torch.nn.functional`."""

import functools
import operator
import sys
from collections.abc import Callable
from functools import partial

from segops._core.types import FLOATS, Type
from segops._frameworks.spellings.common import Table, spell_ufunc
from segops._tracing import pointwise, rules, shapes
from segops._tracing.pointwise import Operand, apply_in_common_type, apply_to_floats, apply_ufunc
from segops._tracing.rules import FUNCTIONS, SELECTIONS, Rule
from segops._tracing.scalars import Scalar
from segops._tracing.symbols import Symbol, Traced, get_value


@functools.cache
def _find_share(name: str, *bounds: tuple[float, bool]) -> float:
    """How much of the gradient a function gives to a 0 that meets a bound. Releases differ.

    Each bound is a number, and whether it is a tensor.
    """
    if "torch" not in sys.modules:
        return 1
    from segops._frameworks.torch import internals

    return internals.measure_gradient(name, bounds)


def _skip_nan(name: str, wins: Rule) -> Rule:
    def choose(x: Scalar, y: Scalar) -> Scalar:
        if _find_share(name, (0, True)) == 0.5:
            return rules.UFUNCS[name](x, y)
        return x.where(wins(x, y) | y.is_nan(), y)

    return choose


# Where PyTorch computes something other than NumPy does. For one, integers do not divide by 0.
RULES: dict[str, Rule] = {
    "floor_divide": rules.divide_down,
    "fmax": _skip_nan("fmax", operator.ge),
    "fmin": _skip_nan("fmin", operator.le),
    "fmod": rules.find_rest,
    "heaviside": lambda x, y: y.where(x.equals(0), (x > 0).cast(x.element)),
    "remainder": rules.find_remainder,
    "sign": rules.find_sign,
}

# The names of NumPy's ufuncs, by PyTorch's.
ALIASES = {"mul": "multiply", "true_divide": "divide", "pow": "power", "neg": "negative"}
ALIASES |= {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
ALIASES |= {"eq": "equal", "ne": "not_equal", "bitwise_not": "invert", "fix": "trunc"}
ALIASES |= {"abs": "absolute", "sub": "subtract", "div": "divide", "sgn": "sign"}
ALIASES |= {f"bitwise_{side}_shift": f"{side}_shift" for side in ("left", "right")}
ALIASES |= {f"a{name[3:]}": name for name in rules.UFUNCS if name.startswith("arc")}


def find_rule(name: str) -> Rule:
    """For a pointwise function, by PyTorch's name for it."""
    return (rules.UFUNCS | FUNCTIONS | SELECTIONS | RULES)[ALIASES.get(name, name)]


def clamp(x: Traced, min: Traced | None = None, max: Traced | None = None) -> Symbol:
    bounds = [each for each in (min, max) if each is not None]
    if not bounds:
        raise ValueError("at least one of min and max must be given")
    has_tensor = not all(type(each) is bool or pointwise.is_number(each) for each in bounds)
    share = _find_share("clamp", *[(number, has_tensor) for number in range(len(bounds))])

    def limit(x: Scalar, bound: Scalar, name: str) -> Scalar:
        if share == 0.5:
            return x.combine(name, bound)
        low, high = (x, bound) if name == "maximum" else (bound, x)
        return bound.where((low < high if share else low <= high) | bound.is_nan(), x)

    def rule(x: Scalar, *bounds: Scalar) -> Scalar:
        x = x if min is None else limit(x, bounds[0], "maximum")
        return x if max is None else limit(x, bounds[-1], "minimum")

    return apply_in_common_type(rule, x, *bounds)


def _scale(y: Traced, factor: Traced | None, like: Traced) -> Traced:
    """In the type that `y` and `like` meet in, which the factor must not raise."""
    if factor is None:
        return y
    element = pointwise.promote([like, y])
    if element not in FLOATS and (type(factor) is float or getattr(factor, "weak", None) is float):
        raise TypeError(f"a factor of {element.name} must be an integer")
    wide = pointwise.cast(y, Type.float32 if element in FLOATS and element.bits < 32 else element)
    return pointwise.cast(wide * factor, wide.value.element)


def _add(name: str, x: Traced, y: Traced, *, alpha: Traced | None = None) -> Symbol:
    result = apply_ufunc(name, x, _scale(y, alpha, x))
    return result if alpha is None else pointwise.cast(result, pointwise.promote([x, y]))


def _add_combined(
    name: str, x: Traced, tensor1: Traced, tensor2: Traced, *, value: Traced = 1
) -> Symbol:
    rule = rules.UFUNCS[name]
    if name == "divide" and pointwise.promote([tensor1, tensor2]) not in FLOATS:
        raise TypeError("addcdiv does not divide integers")
    element = pointwise.promote([x, tensor1, tensor2])
    types = [Type.float32 if element in FLOATS and element.bits < 32 else element] * 4
    operands = [x, tensor1, tensor2, value]
    return pointwise.emit(lambda x, y, z, scale: x + rule(scale * y, z), operands, types, element)


def _divide(x: Traced, y: Traced, *, rounding_mode: str | None = None) -> Symbol:
    if rounding_mode == "trunc":
        return apply_in_common_type(rules.divide_towards_zero, x, y)
    if rounding_mode not in (None, "floor"):
        raise ValueError(f"rounding_mode must be None, 'trunc' or 'floor', not {rounding_mode!r}")
    return apply_ufunc("floor_divide" if rounding_mode else "divide", x, y)


def _apply(name: str, x: Traced, *parameters: Traced) -> Symbol:
    return apply_to_floats(FUNCTIONS[name], [x], parameters)


def _gelu(x: Traced, approximate: str = "none") -> Symbol:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate must be 'none' or 'tanh', but is {approximate!r}")
    return _apply("gelu" if approximate == "none" else "gelu_by_tanh", x)


def _select(name: str, x: Traced, *parameters: Operand) -> Symbol:
    """The parameters take the type of `x`."""
    element = get_value(x).element
    if element not in FLOATS:
        parameters = tuple(int(each) if type(each) is float else each for each in parameters)
    for each in parameters:
        pointwise.check_fit(each, element)
    return pointwise.emit(
        SELECTIONS[name], [x, *parameters], [element] * (1 + len(parameters)), element
    )


def _hardtanh(x: Traced, min_val: Operand = -1.0, max_val: Operand = 1.0) -> Symbol:
    if not isinstance(min_val, Symbol) and not isinstance(max_val, Symbol) and min_val > max_val:
        raise ValueError("min_val cannot be greater than max_val")
    return _select("hardtanh", x, min_val, max_val)


def _softshrink(x: Traced, lambd: Operand = 0.5) -> Symbol:
    if not isinstance(lambd, Symbol) and lambd < 0:
        raise ValueError(f"lambd must not be negative, but is {lambd}")
    return _apply("softshrink", x, lambd)


def _logit(x: Traced, eps: Traced | None = None) -> Symbol:
    def limit(x: Scalar, eps: Scalar) -> Scalar:
        return FUNCTIONS["logit"](eps.where(x < eps, (-eps + 1).where(x > -eps + 1, x)))

    return _apply("logit", x) if eps is None else apply_to_floats(limit, [x], [eps])


def _prelu(x: Traced, weight: Traced) -> Symbol:
    """There is one slope, or one for each channel."""
    rank = get_value(x).rank
    if get_value(weight).rank > 1:
        raise ValueError("the weight of prelu must be a number or a vector")
    slopes = shapes.reshape(weight, [-1, *[1] * (rank - 2)] if rank > 1 else [])
    return _apply("leaky_relu", x, shapes.broadcast_to(slopes, get_value(x).sizes))


def _spell(name: str) -> Callable[..., Symbol]:
    return lambda x: _apply(name, x)


_PLAIN = "erf erfc frac hardsigmoid hardswish log_sigmoid mish rsqrt selu sigmoid silu"

POINTWISE: Table = {
    **{name: spell_ufunc(ufunc) for name, ufunc in ALIASES.items()},
    **{name: _spell(name) for name in _PLAIN.split()},
    **dict.fromkeys(["clamp", "clip"], clamp),
    **dict.fromkeys(["div", "divide"], _divide),
    **dict.fromkeys(["sub", "subtract"], partial(_add, "subtract")),
    "add": partial(_add, "add"),
    "addcdiv": partial(_add_combined, "divide"),
    "addcmul": partial(_add_combined, "multiply"),
    "celu": lambda x, alpha=1.0: _apply("celu", x, alpha),
    "clamp_max": lambda x, max: clamp(x, None, max),
    "clamp_min": lambda x, min: clamp(x, min),
    "elu": lambda x, alpha=1.0: _apply("elu", x, alpha),
    "gelu": _gelu,
    "hardshrink": lambda x, lambd=0.5: _apply("hardshrink", x, lambd),
    "hardtanh": _hardtanh,
    "isneginf": lambda x: apply_ufunc("isinf", x) & apply_ufunc("less", x, 0),
    "isposinf": lambda x: apply_ufunc("isinf", x) & apply_ufunc("greater", x, 0),
    "leaky_relu": lambda x, negative_slope=0.01: _apply("leaky_relu", x, negative_slope),
    "lerp": lambda x, end, weight: apply_to_floats(FUNCTIONS["lerp"], [x, end], [weight]),
    "logit": _logit,
    "prelu": _prelu,
    "relu": lambda x: _select("relu", x),
    "relu6": lambda x: _hardtanh(x, 0, 6),
    "softplus": lambda x, beta=1.0, threshold=20.0: _apply("softplus", x, beta, threshold),
    "softshrink": _softshrink,
    "softsign": lambda x: x / (apply_ufunc("absolute", x) + 1),
    "tanhshrink": lambda x: x - apply_ufunc("tanh", x),
    **dict.fromkeys(
        ["threshold", "_threshold"],
        lambda x, threshold, value: _select("threshold", x, threshold, value),
    ),
    "xlogy": lambda x, y: apply_to_floats(FUNCTIONS["xlogy"], [x, y]),
}
