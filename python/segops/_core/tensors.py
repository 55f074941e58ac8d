"""Upstream's ops on tensors, with the sizes of their results."""

from collections.abc import Callable, Sequence

from segops._core.builder import Builder, Value, format_number, get_shape, get_signless
from segops._core.sizes import Size, combine, product
from segops._core.types import Type

# For each dimension of a tensor, the loop that walks it; or None, if its size is 1.
Loops = Sequence[int | None]


class Body:
    """The scalar ops of a `linalg.generic`."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self.lines: list[str] = []

    def write(self, text: str) -> str:
        name = self._builder.make_name()
        self.lines.append(f"{name} = {text}")
        return name

    def require(self, condition: str, message: str) -> None:
        self.lines.append(f'cf.assert {condition}, "{message}"')

    def constant(self, number: float, element: Type) -> str:
        return self.write(f"arith.constant {format_number(number, get_signless(element))}")


def _format_map(count: int, loops: Loops) -> str:
    indices = ", ".join("0" if loop is None else f"d{loop}" for loop in loops)
    return f"affine_map<({', '.join(f'd{loop}' for loop in range(count))}) -> ({indices})>"


def generic(
    builder: Builder,
    inputs: Sequence[tuple[Value, Loops]],
    init: Value,
    kept: Sequence[int],
    compute: Callable[[Body, list[str]], str],
) -> Value:
    """A `linalg.generic` whose result has the loops `kept`, and which reduces the others.

    `compute` gets the elements of the inputs and of `init`. Within it, integers are signless.
    """
    operands = [builder.to_signless(each) for each in (*(value for value, _ in inputs), init)]
    walks = [*(loops for _, loops in inputs), kept]
    count = 1 + max((loop for loops in walks for loop in loops if loop is not None), default=-1)
    body, elements = Body(builder), [builder.make_name() for _ in operands]
    result, dest = compute(body, elements), operands[-1]

    maps = ", ".join(_format_map(count, loops) for loops in walks)
    kinds = ", ".join('"parallel"' if loop in kept else '"reduction"' for loop in range(count))
    names, types = (", ".join(getattr(x, part) for x in operands[:-1]) for part in ("name", "type"))
    block = ", ".join(f"{x}: {of.element.mlir}" for x, of in zip(elements, operands, strict=True))
    lines = [*body.lines, f"linalg.yield {result} : {dest.element.mlir}"]
    text = (
        f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}\n      "
        + (f"ins({names} : {types}) " if inputs else "")
        + f"outs({dest.name} : {dest.type}) {{\n  ^bb0({block}):\n"
        + "".join(f"    {line}\n" for line in lines)
        + "  } ->"
    )
    return builder.bitcast(builder.write_tensor(text, dest.element, dest.sizes), init.element)


def pointwise(
    builder: Builder,
    inputs: Sequence[tuple[Value, Loops]],
    element: Type,
    sizes: Sequence[Size],
    compute: Callable[[Body, list[str]], str],
) -> Value:
    init = builder.empty(get_signless(element), sizes)
    return builder.bitcast(generic(builder, inputs, init, range(len(sizes)), compute), element)


def fill(builder: Builder, number: float, element: Type, sizes: Sequence[Size]) -> Value:
    init = builder.empty(get_signless(element), sizes)
    scalar = builder.write(f"arith.constant {format_number(number, init.element)}", is_early=True)
    text = f"linalg.fill ins({scalar} : {init.element.mlir}) outs({init.name} : {init.type}) ->"
    return builder.bitcast(builder.write_tensor(text, init.element, sizes), element)


def count_from(builder: Builder, start: Size, step: int, length: Size) -> Value:
    """A vector of int64."""
    first, stride = builder.index(start), builder.index(step)

    def compute(body: Body, _: list[str]) -> str:
        distance = body.write(
            f"arith.muli {body.write('linalg.index 0 : index')}, {stride} : index"
        )
        position = body.write(f"arith.addi {first}, {distance} : index")
        return body.write(f"arith.index_cast {position} : index to i64")

    return pointwise(builder, [], Type.int64, [length], compute)


def transpose(builder: Builder, value: Value, order: Sequence[int]) -> Value:
    """Dimension `i` of the result is dimension `order[i]` of `value`."""
    if list(order) == sorted(order):
        return value
    if value.element is Type.string:
        raise TypeError("the axes of strings cannot be moved, so axis must be 0")
    loops, sizes = map(order.index, range(value.rank)), [value.sizes[dim] for dim in order]
    return pointwise(builder, [(value, list(loops))], value.element, sizes, lambda _, x: x[0])


def move_axes(builder: Builder, value: Value, first: int, count: int, to: int) -> Value:
    """Moves the `count` dimensions from `first`, so that they start at `to`."""
    moved = range(first, first + count)
    others = [dim for dim in range(value.rank) if dim not in moved]
    return transpose(builder, value, [*others[:to], *moved, *others[to:]])


def _match_runs(old: Sequence[Size], new: Sequence[Size]) -> list[tuple[range, range]]:
    """Cuts both shapes into as many runs of dimensions as surely have equal products."""
    runs, i, j = list[tuple[range, range]](), 0, 0
    while True:
        ends = ((a, b) for a in range(i + 1, len(old)) for b in range(j + 1, len(new)))
        end = next(((a, b) for a, b in ends if product(old[i:a]) == product(new[j:b])), None)
        if end is None:
            return [*runs, (range(i, len(old)), range(j, len(new)))]
        runs.append((range(i, end[0]), range(j, end[1])))
        i, j = end


def _merge_runs(sizes: Sequence[Size], runs: Sequence[range]) -> list[Size]:
    return [product(sizes[run.start : run.stop]) for run in runs]


def reshape(builder: Builder, value: Value, sizes: Sequence[Size]) -> Value:
    """A collapse and an expansion, which fusion sees through."""
    sizes = tuple(sizes)
    if sizes == value.sizes:
        return value
    builder.require(product(value.sizes), "eq", product(sizes), "a reshape changes the size")
    if 0 in sizes or 0 in value.sizes:
        return builder.empty(value.element, sizes)
    old: Sequence[range] = ()
    new: Sequence[range] = ()
    if value.sizes and sizes:
        old, new = zip(*_match_runs(value.sizes, sizes), strict=True)
    else:
        value, sizes = builder.cast(value, [1] * value.rank), (1,) * len(sizes)
    if len(old) < value.rank:
        text = f"tensor.collapse_shape {value.name} {list(map(list, old))} : {value.type} into"
        value = builder.write_tensor(text, value.element, _merge_runs(value.sizes, old))
    merged = _merge_runs(sizes, new)
    if any(
        n and m and n != m for n, m in zip(get_shape(merged), get_shape(value.sizes), strict=True)
    ):
        raise ValueError("a reshape changes the size")
    value = builder.cast(value, merged)
    if len(new) == len(sizes):
        return value
    text = f"tensor.expand_shape {value.name} {list(map(list, new))}"
    text += f" output_shape [{builder.format_sizes(sizes)}] : {value.type} into"
    return builder.write_tensor(text, value.element, sizes)


def take_slice(
    builder: Builder, value: Value, dim: int, start: Size, length: Size, step: int = 1
) -> Value:
    """The slice must lie within `value`."""
    starts, sizes, steps = ["0"] * value.rank, list(value.sizes), ["1"] * value.rank
    sizes[dim], steps[dim] = length, str(step)
    if 0 in sizes:
        return builder.empty(value.element, sizes)
    if get_shape([length]) == (None,):
        # Even an empty slice must start at an element, if there is one.
        last = combine("maximum", combine("subtract", value.sizes[dim], 1), 0)
        start = start and combine("minimum", start, last)
    starts[dim] = str(start) if isinstance(start, int) else builder.index(start)
    place = f"[{', '.join(starts)}] [{builder.format_sizes(sizes)}] [{', '.join(steps)}]"
    text = f"tensor.extract_slice {value.name}{place} : {value.type} to"
    return builder.write_tensor(text, value.element, sizes)


def concatenate(builder: Builder, values: Sequence[Value], dim: int) -> Value:
    element, sizes = values[0].element, list(values[0].sizes)
    for value in values[1:]:
        for each, (size, own) in enumerate(zip(sizes, value.sizes, strict=True)):
            if each != dim:
                builder.require(size, "eq", own, "the sizes of concatenated arrays differ")
            sizes[each] = combine("add", size, own) if each == dim else unify(size, own)
    # Upstream would put an empty last part out of bounds.
    values = [each for each in values if each.sizes[dim] != 0]
    if 0 in sizes or not values:
        return builder.empty(element, sizes)
    names, types = (", ".join(getattr(x, part) for x in values) for part in ("name", "type"))
    text = f"tensor.concat dim({dim}) {names} : ({types}) ->"
    return builder.write_tensor(text, element, sizes)


def unify(size: Size, other: Size) -> Size:
    """Of two sizes that are equal, the one that says more."""
    return other if isinstance(other, int) else size
