"""Counts the tokens of a text, and joins them into its lines again.

Usage: words.py TEXT, in UTF-8.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import segops

Array = NDArray[Any]


@segops.jit
def detokenise(vocabulary: Array, tokens: Array, lines: Array, count: int) -> Array:
    joined: Array = segops.unsorted_segment_join(
        segops.gather(vocabulary, tokens), lines, count, " "
    )
    return joined


text = Path(sys.argv[1]).read_text("utf-8-sig").splitlines()
words = np.array([word for line in text for word in line.split()], object)
lines = np.array([n for n, line in enumerate(text) for _ in line.split()], int)
vocabulary, tokens = np.unique(words, return_inverse=True)

bag = segops.sparse_bincount(
    np.arange(len(tokens))[:, None], tokens, [len(tokens)], len(vocabulary)
)
print(f"{bag.sum()} tokens, {len(bag)} distinct")
for token in np.argsort(-bag, kind="stable")[:3]:
    print(vocabulary[token], bag[token])

restored = detokenise(vocabulary, tokens, lines, len(text))
print(f"{sum(a != b for a, b in zip(restored, text, strict=True))} of {len(text)} lines differ")
