"""Goal-stack planning, as in STRIPS (Fikes and Nilsson, 1971), with backtracking over its choices.

The top of the stack decides what happens. A compound goal pushes its unsatisfied parts, and stays to be
checked again. A single goal is replaced by an operator and that operator's preconditions. An operator is
applied to the database.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import inf
from typing import Literal, NamedTuple

from prodsys.language.printing import Printer
from prodsys.planning.classical.achievers import Achievers
from prodsys.planning.classical.goal_ordering import GoalOrder
from prodsys.planning.options import Event
from prodsys.planning.spaces.problems import GroundProblem
from prodsys.search.algorithm import Search
from prodsys.text import counted

MAX_MOVES = 200_000
_EMPTY = -1

_Kind = Literal["all", "one", "apply"]


class _Entry(NamedTuple):
    """One cell of a stack. Equal stacks are one cell, so they are cheap to keep and to compare."""

    kind: _Kind
    goals: tuple[int, ...]  # for an operator, the goal that it is there for
    action: int
    below: int


class _Situation(NamedTuple):
    state: int
    stack: int
    plan: tuple[int, object] | None  # the last operator, and the plan before it
    what: str  # the move that led here


class GoalStack(Search):
    def __init__(self, problem: GroundProblem, trace: Callable[[Event], object] | None) -> None:
        super().__init__(problem.space, problem.heuristic("ff", by_cost=False), problem.meter)
        self._problem = problem
        self._report = trace
        self._achievers = Achievers(problem, "goal-stack")
        self._order = GoalOrder(self._achievers, problem.meter)
        self._entries: list[_Entry] = []
        self._numbers: dict[_Entry, int] = {}
        self._estimates: dict[int, float] = {}
        first = _Situation(0, self._push("all", tuple(problem.task.goal), -1, _EMPTY), None, "start")
        self._choices: list[Iterator[_Situation]] = [iter([first])]
        self._seen: set[tuple[int, int]] = set()
        self._backtracked = False

    def step(self) -> None:
        """Make one move of the stack, or take one back."""
        choices = self._choices
        if not choices or self.expanded >= MAX_MOVES:
            tried = f"{counted(self.expanded, 'move')} of the stack" if choices else "every achiever and goal order"
            self.give_up(
                f"goal-stack planning tried {tried}; it works on one goal at a time, so a plan may still exist"
            )
            return
        situation = next(choices[-1], None)
        if situation is None:
            choices.pop()
        if situation is None or situation[:2] in self._seen:
            self._backtracked = True
            return
        self._seen.add(situation[:2])
        self.expanded += 1
        self.meter.spend(500)
        self.count_lists(len(choices), len(self._seen))
        self._show(situation, self._backtracked)
        self._backtracked = False
        if situation.stack == _EMPTY:
            self.succeed(_unrolled(situation.plan))
        else:
            choices.append(self._continuations(situation))

    def _continuations(self, situation: _Situation) -> Iterator[_Situation]:
        state, stack, plan, _ = situation
        entry = self._entries[stack]
        if entry.kind == "apply":
            operator = self._achievers.operator(entry.action)
            if operator < 0:
                yield _Situation(state, entry.below, plan, "pop: it is derived now")
            elif self._estimate(after := self._after(state, operator)) < inf:
                yield _Situation(after, entry.below, (operator, plan), f"apply {self._step(operator)}")
            return
        unmet = [goal for goal in entry.goals if not self._problem.space.holds(state, goal)]
        if not unmet:
            yield _Situation(state, entry.below, plan, "pop: it holds")
        elif entry.kind == "one":
            yield from self._by_achievers(situation, entry)
        else:
            ordered = self._order.sorted(unmet, self._achievers.additive.distances(state, ())) if unmet[1:] else unmet
            for first in ordered:
                top = stack
                for goal in reversed([first, *(goal for goal in ordered if goal != first)]):
                    top = self._push("one", (goal,), -1, top)
                yield _Situation(state, top, plan, "push the parts that do not hold")

    def _by_achievers(self, situation: _Situation, entry: _Entry) -> Iterator[_Situation]:
        """The nearest first. One that needs a goal which is itself being worked on would loop, and is left out."""
        state, (goal,) = situation.state, entry.goals
        pursued = [goal, *(each.goals[0] for each in self._cells(entry.below) if each.kind == "apply")]
        distances = self._achievers.additive.distances(state, tuple(pursued))
        ranked = []
        for action in self._achievers.of(goal):
            distance = sum(distances[need] for need in self._achievers.needs(action))
            operator = self._achievers.operator(action)
            if distance < inf:
                outlook = self._estimate(self._after(state, operator)) if not distance and operator >= 0 else 0
                ranked.append((distance, outlook, action))
        self.dead_ends += not ranked
        for _, _, action in sorted(ranked):
            top = self._push("apply", (goal,), action, entry.below)
            top = self._push("all", self._achievers.needs(action), -1, top)
            yield _Situation(
                state, top, situation.plan, f"replace {self._problem.literal(goal)} by {self._action(action)}"
            )

    def _after(self, state: int, operator: int) -> int:
        found = self.successor(state, operator)
        self.enter(found, state, operator)
        return found

    def _estimate(self, state: int) -> float:
        if state not in self._estimates:
            self._estimates[state] = self.estimate(state)
        return self._estimates[state]

    def _push(self, kind: _Kind, goals: tuple[int, ...], action: int, below: int) -> int:
        entry = _Entry(kind, goals, action, below)
        number = self._numbers.setdefault(entry, len(self._entries))
        if number == len(self._entries):
            self._entries.append(entry)
        return number

    def _cells(self, stack: int) -> Iterator[_Entry]:
        while stack != _EMPTY:
            yield self._entries[stack]
            stack = self._entries[stack].below

    def _step(self, operator: int) -> str:
        return Printer(self._problem.program).fact(*self._problem.step(operator))

    def _action(self, action: int) -> str:
        operator = self._achievers.operator(action)
        return self._step(operator) if operator >= 0 else "one way for it to hold"

    def _show(self, situation: _Situation, backtracked: bool) -> None:
        if self._report:
            stack = [
                f"do {self._action(entry.action)}"
                if entry.kind == "apply"
                else " and ".join(map(self._problem.literal, entry.goals)) or "true"
                for entry in self._cells(situation.stack)
            ]
            action = f"backtrack, and {situation.what}" if backtracked else situation.what
            self._report(Event(action, "", {"stack": stack, "database": self._problem.facts(situation.state)}))


def _unrolled(plan: object) -> list[int]:
    operators = []
    while isinstance(plan, tuple):
        operator, plan = plan
        operators.append(operator)
    return operators[::-1]
