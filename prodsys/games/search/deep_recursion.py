"""Room for a very long line of play. Compiled search recurses in C, where running out of stack is a crash."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from prodsys.errors import LimitReached

PLIES_PER_STACK = 512  # each takes under a kilobyte


def on_new_stack(work: Callable[[], float], abandon: Callable[[], None]) -> float:
    """Run in a thread, and wait. If the wait is interrupted, `abandon` must make the work raise soon."""
    from threading import Event, Thread

    done, outcome = Event(), list[Any]()

    def run() -> None:
        try:
            outcome.append(work())
        except BaseException as error:
            outcome.append(error)
        done.set()

    thread = Thread(target=run, daemon=True)
    try:
        thread.start()
        done.wait()
    except RuntimeError:
        raise LimitReached("the machine has no room for a line this long") from None
    except BaseException:
        abandon()
        done.wait()
        raise
    if isinstance(outcome[0], BaseException):
        raise outcome[0]
    return float(outcome[0])


def abandoned() -> int:
    raise LimitReached("the search was abandoned")
