"""The searches of one hierarchy. Written order goes first, and when it stalls, two others take turns with it."""

from __future__ import annotations

from math import inf

from prodsys.instance import Instance
from prodsys.planning.hierarchical.compiler import Compiler
from prodsys.planning.hierarchical.progression import CHEAPEST, GUIDED, NEAREST, WRITTEN, Progression
from prodsys.planning.hierarchical.reach import Reach
from prodsys.planning.hierarchical.trail_space import TrailSpace
from prodsys.planning.statistics import SearchStatistics
from prodsys.search.algorithm import Status

NAMES = {WRITTEN: "written order", NEAREST: "width search", GUIDED: "guided search", CHEAPEST: "cheapest first"}
_HEAD_START, _TURN = 120_000_000, 4_000_000


class Hierarchy:
    """Its searches share the states and the compiled methods. Unless it `prunes`, they fail only at what is written."""

    def __init__(self, instance: Instance, statistics: SearchStatistics, prunes: bool = True) -> None:
        self._statistics = statistics
        self.space = TrailSpace(instance, statistics.meter)
        self.compiler = Compiler(self.space, Reach(instance.program), prunes)
        self.ended_by = ""

    def search(self, order: int, bound: float = inf) -> Progression:
        search = Progression(self.space, self.compiler.stages, self.compiler.top, order, self._statistics.meter)
        search.bound = bound
        self._statistics.searches.append(search)
        return search

    def first(self) -> Progression:
        """The search that ends first, with a plan or with none left."""
        charged = {WRITTEN: -_HEAD_START, GUIDED: 0, NEAREST: 0}
        searches: dict[int, Progression] = {}
        while True:
            order, began = min(charged, key=charged.__getitem__), self._statistics.spent
            search = searches.get(order) or searches.setdefault(order, self.search(order))
            if self._turn(search, order):
                return search
            charged[order] += self._statistics.spent - began

    def alone(self, order: int, bound: float = inf) -> Progression:
        search = self.search(order, bound)
        while not self._turn(search, order):
            pass
        return search

    def _turn(self, search: Progression, order: int) -> bool:
        statistics, self.ended_by = self._statistics, NAMES[order]
        until = statistics.spent + _TURN
        with statistics.watching(NAMES[order], search):
            while search.run(64) is Status.IN_PROGRESS and statistics.spent < until:
                pass
        return search.status is not Status.IN_PROGRESS
