"""Chooses how to ground a planning task: with a fact for each value of a number, or with numeric state variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from prodsys.containers import BatchedMeter
from prodsys.database.tables import Database
from prodsys.errors import RunError
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.normal_form import normalised
from prodsys.grounding.relevance import Pruner
from prodsys.grounding.task import Ungroundable
from prodsys.language import nodes
from prodsys.language.program import Program
from prodsys.language.transform import walk
from prodsys.language.value_invention import may_invent_values
from prodsys.language.values import Fact
from prodsys.limits import Budget, Meter, OutOfWork

if TYPE_CHECKING:
    from prodsys.grounding.numeric.state_variables import StateVariables

# A fact for each value tells the heuristics more, so it is worth a task that is a few times larger.
_TIMES_LARGER = 3
_LEAST_TRIAL, _MOST_TRIAL = 10_000, 300_000


class _TrialMeter(Meter):
    def __init__(self, budget: Budget, most: int) -> None:
        super().__init__(budget)
        self._most = most

    def refill(self) -> None:
        super().refill()
        if self.spent > self._most:
            raise OutOfWork


def planning_grounding(
    program: Program,
    facts: Sequence[Fact],
    database_of: Callable[[Sequence[Fact]], Database],
    prefers_facts: bool,
    with_heuristic: bool = False,
) -> Grounding:
    """It raises as `Grounding` does. With `prefers_facts`, numbers are a last resort."""
    if not program.from_pddl or with_heuristic or not _computes(program):
        database = database_of(facts)
        program = normalised(program, database)
        if with_heuristic or not _computes(program):
            return Grounding(program, database, program.heuristic if with_heuristic else None)
    from prodsys.grounding.numeric.state_variables import state_variables

    found = state_variables(program, facts)
    # As numbers, coordinates would be compared with every cell.
    is_tried = not program.from_pddl and (prefers_facts or (found is not None and found.has_look_ups))
    if is_tried:
        with suppress(Ungroundable, RunError):
            return Grounding(program, database_of(facts), numbers=None if prefers_facts else {})
    if found is None:
        return Grounding(program, database_of(facts), numbers={})
    try:
        numeric = _with_numbers(found, database_of, lambda: state_variables(program, facts, False))
    except (Ungroundable, RunError):
        if is_tried or program.from_pddl:
            raise
        return Grounding(program, database_of(facts), numbers={})
    database = numeric.matcher.database
    work = _LEAST_TRIAL + _TIMES_LARGER * database.work
    if is_tried or program.from_pddl or work > _MOST_TRIAL or _is_hopeless(numeric):
        return numeric
    trial = Database(_TrialMeter(database.meter.budget, work), database.functions)
    trial.add_facts(facts)
    with suppress(Ungroundable, RunError, OutOfWork):
        return Grounding(program, trial, numbers={})
    return numeric


def _with_numbers(
    found: StateVariables,
    database_of: Callable[[Sequence[Fact]], Database],
    without_decimals: Callable[[], StateVariables | None],
) -> Grounding:
    """If the decimals cannot be exact as numbers, the other fields may still be numbers."""
    try:
        return Grounding(found.program, database_of(found.facts), numbers=found.values)
    except (Ungroundable, RunError):
        if not (found.has_decimals and (others := without_decimals())):
            raise
    return Grounding(others.program, database_of(others.facts), numbers=others.values)


def _is_hopeless(grounding: Grounding) -> bool:
    """Numbers explain that better than a fact for each value does."""
    reachable = Pruner(grounding.task, BatchedMeter(grounding.matcher.database.meter)).reachable
    return not all(reachable[literal] for literal in grounding.task.goal)


def _computes(program: Program) -> bool:
    if program.from_pddl:
        return any(each.fields and each.fields[-1].type == "float" for each in program.relations.values())
    statements = program.operators, program.strata, program.goals, tuple(program.functions.values())
    return may_invent_values(statements) or any(type(node) is nodes.Aggregate for node in walk(statements))
