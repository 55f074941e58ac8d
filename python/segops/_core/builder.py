"""Writing the MLIR of a function, in public and upstream ops."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segops._core.sizes import Extent, Formula, Size, depends_on_data
from segops._core.types import FLOATS, NumPyArray, Shape, Type, format_type

_ARITHMETIC = {
    "add": "addi",
    "subtract": "subi",
    "multiply": "muli",
    "floor_divide": "floordivsi",
    "minimum": "minsi",
    "maximum": "maxsi",
}


class Value(NamedTuple):
    """A tensor."""

    name: str
    element: Type
    sizes: tuple[Size, ...]

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def type(self) -> str:
        return format_type(self.element, get_shape(self.sizes))


class Attribute(str):
    """An attribute as MLIR spells it."""


def get_shape(sizes: Sequence[Size]) -> Shape:
    """Upstream mistypes some reshapes of a static 0, so that is left dynamic."""
    return tuple(size if isinstance(size, int) and size > 0 else None for size in sizes)


def get_signless(element: Type) -> Type:
    return Type[element.name.removeprefix("u")]


def format_number(number: float, element: Type) -> str:
    """A real number that fits `element`, and that type. Floats are written as their bits."""
    if element not in FLOATS:
        return f"{int(number)} : {element.mlir}"
    with np.errstate(over="ignore"):
        real = np.array(number, np.float32 if element is Type.bfloat16 else element.dtype)
    bits = int(real.view(f"u{real.itemsize}"))
    if element is Type.bfloat16:
        bits = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return f"0x{bits:X} : {element.mlir}"


def _format_attribute(value: object) -> str:
    if isinstance(value, bytes):
        return '"' + "".join(f"\\{byte:02X}" for byte in value) + '"'
    if isinstance(value, Attribute):
        return value
    return f'"{value}"' if isinstance(value, str) else str(value).lower()


def _round(size: object) -> int:
    """To three bits, so that calls of about one size share their code. Unknown is -1."""
    if not isinstance(size, int) or not 0 <= size < 2**63:
        return -1
    dropped = max(size.bit_length() - 3, 0)
    return size >> dropped << dropped


class Builder:
    """The function `main`, one op at a time."""

    def __init__(self) -> None:
        self.arguments: list[Value | Formula] = []
        self._argument_attributes: dict[str, str] = {}
        # The arguments' sizes in a typical call, if the compiler has a use for them.
        self.expected: Sequence[Extent] = ()
        # What needs only the arguments' sizes comes first, so that it fails before any update.
        self._head: list[str] = []
        self._body: list[str] = []
        self._indices: dict[Size, str] = {}
        self._required: set[tuple[Size, str, Size]] = set()
        self._count = 0
        # The names of the scatters' results and their casts, which could take an argument's buffer.
        self.scattered: set[str] = set()

    def add_tensor_argument(self, element: Type, shape: Shape) -> Value:
        number = len(self.arguments)
        sizes = (Formula("size", number, d) if n is None else n for d, n in enumerate(shape))
        self.arguments.append(value := Value(f"%arg{number}", element, tuple(sizes)))
        return value

    def add_index_argument(self) -> Formula:
        self.arguments.append(size := Formula("number", len(self.arguments)))
        return size

    def link_ids(self, offsets: Value, ids: Value) -> None:
        """Tells gradients which ids the offsets were made from, if both are arguments."""
        if offsets in self.arguments and ids in self.arguments:
            self._argument_attributes[offsets.name] = f"segops.ids = {self.arguments.index(ids)}"

    def make_name(self) -> str:
        self._count += 1
        return f"%{self._count}"

    def write(self, text: str, is_early: bool = False) -> str:
        """Adds an op with one result, and returns the name of that."""
        name = self.make_name()
        (self._head if is_early else self._body).append(f"{name} = {text}")
        return name

    def write_tensor(self, text: str, element: Type, sizes: Sequence[Size]) -> Value:
        """Likewise, where `text` ends just before the result's type."""
        result = Value("", element, tuple(sizes))
        return result._replace(name=self.write(f"{text} {result.type}"))

    def add(
        self,
        op: str,
        operands: Sequence[Value | Size],
        types: Sequence[tuple[Type, Sequence[Size | None]]],
        **attributes: object,
    ) -> list[Value]:
        """An op in its generic form. A size of None depends on data. Such attributes are absent."""
        names, given = zip(*map(self._get_name_and_type, operands), strict=True)
        pairs = (f"{k} = {_format_attribute(v)}" for k, v in attributes.items() if v is not None)
        name = self.make_name()
        results = [
            Value(f"{name}#{number}", element, tuple(size or 0 for size in sizes))
            for number, (element, sizes) in enumerate(types)
        ]
        self._body.append(
            f'{name}:{len(results)} = "{op}"({", ".join(names)}) {{{", ".join(pairs)}}}'
            f" : ({', '.join(given)}) -> ({', '.join(each.type for each in results)})"
        )
        return [
            result._replace(
                sizes=tuple(
                    Formula("data", result, dim) if size is None else size
                    for dim, size in enumerate(sizes)
                )
            )
            for result, (_, sizes) in zip(results, types, strict=True)
        ]

    def _get_name_and_type(self, operand: Value | Size) -> tuple[str, str]:
        if isinstance(operand, Value):
            return operand.name, operand.type
        return self.index(operand), "index"

    def index(self, size: Size) -> str:
        """The name of `size` as an `index`."""
        if size not in self._indices:
            self._indices[size] = self._write_index(size)
        return self._indices[size]

    def _write_index(self, size: Size) -> str:
        if isinstance(size, int):
            if not -(2**63) <= size < 2**63:
                raise ValueError(f"{size} does not fit in 64 bits")
            return self.write(f"arith.constant {size} : index", is_early=True)
        is_early = not depends_on_data(size)
        if size.op == "number":
            return f"%arg{size.left}"
        if size.op == "data" and size.right is None:
            scalar = self.to_signless(size.left)
            number = self.write(f"tensor.extract {scalar.name}[] : {scalar.type}")
            cast = "index_cast" if scalar is size.left else "index_castui"
            return self.write(f"arith.{cast} {number} : {scalar.element.mlir} to index")
        if size.op in ("size", "data"):
            tensor = self.arguments[size.left] if size.op == "size" else size.left
            name, type = self._get_name_and_type(tensor)
            return self.write(f"tensor.dim {name}, {self.index(size.right)} : {type}", is_early)
        left, right = self.index(size.left), self.index(size.right)
        if size.op != "wrap":
            return self.write(f"arith.{_ARITHMETIC[size.op]} {left}, {right} : index", is_early)
        wrapped = self.index(Formula("add", size.left, size.right))
        is_negative = self.write(f"arith.cmpi slt, {left}, {self.index(0)} : index", is_early)
        return self.write(f"arith.select {is_negative}, {wrapped}, {left} : index", is_early)

    def require(self, left: Size, predicate: str, right: Size, message: str) -> None:
        """Raises ValueError, now or at run time, unless two sizes are "eq" or "sle"."""
        if left == right or (left, predicate, right) in self._required:
            return
        if isinstance(left, int) and isinstance(right, int):
            if predicate == "eq" or left > right:
                raise ValueError(f"{message} ({left} and {right})")
            return
        self._required.add((left, predicate, right))
        is_early = not (depends_on_data(left) or depends_on_data(right))
        text = f"arith.cmpi {predicate}, {self.index(left)}, {self.index(right)} : index"
        line = f'cf.assert {self.write(text, is_early)}, "{message}"'
        (self._head if is_early else self._body).append(line)

    def format_sizes(self, sizes: Sequence[Size]) -> str:
        """The static ones as numbers, and the others by name."""
        pairs = zip(sizes, get_shape(sizes), strict=True)
        return ", ".join(self.index(size) if n is None else str(n) for size, n in pairs)

    def empty(self, element: Type, sizes: Sequence[Size]) -> Value:
        dynamic = [size for size, n in zip(sizes, get_shape(sizes), strict=True) if n is None]
        return self.write_tensor(f"tensor.empty({self.format_sizes(dynamic)}) :", element, sizes)

    def cast(self, value: Value, sizes: Sequence[Size]) -> Value:
        """`value` with other formulas for the sizes that it has."""
        if get_shape(sizes) == get_shape(value.sizes):
            return value._replace(sizes=tuple(sizes))
        text = f"tensor.cast {value.name} : {value.type} to"
        result = self.write_tensor(text, value.element, sizes)
        if value.name in self.scattered:
            self.scattered.add(result.name)
        return result

    def bitcast(self, value: Value, element: Type) -> Value:
        if value.element is element:
            return value
        text = f"tensor.bitcast {value.name} : {value.type} to"
        return self.write_tensor(text, element, value.sizes)

    def to_signless(self, value: Value) -> Value:
        return self.bitcast(value, get_signless(value.element))

    def constant(self, array: NumPyArray, element: Type) -> Value:
        if element is Type.bool:
            contents = str(array.tolist()).lower()
        else:
            contents = f'"0x{array.astype(element.dtype).tobytes().hex()}"'
        if not array.size:
            return self.empty(element, array.shape)
        return self.write_tensor(f"arith.constant dense<{contents}> :", element, array.shape)

    def from_sizes(self, sizes: Sequence[Size], shape: Sequence[int]) -> Value:
        """A tensor of int64 whose elements are `sizes`."""
        names = (self.write(f"arith.index_cast {self.index(n)} : index to i64") for n in sizes)
        return self.write_tensor(f"tensor.from_elements {', '.join(names)} :", Type.int64, shape)

    def _format_argument(self, number: int) -> str:
        argument, name = self.arguments[number], f"%arg{number}"
        type = argument.type if isinstance(argument, Value) else "index"
        attributes = [self._argument_attributes[name]] if name in self._argument_attributes else []
        extent = self.expected[number] if number < len(self.expected) else None
        if extent is not None and (type == "index" or "?" in type):
            sizes = map(_round, extent if isinstance(extent, Sequence) else [extent])
            attributes.append(f"segops.expected_sizes = array<i64: {', '.join(map(str, sizes))}>")
        return f"{name}: {type}" + (f" {{{', '.join(attributes)}}}" if attributes else "")

    def finish(self, results: Sequence[Value], updated: Sequence[int]) -> str:
        """The text of a function that may update in place only the arguments in `updated`."""
        arguments = ", ".join(map(self._format_argument, range(len(self.arguments))))
        types = ", ".join(each.type for each in results)
        returned = f" {', '.join(each.name for each in results)} : {types}" if results else ""
        numbers = ": " + ", ".join(map(str, updated)) if updated else ""
        body = "".join(f"  {line}\n" for line in self._head + self._body)
        return (
            f"func.func @main({arguments}) -> ({types})\n"
            f"    attributes {{segops.updates = array<i64{numbers}>}} {{\n"
            f"{body}  return{returned}\n}}\n"
        )
