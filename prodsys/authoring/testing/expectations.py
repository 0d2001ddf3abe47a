"""Checks what a test expects, and explains what is not so."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from prodsys.errors import RunError
from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.analysis import called, simple_effects, variables
from prodsys.language.nodes import Conditions
from prodsys.language.printing import as_written
from prodsys.language.transform import walk
from prodsys.language.values import Fact
from prodsys.loading.rule_tests import RuleTest
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import Failure, first_failure, first_match, giving
from prodsys.rules.engine import Engine, Internals
from prodsys.rules.explain.results import Why
from prodsys.rules.explain.support import Support, and_more
from prodsys.rules.explain.verdicts import Unmet
from prodsys.rules.explain.why_not import explain_conditions
from prodsys.rules.facts import stored_fact
from prodsys.rules.queries import Goal

_MOST_MATCHES = 3  # that are explained, of what should have none
_MOST_FACTS = 6


class Expectations:
    def __init__(self, engine: Engine, test: RuleTest) -> None:
        self._engine, self._test, self._parts = engine, test, Internals(engine)
        self._core = self._parts.interpreter
        self._origin = Origin(f"test {test.name}", test.position)
        self._prover = self._parts.prover() if engine.program.askables else None

    def unmet(self) -> tuple[Unmet, ...]:
        found: tuple[Unmet, ...] = self._core.reading(self._unmet)
        return found

    def _unmet(self) -> tuple[Unmet, ...]:
        if self._holds(self._test.expected):
            return ()
        parts = list(_independent_parts(self._test.expected))
        failing = [part for part in parts if self._fails(part)] if len(parts) > 1 else []
        return tuple(map(self._explained, failing or [self._test.expected]))

    def _holds(self, conditions: Conditions) -> bool:
        if self._prover and (proofs := self._prover.holding(Goal("", conditions, {}))) is not None:
            return bool(proofs)
        return first_match(self._core.matcher, self._origin, conditions, {}) is not None

    def _fails(self, part: Conditions) -> bool:
        try:
            return not self._holds(part)
        except RunError:  # it counts only if all before it hold, and some do not
            return False

    def _explained(self, conditions: Conditions) -> Unmet:
        text = ", ".join(as_written(self._engine.program, each) for each in conditions)
        failure = first_failure(self._core.matcher, self._origin, conditions, {})
        position = (failure.condition if failure else conditions[0]).position
        whys, omitted = self._unwanted(failure) if failure else ((), "")
        if whys:
            return Unmet(text, position, None, whys, omitted)
        why_not = explain_conditions(self._core, text, conditions, self._prover, self._origin)
        return Unmet(text, position, why_not, *(self._counted(failure) if failure else ((), "")))

    def _counted(self, failure: Failure) -> tuple[tuple[Why, ...], str]:
        """Why the facts hold that were counted or added up for the value that fails."""
        if not isinstance(failure.condition, nodes.Test | nodes.Member | nodes.Bind):
            return (), ""
        values: list[nodes.Condition] = [failure.condition]
        for each in reversed(failure.held):
            if isinstance(each, nodes.Bind) and each.variable.name in variables(tuple(values)):
                values.append(each)
        support, functions = Support(self._core.matcher, self._origin), self._engine.program.functions
        facts: list[Fact] = []
        for each in values:
            if any(isinstance(node, nodes.Aggregate) for node in walk((each, tuple(called(each, functions))))):
                with suppress(RunError, StopIteration):  # a part of it has no value
                    facts += support.in_values(each, failure.bindings)
        return self._whys(facts, *support.omitted)

    def _unwanted(self, failure: Failure) -> tuple[tuple[Why, ...], str]:
        """Why the facts hold that a `not` rules out."""
        negation = failure.condition
        if not isinstance(negation, nodes.Not):
            return (), ""
        support = Support(self._core.matcher, self._origin)
        outer = {name: failure.bindings[name] for name in negation.outer}
        cases, more = support.first(negation.conditions, outer, _MOST_MATCHES)
        return self._whys(support.facts_of(negation.conditions, cases), more)

    def _whys(self, found: list[Fact], *more: str) -> tuple[tuple[Why, ...], str]:
        facts = list(dict.fromkeys(found))
        whys = tuple(self._as_given(self._engine.why(self._parts.views.fact(*fact))) for fact in facts[:_MOST_FACTS])
        unexplained = and_more(len(facts) - len(whys), "fact", "facts") if len(facts) > len(whys) else ""
        return whys, ", ".join(filter(None, (unexplained, *more)))

    def _as_given(self, root: Why) -> Why:
        """To the engine, the facts of `given` came from outside."""
        effects = [effect for _, effect in simple_effects(self._test.given)]
        for why in (step for step in root.walk() if step.how == "added"):
            name, row = stored_fact(why.fact)
            relation, values = self._engine.program.relations[name], dict(enumerate(row))
            makers = (effect.position for effect in effects if giving(effect, relation, values) is not None)
            why.how, why.position = "given", next(makers, self._test.position)
        return root


def _independent_parts(conditions: Conditions) -> Iterator[Conditions]:
    """Those that share no variable hold or fail by themselves."""
    neighbours: dict[object, list[object]] = {place: [] for place in range(len(conditions))}
    for place, condition in enumerate(conditions):
        for name in variables(condition):
            neighbours[place].append(name)
            neighbours.setdefault(name, []).append(place)
    for places in sorted(sorted(each for each in group if isinstance(each, int)) for group in components(neighbours)):
        yield tuple(conditions[place] for place in places)
