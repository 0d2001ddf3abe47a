"""An operator, or half of a durative action, run in one state: its matches, and what it asks to change."""

from __future__ import annotations

from collections.abc import Container, Sequence

from prodsys.database.changes import Changes
from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads
from prodsys.language.nodes import Conditions, Effect, Expression
from prodsys.language.program import Operator
from prodsys.language.values import Fact, Row
from prodsys.matching.context import Origin, named
from prodsys.matching.failing_condition import Failure, failing_look_up, plain_failure_first
from prodsys.matching.queries import Matcher
from prodsys.tuples import NamedTuple

PLAIN = (nodes.Variable, nodes.Literal)


class Firing(NamedTuple):
    """Each match has the values of the routine's `names`, and then those of its `values`.

    A fact is retracted or asserted whether it was so already or not. For PDDL, each assertion has its effect.
    """

    routine: Routine
    matches: list[Row]
    retracted: list[Fact]
    asserted: dict[Fact, Effect | None]


class Routine:
    """`fluents` are the relations that may change. `values` are computed for each match."""

    def __init__(
        self, matcher: Matcher, operator: Operator, fluents: Container[str], values: Sequence[Expression] = ()
    ) -> None:
        self.operator = operator
        self.values = tuple(values)
        self.origin = origin = Origin(f"operator {operator.name}", operator.position)
        self.conditions = _with_named_facts(operator.conditions, fluents)
        own = dict.fromkeys(operator.parameters) | binds(operator.conditions)
        self.names = tuple(own | binds(self.conditions))
        program = matcher.program
        self.reads_derived = bool(program.strata) and not program.derived().keys().isdisjoint(
            reads(operator, program.functions)
        )
        self._matcher = matcher
        self._width = len(own)
        self._matches = matcher.query(
            origin, named(operator.parameters), self.conditions, named(self.names) + self.values
        )
        self._effects = matcher.effects(origin, tuple(own), operator.effects, False)
        self._changes = Changes(program, matcher.database, origin.owner, is_step=True)
        self._is_pddl = program.from_pddl

    def fired(self, arguments: Row) -> Firing | None:
        """None if it does not apply. The state stays as it is."""
        try:
            matches = list(self._matches((arguments,)))
        except RunError:  # an argument that the operator could never get is the step's fault, not the program's
            if failing_look_up(self._matcher, self.origin, self.operator.conditions, self._given(arguments)):
                return None
            raise
        if not matches:
            return None
        changes = self._changes
        self._effects(changes, matches[0][: self._width])
        if self._is_pddl:
            retracted = changes.retractions()
            return Firing(self, matches, retracted, {(name, row): by for name, row, by in changes.assertions()})
        wishes = changes.wishes()
        changes.assertions()  # which leaves it ready for the next use
        retracted = [fact for fact, is_wanted in wishes.items() if not is_wanted]
        return Firing(self, matches, retracted, {fact: None for fact, is_wanted in wishes.items() if is_wanted})

    def failure(self, arguments: Row, conditions: Conditions | None = None) -> Failure | None:
        """Of its own conditions, or of others on its parameters."""
        conditions = self.operator.conditions if conditions is None else conditions
        return plain_failure_first(self._matcher, self.origin, conditions, self._given(arguments))

    def _given(self, arguments: Row) -> dict[str, object]:
        return dict(zip(self.operator.parameters, arguments, strict=True))


def _with_named_facts(conditions: Conditions, fluents: Container[str]) -> Conditions:
    """A pattern gets a variable for its fact where the other variables do not tell which that is."""
    return tuple(
        each.replace(alias=nodes.Variable(f"fact {place}"))
        if type(each) is nodes.Pattern
        and each.relation in fluents
        and not (each.alias or all(type(term) in PLAIN for term in each.arguments))
        else each
        for place, each in enumerate(conditions)
    )
