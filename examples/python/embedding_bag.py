"""Pools each document's word vectors, weighted by rarity, and finds the most alike.

Usage: embedding_bag.py WORDS.npy, where each row is a document and one of its words.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import segops

Array = NDArray[Any]


@segops.jit
def pool(table: Array, words: Array, weights: Array, documents: Array, count: int) -> Array:
    """One kernel: the gathered rows are never stored."""
    rows = segops.gather(table, words) * weights[:, None]
    bags: Array = segops.unsorted_segment_sqrt_n(rows, documents, count)
    return bags


documents, words = np.load(sys.argv[1]).T
table = np.random.default_rng(0).standard_normal((words.max() + 1, 64), np.float32)
uses = segops.unsorted_segment_sum(np.ones(len(words), np.float32), words, len(table))
bags = pool(table, words, segops.gather(uses, words) ** -0.5, documents, int(documents.max()) + 1)

print(f"{len(bags)} documents; the commonest word is in {uses.max():.0f}; unused: {sum(uses == 0)}")
likeness = bags[1:] @ bags[0] / np.maximum(np.linalg.norm(bags[1:], axis=1), 1e-9)
print(f"Most like document 0: {likeness.argmax() + 1}")
