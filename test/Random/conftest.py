import pytest

from support.harness import Staged

# The flags of each lowering. Only the first is tuned for the CPU.
PATHS = {"tuned": (), "portable": ("--lowering=portable",), "gpu": ("--target=cuda-emulated",)}


@pytest.fixture(params=PATHS)
def path(request):
    return PATHS[request.param]


@pytest.fixture
def attempt(runner, tmp_path):
    """Runs a call or a program with some flags."""
    return lambda call, *flags: Staged(runner, call, tmp_path).run("--trace", *flags)


@pytest.fixture
def run(attempt):
    """Likewise, and expects it to succeed and to free its memory."""

    def run(call, *flags):
        outcome = attempt(call, *flags)
        assert outcome.status == 0, outcome.stderr
        assert " 0 blocks not released" in outcome.stderr
        return outcome

    return run
