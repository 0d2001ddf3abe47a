"""The searches of the lifted space, which take turns by work. Each has a space of its own, made at its first turn."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from prodsys.errors import RunError
from prodsys.instance import Instance
from prodsys.language.values import Fact
from prodsys.planning.lifted.space import LiftedSpace
from prodsys.planning.lifted.width import LiftedBFWS
from prodsys.planning.statistics import SearchStatistics
from prodsys.search.algorithm import Search, Status
from prodsys.search.space import Heuristic
from prodsys.tuples import NamedTuple

_TURN = 20_000
_HEAD_START = 30_000  # of the first search, which is all that a small task needs
_PATIENCE = 1_500_000
_OVERDUE = 5
_MANY_STATES = 30
_FINE, _COARSE = "whole relaxed plans", "unary relaxed plans"
_SHORTENING = 100_000


class Finish(NamedTuple):
    """A search that has found a plan, or that has been through every state."""

    name: str
    search: Search
    space: LiftedSpace
    moves: list[int] | None


class _Member:
    def __init__(self, name: str, share: float, make: Callable[[LiftedSpace], Search], is_complete: bool) -> None:
        self.name, self.share, self.make, self.is_complete = name, share, make, is_complete
        self.running: tuple[LiftedSpace, Search] | None = None
        self.work = 0

    def charge(self) -> float:
        """A search that is slow even to begin is unlikely to be the one that ends."""
        is_stalled = not self.is_complete and self.running is not None and not self.running[1].expanded
        overdue = max(0, self.work - _PATIENCE) if is_stalled else 0
        return (self.work + _OVERDUE * overdue) / self.share


class LiftedPortfolio:
    """If it is to be `optimal`, it is blind A* alone."""

    def __init__(self, instance: Instance, statistics: SearchStatistics, optimal: bool) -> None:
        self._instance, self._statistics, self._optimal = instance, statistics, optimal
        self.work = 0
        self.finish: Finish | None = None
        self._width: LiftedBFWS | None = None
        self._has_all = optimal
        self.is_watched = False  # whether its progress goes into the statistics
        self._members = [_Member("lifted width search", 2, self._width_search, True)]
        if optimal:
            self._members = [_Member("lifted A*", 1, self._astar, True)]
        elif instance.program.heuristic:
            self._members.insert(0, _Member("lifted greedy search", 4, self._own_search, True))

    def run(self, until: float) -> None:
        """Go on until there is a `finish`, or `work` has come so far."""
        while self.finish is None and self.work < until:
            if not self._has_all and self.work > _HEAD_START:
                self._add_guided()
            self._take_turn(min(self._members, key=_Member.charge))

    def close(self) -> None:
        """Free the searches, and take them out of the statistics."""
        for member in self._members:
            if member.running:
                self._statistics.searches.remove(member.running[1])
        self._members, self._width = [], None

    def _take_turn(self, member: _Member) -> None:
        if member.running is None:
            space = LiftedSpace(self._instance, self._statistics.meter)
            member.running = space, member.make(space)
            self._statistics.searches.append(member.running[1])
        space, search = member.running
        database, end = space.database, space.database.work + _TURN
        try:
            while database.work < end and search.run(1) is Status.IN_PROGRESS:
                database.spend(4)
        except RunError:
            if member.is_complete:
                raise
            search.give_up("an error")  # which another search may find its way round, or else will report
        if self.is_watched:
            self._statistics.note(member.name, search.frontier)
        spent, member.work = database.work - member.work, database.work
        self.work += spent
        if search.status is Status.GAVE_UP:
            self._statistics.searches.remove(search)
            self._members.remove(member)
        elif search.status is not Status.IN_PROGRESS:
            self.finish = Finish(member.name, search, space, search.solution)
            return
        if member.name == _FINE and search.expanded > _MANY_STATES:
            self._demote(_COARSE)
        self._statistics.spend(spent)

    def _demote(self, name: str) -> None:
        """A coarse relaxation matters most where the fine one is too slow."""
        for member in self._members:
            if member.name == name:
                member.share = 1 / 4

    def shortened(self) -> list[int]:
        """The plan of the `finish`, after a share of the work has gone into leaving out needless steps."""
        from prodsys.planning.lifted.elimination import shortened

        assert self.finish and self.finish.moves is not None
        with suppress(RunError):  # in a state that the plan does not pass through
            return shortened(self.finish.space, self.finish.moves, _SHORTENING + self.work / 4)
        return self.finish.moves

    def _add_guided(self) -> None:
        from prodsys.planning.lifted.guided import RelaxedPlanSearch
        from prodsys.planning.lifted.relaxed_rules import projections_of

        self._has_all = True
        for name, projections in projections_of(self._instance.program).items():
            make = partial(RelaxedPlanSearch, projections=projections, meter=self._statistics.meter)
            on_useful = self._favour if name != "unary" else lambda facts: None
            self._members.append(_Member(f"{name} relaxed plans", 1, partial(make, on_useful=on_useful), False))

    def _favour(self, useful: list[Fact]) -> None:
        if self._width:
            self._width.favour(useful)

    def _width_search(self, space: LiftedSpace) -> Search:
        self._width = LiftedBFWS(space, self._statistics.meter)
        return self._width

    def _own_search(self, space: LiftedSpace) -> Search:
        from prodsys.planning.lifted.heuristics import OwnHeuristic
        from prodsys.search.lazy_greedy import LazyGreedy

        assert space.program.heuristic
        return LazyGreedy(space, OwnHeuristic(space, space.program.heuristic), self._statistics.meter, True)

    def _astar(self, space: LiftedSpace) -> Search:
        from prodsys.search.best_first import BestFirst

        return BestFirst(space, Heuristic(), self._statistics.meter)
