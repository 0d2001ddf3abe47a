"""Rules that wake themselves for ever: each firing makes a new fact, which meets the rule's conditions again."""

from __future__ import annotations

from collections.abc import Iterator, Set
from functools import partial

from prodsys.authoring.lint.findings import Finding, quote, span_of, title
from prodsys.authoring.lint.interruptions import Interruptions
from prodsys.authoring.lint.laps import Growth, Laps
from prodsys.authoring.lint.logic.bounds import position
from prodsys.authoring.lint.logic.cases import Case, Rows
from prodsys.authoring.lint.logic.formulas import COUNT, OPAQUE, App, Const, Term, Var, subterms
from prodsys.authoring.lint.logic.translation import Change
from prodsys.authoring.lint.rings import Rings
from prodsys.authoring.lint.subject import Clause, Subject
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations
from prodsys.language.program import Rule
from prodsys.language.transform import walk

_HARMLESS = ("assert", "retract", "modify", "print", "focus")


class Loops:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._prover = subject, subject.prover
        self._interruptions = Interruptions(subject)

    def findings(self) -> Iterator[Finding]:
        for clause in self._subject.clauses:
            rule = clause.statement
            if not isinstance(rule, Rule) or id(rule) in self._subject.dead or not self._is_plain(clause, rule):
                continue
            found = self._prover.attempt(partial(self._waking_effect, clause, rule))
            if found and not self._interruptions.may_end([rule], found[1]):
                effect = found[0]
                message = f"{title(rule)} wakes itself for ever: after {quote(effect)}, its conditions hold again"
                hint = "add a condition that the firing makes false"
                if isinstance(effect, nodes.Modify):
                    field = self._subject.program.relations[effect.relation].fields[effect.changes[0][0]].name
                    hint += f", or read the field only in the effect, as {effect.fact.name}.{field}"
                hint += "; a rule that is to stop it needs a higher priority"
                yield Finding("endless-rule", message, span_of(effect), hint)
        yield from Rings(self._subject, self._interruptions).findings()

    def _is_plain(self, clause: Clause, rule: Rule) -> bool:
        """Whether it writes what it matches, and nothing but its own patterns can see the difference."""
        patterns = [each for each in rule.conditions if isinstance(each, nodes.Pattern)]
        made = {change.relation for change in clause.changes if change.verb in ("assert", "modify")}
        if not clause.is_repeatable or made.isdisjoint(each.relation for each in patterns):
            return False
        is_harmless = all(change.verb in _HARMLESS for change in clause.changes)
        return is_harmless and self._subject.sees_only_by_patterns(rule.conditions, changed_relations(rule.effects))

    def _waking_effect(self, clause: Clause, rule: Rule) -> tuple[nodes.Effect, Laps] | None:
        """In every case of its conditions. The laps are those of the last."""
        again = self._subject.clause(rule)
        found = None
        for case in self._prover.cases(clause.formula):
            changes = [each._replace(terms=tuple(map(case.resolved, each.terms))) for each in clause.changes]
            for effect, change in zip(rule.effects, changes, strict=True):
                if growth := self._growth(case, rule, effect, change, changes):
                    break
            else:
                return None
            rows = _rows_after(case, changes) | {change.relation: [change.made]}
            if next(self._prover.matches(case, again.formula, again.free, rows), None) is None:
                return None
            found = effect, Laps(case, [case.rows], growth)
        return found

    def _growth(
        self, case: Case, rule: Rule, effect: nodes.Effect, change: Change, changes: list[Change]
    ) -> Growth | None:
        """The tested field in which it makes a fact that differs from the matched one, at every firing."""
        rows = case.rows.get(change.relation, ())
        if change.verb not in ("assert", "modify") or len(rows) != 1:
            return None
        relation = self._subject.program.relations[change.relation]
        is_replaced = change.verb == "modify" or any(
            each.verb == "retract" and each[1] == change[1] for each in changes
        )
        if relation.key and not is_replaced:
            return None
        varying = {
            old
            for each in changes
            if each.verb in ("assert", "modify")
            for row in case.rows.get(each.relation, ())
            for old, new in zip(row, each.made, strict=True)
            if old != new
        }
        pairs = list(zip(rows[0], change.made, strict=True))
        others = [each for each in changes if each.relation == change.relation and each is not change]
        is_swap = change.verb == "assert" and [(each.verb, each.terms) for each in others] == [("retract", rows[0])]
        differing = frozenset(at for at, (old, new) in enumerate(pairs) if old != new) if is_swap else None
        for column, (old, new) in enumerate(pairs):
            step = _unrounded(old, new)
            if _is_step(old, step, varying, is_replaced) and not relation.fields[column].has_members:
                if not isinstance(effect, nodes.Modify) or column in _tested_columns(rule, effect.fact.name):
                    return Growth(change.relation, column, _direction(case, old, step), differing)
        return None


def _unrounded(old: Term, new: Term) -> Term:
    """Rounding does not stop what is multiplied up, but it brings what shrinks to rest."""
    match new:
        case App("round", (App("*", (factor, Const(value))) as step, Const(int(places)), *_)) if factor == old:
            return step if places > 0 and (position(value) or 0) > 1 else new
    return new


def _direction(case: Case, old: Term, new: Term) -> int:
    match new:
        case App("+" | "-" as sign, (first, Const(value))) if first == old and not isinstance(value, str):
            return 1 if ((position(value) or 0) > 0) == (sign == "+") else -1
        case App("*", (first, Const(value))) if first == old and case.interval(old).low >= 0:
            return 1 if (position(value) or 0) > 1 else -1
    return 0


def _rows_after(case: Case, changes: list[Change]) -> Rows:
    """Those that surely hold after the changes."""
    shrunk = {change.relation for change in changes if change.verb in ("retract", "modify")}
    rows = {relation: list(each) for relation, each in case.rows.items() if relation not in shrunk}
    for change in changes:
        if change.verb in ("assert", "modify"):
            rows.setdefault(change.relation, []).append(change.made)
    return rows


def _is_step(old: Term, new: Term, varying: Set[Term], is_replaced: bool) -> bool:
    """Whether the new value is the old one with something added, taken, multiplied in or turned round."""
    if not (isinstance(old, Var) and isinstance(new, App)):
        return False
    if new.operator in ("not", "-") and new.arguments == (old,):
        return is_replaced
    if new.operator not in ("+", "-", "*", "/") or len(new.arguments) != 2 or old not in new.arguments:
        return False
    first, second = new.arguments
    if first != old and new.operator in ("-", "/"):
        return new.operator == "-" and is_replaced and isinstance(first, Const)
    amount = second if first == old else first
    if isinstance(amount, Const):
        number = position(amount.value)
        return bool(number) if new.operator in ("+", "-") else number is not None and number > 0 and number != 1
    if isinstance(amount, App) and amount.operator == "*" and amount.arguments[0] == old:  # interest
        return new.operator in ("+", "-") and amount.arguments[1] not in (Const(0), Const(1), old)
    return not any(
        part in varying or (isinstance(part, App) and part.operator in (OPAQUE, COUNT)) for part in subterms(amount)
    )


def _tested_columns(rule: Rule, fact: str) -> set[int | None]:
    found: set[int | None] = set()
    for node in walk(rule.conditions):
        if isinstance(node, nodes.Pattern) and node.alias and node.alias.name == fact:
            found.update(column for column, argument in enumerate(node.arguments) if argument is not None)
        elif isinstance(node, nodes.FieldOf) and node.fact.name == fact:
            found.add(node.column)
    return found
