"""Read and write sets: what a step of a plan needs, looks at and changes, in the state where it is taken."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from prodsys.database.rows import plain_row
from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.analysis import reads, simple_effects
from prodsys.language.nodes import Condition, Conditions, Pattern
from prodsys.language.transform import Tree
from prodsys.language.values import Fact, Value
from prodsys.matching.context import Origin
from prodsys.matching.delta_probes import probes_of
from prodsys.matching.failing_condition import Bindings, first_match, known_values
from prodsys.simulator import Simulator
from prodsys.steps import Step

# A relation, and the values that some of its columns have.
Region = tuple[str, tuple[tuple[int, Value], ...]]


class ReadWriteSet(NamedTuple):
    """The step does the same in any state that has its `needs`, and agrees with this one within its `regions`."""

    needs: dict[Fact, bool]
    regions: list[Region]
    sets: dict[Fact, bool]  # also what was so already


class ReadWriteSets:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._program = program = simulator.program
        self._operators = {operator.name: operator for operator in program.operators}
        self._inputs = {name: stratum.reads for name, stratum in program.derived().items()}

    def of_step(self, step: Step) -> ReadWriteSet:
        """The step must apply."""
        operator = self._operators[step.name]
        origin = Origin(f"operator {step.name}", operator.position)
        given = dict(zip(operator.parameters, plain_row(step.arguments), strict=True))
        scopes = [scope for scope, _ in simple_effects(operator.effects) if scope]
        hidden = tuple(nodes.Exists(scope, operator.parameters, operator.position) for scope in scopes)
        values = (operator.cost, *(effect for _, effect in simple_effects(operator.effects)))
        access = self._of(operator.conditions, (hidden, values), origin, given)
        for _, effect in simple_effects(operator.effects):
            if isinstance(effect, nodes.Retract) and None in effect.pattern.arguments:
                access.regions.extend(self._regions(effect.pattern, origin, given))
        access.sets.update(self._simulator.operators.changes(*step).wishes())
        return access

    def of_goal(self) -> ReadWriteSet:
        """The goal must hold. It looks at all that the objective does."""
        parts = [self._of(goal.conditions, (), Origin("the goal", goal.position), {}) for goal in self._program.goals]
        needs = {fact: wanted for part in parts for fact, wanted in part.needs.items()}
        if objective := self._program.objective:
            parts.append(self._of((), objective.value, Origin("the objective", objective.position), {}))
        return ReadWriteSet(needs, [region for part in parts for region in part.regions], {})

    def _of(self, conditions: Conditions, values: Tree, origin: Origin, given: Bindings) -> ReadWriteSet:
        bindings = first_match(self._simulator.matcher, origin, conditions, given)
        assert bindings is not None
        access = ReadWriteSet({}, [], {})
        others: list[Condition] = []
        for condition in conditions:
            pattern, wanted = as_literal(condition)
            if pattern is None or pattern.relation in self._inputs or reads(pattern.arguments, self._program.functions):
                others.append(nodes.Exists((condition,), tuple(given), condition.position))
                continue
            known = known_values(self._simulator.matcher, origin, pattern, bindings)
            if len(known) == len(pattern.arguments):
                access.needs[pattern.relation, tuple(known.values())] = wanted
            # Were the parameters to leave it open, another state might give it another match.
            if len(known_values(self._simulator.matcher, origin, pattern, given)) < len(pattern.arguments):
                access.regions.extend(self._regions(pattern, origin, given))
        for probe in probes_of(tuple(others), values, self._program.functions):
            shared = {key: given[name] for key, name in zip(probe.keys, probe.visible, strict=True) if name in given}
            access.regions.extend(self._regions(probe.seed, origin, shared))
        return access

    def _regions(self, pattern: Pattern, origin: Origin, given: Bindings) -> Iterator[Region]:
        if pattern.relation in self._inputs:
            derived = [name for component in components(self._inputs, [pattern.relation]) for name in component]
            yield from ((name, ()) for each in derived for name in sorted(self._inputs[each]))
        else:
            yield pattern.relation, tuple(known_values(self._simulator.matcher, origin, pattern, given).items())


def as_literal(condition: Condition) -> tuple[Pattern | None, bool]:
    """The pattern of a condition that is one or its negation, and whether it is to hold."""
    if isinstance(condition, nodes.Not) and len(condition.conditions) == 1:
        inner = condition.conditions[0]
        return (inner if isinstance(inner, Pattern) else None), False
    return (condition if isinstance(condition, Pattern) else None), True
