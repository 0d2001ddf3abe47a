"""Hill climbing, with the textbook's ways out of being stuck. Uphill means a lower estimate."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from random import Random

from prodsys.containers import Pacer
from prodsys.errors import counted
from prodsys.search.base import Search
from prodsys.search.options import Settings
from prodsys.search.space import Heuristic, Space

_PLACES = {
    "local maximum": "a local maximum: every move is worse",
    "plateau": "a plateau: the best moves change nothing",
    "ridge": "a ridge: no single move helps, but two do",
    "dead end": "a dead end: no move leads on",
}


class HillClimbing(Search):
    """Moves uphill by the first heuristic that sees a way up. Where none does, it tries in turn a sideways move,
    going back to an earlier state, a random jump, and a restart; each as often as the settings allow.

    `best` is the path to the best state seen, and `stuck` the kind of place where the climb to it ended.
    """

    def __init__(self, space: Space, heuristics: Sequence[Heuristic], pacer: Pacer, settings: Settings) -> None:
        super().__init__(space, heuristics[0], pacer)
        self._heuristics = heuristics
        self._settings = settings
        self._random = Random(settings.seed)
        self._estimates: list[dict[int, float]] = [{} for _ in heuristics]
        self._path: list[tuple[int, int]] = []  # each move, and the state after it
        self._visited: set[int] = set()
        self.best: list[tuple[int, int]] = []
        self.stuck = ""

    def run(self) -> list[int] | None:
        self.enter(0, -1, -1)
        for attempt in range(self._settings.restarts + 1):
            self._path, self._visited = [(-1, 0)], {0}
            if attempt:
                self._wander(self._random.randint(1, 10 * attempt), "restart at")
            if self._climb():
                return _without_loops(self._path)
        self.failure = f"stuck on {_PLACES[self.stuck]} (estimate {self.frontier:g})"
        if self._settings.restarts:
            self.failure += f", which was the best of {counted(self._settings.restarts + 1, 'climb')}"
        return None

    def _climb(self) -> bool:
        sideways, backtracks, jumps = 0, self._settings.backtracks, self._settings.jumps
        while not self.space.is_goal(state := self._path[-1][1]):
            self.count_lists(1, len(self._visited))
            neighbours = self.neighbours(state)
            fresh = [(move, found) for move, found in neighbours if found not in self._visited]
            if uphill := self._uphill(state, fresh):
                self._take(uphill, "climb to")
                sideways = 0
                continue
            level = [step for step in fresh if self._value(step[1]) == self._value(state) < inf]
            self._note_if_best(state, neighbours)
            if level and sideways < self._settings.sideways:
                self._take(self._random.choice(level), "step sideways to")
                sideways += 1
            elif backtracks and len(self._path) > 1:
                backtracks -= 1
                self._path.pop()
                self.note("backtrack to", self._path[-1][1], {"h": self._value(self._path[-1][1])})
            elif jumps and neighbours:
                jumps, sideways = jumps - 1, 0
                self._wander(self._random.randint(2, 2 + 2 * (self._settings.jumps - jumps)), "jump to")
            else:
                return False
        self.note("goal", state, {})
        return True

    def _uphill(self, state: int, steps: list[tuple[int, int]]) -> tuple[int, int] | None:
        for step in steps:
            if self.space.is_goal(step[1]):
                return step
        for which in range(len(self._heuristics)):
            best, height = None, self._value(state, which)
            for step in steps:
                if self._value(step[1], which) < height:
                    best, height = step, self._value(step[1], which)
                    if not self._settings.steepest:
                        break
            if best:
                return best
        return None

    def _note_if_best(self, state: int, neighbours: list[tuple[int, int]]) -> None:
        height = self._value(state)
        if height < self.frontier or not self.stuck:
            self.frontier, self.best = height, self._path[:]
            self.stuck = self._terrain(height, [found for _, found in neighbours if found != state])
            self.note(f"stuck on a {self.stuck} at", state, {"h": height})

    def _terrain(self, height: float, neighbours: list[int]) -> str:
        if not neighbours or height == inf:
            return "dead end"
        if any(self._value(beyond) < height for found in neighbours for _, beyond in self.neighbours(found)):
            return "ridge"
        return "plateau" if any(self._value(found) == height for found in neighbours) else "local maximum"

    def _wander(self, length: int, what: str) -> None:
        for _ in range(length):
            state = self._path[-1][1]
            steps = [] if self.space.is_goal(state) else self.neighbours(state)
            if not steps:
                break
            self._path.append(self._random.choice(steps))
        self._visited = {self._path[-1][1]}
        self._report(what)

    def _take(self, step: tuple[int, int], what: str) -> None:
        self._path.append(step)
        self._visited.add(step[1])
        self._report(what)

    def _report(self, what: str) -> None:
        move, state = self._path[-1]
        if self.trace:
            self.trace(what, state, move, {"h": self._value(state)})

    def _value(self, state: int, which: int = 0) -> float:
        known = self._estimates[which]
        if state not in known:
            known[state] = self._heuristics[which].estimate(state) if which else self.estimate(state)
        return known[state]

    def best_moves(self) -> list[int]:
        return _without_loops(self.best)


def _without_loops(path: list[tuple[int, int]]) -> list[int]:
    arrivals: dict[int, int] = {}
    for move, state in path:
        if state in arrivals:
            while next(reversed(arrivals)) != state:
                arrivals.popitem()
        else:
            arrivals[state] = move
    return list(arrivals.values())[1:]
