"""The reductions that other libraries lack, as their users compose them."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

# An array of the peer's library.
Tensor = Any


class Composed:
    """`reduce` takes "sum", "max" or "min", and then the operands of a segment op. Every segment
    must have a row. `arange` counts on the peer's device."""

    def __init__(
        self,
        xp: ModuleType,
        arange: Callable[[int], Tensor],
        reduce: Callable[[str, Tensor, Tensor, int], Tensor],
    ) -> None:
        self.xp, self.arange, self.reduce = xp, arange, reduce

    def argmax(self, data: Tensor, ids: Tensor, count: int) -> Tensor:
        is_greatest = data == self.reduce("max", data, ids, count)[ids]
        positions = self.arange(len(data)).reshape(-1, *[1] * (data.ndim - 1))
        return self.reduce("min", self.xp.where(is_greatest, positions, len(data)), ids, count)

    def var(self, data: Tensor, ids: Tensor, count: int) -> Tensor:
        ones = self.xp.ones_like(ids, dtype=data.dtype)
        sizes = self.reduce("sum", ones, ids, count).reshape(-1, *[1] * (data.ndim - 1))
        means = self.reduce("sum", data, ids, count) / sizes
        return self.reduce("sum", (data - means[ids]) ** 2, ids, count) / sizes

    def logsumexp(self, data: Tensor, ids: Tensor, count: int) -> Tensor:
        greatest = self.reduce("max", data, ids, count)
        powers = self.xp.exp(data - greatest[ids])
        return greatest + self.xp.log(self.reduce("sum", powers, ids, count))

    def softmax(self, data: Tensor, ids: Tensor, count: int) -> Tensor:
        powers = self.xp.exp(data - self.reduce("max", data, ids, count)[ids])
        return powers / self.reduce("sum", powers, ids, count)[ids]
