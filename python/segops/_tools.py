"""The commands that the package puts on the path."""

import os
import signal
import sys
from pathlib import Path


def _run(name: str) -> None:
    # Python ignores these, and a program that it starts would go on doing so.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).with_name(name), [name, *sys.argv[1:]])


def compile() -> None:
    _run("segops-compile")


def opt() -> None:
    _run("segops-opt")


def run() -> None:
    _run("segops-run")
