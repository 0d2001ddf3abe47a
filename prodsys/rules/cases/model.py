"""What a saved case holds, once it has been read and checked.

A fact is known by its age, and a firing by its cycle. Relations whose names have a space are the engine's own, and are
not saved as relations.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

from prodsys.language.program import Field, Relation
from prodsys.language.values import Row
from prodsys.rules.cycle.former_rules import Outline
from prodsys.rules.cycle.provenance.revisions import Revision

FORMAT = "prodsys facts"
VERSION = 2
CASE, REFERENCE, DERIVED = KINDS = "case", "reference", "derived"
ANY_DECIMAL = "any, as decimals"  # a field without a type, that a decimal can reach
WIDENED = "any, given decimals"  # likewise, but from Python, so that the program's text does not show it


class Rows(NamedTuple):
    """Facts of one relation. A mark is the cycle that made a fact, or a derived fact's rank if not its age; or 0."""

    ages: list[int]
    marks: list[int]
    rows: list[Row]

    @classmethod
    def of(cls, facts: Iterable[tuple[int, int, Row]]) -> Rows:
        made = cls([], [], [])
        for fact in facts:
            made.append(*fact)
        return made

    def append(self, age: int, mark: int, row: Row) -> None:
        self.ages.append(age)
        self.marks.append(mark)
        self.rows.append(row)

    def each(self) -> Iterable[tuple[int, int, Row]]:
        return zip(*self, strict=True)


class Statement(NamedTuple):
    """A `derive` or an `askable`, and the time from which the case has had it."""

    digest: str
    description: str
    since: int


class SavedRelation(NamedTuple):
    """`past` has the facts that have gone, and that were given or are remembered; `denied`, those for which a "no" has
    gone, by the ages of those replies."""

    name: str
    kind: str
    fields: dict[str, str]  # with their types
    present: Rows
    past: Rows
    denied: Rows
    statements: list[Statement]
    revision: Revision


class SavedRule(NamedTuple):
    """One text of a rule. Only that which the engine had when it was saved has `fired` matches.

    A fired match is the ages of its facts, and the values of the `recorded` variables. A firing is its cycle, its time,
    the ages, and the values of all the outline's variables.
    """

    outline: Outline
    last_fired: int
    recorded: list[str]
    fired: list[Row]
    firings: list[Row]
    lapsed: list[int]  # firings whose facts are still there, but whose other conditions no longer hold


class SavedCase(NamedTuple):
    clock: int
    cycles: int
    focus: list[str]
    halted: bool
    strategy: str | None  # if it was not the program's
    seed: int
    given: int  # the facts up to this age were given
    given_later: list[int]  # and these, by a newer program
    notes: dict[str, Any]  # working memory's, on how far back its history is whole
    relations: dict[str, SavedRelation]
    rules: list[SavedRule]
    departures: list[Row]  # an age, when it went, whether it was modified, and the cycle or 0
    reassertions: list[Row]  # an age, the cycles that asserted its fact again, and how many more did

    def ages(self) -> Iterable[int]:
        """Of all its facts, and of the replies that have gone."""
        parts = (rows for each in self.relations.values() for rows in (each.present, each.past, each.denied))
        return chain.from_iterable(rows.ages for rows in parts)


class Unfit(Exception):
    """A document is damaged, or does not fit the program. The fault is in the fact of that `age`, or in a relation."""

    def __init__(self, message: str, hint: str = "", relation: str = "", age: int = 0) -> None:
        super().__init__(message)
        self.hint, self.relation, self.age = hint, relation, age


def fields_of(relation: Relation) -> dict[str, str]:
    """Their names, which are `_0`, `_1` and so on if it is not declared, with their types."""
    return {field.name or f"_{column}": _type_of(field) for column, field in enumerate(relation.fields)}


def _type_of(field: Field) -> str:
    if field.is_widened:
        return WIDENED
    return ANY_DECIMAL if field.type == "any" and field.is_decimal else field.written_type
