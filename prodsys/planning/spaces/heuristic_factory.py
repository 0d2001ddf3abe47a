"""Makes the heuristic that a name stands for, on a ground task."""

from __future__ import annotations

from array import array
from collections.abc import Callable

from prodsys.containers import BatchedMeter
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.relevance import Pruner
from prodsys.planning.ground_space import GoalCount, GroundSpace, LinearHeuristic
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic, MaxOrAddHeuristic, Relaxation
from prodsys.search.space import Heuristic


def ground_heuristic(
    name: str, by_cost: bool, space: GroundSpace, relaxation: Callable[[], Relaxation], meter: BatchedMeter
) -> Heuristic:
    """Without `by_cost`, h-add and h-FF count steps, which guides a greedy search better."""
    match name:
        case "ff":
            return relaxed_plan(relaxation(), meter, by_cost)
        case "lmcut":
            from prodsys.planning.heuristics.lm_cut import LandmarkCut

            return LandmarkCut(space, relaxation(), meter)
        case "add" | "max":
            return MaxOrAddHeuristic(relaxation(), meter, name == "add", by_cost or name == "max")
        case "landmarks":
            from prodsys.planning.heuristics.landmarks import LandmarkCount, Landmarks

            found = Landmarks(relaxation(), FFHeuristic(relaxation(), meter, False), meter)
            return LandmarkCount(space, found, meter)
        case "goal-count":
            return GoalCount(space)
        case "blind":
            return Heuristic()
    raise AssertionError(f"nothing makes the heuristic {name}")


def relaxed_plan(relaxation: Relaxation, meter: BatchedMeter, by_cost: bool) -> FFHeuristic:
    """h-FF. In a numeric task it counts how often each step must be repeated."""
    if relaxation.space.task.numbers is None:
        return FFHeuristic(relaxation, meter, by_cost)
    from prodsys.planning.numeric.subgoaling import RepetitionHeuristic

    return RepetitionHeuristic(relaxation, meter, by_cost)


def linear_heuristic(space: GroundSpace, grounding: Grounding, pruner: Pruner) -> Heuristic:
    """The program's own, which the grounder has made a weighted sum of literals."""
    base, weights = 0.0, array("d", [0]) * space.task.atom_count
    for weight, original in grounding.terms:
        literal = pruner.renamed[original]
        if literal < 0:
            base += weight * pruner.reachable[original]
        else:
            base += weight * (literal & 1)
            weights[literal >> 1] += -weight if literal & 1 else weight
    return LinearHeuristic(space, base, weights)
