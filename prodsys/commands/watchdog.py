"""Enforces a budget from a timer, so that it holds in every phase, and shows progress on a terminal."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TextIO

from prodsys.limits import Budget, default_memory_limit

_TICK = 0.1
_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_LINES = 0.2


def columns_of(stream: TextIO) -> int:
    """The width of the stream's terminal, or 0 if it has none. On Windows, `isatty` is also true of NUL."""
    try:
        return (os.get_terminal_size(stream.fileno()).columns or 80) if stream.isatty() else 0
    except (OSError, ValueError):
        return 0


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
            if width := columns_of(sys.stderr):
                self._shown = True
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
    memory_limit = default_memory_limit() if memory_limit is None else memory_limit
    budget = Budget(time_limit, memory_limit, line.show if columns_of(sys.stderr) else None)
    has_timer = hasattr(signal, "setitimer")

    def tick(_: int, frame: FrameType | None) -> None:
        # Once is enough: what is known by then must still get reported.
        if not budget.reached and not _is_importing(frame):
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


def _is_importing(frame: FrameType | None) -> bool:
    """A check may import psutil, which must not meet a module that is half made."""
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None
