"""Explanations, as data. `str` gives the text that the command line prints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from prodsys import display
from prodsys.errors import Position
from prodsys.rules.facts import Fact

How = Literal["given", "added", "fired", "answered", "derived", "changed", "forgotten", "cut"]


class Why:
    """How a fact came to hold. A premise that is used twice is one object, and `premises` never lead in a circle.

    `how` is "given" (an initial fact), "added" (by the embedding program), "fired", "answered" (to an `ask`),
    "derived", "changed" (derived under an earlier program), "forgotten" (too long ago), or "cut" (the explanation grew
    too large to go on).
    """

    def __init__(self, fact: Fact, holds: bool) -> None:
        self.fact = fact
        self.holds = holds  # false for a premise that has gone since it was used
        self.how: How = "cut"
        self.rule: str | None = None
        self.description = ""  # of the rule or the `derive`
        self.cycle: int | None = None
        self.position: Position | None = None
        self.premises: list[Why] = []
        self.conditions: list[str] = []  # those beside the patterns, with their values filled in
        # For a derived fact that is explained as it first held, or is "changed": the facts that support it now.
        self.upheld_by: list[Fact] = []
        self.omitted: list[str] = []  # what this step leaves out: "and 4 more matches of sum(...)"
        self.others: list[Why] = []  # the fact's further reasons, if all were asked for
        self.is_circular = False  # one of those, whose premises rest on the fact itself

    def walk(self) -> Iterator[Why]:
        """This explanation and each one below it, once."""
        seen, pending = set(), [self]
        while pending:
            why = pending.pop()
            if id(why) not in seen:
                seen.add(id(why))
                yield why
                pending += reversed(why.premises + why.others)

    def heights(self) -> dict[Why, int]:
        """The length of the longest line of premises from each step. A step comes after its premises."""
        heights: dict[Why, int] = {}
        for why in Why.bottom_up(self.walk()):
            heights[why] = 1 + max((heights[premise] for premise in why.premises), default=0)
        return heights

    @staticmethod
    def bottom_up(roots: Iterable[Why]) -> list[Why]:
        """These steps and all that they rest on, once, each after its premises."""
        done: dict[Why, None] = {}
        pending = list(roots)[::-1]
        while pending:
            why = pending.pop()
            if waiting := [premise for premise in why.premises if premise not in done]:
                pending += (why, *reversed(waiting))
            else:
                done[why] = None
        return list(done)

    def __str__(self) -> str:
        return display.renderer.text(self)

    __repr__ = __str__

    @property
    def graph(self) -> Any:
        """A networkx DiGraph, from the given facts through firings to this one."""
        return display.renderer.graph(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)


class Attempt(NamedTuple):
    """What stands in the way of one rule or derivation.

    `condition` is the first that fails, as written; it is empty if all hold, and `outcome` then says what
    happened. `because` goes on to why the nearest fact that the condition lacks does not hold.
    """

    statement: str
    position: Position
    outcome: str
    condition: str = ""
    misses: tuple[str, ...] = ()
    because: WhyNot | None = None
    omitted: tuple[str, ...] = ()
    description: str = ""


class WhyNot(NamedTuple):
    subject: str
    summary: str
    attempts: tuple[Attempt, ...] = ()
    misses: tuple[str, ...] = ()  # for a fact, the present ones that come nearest
    omitted: tuple[str, ...] = ()  # what is left out: "and 2 more ways to it"
    description: str = ""  # of the rule, if that is the subject

    def __str__(self) -> str:
        return display.renderer.text(self)

    @property
    def graph(self) -> Any:
        """A networkx DiGraph, from what is missing to the subject."""
        return display.renderer.graph(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)
