"""Runs one op on NumPy arrays through segops-run, for the tests and the benchmarks."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Operand = Array | int

# Sums differ by their order, and by one rounding to the result's type.
TOLERANCE = {"V2": 2**-7, "f2": 2**-10, "f4": 1e-4, "c8": 1e-4, "f8": 1e-12, "c16": 1e-12}


def element_type(dtype: np.dtype[Any]) -> str:
    """The MLIR spelling. Two bytes of void are bfloat16, as in .npy files."""
    bits = dtype.itemsize * 8
    if dtype.kind == "c":
        return f"complex<f{bits // 2}>"
    fixed = {"b": "i1", "S": "!segops.string", "V": "bf16"}
    return fixed.get(dtype.kind) or f"{dtype.kind.replace('u', 'ui')}{bits}"


def reduced_type(op: str, data: np.dtype[Any]) -> np.dtype[Any]:
    """The element type of a reduction's result."""
    if op.endswith(("argmin", "argmax")):
        return np.dtype(np.int64)
    if op.endswith("mean") and data.kind in "iu":
        return np.dtype(np.float32 if data.itemsize <= 2 else np.float64)
    return data


@dataclass
class Call:
    """An op applied to operands. The compiler is told no first dimension, and the others if
    `static_width`. If it `gathers`, the first two operands are a table and rows of it, which
    stand for the op's first."""

    op: str
    operands: Sequence[Operand]
    attributes: dict[str, str] = field(default_factory=dict)
    static_width: bool = True
    gathers: bool = False

    def tensor(self, shape: Sequence[int], dtype: np.dtype[Any]) -> str:
        sizes = [str(n) if dim and self.static_width else "?" for dim, n in enumerate(shape)]
        return "tensor<" + "x".join([*sizes, element_type(dtype)]) + ">"

    def result_types(self) -> list[str]:
        arrays = [each for each in self.operands if not isinstance(each, int)]
        if self.op == "sparse_split":
            count = int(self.attributes["num_split"])
            return [self.tensor(a.shape, a.dtype) for a in arrays for _ in range(count)]
        if self.op == "sparse_bincount":
            sizes = "?x" * min(arrays[2].size, 2)
            return [f"tensor<{sizes}{element_type(arrays[3].dtype)}>"]
        data, ids = arrays[:2]
        if self.op.endswith("softmax") or self.op.startswith("scatter"):
            return [self.tensor(data.shape, data.dtype)]
        if self.op == "segment_matmul":
            return [self.tensor((0, arrays[1].shape[2]), data.dtype)]
        if self.op == "gather":
            return [self.tensor((*ids.shape, *data.shape[1:]), data.dtype)]
        return [self.tensor((0, *data.shape[ids.ndim :]), reduced_type(self.op, data.dtype))]

    def to_mlir(self) -> str:
        types = [
            "index" if isinstance(each, int) else self.tensor(each.shape, each.dtype)
            for each in self.operands
        ]
        names = [f"%a{i}" for i in range(len(types))]
        parameters = ", ".join(f"{n}: {t}" for n, t in zip(names, types, strict=True))
        attributes = ", ".join(f"{key} = {value}" for key, value in self.attributes.items())
        count, results = len(self.result_types()), ", ".join(self.result_types())
        gather = ""
        if self.gathers:
            gather = f"  %rows = segops.gather %a0[%a1] : {types[0]}, {types[1]} -> {types[0]}\n"
            names[:2], types[:2] = ["%rows"], types[:1]
        return (
            f"func.func @main({parameters}) -> ({results}) {{\n{gather}"
            f'  %r:{count} = "segops.{self.op}"({", ".join(names)}) {{{attributes}}}\n'
            f"      : ({', '.join(types)}) -> ({results})\n"
            f"  return {', '.join(f'%r#{i}' for i in range(count))} : {results}\n"
            "}\n"
        )

    def count_results(self) -> int:
        return len(self.result_types())


@dataclass
class Program:
    """A function `@main` that is written out, and its operands."""

    text: str
    operands: Sequence[Operand]
    num_results: int = 1

    def to_mlir(self) -> str:
        return self.text

    def count_results(self) -> int:
        return self.num_results


@dataclass
class Outcome:
    status: int
    results: list[Array]
    stdout: str
    stderr: str

    def figure(self, pattern: str) -> float:
        """The number that `pattern` captures in what the runner printed."""
        match = re.search(pattern, self.stdout + self.stderr)
        if not match:
            raise ValueError(f"no {pattern!r} in:\n{self.stdout}{self.stderr}")
        return float(match[1])


class Staged:
    """A call whose program and operands are in `folder`, ready to run many times."""

    def __init__(self, runner: Path, call: Call | Program, folder: Path) -> None:
        program = folder / "call.mlir"
        program.write_text(call.to_mlir())
        self.command = [str(runner), str(program)]
        for i, operand in enumerate(call.operands):
            np.save(folder / f"in{i}.npy", operand)
            self.command.append(f"--input=@{folder}/in{i}.npy")
        self.outputs = [folder / f"out{i}.npy" for i in range(call.count_results())]
        self.command += [f"--output=@{path}" for path in self.outputs]

    def run(self, *flags: str, wrapper: Sequence[str] = ()) -> Outcome:
        command = [*wrapper, *self.command, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        results = [] if done.returncode else [np.load(path) for path in self.outputs]
        return Outcome(done.returncode, results, done.stdout, done.stderr)


def to_numbers(array: Array) -> Array:
    """bfloat16 as float32; any other type as it is."""
    if array.dtype.kind != "V":
        return array
    widened: Array = array.view(np.uint16).astype(np.uint32) << 16
    return widened.view(np.float32)


def deviation(found: Array, expected: Array) -> float:
    """The largest difference, relative to the largest expected value."""
    if found.shape != expected.shape:
        return np.inf
    if found.dtype.kind not in "fcV":
        return 0.0 if np.array_equal(found, expected) else np.inf
    wide = np.result_type(to_numbers(found), to_numbers(expected), np.float32)
    lhs, rhs = (to_numbers(each).astype(wide, copy=False) for each in (found, expected))
    return float(np.abs(lhs - rhs).max(initial=0) / np.abs(rhs).max(initial=1e-30))
