"""Repairs a plan by following it.

At a step that does not apply it plans a bridge, to a state from which as much as possible of the rest works. It drops
a step that is not needed, that no bridge reaches, or that leads into a dead end. Then it looks for fewer edits.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias, TypeVar

from prodsys.errors import LimitReached
from prodsys.instance import Instance
from prodsys.language.program import Compiled, ConditionStatement
from prodsys.planning.cost_planner import CostPlanner
from prodsys.planning.options import Request
from prodsys.planning.plans.readings import settled
from prodsys.planning.plans.validation import replay
from prodsys.planning.repair.alignment import edits_between
from prodsys.planning.repair.compilation import cheapest_edits
from prodsys.planning.repair.detour_elimination import DetourEliminator
from prodsys.planning.repair.regression import targets_for
from prodsys.planning.repair.results import Edit
from prodsys.planning.results import PlanResult
from prodsys.planning.verdicts import failed_replay
from prodsys.simulator import Simulator
from prodsys.steps import Step

_BRIDGE_WORK = 20_000_000
_BACK_UP = (6, 18)  # edits
_COMPILATION_WORK = 10_000_000
# The work that the meter of a search does not count.
_TO_COMPILE, _FOR_AN_OPERATOR = 10_000_000, 4_000

T = TypeVar("T")
Pausing: TypeAlias = Generator[None, None, T]  # it pauses before each search


class Repair(NamedTuple):
    edits: list[Edit]
    cost: float

    @property
    def plan(self) -> list[Step]:
        return _taken(self.edits)

    @property
    def changes(self) -> int:
        return sum(_counts(self.edits))


def work_to_ground(stats: Mapping[str, object]) -> int:
    operators = stats.get("operators")
    return _TO_COMPILE + (_FOR_AN_OPERATOR * operators if isinstance(operators, int) else 0)


def _taken(edits: Iterable[Edit]) -> list[Step]:
    return [edit.step for edit in edits if edit.action != "dropped"]


def _passed(edits: Iterable[Edit]) -> int:
    """How many of the old steps they settle."""
    return sum(edit.action != "added" for edit in edits)


def _counts(edits: Sequence[Edit]) -> tuple[int, int]:
    return sum(edit.action == "dropped" for edit in edits), sum(edit.action == "added" for edit in edits)


class Follower:
    """`best` is the best repair that follows the plan to its end, and the `fallbacks` leave it part of the way.

    `spent` is about the work of all `searches`.
    """

    def __init__(self, instance: Instance, old: Sequence[Step]) -> None:
        self._instance = instance
        self.old = old
        self.best: Repair | None = None
        self.fallbacks: list[Repair] = []
        self.searches, self.spent = 0, 0.0
        self.has_met_dead_end = False
        self._is_lifted = False

    def run(self) -> Iterator[None]:
        """It may end with no repair."""
        self.old = settled(self._instance, self.old)
        edits: list[Edit] = []
        while True:
            yield from self._follow(edits)
            if (ending := (yield from self._ending(edits))) is not None:
                break
            self.has_met_dead_end = True
            if (fatal := (yield from self._first_fatal(edits))) is None:
                return
            dropped = edits[fatal]._replace(action="dropped", reason="no way to the goal was found after it")
            while fatal and edits[fatal - 1].action == "added":  # the bridge to it goes too
                fatal -= 1
            edits[fatal:] = [dropped]
        edits += [Edit("added", step) for step in ending]
        self.best = self._checked(edits)
        if (shorter := self._shortened(edits)) != edits:
            self.best = self._checked(shorter)
        if sum(_counts(shorter)) >= 2 and self.old:
            yield
            self.best = self._checked(self._bettered(shorter))

    def _checked(self, edits: list[Edit]) -> Repair:
        verdict = replay(self._instance, _taken(edits))
        if verdict.cost is None:
            raise failed_replay(verdict)
        return Repair(edits, verdict.cost)

    def _first_fatal(self, edits: Sequence[Edit]) -> Pausing[int | None]:
        """No way to the goal is found after the edits. Bisect for the first kept one after which there is none."""
        low, high = 0, len(edits) - 1
        while low < high:
            middle = (low + high) // 2
            if (ending := (yield from self._ending(edits[: middle + 1]))) is None:
                high = middle
            else:
                low = middle + 1
                passed = _passed(edits[:low])
                self.fallbacks.append(self._checked([*edits[:low], *edits_between(self.old[passed:], ending, passed)]))
        return next((place for place in range(low, len(edits)) if edits[place].action == "kept"), None)

    def _bettered(self, edits: list[Edit]) -> list[Edit]:
        """Following the plan settles each gap by itself. On a small task, a search over all edits may do better."""
        dropped, added = _counts(edits)
        self.searches += 1
        other = cheapest_edits(self._instance, self.old, _COMPILATION_WORK)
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

    def _follow(self, edits: list[Edit]) -> Pausing[None]:
        """Add the edits for the rest of the old plan."""
        simulator, passed, unreached = self._after(edits), _passed(edits), 0
        for number, step in enumerate(self.old[passed:], passed + 1):
            if simulator.take(step):
                edits.append(Edit("kept", step, number))
                continue
            here, rest = self._instance._replace(facts=simulator.base_facts()), self.old[number:]
            if simulator.goal_holds() or replay(here, rest).status == "valid":
                edits.append(Edit("dropped", step, number, "the plan works without it"))
            elif (bridge := (yield from self._bridge(here, [step, *rest]))) is not None:
                for taken in (*bridge, step):
                    simulator.take(taken)
                edits += [*(Edit("added", added) for added in bridge), Edit("kept", step, number)]
                unreached = 0
            elif unreached == 1 and (yield from self._back_up(edits, number)):
                simulator, unreached = self._after(edits), 0
            else:
                edits.append(Edit("dropped", step, number, simulator.operators.why_inapplicable(*step)[0]))
                unreached += 1

    def _back_up(self, edits: list[Edit], number: int) -> Pausing[bool]:
        """Steps in a row are out of reach, as when a detour has run a battery flat. Bridge to one from further back."""
        step, ahead = self.old[number - 1], self.old[number - 1 :]
        for count in _BACK_UP:
            if count > len(ahead):  # more would be lost than saved
                break
            before = edits[:-count]
            here, passed = self._instance._replace(facts=self._after(before).base_facts()), _passed(before)
            if (bridge := (yield from self._bridge(here, ahead))) is not None:
                edits[-count:] = [
                    *edits_between(self.old[passed : number - 1], bridge, passed),
                    Edit("kept", step, number),
                ]
                return True
            if not before:
                break
        return False

    def _after(self, edits: Sequence[Edit]) -> Simulator:
        simulator = Simulator(self._instance)
        for step in _taken(edits):
            simulator.take(step)
        return simulator

    def _bridge(self, here: Instance, steps: Sequence[Step]) -> Pausing[Sequence[Step] | None]:
        """The way to the most far-sighted of the targets that can be reached."""
        if not (targets := targets_for(here, steps)):
            self.spent += _TO_COMPILE / 10
            yield
            return None
        nearest = (yield from self._search(here, targets[0], _BRIDGE_WORK)).plan
        for goals in reversed(targets[1:]) if nearest is not None else ():
            if (bridge := (yield from self._search(here, goals, _BRIDGE_WORK / 10)).plan) is not None:
                return bridge
        return nearest

    def _ending(self, edits: Sequence[Edit]) -> Pausing[Sequence[Step] | None]:
        """A way to the goal from where the edits lead."""
        simulator = self._after(edits)
        if simulator.goal_holds():
            return ()
        here = self._instance._replace(facts=simulator.base_facts())
        return (yield from self._search(here, self._instance.program.goals, 10 * _BRIDGE_WORK)).plan

    def _search(self, here: Instance, goals: tuple[ConditionStatement, ...], work: float) -> Pausing[PlanResult]:
        yield
        program = here.program.replace(goals=goals, heuristic=None, compiled=Compiled())
        planner = CostPlanner(here._replace(program=program), Request(lifted=self._is_lifted), work)
        result = planner.run()
        self.searches += 1
        self.spent += planner.spent + work_to_ground(result.stats)
        self._is_lifted = result.stats.get("space") == "lifted"  # so a grounding fails only once
        if result.status == "gave_up" and here.budget.reached:  # memory may be free again, and a second look pass
            raise LimitReached(result.reason)
        return result
