"""segops.compile, the caches, threads and forks."""

import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import segops
from segops import _native
from support.harness import Call

PROGRAM = """
!v = tensor<?xi16>
!s = tensor<?x!segops.string>
func.func @lower(%ref: !v, %at: tensor<?xi32>, %x: !v) -> !v {
  %0 = segops.scatter_min %ref[%at], %x : !v, tensor<?xi32>, !v -> !v
  return %0 : !v
}
func.func @"two things"(%x: f32, %n: i64, %words: !s) -> (f32, i64, !s) {
  return %x, %n, %words : f32, i64, !s
}
"""
POOL = """
import numpy as np, segops
print(segops.unsorted_segment_sqrt_n(np.ones(4), np.zeros(4, int), 1))
"""


@pytest.mark.parametrize("target", ["cpu", "cuda-emulated"])
def test_module(target):
    module = segops.compile(PROGRAM, target)
    assert list(module) == ["lower", "two things"]
    assert "lower(tensor<?xi16>, tensor<?xi32>, tensor<?xi16>) -> (tensor<?xi16>)" in repr(
        module.lower
    )
    matrix = np.full((2, 2), 9, np.int16)
    for ref in (matrix[0], matrix[:, 1]):
        assert module.lower(ref, [1], [len(matrix[matrix == 9])]) is ref
    assert matrix.tolist() == [[9, 4], [9, 3]]
    x, n, words = module["two things"](1, 2, ["a"])
    assert (x.dtype, x, n, words) == (np.float32, 1, 2, ["a"])

    with pytest.raises(ValueError, match=r"^<mlir>:5:8: index 5 is not in \[0, 2\)"):
        module.lower(matrix[0], [5], [1])
    with pytest.raises(
        TypeError, match=r"argument #1: expected tensor<\?xi32>, but found tensor<1xi64>"
    ):
        module.lower(matrix[0], np.zeros(1, int), [1])
    with pytest.raises(TypeError, match="takes 3 arguments, not 1"):
        module.lower(matrix[0])
    with pytest.raises(AttributeError, match="no public function main; it has lower, two things"):
        module.main()


def test_bad_programs():
    with pytest.raises(ValueError, match=r"^<mlir>:5:8: 'segops\.scatter_min' op"):
        segops.compile(PROGRAM.replace("xi32", "xf32"))
    with pytest.raises(ValueError, match="target must be one of"):
        segops.compile(PROGRAM, "tpu")
    with pytest.raises(TypeError, match="must be str or bytes"):
        segops.compile(Path("x.mlir"))


def test_bytecode(root):
    assert list(segops.compile((root / "test/Compatibility/v1/ops.mlirbc").read_bytes())) == [
        "main"
    ]


def test_compiled_once_for_all_sizes(monkeypatch):
    sources, compile_native = [], _native.compile
    monkeypatch.setattr(
        _native, "compile", lambda s, *r: sources.append(s) or compile_native(s, *r)
    )
    for batch in range(1, 6):
        for width in (7, 300 + batch):
            data, ids = np.ones((batch, batch, width), "c16"), np.zeros((batch, batch), "u4")
            assert segops.unsorted_segment_sqrt_n(data, ids, batch)[0, 0] == batch
    assert [re.search(rb"tensor<(.*?)xcomplex", each)[1] for each in sources] == [
        b"?x?x7",
        b"?x?x?",
    ]


def test_the_disk_cache(python, tmp_path):
    cache = tmp_path / "100% new" / "cache"
    with ThreadPoolExecutor(4) as writers:
        assert set(writers.map(lambda _: python(POOL, SEGOPS_CACHE_DIR=cache), range(4))) == {
            "[2.]\n"
        }
    # One holds the function, and the other the only kernel that it has reached.
    entries = list(cache.glob("llvmcache-*"))
    assert len(entries) == 2
    assert cache.stat().st_mode & 0o077 == 0
    wholes, identities = [e.read_bytes() for e in entries], [e.stat().st_ino for e in entries]
    assert python(POOL, SEGOPS_CACHE_DIR=cache) == "[2.]\n"
    assert [entry.stat().st_ino for entry in entries] == identities

    for entry, whole in zip(entries, wholes, strict=True):
        flipped = whole[:500] + bytes([whole[500] ^ 1]) + whole[501:]
        for damaged in (b"", whole[:-1], flipped):
            entry.write_bytes(damaged)
            assert python(POOL, SEGOPS_CACHE_DIR=cache) == "[2.]\n"
            assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written(python, tmp_path):
    (tmp_path / "file").touch()
    assert python(POOL, SEGOPS_CACHE_DIR=tmp_path / "file" / "cache") == "[2.]\n"
    assert python(POOL, SEGOPS_CACHE_DIR="") == "[2.]\n"
    assert os.listdir(tmp_path) == ["file"]


def test_other_threads_run_during_a_call():
    """The call spins until another thread has changed its argument."""
    wait = segops.compile("""
        !v = tensor<1xi32>
        func.func @main(%flag: !v, %at: !v, %x: !v) -> !v {
          %c0 = arith.constant 0 : index
          %zero = arith.constant 0 : i32
          %r = scf.while (%now = %flag) : (!v) -> !v {
            %new = segops.scatter_min %now[%at], %x : !v, !v, !v -> !v
            %value = tensor.extract %new[%c0] : !v
            %stays = arith.cmpi ne, %value, %zero : i32
            scf.condition(%stays) %new : !v
          } do {
          ^bb0(%next: !v):
            scf.yield %next : !v
          }
          return %r : !v
        }""").main
    flag = np.full(1, 9, np.int32)
    caller = threading.Thread(target=wait, args=(flag, [0], [5]), daemon=True)
    caller.start()
    while flag[0] == 9:
        pass
    while caller.is_alive():
        flag[0] = 0
    assert flag[0] == 0


@pytest.mark.parametrize("step", [1, 2])
def test_threads_with_locking_lose_no_update(step):
    ref = np.full(50_000 * step, 10**6)[::step]

    def lower(number):
        for start in range(number, 64, 8):
            indices = np.arange(start, len(ref), 64)
            segops.scatter_min(ref, indices, indices, use_locking=True)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lower, range(8)))
    assert np.array_equal(ref, np.arange(len(ref)))


def test_fork_and_thread_counts(python):
    printed = python(
        """
        import os, numpy as np, segops
        rng = np.random.default_rng(0)
        data, ids = rng.random(500_000), rng.integers(0, 100, 500_000)
        def pool(dtype="f8"):
            return segops.unsorted_segment_sqrt_n(data.astype(dtype), ids, 100)
        def count_threads():
            return len(os.listdir("/proc/self/task"))
        before = count_threads()
        segops.set_num_threads(1)
        expected = pool()
        print(count_threads() - before)
        segops.set_num_threads(4)
        print(np.array_equal(pool(), expected), count_threads() - before, flush=True)
        if os.fork() == 0:
            os._exit(not (np.array_equal(pool(), expected) and np.allclose(pool("f4"), expected)))
        print(os.wait()[1])
    """,
        SEGOPS_CACHE_DIR="",
    )
    assert printed == "0\nTrue 3\n0\n"


def test_a_fork_during_the_first_compilation(python):
    """Each round is a new process in which nothing has been compiled yet."""
    code = """
        import os, signal, threading, time, numpy as np, segops
        def pool(dtype):
            return segops.gather(np.ones(2, dtype), [0]).tolist() == [1]
        def fork(function):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                os._exit(function())
            return os.waitpid(child, 0)[1] != 0
        def compile_and_fork(delay):
            threading.Thread(target=pool, args=["f4"]).start()
            time.sleep(delay)
            return fork(lambda: not pool("f8"))
        print([fork(lambda: compile_and_fork(n / 500)) for n in range(12)].count(True))"""
    assert python(code, SEGOPS_CACHE_DIR="") == "0\n"


def test_an_error_in_a_kernel_for_one_width_has_the_users_place():
    call = Call("unsorted_segment_sum", (np.ones((70_000, 3), "f4"), np.arange(70_000), 9))
    call.static_width = False
    with pytest.raises(ValueError, match=r"^<mlir>:2:10: segment id 9 is not below"):
        segops.compile(call.to_mlir()).main(*call.operands)


def test_the_wheel_in_a_new_environment(root, runner, tmp_path):
    def run(*command):
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        environment["PATH"] = f"{tmp_path}/env/bin:{environment['PATH']}"
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    (wheel,) = (runner.parents[1] / "wheel").glob("*.whl")
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--no-compile", wheel)
    names = {line.split("==")[0] for line in run("env/bin/pip", "freeze").splitlines()}
    assert len(names) == 2 and "numpy" in names

    (readme,) = re.findall(r"```python\n(.*?)```", (root / "README.md").read_text(), re.DOTALL)
    assert run("env/bin/python", "-c", readme).splitlines() == re.findall(r"\)  # (.*)", readme)
    assert run("env/bin/python", root / "examples/python/five_ops.py").splitlines() == [
        "['to be', 'or not']",
        "[[3.0, 0.0], [2.0, 2.0]]",
        "[4, 9, 5]",
        "[[0, 0, 2], [1, 0, 0]]",
        "[[2, 2], [0]]",
        "[[3.0, 4.0], [1.0, 2.0]]",
    ]

    pool = root / "examples/pool.mlir"
    assert "[[2.0]]" in run("segops-run", pool, "--input=[[2]]", "--input=[0]", "--input=1")
    assert "scf.for" in run("segops-opt", pool, "--segops-to-loops")
    run("segops-compile", pool, "-o", "libpool.so")
    (package,) = tmp_path.glob("env/lib/*/site-packages/segops")
    assert [file.name for file in package.iterdir() if file.stat().st_size > 2**22] == [
        "libsegops.so.1"
    ]
    for file in (*package.glob("*.so*"), package / "segops-run"):
        assert not re.search("LLVM|MLIR|stdc", run("ldd", file))


ROUNDING = """
func.func private @rint(f64) -> f64
func.func @main(%x: f64) -> f64 {
  %0 = call @rint(%x) : (f64) -> f64
  return %0 : f64
}"""


def test_shared_libraries_define_external_functions():
    assert segops.compile(ROUNDING, shared_libs="libm.so.6").main(2.5) == 2
    with pytest.raises(ValueError, match="@rint is called, but has no body"):
        segops.compile(ROUNDING)
    with pytest.raises(ValueError, match="cannot load the library 'absent'"):
        segops.compile(ROUNDING, shared_libs=[Path("absent")])


@pytest.mark.parametrize(
    ("report", "sign"), [("timing", "Wall Time"), ("ir", "IR Dump After"), ("assembly", ".text")]
)
def test_reports_come_even_if_the_code_is_cached(capfd, report, sign):
    segops.compile(ROUNDING, shared_libs="libm.so.6")
    assert capfd.readouterr().err == ""
    segops.compile(ROUNDING, shared_libs="libm.so.6", report=[report])
    assert sign in capfd.readouterr().err


def test_an_unknown_report_is_refused():
    with pytest.raises(ValueError, match="report takes timing, ir, assembly, but has 'asm'"):
        segops.compile(ROUNDING, report="asm")
