"""Tabling: each subgoal is solved once, and those that depend on each other are solved again until nothing changes.

This is linear tabling (Zhou, Sato and Shen, 2008). Work that needs a subgoal is a generator that yields the call, so
depth takes no Python stack.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any, TypeAlias, TypeVar

from prodsys.language.values import Row
from prodsys.matching.backward.doubts import Answers

Result = TypeVar("Result")
Call: TypeAlias = tuple[str, Row]  # a relation, and a value or `OPEN` for each field
Work: TypeAlias = Generator[Call, Answers, Result]
_INDEPENDENT = 1 << 62
_SPARE_ROUNDS = 10


class TabledCall:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.answers = Answers(in_place=False)
        self.is_complete = self.has_changed = False
        self.is_due = True
        self.place = 0  # in the order of their starts
        self.low = _INDEPENDENT  # the first place among the unfinished subgoals that it has read


class Tables:
    """They hold while the database does not change. `attempt` goes through a subgoal's derivations once."""

    def __init__(self, attempt: Callable[[TabledCall], Work[None]]) -> None:
        self._attempt = attempt
        self._subgoals: dict[Call, TabledCall] = {}
        self._stack: list[tuple[TabledCall, Work[Any]]] = []
        self._unfinished: list[TabledCall] = []
        self._started = 0

    @property
    def depth(self) -> int:
        return len(self._stack)

    def run(self, work: Work[Result]) -> Result:
        stack = self._stack
        stack.append((TabledCall(("", ())), work))
        reply: Any = None
        while True:
            caller, current = stack[-1]
            try:
                call = current.send(reply)
            except StopIteration as stop:
                callee, _ = stack.pop()
                if not stack:
                    result: Result = stop.value
                    return result
                caller = stack[-1][0]
            else:
                callee = self._subgoals.get(call) or self._subgoals.setdefault(call, TabledCall(call))
                if callee.is_due:
                    stack.append((callee, self._solve(callee)))
                    reply = None
                    continue
            if not callee.is_complete:
                caller.low = min(caller.low, callee.low, callee.place)
            reply = callee.answers

    def _solve(self, subgoal: TabledCall) -> Work[None]:
        self._started += 1
        subgoal.place, subgoal.is_due = self._started, False
        mark, rounds = len(self._unfinished), 0
        while True:
            subgoal.low, subgoal.has_changed = _INDEPENDENT, False
            yield from self._attempt(subgoal)
            self._unfinished.append(subgoal)
            if subgoal.low < subgoal.place:
                return
            members, self._unfinished[mark:] = self._unfinished[mark:], []
            rounds += 1
            # Only aggregates that improve for ever take more rounds, and forward chaining reports those.
            is_endless = rounds > _SPARE_ROUNDS + 4 * sum(len(each.answers.entries) for each in members)
            is_over = subgoal.low == _INDEPENDENT or is_endless or not any(each.has_changed for each in members)
            for each in members:
                each.is_complete, each.is_due = is_over, not is_over and each is not subgoal
            if is_over:
                return
