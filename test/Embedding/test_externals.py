"""Programs that call their host's functions, and what the compiler shows of its work."""

import pytest

PROGRAM = """
func.func private @host_log(index) -> index
func.func private @host_sum(tensor<?xf32>) -> f32 attributes {llvm.emit_c_interface}
func.func @main(%d: tensor<?xf32>, %i: tensor<?xi32>, %n: index) -> f32 {
  %more = call @host_log(%n) : (index) -> index
  %r = segops.unsorted_segment_max %d, %i, %more : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  %sum = call @host_sum(%r) : (tensor<?xf32>) -> f32
  return %sum : f32
}"""
HOST = """
#include <stdio.h>
long host_log(long n) { printf("n is %ld\\n", n); fflush(stdout); return n + 1; }
struct vector { float *allocated, *data; long offset, size, stride; };
float _mlir_ciface_host_sum(struct vector *v) { return v->data[0] + v->data[1]; }"""
INPUTS = ["--input=[1,2,4]", "--input=[0,0,1]", "--input=1"]
POOL = ["examples/pool.mlir", "--input=[[1]]", "--input=[0]", "--input=1"]


@pytest.fixture(autouse=True)
def files(shell, setting, tmp_path):
    (tmp_path / "main.mlir").write_text(PROGRAM)
    (tmp_path / "host.c").write_text(HOST)
    shell(setting("CMAKE_C_COMPILER"), "-shared", "-fPIC", "host.c", "-o", "host.so")


def test_the_runner_calls_a_shared_library(shell):
    said = shell("segops-run", "main.mlir", "--shared-libs=libm.so.6,host.so", *INPUTS)
    assert said == "n is 1\ntensor<f32> 6.0\n"


def test_a_missing_symbol_or_library_is_named(shell):
    said = shell("segops-run", "main.mlir", "--shared-libs=libm.so.6", *INPUTS, status=1)
    assert "main.mlir:2:1: error: @host_log is called, but has no body" in said
    said = shell("segops-run", "main.mlir", "--shared-libs=absent.so", *INPUTS, status=1)
    assert "cannot load the library 'absent.so'" in said


@pytest.mark.parametrize(
    ("text", "flags", "error"),
    [
        (PROGRAM, ["--target=cuda-emulated"], "can take only scalars when tensors are on a GPU"),
        (
            PROGRAM.replace("-> f32", "-> tensor<f32>").replace(": f32", ": tensor<f32>"),
            [],
            "cannot take strings, or return memory",
        ),
    ],
)
def test_what_an_external_function_cannot_do(shell, tmp_path, text, flags, error):
    (tmp_path / "main.mlir").write_text(text)
    assert error in shell("segops-run", "main.mlir", "--shared-libs=host.so", *flags, status=1)


def test_a_compiled_library_links_its_host(shell):
    shell("segops-compile", "main.mlir", "-o", "libmain.so", "--shared-libs=host.so")
    assert "host.so" in shell("ldd", "libmain.so")
    said = shell("segops-compile", "main.mlir", "-o", "libmain.so", status=1)
    assert "@host_log is called" in said


@pytest.mark.parametrize(
    ("flag", "sign"),
    [
        ("--mlir-timing", "Execution time report"),
        ("--mlir-print-ir-after-all", "IR Dump After PrimitivesToCPUPass"),
        ("--print-assembly", "wide-rows.task"),
    ],
)
def test_reports(shell, flag, sign):
    said = shell("segops-run", *POOL, flag)
    assert said.startswith("tensor<1x1xf32> [[1.0]]\n") and sign in said
    assert flag in shell("segops-run", "--help")


def test_debug_info_has_the_programs_names_and_lines(shell, tmp_path):
    said = shell("segops-run", *POOL, "--debug-info", JITDUMPDIR=str(tmp_path))
    assert said == "tensor<1x1xf32> [[1.0]]\n"
    dump = shell("sh", "-c", "strings .debug/jit/*/jit-*.dump")
    assert "wide-rows@pool.mlir:4" in dump and "main@pool.mlir:3" in dump
    shell("segops-compile", POOL[0], "-o", "libpool.so", "--debug-info")
    assert "wide-rows@pool.mlir:4" in shell("nm", "libpool.so")
    assert "pool.mlir" in shell("objdump", "--dwarf=decodedline", "libpool.so")
