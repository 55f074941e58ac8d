"""Each `%run` line of the integration tests must print on the GPU what it does on the CPU."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[2] / "Integration"
RUNS = [
    pytest.param(file, shlex.split(match[1]), id=f"{file.stem}-{number}")
    for file in sorted(FOLDER.glob("*.mlir"))
    for number, line in enumerate(file.read_text().splitlines(), 1)
    if (match := re.match(r"// RUN: %run (.*?)\s*(\| FileCheck|$)", line))
]
NUMBER = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=600)
    lines = done.stderr.splitlines()
    assert not any(re.search(r" [1-9]\d* blocks not released", line) for line in lines)
    return done.returncode, done.stdout, [line for line in lines if ": remark: " not in line]


def test_runs_were_found():
    assert len(RUNS) > 50


@pytest.mark.parametrize(("file", "arguments"), RUNS)
def test_same_as_cpu(runner, on_gpu, file, arguments):
    status, printed, errors = run(runner, file, *arguments)
    found = run(runner, file, *arguments, "--trace", *on_gpu())
    assert (found[0], NUMBER.sub("#", found[1]), found[2]) == (
        status,
        NUMBER.sub("#", printed),
        errors,
    )
    # Sums differ by their order, and libdevice's functions from the C library's.
    numbers = [[float(n) for n in NUMBER.findall(text)] for text in (found[1], printed)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-6, abs=0)
