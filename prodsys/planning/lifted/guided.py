"""Lazy greedy search along relaxed plans, in the lifted space.

A state's first successors are where its relaxed plan leads if it is followed as far as it applies (Vidal, 2004), and
those by single steps of that plan. They are found from their arguments, so it does not matter how many other steps
apply. A sample of those others gets a share of the turns. So the search is incomplete.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappop, heappush

from prodsys.containers import BatchedMeter
from prodsys.language.values import Fact
from prodsys.planning.lifted.relaxed_plan import RelaxedPlanner, RelaxedStep
from prodsys.planning.lifted.relaxed_rules import Projections
from prodsys.planning.lifted.space import LiftedSpace
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic

_UNREACHED = 1_000  # what a goal counts that the relaxation does not reach
_ALIKE = 3  # moves that are tried for one relaxed step
_SAMPLE = 100  # of each operator's moves
_PREFERRED_TURNS = 4
_BOOST = 100
_CALL_WORK = 40


class RelaxedPlanSearch(Search):
    """`on_useful` is told the facts that the first state's relaxed plan achieves."""

    def __init__(
        self, space: LiftedSpace, projections: Projections, meter: BatchedMeter, on_useful: Callable[[list[Fact]], None]
    ) -> None:
        super().__init__(space, Heuristic(), meter)
        self._lifted, self._on_useful = space, on_useful
        self._planner = RelaxedPlanner(space, projections)
        self._preferred: list[tuple[int, int]] = [(0, 0)]  # an estimate, and a state
        self._others: list[tuple[int, int, list[int] | None]] = []  # and its moves, once they are listed
        self._evaluated: set[int] = set()
        self._turns = _PREFERRED_TURNS  # until one of the others has its own
        self._pieces = self._search()

    def step(self) -> None:
        next(self._pieces, None)

    def _search(self) -> Iterator[None]:
        yield from self._planner.prepare()
        while self._preferred or self._others:
            state = self.current = self._next_state()
            if state not in self._evaluated:
                self._evaluated.add(state)
                yield from self._planner.solve(state)
                if not self._planner.unmet and self._lifted.is_goal(state):
                    self.succeed(self.path_to(state))
                    return
                if state == 0 and self._planner.has_overflowed and not self._planner.plan(True):
                    break
                yield from self._expand(state)
            yield
        self.give_up("its relaxed plans lead nowhere")

    def _next_state(self) -> int:
        if self._preferred and (self._turns > 0 or not self._others):
            self._turns = max(0, self._turns - 1)
            return heappop(self._preferred)[1]
        self._turns += _PREFERRED_TURNS
        estimate, state, moves = heappop(self._others)
        if moves is None:
            operators = range(len(self._lifted.program.operators))
            moves = [move for each in operators for move in self._lifted.moves_like(state, each, (), (), _SAMPLE)]
        while moves:
            child = self._child(state, moves.pop())
            if child not in self._evaluated:
                heappush(self._others, (estimate, state, moves))
                return child
        return state

    def _expand(self, state: int) -> Iterator[None]:
        planner, space = self._planner, self._lifted
        self.expanded += 1
        plan = planner.plan(True)
        if state == 0:
            self._on_useful([step.fact for step in plan if step.fact])
        distinct = {(step.operator, step.arguments): step for step in plan}
        estimate = len(distinct) + planner.unmet + _UNREACHED * planner.unreached
        if estimate < self.frontier:
            self.frontier, self._turns = estimate, self._turns + _BOOST
        heappush(self._others, (estimate, state, None))
        base = estimate - space.unmet_facts(state)
        other = planner.plan(False)
        for steps in (plan, other) if other != plan else (plan,):
            end, taken = state, 0
            for end in self._followed(state, steps):  # noqa: B007
                taken += 1
                yield
            heappush(self._preferred, (base - taken + space.unmet_facts(end), end))
        for step in distinct.values():
            for move in self._moves(state, step, _ALIKE):
                child = self._child(state, move)
                heappush(self._preferred, (base - 1 + space.unmet_facts(child), child))
            yield
        self.count_lists(len(self._preferred) + len(self._others), self.expanded)

    def _followed(self, state: int, steps: list[RelaxedStep]) -> Iterator[int]:
        """The states along the way. A step that does not apply gets one more try after the rest."""
        space = self._lifted
        for _ in range(2):
            skipped = []
            for step in steps:
                space.visit(state)
                if step.fact and step.fact[1] in space.database.table(step.fact[0]):
                    continue
                if moves := self._moves(state, step, 1):
                    state = self._child(state, moves[0])
                    yield state
                    if not space.unmet_facts(state) and space.is_goal(state):
                        return
                else:
                    skipped.append(step)
            steps = skipped

    def _moves(self, state: int, step: RelaxedStep, most: int) -> list[int]:
        self._lifted.database.spend(_CALL_WORK)
        moves = self._lifted.moves_like(state, step.operator, *step.arguments, most)
        if moves or step.essential == step.arguments:
            return moves
        return self._lifted.moves_like(state, step.operator, *step.essential, most)

    def _child(self, state: int, move: int) -> int:
        self._lifted.database.spend(_CALL_WORK)
        child = self.successor(state, move)
        self.enter(child, state, move)
        return child
