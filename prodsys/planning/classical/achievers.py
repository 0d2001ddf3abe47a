"""Achievers: what can make each literal of a ground task true, what that needs, and what it undoes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

from prodsys.language.printing import Printer
from prodsys.planning.classical.mutexes import Mutexes
from prodsys.planning.heuristics.delete_relaxation import MaxOrAddHeuristic
from prodsys.planning.options import Unhandled
from prodsys.planning.spaces.problems import GroundProblem


class Achievers:
    """An *action* is a rule of the task: an operator, a conditional effect with its operator, or an axiom.

    An operator whose preconditions never hold together, such as one that puts a block on itself, achieves nothing.
    """

    def __init__(self, problem: GroundProblem, method: str) -> None:
        self._problem = problem
        self._task = task = problem.task
        self._relaxation = relaxation = problem.relaxation
        self._writers = task.results.inverted(2 * task.atom_count)
        self.additive = MaxOrAddHeuristic(relaxation, problem.meter, True, False)
        self.of = cache(self._of)
        self.needs = cache(self._needs)
        self.gives = cache(self._gives)
        self.undoes = cache(self._undoes)
        self.clashes = cache(self._clashes)
        self.name = cache(self._name)
        if task.numbers:
            raise Unhandled.by(method, "numbers that change over a wide range")
        if any(relaxation.readers.row(literal) for literal in range(2 * task.basic_count + 1, 2 * task.atom_count, 2)):
            raise Unhandled.by(method, "the negation of a recursively derived relation")
        self.mutexes = Mutexes(task, problem.meter)

    def operator(self, action: int) -> int:
        """-1 for an axiom."""
        return self._task.owner[action]

    def names(self, actions: Sequence[int]) -> list[str]:
        """Actions of one step differ in its other variables, or in the effect. Each says what it alone needs."""
        counts = Counter(map(self.name, actions))
        shared = Counter((self.name(action), need) for action in actions for need in self.needs(action))
        names = []
        for action in actions:
            name = self.name(action)
            own = [self._problem.literal(need) for need in self.needs(action) if shared[name, need] < counts[name]]
            names.append(f"{name} with {' and '.join(own)}" if own else name)
        return names

    def _name(self, action: int) -> str:
        operator = self.operator(action)
        return (
            Printer(self._problem.program).fact(*self._problem.step(operator))
            if operator >= 0
            else "one way for it to hold"
        )

    def _of(self, literal: int) -> tuple[int, ...]:
        usable = self.mutexes.usable
        writers = [
            each for each in self._writers.row(literal) if self.operator(each) < 0 or self.operator(each) in usable
        ]
        return tuple(
            action for action in writers if literal in self.gives(action) and literal not in self.needs(action)
        )

    def _needs(self, action: int) -> tuple[int, ...]:
        return tuple(each for each in self._relaxation.preconditions.row(action) if each != self._relaxation.always)

    def _gives(self, action: int) -> frozenset[int]:
        results = set(self._task.results.row(action))
        if self.operator(action) >= 0:
            results.update(self._task.results.row(self.operator(action)))
        return frozenset(literal for literal in results if not (literal & 1 and literal ^ 1 in results))

    def _undoes(self, action: int) -> frozenset[int]:
        return frozenset(literal ^ 1 for literal in self.gives(action) if literal not in self.needs(action))

    def _clashes(self, action: int) -> frozenset[int]:
        """The literals that cannot last through it: it undoes them, or needs or gives a mutex of theirs."""
        return self.undoes(action).union(*map(self.mutexes.of, (*self.needs(action), *self.gives(action))))
