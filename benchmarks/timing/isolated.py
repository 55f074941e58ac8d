"""A process for one way of doing the work, so that its crash or hang loses no other's times."""

import faulthandler
import multiprocessing
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def _run(seconds: float, function: Callable[..., T], *arguments: object) -> T:
    faulthandler.enable()
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        return function(*arguments)
    except Exception:
        # A framework's own exception may not survive pickling.
        raise RuntimeError(traceback.format_exc()) from None
    finally:
        faulthandler.cancel_dump_traceback_later()


class Isolated(ProcessPoolExecutor):
    """Every failure is a RuntimeError. A task that takes more than `seconds` ends the process."""

    def __init__(self, start_method: str, seconds: float) -> None:
        super().__init__(1, multiprocessing.get_context(start_method))
        self._seconds = seconds

    def start(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        return self.submit(_run, self._seconds, function, *arguments)
