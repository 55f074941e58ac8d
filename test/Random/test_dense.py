"""Matrix products and sums along rows, against NumPy."""

import numpy as np
import pytest

from support.harness import Program, element_type


def einsum(formula, arrays, static=""):
    """The result starts as the last array. Only the letters in `static` have static sizes."""
    operands = formula.replace("->", ",").split(",")
    loops = sorted(set("".join(operands)))
    element = element_type(arrays[0].dtype)
    types = [
        "tensor<"
        + "".join(f"{n if x in static else '?'}x" for x, n in zip(each, a.shape, strict=True))
        + f"{element}>"
        for each, a in zip(operands, arrays, strict=True)
    ]
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(x)})>" for x in operands)
    kinds = ", ".join('"parallel"' if x in operands[-1] else '"reduction"' for x in loops)
    text = f"""
    func.func @main(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}) -> {types[2]} {{
      %0 = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
          ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]}) {{
      ^bb0(%x: {element}, %y: {element}, %sum: {element}):
        %term = arith.mulf %x, %y : {element}
        %new = arith.addf %sum, %term : {element}
        linalg.yield %new : {element}
      }} -> {types[2]}
      return %0 : {types[2]}
    }}"""
    return Program(text, arrays)


def make(formula, sizes, fill):
    return [fill([sizes[x] for x in each]) for each in formula.replace("->", ",").split(",")]


@pytest.mark.parametrize(
    ("formula", "sizes", "static", "dtype"),
    [
        ("mk,kn->mn", {"m": 401, "k": 300, "n": 35}, "", "f4"),
        ("mk,kn->mn", {"m": 12, "k": 128, "n": 64}, "kn", "f4"),
        ("mk,nk->mn", {"m": 200, "k": 17, "n": 7}, "n", "f8"),
        ("km,kn->mn", {"m": 205, "k": 5003, "n": 20}, "mn", "f4"),
        ("mk,kn->mn", {"m": 9, "k": 2050, "n": 1030}, "k", "f4"),
        ("mk,kn->nm", {"m": 33, "k": 2100, "n": 7}, "", "f4"),
        ("bmk,bkn->bmn", {"b": 3, "m": 7, "k": 2500, "n": 17}, "b", "f4"),
        ("bmk,kn->mbn", {"b": 4, "m": 13, "k": 9, "n": 16}, "", "f8"),
        ("mk,kn->mn", {"m": 5, "k": 0, "n": 3}, "", "f4"),
        ("mk,kn->mn", {"m": 0, "k": 3000, "n": 3}, "", "f4"),
        ("mk,k->m", {"m": 3000, "k": 37}, "", "f4"),
        ("k,k->", {"k": 1001}, "", "f8"),
    ],
)
def test_products(run, rng, formula, sizes, static, dtype):
    # Sums of small whole numbers are exact in any order.
    a, b, c = make(formula, sizes, lambda shape: rng.integers(-9, 9, shape).astype(dtype))
    found = run(einsum(formula, [a, b, c], static)).results[0]
    np.testing.assert_array_equal(found, np.einsum(formula, a, b) + c)


def test_a_product_has_the_same_bits_on_any_number_of_threads(run, rng):
    sizes = {"m": 50, "k": 9000, "n": 20}
    program = einsum("km,kn->mn", make("km,kn->mn", sizes, lambda shape: rng.random(shape, "f4")))
    one, five = (run(program, f"--threads={n}").results[0] for n in (1, 5))
    assert one.tobytes() == five.tobytes()
