"""What segops-run reads and writes."""

import subprocess

import numpy as np
import pytest

from support.harness import element_type


@pytest.fixture
def echo(runner, tmp_path):
    """Runs a function that returns its arguments, of the given types."""

    def echo(types, *flags, encoding="utf-8"):
        names = ", ".join(f"%a{i}" for i in range(len(types)))
        parameters = ", ".join(f"%a{i}: {each}" for i, each in enumerate(types))
        listed = ", ".join(types)
        text = f"func.func @main({parameters}) -> ({listed}) {{ return {names} : {listed} }}"
        (tmp_path / "echo é.mlir").write_text(text, encoding)
        command = [runner, "echo é.mlir", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return echo


def test_every_type_survives_a_round_trip(echo, tmp_path, rng):
    kinds = [
        "?",
        "i1",
        "i2",
        "i4",
        "i8",
        "u1",
        "u2",
        "u4",
        "u8",
        "f2",
        "V2",
        "f4",
        "f8",
        "c8",
        "c16",
    ]
    arrays = [rng.integers(0, 2 if k == "?" else 256, 96, np.uint8).view(k) for k in kinds]
    flags = []
    for i, array in enumerate(arrays):
        np.save(tmp_path / f"in{i}.npy", array.reshape(2, -1))
        flags += [f"--input=@in{i}.npy", f"--output=@out{i}.npy"]
    done = echo([f"tensor<2x?x{element_type(a.dtype)}>" for a in arrays], *flags)
    assert done.returncode == 0, done.stderr
    for i, array in enumerate(arrays):
        found = np.load(tmp_path / f"out{i}.npy")
        assert (found.dtype, len(found), found.tobytes()) == (array.dtype, 2, array.tobytes())


MATRIX = np.array([[1, 2, 3], [4, 5, -6]])
PRINTED = "[[1, 2, 3], [4, 5, -6]]"


@pytest.mark.parametrize(
    ("type_", "array", "printed"),
    [
        ("tensor<?x?xi64>", np.asfortranarray(MATRIX), PRINTED),
        ("tensor<?x?xi16>", MATRIX.astype(">i2"), PRINTED),
        ("tensor<?x?xi8>", MATRIX, PRINTED),
        ("tensor<1xcomplex<f32>>", np.array([1 - 2j], ">c8"), "[[1.0, -2.0]]"),
        ("tensor<?xf16>", np.array([0.1, -np.inf]), "[0.1, -inf]"),
        ("tensor<?xi32>", np.array([]), "[]"),
        ("tensor<?xi1>", np.array([0, 2], np.uint8).view(bool), "[false, true]"),
        ("index", np.array(-7), "-7"),
        (
            "tensor<?x!segops.string>",
            np.array(["é😀", "", "a\0b"], ">U4"),
            r'["é😀", "", "a\x00b"]',
        ),
        ("tensor<?x!segops.string>", np.array([b"\xff\x1b", b'"']), r'["\xFF\x1B", "\""]'),
    ],
)
def test_npy_forms(echo, tmp_path, type_, array, printed):
    np.save(tmp_path / "x.npy", array)
    done = echo([type_], "--input=@x.npy")
    assert done.stdout.split(" ", 1)[1:] == [printed + "\n"], done.stderr
    assert ("note: argument #0: values were rounded" in done.stderr) == ("f16" in type_)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_npy_versions(echo, tmp_path, version):
    with open(tmp_path / "x.npy", "wb") as file:
        np.lib.format.write_array(file, MATRIX, version)
    assert PRINTED in echo(["tensor<2x3xi64>"], "--input=@x.npy").stdout


@pytest.mark.parametrize(
    ("array", "damage", "message"),
    [
        (np.array([1, 2**31]), None, "expected element 1 to fit i32, but found 2147483648"),
        (np.array([1.5]), None, "expected element 0 to fit i32, but found 1.5"),
        (np.array([{}], object), None, "pickled arrays are refused"),
        (np.zeros(1, "i4,i4"), None, "structured arrays are not supported"),
        (np.zeros(1, "M8[s]"), None, 'the dtype "M8[s]" is not supported'),
        (np.array(["1"]), None, "expected tensor<?xi32>, but found tensor<1x!segops.string>"),
        (MATRIX, None, "expected tensor<?xi32>, but found tensor<2x3xi32>"),
        (MATRIX, lambda b: b[:-1], "expected 48 bytes of data, but found 47"),
        (MATRIX, lambda b: b[:30], "the header is truncated"),
        (MATRIX, lambda b: b.replace(b"(2, 3)", b"(2,-3)"), "the header is malformed"),
        (MATRIX, lambda b: b[1:], "not a .npy file"),
    ],
)
def test_bad_npy(echo, tmp_path, array, damage, message):
    path = tmp_path / "x.npy"
    np.save(path, array)
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    done = echo(["tensor<?xi32>"], "--input=@x.npy")
    assert done.returncode == 1
    assert done.stderr.startswith("echo é.mlir:1:1: error: argument #0: ")
    assert message in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text(echo, tmp_path, encoding):
    (tmp_path / "in.txt").write_bytes("é\r\n\na\rlast".encode(encoding))
    flags = ["--input=@in.txt", "--output=@out.txt"]
    done = echo(["tensor<?x!segops.string>"], *flags, encoding=encoding)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out.txt").read_bytes() == "é\n\na\nlast\n".encode()


@pytest.mark.parametrize(
    ("string", "output", "message"),
    [
        (r"a\u0000", "b.npy", "string 0 ends in NUL"),
        (r"a\nb", "b.txt", "string 0 holds a line break"),
        ("a", "missing/b.npy", "No such file or directory"),
        ("a", "/dev/full", "No space left on device"),
    ],
)
def test_no_output_changes_unless_all_are_written(echo, tmp_path, string, output, message):
    (tmp_path / "a.npy").write_text("precious")
    flags = ["--input=1", f'--input=["{string}"]', "--output=@a.npy", f"--output=@{output}"]
    done = echo(["i32", "tensor<?x!segops.string>"], *flags)
    assert done.returncode == 1
    assert message in done.stderr
    assert (tmp_path / "a.npy").read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.npy", "echo é.mlir"]


def test_an_output_keeps_its_link_and_its_permissions(echo, tmp_path):
    (tmp_path / "real.npy").touch(0o600)
    (tmp_path / "link.npy").symlink_to("real.npy")
    assert echo(["i32"], "--input=5", "--output=@link.npy").returncode == 0
    assert (tmp_path / "link.npy").is_symlink()
    assert np.load(tmp_path / "real.npy") == 5
    assert (tmp_path / "real.npy").stat().st_mode & 0o777 == 0o600
