"""Flat containers of numbers for the compiled kernels. None holds a Python object for each entry."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from typing import Any

from prodsys.limits import Meter


def ints(count: int, fill: int = 0) -> array[int]:
    return array("i", [fill]) * count


def grow(storage: array[Any]) -> None:
    """Lengthen it in place; if large, only by a quarter, so as not to overshoot a limit. No view of it may be held."""
    more = max(len(storage) // 4, min(3 * len(storage) + 64, 16_384))
    storage.frombytes(bytes(storage.itemsize * more))


class IntVector:
    def __init__(self) -> None:
        self._storage = ints(16)
        self.data = self._storage
        self.size = 0

    def push(self, value: int) -> None:
        if self.size == len(self.data):
            self.data = ints(0)
            grow(self._storage)
            self.data = self._storage
        self.data[self.size] = value
        self.size += 1

    def pop(self) -> int:
        self.size -= 1
        return self.data[self.size]

    def to_array(self) -> array[int]:
        return self._storage[: self.size]


class FloatVector:
    def __init__(self) -> None:
        self._storage = array("d", [0.0])
        self.data = self._storage
        self.size = 0

    def push(self, value: float) -> None:
        if self.size == len(self.data):
            self.data = array("d")
            grow(self._storage)
            self.data = self._storage
        self.data[self.size] = value
        self.size += 1


class JaggedArray:
    """A fixed sequence of lists of integers: list `i` is `items[start[i]:start[i + 1]]`."""

    def __init__(self, start: array[int], items: array[int]) -> None:
        self.start = start
        self.items = items
        self.count = len(start) - 1

    def length(self, row: int) -> int:
        return self.start[row + 1] - self.start[row]

    def row(self, row: int) -> list[int]:
        return [self.items[place] for place in range(self.start[row], self.start[row + 1])]

    def inverted(self, values: int) -> JaggedArray:
        """For each value below `values`, the rows that hold it, in order."""
        result = JaggedArray(ints(values + 1), ints(len(self.items)))
        for place in range(len(self.items)):
            result.start[self.items[place]] += 1
        for value in range(values):
            result.start[value + 1] += result.start[value]
        for row in range(self.count - 1, -1, -1):
            for place in range(self.start[row], self.start[row + 1]):
                value = self.items[place]
                result.start[value] -= 1
                result.items[result.start[value]] = row
        return result


class JaggedArrayBuilder:
    def __init__(self) -> None:
        self.items = IntVector()
        self.start = IntVector()
        self.start.push(0)

    def push(self, value: int) -> None:
        self.items.push(value)

    def end_row(self) -> None:
        self.start.push(self.items.size)

    def pending(self) -> int:
        """The length of the row that is not yet ended."""
        return self.items.size - self.start.data[self.start.size - 1]

    def copy_row(self, source: JaggedArray, row: int) -> None:
        for place in range(source.start[row], source.start[row + 1]):
            self.items.push(source.items[place])

    def add_row(self, values: Iterable[int]) -> None:
        for value in values:
            self.items.push(value)
        self.end_row()

    def finish(self) -> JaggedArray:
        return JaggedArray(self.start.to_array(), self.items.to_array())


class Heap:
    """A binary heap of integers: least `key` first, then least `tie`."""

    def __init__(self) -> None:
        self.keys = FloatVector()
        self.ties = FloatVector()
        self.values = IntVector()

    def clear(self) -> None:
        self.keys.size = self.ties.size = self.values.size = 0

    def push(self, key: float, tie: float, value: int) -> None:
        hole = self.values.size
        self.keys.push(key)
        self.ties.push(tie)
        self.values.push(value)
        while hole > 0:
            parent = (hole - 1) >> 1
            if not self._follows(parent, key, tie):
                break
            self._move(parent, hole)
            hole = parent
        self._put(hole, key, tie, value)

    def pop(self) -> int:
        top = self.values.data[0]
        value = self.values.pop()
        size = self.keys.size = self.ties.size = self.values.size
        key, tie = self.keys.data[size], self.ties.data[size]
        hole = 0
        while 2 * hole + 1 < size:
            child = 2 * hole + 1
            if child + 1 < size:
                child += self._follows(child, self.keys.data[child + 1], self.ties.data[child + 1])
            if self._follows(child, key, tie):
                break
            self._move(child, hole)
            hole = child
        self._put(hole, key, tie, value)
        return top

    def _follows(self, place: int, key: float, tie: float) -> bool:
        """With no branch, as a processor cannot guess the outcome."""
        return (self.keys.data[place] > key) | ((self.keys.data[place] == key) & (self.ties.data[place] > tie))

    def _move(self, source: int, target: int) -> None:
        self._put(target, self.keys.data[source], self.ties.data[source], self.values.data[source])

    def _put(self, place: int, key: float, tie: float, value: int) -> None:
        self.keys.data[place] = key
        self.ties.data[place] = tie
        self.values.data[place] = value


class BucketQueue:
    """A priority queue for small integer keys. Large keys, and entries past `capacity`, go to a heap."""

    def __init__(self, capacity: int) -> None:
        self._first = ints(512, -1)
        self._next = ints(capacity)
        self._values = ints(capacity)
        self._overflow = Heap()
        self._used = self._in_buckets = self._lowest = 0
        self.key = 0  # of the value that was popped last

    def clear(self) -> None:
        while self.pop() >= 0:
            self._overflow.clear()
        self._used = 0

    def push(self, key: int, value: int) -> None:
        if key >= len(self._first) or self._used == len(self._values):
            self._overflow.push(key, 0, value)
            return
        if key < self._lowest or self._in_buckets == 0:
            self._lowest = key
        self._values[self._used] = value
        self._next[self._used] = self._first[key]
        self._first[key] = self._used
        self._used += 1
        self._in_buckets += 1

    def pop(self) -> int:
        """A value with the least key, or -1 if there is none."""
        if self._in_buckets > 0:
            while self._first[self._lowest] < 0:
                self._lowest += 1
            if self._overflow.values.size == 0 or self._overflow.keys.data[0] >= self._lowest:
                entry = self._first[self._lowest]
                self._first[self._lowest] = self._next[entry]
                self._in_buckets -= 1
                self.key = self._lowest
                return self._values[entry]
        if self._overflow.values.size == 0:
            return -1
        self.key = int(self._overflow.keys.data[0])
        return self._overflow.pop()


class BatchedMeter:
    """Passes a kernel's work on to a meter in batches. That call also lets Python see Ctrl-C."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._batch = meter.KERNEL_BATCH
        self._unreported = 0

    def spend(self, work: int) -> None:
        self._unreported += work
        if self._unreported > self._batch:
            work, self._unreported = self._unreported, 0
            self._meter.spend(work)
