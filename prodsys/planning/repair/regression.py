"""Goal regression: what must hold for the rest of a plan to work, as goals to plan for."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.database.tables import Database
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.nodes import Condition, Conditions, Literal, Pattern
from prodsys.language.program import ConditionStatement, Operator
from prodsys.language.values import Fact
from prodsys.limits import Meter
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import Bindings, known_values
from prodsys.matching.queries import Matcher
from prodsys.planning.plans.read_write_sets import as_literal
from prodsys.steps import Step

_HORIZONS = 3


def targets_for(instance: Instance, steps: Sequence[Step]) -> list[tuple[ConditionStatement, ...]]:
    """Goals under which the first step applies, and under which ever more of the later ones may too.

    The first is exact, and there is none for a step that no operator has. The others add only plain facts,
    so they are a guide and no promise.
    """
    program = instance.program
    operators = {operator.name: operator for operator in program.operators}
    known = [
        (operators[name], row)
        for name, row in steps
        if name in operators and len(row) == len(operators[name].parameters)
    ]
    if not known or (known[0][0].name, known[0][1]) != steps[0]:
        return []
    first, arguments = known[0]
    at = first.position
    ties = tuple(
        nodes.Bind(nodes.Variable(n), Literal(v), at) for n, v in zip(first.parameters, arguments, strict=True)
    )
    applies = ConditionStatement(ties + first.conditions, at)
    regression = _Regression(instance)
    sizes = []
    for operator, row in known:
        given = dict(zip(operator.parameters, row, strict=True))
        if not regression.require(operator.conditions, given):
            break
        sizes.append(len(regression.needed))
        regression.assume(operator, given)
    else:
        if all(regression.require(goal.conditions, {}) for goal in program.goals):
            sizes.append(len(regression.needed))
    needed = [_condition(fact, wanted, first) for fact, wanted in regression.needed.items()]
    horizons = sorted({sizes[(len(sizes) - 1) >> 2 * n] for n in range(_HORIZONS)} - {sizes[0]}) if sizes else []
    return [(applies,), *((applies, ConditionStatement(tuple(needed[:size]), at)) for size in horizons)]


class _Regression:
    """Goes forwards, noting each fact that is needed before any of the steps sets it."""

    def __init__(self, instance: Instance) -> None:
        self.needed: dict[Fact, bool] = {}
        self._set: dict[Fact, bool] = {}
        self._matcher = Matcher(instance.program, Database(Meter(instance.budget)))
        self._derived = set(instance.program.derived())
        self._unknown: set[str] = set()  # relations that were changed in ways that depend on the state

    def require(self, conditions: Conditions, given: Bindings) -> bool:
        """False if the steps so far rule the conditions out: the plan has another gap there."""
        for condition in conditions:
            pattern, wanted = as_literal(condition)
            if pattern and pattern.relation not in self._unknown and (fact := self._fact(pattern, given)):
                if fact not in self._set:
                    self.needed.setdefault(fact, wanted)
                if self._set.get(fact, self.needed.get(fact)) != wanted:
                    return False
        return True

    def assume(self, operator: Operator, given: Bindings) -> None:
        adds: dict[Fact, bool] = {}
        for scope, effect in simple_effects(operator.effects):
            if isinstance(effect, nodes.Assert | nodes.Retract):
                is_add = isinstance(effect, nodes.Assert)
                if isinstance(effect, nodes.Retract):
                    pattern = effect.pattern
                else:
                    pattern = Pattern(effect.relation, effect.arguments, effect.position)
                fact = None if scope else self._fact(pattern, given)
                if fact is None:
                    self._unknown.add(pattern.relation)
                else:
                    adds[fact] = is_add or adds.get(fact, False)
            elif isinstance(effect, nodes.Modify | nodes.RetractFact):
                self._unknown.add(effect.relation)
        self._set |= adds

    def _fact(self, pattern: Pattern, given: Bindings) -> Fact | None:
        values = known_values(self._matcher, Origin("the plan", pattern.position), pattern, given)
        is_plain = len(values) == len(pattern.arguments) and pattern.relation not in self._derived
        return (pattern.relation, tuple(values.values())) if is_plain else None


def _condition(fact: Fact, wanted: bool, operator: Operator) -> Condition:
    pattern = Pattern(fact[0], tuple(map(Literal, fact[1])), operator.position)
    return pattern if wanted else nodes.Not((pattern,), (), operator.position)
