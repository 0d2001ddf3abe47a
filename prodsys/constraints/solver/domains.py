"""The variables' domains, and the trail that undoes their changes.

Every variable has bounds and a size. A narrow one also has a bit for each value, of which only those within
the bounds count; a wide one cannot lose a value from its middle. A method that narrows a domain returns
false if it would be left empty.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from prodsys.containers import IntVector, grow, ints

# What has happened to a domain, each implying those before it.
CHANGED, BOUNDED, FIXED = 1, 2, 3
_CHANGED, _BOUNDED, _FIXED = CHANGED, BOUNDED, FIXED
_WIDEST_WITH_HOLES = 1 << 16
_WIDEST_RANGE = 1 << 12
_WORD = 0xFFFFFFFF


def longs(values: Sequence[int]) -> array[int]:
    return array("q", values)


def _ones(bits: int) -> int:
    bits = bits - (bits >> 1 & 0x55555555)
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    return ((bits + (bits >> 4) & 0x0F0F0F0F) * 0x01010101 & _WORD) >> 24


class Domains:
    def __init__(self, domains: Sequence[Sequence[int]]) -> None:
        """A wide domain with holes is taken whole: something else must rule them out."""
        self.low = longs([domain[0] for domain in domains])
        self.high = longs([domain[len(domain) - 1] for domain in domains])
        self.size = longs([0] * len(domains))
        self._zero_bit = longs([0] * len(domains))  # where value 0 would stand among all the bits
        self.has_bits = ints(len(domains))
        words = array("I")
        for variable in range(len(domains)):
            domain = domains[variable]
            span = domain[len(domain) - 1] - domain[0] + 1
            self.size[variable] = span
            if 2 < span <= (_WIDEST_RANGE if span == len(domain) else _WIDEST_WITH_HOLES):
                self.has_bits[variable], self.size[variable] = True, len(domain)
                self._zero_bit[variable] = 32 * len(words) - domain[0]
                mask = (1 << span) - 1 if span == len(domain) else sum([1 << value - domain[0] for value in domain])
                words.extend([mask >> shift & _WORD for shift in range(0, span, 32)])
        self._words = words
        self.interest = ints(len(domains), _FIXED + 1)  # the least event that anything waits for
        self.events = ints(len(domains))
        self.changed = IntVector()
        self._saved_in = longs([-1] * len(domains))
        self._epoch = 0
        # Only while bounds creep: what pushed each last, as `has_negative_cycle` reads it.
        self.causes: dict[int, tuple[int, int]] | None = None
        self.retried: dict[Callable[[Any], bool], None] = {}  # tests that have raised, to run on each solution
        self._trail_storage = longs([0] * 64)
        self._trail = self._trail_storage
        self._trail_size = 0

    def contains(self, variable: int, value: int) -> bool:
        if (value < self.low[variable]) | (value > self.high[variable]):  # one branch is easier to predict than two
            return False
        bit = self._zero_bit[variable] + value
        return not self.has_bits[variable] or self._words[bit >> 5] >> (bit & 31) & 1 != 0

    def following(self, variable: int, value: int) -> int:
        """The least value that is at least this one, which must be within the bounds."""
        while not self.contains(variable, value):
            bit = self._zero_bit[variable] + value
            rest_of_word = self._words[bit >> 5] >> (bit & 31)
            value += 1 if rest_of_word else 32 - (bit & 31)
        return value

    def values(self, variable: int) -> list[int]:
        low, high = self.low[variable], self.high[variable]
        return [value for value in range(low, high + 1) if self.contains(variable, value)]

    def at_least(self, variable: int, value: int) -> bool:
        low = self.low[variable]
        if value <= low:
            return True
        if value > self.high[variable]:
            return False
        self._save(variable)
        if self.size[variable] <= self.high[variable] - low:
            value = self.following(variable, value)
            self.size[variable] -= self._count(variable, low, value - 1)
        else:
            self.size[variable] -= value - low
        self.low[variable] = value
        self._announce(variable, _FIXED if self.size[variable] == 1 else _BOUNDED)
        return True

    def at_most(self, variable: int, value: int) -> bool:
        high = self.high[variable]
        if value >= high:
            return True
        if value < self.low[variable]:
            return False
        self._save(variable)
        if self.size[variable] <= high - self.low[variable]:
            while not self.contains(variable, value):
                value -= 1
            self.size[variable] -= self._count(variable, value + 1, high)
        else:
            self.size[variable] -= high - value
        self.high[variable] = value
        self._announce(variable, _FIXED if self.size[variable] == 1 else _BOUNDED)
        return True

    def fix(self, variable: int, value: int) -> bool:
        if not self.contains(variable, value):
            return False
        if self.size[variable] > 1:
            self._save(variable)
            self.low[variable] = self.high[variable] = value
            self.size[variable] = 1
            self._announce(variable, _FIXED)
        return True

    def remove(self, variable: int, value: int) -> bool:
        return not self.contains(variable, value) or self._take(variable, value)

    def _take(self, variable: int, value: int) -> bool:
        if value == self.low[variable]:
            return self.at_least(variable, value + 1)
        if value == self.high[variable]:
            return self.at_most(variable, value - 1)
        if self.has_bits[variable]:
            bit = self._zero_bit[variable] + value
            self._save(variable)
            self._note(-1 - bit, 0, 0, 0)
            self._words[bit >> 5] ^= (_WORD & 1) << (bit & 31)
            self.size[variable] -= 1
            self._announce(variable, _CHANGED)
        return True

    def remove_from_others(self, variables: array[int], offsets: array[int], place: int) -> bool:
        """Take a fixed variable's value, with its offset, from all the others with theirs."""
        taken = self.low[variables[place]] + offsets[place]
        for other in range(len(variables)):
            variable, value = variables[other], taken - offsets[other]
            if self.contains(variable, value) and other != place and not self._take(variable, value):
                return False
        return True

    def mark(self) -> int:
        """A point to come back to."""
        self._epoch += 1
        return self._trail_size

    def undo(self, mark: int) -> None:
        self._epoch += 1
        while self._trail_size > mark:
            self._trail_size -= 4
            variable = self._trail[self._trail_size]
            if variable < 0:
                self._words[-1 - variable >> 5] |= (_WORD & 1) << (-1 - variable & 31)
            else:
                self.low[variable] = self._trail[self._trail_size + 1]
                self.high[variable] = self._trail[self._trail_size + 2]
                self.size[variable] = self._trail[self._trail_size + 3]
        while self.changed.size > 0:
            self.events[self.changed.pop()] = 0

    def _count(self, variable: int, low: int, high: int) -> int:
        first, last = self._zero_bit[variable] + low, self._zero_bit[variable] + high
        count = 0
        for word in range(first >> 5, (last >> 5) + 1):
            bits = self._words[word] & _WORD
            if word == last >> 5:
                bits &= _WORD >> 31 - (last & 31)
            count += _ones(bits >> (first & 31) if word == first >> 5 else bits)
        return count

    def _save(self, variable: int) -> None:
        if self._saved_in[variable] != self._epoch:
            self._saved_in[variable] = self._epoch
            self._note(variable, self.low[variable], self.high[variable], self.size[variable])

    def _note(self, subject: int, low: int, high: int, size: int) -> None:
        end = self._trail_size
        if end + 4 > len(self._trail):
            self._lengthen_trail()
        self._trail[end], self._trail[end + 1], self._trail[end + 2], self._trail[end + 3] = subject, low, high, size
        self._trail_size = end + 4

    def _lengthen_trail(self) -> None:
        self._trail = longs(())
        grow(self._trail_storage)
        self._trail = self._trail_storage

    def _announce(self, variable: int, event: int) -> None:
        if event >= self.interest[variable] and event > self.events[variable]:
            if not self.events[variable]:
                self.changed.push(variable)
            self.events[variable] = event
