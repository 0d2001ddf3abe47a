"""How a happening touches each fact or number, and which touches conflict."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.printing import BLANK, Printer
from prodsys.language.program import CARRIED, Program
from prodsys.language.values import Row
from prodsys.matching.queries import Matcher
from prodsys.planning.schedules.firings import PLAIN, Firing
from prodsys.planning.schedules.reads import Key, Readers, numbers_of, with_derived

if TYPE_CHECKING:
    from prodsys.planning.schedules.possibilities import Possibilities

# A touch is one or more of these bits. To alter a key with blanks is to change some fact that fits it.
READS, ADDS, DELETES, INCREASES, ASSIGNS, ALTERS = 1, 2, 4, 8, 16, 32
# What a durative action needs between its start and its end.
NEEDS_TRUE, NEEDS_FALSE, NEEDS_UNCHANGED = 64, 128, 256
CHANGES = ADDS | DELETES | INCREASES | ASSIGNS | ALTERS
_MOST_VALUES = 256  # past which a relation whose values are computed is taken for a number, and its rows are not joined

Touches: TypeAlias = dict[Key, int]


def commuting(program: Program) -> frozenset[int]:
    """Two touches of one key conflict, unless they are equal and one of these."""
    return frozenset((READS, ALTERS, ADDS, DELETES, INCREASES) if program.from_pddl else (READS, ALTERS))


def key_text(program: Program, key: Key) -> str:
    relation, row = key
    if program.from_pddl and program.relations[relation].declared:
        return Printer(program).fact(relation.removesuffix("="), row[:-1])
    return Printer(program).fact(relation, row)


def fits(key: Key, region: Key) -> bool:
    return key[0] == region[0] and all(b in (BLANK, a) for a, b in zip(key[1], region[1], strict=True))


def changes_of(firing: Firing, numbers: Container[str]) -> Touches:
    found: Touches = {}
    for fact in firing.retracted:
        if fact[0] not in numbers:
            found[fact] = DELETES
    for fact, effect in firing.asserted.items():
        if fact[0] in numbers:
            from prodsys.language.pddl.updates import is_increase

            found[fact[0], (*fact[1][:-1], BLANK)] = INCREASES if is_increase(effect) else ASSIGNS
        else:
            found[fact] = found.get(fact, 0) | ADDS
    return found


class Regions:
    """Keys with blanks, found from the facts that fit them."""

    def __init__(self) -> None:
        self._keys: set[Key] = set()
        self._shapes: dict[str, set[tuple[bool, ...]]] = {}

    def add(self, keys: Iterable[Key]) -> None:
        for key in keys:
            if BLANK in key[1] and key not in self._keys:
                self._keys.add(key)
                self._shapes.setdefault(key[0], set()).add(tuple([value == BLANK for value in key[1]]))

    def around(self, key: Key) -> Iterator[Key]:
        relation, row = key
        for shape in self._shapes.get(relation, ()):
            region = relation, tuple([BLANK if is_blank else value for value, is_blank in zip(row, shape, strict=True)])
            if region != key and region in self._keys:
                yield region

    def altered(self, changes: Touches) -> Touches:
        """The changes, and the regions that they alter."""
        if not self._shapes:
            return changes
        return {region: ALTERS for key in changes for region in self.around(key)} | changes


def plan_readers(matcher: Matcher, firings: Sequence[Firing], flips: Iterable[Key]) -> Readers:
    """For one plan, to which whatever it never changes is as good as static. `flips` are the facts that come or go."""
    program = matcher.program
    opaque = {name for name in program.relations if name.startswith(CARRIED)}
    relations = {name for firing in firings for facts in (firing.retracted, firing.asserted) for name, _ in facts}
    fluents = with_derived(program, relations | opaque)

    @cache
    def possibilities() -> Possibilities:
        from prodsys.planning.schedules.possibilities import Possibilities

        touched = _by_relation(fact for firing in firings for fact in (*firing.retracted, *firing.asserted))
        flipped = _by_relation(flips)
        counters = {name for name in _computed(program) if len(flipped.get(name, ())) > _MOST_VALUES}
        rows = {name: each.keys() for name, each in flipped.items()}
        return Possibilities(matcher, fluents, touched, rows, opaque | counters | numbers_of(program))

    return Readers(program, fluents, possibilities)


def _by_relation(facts: Iterable[Key]) -> Mapping[str, dict[Row, None]]:
    found: dict[str, dict[Row, None]] = {}
    for relation, row in facts:
        found.setdefault(relation, {})[row] = None
    return found


def _computed(program: Program) -> Iterator[str]:
    """The relations into which an operator puts values that it has worked out."""
    for operator in program.operators:
        defined = {each.variable.name for each in operator.conditions if isinstance(each, nodes.Bind)}
        for _, effect in simple_effects(operator.effects):
            if isinstance(effect, nodes.Assert | nodes.Modify):
                terms = effect.arguments if isinstance(effect, nodes.Assert) else [term for _, term in effect.changes]
                for term in (each.value if isinstance(each, nodes.Coercion) else each for each in terms):
                    if type(term) not in PLAIN or (isinstance(term, nodes.Variable) and term.name in defined):
                        yield effect.relation
