"""Runs text.mlir, which uses all five ops, on a text split at white space."""

import argparse
import codecs
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

PROGRAM = Path(__file__).resolve().with_name("text.mlir")
DEFAULT_TEXTS = [Path("/usr/share/common-licenses/GPL-3"), PROGRAM.parents[2] / "README.md"]
VECTOR_SIZE = 64

# Each op's function in the program, and the inputs that it takes.
STEPS = {
    "sparse_split": ("shard", "places ids shape"),
    "sparse_bincount": ("count", "places ids shape distinct"),
    "scatter_min": ("first_line", "ids line_of distinct"),
    "unsorted_segment_sqrt_n": ("pool", "vectors line_of lines"),
    "unsorted_segment_join": ("join", "words line_of lines"),
}


def read_lines(path: Path) -> list[str]:
    """Bytes that are not UTF-8 pass through unchanged."""
    data = path.read_bytes()
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16")
    else:
        text = data.decode("utf-8-sig", "surrogateescape")
    lines = re.split(r"\r\n|\r|\n", text)
    return lines if lines[-1] else lines[:-1]


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:80])


class Job:
    """The program's inputs, as files in `folder`."""

    def __init__(self, runner: Path, folder: Path, lines: list[str]) -> None:
        self.runner, self.folder = runner, folder
        rows = [line.split() for line in lines]
        words = [word for row in rows for word in row]
        numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
        self.vocabulary = list(numbers)
        ids = np.array([numbers[word] for word in words], np.int32)
        pairs = [(line, place) for line, row in enumerate(rows) for place in range(len(row))]
        places = np.array(pairs, np.int64).reshape(-1, 2)
        table = np.random.default_rng(0).standard_normal((len(numbers), VECTOR_SIZE), np.float32)
        arrays: dict[str, Any] = {
            "places": places,
            "ids": ids,
            # Two shards need two rows, even if the text has fewer.
            "shape": [max(len(rows), 2), max(map(len, rows), default=0)],
            "line_of": places[:, 0],
            "vectors": table[ids],
            "lines": len(rows),
            "distinct": len(numbers),
        }
        for name, array in arrays.items():
            np.save(self.path(name), array)
        listed = "".join(word + "\n" for word in words)
        # The mark keeps a first word from being taken for one.
        self.path("words").write_text(listed, "utf-8-sig", "surrogateescape")

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.{'txt' if name in ('words', 'joined') else 'npy'}"

    def load(self, name: str) -> NDArray[Any]:
        array: NDArray[Any] = np.load(self.path(name))
        return array

    def run(self, function: str, inputs: str, outputs: str = "", *flags: str) -> str:
        command = [str(self.runner), str(PROGRAM), f"--function={function}", *flags]
        command += [f"--input=@{self.path(name)}" for name in inputs.split()]
        command += [f"--output=@{self.path(name)}" for name in outputs.split()]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if done.returncode:
            sys.exit(done.returncode)
        return done.stdout.decode()


def show_words(job: Job) -> None:
    counts, first = job.load("counts"), job.load("first")
    print("The commonest words (sparse_bincount, scatter_min):")
    print(f"  {'word':<16} {'count':>8}  first on line")
    for number in np.argsort(-counts, kind="stable")[:10]:
        print(f"  {printable(job.vocabulary[number]):<16} {counts[number]:>8}  {first[number] + 1}")


def show_likeness(job: Job, lines: list[str]) -> None:
    """Words have random vectors, so lines are alike as far as they share words."""
    pooled = job.load("pooled")
    pooled /= np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-30)
    early = [i for i, line in enumerate(lines) if len(line.split()) >= 5][:10]
    if not early or len(lines) < 2:
        return
    cosines = pooled[early] @ pooled.T
    cosines[range(len(early)), early] = -np.inf
    row, nearest = divmod(int(cosines.argmax()), len(lines))
    print(f"\nTwo similar lines, cosine {cosines.max():.2f} (unsorted_segment_sqrt_n):")
    for line in (early[row], nearest):
        print(f"  {line + 1:>6}: {printable(lines[line].strip())}")


def show_restored(job: Job, lines: list[str]) -> None:
    joined = job.path("joined").read_bytes().decode("utf-8", "surrogateescape").split("\n")[:-1]
    same = sum(a == b for a, b in zip(joined, lines, strict=True))
    print(f"\nRestored {same} of {len(lines)} lines (unsorted_segment_join);", end=" ")
    print(f"{len(lines) - same} had other spacing.")


def show_times(job: Job) -> None:
    print("\nMedian time of each op, on the whole text:")
    for op, (function, inputs) in STEPS.items():
        timing = job.run(function, inputs, "", "--benchmark").splitlines()[-1]
        print(f"  {op:<24} {float(timing.split()[1]):8.3f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runner", type=Path, required=True, help="the segops-run to use")
    parser.add_argument("text", type=Path, nargs="?", help="UTF-8, or UTF-16 with a BOM")
    options = parser.parse_args()
    path = options.text or next(filter(Path.exists, DEFAULT_TEXTS))
    try:
        lines = read_lines(path)
    except (OSError, UnicodeError) as error:
        sys.exit(f"{path}: error: {getattr(error, 'strerror', error)}")

    with tempfile.TemporaryDirectory() as folder:
        job = Job(options.runner, Path(folder), lines)
        inputs = "words places ids shape vectors lines distinct"
        job.run("main", inputs, "top bottom counts first pooled joined")
        top, bottom = len(job.load("top")), len(job.load("bottom"))
        print(f"{path}: {len(lines)} lines, {top + bottom} words, {len(job.vocabulary)} distinct")
        print(f"\nTwo shards of its lines hold {top} and {bottom} words (sparse_split).\n")
        show_words(job)
        show_likeness(job, lines)
        show_restored(job, lines)
        show_times(job)


if __name__ == "__main__":
    main()
