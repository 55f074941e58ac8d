"""The two steps for a host's GPU, between stock bufferization and stock lowering."""

import importlib.metadata
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from gpu_host import GPUFunction, expand, lower

from support import inputs
from support.harness import TOLERANCE, Call, Staged, deviation
from support.host import DENSE, pack, run_tool, wrap


def reduction(kind, dtype, **options):
    def make(rng):
        rows = rng.integers(0, 200, (3000, 8)).astype(dtype)
        rows = rows.view("V2") if dtype is ml_dtypes.bfloat16 else rows
        return Call(f"unsorted_segment_{kind}", [rows, rng.integers(0, 90, 3000), 90], **options)

    return make


def over_offsets(rng):
    offsets, order = np.array([0, 5, 5, 2900, 3000]), rng.permutation(3000)
    operands = rng.random((3000, 64), "f4"), offsets, order
    return Call("grouped_reduce", operands, {"kind": "0 : i32"})


CALLS = {
    "sqrt_n": lambda rng: inputs.sqrt_n(rng, 9000, 2000, (4,), "zipf", "f4"),
    "scatter_min": lambda rng: inputs.scatter_min(rng, 9000, 3000, (8,), "uniform", "f2"),
    "bincount": lambda rng: inputs.bincount(rng, 40_000, 50, 0, "uniform", "f4", True),
    "split": lambda rng: inputs.split(rng, 9000, [500, 700], 1, 3, "f4"),
    "join": lambda rng: inputs.join(rng, 5000, 300, "uniform"),
    "offsets": over_offsets,
    "dynamic rows": lambda rng: replace(
        inputs.sqrt_n(rng, 900, 50, (3, 4), "uniform", "f8"), static_width=False
    ),
    "bfloat16": reduction("mean", ml_dtypes.bfloat16),
    "unsigned": reduction("max", "u1"),
    "softmax": reduction("softmax", "f4"),
}


@pytest.mark.parametrize("name", CALLS)
def test_results(tools, runner, tmp_path, rng, name):
    call = CALLS[name](rng)
    expected = Staged(runner, call, tmp_path).run("--lowering=portable").results
    text, operands, results = wrap(call)
    function = GPUFunction(tools, text, results, tmp_path)
    # A host's arrays need be aligned only to their elements.
    for shift in 0, 1:
        found = function(*operands, shift=shift) or operands[:1]
        wanted = expected
        if name == "join":
            wanted = pack(expected[0])
            found[1] = found[1][: found[0][-1]]
        for each, other in zip(found, wanted, strict=True):
            assert deviation(each, other) <= TOLERANCE.get(other.dtype.str[1:], 0)
        # Only the status records and a few sizes leave the device.
        assert function.bytes_copied < 8000


def test_the_documented_pipeline_gives_ptx(tools, root, tmp_path):
    """It needs no libdevice, and ptxas takes it."""
    expanded = expand(tools, (root / "examples/pool.mlir").read_text())
    assert "gpu.launch " in expanded
    assert not re.search(r"segops(_internal)?\.(?!keyed_reduce|generic|fill)", expanded)
    lowered = lower(tools, expanded, "isa")
    code = run_tool(tools.llvm / "bin/mlir-translate", "--mlir-to-llvmir", text=lowered)
    called = set(re.findall(r"^declare .*@(\w+)\(", code, re.MULTILINE))
    assert "mgpuLaunchKernel" in called
    assert {x for x in called if not x.startswith("mgpu")} <= {"puts", "abort", "malloc", "free"}
    ptxas = importlib.metadata.distribution("nvidia-cuda-nvcc").locate_file("nvidia/cu13/bin/ptxas")
    modules = re.findall(r'assembly = "([^"]*)"', lowered)
    assert len(modules) > 3
    assert any("sqrt.rn.f32" in each for each in modules)
    for escaped in modules:
        ptx = re.sub(r"\\(\w\w)", lambda code: chr(int(code[1], 16)), escaped).rstrip("\0")
        assert "__nv_" not in ptx
        (tmp_path / "kernel.ptx").write_text(ptx)
        run_tool(Path(ptxas), "-arch=sm_80", tmp_path / "kernel.ptx", "-o", tmp_path / "cubin")


def test_a_function_keeps_its_buffers_on_the_device_if_its_op_folds_away(tools, tmp_path):
    text = """func.func @main(%ref: tensor<2xf32>, %ids: tensor<0xi32>, %rows: tensor<0xf32>)
        -> tensor<2xf32> attributes {llvm.emit_c_interface} {
      %0 = segops.scatter_min %ref[%ids], %rows : tensor<2xf32>, tensor<0xi32>, tensor<0xf32>
          -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }"""
    function = GPUFunction(tools, text, ["tensor<2xf32>"], tmp_path)
    assert function(np.float32([3, 4]), np.int32([]), np.float32([]))[0].tolist() == [3, 4]


def test_the_same_bits_on_every_run(tools, tmp_path, rng):
    call = Call("unsorted_segment_sum", (rng.random((9000, 2)), rng.integers(0, 50, 9000), 50))
    text, operands, results = wrap(call)
    function = GPUFunction(tools, text, results, tmp_path, "deterministic")
    assert function(*operands)[0].tobytes() == function(*operands, shift=1)[0].tobytes()


def test_bad_data_asserts_with_no_handler(tools, root, tmp_path):
    text, _, _ = wrap(Call("scatter_min", [np.zeros(1, "i8")] * 3))
    script = """if True:
        import pathlib, sys, numpy as np, gpu_host
        from support import host
        tools, folder = host.Toolchain(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2])
        gpu_host.GPUFunction(tools, sys.argv[3], [], folder, "")(*[np.array([7])] * 3)"""
    command = [sys.executable, "-uc", script, tools.opt.parents[1], tmp_path, text]
    path = f"PYTHONPATH={root / 'utils'}:{Path(__file__).parent}"
    done = subprocess.run(["env", path, *command], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (-6, "index ? is not in [0, ?)\n"), done.stderr


def test_errors_return_and_free_the_devices_memory(tools, root, tmp_path, rng):
    """These functions also have the host's own linalg ops, loads, stores, loops and calls."""
    text = (root / "test/Embedding/Host/bad-data.mlir").read_text()
    layout = DENSE + " allow-return-allocs-from-loops"
    function = GPUFunction(tools, text, [], tmp_path, layout=layout)
    errors = {
        "sqrt_n": "segment id 51 is not below num_segments, 50",
        "scatter_min": "index 51 is not in [0, 50)",
        "bincount": "51",
        "split": "51",
        "join": "segment id 51 is not in [0, 50)",
        "loop": "segment id 51 is not below num_segments, 51",
    }
    ids, rows = np.arange(300, dtype="i4") % 50, rng.random((300, 16), "f4")
    for name, error in errors.items():
        ref, bad = np.full((50, 16), 7, "f4"), np.where(np.arange(300) == 299, 51, ids)
        with pytest.raises(ValueError, match=re.escape(error)):
            function(ref, bad.astype("i4"), rows, name=name)
        for function.failing_allocation in range(100):
            assert (ref == 7).all()
            try:
                function(ref, ids, rows, name=name)
                break
            except ValueError as found:
                assert "cannot allocate" in str(found)
        assert function.failing_allocation > 0 and ref[0, 0] != 7
        function.failing_allocation = -1
