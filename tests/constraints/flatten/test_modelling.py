"""What constraints mean, and which models are refused."""

import pytest

import prodsys


def values(text, **options):
    result = prodsys.solve(prodsys.parse(text), all=True, budget=prodsys.Budget(30), **options)
    assert result.complete
    return sorted((tuple(each.values()) for each in result.solutions), key=str)


MEANINGS = {
    "decimals are exact": ("var x in [0.1, 0.2]\nconstraint x + 0.2 <= 0.3", [(0.1,)]),
    "a count is of matches, whatever their values": (
        "var x[1..2] in 0..2\nconstraint count(2 * x[?i] for ?i in 1..2, x[?i] > 0) == 1, x[2] == 0",
        [(1, 0), (2, 0)],
    ),
    "so are thirds": ("var x in 1..3\nconstraint x / 3 == 1 / 3", [(1,)]),
    "a computed float is its decimal": ("var x in 1..4\nconstraint x >= 0.1 * 3 * 10, x < 4", [(3,)]),
    "a large float keeps its units": (
        "var x in 1..9\nconstraint x + 10 ** 13 == floor(x * 0 + 10 ** 13 + 7.3456)",
        [(7,)],
    ),
    "known values compare as in rules": (
        "facts w(0.1)\nvar x in [0.5, 1.5]\nconstraint forall (w(?w), ?w + 0.2 <= 0.3: x > 9), x < 1",
        [(0.5,)],
    ),
    "`the` of several fails its condition": (
        "facts p(0, 1), p(0, 2), p(1, 5)\nvar x in 0..1\nconstraint not the(?v for p(x, ?v)) == 5",
        [(0,)],
    ),
    "floats in a table": ("facts ok(0.3)\nvar x in 1..4\nconstraint ok(x * 0.1)", [(3,)]),
    "floats in a list": ("var x in 1..4\nconstraint x * 0.1 in [0.3]", [(3,)]),
    "floats as indexes": ("var x in 1..4\nvar a[[0.3]] in [1]\nconstraint a[x * 0.1] == 1", [(3, 1)]),
    "floats in text": ('var x in 1..4\nconstraint f"{x / 4:.2f}" == "0.75"', [(3,)]),
    "division rounds down": ("var x in -9..9\nconstraint x // -4 == 1, x % -4 == -3", [(-7,)]),
    "no value fails": ("var x in -1..1\nconstraint 1 // x != 1", [(-1,)]),
    "and so its negation holds": ("var x in -1..1\nconstraint not 1 // x == 1", [(-1,), (0,)]),
    "an index outside fails": ("var i in 0..2\nvar a[1..1] in [7]\nconstraint not a[i] == 7", [(0, 7), (2, 7)]),
    "even if it always is": ("var i in 0..1\nvar a[1..1] in [7]\nconstraint not a[i % 1] == 7, i < 1", [(0, 7)]),
    "an empty minimum fails": ("relation w(v)\nvar x in 1..2\nconstraint x == 1 or x > min(?v for w(?v))", [(1,)]),
    "or stops at a true branch": (
        "var x[1..2] in 1..2\nconstraint forall (?i in 1..2: ?i == 2 or x[?i] < x[?i + 1])",
        [(1, 2)],
    ),
    "or guards an error": ("var x in [none, 1, 2]\nconstraint x == none or x > 1", [(2,), (None,)]),
    "so does another constraint": ("var x in [none, 1, 2]\nconstraint x != none\nconstraint x > 1", [(2,)]),
    "and a choice": ("var x in [none, 1, 2]\nconstraint (0 if x == none else x + 1) == 3", [(2,)]),
    "truth values": ("var p, q in [false, true]\nconstraint p or q, not p", [(False, True)]),
    "bool is a set": ("var p[bool] in bool\nconstraint forall (?b in bool: p[?b] != ?b)", [(True, False)]),
    "a cycle by indexing": (
        "var next[1..3] in 1..3\nconstraint next[next[next[1]]] == 1, next[1] != 1",
        [(2, 3, 1), (3, 1, 2)],
    ),
    "two open indexes": (
        "var r, c in 1..2\nvar m[1..2, 1..2] in 0..1\nconstraint m[r, c] == 1, r > c, m[1, 1] + m[1, 2] + m[2, 2] == 0",
        [(2, 1, 0, 0, 1, 0)],
    ),
    "no overflow in sums": ("var x in 0..3\nconstraint x * 2 ** 62 + x * 2 ** 62 == 2 ** 64", [(2,)]),
    "nor in products": ("var x in [2 ** 32, 0]\nconstraint x * x == 0", [(0,)]),
}
# Trying values one by one would never end on these.
VERY_WIDE = {
    "a cycle of bounds": ("var x, y in 0..10 ** 15\nconstraint x < y, y < x", []),
    "a cycle through a product": ("var x, y in 0..10 ** 15\nvar s in [-1]\nconstraint x < y, s * x < s * y", []),
    "and through a remainder": ("var x in 0..2\nvar y in 1..10 ** 15\nconstraint x % y > 2", []),
    "parity": ("var x, y in 0..10 ** 15\nconstraint 2 * x - 4 * y == 7", []),
    "parity after a choice": ("var x, y in 0..10 ** 15\nvar z in 0..1\nconstraint 2 * x - 2 * y + z == 1, z < 1", []),
    "a square": ("var x in -10 ** 9..10 ** 9\nconstraint x * x == 123456789 ** 2", [(-123456789,), (123456789,)]),
    "rounding": ("var x in 0..10 ** 15\nconstraint ceil(x / 2) == 10 ** 12", [(2 * 10**12 - 1,), (2 * 10**12,)]),
    "a product that fits once it is bounded": (
        "var a, b, c, d in 1..10 ** 9\nconstraint a * b * c * d == 120, a + b + c + d == 14, a < b < c < d",
        [(2, 3, 4, 5)],
    ),
    "holes": ("var x in [-10 ** 12, 5, 10 ** 12]\nconstraint x != 5, x > -7", [(10**12,)]),
    "pigeons, pair by pair": (
        "var p[1..20] in 1..19\nconstraint forall (?i in 1..20, ?j in 1..?i - 1: p[?i] != p[?j])",
        [],
    ),
}


@pytest.mark.parametrize("method", ["auto", "backtracking"])
@pytest.mark.parametrize("name", MEANINGS)
def test_meaning(name, method):
    text, expected = MEANINGS[name]
    assert values(text, method=method) == expected


@pytest.mark.parametrize("name", VERY_WIDE)
def test_reasoning_takes_the_place_of_search(name):
    text, expected = VERY_WIDE[name]
    assert values(text) == expected


def test_restarts_can_exhaust_a_domain_that_has_no_bits():
    text = "var x[1..3] in 0..10 ** 6\nfunction f(?a, ?b, ?c)\nconstraint f(x[1], x[2], x[3])\n"
    program = prodsys.parse(text + "constraint forall (?i in 1..3: x[?i] < 8)")
    result = prodsys.solve(program, functions={"f": lambda *_: False}, budget=prodsys.Budget(30))
    assert result.status == "unsolvable"


@pytest.mark.parametrize("top", [20, 10**4])
def test_a_supplied_function_is_a_constraint_and_may_be_guarded(top):
    text = f"function f(?x)\nvar x in 0..{top}\nconstraint x == 0 or f(x) > 0.4"
    assert values(text, functions={"f": lambda x: 1 / x}) == [(0,), (1,), (2,)]
    with pytest.raises(prodsys.RunError, match="f raised ZeroDivisionError") as caught:
        values(text.replace("x == 0", "x == 1"), functions={"f": lambda x: 1 / x})
    assert caught.value.position.line == 3


@pytest.mark.parametrize("method", ["auto", "propagation"])
def test_code_that_is_only_tested_may_be_guarded_by_another_constraint(method):
    text = "function f(?x)\nvar x in -10 ** 4..10 ** 4\nconstraint -9 < x < 9, x != 0\nconstraint f(x) > 0.4"
    assert values(text, method=method, functions={"f": lambda x: 1 / x}) == [(1,), (2,)]
    with pytest.raises(prodsys.RunError, match="f raised ZeroDivisionError"):
        prodsys.solve(
            prodsys.parse(text.replace("!= 0", "!= 1")), method=method, count=True, functions={"f": lambda x: 1 / x}
        )


def test_min_conflicts_may_climb_through_an_error():
    program = prodsys.parse("function f(?x)\nvar x in -2400..2400\nconstraint x != 0, f(x) > 0.6")
    result = prodsys.solve(program, method="min-conflicts", functions={"f": lambda x: 1 / x})
    assert result.solutions == [{"x": 1}]


def test_every_solution_is_checked_against_the_source():
    answers = iter([True, False])
    program = prodsys.parse("function f(?x)\nvar x in [1]\nconstraint f(x)")
    with pytest.raises(prodsys.RunError, match="breaks this constraint"):
        prodsys.solve(program, functions={"f": lambda _: next(answers)})


@pytest.mark.parametrize(
    ("text", "kind", "message", "line"),
    [
        ("var x in [none, 1]\nconstraint x > 0", prodsys.RunError, "none", 2),
        ("var x in [a, 1]\nconstraint x + 1 == 2", prodsys.RunError, "in a constraint", 2),
        ("var x[1..2] in 1..2\nconstraint forall (?i in 1..2: x[?i + 1] > 0)", prodsys.RunError, "no index 3", 2),
        ("var x in [a, b]\nminimize x", prodsys.RunError, "not a number", 2),
        ("var x in [sqrt(2), 1]\nconstraint x", prodsys.RunError, "not 1(.414|,)", 2),
        ("var x in 1..3\nconstraint count(?i in 1..x) == 2", prodsys.InputError, "depend on a decision variable", 2),
        ("var x[1..10 ** 9] in 1..3", prodsys.InputError, "at most 1,000,000", 1),
        ("var x in 0..10 ** 30", prodsys.InputError, "must lie within", 1),
        ("facts a", prodsys.InputError, "no decision variables", 1),
    ],
)
def test_errors_have_their_line(text, kind, message, line):
    with pytest.raises(kind, match=f"(?i){message}") as caught:
        prodsys.solve(prodsys.parse(text))
    assert caught.value.position.line == line


def test_an_assignment_is_bounded_row_by_row():
    """Cell (i, 7i mod 12) costs 1 and any other costs more, so the bound proves 12 at once."""
    text = """
facts forall (?i in 0..11, ?j in 0..11: cost(?i, ?j, 1 + (?j - 7 * ?i) % 12))
var job[0..11] in 0..11
constraint all_different(job[?i] for ?i in 0..11)
minimize sum(?c for cost(?i, ?j, ?c), job[?i] == ?j)"""
    result = prodsys.solve(prodsys.parse(text), budget=prodsys.Budget(30))
    assert (result.objective, result.optimal) == (12, True) and result.stats["choices"] < 2000


def test_a_knapsack_is_proved_with_little_search():
    items = [(50 + 37 * n % 101, 60 + 53 * n % 97) for n in range(60)]
    best = [0] * 2001
    for weight, value in items:
        best = [max(best[room], best[room - weight] + value if room >= weight else 0) for room in range(2001)]
    text = "".join(f"facts item({n}, {weight}, {value})\n" for n, (weight, value) in enumerate(items))
    text += "var take[0..59] in [false, true]\nconstraint sum(?w for item(?i, ?w, _), take[?i]) <= 2000\n"
    result = prodsys.solve(prodsys.parse(text + "maximize sum(?v for item(?i, _, ?v), take[?i])"))
    assert (result.objective, result.optimal) == (best[-1], True) and result.stats["choices"] < 2000


@pytest.mark.parametrize(("indexes", "shown"), [("1..3", "1..3"), ("[red, green]", "red, green")])
def test_a_wrong_index_is_shown_beside_the_right_ones(indexes, shown):
    with pytest.raises(prodsys.RunError, match=rf"x has no index 0 \(it has {shown}\)"):
        values(f"var x[{indexes}] in bool\nconstraint x[0]")


@pytest.mark.parametrize("element", ["x[?i] > 1", "not x[?i] > 1", "x[?i]", "?i > 1 and ?i < 3"])
def test_a_count_refuses_a_test_that_it_would_ignore(element):
    with pytest.raises(prodsys.InputError, match=r"count counts every match(.|\n)*count\(conditions, test\)"):
        prodsys.parse(f"var x[1..3] in 0..3\nconstraint count({element} for ?i in 1..3) == 1")
