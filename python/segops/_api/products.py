"""The product with a matrix for each segment. `torch.compile` traces this file."""

from segops._api.annotations import ArrayLike, ArrayT, Literal
from segops._api.dispatch import apply
from segops._api.grouping import Segments
from segops._ops.products import MATMUL


def segment_matmul(
    data: ArrayT | Literal,
    matrices: ArrayLike,
    segment_ids: ArrayLike | Segments,
    *,
    name: str | None = None,
) -> ArrayT:
    """Multiplies each row by the matrix of its segment: `data[i] @ matrices[segment_ids[i]]`.

    Args:
        data: Floats, in the shape [rows, k].
        matrices: Of the same type, in the shape [segments, k, n].
        segment_ids: The segment of each row, or a `Segments`. A negative id gives a row of zeros.
        name: What TensorFlow calls the op in a graph.

    >>> segops.segment_matmul([[1, 2], [3, 4], [5, 6]], [[[1], [0]], [[0], [10]]], [1, 0, -1])
    array([[20.],
           [ 3.],
           [ 0.]])
    """
    if not isinstance(segment_ids, Segments):
        op, groups = MATMUL.by_ids, (segment_ids,)
    else:
        op = MATMUL.by_order if len(segment_ids._arrays) > 1 else MATMUL.by_offsets
        groups = segment_ids._arrays
    result: ArrayT = apply(op, (), data, matrices, *groups, name=name)[0]
    return result
