"""What ./dev does on systems that are not Debian, whose commands are stand-ins here."""

import shutil
import subprocess

import pytest

LLVM = 'case $1 in --version) echo VERSION;; --bindir) echo "$PATH";; *) echo "$PATH/llvm";; esac'
FEDORA = {"llvm-config": LLVM.replace("VERSION", "22.1.0"), "clang++": "", "ld.lld": "", "c++": ""}
# Its apt knows no LLVM 22.
UBUNTU = {"dpkg-query": "exit 1", "apt-get": '[ "$1" = update ]', "sudo": '"$@"'}


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ({"uname": "echo Darwin"}, "segops needs Linux, and this is Darwin"),
        (UBUNTU, "Ubuntu: add the repository for LLVM 22"),
        (FEDORA | {"llvm-config": LLVM.replace("VERSION", "19.1.7")}, "found no LLVM 22"),
        (FEDORA, "ninja is missing"),
        (FEDORA | {"ninja": "", "cmake": 'echo "$@"; exit 1'}, "-DCMAKE_CXX_COMPILER=BIN/clang++ "),
    ],
)
def test_it_finds_llvm_or_says_what_to_install(root, tmp_path, commands, message):
    folder = tmp_path / "bin"
    for name in "llvm", "mlir":
        (folder / name).mkdir(parents=True)
    (folder / "mlir/MLIRConfig.cmake").touch()
    for name in {"dirname", "grep", "uname"} - commands.keys():
        (folder / name).symlink_to(shutil.which(name))
    # The Python environment is up to date, to judge by this `cmp`.
    for name, script in (commands | {"cmp": ""}).items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    command = [shutil.which("bash"), shutil.copy(root / "dev", tmp_path), "build"]
    done = subprocess.run(command, env={"PATH": str(folder)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert message.replace("BIN", str(folder)) in done.stdout + done.stderr
