"""dom/wdeg (Boussemart, Hemery, Lecoutre and Sais, 2004) with restarts, the default method.

It branches first on the variables with few values whose constraints fail most.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from prodsys.constraints.methods.base import NO_LIMIT, Propagation, Trace
from prodsys.constraints.model import Model, Values
from prodsys.constraints.solver.posting import solver_for
from prodsys.constraints.solver.search import Solver
from prodsys.limits import Meter

_FIRST_RESTART = 100
_LEAST_FOR_A_DIVE = 500  # variables
_RESTART_GROWTH = 1.3
_SOLUTIONS_BETWEEN_LEAPS = 32
_FAILURES_OF_A_TURN = 1000
# The roaming search's work, for each unit of the steady one's, grows while it finds better solutions.
_LEAST_SHARE = 0.25
_MOST_SHARE = 4.0
_DECAY = 0.9


class DomWdegWithRestarts(Propagation):
    """For one solution, it restarts with random values. For a best one, two searches take turns and share their
    bound: a steady one that never starts again, and a roaming one that keeps restarting from the best solution.
    """

    is_plain = False

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        self._roamer: Solver | None = None
        self._restarts = 0
        self._best: Values = ()

    def counters(self) -> dict[str, int]:
        counters = super().counters()
        if restarting := self._roamer:
            counters["choices"] += restarting.choices
            counters["backtracks"] += restarting.failures
            counters["propagations"] += restarting.propagations
        return {**counters, "restarts": self._restarts}

    def first(self) -> Values | None:
        solver = self._solver
        if values := self._dive():
            return values
        while not solver.find(int(min(_FIRST_RESTART * _RESTART_GROWTH**self._restarts, NO_LIMIT))):
            if solver.is_exhausted:
                return None
            self._restart(solver)
        return solver.solution(len(self.model.domains))

    def improving(self) -> Iterator[Values]:
        cost, steady = self.model.objective, self._solver
        if not isinstance(cost, int):
            yield from super().improving()
            return
        if values := self._dive():
            self._best, steady.ceiling = values, values[cost] - 1
            yield values
        share, allowance = _LEAST_SHARE, 0.0
        while True:
            spent = steady.propagations
            yield from self._descend(steady, cost, _FAILURES_OF_A_TURN)
            if steady.is_exhausted:
                return
            allowance += share * (steady.propagations - spent)
            restarting = self._roamer = self._roamer or solver_for(self.model, self.meter)
            before = steady.ceiling
            while restarting.propagations < allowance:
                self._restart(restarting)
                restarting.ceiling = steady.ceiling
                yield from self._descend(restarting, cost, _FIRST_RESTART * _luby(self._restarts))
                steady.ceiling = restarting.ceiling
                if restarting.is_exhausted:
                    return
            share = min(2 * share, _MOST_SHARE) if steady.ceiling < before else max(_DECAY * share, _LEAST_SHARE)

    def _dive(self) -> Values | None:
        """A large model is often easy, and each of its many choices would wake the constraints over all variables."""
        if len(self.model.slots) < _LEAST_FOR_A_DIVE or self.trace:
            return None
        values = self._solver.dive([slot.variable for slot in self.model.slots])
        return values and values[: len(self.model.domains)]

    def _restart(self, solver: Solver) -> None:
        self._restarts += 1
        solver.restart((self.seed * 1_000_003 + self._restarts * 7919) % 0x7FFFFFFE + 1)
        if self.trace and solver is self._solver:
            self.trace("restart")

    def _descend(self, solver: Solver, cost: int, failures: int) -> Iterator[Values]:
        """Ever better solutions, until this many failures bring none."""
        for number in count(1):
            if solver is self._roamer:
                solver.guide(self._best)
            if not solver.find(failures):
                return
            yield self._taken(solver, cost)
            if number % _SOLUTIONS_BETWEEN_LEAPS == 0:
                yield from self._leaps(solver, cost)

    def _leaps(self, solver: Solver, cost: int) -> Iterator[Values]:
        """Many small improvements call for larger ones: ask for twice the step while that is easy."""
        step = 1
        while True:
            ceiling, step = solver.ceiling, 2 * step
            solver.restart(0)
            solver.ceiling = max(ceiling - step, self.model.domains[cost][0])
            if solver.ceiling > ceiling or not solver.find(_FIRST_RESTART):
                solver.restart(0)
                solver.ceiling = ceiling
                return
            yield self._taken(solver, cost)

    def _taken(self, solver: Solver, cost: int) -> Values:
        self._best = solver.solution(len(self.model.domains))
        solver.ceiling = self._best[cost] - 1
        return self._best


def _luby(number: int) -> int:
    """1, 1, 2, 1, 1, 2, 4, ... (Luby, Sinclair and Zuckerman, 1993)."""
    while number + 1 & number:
        number -= (1 << number.bit_length() - 1) - 1
    return (number + 1) // 2
