"""Hill climbing, with the textbook's ways out of being stuck. Uphill means a lower estimate."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from random import Random
from typing import Literal

from prodsys.containers import BatchedMeter
from prodsys.search.algorithm import Search
from prodsys.search.options import SearchSettings
from prodsys.search.space import Heuristic, Space
from prodsys.text import counted

Terrain = Literal["local maximum", "plateau", "ridge", "dead end"]
_PLACES = {
    "local maximum": "a local maximum: every move is worse",
    "plateau": "a plateau: the best moves change nothing",
    "ridge": "a ridge: no single move helps, but two do",
    "dead end": "a dead end: no move leads on",
}


class Trail:
    """A state with the way to it. Trails share their beginnings, so keeping the best one costs nothing."""

    __slots__ = ("before", "move", "state")

    def __init__(self, state: int, move: int = -1, before: Trail | None = None) -> None:
        self.state = state
        self.move = move
        self.before = before

    def moves(self) -> list[int]:
        """Without the loops that wandering made."""
        first_arrivals: dict[int, Trail] = {}
        trail: Trail | None = self
        while trail:
            first_arrivals[trail.state], trail = trail, trail.before
        moves, trail = [], first_arrivals[self.state]
        while trail.before:
            moves.append(trail.move)
            trail = first_arrivals[trail.before.state]
        return moves[::-1]


class HillClimbing(Search):
    """Moves uphill by the first heuristic that sees a way up. Where none does, it tries in turn a sideways move,
    going back to an earlier state, a random jump, and a restart; each as often as the settings allow.

    `best` leads to the best state of any climb, by the first heuristic, and `stuck` is what kind of place that is.
    """

    def __init__(
        self, space: Space, heuristics: Sequence[Heuristic], meter: BatchedMeter, settings: SearchSettings
    ) -> None:
        super().__init__(space, heuristics[0], meter)
        self._heuristics = heuristics
        self._settings = settings
        self._random = Random(settings.seed)
        self._estimates: list[dict[int, float]] = [{} for _ in heuristics]
        self._here = self.best = Trail(0)
        self._visited: set[int] = set()
        self.stuck: Terrain | Literal[""] = ""
        self._climbs = 0

    def initialize(self) -> None:
        super().initialize()
        self.frontier = self._value(0)

    def step(self) -> None:
        """Make one climb."""
        self._here, self._visited = Trail(0), {0}
        if self._climbs:
            self._wander(self._random.randint(1, 10 * self._climbs), "restart at")
        self._climbs += 1
        if self._climb():
            self.succeed(self._here.moves())
        elif self._climbs > self._settings.restarts:
            self._diagnose()
            among = f", which was the best of {counted(self._climbs, 'climb')}" if self._climbs > 1 else ""
            self.give_up(f"stuck on {_PLACES[self.stuck]} (estimate {self.frontier:g}){among}")

    def _climb(self) -> bool:
        sideways, backtracks, jumps = 0, self._settings.backtracks, self._settings.jumps
        while not self.space.is_goal(state := self._here.state):
            if self._value(state) < self.frontier:
                self.frontier, self.best, self.stuck = self._value(state), self._here, ""
            self.count_lists(1, len(self._visited))
            neighbours = self.neighbours(state)
            fresh = [(move, found) for move, found in neighbours if found not in self._visited]
            if uphill := self._uphill(state, fresh):
                self._take(uphill, "climb to")
                sideways = 0
                continue
            level = [step for step in fresh if self._value(step[1]) == self._value(state) < inf]
            if state == self.best.state:
                self._diagnose()
            if level and sideways < self._settings.sideways:
                self._take(self._random.choice(level), "step sideways to")
                sideways += 1
            elif backtracks and self._here.before:
                backtracks -= 1
                self._here = self._here.before
                self._report("backtrack to")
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
                if self._value(step[1], which) < height and self._value(step[1]) < inf:
                    best, height = step, self._value(step[1], which)
                    if not self._settings.steepest:
                        break
            if best:
                return best
        return None

    def _diagnose(self) -> None:
        if not self.stuck:
            state = self.best.state
            self.stuck = self._terrain(self.frontier, [found for _, found in self.neighbours(state) if found != state])
            self.note(f"stuck on a {self.stuck} at", state, {"h": self.frontier})

    def _terrain(self, height: float, neighbours: list[int]) -> Terrain:
        if not neighbours or height == inf:
            return "dead end"
        if any(self._value(beyond) < height for found in neighbours for _, beyond in self.neighbours(found)):
            return "ridge"
        return "plateau" if any(self._value(found) == height for found in neighbours) else "local maximum"

    def _wander(self, length: int, what: str) -> None:
        for _ in range(length):
            state = self._here.state
            steps = [] if self.space.is_goal(state) else self.neighbours(state)
            if not steps:
                break
            self._go(self._random.choice(steps))
        self._visited = {self._here.state}
        self._report(what)

    def _take(self, step: tuple[int, int], what: str) -> None:
        self._go(step)
        self._visited.add(step[1])
        self._report(what)

    def _go(self, step: tuple[int, int]) -> None:
        self._here = Trail(step[1], step[0], self._here)

    def _report(self, what: str) -> None:
        move, state = self._here.move, self._here.state
        if self.trace:
            self.trace(what, state, move, {"h": self._value(state)})

    def _value(self, state: int, which: int = 0) -> float:
        known = self._estimates[which]
        if state not in known:
            known[state] = self._heuristics[which].estimate(state) if which else self.estimate(state)
        return known[state]
