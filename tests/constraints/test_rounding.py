"""No rounding changes a verdict, wherever a float comes from."""

import math
from fractions import Fraction
from itertools import permutations, product
from operator import mul
from random import Random

import pytest

import prodsys
from prodsys.constraints.results import METHODS
from tests.twins.constraints import COMPARISONS
from tests.twins.seeds import seeded

ALMOST_ONE = "0.9999999999999999"
SHARES = """
type p = ?p for part(?p, _)
derive share(?p, ?w / sum(?v for part(_, ?v))) if part(?p, ?w)
var take[p] in 0..1
"""
TAKEN = "sum(?s * take[?p] for share(?p, ?s))"


@pytest.fixture(params=[name for name in METHODS if name != "min-conflicts"])
def method(request):
    if request.param == "cp-sat":
        pytest.importorskip("ortools")
    return request.param


def listed(program, **options):
    program = prodsys.parse(program) if isinstance(program, str) else program
    result = prodsys.solve(program, all=True, budget=prodsys.Budget(60), **options)
    assert result.complete or "past 31 bits" in result.reason, result.reason
    return sorted(tuple(each.values()) for each in result.solutions)


def parts(weights):
    return "".join(f"facts part({place}, {weight})\n" for place, weight in enumerate(weights))


CASES = {
    "a literal": (f"var x in 0..1\nconstraint x <= {ALMOST_ONE}", [0]),
    "as a factor": (f"var x in 0..3\nconstraint x * {ALMOST_ONE} >= x", [0]),
    "as an addend": (f"var x in 0..1\nconstraint x + {ALMOST_ONE} < 2", [0, 1]),
    "in a constant": (f"const c = -{ALMOST_ONE}\nvar x in -1..0\nconstraint x >= c", [0]),
    "in a fact": (f"facts cap({ALMOST_ONE})\nvar x in 0..1\nconstraint forall (cap(?c): x != ?c)", [0, 1]),
    "in a table": (f"facts ok({ALMOST_ONE}), ok(0)\nvar x in 0..1\nconstraint ok(x)", [0]),
    "in a function": (f"function cap(?n) = ?n * {ALMOST_ONE}\nvar x in 0..1\nconstraint x <= cap(x)", [0]),
    "in a domain": (f"var x in [{ALMOST_ONE}, 1]\nconstraint x < 1", [float(ALMOST_ONE)]),
    "but not in a comment": (f"const c = 49 * (1 / 49) # {ALMOST_ONE}\nvar x in 0..1\nconstraint x == c", [1]),
    "a quotient": ("var x in 0..3000\nconstraint x * (1 / 3000) >= 1", [3000]),
    "that floats get wrong": ("var x in 0..49\nconstraint x * (1 / 49) == 1", [49]),
    "a difference that cancels": ("const d = 0.999\nvar x in 999..1001\nconstraint x * (1 - d) <= 1", [999, 1000]),
    "a computed constant": ("const c = 0.29 * 100\nvar x in 28..30\nconstraint x <= c", [28, 29]),
    "one that is no simple fraction": (
        "const c = 1 / 700001\nvar x in 700000..700002\nconstraint x * c == 1",
        [700001],
    ),
    "a root": ("var x in 1..3\nconstraint sqrt(x) * sqrt(x) == x, sqrt(x) ** 2 >= x", [1, 2, 3]),
    "a floor": ("const c = 1 / 700001\nvar x in 700000..700001\nconstraint floor(x * c) == 1", [700001]),
    "a row": ("facts ok(sqrt(18))\nvar x in 1..4\nconstraint ok(x * sqrt(2))", [3]),
    "all different": ("var x in 2..3\nconstraint all_different(x * sqrt(2), sqrt(18))", [2]),
    "a coded value": ("var x in [none, sqrt(18)]\nconstraint x == 3 * sqrt(2)", [math.sqrt(18)]),
    "a large float keeps its half": ("const c = 10 ** 15 + 0.5\nvar x in 0..1\nconstraint x + 10 ** 15 < c", [0]),
}


@pytest.mark.parametrize("name", CASES)
def test_a_float_stands_for_what_was_meant(name, method):
    text, expected = CASES[name]
    assert listed(text, method=method) == [(value,) for value in expected]


def test_an_index_may_be_rounded(method):
    text = "var x in 1..4\nvar a[[sqrt(18), 7]] in [1]\nconstraint a[x * sqrt(2)] == a[3 * sqrt(2)]"
    assert listed(text, method=method) == [(3, 1, 1)]


def test_a_supplied_function_may_round(method):
    text = "function part(?n)\nvar x in 0..9\nconstraint part(x) + part(700001 - 7) == 1"
    assert listed(text, method=method, functions={"part": lambda n: n / 700001}) == [(7,)]


def test_a_constant_that_is_set_keeps_its_digits():
    program = prodsys.parse("const c = 0.5\nvar x in 0..1\nconstraint x <= c", constants={"c": float(ALMOST_ONE)})
    assert listed(program) == [(0,)]


def test_a_data_file_keeps_its_digits_and_may_hold_rounded_shares(tmp_path):
    rng = Random(0)
    weights = [[rng.randint(1, 10**9) for _ in range(3)] for _ in range(200)]
    rows = [f"{n},{place},{each / sum(row)!r}" for n, row in enumerate(weights) for place, each in enumerate(row)]
    (tmp_path / "shares.csv").write_text("\n".join(["whole,place,size", *rows, f"-1,0,{ALMOST_ONE}"]))
    (tmp_path / "model.pddl-lite").write_text("""relation share(whole: int, place: int, size: float)
load share from "shares.csv"
var x, y in 0..1
constraint forall (?n in 0..199: sum(?s * x for share(?n, _, ?s)) == 1), forall (share(-1, _, ?s): y <= ?s)""")
    assert listed(prodsys.load(tmp_path / "model.pddl-lite")) == [(1, 0)]


@seeded(0.6)
def test_shares_compare_as_their_weights_do(rng):
    scale = rng.choice([10, 3000, 10**6, 10**9, 10**12])
    unit = rng.choice([1, 1, 0.01, math.pi])
    weights = [rng.randint(1, rng.choice([10, scale])) for _ in range(rng.randint(2, 5))]
    sign = rng.choice(list(COMPARISONS))
    chosen = [rng.randint(0, 1) for _ in weights]
    forms = {
        f"{TAKEN} {sign} 1": sum(weights),
        f"0 {sign} 1 - {TAKEN}": sum(weights),
        f"100 * sum(?s for share(?p, ?s), take[?p] == 1) {sign} 100": sum(weights),
        f"{TAKEN} {sign} sum(?s for share(?p, ?s), ?p in {[-1, *(p for p, c in enumerate(chosen) if c)]})": sum(
            map(mul, weights, chosen)
        ),
    }
    form, bound = rng.choice(list(forms.items()))
    text = parts(weight * unit for weight in weights) + SHARES + f"constraint {form}"
    takes = product((0, 1), repeat=len(weights))
    expected = [take for take in takes if COMPARISONS[sign](sum(map(mul, weights, take)), bound)]
    assert listed(text, method=rng.choice(METHODS[:4])) == expected, text


def test_min_conflicts_reads_them_alike():
    program = prodsys.parse(parts([10**7 + 1, 10**7 + 3, 17]) + SHARES + f"constraint {TAKEN} == 1")
    assert list(prodsys.solve(program, method="min-conflicts").solutions[0].values()) == [1, 1, 1]


def test_a_conflict_does_not_blame_rounding():
    text = parts([10**7 + 1, 10**7 + 3, 17]) + SHARES + f"constraint {TAKEN} == 1\nconstraint take[2] == 0"
    result = prodsys.solve(prodsys.parse(text))
    assert (result.status, result.minimal) == ("unsolvable", True)
    assert [each.position.line for each in result.conflict] == [8, 9]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_an_optimum_is_told_from_one_that_is_nearly_as_good(order, method):
    weights = [10**13 + each for each in order]
    text = parts(weights) + SHARES + f"constraint sum(take[?p] for ?p in p) == 1\nmaximize {TAKEN}"
    result = prodsys.solve(prodsys.parse(text), method=method)
    assert (result.solutions[0]["take", order.index(2)], result.optimal) == (1, True)


def test_rounded_numbers_still_bound_the_search():
    rng = Random(1)
    weights = [rng.randint(10**8, 10**9) for _ in range(60)]
    text = parts(weights) + SHARES
    assert listed(text + f"constraint {TAKEN} == 1") == [(1,) * 60]
    text += f"constraint sum(take[?p] for ?p in p) <= 20\nmaximize {TAKEN}"
    result = prodsys.solve(prodsys.parse(text), budget=prodsys.Budget(60))
    assert result.optimal and result.stats["choices"] < 5000
    assert result.objective == pytest.approx(float(Fraction(sum(sorted(weights)[40:]), sum(weights))), 1e-14)


def test_a_long_chain_needs_no_deep_stack():
    chain = " + ".join(f"sqrt({n}) * x" for n in range(2, 400))
    assert listed(f"var x in 0..1\nconstraint {chain} > 0") == [(1,)]


@pytest.mark.parametrize(
    "objective", ["maximize x * 1e300 * 1e300", "minimize -x * sqrt(2) * 1e300 * 1e300", "maximize (x * 1e300) ** 2"]
)
def test_an_objective_that_overflows_is_an_error(objective, method):
    with pytest.raises(prodsys.RunError, match="objective is too large for a float") as caught:
        prodsys.solve(prodsys.parse(f"var x in 0..10\n{objective}"), method=method)
    assert caught.value.position.line == 2


def test_but_not_if_only_worse_solutions_overflow(method):
    result = prodsys.solve(prodsys.parse("var x in 0..10\nminimize (10 - x) * 1e300 * 1e300"), method=method)
    assert (result.objective, result.optimal) == (0, True)


@pytest.mark.parametrize("seed", [0, 1])
def test_bounds_that_creep_round_a_wide_cycle_do_not_hang_the_search(seed):
    text = """var x in [1e-17, -1e-17, -0.9999999999999999, -6.25]
var a in [0, 1.0000000000000002]
minimize -x - abs(a - x)"""
    result = prodsys.solve(prodsys.parse(text), seed=seed)
    assert (result.objective, result.optimal) == (pytest.approx(-1), True)
