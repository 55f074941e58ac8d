"""Compiling a function of TensorFlow's."""

import re
import sys
from collections.abc import Callable
from typing import Any

from segops._core.compile import compile
from segops._core.types import Tensor, find_type, format_type

# TensorFlow is not imported here, so its classes cannot be named.
ConcreteFunction = Any
Spec = Any


def _add_variable_types(text: str, first: int, captures: list[Any]) -> str:
    """The export leaves out what a variable holds."""
    for number, capture in enumerate(captures, first):
        element = find_type(capture.dtype)
        if hasattr(capture, "assign") and element is not None:
            held = format_type(element, tuple(capture.shape)).replace("!segops", "!tf_type")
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
    tf: Any = sys.modules["tensorflow"]
    variables = {id(each.handle): each for each in concrete_function.variables}
    captures = [variables.get(id(each), each) for each in concrete_function.captured_inputs]
    count = len(concrete_function.inputs) - len(captures)
    text = tf.mlir.experimental.convert_function(concrete_function)
    main = compile(_add_variable_types(text, count, captures)).main
    outputs = concrete_function.structured_outputs
    leaves = tf.nest.flatten(outputs, expand_composites=True)
    parameters = concrete_function.function_type
    specs, keyword_specs = concrete_function.structured_input_signature

    def flatten(spec: Spec, value: Tensor) -> list[Any]:
        if isinstance(spec, tf.TensorSpec):
            return [value]
        if isinstance(spec, tf.TypeSpec):
            return list(tf.nest.flatten(value, expand_composites=True))
        if isinstance(spec, dict):
            return [leaf for key in sorted(spec) for leaf in flatten(spec[key], value[key])]
        if isinstance(spec, tuple | list):
            return [leaf for pair in zip(spec, value, strict=True) for leaf in flatten(*pair)]
        if value != spec:
            raise TypeError(f"the function was traced for {spec!r}, but is given {value!r}")
        return []

    def call(*arguments: Tensor, **keywords: Tensor) -> Tensor:
        given = parameters.bind_partial(*arguments, **keywords).arguments
        traced = parameters.bind(*specs, **keyword_specs).arguments
        flat = []
        for name, spec in traced.items():
            if name not in given and any(isinstance(x, tf.TypeSpec) for x in tf.nest.flatten(spec)):
                raise TypeError(f"the argument {name} is missing")
            flat += flatten(spec, given.get(name, spec))
        results = main(*flat, *captures)
        found = iter(results if isinstance(results, tuple) else (results,))
        values = [None if leaf is None else next(found) for leaf in leaves]
        values = [each.read_value() if isinstance(each, tf.Variable) else each for each in values]
        return tf.nest.pack_sequence_as(outputs, values, expand_composites=True)

    return call
