"""Each technique of the default planner keeps its promise on generated tasks, judged by their whole state space."""

from itertools import combinations_with_replacement
from math import inf
from random import Random

import networkx as nx
import pytest

from prodsys.planning.algorithms.bfws import BFWS
from prodsys.planning.algorithms.partial_expansion_astar import PartialExpansionAStar
from prodsys.planning.algorithms.stubborn_sets import StubbornSets
from prodsys.planning.analysis.mutex_groups import MutexGroups
from prodsys.planning.analysis.true_atoms import TrueAtomBound
from prodsys.planning.heuristics.cost_partitioning import SaturatedCostPartitioning
from prodsys.planning.heuristics.landmarks import LandmarkCount
from prodsys.planning.heuristics.lm_cut import LandmarkCut
from prodsys.planning.plans.improvement import PlanImprover
from prodsys.planning.portfolio.components import Component
from prodsys.planning.portfolio.satisficing import greedy
from prodsys.search.algorithm import Status
from tests.twins.ground import Ground, numbered_states
from tests.twins.seeds import seeded


def plan_of(search, analyses):
    is_found = search.run(10**6) is Status.SOLVED
    return [analyses.origins[move] for move in search.solution] if is_found else None


def partitioning(analyses, mutexes):
    variables = MutexGroups(analyses.task, mutexes, analyses.meter)
    heuristic = SaturatedCostPartitioning(analyses.space, variables, analyses.relaxation, analyses.meter)
    for _ in range(25):
        heuristic.try_pattern()
    for state, _ in list(numbered_states(analyses.space))[:4]:
        heuristic.try_order(state)
    return heuristic


@seeded(1)
def test_mutexes_rule_out_nothing_that_a_plan_passes(rng):
    ground = Ground(rng)
    analyses, mutexes = ground.analyses().without_useless_operators()
    for state in ground.remaining:
        true = [literal for literal in ground.literals if ground.holds([literal], state)]
        assert all(mutexes.together(*pair) for pair in combinations_with_replacement(true, 2))
    used = {operator for _, target, operator in ground.graph.edges if target in ground.remaining}
    assert used <= set(analyses.origins)
    assert ground.remaining.keys() <= {atoms for _, atoms in numbered_states(analyses.space)}


@seeded(1)
def test_projections_never_overestimate(rng):
    ground = Ground(rng)
    analyses, mutexes = ground.analyses().without_useless_operators()
    heuristic = partitioning(analyses, mutexes)
    for state, atoms in numbered_states(analyses.space):
        assert heuristic.estimate(state) <= ground.remaining.get(atoms, inf)


@seeded(1)
def test_every_form_of_a_star_finds_the_optimum(rng):
    ground = Ground(rng, conditional=rng.random() < 0.3)
    analyses, heuristic, stubborn = ground.analyses(), None, None
    if not ground.effects:
        analyses, mutexes = analyses.without_useless_operators()
        heuristic, stubborn = partitioning(analyses, mutexes), StubbornSets(analyses.space, analyses.meter)
    for cuts in (None, LandmarkCut(analyses.space, analyses.relaxation, analyses.meter)):
        for bound in (inf, ground.optimum or 0, (ground.optimum or 0) + 0.5):
            analyses.space.restart()
            search = PartialExpansionAStar(analyses.space, cuts, analyses.meter, stubborn, bound)
            search.most_kept = rng.choice([0, 1, 3, search.most_kept])
            if heuristic and rng.random() < 0.5:
                search.heuristic = heuristic
            plan = plan_of(search, analyses)
            if ground.optimum is None or bound == ground.optimum:
                assert plan is None
            else:
                assert ground.cost_of(plan) == ground.optimum


@seeded(1)
def test_every_plan_passes_every_landmark(rng):
    ground = Ground(rng, conditional=rng.random() < 0.5)
    analyses = ground.analyses()
    goals = {state for state in ground.graph if ground.holds(ground.goal, state)}
    for literal in analyses.landmarks.literals.to_array():
        without = ground.graph.subgraph(state for state in ground.graph if not ground.holds([literal], state))
        assert ground.start not in without or not goals & {ground.start, *nx.descendants(without, ground.start)}
    count = LandmarkCount(analyses.space, analyses.landmarks, analyses.meter)
    for state, atoms in numbered_states(analyses.space):
        assert (count.estimate(state) == 0) == (atoms in goals)


@seeded(1)
def test_the_greedy_searches_are_complete_and_improving_keeps_a_plan(rng):
    ground = Ground(rng, conditional=rng.random() < 0.5)
    analyses = ground.analyses()
    for looks_ahead, seed in ((False, 0), (True, 0), (True, 1), (False, 2)):
        plan = plan_of(greedy("", analyses, analyses.relaxed_plan, looks_ahead, seed).search, analyses)
        assert (plan is None) == (ground.optimum is None)
        if plan is not None:
            improver = PlanImprover(analyses.space, plan, analyses.meter)
            improver.eliminate_actions()
            shortened = ground.cost_of(improver.moves)
            improver.search_neighbourhood(3)
            assert ground.cost_of(improver.moves) <= shortened <= ground.cost_of(plan)
            assert improver.search_neighbourhood(10**7) and ground.cost_of(improver.moves) == ground.optimum


@seeded(1)
def test_what_width_search_finds_is_a_plan(rng):
    ground = Ground(rng, conditional=rng.random() < 0.5)
    analyses = ground.analyses()
    plan = plan_of(BFWS(analyses.space, analyses.relaxed_plan, analyses.meter), analyses)
    if plan is not None:
        assert ground.cost_of(plan) >= ground.optimum
    else:
        assert ground.optimum is None or len(nx.shortest_path(ground.graph, ground.start)) > 4


@pytest.fixture(scope="module")
def samples():
    grounds = (Ground(Random(seed)) for seed in range(150))
    return [ground for ground in grounds if ground.optimum and len(ground.graph) > 8][:40]


def test_the_techniques_are_not_idle_on_the_generated_tasks(samples):
    dropped = dead_ends = exact = inner_landmarks = by_width = fewer = 0
    for ground in samples:
        whole = ground.analyses()
        inner_landmarks += whole.landmarks.literals.size > len(ground.goal)
        by_width += plan_of(BFWS(whole.space, whole.relaxed_plan, whole.meter), whole) is not None
        analyses, mutexes = whole.without_useless_operators()
        dropped += len(analyses.origins) < len(ground.operators)
        dead_ends += mutexes.knows_dead_ends
        exact += partitioning(analyses, mutexes).estimate(0) == ground.optimum
        generated = []
        for stubborn in (None, StubbornSets(analyses.space, analyses.meter)):
            analyses.space.restart()
            search = PartialExpansionAStar(analyses.space, None, analyses.meter, stubborn, inf)
            plan_of(search, analyses)
            generated.append(search.generated)
        fewer += generated[1] < generated[0]
    assert len(samples) == 40 and min(dropped, dead_ends, exact, inner_landmarks, fewer) >= 10 and by_width >= 35


@seeded(1)
def test_taking_all_cuts_at_once_keeps_lm_cut_admissible(rng):
    ground = Ground(rng, conditional=rng.random() < 0.5)
    analyses = ground.analyses()
    cuts = LandmarkCut(analyses.space, analyses.relaxation, analyses.meter)
    cuts.most_rounds, cuts.most_work = rng.choice([0, 0, 1]), 0
    for state, atoms in numbered_states(analyses.space):
        assert cuts.estimate(state) <= ground.remaining.get(atoms, inf)
    analyses.space.restart()
    plan = plan_of(PartialExpansionAStar(analyses.space, cuts, analyses.meter, None, inf), analyses)
    assert (None if plan is None else ground.cost_of(plan)) == ground.optimum


@seeded(1)
def test_states_as_lists_behave_as_bit_sets_do(rng):
    ground = Ground(rng, conditional=rng.random() < 0.5)
    assert max(map(len, ground.graph)) <= TrueAtomBound(ground.task).at_most(1000)
    bits = ground.analyses()
    ground.task = ground.task._replace(atom_count=3000, basic_count=3000)
    lists = ground.analyses()
    assert lists.space.has_lists and not bits.space.has_lists
    assert list(numbered_states(lists.space)) == list(numbered_states(bits.space))
    found = []
    for analyses in (bits, lists):
        # The searches take turns, each with states of its own.
        components = [greedy("", analyses, analyses.relaxed_plan, looks_ahead, 0) for looks_ahead in (False, True)]
        components.append(Component("", analyses).begin(BFWS(analyses.space, analyses.relaxed_plan, analyses.meter)))
        while running := [each for each in components if each.search.status is Status.IN_PROGRESS]:
            for component in running:
                component.resume()
                component.search.run(1)
        found.append([(each.search.solution, each.search.expanded) for each in components])
    assert found[0] == found[1]
