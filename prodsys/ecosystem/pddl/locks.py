"""Locks that keep durative actions from overlapping where one changes what the other reads or changes.

A step holds `changing-P` on each atom that it changes, and needs over all that no other holds what it reads.
So readers leave no mark, and any number of them run together.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from prodsys.ecosystem.pddl.sexpr import Form, all_of, words_in
from prodsys.ecosystem.pddl.statements import Action, Statements
from prodsys.errors import InputError
from prodsys.grounding.numeric.families import column_of
from prodsys.instance import Instance

UPDATES = ("assign", "increase", "decrease")


class Access(NamedTuple):
    """Of a lock, for all values of the variables for which the conditions hold."""

    variables: tuple[Form, ...]  # typed lists, outermost first
    when: tuple[Form, ...]
    lock: Form


def effect_parts(effect: Form, variables: tuple[Form, ...] = (), when: tuple[Form, ...] = ()) -> Iterator[Access]:
    """Each literal or update, in the place of the lock."""
    match effect:
        case ("and", *parts):
            for part in parts:
                yield from effect_parts(part, variables, when)
        case ("forall", listed, body):
            yield from effect_parts(body, (*variables, listed), when)
        case ("when", condition, body):
            yield from effect_parts(body, variables, (*when, condition))
        case _:
            yield Access(variables, when, effect)


def quantified(quantifier: str, variables: Sequence[Form], body: Form) -> Form:
    for listed in reversed(variables):
        body = quantifier, listed, body
    return body


def for_all(access: Access, body: Form) -> Form:
    return quantified("forall", access.variables, ("imply", all_of(access.when), body) if access.when else body)


class Locks:
    """`keys` has, for each relation with numbers, the columns that say whose they are. Such a fact is locked whole."""

    def __init__(self, instance: Instance, statements: Statements, keys: Mapping[str, tuple[int, ...]]) -> None:
        self._instance, self._vocabulary = instance, statements.vocabulary
        vocabulary, self._serials = self._vocabulary, count(1)
        owners = {predicate: (name, keys.get(name)) for name, predicate in vocabulary.relations.items()}
        owners |= {function: (column_of(family)[0], None) for family, function in vocabulary.families.items()}
        parts = (part for action in statements.actions for each in action.effects for part in effect_parts(each))
        changed = {owners[str(_target(part.lock)[0])][0] for part in parts}
        self._owners = {word: owner for word, owner in owners.items() if owner[0] in changed}
        self._derivations: dict[Form, list[Form]] = {}
        for derivation in statements.derivations:
            self._derivations.setdefault(derivation[1][0], []).append(derivation)

    def changes(self, action: Action) -> list[Access]:
        parts = (part for effect in action.effects for part in effect_parts(effect))
        return list(dict.fromkeys(part._replace(lock=self._lock(_target(part.lock))) for part in parts))

    def undisturbed(self, action: Action) -> Iterator[Form]:
        """What it needs over all: each lock that it reads is free, or its own."""
        changes, seen = self.changes(action), set[Access]()
        parts = *action.precondition[1:], *([action.cost] if isinstance(action.cost, tuple) else [])
        reads = [read for part in parts for read in self._reads(Access((), (), part), (), seen)]
        for variables, when, change in (part for effect in action.effects for part in effect_parts(effect)):
            value = change[2:] if change[0] in UPDATES else ()
            reads += self._reads(Access(variables, (), ("and", *all_of(when, bare=False)[1:], *value)), (), seen)
        for read in dict.fromkeys(reads):
            if Access((), (), read.lock) not in changes:
                ways = [("not", read.lock), *filter(None, (self._same(read.lock, each) for each in changes))]
                yield for_all(read, ("or", *ways) if ways[1:] else ways[0])

    def _lock(self, atom: Form) -> Form:
        relation, columns = self._owners[str(atom[0])]
        terms = atom[1:] if columns is None else [atom[1 + column] for column in columns]
        name = self._vocabulary.names.of(("lock", relation), f"changing {relation}")
        self._vocabulary.predicates[name] = len(terms)
        return name, *terms

    def _is_fixed(self, form: Form) -> bool:
        return not any(word in self._owners or word in self._derivations for word in words_in(form))

    def _reads(self, place: Access, within: tuple[Form, ...], seen: set[Access]) -> Iterator[Access]:
        """A part is read only where the fixed conditions beside it leave it a say."""
        variables, when, form = place
        if place in seen or self._is_fixed(form):
            return
        seen.add(place)
        self._instance.budget.check()
        inner: Iterable[Access]
        match form:
            case ("exists" | "forall", listed, body):
                inner = [Access((*variables, listed), when, body)]
            case ("and" | "or" as head, *parts):
                fixed = (each if head == "and" else ("not", each) for each in parts if self._is_fixed(each))
                when += tuple(each for each in fixed if _is_condition(each, self._vocabulary.predicates))
                inner = (Access(variables, when, each) for each in parts)
            case ("imply", left, right):
                guards = filter(self._is_fixed, all_of([left], bare=False)[1:])
                inner = Access(variables, when, left), Access(variables, (*when, *guards), right)
            case (str(name), *terms) if name in self._derivations:
                inner = [Access(variables, when, self._body(each, terms, within)) for each in self._derivations[name]]
                within += (name,)
            case (str(name), *_) if name in self._owners:
                yield Access(variables, when, self._lock(form))
                return
            case _:
                inner = (Access(variables, when, each) for each in form[1:])
        for each in inner:
            yield from self._reads(each, within, seen)

    def _body(self, derivation: Form, terms: Sequence[Form], within: tuple[Form, ...]) -> Form:
        name, head, body = derivation[1][0], derivation[1][1:], derivation[2]
        if name in within:
            relation = next(key for key, predicate in self._vocabulary.relations.items() if predicate == name)
            message = f"PDDL cannot express which facts a step with a duration reads through the recursive {relation}"
            hint = "keep it in facts that the operators update"
            raise InputError(message, self._instance.program.relations[relation].position, hint)
        given = zip((word for word in words_in(tuple(head)) if word.startswith("?")), terms, strict=False)
        return _renamed(body, self._apart(body) | dict(given))

    def _same(self, lock: Form, change: Access) -> Form | None:
        """The condition under which the change takes that lock; None if it never does."""
        if change.lock[0] != lock[0]:
            return None
        names = self._apart(change.variables)
        pairs = [pair for pair in zip(lock[1:], _renamed(change.lock, names)[1:], strict=True) if pair[0] != pair[1]]
        if any(one[0] != "?" != other[0] for one, other in pairs):
            return None
        tests = all_of((*(_renamed(each, names) for each in change.when), *(("=", *pair) for pair in pairs)))
        return quantified("exists", _renamed(change.variables, names), tests)

    def _apart(self, form: Form) -> dict[str, Form]:
        return {word: self._fresh(word) for word in dict.fromkeys(words_in(form)) if word.startswith("?")}

    def _fresh(self, variable: str) -> str:
        """No other name has three joiners in a row."""
        return f"{variable.partition('---')[0]}---{next(self._serials)}"


def _target(change: Form) -> Form:
    return change[1] if change[0] in ("not", *UPDATES) else change


def _is_condition(form: Form, predicates: Mapping[str, int]) -> bool:
    """As opposed to a number."""
    heads = "and", "or", "not", "imply", "exists", "forall", "=", "<", "<=", ">", ">="
    return isinstance(form, tuple) and (form[0] in heads or form[0] in predicates)


def _renamed(form: Form, names: Mapping[str, Form]) -> Form:
    return names.get(form, form) if isinstance(form, str) else tuple(_renamed(part, names) for part in form)
