"""Second derivatives under the back end: they are eager mode's, or an error."""

import re
import weakref

import pytest
import torch

from backend_support import compile_without_inductor

SPECIES = torch.tensor([0, 1, 1, 2, 0])
SENDERS, RECEIVERS = torch.tensor([[0, 1, 2, 2, 3, 4, 4], [1, 2, 0, 1, 4, 3, 0]])


@pytest.fixture(autouse=True)
def forget_compiled_code():
    torch.compiler.reset()


def pool(positions, table):
    """Its backward graph saves `x`, and so never sees the table."""
    weights = (positions[SENDERS] - positions[RECEIVERS]).square().sum(1, keepdim=True).neg().exp()
    x = table[SPECIES].tan()
    return torch.zeros_like(x).index_add(0, RECEIVERS, x[SENDERS] * weights)


def pool_into(positions, table, sums):
    sums.add_(pool(positions, table))


def find_forces(model, positions, table):
    energy = model(positions, table).sum()
    return energy, torch.autograd.grad(energy, positions, create_graph=True)[0]


def call_with_sums(function):
    def model(positions, table):
        function(positions, table, sums := table[SPECIES] * 0)
        return sums

    return model


MODELS = {
    "a result": lambda compile: compile(pool),
    "views": lambda compile: compile(lambda *x: ((y := pool(*x))[1:], y[:1])),
    "an update": lambda compile: call_with_sums(compile(pool_into)),
}


@pytest.mark.versions
@pytest.mark.parametrize("name", MODELS)
def test_double_backward_is_refused_for_every_input(draw, name):
    def join(function):
        return (lambda *x: torch.cat(function(*x))) if name == "views" else function

    positions, table = draw(5, 3), draw(3, 16)
    compiled, plain = (join(MODELS[name](each)) for each in (compile_without_inductor, lambda f: f))
    energy, forces = find_forces(compiled, positions, table * 1)
    torch.testing.assert_close((energy, forces), find_forces(plain, positions, table))
    for wanted in positions, table:
        with pytest.raises(RuntimeError, match=r"does not (currently )?support double backward"):
            torch.autograd.grad(energy + forces.square().sum(), wanted, retain_graph=True)


def test_the_refusal_keeps_no_input_alive(draw):
    table = draw(3, 16)
    scaled = table * 2
    result = compile_without_inductor(pool)(draw(5, 3), scaled)
    storage = weakref.ref(scaled.untyped_storage())
    del scaled
    assert storage() is None
    assert torch.autograd.grad(result.sum(), table)[0].abs().sum() > 0


def run_examples(root, python, title, needs):
    """Those of a section of the manual, in one process. `needs` has the release for some names."""
    page = (root / "docs/torch-compile.md").read_text()
    section = page.split(f"# {title}\n")[1].split("\n## ")[0]
    code = "".join(
        each
        for each in re.findall(r"```python\n(.*?)```", section, re.DOTALL)
        if all(torch.__version__ >= release for name, release in needs.items() if name in each)
    )
    printed = python(f"{code}\nimport sys\nprint('segops._native' in sys.modules)").splitlines()
    assert printed == [*re.findall(r"  # (.*)", code), "True"]


def test_the_first_example_of_the_manual(root, python):
    run_examples(root, python, "The back end of `torch.compile`", {})


@pytest.mark.versions
def test_the_documented_routes_to_forces(root, python):
    run_examples(root, python, "Training on forces", {"trace_autograd_ops": "2.11"})


@pytest.mark.versions
@pytest.mark.skipif(torch.__version__ < "2.13", reason="set_default_backend came with PyTorch 2.13")
def test_the_documented_default_back_end(root, python):
    run_examples(root, python, "Inside a library", {})
