"""Writing the MLIR of a function."""

import itertools
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from segops._call import is_literal
from segops._compile import format_type
from segops._kinds import refuse_gradient
from segops._types import Shape, Tensor, Type, find_type


class Value(NamedTuple):
    name: str
    element: Type
    shape: Shape
    # How messages name it.
    role: str = ""

    @property
    def type(self) -> str:
        return "index" if self.element is Type.index else format_type(self.element, self.shape)

    def expect(self, elements: Collection[Type]) -> "Value":
        if self.element not in elements:
            names = ", ".join(each.name for each in elements)
            raise TypeError(f"{self.role} must hold one of {names}, but holds {self.element.name}")
        return self


class Step(NamedTuple):
    """How a value was made, for replaying a program where it needs gradients."""

    op: str
    operands: Sequence[Value] = ()
    detail: Any = None


class Program:
    """The function `main`, one op at a time."""

    def __init__(self, types: Sequence[tuple[int, Shape]], roles: Sequence[str]) -> None:
        self.arguments = [
            Value(f"%arg{n}", Type(element), shape, role)
            for n, ((element, shape), role) in enumerate(zip(types, roles, strict=True))
        ]
        self._lines: list[str] = []
        self.steps: dict[str, Step] = {}
        # Arguments that are Python's integers, and the types that they must fit.
        self.narrowed: set[tuple[int, Type]] = set()

    def narrow(self, number: Value, element: Type) -> None:
        if number in self.arguments and element.dtype.kind in "iu":
            self.narrowed.add((self.arguments.index(number), element))

    def add(
        self,
        op: str,
        operands: Sequence[Value],
        types: Sequence[tuple[Type, Shape]],
        **attributes: object,
    ) -> list[Value]:
        name = f"%{len(self._lines)}"
        results = [Value(f"{name}#{n}", *each) for n, each in enumerate(types)]
        written = ", ".join(f"{key} = {_attribute(value)}" for key, value in attributes.items())
        self._lines.append(
            f'{name}:{len(results)} = "{op}"({_names(operands)}) {{{written}}}'
            f" : ({_types(operands)}) -> ({_types(results)})"
        )
        for result in results:
            self._record(result, op, operands, attributes)
        return results

    def _record(
        self, result: Value, op: str, operands: Sequence[Value], detail: object = None
    ) -> Value:
        self.steps[result.name] = Step(op, operands, detail)
        return result

    def _write(self, text: str, element: Type, shape: Shape = ()) -> Value:
        """One op in its custom form, in which `{type}` stands for the result's."""
        result = Value(f"%{len(self._lines)}", element, shape)
        self._lines.append(f"{result.name} = {text.replace('{type}', result.type)}")
        return result

    def _index(self, number: int) -> str:
        return self._write(f"arith.constant {number} : index", Type.index).name

    def _size(self, value: Value, dim: int) -> str:
        return self._write(
            f"tensor.dim {value.name}, {self._index(dim)} : {value.type}", Type.index
        ).name

    def assume_filled(self, vector: Value) -> Value:
        """Shows LLVM that a vector is not empty, so that it drops the code for that case."""
        length = self._write(
            f"arith.maxsi {self._size(vector, 0)}, {self._index(1)} : index", Type.index
        )
        text = f"tensor.extract_slice {vector.name}[0] [{length.name}] [1] : {{type}} to {{type}}"
        return self._record(self._write(text, vector.element, vector.shape), "same", [vector])

    def dim(self, value: Value, dim: int) -> Value:
        size = self._write(f"arith.index_cast {self._size(value, dim)} : index to i64", Type.index)
        result = self._write(f"tensor.from_elements {size.name} : {{type}}", Type.int64)
        return self._record(result, "dim", [value], dim)

    def to_index(self, scalar: Value) -> Value:
        if scalar.shape or scalar.element not in (Type.int32, Type.int64):
            raise TypeError(f"{scalar.role} must be an integer, but is a {scalar.type}")
        number = self._write(f"tensor.extract {scalar.name}[] : {scalar.type}", Type.index)
        text = f"arith.index_cast {number.name} : {scalar.element.mlir} to index"
        return self._record(self._write(text, Type.index), "index", [scalar])

    def add_axes(self, value: Value, is_new: Sequence[bool]) -> Value:
        if not any(is_new):
            return value
        old = [dim for dim, new in enumerate(is_new) if not new]
        shape = tuple(1 if new else value.shape[old.index(dim)] for dim, new in enumerate(is_new))
        sizes = [
            str(n) if n is not None else self._size(value, old.index(d))
            for d, n in enumerate(shape)
        ]
        starts = [0, *old[1:], len(shape)] if old else []
        groups = [list(range(*each)) for each in itertools.pairwise(starts)]
        text = f"tensor.expand_shape {value.name} {groups} output_shape [{', '.join(sizes)}]"
        result = self._write(f"{text} : {value.type} into {{type}}", value.element, shape)
        return self._record(result, "add_axes", [value], tuple(is_new))

    def elementwise(self, function: str, operands: Sequence[Value], element: Type) -> Value:
        shape: list[int | None] = []
        for sizes in itertools.zip_longest(*(each.shape[::-1] for each in operands), fillvalue=1):
            known = set(sizes) - {1, None}
            if len(known) > 1:
                raise ValueError(f"the operands' sizes do not broadcast: {_types(operands)}")
            shape.insert(0, known.pop() if known else None if None in sizes else 1)
        text = (
            f'segops_internal.elementwise "{function}"({_names(operands)}) : ({_types(operands)})'
        )
        result = self._write(f"{text} -> {{type}}", element, tuple(shape))
        return self._record(result, "elementwise", operands, function)

    def row_dots(self, a: Value, i: Value, b: Value, j: Value) -> Value:
        """For each `k`, the dot product of the rows `a[i[k]]` and `b[j[k]]`."""
        real = a.element.mlir
        wide = "f64" if a.element is Type.float64 else "f32"
        # A cast that changes nothing stands where there is nothing to widen.
        widen, narrow = ("bitcast", "bitcast") if real == wide else ("extf", "truncf")
        zero, one, count, width = self._index(0), self._index(1), self._size(i, 0), self._size(a, 1)
        text = f"""tensor.generate {count} {{
  ^bb0(%k: index):
    %i = tensor.extract {i.name}[%k] : {i.type}
    %j = tensor.extract {j.name}[%k] : {j.type}
    %row_a = arith.index_cast %i : {i.element.mlir} to index
    %row_b = arith.index_cast %j : {j.element.mlir} to index
    %zero = arith.constant 0.0 : {wide}
    %dot = scf.for %c = {zero} to {width} step {one} iter_args(%sum = %zero) -> {wide} {{
      %a = tensor.extract {a.name}[%row_a, %c] : {a.type}
      %b = tensor.extract {b.name}[%row_b, %c] : {b.type}
      %x = arith.{widen} %a : {real} to {wide}
      %y = arith.{widen} %b : {real} to {wide}
      %product = arith.mulf %x, %y : {wide}
      %next = arith.addf %sum, %product fastmath<reassoc> : {wide}
      scf.yield %next : {wide}
    }}
    %result = arith.{narrow} %dot : {wide} to {real}
    tensor.yield %result : {real}
  }} : {{type}}"""
        return self._write(text, a.element, (None,))

    def lift(self, operand: Tensor, element: Type | None = None) -> Value:
        """The value of a symbol; or a constant, of `element` if that is given."""
        if isinstance(operand, Symbol):
            if operand.program is not self:
                raise TypeError("a traced array was used outside the call that made it")
            return operand.value
        refuse_gradient(operand, "a tensor that a traced function reads from outside")
        array = np.asarray(operand, element.dtype if element and is_literal(operand) else None)
        found = find_type(array.dtype)
        if found is None or found is Type.bool:
            raise TypeError(f"segops.jit cannot hold {operand!r:.40} as a constant; pass it in")
        contents = f'"0x{array.astype(found.dtype).tobytes().hex()}"' if array.size else ""
        result = self._write(f"arith.constant dense<{contents}> : {{type}}", found, array.shape)
        return self._record(result, "constant", [], array.astype(found.dtype))

    def finish(self, results: Sequence[Value]) -> str:
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self.arguments)
        body = "".join(f"  {line}\n" for line in self._lines)
        return (
            f"func.func @main({arguments}) -> ({_types(results)}) {{\n"
            f"{body}  return {_names(results)} : {_types(results)}\n}}\n"
        )


class Symbol:
    """An array within a program that is being traced."""

    weak: type | None = None

    def __init__(self, program: Program, value: Value) -> None:
        self.program, self.value = program, value

    def derive(self, value: Value) -> "Symbol":
        return Symbol(self.program, value)


def _names(values: Sequence[Value]) -> str:
    return ", ".join(each.name for each in values)


def _types(values: Sequence[Value]) -> str:
    return ", ".join(each.type for each in values)


def _attribute(value: object) -> str:
    if isinstance(value, bytes):
        return '"' + "".join(f"\\{byte:02X}" for byte in value) + '"'
    return str(value).lower()
