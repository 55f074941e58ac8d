"""Writes the benchmarks' figures into the docs.

A page has a block as `<!--bench NAME-->TEXT<!--/-->`, where the text is replaced.
"""

import re
from pathlib import Path

from reporting.report import Blocks

PAGES = "README.md", "docs/performance.md"
BLOCK = re.compile(r"<!--bench (\S+?)-->.*?<!--/-->", re.DOTALL)


def publish(blocks: Blocks, root: Path) -> None:
    """Writes nothing if a page asks for a block that there is not."""

    def fill(found: re.Match[str]) -> str:
        name = found[1]
        if name not in blocks:
            raise LookupError(f"the docs ask for {name}, which no benchmark gives")
        text = f"\n\n{blocks[name]}\n" if "\n" in blocks[name] else blocks[name]
        return f"<!--bench {name}-->{text}<!--/-->"

    files = {root / each: BLOCK.sub(fill, (root / each).read_text()) for each in PAGES}
    files |= {
        root / "docs/images" / name: text for name, text in blocks.items() if name.endswith(".svg")
    }
    for path, text in files.items():
        path.write_text(text)
