"""Shows progress on a terminal."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from prodsys.text import visible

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
                self._write(" ".join(visible(text).splitlines())[: width - 1])

    def erase(self) -> None:
        if self._shown:
            self._shown = False
            self._write("")

    @staticmethod
    def _write(text: str) -> None:
        # Unbuffered, because a timer may call this in the middle of another write.
        os.write(sys.stderr.fileno(), f"\r\x1b[K{text}".encode(sys.stderr.encoding, "backslashreplace"))
