"""Relaxed reachability: every fact and operator that could be reached if nothing were ever retracted.

It is computed by a Datalog program, as in Helmert, "Concise finite-domain representations for PDDL planning tasks"
(2009).
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from math import inf

from prodsys.database.tables import Database, Table
from prodsys.database.words import Words
from prodsys.grounding.effects import EffectGroup, effect_groups
from prodsys.grounding.relaxation import DeleteRelaxation, own_variables
from prodsys.grounding.task import Ungroundable
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.decimals import Decimal
from prodsys.language.nodes import Conditions
from prodsys.language.program import Operator, Program
from prodsys.language.transform import walk
from prodsys.language.value_invention import may_invent_values
from prodsys.language.values import Value
from prodsys.limits import Budget, Meter, OutOfWork
from prodsys.matching.context import Origin, named
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.datalog.semi_naive import Clause, SemiNaive
from prodsys.matching.datalog.views import fixpoint_of
from prodsys.matching.queries import Matcher
from prodsys.tuples import NamedTuple

MAX_ROWS = 10_000_000
_MAX_WORK = 300_000_000
# Arithmetic can make new values for ever. Once it has made a few, grounding gets a tight work bound.
_FEW_VALUES = 32
_MAX_NEW_VALUES = 5_000
_WORK_BOUND = 600_000
_MAX_STRING, _MAX_PLACES = 10_000, 250
_SHORT_RANGE = 500  # counting along a range can take quadratic work, so a longer one counts as new values
_ENDLESS = "the operators keep making new values"
_TOO_MUCH_WORK = "grounding takes too much work"
OVERTAKEN = "the lifted search ended before grounding did"
_WORK_BETWEEN_COUNTS = 30_000
_MOST_ALTERNATIVES = 8

# Called with grounding's work and rows so far. True ends the grounding.
Meanwhile = Callable[[int, int], bool]


class Schema(NamedTuple):
    """An operator ready to ground. `table` has a row of values for `variables` for each way it could apply."""

    operator: Operator
    table: str
    variables: tuple[str, ...]
    groups: tuple[EffectGroup, ...]
    origin: Origin


def schemas_of(program: Program) -> list[Schema]:
    return [
        Schema(
            operator,
            f"operator {number}",  # PDDL's actions may share a name
            own_variables(operator.conditions, operator.parameters),
            tuple(effect_groups(operator.effects, program)),
            Origin(f"operator {operator.name}", operator.position),
        )
        for number, operator in enumerate(program.operators)
    ]


class GroundingMeter(Meter):
    """For a database that is to be ground. It bounds all stages of that, also within one join, and knows what grew.

    It ends them with `OutOfWork`, which the matcher lets pass, and then has a `verdict`.
    """

    def __init__(self, budget: Budget, meanwhile: Meanwhile | None = None) -> None:
        super().__init__(budget)
        self.verdict = ""
        self.is_explored = False
        self.matches = 0  # of a nested condition, if they have been very many
        self._meanwhile = meanwhile
        self._next_count: float = _WORK_BETWEEN_COUNTS
        self._watched: list[tuple[Table, int, Origin, str]] = []  # with its size at first, its maker and what it holds

    def watch(self, database: Database, program: Program, schemas: list[Schema]) -> None:
        self.is_explored = False
        makers = {
            change.relation: change.position
            for schema in reversed(schemas)
            for group in schema.groups
            for change in group.changes
            if change.adds
        }
        makers |= {each.relation: each.position for stratum in program.strata for each in stratum.derivations}
        listed = [(name, Origin(f"relation {name}", position), "facts") for name, position in makers.items()]
        listed += [(each.table, each.origin, "steps") for each in schemas]
        self._watched = [(database.table(key), len(database.table(key)), by, unit) for key, by, unit in listed]

    def growth(self) -> str:
        """Which relation or operator has grown most; empty if none has."""
        most, found = 0, None
        for table, initial, by, unit in self._watched:
            if (size := len(table) + table.staged_count()) - initial > most:
                most, found = size - initial, (by, size, unit)
        if found is None:
            return ""
        by, size, unit = found  # to spell a position takes a pass over its file, so only one is spelt
        return f"the {by.owner}, {'made at' if unit == 'facts' else 'at'} {by.position}, grew to {size:,} {unit}"

    def close(self) -> None:
        """Grounding is over. Later use of the database is only counted."""
        self.verdict, self._watched, self._next_count = "", [], inf

    def refill(self) -> None:
        super().refill()
        if self.spent >= self._next_count:
            self._next_count = self.spent + max(_WORK_BETWEEN_COUNTS, 20 * len(self._watched))
            rows = sum(len(table) + table.staged_count() - initial for table, initial, _, _ in self._watched)
            rows += self.matches
            if rows > MAX_ROWS:
                self.verdict = _too_many_rows()
            elif self.spent > 2 * _MAX_WORK:
                self.verdict = _TOO_MUCH_WORK
            elif self._meanwhile and self._meanwhile(self.spent, rows):
                self.verdict = OVERTAKEN
        if self.verdict:
            raise OutOfWork


def _too_many_rows() -> str:
    return f"there are more than {MAX_ROWS:,} ground facts and operators"


def explore(matcher: Matcher, relaxation: DeleteRelaxation, schemas: list[Schema]) -> None:
    """Add to the database, which holds the initial facts, all that is reachable and each schema's table."""
    meter = matcher.database.meter
    for stratum in matcher.program.strata:
        if stratum.relations[0] not in relaxation.fluents:
            fixpoint_of(matcher, stratum).saturate()
    if isinstance(meter, GroundingMeter):
        meter.watch(matcher.database, matcher.program, schemas)
    meter.cap = meter.spent + _MAX_WORK
    divergence = _DivergenceCheck(matcher, relaxation)
    try:
        SemiNaive(matcher, list(_clauses(relaxation, schemas))).saturate(divergence.watch)
    except OutOfWork:
        raise Ungroundable(_ENDLESS if divergence.is_work_bounded else _TOO_MUCH_WORK) from None
    finally:
        meter.cap = inf
    if isinstance(meter, GroundingMeter):
        meter.is_explored = True


def _clauses(relaxation: DeleteRelaxation, schemas: list[Schema]) -> Iterator[Clause]:
    for stratum in relaxation.strata:
        for derivation in stratum.derivations:
            relaxation.require_static(derivation.arguments, derivation.position)
            conditions = relaxation.relaxed(derivation.conditions)
            yield Clause(derivation.relation, derivation.arguments, conditions, origin_of(derivation))
    for operator, table, names, groups, origin in schemas:
        for conditions in _alternatives(relaxation.relaxed(operator.conditions)):
            yield Clause(table, named(names), conditions, origin)
        applies = nodes.Pattern(table, named(names), operator.position)
        for group in groups:
            conditions = (applies, *relaxation.relaxed(group.scope))
            for change in group.changes:
                relaxation.require_static(change.arguments, change.position)
                if change.adds:
                    yield Clause(change.relation, change.arguments, conditions, origin)


def _alternatives(conditions: Conditions) -> list[Conditions]:
    """A list for each branch of an `or` that links variables: the `or` could only test what a branch can join."""
    found: list[Conditions] = [()]
    for condition in conditions:
        branches: tuple[Conditions, ...] = ((condition,),)
        if isinstance(condition, nodes.Or) and 0 < len(found) * len(condition.branches) <= _MOST_ALTERNATIVES:
            branches = condition.branches if _is_link(condition) else branches
        found = [start + branch for start in found for branch in branches]
    return found


def _is_link(condition: nodes.Or) -> bool:
    """Whether each branch has a pattern of several variables, and no variable of its own."""
    return all(
        variables(branch).keys() <= set(condition.outer)
        and any(isinstance(each, nodes.Pattern) and len(variables(each)) > 1 for each in branch)
        for branch in condition.branches
    )


class _DivergenceCheck:
    """Watches the reachable facts grow, and stops them if they seem to have no end."""

    def __init__(self, matcher: Matcher, relaxation: DeleteRelaxation) -> None:
        program = matcher.program
        self._meter = matcher.database.meter
        self._rows = 0
        # In PDDL only a function has new values, and that is a relation with a float field.
        has_numbers = not program.from_pddl or any(
            field.type == "float" for relation in program.relations.values() for field in relation.fields
        )
        invents = has_numbers and may_invent_values((program.operators, tuple(relaxation.strata)))
        self._watched = relaxation.fluents if invents else set()
        self._known: set[Value] = set()
        if self._watched:
            rows = chain.from_iterable(table for table in matcher.database.tables.values())
            self._known.update(chain.from_iterable(rows), *program.types.values())
            self._known.update(*_written_ranges(program))
        self._given = len(self._known)
        self.is_work_bounded = False

    def watch(self, table: Table, fresh: Words) -> None:
        self._rows += fresh.size
        if self._rows > MAX_ROWS:
            raise Ungroundable(_too_many_rows())
        if table.name not in self._watched:
            return
        values = set(chain.from_iterable(table.values_in(fresh))) - self._known
        self._known |= values
        made = len(self._known) - self._given
        if made > _MAX_NEW_VALUES or any(map(_is_overgrown, values)):
            raise Ungroundable(_ENDLESS)
        if made > _FEW_VALUES and not self.is_work_bounded:
            self.is_work_bounded = True
            self._meter.cap = self._meter.spent + _WORK_BOUND


def _is_overgrown(value: Value) -> bool:
    return len(value) > _MAX_STRING if isinstance(value, str) else type(value) is Decimal and value.places > _MAX_PLACES


def _written_ranges(program: Program) -> Iterator[range]:
    """A parameter's `1..150` gives its values beforehand, just as a type does."""
    for node in walk(program.operators):
        if isinstance(node, nodes.Range):
            low, high = program.known_value(node.low), program.known_value(node.high)
            if isinstance(low, int) and isinstance(high, int) and high - low < _SHORT_RANGE:
                yield range(low, high + 1)
