"""Times calls that share one process."""

import statistics
import time
from collections.abc import Callable, Sequence

ROUNDS = 7
ROUND_SECONDS = 0.15
# Lets the threads of the last call stop spinning.
PAUSE_SECONDS = 0.25


def time_in_turns(calls: Sequence[Callable[[], object]]) -> list[float]:
    """The median milliseconds of each. They take turns, so that a slow spell of the machine falls
    on all of them."""
    times = [list[float]() for _ in calls]
    for call in calls:
        call()
    for _ in range(ROUNDS):
        for found, call in zip(times, calls, strict=True):
            time.sleep(PAUSE_SECONDS)
            end = time.perf_counter() + ROUND_SECONDS
            while (start := time.perf_counter()) < end:
                call()
                found.append(time.perf_counter() - start)
    return [statistics.median(found) * 1e3 for found in times]
