"""Imported functions give TensorFlow's results and errors on generated inputs, or are refused.

SEGOPS_EXAMPLES says how many inputs each test draws, and SEGOPS_SEED which.
"""

import os
import re

import pytest

from import_cases import FUNCTIONS, OPS
from import_support import ROUNDS, compare

PROGRAMS = max(1, int(os.environ.get("SEGOPS_EXAMPLES", 25)) // ROUNDS)
CASES = OPS | FUNCTIONS

# Where only one of the two raises: its message, and the cases that may see it. The manual lists
# all of these.
DIFFERENCES = {
    # Types and attributes that segops lacks.
    "not supported for 'complex": "Exp|Log|Reciprocal|sqrt|Sqrt|Sigmoid|Square|Tanh|NoNan|Pow|"
    "^(Sum|Prod|Mean)",
    "not supported for 'u?i": "^(Pow|Mean|SegmentMean)",
    "only for numbers": "^(Add|ZerosLike|(Less|Greater).*)$",
    "scatter_add.*but got 'tensor<.*complex": "Scatter.*Add",
    "booleans or real numbers": "Where",
    "only for vectors of integers": "Unique",
    "must be scalars.* of i32 or i64": "Range",
    "only along dimension 0": "GatherV2",
    "strides must be positive": "StridedSlice",
    "must be one coordinate": "ResourceScatterNd|Variable.scatter_nd",
    "rank of its result is not known": "Squeeze",
    "do not broadcast": "^(Not)?Equal",
    # Mistakes that TensorFlow overlooks.
    r"is not in \[|has no rows|is not below num_segments": "Gather|Segment|segment",
    r"dimension \d of updates is": "ResourceScatter|scatter_min",
    "outside the shape": "SparseReshape",
    "is negative": "DenseBincount",
    "its weights must be": "RaggedBincount",
    # Empty tensors that TensorFlow refuses.
    "specified for empty output": "Scatter|scatter_nd",
    "allocate 0 batches|dimension cannot be 0|at least 2 elements": "CountSparse|sparse.bincount",
    "must have rank 1": "safe_embedding_lookup_sparse/ragged",
}


@pytest.mark.parametrize("name", CASES)
def test_agrees_with_tensorflow(name, rng):
    allowed = "|".join(["$^", *(key for key, at in DIFFERENCES.items() if re.search(at, name))])
    seed, compared = int(rng.integers(2**32)), 0
    # A program does not count if TensorFlow lacks its type, or if none of its inputs is valid.
    for program in range(50 * PROGRAMS):
        compared += compare(CASES[name], seed, program, allowed) > 0
        if compared == PROGRAMS:
            break
    assert compared == PROGRAMS


def test_every_op_has_a_case(root):
    sources = "".join(each.read_text() for each in (root / "lib/Frontend/TensorFlow").glob("*.cpp"))
    assert set(re.findall(r'\{"([A-Z]\w+)",\s+(?:import\w+|nullptr|\d)', sources)) == set(OPS)
