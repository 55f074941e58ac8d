"""What `./dev wheel` relies on, checked on the wheel of the ordinary build."""

import importlib.metadata
import platform
import re
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(
    platform.libc_ver() != ("glibc", "2.36") or not Path("/etc/debian_version").exists(),
    reason="wheels for others are built on Debian 12",
)


@pytest.fixture
def files():
    return [Path(file.locate()) for file in importlib.metadata.files("segops-mlir")]


def test_the_binaries_need_no_glibc_after_2_34(files):
    names = re.compile(r"_native.*\.so|libsegops\w*\.so.*|segops-\w+")
    binaries = [f for f in files if f.parent.name == "segops" and names.fullmatch(f.name)]
    assert len(binaries) == 7
    symbols = subprocess.check_output(["readelf", "--dyn-syms", "--wide", *binaries], text=True)
    needed = re.findall(r"(\w+)@GLIBC_2\.(\d+)", symbols)
    assert needed
    assert [name for name, minor in needed if int(minor) > 34] == []


def test_the_notices_are_inside(files):
    text = "".join(file.read_text() for file in files if "licenses" in file.parts[-3:])
    for words in [
        "LLVM Exceptions to the Apache 2.0 License",
        "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION",
        "GCC RUNTIME LIBRARY EXCEPTION",
        "Wenzel Jakob",
    ]:
        assert words in text
