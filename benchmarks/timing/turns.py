"""The one way in which the benchmarks take turns, within a process or between several."""

import statistics
import time
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

ROUNDS = 5
ROUND_SECONDS = 0.06
# The longest that a library's threads spin after a call.
MOST_SPINNING_SECONDS = 0.25
# A peer that is this many times slower than another is not timed again.
HOPELESS = 4

# It gives the milliseconds of some calls; or none, if it has failed.
Turn = Callable[[], list[float]]


def time_round(call: Callable[[], object]) -> list[float]:
    """The milliseconds of each call that starts within a round."""
    times, end = list[float](), time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < end or not times:
        call()
        times.append((time.perf_counter() - start) * 1e3)
    return times


def _wait_for_quiet() -> None:
    """Until this is the only thread of the machine that wants to run."""
    end = time.perf_counter() + MOST_SPINNING_SECONDS
    while time.perf_counter() < end:
        time.sleep(0.002)
        if Path("/proc/loadavg").read_text().split()[3].startswith("1/"):
            return


def find_hopeless(times: Mapping[str, float], peers: Collection[str]) -> set[str]:
    timed = times.keys() & peers
    return {each for each in timed if times[each] > HOPELESS * min(times[x] for x in timed)}


def take_turns(turns: Mapping[str, Turn], peers: Collection[str] = ()) -> dict[str, float]:
    """The median milliseconds of each that never fails. A slow spell of the machine falls on all
    of them. Of the `peers`, only the fastest matters."""
    times, hopeless = {name: list[float]() for name in turns}, set[str]()
    for _ in range(ROUNDS):
        for name in [each for each in times if each not in hopeless]:
            _wait_for_quiet()
            if found := turns[name]():
                times[name] += found
            else:
                del times[name]
        hopeless = find_hopeless({name: min(found) for name, found in times.items()}, peers)
    return {name: statistics.median(found) for name, found in times.items()}


def time_in_turns(calls: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """For calls in this process. A first call of each is not timed."""
    for call in calls.values():
        call()
    return take_turns({name: partial(time_round, call) for name, call in calls.items()})
