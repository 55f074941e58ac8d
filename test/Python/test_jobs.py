"""The examples that do whole jobs."""

import runpy
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def example(root, tmp_path, monkeypatch, capsys):
    def example(name, data):
        path = Path(tmp_path, "input.npy")
        path.write_text(data) if isinstance(data, str) else np.save(path, data)
        monkeypatch.setattr("sys.argv", [name, str(path)])
        runpy.run_path(root / "examples/python" / name)
        return capsys.readouterr().out.splitlines()

    return example


def test_embedding_bag(example):
    words = [[0, 0], [0, 1], [1, 3], [1, 0], [3, 0], [3, 1]]
    assert example("embedding_bag.py", words) == [
        "4 documents; the commonest word is in 3; unused: 1",
        "Most like document 0: 3",
    ]


def test_graph(example):
    edges = [[0, 1, 2, 0, 6, 7], [1, 2, 3, 2, 5, 3]]
    assert example("graph.py", edges) == [
        "From node 0: 4 nodes, within 2 hops, 4 hops in all",
        "3 components, the largest of 5 nodes",
    ]


def test_routes(example):
    """The way through the hub 1 has fewer edges than that through 2 and 3, but is longer."""
    edges = [[0, 0, 1, 1, 1, 1, 2, 3, 4, 8], [1, 2, 4, 5, 6, 7, 3, 4, 9, 0]]
    assert example("routes.py", edges) == [
        "9 nodes reached; the farthest is 4.693 away",
        "0 -> 2 -> 3 -> 4 -> 9",
    ]


def test_words(example):
    found = example("words.py", "to be or not to be\n\nto  go\n")
    assert found == ["8 tokens, 5 distinct", "to 3", "be 2", "go 1", "1 of 3 lines differ"]
