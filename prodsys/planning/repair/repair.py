"""Plan repair: turns an almost correct plan into a correct one, keeping as many of its steps as it can.

It follows the old plan. At a step that does not apply it plans a bridge, to a state from which as much as
possible of the rest works. It drops a step that is not needed, that no bridge reaches, or that leads into a
dead end. Then it looks for a repair with fewer edits.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import inf
from typing import TYPE_CHECKING

from prodsys.errors import LimitReached
from prodsys.instance import Functions, Instance
from prodsys.language.program import Compiled, ConditionStatement, Program
from prodsys.limits import Budget
from prodsys.planning.instance import planning_instance
from prodsys.planning.options import Request
from prodsys.planning.planner import Planner
from prodsys.planning.plans.readings import settled
from prodsys.planning.plans.validation import replay, steps_of
from prodsys.planning.repair.compilation import cheapest_edits
from prodsys.planning.repair.detour_elimination import DetourEliminator
from prodsys.planning.repair.regression import targets_for
from prodsys.planning.repair.results import Edit as Edit
from prodsys.planning.repair.results import RepairResult as RepairResult
from prodsys.planning.results import PlanResult
from prodsys.simulator import Simulator
from prodsys.steps import Step

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

_BRIDGE_WORK = 20_000_000
_COMPILATION_WORK = 10_000_000


def repair(
    source: Program | Engine,
    steps: Iterable[Step],
    *,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> RepairResult:
    """A valid plan that keeps what it can of the given steps, in their order."""
    try:
        return repaired(planning_instance(source, functions, budget or Budget(), goal, ask), steps)
    except LimitReached as limit:
        return RepairResult("gave_up", None, None, False, limit.message, (), {})


def repaired(instance: Instance, steps: Iterable[Step]) -> RepairResult:
    if instance.program.constraints or instance.program.objective:
        from prodsys.planning.repair.constrained import repaired_within

        return repaired_within(instance, steps_of(steps), repaired)
    repairer = _Repairer(instance, steps_of(steps))
    try:
        outcome = repairer.run()
        cost = None if isinstance(outcome, PlanResult) else replay(instance, _taken(outcome)).cost
    except LimitReached as limit:
        outcome, cost = PlanResult("gave_up", reason=limit.message), None
    stats = {"searches": repairer.searches, "seconds": round(instance.budget.elapsed, 3)}
    if isinstance(outcome, PlanResult):
        return RepairResult(outcome.status, None, None, False, outcome.reason, (), stats)
    plan = _taken(outcome)
    stats |= {action: sum(edit.action == action for edit in outcome) for action in ("kept", "dropped", "added")}
    assert cost is not None
    return RepairResult("solved", tuple(plan), cost, cost == 0, "", tuple(outcome), stats)


def _taken(edits: Iterable[Edit]) -> list[Step]:
    return [edit.step for edit in edits if edit.action != "dropped"]


def _counts(edits: Sequence[Edit]) -> tuple[int, int]:
    return sum(edit.action == "dropped" for edit in edits), sum(edit.action == "added" for edit in edits)


class _Repairer:
    def __init__(self, instance: Instance, old: Sequence[Step]) -> None:
        self._instance = instance
        self._old = old
        self._fatal: set[int] = set()  # old steps that lead into a dead end
        self._scratch: PlanResult | None = None
        self.searches = 0

    def run(self) -> list[Edit] | PlanResult:
        """The edits, or why there is no plan at all."""
        self._old = settled(self._instance, self._old)
        while True:
            edits = list(self._follow())
            ending = self._ending(edits)
            if ending.plan is not None:
                return self._bettered(self._shortened(edits + [Edit("added", step) for step in ending.plan]))
            self._scratch = self._scratch or self._ending([])
            if self._scratch.plan is None:
                return self._scratch
            # The goal is within reach at first and not at last: find the step after which it is not.
            lost = bisect_left(range(len(edits) - 1), True, key=lambda n: self._ending(edits[: n + 1]).plan is None)
            self._fatal.add(next(edit.number for edit in edits[lost:] if edit.action == "kept" and edit.number))

    def _bettered(self, edits: list[Edit]) -> list[Edit]:
        """Following the plan settles each gap by itself. On a small task, a search over all edits may do better."""
        dropped, added = _counts(edits)
        if dropped + added < 2 or not self._old:
            return edits
        self.searches += 1
        other = cheapest_edits(self._instance, self._old, _COMPILATION_WORK)
        if other is not None and _counts(other)[0] <= dropped and sum(_counts(other)) < dropped + added:
            return other
        return edits

    def _shortened(self, edits: list[Edit]) -> list[Edit]:
        """Where one added step, in another place, can do the work of them all or of its bridge, it does."""
        eliminator, done, seen = DetourEliminator(self._instance), list[Edit](), 0

        def with_stand_in(before: list[Edit], detour: list[Edit], after: list[Edit]) -> list[Edit] | None:
            if len(detour) < 2 or not (found := eliminator.stand_in(_taken(before), _taken(detour), _taken(after))):
                return None
            index = [*(n for n, edit in enumerate(before) if edit.action != "dropped"), len(before)][found[0]]
            return [*before[:index], Edit("added", found[1]), *before[index:]]

        old, added = ([edit for edit in edits if (edit.action == "added") == new] for new in (False, True))
        if shortest := with_stand_in(old, added, []):
            return shortest
        for action, group in groupby(edits, key=lambda edit: edit.action):
            run = list(group)
            seen += len(run)
            if action == "added" and (shorter := with_stand_in(done, run, edits[seen:])):
                done = shorter
            else:
                done += run
        return done

    def _follow(self) -> Iterator[Edit]:
        simulator = Simulator(self._instance)
        for number, step in enumerate(self._old, 1):
            if number in self._fatal:
                yield Edit("dropped", step, number, "no way to the goal was found after it")
                continue
            if not simulator.take(step):
                rest = [other for later, other in enumerate(self._old[number:], number + 1) if later not in self._fatal]
                here = self._instance._replace(facts=simulator.base_facts())
                is_needless = simulator.goal_holds() or replay(here, rest).status == "valid"
                bridge = None if is_needless else self._bridge(here, [step, *rest])
                if bridge is None:
                    why = "the plan works without it" if is_needless else simulator.operators.why_inapplicable(*step)[0]
                    yield Edit("dropped", step, number, why)
                    continue
                for added in bridge:
                    simulator.take(added)
                    yield Edit("added", added)
                simulator.take(step)
            yield Edit("kept", step, number)

    def _bridge(self, here: Instance, steps: Sequence[Step]) -> Sequence[Step] | None:
        """The way to the most far-sighted of the targets that can be reached."""
        targets = targets_for(here, steps)
        nearest = self._search(here, targets[0], _BRIDGE_WORK).plan if targets else None
        for goals in reversed(targets[1:]) if nearest is not None else ():
            if (bridge := self._search(here, goals, _BRIDGE_WORK / 10).plan) is not None:
                return bridge
        return nearest

    def _ending(self, edits: Sequence[Edit]) -> PlanResult:
        """A way to the goal from where the edits lead. Only from the start does the search go on to a verdict."""
        simulator = Simulator(self._instance)
        for step in _taken(edits):
            simulator.take(step)
        if simulator.goal_holds():
            return PlanResult("solved", ())
        work = 10 * _BRIDGE_WORK if _taken(edits) else inf
        return self._search(self._instance._replace(facts=simulator.base_facts()), self._instance.program.goals, work)

    def _search(self, here: Instance, goals: tuple[ConditionStatement, ...], work: float) -> PlanResult:
        self.searches += 1
        program = here.program.replace(goals=goals, heuristic=None, compiled=Compiled())
        result = Planner(here._replace(program=program), Request(), work).run()
        if result.status == "gave_up" and here.budget.reached:  # memory may be free again, and a second look pass
            raise LimitReached(result.reason)
        return result
