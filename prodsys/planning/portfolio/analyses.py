"""The analyses of a task that the searches of a portfolio share, each made when it is first needed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import inf

from prodsys.grounding.task import Task
from prodsys.limits import memory_in_use
from prodsys.planning.algorithms.lookahead import Lookahead
from prodsys.planning.analysis.h2_mutexes import H2Mutexes
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic, Relaxation
from prodsys.planning.heuristics.landmarks import Landmarks
from prodsys.planning.spaces.heuristic_factory import relaxed_plan
from prodsys.planning.statistics import SearchStatistics

_MOST_BYTES_FOR_MUTEXES = 100_000_000


class TaskAnalyses:
    """`origins` gives each operator's number in the first task."""

    def __init__(self, space: GroundSpace, statistics: SearchStatistics, origins: Sequence[int] | None = None) -> None:
        self.space = space
        self.task: Task = space.task
        self.statistics = statistics
        self.meter = statistics.meter
        self.origins = range(self.task.operator_count) if origins is None else origins
        self.is_reduced = origins is not None

    @cached_property
    def relaxation(self) -> Relaxation:
        return Relaxation(self.space)

    @cached_property
    def relaxed_plan(self) -> FFHeuristic:
        return relaxed_plan(self.relaxation, self.meter, False)

    @cached_property
    def supplied_plan(self) -> FFHeuristic:
        """In a numeric task, a relaxed plan that also gets the resources that it uses up."""
        if self.task.numbers is None:
            return self.relaxed_plan
        from prodsys.planning.numeric.resources import ResourceHeuristic

        return ResourceHeuristic(self.relaxation, self.meter, False)

    def lookahead(self, plan: FFHeuristic) -> Lookahead:
        if self.task.numbers:
            from prodsys.planning.numeric.jumps import Jumps
            from prodsys.planning.numeric.subgoaling import RepetitionHeuristic

            if isinstance(plan, RepetitionHeuristic):
                return Jumps(self.space, self.relaxation, plan, self.meter)
        return Lookahead(self.space, self.relaxation, plan, self.meter)

    @cached_property
    def landmarks(self) -> Landmarks:
        return Landmarks(self.relaxation, self.relaxed_plan, self.meter)

    def work_for_mutexes(self) -> float:
        """A rough guess, for one pass; infinite where they cannot be found, or their tables would not fit."""
        task = self.task
        room = min(_MOST_BYTES_FOR_MUTEXES, (self.statistics.budget.memory_limit - memory_in_use()) / 2)
        if task.numbers or task.conditions.count > task.operator_count or task.atom_count**2 > room:
            return inf
        size = len(task.conditions.items) + len(task.results.items)
        return 8 * task.atom_count**2 + size * (8 + task.atom_count // 4)

    def without_useless_operators(self, work: float = inf) -> tuple[TaskAnalyses, H2Mutexes]:
        mutexes = H2Mutexes(self.task, self.meter)
        with self.statistics.capped("mutexes", work):
            mutexes.find()
        task, kept = mutexes.reduced()
        return TaskAnalyses(
            GroundSpace(task, self.meter, mutexes if mutexes.knows_dead_ends else None),
            self.statistics,
            [self.origins[each] for each in kept],
        ), mutexes
