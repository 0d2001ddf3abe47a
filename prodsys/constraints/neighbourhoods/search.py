"""Adaptive large neighbourhood search (Shaw, 1998; Ropke and Pisinger, 2006).

A neighbourhood grows while its searches end, and shrinks while they are cut short. It is drawn by what it has gained.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from random import Random

from prodsys.constraints.incumbent import Incumbent, Search
from prodsys.constraints.model import Values
from prodsys.constraints.neighbourhoods.partial_order import PartialOrder
from prodsys.constraints.neighbourhoods.parts import Part, Parts
from prodsys.constraints.neighbourhoods.schedules import Schedule
from prodsys.constraints.solver.search import Solver
from prodsys.constraints.structure import Structure

_FAILURES = 30  # of one search, at first
_MOST_FAILURES = 500
_PATIENCE = 10  # searches of each neighbourhood that gain nothing, before a kick
_KICK = 0.04  # of the cost, at most
_STEPS_OF_A_KICK = 5
_KICKS_TO_DOUBLE = 10  # the failures
_FIRST_SIZE = 12
_FIRST_GROWTH, _GROWTH = 1.5, 1.1
_MEMORY = 0.95
_LEAST_ODDS = 0.2  # beside 1 for the best
_MOST_ARRAYS = 3
_SIDEWAYS = 0.02  # what another solution of the same cost is worth, beside 1 for a better one


class Neighbourhood:
    """It frees some of `among`, and keeps the rest of `kept`.

    One that `is_guided` looks near the present values, for a better solution. Any other takes one as good too.
    """

    def __init__(self, part: Part, among: Sequence[int], kept: Sequence[int], style: str, keeps_order: bool) -> None:
        self.part, self.among, self.kept, self.keeps_order = part, set(among), array("i", kept), keeps_order
        self.is_guided, self.is_chronological = style == "guided", style == "chronological"
        self.size = float(min(max(_FIRST_SIZE, len(among) ** 0.5), len(among)))
        self.gain, self.work, self._step = 1.0, 1.0, _FIRST_GROWTH

    def freed(self, values: Values) -> set[int]:
        freed, size = set[int](), round(self.size)
        for variable in self.part(values, size):
            if variable in self.among:
                freed.add(variable)
                if len(freed) >= size:
                    break
        return freed

    def learn(self, is_exhausted: bool, gain: float, work: int) -> None:
        """The size changes quickly until it has once been too large."""
        self._step = self._step if is_exhausted else _GROWTH
        self.size = min(max(self.size * (self._step if is_exhausted else 1 / self._step), 2), len(self.among))
        self.gain, self.work = _MEMORY * self.gain + gain, _MEMORY * self.work + work


class NeighbourhoodSearch(Search):
    """`solver` gives one at its root. It may be shared: nothing that is assumed here outlasts a search."""

    def __init__(self, structure: Structure, solver: Callable[[], Solver], best: Incumbent, seed: int) -> None:
        self._structure, self._solver, self._best = structure, solver, best
        self._random = Random(seed)
        self._neighbourhoods: list[Neighbourhood] | None = None
        self._order: PartialOrder | None = None
        self._current = array("q")
        self._known: array[int] | None = None
        self._fruitless = self._kicks = self.searches = 0

    @property
    def is_ready(self) -> bool:
        return self._best.values is not None and self._neighbourhoods != []

    def turn(self, work: int) -> None:
        meter, best = self._structure.meter, self._best
        end = meter.spent + work
        if self._neighbourhoods is None:
            self._neighbourhoods = list(self._all())
        assert best.values
        if best.values is not self._known:
            self._current = self._known = best.values
        while self._neighbourhoods and meter.spent < end and not best.is_final:
            if self._fruitless > _PATIENCE * len(self._neighbourhoods):
                self._kick()
            rates = [(each.gain + _SIDEWAYS) / each.work for each in self._neighbourhoods]
            least = _LEAST_ODDS * max(rates) / len(rates) ** 0.5
            self._search(self._random.choices(self._neighbourhoods, [rate + least for rate in rates])[0])

    def _all(self) -> Iterator[Neighbourhood]:
        structure, solver = self._structure, self._solver()
        self._schedule = schedule = Schedule(structure, self._random)
        if len(schedule.tasks) > 1:
            if starts := sorted({start for resource in schedule.unordered for start in resource.starts}):
                self._order = PartialOrder(solver.domains, starts)
                solver.add(self._order)
            for part in schedule.parts().values():
                for style in ("guided", "chronological" if schedule.unordered else "fresh"):
                    yield Neighbourhood(part, schedule.tasks, schedule.kept, style, True)
            if structure.resources and structure.bottleneck:
                return
        # An array may only follow from another, as the depots that are open do from who is served where.
        arrays = [[v for v in each.variables if solver.domains.size[v] > 1] for each in structure.arrays]
        arrays = sorted((each for each in arrays if len(each) > 1), key=len, reverse=True)
        whole = [variable for each in arrays for variable in each] or range(len(structure.model.slots))
        for among in [whole, *(arrays[:_MOST_ARRAYS] if len(arrays) > 1 else ())]:
            for part in Parts(structure, among, self._random).all().values():
                yield from (Neighbourhood(part, among, among, style, False) for style in ("guided", "fresh"))

    def _kick(self) -> None:
        """Leave a local optimum, by way of a few solutions that may be a little worse."""
        best, random = self._best, self._random
        assert best.values and self._neighbourhoods
        self._fruitless, self._kicks = 0, self._kicks + 1
        slack = 1 + int(_KICK * random.random() * min(abs(best.ceiling), 4 * (best.ceiling - best.least)))
        if self._current[best.cost] > best.ceiling + slack:
            self._current = best.values
        for _ in range(_STEPS_OF_A_KICK):
            neighbourhood = random.choice([each for each in self._neighbourhoods if not each.is_guided])
            solver = self._narrowed(neighbourhood, max(best.ceiling + 1 + slack, self._current[best.cost]))
            if solver and solver.find(_FAILURES):
                self._take(solver)
            self._release()

    def _take(self, solver: Solver) -> None:
        self._current = array("q", solver.solution(len(self._current)))
        if self._best.offer(self._current):
            self._known, self._kicks = self._best.values, 0

    def _release(self) -> None:
        if self._order:
            self._order.keep(())

    def _narrowed(self, neighbourhood: Neighbourhood, ceiling: int) -> Solver | None:
        """The solver, within a neighbourhood of the current solution. None if that plainly has no solution."""
        structure, current = self._structure, self._current
        freed = neighbourhood.freed(current)
        structure.meter.spend(3000 + 100 * len(freed))
        solver = self._solver()
        solver.restart(self._random.randrange(1, 0x7FFFFFFF))
        solver.guide(current)
        solver.is_guided, solver.is_chronological = neighbourhood.is_guided, neighbourhood.is_chronological
        solver.ceiling = ceiling
        if neighbourhood.keeps_order:
            if self._order:
                self._order.keep(self._schedule.precedences(current, freed))
                structure.meter.spend(200 * sum(resource.count for resource in self._schedule.unordered))
                solver.wake_last()
            freed = {variable for task in freed for variable in self._schedule.tied[task]}
        return solver if solver.assume(neighbourhood.kept, freed) else None

    def _search(self, neighbourhood: Neighbourhood) -> None:
        meter, cost, before = self._structure.meter, self._best.cost, self._current
        started = meter.spent
        if solver := self._narrowed(neighbourhood, before[cost] - neighbourhood.is_guided):
            give_up_at = solver.failures + min(_FAILURES << min(self._kicks // _KICKS_TO_DOUBLE, 10), _MOST_FAILURES)
            while solver.find(give_up_at - solver.failures):
                self._take(solver)
                solver.ceiling = self._current[cost] - 1
        self._release()
        has_gained = self._current[cost] < before[cost]
        self._fruitless = 0 if has_gained else self._fruitless + 1
        self.searches += 1
        gain = 1.0 if has_gained else _SIDEWAYS * (self._current != before)
        neighbourhood.learn(not solver or solver.is_exhausted, gain, meter.spent - started)
