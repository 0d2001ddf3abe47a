"""Conditions that can never hold, whatever the facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from prodsys.authoring.lint.findings import Finding, listing, name_span, quote, span_of, title
from prodsys.authoring.lint.logic.formulas import Formula
from prodsys.authoring.lint.logic.translation import Scope, Translator
from prodsys.authoring.lint.logic.unfolding import Unfolding
from prodsys.authoring.lint.subject import Subject
from prodsys.language import nodes
from prodsys.language.analysis import reads, simple_effects, variables
from prodsys.language.node_base import Node
from prodsys.language.program import DURATION, DurativeAction, ForEachSubtask, Operator, Rule
from prodsys.language.transform import walk
from prodsys.loading.rule_tests import RuleTest

_MOST_MINIMISED = 60
_NESTED = (nodes.Not, nodes.Exists, nodes.Forall, nodes.Aggregate, nodes.ForEach, ForEachSubtask)
_VERBS: dict[type, str] = {Rule: "fire", RuleTest: "pass"}
_DEAD_PARTS: dict[type, str] = {
    nodes.Or: "a branch that can never hold",
    nodes.ForEach: "an effect that never happens",
    ForEachSubtask: "subtasks that never come up",
}


class _Part(NamedTuple):
    condition: nodes.Condition
    formula: Formula


def contradictions(subject: Subject) -> Iterator[Finding]:
    """It also marks the statements that are dead."""
    translated = {id(clause.statement): clause.parts for clause in subject.clauses}
    tests = (node for _, node in subject.program.definitions if isinstance(node, RuleTest))
    for statement in (*subject.program.statements(), *tests):
        subject.budget.check()
        inside = list(walk(statement))
        check = _Check(subject, statement)
        if any(type(node) is nodes.Decision for node in inside):  # `solve` explains those, by its own arithmetic
            yield from check.generators(inside)
        elif found := next(check.whole(translated.get(id(statement))), None):
            subject.dead.add(id(statement))
            yield found
        else:
            yield from check.nested(inside)


class _Check:
    def __init__(self, subject: Subject, statement: Node) -> None:
        self._subject, self._statement = subject, statement
        self._prover = subject.prover

    def whole(self, formulas: list[Formula] | None) -> Iterator[Finding]:
        statement = self._statement
        is_step = isinstance(statement, Operator | DurativeAction)
        lists = _moments(statement) if isinstance(statement, DurativeAction) else [_conditions(statement)]
        for conditions in filter(None, lists):
            parts = list(map(_Part, conditions, formulas)) if formulas else self._parts(conditions)
            if core := self._core(parts) or self._core_of_unfolded(conditions):
                verb = "apply" if is_step else _VERBS.get(type(statement), "hold")
                yield self._finding("never-applies" if is_step else "never-holds", f"can never {verb}", core)

    def nested(self, inside: Sequence[Node]) -> Iterator[Finding]:
        """Branches and conditional effects are judged with the conditions around them, and the rest by themselves."""
        is_pddl = self._subject.program.from_pddl  # whose translation makes up branches and negations
        statement = self._statement
        reported: set[int] = set()
        for holder in (statement.start, statement.end) if isinstance(statement, DurativeAction) else (statement,):
            around = _conditions(holder)
            parts = (*(() if is_pddl else around), *getattr(holder, "effects", ()), *getattr(holder, "subtasks", ()))
            for choice in (each for each in parts if isinstance(each, nodes.Or | nodes.ForEach | ForEachSubtask)):
                for found in self._in_context(around, choice):
                    reported.add(id(choice))
                    yield found
        for node in () if is_pddl else inside:
            if isinstance(node, nodes.Or) and id(node) not in reported:
                yield from self._in_context((), node)
            elif isinstance(node, _NESTED) and id(node) not in reported and node.conditions[1:]:
                if core := self._core(self._parts(node.conditions)):
                    yield self._finding("never-holds", "has a part that can never match", core)

    def generators(self, inside: Sequence[Node]) -> Iterator[Finding]:
        """The conditions that choose what a constraint is about, less those on decisions."""
        for node in (each for each in inside if isinstance(each, nodes.Forall | nodes.Aggregate)):
            known = tuple(c for c in node.conditions if not any(type(each) is nodes.Decision for each in walk(c)))
            if known[1:] and (core := self._core(self._parts(known))):
                yield self._finding("never-holds", "has a part that can never match", core)

    def _in_context(
        self, around: nodes.Conditions, node: nodes.Or | nodes.ForEach | ForEachSubtask
    ) -> Iterator[Finding]:
        translator, scope = Translator(self._subject.fixed), Scope()
        context = [each for each in map(_Part, around, translator.parts(around, scope)) if each.condition is not node]
        for conditions in node.branches if isinstance(node, nodes.Or) else (node.conditions,):
            own = map(_Part, conditions, translator.parts(conditions, translator.within(node.outer, scope)))
            if core := self._core([*context, *own]):
                yield self._finding("never-holds", f"has {_DEAD_PARTS[type(node)]}", core)

    def _parts(self, conditions: nodes.Conditions) -> list[_Part]:
        return list(map(_Part, conditions, Translator(self._subject.fixed).parts(conditions, Scope())))

    def _core_of_unfolded(self, conditions: nodes.Conditions) -> list[nodes.Condition]:
        """Through what `derive` statements say. One that never holds is reported there, and not at each use."""
        fixed = self._subject.fixed
        if len(conditions) < 2 or fixed.derivations.keys().isdisjoint(reads(conditions, {})):
            return []
        unfolding = Unfolding(fixed)
        parts = list(map(_Part, conditions, unfolding.parts(conditions, Scope())))
        core = self._core(parts) if unfolding.unfolded else []
        return core if core[1:] else []

    def _core(self, parts: list[_Part]) -> list[nodes.Condition]:
        """Conditions that cannot hold together, none of them to spare; or none."""

        def is_refuted(some: Sequence[_Part]) -> bool:
            return self._prover.refutes(tuple(literal for part in some for literal in part.formula))

        if not is_refuted(parts):
            return []
        for part in list(parts) if len(parts) <= _MOST_MINIMISED else ():
            if is_refuted(others := [each for each in parts if each is not part]):
                parts = others
        return [part.condition for part in parts]

    def _finding(self, code: str, fate: str, core: Sequence[nodes.Condition]) -> Finding:
        texts = list(dict.fromkeys(quote(each) for each in core if each.span))
        reason = "its conditions contradict each other"
        if texts:
            reason = listing(texts) + {1: " is never true", 2: " cannot both hold"}.get(len(texts), " cannot all hold")
        hint = "correct the conditions, or remove it"
        if any(isinstance(each, nodes.Pattern) for each in core) and not any(type(c) is nodes.Not for c in core):
            hint = "see what the relation's types, its key and its `derive` statements allow"
        elif core[1:] and not self._subject.fixed.derivations.keys().isdisjoint(reads(tuple(core), {})):
            hint = "correct the conditions, or the `derive` statements that they read"
        span = span_of(core[-1]) if core[-1].span else name_span(self._statement)
        return Finding(code, f"{title(self._statement)} {fate}: {reason}", span, hint)


def _conditions(statement: Node) -> nodes.Conditions:
    return statement.expected if isinstance(statement, RuleTest) else getattr(statement, "conditions", ())


def _moments(action: DurativeAction) -> Iterator[nodes.Conditions]:
    """What must hold together: at its start, just after that, and at its end."""
    limits: list[nodes.Condition] = []
    for bound in action.bounds:
        test = nodes.OperatorChain((bound.sign,), (nodes.Variable(DURATION), bound.value))
        limits += *bound.conditions, nodes.Test(test, bound.position, span=bound.span)
    yield (*action.start.conditions, *limits)
    added = {each.relation for _, each in simple_effects(action.start.effects) if isinstance(each, nodes.Assert)}
    results: list[nodes.Condition] = []
    for effect in action.start.effects:
        if isinstance(effect, nodes.Retract) and effect.pattern.relation not in added:
            outer = tuple(variables(effect.pattern))
            results.append(nodes.Not((effect.pattern,), outer, effect.position, span=effect.span))
        elif isinstance(effect, nodes.Assert) and not any(type(each) is nodes.Coercion for each in effect.arguments):
            results.append(nodes.Pattern(effect.relation, effect.arguments, effect.position, span=effect.span))
    yield (*results, *action.invariant)
    yield (*action.invariant, *action.end.conditions)
