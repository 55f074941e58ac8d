"""The shape of the package: its layers, its records and its docstrings."""

import ast
import doctest
import graphlib
import inspect
import re
from pathlib import Path

import numpy as np
import pytest

import segops
from segops._frameworks import dask
from segops._ops import chunks, record

LAYERS = ["_native", "_core", "_ops", "_tracing", "_frameworks", "_api"]
FRAMEWORKS = {"dask", "jax", "pandas", "polars", "pyarrow", "scipy", "tensorflow", "torch"}
PUBLIC = [getattr(segops, name) for name in segops.__all__ if name[0].islower()]


def read_imports():
    """What each private module imports, even inside a function."""
    folder = Path(segops.__file__).parent
    paths = {
        ".".join(x.relative_to(folder.parent).with_suffix("").parts): x
        for x in folder.glob("_*/**/*.py")
    }
    imports = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imports[name] |= {each.name for each in node.names}
            elif isinstance(node, ast.ImportFrom):
                whole = {f"{node.module}.{each.name}" for each in node.names}
                imports[name] |= {
                    x if x in paths or node.module == "segops" else node.module for x in whole
                }
    return imports


def test_imports_point_one_way():
    imports = read_imports()
    assert len(imports) > len(LAYERS)
    graphlib.TopologicalSorter(imports).prepare()
    for name, imported in imports.items():
        layer = name.split(".")[1]
        for first, *rest in (each.split(".") for each in imported):
            assert first not in FRAMEWORKS or layer == "_frameworks", name
            assert first != "segops" or LAYERS.index(rest[0]) <= LAYERS.index(layer), name


def test_no_lower_layer_names_a_framework():
    """Only a comment or a docstring may, such as one that says what `torch.compile` traces."""
    folder, names = Path(segops.__file__).parent, "|".join([*FRAMEWORKS, "cupy", "keras"])
    paths = [path for layer in LAYERS[1:4] for path in (folder / layer).rglob("*.py")]
    assert len(paths) > 20
    for path in paths:
        tree = ast.parse(path.read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = None
        assert not re.findall(f".*(?:{names}).*", ast.unparse(tree), re.IGNORECASE), path


def test_every_op_has_a_rule_for_dask_and_a_missing_one_is_an_error():
    missing = dask._apply_rule.dispatch(object)
    for op in record.OPS.values():
        rule = type(op.chunked)
        assert rule is chunks.Whole or dask._apply_rule.dispatch(rule) is not missing, op.name
    with pytest.raises(NotImplementedError, match="gather has no rule for Dask"):
        dask._apply_rule(None, record.OPS["gather"])


@pytest.mark.parametrize("function", [*PUBLIC, segops.Segments, segops.Segments.from_offsets])
def test_a_docstring_has_every_argument_and_an_example_that_runs(function):
    for name, parameter in inspect.signature(function).parameters.items():
        assert f"\n    {name}: " in inspect.getdoc(function)
        assert parameter.annotation is not parameter.empty
    names = {"segops": segops, "np": np}
    example = doctest.DocTestParser().get_doctest(
        function.__doc__, names, function.__name__, None, 0
    )
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > failed == 0
