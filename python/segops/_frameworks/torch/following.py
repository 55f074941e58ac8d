"""Tensors that a traced function reads from outside, which become arguments of its trace."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch

from segops._core.specializer import Specializer
from segops._core.types import Shape
from segops._frameworks.torch import internals, operands
from segops._tracing.outside import Outside, Path, fetch
from segops._tracing.scope import Scope
from segops._tracing.symbols import Symbol, Traced
from segops._tracing.trace import Description, add_argument
from segops._tracing.tracer import Tracer, get_property_name

# Properties that a trace must see, since they are tensors or may vary. The others stay real.
_TRACED_PROPERTIES = ("T", "mT", "shape", "data", "grad")
# What PyTorch says, in one release or another, when it takes a traced first size for a whole shape.
_SHAPE_IN_PARTS = r"(?s)\w+\(\) (takes 1 positional argument but|.* got \(Tracer, .*ints size)"


class Follower(torch.overrides.TorchFunctionMode):
    """The first of `roots` is a namespace, for the tensors that no other root leads to."""

    def __init__(self, scope: Scope, roots: Sequence[Any], specializer: Specializer) -> None:
        super().__init__()
        self._scope, self._roots, self._specializer = scope, roots, specializer
        self._outside = Outside(roots)
        self._symbols: dict[int, Symbol] = {}
        self.followed: list[tuple[Path, int, Shape]] = []
        paths = [(*path, "training") for path in self._outside.modules]
        self.assumed = [(path, fetch(roots, path)) for path in paths]

    def follow(self, tensor: torch.Tensor) -> Symbol | None:
        if not isinstance(tensor, torch.Tensor):
            return None
        if id(tensor) not in self._symbols:
            with internals.without_torch_function():
                self._symbols[id(tensor)] = self._add_argument(tensor)
        return self._symbols[id(tensor)]

    def _add_argument(self, tensor: torch.Tensor) -> Symbol:
        path = self._outside.tensors.get(id(tensor))
        if path is None:
            path = (0,), f"tensor{id(tensor)}"
            setattr(self._roots[0], path[1], tensor)
        element = operands.get_element(tensor, "a tensor from outside")
        leading = 0 if isinstance(tensor, torch.nn.Parameter) else 1
        number = len(self._scope.extents)
        shape = self._specializer.choose(number, operands.get_static_shape(tensor), leading)
        self._scope.extents.append(tuple(map(internals.find_example, tensor.shape)))
        self.followed.append((path, element, shape))
        return add_argument(Description(element, shape), "outside")

    def _is_live(self, value: object) -> bool:
        """Whether what is computed from `value` must be computed in every call."""
        if not isinstance(value, torch.Tensor):
            return isinstance(value, Symbol)
        is_parameter = isinstance(value, torch.nn.Parameter) or id(value) in self._outside.owned
        return is_parameter or bool(value.requires_grad)

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        given: Sequence[Traced] = (),
        options: Mapping[str, Traced] | None = None,
    ) -> Traced:
        is_real = get_property_name(function) not in (None, *_TRACED_PROPERTIES)
        if is_real or not any(map(self._is_live, internals.list_leaves((given, options)))):
            return function(*given, **(options or {}))
        return Tracer.__torch_function__(function, types, given, options)

    @contextmanager
    def watch(self) -> Iterator[None]:
        """What the function computes meanwhile is for the trace, so nothing else may record it."""
        with internals.suspend_recording(), self:
            try:
                yield
            except TypeError as error:
                if re.match(_SHAPE_IN_PARTS, str(error)):
                    error.add_note("Under segops.jit, give PyTorch a shape as one tuple.")
                raise
