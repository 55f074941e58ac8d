"""The toolkit's assembler must take every kernel, and spill few registers or none."""

import importlib.metadata
import re
import subprocess
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from support import inputs
from support.harness import Call

# That of requirements-frameworks.txt, so that these tests never depend on the machine's own.
TOOLKIT = Path(importlib.metadata.distribution("nvidia-cuda-nvcc").locate_file("nvidia/cu13"))

FLOATS = ["f2", "V2", "f4", "f8"]
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
OTHER_OPS = {
    "scatter_add": ["f2", "V2", "i1"],
    "scatter_max": ["u2"],
    "scatter_update": ["f4"],
    "unsorted_segment_argmin": ["f4"],
    "unsorted_segment_max": ["f2", "f8"],
    "unsorted_segment_prod": ["f4", "i8"],
    "unsorted_segment_softmax": ["f2"],
    "unsorted_segment_var": ["f4"],
}
PROGRAMS = sorted((Path(__file__).resolve().parents[3] / "Integration").glob("*.mlir"))


def make_calls(op):
    """A dynamic width gives the kernels with vectors and those without."""
    rng = np.random.default_rng(0)
    if op == "sqrt_n":
        calls = [inputs.sqrt_n(rng, 1, 1, (4,), "uniform", t) for t in [*FLOATS, "c8", "c16"]]
    elif op == "scatter_min":
        calls = [inputs.scatter_min(rng, 1, 1, (4,), "uniform", t) for t in FLOATS + INTEGERS]
    elif op == "others":
        calls = [inputs.gathered_sqrt_n(rng, 1, 1, (1, 4), "uniform")]
        for name, types in OTHER_OPS.items():
            make = inputs.scatter_min if name.startswith("scatter") else inputs.sqrt_n
            calls += [replace(make(rng, 1, 1, (4,), "uniform", t), op=name) for t in types]
    elif op == "bincount":
        types = ["i4", "i8", "f4", "f8", "f4"]
        calls = [inputs.bincount(rng, 1, 1, n % 2, "uniform", t, True) for n, t in enumerate(types)]
        calls[-1].attributes["binary_output"] = "true"
    else:
        calls = [inputs.split(rng, 1, [9, 9], 0, 3, t) for t in ["?", "V2", "f4", "c16", "S"]]
        calls += [inputs.join(rng, 1, 1, "uniform")]
    for call in calls:
        call.static_width = False
    return calls


class Kernel(NamedTuple):
    registers: int
    instructions: str


@pytest.fixture(autouse=True)
def toolkit(monkeypatch):
    monkeypatch.delenv("CUDA_ROOT", raising=False)
    monkeypatch.setenv("CUDA_HOME", str(TOOLKIT))


@pytest.fixture
def disassemble(assemble, tmp_path):
    """The kernels of a program whose name starts with `prefix`, in their order."""

    def disassemble(program, prefix, chip="sm_90"):
        assemble(program, chip)
        command = [TOOLKIT / "bin/nvdisasm", "--print-code", tmp_path / "kernels.cubin"]
        code = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        log = (tmp_path / "ptxas.log").read_text()
        registers = dict(re.findall(r"properties for (\w+)\n.*\n.*Used (\d+) registers", log))
        parts = re.split(r"^\.text\.(\w+):", code, flags=re.MULTILINE)[1:]
        kernels = sorted(
            zip(parts[::2], parts[1::2], strict=True), key=lambda x: int(x[0].rpartition("_")[2])
        )
        return [
            Kernel(int(registers[name]), text) for name, text in kernels if name.startswith(prefix)
        ]

    return disassemble


@pytest.fixture
def assemble(runner, tmp_path):
    def assemble(program, chip, options=""):
        flag = f"--segops-to-nvvm=chip={chip} format=ptx {options}"
        lowered = subprocess.run(
            [runner.with_name("segops-opt"), flag], input=program, capture_output=True, text=True
        )
        assert lowered.returncode == 0, lowered.stderr
        (escaped,) = re.findall(r'assembly = "([^"]*)"', lowered.stdout)
        ptx = re.sub(r"\\(\w\w)", lambda code: chr(int(code[1], 16)), escaped).rstrip("\0")
        (tmp_path / "kernels.ptx").write_text(ptx)
        command = [
            TOOLKIT / "bin/ptxas",
            f"-arch={chip}",
            "--verbose",
            "kernels.ptx",
            "-o",
            "kernels.cubin",
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        (tmp_path / "ptxas.log").write_text(done.stderr)
        spills = re.findall(r"for (\w+)\n.* (\d+) bytes spill stores", done.stderr)
        assert len(spills) >= ptx.count(".entry ") > 0
        # Only a kernel that asks for half occupancy may give up a few for that.
        is_free = set(re.findall(r"\.entry (\w+)\([^{]*minnctapersm 1\b", ptx))
        assert [x for x in spills if int(x[1]) > (0 if x[0] in is_free else 64)] == []
        return ptx

    return assemble


@pytest.mark.parametrize("chip", ["sm_80", "sm_90"])
@pytest.mark.parametrize(
    ("op", "options"),
    [
        *[(op, "") for op in ["sqrt_n", "scatter_min", "bincount", "grouping", "others"]],
        *[(op, "deterministic=true") for op in ["sqrt_n", "scatter_min"]],
    ],
)
def test_every_type(assemble, op, options, chip):
    calls = [c for c in make_calls(op) if not options or c.operands[0].dtype.kind not in "iu"]
    program = "".join(c.to_mlir().replace("@main", f"@f{n}") for n, c in enumerate(calls))
    ptx = assemble(program, chip, options)
    assert "sqrt.approx" not in ptx
    assert not re.search(r"\b(atom|red)\.\S*(acq|release|add\.(v\d\.)?f32)", ptx)


@pytest.mark.parametrize(
    ("file", "chip"), zip(PROGRAMS, ["sm_75", "sm_80", "sm_90"] * 99, strict=False)
)
def test_integration_programs(assemble, file, chip):
    assemble(file.read_text(), chip)


@pytest.mark.parametrize("chip", ["sm_86", "sm_89", "sm_100", "sm_120"])
def test_cubin(runner, root, chip):
    flag = f"--segops-to-nvvm=chip={chip} format=cubin"
    command = [runner.with_name("segops-opt"), root / "examples/pool.mlir", flag]
    assert 'bin = "\\7FELF' in subprocess.run(command, capture_output=True, text=True).stdout


def test_a_gather_moves_16_bytes_at_a_time(disassemble):
    call = Call("gather", (np.zeros((1, 64), "f2"), np.zeros(1, "i4")))
    (gather,) = disassemble(call.to_mlir(), "map")
    assert "LDG.E.128" in gather.instructions
    assert re.findall(r"STG\S*", gather.instructions) == ["STG.E.128"]


def test_lanes_share_a_dot_product(disassemble):
    (dots,) = disassemble(inputs.ROW_DOTS.replace("WIDTH", "64"), "row_sums")
    assert dots.instructions.count("LDG.E.128") == 2
    assert "SHFL.BFLY" in dots.instructions
    assert dots.registers <= 32


@pytest.mark.parametrize(("dtype", "name"), [("f2", "F16"), ("V2", "BF16")])
def test_a_scatter_of_halves_is_packed(disassemble, rng, dtype, name):
    program = inputs.scatter_min(rng, 1, 1, (64,), "uniform", dtype).to_mlir()
    (scatter,) = disassemble(program, "reduce_global")
    assert re.search(rf"RED\S*MIN\.{name}x8", scatter.instructions)
    for chip in "sm_75", "sm_80":
        assert "CAS.64" in disassemble(program, "reduce_global", chip)[0].instructions


def test_a_segment_maximum_of_halves_needs_no_loop(disassemble, rng):
    call = replace(inputs.sqrt_n(rng, 1, 1, (64,), "uniform", "f2"), op="unsorted_segment_max")
    for kernel in disassemble(call.to_mlir(), "reduce"):
        assert "CAS" not in kernel.instructions


def test_counts_in_shared_memory_need_no_loop(disassemble, rng):
    program = inputs.bincount(rng, 1, 1, 0, "uniform", "f4", False).to_mlir()
    counting, _ = disassemble(program, "reduce_shared")
    assert "ATOMS.ADD" in counting.instructions
    assert "CAS" not in counting.instructions


def over_offsets(dtype, kind=0):
    operands = np.zeros((1, 64), dtype), np.zeros(1, "i8"), np.zeros(1, "i8")
    return Call("grouped_reduce", operands, {"kind": f"{kind} : i32"})


MAIN_KERNELS = {
    "wide sum": lambda rng: inputs.sqrt_n(rng, 1, 1, (64,), "uniform", "f4"),
    "sum of halves": lambda rng: inputs.sqrt_n(rng, 1, 1, (64,), "uniform", "f2"),
    "scalar sum": lambda rng: inputs.sqrt_n(rng, 1, 1, (), "uniform", "f4"),
    "fused sum": lambda rng: inputs.gathered_sqrt_n(rng, 1, 1, (1, 64), "uniform"),
    "offsets": lambda _: over_offsets("f4"),
    "wide minimum": lambda rng: inputs.scatter_min(rng, 1, 1, (64,), "uniform", "f4"),
    "scalar minimum": lambda rng: inputs.scatter_min(rng, 1, 1, (), "uniform", "i4"),
    "bincount": lambda rng: inputs.bincount(rng, 1, 1, 1, "uniform", "f4", True),
    "split": lambda rng: inputs.split(rng, 1, [9, 9], 0, 3, "f4"),
    "join": lambda rng: inputs.join(rng, 1, 1, "uniform"),
}


@pytest.mark.parametrize("name", MAIN_KERNELS)
def test_half_occupancy(disassemble, rng, name):
    """A multiprocessor has 32 registers for each thread that it can hold."""
    for kernel in disassemble(MAIN_KERNELS[name](rng).to_mlir(), ""):
        assert kernel.registers <= 64 and "STL" not in kernel.instructions


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_rows_are_streamed_16_bytes_at_a_time(disassemble, dtype):
    (kernel,) = disassemble(over_offsets(dtype).to_mlir(), "reduce")
    assert kernel.instructions.count("LDG.E.EF.128.CONSTANT") == 4
    assert not re.search(r"\b(RED|ATOM)\S*\.F(32|64)", kernel.instructions)


def test_a_gathered_table_stays_in_the_cache(disassemble, rng):
    program = inputs.gathered_sqrt_n(rng, 1, 1, (1, 64), "uniform").to_mlir()
    (kernel,) = disassemble(program, "reduce_ordered")
    assert "LDG.E.128" in kernel.instructions and ".EF" not in kernel.instructions


def test_a_minimum_reads_the_rows_of_a_batch_together(disassemble, rng):
    program = inputs.scatter_min(rng, 1, 1, (64,), "uniform", "f4").to_mlir()
    (kernel,) = disassemble(program, "reduce_global")
    steps = re.findall(r"LDG\.E\.128\.STRONG|RED", kernel.instructions)
    assert min(map(len, re.findall("L+", "".join(step[0] for step in steps)))) >= 4


def test_a_column_sum_keeps_its_total_in_a_register(disassemble):
    program = """func.func @main(%x: tensor<?x64xf64>, %start: tensor<64xf64>) -> tensor<64xf64> {
      %0 = linalg.reduce { arith.addf } ins(%x : tensor<?x64xf64>) outs(%start : tensor<64xf64>)
          dimensions = [0]
      return %0 : tensor<64xf64>
    }"""
    (parts,), (merge,) = (disassemble(program, name) for name in ("linalg_parts", "linalg_merge"))
    loops = re.findall(r"(\.L_x_\d+):\n((?:(?!\.L_x_\d+:).*\n)*?).*BRA `\(\1\)", parts.instructions)
    assert ["STG" in body for _, body in loops if "DADD" in body] == [False]
    assert "SHFL" in merge.instructions
