"""Ids that are sorted once, for many reductions."""

from typing import Self, SupportsIndex

from segops._api.annotations import ArrayLike
from segops._api.dispatch import apply
from segops._core.types import Tensor
from segops._frameworks.marks import hide_from_autograph
from segops._ops import segments
from segops._tracing.trees import Structure


def _copy(array: Tensor) -> Tensor:
    """An array with neither method cannot be changed."""
    if hasattr(type(array), "clone"):
        return array.clone()
    return array.copy() if hasattr(array, "copy") else array


class Segments(Structure):
    """Rows grouped by segment. Any segment op takes one in place of the ids and their number.

    It keeps copies of its own, so nothing that happens to the arrays later can affect it.

    Args:
        segment_ids: The segment of each row, in any shape. A row with a negative id is left out.
        num_segments: How many segments there are. Every id must be below it.

    >>> groups = segops.Segments([1, 0, -1, 1], 2)
    >>> groups.offsets, groups.order
    (array([0, 1, 3]), array([1, 0, 3]))
    >>> segops.unsorted_segment_sum([1, 2, 4, 8], groups)
    array([2, 9])
    """

    __module__ = "segops"

    def __init__(self, segment_ids: ArrayLike, num_segments: SupportsIndex) -> None:
        self._arrays = tuple(apply(segments.GROUP, (), segment_ids, num_segments))

    @classmethod
    def from_offsets(cls, offsets: ArrayLike) -> Self:
        """For rows that are grouped already, as in a CSR matrix.

        Args:
            offsets: Where each segment starts, and then the number of rows. The first is 0.

        >>> segops.unsorted_segment_sum([1, 2, 4], segops.Segments.from_offsets([0, 2, 2, 3]))
        array([3, 0, 4])
        """
        grouping = object.__new__(cls)
        grouping._arrays = tuple(apply(segments.COPY_OFFSETS, (), offsets))
        return grouping

    @property
    def num_segments(self) -> int:
        """How many segments there are, the empty ones included."""
        count: int = self._arrays[0].shape[0] - 1
        return count

    @property
    def offsets(self) -> Tensor:
        """A copy of where each segment starts in `order`, and then the length of that."""
        return _copy(self._arrays[0])

    @property
    def order(self) -> Tensor:
        """A copy of the rows' positions, sorted stably by id; None for `from_offsets`."""
        return _copy(self._arrays[1]) if len(self._arrays) > 1 else None

    def __repr__(self) -> str:
        return f"<{self.num_segments} segments>"


hide_from_autograph(vars(Segments)["from_offsets"].__func__)
