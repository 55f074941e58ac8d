"""Running a function on tracers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segops._core.arrays import Parameter
from segops._core.builder import Value
from segops._core.call import is_literal, to_numpy
from segops._core.plan import Plan, make_plan
from segops._core.sizes import Size
from segops._core.types import FLOATS, Shape, Tensor, Type
from segops._ops.record import OpDef, Options
from segops._tracing import pointwise, trees
from segops._tracing.outside import Path, Reached
from segops._tracing.scope import Guard, Scope, get_scope, refuse
from segops._tracing.symbols import Owner, Symbol, Traced, get_value, lift, to_size, wrap, wrap_size

# A path to something outside, how it is tested, and the plain value that it is tested against.
Guarded = tuple[Path, str, Reached]


class Description(NamedTuple):
    """What a trace knows of an argument. A size of None may vary from call to call."""

    element: int
    shape: Shape
    # "array", or "weak" for one that takes the type of another; "int" or "float" for Python's
    # numbers, or "integer" for one of NumPy's.
    kind: str = "array"


class Trace(NamedTuple):
    """Only plain values, so that `torch.compile` can take it for a constant."""

    plan: Plan
    guards: tuple[Guard, ...]
    limits: tuple[Guard, ...]
    # The arrays from outside, which follow the arguments: where each is, its type and its shape.
    followed: tuple[tuple[Path, int, Shape], ...]
    # What else it has read from outside, for a framework that records the call.
    guarded: tuple[Guarded, ...]
    # What the function returned, and which of the plan's results each of its leaves is.
    form: trees.Form
    positions: tuple[int, ...]


def have_shapes(arrays: Sequence[Tensor], trace: Trace) -> bool:
    """Whether the arrays from outside fit the trace. `torch.compile` traces this."""
    for array, (_, _, shape) in zip(arrays, trace.followed, strict=True):
        if len(array.shape) != len(shape):
            return False
        if any(
            size is not None and size != own for size, own in zip(shape, array.shape, strict=True)
        ):
            return False
    return True


def add_argument(description: Description, owner: Owner = "caller") -> Symbol:
    builder, (element, shape, kind) = get_scope().builder, description
    if kind in ("int", "integer"):
        symbol = lift(wrap_size(size := builder.add_index_argument()))
        if kind == "integer":
            symbol = pointwise.cast(symbol, Type(element))
            symbol.formula = size
    else:
        symbol = get_scope().symbol_class(builder.add_tensor_argument(Type(element), shape))
        if kind != "array":
            symbol.weak = float if element in FLOATS else int
    symbol.owner = owner
    return symbol


def _is_constant_result(value: object) -> bool:
    return value is None or isinstance(value, str)


def finish(scope: Scope, arguments: Sequence[Symbol], returned: object) -> Trace:
    """The trace of a function that got `arguments`, but for what it reads from outside."""
    leaves: list[object] = []
    form = trees.flatten(returned, leaves, _is_constant_result, is_open=lambda _: True)
    pairs = enumerate(zip(arguments, scope.builder.arguments, strict=False))
    updated = [n for n, (each, old) in pairs if isinstance(old, Value) and each.value is not old]
    # A symbol that is returned twice is one array, but two symbols with one value are two.
    changed = {id(arguments[number]): arguments[number].value for number in updated}
    results = {id(leaf): get_value(leaf) for leaf in leaves} | changed
    if any(x.name in scope.builder.scattered for key, x in results.items() if key not in changed):
        # Of the results that derive from an argument by scatters, the first gets its buffer.
        results = changed | results
    numbers = {key: number for number, key in enumerate(results)}
    new_values = {number: numbers[id(arguments[number])] for number in updated}
    plan = make_plan(scope.builder, list(results.values()), new_values)
    positions = tuple(numbers[id(leaf)] for leaf in leaves)
    return Trace(
        plan, tuple(scope.guards), tuple(scope.limits), (), (), trees.name_classes(form), positions
    )


def _convert_operand(operand: Traced, parameter: Parameter, wanted: Type | None) -> Value:
    """Lists and Python's numbers take the type that their place needs, as in a plain call."""
    builder = get_scope().builder
    if is_literal(operand) and wanted is not Type.string:
        if isinstance(operand, list | tuple) and any(isinstance(each, Symbol) for each in operand):
            sizes: list[Size] = [to_size(each, parameter.name) for each in operand]
            return builder.from_sizes(sizes, [len(sizes)])
        if np.asarray(operand).dtype.kind not in "SU":
            operand = to_numpy(operand, parameter._replace(literal=wanted, like=None))
    symbol = lift(operand)
    if not symbol.weak or wanted is None or parameter.like is None:
        return symbol.value
    if symbol.weak is float and wanted not in FLOATS:
        raise TypeError(f"{parameter.name} must hold {wanted.name}, but is a float")
    pointwise.check_fit(symbol, wanted)
    return get_value(pointwise.cast(symbol, wanted))


def apply(op: OpDef, options: Options, operands: Sequence[Traced]) -> list[Symbol]:
    """Adds one of the package's ops to the trace."""
    values: list[Value | Size] = []
    for operand, parameter in zip(operands, op.parameters, strict=True):
        if parameter.updated and (not isinstance(operand, Symbol) or operand.owner == "outside"):
            refuse(
                f"an update in place of a {parameter.name} that is neither an argument nor a "
                "result; make it with zeros_like, full_like or new_zeros"
            )
        if parameter.is_scalar:
            values.append(to_size(operand, parameter.name))
        else:
            like = None if parameter.like is None else values[parameter.like]
            wanted = like.element if isinstance(like, Value) else parameter.literal
            values.append(_convert_operand(operand, parameter, wanted))
    results = op.emit(get_scope().builder, values, options)
    if not op.parameters[0].updated:
        return list(map(wrap, results))
    ref = lift(operands[0])
    ref.assign(results[0])
    return [ref]
