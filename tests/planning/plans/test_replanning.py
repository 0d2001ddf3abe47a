"""Replanning keeps a plan valid, and finds the savings that it is there for."""

from itertools import pairwise
from random import Random

import networkx as nx
import pytest

import prodsys
from prodsys.limits import Budget
from prodsys.planning.instance import planning_instance
from prodsys.planning.plans.cancellation import cancel_opposite_runs
from prodsys.planning.plans.improvement import PlanImprover
from prodsys.planning.plans.replanning import GoalReplanner
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.improving import Improvement
from prodsys.planning.portfolio.outcomes import SearchOutcome
from prodsys.planning.spaces.problems import GroundProblem
from prodsys.planning.statistics import SearchStatistics
from tests.twins.ground import Ground
from tests.twins.seeds import seeded

# The load is a fact, so a step that loads one parcel is another operator once a second is aboard.
ROUNDS = """
facts at(0), holding(0), forall (?p in 1..3: lies(?p, 0))
operator drive(?to: 0..4) cost 10 if at(?from), abs(?from - ?to) == 1 then at(?to), not at(?from)
operator pick(?p, ?n: 1..3) if at(?x), lies(?p, ?x), holding(?n - 1)
  then aboard(?p), not lies(?p, ?x), holding(?n), not holding(?n - 1)
operator drop(?p, ?n: 0..2) if at(?x), aboard(?p), holding(?n + 1)
  then lies(?p, ?x), not aboard(?p), holding(?n), not holding(?n + 1)
"""
GOALS = [
    "goal forall (?p in 1..3: lies(?p, ?p + 1))",
    "goal lies(1, 2), (lies(2, 3), lies(3, 4) or lies(2, 4), lies(3, 4))",
]


def grounded(program, steps):
    """The analyses of the program's task, and the steps as its operators."""
    statistics = SearchStatistics(Budget())
    problem = GroundProblem(planning_instance(program, None, statistics.budget), statistics, False, False)
    space, state, moves = problem.space, 0, []
    for name, *arguments in steps:
        space.expand(state)
        moves.append(next(move for move in space.moves.to_array() if problem.step(move) == (name, tuple(arguments))))
        state = space.successor(state, moves[-1])
    return problem, TaskAnalyses(space, statistics), moves


def replanned(program, steps, trials):
    problem, analyses, moves = grounded(program, steps)
    replanner = GoalReplanner(analyses.space, analyses.relaxation, moves, analyses.meter, 0)
    for _ in range(trials):
        replanner.trial()
    assert prodsys.validate(program, list(map(problem.step, replanner.moves))).cost == replanner.cost
    return replanner.cost


def wandering(rng, ground):
    state, moves = ground.start, []
    while not ground.holds(ground.goal, state):
        if len(moves) >= 30:
            paths = nx.shortest_path(ground.graph, state)
            path = next(path for end, path in paths.items() if ground.holds(ground.goal, end))
            return moves + [next(iter(ground.graph[here][there])) for here, there in pairwise(path)]
        edges = [edge for edge in ground.graph.out_edges(state, keys=True) if edge[1] in ground.remaining]
        _, state, move = rng.choice(edges)
        moves.append(move)
    return moves


def improved(ground, rng):
    """The costs of a random plan, and of what each trial leaves."""
    analyses, moves = ground.analyses(), wandering(rng, ground)
    replanner = GoalReplanner(analyses.space, analyses.relaxation, moves, analyses.meter, rng.randrange(100))
    replanner.slack = rng.choice([0, 2])
    costs = [ground.cost_of(moves)]
    for _ in range(8):
        is_cheaper = replanner.trial()
        costs.append(ground.cost_of(replanner.moves))
        assert costs[-1] == replanner.cost <= costs[-2] and is_cheaper == (costs[-1] < costs[-2])
    return costs


@seeded(0.5)
def test_every_trial_leaves_a_plan_that_is_no_worse(rng):
    ground = Ground(rng, conditional=rng.random() < 0.5)
    if ground.optimum is not None:
        improved(ground, rng)


def test_it_is_not_idle_on_the_generated_tasks():
    grounds = (Ground(Random(seed)) for seed in range(80))
    runs = [(ground.optimum, improved(ground, Random(0))) for ground in grounds if ground.optimum]
    gains = [costs[-1] < costs[0] for optimum, costs in runs if costs[0] > optimum]
    assert len(gains) >= 15 and sum(gains) > 0.7 * len(gains)


@pytest.mark.parametrize("goal", GOALS)
def test_parcels_that_went_one_at_a_time_come_to_share_a_trip(goal):
    steps = []
    for parcel in (1, 2, 3):
        steps += [("pick", parcel, 1), *(("drive", to) for to in range(1, parcel + 2)), ("drop", parcel, 0)]
        steps += [("drive", to) for to in range(parcel, -1, -1) if parcel < 3]
    assert replanned(prodsys.parse(ROUNDS + goal), steps, 30) == 46


def test_a_route_of_few_steps_gives_way_to_a_cheap_one():
    text = """
facts at(a), road(a, d, 50), road(a, b, 5), road(b, c, 5), road(c, d, 5)
operator drive(?to) cost ?km if at(?from), road(?from, ?to, ?km) then at(?to), not at(?from)
operator knock if at(d) then done
goal done
"""
    assert replanned(prodsys.parse(text), [("drive", "d"), ("knock",)], 10) == 16


def test_a_cheaper_plan_is_not_taken_through_an_ambiguous_step():
    text = """
facts spare(1), spare(2)
operator slow cost 5 then ready
operator aside then away
operator quick if away, spare(?x) then ready, not spare(?x)
operator finish if ready then done
goal done
"""
    _, analyses, moves = grounded(prodsys.parse(text), [("slow",), ("finish",)])
    improvement = Improvement(analyses, SearchOutcome(moves, False, ""))
    improvement.quickly()
    assert improvement.cost == 3 and improvement.outcome().moves == moves


def test_a_bucket_comes_to_be_filled_and_emptied_at_once():
    text = """
facts at(0), holds(0.0), poured(0.0)
operator go(?to: 0..2) if at(?from), abs(?from - ?to) == 1 then at(?to), not at(?from)
operator fill if at(0), holds(?h), ?h < 200 then holds(?h + 0.5), not holds(?h)
operator pour if at(2), holds(?h), ?h > 0, poured(?p)
  then holds(?h - 0.5), not holds(?h), poured(?p + 0.5), not poured(?p)
goal poured(?p), ?p >= 3
"""
    there, back = [("fill",), ("go", 1), ("go", 2), ("pour",)], [("go", 1), ("go", 0)]
    problem, analyses, moves = grounded(prodsys.parse(text), (there + back) * 5 + there)
    improver = PlanImprover(analyses.space, moves, analyses.meter)
    assert analyses.task.numbers
    improver.batch_repeated_steps()
    improver.eliminate_actions()
    assert [problem.step(move).name for move in improver.moves] == ["fill"] * 6 + ["go"] * 2 + ["pour"] * 6


@seeded(0.3)
def test_batching_keeps_a_plan(rng):
    ground = Ground(rng, conditional=rng.random() < 0.5)
    if ground.optimum is not None:
        analyses, moves = ground.analyses(), wandering(rng, ground)
        improver = PlanImprover(analyses.space, moves, analyses.meter)
        improver.batch_repeated_steps()
        assert ground.cost_of(improver.moves) <= ground.cost_of(moves)


def test_a_van_is_charged_on_the_way_to_where_it_would_run_flat():
    text = """
facts at(0), battery(100.5), lies(1, 0), lies(2, 0)
operator drive(?to: 0..3) cost 30 if at(?from), abs(?from - ?to) == 1, battery(?b), ?b >= 30
  then at(?to), not at(?from), battery(?b - 30), not battery(?b)
operator charge if at(1), battery(?b) then battery(?b + 60.25), not battery(?b)
operator fly(?p) cost 500 if lies(?p, 0) then lies(?p, 3), not lies(?p, 0)
operator pick(?p) if at(?x), lies(?p, ?x) then aboard(?p), not lies(?p, ?x)
operator drop(?p) if at(?x), aboard(?p) then lies(?p, ?x), not aboard(?p)
goal lies(1, 3), lies(2, 3), at(2)
"""
    assert replanned(prodsys.parse(text), [("fly", 1), ("fly", 2), ("drive", 1), ("drive", 2)], 150) == 125


def test_runs_that_cancel_are_taken_out_as_far_as_the_plan_allows():
    text = """
facts height(0.0)
operator rise if height(?h) then height(?h + 1.5), not height(?h)
operator sink if height(?h) then height(?h - 2), not height(?h)
operator look if height(?h), ?h >= 12 then seen
goal seen, height(?h), ?h <= 0
"""
    problem, analyses, moves = grounded(prodsys.parse(text), [("rise",)] * 16 + [("look",)] + [("sink",)] * 12)
    improver = PlanImprover(analyses.space, moves, analyses.meter)
    cancel_opposite_runs(analyses.space, improver)
    assert [problem.step(move).name for move in improver.moves] == ["rise"] * 8 + ["look"] + ["sink"] * 6
