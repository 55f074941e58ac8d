"""What the record of an op holds, and how an op runs at once."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from segops._core.arrays import Parameter
from segops._core.builder import Builder, Value
from segops._core.call import call
from segops._core.plan import Plan, make_plan
from segops._core.program import Compiled, Types
from segops._core.sizes import Size
from segops._core.specializer import Specializer
from segops._core.types import ALL, Option, Tensor, Type

# What an op has compiled in, by name. An option that has its default value is left out.
Options = tuple[tuple[str, Option], ...]

# An op serves every layer of a program, so it meets more widths than a traced function does.
_PATIENCE = 32

OPS: dict[str, "OpDef"] = {}


class Operand(NamedTuple):
    parameter: Parameter
    elements: Collection[Type] = tuple(Type)
    # How many dimensions come before its rows; or the name of the operand whose rank says so.
    leading: int | str = ALL


def count(name: str) -> Operand:
    """An operand that is an integer."""
    return Operand(Parameter(name, is_scalar=True))


@dataclass(eq=False)
class OpDef:
    """`write` adds the op to a builder, given its operands and options, and returns its results.

    `chunked` is one of the rules in `chunks.py`. The rules for gradients are the compiler's.
    """

    name: str
    operands: Sequence[Operand]
    write: Callable[..., list[Value]]
    chunked: object
    plain: "Variant" = field(init=False)

    def __post_init__(self) -> None:
        self.parameters = [each.parameter for each in self.operands]
        self.plain = Variant(self, ())
        OPS[self.name] = self

    def __reduce__(self) -> tuple[object, ...]:
        return find_op, (self.name,)

    def get_variant(self, options: Options) -> "Variant":
        return _get_variant(self, options) if options else self.plain

    def emit(
        self, builder: Builder, operands: Sequence[Value | Size], options: Options
    ) -> list[Value]:
        for operand, value in zip(self.operands, operands, strict=True):
            if isinstance(value, Value):
                like = operand.parameter.like
                other = None if like is None else operands[like]
                allowed = [other.element] if isinstance(other, Value) else operand.elements
                expect(value, allowed, operand.parameter.name)
        return self.write(builder, *operands, **dict(options))

    def run(self, *operands: object, **options: Hashable) -> tuple[Tensor, ...]:
        """At once, and with no gradient."""
        return self.get_variant(tuple(options.items())).run(operands)


def find_op(name: str) -> OpDef:
    return OPS[name]


def expect(value: Value, elements: Collection[Type], name: str) -> None:
    if value.element not in elements:
        names = ", ".join(each.name for each in elements)
        raise TypeError(f"{name} must hold one of {names}, but holds {value.element.name}")


class Variant:
    """An op with its options: one function for each kind of operands that it has met."""

    def __init__(self, op: OpDef, options: Options) -> None:
        self.op, self.options = op, options
        self.takes_turns = dict(options).get("use_locking", False)
        self.updated = [number for number, each in enumerate(op.parameters) if each.updated]
        self._specializer = Specializer(op.name, _PATIENCE)
        names = [each.name for each in op.parameters]
        self._leading = [
            ~names.index(each.leading) if isinstance(each.leading, str) else each.leading
            for each in op.operands
        ]
        if "axis" in dict(options):
            self._leading = [ALL] * len(names)
        pairs = zip(op.parameters, self._leading, strict=True)
        self.compiled = Compiled(self._write, [None if x.is_scalar else n for x, n in pairs])
        self.try_call: Callable[..., tuple[Tensor, ...] | None] = self.compiled.try_call

    def make_plan(self, types: Types) -> Plan:
        """The op alone in a function. A size of None in `types` is not known."""
        builder = Builder()
        for number, ((element, shape), leading) in enumerate(
            zip(types, self._leading, strict=True)
        ):
            first = leading if leading >= 0 else len(types[~leading][1])
            if element == Type.index:
                builder.add_index_argument()
            else:
                static = self._specializer.choose(number, shape, first)
                builder.add_tensor_argument(Type(element), static)
        results = self.op.emit(builder, builder.arguments, self.options)
        return make_plan(builder, results, dict.fromkeys(self.updated, 0))

    def _write(self, types: Types) -> str:
        return self.make_plan(types).in_place_source

    def run(self, operands: Sequence[object]) -> tuple[Tensor, ...]:
        return call(self.compiled, self.op.parameters, operands, self.takes_turns)


_get_variant = lru_cache(512)(Variant)
