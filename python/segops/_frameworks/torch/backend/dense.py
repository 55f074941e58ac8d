"""The steps of a chain that add up: matrix products, sums and moments."""

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch.fx import Node

from segops._frameworks.torch.backend.steps import (
    Left,
    Reader,
    Step,
    Writer,
    get_input,
    get_shape,
    get_tensor,
    require_cpu_floats,
)
from segops._tracing import reductions, shapes
from segops._tracing.symbols import Symbol, lift

aten = torch.ops.aten

PRODUCTS = aten.addmm.default, aten.bmm.default, aten.mm.default

# With a larger matrix a product is bound by its arithmetic, which PyTorch's library does well.
_LARGEST_MATRIX = 2**18


def _count(sizes: Sequence[int | torch.SymInt]) -> int:
    if not all(isinstance(each, int) for each in sizes):
        raise Left("its rows have a dynamic size")
    return int(math.prod(sizes))


def _require_small(matrix: Node) -> None:
    if _count(get_shape(matrix)[-2:]) > _LARGEST_MATRIX:
        raise Left("its matrix is large")


def _read_product(node: Node, x: Node, y: Node) -> Step:
    require_cpu_floats(node)
    if x.target is aten.permute.default and x.args[1] == [1, 0]:
        _require_small(node)
        rows = get_input(x)

        def write(writer: Writer) -> Symbol:
            return reductions.contract(writer.compute(rows), "ik", writer.compute(y), "in", "kn")

        return Step("total", [rows, y], write)
    _require_small(y)
    return _make_product(x, y)


def _make_product(x: Node, y: Node) -> Step:
    def write(writer: Writer) -> Symbol:
        return reductions.matmul(writer.compute(x), writer.compute(y))

    return Step("dense", [x, y], write, cost=_count(get_shape(x)[-1:]))


def _read_biased_product(node: Node, bias: Node, x: Node, y: Node, **scales: object) -> Step:
    if any(each != 1 for each in scales.values()):
        raise Left("it has a scale")
    step = _read_product(node, x, y)
    return step._replace(
        operands=[*step.operands, bias], write=lambda w: step.write(w) + w.compute(bias)
    )


def _read_batched_product(node: Node, x: Node, y: Node) -> Step:
    require_cpu_floats(node)
    _require_small(y)
    if min(_count([each]) for each in (*get_shape(x)[1:], get_shape(y)[2])) > 1:
        raise Left("neither factor is a vector")
    return _make_product(x, y)


def _find_axes(node: Node, x: Node, dims: Sequence[int] | None) -> list[int]:
    require_cpu_floats(node)
    if not dims or not get_tensor(x).ndim or get_tensor(x).dtype != get_tensor(node).dtype:
        raise Left("it sums all the elements, or converts them")
    _count(get_shape(x)[1:])
    return sorted(dim % get_tensor(x).ndim for dim in dims)


def _read_sum(
    is_mean: bool, node: Node, x: Node, dims: Sequence[int] | None, *_: object, **__: object
) -> Step:
    axes = _find_axes(node, x, dims)
    sizes = [get_shape(x)[dim] for dim in axes]
    divisor = _count(sizes) if is_mean else 1

    def write(writer: Writer) -> Symbol:
        sums = shapes.reshape(
            reductions.total_in_loops(writer.compute(x), axes), writer.get_sizes(node)
        )
        return lift(sums / divisor) if is_mean else sums

    return (
        Step("total", [x], write) if axes[0] == 0 else Step("dense", [x], write, cost=_count(sizes))
    )


def _read_moments(
    node: Node,
    x: Node,
    dims: Sequence[int] | None = None,
    *,
    correction: float | None = None,
    keepdim: bool = False,
) -> Step:
    """The variance or the mean of each row, as a layer norm takes them."""
    axes = _find_axes(node, x, dims)
    if axes[0] == 0 or isinstance(correction, Node):
        raise Left("it is taken over the rows")

    def write(writer: Writer) -> Symbol:
        rows = writer.compute(x)
        if node.args[1] == 1:
            return reductions.mean(rows, axes, keepdims=keepdim)
        return reductions.variance(rows, axes, keepdim, 1 if correction is None else correction)

    return Step("dense", [x], write, cost=4 * _count([get_shape(x)[dim] for dim in axes]))


READERS: dict[object, Reader] = {
    aten.addmm.default: _read_biased_product,
    aten.bmm.default: _read_batched_product,
    aten.mean.dim: partial(_read_sum, True),
    aten.mm.default: _read_product,
    aten.sum.dim_IntList: partial(_read_sum, False),
    aten.var_mean.correction: _read_moments,
}
