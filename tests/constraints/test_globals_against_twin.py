"""`circuit`, `no_overlap` and `cumulative` under every method, against brute force."""

from functools import partial
from itertools import permutations
from math import dist
from unittest.mock import patch

import pytest

import prodsys
from tests.constraints.test_against_twin import COMPLETE, compare, rows
from tests.twins.constraints import Piece, RandomModel, applied, constant
from tests.twins.global_constraints import RandomCircuit, RandomPairs, RandomResource, schedules, shortest_tour
from tests.twins.seeds import seeded

KINDS = {
    "resource": RandomResource,
    "rounded": partial(RandomResource, rounded=True),
    "circuit": RandomCircuit,
    "pairs": RandomPairs,
}


@pytest.mark.parametrize("kind", KINDS)
@seeded(0.16)
def test_complete_methods_give_exactly_the_solutions_and_the_optimum(kind, rng):
    compare(KINDS[kind](rng), ["auto", rng.choice(COMPLETE[1:])])


@pytest.mark.parametrize("kind", KINDS)
@seeded(0.15)
def test_cp_sat_does_too(kind, rng):
    pytest.importorskip("ortools")
    compare(KINDS[kind](rng), ["cp-sat"])


@pytest.mark.parametrize("kind", ["resource", "circuit", "pairs"])
@seeded(0.05)
def test_min_conflicts_gives_right_solutions_or_gives_up(kind, rng):
    model = KINDS[kind](rng)
    result = prodsys.solve(prodsys.parse(model.text), method="min-conflicts", limit=1)
    assert set(rows(result.solutions)) <= set(rows(model.solutions())), model.text
    assert result.status == ("solved" if result.count else "gave_up")


@pytest.mark.parametrize("capacity", [1, 3, 5])
@seeded(0.2)
def test_tight_resources_keep_all_their_schedules(capacity, rng):
    """Enough intervals, in narrow windows, for edge finding to have its say. No pair has an order of its own."""
    count = rng.randint(4, 7)
    lengths = [rng.randint(1, 4) for _ in range(count)]
    demands = [rng.randint(1, capacity) for _ in range(count)]
    horizon = int(sum(map(int.__mul__, lengths, demands)) / capacity * rng.uniform(1, 1.3))
    text, windows = f"var s[0..{count - 1}] in -1..{horizon + 6}\n", []
    for task, (length, demand) in enumerate(zip(lengths, demands, strict=True)):
        first = rng.randint(0, max(horizon - length - 2, 0))
        window = list(range(first, first + rng.randint(2, 6)))
        windows.append(window + [None] * (rng.random() < 0.3))
        text += f"facts task({task}, {length}, {demand})\n"
        text += f"constraint s[{task}] in {[-1 if each is None else each for each in windows[-1]]}\n"
    form = "no_overlap(s[?t], ?l" if capacity == 1 else f"cumulative({capacity}, s[?t], ?l, ?d"
    text += f"constraint {form} for task(?t, ?l, ?d), s[?t] >= 0)"
    with patch("prodsys.constraints.resources._MOST_ORDERS", 0):
        result = prodsys.solve(prodsys.parse(text), count=True, method=rng.choice(["auto", "propagation"]))
    assert result.count == len(schedules(windows, lengths, demands, capacity)), text


@seeded(0.2)
def test_cp_sat_finds_the_optimum_of_soft_constraints(rng):
    pytest.importorskip("ortools")
    model = RandomModel(rng)
    model.constraints = [Piece("x == x", lambda _: True)]
    for _ in range(4):
        template, weight = "{} + ({} if {} else 0)", constant(rng.choice([-3, -1, 2, 5]))
        wish = model.condition(rng.randint(0, 2), ())
        model.objective = applied(
            template, lambda total, more, holds: total + more * holds, model.objective, weight, wish
        )
    compare(model, ["cp-sat"])


def tour_text(costs, count):
    text = "".join(f"facts far({a}, {b}, {cost})\n" for (a, b), cost in costs.items())
    return (
        f"{text}var next[0..{count - 1}] in 0..{count - 1}\nconstraint circuit(?c, next[?c] for ?c in 0..{count - 1})\n"
    )


LENGTH = "sum(the(?d for far(?c, next[?c], ?d)) for ?c in 0..{})"


@seeded(0.3)
def test_the_bound_on_a_tour_loses_no_optimum(rng):
    count, density, low = rng.randint(4, 9), rng.choice([0.5, 0.8, 1]), rng.choice([0, 0, -20, 10**6])
    arcs = [(a, b) for a, b in permutations(range(count), 2) if rng.random() < density or b == (a + 1) % count]
    costs = {arc: low + rng.randint(0, 40) for arc in arcs}
    if rng.random() < 0.5:
        costs = {arc: costs.get(tuple(sorted(arc)), cost) for arc, cost in costs.items()}
    text = f"{tour_text(costs, count)}minimize {LENGTH.format(count - 1)}"
    result = prodsys.solve(prodsys.parse(text), method=rng.choice(["auto", "propagation"]))
    assert (result.objective, result.optimal) == (shortest_tour(costs), True), text


def test_a_tour_with_rounded_distances_gets_the_bound_too():
    places = [(index * 37 % 101, index * index * 53 % 103) for index in range(11)]
    text = "".join(f"facts at({index}, {x}, {y})\n" for index, (x, y) in enumerate(places))
    text += "derive far(?a, ?b, sqrt((?x - ?u) ** 2 + (?y - ?v) ** 2)) if at(?a, ?x, ?y), at(?b, ?u, ?v)\n"
    result = prodsys.solve(
        prodsys.parse(f"{text}{tour_text({}, 11)}minimize {LENGTH.format(10)}"), method="propagation"
    )
    best = shortest_tour({(a, b): dist(places[a], places[b]) for a, b in permutations(range(11), 2)})
    assert (result.objective, result.optimal) == (pytest.approx(best), True)
    assert result.stats["backtracks"] < 1000


@seeded(0.2)
def test_a_limit_on_a_tour_keeps_all_that_are_within_it(rng):
    count, density = rng.randint(4, 7), rng.choice([0.6, 1])
    arcs = [(a, b) for a, b in permutations(range(count), 2) if rng.random() < density or b == (a + 1) % count]
    costs = {arc: rng.randint(0, 20) for arc in arcs}
    if rng.random() < 0.5:
        costs = {arc: costs.get(tuple(sorted(arc)), cost) for arc, cost in costs.items()}
    tours = [list(zip((0, *order), (*order, 0), strict=True)) for order in permutations(range(1, count))]
    lengths = [sum(map(costs.get, tour)) for tour in tours if costs.keys() >= set(tour)]
    most = min(lengths) + rng.choice([-1, 0, 5, 20, 200])
    text = f"{tour_text(costs, count)}constraint {LENGTH.format(count - 1)} <= {most}"
    assert prodsys.solve(prodsys.parse(text), count=True).count == sum(each <= most for each in lengths), text
