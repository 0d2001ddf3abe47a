"""Three-valued truth, after Kleene. What is false is absent, what is true has no `Doubt`, and what is open has one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from prodsys.language.program import Askable, Derivation
from prodsys.language.values import Row
from prodsys.matching.answers import Subject


class Blank(Enum):
    OPEN = "a value that turns on a question, or that nothing has given"


OPEN = Blank.OPEN


class Trail(NamedTuple):
    """The derivations that lead from a subgoal down to a question, each with the fact that it would give."""

    derivation: Derivation
    row: Row
    below: Trail | None


class Need(NamedTuple):
    """A question that has no answer. If its subject has an `OPEN` value, it cannot be put."""

    askable: Askable
    subject: Subject
    trail: Trail | None = None

    def steps(self) -> Iterator[Trail]:
        """From the goal down."""
        step = self.trail
        while step is not None:
            yield step
            step = step.below


class Doubt(NamedTuple):
    """`need` is the first question that could settle it. An `obstacle` was answered `unknown`, or cannot be put.

    What `is_stuck` can never turn out true, though it may still turn out false.
    """

    need: Need | None
    obstacle: Need | None = None
    is_stuck: bool = False

    def within(self, derivation: Derivation, row: Row) -> Doubt:
        need = self.need and Need(self.need.askable, self.need.subject, Trail(derivation, row, self.need.trail))
        return Doubt(need, self.obstacle, self.is_stuck)


def both(first: Doubt | None, second: Doubt | None) -> Doubt | None:
    if first is None or second is None:
        return second or first
    return Doubt(first.need or second.need, first.obstacle or second.obstacle, first.is_stuck or second.is_stuck)


def either(doubts: Sequence[Doubt]) -> Doubt:
    """Of alternatives that are all open. To refute those that are stuck comes last, and is no use once one lasts."""
    lasting = next((each for each in doubts if each.need is None), None)
    need = next((each.need for each in doubts if each.need and not each.is_stuck), None)
    need = need or (None if lasting else doubts[0].need)
    obstacle = lasting.obstacle if lasting else next((each.obstacle for each in doubts if each.obstacle), None)
    return Doubt(need, obstacle, all(each.is_stuck for each in doubts))


def neither(doubts: Sequence[Doubt]) -> Doubt:
    """Of the negation of alternatives that are all open."""
    return either(doubts)._replace(is_stuck=any(each.is_stuck and each.need is None for each in doubts))


def every(doubts: Sequence[Doubt]) -> Doubt:
    """Of a value that needs them all settled, one way or the other."""
    lasting = next((each for each in doubts if each.need is None and each.is_stuck), None)
    return lasting or some(doubts)


def some(doubts: Sequence[Doubt]) -> Doubt:
    """Of a test that any of them may settle."""
    need = next((each.need for each in doubts if each.need), None)
    obstacle = next((each.obstacle for each in doubts if each.obstacle), None)
    return Doubt(need, obstacle, need is None and all(each.is_stuck for each in doubts))


class Answers:
    """Rows that are true or open, in the order found. It only grows, so it can be read while it does.

    A row that turns out true is listed again, so that the questions of the rows between keep their turn; or, if order
    is no concern, it is made true `in_place`.
    """

    def __init__(self, in_place: bool = False) -> None:
        self.entries: list[tuple[Row, Doubt | None]] = []
        self._in_place = in_place
        self._places: dict[Row, int] = {}

    def add(self, row: Row, doubt: Doubt | None) -> bool:
        """Returns whether that tells anything new."""
        place = self._places.setdefault(row, len(self.entries))
        if place == len(self.entries):
            self.entries.append((row, doubt))
            return True
        known = self.entries[place][1]
        if known is None:
            return False
        if doubt is not None:
            doubt = either((known, doubt))
        elif not self._in_place and place < len(self.entries) - 1:
            place = self._places[row] = len(self.entries)
            self.entries.append((row, None))
        self.entries[place] = row, doubt
        return standing(doubt) != standing(known)


def standing(doubt: Doubt | None) -> tuple[bool, bool] | None:
    """All that matters of a doubt to what follows from it."""
    return doubt and (doubt.need is None, doubt.is_stuck)
