"""Each function under each transformation of its framework, and under their pairs.

The answer is that of the same transformations of the framework's own ops. SEGOPS_ALL_PAIRS=1 runs
every pair on every function; otherwise each pair gets one.
"""

import itertools
import os
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import segops

IDS, COUNT = [2, 0, 2, 1, 0, 2], 3
KINDS = ["sum", "mean", "sqrt_n", "prod", "min", "max", "var", "logsumexp", "softmax"]
NAMES = [*KINDS, "gather", "scatter_add", "scatter_min", "scatter_max", "scatter_update", "jit"]


def define(name, xp):
    """By segops and by `xp`, the library's namespace. Each keeps the shape of its argument."""
    ids = xp.asarray(IDS)
    rows = [[at for at, each in enumerate(IDS) if each == n] for n in range(COUNT)]
    plain = {
        "sum": lambda x: xp.sum(x, 0),
        "mean": lambda x: xp.mean(x, 0),
        "sqrt_n": lambda x: xp.sum(x, 0) / x.shape[0] ** 0.5,
        "prod": lambda x: xp.prod(x, 0),
        "min": lambda x: xp.amin(x, 0),
        "max": lambda x: xp.amax(x, 0),
        "var": lambda x: xp.mean((x - xp.mean(x, 0)) ** 2, 0),
        "logsumexp": lambda x: xp.log(xp.sum(xp.exp(x), 0)),
        "scatter_update": lambda x: x[-1],
    }

    def reduce(kind, x):
        return xp.stack([plain[kind](xp.stack([x[at] for at in each])) for each in rows])

    def spread(x):
        return xp.stack([x[each] for each in IDS])

    if name == "softmax":
        return (
            lambda x: segops.unsorted_segment_softmax(x, ids, COUNT),
            lambda x: xp.exp(x - spread(reduce("logsumexp", x))),
        )
    if name in KINDS:
        function = getattr(segops, f"unsorted_segment_{name}")
        return lambda x: spread(function(x, ids, COUNT)) * x, lambda x: spread(reduce(name, x)) * x
    if name == "gather":
        return lambda x: segops.gather(x, ids) * x, lambda x: spread(x) * x
    if name == "jit":
        fused = segops.jit(lambda x, ids: segops.unsorted_segment_sum(x[ids] * x / 9, ids, 6))
        return lambda x: spread(fused(x, ids)), lambda x: spread(reduce("sum", spread(x) * x / 9))
    combine = {
        "scatter_add": lambda old, x: old + reduce("sum", x),
        "scatter_min": lambda old, x: xp.minimum(old, reduce("min", x)),
        "scatter_max": lambda old, x: xp.maximum(old, reduce("max", x)),
        "scatter_update": lambda old, x: reduce(name, x),
    }[name]
    return (
        lambda x: spread(getattr(segops, name)(x[:COUNT] * 1.1, ids, x * x)),
        lambda x: spread(combine(x[:COUNT] * 1.1, x * x)),
    )


def list_cases(transformations):
    pairs = list(itertools.product(transformations, repeat=2))
    singles = [(name, (each,)) for name in NAMES for each in transformations]
    if os.environ.get("SEGOPS_ALL_PAIRS") == "1":
        return [*singles, *itertools.product(NAMES, pairs)]
    return [*singles, *zip(itertools.cycle(NAMES), pairs)]


def compare(name, xp, x, transformations, refusal):
    """`refusal` is what an error must say, if the case may be refused."""
    ours, theirs = define(name, xp)
    for each in transformations:
        ours, theirs = each(ours), each(theirs)
    expected = theirs(x)
    try:
        found = ours(x)
    except Exception as error:
        if not (refusal and re.search(refusal, str(error))):
            raise
        return
    assert found.dtype == expected.dtype
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=1e-4)


def draw_argument():
    return np.random.default_rng(0).uniform(0.5, 1.5, (len(IDS), 2)).astype("f4")


def in_autocast(function):
    return torch.autocast("cpu", torch.bfloat16)(function)


def with_meta_run(function):
    """The result on meta tensors must have the shape and the type of the real one."""

    def run(x):
        found, blank = function(x), function(x.to("meta"))
        assert (blank.shape, blank.dtype, blank.is_meta) == (found.shape, found.dtype, True)
        return found

    return run


TORCH = {
    "grad": lambda f: torch.func.grad(lambda x: f(x).sin().sum()),
    "vmap": lambda f: lambda x: torch.func.vmap(f)(torch.stack([x, x * 0.9])).mean(0),
    "forward": lambda f: lambda x: torch.func.jvp(f, (x,), (x.cos(),))[1],
    "autocast": in_autocast,
    "meta": with_meta_run,
}


# A backward function that starts with the ids, and one that needs the table's old values.
DELICATE = [("gather", ("grad", "meta")), ("scatter_min", ("vmap", "grad"))]


@pytest.mark.parametrize(("name", "steps"), sorted({*list_cases(TORCH), *DELICATE}), ids=str)
def test_pytorch(name, steps):
    refusal = "forward" in steps and "has a tangent, but segops computes only backward"
    compare(name, torch, torch.tensor(draw_argument()), [TORCH[each] for each in steps], refusal)


def run_in_jax(name, steps):
    import jax
    import jax.numpy as jnp
    from jax.sharding import PartitionSpec as P

    def shard(function, axis):
        """Each device has the same table, and its own half of the sharded data."""
        mesh = jax.make_mesh((2, 2), ("a", "b"), (jax.sharding.AxisType.Auto,) * 2)

        def each(x, scale):
            return jax.lax.psum(function(x * scale[0]) + function(x) * scale[0], axis)

        options = {"in_specs": (P(), P(axis)), "out_specs": P(), "axis_names": {axis}}
        if steps.count("shard_map") == 1 or axis == "b":
            options["mesh"] = mesh
        return jax.jit(lambda x: jax.shard_map(each, **options)(x, jnp.array([0.9, 1.1])))

    axes = iter("ab"[-steps.count("shard_map") :])
    known = {
        "jit": jax.jit,
        "grad": lambda f: jax.grad(lambda x: jnp.sin(f(x)).sum()),
        "vmap": lambda f: lambda x: jax.vmap(f)(jnp.stack([x, x * 0.9])).mean(0),
        "scan": lambda f: lambda x: jax.lax.scan(lambda c, s: (c + f(x * s), None), x, jnp.ones(2))[
            0
        ],
        "forward": lambda f: lambda x: jax.jvp(f, (x,), (jnp.cos(x),))[1],
    }
    chosen = [
        known.get(each) or (lambda f, axis=next(axes): shard(f, axis))  # noqa: B008
        for each in steps
    ]
    refusal = "forward" in steps and "has a tangent, but segops computes only backward"
    compare(name, jnp, jnp.asarray(draw_argument()), chosen, refusal)


JAX = ["jit", "grad", "vmap", "scan", "shard_map", "forward"]


@pytest.mark.parametrize("first", JAX)
def test_jax(python, root, first):
    """It needs several devices, and so a process of its own."""
    cases = [each for each in list_cases(JAX) if each[1][0] == first]
    code = f"""
        import sys
        sys.path.insert(0, {str(root / "test/Python")!r})
        from test_transformations import run_in_jax
        for case in {cases!r}:
            try:
                run_in_jax(*case)
            except Exception as error:
                print(case, repr(error)[:500])
        print("done")"""
    assert python(code, JAX_NUM_CPU_DEVICES=4) == "done\n"


def list_tensorflows_transformations(tf):
    def differentiate(function, x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            total = tf.reduce_sum(tf.sin(function(x)))
        return tape.gradient(total, x)

    def push_forward(function, x):
        with tf.autodiff.ForwardAccumulator(x, tf.cos(x)) as forward:
            found = function(x)
        return forward.jvp(found)

    def scan(function, x):
        return tf.scan(lambda total, scale: total + function(x * scale), tf.ones(2), x)[-1]

    steps = {
        "function": lambda f, x: tf.function(lambda x: f(x), autograph=False)(x),
        "grad": differentiate,
        "forward": push_forward,
        "vmap": lambda f, x: tf.reduce_mean(tf.vectorized_map(f, tf.stack([x, x * 0.9])), 0),
        "scan": lambda f, x: tf.function(lambda x: scan(f, x), autograph=False)(x),
    }
    return {name: partial(partial, step) for name, step in steps.items()}


@pytest.mark.parametrize(
    ("name", "steps"), list_cases(["function", "grad", "forward", "vmap", "scan"]), ids=str
)
def test_tensorflow(name, steps):
    import tensorflow as tf

    known = list_tensorflows_transformations(tf)
    xp = SimpleNamespace(
        **{name: getattr(tf, f"reduce_{name}") for name in ("sum", "mean", "prod")},
        **{name: getattr(tf.math, name) for name in ("exp", "log", "minimum", "maximum")},
        amin=tf.reduce_min,
        amax=tf.reduce_max,
        asarray=tf.constant,
        stack=tf.stack,
    )
    # TensorFlow's own segment ops fail in the same way.
    refusal = steps == ("vmap", "forward") and "'variant'> is not compatible"
    compare(name, xp, tf.constant(draw_argument()), [known[each] for each in steps], refusal)
