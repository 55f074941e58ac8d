import os
import re
import shlex

import pytest


@pytest.fixture(scope="session")
def target():
    """SEGOPS_GPU=cuda runs these tests on a real device."""
    return os.environ.get("SEGOPS_GPU", "cuda-emulated")


@pytest.fixture
def on_gpu(target, rng):
    """The flags of a run, each time with another order of emulated threads."""
    return lambda: [f"--target={target}", f"--emulated-order={rng.integers(2**31)}"]


@pytest.fixture
def run_on_gpu(on_gpu):
    """Runs a `Staged`; under SEGOPS_SANITIZER, a command of compute-sanitizer's, if that is set."""
    sanitizer = shlex.split(os.environ.get("SEGOPS_SANITIZER", ""))

    def run_on_gpu(staged, *flags):
        run = staged.run(*on_gpu(), *flags, wrapper=sanitizer)
        # Its exit status would not do: that is the program's own, if the program fails.
        if sanitizer:
            counts = re.findall(r"^=+ (?:ERROR|RACECHECK) SUMMARY: (\d+)", run.stdout, re.MULTILINE)
            assert set(counts) == {"0"}, run.stdout + run.stderr
        return run

    return run_on_gpu
