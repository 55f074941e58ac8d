"""Libraries for other CPUs, run under qemu."""

import platform
import subprocess

import numpy as np
import pytest

from support import inputs

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="compares Arm with x86")

ARM = "--triple=aarch64-linux-gnu"
CROSS = "aarch64-linux-gnu-gcc"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
ANSWERS = "error: segment id 7 is not below num_segments, 2\n5 6, 1 2\n"
TYPES = ["b1", "i1", "i2", "i4", "i8", "index", "u1", "u2", "u4", "u8", "f2", "V2", "f4", "f8"]
STRING = 16


def with_bad_id(call):
    call.operands[1][[70_001, 90_000]] = 10**6, 10**7
    return call


# Between them they reach several strategies of each op.
CALLS = {
    "sqrt_n, wide": lambda rng: inputs.sqrt_n(rng, 40_000, 9000, (64,), "zipf", "f4"),
    "sqrt_n, long": lambda rng: inputs.sqrt_n(rng, 4000, 900, (300,), "uniform", "f8"),
    "sqrt_n, scalar": lambda rng: inputs.sqrt_n(rng, 900_000, 100, (), "hot", "f4"),
    "sqrt_n, half": lambda rng: inputs.sqrt_n(rng, 90_000, 5000, (7,), "sorted", "f2"),
    "a bad id": lambda rng: with_bad_id(inputs.sqrt_n(rng, 10**5, 99, (), "uniform", "f4")),
    "scatter_min, wide": lambda rng: inputs.scatter_min(rng, 40_000, 9000, (24,), "zipf", "f4"),
    "scatter_min, scalar": lambda rng: inputs.scatter_min(rng, 10**6, 10**5, (), "uniform", "i4"),
    "bincount": lambda rng: inputs.bincount(rng, 400_000, 300, 20, "zipf", "f4", True),
    "split": lambda rng: inputs.split(rng, 200_000, [5000, 900], 1, 7, "f4"),
    "join": lambda rng: inputs.join(rng, 100_000, 3000, "uniform"),
}


def serialize(operand):
    """As Host/Replay.c reads it."""
    array, offsets = np.asarray(operand), []
    if array.dtype.kind == "S":
        kind, data = STRING, b"".join(array.flat)
        offsets = np.cumsum([0, *map(len, array.flat)])
    else:
        kind, data = TYPES.index(array.dtype.str[1:]), array.tobytes()
    head = [kind, array.ndim, *array.shape, len(data), *offsets]
    return np.array(head, "i8").tobytes() + data


@pytest.mark.parametrize("name", CALLS)
def test_the_five_ops_give_the_bits_of_x86(shell, root, tmp_path, rng, name):
    call, found = CALLS[name](rng), []
    (tmp_path / "call.mlir").write_text(call.to_mlir())
    for flags, compiler, wrapper in ([], "cc", []), ([ARM], CROSS, QEMU):
        shell("segops-compile", "call.mlir", "-o", "libcall.a", *flags)
        source = root / "test/Embedding/Host/Replay.c"
        shell(compiler, source, "-I", root / "include", "libcall.a", "-lm", "-o", "replay")
        given = b"".join(map(serialize, call.operands))
        found.append(subprocess.check_output([*wrapper, tmp_path / "replay"], input=given))
    assert found[0].startswith(b"error: segment id 1000000 ") == (name == "a bad id")
    assert len(found[0]) > 40 and found[0] == found[1]


def test_the_example_runs_on_arm(shell):
    shell("sh", "examples/library/build.sh", ARM, CC=f"{CROSS} -O2")
    assert shell(*QEMU, "-cpu", "cortex-a53", "./pool") == ANSWERS
    shell("sh", "examples/library/build.sh", ARM, "--cpu=a64fx", CC=CROSS)
    assert shell(*QEMU, "-cpu", "a64fx", "./pool") == ANSWERS
    assert "for a CPU with lse, which this one lacks" in shell(
        *QEMU, "-cpu", "cortex-a53", "./pool"
    )
    assert "for a CPU with complxnum, which" in shell(*QEMU, "-cpu", "neoverse-n1", "./pool")


@pytest.mark.parametrize(
    ("cpu", "same", "older", "feature"),
    [
        ("ivybridge", "IvyBridge", "SandyBridge", "f16c"),
        ("x86-64-v2", "Nehalem", "Penryn", "sse4.2"),
    ],
)
def test_an_older_x86_names_what_it_lacks(shell, cpu, same, older, feature):
    shell("sh", "examples/library/build.sh", f"--cpu={cpu}")
    assert ANSWERS in shell("qemu-x86_64", "-cpu", same, "./pool")
    assert f"for a CPU with {feature}, which" in shell("qemu-x86_64", "-cpu", older, "./pool")
