"""The time that a player has to think."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from prodsys.errors import LimitReached
from prodsys.games.options import MAX_DEPTH
from prodsys.games.search import alpha_beta
from prodsys.limits import Budget

_SECONDS_BETWEEN_CHECKS = 0.002


class TimeUp(LimitReached):
    pass


class Clock(Budget):
    """A budget that also ends at a deadline, which can be set again for each move."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(None, budget.memory_limit)
        self.outer = budget
        self.deadline = inf
        self._checked_at = 0.0
        self._nodes = 1

    @property
    def seconds_left(self) -> float:
        return min(self.deadline - time.monotonic(), self.outer.time_limit - self.outer.elapsed)

    def check(self) -> None:
        self.outer.activity = self.activity
        self.outer.check()
        if time.monotonic() >= self.deadline:
            raise TimeUp("the time limit was reached")

    def checkpoint(self, most: int) -> int:
        """Check, and say how many nodes may pass until the next time."""
        self.check()
        now = time.monotonic()
        self._nodes = min(most, 2 * self._nodes) if now - self._checked_at < _SECONDS_BETWEEN_CHECKS else 1
        self._checked_at = now
        return self._nodes

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """An earlier deadline still holds."""
        before = self.deadline
        self.deadline = min(before, time.monotonic() + seconds)
        try:
            yield
        finally:
            self.deadline = before


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Uncompiled, each move of a line takes a few Python calls."""
    if alpha_beta.__file__.endswith(".py"):
        before = sys.getrecursionlimit()
        sys.setrecursionlimit(before + 6 * MAX_DEPTH)
        try:
            yield
        finally:
            sys.setrecursionlimit(before)
    else:
        yield
