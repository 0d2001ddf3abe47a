"""What the compiled searches need of a problem, and a registry that numbers packed states."""

from __future__ import annotations

from array import array

from prodsys.containers import IntVector, grow, ints

_WORD = 0xFFFFFFFF
_MIXER = 0x2C1B3C6D


class Space:
    """States are numbered from 0, the start, in the order in which `successor` first gives them.

    This one has the start alone. Subclasses, compiled or not, override every method.
    """

    def __init__(self) -> None:
        self.moves = IntVector()

    def expand(self, state: int) -> None:
        """Fill `moves` with those that apply in the state."""
        self.moves.size = 0

    def successor(self, state: int, move: int) -> int:
        return state

    def forget_from(self, state: int) -> None:
        """Drop this state and all later ones, whose numbers will be given out again."""

    def cost(self, move: int) -> float:
        return 1.0

    def is_goal(self, state: int) -> bool:
        return False


class Heuristic:
    """This one is blind."""

    def estimate(self, state: int) -> float:
        """The cost that remains; infinite only where no goal can be reached."""
        return 0.0

    def arrive(self, parent: int) -> None:
        """The next state to be estimated comes from this one. Few heuristics care."""

    def prefers(self, move: int) -> bool:
        """Whether a move looks useful in the state that was estimated last."""
        return False


class Registry:
    """Numbers states of `width` 32-bit words. They lie end to end in `words`, under an open hash table."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.count = 0
        self.scratch = array("I", [0]) * width
        self._storage = array("I", [0]) * width
        self.words = self._storage
        self._hashes = IntVector()
        self._slots = ints(64, -1)

    def copy_to_scratch(self, state: int) -> None:
        for word in range(self.width):
            self.scratch[word] = self.words[state * self.width + word]

    def register_scratch(self) -> int:
        """The number of the state in `scratch`, which is new if it equals `count` before the call."""
        mixed = 0
        for word in range(self.width):
            mixed = (mixed ^ self.scratch[word]) * _MIXER
            mixed = (mixed ^ (mixed >> 29)) & _WORD
        code = (mixed * _MIXER >> 16) & (_WORD >> 1)
        mask = len(self._slots) - 1
        slot = code & mask
        while self._slots[slot] >= 0:
            state = self._slots[slot]
            if self._hashes.data[state] == code and self._equals_scratch(state):
                return state
            slot = (slot + 1) & mask
        self._slots[slot] = self.count
        self._append_scratch(code)
        return self.count - 1

    def forget_from(self, state: int) -> None:
        """The newest state is the last of its run of slots, so emptying its slot breaks no other's."""
        mask = len(self._slots) - 1
        while self.count > state:
            self.count -= 1
            slot = self._hashes.pop() & mask
            while self._slots[slot] != self.count:
                slot = (slot + 1) & mask
            self._slots[slot] = -1

    def _equals_scratch(self, state: int) -> bool:
        word = 0
        while word < self.width and self.words[state * self.width + word] == self.scratch[word]:
            word += 1
        return word == self.width

    def _append_scratch(self, code: int) -> None:
        start = self.count * self.width
        while start + self.width > len(self.words):
            self.words = array("I")
            grow(self._storage)
            self.words = self._storage
        for word in range(self.width):
            self.words[start + word] = self.scratch[word]
        self._hashes.push(code)
        self.count += 1
        if 3 * self.count > 2 * len(self._slots):
            self._rehash()

    def _rehash(self) -> None:
        self._slots = ints(2 * len(self._slots), -1)
        mask = len(self._slots) - 1
        for state in range(self.count):
            slot = self._hashes.data[state] & mask
            while self._slots[slot] >= 0:
                slot = (slot + 1) & mask
            self._slots[slot] = state
