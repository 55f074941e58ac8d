"""Calls under `jax.jit`, `jax.grad` and `jax.vmap`."""

import re
import runpy

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

import segops
from segops._frameworks.jax.framework import JAX

IDS = np.int32([2, 0, -1, 2, 2, 0, 1])
KINDS = "sum", "mean", "sqrt_n", "prod", "min", "max", "var", "logsumexp", "softmax"


@pytest.mark.parametrize("kind", KINDS)
def test_a_reduction_and_its_gradients(rng, kind):
    reduce, data = getattr(segops, f"unsorted_segment_{kind}"), rng.uniform(0.5, 2, (7, 3))
    with JAX.enable_x64():
        compiled = jax.jit(reduce, static_argnums=2)
        np.testing.assert_allclose(compiled(data, IDS, 3), reduce(data, IDS, 3))
        check_grads(lambda x: compiled(x, IDS, 3), (data,), 2 if kind == "var" else 1, ["rev"])


@pytest.mark.versions
def test_complex_gradients(rng):
    data = (rng.random(7) + 1j * rng.random(7)).astype("c8")
    check_grads(lambda x: segops.unsorted_segment_prod(jnp.array(x), IDS, 3), (data,), 1, ["rev"])


@pytest.mark.versions
def test_a_jitted_function_with_numbers_and_a_grouping(rng):
    @segops.jit
    def pool(table, rows, groups, scale, shift):
        return {"sums": segops.unsorted_segment_sum(table[rows] * scale + shift, groups)}

    table, rows, groups = rng.random((4, 3), "f4"), np.arange(7) % 4, segops.Segments(IDS, 3)

    def ours(table):
        return (pool(table, rows, groups, 0.5, 2)["sums"] ** 2).sum()

    def theirs(table):
        return (jax.ops.segment_sum(table[rows] * 0.5 + 2, IDS, 3) ** 2).sum()

    found, expected = (jax.jit(jax.value_and_grad(each))(table) for each in (ours, theirs))
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, rtol=1e-5), found, expected)


@pytest.mark.versions
def test_vmap_of_a_gradient(rng):
    def total(x, ids):
        return segops.unsorted_segment_max(x, ids, 3).sum()

    found = jax.vmap(jax.grad(total))(
        jnp.float32([[1, 2, 3]] * 2), jnp.int32([[0, 0, 2], [1, 1, 1]])
    )
    assert found.tolist() == [[0, 1, 1], [0, 0, 1]]


@pytest.mark.versions
def test_integers_of_64_bits_without_x64():
    @jax.jit
    def program(x, indices, values):
        counts = segops.sparse_bincount(indices, values, [9], 3)
        return segops.unsorted_segment_argmax(x, [0, 0, 2], 3), counts

    found = program(jnp.bfloat16([1, 5, 2]), jnp.int32([[0], [8], [3]]), jnp.int32([2, 2, 0]))
    assert [x.tolist() for x in found] == [[1, -1, 2], [1, 0, 2]]


def test_a_scatter_returns_a_copy():
    ref = jnp.ones(3)
    assert jax.jit(lambda x: segops.scatter_min(x, [1], [0.5]))(ref).tolist() == [1, 0.5, 1]
    assert ref.tolist() == [1, 1, 1]


@pytest.mark.versions
def test_a_bad_id_is_an_exception():
    take = jax.jit(segops.gather)
    with pytest.raises((ValueError, RuntimeError), match=r"index 5 is not in \[0, 2\)"):
        take(jnp.ones(2), jnp.int32([5])).block_until_ready()
    assert take(jnp.ones(2), jnp.int32([1])).tolist() == [1]


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (lambda ids: segops.unsorted_segment_sum(ids, ids, ids.max()), "num_segments is traced"),
        (lambda ids: segops.Segments(ids, 3).offsets, "depends on the data"),
        (lambda ids: segops.unsorted_segment_mean(ids, ids, 3), "jax_enable_x64 is off"),
        (lambda ids: segops.gather(["a", "b", "c"], ids), "must be an array of numbers"),
    ],
)
def test_what_cannot_work_says_so(program, message):
    with pytest.raises(TypeError, match=message):
        jax.jit(program)(IDS)


def test_the_example_learns(root, capsys):
    runpy.run_path(str(root / "examples/python/jax_network.py"), run_name="__main__")
    assert float(re.findall(r"([\d.]+)% right", capsys.readouterr().out)[0]) > 90


@pytest.mark.versions
def test_a_result_that_needs_64_bits_is_an_error():
    total = jax.jit(lambda ids: segops.unsorted_segment_sum([2**31, 2**31], ids, 2))
    with pytest.raises((ValueError, RuntimeError), match="needs 64 bits"):
        total(jnp.int32([0, 0])).block_until_ready()
    assert total(jnp.int32([-1, -1])).tolist() == [0, 0]


def test_a_python_float_updates_bfloat16():
    ref = jnp.ones(2, jnp.bfloat16)
    for add in (
        lambda x, y: segops.scatter_add(x, [1], y),
        lambda x, _: segops.scatter_add(x, [1], 0.5),
    ):
        assert jax.jit(add)(ref, 0.5).tolist() == [1, 1.5]


@pytest.mark.versions
def test_arrays_on_several_devices(python):
    code = """
        import jax, jax.numpy as jnp, numpy as np, segops
        from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
        shard_map = getattr(jax, "shard_map", None)
        if shard_map is None:
            from jax.experimental.shard_map import shard_map
        mesh, ids = Mesh(np.array(jax.devices()), "a"), jnp.array([0, 0, 1, 2])
        total = lambda table, ids: jax.lax.psum(segops.gather(table, ids).sum(), "a")
        shared = shard_map(total, mesh=mesh, in_specs=(P(), P("a")), out_specs=P())
        print(jax.grad(shared)(jnp.ones(3), ids).tolist())
        for spec in P(), P("a"):
            data = jax.device_put(jnp.arange(4.0), NamedSharding(mesh, spec))
            sums = segops.unsorted_segment_sum(data, ids, 3)
            print((sums + data[:3]).tolist())"""
    expected = "[2.0, 1.0, 1.0]\n" + "[1.0, 3.0, 5.0]\n" * 2
    assert python(code, JAX_NUM_CPU_DEVICES=2) == expected


@pytest.mark.versions
def test_jax_s_types_and_gradients():
    def compute(x, counts, half, weak):
        alias = total = x * 2
        total += 1
        return [x / counts, abs(x), x.clip(0, 1), (counts * 0.5)[::-1] * half, half * weak, alias]

    x = jnp.array([-1, -0.5, 0, 0.5, 1, 3])
    given = jnp.arange(1, len(x) + 1), x.astype(jnp.bfloat16), jnp.asarray(2.0)
    jitted = segops.jit(compute)
    for found, expected in zip(jitted(x, *given), compute(x, *given), strict=True):
        np.testing.assert_allclose(found.astype("f4"), expected.astype("f4"), 1e-6)
        assert found.dtype == expected.dtype
    gradients = (jax.grad(lambda x, f=f: sum(f(x, *given)).sum())(x) for f in (jitted, compute))
    np.testing.assert_allclose(*gradients, 1e-6)


@pytest.mark.versions
def test_forward_mode_is_refused_by_name():
    def total(x):
        return segops.unsorted_segment_prod(x, jnp.array([0, 1, 0]), 2).sum()

    x, slopes = jnp.array([2.0, 3.0, 5.0]), jax.jacfwd(total)
    refused = [slopes, jax.jit(slopes), jax.jacfwd(jax.jit(total)), jax.hessian(total)]
    for each in [*refused, jax.grad(lambda x: slopes(x).sum())]:
        with pytest.raises(TypeError, match="segops computes only backward gradients"):
            each(x)
    assert jax.jacrev(jax.jacrev(total))(x).tolist() == [[0, 0, 1], [0, 0, 0], [1, 0, 0]]
