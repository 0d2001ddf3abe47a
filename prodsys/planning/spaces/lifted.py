"""The lifted state space, which the matcher generates, for a program that cannot be grounded."""

from __future__ import annotations

from prodsys.database.rows import python_row
from prodsys.errors import RunError
from prodsys.language.analysis import variables
from prodsys.language.nodes import Conditions
from prodsys.language.program import ValueStatement
from prodsys.language.values import Fact, Row, written
from prodsys.matching.context import ONCE, Origin
from prodsys.search.object_space import ObjectSpace
from prodsys.search.space import Heuristic
from prodsys.simulator import Simulator
from prodsys.steps import Step

_STATE_WORK = 100
_FAR = 1e300

# The facts in which a state differs from the first.
Difference = frozenset[Fact]


class LiftedSpace(ObjectSpace[Difference]):
    """A move is a step with its cost and the facts that it flips."""

    def __init__(self, simulator: Simulator) -> None:
        super().__init__(frozenset())
        self.simulator = simulator
        self._present = self.states[0]

    def visit(self, state: int) -> None:
        """Make the simulator's database that of the state."""
        self.simulator.database.meter.spend(_STATE_WORK)
        flips = self._present ^ self.states[state]
        if flips:
            gone = {(name, row) for name, row in flips if row in self.simulator.database.table(name)}
            self.simulator.change(gone, flips - gone)
            self._present = self.states[state]

    def expand(self, state: int) -> None:
        self.visit(state)
        # The order of a table's rows depends on the way here and on hashing; a search must not.
        self.offer(
            (Step(operator.name, python_row(arguments)), cost, (*gone, *added))
            for operator in self.simulator.program.operators
            for arguments, (gone, added, cost) in sorted(
                self.simulator.operators.outcomes(operator).items(), key=lambda pair: _spelling(pair[0])
            )
        )

    def result(self, state: Difference, outcome: tuple[Fact, ...]) -> Difference:
        return state.symmetric_difference(outcome)

    def is_goal(self, state: int) -> bool:
        self.visit(state)
        return self.simulator.goal_holds()


class LiftedGoalCount(Heuristic):
    """How many of the goal's independent parts fail."""

    def __init__(self, space: LiftedSpace) -> None:
        self._space = space
        simulator = space.simulator
        self._parts = [
            simulator.matcher.query(Origin("the goal", goal.position), (), part, ())
            for goal in simulator.program.goals
            for part in _independent_parts(goal.conditions)
        ]

    def estimate(self, state: int) -> float:
        self._space.visit(state)
        unmet = 0
        for part in self._parts:
            try:
                unmet += next(part(ONCE), None) is None
            except RunError:  # a part that is written before it may guard it; the goal test decides that
                unmet += 1
        return unmet


def _independent_parts(conditions: Conditions) -> list[Conditions]:
    linked = tuple(condition for condition in conditions if variables(condition))
    alone: list[Conditions] = [(condition,) for condition in conditions if not variables(condition)]
    return [*alone, linked] if linked else alone


class OwnHeuristic(Heuristic):
    """The program's `heuristic`. It only guides: not even an infinite value rules a state out."""

    def __init__(self, space: LiftedSpace, measure: ValueStatement) -> None:
        self._space = space
        self._position = measure.position
        self._value = space.simulator.matcher.query(Origin("the heuristic", measure.position), (), (), (measure.value,))

    def estimate(self, state: int) -> float:
        self._space.visit(state)
        (value,) = next(self._value(ONCE))
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise RunError(f"the heuristic is {written(value)}, not a number", self._position)
        return float(max(0, min(_FAR, value)))


def _spelling(arguments: Row) -> str:
    try:
        return repr(arguments)
    except ValueError:  # Python refuses to write a very long integer
        return " ".join(map(written, arguments))
