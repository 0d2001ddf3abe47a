"""Global constraints, whose propagators reason on single values: AllDifferent, Table, Element, and Python code."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from prodsys.constraints.solver.domains import CHANGED, FIXED, Domains, longs
from prodsys.constraints.solver.propagator import Propagator
from prodsys.containers import IntVector, ints
from prodsys.errors import RunError

_MOST_VALUES_TRIED = 256
_WIDEST_MATCHING = 1 << 16
_LONGEST_REST = 256


class AllDifferentPropagator(Propagator):
    """The variables, each plus its offset, all differ. A value that is taken leaves the others at once.

    Whether the rest can still get values of their own, a matching, is checked ever less often while that
    finds nothing.
    """

    def __init__(self, domains: Domains, variables: Sequence[int], offsets: Sequence[int]) -> None:
        super().__init__(domains, variables, FIXED)
        self.hears_fixes = self.is_slow = True
        self._offsets = longs(offsets)
        self._least = min([domains.low[each] + offset for each, offset in zip(variables, offsets, strict=True)])
        span = (
            max([domains.high[each] + offset for each, offset in zip(variables, offsets, strict=True)])
            - self._least
            + 1
        )
        self._holder = ints(span if span <= _WIDEST_MATCHING else 0, -1)  # for each value, the place that has it
        self._held = ints(len(variables), -1)
        self._reached_from = ints(len(variables))
        self._queue = IntVector()
        self._rest = 0

    def fixed(self, place: int) -> bool:
        return self.domains.remove_from_others(self.variables, self._offsets, place)

    def propagate(self) -> bool:
        if len(self._holder) == 0:
            return True
        for place in range(len(self.variables)):
            value = self._held[place]
            if value >= 0 and not self.domains.contains(
                self.variables[place], value + self._least - self._offsets[place]
            ):
                self._holder[value] = self._held[place] = -1
        for place in range(len(self.variables)):
            if self._held[place] < 0 and not self._augment(place):
                self._rest //= 4
                return False
        self._rest = self.resting = min(2 * self._rest + 1, _LONGEST_REST)
        return True

    def _augment(self, start: int) -> bool:
        """Find a value for a place, breadth first, by moving others on."""
        domains = self.domains
        for place in range(len(self.variables)):
            self._reached_from[place] = -1
        self._queue.size = 0
        self._queue.push(start)
        done = 0
        while done < self._queue.size:
            place = self._queue.data[done]
            done += 1
            variable, shift = self.variables[place], self._offsets[place] - self._least
            for own in range(domains.low[variable], domains.high[variable] + 1):
                if domains.contains(variable, own):
                    holder = self._holder[own + shift]
                    if holder < 0:
                        self._shift(place, own + shift)
                        return True
                    if holder != place and self._reached_from[holder] < 0:
                        self._reached_from[holder] = place
                        self._queue.push(holder)
        return False

    def _shift(self, place: int, value: int) -> None:
        while value >= 0:
            freed = self._held[place]
            self._held[place], self._holder[value] = value, place
            place, value = self._reached_from[place], freed


class TablePropagator(Propagator):
    """The variables take one of the rows (simple tabular reduction).

    The rows that remain come first in `_order`. The variable `counter` holds how many, so that backtracking
    brings the others back.
    """

    def __init__(self, domains: Domains, variables: Sequence[int], rows: Sequence[Sequence[int]], counter: int) -> None:
        super().__init__(domains, variables, CHANGED)
        self.is_slow = True
        self._counter = counter
        self._order = array("i", range(len(rows)))
        # Each column's distinct values are numbered, one column after another; cells hold those numbers.
        values: list[int] = []
        starts, numbers = [0], []
        for column in range(len(variables)):
            distinct = sorted({row[column] for row in rows})
            numbers.append(dict(zip(distinct, range(len(values), len(values) + len(distinct)), strict=True)))
            values += distinct
            starts.append(len(values))
        self._values, self._starts = longs(values), array("i", starts)
        self._cells = array("i", [number[value] for row in rows for number, value in zip(numbers, row, strict=True)])
        self._is_supported = ints(len(values))

    def propagate(self) -> bool:
        domains, width = self.domains, len(self.variables)
        for number in range(len(self._values)):
            self._is_supported[number] = False
        remaining, place = domains.high[self._counter], 0
        while place < remaining:
            row = self._order[place]
            column = 0
            while column < width and domains.contains(
                self.variables[column], self._values[self._cells[row * width + column]]
            ):
                column += 1
            if column == width:
                for cell in range(row * width, (row + 1) * width):
                    self._is_supported[self._cells[cell]] = True
                place += 1
            else:
                remaining -= 1
                self._order[place], self._order[remaining] = self._order[remaining], row
        if remaining == 0:
            return False
        domains.at_most(self._counter, remaining)
        column = 0
        while column < width and self._keep_supported(column):
            column += 1
        return column == width

    def _keep_supported(self, column: int) -> bool:
        domains, variable = self.domains, self.variables[column]
        first, last, count = -1, -1, 0
        for number in range(self._starts[column], self._starts[column + 1]):
            if self._is_supported[number]:
                first, last, count = number if first < 0 else first, number, count + 1
        if not (domains.at_least(variable, self._values[first]) and domains.at_most(variable, self._values[last])):
            return False
        for number in range(first, last if domains.has_bits[variable] and domains.size[variable] > count else first):
            if not (self._is_supported[number] or domains.remove(variable, self._values[number])):
                return False
        if domains.has_bits[variable] and domains.size[variable] > count:  # it has values that no row has
            number = first
            for value in range(domains.low[variable], domains.high[variable] + 1):
                while self._values[number] < value:
                    number += 1
                if not (self._values[number] == value and self._is_supported[number]) and not domains.remove(
                    variable, value
                ):
                    return False
        return True


class ElementPropagator(Propagator):
    """The first variable, from 0, picks which of those between equals the last."""

    def __init__(self, domains: Domains, variables: Sequence[int]) -> None:
        super().__init__(domains, variables, CHANGED)

    def propagate(self) -> bool:
        domains = self.domains
        index, result = self.variables[0], self.variables[len(self.variables) - 1]
        least, greatest = domains.high[result] + 1, domains.low[result] - 1
        for place in range(domains.low[index], domains.high[index] + 1):
            option = self.variables[place + 1]
            if not domains.contains(index, place):
                continue
            if self._may_be_equal(option, result) and self._may_be_equal(result, option):
                least, greatest = min(least, domains.low[option]), max(greatest, domains.high[option])
            elif not domains.remove(index, place):
                return False
        if not (domains.at_least(result, least) and domains.at_most(result, greatest)):
            return False
        option = self.variables[domains.low[index] + 1]
        return domains.size[index] > 1 or (self._within(option, result) and self._within(result, option))

    def _may_be_equal(self, one: int, other: int) -> bool:
        domains = self.domains
        return domains.low[one] <= domains.high[other] and (
            domains.size[one] > 1 or domains.contains(other, domains.low[one])
        )

    def _within(self, variable: int, other: int) -> bool:
        domains = self.domains
        if not (domains.at_least(variable, domains.low[other]) and domains.at_most(variable, domains.high[other])):
            return False
        if domains.has_bits[variable] and domains.size[other] <= domains.high[other] - domains.low[other]:
            for value in range(domains.low[variable], domains.high[variable] + 1):
                if not domains.contains(other, value) and not domains.remove(variable, value):
                    return False
        return True


class OffsetPropagator(Propagator):
    """`result == sign * other + offset`, value by value."""

    def __init__(self, domains: Domains, result: int, other: int, sign: int, offset: int) -> None:
        super().__init__(domains, (result, other), CHANGED)
        self._sign, self._offset = sign, offset

    def propagate(self) -> bool:
        result, other = self.variables[0], self.variables[1]
        return self._follow(result, other, self._offset) and self._follow(other, result, -self._sign * self._offset)

    def flow(self) -> tuple[Sequence[int], Sequence[int]]:
        return list(self.variables), list(self.variables)

    def _follow(self, variable: int, other: int, offset: int) -> bool:
        domains, sign = self.domains, self._sign
        one_end, other_end = sign * domains.low[other] + offset, sign * domains.high[other] + offset
        if not (
            domains.at_least(variable, min(one_end, other_end)) and domains.at_most(variable, max(one_end, other_end))
        ):
            return False
        span = domains.high[other] - domains.low[other]
        if domains.size[other] <= span <= _MOST_VALUES_TRIED:
            for value in range(domains.low[variable], domains.high[variable] + 1):
                if not domains.contains(other, sign * (value - offset)) and not domains.remove(variable, value):
                    return False
        return True


class PredicatePropagator(Propagator):
    """A Python test of the inputs, whose answer is the 0/1 variable `literal`, or must be true if that is -1.

    It is tried once they are all fixed, and on each value of the last one that is not.
    """

    def __init__(self, domains: Domains, inputs: Sequence[int], test: Callable[[Any], bool], literal: int) -> None:
        super().__init__(domains, [*inputs, literal] if literal >= 0 else inputs, FIXED)
        self.is_slow = True
        self._inputs = len(inputs)
        self._test = test
        self._literal = literal

    def propagate(self) -> bool:
        domains = self.domains
        values, last_open = {}, -1
        for place in range(self._inputs):
            variable = self.variables[place]
            values[variable] = domains.low[variable]
            if domains.size[variable] > 1:
                if last_open >= 0:
                    return True
                last_open = variable
        if last_open < 0:
            answer = self._answer(values)
            return answer < 0 or (domains.fix(self._literal, answer) if self._literal >= 0 else answer == 1)
        if domains.size[last_open] > _MOST_VALUES_TRIED or (self._literal >= 0 and domains.size[self._literal] > 1):
            return True
        unwanted = 0 if self._literal < 0 else 1 - domains.low[self._literal]
        for value in domains.values(last_open):
            values[last_open] = value
            if self._answer(values) == unwanted and not domains.remove(last_open, value):
                return False
        return True

    def _answer(self, values: dict[int, int]) -> int:
        """-1 for an error, which counts only if a solution has these values: other constraints may rule them out."""
        try:
            return 1 if self._test(values) else 0
        except RunError:
            self.domains.retried[self._test] = None
            return -1
