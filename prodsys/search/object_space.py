"""Numbers the states and moves of a space that is made of Python objects."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from math import inf
from typing import Any, Generic, TypeVar

from prodsys.errors import InputError, RunError
from prodsys.search.space import Heuristic, Space

State = TypeVar("State", bound=Hashable)


class ObjectSpace(Space, Generic[State]):
    """A move is an action, its cost, and something from which `result` makes the next state."""

    def __init__(self, start: State) -> None:
        super().__init__()
        self.states = [start]
        self.edges: list[tuple[Any, float, Any]] = []
        self._numbers = {start: 0}
        self._edges_before = [0]  # for each state, how many moves there were when it was found

    def offer(self, edges: Iterable[tuple[Any, float, Any]]) -> None:
        """Make these the `moves`."""
        if len(self.states) == 1:  # a search that starts over would pile up the start's moves
            self.edges.clear()
        first = len(self.edges)
        self.edges += edges
        self.moves.size = 0
        for move in range(first, len(self.edges)):
            self.moves.push(move)

    def result(self, state: State, outcome: Any) -> State:
        found: State = outcome
        return found

    def successor(self, state: int, move: int) -> int:
        found = self.result(self.states[state], self.edges[move][2])
        number = self._numbers.setdefault(found, len(self.states))
        if number == len(self.states):
            self.states.append(found)
            self._edges_before.append(len(self.edges))
        return number

    def forget_from(self, state: int) -> None:
        if state < len(self.states):
            for forgotten in self.states[state:]:
                del self._numbers[forgotten]
            del self.edges[self._edges_before[state] :], self.states[state:], self._edges_before[state:]

    def cost(self, move: int) -> float:
        return self.edges[move][1]


class FunctionHeuristic(Heuristic):
    """A Python function of the state, raised to `least`; times -1, a value to raise."""

    def __init__(
        self, space: ObjectSpace[Any], function: Callable[[Any], float], sign: int = 1, least: float = -inf
    ) -> None:
        if not callable(function):
            raise InputError(f"a {'heuristic' if sign > 0 else 'value'} is a function of the state, not {function!r}")
        self._space = space
        self._function = function
        self._sign = sign
        self._least = least

    def estimate(self, state: int) -> float:
        value = self._function(self._space.states[state])
        if not hasattr(value, "__float__") or not -inf < self._sign * value <= inf:
            raise RunError(
                f"the {'heuristic' if self._sign > 0 else 'value'} of {self._space.states[state]!r} is {value!r}"
            )
        return max(self._sign * float(value), self._least)
