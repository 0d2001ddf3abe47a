"""The search statistics of one run of the planner: its work, where its time went, its counters and its progress."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import inf
from typing import Any

from prodsys.containers import BatchedMeter
from prodsys.limits import Budget, Meter, OutOfWork
from prodsys.search.algorithm import Search
from prodsys.search.options import COUNTERS

_MOST_POINTS = 200  # of one line of progress


class SearchStatistics(Meter):
    """`watched` is the name of the search that is running, and that search."""

    KERNEL_BATCH = 100_000  # its kernels count in small units

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.meter = BatchedMeter(self)
        self.seconds: dict[str, float] = {}
        self.progress: dict[str, list[tuple[float, float]]] = {}
        self.searches: list[Search] = []
        self.watched: tuple[str, Search] | None = None
        self._peaks = {"peak_open": 0, "peak_closed": 0}
        self._absorbed: Mapping[str, Any] = {}
        self._of_the_gone: Counter[str] = Counter()

    @property
    def has_time_to_spare(self) -> bool:
        """Whether a plan that is found may still be made better, rather than be returned now."""
        return self.budget.elapsed < 0.9 * self.budget.time_limit

    def refill(self) -> None:
        self.look()
        super().refill()

    def look(self) -> None:
        if self.watched:
            self.note(self.watched[0], self.watched[1].frontier)

    def note(self, name: str, figure: float) -> None:
        if figure < inf:
            points = self.progress.setdefault(name, [])
            if not points or points[-1][1] != figure:
                if len(points) == _MOST_POINTS:
                    del points[1::2]
                points.append((round(self.budget.elapsed, 4), figure))

    @contextmanager
    def watching(self, name: str, search: Search) -> Iterator[None]:
        self.watched = name, search
        try:
            with self.timing(name):
                yield
        finally:
            self.look()
            self.watched = None

    @contextmanager
    def timing(self, what: str) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.seconds[what] = self.seconds.get(what, 0) + time.monotonic() - began

    @contextmanager
    def capped(self, what: str, work: float) -> Iterator[None]:
        """Leave the block quietly after this much work."""
        outer = self.cap
        self.cap = min(outer, self.spent + work)
        try:
            with self.timing(what):
                yield
        except OutOfWork:
            if self.spent > outer:
                raise
        finally:
            self.cap = outer

    def retire(self, search: Search) -> None:
        counters = self.counters()
        self._peaks = {name: counters[name] for name in self._peaks}
        self._of_the_gone.update({name: getattr(search, name) for name in COUNTERS if name not in self._peaks})
        self.searches.remove(search)

    def absorb(self, other: Mapping[str, Any]) -> None:
        """Take in the `summary` of another search, which has ended. A later one of that search replaces it."""
        self._absorbed = other

    def summary(self) -> dict[str, object]:
        """For a result's `stats`."""
        spent = Counter(self._absorbed.get("phases", {}))
        spent.pop("reading", None)
        spent.update(self.seconds)
        phases = {name: round(seconds, 3) for name, seconds in spent.items()}
        progress = {name: list(points) for name, points in self.progress.items()}
        counters = {name: count + self._absorbed.get(name, 0) for name, count in self.counters().items()}
        return {**counters, "seconds": round(self.budget.elapsed, 3), "phases": phases, "progress": progress}

    def counters(self) -> dict[str, int]:
        """A peak is that of the searches that ran side by side."""
        totals = {name: self._of_the_gone[name] + sum(getattr(s, name) for s in self.searches) for name in COUNTERS}
        return totals | {name: max(totals[name], peak) for name, peak in self._peaks.items()}
