"""Facts that hold as a call begins, and that a later step of its caller needs and uses up.

A method within the call that would use up one of them too will probably fail the caller, though only much later.
"""

from __future__ import annotations

from prodsys.database.words import Words
from prodsys.planning.hierarchical.stage import Stage
from prodsys.planning.hierarchical.trail_space import TrailSpace

_MOST = 64  # for a call, or a deep recursion would take memory by the square of its depth


class Claims:
    """An item has its stage's values from `start` on."""

    def __init__(self, trail: TrailSpace, start: int) -> None:
        self._trail, self._start, self._row = trail, start, Words()
        self._by_call: list[tuple[int, ...]] = [()]

    def add_call(self, maker: int, stage: Stage, item: Words, state: int) -> None:
        own, outer = self._made_by(stage, item, state), self._by_call[maker]
        self._by_call.append((*own, *outer)[:_MOST] if own else outer)

    def clash(self, call: int, stage: Stage, item: Words, state: int) -> bool:
        outer = self._by_call[call]
        return len(outer) > 0 and not set(self._made_by(stage, item, state)).isdisjoint(outer)

    def _made_by(self, stage: Stage, item: Words, state: int) -> list[int]:
        found = []
        for table, places in stage.claims:
            self._trail.go_to(state, False)
            self._row.size = 0
            for place in places:
                self._row.push(item.data[self._start + place])
            fact = self._trail.facts.find(table, self._row.data, 0)
            if fact >= 0 and self._trail.facts.is_true.data[fact]:
                found.append(fact)
        return found
