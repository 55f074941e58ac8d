import os
import shlex

import pytest


@pytest.fixture(scope="session")
def target():
    """SEGOPS_GPU=cuda runs these tests on a real device."""
    return os.environ.get("SEGOPS_GPU", "cuda-emulated")


@pytest.fixture(scope="session")
def wrapper():
    """SEGOPS_WRAPPER is a command, such as compute-sanitizer, to run the device's side under."""
    return shlex.split(os.environ.get("SEGOPS_WRAPPER", ""))


@pytest.fixture
def on_gpu(target, rng):
    """The flags of a run, each time with another order of emulated threads."""
    return lambda: [f"--target={target}", f"--emulated-order={rng.integers(2**31)}"]
