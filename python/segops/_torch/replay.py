"""Running a traced program as PyTorch's ops, so that autograd sees each step."""

from collections.abc import Sequence

import numpy as np
import torch

from segops import _ops
from segops._kinds import has_tangent
from segops._program import Program, Step, Value
from segops._torch import ops
from segops._types import FLOATS, Tensor

_LINEAR = {f"segops.unsorted_segment_{name}": name for name in ("sum", "mean", "sqrt_n")}
_REDUCTIONS = {f"segops.unsorted_segment_{name}" for name in ops.REDUCTIONS}
_KNOWN = {"segops.gather", "segops.sparse_bincount", *_REDUCTIONS}


class _Replay:
    def __init__(self, program: Program, arguments: Sequence[Tensor]) -> None:
        self.steps = program.steps
        self.device = next(each for each in arguments if isinstance(each, torch.Tensor)).device
        self.known = {
            value.name: self.convert(argument)
            for value, argument in zip(program.arguments, arguments, strict=True)
        }

    def convert(self, value: Tensor) -> Tensor:
        if not isinstance(value, torch.Tensor):
            return torch.tensor(np.asarray(value), device=self.device)
        if has_tangent(value):
            raise ValueError(
                "an argument has a tangent, but segops computes only backward gradients"
            )
        return value

    def get(self, value: Value) -> Tensor:
        if value.name not in self.known:
            pooled = self.try_pool(value)
            self.known[value.name] = self.compute(value) if pooled is None else pooled
        return self.known[value.name]

    def get_step(self, value: Value) -> Step:
        return self.steps.get(value.name, Step("argument"))

    def try_pool(self, result: Value) -> Tensor:
        """The fused op, if `result` reduces `gather(table, rows)`, perhaps times `w[:, None]`."""
        step = self.get_step(result)
        if step.op not in _LINEAR or result.element not in FLOATS:
            return None
        data, ids, count = step.operands
        source, weights = self.get_step(data), None
        if source.op == "elementwise" and source.detail == "multiply":
            factors = sorted(map(self.get_step, source.operands), key=lambda each: each.op)
            if factors[0].op != "add_axes" or factors[0].detail != (False, True):
                return None
            source, weights = factors[1], factors[0].operands[0]
        if source.op != "segops.gather":
            return None
        table, rows = source.operands
        ranks = [len(each.shape) for each in (table, rows, ids)]
        if ranks != [2, 1, 1] or table.element is not result.element:
            return None
        own = None if weights is None else self.get(weights).to(self.get(table).dtype)
        operands = self.get(table), self.get(rows), own, self.get(ids), self.get(count)
        if own is not None and own.shape != operands[1].shape:
            return None
        return ops.pool(_LINEAR[step.op], *operands)

    def compute(self, result: Value) -> Tensor:
        op, operands, detail = self.get_step(result)
        given = list(map(self.get, operands))
        if op == "elementwise":
            given = [each.to(getattr(torch, result.element.name)) for each in given]
            return given[0] if detail == "cast" else getattr(torch, detail)(*given)
        if op == "add_axes":
            return given[0][tuple(None if is_new else slice(None) for is_new in detail)]
        if op == "constant":
            return self.convert(detail)
        if op == "dim":
            return self.convert(given[0].shape[detail])
        if op in ("index", "same"):
            return int(given[0]) if op == "index" else given[0]
        options = detail if op == "segops.sparse_bincount" else {}
        return getattr(_ops, op.removeprefix("segops."))(*given, **options)


def replay(program: Program, results: Sequence[Value], arguments: Sequence[Tensor]) -> list[Tensor]:
    for op, _, _ in program.steps.values():
        if op.startswith("segops.") and op not in _KNOWN:
            raise ValueError(f"an argument needs a gradient, but {op} has none; detach it")
    return list(map(_Replay(program, arguments).get, results))
