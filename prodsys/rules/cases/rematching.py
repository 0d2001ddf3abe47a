"""Finds, among a changed rule's matches, those that are the same as the ones that its old text fired on.

The old patterns are paired with new ones of the same relation. Two matches are the same if they have the same facts in
the paired patterns, and the same values in the variables that tell matches apart beside those: the ones that `in`, `or`
or an unpaired pattern binds, in both texts. What `=` computes does not count, as its formula may be what has changed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice, permutations, product
from operator import itemgetter

from prodsys.language.values import Row, Value
from prodsys.rules.cases.model import SavedRelation
from prodsys.rules.cycle.former_rules import Outline, PatternOutline
from prodsys.rules.cycle.rule_state import RuleState
from prodsys.rules.cycle.snapshots import Writer

_MOST_PAIRINGS = 24
Pairing = dict[int, int]  # from the places of old patterns to those of new ones


class Rematcher:
    def __init__(
        self, writer: Writer, relations: Mapping[str, SavedRelation], state: RuleState, old: Outline, new: Outline
    ) -> None:
        self._writer, self._relations, self._state, self._old, self._new = writer, relations, state, old, new

    def mark(self, matches: Sequence[Row], names: Sequence[str], merged: Mapping[int, int], also: list[str]) -> None:
        """Each old match is the ages of its facts, and then the values of `names`. Those in `also` must agree too."""
        count, relation_of = len(self._old.patterns), self._writer.relation_of
        groups: dict[tuple[str | None, ...], list[Row]] = defaultdict(list)  # `migrate` may have moved their facts
        for match in matches:
            ages = [merged.get(age, age) for age in match[:count]] if merged else match[:count]
            groups[tuple(map(relation_of, ages))].append(match)
        for relations, left in groups.items():
            for pairing in _pairings(self._old.patterns, relations, self._new.patterns):
                if not (left := self._mark(left, names, merged, also, pairing)):
                    break

    def _mark(
        self, matches: list[Row], names: Sequence[str], merged: Mapping[int, int], also: list[str], pairing: Pairing
    ) -> list[Row]:
        """Returns those that the new text has no match for."""
        compared = _compared(self._old, self._new, pairing) | {name: name for name in also}
        if self._old.patterns and self._new.patterns and not (pairing or compared):
            return matches  # they have nothing in common
        ages = {new: [merged.get(match[old], match[old]) for match in matches] for old, new in pairing.items()}
        places = sorted(ages, key=lambda place: -len(set(ages[place])))  # the seed tells the most matches apart
        columns = [ages[place] for place in places]
        columns += [list(map(self._value_of(name, names), matches)) for name in compared]
        keys = list(zip(*columns, strict=True)) if columns else [()] * len(matches)
        found = self._writer.mark_fired(self._state, places, list(compared.values()), keys)
        return [match for match, key in zip(matches, keys, strict=True) if key not in found]

    def _value_of(self, name: str, names: Sequence[str]) -> Callable[[Row], Value]:
        if name in names:
            return itemgetter(len(self._old.patterns) + names.index(name))
        for place, pattern in enumerate(self._old.patterns):
            saved = self._relations[pattern.relation]
            for column, field in enumerate(saved.fields):
                if pattern.terms.get(field) == name:
                    values = {age: row[column] for age, _, row in chain(saved.present.each(), saved.past.each())}
                    return lambda match: values[match[place]]
        return lambda _: None


def _pairings(
    old: Sequence[PatternOutline], relations: Sequence[str | None], new: Sequence[PatternOutline]
) -> Iterator[Pairing]:
    """The likeliest first. Patterns that are written alike go together; the others in order, or else in any way."""
    present = [name or pattern.relation for pattern, name in zip(old, relations, strict=True)]
    pairs = [(one, n) for one, name in enumerate(present) for n, each in enumerate(new) if each.relation == name]
    likeness = {(one, other): _likeness(old[one], new[other]) for one, other in pairs}
    sure: Pairing = {}
    for one, other in sorted(pairs, key=lambda pair: (-likeness[pair], abs(pair[0] - pair[1]))):
        if likeness[one, other] and one not in sure and other not in sure.values():
            sure[one] = other
    ways = []
    for relation in dict.fromkeys(present):
        ones = [place for place, name in enumerate(present) if name == relation and place not in sure]
        others = [place for place, each in enumerate(new) if each.relation == relation and place not in sure.values()]
        ways.append(list(islice(_matchings(ones, others), _MOST_PAIRINGS)))
    for chosen in islice(product(*ways), _MOST_PAIRINGS):
        yield sure | dict(chain.from_iterable(chosen))


def _matchings(ones: list[int], others: list[int]) -> Iterator[list[tuple[int, int]]]:
    if len(ones) <= len(others):
        return (list(zip(ones, order, strict=True)) for order in permutations(others, len(ones)))
    return (list(zip(order, others, strict=True)) for order in permutations(ones, len(others)))


def _likeness(one: PatternOutline, other: PatternOutline) -> int:
    same_alias = bool(one.alias) and one.alias == other.alias
    return 2 * len(one.terms.items() & other.terms.items()) + 2 * same_alias + len({*_bound(one)} & {*_bound(other)})


def _bound(pattern: PatternOutline) -> list[str]:
    return [term for term in pattern.terms.values() if term.startswith("?")]


def _compared(old: Outline, new: Outline, pairing: Pairing) -> dict[str, str]:
    """From old variables to new ones: by name, and choices that are left over in order, if there are as many."""

    def telling(outline: Outline, paired: set[int]) -> list[str]:
        settled = {name for place in paired for name in _bound(outline.patterns[place])}
        names = dict.fromkeys(chain(outline.choices, *map(_bound, outline.patterns)))
        return [name for name in names if name not in settled and name in outline.variables]

    others = telling(new, set(pairing.values()))
    compared = {name: name for name in telling(old, set(pairing)) if name in others}
    renamed = [[name for name in one.choices if name not in other.variables] for one, other in ((old, new), (new, old))]
    return compared | (dict(zip(*renamed, strict=True)) if len(renamed[0]) == len(renamed[1]) else {})
