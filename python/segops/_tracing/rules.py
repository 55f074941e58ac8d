"""What each pointwise function computes for one element.

This is the one table of them, for every spelling of a traced function and for every graph.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce

from segops._core.types import Type
from segops._tracing.scalars import Scalar, is_signed
from segops._tracing.scope import refuse

Rule = Callable[..., Scalar]

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


def _call(op: str) -> Rule:
    """Integers are whole already."""
    return lambda x, *others: x.call(f"math.{op}", *others) if x.is_float else x


def _test(rule: Rule, of_integers: bool) -> Rule:
    return lambda x: rule(x) if x.is_float else x.cast(Type.bool).make(of_integers)


def _logical(rule: Rule) -> Rule:
    return lambda *all: rule(*(each.cast(Type.bool) for each in all))


def find_sign(x: Scalar) -> Scalar:
    """That of NaN is 0."""
    return (x > 0).cast(x.element) - (x < 0).cast(x.element)


def _has_sign_bit(x: Scalar) -> Scalar:
    return x.make(1).call("math.copysign", x) < 0 if x.is_float else x < 0


def divide_towards_zero(x: Scalar, y: Scalar) -> Scalar:
    """For integers, a division by 0 is an error, and the lowest by -1 wraps."""
    if x.is_float:
        return (x / y).call("math.trunc")
    if not is_signed(x.element):
        return x / y
    return (-x).where(y.equals(-1), x.call("arith.divsi", y.where(~y.equals(-1), 1)))


def find_rest(x: Scalar, y: Scalar) -> Scalar:
    """What `divide_towards_zero` leaves, which has the sign of `x`."""
    return x.call("arith.remf", y) if x.is_float else x - divide_towards_zero(x, y) * y


def _rounds_up(rest: Scalar, y: Scalar) -> Scalar:
    """Whether rounding towards 0 has made the quotient larger."""
    return ~rest.equals(0) & ((y < 0) ^ (rest < 0))


def find_remainder(x: Scalar, y: Scalar) -> Scalar:
    """It has the sign of `y`."""
    rest = find_rest(x, y)
    return (rest + y).where(_rounds_up(rest, y), rest)


def divide_down(x: Scalar, y: Scalar) -> Scalar:
    rest = find_rest(x, y)
    excess = _rounds_up(rest, y).cast(x.element)
    if not x.is_float:
        return divide_towards_zero(x, y) - excess
    whole = ((x - rest) / y - excess).call("math.roundeven")
    return (x / y).call("math.floor").where(y.equals(0), whole.call("math.copysign", x / y))


def _giving_zero(rule: Rule) -> Rule:
    """For NumPy, a division of integers by 0 gives 0."""
    return lambda x, y: (
        rule(x, y) if x.is_float else rule(x, y.where(~y.equals(0), 1)).where(~y.equals(0), 0)
    )


def _shift(is_left: bool) -> Rule:
    """By too many bits, or by a negative number, every bit is shifted out."""

    def shift(x: Scalar, count: Scalar) -> Scalar:
        fits, last = (count >= 0) & (count < x.element.bits), x.element.bits - 1
        if not is_left and is_signed(x.element):
            return x.call("arith.shrsi", count.where(fits, last))
        return x.call("arith.shli" if is_left else "arith.shrui", count.where(fits, 0)).where(
            fits, 0
        )

    return shift


def _skip_nan(name: str) -> Rule:
    return lambda x, y: x.call(f"arith.{name[:3]}numf", y) if x.is_float else x.combine(name, y)


def _find_hypotenuse(x: Scalar, y: Scalar) -> Scalar:
    """The squares could overflow."""
    is_longer = abs(x) > abs(y)
    long, short = abs(x).where(is_longer, abs(y)), abs(y).where(is_longer, abs(x))
    ratio = short / long.where(~long.equals(0), 1)
    is_infinite = abs(x).equals(math.inf) | abs(y).equals(math.inf)
    return x.make(math.inf).where(is_infinite, long * (ratio * ratio + 1).call("math.sqrt"))


def softplus(x: Scalar) -> Scalar:
    """Selections, unlike `abs` and `maximum`, give both derivatives their value at 0."""
    is_positive = x > 0
    return x.where(is_positive, 0) + (-x).where(is_positive, x).call("math.exp").call("math.log1p")


def _add_exponentials(scale: float) -> Rule:
    """`scale` is the natural logarithm of the base."""

    def add(x: Scalar, y: Scalar) -> Scalar:
        is_same_infinity = x.equals(y) & abs(x).equals(math.inf)
        gap = (y - x).where(x > y, x - y).where(~is_same_infinity, 0)
        return x.where(x > y, y) + softplus(gap * scale) / scale

    return add


def _sigmoid(x: Scalar) -> Scalar:
    return 1 / ((-x).call("math.exp") + 1)


def _elu(x: Scalar, alpha: Scalar | float) -> Scalar:
    return x.where(x > 0, x.call("math.expm1") * alpha)


def _gelu_by_tanh(x: Scalar) -> Scalar:
    inner = (x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)
    return x * 0.5 * (inner.call("math.tanh") + 1)


def _hardtanh(x: Scalar, low: Scalar | float, high: Scalar | float) -> Scalar:
    """At a bound, the gradient is 0."""
    return x.make(low).where(x <= low, x.make(high).where(x >= high, x))


def _interpolate(start: Scalar, end: Scalar, weight: Scalar) -> Scalar:
    """From the nearer end, so that both are reached exactly."""
    gap = end - start
    return (start + weight * gap).where(abs(weight) < 0.5, end - gap * (-weight + 1))


def _multiply_by_logarithm(x: Scalar, y: Scalar) -> Scalar:
    is_zero = x.equals(0) & ~y.is_nan() & ~((y > 0) & (y < math.inf))
    return x.make(0).where(is_zero, x * y.call("math.log"))


_MATH = ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt"]
_ANGULAR = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]

# By the names of NumPy's ufuncs, whose types a framework resolves.
UFUNCS: dict[str, Rule] = {
    **{name: _call(name) for name in [*_MATH, *_ANGULAR, "floor", "ceil", "trunc", "copysign"]},
    **{f"arc{name}": _call(f"a{name}") for name in [*_ANGULAR, "tan2"]},
    **dict.fromkeys(["absolute", "fabs"], abs),
    **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (math.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / math.pi)),
    **dict.fromkeys(
        ["power", "float_power"],
        lambda x, y: x.call("math.powf", y) if x.is_float else refuse("** of two integers"),
    ),
    "rint": _call("roundeven"),
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": _giving_zero(divide_down),
    "remainder": _giving_zero(find_remainder),
    "fmod": _giving_zero(find_rest),
    "negative": operator.neg,
    "positive": lambda x: x,
    "sign": lambda x: x.make(math.nan).where(x.is_nan(), find_sign(x))
    if x.is_float
    else find_sign(x),
    "signbit": _has_sign_bit,
    "heaviside": lambda x, y: y.where(x.equals(0), UFUNCS["sign"](x).combine("maximum", 0)),
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x if x.is_float else refuse("the reciprocal of integers"),
    "hypot": _find_hypotenuse,
    "maximum": lambda x, y: x.combine("maximum", y),
    "minimum": lambda x, y: x.combine("minimum", y),
    "fmax": _skip_nan("maximum"),
    "fmin": _skip_nan("minimum"),
    "logaddexp": _add_exponentials(1),
    "logaddexp2": _add_exponentials(math.log(2)),
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": Scalar.equals,
    "not_equal": lambda x, y: ~x.equals(y),
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": operator.invert,
    "left_shift": _shift(is_left=True),
    "right_shift": _shift(is_left=False),
    "logical_and": _logical(operator.and_),
    "logical_or": _logical(operator.or_),
    "logical_xor": _logical(operator.xor),
    "logical_not": _logical(operator.invert),
    "isnan": _test(Scalar.is_nan, False),
    "isinf": _test(lambda x: abs(x).equals(math.inf), False),
    "isfinite": _test(lambda x: abs(x) < math.inf, True),
}
# Those of them that take several steps, and so must not round to a half after each.
COMPOSITE = (
    "floor_divide",
    "hypot",
    "logaddexp",
    "logaddexp2",
    "deg2rad",
    "radians",
    "rad2deg",
    "degrees",
)

# Functions of floats that NumPy lacks. Their parameters are operands too.
FUNCTIONS: dict[str, Rule] = {
    "celu": lambda x, alpha: x.where(x > 0, (x / alpha).call("math.expm1") * alpha),
    "elu": _elu,
    "erf": _call("erf"),
    "erfc": _call("erfc"),
    "frac": lambda x: x - x.call("math.trunc"),
    "gelu": lambda x: x * 0.5 * ((x * math.sqrt(0.5)).call("math.erf") + 1),
    "gelu_by_tanh": _gelu_by_tanh,
    "hardshrink": lambda x, width: x.make(0).where(abs(x) <= width, x),
    "hardsigmoid": lambda x: _hardtanh(x + 3, 0, 6) / 6,
    "hardswish": lambda x: x * _hardtanh(x + 3, 0, 6) / 6,
    "leaky_relu": lambda x, slope: x.where(x > 0, x * slope),
    "lerp": _interpolate,
    "log_sigmoid": lambda x: -softplus(-x),
    "logit": lambda x: (x / (-x + 1)).call("math.log"),
    "mish": lambda x: x * softplus(x).call("math.tanh"),
    "rsqrt": lambda x: 1 / x.call("math.sqrt"),
    "selu": lambda x: _elu(x, _SELU_ALPHA) * _SELU_SCALE,
    "sigmoid": _sigmoid,
    "silu": lambda x: x * _sigmoid(x),
    "softplus": lambda x, beta, limit: x.where(x * beta > limit, softplus(x * beta) / beta),
    "softshrink": lambda x, width: x.make(0).where(abs(x) <= width, x - find_sign(x) * width),
    "xlogy": _multiply_by_logarithm,
}

# Functions that NumPy lacks, whose operands meet in one type.
SELECTIONS: dict[str, Rule] = {
    "hardtanh": _hardtanh,
    "relu": lambda x: x.make(0).where(x <= 0, x),
    "threshold": lambda x, limit, value: value.where(x <= limit, x),
}


def find_power(exponent: float) -> Rule | None:
    """Common constant powers need no call, and integers have only these."""
    if exponent in range(9):
        return lambda x, *_: reduce(operator.mul, [x] * int(exponent) or [x.make(1)])
    special: dict[float, Rule] = {
        0.5: lambda x, *_: x.call("math.sqrt"),
        -0.5: lambda x, *_: FUNCTIONS["rsqrt"](x),
        -1: lambda x, *_: UFUNCS["reciprocal"](x),
    }
    return special.get(exponent)
