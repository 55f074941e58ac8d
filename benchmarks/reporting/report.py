"""What a suite of benchmarks measures, and the tables and charts that show it."""

import importlib
import io
import statistics
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

# What one run has measured for one row of a table, by column.
Figures = dict[str, float]
# Those of every run, by row.
Results = dict[str, list[Figures]]
# Pieces of the docs. The name of a chart is that of its file; any other is in a page's comment.
Blocks = dict[str, str]


class Suite(NamedTuple):
    rows: Collection[str]
    # One run. It is given the rows to time, each with what the first run found, if this is a later
    # one. A row that fails has no figures.
    measure: Callable[[Mapping[str, Figures]], Iterable[Figures]]
    # It is given the suite's name, which begins those of its blocks.
    describe: Callable[[str, Results], Blocks]


def show(figure: float | None) -> str:
    if figure is None:
        return "-"
    return f"{figure:.3g}" if figure < 999 else f"{figure:.0f}"


def show_spread(ratios: Sequence[float]) -> str:
    """The median, and the range."""
    spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(ratios) > 1 else ""
    return f"{statistics.median(ratios):.2f}{spread}"


def get_median(runs: Iterable[Figures], column: str) -> float | None:
    figures = [each[column] for each in runs if column in each]
    return statistics.median(figures) if figures else None


def find_least(runs: Sequence[Figures], columns: Iterable[str]) -> str:
    timed = (each for each in columns if each in runs[0])
    return min(timed, key=lambda column: get_median(runs, column) or 0)


def format_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *lines = (f"| {' | '.join(cells)} |\n" for cells in [columns, *rows])
    return head + "|---|" + "--:|" * (len(columns) - 1) + "\n" + "".join(lines)


def tabulate(
    results: Results, heading: str, columns: Sequence[str], ratios: Sequence[str] = ()
) -> str:
    """The median of each figure. The `ratios` come last, each with its range."""
    lines = (
        [
            name,
            *(show(get_median(runs, each)) for each in columns),
            *(show_spread([run[each] for run in runs]) for each in ratios),
        ]
        for name, runs in results.items()
    )
    return format_table([heading, *columns, *ratios], lines)


def one_table(
    heading: str, columns: Sequence[str], ratios: Sequence[str] = ()
) -> Callable[[str, Results], Blocks]:
    """The `describe` of a suite that has nothing more to say."""
    return lambda name, results: {name: tabulate(results, heading, columns, ratios)}


def summarise(name: str, results: Results, ratio: str) -> Blocks:
    """The geometric mean and the median of the rows, each taken in every run."""
    runs = list(zip(*([run[ratio] for run in row] for row in results.values()), strict=True))
    return {
        f"{name}.mean": show_spread([statistics.geometric_mean(each) for each in runs]),
        f"{name}.median": show_spread([statistics.median(each) for each in runs]),
    }


def draw_speedups(results: Results, peers: Collection[str], title: str) -> str:
    """A chart in SVG of each row's speed-up, and over whom."""
    speedups = [get_median(runs, "speed-up") or 0 for runs in results.values()]
    fastest = [find_least(runs, peers) for runs in results.values()]
    importlib.import_module("matplotlib").rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": title}
    )
    figure = importlib.import_module("matplotlib.figure").Figure(
        (7.5, 1 + len(results) / 4), layout="constrained"
    )
    axes = figure.subplots()
    bars = axes.barh(list(results), speedups, color="#2b6cb0")
    labels = [f"{speedup:.1f}x {peer}" for speedup, peer in zip(speedups, fastest, strict=True)]
    axes.bar_label(bars, labels, padding=3, fontsize=8)
    axes.axvline(1, color="#c53030", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.set_xlim(0.5, 2.5 * max(speedups))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_title(title, fontsize=10)
    axes.set_ylim(len(results) - 0.4, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
