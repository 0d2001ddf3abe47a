"""The search family, audits and comparisons, on programs."""

from itertools import islice
from math import inf

import networkx
import pytest
from hypothesis import note

import prodsys
from prodsys.limits import Budget, Meter
from prodsys.planning import options
from prodsys.planning.instance import planning_instance
from prodsys.planning.spaces.problems import GroundProblem, LiftedProblem
from prodsys.search.options import METHODS
from tests.planning.tasks import example, switches
from tests.twins.graphs import true_costs
from tests.twins.planner import cheapest_first, optimum, replay
from tests.twins.planning_programs import PlanningWriter
from tests.twins.programs import Scope
from tests.twins.seeds import seeded

TICKET = "facts coin\noperator buy(?x: [tea, ticket]) if coin then has(?x), not coin\ngoal has(tea), has(ticket)"


@seeded(0.2)
def test_each_method_keeps_its_promises(rng):
    text, space = switches(rng)
    program, best = prodsys.parse(text), optimum(space, cheapest_first(space))
    for method, kind in METHODS.items():
        if not best and method in ("iterative-deepening", "idastar"):  # they would try every path
            continue
        note((text, method))
        settings = {"generate-and-test": {"tries": 50}, "hill-climbing": {"restarts": 1}}.get(method, {})
        result = prodsys.plan(program, method=method, lifted=rng.random() < 0.3, **settings)
        if result.status == "solved":
            assert result.cost == replay(space, result.plan)
            assert result.optimal == (kind.cheapest != "never" or result.cost == 0)
            assert not result.optimal or result.cost == best[0]
        else:
            assert result.status == ("unsolvable" if kind.complete else "gave_up")
            assert not (best and kind.complete)


def own_heuristics_agree(program, most=40):
    """Walks both spaces in step. False if the heuristic is not compiled."""
    instance = planning_instance(program, None, Budget())
    if prodsys.plan(program, method="greedy", heuristic="file").stats["space"] == "lifted":
        return False
    sides = GroundProblem(instance, Meter(Budget()), True, True), LiftedProblem(instance, Meter(Budget()), "")
    heuristics = [side.heuristic("file") for side in sides]
    pairs = [(0, 0)]
    for pair in islice(pairs, most):
        assert heuristics[0].estimate(pair[0]) == pytest.approx(heuristics[1].estimate(pair[1]))
        successors = []
        for side, state in zip(sides, pair, strict=True):
            side.space.expand(state)
            successors.append({side.step(m): side.space.successor(state, m) for m in side.space.moves.to_array()})
        assert successors[0].keys() == successors[1].keys()
        pairs += dict.fromkeys(new for s in successors[0] if (new := (successors[0][s], successors[1][s])) not in pairs)
    return True


@seeded(0.3)
def test_the_compiled_own_heuristic_equals_the_lifted_one(rng):
    writer = PlanningWriter(rng)
    domain = writer.domain()

    def term():
        scope = Scope(1)
        match writer.pick("count", "sum", "choice", "any"):
            case "count":
                return f"count({', '.join(writer.conditions(scope, 2))})"
            case "sum":
                pattern = writer.pattern(scope, writer.pick(*writer.changing))
                return f"sum({writer.atom('n', scope)} for {pattern})"
            case "choice":
                return f"(3 if {writer.filter(scope)} else 0.5)"
        return writer.number(scope)

    text = f"{domain}goal true\nheuristic 4 + 2 * ({term()}) - ({term()}) / 4 + ({term()})"
    note(text)
    own_heuristics_agree(prodsys.parse(text))


@pytest.mark.parametrize("name", ["eight_puzzle", "maze", "route"])
def test_the_shipped_heuristics_are_compiled(name):
    assert own_heuristics_agree(example(name))


def test_a_heuristic_that_is_no_sum_is_run_lifted():
    program = prodsys.parse("operator o(?x: 1..2) then p(?x)\ngoal p(2)\nheuristic count(p(_)) * count(p(_))")
    result = prodsys.plan(program, method="astar", heuristic="file")
    assert (result.cost, result.optimal, result.stats["space"]) == (1, False, "lifted")


@seeded(0.2)
def test_an_audit_agrees_with_the_twin(rng):
    text, space = switches(rng)
    weights = {name: rng.choice([0, 0, 0.5, 1]) for name in "abcdef"}
    text += "\nheuristic " + " + ".join(f"({weight} if {name} else 0)" for name, weight in weights.items())
    note(text)
    states = [state for state, *_ in cheapest_first(space)]
    graph = networkx.DiGraph((state, after) for state in states for _, after in space.steps(state).values())
    graph.add_nodes_from(states)
    goals = set(filter(space.is_goal, states))
    costs = true_costs(graph, goals) if goals else dict.fromkeys(states, inf)
    h = {state: sum(weights.get(name, 0) for name, _ in state) for state in states}
    program = prodsys.parse(text)
    result = prodsys.audit(program)
    assert result.states == len(states)
    assert result.admissible == all(h[state] <= costs[state] for state in states)
    assert result.monotonic == (all(h[a] <= 1 + h[b] for a, b in graph.edges) and not any(map(h.get, goals)))
    assert prodsys.audit(program, "max")[:3] == ("audited", True, True)
    assert prodsys.audit(program, "lmcut").admissible
    assert prodsys.audit(program, "blind", against="max").more_informed is False


@pytest.mark.parametrize("operator", ["(?x: 1..12) then n(?x), not n(0)", " if n(?x) then n(?x + 1), not n(?x)"])
def test_a_limit_keeps_an_audits_counter_example(operator):
    program = prodsys.parse(f"operator up{operator}\nfacts n(0)\ngoal n(1)\nheuristic (5 if n(0) else 0)")

    class Impatient(Budget):
        def check(self):
            if self.activity().startswith("exploring") and self.memory_limit < inf:
                self.time_limit = 0
            super().check()

    result = prodsys.audit(program, against="blind", budget=Impatient())
    assert result[:4] == ("gave_up", False, False, None) and "time limit" in result.reason
    assert result.counter_examples["admissible"].state == ["n(0)"]


@pytest.mark.parametrize("method", ["auto", "astar", "best-first", "breadth-first", "depth-first", "beam"])
def test_dead_ends_are_counted(method):
    assert prodsys.plan(prodsys.parse(TICKET), method=method).stats["dead_ends"] == 2


@pytest.mark.parametrize("method", ["iterative-deepening", "idastar"])
def test_deepening_keeps_only_the_path_and_still_ends(method):
    stats = prodsys.plan(example("sussman"), method=method, heuristic="blind").stats
    assert stats["peak_closed"] <= 7 < stats["expanded"]
    assert prodsys.plan(prodsys.parse(TICKET), method=method).status == "unsolvable"


def test_the_maze_traps_only_the_methods_that_never_look_back():
    trials = prodsys.compare(example("maze"), ["greedy:file", "best-first:file", "hill-climbing:file,ff", "astar"])
    assert [result.status for _, result in trials] == ["gave_up", "solved", "solved", "solved"]
    assert [result.stats["heuristic"] for _, result in trials] == ["file", "file", "file,ff", "lmcut"]


def test_a_comparison_goes_on_past_a_method_that_cannot_run():
    trials = prodsys.compare(example("doubling"), ["goal-stack", "breadth-first"])
    assert [result.status for _, result in trials] == ["unhandled", "solved"]
    assert [name for name, _ in prodsys.compare(example("route"))] == list(options.METHODS)
    assert [name for name, _ in prodsys.compare(example("route"), "astar")] == ["astar"]


def test_every_call_can_answer_the_rules_questions():
    program = prodsys.parse(
        'relation key(held: bool)\nrule r then ask key(_) "Key?"\noperator open if key(true) then inside\ngoal inside'
    )
    steps, ask = [prodsys.Step("open")], {"Key?": "yes"}
    assert prodsys.plan(program, ask=ask).plan == prodsys.repair(program, [], ask=ask).plan == tuple(steps)
    assert prodsys.plan(program, ask=lambda _: False).status == "unsolvable"
    assert prodsys.validate(program, steps, ask=ask).status == "valid"
    assert prodsys.relax(program, steps, ask=ask).stages == [[0]]
    assert prodsys.audit(program, "max", ask=ask).admissible
    assert prodsys.compare(program, ["astar"], ask=ask)[0].result.cost == 1
