"""The gather and the scatters as functions. `torch.compile` traces this file."""

from segops._api.annotations import ArrayLike, ArrayT, Literal
from segops._api.dispatch import apply
from segops._core.call import to_index
from segops._ops import indexing
from segops._ops.record import OpDef


def gather(
    params: ArrayT | Literal, indices: ArrayLike, *, axis: int = 0, name: str | None = None
) -> ArrayT:
    """The rows `params[indices]`.

    Args:
        params: Numbers or strings.
        indices: Integers in any shape. A negative one is an error, like one that is too large.
        axis: The dimension of `params` that they index, and whose place they take in the result.
        name: What TensorFlow calls the op in a graph.

    >>> segops.gather([[1, 2], [3, 4]], [1, 1, 0], axis=1)
    array([[2, 2, 1],
           [4, 4, 3]])
    """
    options = () if type(axis) is int and axis == 0 else (("axis", to_index(axis, "axis")),)
    rows: ArrayT = apply(indexing.GATHER, options, params, indices, name=name)[0]
    return rows


def _scatter(
    op: OpDef,
    ref: ArrayT,
    indices: ArrayLike,
    updates: ArrayLike,
    use_locking: bool,
    name: str | None,
) -> ArrayT:
    options = (("use_locking", True),) if use_locking else ()
    updated: ArrayT = apply(op, options, ref, indices, updates, name=name)[0]
    return updated


def scatter_min(
    ref: ArrayT,
    indices: ArrayLike,
    updates: ArrayLike,
    use_locking: bool = False,
    name: str | None = None,
) -> ArrayT:
    """Lowers the rows `ref[indices]` to `updates` where those are less. A NaN update is skipped.

    Args:
        ref: What is updated in place, and returned. On an error it is as it was.
        indices: Its rows, in any shape. They may repeat, but not be negative.
        updates: In the shape of `ref[indices]`, or one number.
        use_locking: Whether calls that update one array are serialised.
        name: What TensorFlow calls the op in a graph.

    >>> segops.scatter_min(np.array([5, 5, 5]), [1, 1], [7, 1])
    array([5, 1, 5])
    """
    return _scatter(indexing.SCATTER_MIN, ref, indices, updates, use_locking, name)


def scatter_max(
    ref: ArrayT,
    indices: ArrayLike,
    updates: ArrayLike,
    use_locking: bool = False,
    name: str | None = None,
) -> ArrayT:
    """Raises the rows `ref[indices]` to `updates` where those are more. A NaN update is skipped.

    Args:
        ref: What is updated in place, and returned. On an error it is as it was.
        indices: Its rows, in any shape. They may repeat, but not be negative.
        updates: In the shape of `ref[indices]`, or one number.
        use_locking: Whether calls that update one array are serialised.
        name: What TensorFlow calls the op in a graph.

    >>> segops.scatter_max(np.array([5, 5, 5]), [1, 1], [7, 1])
    array([5, 7, 5])
    """
    return _scatter(indexing.SCATTER_MAX, ref, indices, updates, use_locking, name)


def scatter_add(
    ref: ArrayT,
    indices: ArrayLike,
    updates: ArrayLike,
    use_locking: bool = False,
    name: str | None = None,
) -> ArrayT:
    """Adds every update to its row of `ref`.

    Args:
        ref: What is updated in place, and returned. On an error it is as it was.
        indices: Its rows, in any shape. They may repeat, but not be negative.
        updates: In the shape of `ref[indices]`, or one number.
        use_locking: Whether calls that update one array are serialised.
        name: What TensorFlow calls the op in a graph.

    >>> segops.scatter_add(np.array([5, 5, 5]), [1, 1], [7, 1])
    array([ 5, 13,  5])
    """
    return _scatter(indexing.SCATTER_ADD, ref, indices, updates, use_locking, name)


def scatter_update(
    ref: ArrayT,
    indices: ArrayLike,
    updates: ArrayLike,
    use_locking: bool = False,
    name: str | None = None,
) -> ArrayT:
    """Overwrites the rows `ref[indices]` with `updates`. Of repeated indices, the last wins.

    Args:
        ref: What is updated in place, and returned. On an error it is as it was.
        indices: Its rows, in any shape. They may repeat, but not be negative.
        updates: In the shape of `ref[indices]`, or one number.
        use_locking: Whether calls that update one array are serialised.
        name: What TensorFlow calls the op in a graph.

    >>> segops.scatter_update(np.array([5, 5, 5]), [1, 1], [7, 1])
    array([5, 1, 5])
    """
    return _scatter(indexing.SCATTER_UPDATE, ref, indices, updates, use_locking, name)
