"""Ctrl-C can land between any two calls, so work that must not stop halfway is written to be done again."""

from __future__ import annotations

from collections.abc import Callable


def complete(work: Callable[[], object]) -> None:
    """Do finite work that may be started over, however often it is interrupted; and then pass the interruption on."""
    interruption = None
    while True:
        try:
            work()
            break
        except KeyboardInterrupt as error:
            interruption = error
    if interruption is not None:
        raise interruption
