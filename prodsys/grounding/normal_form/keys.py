"""Keys: fields for whose values a relation has at most one fact, in every state.

Of a relation that changes, a key is first assumed, from the initial facts. Whether every step keeps it is proved
afterwards, of the operators as they were rewritten on that assumption: this is an induction over the steps.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cache
from itertools import combinations
from typing import NamedTuple

from prodsys.errors import Position
from prodsys.grounding.normal_form.quantifiers import comparison, either, some
from prodsys.grounding.normal_form.substitution import own_names, shape
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects, variables
from prodsys.language.fluents import basic_fluents
from prodsys.language.nodes import Condition, Conditions, Expression, Literal, Pattern, Variable
from prodsys.language.program import Operator, Program
from prodsys.language.values import TRUE, Row

InitialRows = Callable[[str], Collection[Row]]
Terms = tuple[Expression | None, ...]
_MOST_LISTED = 1_000


class Key(NamedTuple):
    """With `lasts`, it also says that values which have a fact always have one."""

    relation: str
    columns: tuple[int, ...]
    lasts: bool = False

    def of(self, terms: Terms) -> Terms:
        return tuple(terms[column] for column in self.columns)


class _Change(NamedTuple):
    scope: Conditions
    adds: bool
    terms: Terms


class Keys:
    def __init__(self, program: Program, initial: InitialRows) -> None:
        self._initial = cache(initial)
        self._relations = program.relations
        self._derived = program.derived()
        self._changing = basic_fluents(program)
        self._holds: dict[Key, bool] = {}
        self._assumed: dict[Key, None] = {}

    def determine(self, conditions: Conditions, given: Iterable[str]) -> bool:
        """Whether the conditions have at most one match for any values of the given variables."""
        known, waiting, used = set(given), list(conditions), list[Key]()
        while ready := [each for each in waiting if self._is_single(each, known, used)]:
            known.update(variables(tuple(ready)))
            waiting = [each for each in waiting if each not in ready]
        if not waiting:
            self._assumed |= dict.fromkeys(used)
        return not waiting

    def presence(self, pattern: Pattern, given: Set[str]) -> Condition | None:
        """A static condition under which a pattern surely matches, if its other terms are distinct variables."""
        key = Key(pattern.relation, _known_columns(pattern, given), True)
        free = [term for column, term in enumerate(pattern.arguments) if term and column not in key.columns]
        if len(set(free)) < len(free) or any(type(term) is not Variable for term in free) or not self._may_hold(key):
            return None
        rows = self._initial(key.relation)
        if not 0 < len(rows) <= _MOST_LISTED:
            return None
        self._assumed[key] = None
        terms = [term for term in key.of(pattern.arguments) if term]
        cases = (
            tuple(
                comparison(t, "==", Literal(row[c]), pattern.position) for c, t in zip(key.columns, terms, strict=True)
            )
            for row in rows
        )
        return required((either(cases, given, pattern.position),), f"{key.relation} has a value", pattern.position)

    def proved(self, operators: tuple[Operator, ...]) -> tuple[Operator, ...] | None:
        """The operators, with checks of what only their instances can show; None if a key must be given up."""
        checks: list[list[Condition]] = [[] for _ in operators]
        done: set[Key] = set()
        while key := next((each for each in self._assumed if each not in done), None):
            done.add(key)
            if key.relation in self._changing and not all(map(self._keeps, operators, checks, [key] * len(checks))):
                self._holds[key], self._assumed = False, {}
                return None
        pairs = zip(operators, checks, strict=True)
        return tuple(each.replace(conditions=(*each.conditions, *dict.fromkeys(more))) for each, more in pairs)

    def _is_single(self, condition: Condition, known: Set[str], used: list[Key]) -> bool:
        if isinstance(condition, Pattern):
            key = Key(condition.relation, _known_columns(condition, known))
            if len(key.columns) == len(condition.arguments):
                return True
            used += [key] if self._may_hold(key) else []
            return self._may_hold(key)
        return variables(condition.value if isinstance(condition, nodes.Bind) else condition).keys() <= known

    def _may_hold(self, key: Key) -> bool:
        if key not in self._holds:
            rows = self._initial(key.relation)
            self._holds[key] = key.relation not in self._derived and len(set(map(key.of, rows))) == len(rows)
        return self._holds[key]

    def _keeps(self, operator: Operator, checks: list[Condition], key: Key) -> bool:
        changes = list(_changes(operator, key.relation, len(self._relations[key.relation].fields)))
        adds, deletes = [c for c in changes if c.adds], [c for c in changes if not c.adds]
        if key.lasts and not all(any(_covers(add, delete, key) for add in adds) for delete in deletes):
            return False
        for add in adds:
            around = operator.conditions + add.scope
            removed = [delete.terms for delete in deletes if _covers(delete, add, key)]
            if not any(_empties(terms, around, key) for terms in removed) and not _is_vacant(add.terms, around, key):
                return False
            plain = [term.name for term in key.of(add.terms) if isinstance(term, Variable)]
            given = {*variables(operator.conditions), *plain}
            if not variables(add.terms).keys() <= given and not self.determine(add.scope, given):
                return False
        for one, other in combinations(adds, 2):
            pairs = [(a, b) for a, b in zip(key.of(one.terms), key.of(other.terms), strict=True) if a and b]
            if not any(type(a) is type(b) is Literal and a != b for a, b in pairs):
                if one.scope or other.scope or not pairs:
                    return False
                tests = [(comparison(a, "!=", b, operator.position),) for a, b in pairs]
                apart = either(tests, variables(operator.conditions), operator.position)
                checks.append(required((apart,), f"{key.relation} has one value", operator.position))
        return True


def required(conditions: Conditions, claim: str, position: Position) -> Condition:
    """A test that raises unless the static conditions hold. Then nothing is ground, and the program runs as written."""
    test = some(conditions, variables(conditions), position)
    return nodes.Test(nodes.Conditional(test, Literal(TRUE), Literal(f"whether {claim}")), position)


def _known_columns(pattern: Pattern, known: Set[str]) -> tuple[int, ...]:
    return tuple(column for column, term in enumerate(pattern.arguments) if term and variables(term).keys() <= known)


def _changes(operator: Operator, relation: str, width: int) -> Iterator[_Change]:
    for scope, effect in simple_effects(operator.effects):
        if isinstance(effect, nodes.Retract) and effect.pattern.relation == relation:
            yield _Change(scope, False, _bare(effect.pattern.arguments))
        elif isinstance(effect, nodes.Assert) and effect.relation == relation:
            yield _Change(scope, True, _bare(effect.arguments))
        elif isinstance(effect, nodes.RetractFact | nodes.Modify) and effect.relation == relation:
            patterns = (each for each in operator.conditions + scope if isinstance(each, Pattern))
            source = next((each for each in patterns if each.alias and each.alias.name == effect.fact.name), None)
            unknown = Pattern(relation, (None,) * width, effect.position, effect.fact)  # an `or` binds it
            old = _matched(source or unknown)
            yield _Change(scope, False, old)
            if isinstance(effect, nodes.Modify):
                yield _Change(scope, True, _bare(tuple(dict(effect.changes).get(c, old[c]) for c in range(width))))


def _matched(pattern: Pattern) -> Terms:
    """The terms that stand for the fields of the fact that a pattern matches."""
    alias, relation = pattern.alias, pattern.relation
    return tuple(t or (alias and nodes.FieldOf(alias, relation, c)) for c, t in enumerate(pattern.arguments))


def _bare(terms: Terms) -> Terms:
    return tuple(term.value if isinstance(term, nodes.Coercion) else term for term in terms)


def _covers(one: _Change, other: _Change, key: Key) -> bool:
    """Whether the one happens whenever the other does, and to the same key."""
    pairs = zip(key.of(one.terms), key.of(other.terms), strict=True)
    return other.scope[: len(one.scope)] == one.scope and all(a is None or shape(a) == shape(b) for a, b in pairs)


def _empties(deleted: Terms, conditions: Conditions, key: Key) -> bool:
    """Whether a delete surely takes the fact that has its key."""
    named = [column for column, term in enumerate(deleted) if term and column not in key.columns]
    facts = (_matched(each) for each in conditions if isinstance(each, Pattern) and each.relation == key.relation)
    columns = (*named, *key.columns)
    return not named or any(all(t[c] and shape(t[c]) == shape(deleted[c]) for c in columns) for t in facts)


def _is_vacant(added: Terms, conditions: Conditions, key: Key) -> bool:
    """Whether the conditions say that no fact has the key."""
    for condition in conditions:
        match condition:
            case nodes.Not((Pattern(key.relation, terms),)):
                own = own_names(condition)
                free = [term for column, term in enumerate(terms) if term and column not in key.columns]
                if len(free) == len(own) and all(type(term) is Variable and term.name in own for term in free):
                    if shape(key.of(terms)) == shape(key.of(added)):
                        return True
    return False
