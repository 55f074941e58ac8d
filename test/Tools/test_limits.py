"""What happens at and past each limit, under a cap on memory and time."""

import resource
import subprocess

import numpy as np
import pytest

from support import inputs
from support.harness import Staged

ECHO = "func.func @main(%x: {0}) -> {0} {{ return %x : {0} }}"
STRINGS = "tensor<?x!segops.string>"


@pytest.fixture
def tool(runner, tmp_path):
    """Runs a tool on a program, and returns what it says."""

    def tool(name, program, *flags, status=1, memory=2 << 30, file_size=1 << 30, stdout=None):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
            resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

        (tmp_path / "é x.mlir").write_bytes(
            program.encode() if isinstance(program, str) else program
        )
        done = subprocess.run(
            [runner.with_name(f"segops-{name}"), "é x.mlir", *flags],
            cwd=tmp_path,
            stdout=stdout or subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=cap,
        )
        assert done.returncode == status, done.stderr[-2000:]
        return (done.stdout or "") + done.stderr

    return tool


def nest_regions(depth):
    inner = "%r = scf.if %c -> i32 {\n" * depth + "%r = arith.addi %x, %x : i32\n"
    inner += "scf.yield %r : i32 } else { scf.yield %x : i32 }\n" * depth
    return f"func.func @main(%c: i1, %x: i32) -> i32 {{\n{inner}return %r : i32 }}"


DEEP = {
    "regions": nest_regions(20_000),
    "types": ECHO.format("tuple<" * 10**5 + "i1" + ">" * 10**5),
    "attributes": "module attributes {a.b = " + "[" * 10**6,
    "locations": "module {} loc(" + "callsite(" * 10**5,
    "affine": "#m = affine_map<(d) -> (" + "(" * 10**5,
}


@pytest.mark.parametrize("kind", DEEP)
@pytest.mark.parametrize("name", [["run"], ["opt"], ["compile", "-o", "libx.so"]], ids=str)
def test_deep_nesting(tool, name, kind):
    assert "error: brackets nest more than 256 deep" in tool(name[0], DEEP[kind], *name[1:])


def test_nesting_within_the_limit(tool):
    text = "// " + "(" * 300 + '\n#s = "' + "[" * 300 + '\\""\n' + nest_regions(250)
    text += "".join(f"\n#s{n} = affine_set<(d) : (d <= {n}, d >= 0)>" for n in range(300))
    assert tool("run", text, "--input=true", "--input=4", status=0) == "tensor<i32> 8\n"


def test_rank(tool):
    def echo(rank, status):
        literal = "[" * rank + "7" + "]" * rank
        return tool(
            "run", ECHO.format(f"tensor<{'1x' * rank}i8>"), f"--input={literal}", status=status
        )

    assert "[7]" in echo(64, status=0)
    assert "a rank of at most 64, but found 65" in echo(65, status=1)
    assert "lists nest more than" in tool("run", ECHO.format("i8"), "--input=" + "[" * 10**5)


def test_threads(tool):
    assert "in [0, 1024], but found 1025" in tool("run", "", "--threads=1025")


def test_more_threads_than_the_system_grants(runner, tmp_path, rng):
    staged = Staged(runner, inputs.scatter_min(rng, 10**6, 10**6, (8,), "uniform", "i4"), tmp_path)
    capped = staged.run("--threads=1024", wrapper=["prlimit", "--data=900000000"])
    assert capped.status == 0 or "out of memory" in capped.stderr, capped.stderr
    assert capped.status in (0, 1)


def test_num_split(tool, runner, tmp_path, rng):
    call = inputs.split(rng, 5000, [1000, 9], 0, 1000, "f4")
    run = Staged(runner, call, tmp_path).run(wrapper=["prlimit", "--cpu=60"])
    assert np.array_equal(np.concatenate(run.results[1000:2000]), call.operands[2])
    call.attributes["num_split"] = "1"
    program = call.to_mlir().replace("num_split = 1", "num_split = 65537")
    assert "in [1, 65536]" in tool("run", program)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (b"\x02\x00\xff\xff\xff\xff", "a header of at most 65535 bytes"),
        ("(1099511627776,)", "expected 1099511627776 bytes of data, but found 0"),
        ("(4611686018427387904, 4)", "the shape is too large"),
        ("(" + "1," * 65 + ")", "a rank of at most 64"),
    ],
)
def test_lying_headers(tool, tmp_path, header, message):
    if isinstance(header, str):
        text = f"{{'descr': '|i1', 'fortran_order': False, 'shape': {header}}}".encode()
        header = b"\x01\x00" + len(text).to_bytes(2, "little") + text
    (tmp_path / "x.npy").write_bytes(b"\x93NUMPY" + header)
    assert message in tool("run", ECHO.format("tensor<?xi8>"), "--input=@x.npy")


def test_a_result_too_large_for_memory(tool, root):
    pool = (root / "examples/pool.mlir").read_text()
    said = tool("run", pool, "--input=[[1]]", "--input=[0]", f"--input={2**30}")
    assert "out of memory (4294967296 bytes)" in said


def test_an_input_too_large_for_memory(tool, tmp_path):
    (tmp_path / "x.txt").write_text("\n" * 10**8)
    assert "memory" in tool("run", ECHO.format(STRINGS), "--input=@x.txt", memory=600 << 20)


def test_padded_strings_too_large_for_memory(tool, tmp_path):
    (tmp_path / "x.txt").write_text("a" * 10**7 + "\n" * 10**7)
    said = tool("run", ECHO.format(STRINGS), "--input=@x.txt", "--output=@x.npy")
    assert "10000000 strings, each padded to 10000000 bytes, would not fit" in said
    assert not (tmp_path / "x.npy").exists()


@pytest.mark.parametrize(
    "command", [["run", "--input=5", "--output=@out"], ["opt", "-o", "out"]], ids=str
)
def test_a_disk_that_fills_midway(tool, tmp_path, command):
    (tmp_path / "out").write_text("precious")
    said = tool(command[0], ECHO.format("i32"), *command[1:], file_size=20)
    assert "File too large" in said
    assert (tmp_path / "out").read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "é x.mlir"]
    with open("/dev/full", "w") as full:
        flags = command[1:2] if command[0] == "run" else []
        assert "No space left" in tool(command[0], ECHO.format("i32"), *flags, stdout=full)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_opt_reads_what_editors_save(tool, encoding):
    text = "\ufeff" * encoding.endswith("be") + "// é\r\n" + ECHO.format("i32")
    assert tool("opt", text.encode(encoding), status=0) == tool("opt", ECHO.format("i32"), status=0)
