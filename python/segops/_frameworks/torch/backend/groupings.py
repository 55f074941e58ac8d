"""The groupings of id vectors, which last from one region to the next, and from step to step.

A vector is recognised by its contents, since a tensor can change unseen, as through NumPy. The op
`_recall` does that once in a graph, and gives a ticket. No grouping is a value of the graph, or
Inductor would reuse its memory.
"""

import itertools
import threading
import weakref
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from segops._core.program import RELEASES
from segops._frameworks.torch import eager, internals, ops
from segops._frameworks.torch.backend import running
from segops._ops.indexing import GATHER
from segops._ops.segments import SORT

# `place` tells this node from those of all other graphs.
ops.library.define("_recall(str place, Tensor ids) -> Tensor", tags=internals.TAGS)
# As `_region`, whose function takes a grouping by `ids[0]` before the other arguments: the offsets,
# the order, and each further vector of `ids` in that order. Each has a ticket, a bound, and
# whether its negative ids count from that.
ops.library.define(
    "_grouped_region(str source, Tensor?[] arguments, SymInt[] numbers, SymInt[] sizes,"
    " ScalarType dtype, Tensor[] ids, Tensor[] tickets, SymInt[] bounds, int[] wraps,"
    " ScalarType positions) -> Tensor",
    tags=internals.TAGS,
)

# What is kept for later steps, beyond the two newest vectors, which are a graph's two ends.
_MOST_BYTES, _LEAST_KEPT = 512 << 20, 2
_NUM_SAMPLES = 16


class _Reading(NamedTuple):
    """How a region reads a vector."""

    bound: int
    wraps: bool
    positions: torch.dtype


def _sample(ids: Tensor) -> tuple[object, ...]:
    """Vectors that differ in this need no comparison."""
    return ids.dtype, len(ids), *ids[:: len(ids) // _NUM_SAMPLES + 1].tolist()


class _Vector:
    """A copy of some ids, and what has been made of them."""

    _tickets = itertools.count()

    def __init__(self, ids: Tensor) -> None:
        self.ids = ids.clone(memory_format=torch.contiguous_format)
        self.ticket, self.sample = next(self._tickets), _sample(ids)
        self._groupings = dict[_Reading, tuple[Tensor, Tensor]]()
        # Other vectors in the order of one of those.
        self._ordered = weakref.WeakKeyDictionary[_Vector, dict[object, Tensor]]()

    def count_bytes(self) -> int:
        ordered = (each.values() for each in list(self._ordered.values()))
        arrays = itertools.chain([self.ids], *list(self._groupings.values()), *ordered)
        return sum(each.nbytes for each in arrays)

    def _check(self, reading: _Reading) -> Tensor:
        """The ids, counted from the start. A gather of nothing raises the usual error."""
        low, high = (int(each) for each in self.ids.aminmax()) if len(self.ids) else (0, -1)
        if low >= 0 and high < reading.bound:
            return self.ids
        gather = GATHER.get_variant((("mode", "wrap"),) if reading.wraps else ())
        with running.raising_as_pytorch():
            eager.run(gather, [self.ids.new_empty(reading.bound, 0), self.ids])
        return self.ids.long() % reading.bound

    def group(self, reading: _Reading) -> tuple[Tensor, Tensor]:
        """The offsets and the order."""
        if reading not in self._groupings:
            offsets, order = eager.run(SORT.plain, [self._check(reading), reading.bound])
            self._groupings[reading] = offsets, order.to(reading.positions)
        return self._groupings[reading]

    def reorder(self, reading: _Reading, other: "_Vector", its_reading: _Reading) -> Tensor:
        """`other`, in the order of this one's grouping."""
        known, key = self._ordered.setdefault(other, {}), (reading, its_reading)
        if key not in known:
            narrow = other._check(its_reading).to(its_reading.positions)
            (known[key],) = eager.run(GATHER.plain, [narrow, self.group(reading)[1]])
        return known[key]


_lock = threading.Lock()
# The vector that each place has seen last. The most recent comes last.
_kept = dict[str, _Vector]()
_by_ticket = weakref.WeakValueDictionary[int, _Vector]()


def _find_equal(ids: Tensor) -> _Vector:
    ids = ids.reshape(-1)
    sample = _sample(ids)
    with _lock:
        candidates = [each for each in _by_ticket.values() if each.sample == sample]
    equal = next((each for each in reversed(candidates) if each.ids.equal(ids)), None)
    return equal or _Vector(ids)


def _drop_oldest() -> None:
    while len(vectors := set(_kept.values())) > _LEAST_KEPT:
        if sum(each.count_bytes() for each in vectors) <= _MOST_BYTES:
            break
        del _kept[next(iter(_kept))]


def recall(place: str, ids: Tensor) -> Tensor:
    vector = _find_equal(ids)
    with _lock:
        is_new = _kept.pop(place, None) is not vector
        _kept[place] = _by_ticket[vector.ticket] = vector
        if is_new:
            _drop_oldest()
    return torch.tensor([vector.ticket], device="cpu")


def run_grouped(
    source: str,
    arguments: Sequence[Tensor | None],
    numbers: Sequence[int],
    sizes: Sequence[int],
    dtype: torch.dtype,
    ids: Sequence[Tensor],
    tickets: Sequence[Tensor],
    bounds: Sequence[int],
    wraps: Sequence[int],
    positions: torch.dtype,
) -> Tensor:
    # A later call of the forward graph may have dropped what its backward graph needs.
    keys, *others = (
        _by_ticket.get(int(ticket)) or _find_equal(each)
        for each, ticket in zip(ids, tickets, strict=True)
    )
    own, *theirs = (_Reading(n, bool(w), positions) for n, w in zip(bounds, wraps, strict=True))
    ordered = [keys.reorder(own, *each) for each in zip(others, theirs, strict=True)]
    return running.run(source, [*keys.group(own), *ordered, *arguments], numbers, sizes, dtype)


def _fake_recall(_: str, ids: Tensor) -> Tensor:
    internals.prepare_for_cpp_wrapper(RECALL)
    return ids.new_empty(1, dtype=torch.int64)


def _fake_grouped(
    _: str,
    __: object,
    ___: object,
    sizes: Sequence[int],
    dtype: torch.dtype,
    ids: Sequence[Tensor],
    *____: object,
) -> Tensor:
    internals.prepare_for_cpp_wrapper(RUN_GROUPED)
    return ids[0].new_empty(sizes, dtype=dtype)


def _forget() -> None:
    with _lock:
        _kept.clear()


RECALL = ops.implement("_recall", recall, _fake_recall)
RUN_GROUPED = ops.implement("_grouped_region", run_grouped, _fake_grouped)
internals.call_directly(RECALL, recall)
internals.call_directly(RUN_GROUPED, run_grouped)
RELEASES.append(_forget)
