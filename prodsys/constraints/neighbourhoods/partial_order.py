"""A propagator for precedences that are replaced for each neighbourhood."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.solver.domains import BOUNDED, Domains
from prodsys.constraints.solver.propagator import Propagator


class PartialOrder(Propagator):
    def __init__(self, domains: Domains, starts: Sequence[int]) -> None:
        super().__init__(domains, starts, BOUNDED)
        self.is_slow = True
        self.keep(())

    def keep(self, precedences: Sequence[tuple[int, int, int]]) -> None:
        """Each is a start, its length and a later start. In the order of time, one pass each way settles them."""
        self._earlier = array("i", [each[0] for each in precedences])
        self._lengths = array("i", [each[1] for each in precedences])
        self._later = array("i", [each[2] for each in precedences])

    def propagate(self) -> bool:
        domains, count = self.domains, len(self._earlier)
        for place in range(count):
            end = domains.low[self._earlier[place]] + domains.low[self._lengths[place]]
            if not domains.at_least(self._later[place], end):
                return False
        for place in range(count - 1, -1, -1):
            start = domains.high[self._later[place]] - domains.low[self._lengths[place]]
            if not domains.at_most(self._earlier[place], start):
                return False
        return True
