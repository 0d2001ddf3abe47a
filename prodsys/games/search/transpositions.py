"""The transposition table. It starts small, and grows up to a size.

An entry is 32 bytes: the key, the value, and as integers the check, the tempo, the move, and the depth above
four bits of flags. Depths start at 1, so 0 marks a free entry. A key has two entries to choose from: the first
keeps the deeper search, and the second the later.
"""

from __future__ import annotations

from array import array
from typing import Any

ENTRY_BYTES = 32
_CACHE_LINE = 64


class TranspositionTable:
    def __init__(self, most: int) -> None:
        self._most = most
        self.value = 0.0  # these are of the entry that was found last
        self.tempo = self.move = self.depth = self.flags = 0
        self._allocate(1024)

    def _allocate(self, size: int) -> int:
        block = array("B", [0]) * (ENTRY_BYTES * size + _CACHE_LINE)
        start = -block.buffer_info()[0] % _CACHE_LINE  # so that a key's two entries are fetched together
        memory: Any = memoryview(block)[start : start + ENTRY_BYTES * size]
        self._words = memory.cast("Q")
        self._floats = memory.cast("d")
        self._ints = memory.cast("i")
        self._mask = size - 2
        self.count = 0
        return 0

    def find(self, key: int, check: int) -> bool:
        first = key & self._mask
        for entry in range(first, first + 2):
            if self._words[4 * entry] == key and self._ints[8 * entry + 4] == check and self._ints[8 * entry + 7]:
                self.value = self._floats[4 * entry + 1]
                self.tempo = self._ints[8 * entry + 5]
                self.move = self._ints[8 * entry + 6]
                self.depth = self._ints[8 * entry + 7] >> 4
                self.flags = self._ints[8 * entry + 7] & 15
                return True
        return False

    def store(self, key: int, check: int, value: float, tempo: int, move: int, depth: int, flags: int) -> int:
        if 12 * self.count > len(self._words) and len(self._words) <= self._most:  # a third full, with room for 4 times
            self._grow()
        entry = self._place_for(key, check, depth)
        self._words[4 * entry] = key
        self._floats[4 * entry + 1] = value
        self._ints[8 * entry + 4] = check
        self._ints[8 * entry + 5] = tempo
        self._ints[8 * entry + 6] = move
        self._ints[8 * entry + 7] = depth << 4 | flags
        return 0

    def _place_for(self, key: int, check: int, depth: int) -> int:
        entry = key & self._mask
        if self._words[4 * entry] == key and self._ints[8 * entry + 4] == check and self._ints[8 * entry + 7]:
            return entry
        if self._words[4 * entry + 4] == key and self._ints[8 * entry + 12] == check and self._ints[8 * entry + 15]:
            return entry + 1
        self.count += self._ints[8 * entry + 15] == 0
        if depth < self._ints[8 * entry + 7] >> 4:
            return entry + 1
        for word in range(4):
            self._words[4 * entry + 4 + word] = self._words[4 * entry + word]
        return entry

    def _grow(self) -> int:
        old = self._words
        numbers = self._ints
        self._allocate(len(old))
        for entry in range(len(old) // 4):
            if numbers[8 * entry + 7]:
                place = self._place_for(old[4 * entry], numbers[8 * entry + 4], numbers[8 * entry + 7] >> 4)
                for word in range(4):
                    self._words[4 * place + word] = old[4 * entry + word]
        return 0
