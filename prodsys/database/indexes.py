"""Hash indexes over the rows of a table, by open addressing with linear probing.

A slot is the key's hash and its oldest row plus one, so that 0 is an empty slot. Unless the index is unique, its newest
row and its number of rows follow, and the rows of a key are a doubly linked list in `links`. A row that is taken out
keeps its own links, so a suspended loop can go on from it.

A large index has a *sieve* too, with a bit for each hash that it has had. That fits in the processor's cache, which the
slots do not, and so a key that is not there costs little.
"""

from __future__ import annotations

from prodsys import native
from prodsys.database.words import Words
from prodsys.native import Memory

OLDER = 0
NEWER = 1
_ONE = 1  # of 64 bits, once compiled
_FEWEST_SLOTS = 8
_MOST_UNSIEVED = 1 << 16


class Index:
    """`cells` is the table's: row r has its age at `r * stride`, and its columns after that."""

    def __init__(self, columns: Words, cells: Words, stride: int, is_unique: bool) -> None:
        self.columns = columns
        self.is_unique = is_unique
        self.following: Index | None = None  # of the same table
        self._cells = cells
        self._stride = stride
        self._slot_size = 2 if is_unique else 4
        self._key = self.columns.copy()
        self._link_storage = native.int_storage(0)
        self.links = native.ints(self._link_storage)
        self._linked = 0  # the rows that `links` has room for
        self._slot_storage = native.int_storage(0)
        self._slots = native.ints(self._slot_storage)
        self._mask = -1
        self.keys = 0
        self._sieve, self._sieve_mask, self._sifted = Words(), 0, 0
        self._resize(_FEWEST_SLOTS)

    def find(self, key: Memory, start: int) -> int:
        """The slot of a key; -1 if no row has it."""
        hashed = self._hash(key, start)
        if self._sieve_mask and not self._sieve.data[hashed >> 5 & self._sieve_mask] >> (hashed & 31) & 1:
            return -1
        slot = self._locate(key, start, hashed)
        return slot if self._slots[slot + 1] else -1

    def expect(self, key: Memory, start: int) -> None:
        """The key will be looked for soon."""
        native.prefetch(self._slots, (self._hash(key, start) & self._mask) * self._slot_size)

    def oldest(self, slot: int) -> int:
        return self._slots[slot + 1] - 1

    def newest(self, slot: int) -> int:
        return self._slots[slot + 1] - 1 if self.is_unique else self._slots[slot + 2]

    def count(self, slot: int) -> int:
        return 1 if self.is_unique else self._slots[slot + 3]

    def is_there(self, row: int, key: Memory, start: int) -> bool:
        """Whether a place has a row that is in the table, and has a key."""
        is_present = 0 <= row * self._stride < self._cells.size and self._cells.data[row * self._stride] > 0
        return is_present and self._has_key(row, key, start)

    def claim(self, key: Memory, start: int, row: int) -> int:
        """In a unique index, the row that has a key. If none has, that is now `row`, whose cells must follow."""
        hashed = self._hash(key, start)
        slot = self._locate(key, start, hashed)
        if self._slots[slot + 1]:
            return self._slots[slot + 1] - 1
        self._fill(slot, hashed, row)
        return row

    def add(self, row: int) -> None:
        """As the newest of its key."""
        hashed = slot = 0
        if self.columns.size:
            hashed = self._gather(row)
            slot = self._locate(self._key.data, 0, hashed)
        if self.is_unique:
            self._fill(slot, hashed, row)
            return
        if row >= self._linked:
            self._make_room(row)
        slots, links = self._slots, self.links
        links[2 * row + NEWER] = -1
        if slots[slot + 1]:
            newest = slots[slot + 2]
            links[2 * row + OLDER], links[2 * newest + NEWER], slots[slot + 2] = newest, row, row
            slots[slot + 3] += 1
        else:
            links[2 * row + OLDER], slots[slot + 2], slots[slot + 3] = -1, row, 1
            self._fill(slot, hashed, row)

    def remove(self, row: int) -> None:
        slot = self._locate(self._key.data, 0, self._gather(row)) if self.columns.size else 0
        slots, links = self._slots, self.links
        if self.is_unique or slots[slot + 3] == 1:
            self._vacate(slot >> 1 if self.is_unique else slot >> 2)
            return
        slots[slot + 3] -= 1
        older, newer = links[2 * row + OLDER], links[2 * row + NEWER]
        if older < 0:
            slots[slot + 1] = newer + 1
        else:
            links[2 * older + NEWER] = newer
        if newer < 0:
            slots[slot + 2] = older
        else:
            links[2 * newer + OLDER] = older

    def clear(self) -> None:
        """It shrinks, unless it was well used, so that clearing costs no more than filling did."""
        if self._mask > 8 * (self.keys + _FEWEST_SLOTS):
            self._resize(0)
        else:
            native.clear_ints(self._slots, (self._mask + 1) * self._slot_size)
            self.keys = 0

    def _hash(self, key: Memory, start: int) -> int:
        hashed = 0
        for place in range(start, start + self.columns.size):
            hashed = native.mixed(hashed, key[place] >> 1)
        return hashed >> 31

    def _gather(self, row: int) -> int:
        """Put a row's key in `_key`, and return its hash."""
        first = row * self._stride + 1
        for place in range(self.columns.size):
            self._key.data[place] = self._cells.data[first + self.columns.data[place]]
        return self._hash(self._key.data, 0)

    def _locate(self, key: Memory, start: int, hashed: int) -> int:
        """The slot that has the key, or the empty one that would."""
        slots = self._slots
        at = hashed & self._mask
        while True:
            slot = at * self._slot_size
            if not slots[slot + 1] or (slots[slot] == hashed and self._has_key(slots[slot + 1] - 1, key, start)):
                return slot
            at = (at + 1) & self._mask

    def _has_key(self, row: int, key: Memory, start: int) -> bool:
        cells, first = self._cells.data, row * self._stride + 1
        for place in range(self.columns.size):
            if (cells[first + self.columns.data[place]] ^ key[start + place]) >> 1:
                return False
        return True

    def _fill(self, slot: int, hashed: int, row: int) -> None:
        self._slots[slot], self._slots[slot + 1] = hashed, row + 1
        self.keys += 1
        if self._sieve_mask:
            self._sift(hashed)
        if 8 * self.keys > 5 * self._mask:
            self._resize(2 * self._mask + 2)
        elif self._sifted > self._mask:  # most of its bits are those of keys that have gone
            self._resize(self._mask + 1)

    def _sift(self, hashed: int) -> None:
        self._sieve.data[hashed >> 5 & self._sieve_mask] |= _ONE << (hashed & 31)
        self._sifted += 1

    def _vacate(self, hole: int) -> None:
        """Later slots of its run move back, so there are no tombstones (Knuth's Algorithm R)."""
        slots, size, mask = self._slots, self._slot_size, self._mask
        at = (hole + 1) & mask
        while slots[at * size + 1]:
            if (at - slots[at * size]) & mask >= (at - hole) & mask:
                native.copy_ints(slots, hole * size, slots, at * size, size)
                hole = at
            at = (at + 1) & mask
        slots[hole * size + 1] = 0
        self.keys -= 1

    def _resize(self, count: int) -> None:
        """With a count of 0, it starts again empty."""
        size, mask = self._slot_size, max(count, _FEWEST_SLOTS) - 1
        storage = native.int_storage((mask + 1) * size)
        slots = native.ints(storage)
        native.clear_ints(slots, (mask + 1) * size)
        keys = 0
        for old in range(self._mask + 1 if count else 0):
            if self._slots[old * size + 1]:
                at = self._slots[old * size] & mask
                while slots[at * size + 1]:
                    at = (at + 1) & mask
                for part in range(size):
                    slots[at * size + part] = self._slots[old * size + part]
                keys += 1
        self._slot_storage, self._slots, self._mask, self.keys = storage, slots, mask, keys
        self._sieve_mask = self._sifted = self._sieve.size = 0
        if mask >= _MOST_UNSIEVED:
            self._sieve.pad((mask + 1) >> 3)
            self._sieve_mask = self._sieve.size - 1
            for at in range(mask + 1):
                if slots[at * size + 1]:
                    self._sift(slots[at * size])

    def _make_room(self, row: int) -> None:
        rows = max(2 * self._linked, row + 8, self._cells.size // self._stride)
        storage = native.int_storage(2 * rows)
        links = native.ints(storage)
        native.copy_ints(links, 0, self.links, 0, 2 * self._linked)
        self._link_storage, self.links, self._linked = storage, links, rows
