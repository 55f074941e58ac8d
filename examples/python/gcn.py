"""A two-layer graph convolution that labels papers by topic, timed beside plain PyTorch.

Usage: gcn.py EDGES.npy WORDS.npy LABELS.npy. EDGES has a row of sources and one of targets; WORDS
has a row (paper, word) for each word of a paper. As for Cora, it trains on the first 140 papers,
and tests on the last 1,000.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, dropout

import segops

HIDDEN, EPOCHS = 16, 200
TRAINING, TESTING = slice(140), slice(-1000, None)


class Matrix(NamedTuple):
    """A sparse matrix, in the order of `multiply`'s arguments."""

    columns: Tensor
    weights: Tensor
    rows: Tensor
    height: int


@segops.jit
def multiply(dense: Tensor, columns: Tensor, weights: Tensor, rows: Tensor, height: int) -> Tensor:
    return segops.unsorted_segment_sum(
        segops.gather(dense, columns) * weights[:, None], rows, height
    )


def multiply_plainly(
    dense: Tensor, columns: Tensor, weights: Tensor, rows: Tensor, height: int
) -> Tensor:
    products = dense.index_select(0, columns) * weights[:, None]
    return dense.new_zeros(height, dense.shape[1]).index_add_(0, rows, products)


def train(times: Callable[..., Tensor], graph: Matrix, words: Matrix, labels: Tensor) -> str:
    torch.manual_seed(0)
    shapes = (int(words.columns.max()) + 1, HIDDEN), (HIDDEN, int(labels.max()) + 1)
    first, second = (torch.nn.init.xavier_uniform_(torch.empty(s)).requires_grad_() for s in shapes)
    groups = [{"params": [x], "weight_decay": decay} for x, decay in ((first, 5e-4), (second, 0))]
    optimiser = torch.optim.Adam(groups, lr=0.01)

    def predict(is_training: bool) -> Tensor:
        some = words._replace(weights=dropout(words.weights, 0.5, is_training))
        hidden = times(times(first, *some), *graph).relu()
        return times(dropout(hidden, 0.5, is_training) @ second, *graph)

    seconds = []
    for _ in range(EPOCHS):
        start = time.perf_counter()
        optimiser.zero_grad()
        cross_entropy(predict(True)[TRAINING], labels[TRAINING]).backward()
        optimiser.step()
        seconds.append(time.perf_counter() - start)
    accuracy = (predict(False).argmax(1) == labels)[TESTING].float().mean()
    return f"{accuracy:.1%} right, {statistics.median(seconds) * 1e3:.2f} ms an epoch"


edges, pairs, labels = (torch.from_numpy(np.load(path)).long() for path in sys.argv[1:])
count = len(labels)
sources, targets = torch.cat([edges, torch.arange(count).expand(2, -1)], 1)
scales = segops.unsorted_segment_sum(torch.ones(len(targets)), targets, count).rsqrt()
graph = Matrix(sources, scales[sources] * scales[targets], targets, count)
papers, used = pairs.T.contiguous()
words = Matrix(used, 1 / papers.bincount()[papers], papers, count)

print("segops: ", train(multiply, graph, words, labels))
print("PyTorch:", train(multiply_plainly, graph, words, labels))
