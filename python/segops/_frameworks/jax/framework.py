"""JAX as a framework."""

import functools
import importlib
from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager

import jax
import jax.numpy as jnp
import numpy as np

from segops._core.arrays import Operand, Parameter
from segops._core.framework import NUMPY, Immutable
from segops._core.plan import Plan
from segops._core.promotion import Signature, Typed
from segops._core.types import Raw, Shape, Tensor, Type, find_type
from segops._frameworks import versions
from segops._frameworks.dlpack import DLPack
from segops._frameworks.jax import calls, programs
from segops._frameworks.recorder import Recorder


def _narrow(element: Type) -> Type:
    return Type(find_type(jax.dtypes.canonicalize_dtype(element.dtype)) or 0)


@functools.lru_cache(1024)
def _infer(name: str, operands: tuple[Typed, ...], _: Hashable) -> Typed:
    """What JAX's function of that name gives. The last argument is the mode."""
    examples = (
        jax.ShapeDtypeStruct(
            (), _narrow(x.element).dtype, weak_type=x.is_weak and x.element != Type.bool
        )
        for x in operands
    )
    result = jax.eval_shape(lambda *given: getattr(jnp, name)(*given), *examples)
    return Typed(Type(find_type(result.dtype) or 0), is_weak=result.weak_type)


def _is_spread(array: Tensor) -> bool:
    return len(array.devices()) > 1


class _Jax(Recorder, Immutable, DLPack):
    name = "jax"

    def enable_x64(self) -> AbstractContextManager[None]:
        home = "jax" if versions.get_release("jax") >= (0, 8) else "jax.experimental"
        context: AbstractContextManager[None] = importlib.import_module(home).enable_x64(True)
        return context

    def to_mlir(self, program: object) -> str | None:
        return programs.to_mlir(program)

    def get_stream(self, array: Tensor) -> int:
        if self.is_recorded(array):
            raise TypeError("a compiled module cannot be called in a JAX transformation")
        return 0 if _is_spread(array) else super().get_stream(array)

    def describe(self, value: Tensor, name: str) -> tuple[int, Shape, Shape]:
        if isinstance(value, calls.Converted):
            return value.element, value.shape, value.shape
        return super().describe(value, name)

    def export(self, value: Tensor, parameter: Parameter, stream: int, spaced: bool) -> Operand:
        versions.require("jax", "a call of segops on JAX's arrays")
        if parameter.updated:
            raise TypeError(f"{parameter.name} is updated in place, but a JAX array is immutable")
        if parameter.is_wide and self.get_type(value) is Type.int32:
            return Operand(np.asarray(value, np.int64))
        if _is_spread(value):
            return NUMPY.export(np.asarray(value), parameter, stream, spaced)
        return Operand(self.get_capsule(value, stream))

    def adopt(self, result: Tensor, like: Tensor) -> Tensor:
        if isinstance(result, np.ndarray | Raw):
            wide = NUMPY.adopt(result, like)
        else:
            # XLA would let go of memory that is not its own while it still reads it, so the result
            # is copied. `from_dlpack(copy=True)` would read the GPU's address on the host.
            with self.enable_x64():
                wide = jnp.array(jax.dlpack.from_dlpack(result), copy=True).block_until_ready()
        narrow = jax.dtypes.canonicalize_dtype(wide.dtype)
        if narrow != wide.dtype:
            with self.enable_x64():
                if narrow.kind in "iu" and (wide.astype(narrow) != wide).any():
                    raise ValueError(calls.TOO_WIDE)
                wide = wide.astype(narrow)
        if not _is_spread(like):
            return jax.device_put(wide, like.device)
        # Every device of the argument gets all of the result.
        mesh = getattr(like.sharding, "mesh", None)
        whole = mesh and jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
        return jax.device_put(wide, whole)

    def is_recorded(self, value: Tensor) -> bool:
        return isinstance(value, jax.core.Tracer)

    def can_follow(self, value: object) -> bool:
        return isinstance(value, jax.Array)

    def convert(self, given: Sequence[Tensor], parameters: Sequence[Parameter]) -> list[Tensor]:
        """A scatter returns an updated copy."""
        versions.require("jax", "a call of segops under JAX's transformations")
        pairs = zip(given, parameters, strict=True)
        return [calls.convert(value, each._replace(updated=False), given) for value, each in pairs]

    def run(
        self, plan: Plan, operands: Sequence[Tensor], parameters: Sequence[Parameter]
    ) -> Sequence[Tensor]:
        return calls.run_plan(plan, operands)

    def _infer(self, name: str, *operands: Typed) -> Typed:
        return _infer(name, operands, self.get_mode("cpu"))

    def resolve(self, name: str, operands: Sequence[Typed]) -> Signature:
        result = self._infer(name, *operands)
        loop = self.promote(operands) if result.element is Type.bool else result
        return Signature([loop.element] * len(operands), result.element, result.is_weak)

    def promote(self, operands: Sequence[Typed]) -> Typed:
        return functools.reduce(functools.partial(self._infer, "maximum"), operands, operands[0])

    def get_total_type(self, element: Type) -> Type:
        return self._infer("sum", Typed(element)).element

    def get_mean_type(self, element: Type) -> Type:
        return self._infer("mean", Typed(element)).element

    def narrow(self, element: Type) -> Type:
        return _narrow(element)

    def get_mode(self, device: str) -> Hashable:
        return jax.config.jax_enable_x64, jax.config.jax_numpy_dtype_promotion


JAX = _Jax()
