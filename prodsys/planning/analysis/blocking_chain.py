"""The chain of conditions in a goal's way, as data and as text."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from prodsys.errors import Position

LINKS_SHOWN = 12


class Blocker(NamedTuple):
    """A condition that can never hold. `needed_by` is the goal, or what would have given the link before."""

    condition: str
    needed_by: str
    position: Position


class BlockingChain(NamedTuple):
    chain: tuple[Blocker, ...]
    ending: str  # why the last link cannot hold
    opening: str
    # A circle has no root. These lead from one of its links to what keeps the other ways into it shut.
    branch: tuple[Blocker, ...] = ()
    root: str = ""

    @property
    def blockers(self) -> tuple[Blocker, ...]:
        return self.chain + self.branch[1:]

    def __str__(self) -> str:
        lines = [self.opening, *_lines(self.chain, "could"), self.ending, *_lines(self.branch, "could also"), self.root]
        return "\n  ".join(filter(None, lines))


def _lines(chain: Sequence[Blocker], first_verb: str) -> list[str]:
    lines = [
        f"`{earlier.condition}` {'could' if n else first_verb} come from {link.needed_by}, "
        f"but that needs `{link.condition}`"
        for n, (earlier, link) in enumerate(pairwise(chain))
    ]
    if len(lines) > LINKS_SHOWN + 1:
        lines[LINKS_SHOWN // 2 : -LINKS_SHOWN // 2] = [f"and so on, for {len(lines) - LINKS_SHOWN} more"]
    return lines
