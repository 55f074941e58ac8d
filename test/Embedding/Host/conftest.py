import pytest

from host import Toolchain


@pytest.fixture(scope="session")
def tools(runner):
    return Toolchain(runner.parents[1])
