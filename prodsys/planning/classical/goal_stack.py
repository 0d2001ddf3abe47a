"""Goal-stack planning, as in STRIPS (Fikes and Nilsson, 1971), with backtracking over its choices.

The top of the stack decides what happens. A compound goal pushes its unsatisfied parts, and stays to be
checked again. A single goal is replaced by an operator and that operator's preconditions. An operator is
applied to the database.

In the written order a compound goal pushes all its parts, as the textbooks do, and no other order is tried.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import inf
from typing import Any, Literal, NamedTuple

from prodsys.planning.classical.achievers import Achievers
from prodsys.planning.classical.goal_ordering import GoalOrder
from prodsys.planning.classical.preferences import Preferences, Rank
from prodsys.planning.classical.written_order import WrittenOrder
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
    why: Callable[[], dict[str, Any]] = dict  # worked out only for a trace


class _ChoicePoint(NamedTuple):
    move: int
    situation: _Situation
    continuations: Iterator[_Situation]


class GoalStack(Search):
    def __init__(
        self, problem: GroundProblem, trace: Callable[[Event], object] | None, as_written: bool = False
    ) -> None:
        super().__init__(problem.space, problem.heuristic("ff", by_cost=False), problem.meter)
        self._problem = problem
        self._report = trace
        self._achievers = Achievers(problem, "goal-stack")
        self._order = GoalOrder(self._achievers, problem.meter)
        self._written = WrittenOrder(problem) if as_written else None
        self._preferences = Preferences(problem, self._achievers, self._order)
        self._entries: list[_Entry] = []
        self._numbers: dict[_Entry, int] = {}
        self._estimates: dict[int, float] = {}
        first = _Situation(0, self._push_all(problem.task.goal, -1, _EMPTY), None, "start")
        self._choices = [_ChoicePoint(0, first, iter([first]))]
        self._seen: dict[tuple[int, int], int] = {}  # the move that came to each
        self._failure: Callable[[], dict[str, Any]] | None = None  # why the last line of moves ended

    def step(self) -> None:
        """Make one move of the stack, or take one back."""
        choices = self._choices
        if not choices or self.expanded >= MAX_MOVES:
            self._stop()
            return
        failure, point = self._failure, choices[-1]
        situation = next(point.continuations, None)
        if situation is None:
            choices.pop()
            return
        if failure:
            self._failure = None
            self._show("backtrack", f"to move {point.move}", point.situation, failure)
        if earlier := self._seen.get(situation[:2]):
            self._fail(f'the next move, "{situation.what}", would bring back the stack and database of move {earlier}')
            return
        self.expanded += 1
        self._seen[situation[:2]] = self.expanded
        self.meter.spend(10_000)
        self.count_lists(len(choices), len(self._seen))
        self._show(situation.what, "", situation, situation.why, move=self.expanded)
        if situation.stack == _EMPTY:
            self.succeed(_unrolled(situation.plan))
        else:
            choices.append(_ChoicePoint(self.expanded, situation, self._continuations(situation)))

    def _stop(self) -> None:
        if self._choices:
            tried = f"{counted(self.expanded, 'move')} of the stack"
        else:
            tried = "every achiever, with the goals as written" if self._written else "every achiever and goal order"
            if self._failure:
                self._show("give up", "with no choice left", _Situation(0, _EMPTY, None, ""), self._failure)
        self.give_up(f"goal-stack planning tried {tried}; it works on one goal at a time, so a plan may still exist")

    def _fail(self, reason: str) -> None:
        self._failure = partial(dict, because=reason)

    def _continuations(self, situation: _Situation) -> Iterator[_Situation]:
        state, stack, plan = situation[:3]
        entry = self._entries[stack]
        if entry.kind == "apply":
            operator, name = self._achievers.operator(entry.action), self._achievers.name(entry.action)
            if operator < 0:
                yield _Situation(state, entry.below, plan, "pop: it is derived now")
            elif self._estimate(after := self._after(state, operator)) < inf:
                yield _Situation(after, entry.below, (operator, plan), f"apply {name}")
            else:
                self._fail(f"{name} would put the goal out of reach")
            return
        unmet = [goal for goal in entry.goals if not self._problem.space.holds(state, goal)]
        if not unmet:
            popped = self._problem.literal(entry.goals[0]) if len(entry.goals) == 1 else "the compound goal"
            yield _Situation(state, entry.below, plan, f"pop {popped}: it holds")
        elif entry.kind == "one":
            yield from self._by_achievers(situation, entry)
        elif self._written:
            why = partial(self._preferences.unmet, unmet)
            yield _Situation(state, self._push_each(entry.goals, stack), plan, "push the parts as written", why)
        else:
            ordered = self._order.sorted(unmet, self._achievers.additive.distances(state, ())) if unmet[1:] else unmet
            for first in ordered:
                top = self._push_each([first, *(goal for goal in ordered if goal != first)], stack)
                why = partial(self._preferences.of_goal, state, ordered, first)
                yield _Situation(state, top, plan, "push the parts that do not hold", why)

    def _by_achievers(self, situation: _Situation, entry: _Entry) -> Iterator[_Situation]:
        """The nearest first. One that needs a goal which is itself being worked on would loop, and is left out."""
        state, (goal,), achievers = situation.state, entry.goals, self._achievers
        pursued = (goal, *(each.goals[0] for each in self._cells(entry.below) if each.kind == "apply"))
        distances = achievers.additive.distances(state, pursued)
        ranked = []
        for action in achievers.of(goal):
            distance, operator = sum(distances[need] for need in achievers.needs(action)), achievers.operator(action)
            if distance < inf:
                outlook = self._estimate(self._after(state, operator)) if not distance and operator >= 0 else 0
                ranked.append(Rank(distance, outlook, action))
        ranked.sort()
        why = partial(self._preferences.of_achiever, state, pursued, ranked)
        if not ranked:
            self.dead_ends += 1
            self._failure = partial(why, 0)
        for place, (_, _, action) in enumerate(ranked):
            top = self._push("apply", (goal,), action, entry.below)
            top = self._push_all(achievers.needs(action), achievers.operator(action), top)
            what = f"replace {self._problem.literal(goal)} by {achievers.name(action)}"
            yield _Situation(state, top, situation.plan, what, partial(why, place))

    def _push_all(self, goals: Sequence[int], operator: int, below: int) -> int:
        return self._push("all", self._written.sorted(goals, operator) if self._written else tuple(goals), -1, below)

    def _push_each(self, goals: Sequence[int], below: int) -> int:
        """The first comes on top."""
        for goal in reversed(goals):
            below = self._push("one", (goal,), -1, below)
        return below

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

    def _show(
        self, action: str, subject: str, at: _Situation, why: Callable[[], dict[str, Any]], **figures: int
    ) -> None:
        if self._report:
            stack = [
                f"do {self._achievers.name(entry.action)}"
                if entry.kind == "apply"
                else " and ".join(map(self._problem.literal, entry.goals)) or "true"
                for entry in self._cells(at.stack)
            ]
            details = {**figures, **why(), "stack": stack, "database": self._problem.facts(at.state)}
            self._report(Event(action, subject, details))


def _unrolled(plan: object) -> list[int]:
    operators = []
    while isinstance(plan, tuple):
        operator, plan = plan
        operators.append(operator)
    return operators[::-1]
