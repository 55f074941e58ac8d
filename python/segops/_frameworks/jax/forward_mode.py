"""Refusing forward mode by name, where JAX would speak of its own `custom_vjp`.

Reverse mode only transposes what is done to a tangent, and forward mode computes it. So each
tangent passes through a primitive that has a transpose, and nothing to compute it by.
"""

from typing import NoReturn

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from segops._core.types import Tensor


def _refuse(*_: object) -> NoReturn:
    raise TypeError(
        "an argument has a tangent, but segops computes only backward gradients; "
        "use jax.grad, jax.vjp or jax.jacrev in place of forward mode"
    )


_TANGENT = Primitive("segops_tangent")
_TANGENT.def_abstract_eval(lambda aval: aval)
_TANGENT.def_impl(_refuse)
mlir.register_lowering(_TANGENT, _refuse)
ad.primitive_jvps[_TANGENT] = batching.primitive_batchers[_TANGENT] = _refuse
ad.primitive_transposes[_TANGENT] = lambda cotangent, _: [cotangent]

# With `custom_jvp` in its place, the gradient of a `vmap` would map the tangent too.
_PRIMAL = Primitive("segops_primal")
_PRIMAL.def_abstract_eval(lambda aval: aval)
_PRIMAL.def_impl(lambda array: array)
mlir.register_lowering(_PRIMAL, lambda _, array: [array])
batching.defvectorized(_PRIMAL)
ad.defjvp(_PRIMAL, lambda tangent, _: _TANGENT.bind(tangent))


def refuse_forward_mode(array: Tensor) -> Tensor:
    """The array as it is, for what has only a backward gradient."""
    may_have_tangent = isinstance(array, jax.core.Tracer) and jnp.issubdtype(
        array.dtype, jnp.inexact
    )
    return _PRIMAL.bind(array) if may_have_tangent else array
