"""Calls under JAX's transformations, as custom calls of XLA's on the CPU.

Unless `jax_enable_x64` is on, JAX has no elements of 64 bits. They then cross as pairs of words.
"""

import hashlib
from collections.abc import Hashable, Sequence
from functools import cache, partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import CustomVJPPrimal, SymbolicZero

from segops import _native
from segops._core import tensors
from segops._core.arrays import Parameter
from segops._core.builder import Builder
from segops._core.call import is_literal, to_index, to_numpy
from segops._core.plan import Plan
from segops._core.program import Program, compile_main, get_program
from segops._core.sizes import OPERATORS, Extent, evaluate
from segops._core.types import COMPLEX, FLOATS, Tensor, Type, find_type
from segops._frameworks.jax.forward_mode import refuse_forward_mode
from segops._frameworks.recorder import prepare_backward
from segops._tracing.scalars import Scalar

TOO_WIDE = "a result needs 64 bits, but jax_enable_x64 is off"

# For the backward function: the arrays, the results, and which arrays want a gradient.
_Saved = tuple[Sequence[Tensor], Sequence[Tensor], Sequence[tuple[()] | None]]


@cache
def _register_handler() -> None:
    jax.ffi.register_ffi_target("segops", _native.XLA_HANDLER, platform="cpu")


class _Call(NamedTuple):
    program: Program
    # Each argument that is an integer, and None for each array.
    numbers: tuple[int | None, ...]
    # Those of the results.
    shapes: tuple[tuple[int, ...], ...]

    def merge(self, arrays: Sequence[jax.Array]) -> list[jax.Array | int]:
        remaining = iter(arrays)
        return [next(remaining) if each is None else each for each in self.numbers]


def _is_missing(element: int) -> bool:
    dtype = Type(element).dtype
    return bool(jax.dtypes.canonicalize_dtype(dtype) != dtype)


def _get_varying_axes(array: Tensor) -> frozenset[Hashable]:
    aval = jax.typeof(array)
    return frozenset(aval.mat.varying if hasattr(aval, "mat") else aval.vma)


def _vary_alike(arrays: Sequence[Tensor]) -> list[Tensor]:
    """Under `shard_map`, each array then varies between devices wherever one of them does.

    The gradient of that step adds up the devices' shares for an array that they have in common.
    """
    vary = partial(jax.lax.pcast, to="varying") if hasattr(jax.lax, "pcast") else jax.lax.pvary
    own = list(map(_get_varying_axes, arrays))
    missing = [tuple(frozenset().union(*own) - each) for each in own]
    return [vary(x, axes) if axes else x for x, axes in zip(arrays, missing, strict=True)]


def _call(call: _Call, *arrays: Tensor) -> Sequence[Tensor]:
    key = hashlib.sha256(f"{call.numbers}{call.program.source}".encode()).hexdigest()
    function = compile_main(call.program.source, "cpu", 0, False)
    _register_handler()
    _native.register_for_xla(key, function, list(call.numbers))
    types = [
        jax.ShapeDtypeStruct((*shape, 2), np.int32)
        if _is_missing(element)
        else jax.ShapeDtypeStruct(shape, Type(element).dtype)
        for (element, _), shape in zip(call.program.results, call.shapes, strict=True)
    ]
    results = jax.ffi.ffi_call("segops", types, vmap_method="sequential")(*arrays, key=key)
    return tuple(_vary_alike([*results, *arrays])[: len(results)])


def _run(
    program: Program, operands: Sequence[jax.Array | int], shapes: Sequence[tuple[int, ...]]
) -> Sequence[Tensor]:
    pairs = list(zip(operands, program.is_number, strict=True))
    numbers = tuple(each if is_number else None for each, is_number in pairs)
    arrays = [refuse_forward_mode(each) for each, is_number in pairs if not is_number]
    # `shard_map` cannot say which arguments want a gradient.
    call = _call_for_all if jax.sharding.get_abstract_mesh().manual_axes else _call_for_some
    results: Sequence[Tensor] = call(_Call(program, numbers, tuple(shapes)), *_vary_alike(arrays))
    return results


def _run_forward(call: _Call, *primals: Tensor) -> tuple[Sequence[jax.Array], _Saved]:
    """Only arrays can be saved, so an empty tuple marks each argument that wants a gradient."""
    arrays = [each.value if isinstance(each, CustomVJPPrimal) else each for each in primals]
    results = _run(call.program, call.merge(arrays), call.shapes)
    marks = [() if getattr(each, "perturbed", True) else None for each in primals]
    return results, (arrays, results, marks)


def _run_backward(
    call: _Call, saved: _Saved, cotangents: Sequence[jax.Array]
) -> tuple[jax.Array | None, ...]:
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
        if not isinstance(cotangents[at], SymbolicZero)
    }
    if not wanted or not given:
        return (None,) * len(arrays)
    values = [*call.merge(arrays), *results]
    backward = prepare_backward(call.program, values, wanted, given, lambda x, dim: x.shape[dim])
    found = _run(*backward, [values[at].shape for at in wanted])
    gradients = dict(zip(wanted, map(jnp.conj, found), strict=True))
    return tuple(gradients.get(at) for at in positions)


_call_for_all, _call_for_some = (jax.custom_vjp(_call, nondiff_argnums=(0,)) for _ in range(2))
_call_for_all.defvjp(_run_forward, _run_backward)
_call_for_some.defvjp(_run_forward, _run_backward, symbolic_zeros=True)


class Converted(NamedTuple):
    value: Tensor
    element: Type
    # That of an array, or else the integer.
    shape: Extent


def convert(value: Tensor, parameter: Parameter, others: Sequence[object]) -> Converted:
    if parameter.is_scalar:
        if isinstance(value, jax.core.Tracer):
            raise TypeError(f"{parameter.name} is traced, but JAX needs it to be static")
        number = to_index(value, parameter.name)
        return Converted(number, Type.index, number)
    if is_literal(value):
        value = to_numpy(value, parameter, others)
    elif parameter.like is not None and getattr(value, "weak_type", False):
        # A Python number that `jax.jit` has made an array of.
        value = value.astype(jnp.result_type(value, others[parameter.like]))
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
        return Converted(jnp.stack([value, value >> 31], -1), Type.int64, shape)
    if _is_missing(element):
        value = np.array(value, order="C")[..., None].view(np.int32)
    return Converted(value, element, shape)


@cache
def _write_narrowing(element: Type, rank: int) -> Program:
    """A function that takes 64-bit integers to 32 bits, and fails if one does not fit."""
    builder, narrow = Builder(), Type[element.name.replace("64", "32")]
    wide = builder.add_tensor_argument(element, (None,) * rank)

    def compute(body: tensors.Body, names: list[str]) -> str:
        number = Scalar(body, names[0], element)
        result = number.cast(narrow)
        body.require(result.cast(element).equals(number).name, TOO_WIDE)
        return result.name

    result = tensors.pointwise(builder, [(wide, range(rank))], narrow, wide.sizes, compute)
    return get_program(builder.finish([result], ()), (False,), ((narrow, rank),))


def run_plan(plan: Plan, operands: Sequence[Converted]) -> list[Tensor]:
    if any(isinstance(size, int) and size < 0 for size in plan.sizes):
        raise TypeError("the size of a result depends on the data, but JAX needs it to be static")
    for element in (Type(each) for each, _ in plan.results if _is_missing(each)):
        if element in FLOATS + COMPLEX:
            raise TypeError(f"a result holds {element.name}, but jax_enable_x64 is off")
    sizes = (evaluate(size, [each.shape for each in operands], OPERATORS) for size in plan.sizes)
    # The function itself has the message for a negative size.
    shapes = [tuple(max(next(sizes), 0) for _ in range(rank)) for _, rank in plan.results]
    results = _run(plan.get_pure_program(), [each.value for each in operands], shapes)
    return [
        _run(_write_narrowing(Type(element), rank), [result], [result.shape[:-1]])[0]
        if _is_missing(element)
        else result
        for result, (element, rank) in zip(results, plan.results, strict=True)
    ]
