"""Random programs that mix the ops with casts, slices, reshapes, linalg and scf, and their meaning.

Every value is a matrix of small whole numbers. A program is drawn for the right arguments, but
`evaluate` takes any that fit its types, and raises `Refused` if the program must give an error.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Refused(Exception):
    pass


def require(condition):
    if not condition:
        raise Refused


def format_type(static, element="f32"):
    return f"tensor<{''.join(f'{size}x' if size else '?x' for size in static)}{element}>"


class Value(NamedTuple):
    name: str
    # The sizes that the type has, with None for a dynamic one.
    static: tuple
    # For the right arguments.
    example: np.ndarray
    type: str


class Step(NamedTuple):
    name: str
    operands: tuple
    static: tuple
    compute: Callable


def add_same(x, y):
    require(x.shape == y.shape)
    return x + y


def name_rows(size, offset, count, stride):
    rows = [offset + stride * n for n in range(count)]
    require(count >= 0 and 0 <= offset <= size and all(0 <= row < size for row in rows))
    require(stride != 0 or count <= 1)
    return rows


class Program:
    def __init__(self, rng):
        self.rng, self.arguments, self.lines, self.steps = rng, [], [], []
        self.values = [self.add_array((self.draw_size(), self.pick([1, 3, 8, 20])))]
        kinds = [getattr(self, name) for name in dir(self) if name.startswith("write_")]
        for _ in range(rng.integers(3, 9)):
            # Mostly a chain, but some values have several readers.
            x = self.values[-1] if rng.random() < 0.75 else self.pick(self.values)
            self.values.append(self.pick(kinds)(x))
        self.results = list({x.name: x for x in (self.values[-1], self.pick(self.values))}.values())

    def to_mlir(self):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        names, types = (", ".join(getattr(x, n) for x in self.results) for n in ("name", "type"))
        constants = [f"%c{n} = arith.constant {n} : index" for n in range(5)]
        lines = [*constants, "%zero = arith.constant 0.0 : f32", *self.lines]
        body = "".join(f"  {line}\n" for line in [*lines, f"return {names} : {types}"])
        return f"func.func @main({arguments}) -> ({types}) {{\n{body}}}\n"

    def evaluate(self, arguments):
        known = {x.name: each for x, each in zip(self.arguments, arguments, strict=True)}
        for name, operands, static, compute in self.steps:
            known[name] = found = compute(*(known[x.name] for x in operands))
            require(all(size in (None, n) for size, n in zip(static, found.shape, strict=True)))
        return [known[x.name] for x in self.results]

    def get_right_arguments(self):
        return [x.example for x in self.arguments]

    def draw_wrong_arguments(self):
        """Some dynamic sizes or numbers are 0, too small or too large. That may still be valid."""
        arguments = self.get_right_arguments()
        for at in self.rng.integers(len(arguments), size=self.rng.integers(1, 3)):
            old = arguments[at]
            if isinstance(old, int):
                arguments[at] = self.pick([0, old - 1, old + 1, old + 40, -1])
                continue
            shape = [
                size or self.pick([0, max(n - 1, 0), n, n, n + 1, n + 40])
                for size, n in zip(self.arguments[at].static, old.shape, strict=True)
            ]
            arguments[at] = np.resize(old, shape)
        return arguments

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def draw_size(self):
        return self.pick([1, 2, 5, 12, 33])

    def draw_static(self, shape):
        return tuple(size if self.rng.random() < 0.35 else None for size in shape)

    def add_argument(self, static, example, type):
        self.arguments.append(Value(f"%a{len(self.arguments)}", static, example, type))
        return self.arguments[-1]

    def add_array(self, shape):
        static, example = self.draw_static(shape), self.rng.integers(-3, 4, shape).astype("f4")
        return self.add_argument(static, example, format_type(static))

    def add_ids(self, count, bound):
        static, example = (
            self.draw_static([count]),
            self.rng.integers(bound, size=count, dtype="i4"),
        )
        return self.add_argument(static, example, format_type(static, "i32"))

    def add_number(self, number):
        return self.add_argument((), int(number), "index")

    def find_partner(self, shape):
        earlier = [x for x in self.values if x.example.shape == tuple(shape)]
        return self.pick(earlier) if earlier and self.rng.random() < 0.5 else self.add_array(shape)

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def emit_size(self, x, dim):
        return x.static[dim] or self.emit(f"tensor.dim {x.name}, %c{dim} : {x.type}")

    def emit_empty(self, *sizes):
        """Each size is a value and its dimension. Returns the text of `outs`, and the sizes."""
        static = tuple(x.static[dim] for x, dim in sizes)
        dynamic = ", ".join(self.emit_size(x, dim) for x, dim in sizes if not x.static[dim])
        name = self.emit(f"tensor.empty({dynamic}) : {format_type(static)}")
        return f"outs({name} : {format_type(static)})", static

    def emit_zeros(self, *sizes):
        outs, static = self.emit_empty(*sizes)
        name = self.emit(f"linalg.fill ins(%zero : f32) {outs} -> {format_type(static)}")
        return f"outs({name} : {format_type(static)})", static

    def add_step(self, text, operands, static, compute):
        """In `text`, TYPE stands for the type of the result."""
        name = self.emit(text.replace("TYPE", format_type(static)))
        self.steps.append(Step(name, operands, static, compute))
        return Value(name, static, compute(*(x.example for x in operands)), format_type(static))

    def cast(self, x, static):
        return self.add_step(f"tensor.cast {x.name} : {x.type} to TYPE", [x], static, lambda x: x)

    def write_cast(self, x):
        return self.cast(x, self.pick([x.example.shape, self.draw_static(x.example.shape)]))

    def write_negation(self, x):
        return self.add_step(f"arith.negf {x.name} : TYPE", [x], x.static, np.negative)

    def write_addition(self, x):
        x, y = self.pick([lambda *pair: pair, lambda x, y: (y, x)])(
            x, self.find_partner(x.example.shape)
        )
        outs, static = self.emit_empty((self.pick([x, y]), 0), (self.pick([x, y]), 1))
        text = f"linalg.add ins({x.name}, {y.name} : {x.type}, {y.type}) {outs} -> TYPE"
        return self.add_step(text, [x, y], static, add_same)

    def write_bias(self, x):
        """The bias has an element for each column, or for each head of four columns."""
        head = self.pick([1, 1, 4])
        bias = self.add_array([-(-x.example.shape[1] // head)])
        outs, static = self.emit_empty((x, 0), (x, 1))
        maps = ["(i, j)", "(j)" if head == 1 else f"(j floordiv {head})", "(i, j)"]
        text = f"""linalg.generic {{
      indexing_maps = [{", ".join(f"affine_map<(i, j) -> {each}>" for each in maps)}],
      iterator_types = ["parallel", "parallel"]}}
      ins({x.name}, {bias.name} : {x.type}, {bias.type}) {outs} {{
  ^bb0(%x: f32, %bias: f32, %old: f32):
    %column = linalg.index 1 : index
    %head = arith.divui %column, %c4 : index
    %integer = arith.index_cast %head : index to i32
    %real = arith.sitofp %integer : i32 to f32
    %sum = arith.addf %x, %bias : f32
    %new = arith.addf %sum, %real : f32
    linalg.yield %new : f32
  }} -> TYPE"""

        def compute(x, bias):
            columns = np.arange(x.shape[1])
            require(len(bias) == len(columns) or head > 1)
            if x.size == 0:
                return x
            require(columns[-1] // head < len(bias))
            return x + bias[columns // head] + (columns // 4).astype("f4")

        return self.add_step(text, [x, bias], static, compute)

    def write_transposition(self, x):
        outs, static = self.emit_empty((x, 1), (x, 0))
        text = f"linalg.transpose ins({x.name} : {x.type}) {outs} permutation = [1, 0]"
        return self.add_step(text, [x], static, np.transpose)

    def write_product(self, x):
        y = self.add_array((x.example.shape[1], self.draw_size()))
        outs, static = self.emit_zeros((x, 0), (y, 1))

        def compute(x, y):
            require(x.shape[1] == len(y))
            return x @ y

        text = f"linalg.matmul ins({x.name}, {y.name} : {x.type}, {y.type}) {outs} -> TYPE"
        return self.add_step(text, [x, y], static, compute)

    def write_row_sums(self, x):
        """They are spread over the rows of another matrix."""
        y = self.find_partner(x.example.shape)
        y = self.cast(y, (x.static[0], y.static[1]))
        zeros, rows = self.emit_zeros((x, 0))
        sums = self.emit(
            f"linalg.reduce {{arith.addf}} ins({x.name} : {x.type}) {zeros} dimensions = [1]"
        )
        outs, static = self.emit_empty((y, 0), (y, 1))

        def compute(x, y):
            require(len(x) == len(y))
            return np.zeros_like(y) + x.sum(1, keepdims=True)

        text = f"linalg.broadcast ins({sums} : {format_type(rows)}) {outs} dimensions = [1]"
        return self.add_step(text, [x, y], static, compute)

    def draw_rows(self, size):
        """An offset, a count and a stride, as arguments."""
        stride = self.pick([1, 1, 2, -1])
        count = self.rng.integers(1, -(-size // abs(stride)) + 1)
        first = self.rng.integers(size - (count - 1) * abs(stride))
        offset = first if stride > 0 else size - 1 - first
        return [self.add_number(each) for each in (offset, count, stride)]

    def write_extraction(self, x):
        offset, count, stride = rows = self.draw_rows(len(x.example))
        where = f"[{offset.name}, 0] [{count.name}, {self.emit_size(x, 1)}] [{stride.name}, 1]"
        text = f"tensor.extract_slice {x.name}{where} : {x.type} to TYPE"
        compute = lambda x, *rows: x[name_rows(len(x), *rows)]  # noqa: E731
        return self.add_step(text, [x, *rows], (None, x.static[1]), compute)

    def write_insertion(self, x):
        offset = self.add_number(self.rng.integers(3))
        y = self.add_array((len(x.example) + 2, x.example.shape[1]))

        def compute(x, y, offset):
            require(x.shape[1] <= y.shape[1])
            y = y.copy()
            y[name_rows(len(y), offset, len(x), 1), : x.shape[1]] = x
            return y

        where = f"[{offset.name}, 0] [{self.emit_size(x, 0)}, {self.emit_size(x, 1)}] [1, 1]"
        text = f"tensor.insert_slice {x.name} into {y.name}{where} : {x.type} into TYPE"
        return self.add_step(text, [x, y, offset], y.static, compute)

    def write_reshape(self, x):
        x = self.cast(x, (None, x.static[1]))
        width = self.pick([n for n in range(1, 21) if x.example.size % n == 0])
        count = self.add_number(x.example.size // width)
        flat = self.emit(f"tensor.collapse_shape {x.name} [[0, 1]] : {x.type} into tensor<?xf32>")

        def compute(x, count):
            require(count * width == x.size)
            return x.reshape(count, width)

        shape = f"output_shape [{count.name}, {width}]"
        text = f"tensor.expand_shape {flat} [[0, 1]] {shape} : tensor<?xf32> into TYPE"
        return self.add_step(text, [x, count], (None, width), compute)

    def write_heads(self, x):
        """Each row is cut into heads, which are negated. They become rows, or are joined again."""
        if self.rng.random() < 0.5:
            x = self.write_gather(x)
        x, width = self.cast(x, (None, None)), x.example.shape[1]
        count = self.pick([n for n in range(1, width + 1) if width % n == 0])
        heads, length = self.add_number(count), self.add_number(width // count)
        shape = f"output_shape [{self.emit_size(x, 0)}, {heads.name}, {length.name}]"
        cube = format_type([None] * 3)
        cut = self.emit(
            f"tensor.expand_shape {x.name} [[0], [1, 2]] {shape} : {x.type} into {cube}"
        )
        are_rows = self.rng.random() < 0.5

        def compute(x, heads, length):
            require(min(heads, length) >= 0 and heads * length == x.shape[1])
            return -x.reshape(len(x) * heads, length) if are_rows else -x

        groups = "[[0, 1], [2]]" if are_rows else "[[0], [1, 2]]"
        negated = self.emit(f"arith.negf {cut} : {cube}")
        text = f"tensor.collapse_shape {negated} {groups} : {cube} into TYPE"
        return self.add_step(text, [x, heads, length], (None, None), compute)

    def write_concatenation(self, x):
        y = self.find_partner((self.draw_size(), x.example.shape[1]))

        def compute(x, y):
            require(x.shape[1] == y.shape[1])
            return np.concatenate([x, y])

        static = self.draw_static(compute(x.example, y.example).shape)
        text = f"tensor.concat dim(0) {x.name}, {y.name} : ({x.type}, {y.type}) -> TYPE"
        return self.add_step(text, [x, y], static, compute)

    def write_padding(self, x):
        low = self.add_number(self.rng.integers(3))

        def compute(x, low):
            require(low >= 0)
            return np.pad(x, [(low, 1), (0, 0)])

        text = f"""tensor.pad {x.name} low[{low.name}, 0] high[1, 0] {{
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  }} : {x.type} to TYPE"""
        return self.add_step(text, [x, low], (None, x.static[1]), compute)

    def write_loop(self, x):
        """What it carries grows."""
        y, x = self.find_partner(x.example.shape), self.cast(x, (None, x.static[1]))
        count = self.add_number(self.rng.integers(3))

        def compute(x, y, count):
            require(count <= 0 or x.shape[1] == y.shape[1])
            return np.concatenate([x, *[y] * count])

        text = f"""scf.for %n = %c0 to {count.name} step %c1 iter_args(%x = {x.name}) -> TYPE {{
    %longer = tensor.concat dim(0) %x, {y.name} : (TYPE, {y.type}) -> TYPE
    scf.yield %longer : TYPE
  }}"""
        return self.add_step(text, [x, y, count], x.static, compute)

    def write_branch(self, x):
        """Its cast must hold only if the branch is taken."""
        flag, shape = self.add_number(self.rng.integers(2)), x.example.shape
        exact = format_type(shape)

        def compute(x, flag):
            require(flag <= 0 or x.shape == shape)
            return np.abs(x) if flag > 0 else x

        text = f"""scf.if {self.emit(f"arith.cmpi sgt, {flag.name}, %c0 : index")} -> TYPE {{
    %exact = tensor.cast {x.name} : TYPE to {exact}
    %positive = math.absf %exact : {exact}
    %loose = tensor.cast %positive : {exact} to TYPE
    scf.yield %loose : TYPE
  }} else {{
    scf.yield {x.name} : TYPE
  }}"""
        return self.add_step(text, [x, flag], x.static, compute)

    def write_segment_sum(self, x):
        count = self.add_number(self.draw_size())
        ids = self.add_ids(len(x.example), count.example)

        def compute(x, ids, count):
            require(len(x) == len(ids) and count >= 0 and (ids < count).all())
            sums = np.zeros((count, x.shape[1]), "f4")
            np.add.at(sums, ids, x)
            return sums

        operands = f"{x.name}, {ids.name}, {count.name} : {x.type}, {ids.type}"
        static = self.draw_static((count.example, x.example.shape[1]))
        text = f"segops.unsorted_segment_sum {operands} -> TYPE"
        return self.add_step(text, [x, ids, count], static, compute)

    def write_gather(self, x):
        ids = self.add_ids(self.draw_size(), len(x.example))

        def compute(x, ids):
            require((ids < len(x)).all())
            return x[ids]

        static = self.draw_static((len(ids.example), x.example.shape[1]))
        text = f"segops.gather {x.name}[{ids.name}] : {x.type}, {ids.type} -> TYPE"
        return self.add_step(text, [x, ids], static, compute)

    def write_scatter(self, x):
        ref = self.find_partner((self.draw_size(), x.example.shape[1]))
        ids = self.add_ids(len(x.example), len(ref.example))

        def compute(ref, ids, x):
            require(x.shape == (len(ids), ref.shape[1]) and (ids < len(ref)).all())
            ref = ref.copy()
            np.minimum.at(ref, ids, x)
            return ref

        types = f"{ref.type}, {ids.type}, {x.type}"
        text = f"segops.scatter_min {ref.name}[{ids.name}], {x.name} : {types} -> TYPE"
        return self.add_step(text, [ref, ids, x], ref.static, compute)
