"""What JAX exports as StableHLO, imported and run, against XLA."""

import jax
import jax.export
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import segops


def assert_same(compiled, function, *arguments):
    copies = [np.array(each) for each in arguments]
    found, expected = compiled(*copies), jax.tree.leaves(jax.jit(function)(*arguments))
    for own, other in zip(jax.tree.leaves(found), expected, strict=True):
        assert (own.dtype, own.shape) == (other.dtype, other.shape)
        tolerance = 1e-4 if own.dtype.kind in "fc" else 0
        np.testing.assert_allclose(own, other, rtol=tolerance, atol=tolerance)
    np.testing.assert_equal(copies, list(arguments))


def compare(function, *arguments):
    assert_same(segops.compile(jax.jit(function).lower(*arguments)).main, function, *arguments)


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
    compiled = segops.compile(exported).main
    for count, length in (1, 1), (5, 40), (300, 2000):
        table, ids = rng.random((count, 4), "f4"), rng.integers(-2, count + 2, (2, length), "i4")
        assert_same(compiled, pool, table, *ids)
    with pytest.raises(ValueError, match="polymorphic shapes"):
        compiled(table, ids[0], ids[1, 1:])


def test_a_scatter_starts_from_its_operand():
    def multiply(table, ids, factors):
        return table.at[ids].multiply(factors), jax.ops.segment_prod(factors / 1e29, ids, 2)

    compare(multiply, np.float32([0, 2]), np.int32([0, 0]), np.float32([1e30, 1e30]))


def relax(distances, sources, targets, lengths):
    return distances.at[targets].min(distances[sources] + lengths)


def find_paths_in_steps(start, *edges):
    return lax.fori_loop(0, len(start), lambda _, known: relax(known, *edges), start)


def find_paths_by_scan(start, *edges):
    return lax.scan(lambda known, _: (relax(known, *edges), known.min()), start, length=9)


def find_paths_until_settled(start, *edges):
    def step(state):
        return relax(state[0], *edges), state[0], state[2] + 1

    first = start, start - 1, jnp.uint32(0)
    return lax.while_loop(lambda state: (state[0] != state[1]).any(), step, first)


@pytest.mark.parametrize(
    "program", [find_paths_in_steps, find_paths_by_scan, find_paths_until_settled]
)
def test_bellman_ford(rng, program):
    start = np.float32([0] + [np.inf] * 19)
    given = start, *rng.integers(0, 20, (2, 70), "i4"), rng.random(70, "f4")
    for target in "cpu", "cuda-emulated":
        assert_same(segops.compile(jax.jit(program).lower(*given), target).main, program, *given)


def test_branches(rng):
    def program(x, ids, choice):
        branches = [lambda: x, lambda: x.at[ids].add(x), lambda: x[ids] * 2]
        nested = lax.cond(
            choice > 0, lambda: lax.fori_loop(0, choice, lambda _, y: y + x, x), lambda: -x
        )
        return lax.switch(choice, branches), nested

    given = rng.random(9, "f4"), rng.integers(0, 9, 9, "i4")
    compiled = segops.compile(jax.jit(program).lower(*given, np.int32(0))).main
    for choice in np.int32([-1, 0, 1, 2, 7]):
        assert_same(compiled, program, *given, choice)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("scan", "dtype"),
    [
        (lax.cumsum, "f4"),
        (lax.cumsum, "u1"),
        (lax.cumprod, "i4"),
        (lax.cummax, "f4"),
        (lax.cummin, "i2"),
        (lax.cumlogsumexp, "f4"),
    ],
)
def test_cumulative_reductions(rng, scan, dtype, reverse):
    x = rng.uniform(0, 99, (3, 5, 1, 4)).astype(dtype)
    compare(lambda x: [scan(x, axis, reverse) for axis in range(4)], x)


def test_a_long_cumulative_sum_does_not_drift():
    x = np.full(10**6, 0.1, "f4")
    found = segops.compile(jax.jit(jnp.cumsum).lower(x)).main(x)
    np.testing.assert_allclose(found, x.cumsum(dtype="f8"), rtol=1e-6)


def test_a_readout_of_graphs(rng):
    def read_out(nodes, counts):
        graphs = jnp.repeat(jnp.arange(len(counts)), counts, total_repeat_length=len(nodes))
        return jax.ops.segment_sum(nodes, graphs, len(counts))

    compare(read_out, rng.random((12, 3), "f4"), np.int32([4, 0, 1, 7]))


@pytest.mark.parametrize(
    ("start", "window", "message"),
    [(0, ((2,), (1,), "VALID"), "only as a cumulative"), (1, ((4,), (1,), [(3, 0)]), "initial")],
)
def test_other_windows_are_refused(start, window, message):
    lowered = jax.jit(lambda x: lax.reduce_window(x, start, lax.add, *window)).lower(jnp.arange(4))
    with pytest.raises(ValueError, match=message):
        segops.compile(lowered).main(jnp.arange(4))


@pytest.mark.versions
def test_arguments_that_jax_drops_keep_their_places():
    def program(unused, pair, also_unused):
        return pair["b"] - pair["a"]

    x = np.float32([1, 2])
    given = x, {"a": x, "b": x * 4}, np.ones((2, 2), "u1")
    for each in jax.jit(program).lower(*given), jax.export.export(jax.jit(program))(*given):
        assert segops.compile(each).main(*jax.tree.leaves(given)).tolist() == [3, 6]


def test_a_serialized_export_is_named():
    exported = jax.export.export(jax.jit(jnp.sin))(np.ones(2, "f4"))
    for data in exported.mlir_module_serialized, bytes(exported.serialize()):
        with pytest.raises(ValueError, match="this is serialized StableHLO"):
            segops.compile(data)
