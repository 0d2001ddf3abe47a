"""Explains a goal that cannot be reached even if nothing is ever undone: the chain of conditions in its way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prodsys.errors import Position
from prodsys.grounding.changes import change_groups
from prodsys.grounding.grounder import Grounding
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern
from prodsys.language.printing import Printer
from prodsys.matching.blame import Failure, first_failure
from prodsys.matching.queries import Origin

_LONGEST_CHAIN = 20


class Blocker(NamedTuple):
    """A condition that can never hold. `needed_by` is the goal, or what would have given the link before."""

    condition: str
    needed_by: str
    position: Position


class Blockage(NamedTuple):
    chain: tuple[Blocker, ...]
    ending: str  # why the last link cannot hold

    def __str__(self) -> str:
        first, *others = self.chain
        lines = [f"the goal `{first.condition}` cannot be reached"]
        for earlier, link in zip(self.chain, others, strict=False):
            lines.append(f"`{earlier.condition}` could come from {link.needed_by}, but that needs `{link.condition}`")
        return "\n  ".join([*lines, self.ending])


class _Way(NamedTuple):
    """An operator or a derivation that could give a fact."""

    name: str
    shown: tuple[Expression, ...]
    gives: tuple[Expression, ...]
    conditions: Conditions
    position: Position


def explain(grounding: Grounding, reachable: Sequence[int]) -> Blockage | None:
    """None where no single condition is to blame, as with a count that can never get high enough."""
    return _Explainer(grounding, reachable).blockage()


class _Explainer:
    """Cuts the grounding's database down to the facts that could be true, and notes those that always are."""

    def __init__(self, grounding: Grounding, reachable: Sequence[int]) -> None:
        self._program = grounding.program
        self._matcher = grounding.matcher
        self._relaxer = grounding.relaxer
        possible = grounding.circuit.possible(reachable)
        database = self._matcher.database
        for name, literals in grounding.literals.items():
            database.add(_always(name), [row for row, literal in literals.items() if not possible[literal ^ 1]])
            for row in [row for row in database.table(name).rows if row not in literals or not possible[literals[row]]]:
                database.table(name).remove(row)
        self._growing = {
            change.relation
            for operator in self._program.operators
            for group in change_groups(operator.effects, self._program)
            for change in group.changes
            if change.adds
        } | (self._relaxer.changing - self._relaxer.basic)

    def blockage(self) -> Blockage | None:
        failures = (self._failure(goal.conditions, goal.position) for goal in self._program.goals)
        failure, needed_by = next(filter(None, failures), None), "the goal"
        chain: list[Blocker] = []
        while failure:
            text = Printer(self._program, failure.bindings).condition(failure.condition)
            repeated = any(link.condition == text for link in chain)
            chain.append(Blocker(text, needed_by, failure.condition.position))
            if repeated:
                return Blockage(tuple(chain), f"so `{text}` would have to hold before it could be made to hold")
            if len(chain) == _LONGEST_CHAIN:
                return Blockage(tuple(chain), "and so on")
            cause = self._cause(failure)
            if cause is None:
                return Blockage(tuple(chain), f"`{text}` does not hold at the start, and no step can make it hold")
            failure, needed_by = cause
        return None

    def _failure(self, conditions: Conditions, position: Position) -> Failure | None:
        return first_failure(self._matcher, Origin("the explanation", position), conditions, {}, self._weakened)

    def _weakened(self, conditions: Conditions) -> Conditions:
        kept: list[Condition] = []
        for condition in conditions:
            match condition:
                case nodes.Not((Pattern(relation) as pattern,)) if relation in self._relaxer.changing:
                    kept.append(condition._replace(conditions=(pattern._replace(relation=_always(relation)),)))
                case nodes.Forall(left, right) if not self._relaxer.changes(left):
                    kept.append(condition._replace(consequences=self._weakened(right)))
                case nodes.Or(branches):
                    kept.append(condition._replace(branches=tuple(map(self._weakened, branches))))
                case _:
                    kept += self._relaxer.relaxed((condition,))
        return tuple(kept)

    def _cause(self, failure: Failure) -> tuple[Failure, str] | None:
        """What blocks the way to the failed condition that gets furthest, and the name of that way."""
        condition, wanted = failure.condition, True
        if isinstance(condition, nodes.Not) and len(condition.conditions) == 1:
            condition, wanted = condition.conditions[0], False
        if not isinstance(condition, Pattern):
            return None
        origin = Origin("the explanation", condition.position)
        given = {name: value for name, value in failure.bindings.items() if name in variables(failure.condition)}
        known = {
            i: a for i, a in enumerate(condition.arguments) if a is not None and variables(a).keys() <= given.keys()
        }
        query = self._matcher.query(origin, tuple(map(nodes.Variable, given)), (), tuple(known.values()))
        values = dict(zip(known, next(query((tuple(given.values()),))), strict=True))
        causes = []
        for way in self._ways(condition.relation, wanted):
            matching = tuple(_equal(way.gives[column], value, way.position) for column, value in values.items())
            fixed = tuple(c for c in way.conditions if self._is_fixed(c))
            conditions = matching + fixed + tuple(c for c in way.conditions if c not in fixed)
            blocked = self._failure(conditions, way.position)
            if blocked and blocked.condition not in matching and not self._is_misfit(blocked.condition):
                printer = Printer(self._program, blocked.bindings)
                name = printer.condition(Pattern(way.name, way.shown, way.position))
                causes.append((blocked.condition not in fixed, blocked, name))
        return max(causes, key=lambda cause: cause[0])[1:] if causes else None

    def _is_fixed(self, condition: Condition) -> bool:
        """Conditions that no step can help come first: they say which steps are in question at all."""
        return (
            condition.relation not in self._growing
            if isinstance(condition, Pattern)
            else not self._relaxer.changes(condition)
        )

    @staticmethod
    def _is_misfit(condition: Condition) -> bool:
        """An argument of the wrong type shows that this is no way to the fact, not what blocks it."""
        return isinstance(condition, nodes.Member) and isinstance(condition.collection, nodes.TypeSet)

    def _ways(self, relation: str, adds: bool) -> Iterator[_Way]:
        for operator in self._program.operators:
            parameters = tuple(map(nodes.Variable, operator.parameters))
            for group in change_groups(operator.effects, self._program):
                for change in group.changes:
                    if (change.relation, change.adds) == (relation, adds):
                        conditions = operator.conditions + group.scope
                        yield _Way(operator.name, parameters, change.arguments, conditions, change.position)
        for stratum in self._program.strata if adds else ():
            for derivation in stratum.derivations:
                if derivation.relation == relation:
                    name = f"the derivation on line {derivation.position.line}"
                    yield _Way(name, (), derivation.arguments, derivation.conditions, derivation.position)


def _always(relation: str) -> str:
    return f"always {relation}"


def _equal(term: Expression, value: object, position: Position) -> Condition:
    while isinstance(term, nodes.Checked):
        term = term.value
    if isinstance(term, nodes.Variable):
        return nodes.Bind(term, nodes.Literal(value), position)
    return nodes.Test(nodes.Chain(("==",), (term, nodes.Literal(value))), position)
