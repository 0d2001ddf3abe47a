"""The novelty of a state among those of its class (Lipovetzky and Geffner, 2012 and 2017).

It is 1 if the state has an atom that no earlier one of the class had, 2 if it has such a pair of atoms, and
else 3. A class is a row of the atoms that it has seen, then for each atom the place in `_pool` of a row of the
atoms that were seen with it. A row is a bit set, so a test takes a word at a time.
"""

from __future__ import annotations

from array import array

from prodsys.containers import BatchedMeter, IntVector, grow
from prodsys.planning.ground_space import GroundSpace

_MOST_WORDS = 3_000_000  # past this, all is forgotten, which only makes states look new again
_MOST_WORDS_FOR_PAIRS = 60_000  # in the rows of one state


class Novelty:
    def __init__(self, space: GroundSpace, meter: BatchedMeter) -> None:
        self._space = space
        self._meter = meter
        self._width = self._space.atom_words
        self._has_pairs = len(space.task.initial) * self._width < _MOST_WORDS_FOR_PAIRS
        self._classes: dict[int, int] = {}
        self._storage = array("I", [0])
        self._pool = self._storage
        self._used = 1
        self._atoms = IntVector()
        self._fresh = IntVector()

    def of_scratch(self, kind: int, sibling: int) -> int:
        """Judge the space's scratch, and remember it. `sibling` is a state that was judged in this class, or -1."""
        if self._used > _MOST_WORDS:
            self._classes.clear()
            self._used = 1
        if kind not in self._classes:
            self._classes[kind] = self._allot(self._width * (33 if self._has_pairs else 1))
            sibling = -1
        first = self._classes[kind]
        novelty = 1 if self._absorb(first) else 3
        if not self._has_pairs:
            return novelty
        self._space.list_scratch_atoms(sibling, self._fresh)
        for place in range(self._fresh.size):
            if self._absorb(self._row(first, self._fresh.data[place])):
                novelty = min(novelty, 2)
        self._meter.spend(20 + self._width * (2 + self._fresh.size // 2))
        if novelty < 3 and sibling >= 0:
            self._mirror(first)
        return novelty

    def _mirror(self, first: int) -> None:
        """Put the fresh atoms in the rows of the others."""
        self._space.list_scratch_atoms(-1, self._atoms)
        for place in range(self._atoms.size):
            row = self._row(first, self._atoms.data[place])
            for entry in range(self._fresh.size):
                atom = self._fresh.data[entry]
                self._pool[row + (atom >> 5)] |= 1 << (atom & 31)
        self._meter.spend(self._atoms.size * (2 + self._fresh.size))

    def _row(self, first: int, atom: int) -> int:
        if self._pool[first + self._width + atom] == 0:
            row = self._allot(self._width)
            self._pool[first + self._width + atom] = row
        return self._pool[first + self._width + atom]

    def _absorb(self, row: int) -> bool:
        """Add the scratch state's atoms to a row, and say whether any was new there."""
        space = self._space
        news = 0
        for word in range(self._width):
            news |= space.scratch_atoms[word] & ~self._pool[row + word]
            self._pool[row + word] |= space.scratch_atoms[word]
        return news != 0

    def _allot(self, words: int) -> int:
        while self._used + words > len(self._pool):
            self._pool = array("I")
            grow(self._storage)
            self._pool = self._storage
        for word in range(self._used, self._used + words):
            self._pool[word] = 0
        self._meter.spend(words // 2)
        self._used += words
        return self._used - words
