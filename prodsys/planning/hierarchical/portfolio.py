"""The searches of one hierarchy. Written order goes first, and when it stalls, two others take turns with it."""

from __future__ import annotations

from prodsys.instance import Instance
from prodsys.language.values import Fact
from prodsys.planning.hierarchical.compiler import Compiler
from prodsys.planning.hierarchical.hopes import Hopes
from prodsys.planning.hierarchical.progression import CHEAPEST, GUIDED, NEAREST, WRITTEN, Progression
from prodsys.planning.hierarchical.reach import Reach
from prodsys.planning.hierarchical.trail_space import TrailSpace
from prodsys.planning.statistics import SearchStatistics
from prodsys.search.algorithm import Status

_NAMES = {WRITTEN: "written order", NEAREST: "width search", GUIDED: "guided search", CHEAPEST: "cheapest first"}
_HEAD_START, _TURN = 120_000_000, 4_000_000
# A descent that never ends changes new facts too. So advancing counts only for so many changes for each fact of the
# problem, or else for so much work.
_CHANGES_FOR_A_FACT, _WHILE_ADVANCING = 16, 480_000_000


class Decomposer:
    """One search, with states of its own: on another's, the way from one to the next could be very long.

    Unless it `prunes`, it fails only at what is written.
    """

    def __init__(self, instance: Instance, statistics: SearchStatistics, order: int, prunes: bool = True) -> None:
        self.name, self._statistics, self._began = _NAMES[order], statistics, statistics.spent
        self.space = TrailSpace(instance, statistics.meter)
        reach, self._waypoints = Reach(instance.program), iter(list[Fact | None]())
        hopes = Hopes(reach, self.space.watched_goals if prunes else (), is_narrow=order in (NEAREST, GUIDED))
        self.compiler = Compiler(self.space, reach, hopes, prunes)
        if order == GUIDED:
            from prodsys.planning.hierarchical.waypoints import waypoints

            self._waypoints = waypoints(instance, reach, statistics.meter)
        self.search = Progression(self.space, self.compiler.stages, self.compiler.top, order, statistics.meter)
        self._most_changes = _CHANGES_FOR_A_FACT * (len(instance.facts) + len(self.space.goal.facts))
        self.is_advancing = False  # in its last turn it got deeper than before, and changed a fact for the first time
        statistics.searches.append(self.search)

    def turn(self) -> bool:
        """Whether it has ended, with a plan or with none left."""
        statistics, search, space = self._statistics, self.search, self.space
        until, deepest, changed = statistics.spent + _TURN, search.deepest, space.changed_facts
        with statistics.watching(self.name, search):
            for fact in self._waypoints:
                if fact:
                    space.add_waypoint(*fact)
                elif statistics.spent >= until:
                    return False
            while search.run(64) is Status.IN_PROGRESS and statistics.spent < until:
                pass
        is_credible = space.changed_facts <= self._most_changes or statistics.spent < self._began + _WHILE_ADVANCING
        self.is_advancing = is_credible and search.deepest > deepest and space.changed_facts > changed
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
        if not (order == WRITTEN and running[order].is_advancing):
            charged[order] += statistics.spent - began
