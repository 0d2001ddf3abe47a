"""A rank that shares a search's work among the places of a hierarchy, as type-based exploration does among types.

A *place* is a stage, under certain stages of its callers, and after a certain progress. An item's rank is the logarithm
of how many have come to its place. So no recursion can starve the other methods, and whatever gets further goes first.
"""

from __future__ import annotations

from math import log2

from prodsys.containers import IntVector
from prodsys.database.words import Words
from prodsys.planning.lifted.numbering import Sequences

_FOR_PROGRESS, _FOR_DEPTH = 1.0, 0.75  # in doublings of a place's share


class Crowding:
    def __init__(self) -> None:
        self._places, self._key, self._visits = Sequences(), Words(), IntVector()
        self._origins, self._depths = IntVector(), IntVector()  # by call; the first is a place, plus one
        self._origins.push(0)
        self._depths.push(0)

    def add_call(self, maker: int, stage: int) -> None:
        self._origins.push(1 + self._place(stage, maker, 0))
        self._depths.push(1 + self._depths.data[maker])

    def visit(self, stage: int, call: int, progress: int) -> float:
        """Counts an item, and gives its rank."""
        place = self._place(stage, call, progress)
        self._visits.data[place] += 1
        return log2(self._visits.data[place]) + _FOR_DEPTH * self._depths.data[call] - _FOR_PROGRESS * progress

    def _place(self, stage: int, call: int, progress: int) -> int:
        self._key.size = 0
        self._key.push(stage)
        self._key.push(self._origins.data[call])
        self._key.push(progress)
        place = self._places.number(self._key)
        if place == self._visits.size:
            self._visits.push(0)
        return place
