"""Room for a very long line of play. Compiled search recurses in C, where running out of stack is a crash."""

from __future__ import annotations

from _thread import allocate_lock, start_new_thread
from collections.abc import Callable
from typing import Any

from prodsys.errors import LimitReached

PLIES_PER_STACK = 512  # each takes under a kilobyte
_SECONDS_TO_NOTICE = 0.05  # a signal that lands just before a wait, or on another thread, does not end it


def on_new_stack(work: Callable[[], float], abandon: Callable[[], None]) -> float:
    """Run in a thread, and wait. If the wait is interrupted, `abandon` must make the work raise soon."""
    working, done, outcome = allocate_lock(), allocate_lock(), list[Any]()
    is_wanted = done.acquire()

    def run() -> None:
        with working:
            try:
                outcome.append(work() if is_wanted else None)
            except BaseException as error:
                outcome.append(error)
        done.release()

    try:
        start_new_thread(run, ())  # `Thread.start` waits too, and Ctrl-C may break that wait half-way
        while not done.acquire(timeout=_SECONDS_TO_NOTICE):
            pass
    except RuntimeError:
        raise LimitReached("the machine has no room for a line this long") from None
    except BaseException:
        is_wanted = False
        abandon()
        with working:
            raise
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    return float(outcome[0])


def abandoned() -> int:
    raise LimitReached("the search was abandoned")
