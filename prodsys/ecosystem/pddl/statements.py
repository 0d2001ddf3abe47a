"""Translates a program's operators, derivations and goal, and fills the tables that they call for."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from prodsys.ecosystem.pddl.conditions import ExportContext, ExportScope, StaticTable
from prodsys.ecosystem.pddl.rewriting import listed
from prodsys.ecosystem.pddl.sexpr import Form, all_of, without_empty
from prodsys.ecosystem.pddl.static_tables import Cases, Gates, Reach, inexpressible
from prodsys.ecosystem.pddl.vocabulary import Vocabulary
from prodsys.errors import InputError, Position, RunError
from prodsys.grounding.effects import effect_groups
from prodsys.grounding.relaxation import DeleteRelaxation
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.program import Derivation, Operator
from prodsys.language.resolve.checks import is_amount
from prodsys.language.values import written
from prodsys.limits import Budget
from prodsys.matching.context import Origin, named
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.simulator import Simulator

_Modify = tuple[nodes.Conditions, nodes.Modify]  # with the conditions of the `forall`s around it


class Action(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    precondition: Form
    effects: tuple[Form, ...]
    cost: Form | float


class Statements:
    """With `strips`, fixed conditions that STRIPS lacks become tables. `fill` completes the tables."""

    def __init__(self, instance: Instance, simulator: Simulator, strips: bool) -> None:
        program = instance.program
        self._instance = instance
        self._simulator = simulator
        self._relaxation = relaxation = DeleteRelaxation(program)
        self.vocabulary = Vocabulary(program)
        self.tables: list[StaticTable] = []
        self._context = ExportContext(program, relaxation, self.vocabulary, self.tables, strips, instance.budget)
        self._merges: list[tuple[ExportScope, _Modify, _Modify]] = []
        self.costs: dict[Form, float] = {}  # the values of the cost functions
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

    def fill(self, budget: Budget) -> None:
        self._instance = self._instance._replace(budget=budget)
        try:
            for merge in self._merges:
                self._refuse_merge(*merge)
            for table in self.tables:
                try:
                    self._fill(table)
                except Ungroundable as cause:
                    raise inexpressible(f"this, as {cause}", table.position) from None
        except RunError as error:
            message = f"this cannot be exported, as it fails in a state that might be reached: {error.message}"
            raise InputError(message, error.position, "rule that out with a condition") from error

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
        for group in effect_groups(operator.effects, self._instance.program):
            inner = scope.within(group.when, scope.visible) if group.scope else scope
            literals: list[Form] = []
            for change in group.changes:
                inner.allow_any(change.arguments)
                atom = inner.atom(change.relation, change.arguments, change.position)
                literals.append(atom if change.adds else ("not", atom))
            if inner is scope:
                effects += literals
            else:
                body = ("when", all_of(inner.parts), all_of(literals)) if inner.parts else all_of(literals)
                effects.append(self.vocabulary.quantified("forall", inner.variables, body))
        amount: Form | float
        if isinstance(operator.cost, nodes.Literal | nodes.Constant):
            amount = _amount(self._simulator.matcher.value(origin, operator.cost), operator.position)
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

    def _without_empty(self, form: Form) -> Form:
        return without_empty(form, self.vocabulary.truth)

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
        if table.kind != "cost":
            vocabulary.predicates[table.name] = len(table.columns)
        if table.test:
            derivations = self._gates.derivations(table.name, table.cases, table.columns, table.test)
            self.derivations += map(self._without_empty, derivations)
            return
        for row in table.cases.rows(self._reach, table.columns):
            self._simulator.database.meter.spend(10)
            if table.kind == "cost":
                self.costs[vocabulary.atom(table.name, row[:-1])] = _amount(row[-1], table.position)
            else:
                vocabulary.facts[vocabulary.atom(table.name, row)] = None

    def _refuse_merge(self, scope: ExportScope, *modifies: _Modify) -> None:
        """Changes to different fields of one fact make one new fact, where PDDL would make two."""
        targets = []
        for when, modify in modifies:
            cases = Cases(scope.cases.origin, when, scope.visible, scope.cases)
            targets.append(set(cases.rows(self._reach, (*named(scope.visible), modify.fact))))
        if targets[0] & targets[1]:
            feature = "two `modify` effects that may change different fields of one fact"
            raise inexpressible(feature, modify.position, "join them, or test that their facts differ")


def _amount(cost: float, position: Position) -> float:
    if not is_amount(cost):
        raise InputError(
            f"this cannot be exported, as its cost may be {written(cost)}", position, "rule that out with a condition"
        )
    return cost
