"""The two kinds of space that the planner searches, each with its heuristics."""

from __future__ import annotations

from functools import cached_property

from prodsys.containers import Pacer
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.pruning import Pruner
from prodsys.limits import Meter
from prodsys.planning.lmcut import LandmarkCut
from prodsys.planning.packed import GoalCount, PackedSpace
from prodsys.planning.relaxation import Distance, Relaxation, RelaxedPlan
from prodsys.planning.start import Start
from prodsys.planning.steps import Step
from prodsys.planning.world import World
from prodsys.search.space import Heuristic

_SMALL_TASK = 20_000  # literals in the relaxed task


class GroundProblem:
    """Raises `Ungroundable`, or a `RunError` that may belong to a state that is never reached."""

    def __init__(self, start: Start, meter: Meter) -> None:
        self.pacer = Pacer(meter)
        self.grounding = Grounding(start.program, start.database())
        self.pruner = Pruner(self.grounding.task, self.pacer)
        self.goal_is_reachable = all(self.pruner.reachable[literal] for literal in self.grounding.task.goal)
        if self.goal_is_reachable:
            self.task = self.pruner.pruned(keep_irrelevant=self.grounding.has_twins)

    @cached_property
    def space(self) -> PackedSpace:
        return PackedSpace(self.task, self.pacer)

    @cached_property
    def _relaxation(self) -> Relaxation:
        return Relaxation(self.space)

    @property
    def is_small(self) -> bool:
        return len(self.task.conditions.items) + len(self.task.results.items) < _SMALL_TASK

    def restart(self) -> None:
        """Forget the states so far: a search numbers them from the start."""
        del self.space
        self.__dict__.pop("_relaxation", None)

    def default_heuristic(self, optimal: bool) -> str:
        return "lmcut" if optimal else "ff"

    def heuristic(self, name: str) -> Heuristic:
        match name:
            case "ff":
                return RelaxedPlan(self._relaxation, self.pacer)
            case "lmcut":
                return LandmarkCut(self.space, self._relaxation, self.pacer)
            case "add" | "max":
                return Distance(self._relaxation, self.pacer, name == "add")
            case "goal-count":
                return GoalCount(self.space)
        return Heuristic()

    def step(self, move: int) -> Step:
        return Step(*self.grounding.step(self.task.steps[move]))


class LiftedProblem:
    is_small = True

    def __init__(self, start: Start, meter: Meter) -> None:
        self.pacer = Pacer(meter)
        self._start = start
        self._meter = meter
        self.restart()

    def restart(self) -> None:
        from prodsys.planning.lifted import LiftedSpace

        self.space = LiftedSpace(World(self._start))

    def default_heuristic(self, optimal: bool) -> str:
        return "blind" if optimal else "file" if self._start.program.heuristic else "goal-count"

    def heuristic(self, name: str) -> Heuristic:
        from prodsys.planning.lifted import LiftedGoalCount, OwnHeuristic

        if name == "file" and self._start.program.heuristic:
            return OwnHeuristic(self.space, self._start.program.heuristic)
        return LiftedGoalCount(self.space) if name == "goal-count" else Heuristic()

    def step(self, move: int) -> Step:
        return self.space.step(move)
