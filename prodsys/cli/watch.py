"""Enforces a budget from a timer, so that it holds in every phase, and shows progress on a terminal."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prodsys.limits import Budget

_TICK = 0.1
_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 0.2


class ProgressLine:
    """One line on standard error that rewrites itself. Short work never shows it."""

    def __init__(self) -> None:
        self._next_at = time.monotonic() + _QUIET_SECONDS
        self._shown = self._paused = False

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._paused = True
        self.erase()
        try:
            yield
        finally:
            self._next_at = time.monotonic() + _QUIET_SECONDS
            self._paused = False

    def show(self, text: str) -> None:
        if time.monotonic() >= self._next_at and not self._paused:
            self._next_at = time.monotonic() + _SECONDS_BETWEEN_LINES
            self._shown = True
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            self._write(text[: width - 1])

    def erase(self) -> None:
        if self._shown:
            self._shown = False
            self._write("")

    @staticmethod
    def _write(text: str) -> None:
        # Unbuffered, because a timer may call this in the middle of another write.
        os.write(sys.stderr.fileno(), f"\r\x1b[K{text}".encode())


@contextmanager
def watched(time_limit: float | None, memory_limit: float | None, line: ProgressLine) -> Iterator[Budget]:
    budget = Budget(time_limit, memory_limit, line.show if sys.stderr.isatty() else None)
    has_timer = hasattr(signal, "setitimer")

    def tick(*_: object) -> None:
        if not budget.reached:  # once is enough: what is known by then must still get reported
            budget.check()

    if has_timer:
        previous = signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, _TICK, _TICK)
    try:
        yield budget
    finally:
        if has_timer:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
        line.erase()
