"""Ordering updates of strided arrays against those of dense ones.

The runtime locks the buffer that it updates. A strided array is updated through a copy, which the
runtime cannot tell from any other, so such a call excludes every other locking call.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_changed = threading.Condition()
_sharers = 0


def _renew() -> None:
    global _changed, _sharers
    _changed, _sharers = threading.Condition(), 0


os.register_at_fork(after_in_child=_renew)


@contextmanager
def shared() -> Iterator[None]:
    global _sharers
    with _changed:
        _sharers += 1
    try:
        yield
    finally:
        with _changed:
            _sharers -= 1
            _changed.notify_all()


@contextmanager
def exclusive() -> Iterator[None]:
    with _changed:
        _changed.wait_for(lambda: not _sharers)
        yield
