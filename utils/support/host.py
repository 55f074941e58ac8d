"""Compiles a program as a host would, with stock tools and no segops runtime, and calls it."""

import ctypes
import itertools
import math
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from support.harness import Array, Call, Operand

SUPPORT = Path(__file__).resolve().parents[2] / "test/Embedding/Host/Support.c"
OPTIONS = "allocate=hostAllocate deallocate=hostFree error-handler=hostFail"
DENSE = "bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
STRINGS = "tensor<?x!segops.string>"
PACKED = "tensor<?xi64>, tensor<?xi8>"


def run_tool(*command: str | Path, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr}")
    return done.stdout


class Toolchain:
    """The segops-opt of a build, and the stock tools of its LLVM."""

    def __init__(self, build: Path) -> None:
        cache = (build / "CMakeCache.txt").read_text()
        self.llvm = Path(re.findall(r"^MLIR_DIR:\w+=(.*)$", cache, re.MULTILINE)[0]).parents[2]
        self.opt = build / "bin/segops-opt"

    def lower(
        self, text: str, options: str = OPTIONS, layout: str = DENSE, openmp: bool = True
    ) -> str:
        """To LLVM IR. With `options`, the host's own buffers come from Support.c too."""
        ours = [
            "--inline",
            "--segops-prepare",
            "--convert-elementwise-to-linalg",
            f"--one-shot-bufferize={layout}",
            "--canonicalize",
            "--cse",
            "--buffer-deallocation-pipeline",
            f"--segops-expand-cpu={options}",
        ]
        stock = [
            "--convert-bufferization-to-memref",
            "--convert-linalg-to-loops",
            "--memref-expand",
            *(["--convert-scf-to-openmp"] if openmp else []),
            "--convert-vector-to-scf",
            "--expand-strided-metadata",
            "--lower-affine",
            f"--finalize-memref-to-llvm=use-generic-functions={bool(options):d}",
            "--convert-scf-to-cf",
            "--convert-vector-to-llvm",
            "--convert-to-llvm",
            "--reconcile-unrealized-casts",
        ]
        text = run_tool(
            self.llvm / "bin/mlir-opt", *stock, text=run_tool(self.opt, *ours, text=text)
        )
        return run_tool(self.llvm / "bin/mlir-translate", "--mlir-to-llvmir", text=text)

    def link(self, code: str, output: Path, *flags: str | Path) -> Path:
        source, lib = output.with_suffix(".ll"), self.llvm / "lib"
        source.write_text(code)
        libraries = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lomp", "-lm"]
        compiler = self.llvm / "bin/clang"
        run_tool(compiler, "-w", "-march=native", *flags, source, SUPPORT, *libraries, "-o", output)
        return output


def pack(strings: Array) -> list[Operand]:
    offsets = np.concatenate([[0], np.cumsum(np.strings.str_len(strings))])
    return [offsets, np.frombuffer(b"".join(strings.tolist()), np.int8)]


def wrap(call: Call) -> tuple[str, list[Operand], list[str]]:
    """The call as a function that passes no strings and updates `ref` in place: its text, its
    operands, and the types of its results."""
    operands, results = list(call.operands), call.result_types()
    types = [
        "index" if isinstance(each, int) else call.tensor(each.shape, each.dtype)
        for each in operands
    ]
    parameters = [f"%a{i}: {each}" for i, each in enumerate(types)]
    body = (
        f"%r:{len(results)} = call @op({', '.join(f'%a{i}' for i in range(len(types)))})"
        f" : ({', '.join(types)}) -> ({', '.join(results)})"
    )
    if types[0] == STRINGS:
        parameters[0] = "%offsets: tensor<?xi64>, %bytes: tensor<?xi8>"
        operands[:1], results = pack(np.asarray(operands[0])), PACKED.split(", ")
        body = f"""%a0 = segops.strings_from_offsets %offsets, %bytes : {PACKED} -> {STRINGS}
            {body.replace("%r:1", "%s")}
            %r:2 = segops.strings_to_offsets %s : {STRINGS} -> {PACKED}"""
    elif call.op.startswith("scatter"):
        buffer = types[0].replace("tensor", "memref")
        parameters[0], results = f"%ref: {buffer}", []
        body = f"""%a0 = bufferization.to_tensor %ref restrict writable : {buffer} to {types[0]}
            {body}
            bufferization.materialize_in_destination %r in writable %ref
                : ({types[0]}, {buffer}) -> ()"""
    returned = ", ".join(f"%r#{i}" for i in range(len(results)))
    text = f"""{call.to_mlir().replace("@main", "private @op")}
        func.func @main({", ".join(parameters)}) -> ({", ".join(results)})
            attributes {{llvm.emit_c_interface}} {{
          {body}
          return {returned} {":" if results else ""} {", ".join(results)}
        }}"""
    return text, operands, results


def describe(array: Array) -> "ctypes.Array[ctypes.c_int64]":
    """The words of a memref."""
    strides = [stride // array.itemsize for stride in array.strides]
    words = [array.ctypes.data] * 2 + [0, *array.shape, *strides]
    return (ctypes.c_int64 * len(words))(*words)


def parse_type(tensor: str) -> tuple[int, np.dtype[Any]]:
    """The rank and the element type."""
    sizes, element = re.findall(r"tensor<((?:[?\d]+x)*)(.*)>", tensor)[0]
    special = {"i1": "bool", "bf16": "V2", "complex<f32>": "c8", "complex<f64>": "c16"}
    name = special.get(element) or f"{element[0]}{int(element.lstrip('uif')) // 8}"
    return sizes.count("x"), np.dtype(name)


class Results:
    """The words in which one call returns its memrefs, and then perhaps its status."""

    def __init__(self, tensors: Sequence[str], has_status: bool) -> None:
        self.types, self.has_status = [parse_type(each) for each in tensors], has_status
        sizes = (3 + 2 * rank for rank, _ in self.types)
        # Where each memref starts. Its first word is the block to free.
        *self.firsts, end = itertools.accumulate(sizes, initial=0)
        self.words = (ctypes.c_int64 * (end + 1))()
        # What comes before the operands of a call. With no memrefs, it returns the status itself.
        self.arguments = [self.words] * bool(tensors)

    def has_failed(self, returned: int) -> bool:
        return self.has_status and not (self.words[-1] if self.types else returned) & 1

    def list_arrays(self) -> Iterator[tuple[int, list[int], np.dtype[Any]]]:
        """For each: the address of its first element, its shape and its type."""
        for first, (rank, dtype) in zip(self.firsts, self.types, strict=True):
            data, offset, *shape = self.words[first + 1 : first + 3 + rank]
            yield data + offset * dtype.itemsize, shape, dtype


class HostFunction:
    """`@main` of a program, which is compiled with `OPTIONS` or with none."""

    def __init__(
        self,
        tools: Toolchain,
        code: str,
        results: Sequence[str],
        folder: Path,
        has_status: bool,
        flags: Sequence[str | Path] = ("-O3",),
    ) -> None:
        path = tools.link(code, folder / "host.so", *flags, "-shared", "-fPIC", "-Wl,-z,defs")
        self.library = ctypes.CDLL(str(path))
        self.library.hostGetError.restype = ctypes.c_char_p
        self.results, self.has_status = results, has_status

    def bind(self, *operands: Operand, keep: bool = False) -> Callable[[], list[Array]]:
        """A call that frees its results, and if `keep` returns copies. It raises ValueError on an
        error. The operands must outlive it."""
        results = Results(self.results, self.has_status)
        arguments = [ctypes.c_int64(x) if isinstance(x, int) else describe(x) for x in operands]
        main = partial(self.library._mlir_ciface_main, *results.arguments, *arguments)
        free = self.library.hostFree if self.has_status else self.library.free
        free.argtypes = [ctypes.c_void_p]

        def call() -> list[Array]:
            if results.has_failed(main()):
                raise ValueError(self.library.hostGetError().decode())
            copies = []
            if keep:
                for start, shape, dtype in results.list_arrays():
                    found = ctypes.string_at(start, math.prod(shape) * dtype.itemsize)
                    copies.append(np.frombuffer(found, dtype).reshape(shape))
            for first in results.firsts:
                free(results.words[first])
            return copies

        return call

    def __call__(self, *operands: Operand) -> list[Array]:
        return self.bind(*operands, keep=True)()
