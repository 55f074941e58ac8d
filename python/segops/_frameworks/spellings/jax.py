"""Where the operators and the methods of JAX's arrays differ from NumPy's."""

from segops._frameworks.spellings.common import Table
from segops._tracing import pointwise, rules, shapes
from segops._tracing.rules import Rule
from segops._tracing.symbols import Symbol, Traced

RULES: dict[str, Rule] = {
    # At 0, the gradient is 1.
    "absolute": lambda x: (x + 0).where(x >= 0, -x) if x.is_float else abs(x),
    # JAX leaves a division of integers by 0 undefined, so here it is an error.
    "floor_divide": rules.divide_down,
    "remainder": rules.find_remainder,
}


def _clip(x: Traced, min: Traced | None = None, max: Traced | None = None) -> Symbol:
    """At a bound itself, `x` gets half of the gradient."""
    x = x if min is None else pointwise.apply_ufunc("maximum", x, min)
    return shapes.copy(x) if max is None else pointwise.apply_ufunc("minimum", x, max)


METHODS: Table = {"clip": _clip}
