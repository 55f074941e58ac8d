"""Tables and charts."""

import importlib
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from worker import GROUPED_PEERS, PEERS


@dataclass
class Row:
    # Median milliseconds: of segops, of "1 thread" of it, with "Segments", of the "floor", and of
    # each peer.
    times: dict[str, float]
    compile_ms: float
    input_bytes: int

    @property
    def fastest_peer(self) -> str:
        return min(self.times.keys() & PEERS.keys(), key=self.times.__getitem__)

    @property
    def lead(self) -> float:
        return self.times[self.fastest_peer] / self.times["segops"]

    @property
    def grouped_lead(self) -> float:
        peers = self.times.keys() & GROUPED_PEERS.keys()
        return min(self.times[each] for each in peers) / self.times["Segments"]


@dataclass
class Costs:
    peak_bytes: int
    tenth_ms: float | None
    tenfold_ms: float | None


def show(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:.3g}" if figure < 999 else f"{figure:.0f}"


def format_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *lines = (f"| {' | '.join(cells)} |\n" for cells in [columns, *rows])
    return head + "|---|" + "--:|" * (len(columns) - 1) + "\n" + "".join(lines)


def summarise(leads: Iterable[float]) -> str:
    leads = list(leads)
    return f"{statistics.geometric_mean(leads):.2f}x in geometric mean, {min(leads):.2f}x at least"


def _format_leads(rows: dict[str, Row], timed: Sequence[str], leads: dict[str, float]) -> str:
    lines = (
        [name, *(show(rows[name].times.get(each)) for each in timed), f"{lead:.1f}x"]
        for name, lead in leads.items()
    )
    return f"{summarise(leads.values())}.\n\n{format_table(['workload', *timed, 'lead'], lines)}"


def format_tables(rows: dict[str, Row], costs: dict[str, Costs], peers: Sequence[str]) -> str:
    text = "Times are in milliseconds. The lead over the fastest peer is "
    leads = {name: row.lead for name, row in rows.items()}
    text += _format_leads(rows, ["segops", *peers, "floor"], leads)
    if leads := {name: row.grouped_lead for name, row in rows.items() if "Segments" in row.times}:
        text += "\nWith the rows grouped beforehand, it is "
        text += _format_leads(rows, ["Segments", *GROUPED_PEERS], leads)

    def describe(name: str) -> list[str]:
        row, cost = rows[name], costs[name]
        times = [cost.tenth_ms, row.times["segops"], cost.tenfold_ms, row.times["1 thread"]]
        sizes = [row.input_bytes / 1e6, cost.peak_bytes / 1e6]
        return [name, *map(show, [*times, row.compile_ms, *sizes])]

    columns = ["workload", "a tenth", "full size", "ten times", "1 thread", "compile"]
    columns += ["inputs, MB", "peak, MB"]
    return text + "\n" + format_table(columns, map(describe, costs)) if costs else text


def draw_chart(rows: Mapping[str, tuple[float, str]], title: str, path: Path) -> None:
    """Each row has a lead, and over whom."""
    leads = [lead for lead, _ in rows.values()]
    importlib.import_module("matplotlib").rcParams["svg.fonttype"] = "none"
    figure = importlib.import_module("matplotlib.figure").Figure(
        (7.5, 1 + len(rows) / 4), layout="constrained"
    )
    axes = figure.subplots()
    bars = axes.barh(list(rows), leads, color="#2b6cb0")
    labels = [f"{lead:.1f}x {peer}" for lead, peer in rows.values()]
    axes.bar_label(bars, labels, padding=3, fontsize=8)
    axes.axvline(1, color="#c53030", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.set_xlim(0.5, 2.5 * max(leads))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_title(f"{title}: {summarise(leads)}", fontsize=10)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
