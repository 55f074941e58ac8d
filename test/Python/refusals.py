"""What `segops.jit` may refuse: the first column of the table in the docs."""

import re
from pathlib import Path

_PAGE = (Path(__file__).resolve().parents[2] / "docs/jit.md").read_text()
_SECTION = _PAGE.partition("## What is refused")[2].partition("\n## ")[0]
_ROWS = re.findall(r"^\| (`.*?) \|", _SECTION, re.MULTILINE)
_NAMES = [words for row in _ROWS for words in re.findall("`(.*?)`", row)]


def is_refused(error):
    named = re.match("segops.jit cannot trace (.*)", str(error))
    return bool(named) and any(each in named[1] for each in _NAMES)
