"""Calls under JAX's transformations, as custom calls of XLA's on the CPU.

Unless `jax_enable_x64` is on, JAX has no elements of 64 bits. They then cross as pairs of words.
"""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from segops import _native
from segops._core import versions
from segops._core.call import Parameter, is_literal, to_index, to_numpy
from segops._core.plan import Plan
from segops._core.program import Program, compile_main, make_parameters
from segops._core.sizes import OPERATORS, evaluate
from segops._core.types import COMPLEX, FLOATS, Tensor, Type, find_type
from segops._frameworks.backward import prepare_backward
from segops._ops.record import OpDef, Options

versions.require("jax", "a call of segops under JAX's transformations")
jax.ffi.register_ffi_target("segops", _native.XLA_HANDLER, platform="cpu")


class _Call(NamedTuple):
    program: Program
    # Each argument that is an integer, and None for each array.
    numbers: tuple[int | None, ...]
    # Those of the results.
    shapes: tuple[tuple[int, ...], ...]

    def merge(self, arrays: Sequence[Tensor]) -> list[Any]:
        remaining = iter(arrays)
        return [next(remaining) if each is None else each for each in self.numbers]


def _is_missing(element: int) -> bool:
    dtype = Type(element).dtype
    return bool(jax.dtypes.canonicalize_dtype(dtype) != dtype)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _call(call: _Call, *arrays: Tensor) -> Sequence[Tensor]:
    key = hashlib.sha256(f"{call.numbers}{call.program.source}".encode()).hexdigest()
    function = compile_main(call.program.source, "cpu", 0, False)
    _native.register_for_xla(key, function, list(call.numbers))
    types = [
        jax.ShapeDtypeStruct((*shape, 2), np.int32)
        if _is_missing(element)
        else jax.ShapeDtypeStruct(shape, Type(element).dtype)
        for (element, _), shape in zip(call.program.results, call.shapes, strict=True)
    ]
    return tuple(jax.ffi.ffi_call("segops", types, vmap_method="sequential")(*arrays, key=key))


def _run(program: Program, operands: Sequence[Any], shapes: Sequence[Any]) -> Sequence[Tensor]:
    pairs = list(zip(operands, program.is_number, strict=True))
    numbers = tuple(each if is_number else None for each, is_number in pairs)
    arrays = [each for each, is_number in pairs if not is_number]
    results: Sequence[Tensor] = _call(_Call(program, numbers, tuple(shapes)), *arrays)
    return results


def _run_forward(call: _Call, *primals: Tensor) -> tuple[Any, Any]:
    """Only arrays can be saved, so an empty one marks each argument that wants a gradient."""
    arrays = [each.value for each in primals]
    results = _call(call, *arrays)
    return results, (arrays, results, [() if each.perturbed else None for each in primals])


def _run_backward(call: _Call, saved: Tensor, cotangents: Sequence[Tensor]) -> tuple[Any, ...]:
    """A cotangent of complex numbers is the conjugate of the compiler's gradient."""
    arrays, results, marks = saved
    positions = [at for at, number in enumerate(call.numbers) if number is None]
    wanted = tuple(
        at
        for at, array, mark in zip(positions, arrays, marks, strict=True)
        if mark is not None and find_type(array.dtype) in FLOATS + COMPLEX
    )
    given = {
        at: jnp.conj(cotangents[at])
        for at in call.program.differentiable
        if not isinstance(cotangents[at], jax.custom_derivatives.SymbolicZero)
    }
    if not wanted or not given:
        return (None,) * len(arrays)
    values = [*call.merge(arrays), *results]
    backward = prepare_backward(call.program, values, wanted, given, lambda x, dim: x.shape[dim])
    found = _run(*backward, [values[at].shape for at in wanted])
    gradients = dict(zip(wanted, map(jnp.conj, found), strict=True))
    return tuple(gradients.get(at) for at in positions)


_call.defvjp(_run_forward, _run_backward, symbolic_zeros=True)


class _Operand(NamedTuple):
    value: Any
    element: Type
    # The shape of an array, or else the integer.
    extent: Any


def _convert(value: Tensor, parameter: Parameter, others: Sequence[Any]) -> _Operand:
    if parameter.is_scalar:
        if isinstance(value, jax.core.Tracer):
            raise TypeError(f"{parameter.name} is traced, but JAX needs it to be static")
        number = to_index(value, parameter.name)
        return _Operand(number, Type.index, number)
    if is_literal(value):
        value = to_numpy(value, parameter, others)
    element = find_type(getattr(value, "dtype", None))
    if element is None or element is Type.string:
        raise TypeError(
            f"{parameter.name} must be an array of numbers, under JAX's transformations"
        )
    shape = tuple(value.shape)
    if not all(isinstance(size, int) for size in shape):
        raise TypeError(
            f"{parameter.name} has symbolic sizes, but segops cannot be exported by JAX"
        )
    if parameter.is_wide and element is Type.int32:
        return _Operand(jnp.stack([value, value >> 31], -1), Type.int64, shape)
    if _is_missing(element):
        value = np.array(value, order="C")[..., None].view(np.int32)
    return _Operand(value, element, shape)


def _run_plan(plan: Plan, operands: Sequence[_Operand]) -> list[Tensor]:
    if any(isinstance(size, int) and size < 0 for size in plan.sizes):
        raise TypeError("the size of a result depends on the data, but JAX needs it to be static")
    for element in (Type(each) for each, _ in plan.results if _is_missing(each)):
        if element in FLOATS + COMPLEX:
            raise TypeError(f"a result holds {element.name}, but jax_enable_x64 is off")
    sizes = (evaluate(size, [each.extent for each in operands], OPERATORS) for size in plan.sizes)
    # The function itself has the message for a negative size.
    shapes = [tuple(max(next(sizes), 0) for _ in range(rank)) for _, rank in plan.results]
    results = _run(plan.get_pure_program(), [each.value for each in operands], shapes)
    return [
        result[..., 0].astype(jax.dtypes.canonicalize_dtype(Type(element).dtype))
        if _is_missing(element)
        else result
        for result, (element, _) in zip(results, plan.results, strict=True)
    ]


def apply(op: OpDef, options: Options, given: Sequence[Any]) -> Sequence[Tensor]:
    """A scatter returns an updated copy."""
    operands = [
        _convert(each, parameter._replace(updated=False), given)
        for each, parameter in zip(given, op.parameters, strict=True)
    ]
    types = [(x.element, () if x.element is Type.index else x.extent) for x in operands]
    return _run_plan(op.get_variant(options).make_plan(types), operands)


def run_plan(plan: Plan, given: Sequence[Any]) -> Sequence[Tensor]:
    pairs = zip(given, make_parameters(plan.is_number, ()), strict=True)
    return _run_plan(plan, [_convert(each, parameter, given) for each, parameter in pairs])
