"""An op on constants gives what its kernel gives."""

import re
import subprocess

import numpy as np
import pytest

from support.harness import Call, Program, element_type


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
    ("dtype", "attributes"),
    [
        ("f4", {"mode": '"drop"', "fill_value": "2.0 : f32"}),
        ("f2", {"mode": '"drop"'}),
        ("i8", {"mode": '"wrap"'}),
        ("u1", {"mode": '"clamp"'}),
    ],
)
def test_a_gather_folds(run, runner, rng, dtype, attributes):
    table = rng.integers(-100, 100, (9, 3)).astype(dtype)
    call = Call("gather", [table, np.array([1, 1, -1, 0, 4, 7, -2, 3])], attributes)
    command = [runner.with_name("segops-opt"), "--canonicalize"]
    folded = subprocess.check_output(command, input=to_constants(call), text=True)
    assert "segops" not in folded
    expected = run(call, "--lowering=portable").results[0]
    np.testing.assert_array_equal(run(Program(folded, [])).results[0], expected)


def test_a_sum_of_constants_is_rounded_as_any_other(run):
    call = Call("unsorted_segment_sum", [np.float32([1e8, 1, -1e8]), np.zeros(3, "i8"), 1])
    assert run(Program(to_constants(call), [])).results[0].tolist() == run(call).results[0].tolist()
