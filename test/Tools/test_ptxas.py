"""The toolkit's assembler must take every kernel, and spill no registers."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import inputs

pytestmark = pytest.mark.skipif(not shutil.which("ptxas"), reason="needs the CUDA Toolkit")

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
PROGRAMS = sorted((Path(__file__).resolve().parents[1] / "Integration").glob("*.mlir"))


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
        command = ["ptxas", f"-arch={chip}", "--verbose", "kernels.ptx", "-o", "kernels.cubin"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        spills = re.findall(r"for (\w+)\n.* (\d+) bytes spill stores", done.stderr)
        assert len(spills) >= ptx.count(".entry ") > 0
        assert [name for name, size in spills if int(size)] == []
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
    assert not re.search(r"\b(fence|membar)\b|\.(acq_rel|acquire|release)\b", ptx)
    has_vector_atomics = op in ("sqrt_n", "others") and (options, chip) == ("", "sm_90")
    assert ("red.relaxed.gpu.global.add.v4.f32" in ptx) == has_vector_atomics


@pytest.mark.parametrize(("file", "chip"), zip(PROGRAMS, ["sm_80", "sm_90"] * 99, strict=False))
def test_integration_programs(assemble, file, chip):
    assemble(file.read_text(), chip)


@pytest.mark.parametrize("chip", ["sm_86", "sm_89", "sm_100", "sm_120"])
def test_cubin(runner, root, chip):
    known = subprocess.run(["ptxas", "--help"], capture_output=True, text=True).stdout
    if f"'{chip}'" not in known:
        pytest.skip("this toolkit is older than the chip")
    flag = f"--segops-to-nvvm=chip={chip} format=cubin"
    command = [runner.with_name("segops-opt"), root / "examples/pool.mlir", flag]
    assert 'bin = "\\7FELF' in subprocess.run(command, capture_output=True, text=True).stdout
