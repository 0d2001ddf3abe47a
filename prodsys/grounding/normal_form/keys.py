"""Keys: fields for whose values a relation has at most one fact, in every state.

Of a relation that changes, a key is first assumed, from the initial facts. Whether every step keeps it is proved
afterwards, of the operators as they were rewritten on that assumption: this is an induction over the steps.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Set
from functools import cache
from itertools import combinations, islice
from typing import NamedTuple

from prodsys.grounding.normal_form.quantifiers import comparison, either, some
from prodsys.grounding.normal_form.substitution import own_names, shape
from prodsys.language import nodes
from prodsys.language.analysis import binds, changed_relations, simple_effects, variables
from prodsys.language.nodes import Condition, Conditions, Expression, Literal, Pattern, Variable
from prodsys.language.program import Operator, Program
from prodsys.language.transform import walk
from prodsys.language.values import FALSE, TRUE, Row, Value

InitialRows = Callable[[str], Collection[Row]]
Terms = tuple[Expression | None, ...]
_MOST_LISTED = 1_000
_MOST_MEMBERS = 5
_MOST_GROUPS = 100
_MOST_DEPTH = 3  # of derived relations within each other


class Key(NamedTuple):
    """With `lasts`, it also says that values which have a fact always have one."""

    relation: str
    columns: tuple[int, ...]
    lasts: bool = False

    def of(self, terms: Terms) -> Terms:
        return tuple(terms[column] for column in self.columns)


_Group = tuple[Key, ...]  # relations that together have at most one fact for a key, as `holding(_)` and `handempty`


class _Change(NamedTuple):
    key: Key
    scope: Conditions
    adds: bool
    terms: Terms

    @property
    def keyed(self) -> Terms:
        return self.key.of(self.terms)


class Keys:
    def __init__(self, program: Program, initial: InitialRows) -> None:
        self._initial = cache(initial)
        self._relations = program.relations
        self._derived = program.derived()
        self._holds: dict[Key, bool] = {}
        self._assumed: dict[Key, None] = {}
        self._checkers: list[Operator] = []
        self._depth = 0

    def determine(self, conditions: Conditions, given: Iterable[str]) -> bool:
        """Whether the conditions have at most one match for any values of the given variables."""
        used: list[Key] = []
        is_single = not self._undetermined(conditions, set(given), used)
        if is_single:
            self._assumed |= dict.fromkeys(used)
        return is_single

    def assure_match(self, pattern: Pattern, given: Set[str], around: Conditions) -> bool:
        """Whether the pattern can be taken to match wherever the conditions `around` hold.

        It can if facts with its key never vanish, and each key that those conditions allow has one at first. An
        operator that never applies checks that.
        """
        key, position = Key(pattern.relation, _known_columns(pattern, given), True), pattern.position
        free = [term for column, term in enumerate(pattern.arguments) if term and column not in key.columns]
        if len(set(free)) < len(free) or any(type(term) is not Variable for term in free) or not self._may_hold(key):
            return False
        terms = tuple(term for term in key.of(pattern.arguments) if term)
        rows, wanted = self._initial(key.relation), variables(terms).keys()
        binders = tuple(filter(None, (_binder(each, wanted) for each in around)))
        if not 0 < len(rows) <= _MOST_LISTED or not wanted <= binds(binders).keys():
            return False
        self._assumed[key] = None
        cases = (
            tuple(comparison(term, "==", Literal(row[c]), position) for c, term in zip(key.columns, terms, strict=True))
            for row in rows
        )
        check = _checked(either(cases, wanted, position), FALSE, f"{key.relation} has a value")
        self._checkers.append(Operator("", (), (*binders, check), (), Literal(1), Literal(1), position))
        return True

    def proved(self, operators: tuple[Operator, ...]) -> tuple[Operator, ...] | None:
        """The operators, with checks of what only their instances can show; None if a key must be given up."""
        checks: list[list[Condition]] = [[] for _ in operators]
        done: set[Key] = set()
        while key := next((each for each in self._assumed if each not in done), None):
            done.add(key)
            groups = islice(self._groups((key,), operators), _MOST_GROUPS)
            found = next(filter(None, (self._checks(group, operators) for group in groups)), None)
            if operators and found is None:
                self._holds[key], self._assumed, self._checkers = False, {}, []
                return None
            for own, more in zip(checks, found or (), strict=True):
                own += more
        pairs = zip(operators, checks, strict=True)
        checked = (each.replace(conditions=(*each.conditions, *dict.fromkeys(more))) for each, more in pairs)
        return *checked, *dict.fromkeys(self._checkers)

    def _undetermined(self, conditions: Conditions, known: set[str], used: list[Key]) -> list[Condition]:
        """Those that may hold in several ways. `known` gains what the others bind, and `used` the keys that say so."""
        waiting = list(conditions)
        while ready := [each for each in waiting if self._is_single(each, known, used)]:
            known.update(variables(tuple(ready)))
            waiting = [each for each in waiting if each not in ready]
        return waiting

    def _is_single(self, condition: Condition, known: Set[str], used: list[Key]) -> bool:
        if isinstance(condition, nodes.Bind):
            is_copied = isinstance(condition.value, Variable) and condition.variable.name in known
            return is_copied or variables(condition.value).keys() <= known
        if not isinstance(condition, Pattern):
            return variables(condition).keys() <= known
        key = Key(condition.relation, _known_columns(condition, known))
        if len(key.columns) == len(condition.arguments):
            return True
        if key.relation in self._derived:
            return self._is_derived_once(key, used)
        used += [key] if self._may_hold(key) else []
        return self._may_hold(key)

    def _is_derived_once(self, key: Key, used: list[Key]) -> bool:
        stratum = self._derived[key.relation]
        if stratum.recursive or len(stratum.derivations) > 1 or self._depth == _MOST_DEPTH:
            return False
        head, conditions = _bare(stratum.derivations[0].arguments), stratum.derivations[0].conditions
        known = {term.name for term in key.of(head) if isinstance(term, Variable)}
        self._depth += 1
        self._undetermined(conditions, known, used)
        self._depth -= 1
        return variables(head).keys() <= known

    def _may_hold(self, key: Key) -> bool:
        if key not in self._holds:
            rows = self._initial(key.relation)
            self._holds[key] = key.relation not in self._derived and len(set(map(key.of, rows))) == len(rows)
        return self._holds[key]

    def _groups(self, group: _Group, operators: tuple[Operator, ...]) -> Iterator[_Group | None]:
        """Those with the given members in which each add is balanced by a delete; None for each that is no use.

        An add that is not brings in a relation that its operator deletes from, as in Helmert's invariant synthesis.
        """
        rows = [key.of(row) for key in group for row in self._initial(key.relation)]
        if len(set(rows)) < len(rows):
            yield None
            return
        for operator in operators:
            changes = list(self._changes(operator, group))
            for add in (each for each in changes if each.adds):
                if not _is_balanced(add, changes, operator.conditions + add.scope, len(group) == 1):
                    yield None
                    for key in self._partners(add, operator, group):
                        yield from self._groups((*group, key), operators)
                    return
        yield group

    def _partners(self, add: _Change, operator: Operator, group: _Group) -> Iterator[Key]:
        if len(group) < _MOST_MEMBERS and not group[0].lasts:
            others = sorted(changed_relations(operator.effects) - {key.relation for key in group})
            for change in self._changes(operator, tuple(Key(relation, ()) for relation in others)):
                terms, wanted = list(map(shape, change.terms)), list(map(shape, add.keyed))
                if not change.adds and all(term in terms for term in wanted):
                    yield Key(change.key.relation, tuple(map(terms.index, wanted)))

    def _checks(self, group: _Group | None, operators: tuple[Operator, ...]) -> list[list[Condition]] | None:
        """For each operator, that it adds no two facts with one key; None if that cannot be said statically."""
        if group is None:
            return None
        found: list[list[Condition]] = []
        for operator in operators:
            changes, position, given = (
                list(self._changes(operator, group)),
                operator.position,
                variables(operator.conditions),
            )
            adds = [each for each in changes if each.adds]
            if group[0].lasts and not all(any(_covers(add, each) for add in adds) for each in changes):
                return None
            for add in adds:
                known = {*given, *(term.name for term in add.keyed if isinstance(term, Variable))}
                if not variables(add.terms).keys() <= known and not self.determine(add.scope, known):
                    return None
            found.append([])
            for one, other in combinations(adds, 2):
                pairs = [(a, b) for a, b in zip(one.keyed, other.keyed, strict=True) if a and b]
                if not any(type(a) is type(b) is Literal and a != b for a, b in pairs):
                    if not pairs or not variables(tuple(pairs)).keys() <= given.keys():
                        return None
                    apart = either([(comparison(a, "!=", b, position),) for a, b in pairs], given, position)
                    found[-1].append(_checked(apart, TRUE, f"{group[0].relation} has one value"))
        return found

    def _changes(self, operator: Operator, group: _Group) -> Iterator[_Change]:
        keys = {key.relation: key for key in group}
        for scope, effect in simple_effects(operator.effects):
            if isinstance(effect, nodes.Retract) and effect.pattern.relation in keys:
                yield _Change(keys[effect.pattern.relation], scope, False, _bare(effect.pattern.arguments))
            elif isinstance(effect, nodes.Assert) and effect.relation in keys:
                yield _Change(keys[effect.relation], scope, True, _bare(effect.arguments))
            elif isinstance(effect, nodes.RetractFact | nodes.Modify) and effect.relation in keys:
                patterns = (each for each in operator.conditions + scope if isinstance(each, Pattern))
                source = next((each for each in patterns if each.alias and each.alias.name == effect.fact.name), None)
                blanks = (None,) * len(self._relations[effect.relation].fields)
                old = _matched(source or Pattern(effect.relation, blanks, effect.position, effect.fact))
                yield _Change(keys[effect.relation], scope, False, old)
                if isinstance(effect, nodes.Modify):
                    new = tuple(dict(effect.changes).get(column, term) for column, term in enumerate(old))
                    yield _Change(keys[effect.relation], scope, True, _bare(new))


def _checked(condition: Condition, outcome: Value, claim: str) -> Condition:
    """A test that raises unless a static condition holds. Then nothing is ground, and the program runs as written."""
    test = some((condition,), variables(condition), condition.position)
    return nodes.Test(nodes.Conditional(test, Literal(outcome), Literal(f"whether {claim}")), condition.position)


def _binder(condition: Condition, names: Set[str]) -> Condition | None:
    """What a condition says of these variables alone, if it binds one."""
    if names.isdisjoint(binds((condition,))):
        return None
    if isinstance(condition, Pattern):
        kept = (
            t if type(t) is Literal or (type(t) is Variable and t.name in names) else None for t in condition.arguments
        )
        return condition.replace(arguments=tuple(kept), alias=None)
    is_fixed = isinstance(condition, nodes.Member) and not any(
        isinstance(node, Variable | Pattern | nodes.Call) for node in walk(condition.collection)
    )
    return condition if is_fixed else None


def _known_columns(pattern: Pattern, known: Set[str]) -> tuple[int, ...]:
    return tuple(column for column, term in enumerate(pattern.arguments) if term and variables(term).keys() <= known)


def _matched(pattern: Pattern) -> Terms:
    """The terms that stand for the fields of the fact that a pattern matches."""
    alias, relation = pattern.alias, pattern.relation
    return tuple(t or (alias and nodes.FieldOf(alias, relation, c)) for c, t in enumerate(pattern.arguments))


def _bare(terms: Terms) -> Terms:
    return tuple(term.value if isinstance(term, nodes.Coercion) else term for term in terms)


def _covers(one: _Change, other: _Change) -> bool:
    """Whether the one happens whenever the other does, and to the same key."""
    pairs = zip(one.keyed, other.keyed, strict=True)
    return other.scope[: len(one.scope)] == one.scope and all(a is None or shape(a) == shape(b) for a, b in pairs)


def _is_balanced(add: _Change, changes: list[_Change], conditions: Conditions, is_alone: bool) -> bool:
    """Whether no other fact with its key can be left."""
    deletes = (each for each in changes if not each.adds and _covers(each, add))
    if any(_empties(delete, conditions, is_alone) for delete in deletes):
        return True
    return is_alone and _is_vacant(add.terms, conditions, add.key)


def _empties(delete: _Change, conditions: Conditions, is_alone: bool) -> bool:
    """Whether it surely takes the fact that has its key. All the patterns with that key match the same fact."""
    key = delete.key
    patterns = (_matched(each) for each in conditions if isinstance(each, Pattern) and each.relation == key.relation)
    facts = [terms for terms in patterns if None not in delete.keyed and shape(key.of(terms)) == shape(delete.keyed)]
    named = [(column, shape(term)) for column, term in enumerate(delete.terms) if term and column not in key.columns]
    return bool(facts or is_alone) and all(any(shape(terms[c]) == term for terms in facts) for c, term in named)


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
