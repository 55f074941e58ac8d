"""What JAX exports as StableHLO, imported and run, against XLA."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.extend.mlir import ir
from jax.interpreters import mlir

import segops


def compile_generic(module):
    return segops.compile(module.operation.get_asm(print_generic_op_form=True)).main


def assert_same(compiled, function, *arguments):
    copies = [np.array(each) for each in arguments]
    found, expected = compiled(*copies), jax.tree.leaves(jax.jit(function)(*arguments))
    for own, other in zip(jax.tree.leaves(found), expected, strict=True):
        assert (own.dtype, own.shape) == (other.dtype, other.shape)
        tolerance = 1e-4 if own.dtype.kind in "fc" else 0
        np.testing.assert_allclose(own, other, rtol=tolerance, atol=tolerance)
    np.testing.assert_equal(copies, list(arguments))


def compare(function, *arguments):
    lowered = jax.jit(function, keep_unused=True).lower(*arguments)
    assert_same(compile_generic(lowered.compiler_ir()), function, *arguments)


def draw_windows(rng):
    """An operand, indices, a window's sizes, and the five lists of dimension numbers.

    XLA drops a window that is only partly out of range, so none is."""
    shape = rng.integers(1, 5, rng.integers(1, 5)).tolist()
    roles = rng.choice(["batch", "collapsed", "part", "whole"], len(shape))
    dims = {role: tuple(np.flatnonzero(roles == role).tolist()) for role in set(roles)}
    batch, collapsed = dims.get("batch", ()), dims.get("collapsed", ())
    sizes = [
        {"whole": size, "part": int(rng.integers(size)) + 1}.get(role, 1)
        for role, size in zip(roles, shape, strict=True)
    ]
    started = [
        d for d in rng.permutation(len(shape)).tolist() if d not in batch and rng.random() < 0.7
    ]
    extents = [shape[d] for d in batch] + rng.integers(1, 6, rng.integers(3)).tolist()
    order = rng.permutation(len(extents))
    limits = np.array([shape[d] - sizes[d] + 1 for d in started], int)
    indices = rng.integers(0, limits, [extents[n] for n in order] + [len(started)])
    indices += rng.choice([0, -9, 9, 2**31 - 9], indices.shape, p=[0.85, 0.05, 0.05, 0.05])
    count = len(shape) - len(batch) - len(collapsed)
    window = tuple(sorted(rng.permutation(len(extents) + count)[:count].tolist()))
    in_indices = tuple(np.argsort(order)[: len(batch)].tolist())
    numbers = window, collapsed, tuple(started), batch, in_indices
    return rng.integers(-9, 9, shape), indices.astype("i4"), sizes, numbers


@pytest.mark.parametrize("seed", range(30))
def test_random_gathers_and_scatters(rng, seed):
    operand, indices, sizes, numbers = draw_windows(rng)
    scatters = [lax.scatter_add, lax.scatter_max, lax.scatter_min, lax.scatter_mul, lax.scatter_sub]
    scatter, dtype = scatters[seed % 5], ["f4", "i4", "u1"][seed % 3]

    def program(operand, indices):
        options = {"mode": "promise_in_bounds"}
        items = lax.gather(operand, indices, lax.GatherDimensionNumbers(*numbers), sizes, **options)
        updates = (items + jnp.arange(items.size).reshape(items.shape).astype(dtype)) % 3
        return items, scatter(operand, indices, updates, lax.ScatterDimensionNumbers(*numbers))

    compare(program, operand.astype(dtype), indices)


def attend(weights, x, senders, receivers):
    h = (x @ weights).reshape(len(x), 2, -1)
    scores = jax.nn.leaky_relu((h[senders] * h[receivers]).sum(-1))
    peaks = jax.ops.segment_max(scores, receivers, len(x))
    shares = jnp.exp(scores - peaks[receivers])
    shares /= jax.ops.segment_sum(shares, receivers, len(x))[receivers] + 1e-6
    pooled = jax.ops.segment_sum(shares[..., None] * h[senders], receivers, len(x))
    return jax.nn.log_softmax(jax.nn.gelu(pooled.reshape(len(x), -1)))[:, 1:4].mean()


def embed(table, x, rows, bags):
    vectors = jnp.take(table, rows % 7, axis=0, mode="fill", fill_value=0)
    counts = jnp.bincount(bags, length=len(x)).clip(1)
    pooled = jnp.zeros((len(x), 8)).at[bags].add(vectors) / counts[:, None]
    both = jnp.concatenate([pooled, x], 1).at[rows[:1]].set(1.0)
    return jax.nn.sigmoid(jnp.take_along_axis(both, both.argmax(1)[:, None], 1)).sum()


@pytest.mark.parametrize("model", [attend, embed])
def test_a_model_and_its_gradients(rng, model):
    weights, x = rng.standard_normal((6, 8), "f4") / 3, rng.standard_normal((20, 6), "f4")
    sources, targets = rng.integers(-20, 20, 90, "i4"), rng.integers(0, 19, 90, "i4")
    compare(jax.value_and_grad(model, (0, 1)), weights, x, sources, targets)


def test_vmap_and_nan(rng):
    def program(x, ids):
        low = jax.vmap(lambda row, own: jnp.ones(4).at[own].min(row))(x, ids)
        return low, jax.vmap(lambda row: jax.ops.segment_max(row, ids[0], 6))(x)

    x = rng.standard_normal((3, 9), "f4")
    x[1, 2] = np.nan
    compare(program, x, rng.integers(0, 5, (3, 9), "i4"))


def test_a_sum_of_halves_rounds_after_each_update():
    compare(
        lambda x, ids: jax.ops.segment_sum(x, ids, 1), np.ones(3000, "f2"), np.zeros(3000, "i4")
    )


def test_arithmetic_at_its_limits():
    def program(x, y, real):
        unsigned = x.astype("u4"), y.astype("u4")
        whole = lax.div(x, y), lax.rem(x, y), lax.div(*unsigned), x << y, x >> y, ~x, jnp.sign(x)
        rounded = real.astype("i1"), real.astype("u4"), real.astype(bool), jnp.round(real)
        return whole, rounded, lax.shift_right_logical(x, y), jnp.isfinite(real), jnp.sign(real)

    x, y = (each.ravel() for each in np.meshgrid(*[np.int32([-(2**31), -1, 0, 7, 32])] * 2))
    compare(program, x, y, np.float32([np.nan, -np.inf, 1e20, -0.0, 2.5, -3.7, 127.9, 128, -129]))


def test_symbolic_sizes(rng):
    def pool(table, rows, ids):
        sums = jax.ops.segment_sum(
            table[rows] * jnp.arange(rows.shape[0])[:, None], ids, table.shape[0]
        )
        return sums[1:].reshape(-1, 2) / rows.shape[0]

    nodes, edges = jax.export.symbolic_shape("nodes, edges")
    shapes = ((nodes, 4), "f4"), ((edges,), "i4"), ((edges,), "i4")
    exported = jax.export.export(jax.jit(pool))(*(jax.ShapeDtypeStruct(*x) for x in shapes))
    with mlir.make_ir_context():
        compiled = compile_generic(ir.Module.parse(exported.mlir_module()))
    for count, length in (1, 1), (5, 40), (300, 2000):
        table, ids = rng.random((count, 4), "f4"), rng.integers(-2, count + 2, (2, length), "i4")
        assert_same(compiled, pool, table, *ids)
    with pytest.raises(ValueError, match="polymorphic shapes"):
        compiled(table, ids[0], ids[1, 1:])


def test_a_scatter_starts_from_its_operand():
    def multiply(table, ids, factors):
        return table.at[ids].multiply(factors), jax.ops.segment_prod(factors / 1e29, ids, 2)

    compare(multiply, np.float32([0, 2]), np.int32([0, 0]), np.float32([1e30, 1e30]))
