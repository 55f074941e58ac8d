"""Compiling MLIR, and calling what comes of it."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator
from operator import getitem
from typing import Literal, NamedTuple, get_args

from segops import _native
from segops._core.arrays import Parameter
from segops._core.call import Callee, call
from segops._core.framework import ON_HOST, get_framework
from segops._core.types import ALL, Tensor, Type, format_type

Target = Literal["cpu", "cuda", "cuda-emulated"]
TARGETS = ["cpu", "cuda", "cuda-emulated"]
Report = Literal["timing", "ir", "assembly"]
PathLike = str | bytes | os.PathLike[str]


def compile_native(
    source: bytes,
    target: str,
    device: int,
    deterministic: bool,
    has_source: bool,
    libraries: Iterable[PathLike] = (),
    report: Iterable[Report] = (),
) -> dict[bytes, _native.Function]:
    code = TARGETS.index(target)
    paths = [os.fsencode(library) for library in libraries]
    if any(b"\0" in path for path in paths):
        raise ValueError("the path of a shared library has a NUL in it")
    flags: set[str] = set(report)
    if os.environ.get("SEGOPS_DEBUG_INFO") == "1":
        flags.add("debug-info")
    return _native.compile(source, "<mlir>", code, device, deterministic, has_source, paths, flags)


class _Recipe(NamedTuple):
    """The arguments of `compile`. Machine code is not pickled: this is, and unpickles compiled."""

    source: bytes
    target: str
    deterministic: bool
    libraries: list[PathLike]

    def compile(self, device: int, report: Iterable[Report] = ()) -> dict[str, _native.Function]:
        natives = compile_native(
            self.source, self.target, device, self.deterministic, True, self.libraries, report
        )
        return {name.decode(errors="surrogateescape"): each for name, each in natives.items()}

    def __reduce__(self) -> tuple[object, ...]:
        return Module, tuple(self)


class Function:
    """A public function of a compiled module."""

    __module__ = "segops"

    def __init__(
        self,
        name: str,
        native: _native.Function,
        recipe: _Recipe,
        compile_for: Callable[[int], dict[str, _native.Function]],
    ) -> None:
        self.__name__, self._native, self._recipe = name, native, recipe
        self._parameters = [
            Parameter(
                f"argument #{n}",
                Type(element),
                is_scalar=(element, shape) == (Type.index, ()),
                updated=tied,
            )
            for n, (element, shape, tied) in enumerate(native.arguments)
        ]
        self._updates = any(each.updated for each in self._parameters)
        self._is_plain = not any(e in (Type.string, Type.bfloat16) for e, _, _ in native.results)
        self._callee: Callee = native
        if recipe.target != "cpu":
            # `native` is for the first GPU, and another may have an older chip.
            self._callee = _native.Dispatcher(
                lambda _, __, device: compile_for(device)[name] if device > 0 else native,
                [None if each.is_scalar else ALL for each in self._parameters],
            )

    def __call__(self, *arguments: object) -> Tensor:
        """Returns the one result, or a tuple of them; a scalar is an array of rank 0."""
        if len(arguments) != len(self._parameters):
            count = len(self._parameters)
            raise TypeError(f"{self!r} takes {count} arguments, not {len(arguments)}")
        results = self._native.call(ON_HOST, *arguments) if self._is_plain else None
        if results is None:
            results = call(self._callee, self._parameters, arguments, takes_turns=self._updates)
        return results[0] if len(results) == 1 else results

    def __reduce__(self) -> tuple[object, ...]:
        return getitem, (self._recipe, self.__name__)

    def __repr__(self) -> str:
        arguments, results = (
            ", ".join(format_type(element, shape) for element, shape, _ in parameters)
            for parameters in (self._native.arguments, self._native.results)
        )
        return f"<segops function {self.__name__}({arguments}) -> ({results})>"


class Module:
    """Compiled functions: `module.main(...)`, or `module["main"](...)` for any name."""

    __module__ = "segops"

    def __init__(
        self,
        source: bytes,
        target: str,
        deterministic: bool,
        libraries: list[PathLike],
        report: Iterable[Report] = (),
    ) -> None:
        self._recipe = _Recipe(source, target, deterministic, libraries)
        compile_for = functools.cache(self._recipe.compile)
        self._functions = {
            name: Function(name, native, self._recipe, compile_for)
            for name, native in self._recipe.compile(0, report).items()
        }
        self.__dict__ = self._functions | self.__dict__

    def __reduce__(self) -> tuple[object, ...]:
        return self._recipe.__reduce__()

    def __getitem__(self, name: str) -> Function:
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        known = ", ".join(self.__dict__.get("_functions", ())) or "none"
        raise AttributeError(f"the module has no public function {name}; it has {known}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)


def compile(
    mlir_text: object,
    target: Target = "cpu",
    *,
    deterministic: bool = False,
    shared_libs: PathLike | Iterable[PathLike] = (),
    report: Report | Iterable[Report] = (),
) -> Module:
    """Compiles the public functions of MLIR text or bytecode.

    Args:
        mlir_text: The program; or what JAX has lowered or exported, as it is. One that does not
            compile raises ValueError.
        target: For "cuda", arrays of the host are copied to the first GPU and back.
        deterministic: Whether a GPU must give the same bits on every run.
        shared_libs: The libraries that define the functions which the program only declares.
        report: Any of "timing", "ir" (after each pass) and "assembly", for standard error.

    >>> module = segops.compile('''
    ...     func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
    ...       %y = math.sqrt %x : tensor<?xf64>
    ...       return %y : tensor<?xf64>
    ...     }''')
    >>> module.main([4, 9])
    array([2., 3.])
    """
    if not isinstance(mlir_text, str | bytes):
        kind = type(mlir_text).__name__
        if (mlir_text := get_framework(mlir_text).to_mlir(mlir_text)) is None:
            raise TypeError(f"mlir_text must be str or bytes, or a lowered program, but is {kind}")
    if target not in TARGETS:
        raise ValueError(f"target must be one of {', '.join(TARGETS)}, but is {target!r}")
    source = mlir_text.encode() if isinstance(mlir_text, str) else mlir_text
    libraries = [shared_libs] if isinstance(shared_libs, str | bytes | os.PathLike) else shared_libs
    reports = [report] if isinstance(report, str) else list(report)
    for each in reports:
        if each not in get_args(Report):
            raise ValueError(f"report takes {', '.join(get_args(Report))}, but has {each!r}")
    return Module(source, target, bool(deterministic), list(libraries), reports)
