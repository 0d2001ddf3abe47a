"""Relaxed reachability: every fact and operator that could be reached if nothing were ever retracted.

It is computed by a Datalog program, as in Helmert, "Concise finite-domain representations for PDDL planning tasks"
(2009).
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.grounding.effects import EffectGroup, effect_groups
from prodsys.grounding.relaxation import DeleteRelaxation, own_variables
from prodsys.grounding.task import Ungroundable
from prodsys.language import nodes
from prodsys.language.program import Operator, Program
from prodsys.language.transform import walk
from prodsys.language.value_invention import may_invent_values
from prodsys.language.values import Value
from prodsys.limits import OutOfWork
from prodsys.matching.context import Origin, named
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.datalog.semi_naive import Clause, SemiNaive
from prodsys.matching.datalog.views import fixpoint_of
from prodsys.matching.queries import Matcher

MAX_ROWS = 10_000_000
_MAX_WORK = 300_000_000
# Arithmetic can make new values for ever. Once it has made a few, grounding gets a tight work bound.
_FEW_VALUES = 32
_MAX_NEW_VALUES = 5_000
_WORK_BOUND = 600_000
_MAX_STRING = 10_000
_SHORT_RANGE = 500  # counting along a range can take quadratic work, so a longer one counts as new values
_ENDLESS = "the operators keep making new values"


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


def explore(matcher: Matcher, relaxation: DeleteRelaxation, schemas: list[Schema]) -> None:
    """Add to the database, which holds the initial facts, all that is reachable and each schema's table."""
    for stratum in matcher.program.strata:
        if stratum.relations[0] not in relaxation.fluents:
            fixpoint_of(matcher, stratum).saturate()
    meter = matcher.database.meter
    meter.cap = meter.spent + _MAX_WORK
    divergence = _DivergenceCheck(matcher, relaxation)
    try:
        SemiNaive(matcher, list(_clauses(relaxation, schemas))).saturate(divergence.watch)
    except OutOfWork:
        raise Ungroundable(_ENDLESS if divergence.is_work_bounded else "grounding takes too much work") from None
    meter.cap = float("inf")


def _clauses(relaxation: DeleteRelaxation, schemas: list[Schema]) -> Iterator[Clause]:
    for stratum in relaxation.strata:
        for derivation in stratum.derivations:
            relaxation.require_static(derivation.arguments, derivation.position)
            conditions = relaxation.relaxed(derivation.conditions)
            yield Clause(derivation.relation, derivation.arguments, conditions, origin_of(derivation))
    for operator, table, names, groups, origin in schemas:
        relaxation.require_static(operator.cost, operator.position)
        yield Clause(table, named(names), relaxation.relaxed(operator.conditions), origin)
        applies = nodes.Pattern(table, named(names), operator.position)
        for group in groups:
            conditions = (applies, *relaxation.relaxed(group.scope))
            for change in group.changes:
                relaxation.require_static(change.arguments, change.position)
                if change.adds:
                    yield Clause(change.relation, change.arguments, conditions, origin)


class _DivergenceCheck:
    """Watches the reachable facts grow, and stops them if they seem to have no end."""

    def __init__(self, matcher: Matcher, relaxation: DeleteRelaxation) -> None:
        program = matcher.program
        self._meter = matcher.database.meter
        self._rows = 0
        invents = not program.from_pddl and may_invent_values((program.operators, tuple(relaxation.strata)))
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
            raise Ungroundable(f"there are more than {MAX_ROWS:,} ground facts and operators")
        if table.name not in self._watched:
            return
        values = set(chain.from_iterable(table.values_in(fresh))) - self._known
        self._known |= values
        made = len(self._known) - self._given
        if made > _MAX_NEW_VALUES or any(isinstance(value, str) and len(value) > _MAX_STRING for value in values):
            raise Ungroundable(_ENDLESS)
        if made > _FEW_VALUES and not self.is_work_bounded:
            self.is_work_bounded = True
            self._meter.cap = self._meter.spent + _WORK_BOUND


def _written_ranges(program: Program) -> Iterator[range]:
    """A parameter's `1..150` gives its values beforehand, just as a type does."""
    for node in walk(program.operators):
        if isinstance(node, nodes.Range):
            low, high = (
                program.constants[end.name] if isinstance(end, nodes.Constant) else getattr(end, "value", None)
                for end in (node.low, node.high)
            )
            if isinstance(low, int) and isinstance(high, int) and high - low < _SHORT_RANGE:
                yield range(low, high + 1)
