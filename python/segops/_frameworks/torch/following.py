"""Tracing what a function computes from the tensors that it reads from outside."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import torch

from segops._core.framework import Following
from segops._frameworks.spellings.tracer import Tracer, get_property_name
from segops._frameworks.torch import internals
from segops._tracing.following import is_own_read
from segops._tracing.scope import refuse
from segops._tracing.symbols import Symbol

# Properties that a trace must see, since they are tensors or may vary. The others stay real.
_TRACED_PROPERTIES = ("T", "mT", "shape", "data", "grad")

# What PyTorch says, in one release or another, when it takes a traced first size for a whole shape.
_SHAPE_IN_PARTS = r"(?s)\w+\(\) (takes 1 positional argument but|.* got \(\w*Tracer, .*ints size)"

_RANDOM = re.compile(r"rand.*|(bernoulli|exponential|multinomial|normal|poisson|uniform)_?")


class Follower(torch.overrides.TorchFunctionMode):
    """Sees every function of PyTorch's that the traced function calls."""

    def __init__(self, following: Following) -> None:
        super().__init__()
        self._following = following

    def _is_live(self, value: object) -> bool:
        """Whether what is computed from `value` must be computed in every call."""
        if not isinstance(value, torch.Tensor):
            return isinstance(value, Symbol)
        is_outside = id(value) in self._following.arrays and not self._following.is_eager
        return is_outside or isinstance(value, torch.nn.Parameter) or value.requires_grad

    def __torch_function__(
        self,
        function: Callable[..., object],
        types: object,
        given: Sequence[object] = (),
        options: Mapping[str, object] | None = None,
    ) -> object:
        following, leaves = self._following, internals.list_leaves((given, options))
        if is_own_read.get():
            return function(*given, **(options or {}))
        if _RANDOM.fullmatch(function.__name__):
            refuse(f"torch.{function.__name__}, which is random; pass its result as an argument")
        is_live = any(map(self._is_live, leaves))
        if is_live and get_property_name(function) in (None, *_TRACED_PROPERTIES):
            return Tracer.__torch_function__(function, types, given, options)
        for each in leaves:
            if id(each) in following.arrays and isinstance(each, torch.Tensor):
                # An argument's type and rank are checked in every call.
                (following.follow if is_live else following.note_eager_read)(each)
        return function(*given, **(options or {}))

    @contextmanager
    def watch(self) -> Iterator[None]:
        """What the function computes meanwhile is for the trace, so nothing else may record it."""
        arrays = self._following.arrays
        self._following.traced |= {key for key in arrays if isinstance(arrays[key], torch.Tensor)}
        with internals.suspend_recording(), torch.enable_grad(), self:
            try:
                yield
            except TypeError as error:
                if re.match(_SHAPE_IN_PARTS, str(error)):
                    error.add_note("Under segops.jit, give PyTorch a shape as one tuple.")
                raise
