"""Every search can be left after any step and taken up again, with no change in its course."""

from math import inf
from pathlib import Path

import pytest

import prodsys
from prodsys.limits import Budget, Meter
from prodsys.planning.algorithms.bfws import BFWS
from prodsys.planning.algorithms.lazy_alternation import LazyAlternation
from prodsys.planning.algorithms.partial_expansion_astar import PartialExpansionAStar
from prodsys.planning.classical.goal_stack import GoalStack
from prodsys.planning.classical.pocl import POCLSearch
from prodsys.planning.heuristics.landmarks import LandmarkCount, Landmarks
from prodsys.planning.instance import planning_instance
from prodsys.planning.spaces.problems import GroundProblem
from prodsys.search.algorithm import Status
from prodsys.search.lazy_greedy import LazyGreedy
from prodsys.search.methods import search_for
from prodsys.search.options import COUNTERS, METHODS, SearchSettings

SUSSMAN = Path(__file__).parents[2] / "domains" / "sussman.pddl-lite"


def alternation(problem):
    plan = problem.heuristic("ff")
    landmarks = LandmarkCount(problem.space, Landmarks(problem.relaxation, plan, problem.meter), problem.meter)
    return LazyAlternation(problem.space, plan, landmarks, problem.meter, None, 0, 1000)


def classical(method):
    return lambda problem: search_for(
        method, problem.space, [problem.heuristic("max")], problem.meter, SearchSettings()
    )


SEARCHES = {method: classical(method) for method in METHODS} | {
    "goal-stack": lambda problem: GoalStack(problem, None),
    "partial-order": lambda problem: POCLSearch(problem, None),
    "lazy": lambda problem: LazyGreedy(problem.space, problem.heuristic("ff"), problem.meter, fair=True),
    "alternation": alternation,
    "width": lambda problem: BFWS(problem.space, problem.heuristic("ff"), problem.meter),
    "partial expansion": lambda p: PartialExpansionAStar(p.space, p.heuristic("lmcut"), p.meter, None, inf),
}


def search_of(name):
    instance = planning_instance(prodsys.load(SUSSMAN), None, Budget(), None, None)
    return SEARCHES[name](GroundProblem(instance, Meter(instance.budget), whole=True, with_own_heuristic=False))


def course(search):
    return search.status, search.solution, search.failure, [getattr(search, name) for name in COUNTERS]


@pytest.mark.parametrize("name", SEARCHES)
def test_single_steps_take_the_course_of_one_run(name):
    whole, stepped = search_of(name), search_of(name)
    assert whole.run() is not Status.IN_PROGRESS and whole.expanded > 1
    assert stepped.run(0) is Status.IN_PROGRESS and stepped.expanded <= 1
    while stepped.run(1) is Status.IN_PROGRESS:
        pass
    assert course(stepped) == course(whole)
    stepped.run()  # a search that has ended stays so
    assert course(stepped) == course(whole)
