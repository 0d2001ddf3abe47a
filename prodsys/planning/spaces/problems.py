"""The two kinds of problem that the planner searches, ground and lifted, and the choice between them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from prodsys.containers import BatchedMeter
from prodsys.database.rows import python_row
from prodsys.database.tables import Database
from prodsys.errors import RunError
from prodsys.grounding.choice import planning_grounding
from prodsys.grounding.reachability import GroundingMeter, Meanwhile
from prodsys.grounding.relevance import Pruner
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Instance
from prodsys.language.fluents import basic_fluents
from prodsys.language.printing import Printer
from prodsys.language.values import Fact
from prodsys.limits import Meter, OutOfWork
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import Relaxation
from prodsys.planning.options import LIFTED_HEURISTICS
from prodsys.planning.spaces.heuristic_factory import ground_heuristic, linear_heuristic
from prodsys.planning.spaces.literal_printer import LiteralPrinter
from prodsys.search.space import Heuristic
from prodsys.steps import Step
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.planning.lifted.space import LiftedSpace

VARYING_COST = "a cost is computed from facts that change"
_SMALL_TASK = 20_000  # literals in the task


class GroundProblem:
    """Raises `Ungroundable`, or a `RunError` that may belong to a state that is never reached.

    Unless it is to be `whole`, what cannot help with the goal is left out.
    """

    slowness = 1

    def __init__(
        self, start: Instance, meter: Meter, whole: bool, with_own_heuristic: bool, bound: GroundingMeter | None = None
    ) -> None:
        self.program = start.program
        self.meter = BatchedMeter(meter)

        def database_of(facts: Sequence[Fact]) -> Database:
            database = Database(bound or Meter(start.budget), start.functions)
            database.add_facts(facts)
            return database

        self.grounding = planning_grounding(start.program, start.facts, database_of, whole, with_own_heuristic)
        self.has_exact_costs = self.grounding.has_exact_costs
        if whole and not self.has_exact_costs:
            raise Ungroundable(VARYING_COST)
        self.pruner = Pruner(self.grounding.task, self.meter)
        self.goal_is_reachable = all(self.pruner.reachable[literal] for literal in self.grounding.task.goal)
        self.task = self.pruner.pruned(whole or with_own_heuristic or self.grounding.has_ambiguous_operators)
        self.is_small = len(self.task.conditions.items) + len(self.task.results.items) < _SMALL_TASK
        self.has_equal_costs = len(set(self.task.costs)) <= 1

    @property
    def cost_places(self) -> int:
        return self.grounding.cost_places

    @cached_property
    def space(self) -> GroundSpace:
        return GroundSpace(self.task, self.meter)

    @cached_property
    def relaxation(self) -> Relaxation:
        return Relaxation(self.space)

    def usable(self, name: str | None, admissible: bool) -> str:
        return name or ("lmcut" if admissible else "ff")

    def heuristic(self, name: str, by_cost: bool = True) -> Heuristic:
        if name == "file":
            return linear_heuristic(self.space, self.grounding, self.pruner)
        return ground_heuristic(name, by_cost, self.space, lambda: self.relaxation, self.meter)

    def step(self, move: int) -> Step:
        return Step(*self.grounding.step(self.task.steps[move]))

    def facts(self, state: int) -> list[str]:
        """The state's facts that can change."""
        return self._printer.state(self.space, state)

    def literal(self, literal: int) -> str:
        return self._printer.literal(literal)

    @cached_property
    def _printer(self) -> LiteralPrinter:
        return LiteralPrinter(self.grounding, self.pruner)


class LiftedProblem:
    slowness = 15  # how much longer the same work takes than in a ground space
    is_small = True
    goal_is_reachable = True  # as far as is known
    has_exact_costs = True

    @property
    def cost_places(self) -> int:
        """Of the steps that were met so far."""
        return self.space.cost_places

    def __init__(self, start: Instance, meter: Meter, because: str, space: LiftedSpace | None = None) -> None:
        from prodsys.planning.lifted.space import LiftedSpace

        self.program = start.program
        self.meter = BatchedMeter(meter)
        self.because = because
        self.space = space or LiftedSpace(start, self.meter)
        costs = {getattr(operator.cost, "value", None) for operator in self.program.operators}
        self.has_equal_costs = len(costs) <= 1 and None not in costs

    def usable(self, name: str | None, admissible: bool) -> str:
        if name in LIFTED_HEURISTICS:
            return name
        return "blind" if admissible else "file" if self.program.heuristic else "goal-count"

    def heuristic(self, name: str, by_cost: bool = True) -> Heuristic:
        from prodsys.planning.lifted.heuristics import LiftedGoalCount, OwnHeuristic

        if name == "file" and self.program.heuristic:
            return OwnHeuristic(self.space, self.program.heuristic)
        return LiftedGoalCount(self.space) if name == "goal-count" else Heuristic()

    def step(self, move: int) -> Step:
        operator, arguments = self.space.step(move)
        return Step(self.program.operators[operator].name, python_row(arguments))

    def facts(self, state: int) -> list[str]:
        self.space.visit(state)
        printer, table = Printer(self.program), self.space.database.table
        return sorted(printer.fact(name, row) for name in basic_fluents(self.program) for row in table(name))


Problem: TypeAlias = GroundProblem | LiftedProblem


class NotGround(NamedTuple):
    """Why a task is left to the lifted space; and which relation or operator `grew`, if that is the cause."""

    because: str
    grew: str = ""


ASKED_FOR = NotGround("it was asked for")


def grounded(
    start: Instance, meter: Meter, heuristics: Collection[str], whole: bool, meanwhile: Meanwhile | None = None
) -> GroundProblem | NotGround:
    bound = GroundingMeter(start.budget, meanwhile)
    start.budget.activity = lambda: f"grounding, where {growth}" if (growth := bound.growth()) else "grounding"
    try:
        return GroundProblem(start, meter, whole, "file" in heuristics, bound)
    except Ungroundable as cause:
        return NotGround(bound.verdict or str(cause), "" if bound.is_explored and not bound.verdict else bound.growth())
    except OutOfWork:
        if not bound.verdict:
            raise
        return NotGround(bound.verdict, bound.growth())
    except RunError as error:  # it counts only in a state that is really reached
        return NotGround(f"in some state that might be reached: {error.message}")
    finally:
        bound.close()


def problem_of(start: Instance, meter: Meter, heuristics: Collection[str], whole: bool, lifted: bool) -> Problem:
    """Ground if that is possible, and not ruled out."""
    found = ASKED_FOR if lifted else grounded(start, meter, heuristics, whole)
    return found if isinstance(found, GroundProblem) else LiftedProblem(start, meter, found.because)
