"""The searches of one hierarchy. Written order goes first, and when it stalls, two others take turns with it."""

from __future__ import annotations

from prodsys.instance import Instance
from prodsys.planning.hierarchical.compiler import Compiler
from prodsys.planning.hierarchical.progression import CHEAPEST, GUIDED, NEAREST, WRITTEN, Progression
from prodsys.planning.hierarchical.reach import Reach
from prodsys.planning.hierarchical.trail_space import TrailSpace
from prodsys.planning.statistics import SearchStatistics
from prodsys.search.algorithm import Status

_NAMES = {WRITTEN: "written order", NEAREST: "width search", GUIDED: "guided search", CHEAPEST: "cheapest first"}
_HEAD_START, _TURN = 120_000_000, 4_000_000


class Decomposer:
    """One search, with states of its own: on another's, the way from one to the next could be very long.

    Unless it `prunes`, it fails only at what is written.
    """

    def __init__(self, instance: Instance, statistics: SearchStatistics, order: int, prunes: bool = True) -> None:
        self.name, self._statistics = _NAMES[order], statistics
        self.space = TrailSpace(instance, statistics.meter)
        self.compiler = Compiler(self.space, Reach(instance.program), prunes)
        self.search = Progression(self.space, self.compiler.stages, self.compiler.top, order, statistics.meter)
        statistics.searches.append(self.search)

    def turn(self) -> bool:
        """Whether it has ended, with a plan or with none left."""
        statistics, search = self._statistics, self.search
        until = statistics.spent + _TURN
        with statistics.watching(self.name, search):
            while search.run(64) is Status.IN_PROGRESS and statistics.spent < until:
                pass
        return search.status is not Status.IN_PROGRESS

    def finished(self) -> Decomposer:
        while not self.turn():
            pass
        return self


def first_to_end(instance: Instance, statistics: SearchStatistics) -> Decomposer:
    charged = {WRITTEN: -_HEAD_START, GUIDED: 0, NEAREST: 0}
    running: dict[int, Decomposer] = {}
    while True:
        order, began = min(charged, key=charged.__getitem__), statistics.spent
        if order not in running:
            running[order] = Decomposer(instance, statistics, order)
        if running[order].turn():
            for each in running.values():
                statistics.retire(each.search)
            return running[order]
        charged[order] += statistics.spent - began
