"""The two steps for hosts, between stock bufferization and stock lowering."""

import os
import re
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

from support import inputs
from support.harness import TOLERANCE, Call, Staged, deviation
from support.host import DENSE, OPTIONS, HostFunction, pack, wrap


def rows_and_ids(rng, dtype, ids_type="i4", count=60_000, keys=9000):
    rows = rng.integers(0, 200, (count, 24)).astype(dtype)
    return rows.view("V2") if dtype is ml_dtypes.bfloat16 else rows, rng.integers(
        0, keys, count
    ).astype(ids_type)


def reduction(kind, dtype, ids_type="i4", **options):
    return lambda rng: Call(
        f"unsorted_segment_{kind}", [*rows_and_ids(rng, dtype, ids_type), 9000], **options
    )


def unsigned_scatter(rng):
    rows, ids = rows_and_ids(rng, "u1", "u2", keys=50)
    return Call("scatter_max", [rows[:50] // 2, ids, rows])


def products(rng):
    rows, ids = rows_and_ids(rng, "f4", keys=7)
    return Call("segment_matmul", [rows, rng.random((7, 24, 20), "f4"), ids - 1])


CALLS = {
    "sqrt_n": lambda rng: inputs.sqrt_n(rng, 100_000, 20_000, (32,), "zipf", "f4"),
    "scatter_min": lambda rng: inputs.scatter_min(rng, 200_000, 100_000, (), "uniform", "i4"),
    "bincount": lambda rng: inputs.bincount(rng, 200_000, 100, 500, "uniform", "f4", True),
    "split": lambda rng: inputs.split(rng, 100_000, [500, 700], 1, 3, "f4"),
    "join": lambda rng: inputs.join(rng, 100_000, 3000, "uniform"),
    "fused": lambda rng: inputs.gathered_sqrt_n(rng, 100_000, 5000, (3000, 64), "uniform"),
    "bfloat16": reduction("mean", ml_dtypes.bfloat16),
    "unsigned": reduction("max", "u1", "u8"),
    "unsigned scatter": unsigned_scatter,
    "products": products,
    "softmax": reduction("softmax", "f4", static_width=False),
}


def check(tools, runner, folder, call, options=OPTIONS, layout=DENSE, openmp=True):
    expected = Staged(runner, call, folder).run("--lowering=portable").results
    text, operands, results = wrap(call)
    code = tools.lower(text, options, layout, openmp)
    assert ("__kmpc_fork_call" in code) == openmp
    function = HostFunction(tools, code, results, folder, has_status=bool(options))
    found = function(*operands) or operands[:1]
    if call.op.endswith("join"):
        expected = pack(expected[0])
        found[1] = found[1][: found[0][-1]]
    assert function.library.hostCountLiveBlocks() == 0
    for each, wanted in zip(found, expected, strict=True):
        assert deviation(each, wanted) <= TOLERANCE.get(wanted.dtype.str[1:], 0)


@pytest.mark.parametrize("name", CALLS)
def test_results_with_the_options(tools, runner, tmp_path, rng, name):
    check(tools, runner, tmp_path, CALLS[name](rng))


@pytest.mark.parametrize(("name", "openmp"), [("bincount", True), ("split", False)])
def test_results_with_no_options(tools, runner, tmp_path, rng, name, openmp):
    check(tools, runner, tmp_path, CALLS[name](rng), options="", openmp=openmp)


@pytest.mark.parametrize("layout", [DENSE, "bufferize-function-boundaries"])
def test_narrow_dynamic_widths(tools, tmp_path, rng, layout):
    """The first four have kernels of their own."""
    rows, ids = rng.integers(-9, 9, (70_001, 5)).astype("f4"), inputs.keys(rng, 70_001, 900, "zipf")
    text, _, results = wrap(Call("unsorted_segment_sum", [rows, ids, 900], static_width=False))
    function = HostFunction(tools, tools.lower(text, OPTIONS, layout), results, tmp_path, True)
    expected = np.zeros((900, 5), "f4")
    np.add.at(expected, ids, rows)
    for width in range(1, 6):
        given = rows[:, :width].copy() if layout == DENSE else rows[:, :width]
        assert np.array_equal(function(given, ids, 900)[0], expected[:, :width])


def test_strided_buffers(tools, runner, tmp_path, rng):
    rows, ids = rows_and_ids(rng, "f4")
    call = Call("unsorted_segment_sum", [rows[::3, ::2], ids[::-3], 9000])
    check(tools, runner, tmp_path, call, layout="bufferize-function-boundaries")


def test_a_matrix_of_strings_needs_no_runtime_library(tools):
    call = Call("unsorted_segment_join", [np.array([[b""]]), np.array([0]), 1], static_width=False)
    code = tools.lower(call.to_mlir())
    assert "define" in code and "memrefCopy" not in code


def test_sizes_that_cannot_be_allocated(tools, tmp_path, rng):
    rows, ids = rows_and_ids(rng, "f8", count=10)
    text, _, results = wrap(Call("unsorted_segment_sum", [rows, ids, 0]))
    function = HostFunction(tools, tools.lower(text), results, tmp_path, has_status=True)
    for count, message in [
        (-1, "num_segments -1 is negative"),
        (2**50, f"cannot allocate {2**50 * 24 * 8} bytes"),
        (2**57, r"cannot allocate 2\^63 bytes or more"),
    ]:
        with pytest.raises(ValueError, match=message):
            function(rows, ids, count)
        assert function.library.hostCountLiveBlocks() == 0


def test_bad_data_asserts_with_no_options(tools, tmp_path):
    text, _, _ = wrap(Call("scatter_min", [np.zeros(1, "i8")] * 3))
    code = tools.lower(text, options="", openmp=False)
    library = tools.link(code, tmp_path / "host.so", "-shared", "-fPIC")
    script = """if True:
        import ctypes, sys
        x = (ctypes.c_int64 * 1)(7)
        view = (ctypes.c_int64 * 5)(0, ctypes.addressof(x), 0, 1, 1)
        ctypes.CDLL(sys.argv[1])._mlir_ciface_main(view, view, view)"""
    done = subprocess.run([sys.executable, "-uc", script, library], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (-6, "index ? is not in [0, ?)\n")


def test_errors_return_cleanly_under_address_sanitizer(tools, root, tmp_path):
    folder = root / "test/Embedding/Host"
    layout = DENSE + " allow-return-allocs-from-loops"
    code = tools.lower((folder / "bad-data.mlir").read_text(), layout=layout)
    code = re.sub(r"^(define .*\))", r"\1 sanitize_address", code, flags=re.MULTILINE)
    program = tools.link(code, tmp_path / "bad", "-O1", "-fsanitize=address", folder / "BadData.c")
    environment = os.environ | {"OMP_NUM_THREADS": "4"}
    done = subprocess.run([program], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    errors = {
        "sqrt_n": "segment id 50001 is not below num_segments, 50000",
        "scatter_min": "index 50001 is not in [0, 50000)",
        "bincount": "50001",
        "split": "50001",
        "join": "segment id 50001 is not in [0, 50000)",
        "loop": "segment id 50001 is not below num_segments, 50001",
    }
    for name, error in errors.items():
        *starved, good, bad = re.findall(rf"^{name}: (.*)$", done.stdout, re.MULTILINE)
        assert starved and all("cannot allocate" in each for each in starved)
        assert good == "succeeded"
        assert bad.startswith("<stdin>:") and error in bad
