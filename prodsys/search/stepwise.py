"""A search that can be left and taken up again, so that several can take turns."""

from __future__ import annotations

from prodsys.containers import Pacer
from prodsys.search.base import Search
from prodsys.search.space import Heuristic, Space

GOING, FOUND, EXHAUSTED = 0, 1, 2


class Stepwise(Search):
    def __init__(self, space: Space, heuristic: Heuristic, pacer: Pacer) -> None:
        super().__init__(space, heuristic, pacer)
        self.current = 0

    def advance(self, visits: int) -> int:
        """Visit up to this many states. After FOUND, `current` is a goal. This one tries the start alone."""
        return FOUND if self.space.is_goal(0) else EXHAUSTED
