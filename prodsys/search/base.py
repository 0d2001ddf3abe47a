"""What every search has: the tree of states found, the counters, and a trace."""

from __future__ import annotations

from collections.abc import Callable

from prodsys.containers import IntVector, Pacer
from prodsys.search.space import Heuristic, Space

# Called with what happens, a state, the move into it or -1, and some figures by name.
Trace = Callable[[str, int, int, dict[str, float]], object]

_INFINITY = float("inf")
_STATE_WORK = 20


class Search:
    """The counters stay readable if a limit stops `run`.

    `pruned` states are those that the heuristic proves hopeless; `dead_ends` also counts those with no move.
    `failure` says why a search that proves nothing has stopped, and stays empty when all was searched.
    """

    def __init__(self, space: Space, heuristic: Heuristic, pacer: Pacer) -> None:
        self.space = space
        self.heuristic = heuristic
        self.pacer = pacer
        self.trace: Trace | None = None
        self.parents = IntVector()
        self.arrivals = IntVector()
        self.states = self.expanded = self.generated = self.dead_ends = self.pruned = self.reopened = 0
        self.peak_open = self.peak_closed = 0
        self.frontier = _INFINITY  # the least estimate so far, or the bound that the search has come to
        self.failure = ""

    def run(self) -> list[int] | None:
        """The moves to a goal, or None. This one tries the start alone."""
        return [] if self.space.is_goal(0) else None

    def path_to(self, state: int) -> list[int]:
        moves = []
        while state != 0:
            moves.append(self.arrivals.data[state])
            state = self.parents.data[state]
        moves.reverse()
        return moves

    def enter(self, state: int, parent: int, move: int) -> bool:
        """Put a state in the tree, and say whether it is new."""
        if state < self.parents.size:
            return False
        self.parents.push(parent)
        self.arrivals.push(move)
        self.states += 1
        return True

    def forget_from(self, state: int) -> None:
        self.parents.size = self.arrivals.size = min(state, self.parents.size)
        self.space.forget_from(state)

    def estimate(self, state: int) -> float:
        self.heuristic.arrive(self.parents.data[state] if state < self.parents.size else -1)
        estimate = self.heuristic.estimate(state)
        if estimate == _INFINITY:
            self.pruned += 1
            self.dead_ends += 1
            self.note("dead end", state, {})
        return estimate

    def expand(self, state: int) -> IntVector:
        """The state's moves, until the next call."""
        self.space.expand(state)
        self.expanded += 1
        self.dead_ends += self.space.moves.size == 0
        self.pacer.spend(_STATE_WORK)
        return self.space.moves

    def successor(self, state: int, move: int) -> int:
        self.generated += 1
        self.pacer.spend(_STATE_WORK)
        return self.space.successor(state, move)

    def neighbours(self, state: int) -> list[tuple[int, int]]:
        """Each move with its successor, which is entered in the tree."""
        found = []
        for move in self.expand(state).to_array():
            found.append((move, self.successor(state, move)))
            self.enter(found[len(found) - 1][1], state, move)
        return found

    def count_lists(self, open_size: int, closed_size: int) -> None:
        self.peak_open = max(self.peak_open, open_size)
        self.peak_closed = max(self.peak_closed, closed_size)

    def note(self, what: str, state: int, figures: dict[str, float]) -> None:
        if self.trace is not None:
            self.trace(what, state, self.arrivals.data[state] if state < self.arrivals.size else -1, figures)
