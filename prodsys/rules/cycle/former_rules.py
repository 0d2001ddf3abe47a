"""What is kept of a rule's text in a saved case, and so of a rule that has changed since it fired."""

from __future__ import annotations

from typing import NamedTuple


class PatternOutline(NamedTuple):
    relation: str
    terms: dict[str, str]  # by field, as written
    alias: str


class Outline(NamedTuple):
    name: str
    description: str
    file: str
    line: int
    if_digest: str
    then_digest: str
    conditions: list[str]  # those that are not patterns, as written
    patterns: list[PatternOutline]
    variables: list[str]  # but for those that name a fact
    choices: list[str]  # of those, the ones that only `in` or `or` binds
    totals: list[str]  # and the ones that `=` computes from other facts
    lacks_facts: bool = False  # some patterns are left out, as their facts did not fit a newer program


class Former(NamedTuple):
    """Unless it `has_conditions`, its compiled rule has only bare patterns. It never has effects."""

    outline: Outline
    has_conditions: bool
    omitted: tuple[str, ...]  # what an explanation must say

    @property
    def conditions(self) -> list[str]:
        """Those that its compiled rule lacks."""
        return [] if self.has_conditions else self.outline.conditions
