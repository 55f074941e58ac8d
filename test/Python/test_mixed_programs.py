"""Random programs give NumPy's answer or an error, for right sizes and for wrong ones.

SEGOPS_MIXED_PROGRAMS says how many there are. On the CPU each argument lies against a guard page,
and the emulator checks every access, to intermediate results too.
"""

import ctypes
import mmap
import os

import numpy as np
import pytest

import segops
from mixed_programs import Program, Refused
from support import harness

WRONG_CALLS = 12
# The portable lowering is reached only through segops-run, which compiles for each call.
PORTABLE_CALLS = 3


def copy_before_guard_page(array):
    if isinstance(array, int):
        return array
    end = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, end + mmap.PAGESIZE), "u1")
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + end), 1, 0) == 0
    copy = memory[end - array.nbytes : end].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def call(function, arguments):
    """The results, or the message of an error."""
    try:
        results = function(*map(copy_before_guard_page, arguments))
    except ValueError as error:
        return str(error)
    return results if isinstance(results, tuple) else [results]


def run_portably(runner, folder, program, arguments):
    written = harness.Program(program.to_mlir(), arguments, len(program.results))
    run = harness.Staged(runner, written, folder).run("--lowering=portable")
    assert run.status in (0, 1), run.stderr
    return run.stderr.replace(f"{folder}/call.mlir", "<mlir>") if run.status else run.results


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEGOPS_MIXED_PROGRAMS", 24))))
def test_a_program(runner, tmp_path, monkeypatch, rng, seed):
    monkeypatch.setenv("SEGOPS_CACHE_DIR", "")
    program = Program(rng)
    print(text := program.to_mlir())
    functions = {target: segops.compile(text, target).main for target in ("cpu", "cuda-emulated")}
    wrong = [program.draw_wrong_arguments() for _ in range(WRONG_CALLS)]
    for number, arguments in enumerate([program.get_right_arguments(), *wrong]):
        print([getattr(each, "shape", each) for each in arguments])
        outcomes = {target: call(function, arguments) for target, function in functions.items()}
        if number < PORTABLE_CALLS:
            outcomes["portable"] = run_portably(runner, tmp_path, program, arguments)
        try:
            expected = program.evaluate(arguments)
        except Refused:
            assert number > 0
            for path, outcome in outcomes.items():
                assert str(outcome).startswith("<mlir>:"), path
            continue
        for path, outcome in outcomes.items():
            assert not isinstance(outcome, str), (path, outcome)
            for found, right in zip(outcome, expected, strict=True):
                assert harness.deviation(found, right) <= 1e-5, path
