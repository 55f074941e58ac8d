import re
import subprocess
import sys

import numpy as np
import pytest

import inputs
import peers
import worker
from workloads import WORKLOADS


def test_the_benchmark_runs_every_peer(root):
    command = [sys.executable, root / "benchmarks/run.py", "sqrt_n/small"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    # Only the data frames have no form of it.
    cell = r" \| [\d.x]+"
    assert re.search(
        rf"^\| sqrt_n/small({cell}){{7}} \| -({cell}){{2}} \|$", done.stdout, re.MULTILINE
    )
    assert re.search(rf"^\| sqrt_n/small({cell}){{4}} \|$", done.stdout, re.MULTILINE)
    assert "another answer" not in done.stderr


def test_a_wrong_answer_is_not_timed():
    right = np.arange(8, dtype=np.float32)
    assert peers.is_right([right + 1e-6], [right])
    assert not peers.is_right([right[::-1]], [right])
    assert not peers.is_right([np.arange(3)], [np.array([0, 1, 3])])


@pytest.mark.parametrize(
    "name",
    ["scatter_min/wide", "bincount/batched", "split/columns", "join/unsorted", "fused/graph"],
)
def test_every_form_of_numba_and_the_data_frames_is_right(rng, name):
    call, own = WORKLOADS[name](rng, 0.001), worker.Segops(False)
    peer = worker.PEERS["data frames" if "join" in name else "Numba"](False)
    expected = own.flatten(call, own.forms(call)[0](*own.upload_operands(call)))
    found = [form(*peer.upload_operands(call)) for form in peer.forms(call)]
    assert found
    assert all(peers.is_right(peer.flatten(call, each), expected) for each in found)


def test_the_floor_of_a_scatter_writes_only_as_much_as_its_updates(rng, monkeypatch):
    call, floor = inputs.scatter_min(rng, 10, 1000, (4,), "uniform", "f4"), worker.Floor(False)
    floor.result_bytes = call.operands[0].nbytes
    monkeypatch.setattr(worker, "_peer", floor, raising=False)
    operands = floor.upload_operands(call)
    run = worker._bind(floor.forms(call)[0], call, operands)
    run()
    run()
    assert operands[0][0][-1].tolist() == [0] * call.operands[2].nbytes
