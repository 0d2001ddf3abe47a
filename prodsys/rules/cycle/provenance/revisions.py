"""Revisions: when a loaded case met another program. Before then, matching again would find what never was."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

# What has changed of a relation: its `derive` or `askable` statements, its facts, or a supplied function's results.
STATEMENTS, FACTS, FUNCTION = CAUSES = "statements", "facts", "function"


class Revision(NamedTuple):
    time: int
    cause: str


class Revisions(NamedTuple):
    """Each relation's latest, if any; and when each of its `derive` statements came, unless all were always there."""

    relations: Mapping[str, Revision]
    statements: Mapping[str, Sequence[int]]


NO_REVISIONS = Revisions({}, {})
