"""Limits on time, memory and work."""

from __future__ import annotations

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType

from prodsys import cgroups
from prodsys.errors import LimitReached

MEGABYTE = 1 << 20
_SECONDS_BETWEEN_LOOKS = 0.02
_WORK_BETWEEN_CHECKS = 10_000
# Importing psutil would add a third to a small command. So memory is not measured until the process has had the
# processor time to fill its limit, or so much that the import no longer shows.
_MOST_BYTES_A_SECOND = 4 << 30
_SECONDS_OF_A_SMALL_COMMAND = 0.25
_BYTES_OF_A_SMALL_COMMAND = 24 * MEGABYTE
_jobs_at_once = 1


@cache
def total_memory() -> float:
    """The bytes that the machine, or the container, has."""
    if hasattr(os, "sysconf"):  # small commands size their tables by this, and are spared the import
        physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    else:
        import psutil

        physical = psutil.virtual_memory().total
    return min(physical, cgroups.memory_limit())


def default_memory_limit() -> float:
    """For a process that is all ours."""
    return total_memory() // 2


def measured_memory() -> int:
    """The process's resident bytes, now."""
    import psutil

    return int(psutil.Process().memory_info().rss)


def memory_in_use() -> int:
    """For sizing tables and pools. A process that has only just begun is taken to be of the usual size."""
    return measured_memory() if _is_worth_measuring(default_memory_limit()) else _BYTES_OF_A_SMALL_COMMAND


def cores() -> int:
    """How many processes can run at once, given this one's affinity, its container's quota and its fellow jobs."""
    from math import ceil

    import psutil

    process = psutil.Process()
    allowed = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()  # not on macOS
    return max(1, ceil(min(allowed or 1, cgroups.cpu_quota())) // _jobs_at_once)


def share_cores(jobs: int) -> None:
    """For a process that is all ours, and runs one of so many jobs side by side."""
    global _jobs_at_once
    _jobs_at_once = jobs


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes much and keeps it, which the cycle collector would go through again and again for nothing."""
    was_collecting = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_collecting:
            gc.enable()


def _is_worth_measuring(limit: float) -> bool:
    return time.process_time() >= min(limit / _MOST_BYTES_A_SECOND, _SECONDS_OF_A_SMALL_COMMAND)


def _memory_of_host() -> int:
    """What the process had when it was first measured during the host's present call of prodsys.

    The figure is kept in the frame of that call, and ends with it. So an engine may live for days beside a host that
    grows, and its short calls pay nothing to say where they begin.
    """
    if not _is_worth_measuring(default_memory_limit()):
        return 0
    call = sys._getframe()
    frame: FrameType | None = call
    while frame:
        if frame.f_globals.get("__name__", "").startswith("prodsys."):
            call = frame
        frame = frame.f_back
    memory: int = call.f_locals.setdefault("<memory of the host>", measured_memory())
    return memory


class Budget:
    """The seconds, from now, and the bytes that one job may use. Long loops call `check`.

    `memory_limit` is on the whole process. By default, each call of prodsys may add half of the memory that the host
    has left.

    `progress` is called many times a second with a line on what the job is doing.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        memory_limit: float | None = None,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        self.time_limit = float("inf") if time_limit is None else time_limit
        self._memory_limit = memory_limit
        self.activity: Callable[[], str] = lambda: "reading"
        self.reached = False
        self._progress = progress
        self._started = time.monotonic()
        self._next_look = _SECONDS_BETWEEN_LOOKS

    @property
    def memory_limit(self) -> float:
        """The size that the process may reach."""
        return (total_memory() + _memory_of_host()) // 2 if self._memory_limit is None else self._memory_limit

    @memory_limit.setter
    def memory_limit(self, limit: float) -> None:
        self._memory_limit = limit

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
            self._look(elapsed)

    def _look(self, elapsed: float) -> None:
        limit, size = self.memory_limit, ""
        if _is_worth_measuring(limit):
            memory = measured_memory()
            if memory > limit:
                self._stop(f"memory limit of {limit / MEGABYTE:,.0f} MB")
            size = f", {memory // MEGABYTE} MB"
        if self._progress:
            self._progress(f"{elapsed:.0f} s{size}: {self.activity()}")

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

    Unlike time, work is the same on every run, so choices that rest on it are repeatable.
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
