"""Every method against brute force, on generated models."""

from fractions import Fraction
from itertools import combinations, product
from operator import mul
from random import Random
from unittest.mock import patch

import pytest

import prodsys
from tests.twins.constraints import COMPARISONS, SUPPLIED, RandomModel, heavy_choice
from tests.twins.seeds import seeded

COMPLETE = ["auto", "builtin", "propagation", "backtracking", "generate-and-test"]
KINDS = {
    "whole": {},
    "floats": {"floats": True},
    "wide": {"wide": True},
    "long": {"long": True},
    "rounded": {"rounded": True},
}


def rows(solutions):
    found = (tuple(float(v) if isinstance(v, Fraction) else v for v in each.values()) for each in solutions)
    return sorted(found, key=lambda row: [(isinstance(value, str), value) for value in row])


def compare(model, methods):
    program, expected = prodsys.parse(model.text), model.solutions()
    best = model.optimum(expected)
    for method in methods:
        context = f"{method} on\n{model.text}"
        try:
            listed = prodsys.solve(program, method=method, all=True, functions=SUPPLIED)
            optimised = prodsys.solve(program, method=method, functions=SUPPLIED)
        except prodsys.Error as error:
            if "cp-sat does not handle" in error.message:
                return
            pytest.fail(f"{error.message}: {context}")
        if method == "cp-sat" and "past 31 bits" in listed.reason + optimised.reason:
            assert set(rows(listed.solutions)) <= set(rows(expected)), context
            assert not listed.complete or rows(listed.solutions) == rows(expected), context
            assert optimised.status != "unsolvable", context
            assert not optimised.optimal or optimised.objective == optimised.bound == best, context  # by our own bound
            continue
        assert rows(listed.solutions) == rows(expected), context
        assert (listed.status, listed.complete) == ("solved" if expected else "unsolvable", True), context
        assert optimised.status == ("unsolvable" if best is None else "solved"), context
        shown = float(best) if isinstance(optimised.objective, float) else best
        assert optimised.objective == (
            pytest.approx(shown, 1e-12) if model.has_rounded and best is not None else shown
        ), context
        assert optimised.optimal == (best is not None), context
        assert (optimised.bound, optimised.gap) == (optimised.objective, None if best is None else 0), context
    assert prodsys.solve(program, count=True, functions=SUPPLIED).count == len(expected), model.text


@pytest.mark.parametrize("kind", KINDS)
@seeded(0.6)
def test_complete_methods_give_exactly_the_solutions_and_the_optimum(kind, rng):
    compare(RandomModel(rng, **KINDS[kind]), ["auto", rng.choice(COMPLETE[1:])])


@pytest.mark.parametrize("kind", KINDS)
@seeded(0.15)
def test_cp_sat_does_too(kind, rng):
    pytest.importorskip("ortools")
    compare(RandomModel(rng, **KINDS[kind]), ["cp-sat"])


@pytest.mark.parametrize("bits", [29, 31, 33])
@seeded(0.3)
def test_cp_sat_finds_the_optimum_with_heavy_weights_and_proves_it_only_with_light_ones(bits, rng):
    pytest.importorskip("ortools")
    text, best = heavy_choice(rng, bits)
    result = prodsys.solve(prodsys.parse(text), method="cp-sat")
    assert result.objective == best, text
    assert result.optimal or "past 31 bits" in result.reason, text
    assert bits == 31 or result.optimal == (bits < 31), text


@pytest.mark.parametrize("seed", [1175, 1361, 2544, 5752])
def test_cp_sat_claims_no_proof_where_large_numbers_mislead_it(seed):
    pytest.importorskip("ortools")
    compare(RandomModel(Random(seed), wide=True), ["cp-sat"])


@pytest.mark.parametrize("kind", KINDS)
@seeded(0.3)
def test_python_code_gives_the_same_when_it_is_too_large_to_tabulate(kind, rng):
    with patch("prodsys.constraints.flatten.reification.MAX_TABLE", 1):
        compare(RandomModel(rng, **KINDS[kind]), ["auto"])


@seeded(0.3)
def test_restarts_lose_no_solution(rng):
    with (
        patch("prodsys.constraints.methods.restarts.FIRST_RESTART", 1),
        patch.multiple("prodsys.constraints.methods.tree_searches", FIRST_RESTART=1, _SOLUTIONS_BETWEEN_LEAPS=1),
    ):
        compare(RandomModel(rng), ["auto"])


@seeded(0.6)
def test_difference_constraints_over_a_very_wide_range(rng):
    """Bellman and Ford give the least start times, or show a cycle."""
    count = rng.randint(2, 5)
    gaps = [(*rng.sample(range(count), 2), rng.randint(-4, 4)) for _ in range(rng.randint(2, 7))]
    times = [0] * count
    for _, (a, b, gap) in product(range(count), gaps):
        times[b] = max(times[b], times[a] + gap)
    least = sum(times) if all(times[a] + gap <= times[b] for a, b, gap in gaps) else None
    forms = ["t[{0}] + {2} <= t[{1}]", "max(t[{0}] + {2}, 0) <= t[{1}]", "3 * t[{1}] - 3 * t[{0}] >= 3 * {2}"]
    text = f"var t[0..{count - 1}] in 0..10 ** 12\nminimize sum(t[?i] for ?i in 0..{count - 1})\n"
    text += "".join(f"constraint {rng.choice(forms).format(*gap)}\n" for gap in gaps)
    result = prodsys.solve(prodsys.parse(text), budget=prodsys.Budget(20))
    assert (result.status, result.objective) == ("unsolvable" if least is None else "solved", least), text
    assert result.optimal == (least is not None), text


@seeded(0.1)
def test_min_conflicts_gives_right_solutions_or_gives_up(rng):
    model = RandomModel(rng)
    result = prodsys.solve(prodsys.parse(model.text), method="min-conflicts", limit=2, functions=SUPPLIED)
    assert set(rows(result.solutions)) <= set(rows(model.solutions())), model.text
    assert result.status == ("solved" if result.count == 2 else "gave_up") and not result.complete


@seeded(0.4)
def test_a_conflict_has_no_solution_and_needs_each_of_its_constraints(rng):
    model = RandomModel(rng)
    model.constraints = []
    while not model.constraints or model.solutions():
        condition = model.condition(0, ())
        model.constraints.append(condition)
    result = prodsys.solve(prodsys.parse(model.text), all=True, functions=SUPPLIED)
    members = [model.constraints[line - 1] for line in sorted({each.position.line for each in result.conflict})]
    assert members and not model.solutions(members), model.text
    if result.minimal and len(members) > 1:
        assert all(map(model.solutions, combinations(members, len(members) - 1))), model.text


@seeded(0.6)
def test_linear_optima(rng):
    """Knapsacks and coverings, with their special bounds."""
    count, top, unit = rng.randint(2, 7), rng.choice([1, 1, 2]), rng.choice([1, 1, 1, 10**9 + 7, 10**15 + 1])
    low = rng.choice([0, 0, -1])
    draw = lambda: [rng.randint(rng.choice([-9, 1, 1]), 20) * unit + rng.randint(0, 1) for _ in range(count)]  # noqa: E731
    total = lambda factors: " + ".join(f"({factor}) * x[{i}]" for i, factor in enumerate(factors))  # noqa: E731
    limits = [
        (draw(), rng.choice(["<=", "<=", ">=", "=="]), rng.randint(0, 40) * unit) for _ in range(rng.randint(1, 2))
    ]
    worth, (sense, best) = draw(), rng.choice([("minimize", min), ("maximize", max)])
    text = f"var x[0..{count - 1}] in {low}..{low + top}\n{sense} {total(worth)}\n"
    text += "".join(f"constraint {total(factors)} {sign} {bound}\n" for factors, sign, bound in limits)
    values = [
        sum(map(mul, worth, x))
        for x in product(range(low, low + top + 1), repeat=count)
        if all(COMPARISONS[sign](sum(map(mul, factors, x)), bound) for factors, sign, bound in limits)
    ]
    assert prodsys.solve(prodsys.parse(text)).objective == best(values, default=None), text


@seeded(0.4)
def test_very_wide_domains_give_the_solutions_of_narrow_ones(rng):
    """Constraints in place of the declared bounds leave the same solutions, through intervals in place of bits."""
    model = RandomModel(rng)
    reach = rng.choice([5000, 10**6, 10**9, 10**17])
    text = model.text.replace(
        next(line for line in model.lines if line.startswith("var x ")),
        f"var x in -{reach}..{reach}\nconstraint x in {model.domains['x']}",
    )
    program, expected = prodsys.parse(text), model.solutions()
    listed = prodsys.solve(program, all=True, functions=SUPPLIED, budget=prodsys.Budget(5))
    assert (rows(listed.solutions), listed.complete) == (rows(expected), True), text
    best, optimum = prodsys.solve(program, functions=SUPPLIED, budget=prodsys.Budget(5)), model.optimum(expected)
    assert (best.objective, best.status) == (optimum, "unsolvable" if optimum is None else "solved"), text
    assert best.optimal == (optimum is not None), text
