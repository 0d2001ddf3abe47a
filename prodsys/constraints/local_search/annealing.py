"""The schedule of local search: runs of growing length, each of which either anneals or tightens.

Annealing (Kirkpatrick, Gelatt and Vecchi, 1983) adds the cost to the weighted violations. Tightening makes it a
constraint that the cost be less than the best, and looks only at violations; so does the search for a first solution.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from math import exp, inf
from random import Random

from prodsys.constraints.incumbent import Incumbent, Search
from prodsys.constraints.local_search.building import Landscape, is_suited
from prodsys.constraints.local_search.network import Dice
from prodsys.constraints.local_search.waits import Waits, waits_of
from prodsys.constraints.local_search.walk import Walk
from prodsys.constraints.model import LIMIT
from prodsys.constraints.solver.search import Solver
from prodsys.constraints.structure import Structure, narrowed
from prodsys.containers import BatchedMeter

_FIRST_RUN = 8000  # work, for each variable
_STAGES = 100  # of a run
_LONGEST_STAGE = 300_000
_SAMPLES = 300
_HOT = 0.8, 0.4  # of the usual rise of the cost in a move; runs take turns with them
_COLD = 0.04
_PATIENCE = 100  # moves, between bumps of the weights
_WEIGHT_GROWTH = 1.02
_WEIGHT_DECAY = 0.0004
_FIRST_WEIGHT, _LEAST_WEIGHT = 10.0, 0.5  # temperatures
_TIGHT_TEMPERATURE = 0.1
_TIGHT_DECAY = 0.0002
_LEAST_SHARE = 0.2  # of a kind of move, beside 1 for the best
_FAILURES_OF_A_CHECK = 5


class LocalSearch(Search):
    """`solver` gives one at its root, which narrows the domains and has the last word on each solution."""

    def __init__(self, structure: Structure, solver: Callable[[], Solver], best: Incumbent, seed: int) -> None:
        self._structure, self._solver, self._best = structure, solver, best
        self._random = Random(seed)
        self._is_suited = is_suited(structure)
        self._stages = self._all_stages()
        self._found: Sequence[int] = ()
        self._heats = cycle(_HOT)
        self._has_gained = self._needs_a_tour = False
        self.moves = 0

    @property
    def is_ready(self) -> bool:
        return self._is_suited and not (self._needs_a_tour and self._best.values is None)

    def turn(self, work: int) -> None:
        meter = self._structure.meter
        end, is_first = meter.spent + work, self._best.values is None
        for _ in self._stages:
            self.moves = self._landscape.moves.made
            if meter.spent >= end or (self._found and is_first) or not self.is_ready:
                break
        else:
            self._is_suited = False
        if self._found:
            self._offer()

    def _offer(self) -> None:
        solver, model = self._solver(), self._structure.model
        solver.ceiling = self._best.ceiling
        solver.guide(self._found)
        self._found = ()
        if solver.assume(array("i", range(len(model.slots))), ()) and solver.find(_FAILURES_OF_A_CHECK):
            self._best.offer(solver.solution(len(model.domains)))

    def _build(self, waits: Waits | None) -> int:
        """Gives the length of a first run, which is 0 if nothing can move."""
        structure, dice = self._structure, Dice(self._random.getrandbits(30))
        domains = narrowed(structure.model, self._solver().domains)
        self._landscape = landscape = Landscape(structure, domains, dice, waits)
        self._walk = Walk(
            landscape.network, landscape.moves, landscape.units, landscape.goal, BatchedMeter(structure.meter)
        )
        led = sum(tour.count for tour in landscape.moves.tours) + len(waits.starts if waits else ())
        return _FIRST_RUN * (len(landscape.free) + led)

    def _all_stages(self) -> Iterator[None]:
        structure, length = self._structure, 0
        if self._best.values is None:
            if not (length := self._build(None)):
                return
            self._first_tours, attempt = self._landscape.first_tours(), length
            self._needs_a_tour = self._first_tours is None
            while self._needs_a_tour and self._best.values is None:
                yield
            while self._best.values is None:
                yield from self._tighten(attempt := 2 * attempt)
        if (waits := waits_of(structure)) or not length:  # the moves of an order need a solution to start from
            if not (length := self._build(waits)):
                return
        # The way that gained last gets the longer runs.
        ways = [self._tighten, self._anneal] if structure.bottleneck else [self._anneal, self._tighten]
        while True:
            yield from ways[0](length)
            before, self._has_gained = self._best.ceiling, False
            yield from ways[1](length // 4)
            if self._has_gained and self._best.ceiling < before:
                ways.reverse()
            length *= 2

    def _begin(self) -> None:
        """From the best solution; or without one, from any values and the first tours."""
        landscape = self._landscape
        values = [domain[0] for domain in landscape.domains]
        if self._best.values:
            values[: len(self._best.values)] = self._best.values
        else:
            for variable, domain in landscape.free.items():
                values[variable] = self._random.choice(domain) if len(domain) > 2 else domain[0]
            for variable, value in (self._first_tours or {}).items():
                values[variable] = value
        values[landscape.ceiling] = LIMIT
        self._walk.begin(values)

    def _limit(self) -> int:
        """The most that the goal may be in a better solution."""
        values, goal = self._best.values, self._landscape.goal
        return LIMIT if values is None else min(values[goal], self._found[goal] if self._found else LIMIT) - 1

    def _keep(self) -> None:
        if self._walk.least <= self._limit():
            self._found, self._has_gained = array("q", self._walk.best), True

    def _tighten(self, length: int) -> Iterator[None]:
        landscape, walk, network = self._landscape, self._walk, self._landscape.network
        landscape.moves.cost, walk.growth, walk.increment, walk.patience = -1, 1.0, 1.0, _PATIENCE
        self._begin()
        walk.reweigh(0.0, 1.0)
        limit, end, is_first = LIMIT, network.work + length, self._best.values is None
        while network.work < end:
            if self._limit() < limit:
                if self._limit() < walk.least - 1:  # another search has done better
                    self._begin()
                walk.require(landscape.ceiling, limit := self._limit())
            bumps = walk.bumps
            walk.run(_LONGEST_STAGE, _TIGHT_TEMPERATURE)
            self._keep()
            if network.broken:
                walk.reweigh(exp(-_TIGHT_DECAY * (walk.bumps - bumps)), 1.0)
                self._choose_moves()
            else:
                end = max(end, network.work + length // 2)
                self._structure.meter.spend(len(landscape.domains))
            yield
            if is_first and (self._best.values is not None or not network.broken):
                return

    def _anneal(self, length: int) -> Iterator[None]:
        landscape, walk = self._landscape, self._walk
        landscape.moves.cost, walk.growth, walk.increment = self._best.cost, _WEIGHT_GROWTH, 0.0
        walk.patience = _PATIENCE
        self._begin()
        hot, cold = self._temperatures()
        walk.reweigh(0.0, _FIRST_WEIGHT * hot)
        stages = max(_STAGES, length // _LONGEST_STAGE)
        for stage in range(stages):
            temperature, calms = hot * (cold / hot) ** (stage / (stages - 1)), walk.calms
            walk.run(length // stages, temperature)
            walk.reweigh(exp(-_WEIGHT_DECAY * (walk.calms - calms)), _LEAST_WEIGHT * temperature)
            self._choose_moves()
            self._keep()
            yield

    def _temperatures(self) -> tuple[float, float]:
        """By how much moves from here raise the cost."""
        moves, network, rises = self._landscape.moves, self._landscape.network, []
        for sample in range(_SAMPLES):
            before = network.cells[self._best.cost]
            if moves.make(moves.kinds[sample % len(moves.kinds)], inf) and network.cells[self._best.cost] != before:
                rises.append(abs(network.cells[self._best.cost] - before))
            network.undo(0)
        rises = sorted(rises) or [1]
        usual = rises[: len(rises) * 3 // 4 + 1]
        typical = sum(usual) / len(usual)
        return next(self._heats) * typical, max(min(_COLD * typical, rises[len(rises) // 10] / 8), 0.1)

    def _choose_moves(self) -> None:
        """Each kind gets a share of the work by what it has lately gained for its work."""
        walk = self._walk
        kinds = self._landscape.moves.kinds
        rates = [(walk.gains[kind] + 0.1) / (walk.works[kind] + 100) for kind in kinds]
        odds = [
            (rate / max(rates) + _LEAST_SHARE) * (walk.counts[kind] + 1) / (walk.works[kind] + 100)
            for kind, rate in zip(kinds, rates, strict=True)
        ]
        tickets = array("i")
        for kind, own in zip(kinds, odds, strict=True):
            tickets.extend([kind] * (1 + int(200 * own / sum(odds))))
            for tally in (walk.counts, walk.works, walk.gains):
                tally[kind] *= 0.9
        walk.tickets = tickets
