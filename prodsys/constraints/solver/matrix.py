"""A look-up by two variables in a table that is large or is used many times, as the distances of a tour are."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.solver.domains import CHANGED, Domains
from prodsys.constraints.solver.propagator import Propagator
from prodsys.containers import BatchedMeter

_MOST_PAIRS = 100


class MatrixPropagator(Propagator):
    """The third variable is the entry for the first two. `entries` has a row for each value in the span of the first.

    It keeps no state, so the entries can be shared. It waits until one index is fixed, or few pairs are left.
    """

    def __init__(self, domains: Domains, variables: Sequence[int], entries: array[int], meter: BatchedMeter) -> None:
        super().__init__(domains, variables, CHANGED)
        self._entries, self._meter = entries, meter
        self._width = domains.high[variables[1]] - domains.low[variables[1]] + 1
        self._first_row, self._first_column = domains.low[variables[0]], domains.low[variables[1]]
        self._least = self._greatest = 0

    def propagate(self) -> bool:
        domains, row, column, result = self.domains, self.variables[0], self.variables[1], self.variables[2]
        if min(domains.size[row], domains.size[column]) > 1 and domains.size[row] * domains.size[column] > _MOST_PAIRS:
            return True
        self._least, self._greatest = domains.high[result], domains.low[result]
        return (
            self._keep_supported(row, column, True)
            and self._keep_supported(column, row, False)
            and domains.at_least(result, self._least)
            and domains.at_most(result, self._greatest)
        )

    def _keep_supported(self, index: int, other: int, is_row: bool) -> bool:
        domains, result = self.domains, self.variables[2]
        self._meter.spend(domains.size[index] * (domains.high[other] - domains.low[other] + 1) >> 1)
        for value in range(domains.low[index], domains.high[index] + 1):
            if domains.contains(index, value):
                is_supported = False
                for partner in range(domains.low[other], domains.high[other] + 1):
                    entry = self._entry(value, partner) if is_row else self._entry(partner, value)
                    if domains.contains(other, partner) and domains.contains(result, entry):
                        self._least, self._greatest = min(self._least, entry), max(self._greatest, entry)
                        is_supported = True
                if not (is_supported or domains.remove(index, value)):
                    return False
        return True

    def _entry(self, row: int, column: int) -> int:
        return self._entries[(row - self._first_row) * self._width + column - self._first_column]
