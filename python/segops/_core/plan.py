"""A finished function, described to a framework that records calls instead of running them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from segops._core.builder import Builder, Value
from segops._core.program import Program, get_program
from segops._core.sizes import Size, depends_on_data, to_tuples


class Plan(NamedTuple):
    """Only strings, numbers and tuples, so that `torch.compile` can take it for a constant."""

    # The function that leaves its arguments alone, and the one that updates those in `updated`.
    source: str
    in_place_source: str
    updated: tuple[int, ...]
    # Which results are the new values of those.
    new_values: tuple[int, ...]
    is_number: tuple[bool, ...]
    # Each result's type and rank.
    results: tuple[tuple[int, int], ...]
    # The formulas of all the results' sizes. One that depends on data is a negative number, and
    # equal numbers stand for equal sizes.
    sizes: tuple[Any, ...]

    def get_pure_program(self) -> Program:
        return get_program(self.source, self.is_number, self.results)

    def get_in_place_program(self) -> Program:
        if not self.updated:
            return self.get_pure_program()
        return get_program(self.in_place_source, self.is_number, self.results, self.updated)


def make_plan(builder: Builder, results: Sequence[Value], updated: Mapping[int, int]) -> Plan:
    """`updated` gives the number of the result for each argument that is updated."""
    unknown: dict[Size, int] = {}
    sizes = [
        unknown.setdefault(size, ~len(unknown)) if depends_on_data(size) else to_tuples(size)
        for result in results
        for size in result.sizes
    ]
    source = builder.finish(results, ())
    return Plan(
        source,
        builder.finish(results, list(updated)) if updated else source,
        tuple(updated),
        tuple(updated.values()),
        tuple(not isinstance(each, Value) for each in builder.arguments),
        tuple((int(result.element), result.rank) for result in results),
        tuple(sizes),
    )
