"""Times matrix products and sums along an axis beside NumPy's and PyTorch's."""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
import torch

import segops
from reporting.report import Figures, Suite, one_table
from timing.turns import time_in_turns

# Each is an einsum, the sizes of its letters, and an element type. Only the size of m is dynamic.
LAYER = {"m": 50_000, "k": 128, "n": 64}
JOBS = [
    ("mk,kn->mn", LAYER, "f32"),
    ("mk,nk->mn", LAYER, "f32"),
    ("mk,mn->kn", LAYER, "f32"),
    ("km,kn->mn", LAYER, "f32"),
    ("km,nm->kn", LAYER, "f32"),
    ("nk,km->nm", LAYER, "f32"),
    *(
        (formula, {"m": 50_000, "k": k, "n": n}, "f32")
        for k, n in [(128, 128), (50, 128), (20, 384), (92, 92)]
        for formula in ("mk,nk->mn", "mn,nk->mk", "mn,mk->nk")
    ),
    ("mk,kn->mn", LAYER, "f64"),
    ("mk,kn->mn", {"m": 20_000, "k": 500, "n": 7}, "f32"),
    ("mk,kn->mn", {"m": 1000, "k": 1000, "n": 1000}, "f32"),
    ("mk,k->m", LAYER, "f32"),
    ("mk->m", LAYER, "f32"),
    ("mk->k", LAYER, "f32"),
]


def to_mlir(formula: str, sizes: dict[str, int], element: str) -> str:
    *inputs, output = formula.replace("->", ",").split(",")
    summed = [letter for letter in inputs[0] if letter not in output]
    loops = ", ".join([*output, *summed] if inputs[1:] else inputs[0])

    def tensor(letters: str) -> str:
        return f"tensor<{''.join('?x' if x == 'm' else f'{sizes[x]}x' for x in letters)}{element}>"

    maps = ", ".join(f"affine_map<({loops}) -> ({', '.join(x)})>" for x in [*inputs, output])
    kinds = ", ".join('"reduction"' if x in summed else '"parallel"' for x in loops.split(", "))
    names, types = [f"%a{i}" for i in range(len(inputs))], [tensor(x) for x in inputs]
    result = tensor(output)
    term = f"%term = arith.mulf %x0, %x1 : {element}" if inputs[1:] else ""
    return f"""
    func.func @main({", ".join(map("{}: {}".format, names, types))}, %m: index) -> {result} {{
      %zero = arith.constant 0.0 : {element}
      %empty = tensor.empty({"%m" if "m" in output else ""}) : {result}
      %zeros = linalg.fill ins(%zero : {element}) outs(%empty : {result}) -> {result}
      %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
          ins({", ".join(names)} : {", ".join(types)}) outs(%zeros : {result}) {{
      ^bb0({"".join(f"%x{i}: {element}, " for i in range(len(inputs)))}%sum: {element}):
        {term}
        %new = arith.addf %sum, {"%term" if term else "%x0"} : {element}
        linalg.yield %new : {element}
      }} -> {result}
      return %r : {result}
    }}"""


def in_library(library: ModuleType, formula: str, arrays: list[Any]) -> Callable[[], Any]:
    """Each call writes to the same memory, so that none waits for fresh pages."""
    *inputs, output = formula.replace("->", ",").split(",")
    axis = next(i for i, letter in enumerate(inputs[0]) if letter not in output)
    if inputs[1:]:
        lhs = arrays[0] if axis else arrays[0].T
        rhs = arrays[1] if inputs[1][0] == inputs[0][axis] else arrays[1].T
        call = partial(library.matmul, lhs, rhs)
    else:
        call = partial(library.sum, arrays[0], axis)
    return partial(call, out=call())


def get_name(formula: str, sizes: dict[str, int], element: str) -> str:
    shown = ", ".join(f"{x} {size:,}" for x, size in sizes.items() if x in formula)
    return f"`{formula}`, {shown}, `{element}`"


ROWS = {get_name(*each): each for each in JOBS}


def measure(name: str) -> Figures:
    (formula, sizes, element), rng = ROWS[name], np.random.default_rng(0)
    shapes = [[sizes[x] for x in each] for each in formula.split("->")[0].split(",")]
    arrays = [rng.random(shape).astype(element.replace("f", "float")) for shape in shapes]
    compiled = segops.compile(to_mlir(formula, sizes, element)).main
    calls: dict[str, Callable[[], Any]] = {
        "segops": partial(compiled, *arrays, sizes["m"]),
        "NumPy": in_library(np, formula, arrays),
        "PyTorch": in_library(torch, formula, [torch.tensor(each) for each in arrays]),
    }
    np.testing.assert_allclose(calls["segops"](), calls["NumPy"](), rtol=1e-3)
    times = time_in_turns(calls)
    return times | {"over PyTorch": times["segops"] / times["PyTorch"]}


SUITE = Suite(
    ROWS, partial(map, measure), one_table("op", ["segops", "NumPy", "PyTorch"], ["over PyTorch"])
)
