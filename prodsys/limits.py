"""Limits on time, memory and work."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from functools import cache

from prodsys.errors import LimitReached

MEGABYTE = 1 << 20
_SECONDS_BETWEEN_LOOKS = 0.02
_WORK_BETWEEN_CHECKS = 10_000


@cache
def default_memory_limit() -> float:
    """Half of what the machine, or the container, has."""
    if not hasattr(os, "sysconf"):
        return float("inf")
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    try:
        with open("/sys/fs/cgroup/memory.max", "rb") as file:
            total = min(total, int(file.read()))
    except (OSError, ValueError):  # no container, or one without a limit
        pass
    return total // 2


def memory_in_use() -> int:
    """The process's resident bytes on Linux, their peak on macOS and BSD, and 0 on Windows."""
    if sys.platform == "linux":
        with open("/proc/self/statm", "rb") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    elif sys.platform == "win32":
        return 0
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


class Budget:
    """The seconds, from now, and the bytes that one job may use. Long loops call `check`.

    `progress` is called many times a second with a line on what the job is doing.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        memory_limit: float | None = None,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        self.time_limit = float("inf") if time_limit is None else time_limit
        self.memory_limit = default_memory_limit() if memory_limit is None else memory_limit
        self.activity: Callable[[], str] = lambda: "reading"
        self.reached = False
        self._progress = progress
        self._started = time.monotonic()
        self._next_look = _SECONDS_BETWEEN_LOOKS

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def check(self) -> None:
        """Raise `LimitReached` if a limit has passed."""
        elapsed = self.elapsed
        if elapsed >= self.time_limit:
            self._stop(f"time limit of {self.time_limit:g} s")
        if elapsed >= self._next_look:
            self._next_look = elapsed + _SECONDS_BETWEEN_LOOKS
            memory = memory_in_use()
            if memory > self.memory_limit:
                self._stop(f"memory limit of {self.memory_limit / MEGABYTE:,.0f} MB")
            if self._progress:
                self._progress(f"{elapsed:.0f} s, {memory // MEGABYTE} MB: {self.activity()}")

    def lift(self) -> None:
        """Remove the limits, once the job is over and only its report remains."""
        self.time_limit = self.memory_limit = float("inf")

    def _stop(self, limit: str) -> None:
        self.reached = True
        raise LimitReached(f"the {limit} was reached while {self.activity()}")


class OutOfWork(Exception):
    """A meter passed its cap. Whoever set the cap catches this, and tries something else."""


class Meter:
    """Counts work in inner loops, and checks the budget now and then.

    Unlike time, work is the same on every run, so choices that rest on it are repeatable. Generated
    code subtracts from `left` in line, and calls `refill` when it is negative.
    """

    __slots__ = ("_granted", "budget", "cap", "left")
    KERNEL_BATCH = 20_000  # the work that a kernel does between reports

    def __init__(self, budget: Budget, cap: float = float("inf")) -> None:
        self.budget = budget
        self.cap = cap
        self.left = self._granted = _WORK_BETWEEN_CHECKS

    @property
    def spent(self) -> int:
        return self._granted - self.left

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            self.refill()

    def refill(self) -> None:
        self._granted = self.spent + _WORK_BETWEEN_CHECKS
        self.left = _WORK_BETWEEN_CHECKS
        self.budget.check()
        if self.spent > self.cap:
            raise OutOfWork
