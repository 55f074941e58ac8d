"""The script of `./dev bundle`, with a stand-in for compute-sanitizer."""

import os
import shutil
import subprocess
import sys

import pytest

# As the real one does, it passes on the status of a program that fails.
SANITIZER = """#!/bin/bash
[[ $1 != --tool ]] || shift 2
"$@"
status=$?
printf '%s' "$REPORT"
exit $status
"""
OUT_OF_BOUNDS = """========= Invalid __global__ read of size 4 bytes
=========     Address 0x7f0000000400 is out of bounds
========= ERROR SUMMARY: 1 error
"""


@pytest.fixture
def sanitize(root, runner, tmp_path):
    shutil.copy(root / "utils/bundle/run", tmp_path)
    for name in "pyproject.toml", "test", "utils":
        (tmp_path / name).symlink_to(root / name)
    (tmp_path / "site/segops").mkdir(parents=True)
    (tmp_path / "site/segops/segops-run").symlink_to(runner)
    (tmp_path / "compute-sanitizer").write_text(SANITIZER)
    (tmp_path / "compute-sanitizer").chmod(0o755)

    def sanitize(tests, report):
        variables = {
            "PATH": f"{tmp_path}:{os.environ['PATH']}",
            "PYTHON": sys.executable,
            "PYTEST_ADDOPTS": f"-k '{tests}'",
            "REPORT": report,
        }
        command = [
            tmp_path / "run",
            "--emulated",
            "--out",
            tmp_path / "out",
            "sanitize",
            "memcheck",
        ]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, check=False)
        logs = [(tmp_path / f"out/{name}.log").read_text() for name in ("summary", "sanitize")]
        return done.returncode, *logs

    return sanitize


def test_a_clean_report_passes(sanitize):
    status, summary, log = sanitize("bad_item and global", "========= ERROR SUMMARY: 0 errors\n")
    assert (status, summary.split(",")[0]) == (0, "sanitize passed"), log


@pytest.mark.parametrize(
    ("tests", "report"),
    [
        ("bad_item and global", OUT_OF_BOUNDS),
        ("test_split and partition", OUT_OF_BOUNDS),
        ("bad_item and global", ""),
    ],
    ids=["of a failing program", "of a passing program", "missing"],
)
def test_any_other_report_fails(sanitize, tests, report):
    status, summary, log = sanitize(tests, report)
    assert (status, summary.split(",")[0]) == (1, "sanitize FAILED")
    assert "1 failed" in log
    assert ("out of bounds" in log) == bool(report)
