"""Compiling a function of TensorFlow's."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

from segops._core.compile import compile
from segops._core.types import find_type, format_type

if TYPE_CHECKING:
    import tensorflow as tf
    from tensorflow.python.ops.resource_variable_ops import VariableSpec
    from tensorflow.types.experimental import ConcreteFunction


def _is_variable_spec(spec: object) -> TypeGuard[VariableSpec]:
    """TensorFlow does not export the class."""
    return type(spec).__name__ == "VariableSpec"


def _bind(
    function: ConcreteFunction, arguments: Sequence[object], keywords: Mapping[str, object]
) -> Iterator[tuple[object, object]]:
    """Each leaf of the arguments, after what it was traced as, in the order of the graph."""
    import tensorflow as tf

    specs, keyword_specs = function.structured_input_signature
    signature = function.function_type
    given = signature.bind_partial(*arguments, **keywords).arguments
    # The graph takes the arguments that have only a keyword in the order of their names.
    traced = signature.bind_partial(*specs).arguments | dict(sorted(keyword_specs.items()))
    for name, spec in traced.items():
        leaves = tf.nest.flatten(spec)
        if name not in given and any(isinstance(leaf, tf.TypeSpec) for leaf in leaves):
            raise TypeError(f"the argument {name} is missing")
        values = tf.__internal__.nest.flatten_up_to(spec, given.get(name, spec), check_types=False)
        yield from zip(leaves, values, strict=True)


def _flatten(leaves: Iterator[tuple[object, object]]) -> list[object]:
    """The inputs of the graph. A variable that was traced in several places is one of them."""
    import tensorflow as tf

    inputs: list[object] = []
    variables: dict[int, object] = {}
    for spec, value in leaves:
        if _is_variable_spec(spec):
            if not isinstance(value, tf.Variable):
                raise TypeError(f"expected a variable, but found a {type(value).__name__}")
            if spec.alias_id not in variables:
                inputs.append(value)
            if variables.setdefault(spec.alias_id, value) is not value:
                raise TypeError("the function was traced for one variable, but is given two")
        elif isinstance(spec, tf.TensorSpec):
            inputs.append(value)
        elif isinstance(spec, tf.TypeSpec):
            inputs += tf.nest.flatten(value, expand_composites=True)
        elif value != spec:
            raise TypeError(f"the function was traced for {spec!r}, but is given {value!r}")
    return inputs


def _get_captures(function: ConcreteFunction) -> list[tf.Tensor | tf.Variable]:
    variables = {id(each.handle): each for each in function.variables}
    return [variables.get(id(each), each) for each in function.captured_inputs]


def _find_handles(function: ConcreteFunction) -> list[int]:
    """Which inputs of the graph are variables."""
    return [n for n, each in enumerate(function.inputs) if each.dtype.name == "resource"]


def _export(function: ConcreteFunction) -> str:
    """As MLIR, with the types of the variables, which TensorFlow leaves out."""
    import tensorflow as tf

    specs = tf.nest.flatten(function.structured_input_signature)
    given = {each.alias_id: each for each in specs if _is_variable_spec(each)}
    captures = _get_captures(function)
    count = len(function.inputs) - len(captures)
    variables = dict(zip(_find_handles(function), given.values(), strict=False))
    variables |= {n: x for n, x in enumerate(captures, count) if isinstance(x, tf.Variable)}
    text: str = tf.mlir.experimental.convert_function(function)
    for number, variable in variables.items():
        element = find_type(variable.dtype)
        if element is not None and variable.shape.rank is not None:
            held = format_type(element, tuple(variable.shape)).replace("!segops", "!tf_type")
            text = re.sub(
                rf"(%arg{number}: tensor<[^ ]*resource[^{{]*\{{)",
                rf"\1segops.type = {held}, ",
                text,
                count=1,
            )
    return text


def from_tensorflow(concrete_function: ConcreteFunction) -> Callable[..., Any]:
    """Compiles what `tf.function(...).get_concrete_function(...)` gives.

    The result takes the same arguments, and returns the same structure. It reads and updates the
    variables that the function has captured. An op that segops lacks raises ValueError.

    Args:
        concrete_function: The function, traced for the types of its arguments.

    >>> import tensorflow as tf
    >>> pool = tf.function(lambda x: tf.math.unsorted_segment_sum(x, [0, 0, 1], 2), autograph=False)
    >>> compiled = segops.from_tensorflow(pool.get_concrete_function(tf.TensorSpec([3])))
    >>> compiled([1, 2, 3])
    array([3., 3.], dtype=float32)
    """
    if not hasattr(concrete_function, "structured_input_signature"):
        raise TypeError("expected a concrete function; call get_concrete_function on a tf.function")
    import tensorflow as tf

    main = compile(_export(concrete_function)).main
    outputs = concrete_function.structured_outputs
    leaves = tf.nest.flatten(outputs, expand_composites=True)
    captures, handles = _get_captures(concrete_function), _find_handles(concrete_function)

    def call(*arguments: object, **keywords: object) -> object:
        inputs = _flatten(_bind(concrete_function, arguments, keywords)) + captures
        variables = [id(each) for n, each in enumerate(inputs) if n in handles]
        if len(set(variables)) < len(variables):
            raise TypeError("the function was traced for two variables, but is given one twice")
        results = main(*inputs)
        found = iter(results if isinstance(results, tuple) else (results,))
        values = [None if leaf is None else next(found) for leaf in leaves]
        values = [each.read_value() if isinstance(each, tf.Variable) else each for each in values]
        return tf.nest.pack_sequence_as(outputs, values, expand_composites=True)

    return call
