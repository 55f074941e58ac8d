"""The one rule for which sizes are compiled in."""

import logging
from collections import defaultdict

from segops import _native
from segops._core.types import Shape

logger = logging.getLogger("segops")


class Specializer:
    """Decides for one function. A loop over a short row costs as much as its work, so the sizes of
    a row are compiled in, until one of them has had `patience` values other than 1.
    """

    def __init__(self, name: str, patience: int) -> None:
        self._name, self._patience = name, patience
        self._seen: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
        self._given_up: set[tuple[int, int]] = set()

    def choose(self, argument: int, shape: Shape, leading: int) -> Shape:
        """The static part of `shape`, whose row starts after `leading` dimensions."""
        return tuple(
            size if dim >= leading and self._is_static((argument, dim), size) else None
            for dim, size in enumerate(shape)
        )

    def _is_static(self, place: tuple[int, int], size: int | None) -> bool:
        if size is None or not 0 < size <= _native.LARGEST_STATIC_SIZE:
            return False
        if size == 1:
            return True
        seen = self._seen[place]
        if len(seen) < self._patience:
            seen.add(size)
        if size not in seen and place not in self._given_up:
            self._given_up.add(place)
            message = "%s: argument #%d varies in dimension %d, so new sizes share one function"
            logger.info(message, self._name, *place)
        return size in seen
