"""A jitted function sees what has changed outside it."""

import dataclasses
import functools
import gc
import types
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tensorflow as tf
import torch

import segops

SCALE = 2.0
X = np.float32([1, 2])


def assert_follows(function, change, x=X, compile=lambda function: function):
    jitted = compile(segops.jit(function))
    results = []
    for step in lambda: None, change:
        step()
        for _ in range(2):
            found, expected = jitted(x), function(x)
            assert (found.tolist(), found.dtype) == (expected.tolist(), expected.dtype)
        results.append((found.tolist(), found.dtype))
    assert results[0] != results[1]


def by_global(x):
    return x * SCALE


class Base:
    shift = 1.0

    def compute(self, x):
        return x * self.factor + self.shift


class Derived(Base):
    def __init__(self):
        self.hidden = 2.0

    @property
    def factor(self):
        return self.hidden

    def compute(self, x):
        return super().compute(x) * getattr(self, "extra", 1)


@dataclasses.dataclass(slots=True)
class Slotted:
    value: float = 2.0


def list_changes(monkeypatch):
    """Each is a function, and a change of something that it reads."""
    number, table, long = 2.0, {"a": [1.0, 2.0]}, list(range(100))
    own, slotted, module = Derived(), Slotted(), types.ModuleType("settings")
    config = types.SimpleNamespace(inner=types.SimpleNamespace(rate=2.0), activate=abs)
    module.rate, names = 2.0, {"a"}

    def rebind():
        nonlocal number
        number = 3.0

    def set_global():
        monkeypatch.setitem(globals(), "SCALE", 3.0)

    nested = segops.jit(by_global)
    return {
        "a global": (by_global, set_global),
        "a helper's global": (lambda x: by_global(x), set_global),
        "a jitted helper's global": (lambda x: nested(x) + 0, set_global),
        "a partial's global": (functools.partial(by_global), set_global),
        "a closure": (lambda x: x * number, rebind),
        "an item": (lambda x: x * table["a"][1], lambda: table["a"].__setitem__(1, 5.0)),
        "a new item": (lambda x: x * sum(table["a"]), lambda: table["a"].append(5.0)),
        "a new key": (lambda x: x * table.get("b", 1), lambda: table.update(b=5)),
        "a long list": (lambda x: x * long[50], lambda: long.__setitem__(50, 5)),
        "a set": (lambda x: x * ("b" in names), lambda: names.add("b")),
        "an attribute": (
            lambda x: x * config.inner.rate,
            lambda: setattr(config.inner, "rate", 3.0),
        ),
        "a function": (
            lambda x: config.activate(x),
            lambda: setattr(config, "activate", lambda x: -x),
        ),
        "a module's variable": (lambda x: x * module.rate, lambda: setattr(module, "rate", 3.0)),
        "a slot": (lambda x: x * slotted.value, lambda: setattr(slotted, "value", 3.0)),
        "a property": (own.compute, lambda: setattr(own, "hidden", 3.0)),
        "a missing attribute": (own.compute, lambda: setattr(own, "extra", 3.0)),
        "a class's attribute": (own.compute, lambda: monkeypatch.setattr(Base, "shift", 3.0)),
        "a hidden attribute": (own.compute, lambda: setattr(own, "shift", 3.0)),
    }


@pytest.mark.parametrize("name", list_changes(None))
def test_python_s_values(monkeypatch, name):
    assert_follows(*list_changes(monkeypatch)[name])


@pytest.mark.versions
@pytest.mark.parametrize("name", list_changes(None))
def test_python_s_values_under_torch_compile(monkeypatch, name):
    torch.compiler.reset()

    def compile(jitted):
        return torch.compile(lambda x: jitted(x), backend="eager", fullgraph=True)

    assert_follows(*list_changes(monkeypatch)[name], torch.tensor(X), compile)


def test_less_usual_ways(monkeypatch):
    table = {"a": 2.0}
    look_up, view = table.get, types.MappingProxyType(table)
    wrapper = functools.wraps(np.exp)(lambda x: x * table["a"])
    for function in lambda x: x * look_up("a"), lambda x: x * view["a"], lambda x: wrapper(x):
        assert_follows(function, lambda: table.update(a=table["a"] + 1))
    shift = segops.jit(lambda cls, x: x + cls.shift)
    shift(Base, X)
    monkeypatch.setattr(Base, "shift", 5.0)
    assert shift(Base, X).tolist() == [6, 7]


def test_equal_values_of_another_kind():
    values = [0]
    assert_follows(lambda x: x * values[0], lambda: values.__setitem__(0, 0.0), np.int8([1]))
    assert_follows(lambda x: 1 / (x * values[0]), lambda: values.__setitem__(0, -0.0))


@pytest.mark.parametrize("is_read_only", [False, True])
def test_an_array_of_numpy_s(is_read_only):
    base = np.ones(2)
    view = base[:]
    view.setflags(write=not is_read_only)
    assert_follows(lambda x: x * (view + 1), lambda: base.fill(2))


def test_a_compiled_graph_names_the_array_that_has_changed():
    weights = np.ones(2, "f4")
    config = types.SimpleNamespace(weights=weights)
    scale = segops.jit(lambda x: x * torch.from_numpy(config.weights + 1))
    compiled = torch.compile(lambda x: scale(x), backend="eager", fullgraph=True)
    assert compiled(torch.ones(2)).tolist() == [2, 2]
    weights[0] = 3
    with pytest.raises(RuntimeError, match=r"\.weights has changed"):
        compiled(torch.ones(2))


@pytest.mark.parametrize(
    "function",
    [lambda x, t: x * (t + 1), lambda x, t: x * t.cumsum(0), lambda x, t: x * t[0].item()],
)
@pytest.mark.parametrize("change", [lambda t: t.mul_(5), lambda t: t.numpy().fill(5)])
def test_a_tensor(function, change):
    table = torch.ones(2)
    assert_follows(lambda x: function(x, table), lambda: change(table), torch.tensor(X))


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.LeakyReLU(0.5), torch.nn.Dropout()).eval()
        self.config = types.SimpleNamespace(weight=torch.ones(2))
        self.parent = types.SimpleNamespace(block=self)
        self.scale, self.calls = 2.0, 0

    def compute(self, x):
        return self.layers(-x) * self.parent.block.scale * self.config.weight

    @segops.jit
    def forward(self, x):
        self.calls += 1
        return self.compute(x)


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda block: setattr(block, "scale", 4.0),
        lambda block: setattr(block.config, "weight", torch.zeros(2)),
        lambda block: setattr(block.layers[0], "negative_slope", 0.25),
        lambda block: block.layers.append(torch.nn.ReLU()),
        lambda block: block.layers.__setitem__(0, torch.nn.Identity()),
        lambda block: block.layers.register_forward_hook(lambda _, __, y: y * 2),
    ],
)
def test_a_module(change, is_compiled):
    torch.compiler.reset()
    block, x = Block(), torch.tensor(X)
    call = torch.compile(block, backend="eager", fullgraph=True) if is_compiled else block
    before = call(x)
    change(block)
    assert call(x).tolist() == block.compute(x).tolist() != before.tolist()


def test_a_submodule_s_flag():
    block = Block()
    block(torch.ones(2))
    block.layers[1].train()
    with pytest.raises(TypeError, match="dropout in training"):
        block(torch.ones(2))


def test_only_what_is_read_causes_a_trace():
    block = Block()
    block.unread = 0
    for scale in 2.0, 3.0, 2.0, 3.0:
        block.scale, block.unread, block.config.weight = scale, block.unread + 1, torch.ones(2)
        block(torch.ones(2))
        block(torch.ones(1, 2))
    assert block.calls == 4


def test_a_trace_keeps_nothing_alive():
    block = Block()
    block(torch.ones(2))
    weight, whole = weakref.ref(block.config.weight), weakref.ref(block)
    block.config.weight = torch.zeros(2)
    gc.collect()
    assert weight() is None
    del block
    gc.collect()
    assert whole() is None


@pytest.mark.versions
@pytest.mark.parametrize("function", [lambda x, v: x * v, lambda x, v: x * (v + 1) - x])
@pytest.mark.parametrize("library", ["tensorflow", "keras"])
def test_a_variable(function, library):
    variable = tf.Variable(X) if library == "tensorflow" else tf.keras.Variable(X)
    jitted, x = segops.jit(lambda x: function(x, variable)), tf.constant([3.0, 4.0])
    assert jitted(x).numpy().tolist() == [3, 8]
    for value in 5, 6:
        variable.assign([value, value])
        assert jitted(x).numpy().tolist() == [3 * value, 4 * value]
        with tf.GradientTape() as tape:
            found = jitted(x)
        assert found.numpy().tolist() == [3 * value, 4 * value]
        assert tape.gradient(found, variable).numpy().tolist() == [3, 4]
    in_graph = tf.function(jitted)
    for value in 7, 8:
        variable.assign([value, value])
        assert in_graph(x).numpy().tolist() == [3 * value, 4 * value]


@pytest.mark.versions
def test_an_array_of_jax_s():
    state = types.SimpleNamespace(weight=jnp.ones(2))
    x = jnp.asarray(X)

    def compute(x):
        return x * state.weight + x * (state.weight * 2)

    assert_follows(compute, lambda: setattr(state, "weight", jnp.zeros(2)), x)
    jitted = segops.jit(compute)

    def total(weight):
        state.weight = weight
        return jitted(x).sum()

    for transformed in jax.grad(total), jax.jit(jax.grad(total)):
        assert transformed(jnp.ones(2)).tolist() == [3, 6]
    state.weight = jnp.ones(2)
    assert jax.jit(lambda x: jitted(x))(x).tolist() == jitted(x).tolist() == [3, 6]


def test_what_would_happen_only_once_is_refused(rng):
    table = torch.ones(2)
    for function, message in [
        (lambda x: x + torch.randn(2), "torch.randn, which is random"),
        (lambda x: x + np.random.rand(), "random numbers"),
        (lambda x: x + rng.random(), "random numbers"),
        (lambda x: x + table.add_(1), "a change to"),
    ]:
        with pytest.raises(TypeError, match=message):
            segops.jit(function)(torch.ones(2))
