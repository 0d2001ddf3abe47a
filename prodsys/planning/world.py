"""A planning program run as it is written, one state at a time, with no grounding."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from prodsys.errors import RunError
from prodsys.language.analysis import binds
from prodsys.language.checks import is_amount
from prodsys.language.printing import Printer
from prodsys.language.program import Operator
from prodsys.language.values import Row, Value, written
from prodsys.matching.derived import DerivedRelations
from prodsys.matching.effects import Changes, CompiledEffects, Fact, effects_code
from prodsys.matching.queries import ONCE, Matcher, Origin, Query, named
from prodsys.planning.start import Start


class Outcome(NamedTuple):
    """What a step does in one state."""

    gone: list[Fact]
    added: list[Fact]
    cost: float


class _Compiled(NamedTuple):
    variables: tuple[str, ...]
    matches: Query  # rows of the variables' values and then the cost
    effects: CompiledEffects


class World:
    def __init__(self, start: Start) -> None:
        self.program = start.program
        self.database = start.database()
        self.matcher = Matcher(self.program, self.database)
        self.operators = {operator.name: operator for operator in self.program.operators}
        self._derived = DerivedRelations(self.matcher)
        self._compiled = cache(self._compile)
        self._goals = [
            self.matcher.query(Origin("the goal", g.position), (), g.conditions, ()) for g in self.program.goals
        ]

    def goal_holds(self) -> bool:
        return all(next(goal(ONCE), None) is not None for goal in self._goals)

    def outcomes(self, operator: Operator, arguments: Row | None = None) -> dict[Row, Outcome]:
        """The operator's steps that apply, by their arguments; or only the step with the given ones."""
        names, matches, effects = self._compiled(operator.name, arguments is not None)
        owner = f"operator {operator.name}"
        found: dict[Row, Outcome] = {}
        first_matches: dict[Row, list[Value]] = {}
        for *values, cost in matches(ONCE if arguments is None else (arguments,)):
            step = tuple(values[: len(operator.parameters)])
            if not is_amount(cost):
                message = f"{self._text(operator, step)} costs {written(cost)}"
                raise RunError(message, operator.position, "a cost is a number from 0 to 1e300")
            changes = Changes(self.program, owner)
            effects(changes, *values)
            outcome = Outcome(*changes.net(self.database), cost)
            first, first_values = found.setdefault(step, outcome), first_matches.setdefault(step, values)
            if first is not outcome and not _alike(first, outcome):
                name = next(n for n, a, b in zip(names, first_values, values, strict=True) if a != b)
                what = "outcomes" if first.cost == cost else "costs"
                message = f"the step {self._text(operator, step)} has two {what}, which differ by {name}"
                raise RunError(message, operator.position, f"make {name} a parameter of {operator.name}")
        return found

    def change(self, gone: Iterable[Fact], added: Iterable[Fact]) -> None:
        changed = set()
        for relation, row in gone:
            self.database.table(relation).remove(row)
            changed.add(relation)
        for relation, row in added:
            self.database.table(relation).insert((row,), self.database.clock)
            changed.add(relation)
        self._derived.refresh(changed)

    def _text(self, operator: Operator, arguments: Row) -> str:
        return Printer(self.program).fact(operator.name, arguments)

    def _compile(self, name: str, given: bool) -> _Compiled:
        operator = self.operators[name]
        origin = Origin(f"operator {name}", operator.position)
        hidden = [variable for variable in binds(operator.conditions) if variable not in operator.parameters]
        # Values before facts, as a value makes the better parameter to suggest.
        aliases = {getattr(condition, "alias", None) for condition in operator.conditions}
        names = (*operator.parameters, *sorted(hidden, key=lambda variable: (variable,) in aliases))
        inputs = named(operator.parameters if given else ())
        matches = self.matcher.query(origin, inputs, operator.conditions, (*named(names), operator.cost))
        effects = effects_code(self.program, origin.owner, names, operator.effects, self.database)
        return _Compiled(names, matches, effects.bind(self.database))


def _alike(one: Outcome, other: Outcome) -> bool:
    return one.cost == other.cost and set(one.gone) == set(other.gone) and set(one.added) == set(other.added)
