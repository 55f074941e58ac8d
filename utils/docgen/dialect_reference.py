"""Writes the reference pages of docs/ from the TableGen definitions."""

import argparse
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Page: its title, its introduction, and (heading, definitions, generator) for each section.
PAGES = {
    "ops.md": (
        "Ops",
        """The ops are in alphabetical order, each with an example. These five also have a diagram:
[`unsorted_segment_sqrt_n`](#segopsunsorted_segment_sqrt_n-segopsunsortedsegmentsqrtnop),
[`unsorted_segment_join`](#segopsunsorted_segment_join-segopsunsortedsegmentjoinop),
[`scatter_min`](#segopsscatter_min-segopsscatterminop),
[`sparse_bincount`](#segopssparse_bincount-segopssparsebincountop) and
[`sparse_split`](#segopssparse_split-segopssparsesplitop).

Operands are ranked tensors in TensorFlow's order, and any dimension may be dynamic.
Scalars are `index`; signed integers are signless (`i32`), unsigned ones `ui32`. A result type may
be more or less static than the operands imply. The verifier refuses what types and constants show
to be wrong, and the rest is [checked at run time](running.md#errors). Ids, indices and sizes are
compared at full width, and are checked even if rows have no elements.

## Empty segments

A reduction's `fill_value` is what a segment with no rows holds. It is a number of the result's
element type, as in `{fill_value = 0.0 : f32}`.

## Indices out of range

`gather` and the scatters take a `mode`, as in `{mode = "wrap"}`. For a tensor of `n` rows:

| `mode` | An index outside `[0, n)` |
|---|---|
| `"error"`, the default | Is an error |
| `"wrap"` | Counts from the end if it is in `[-n, 0)`, as in NumPy; any other is an error |
| `"clamp"` | Names the nearest row. It is an error if there is none |
| `"drop"` | Is skipped by a scatter, and gives a gather a row of `fill_value` |""",
        [
            ("Types", "include/segops/Dialect/IR/Base.td", "typedef"),
            ("Ops", "include/segops/Dialect/IR/Ops.td", "op"),
        ],
    ),
    "internal-ops.md": (
        "Internal ops",
        """These appear between passes, and may change in any release. The `item` region of a
primitive may hold checks: it runs at least once for every item, and the lowest item that fails
gives the error. Its other regions have no effects.""",
        [
            ("Primitives", "lib/Dialect/Internal/Primitives.td", "op"),
            ("Plumbing", "lib/Dialect/Internal/Plumbing.td", "op"),
            ("The GPU path", "lib/Dialect/Internal/Device.td", "op"),
        ],
    ),
    "passes.md": (
        "Passes",
        """Each step of the [pipelines](architecture.md#pipelines) runs alone in `segops-opt`. The
single passes are internal, and may change in any release.""",
        [
            ("On tensors", "lib/Transforms/Passes.td", "pass"),
            ("Conversions", "lib/Target/Passes.td", "pass"),
        ],
    ),
}


def generate(tblgen: list[str], source: str, kind: str) -> str:
    command = [*tblgen, f"-gen-{kind}-doc", str(ROOT / source)]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    text = re.sub(r"^(<!--|Traits:|Interfaces:|Effects:).*$", "", text, flags=re.MULTILINE)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def add_examples(text: str, runner: str) -> str:
    """Before the operands of each op: its diagram, a function that runs it, and the output."""
    file = "examples/ops.mlir"
    pattern = r"// Inputs: (.*?)\n(func.func @(\w+).*?\n}\n)"
    found = re.findall(pattern, (ROOT / file).read_text(), re.DOTALL)
    examples = {name: (inputs, code) for inputs, code, name in found}

    def add(entry: re.Match[str]) -> str:
        inputs, code = examples[entry[1]]
        flags = [f"--function={entry[1]}", *(f"--input={each}" for each in inputs.split())]
        run = subprocess.run(
            [runner, file, *flags], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True
        )
        code = code.replace("!Strings", "tensor<?x!segops.string>")
        session = f"$ segops-run {file} {shlex.join(flags)}\n{run.stdout}"
        parts = [entry[0], "#### Example:", f"```mlir\n{code}```", f"```console\n{session}```"]
        if (ROOT / "docs" / (diagram := f"images/{entry[1]}.svg")).exists():
            parts.insert(2, f"![A diagram of this example]({diagram})")
        return "\n\n".join(parts)

    return re.sub(r"### `segops\.(\w+)`.*?(?=\n+#### )", add, text, flags=re.DOTALL)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tblgen", required=True, help="the mlir-tblgen to use")
    parser.add_argument("--include", required=True, help="MLIR's include folder")
    parser.add_argument("--runner", required=True, help="the segops-run for the ops' examples")
    parser.add_argument("--check", action="store_true", help="fail if a page is out of date")
    options = parser.parse_args()
    tblgen = [options.tblgen, f"-I{options.include}", f"-I{ROOT}/include", f"-I{ROOT}/lib"]
    for name, (title, introduction, sections) in PAGES.items():
        parts = ["<!-- Generated by the segops-docs target; edit the .td files. -->"]
        parts += [f"# {title}", introduction]
        for heading, source, kind in sections:
            parts += [f"## {heading}", add_examples(generate(tblgen, source, kind), options.runner)]
        page, text = ROOT / "docs" / name, "\n\n".join(parts) + "\n"
        if not options.check:
            page.write_text(text)
        elif page.read_text() != text:
            sys.exit(f"{page} is out of date: build the segops-docs target")


if __name__ == "__main__":
    main()
