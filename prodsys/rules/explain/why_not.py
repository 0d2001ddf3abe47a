"""Why-not provenance: why a rule has no activation, or a fact does not hold."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from prodsys.errors import Position, RunError
from prodsys.language import nodes
from prodsys.language.analysis import binds, simple_effects, variables
from prodsys.language.nodes import Conditions, Pattern
from prodsys.language.printing import Printer, described
from prodsys.language.values import Row, Value
from prodsys.matching.context import Origin
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.failing_condition import Bindings, Failure, equalities, first_failure, giving, known_values
from prodsys.matching.queries import Matcher
from prodsys.rules.cycle.compiled_rule import CompiledRule
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.provenance.retention import HISTORY
from prodsys.rules.explain.near_misses import nearest
from prodsys.rules.explain.results import Attempt, WhyNot
from prodsys.rules.explain.subjects import rule_or_conditions
from prodsys.rules.explain.support import Support, and_more
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import Fact
from prodsys.text import counted

if TYPE_CHECKING:
    from prodsys.rules.proving import Prover

_DEPTH = 4
_MAX_FACTS = 8  # that are followed up, in all
_MAX_ATTEMPTS = 10  # for the fact in question
_MAX_INNER_ATTEMPTS = 3


class _Way(NamedTuple):
    """A statement that could give a fact. The conditions in `matching` tie it to that fact."""

    origin: Origin
    matching: Conditions
    conditions: Conditions
    position: Position
    compiled: CompiledRule | None = None
    asks: bool = False
    description: str = ""


def explain(interpreter: Interpreter, relations: FactViews, subject: Fact | str, prover: Prover | None) -> WhyNot:
    """A `prover` tells what is open, if anything may be."""
    explainer, asked = _WhyNotExplainer(interpreter, prover), rule_or_conditions(subject, relations.program)
    if isinstance(asked, str):
        return explainer.rule(next(compiled for compiled in interpreter.rule_set.rules if compiled.rule.name == asked))
    return explainer.conditions(str(subject).strip(), asked, Origin("the question", asked[0].position))


def explain_conditions(
    interpreter: Interpreter, text: str, conditions: Conditions, prover: Prover | None, origin: Origin
) -> WhyNot:
    return _WhyNotExplainer(interpreter, prover).conditions(text, conditions, origin)


class _WhyNotExplainer:
    def __init__(self, interpreter: Interpreter, prover: Prover | None) -> None:
        self._prover = prover
        self._interpreter = interpreter
        self._program = interpreter.rule_set.program
        self._matcher = Matcher(self._program, interpreter.database)
        self._seen: set[str] = set()

    def rule(self, compiled: CompiledRule) -> WhyNot:
        return self._rule(compiled)._replace(description=compiled.rule.description)

    def _rule(self, compiled: CompiledRule) -> WhyNot:
        origin = compiled.origin
        try:
            attempt = self._failing(origin, (), compiled.rule.conditions, _DEPTH)
            if attempt is None:
                return WhyNot(origin.owner, self._standing(compiled))
        except RunError as error:
            return WhyNot(origin.owner, _raising(error))
        cycle = self._interpreter.network.state_of(compiled).last_fired
        summary = f"has no match now, but fired in cycle {cycle}" if cycle else "has no match"
        return WhyNot(origin.owner, summary, (attempt,))

    def conditions(self, text: str, conditions: Conditions, origin: Origin) -> WhyNot:
        attempt = self._failing(origin, (), conditions, _DEPTH + 1)
        doubt = self._prover.doubt(conditions, {}) if self._prover else ""
        if attempt is None:
            return WhyNot(text, f"is open: {doubt}" if doubt else "holds")
        if len(conditions) == 1 and isinstance(conditions[0], Pattern):
            absent = attempt.because or WhyNot(text, "does not hold")
            absent = absent._replace(summary=f"is open: {doubt}") if doubt else absent
            return absent._replace(misses=attempt.misses, omitted=absent.omitted + attempt.omitted)
        return WhyNot(text, f"is open: {doubt}" if doubt else "does not hold", (attempt,))

    def _failing(self, origin: Origin, matching: Conditions, conditions: Conditions, depth: int) -> Attempt | None:
        """None if the conditions hold."""
        ties = tuple(condition for condition in matching if not isinstance(condition, nodes.Test))
        others = tuple(condition for condition in matching if isinstance(condition, nodes.Test))
        failure = first_failure(self._matcher, origin, ties + conditions + others, {})
        if failure is None:
            return None
        if self._prover and not isinstance(failure.condition, Pattern):
            condition = self._prover.unguarded(failure.condition)
            shared = {name: value for name, value in failure.bindings.items() if name in variables(condition)}
            if doubt := self._prover.doubt((condition,), shared):
                printer = Printer(self._program, shared)
                text = (
                    printer.expression(condition.value)
                    if type(condition) is nodes.Bind
                    else printer.condition(condition)
                )
                return Attempt(origin.owner, condition.position, f"is open at `{text}`: {doubt}")
        is_asked = depth > _DEPTH or failure.condition in matching
        misses, bindings, omitted = nearest(self._matcher, origin, failure, is_asked)
        if failure.condition in matching and not isinstance(failure.condition, Pattern):
            attempt = Attempt(origin.owner, origin.position, "gives other values")
            return attempt._replace(misses=misses, omitted=omitted) if others else attempt
        if any(isinstance(each, nodes.Forall) and _is_within(failure.condition, each) for each in conditions):
            omitted += ("and any other cases of the `forall` that fail",)
        fixed = {
            name: bindings[name] for name in binds(t for t in ties if isinstance(t, nodes.Bind)) if name in bindings
        }
        text = Printer(self._program, fixed | dict(failure.given)).condition(failure.condition)
        because = self._missing(origin, failure, bindings, depth - 1)
        return Attempt(origin.owner, failure.condition.position, "fails", text, misses, because, omitted)

    def _missing(self, origin: Origin, failure: Failure, bindings: Bindings, depth: int) -> WhyNot | None:
        """What could have made a missing fact, or what took it away; None if there is nothing to tell."""
        pattern = failure.condition
        if not isinstance(pattern, Pattern):
            return None
        text = Printer(self._program, bindings).condition(pattern)
        if text in self._seen:
            return None
        values = known_values(self._matcher, origin, pattern, bindings)
        unknown = [term for column, term in enumerate(pattern.arguments) if term and column not in values]
        if self._prover and (standing := self._prover.interview.standing(pattern.relation, values)):
            return WhyNot(text, f"does not hold: {standing}")
        ways = list(self._ways(pattern.relation, values))
        unfollowed = (f"and {counted(len(ways), 'way')} to it, not followed",) if ways else ()
        if len(variables(tuple(unknown))) != len(unknown) or not all(type(term) is nodes.Variable for term in unknown):
            # The known values alone do not say which facts would do.
            return WhyNot(text, "does not hold", omitted=unfollowed) if ways else None
        removal = self._removal(pattern.relation, values)
        if depth < 0 or len(self._seen) >= _MAX_FACTS:
            return WhyNot(text, f"does not hold{removal}", omitted=unfollowed) if ways or removal else None
        self._seen.add(text)
        is_asked = depth == _DEPTH
        omitted = []
        if not removal and self._horizon(pattern.relation):
            if pattern.relation not in self._program.derived() and (ways or is_asked):
                omitted.append(f"and how it went, if that was before the last {HISTORY:,} facts did")
        if not (ways or removal):
            summary = "does not hold: it was not given, and no rule can give it"
            return WhyNot(text, summary, omitted=tuple(omitted)) if is_asked else None
        most = _MAX_ATTEMPTS if is_asked else _MAX_INNER_ATTEMPTS
        attempts = tuple(
            self._attempt(way, bool(removal), depth)._replace(description=way.description) for way in ways[:most]
        )
        if len(ways) > most:
            omitted.insert(0, f"{and_more(len(ways) - most, 'way', 'ways')} to it")
        return WhyNot(text, f"does not hold{removal}", attempts, omitted=tuple(omitted))

    def _ways(self, name: str, values: Mapping[int, Value]) -> Iterator[_Way]:
        relation = self._program.relations[name]
        for stratum in self._program.strata:
            for derivation in stratum.derivations:
                if (matching := giving(derivation, relation, values)) is not None:
                    way = _Way(origin_of(derivation), matching, derivation.conditions, derivation.position)
                    yield way._replace(description=derivation.description)
        for compiled in self._interpreter.rule_set.rules:
            for scope, effect in simple_effects(compiled.rule.effects):
                if isinstance(effect, nodes.Modify) and not any(column in values for column, _ in effect.changes):
                    continue  # it needs such a fact to start from
                if (matching := giving(effect, relation, values)) is not None:
                    conditions, asks = compiled.rule.conditions + scope, isinstance(effect, nodes.Ask)
                    way = _Way(
                        compiled.origin,
                        matching,
                        conditions,
                        effect.position,
                        compiled,
                        asks,
                        compiled.rule.description,
                    )
                    yield from _narrowed(way) if isinstance(effect, nodes.Modify) else (way,)

    def _attempt(self, way: _Way, has_gone: bool, depth: int) -> Attempt:
        try:
            if attempt := self._failing(way.origin, way.matching, way.conditions, depth):
                return attempt
            outcome = self._standing(way.compiled, way) if way.compiled else "gives other values"
        except RunError as error:  # the values in question may be ones that a run never tries
            return Attempt(way.origin.owner, error.position or way.position, _raising(error))
        if way.asks and outcome.startswith("has fired") and not has_gone:
            outcome = "asked for it, and got another answer"
        return Attempt(way.origin.owner, way.position, outcome)

    def _standing(self, compiled: CompiledRule, way: _Way | None = None) -> str:
        """What has become of the matches of a rule whose conditions hold; or of those that give a fact."""
        interpreter, group = self._interpreter, compiled.rule.group
        state = interpreter.network.state_of(compiled)
        matches = state.matches()
        if way is not None:
            cases = Support(self._matcher, way.origin).matches(way.conditions + way.matching, {})
            wanted = {tuple(bindings[name] for name in compiled.names) for bindings, _ in cases}
            symbols = interpreter.database.symbols
            matches = [m for m in matches if tuple(compiled.bindings(state.completed(m), symbols).values()) in wanted]
        fired = [state.has_fired(match) for match in matches]
        if all(fired):
            return f"has fired already on its {counted(len(fired), 'match', 'matches')}, and a match fires once"
        ready = f"has {counted(fired.count(False), 'match', 'matches')} ready"
        if interpreter.goal_holds():
            return f"{ready}, but the goal holds, which ends a run"
        if group not in interpreter.focus:
            return f"{ready}, but its group {group} does not have the focus"
        return f"{ready}, but a rule halted the run" if interpreter.halted else f"{ready}, still to fire"

    def _horizon(self, relation: str) -> int:
        return self._interpreter.memory.ledger.horizon(self._interpreter.database.table(relation))

    def _removal(self, relation: str, values: Mapping[int, Value]) -> str:
        def fits(name: str, row: Row) -> bool:
            return name == relation and all(row[column] == value for column, value in values.items())

        memory, printer = self._interpreter.memory, Printer(self._program)
        horizon = self._horizon(relation)
        for place in reversed(range(memory.departures())):
            if memory.departure_time(place) < horizon:  # it may have come and gone again since
                break
            if memory.departure_table(place).name == relation and fits(
                relation, (change := memory.departure(place)).row
            ):
                cause = change.remover
                who = (
                    f"by {described(cause.rule.origin.owner, cause.rule.rule.description)}, in cycle {cause.cycle}"
                    if cause
                    else "from outside"
                )
                verb = "modified" if change.was_modified else "retracted"
                return f": {printer.fact(relation, change.row)} was {verb} {who}"
        for name, row in memory.initial:
            if fits(name, row):
                return f": {printer.fact(name, row)} was given, and went too long ago to say how"
        return ""


def _narrowed(way: _Way) -> Iterator[_Way]:
    """Move the values that a `modify` must keep into the pattern of its fact, so that no other fact is blamed."""
    kept, *changed = way.matching
    assert isinstance(kept, Pattern)
    values = {column: term.value for column, term in enumerate(kept.arguments) if isinstance(term, nodes.Literal)}
    for place, pattern in enumerate(way.conditions):
        if isinstance(pattern, Pattern) and pattern.alias == kept.alias:
            ties = equalities(dict(enumerate(pattern.arguments)), values, kept.position)
            terms = tuple(own or other for own, other in zip(pattern.arguments, kept.arguments, strict=True))
            conditions = (*way.conditions[:place], pattern.replace(arguments=terms), *way.conditions[place + 1 :])
            if ties is not None:
                yield way._replace(matching=(*ties, *changed), conditions=conditions)
            return
    yield way


def _is_within(condition: nodes.Condition, forall: nodes.Forall) -> bool:
    return any(
        each is condition or (isinstance(each, nodes.Forall) and _is_within(condition, each))
        for each in forall.consequences
    )


def _raising(error: RunError) -> str:
    return f"would raise an error: {error.message}"
