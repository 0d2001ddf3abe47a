"""Negative-cycle detection, against slow convergence.

It refutes bounds that push each other round a cycle, as in `x < y, y < x`, without going through their range.
"""

from __future__ import annotations

from collections.abc import Mapping


def signed(variable: int, sign: int) -> int:
    """A number for a variable, or with the sign -1 for its negative."""
    return 2 * variable + (sign < 0)


def has_negative_cycle(causes: Mapping[int, tuple[int, int]]) -> bool:
    """An entry `a: (b, gap)` says of two signed variables that a <= b + gap."""
    walk_of: dict[int, int] = {}
    for start in causes:
        here = start
        while here in causes and here not in walk_of:
            walk_of[here] = start
            here = causes[here][0]
        if walk_of.get(here) == start and here in causes:
            member, total = causes[here]
            while member != here:
                member, gap = causes[member]
                total += gap
            if total < 0:
                return True
    return False
