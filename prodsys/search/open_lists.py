"""Open lists: the entries that wait in a best-first search, and several lists that take turns.

An entry is an integer whose meaning is the search's own, usually a state. The least `key` comes first, and then the
least `tie`. The kinds of list differ only in their order among entries that are equal in both.
"""

from __future__ import annotations

from itertools import pairwise

from prodsys.containers import Heap, IntVector

_RANK = 1e9  # more than any key that comes with a rank
_AGE = 1e-10  # so small that an entry's number settles only what `tie` leaves open


class OpenList:
    """A binary heap, with no promise about the order of equals. Only a list with entries has a minimum."""

    def __init__(self, preferred_only: bool = False) -> None:
        self.preferred_only = preferred_only  # whether it is for preferred moves alone
        self.size = 0
        self.turns = 0  # that it has had in an alternation, less its boosts
        self.following: OpenList | None = None  # in an alternation
        self._heap = Heap()

    def insert(self, key: float, tie: float, entry: int) -> None:
        self._heap.push(key, tie, entry)
        self.size += 1

    def insert_ranked(self, rank: int, key: int, tie: float, entry: int) -> None:
        """A small `rank`, such as a novelty, counts even before the key."""
        self.insert(rank * _RANK + key, tie, entry)

    def peek(self) -> int:
        return self._heap.values.data[0]

    def min_key(self) -> float:
        return self._heap.keys.data[0]

    def min_tie(self) -> float:
        return self._heap.ties.data[0]

    def remove_min(self) -> int:
        self.size -= 1
        return self._heap.pop()


class BucketOpenList(OpenList):
    """Equals leave first in, first out. An entry is 0 or more, and is inserted at most once.

    A bucket of equals is a linked list, so an entry takes one integer. The heap has the buckets that are not empty.
    """

    def __init__(self, preferred_only: bool = False) -> None:
        super().__init__(preferred_only)
        self._buckets: dict[object, int] = {}
        self._first, self._last = IntVector(), IntVector()  # for each bucket
        self._next = IntVector()  # for each entry

    def insert(self, key: float, tie: float, entry: int) -> None:
        while self._next.size <= entry:
            self._next.push(-1)
        bucket = self._bucket(key, tie)
        if self._first.data[bucket] < 0:
            self._first.data[bucket] = entry
            self._heap.push(key, tie, bucket)
        else:
            self._next.data[self._last.data[bucket]] = entry
        self._last.data[bucket] = entry
        self.size += 1

    def _bucket(self, key: float, tie: float) -> int:
        name: object = key  # most lists have no ties, and a number is cheaper to look up than a pair
        if tie != 0:
            name = key, tie
        bucket = self._buckets.get(name, -1)
        if bucket < 0:
            bucket = self._buckets[name] = self._first.size
            self._first.push(-1)
            self._last.push(-1)
        return bucket

    def peek(self) -> int:
        return self._first.data[self._heap.values.data[0]]

    def remove_min(self) -> int:
        bucket = self._heap.values.data[0]
        entry = self._first.data[bucket]
        self._first.data[bucket] = self._next.data[entry]
        if self._next.data[entry] < 0:
            self._heap.pop()
        self.size -= 1
        return entry


class OldestFirstOpenList(OpenList):
    """Among equals the lowest entry, which is the oldest state, comes first: free moves must not starve a state.

    An entry that beats all others waits at the `_front`: in A* it is usually the next, and then skips the heap.
    """

    def __init__(self, preferred_only: bool = False) -> None:
        super().__init__(preferred_only)
        self._front, self._front_key, self._front_tie = -1, 0.0, 0.0

    def insert(self, key: float, tie: float, entry: int) -> None:
        tie += entry * _AGE
        if self.size > 0 and not self._precedes_all(key, tie):
            self._heap.push(key, tie, entry)
        else:
            if self._front >= 0:
                self._heap.push(self._front_key, self._front_tie, self._front)
            self._front, self._front_key, self._front_tie = entry, key, tie
        self.size += 1

    def _precedes_all(self, key: float, tie: float) -> bool:
        if self._front >= 0:
            return key < self._front_key or (key == self._front_key and tie < self._front_tie)
        return key < self._heap.keys.data[0] or (key == self._heap.keys.data[0] and tie < self._heap.ties.data[0])

    def peek(self) -> int:
        return self._front if self._front >= 0 else self._heap.values.data[0]

    def min_key(self) -> float:
        return self._front_key if self._front >= 0 else self._heap.keys.data[0]

    def min_tie(self) -> float:
        return (self._front_tie if self._front >= 0 else self._heap.ties.data[0]) - self.peek() * _AGE

    def remove_min(self) -> int:
        self.size -= 1
        entry, self._front = self._front, -1
        return entry if entry >= 0 else self._heap.pop()


class EdgeOpenList(OpenList):
    """Moves that wait to be tried: by the least key, then first in, first out.

    The moves from one state share a key, so they make one entry. That is the place of a batch in `_batches`: the
    state, then the moves, then -1. Removing a move shifts the state into its place.
    """

    def __init__(self, preferred_only: bool = False) -> None:
        super().__init__(preferred_only)
        self._batches = IntVector()
        self.source = -1

    def insert_moves(self, key: float, state: int, moves: IntVector) -> None:
        if moves.size > 0:
            self.insert(key, self._batches.size, self._batches.size)
            self._batches.push(state)
            for place in range(moves.size):
                self._batches.push(moves.data[place])
            self._batches.push(-1)

    def remove_move(self) -> int:
        """The next move, which starts from the state `source`."""
        place = self._heap.values.data[0]
        self.source, move = self._batches.data[place], self._batches.data[place + 1]
        if self._batches.data[place + 2] < 0:
            self._heap.pop()
            self.size -= 1
        else:
            self._batches.data[place + 1] = self.source
            self._heap.values.data[0] = place + 1
        return move


class Alternation:
    """Open lists that take turns (Röger and Helmert, 2010). The search counts a list's `turns` as it uses them."""

    def __init__(self, queues: list[OpenList], boost: int) -> None:
        self._queues = queues
        self._head = queues[0]
        for queue, following in pairwise(queues):  # compiled code follows a link much faster than it reads a list
            queue.following = following
        self._boost = boost

    def select(self) -> OpenList:
        """The first of the lists with entries that have had the fewest turns. There must be one."""
        best = self._head
        queue = best.following
        while queue is not None:
            if queue.size > 0 and (queue.turns < best.turns or best.size == 0):
                best = queue
            queue = queue.following
        return best

    def boost_preferred(self) -> None:
        """Give extra turns to the lists of preferred moves (Richter and Helmert, 2009)."""
        for queue in self._queues:
            if queue.preferred_only:
                queue.turns -= self._boost
