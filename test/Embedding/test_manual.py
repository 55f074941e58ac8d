"""The commands of the manual. test_package.py follows the pages for C and for hosts."""

import re

import pytest

GUIDES = ["cpp", "gpu", "gradients", "libraries", "plugin", "running", "tutorial"]


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{each}.md" for each in GUIDES)])
def test_the_commands_print_what_the_page_shows(follow, page):
    follow(page)


@pytest.mark.parametrize(("page", "program"), [("README.md", "pool"), ("docs/tutorial.md", "bags")])
def test_the_program_on_the_page_is_the_example(root, page, program):
    (shown,) = re.findall(r"```mlir\n(.*?)```", (root / page).read_text(), re.DOTALL)
    assert shown in (root / f"examples/{program}.mlir").read_text()
