"""The best solution and the best bound so far, which the searches of a portfolio share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array

from prodsys.constraints.model import Model, Values

NO_CEILING = 1 << 62


class Incumbent:
    """`cost` is the variable to make least, or -1 if any solution will do. No solution costs less than `least`."""

    def __init__(self, model: Model, cost: int) -> None:
        self.cost = cost
        self.values: array[int] | None = None
        self.ceiling = NO_CEILING  # the most that a better solution can cost
        self.least = model.domains[cost][0] if cost >= 0 else 0
        self._is_exhausted = False

    @property
    def is_final(self) -> bool:
        """Whether it is proved that there is no better solution."""
        return self._is_exhausted or self.least > self.ceiling

    def offer(self, values: Values) -> bool:
        """Take a solution if it is better."""
        cost = values[self.cost] if self.cost >= 0 else 0
        if cost > self.ceiling:
            return False
        self.values, self.ceiling = array("q", values), cost - 1
        return True

    def rule_out(self, ceiling: int) -> None:
        """A complete search has found no solution that costs at most this."""
        if ceiling >= self.ceiling:
            self._is_exhausted = True
        self.least = max(self.least, min(ceiling, self.ceiling) + 1)


class Search(ABC):
    """One of a portfolio. It tells the incumbent what it finds and what it proves."""

    @property
    def is_ready(self) -> bool:
        """Whether it has anything to do at present."""
        return True

    @abstractmethod
    def turn(self, work: int) -> None:
        """Go on for about so much work."""
