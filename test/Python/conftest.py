import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """One for all workers, and never the user's own."""
    os.environ["SEGOPS_CACHE_DIR"] = str(tmp_path_factory.getbasetemp().parent / "segops-cache")


@pytest.fixture
def draw(rng):
    """Tensors between 0.5 and 2 that need gradients."""
    import torch

    return lambda *shape: torch.tensor(rng.uniform(0.5, 2, shape), requires_grad=True)


@pytest.fixture
def python(tmp_path):
    """Runs code in a process of its own, and returns what it prints."""

    def python(code, **variables):
        done = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(code)],
            cwd=tmp_path,
            env=os.environ | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return python
