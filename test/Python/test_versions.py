"""The oldest supported releases of the frameworks, and the errors for older ones."""

import tomllib

import pytest

from segops._frameworks import versions


def test_the_declared_bounds_are_the_tested_ones(root):
    extras = tomllib.loads((root / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    tested = (root / "requirements-oldest.txt").read_text().replace("-cpu==", "==")
    for library in "jax", "tensorflow", "torch":
        bound = extras[library][0].removeprefix(f"{library}>=")
        assert f"\n{library}=={bound}." in tested
        if library in versions.OLDEST:
            assert bound == "{}.{}".format(*versions.OLDEST[library][1])


@pytest.mark.versions
def test_an_old_pytorch_is_named(python):
    code = """
        import torch, torch._dynamo
        torch.__version__ = type(torch.__version__)("2.9.1+cpu")
        import segops
        pool = lambda x: segops.unsorted_segment_sum(x, [0, 0], 1)
        print(pool([1, 2]), pool(torch.ones(2)))
        for function, backend in (torch.sin, "segops"), (pool, "eager"):
            try:
                torch.compile(function, backend=backend)(torch.ones(2))
            except RuntimeError as error:
                print("needs PyTorch 2.10 or later, but this is PyTorch 2.9.1+cpu" in str(error))"""
    assert python(code) == "[3] tensor([2.])\nTrue\nTrue\n"


def test_an_old_jax_is_named(python):
    code = """
        import jax, segops
        jax.__version__ = "0.4.35"
        pool = lambda x: segops.unsorted_segment_sum(x, [0, 0], 1)
        for function in pool, jax.jit(pool):
            try:
                function(jax.numpy.ones(2))
            except RuntimeError as error:
                print("needs JAX 0.6 or later, but this is JAX 0.4.35" in str(error))"""
    assert python(code) == "True\nTrue\n"
