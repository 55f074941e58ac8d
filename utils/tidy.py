"""Runs clang-tidy on every C and C++ file of a build.

Most of its time goes on walking MLIR's headers, once per run. So the files that share their flags
are checked as one, and are split up only as far as they do not compile together.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def find_groups(build: Path) -> dict[tuple[str, ...], list[str]]:
    """The project's files, under their folder, target and compiler command."""
    groups = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        folders = Path(entry["file"]).parents
        if ROOT in folders and build not in folders and ROOT / ".venv" not in folders:
            *command, _, output, _, _ = shlex.split(entry["command"])
            target = output.split(".dir/")[0]
            groups[entry["directory"], target, *command].append(entry["file"])
    return groups


def check(tool: str, key: tuple[str, ...], files: list[str]) -> str:
    """What is wrong with the files."""
    folder, _, compiler, *flags = key
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{file}" // NOLINT\n' for file in files)
        joined.flush()
        source, half = joined.name if files[1:] else files[0], len(files) // 2
        syntax = [compiler, *flags, "-fsyntax-only", "-w", "-Wfatal-errors", source]
        if half and subprocess.run(syntax, cwd=folder, capture_output=True).returncode:
            return check(tool, key, files[:half]) + check(tool, key, files[half:])
        ours = re.escape(str(ROOT)) + "/(examples|include|lib|python|test|tools)/"
        options = ["--quiet", f"--config-file={ROOT}/.clang-tidy", f"--header-filter=^{ours}"]
        done = subprocess.run(
            [tool, *options, source, "--", *flags], cwd=folder, capture_output=True, text=True
        )
    return done.stdout + done.stderr if done.returncode else ""


def main() -> None:
    tool, build = sys.argv[1:]
    groups = sorted(find_groups(Path(build).resolve()).items(), key=lambda group: -len(group[1]))
    if not groups:
        sys.exit(f"{build} compiles nothing of {ROOT}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        findings = "".join(pool.map(lambda group: check(tool, *group), groups))
    sys.exit(findings or None)


if __name__ == "__main__":
    main()
