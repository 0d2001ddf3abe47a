"""Generate-and-test: make up a whole candidate blindly, and only then ask whether it is a solution."""

from __future__ import annotations

from random import Random

from prodsys.containers import BatchedMeter
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic, Space
from prodsys.text import counted


class GenerateAndTestSearch(Search):
    """A candidate is a random path without repeats. Nothing is learnt from one for the next, but the lengths grow."""

    def __init__(self, space: Space, heuristic: Heuristic, meter: BatchedMeter, tries: int, seed: int) -> None:
        super().__init__(space, heuristic, meter)
        self._tries = tries
        self._random = Random(seed)
        self._tried = 0

    def step(self) -> None:
        """Try one candidate."""
        self.forget_from(1)
        state = self._generate(self._random.randint(0, round(self._tried**0.5)))
        self._tried += 1
        passes = self.space.is_goal(state)
        self.note("goal" if passes else "reject", state, {"candidate": self._tried, "length": state})
        self.count_lists(1, state)
        self.meter.spend(100)
        if passes:
            self.succeed(self.path_to(state))
        elif self._tried >= self._tries:
            self.give_up(f"none of {counted(self._tries, 'random candidate')} reached the goal")

    def _generate(self, length: int) -> int:
        """The path's last state. Only the path is remembered, so that is also its length."""
        state = 0
        while state < length:
            moves = list(self.expand(state).to_array())
            self._random.shuffle(moves)
            if not any(self.enter(self.successor(state, move), state, move) for move in moves):
                break
            state += 1
        return state
