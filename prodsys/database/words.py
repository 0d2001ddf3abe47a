"""Values as 64-bit words, so that tables and joins need no Python objects.

    bits 63..3                                      2..1    0
    a whole number up to 2**53                      0 0     set if it has the form of a float: 2.0
    a fraction: a float's bits, less `_LEAST_BITS`  0 1
    the number of a string, none, false or true     1 0
    the number of any other value                   1 1     set for a huge float, which is kept as its integer

Two words are equal values just if they are equal but for bit 0. A value with a number is a *symbol*. A computed one
gets a number only once it is stored or bound: until then its word is `LOOSE`, and the value is in `Symbols.loose`.

Decimals are the exception: each form of one is a symbol of its own. A column has one form, so its words still compare,
but a key must be given that form before it is looked up.
"""

from __future__ import annotations

from sys import getsizeof

from prodsys import native
from prodsys.language import values
from prodsys.language.decimals import Decimal
from prodsys.language.values import Row, Value
from prodsys.native import Memory

NONE = 4
FALSE = 12
TRUE = 20
LOOSE = -2
ABSENT = -10  # for a value that has no number, and so is in no table
MOST = 1 << 53
_LEAST_BITS = 819 << 52  # those of 2**-204. From there up to 2**52, where fractions end, are 256 exponents
# A comparison is the set of outcomes that it accepts: 1 for less, 2 for equal and 4 for greater.
OUTCOMES = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}
_TRUE_VALUE = values.TRUE
_FALSE_VALUE = values.FALSE
_FIXED = 3  # symbols that are never collected
_FIRST_ALLOWANCE = 50_000


def is_number(word: int) -> bool:
    return word & 4 == 0


def is_whole(word: int) -> bool:
    return word & 6 == 0


def is_integer(word: int) -> bool:
    return word & 7 == 0


def is_plain(word: int) -> bool:
    """Whether it equals only the values that have this word, whatever their class."""
    return word & 6 != 6


def of_integer(number: int) -> int:
    return number << 3


def integer_of(word: int) -> int:
    return word >> 3


def real_of(word: int) -> float:
    number = word >> 3
    if word & 2 == 0:
        return float(number)
    return native.real_of(number + _LEAST_BITS) if number >= 0 else -native.real_of(~number + _LEAST_BITS)


def compared(left: int, right: int, accepted: int) -> int:
    """The outcome of a comparison, as far as it needs to know; 0 if only Python can tell."""
    if (left | right) & 6 == 0:
        return 1 if left >> 1 < right >> 1 else 4 if left >> 1 > right >> 1 else 2
    if accepted == 2 or accepted == 5:
        return 0 if left & 6 == 6 or right & 6 == 6 else 2 if left >> 1 == right >> 1 else 1
    if (left | right) & 4:
        return 0
    return 1 if real_of(left) < real_of(right) else 4 if real_of(left) > real_of(right) else 2


class Words:
    """A growing list of 64-bit integers. `data` moves when it grows."""

    def __init__(self) -> None:
        self._storage = native.word_storage(0)
        self.data = native.words(self._storage)
        self.size = self._capacity = 0

    def push(self, word: int) -> None:
        if self.size == self._capacity:
            self.reserve(self.size + 1)
        self.data[self.size] = word
        self.size += 1

    def extend(self, source: Memory, start: int, count: int) -> None:
        """`source` must not be its own `data`, unless there is room."""
        if self.size + count > self._capacity:
            self.reserve(self.size + count)
        native.copy_words(self.data, self.size, source, start, count)
        self.size += count

    def pad(self, size: int) -> None:
        """Lengthen it with zeros."""
        while self.size < size:
            self.push(0)

    def drop_first(self, count: int) -> None:
        left = self.size - count
        storage = native.word_storage(left)
        data = native.words(storage)
        native.copy_words(data, 0, self.data, count, left)
        self._storage, self.data, self.size, self._capacity = storage, data, left, left

    def reserve(self, capacity: int) -> None:
        if capacity > self._capacity:
            capacity = max(capacity, 2 * self._capacity, 8)
            storage = native.word_storage(capacity)
            data = native.words(storage)
            native.copy_words(data, 0, self.data, 0, self.size)
            self._storage, self.data, self._capacity = storage, data, capacity

    def sort(self) -> None:
        """Shell's method, which suits a few that are nearly in order."""
        data, gap = self.data, 1
        while gap < self.size // 16:
            gap = 3 * gap + 1
        while gap:
            for place in range(gap, self.size):
                number, hole = data[place], place
                while hole >= gap and data[hole - gap] > number:
                    data[hole] = data[hole - gap]
                    hole -= gap
                data[hole] = number
            gap //= 3

    def copy(self) -> Words:
        other = Words()
        other.extend(self.data, 0, self.size)
        return other


def words_from(numbers: list[int]) -> Words:
    made = Words()
    for number in numbers:
        made.push(number)
    return made


class Symbols:
    """Turns values into words and back. Symbols that nothing holds are collected by `mark` and `sweep`."""

    def __init__(self) -> None:
        self.loose: Value = None
        self.epoch = 0  # counts the sweeps, after which a word that was not marked means nothing
        self._values: list[Value] = [None, _FALSE_VALUE, _TRUE_VALUE]
        self._hashes = words_from([NONE, FALSE, TRUE])
        self._unused = Words()
        self._marks = Words()
        self._weight = self._marked = 0  # of the symbols since the last sweep; and how many words were marked from
        self._allowance = _FIRST_ALLOWANCE
        self._rehash(16)

    def copy_from(self, other: Symbols) -> None:
        self._values, self._hashes, self._unused = other._values[:], other._hashes.copy(), other._unused.copy()
        self._weight, self._allowance = other._weight, other._allowance
        self.epoch += 1
        self._rehash(other._mask + 1)

    def word(self, value: Value) -> int:
        """`LOOSE` for what would be a symbol."""
        kind = type(value)
        if kind is int:
            number = native.clamped(value)
            if -MOST <= number <= MOST:
                return number << 3
        elif kind is float:
            return self.real(value)
        elif kind is not str:
            if value is None:
                return NONE
            if value is _TRUE_VALUE or value is True:
                return TRUE
            if value is _FALSE_VALUE or value is False:
                return FALSE
        self.loose = value
        return LOOSE

    def real(self, real: float) -> int:
        if -MOST <= real <= MOST:
            number = native.truncated(real)
            if number == real:
                return number << 3 | 1
            number = native.bits_of(abs(real)) - _LEAST_BITS
            if number >= 0:
                return (number if real > 0 else ~number) << 3 | 2
        self.loose = real
        return LOOSE

    def intern(self, value: Value) -> int:
        word = self.word(value)
        return self._symbol(value, True) if word == LOOSE else word

    def known(self, value: Value) -> int:
        """The word to look a value up by."""
        word = self.word(value)
        return self._symbol(value, False) if word == LOOSE else word

    def value(self, word: int) -> Value:
        if word & 7 == 0:
            return word >> 3
        if word & 4 == 0:
            return real_of(word)
        if word == LOOSE:
            return self.loose
        value = self._values[word >> 3]
        return float(value) if word & 1 else value

    def row(self, source: Memory, start: int, count: int) -> Row:
        if count == 1:
            return (self.value(source[start]),)
        if count == 2:
            return self.value(source[start]), self.value(source[start + 1])
        if count == 3:
            return self.value(source[start]), self.value(source[start + 1]), self.value(source[start + 2])
        found = []
        for place in range(start, start + count):
            found.append(self.value(source[place]))
        return tuple(found)

    def stable_hash(self, word: int) -> int:
        """The same for equal values, under any `Symbols` of this process."""
        return word >> 1 if word & 4 == 0 else self._hashes.data[word >> 3]

    def is_crowded(self) -> bool:
        """Whether there are enough new symbols to pay for a collection."""
        return self._weight > self._allowance

    def begin_marking(self) -> None:
        self._marks.size = self._marked = 0
        self._marks.pad(len(self._values))

    def mark(self, source: Memory, count: int) -> None:
        """Any integers will do: one that only looks like a symbol just keeps that for longer."""
        self._marked += count
        for place in range(count):
            word = source[place]
            if word & 4 and 0 <= word >> 3 < self._marks.size:
                self._marks.data[word >> 3] = 1

    def sweep(self) -> None:
        self.epoch += 1
        for number in range(_FIXED, self._marks.size):
            if not self._marks.data[number] and self._values[number] is not None:
                self._values[number] = None
                self._unused.push(number)
        self._marks = Words()
        self._weight, self._allowance = 0, _FIRST_ALLOWANCE + len(self._values) - self._unused.size + self._marked // 4
        self._rehash(self._mask + 1)

    def _symbol(self, value: Value, adds: bool) -> int:
        tag = 4 if type(value) is str else 6
        if type(value) is float and value.is_integer():
            value, tag = int(value), 7
        hashed = native.mixed(0, hash(value))
        at = hashed >> 30 & self._mask
        while self._slots[at]:
            number = self._slots[at]
            if self._hashes.data[number] == hashed and _is_same(self._values[number], value):
                return number << 3 | tag
            at = (at + 1) & self._mask
        if not adds:
            return ABSENT
        number = self._new(value, hashed)
        self._slots[at] = number
        self._filled += 1
        if 2 * self._filled > self._mask:
            self._rehash(2 * self._mask + 2)
        return number << 3 | tag

    def _new(self, value: Value, hashed: int) -> int:
        self._weight += 1 + ((len(value) if type(value) is str else getsizeof(value)) >> 6)
        if self._unused.size:
            self._unused.size -= 1
            number = self._unused.data[self._unused.size]
        else:
            number = len(self._values)
            self._hashes.pad(number + 1)
            self._values.append(None)
        self._values[number], self._hashes.data[number] = value, hashed
        return number

    def _rehash(self, capacity: int) -> None:
        storage = native.int_storage(capacity)
        slots = native.ints(storage)
        native.clear_ints(slots, capacity)
        mask, filled = capacity - 1, 0
        for number in range(_FIXED, len(self._values)):
            if self._values[number] is not None:
                at = self._hashes.data[number] >> 30 & mask
                while slots[at]:
                    at = (at + 1) & mask
                slots[at] = number
                filled += 1
        self._storage, self._slots, self._mask, self._filled = storage, slots, mask, filled


def _is_same(one: Value, other: Value) -> bool:
    """A symbol keeps its class and its form, and a fact that is a value keeps the forms of its fields."""
    if one is other:
        return True
    if type(one) is not type(other) or one != other:
        return False
    if type(one) is Decimal:
        return bool(one.least == other.least)
    if type(one) is tuple:
        for place in range(len(one)):
            if not _is_same(one[place], other[place]):
                return False
    return True
