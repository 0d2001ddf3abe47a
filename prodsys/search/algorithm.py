"""What every search has: one way to be stepped, the tree of states found, the counters, and a trace."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from math import inf

from prodsys.containers import BatchedMeter, IntVector
from prodsys.search.space import Heuristic, Space

# Called with what happens, a state, the move into it or -1, and some figures by name.
Trace = Callable[[str, int, int, dict[str, float]], object]

_STATE_WORK = 20


class Status(Enum):
    IN_PROGRESS = auto()
    SOLVED = auto()
    EXHAUSTED = auto()  # there is no path, or none below the search's bound
    GAVE_UP = auto()  # which proves nothing


class Search:
    """A subclass defines `step`, and ends the search there with `succeed`, `exhaust` or `give_up`. Callers `run` it.

    The counters stay readable if a limit stops `run`. `pruned` states are those that the heuristic proves hopeless;
    `dead_ends` also counts those with no move.
    """

    def __init__(self, space: Space, heuristic: Heuristic, meter: BatchedMeter) -> None:
        self.space = space
        self.heuristic = heuristic
        self.meter = meter
        self.trace: Trace | None = None
        self.parents = IntVector()
        self.arrivals = IntVector()
        self.states = self.expanded = self.generated = self.dead_ends = self.pruned = self.reopened = 0
        self.peak_open = self.peak_closed = 0
        self.frontier = inf  # the least estimate so far, or the bound that the search has come to
        self.current = 0  # the state that a best-first search has come to
        self.status = Status.IN_PROGRESS
        self.solution: list[int] | None = None  # the moves to a goal
        self.failure = ""  # why it gave up
        self._is_initialized = False

    def run(self, steps: int = -1) -> Status:
        """Go on for this many steps, or else to the end. Searches take turns by calling it again and again."""
        if not self._is_initialized:
            self._is_initialized = True
            self.initialize()
        in_progress = Status.IN_PROGRESS
        while steps != 0 and self.status is in_progress:
            self.step()
            steps -= 1
        return self.status

    def initialize(self) -> None:
        """Called before the first step, when the `trace` is set and a limit may be met."""
        self.enter(0, -1, -1)

    def step(self) -> None:
        """Do a small piece of the search, such as one expansion."""
        raise NotImplementedError

    def succeed(self, moves: list[int]) -> None:
        self.status, self.solution = Status.SOLVED, moves

    def exhaust(self) -> None:
        self.status = Status.EXHAUSTED

    def give_up(self, reason: str) -> None:
        self.status, self.failure = Status.GAVE_UP, reason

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
        if estimate == inf:
            self.pruned += 1
            self.dead_ends += 1
            self.note("dead end", state, {})
        return estimate

    def expand(self, state: int) -> IntVector:
        """The state's moves, until the next call."""
        self.space.expand(state)
        self.expanded += 1
        self.dead_ends += self.space.moves.size == 0
        self.meter.spend(_STATE_WORK)
        return self.space.moves

    def successor(self, state: int, move: int) -> int:
        self.generated += 1
        self.meter.spend(_STATE_WORK)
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
