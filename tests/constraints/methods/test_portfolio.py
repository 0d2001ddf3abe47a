"""Our own optimisation: local search, neighbourhoods and bounds, each against brute force or a plain evaluation."""

from array import array
from decimal import Decimal
from fractions import Fraction
from math import inf
from random import Random
from unittest.mock import patch

import pytest

import prodsys
from prodsys.constraints.incumbent import Incumbent
from prodsys.constraints.local_search.annealing import LocalSearch
from prodsys.constraints.local_search.building import Landscape, is_suited
from prodsys.constraints.local_search.network import Dice
from prodsys.constraints.local_search.waits import waits_of
from prodsys.constraints.methods import portfolio
from prodsys.constraints.model import LIMIT
from prodsys.constraints.neighbourhoods.search import NeighbourhoodSearch
from prodsys.constraints.solution_check import Checker
from prodsys.constraints.solving import Solving
from prodsys.constraints.structure import Structure
from prodsys.instance import instance_from
from tests.constraints.methods.portfolios import MODELS, held_back
from tests.constraints.methods.test_solving import Checks
from tests.constraints.test_against_twin import compare
from tests.test_domains import load
from tests.twins.constraints import SUPPLIED
from tests.twins.seeds import seeded


def prepared(text, method="builtin"):
    """A portfolio that has not begun, and the structure of its model."""
    instance = instance_from(prodsys.parse(text), SUPPLIED, prodsys.Budget(), None)
    method = Solving(instance, method, "one", None, 0, None)._prepare()
    method = getattr(method, "_method", method)
    method._structure = Structure(method.model, method.meter)
    return method, method._structure


def improved(text, kind, work):
    """The best cost after one search alone has worked on the first solution, the cost of that, and the method."""
    method, structure = prepared(text)
    best = Incumbent(method.model, structure.cost)
    best.offer(next(method.solutions()))
    method._make_spare()
    first, search = best.values[best.cost], kind(structure, method._spare_at_root, best, 0)
    for _ in range(10):
        search.turn(work // 10)
    return best.values[best.cost], first, method


def tour(rng, count, is_symmetric=True):
    lengths = {(a, b): rng.randint(1, 99) for a in range(count) for b in range(count) if a != b}
    lengths = {pair: lengths[tuple(sorted(pair)) if is_symmetric else pair] for pair in lengths}
    text = f"""facts {", ".join(f"far{(*pair, length)}" for pair, length in lengths.items())}
var next[0..{count - 1}] in 0..{count - 1}
constraint circuit(?c, next[?c] for ?c in 0..{count - 1})
minimize sum(the(?d for far(?c, next[?c], ?d)) for ?c in 0..{count - 1})"""
    return text, lengths


def shop(rng, resource, jobs=4):
    tasks = [(j, s, m, rng.randint(1, 9)) for j in range(jobs) for s, m in enumerate(rng.sample(range(3), 3))]
    return f"""facts {", ".join(f"task{task}" for task in tasks)}
var start[0..{jobs - 1}, 0..2] in 0..120
constraint forall (task(?j, ?s, _, ?h), ?s < 2: start[?j, ?s] + ?h <= start[?j, ?s + 1])
constraint {resource}
minimize max(start[?j, 2] + ?h for task(?j, 2, _, ?h))"""


RESOURCES = {
    "no_overlap": "forall (?m in 0..2: no_overlap(start[?j, ?s], ?h for task(?j, ?s, ?m, ?h)))",
    "cumulative": "cumulative(4, start[?j, ?s], ?h, ?m + 1 for task(?j, ?s, ?m, ?h))",
    "setups": """forall (task(?j, ?s, ?m, ?h), task(?k, ?t, ?m, ?g), ?j < ?k:
  start[?j, ?s] + ?h + ?k <= start[?k, ?t] or start[?k, ?t] + ?g + ?j <= start[?j, ?s])""",
}
GRID = """var x[1..4, 1..5] in 0..2
var load[1..4] in 0..50
constraint forall (?r in 1..4: load[?r] == sum(?c * x[?r, ?c] for ?c in 1..5), 6 <= load[?r] <= 9)
constraint forall (?c in 1..5: sum(x[?r, ?c] for ?r in 1..4) == 2)
minimize sum((?r * 7 + ?c * 3) % 5 * x[?r, ?c] for ?r in 1..4, ?c in 1..5) + max(load[?r] for ?r in 1..4)"""


@pytest.mark.parametrize("kind", MODELS)
@seeded(0.08)
def test_all_the_searches_together_give_the_optimum(kind, rng):
    with held_back(rng.choice([3, 12])):
        compare(MODELS[kind](rng), ["builtin"])


@pytest.mark.parametrize("kind", MODELS)
@seeded(0.08)
def test_every_bound_on_the_way_is_true(kind, rng):
    model, seen = MODELS[kind](rng), []
    best, sign = model.optimum(model.solutions()), 1 if model.sense == "minimize" else -1
    with held_back(rng.choice([0, 5])):
        method = rng.choice(["builtin", "builtin", "propagation"])
        prodsys.solve(prodsys.parse(model.text), method=method, functions=SUPPLIED, on_solution=seen.append)
    assert bool(seen) == (best is not None), model.text
    for result in seen:
        if result.bound is not None and not result.optimal:
            slack = abs(best) / Fraction(10**12) if model.has_rounded else 0
            assert sign * Fraction(result.bound) <= sign * Fraction(best) + slack, model.text


def check_moves(text, rng, count=40):
    method, structure = prepared(text)
    model, first = method.model, next(method.solutions(), None)
    if first is None or not is_suited(structure):
        return 0
    landscape = Landscape(structure, model.domains[: len(model.slots)], Dice(rng.getrandbits(30)), waits_of(structure))
    network, moves, made = landscape.network, landscape.moves, 0
    moves.load([*first, LIMIT, *[domain[0] for domain in landscape.domains[len(first) + 1 :]]])
    for _ in range(count * bool(moves.kinds)):
        before = array("q", network.cells)
        if moves.make(rng.choice(moves.kinds), rng.choice([0, inf])) and rng.random() < 0.7:
            moves.commit()
            made += 1
        else:
            network.undo(0)
            assert array("q", network.cells) == before, text
        values = list(network.cells)[: len(first)]
        assert all(values[v] in model.domains[v] for v in range(len(model.slots))), text
        expected = values[:]
        model.complete(expected)
        assert all(values[v] == expected[v] for v in landscape.defined if v < len(first)), text
        broken = sum(not each.evaluate(expected) for each in structure.requirements)
        assert network.broken == network.violated.size == broken, text
    return made


@pytest.mark.parametrize("kind", MODELS)
@seeded(0.12)
def test_the_network_follows_moves_as_a_plain_evaluation_does(kind, rng):
    check_moves(MODELS[kind](rng).text, rng)


@seeded(0.05)
def test_so_it_does_on_tours_and_grids(rng):
    timetable = shop(rng, RESOURCES[rng.choice(list(RESOURCES))]).replace("minimize max", "minimize sum")
    assert all(check_moves(text, rng) for text in (tour(rng, 9, rng.random() < 0.5)[0], GRID, timetable))


@pytest.mark.parametrize("kind", [LocalSearch, NeighbourhoodSearch])
@pytest.mark.parametrize("name", ["symmetric", "asymmetric", "grid"])
def test_each_search_reaches_the_optimum_by_itself(kind, name):
    text = GRID if name == "grid" else tour(Random(3), 8, name == "symmetric")[0]
    cost, first, _ = improved(text, kind, 400_000)
    assert first > cost == prodsys.solve(prodsys.parse(text), method="propagation").objective


@pytest.mark.parametrize("resource", RESOURCES)
def test_neighbourhoods_shorten_a_schedule_and_leave_nothing_assumed(resource):
    text = shop(Random(2), RESOURCES[resource])
    cost, first, method = improved(text, NeighbourhoodSearch, 600_000)
    assert first > cost == prodsys.solve(prodsys.parse(text), method="builtin").objective
    late = [120 - 10 * (3 * job + 2 - step) for job in range(4) for step in range(3)]
    solver = method._spare_at_root()
    solver.ceiling = LIMIT
    solver.guide(late)
    assert solver.assume(array("i", range(12)), ()) and solver.find(1) and solver.solution(12) == late


def test_local_search_is_right_where_terms_are_fused():
    text = """var slot[1..7] in 1..5
constraint forall (?a in 1..7, ?b in ?a + 1..7, (?a + ?b) % 3 == 0: slot[?a] != slot[?b])
minimize sum(?a for ?a in 1..7, ?b in ?a + 1..7, ?a * ?b % 4 > 0, abs(slot[?a] - slot[?b]) <= 1)"""
    assert check_moves(text, Random(0))
    cost, first, _ = improved(text, LocalSearch, 400_000)
    assert first > cost == prodsys.solve(prodsys.parse(text), method="propagation").objective


def test_the_relaxation_proves_a_packing():
    text = """var bin[1..24] in 1..12
constraint forall (?b in 1..12: sum(3 + ?i % 3 for ?i in 1..24, bin[?i] == ?b) <= 15)
minimize max(bin[?i] for ?i in 1..24)"""
    with patch.multiple(portfolio, _TURN=20_000, _TURN_FOR_A_CONSTRAINT=0, _SMALL=0, _TURNS_BEFORE_BOUNDING=2):
        result = prodsys.solve(prodsys.parse(text), method="builtin", budget=prodsys.Budget(100))
    assert (result.objective, result.optimal) == (7, True) and result.stats["backtracks"] < 20_000


@pytest.mark.parametrize("resource", ["no_overlap", "cumulative"])
@seeded(0.04)
def test_branching_on_intervals_loses_no_optimum(resource, rng):
    """Whether or not it pays to start early."""
    pytest.importorskip("ortools")
    text = shop(rng, RESOURCES[resource], 3)
    if rng.random() < 0.5:
        text = text[: text.index("minimize")].replace("0..120", "0..45")
        text += "minimize sum(abs(start[?j, 2] - 25) for ?j in 0..2) + abs(start[0, 0] - 3)"
    with held_back(rng.choice([0, 10])):
        result = prodsys.solve(prodsys.parse(text), method="builtin")
    assert result.objective == prodsys.solve(prodsys.parse(text), method="cp-sat").objective, text


def test_local_search_finds_a_first_solution():
    with held_back(10**9):
        result = prodsys.solve(load("queens", n=12), method="builtin", budget=prodsys.Budget(60))
    assert result.status == "solved" and result.stats["moves"] > 0 == result.stats["backtracks"]


@pytest.mark.parametrize("method", ["builtin", "propagation"])
def test_a_tour_of_nodes_far_apart_in_a_wide_range(method):
    text = (
        "var next[1..14] in 1..10 ** 12\nconstraint circuit(?c * 10 ** 10, next[?c] for ?c in 1..14)\nminimize next[1]"
    )
    result = prodsys.solve(prodsys.parse(text), method=method, budget=Checks(1000, during="searching"))
    assert (result.objective, result.optimal) == (2 * 10**10, True)


@pytest.mark.parametrize(
    "constraint",
    [
        "forall (?r in 1..99: all_different(x[?r], x[?r + 1], x[?r + 2]))",
        "forall (?r in 1..99: no_overlap(x[?t], 5 for ?t in ?r..?r + 2))",
        "cumulative(100, x[?t] // 2, 30000, 1 for ?t in 1..200)",
    ],
)
def test_local_search_keeps_no_cell_for_each_of_many_wide_ranges(constraint):
    _, structure = prepared(f"var x[1..200] in 0..60000\nconstraint {constraint}")
    landscape = Landscape(structure, structure.model.domains[:200], Dice(0), None)
    landscape.network.load([domain[0] for domain in landscape.domains])
    assert len(landscape.network.cells) < 10_000


def test_a_tour_that_fails_before_any_choice_has_no_solution():
    text = "var next[1..20] in 1..20\nconstraint circuit(?c, next[?c] for ?c in 1..20), next[1] == 2, next[2] == 1\n"
    assert prodsys.solve(prodsys.parse(text + "minimize next[3]")).status == "unsolvable"


def test_a_seed_repeats_the_whole_search():
    def run(seed):
        seen = []
        with held_back(20):
            result = prodsys.solve(prodsys.parse(GRID), method="builtin", seed=seed, on_solution=seen.append)
        return [each.solutions for each in seen], {**result.stats, "seconds": 0}

    assert run(1) == run(1) != run(2)


@pytest.mark.parametrize(
    ("objective", "kind"),
    [
        ("minimize mark[10] + 5", int),
        ("maximize 100 - 2 * mark[10]", int),
        ("minimize mark[10] / 3", float),
        ("maximize -mark[10] / 3", float),
        ("minimize mark[10] * sqrt(2) + 1", float),
        ('minimize mark[10] * decimal("1.25")', Decimal),
    ],
)
def test_a_bound_is_in_the_units_of_the_objective(objective, kind, monkeypatch):
    monkeypatch.setattr(portfolio, "_TURN", 20_000)

    def program(last):
        lines = [line for line in GOLOMB.splitlines() if not line.startswith("minimize")]
        return prodsys.parse(
            "\n".join([*lines, objective]) if last is None else f"var mark[[10]] in [{last}]\n{objective}"
        )

    result = prodsys.solve(program(None), method="builtin", budget=Checks(3))
    weakest, optimum = (prodsys.solve(program(last)).objective for last in (8, 55))
    assert type(result.bound) is type(result.objective) is kind and not result.optimal
    assert min(weakest, optimum) < result.bound < max(weakest, optimum)
    larger = max(abs(result.objective), abs(result.bound))
    assert result.gap == pytest.approx(float(abs(result.objective - result.bound) / larger))


GOLOMB = """var mark[1..10] in 0..100
constraint mark[1] == 0, forall (?i in 2..10: mark[?i - 1] < mark[?i])
constraint all_different(mark[?j] - mark[?i] for ?i in 1..10, ?j in ?i + 1..10)
minimize mark[10]"""


def test_each_better_solution_is_heard_of_and_ctrl_c_returns_the_last():
    seen = []

    def hear(result):
        seen.append(result)
        if len(seen) == 3:
            raise KeyboardInterrupt

    result = prodsys.solve(prodsys.parse(GOLOMB), method="propagation", on_solution=hear)
    assert seen[0].objective > seen[1].objective > seen[2].objective == result.objective
    assert [each.solutions[0]["mark", 10] for each in seen] == [each.objective for each in seen]
    assert (result.status, result.optimal, result.reason) == ("solved", False, "interrupted")


def test_a_solution_on_the_way_may_be_too_large_for_a_float():
    program, seen = prodsys.parse("var x in 0..2\nminimize (2 - x) * 1e308 * 10 + 0.5"), []
    result = prodsys.solve(program, method="backtracking", on_solution=seen.append)
    assert (seen[0].objective, result.objective) == (inf, 0.5)


def test_a_limit_in_the_middle_of_a_turn_loses_no_solution():
    method, _ = prepared(GOLOMB)
    method.meter.budget = Checks(5, during="")
    seen = []
    with pytest.raises(prodsys.LimitReached):
        seen.extend(method.improving())
    assert seen == [method._best.values]


@pytest.mark.parametrize("stop", [KeyboardInterrupt(), prodsys.LimitReached("enough")])
def test_a_signal_during_the_check_of_a_solution_does_not_lose_it(stop, monkeypatch):
    check, seen = Checker.check, []

    def stopped_once(self, row):
        seen.append(row[-1])
        if len(seen) == 2:
            raise stop
        return check(self, row)

    monkeypatch.setattr(Checker, "check", stopped_once)
    result = prodsys.solve(prodsys.parse(GOLOMB), method="propagation", on_solution=id)
    assert seen[0] > seen[1] == result.objective and not result.optimal
