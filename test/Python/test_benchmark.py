import re
import subprocess
import sys

import numpy as np

import peers


def test_the_benchmark_runs_every_peer(root):
    command = [sys.executable, root / "benchmarks/run.py", "sqrt_n/small"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert re.search(r"^\| sqrt_n/small( \| [\d.x]+){7} \|$", done.stdout, re.MULTILINE)
    assert "another answer" not in done.stderr


def test_a_wrong_answer_is_not_timed():
    right = np.arange(8, dtype=np.float32)
    assert peers.is_right([right + 1e-6], [right])
    assert not peers.is_right([right[::-1]], [right])
    assert not peers.is_right([np.arange(3)], [np.array([0, 1, 3])])
