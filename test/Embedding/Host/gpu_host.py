"""Runs a program on the emulated GPU as a host would: by the pipeline of docs/hosts.md."""

import ctypes
import os
import re
import shlex
from ctypes import c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

from support.host import Results, describe, run_tool

PAGE = Path(__file__).resolve().parents[3] / "docs/hosts.md"


def read_pipeline():
    """The flags of segops-opt, and those of mlir-opt."""
    command = re.findall(r"## On a GPU.*?```sh\n(.*?)```", PAGE.read_text(), re.DOTALL)[0]
    halves = command.replace("\\\n", "").split("|")
    return [[flag for flag in shlex.split(half) if flag.startswith("--")] for half in halves]


def expand(tools, text, options="", layout=None):
    ours = read_pipeline()[0]
    assert ours.pop() == "--segops-expand-gpu"
    if layout:
        ours = [f"--one-shot-bufferize={layout}" if "one-shot" in x else x for x in ours]
    return run_tool(tools.opt, *ours, f"--segops-expand-gpu={options}", text=text)


def lower(tools, expanded, form, toolkit=None):
    """With no toolkit, libdevice is left out, and the emulator takes the C library for it."""
    stock = [flag.replace("format=isa", f"format={form}") for flag in read_pipeline()[1]]
    variables = [f"--unset={name}" for name in os.environ if name.startswith("CUDA_")]
    variables += [f"CUDA_ROOT={toolkit or ''}"]
    return run_tool("env", *variables, tools.llvm / "bin/mlir-opt", *stock, text=expanded)


class GPUFunction:
    """A function of a program, on arrays that the test puts on the device and takes from it."""

    failing_allocation = -1

    def __init__(self, tools, text, results, folder, options="error-handler=hostFail", **layout):
        lowered = lower(tools, expand(tools, text, options, **layout), "llvm")
        code = run_tool(tools.llvm / "bin/mlir-translate", "--mlir-to-llvmir", text=lowered)
        wrappers = tools.opt.parents[1] / "test/stand-in/libcuda_wrappers.so"
        flags = "-shared", "-fPIC", "-Wl,-z,defs,-Bsymbolic,--no-as-needed", wrappers
        self.path = tools.link(code, folder / "host.so", *flags, f"-Wl,-rpath,{wrappers.parent}")
        self.library = library = ctypes.CDLL(str(self.path))
        library.hostGetError.restype = library.wrappersGetFault.restype = ctypes.c_char_p
        library.mgpuMemAlloc.restype = c_void_p
        self.results, self.has_status = results, "error" in options

    def copy(self, to, source, size):
        self.library.mgpuMemcpy(c_void_p(to), c_void_p(source), c_size_t(size), None)
        self.library.mgpuStreamSynchronize(None)

    def call_with(self, name, operands, shift):
        """Each array starts `shift` of its elements into a block, and gets back what it holds."""
        library, arguments, blocks = self.library, [], []
        for each in operands:
            if isinstance(each, int):
                arguments.append(c_int64(each))
                continue
            spare = shift * each.itemsize
            block = library.mgpuMemAlloc(c_size_t(each.nbytes + spare), None, False) or 0
            self.copy(block + spare, each.ctypes.data, each.nbytes)
            blocks.append((each, block, block + spare))
            arguments.append(describe(each))
            arguments[-1][:2] = block, block + spare
        results = Results(self.results, self.has_status)
        library.wrappersTakeBytesCopied()
        library.wrappersFailAllocation(c_int64(self.failing_allocation))
        returned = library[f"_mlir_ciface_{name}"](*results.arguments, *arguments)
        library.wrappersFailAllocation(c_int64(-1))
        self.bytes_copied = library.wrappersTakeBytesCopied()
        for array, block, start in blocks:
            if array.flags.writeable:
                self.copy(array.ctypes.data, start, array.nbytes)
            library.mgpuMemFree(c_void_p(block), None)
        return results, not results.has_failed(returned)

    def __call__(self, *operands, name="main", shift=0):
        """Raises ValueError on an error. Either way, no memory of the device may be left."""
        results, has_succeeded = self.call_with(name, operands, shift)
        found = []
        if has_succeeded:
            for start, shape, dtype in results.list_arrays():
                found.append(np.empty(shape, dtype))
                self.copy(found[-1].ctypes.data, start, found[-1].nbytes)
            for block in {results.words[first] for first in results.firsts}:
                self.library.mgpuMemFree(c_void_p(block), None)
        assert not (fault := self.library.wrappersGetFault()), fault
        assert self.library.wrappersCountLiveBlocks() == 0
        if not has_succeeded:
            raise ValueError(self.library.hostGetError().decode())
        return found
