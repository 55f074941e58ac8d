"""Arithmetic on one element, within a `linalg.generic`."""

from dataclasses import dataclass

import numpy as np

from segops._core.builder import get_signless
from segops._core.tensors import Body
from segops._core.types import FLOATS, Type

# Each op's names for floats, signed integers, unsigned integers and booleans.
_ARITHMETIC = {
    "add": ("addf", "addi", "addi", "ori"),
    "subtract": ("subf", "subi", "subi", "xori"),
    "multiply": ("mulf", "muli", "muli", "andi"),
    "maximum": ("maximumf", "maxsi", "maxui", "ori"),
    "minimum": ("minimumf", "minsi", "minui", "andi"),
    "divide": ("divf", "divsi", "divui", "divui"),
    "less": ("cmpf olt,", "cmpi slt,", "cmpi ult,", "cmpi ult,"),
    "less_equal": ("cmpf ole,", "cmpi sle,", "cmpi ule,", "cmpi ule,"),
    "equal": ("cmpf oeq,", "cmpi eq,", "cmpi eq,", "cmpi eq,"),
}


def is_signed(element: Type) -> bool:
    return element.name.startswith("int")


@dataclass(frozen=True, eq=False)
class Scalar:
    """The other operand of an operator has the same type, or is a Python number."""

    body: Body
    name: str
    element: Type

    @property
    def is_float(self) -> bool:
        return self.element in FLOATS

    @property
    def type(self) -> str:
        return get_signless(self.element).mlir

    def make(self, other: "Scalar | float") -> "Scalar":
        if isinstance(other, Scalar):
            return other
        return Scalar(self.body, self.body.constant(other, self.element), self.element)

    def call(self, op: str, *others: "Scalar | float") -> "Scalar":
        names = ", ".join(self.make(each).name for each in (self, *others))
        element = Type.bool if op.startswith("arith.cmp") else self.element
        return Scalar(self.body, self.body.write(f"{op} {names} : {self.type}"), element)

    def combine(self, op: str, other: "Scalar | float") -> "Scalar":
        """For a key of `_ARITHMETIC`."""
        kinds = [self.is_float, is_signed(self.element), self.element is not Type.bool, True]
        return self.call("arith." + _ARITHMETIC[op][kinds.index(True)], other)

    def where(self, condition: "Scalar", other: "Scalar | float") -> "Scalar":
        """This where `condition` holds, and `other` elsewhere."""
        text = f"arith.select {condition.name}, {self.name}, {self.make(other).name} : {self.type}"
        return Scalar(self.body, self.body.write(text), self.element)

    def is_nan(self) -> "Scalar":
        return ~self.equals(self)

    def equals(self, other: "Scalar | float") -> "Scalar":
        return self.combine("equal", other)

    def cast(self, to: Type) -> "Scalar":
        if to is self.element:
            return self
        if to is Type.bool:
            return ~self.equals(0)
        if self.is_float and to not in FLOATS:
            return self._to_integer(to)
        if self.is_float:
            if self.element.bits == to.bits:
                return self.cast(Type.float32).cast(to)
            return self._convert("extf" if to.bits > self.element.bits else "truncf", to)
        sign = "si" if is_signed(self.element) else "ui"
        if to in FLOATS:
            return self._convert(f"{sign}tofp", to)
        if self.element is Type.bool or to.bits > self.element.bits:
            return self._convert(f"ext{sign}", to)
        if to.bits < self.element.bits:
            return self._convert("trunci", to)
        return Scalar(self.body, self.name, to)

    def _convert(self, op: str, to: Type) -> "Scalar":
        text = f"arith.{op} {self.name} : {self.type} to {get_signless(to).mlir}"
        return Scalar(self.body, self.body.write(text), to)

    def _to_integer(self, to: Type) -> "Scalar":
        """LLVM leaves a float out of range undefined. As on x86, it gives the lowest integer."""
        x = self.cast(Type.float64) if self.element.bits == 16 else self
        if to is Type.uint64:
            fits = (x >= 0) & (x < 2.0**64)
            return x.where(fits, 0)._convert("fptoui", to)
        wide = Type.int64 if to in (Type.int64, Type.uint32) else Type.int32
        lowest = float(np.iinfo(wide.dtype).min)
        fits = (x >= lowest) & (x < -lowest)
        return x.where(fits, lowest)._convert("fptosi", wide).cast(to)

    def __add__(self, other: "Scalar | float") -> "Scalar":
        return self.combine("add", other)

    def __sub__(self, other: "Scalar | float") -> "Scalar":
        return self.combine("subtract", other)

    def __mul__(self, other: "Scalar | float") -> "Scalar":
        return self.combine("multiply", other)

    def __truediv__(self, other: "Scalar | float") -> "Scalar":
        return self.combine("divide", other)

    def __rtruediv__(self, other: float) -> "Scalar":
        return self.make(other) / self

    def __neg__(self) -> "Scalar":
        return self.call("arith.negf") if self.is_float else self.make(0) - self

    def __abs__(self) -> "Scalar":
        if self.is_float:
            return self.call("math.absf")
        return (-self).where(self < 0, self) if is_signed(self.element) else self

    def __lt__(self, other: "Scalar | float") -> "Scalar":
        return self.combine("less", other)

    def __le__(self, other: "Scalar | float") -> "Scalar":
        return self.combine("less_equal", other)

    def __gt__(self, other: "Scalar | float") -> "Scalar":
        return self.make(other) < self

    def __ge__(self, other: "Scalar | float") -> "Scalar":
        return self.make(other) <= self

    def __and__(self, other: "Scalar | float") -> "Scalar":
        return self.call("arith.andi", other)

    def __or__(self, other: "Scalar | float") -> "Scalar":
        return self.call("arith.ori", other)

    def __xor__(self, other: "Scalar | float") -> "Scalar":
        return self.call("arith.xori", other)

    def __invert__(self) -> "Scalar":
        return self ^ (1 if self.element is Type.bool else -1)
