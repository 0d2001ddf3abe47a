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
from prodsys.planning.incumbent import failed_replay
from prodsys.planning.options import Request
from prodsys.planning.plans.readings import settled
from prodsys.planning.plans.validation import replay
from prodsys.planning.repair.alignment import edits_between
from prodsys.planning.repair.compilation import cheapest_edits
from prodsys.planning.repair.detour_elimination import DetourEliminator
from prodsys.planning.repair.regression import targets_for
from prodsys.planning.repair.results import Edit
from prodsys.simulator import Simulator
from prodsys.steps import Step

_BRIDGE_WORK = 20_000_000
_COMPILATION_WORK = 10_000_000
# The work that the meter of a search does not count.
_TO_COMPILE, _FOR_AN_OPERATOR, _FOR_A_NUMERIC_OPERATOR = 8_000_000, 3_000, 20_000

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
    operators, each = stats.get("operators"), _FOR_A_NUMERIC_OPERATOR if "numbers" in stats else _FOR_AN_OPERATOR
    return _TO_COMPILE + (each * operators if isinstance(operators, int) else 0)


def _taken(edits: Iterable[Edit]) -> list[Step]:
    return [edit.step for edit in edits if edit.action != "dropped"]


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
        self._fatal: set[int] = set()  # old steps that lead into a dead end
        self._is_lifted = False

    def run(self) -> Iterator[None]:
        """It may end with no repair."""
        self.old = settled(self._instance, self.old)
        while True:
            edits = yield from self._follow()
            if (ending := (yield from self._ending(edits))) is not None:
                break
            self.has_met_dead_end = True
            if (number := (yield from self._first_fatal(edits))) is None:
                return
            self._fatal.add(number)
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
        """No way to the goal is found after the edits. Bisect for the first old step after which there is none."""
        low, high = 0, len(edits) - 1
        while low < high:
            middle = (low + high) // 2
            if (ending := (yield from self._ending(edits[: middle + 1]))) is None:
                high = middle
            else:
                low = middle + 1
                passed = sum(edit.action != "added" for edit in edits[:low])
                self.fallbacks.append(self._checked([*edits[:low], *edits_between(self.old[passed:], ending, passed)]))
        return next((edit.number for edit in edits[low:] if edit.action == "kept"), None)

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

    def _follow(self) -> Pausing[list[Edit]]:
        simulator, edits = Simulator(self._instance), []
        for number, step in enumerate(self.old, 1):
            if number in self._fatal:
                edits.append(Edit("dropped", step, number, "no way to the goal was found after it"))
                continue
            if not simulator.take(step):
                rest = [other for later, other in enumerate(self.old[number:], number + 1) if later not in self._fatal]
                here = self._instance._replace(facts=simulator.base_facts())
                is_needless = simulator.goal_holds() or replay(here, rest).status == "valid"
                bridge = None if is_needless else (yield from self._bridge(here, [step, *rest]))
                if bridge is None:
                    why = "the plan works without it" if is_needless else simulator.operators.why_inapplicable(*step)[0]
                    edits.append(Edit("dropped", step, number, why))
                    continue
                for added in bridge:
                    simulator.take(added)
                    edits.append(Edit("added", added))
                simulator.take(step)
            edits.append(Edit("kept", step, number))
        return edits

    def _bridge(self, here: Instance, steps: Sequence[Step]) -> Pausing[Sequence[Step] | None]:
        """The way to the most far-sighted of the targets that can be reached."""
        if not (targets := targets_for(here, steps)):
            self.spent += _TO_COMPILE / 10
            yield
            return None
        nearest = yield from self._search(here, targets[0], _BRIDGE_WORK)
        for goals in reversed(targets[1:]) if nearest is not None else ():
            if (bridge := (yield from self._search(here, goals, _BRIDGE_WORK / 10))) is not None:
                return bridge
        return nearest

    def _ending(self, edits: Sequence[Edit]) -> Pausing[Sequence[Step] | None]:
        """A way to the goal from where the edits lead."""
        simulator = Simulator(self._instance)
        for step in _taken(edits):
            simulator.take(step)
        if simulator.goal_holds():
            return ()
        here = self._instance._replace(facts=simulator.base_facts())
        return (yield from self._search(here, self._instance.program.goals, 10 * _BRIDGE_WORK))

    def _search(
        self, here: Instance, goals: tuple[ConditionStatement, ...], work: float
    ) -> Pausing[Sequence[Step] | None]:
        yield
        program = here.program.replace(goals=goals, heuristic=None, compiled=Compiled())
        planner = CostPlanner(here._replace(program=program), Request(lifted=self._is_lifted), work)
        result = planner.run()
        self.searches += 1
        self.spent += planner.spent + work_to_ground(result.stats)
        self._is_lifted = result.stats.get("space") == "lifted"  # so a grounding fails only once
        if result.status == "gave_up" and here.budget.reached:  # memory may be free again, and a second look pass
            raise LimitReached(result.reason)
        return result.plan
