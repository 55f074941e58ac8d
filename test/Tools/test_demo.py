"""The program of `./dev demo`."""

import re
import subprocess
import sys

import pytest

TEXT = "to be or not to be\n\nthat  is the question\nto café to\n"


@pytest.fixture
def script(root, runner):
    def script(path, *arguments):
        command = [sys.executable, root / path, "--runner", runner, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return script


@pytest.mark.parametrize(
    "data", [TEXT.encode(), TEXT.rstrip().replace("\n", "\r\n").encode("utf-16")]
)
def test_demo(script, tmp_path, data):
    (tmp_path / "a text.txt").write_bytes(data)
    output = script("examples/text/demo.py", tmp_path / "a text.txt").stdout
    assert "4 lines, 13 words, 9 distinct" in output
    assert "hold 6 and 7 words" in output
    table = re.findall(r"^  (\S+) +(\d+)  (\d+)$", output, re.MULTILINE)
    assert table[:2] == [("to", "4", "1"), ("be", "2", "1")]
    assert ("café", "1", "4") in table
    assert "4: to café to" in output
    assert "Restored 3 of 4 lines" in output
    assert len(re.findall(r"\d ms$", output, re.MULTILINE)) == 5


def test_demo_on_an_empty_text(script, tmp_path):
    (tmp_path / "empty.txt").touch()
    done = script("examples/text/demo.py", tmp_path / "empty.txt")
    assert done.returncode == 0, done.stderr
    assert "0 lines, 0 words, 0 distinct" in done.stdout


def test_demo_on_a_missing_text(script, tmp_path):
    done = script("examples/text/demo.py", tmp_path / "none.txt")
    assert (done.returncode, done.stderr.split(": ")[-1]) == (1, "No such file or directory\n")
