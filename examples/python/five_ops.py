"""Each of the five ops, and a function compiled from MLIR."""

from pathlib import Path

import numpy as np

import segops

words, sentences = ["to", "be", "or", "not"], [0, 0, 1, 1]
print(segops.unsorted_segment_join(words, sentences, 2, separator=" "))

vectors = np.array([[3, 0], [1, 1], [1, 1], [1, 1], [1, 1]], np.float32)
print(segops.unsorted_segment_sqrt_n(vectors, [0, 1, 1, 1, 1], 2).tolist())

cheapest = np.full(3, 9)
segops.scatter_min(cheapest, [2, 0, 2], [7, 4, 5])
print(cheapest.tolist())

indices, tokens, shape = [[0, 0], [0, 1], [1, 3]], [2, 2, 0], [2, 4]
print(segops.sparse_bincount(indices, tokens, shape, 3).tolist())
print([half.tolist() for half in segops.sparse_split(-1, indices, tokens, shape, 2)[1]])

module = segops.compile((Path(__file__).parents[1] / "pool.mlir").read_text())
print(module.main([[1, 2], [3, 4]], [1, 0], 2).tolist())
