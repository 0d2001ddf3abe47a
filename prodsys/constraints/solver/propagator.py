"""The base of all propagators. A propagator removes the values that its constraint rules out."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.solver.domains import Domains

_MOST_FOR_QUICK = 500  # variables


class Propagator:
    """Narrows its `variables` when one has had the event `wakes_on`, and returns false on a contradiction.

    With all of them fixed, it must fail unless its constraint holds. One that `hears_fixes` is also told at
    once of each variable that is fixed. It sleeps through as many events as `resting` says. One that
    `is_slow` waits until the others have nothing left to do.
    """

    def __init__(self, domains: Domains, variables: Sequence[int], wakes_on: int) -> None:
        self.domains = domains
        self.variables = array("i", variables)
        self.wakes_on = wakes_on
        self.hears_fixes = self.is_queued = False
        self.is_slow = len(variables) > _MOST_FOR_QUICK
        self.resting = 0

    def propagate(self) -> bool:
        return True

    def fixed(self, place: int) -> bool:
        return True

    def flow(self) -> tuple[Sequence[int], Sequence[int]]:
        """The variables whose lower bounds it passes on, and those that it passes them to. It only guides an order."""
        return (), ()
