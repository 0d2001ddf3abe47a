"""Vans, sequences, look-ups and packings in the ways that people write them, each against brute force."""

from itertools import combinations, pairwise, permutations, product
from random import Random

import pytest

import prodsys
from prodsys.constraints.incumbent import Incumbent
from prodsys.constraints.local_search.annealing import LocalSearch
from prodsys.constraints.local_search.building import Landscape
from prodsys.constraints.local_search.network import Dice
from prodsys.constraints.methods.relaxing import Relaxing
from prodsys.constraints.model import NoOverlap, Predicate, TableConstraint
from prodsys.constraints.solver import posting
from tests.constraints.methods.portfolios import MODELS
from tests.constraints.methods.test_portfolio import check_moves, improved, prepared
from tests.twins.seeds import seeded

LENGTH = "the(?d for far(?p, next[?v, ?p], ?d))"
EACH_VAN = """var next[van, stop] in stop
constraint forall (?v in van: circuit(?p, next[?v, ?p] for ?p in stop, {visits}))
constraint forall (?v in van: sum(?l for load(?p, ?l), {visits}) <= 6)
minimize sum({length} for ?v in van, ?p in stop, {visits})
constraint """
VANS = {
    "own successor": EACH_VAN.format(visits="next[?v, ?p] != ?p", length=LENGTH)
    + "forall (?v in van: next[?v, 0] != 0), forall (?p in 1..5: count(?v in van, next[?v, ?p] != ?p) == 1)",
    "van of each": EACH_VAN.format(visits="?p == 0 or by[?p] == ?v", length=LENGTH) + "true\nvar by[stop] in van",
    "both": EACH_VAN.format(visits="next[?v, ?p] != ?p", length=LENGTH)
    + "forall (?v in van: next[?v, 0] != 0), forall (?v in van, ?p in 1..5: (next[?v, ?p] != ?p) == (by[?p] == ?v))\n"
    "var by[stop] in van",
    "visits": EACH_VAN.format(visits="goes[?v, ?p]", length=LENGTH)
    + "forall (?v in van: goes[?v, 0]), forall (?p in 1..5: count(?v in van, goes[?v, ?p]) == 1)\n"
    "var goes[van, stop] in bool",
    "arcs": """var use[van, stop, stop] in bool
constraint forall (?v in van: circuit(?a, ?b for far(?a, ?b, _), ?a != ?b, use[?v, ?a, ?b]))
constraint forall (?v in van: exists (?b in 1..5, use[?v, 0, ?b]))
constraint forall (?a in 1..5: count(?v in van, ?b in stop, ?a != ?b, use[?v, ?a, ?b]) == 1)
constraint forall (?v in van: sum(?l for load(?a, ?l), ?b in stop, ?a != ?b, use[?v, ?a, ?b]) <= 6)
minimize sum(?d for ?v in van, far(?a, ?b, ?d), use[?v, ?a, ?b])""",
}


def vans(rng, spelling):
    """The program, and its optimum. Both vans are needed."""
    far = {(a, b): rng.randint(1, 50) * (a != b) for a in range(6) for b in range(6)}
    text = f"""type stop = 0..5\ntype van = 1..2
facts {", ".join(f"far{(*pair, length)}" for pair, length in far.items())}
  {", ".join(f"load({stop}, 2)" for stop in range(1, 6))}\n{VANS[spelling]}"""
    rounds = ((0, *order[:2], 0, *order[2:], 0) for order in permutations(range(1, 6)))
    return text, min(sum(far[pair] for pair in pairwise(each)) for each in rounds)


@pytest.mark.parametrize("spelling", VANS)
@seeded(0.02)
def test_moves_between_vans_keep_each_a_circuit(spelling, rng):
    assert check_moves(vans(rng, spelling)[0], rng, 150)


@pytest.mark.parametrize("spelling", VANS)
def test_local_search_alone_routes_the_vans(spelling):
    text, optimum = vans(Random(4), spelling)
    cost, first, _ = improved(text, LocalSearch, 300_000)
    assert first > cost == optimum


@seeded(0.06)
def test_circuits_over_different_nodes_share_them(rng):
    nodes = [sorted(rng.sample(range(6), rng.randint(4, 5))) for _ in range(2)]
    visits = rng.choice(["next[?v, ?p] != ?p", "on[?p] == ?v", "on[?p] != ?v", "on[?p] <= ?v, next[?v, ?p] != ?p"])
    text = f"""facts {", ".join(f"may{(van, node)}" for van, own in enumerate(nodes) for node in own)}
var next[0..1, 0..5] in 0..5\nvar on[0..5] in 0..{rng.randint(1, 2)}
constraint forall (?v in 0..1: circuit(?p, next[?v, ?p] for may(?v, ?p), {visits}))
minimize sum((next[?v, ?p] * {rng.randint(1, 9)} + ?p) % 7 - 3 for may(?v, ?p), {visits})"""
    check_moves(text, rng, 200)


def test_local_search_alone_chooses_the_stops_of_a_tour():
    text = """var next[0..6] in 0..6
constraint circuit(?c, next[?c] for ?c in 0..6, next[?c] != ?c), sum(abs(next[?c] - ?c) for ?c in 0..6) <= 6
minimize sum(?c * 3 % 7 + 1 for ?c in 0..6, next[?c] == ?c)"""
    cost, first, _ = improved(text, LocalSearch, 200_000)
    assert first > cost == prodsys.solve(prodsys.parse(text), method="propagation").objective
    assert check_moves(text, Random(0), 300)


def test_the_van_of_a_stop_is_handed_along_one_tour():
    text = """var next[0..7] in 0..7\nvar by[0..7] in 0..2
constraint circuit(?p, next[?p] for ?p in 0..7), by[0] == 0, by[1] == 1
constraint forall (?p in 0..7, next[?p] > 1: by[next[?p]] == by[?p])
constraint forall (?v in 0..1: count(?p in 0..7, by[?p] == ?v) <= 4)
minimize sum((3 * next[?p] + 5 * ?p) % 11 for ?p in 0..7)"""
    cost, first, _ = improved(text, LocalSearch, 300_000)
    assert first > cost == prodsys.solve(prodsys.parse(text), method="propagation").objective


class Setups:
    """Jobs with changeovers between them, on one line or on either of two. The first two are in a fixed order."""

    def __init__(self, rng, lines):
        self.times, self.dues = [rng.randint(1, 6) for _ in range(5)], [rng.randint(2, 12) for _ in range(5)]
        self.gaps = {(a, b): self.times[a] + rng.randint(0, 4) for a, b in permutations(range(5), 2)}
        self.lines = lines
        self.text = f"""facts {", ".join(f"gap{(*pair, gap)}" for pair, gap in self.gaps.items())}
  {", ".join(f"job{each}" for each in zip(range(5), self.times, self.dues, strict=True))}
var start[0..4] in 0..60\nvar line[0..4] in 1..{lines}\nvar late[0..4] in 0..99
constraint forall (gap(?a, ?b, ?g), gap(?b, ?a, ?h), ?a < ?b, line[?a] == line[?b]:
  start[?a] + ?g <= start[?b] or start[?b] + ?h <= start[?a])
constraint start[1] + 1 <= start[0], forall (job(?j, ?t, ?d): late[?j] >= start[?j] + ?t - ?d)
minimize sum((?j + 1) * late[?j] for ?j in 0..4)"""

    def optimum(self):
        orders = (each for each in permutations(range(5)) if each.index(1) < each.index(0))
        return min(self._cost(*each) for each in product(orders, product(range(self.lines), repeat=5)))

    def _cost(self, order, lines):
        starts = {}
        for job in order:
            ends = [start + self.gaps[other, job] for other, start in starts.items() if lines[other] == lines[job]]
            starts[job] = max([starts[1] + 1 if job == 0 else 0, *ends])
        return sum((job + 1) * max(0, start + self.times[job] - self.dues[job]) for job, start in starts.items())


@pytest.mark.parametrize("lines", [1, 2])
@pytest.mark.parametrize("method", ["builtin", "cp-sat"])
@seeded(0.02)
def test_setup_times_imply_no_overlap_and_lose_no_optimum(lines, method, rng):
    if method == "cp-sat":
        pytest.importorskip("ortools")
    shop = Setups(rng, lines)
    assert prodsys.solve(prodsys.parse(shop.text), method=method).objective == shop.optimum(), shop.text
    assert check_moves(shop.text, rng, 100)


@pytest.mark.parametrize("lines", [1, 2])
def test_local_search_alone_orders_the_jobs(lines):
    shop = Setups(Random(5), lines)
    resources = prepared(shop.text)[1].resources
    assert [(type(each), each.count) for each in resources] == [(NoOverlap, 5)] * lines
    cost, first, _ = improved(shop.text, LocalSearch, 300_000)
    assert first > cost == shop.optimum()


@pytest.mark.parametrize(
    ("objective", "free"),
    [
        ("minimize top + bins", {"x", "low"}),
        ("maximize low", {"x", "top", "bins"}),
        ("maximize top", {"x", "low", "bins", "top"}),
    ],
)
def test_a_variable_follows_its_bounds_where_the_cost_presses_it_against_them(objective, free):
    text = f"""var x[1..4] in 0..5\nvar top, low in 0..30\nvar bins in 0..9
constraint forall (?i in 1..4: low <= 2 * x[?i] + ?i <= top)
constraint sum(x[?i] for ?i in 1..4) <= 3 * bins, x[1] + x[2] == 7\n{objective}"""
    method, structure = prepared(text)
    landscape = Landscape(structure, method.model.domains[:7], Dice(0), None)
    assert {method.model.slots[each].name for each in landscape.free} == free
    assert check_moves(text, Random(0))


def assignment(rng, places):
    """Sites for departments, with distances that are looked up by two decisions. Some are missing."""
    far = {(a, b): rng.randint(0, 9) for a in places for b in places if rng.random() < 0.9}
    flows = {pair: rng.randint(1, 3) for pair in combinations(range(4), 2) if rng.random() < 0.8} | {(3, 0): 1}
    text = f"""facts {", ".join(f"far({a}, {b}, {d})" for (a, b), d in far.items())}
  {", ".join(f"flow{(*pair, amount)}" for pair, amount in flows.items())}
var site[0..3] in [{", ".join(map(str, places))}]
constraint all_different(site[?i] for ?i in 0..3)
minimize sum(the(?n * ?d for far(site[?a], site[?b], ?d)) for flow(?a, ?b, ?n))"""
    costs = [
        sum(amount * far[sites[a], sites[b]] for (a, b), amount in flows.items())
        for sites in permutations(places, 4)
        if all((sites[a], sites[b]) in far for a, b in flows)
    ]
    return text, min(costs, default=None)


@pytest.mark.parametrize("places", [[1, 2, 3, 4, 5], [-2, 0, 1, 5], list("uvwxy")], ids=str)
@seeded(0.04)
def test_shared_tables_give_the_optimum(places, rng):
    text, optimum = assignment(rng, places)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(posting, "_LEAST_MATRIX", 0)
        patch.setattr(posting, "_MOST_ROWS_LISTED", rng.choice([0, 10**6]))
        assert prodsys.solve(prodsys.parse(text), method="builtin").objective == optimum, text
    check_moves(text, rng)


def test_a_tour_by_positions_has_one_table_however_many_cities():
    text = """derive far(?a, ?b, abs(?a - ?b)) if ?a in 1..70, ?b in 1..70\nvar visit[1..70] in 1..70
minimize sum(the(?d for far(visit[?k], visit[?k % 70 + 1], ?d)) for ?k in 1..70)"""
    relations = [each.relation for each in prepared(text)[0].model.constraints]
    tables = [each.rows for each in relations if type(each) is TableConstraint]
    assert len(tables) == 70 and len(set(map(id, tables))) == 1 and Predicate not in map(type, relations)


def relaxed(text):
    """What the relaxation alone proves, from the first solution; and the optimum. Both are in the model's terms."""
    method, structure = prepared(text)
    if structure.cost < 0 or (first := next(method.solutions(), None)) is None:
        return 0, 0
    best = Incumbent(method.model, structure.cost)
    best.offer(first)
    method._make_spare()
    search = Relaxing(structure, best, method._spare_at_root)
    for _ in range(3):
        if search.is_ready and not best.is_final:
            search.turn(150_000)
    return best.least, min([first[best.cost], *(each[best.cost] for each in prepared(text)[0].improving())])


@pytest.mark.parametrize("kind", ["whole", "wide", "circuit"])
@seeded(0.1)
def test_the_relaxation_never_passes_the_optimum(kind, rng):
    least, optimum = relaxed(text := MODELS[kind](rng).text)
    assert least <= optimum, text


@pytest.mark.parametrize(
    "text",
    [
        """var put[1..9] in 1..5\nconstraint forall (?b in 1..5: sum(3 + ?i % 3 for ?i in 1..9, put[?i] == ?b) <= 12)
minimize count(?b in 1..5, exists (?i in 1..9, put[?i] == ?b))""",
        """var open[1..4] in bool\nvar by[1..4] in 1..4\nconstraint forall (?c in 1..4: open[by[?c]])
minimize 9 * count(?c in 1..4, open[?c]) + sum(2 * abs(by[?c] - ?c) for ?c in 1..4)""",
    ],
    ids=["bins", "sites"],
)
def test_the_relaxation_reaches_the_optimum_of(text):
    least, optimum = relaxed(text)
    assert least == optimum > 1
