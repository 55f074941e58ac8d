"""A two-layer graph attention network that labels papers by topic.

Usage: gat.py EDGES.npy WORDS.npy LABELS.npy [EPOCHS], with the files of gcn.py. As for Cora, it
trains on the first 140 papers, keeps the epoch that does best on the next 500, and tests on the
last 1,000.
"""

import statistics
import sys
import time

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, dropout, elu, leaky_relu

import segops

HEADS, HIDDEN, DROPOUT = 8, 8, 0.6
TRAINING, VALIDATION, TESTING = slice(140), slice(140, 640), slice(-1000, None)


def make_parameter(*shape: int) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.nn.init.xavier_uniform_(torch.empty(shape)))


class Attention(torch.nn.Module):
    def __init__(self, heads: int, width: int) -> None:
        super().__init__()
        self.outgoing, self.incoming = make_parameter(heads, width), make_parameter(heads, width)
        self.bias = torch.nn.Parameter(torch.zeros(heads * width))

    @segops.jit
    def forward(self, x: Tensor, sources: Tensor, targets: Tensor, kept: Tensor) -> Tensor:
        """One function each way, and neither stores a message for every edge."""
        count = x.shape[0]
        x = x.view(count, *self.outgoing.shape)
        scores = (x * self.outgoing).sum(-1)[sources] + (x * self.incoming).sum(-1)[targets]
        shares = segops.unsorted_segment_softmax(leaky_relu(scores, 0.2), targets, count) * kept
        pooled = segops.unsorted_segment_sum(x[sources] * shares[:, :, None], targets, count)
        return pooled.flatten(1) + self.bias


@segops.jit
def embed(table: Tensor, words: Tensor, weights: Tensor, papers: Tensor, count: int) -> Tensor:
    return segops.unsorted_segment_sum(table[words] * weights[:, None], papers, count)


edges, pairs, labels = (torch.from_numpy(np.load(path)).long() for path in sys.argv[1:4])
count, topics = len(labels), int(labels.max()) + 1
sources, targets = torch.cat([edges, torch.arange(count).expand(2, -1)], 1)
papers, words = pairs.T.contiguous()
frequencies = 1 / papers.bincount()[papers]

torch.manual_seed(0)
table, mixer = (
    make_parameter(int(words.max()) + 1, HEADS * HIDDEN),
    make_parameter(HEADS * HIDDEN, topics),
)
first, second = Attention(HEADS, HIDDEN), Attention(1, topics)
parameters = [table, mixer, *first.parameters(), *second.parameters()]
optimiser = torch.optim.Adam(parameters, lr=0.005, weight_decay=5e-4)


def predict(is_training: bool) -> Tensor:
    def drop(x: Tensor) -> Tensor:
        return dropout(x, DROPOUT, is_training)

    x = embed(table, words, drop(frequencies), papers, count)
    x = elu(first(x, sources, targets, drop(torch.ones(len(sources), HEADS))))
    return second(drop(x) @ mixer, sources, targets, drop(torch.ones(len(sources), 1)))


seconds, outcomes = [], []
for _ in range(int(sys.argv[4]) if len(sys.argv) > 4 else 500):
    start = time.perf_counter()
    optimiser.zero_grad()
    cross_entropy(predict(True)[TRAINING], labels[TRAINING]).backward()
    optimiser.step()
    seconds.append(time.perf_counter() - start)
    with torch.no_grad():
        scores = predict(False)
    accuracy = (scores.argmax(1) == labels)[TESTING].float().mean()
    outcomes.append((float(cross_entropy(scores[VALIDATION], labels[VALIDATION])), float(accuracy)))
print(f"{min(outcomes)[1]:.1%} right, {statistics.median(seconds) * 1e3:.2f} ms an epoch")
