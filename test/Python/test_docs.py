import re

import pytest

from docgen import python_reference


@pytest.mark.parametrize(
    "page",
    ["dask", "jax", "jit", "python", "pytorch", "stablehlo", "tensorflow", "tensorflow-import"],
)
def test_the_examples_print_what_they_say(root, capsys, page):
    text = (root / f"docs/{page}.md").read_text()
    code = "".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code) != []


def test_the_reference_is_current():
    """If not, run utils/docgen/python_reference.py with PYTHONPATH=build/site."""
    assert python_reference.PAGE.read_text() == python_reference.format_page()


def test_every_link_leads_somewhere(root):
    def find_anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles]

    broken = []
    for page in [*root.glob("*.md"), *root.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in find_anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
