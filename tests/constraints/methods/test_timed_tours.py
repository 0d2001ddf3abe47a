"""Tours along which the time or the load builds up, in the ways that people write them."""

from itertools import pairwise, permutations
from math import ceil, inf, sqrt
from random import Random

import pytest

import prodsys
from prodsys.constraints.arc_conditions import arc_conditions
from prodsys.constraints.incumbent import Incumbent
from prodsys.constraints.local_search.annealing import LocalSearch
from tests.constraints.methods.test_portfolio import prepared
from tests.twins.seeds import seeded

SPELLINGS = {
    "indexed": "forall (?c in stop, next[?c] != 0: at[next[?c]] >= at[?c] + far(?c, next[?c]))",
    "by arcs": "forall (leg(?a, ?b, ?d), ?b != 0, next[?a] == ?b: at[?b] >= at[?a] + ?d)",
    "or": "forall (?c in stop: next[?c] == 0 or not at[?c] + far(?c, next[?c]) > at[next[?c]])",
    "maximum": "forall (?c in stop, next[?c] != 0: at[next[?c]] == max(at[?c] + far(?c, next[?c]), opens(next[?c])))",
    "backward": "forall (?c in stop, ?c != 0: at[?c] >= at[next[?c]] + far(next[?c], ?c))",
    "departures": "forall (?c in stop: off[?c] == at[?c] + 1)\n"
    "  forall (?c in stop, next[?c] != 0: at[next[?c]] >= off[?c] + far(?c, next[?c]) - 1)\nvar off[stop] in 0..999",
    "rounded": "forall (?c in stop, next[?c] != 0: at[next[?c]] >= at[?c] + sqrt(far(?c, next[?c]) ** 2 - 1))",
}


class TimedTour:
    """Its windows lie around the times of one tour."""

    def __init__(self, rng, spelling, count, slack):
        self.far = {pair: rng.randint(2, 20) for pair in permutations(range(count), 2)}
        self.windows, time = {0: (0, 0)}, 0
        for here, there in pairwise([0, *rng.sample(range(1, count), count - 1)]):
            time += self.far[here, there]
            self.windows[there] = max(0, time - rng.randint(0, slack)), time + rng.randint(0, slack)
        self.is_backward = spelling == "backward"
        self.text = f"""type stop = 0..{count - 1}
facts {", ".join(f"leg{(*pair, length)}" for pair, length in self.far.items())}
  {", ".join(f"window{(stop, *ends)}" for stop, ends in self.windows.items())}
function far(?a, ?b) = the(?d for leg(?a, ?b, ?d))
function opens(?c) = the(?t for window(?c, ?t, _))
var next[stop] in stop
var at[stop] in 0..999
constraint circuit(?c, next[?c] for ?c in stop), forall (window(?c, ?a, ?b): ?a <= at[?c] <= ?b)
constraint {SPELLINGS[spelling]}
minimize sum(far({"next[?c], ?c" if self.is_backward else "?c, next[?c]"}) for ?c in stop)"""

    def length(self, order):
        time = 0
        for here, there in pairwise((0, *order)):
            time = max(time + ceil(sqrt(self.far[here, there] ** 2 - 1)), self.windows[there][0])
            if time > self.windows[there][1]:
                return inf
        return sum(self.far[pair] for pair in pairwise((0, *order, 0)))

    def optimum(self):
        return min(map(self.length, permutations(range(1, len(self.windows)))))


@pytest.mark.parametrize("spelling", SPELLINGS)
@seeded(0.02)
def test_an_arc_has_the_conditions_that_the_requirement_gives_it(spelling, rng):
    method, structure = prepared(TimedTour(rng, spelling, 4, 30).text)
    model, found = method.model, arc_conditions(method.model, structure.meter)
    assert found
    for _ in range(60):
        values = [rng.choice(domain[:40]) for domain in model.domains]
        model.complete(values)
        for requirement, each in found.items():
            follow = all(own.evaluate(values) for own in each.inequalities.get(values[each.successor], ()))
            assert follow == requirement.evaluate(values) or (follow and not each.is_exact)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("method", ["builtin", "cp-sat"])
def test_the_optimum_is_that_of_brute_force(spelling, method):
    if method == "cp-sat":
        pytest.importorskip("ortools")
    tour = TimedTour(Random(spelling), spelling, 6, 25)
    result = prodsys.solve(prodsys.parse(tour.text), method=method)
    assert result.objective == tour.optimum()
    assert result.optimal or (spelling, method) == ("rounded", "cp-sat")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_local_search_alone_finds_a_tour_within_tight_windows(spelling):
    method, structure = prepared(TimedTour(Random(1), spelling, 10, 8).text)
    best = Incumbent(method.model, structure.cost)
    method._make_spare()
    search = LocalSearch(structure, method._spare_at_root, best, 0)
    for _ in range(10):
        if best.values is None:
            search.turn(100_000)
    assert best.values is not None
    assert not search._landscape.free
