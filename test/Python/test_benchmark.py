import json
import re
import subprocess
import sys

import numpy as np
import pytest

from cases.workloads import WORKLOADS
from peers import base, worker
from reporting import pages, report
from support import inputs
from timing import turns


@pytest.fixture
def bench(root):
    command = [sys.executable, root / "benchmarks/run.py"]
    return lambda *x: subprocess.run([*command, *x], capture_output=True, text=True, check=False)


def test_the_benchmark_runs_every_peer(bench):
    done = bench("--workloads", "--runs=1", "sqrt_n/small")
    assert done.returncode == 0, done.stderr
    # Only the data frames have no form of it.
    peers = " | ".join(each for each in worker.PEERS if each != "data frames")
    assert f"| workload | segops | {peers} | floor | speed-up |" in done.stdout
    for columns in len(worker.PEERS) + 2, 4:
        assert re.search(
            rf"^\| sqrt_n/small( \| [\d.]+){{{columns}}} \|$", done.stdout, re.MULTILINE
        )
    assert "another answer" not in done.stderr


def test_figures_of_another_machine_are_not_published(bench, tmp_path):
    (tmp_path / "sweep.json").write_text(json.dumps({"machine": "another", "results": {"a": []}}))
    done = bench("--publish", "--workloads", "--out", tmp_path)
    assert done.returncode == 1
    assert "no figures of --sweep, --reductions" in done.stderr


def test_publishing_replaces_blocks_and_refuses_unknown_ones(tmp_path):
    (tmp_path / "docs/images").mkdir(parents=True)
    readme, page = (tmp_path / each for each in pages.PAGES)
    readme.write_text("It is <!--bench a.mean-->1<!--/--> times as fast.\n")
    page.write_text("<!--bench a-->\nold\n<!--/-->\n")
    with pytest.raises(LookupError, match="ask for a,"):
        pages.publish({"a.mean": "2"}, tmp_path)
    assert "-->1<!--" in readme.read_text()
    pages.publish({"a.mean": "2", "a": "| new |\n", "a.svg": "<svg/>"}, tmp_path)
    assert readme.read_text() == "It is <!--bench a.mean-->2<!--/--> times as fast.\n"
    assert page.read_text() == "<!--bench a-->\n\n| new |\n\n<!--/-->\n"
    assert (tmp_path / "docs/images/a.svg").read_text() == "<svg/>"


def test_a_headline_is_the_median_of_the_means_of_each_run():
    speedups = {"a": [1, 4, 1], "b": [1, 2, 8], "c": [1, 8, 1]}
    results = {row: [{"speed-up": each} for each in runs] for row, runs in speedups.items()}
    assert report.summarise("all", results, "speed-up") == {
        "all.mean": "2.00 (1.00 to 4.00)",
        "all.median": "1.00 (1.00 to 4.00)",
    }


def test_only_hopeless_peers_and_failed_ways_lose_their_turns(monkeypatch):
    monkeypatch.setattr(turns, "MOST_SPINNING_SECONDS", 0)
    times, taken = {"ours": [100], "quick": [1], "near": [3], "slow": [5], "failed": []}, []
    ways = {way: lambda way=way: (taken.append(way), times[way])[1] for way in times}
    found = turns.take_turns(ways, peers=["quick", "near", "slow"])
    assert found == {"ours": 100, "quick": 1, "near": 3, "slow": 5}
    assert taken == [*times, *["ours", "quick", "near"] * (turns.ROUNDS - 1)]


def test_a_wrong_answer_is_not_timed():
    right = np.arange(8, dtype=np.float32)
    assert base.is_right([right + 1e-6], [right])
    assert not base.is_right([right[::-1]], [right])
    assert not base.is_right([np.arange(3)], [np.array([0, 1, 3])])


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
    assert all(base.is_right(peer.flatten(call, each), expected) for each in found)


def test_the_floor_of_a_scatter_writes_only_as_much_as_its_updates(rng):
    call, floor = inputs.scatter_min(rng, 10, 1000, (4,), "uniform", "f4"), worker.Floor(False)
    floor.result_bytes = call.operands[0].nbytes
    operands = floor.upload_operands(call)
    run = worker.bind(floor, floor.forms(call)[0], call, operands)
    run()
    run()
    assert operands[0][0][-1].tolist() == [0] * call.operands[2].nbytes
