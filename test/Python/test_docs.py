import re

import pytest


@pytest.mark.parametrize("page", ["dask", "jax", "jit", "python", "pytorch", "stablehlo"])
def test_the_example_prints_what_it_says(root, capsys, page):
    (code,) = re.findall(r"```python\n(.*?)```", (root / f"docs/{page}.md").read_text(), re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code)
