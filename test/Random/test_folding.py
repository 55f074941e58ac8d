"""Ops on constants fold to what their kernels give."""

import re
import subprocess

import numpy as np
import pytest

from harness import Call, Program, element_type


def to_constants(call):
    """The call as a program with no arguments."""
    lines, types = [], []
    for number, operand in enumerate(call.operands):
        if isinstance(operand, int):
            value = f"{operand} : index"
            types.append("index")
        else:
            sizes = "".join(f"{size}x" for size in operand.shape)
            types.append(f"tensor<{sizes}{element_type(operand.dtype)}>")
            value = f'dense<"0x{operand.tobytes().hex()}"> : {types[-1]}'
        lines.append(f"%a{number} = arith.constant {value}")
    text = re.sub(
        r"@main\(.*?\) (.*)", lambda m: "\n".join([f"@main() {m[1]}", *lines]), call.to_mlir()
    )
    return re.sub(r": \(.*\) ->", f": ({', '.join(types)}) ->", text)


@pytest.mark.parametrize(
    ("op", "dtype", "attributes"),
    [
        ("unsorted_segment_sum", "i1", {}),
        ("unsorted_segment_sqrt_n", "f2", {}),
        ("unsorted_segment_mean", "f8", {"fill_value": "7.0 : f64"}),
        ("unsorted_segment_prod", "f4", {}),
        ("unsorted_segment_min", "f2", {}),
        ("unsorted_segment_max", "u1", {}),
        ("unsorted_segment_max", "i2", {}),
        ("scatter_min", "f4", {"mode": '"wrap"'}),
        ("scatter_max", "u1", {"mode": '"clamp"'}),
        ("scatter_add", "f2", {"mode": '"drop"'}),
        ("scatter_update", "i8", {"mode": '"wrap"'}),
        ("gather", "f4", {"mode": '"drop"', "fill_value": "2.0 : f32"}),
    ],
)
def test_folds(run, runner, rng, op, dtype, attributes):
    rows, ref = (rng.integers(-100, 100, (n, 3)).astype(dtype) for n in (12, 9))
    if rows.dtype.kind == "f":
        rows[0, 0] = ref[1, 1] = np.nan
    ids = np.array([1, 1, -1, 0, 4, 4, 4, 7, -2, 0, 3, 1])
    operands = {"u": [rows, ids, 9], "s": [ref, ids, rows], "g": [ref, ids]}[op[0]]
    call = Call(op, operands, attributes)
    command = [runner.with_name("segops-opt"), "--canonicalize"]
    folded = subprocess.check_output(command, input=to_constants(call), text=True)
    assert "segops" not in folded
    expected = run(call, "--lowering=portable").results[0]
    np.testing.assert_array_equal(run(Program(folded, [])).results[0], expected)
