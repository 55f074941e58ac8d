"""An index that is broadcast along any dimensions, as the ids of rows."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

import segops
from segops._core.types import BadIdError
from segops._frameworks.torch import internals


class Groups(NamedTuple):
    """Dimensions along which the index varies are a *batch*. They move to the front, before `dim`,
    and each of their elements gets segments of its own."""

    dim: int
    batch: tuple[int, ...]
    # The shape of the items, and how many segments take the place of `dim` in it.
    shape: tuple[int, ...]
    num_segments: int
    # Ids in the shape of the batch and `dim`, of which -1 is in no segment; or else offsets.
    ids: Tensor | segops.Segments
    # Whether the extreme of items that do not beat the type's last finite number is that, or is 0.
    keeps_limit: bool = False

    def _to_front(self, tensor: Tensor) -> Tensor:
        moved = (*self.batch, self.dim)
        return tensor if moved == (0,) else tensor.movedim(moved, tuple(range(len(moved))))

    def _to_back(self, tensor: Tensor) -> Tensor:
        moved = (*self.batch, self.dim)
        if moved == (0,):
            return tensor
        return tensor.movedim(tuple(range(len(moved))), moved).contiguous()

    def _get_batch_sizes(self) -> list[int]:
        return [self.shape[dim] for dim in self.batch]

    def _apply(self, op: Callable[..., Tensor], src: Tensor) -> Tensor:
        if isinstance(self.ids, segops.Segments):
            return op(self._to_front(src), self.ids, None)
        return op(
            self._to_front(src), self.ids, math.prod(self._get_batch_sizes()) * self.num_segments
        )

    def prepend_segments(self) -> "Groups":
        """For the items with one more for each segment before them, in order. There must be ids."""
        assert isinstance(self.ids, Tensor)
        sizes = [*self._get_batch_sizes(), self.num_segments]
        own = torch.arange(math.prod(sizes), device=self.ids.device).view(sizes)
        return self._replace(ids=torch.cat([own, self.ids], -1))

    def reduce(self, op: Callable[..., Tensor], src: Tensor) -> Tensor:
        """By a segment reduction of segops."""
        rows = self._apply(op, src)
        if self.batch:
            rows = rows.unflatten(0, [*self._get_batch_sizes(), self.num_segments])
        return self._to_back(rows)

    def normalize(self, src: Tensor) -> Tensor:
        return self._to_back(self._apply(segops.unsorted_segment_softmax, src))

    def spread(self, results: Tensor) -> Tensor:
        """Gives each item the result of its segment, which it must have, by an id."""
        assert isinstance(self.ids, Tensor)
        rows = self._to_front(results).flatten(0, len(self.batch))
        return self._to_back(segops.gather(rows, self.ids))

    def count_items(self, like: Tensor) -> Tensor:
        """Those of each segment, in a shape that broadcasts to the results'."""
        sizes = [n if dim in (*self.batch, self.dim) else 1 for dim, n in enumerate(self.shape)]
        return self.reduce(segops.unsorted_segment_sum, like.new_ones(sizes, dtype=torch.int64))

    def check_result(self, out: Tensor | None, like: Tensor) -> None:
        check_out(
            out, [*self.shape[: self.dim], self.num_segments, *self.shape[self.dim + 1 :]], like
        )


def check_out(out: Tensor | None, shape: Sequence[int], like: Tensor) -> None:
    if out is not None and list(out.shape) != list(shape):
        raise ValueError(f"out must have the shape {list(shape)}, but has {list(out.shape)}")
    if out is not None and out.dtype != like.dtype:
        raise TypeError(f"out must hold {like.dtype}, but holds {out.dtype}")


def check_integers(index: Tensor, name: str) -> None:
    if index.is_floating_point() or index.is_complex() or index.dtype == torch.bool:
        raise TypeError(f"{name} must hold integers, but holds {index.dtype}")


def require(holds: Tensor, message: str) -> None:
    """Under `torch.compile`, without breaking the graph."""
    if torch.compiler.is_compiling():
        internals.assert_async(holds.all(), message)
    elif not holds.all():
        raise BadIdError(message)


def _count_segments(index: Tensor, count: int | None) -> int:
    if count is not None and torch.compiler.is_compiling():
        require((index >= 0) & (index < count), "an index is out of range")
        return count
    if count is not None and internals.is_transformed():
        # Under `vmap` no element can be read, but a gather of rows without elements checks them.
        segops.gather(torch.empty(count, 0, device=index.device), index)
        return count
    least, most = map(int, index.aminmax()) if index.numel() else (0, -1)
    count = most + 1 if count is None else count
    if least < 0 or (index.numel() and most >= count):
        raise BadIdError(f"index {least if least < 0 else most} is not in [0, {max(count, 0)})")
    return count


def _broadcast(index: Tensor, shape: Sequence[int], dim: int) -> tuple[Tensor, tuple[int, ...]]:
    """The index in the shape of the batch and `dim`; and that batch."""
    sizes = [1] * dim + [index.shape[0]] if index.ndim == 1 else list(index.shape)
    sizes += [1] * (len(shape) - len(sizes))
    if len(sizes) > len(shape) or any(x != 1 and x != y for x, y in zip(sizes, shape, strict=True)):
        shapes = f"{list(index.shape)} and {list(shape)}"
        raise ValueError(f"the index does not broadcast to src along dim {dim}: they are {shapes}")
    if index.ndim == 1:
        return index.expand(shape[dim]), ()
    index = index.view(sizes)
    others = [each for each in range(len(shape)) if each != dim]
    batch = [x for x in others if sizes[x] == 0 or (sizes[x] > 1 and index.stride(x) != 0)]
    index = index.permute(*batch, dim, *[each for each in others if each not in batch])
    for _ in range(len(others) - len(batch)):
        index = index.select(-1, 0)
    return index.expand(*index.shape[:-1], shape[dim]), tuple(batch)


def group(
    shape: Sequence[int], index: Tensor, dim: int, count: int | None, may_drop: bool = False
) -> Groups:
    """With `may_drop`, the index is trusted, and -1 in it leaves an item out."""
    check_integers(index, "index")
    if not -len(shape) <= dim < len(shape):
        raise IndexError(f"dim is {dim}, but src has {len(shape)} dimensions")
    dim %= len(shape)
    ids, batch = _broadcast(index, shape, dim)
    count = count if may_drop and count is not None else _count_segments(ids, count)
    if batch:
        firsts = torch.arange(ids.shape[:-1].numel(), device=ids.device) * count
        keys = ids + firsts.view(*ids.shape[:-1], 1)
        ids = keys.masked_fill_(ids < 0, -1) if may_drop else keys
    return Groups(dim, batch, tuple(shape), count, ids)


def group_into(
    src: Tensor, index: Tensor, dim: int, out: Tensor | None, count: int | None
) -> Groups:
    """`out` has the last word on the number of segments."""
    if out is not None and -out.ndim <= dim < out.ndim:
        count = out.shape[dim]
    groups = group(src.shape, index, dim, count)
    groups.check_result(out, src)
    return groups
