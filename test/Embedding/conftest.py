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


@pytest.fixture
def follow(root, build, prefix, shell, tmp_path):
    """Runs each console block of a page as a reader would, and compares what it prints.

    A line of three dots stands for any lines, and indentation does not count. A block must
    succeed, unless it ends in a tool's diagnostic.
    """
    (tmp_path / ".local").symlink_to(prefix)
    (tmp_path / "build").symlink_to(build)

    def trim(lines):
        return "".join(f"{line.strip()}\n" for line in lines if line.strip())

    def follow(page):
        text = (root / page).read_text().replace("\\\n", "")
        blocks = re.findall(r"```console\n(.*?)```", text, re.DOTALL)
        assert blocks
        for block in map(str.splitlines, blocks):
            script = "\n".join(line[2:] for line in block if line.startswith("$ "))
            shown = trim(line for line in block if not line.startswith("$ "))
            status = 1 if re.search(r":\d+: error: .*\n\Z", shown) else 0
            printed = shell(
                "bash", "-ec", f"exec 2>&1\n{script}", status=status, HOME=str(tmp_path)
            )
            pattern = "(?:.*\n)*?".join(map(re.escape, shown.split("...\n")))
            assert re.fullmatch(pattern, trim(printed.splitlines())), f"{script}\n{printed[-2000:]}"

    return follow
