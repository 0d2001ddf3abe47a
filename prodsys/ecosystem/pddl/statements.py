"""Translates a program's operators, derivations and goal, and fills the tables that they call for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import combinations
from sys import float_info
from typing import TYPE_CHECKING, NamedTuple, cast

from prodsys.ecosystem.pddl.arithmetic import Case, cases_of, lacks, update
from prodsys.ecosystem.pddl.conditions import ExportContext, ExportScope, StaticTable
from prodsys.ecosystem.pddl.rewriting import listed, without_wildcards
from prodsys.ecosystem.pddl.sexpr import Form, all_of, for_tolerant_readers, without_empty
from prodsys.ecosystem.pddl.static_tables import Cases, Gates, Reach, inexpressible
from prodsys.ecosystem.pddl.vocabulary import Vocabulary
from prodsys.errors import InputError, Position, RunError
from prodsys.grounding.effects import GroundEffect, effect_groups
from prodsys.grounding.relaxation import DeleteRelaxation
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.decimals import Decimal
from prodsys.language.program import SEPARATION, Derivation, Operator, ValueStatement
from prodsys.language.values import Value, is_amount, untyped_form, written
from prodsys.limits import Budget
from prodsys.matching.context import Origin, named
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.simulator import Simulator

if TYPE_CHECKING:
    from prodsys.ecosystem.pddl.units import Units

_KEEP_IN_A_FACT = "keep that value in a fact of its own, which the operators update"
_Modify = tuple[nodes.Conditions, nodes.Modify]  # with the conditions of the `forall`s around it


class Action(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    precondition: Form
    effects: tuple[Form, ...]
    cost: Form | float  # or its duration, in a program that has them


class Statements:
    """With `strips`, fixed conditions that STRIPS lacks become tables. `fill` completes the tables."""

    def __init__(
        self,
        instance: Instance,
        simulator: Simulator,
        strips: bool,
        families: Mapping[str, tuple[str, int]],
        units: Units | None = None,
    ) -> None:
        program = instance.program
        self._instance = instance
        self._simulator = simulator
        self.database = simulator.database
        self._relaxation = relaxation = DeleteRelaxation(program)
        self.vocabulary = Vocabulary(program, families)
        self.tables: list[StaticTable] = []
        self._context = ExportContext(
            program, relaxation, self.vocabulary, self.tables, strips, instance.budget, lambda: self._reach, units
        )
        self._merges: list[tuple[ExportScope, _Modify, _Modify]] = []
        self._assignments: list[tuple[ExportScope, list[tuple[ExportScope, GroundEffect]]]] = []
        self.amounts: dict[Form, float] = {}  # the values of the other fixed functions
        self.counted: dict[str, int] = {}  # the places of each function that counts units of a decimal
        self.costs: dict[Form, float] = {}  # the values of the cost functions
        self.resources: dict[str, list[tuple[str, list[Value]]]] = {}  # by action, each term and what it may be
        self._uses: list[tuple[ExportScope, nodes.Expression, list[Value]]] = []
        self.actions = [self._action(operator) for operator in program.operators]
        self.derivations = [self._derivation(each) for stratum in relaxation.strata for each in stratum.derivations]
        goals = [
            ExportScope(
                self._context,
                Origin("the goal", goal.position),
                tuple(listed(goal.conditions, simulator.matcher, relaxation)),
            ).formula()
            for goal in program.goals
        ]
        self.goal = all_of((self._without_empty(goal) for goal in goals if goal != ("and",)), bare=False)
        self.metric = self._metric(program.objective) if program.objective else None

    def fill(self, budget: Budget) -> None:
        self._instance = self._instance._replace(budget=budget)
        try:
            for merge in self._merges:
                self._refuse_merge(*merge)
            for scope, assignments in self._assignments:
                self._refuse_meeting(scope, assignments)
            for scope, resource, values in self._uses:
                values += (value for (value,) in scope.cases.rows(self._reach, (resource,)))
            for table in self.tables:
                try:
                    self._fill(table)
                except Ungroundable as cause:
                    raise inexpressible(f"this, as {cause}", table.position) from None
        except RunError as error:
            message = f"this cannot be exported, as it fails in a state that might be reached: {error.message}"
            raise InputError(message, error.position, "rule that out with a condition") from error

    def places(self, family: str, position: Position) -> int | None:
        """None unless it is a family of decimals."""
        units = self._context.units
        if not (units and units.has_decimals(family)):
            return None
        if places := units.places(position).get(family, 0):
            self.counted[self.vocabulary.families[family]] = places
        return places

    def facts(self) -> Iterator[Form]:
        """The initial facts of the relations that are mentioned, with what is derived once and for all."""
        derived = self._relaxation.fluents - self._relaxation.basic_fluents
        for relation, predicate in self.vocabulary.relations.items():
            for row in self._simulator.database.table(relation) if relation not in derived else ():
                self._simulator.database.meter.spend(10)
                yield self.vocabulary.atom(predicate, row)
        yield from self.vocabulary.facts

    def _action(self, operator: Operator) -> Action:
        origin = Origin(f"operator {operator.name}", operator.position)
        scope = ExportScope(self._context, origin, operator.conditions, first=operator.parameters)
        effects: list[Form] = []
        assignments: list[tuple[ExportScope, GroundEffect]] = []
        for group in effect_groups(operator.effects, self._instance.program):
            when = tuple(without_wildcards(group.when)) if group.assignments else group.when
            inner = scope.within(when, scope.visible) if group.scope else scope
            literals: list[Form] = []
            for change in group.changes:
                inner.allow_any(change.arguments)
                atom = inner.atom(change.relation, change.arguments, change.position)
                literals.append(atom if change.adds else ("not", atom))
            cases: list[Case] = [Case((), literal) for literal in literals]
            for assignment in group.assignments:
                assignments.append((inner, assignment))
                *key, value = assignment.arguments
                target = inner.number(assignment.relation, key, assignment.position)
                places = self.places(assignment.relation, assignment.position)
                cases += (
                    each._replace(value=update(target, each.value))
                    for each in cases_of(value, inner, assignment.position, places)
                )
            effects += self._conditional(cases, None if inner is scope else inner)
        if assignments:
            self._assignments.append((scope, assignments))
        amount: Form | float
        if self._instance.program.is_temporal:
            amount = self._timing(operator, scope, origin)
        elif self._instance.program.objective:
            amount = 1
        elif isinstance(operator.cost, nodes.Literal | nodes.Constant):
            amount = _amount(self._simulator.matcher.value(origin, operator.cost), operator.position)
        elif self.vocabulary.families and self._relaxation.is_fluent(operator.cost):
            cases = cases_of(operator.cost, scope, operator.position)
            effects += self._conditional(
                [Case(each.when, ("increase", ("total-cost",), each.value)) for each in cases], None
            )
            amount = 0
        else:
            amount = scope.cost(operator.cost, operator.position)
        modifies = [(when, each) for when, each in simple_effects(operator.effects) if isinstance(each, nodes.Modify)]
        for (when, one), (later, other) in combinations(modifies, 2):
            if one.relation == other.relation and dict(one.changes).keys() != dict(other.changes).keys():
                self._merges.append((scope, (when, one), (later, other)))
        name = self.vocabulary.actions[operator.name]
        precondition = all_of(map(self._without_empty, scope.parts), bare=False)
        parameters = self.vocabulary.typed(scope.variables)
        return Action(name, parameters, precondition, tuple(map(self._without_empty, effects)), amount)

    def _timing(self, operator: Operator, scope: ExportScope, origin: Origin) -> Form | float:
        """Notes the resources, and returns the duration, which stands in the place of the cost."""
        uses = self.resources[self.vocabulary.actions[operator.name]] = []
        for resource in operator.uses:
            values = [resource.value] if isinstance(resource, nodes.Literal) else []
            uses.append((scope.term(resource, operator.position), values))
            self._uses += [] if values else [(scope, resource, values)]
        duration, position = operator.cost, operator.position
        if isinstance(duration, nodes.Literal | nodes.Constant):
            return _duration(self._simulator.matcher.value(origin, duration), position)
        if not (self.vocabulary.families and self._relaxation.is_fluent(duration)):
            return scope.cost(duration, position)
        match cases_of(duration, scope, position):
            case [Case((), value)]:
                return value
        raise InputError("PDDL cannot express a duration that chooses between values", position, _KEEP_IN_A_FACT)

    def _conditional(self, cases: list[Case], scope: ExportScope | None) -> Iterator[Form]:
        """The effects of the cases, for each match of a scope within the action's."""
        groups: dict[tuple[Form, ...], list[Form]] = {}
        for when, effect, _ in cases:
            groups.setdefault((*scope.parts, *when) if scope else when, []).append(effect)
        for when, effects in groups.items():
            body = ("when", all_of(when), all_of(effects)) if when else all_of(effects)
            if scope:
                yield self.vocabulary.quantified("forall", scope.variables, body)
            else:
                yield from [body] if when else effects

    def _metric(self, objective: ValueStatement) -> Form:
        scope = ExportScope(self._context, Origin("the objective", objective.position), ())
        match cases_of(objective.value, scope, objective.position):
            case [Case((), value)]:
                return ":metric", objective.keyword, value
        feature = f"this `{objective.keyword}`, as a metric cannot test facts or choose between values"
        raise InputError(f"PDDL cannot express {feature}", objective.position, _KEEP_IN_A_FACT)

    def _without_empty(self, form: Form) -> Form:
        return for_tolerant_readers(without_empty(form, self.vocabulary.truth))

    def _derivation(self, derivation: Derivation) -> Form:
        scope = ExportScope(self._context, origin_of(derivation), derivation.conditions)
        head: dict[str, str] = {}
        for argument in derivation.arguments:
            term = scope.term(argument, derivation.position)
            if term not in scope.variables:  # an object, or a variable that the head has already
                term, same = scope.variable("same"), term
                scope.parts.append(("=", term, same))
            head[term] = scope.variables.pop(term)
        # VAL ignores the types in a head, so the body tests them.
        vocabulary = self.vocabulary
        kinds = {name: kind for kind, name in vocabulary.types.items()}
        scope.parts[:0] = [(vocabulary.membership(kinds[name]), term) for term, name in head.items() if name in kinds]
        signature = vocabulary.relation(derivation.relation), *vocabulary.typed(dict.fromkeys(head, "object"))
        return ":derived", signature, self._without_empty(scope.formula())

    @cached_property
    def _reach(self) -> Reach:
        try:
            return Reach(self._instance, self._relaxation)
        except Ungroundable as cause:
            made = [table for table in self.tables if table.kind == "value"] or self.tables
            hint = "give the values a type, such as `type level = 0..100`, and test them against it"
            position = made[0].position if made else self._instance.program.operators[0].position
            raise inexpressible(f"values without a known, modest bound: {cause}", position, hint) from None

    @cached_property
    def _gates(self) -> Gates:
        return Gates(self._reach, self.vocabulary)

    def _fill(self, table: StaticTable) -> None:
        vocabulary = self.vocabulary
        if table.kind in ("cost", "amount", "duration"):
            vocabulary.functions[table.name] = len(table.columns) - 1
        else:
            vocabulary.predicates[table.name] = len(table.columns)
        if table.test:
            derivations = self._gates.derivations(table.name, table.cases, table.columns, table.test)
            self.derivations += map(self._without_empty, derivations)
            return
        for row in table.cases.rows(self._reach, table.columns):
            self._simulator.database.meter.spend(10)
            if table.kind == "cost":
                self.costs[vocabulary.atom(table.name, row[:-1])] = _amount(row[-1], table.position)
            elif table.kind == "duration":
                self.amounts[vocabulary.atom(table.name, row[:-1])] = _duration(row[-1], table.position)
            elif table.kind == "amount":
                self.amounts[vocabulary.atom(table.name, row[:-1])] = finite(row[-1], table.position)
            else:
                vocabulary.facts[vocabulary.atom(table.name, row)] = None

    def _refuse_meeting(self, scope: ExportScope, assignments: list[tuple[ExportScope, GroundEffect]]) -> None:
        """Two new values for one number make two facts here, and no valid step in PDDL."""
        seen: set[tuple[Value, ...]] = set()
        for inner, assignment in assignments:
            if inner is scope and [other.relation for _, other in assignments].count(assignment.relation) == 1:
                continue
            target = (*named(scope.visible), *assignment.arguments[:-1])
            for row in inner.cases.rows(self._reach, (*target, *named(inner.visible))):
                if (changed := (assignment.relation, *row[: len(target)])) in seen:
                    message = "numeric PDDL cannot express two effects that may change one number in one step"
                    raise InputError(message, assignment.position, "join them, or test that their facts differ")
                seen.add(changed)

    def _refuse_merge(self, scope: ExportScope, *modifies: _Modify) -> None:
        """Changes to different fields of one fact make one new fact, where PDDL would make two."""
        targets = []
        for when, modify in modifies:
            cases = Cases(scope.cases.origin, when, scope.visible, scope.cases)
            targets.append(set(cases.rows(self._reach, (*named(scope.visible), modify.fact))))
        if targets[0] & targets[1]:
            feature = "two `modify` effects that may change different fields of one fact"
            raise inexpressible(feature, modify.position, "join them, or test that their facts differ")


def finite(value: Value, position: Position) -> float:
    if type(value) is Decimal:
        message = f"the decimal {written(value)} comes from a call, so numeric PDDL has no unit to count it in"
        raise InputError(message, position, "put decimal() around the call")
    if not isinstance(value, int | float) or not abs(value) <= float_info.max:
        raise lacks(f"the value {written(value)} as a number", position)
    return value


def _duration(value: Value, position: Position) -> float:
    """A step that takes no time takes the least that there is, so that the locks of others see it."""
    duration = _amount(value, position, "duration")
    if 0 < duration <= SEPARATION:
        message = f"PDDL cannot tell a duration of {written(value)} from none, as its happenings are {SEPARATION} apart"
        raise InputError(message, position, "measure time in a smaller unit")
    return duration or SEPARATION


def _amount(cost: Value, position: Position, what: str = "cost") -> float:
    if not is_amount(cost):
        message = f"this cannot be exported, as its {what} may be {written(cost)}"
        raise InputError(message, position, "rule that out with a condition")
    amount = untyped_form(cost)
    if type(amount) is Decimal:
        raise inexpressible(f"a {what} with all the digits of {written(cost)}", position, "round it")
    return cast(float, amount if type(cost) is Decimal else cost)
