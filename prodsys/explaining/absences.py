"""Why a rule is not ready, or a fact does not hold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import islice

from prodsys.errors import InputError, counted, suggest
from prodsys.explaining.misses import nearest
from prodsys.explaining.results import Attempt, WhyNot
from prodsys.explaining.subjects import conditions_of
from prodsys.language import nodes
from prodsys.language.analysis import binds, simple_effects
from prodsys.language.nodes import Conditions, Pattern
from prodsys.language.printing import Printer
from prodsys.language.values import Value
from prodsys.matching.blame import Bindings, Failure, first_failure, giving, known_values
from prodsys.matching.derived import origin_of
from prodsys.matching.queries import Matcher, Origin
from prodsys.rules.compiled import CompiledRule
from prodsys.rules.cycle import Interpreter
from prodsys.rules.facts import Fact
from prodsys.rules.inspection import matches_of
from prodsys.rules.relations import Relations

_DEPTH = 4
_MAX_ATTEMPTS = 10  # for one fact


def explain(interpreter: Interpreter, relations: Relations, subject: Fact | str) -> WhyNot:
    explainer = _Explainer(interpreter)
    rules = {compiled.rule.name: compiled for compiled in interpreter.book.rules}
    if isinstance(subject, str):
        name = subject.strip()
        if name in rules:
            return explainer.rule(rules[name])
        if name.isidentifier() and name not in relations.program.relations:
            hint = suggest(name, [*rules, *relations.program.relations], 'name a rule, or a fact as in fever("Omar")')
            raise InputError(f"there is no rule or relation {name}", hint=hint)
    return explainer.conditions(str(subject), conditions_of(subject, relations))


class _Explainer:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._program = interpreter.book.program
        self._matcher = Matcher(self._program, interpreter.database)
        self._seen: set[str] = set()

    def rule(self, compiled: CompiledRule) -> WhyNot:
        attempt = self._failing(compiled.origin, (), compiled.rule.conditions, _DEPTH)
        summary = "has no match" if attempt else self._standing(compiled, {})
        return WhyNot(compiled.origin.owner, summary, (attempt,) if attempt else ())

    def conditions(self, text: str, conditions: Conditions) -> WhyNot:
        origin = Origin("the question", conditions[0].position)
        attempt = self._failing(origin, (), conditions, _DEPTH + 1)
        if attempt is None:
            return WhyNot(text, "holds")
        if len(conditions) == 1 and isinstance(conditions[0], Pattern):
            nothing = WhyNot(text, "does not hold: it was not given, and nothing can assert it")
            return (attempt.because or nothing)._replace(misses=attempt.misses)
        return WhyNot(text, "does not hold", (attempt,))

    def _failing(self, origin: Origin, matching: Conditions, conditions: Conditions, depth: int) -> Attempt | None:
        """None if the conditions hold. Those in `matching` tie the statement to the fact in question."""
        ties = tuple(condition for condition in matching if not isinstance(condition, nodes.Test))
        others = tuple(condition for condition in matching if isinstance(condition, nodes.Test))
        failure = first_failure(self._matcher, origin, ties + conditions + others, {})
        if failure is None:
            return None
        misses, bindings = nearest(self._matcher, origin, failure)
        if failure.condition in matching:
            return Attempt(origin.owner, origin.position, "gives other values", "", misses if others else ())
        fixed = {name: bindings[name] for name in binds(ties) if name in bindings}
        text = Printer(self._program, fixed | dict(failure.given)).condition(failure.condition)
        because = self._missing(origin, failure, bindings, depth - 1) if depth else None
        return Attempt(origin.owner, failure.condition.position, "fails", text, misses, because)

    def _missing(self, origin: Origin, failure: Failure, bindings: Bindings, depth: int) -> WhyNot | None:
        """What could have made a missing fact, or what took it away; None if there is nothing to tell."""
        pattern = failure.condition
        if not isinstance(pattern, Pattern):
            return None
        text = Printer(self._program, bindings).condition(pattern)
        if text in self._seen:
            return None
        self._seen.add(text)
        values = known_values(self._matcher, origin, pattern, bindings)
        attempts = tuple(islice(self._attempts(pattern.relation, values, depth), _MAX_ATTEMPTS))
        removal = self._removal(pattern.relation, values)
        return WhyNot(text, f"does not hold{removal}", attempts) if attempts or removal else None

    def _attempts(self, relation: str, values: Mapping[int, Value], depth: int) -> Iterator[Attempt]:
        for stratum in self._program.strata:
            for derivation in stratum.derivations:
                if (matching := giving(derivation, self._program.relations[relation], values)) is not None:
                    if attempt := self._failing(origin_of(derivation), matching, derivation.conditions, depth):
                        yield attempt
        for compiled in self._interpreter.book.rules:
            for scope, effect in simple_effects(compiled.rule.effects):
                if (matching := giving(effect, self._program.relations[relation], values)) is not None:
                    attempt = self._failing(compiled.origin, matching, compiled.rule.conditions + scope, depth)
                    if attempt is None:
                        ties = {
                            tie.variable.name: tie.value.value
                            for tie in matching
                            if isinstance(tie, nodes.Bind) and isinstance(tie.value, nodes.Literal)
                        }
                        outcome = self._standing(compiled, ties)
                        if isinstance(effect, nodes.Ask) and outcome.startswith("has fired"):
                            outcome = "asked for it, and got another answer"
                        attempt = Attempt(compiled.origin.owner, effect.position, outcome)
                    yield attempt

    def _standing(self, compiled: CompiledRule, wanted: Bindings) -> str:
        """What has become of the matches of a rule whose conditions hold."""
        interpreter, group = self._interpreter, compiled.rule.group
        state = interpreter.state_of(compiled)
        fired = [
            state.has_fired(match)
            for match in matches_of(interpreter, compiled)
            if all(wanted.get(name, value) == value for name, value in compiled.bindings(match).items())
        ]
        if all(fired):
            return f"has fired already on its {counted(len(fired), 'match', 'matches')}, and a match fires once"
        ready = f"has {counted(fired.count(False), 'match', 'matches')} ready"
        if group != interpreter.focus[-1]:
            return f"{ready}, but its group {group} does not have the focus"
        if interpreter.goal_holds():
            return f"{ready}, but the goal holds, which ends a run"
        return f"{ready}, but a rule halted the run" if interpreter.halted else f"{ready}, still to fire"

    def _removal(self, relation: str, values: Mapping[int, Value]) -> str:
        for change in reversed(self._interpreter.memory.history):
            if change.table.name == relation and all(change.row[column] == value for column, value in values.items()):
                cause = change.remover
                who = f"{cause.rule.origin.owner}, in cycle {cause.cycle}" if cause else "the embedding program"
                fact = Printer(self._program).fact(relation, change.row)
                return f": {fact} was {'retracted' if change.mask & 1 else 'modified'} by {who}"
        return ""
