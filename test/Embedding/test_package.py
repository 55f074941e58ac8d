"""The installed CMake package, plugin and language server."""

import json


def test_a_host_with_its_own_pipeline(shell, follow):
    follow("docs/hosts.md")
    libraries = shell("ldd", "out/application")
    assert "libomp" in libraries and "libMLIR" not in libraries and "segops" not in libraries
    assert "segops" not in shell("nm", "--extern-only", "out/application")


def test_c_api(shell, follow):
    follow("docs/c-api.md")
    assert "LLVM" not in shell("ldd", "out/run")
    lowered = shell("out/lower")
    assert "scf.for" in lowered and "segops.scatter_min" not in lowered
    assert lowered.endswith("!segops.string")


def test_the_c_library_needs_no_mlir(shell, prefix, tmp_path):
    """It also asks for the first release, as older projects do."""
    (tmp_path / "examples/c-api/CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.21)
        project(plain C)
        set(CMAKE_DISABLE_FIND_PACKAGE_MLIR ON)
        find_package(Segops 0.1 REQUIRED)
        add_executable(run run.c)
        target_compile_options(run PRIVATE -std=c99 -pedantic -Wall -Werror)
        target_link_libraries(run Segops::C)""")
    shell("cmake", "-S", "examples/c-api", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    shell("cmake", "--build", "out")
    assert shell("out/run").endswith("or not\n")


def test_only_the_c_api_is_exported(shell, prefix):
    symbols = shell("nm", "-D", "--defined-only", "-j", prefix / "lib/libsegops.so").split()
    assert "segopsCompile" in symbols
    assert [name for name in symbols if not name.startswith("segops")] == []


def test_plugin(shell, prefix):
    lowered = shell("sh", "examples/plugin/lower.sh", prefix)
    assert lowered == shell("segops-opt", "--segops-to-loops", "examples/pool.mlir")
    assert "scf.for" in lowered


def test_the_steps_for_hosts_in_the_plugin(shell, prefix):
    plugin = [f"--load-{kind}-plugin={prefix}/lib/SegopsPlugin.so" for kind in ("dialect", "pass")]
    steps = "segops-prepare,one-shot-bufferize{bufferize-function-boundaries},segops-expand-cpu"
    arguments = [f"--pass-pipeline=builtin.module({steps})", "examples/pool.mlir"]
    lowered = shell("mlir-opt", *plugin, *arguments)
    assert lowered == shell("segops-opt", *arguments)
    assert "scf.parallel" in lowered


def test_language_server(shell, root):
    text = (root / "examples/pool.mlir").read_text().replace("?xi32", "?xf32")
    document = {"uri": "file:///a.mlir", "languageId": "mlir", "version": 1, "text": text}
    messages = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 1, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    replies = shell("segops-lsp-server", stdin=stream.encode())
    assert "'segops.unsorted_segment_sqrt_n' op operand #1 must be" in replies


def test_a_build_without_mlir_names_the_packages(shell, root):
    said = shell("cmake", "-S", root, "-B", "out", "-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON", status=1)
    assert "libmlir-22-dev" in said
