"""Registers: relations that have one fact for each of a fixed set of keys, as steps only update their other fields."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Set
from itertools import combinations
from typing import NamedTuple

from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations, variables
from prodsys.language.nodes import Effects, Expression, Pattern
from prodsys.language.program import Operator
from prodsys.language.values import Row
from prodsys.planning.objectives.unification import Terms, are_same, equalities, plain


class Update(NamedTuple):
    """The `effects` turn the fact that `pattern` matches, whose terms are `old`, into `new`."""

    pattern: Pattern
    old: Terms
    new: Terms
    effects: Effects


class Register(NamedTuple):
    key: list[int]
    changing: list[int]
    updates: list[list[Update]]  # for each operator
    rows: set[Row]  # at the start

    def key_of(self, pattern: Pattern, bound: Set[str]) -> dict[int, Expression] | None:
        """By column, the terms by which the pattern looks one fact up, if it only names the fact's other fields.

        It then has one match in every state, or in none.
        """
        terms = {column: term for column, term in enumerate(pattern.arguments) if term}
        key = {c: term for c, term in terms.items() if c in self.key and variables(term).keys() <= bound}
        named = {term.name for term in terms.values() if isinstance(term, nodes.Variable)} - bound
        return key if len(key) + len(named) == len(terms) and _are_unique(self.rows, key) else None


class _NoUpdate(Exception):
    """An operator changes the relation in some other way."""


def register_of(relation: str, instance: Instance) -> Register | None:
    program = instance.program
    if relation in program.derived():
        return None
    try:
        updates = [list(_updates(relation, operator)) for operator in program.operators]
    except _NoUpdate:
        return None
    columns = range(len(program.relations[relation].fields))
    changing = [c for c in columns if any(not are_same(u.old[c], u.new[c]) for own in updates for u in own)]
    key = [column for column in columns if column not in changing]
    rows = {row for name, row in instance.facts if name == relation}
    if not _are_unique(rows, key):
        return None
    for operator, own in zip(program.operators, updates, strict=True):
        keys = [[update.old[column] for column in key] for update in own]
        if not all(_differ(one, other, operator) for one, other in combinations(keys, 2)):
            return None
    return Register(key, changing, updates, rows)


def _are_unique(rows: set[Row], columns: Collection[int]) -> bool:
    return len({tuple(row[column] for column in columns) for row in rows}) == len(rows)


def _updates(relation: str, operator: Operator) -> Iterator[Update]:
    conditions = operator.conditions
    patterns = [each for each in conditions if isinstance(each, Pattern) and each.relation == relation]
    asserts, removals = [], []
    for effect in operator.effects:
        if relation not in changed_relations((effect,)):
            continue
        if isinstance(effect, nodes.Assert):
            asserts.append(effect)
            continue
        pattern = next((each for each in patterns if _removes(effect, each)), None)
        if pattern is None:
            raise _NoUpdate
        if isinstance(effect, nodes.Modify):
            old, changes = _terms(pattern), dict(effect.changes)
            new = [plain(changes[c], conditions) if c in changes else term for c, term in enumerate(old)]
            yield Update(pattern, old, new, (effect,))
        else:
            removals.append((effect, pattern))
    if len(asserts) != len(removals):
        raise _NoUpdate
    for removal, pattern in removals:
        old = _terms(pattern)
        rows = {each: [plain(term, conditions) for term in each.arguments] for each in asserts}
        nearest = max(asserts, key=lambda each: sum(map(are_same, rows[each], old)))
        asserts.remove(nearest)
        # A wildcard in the key would take other facts along.
        wildcards = removal.pattern.arguments if isinstance(removal, nodes.Retract) else old
        if any(term is None and are_same(*pair) for term, *pair in zip(wildcards, old, rows[nearest], strict=True)):
            raise _NoUpdate
        yield Update(pattern, old, rows[nearest], (removal, nearest))


def _removes(effect: nodes.Effect, pattern: Pattern) -> bool:
    if isinstance(effect, nodes.Modify | nodes.RetractFact):
        return pattern.alias is not None and pattern.alias.name == effect.fact.name
    if isinstance(effect, nodes.Retract):
        pairs = zip(effect.pattern.arguments, pattern.arguments, strict=True)
        return all(own is None or are_same(own, other) for own, other in pairs)
    return False


def _terms(pattern: Pattern) -> list[Expression | None]:
    return [
        nodes.FieldOf(pattern.alias, pattern.relation, column) if term is None and pattern.alias else term
        for column, term in enumerate(pattern.arguments)
    ]


def _differ(one: Terms, other: Terms, operator: Operator) -> bool:
    if equalities(one, other, operator.position) is None:
        return True
    for condition in operator.conditions:
        match condition:
            case nodes.Test(nodes.OperatorChain(("!=" | "<" | ">",), (left, right))):
                for a, b in zip(one, other, strict=True):
                    if (are_same(a, left) and are_same(b, right)) or (are_same(a, right) and are_same(b, left)):
                        return True
    return False
