import os
import re
import shutil
import subprocess

import pytest


@pytest.fixture(scope="session")
def build(runner):
    return runner.parents[1]


@pytest.fixture(scope="session")
def setting(build):
    cache = (build / "CMakeCache.txt").read_text()
    return lambda name: re.search(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[1]


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    """An installed copy, which has been moved since, to a path with a space."""
    folder = tmp_path_factory.mktemp("installed")
    command = ["cmake", "--install", build, "--prefix", folder / "first"]
    subprocess.run(command, check=True, capture_output=True)
    yield (folder / "first").rename(folder / "its home")
    shutil.rmtree(folder)


@pytest.fixture
def shell(root, prefix, setting, tmp_path):
    """Runs a command in a folder with a copy of the examples, and the installed tools at hand."""
    shutil.copytree(root / "examples", tmp_path / "examples")
    path = [f"{prefix}/bin", f"{setting('MLIR_DIR')}/../../../bin", os.environ["PATH"]]

    def shell(*command, status=0, stdin=None, **variables):
        environment = os.environ | {"PATH": os.pathsep.join(path)} | variables
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, input=stdin, capture_output=True, timeout=600
        )
        text = (done.stdout + done.stderr).decode()
        assert done.returncode == status, text
        return text

    return shell
