"""Keys: which of them a program's operators might break, and the conditions under which one is broken."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.fluents import fluent_strata
from prodsys.language.nodes import Conditions, Expression, Pattern, Variable
from prodsys.language.program import Operator, Program, Relation


def keyed(program: Program) -> list[Relation]:
    return [relation for relation in program.relations.values() if relation.key]


def keys_at_risk(program: Program) -> list[Relation]:
    """Any other key that holds at the start holds after every step."""
    derived = {name for stratum in fluent_strata(program) for name in stratum.relations}
    return [
        relation
        for relation in keyed(program)
        if relation.name in derived or not all(_keeps(operator, relation) for operator in program.operators)
    ]


def clashes(relation: Relation) -> Iterator[Conditions]:
    """One of these holds if two facts have one key."""
    at, columns = relation.position, range(len(relation.fields))
    one, other = Variable("?one"), Variable("?other")

    def fact(differing: int, value: Variable) -> Pattern:
        key = {column: Variable(f"?key{column}") for column in relation.key} | {differing: value}
        return Pattern(relation.name, tuple(map(key.get, columns)), at)

    for column in columns:
        if column not in relation.key:
            yield fact(column, one), fact(column, other), nodes.Test(nodes.OperatorChain(("!=",), (one, other)), at)


def _keeps(operator: Operator, relation: Relation) -> bool:
    """Whether it only modifies other fields, or else asserts one fact, for a key that it frees or finds free."""
    makers = [
        effect
        for _, effect in simple_effects(operator.effects)
        if isinstance(effect, nodes.Assert | nodes.Modify) and effect.relation == relation.name
    ]
    if all(isinstance(each, nodes.Modify) and dict(each.changes).keys().isdisjoint(relation.key) for each in makers):
        return True
    if len(makers) > 1 or not isinstance(made := makers[0], nodes.Assert) or made not in operator.effects:
        return False
    key = {column: _plain(made.arguments[column]) for column in relation.key}

    def has_key(pattern: Pattern) -> bool:
        return pattern.relation == relation.name and all(_plain(pattern.arguments[c]) == key[c] for c in key)

    def covers_key(pattern: Pattern) -> bool:
        terms = enumerate(map(_plain, pattern.arguments))
        return pattern.relation == relation.name and all(term is None or term == key.get(c) for c, term in terms)

    holders = [each for each in operator.conditions if isinstance(each, Pattern) and has_key(each)]
    retracted = [each.pattern for each in operator.effects if isinstance(each, nodes.Retract)]
    aliases = [_plain(each.fact) for each in operator.effects if isinstance(each, nodes.RetractFact)]
    absent = [each.conditions for each in operator.conditions if isinstance(each, nodes.Not)]
    return (
        any(map(covers_key, retracted))
        or any(len(each) == 1 and isinstance(each[0], Pattern) and covers_key(each[0]) for each in absent)
        or any(_plain(each.alias) in aliases for each in holders)
        or any(_terms(each) in map(_terms, retracted) for each in holders)
    )


def _terms(pattern: Pattern) -> tuple[object, ...]:
    return pattern.relation, *map(_plain, pattern.arguments)


def _plain(term: Expression | None) -> Expression | None:
    """Without what only gives a value its form."""
    if isinstance(term, nodes.Coercion):
        return _plain(term.value)
    return Variable(term.name) if isinstance(term, Variable) else term
