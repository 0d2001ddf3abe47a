"""Checks the invariants and evaluates the objective, as they are written, in a simulator's state."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import counterexample, reads
from prodsys.language.decimals import Decimal, in_decimal_form
from prodsys.language.nodes import Condition, Conditions, Pattern
from prodsys.language.printing import Printer
from prodsys.language.program import ConditionStatement, ValueStatement
from prodsys.language.values import Fact, Truth, Value, written
from prodsys.matching.context import Origin, named
from prodsys.matching.failing_condition import Bindings, first_failure, first_match
from prodsys.matching.operators import Outcome
from prodsys.matching.queries import Matcher
from prodsys.matching.runtime import NoValue
from prodsys.planning.objectives.footprints import footprint_of
from prodsys.planning.objectives.statements import invariants_of, line_of, parts_of
from prodsys.simulator import Simulator


class Violation(NamedTuple):
    """`instance` says what holds against the invariant."""

    invariant: ConditionStatement
    instance: str

    def __str__(self) -> str:
        return f"the constraint at {line_of(self.invariant.position)}: {self.instance}"


class InvariantChecker:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._matcher = matcher = simulator.matcher
        self._invariants = invariants_of(simulator.program)
        self._reads_derived = (
            not reads(tuple(self._invariants), matcher.program.functions).keys().isdisjoint(matcher.program.derived())
        )
        self._parts = [
            (each, footprint, matcher.query(_origin(each), named(footprint.key), footprint.denial, ()))
            for each in self._invariants
            for footprint in (footprint_of(part, simulator.program) for part in parts_of(each))
        ]

    def violation(self) -> Violation | None:
        self._simulator.refresh()
        return next(filter(None, map(self._violation, self._invariants)), None)

    def violation_by(self, outcome: Outcome) -> Violation | None:
        """Of the step that was just taken, before which the invariants held."""
        return self.violation_after(outcome.gone + outcome.added)

    def violation_after(self, changed: Sequence[Fact]) -> Violation | None:
        """Once these facts have come or gone, before which the invariants held."""
        invariant = self._broken(changed)
        return self._violation(invariant) if invariant else None

    def is_broken_after(self, changed: Sequence[Fact]) -> bool:
        return self._broken(changed) is not None

    def instances(self, changed: Sequence[Fact]) -> list[Hashable]:
        """The instances that the facts bear on: each has its invariant's position, and then what tells it apart."""
        return [
            (invariant.position, place, key)
            for place, (invariant, footprint, _) in enumerate(self._parts)
            for key in footprint.instances(changed)
        ]

    def _broken(self, changed: Sequence[Fact]) -> ConditionStatement | None:
        for invariant, footprint, matches in self._parts:
            if keys := footprint.instances(changed):
                if self._reads_derived:
                    self._simulator.refresh()
                if next(matches(keys), None) is not None:
                    return invariant
        return None

    def _violation(self, invariant: ConditionStatement) -> Violation | None:
        instance = _Describer(self._matcher, _origin(invariant)).failure(invariant.conditions, {}, [])
        return Violation(invariant, instance) if instance else None


def _origin(invariant: ConditionStatement) -> Origin:
    return Origin("the constraint", invariant.position)


class _Describer(NamedTuple):
    matcher: Matcher
    origin: Origin

    def failure(self, conditions: Conditions, given: Bindings, held: list[str]) -> str:
        """Empty if the conditions hold. `held` is what led to them."""
        # Wrapped, as a `forall` would be narrowed to its right side, and the case would be lost.
        wrapped = {nodes.Exists((c,), c.outer, c.position): c for c in conditions if isinstance(c, nodes.Forall)}
        wrappers: dict[Condition, Condition] = {inner: outer for outer, inner in wrapped.items()}
        failure = first_failure(self.matcher, self.origin, tuple(wrappers.get(c, c) for c in conditions), given)
        if failure is None:
            return ""
        condition, bindings = failure.condition, failure.bindings
        if isinstance(condition, nodes.Exists):
            condition = wrapped.get(condition, condition)
        held = held + self._texts(tuple(each for each in failure.held if isinstance(each, Pattern)), bindings)
        if isinstance(condition, nodes.Forall | nodes.Not):
            outer = {name: bindings[name] for name in condition.outer}
            inner = _without_wildcards(condition.conditions)
            refuted = counterexample(condition)[-1:] if isinstance(condition, nodes.Forall) else ()
            case = first_match(self.matcher, self.origin, inner + refuted, outer)
            assert case is not None
            held += self._texts(inner, case)
            if isinstance(condition, nodes.Not):
                return f"`{', '.join(held)}` holds"
            return self.failure(condition.consequences, case, held)
        text = Printer(self.matcher.program, bindings).condition(condition)
        sides = self._evaluated(condition, bindings)
        said = f"`{', '.join(held)}` holds, and `{text}` does not" if held else f"`{text}` does not hold"
        return said if sides in ("", text) else f"{said}, as it comes to `{sides}`"

    def _texts(self, conditions: Conditions, bindings: Bindings) -> list[str]:
        return list(map(Printer(self.matcher.program, bindings).condition, conditions))

    def _evaluated(self, condition: Condition, bindings: Bindings) -> str:
        """A comparison with the values of its sides, if they have any."""
        match condition:
            case nodes.Test(nodes.OperatorChain(signs, operands)) if signs[0] in nodes.COMPARISONS:
                with suppress(RunError):
                    sides = self.matcher.query(self.origin, named(bindings), (), operands)
                    values = tuple(map(nodes.Literal, next(sides((tuple(bindings.values()),)))))
                    return Printer(self.matcher.program).expression(nodes.OperatorChain(signs, values))
        return ""


def _without_wildcards(conditions: Conditions) -> Conditions:
    return tuple(
        each.replace(
            arguments=tuple(term or named([f"any {place} {column}"])[0] for column, term in enumerate(each.arguments))
        )
        if isinstance(each, Pattern)
        else each
        for place, each in enumerate(conditions)
    )


def objective_value(simulator: Simulator, objective: ValueStatement) -> Value:
    """None where it has no value, as for `the` of no match."""
    try:
        value = simulator.matcher.value(Origin("the objective", objective.position), objective.value)
    except RunError as error:
        if isinstance(error.__cause__, NoValue):
            return None
        raise
    number = +value if isinstance(value, Truth) else value
    if not isinstance(number, int | float | Decimal) or number in (inf, -inf):
        raise RunError(f"the objective is {written(value)}, not a finite number", objective.position)
    return number if objective.places is None else in_decimal_form(objective.places, number)
