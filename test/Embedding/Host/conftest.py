import pytest

from support.host import Toolchain


@pytest.fixture(scope="session")
def tools(runner):
    return Toolchain(runner.parents[1])
