"""A conflict has no solution, and is minimal if it says so: against brute force, and on larger shortages."""

import sys
from importlib.util import find_spec
from itertools import combinations, product

import pytest

import prodsys
from prodsys.constraints.conflicts import mus, oracle
from prodsys.constraints.flatten.builder import model_of
from prodsys.constraints.methods import portfolio
from prodsys.constraints.relaxation.farkas import refutation
from prodsys.instance import instance_from
from prodsys.limits import Budget, Meter
from prodsys.matching.queries import Matcher
from tests.constraints.methods.portfolios import held_back
from tests.twins.seeds import seeded

# Each statement, the number of its variables, and what a case of it asks of the values.
FORMS = [
    ("x[?a] != x[?b]", 2, lambda x, a, b: x[a] != x[b]),
    ("x[?a] < x[?b] + 1", 2, lambda x, a, b: x[a] <= x[b]),
    ("x[?a] + x[?b] != 2", 2, lambda x, a, b: x[a] + x[b] != 2),
    ("x[?a] == 0 or x[?b] == 1", 2, lambda x, a, b: x[a] == 0 or x[b] == 1),
    ("max(x[?a], x[?b]) >= 1", 2, lambda x, a, b: max(x[a], x[b]) >= 1),
    ("x[?a] * x[?b] < 2", 2, lambda x, a, b: x[a] * x[b] < 2),
    ("all_different(x[?a], x[?b] + 1, x[0])", 2, lambda x, a, b: len({x[a], x[b] + 1, x[0]}) == 3),
    ("x[?a] + x[?b] >= 3 or x[?a] == x[?b]", 2, lambda x, a, b: x[a] + x[b] >= 3 or x[a] == x[b]),
    ("x[?a] != ?b % 3", 2, lambda x, a, b: x[a] != b % 3),
    ("count(?i in 0..4, x[?i] == ?a % 3) <= 1", 1, lambda x, a: x.count(a % 3) <= 1),
    ("count(?i in 0..4, ?i != ?a, x[?i] == ?a % 3) >= 2", 1, lambda x, a: (x[:a] + x[a + 1 :]).count(a % 3) >= 2),
]
EVERY = list(product(range(3), repeat=5))


class Generated:
    """Statement k is on line k + 2."""

    def __init__(self, rng, cases):
        self.forms = rng.sample(FORMS, 4)
        self.cases = [set() for _ in self.forms]
        while self.solutions(self.everything()) if cases is None else len(self.everything()) < cases:
            at = rng.randrange(len(self.forms))
            self.cases[at].add(tuple(rng.sample(range(5), self.forms[at][1])))
            if len(self.everything()) == sum(20 if arity == 2 else 5 for _, arity, _ in self.forms):
                self.forms[0], self.cases[0] = FORMS[0], set()
        lines, facts = ["var x[0..4] in 0..2"], []
        for at, (text, arity, _) in enumerate(self.forms):
            lines.append(f"constraint forall (case{at}({', '.join(['?a', '?b'][:arity])}): {text})")
            facts.append(f"relation case{at}({', '.join('ab'[:arity])})")
            facts += (f"facts case{at}({', '.join(map(str, case))})" for case in sorted(self.cases[at]))
        self.text = "\n".join(lines + facts)

    def everything(self):
        return [(at, case) for at, cases in enumerate(self.cases) for case in cases]

    def solutions(self, cases):
        return any(all(self.forms[at][2](x, *case) for at, case in cases) for x in EVERY)


def check(model, method="propagation"):
    result = prodsys.solve(prodsys.parse(model.text), method=method)
    cases = [(each.position.line - 2, tuple(each.bindings.values())) for each in result.conflict]
    assert cases and not model.solutions(cases), model.text
    for (at, case), each in zip(cases, result.conflict, strict=True):
        assert [fact.fact for fact in each.facts] == [f"case{at}({', '.join(map(str, case))})"]
    if result.minimal:
        assert all(map(model.solutions, combinations(cases, len(cases) - 1))), model.text
    return result


@seeded(0.3)
def test_a_conflict_is_minimal_case_by_case(rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mus, "_LEAST_FOR_SHORT_CUTS", rng.choice([1, 8]))
        assert check(Generated(rng, None)).minimal


@seeded(0.2)
def test_a_test_that_gives_up_proves_nothing(rng):
    """The oracle answers only some of the time, so the conflict may stay large, but then it says so."""
    verdict = oracle.Oracle.verdict
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mus, "_EFFORTS", (1,))
        patch.setattr(
            oracle.Oracle, "verdict", lambda *each: verdict(*each) if rng.random() < 0.6 else oracle.Verdict(None)
        )
        check(Generated(rng, None))


def without_our_solver(patch):
    for step in "_at_a_glance", "_by_our_solver":
        patch.setattr(oracle.Oracle, step, lambda *_: None)


@pytest.mark.skipif(not find_spec("ortools"), reason="needs ortools")
@seeded(0.05)
def test_cp_sat_settles_what_our_solver_leaves_open(rng):
    with pytest.MonkeyPatch.context() as patch:
        without_our_solver(patch)
        assert check(Generated(rng, None), "cp-sat").minimal


def test_only_auto_and_cp_sat_ask_cp_sat(monkeypatch):
    without_our_solver(monkeypatch)
    monkeypatch.setattr(mus, "_EFFORTS", (1,))
    program = prodsys.parse("var x, y in 1..2\nconstraint x < y\nconstraint y < x")
    for method in "builtin", "propagation":
        assert not prodsys.solve(program, method=method).minimal
    monkeypatch.setitem(sys.modules, "ortools.sat.python.cp_model", None)
    result = prodsys.solve(program)
    assert (result.status, len(result.conflict), result.minimal) == ("unsolvable", 2, False)


def test_local_search_takes_a_part_of_an_array_for_no_grid(monkeypatch):
    monkeypatch.setattr(oracle.Oracle, "_at_a_glance", lambda *_: None)
    monkeypatch.setattr(oracle.Oracle, "by_counting", lambda *_: None)
    text = """var x[1..9, 1..9] in 1..3
constraint forall (?i in 1..4, ?j in ?i + 1..4: x[?i, ?i] != x[?j, ?j])
constraint x[9, 9] > 1"""
    with held_back(10):
        result = prodsys.solve(prodsys.parse(text), method="builtin")
    assert (len(result.conflict), result.minimal) == (6, True)


def refuted(text):
    start = instance_from(prodsys.parse(text), None, Budget())
    model = model_of(Matcher(start.program, start.database()), False)
    core = refutation(model, Meter(Budget()))
    return core and [model.sources[source] for source in core]


@seeded(0.3)
def test_what_counting_refutes_has_no_solution(rng):
    model = Generated(rng, rng.choice([None, None, 6]))
    if core := refuted(model.text):
        assert not model.solutions([(test.position.line - 2, tuple(given.values())) for test, given in core]), (
            model.text
        )


@pytest.mark.parametrize(
    ("text", "enough"),
    [
        ("var bin[1..9] in 1..4\nconstraint forall (?b in 1..4: sum(?i for ?i in 1..9, bin[?i] == ?b) <= {})", 12),
        ("var x[1..8] in 1..{}\nconstraint all_different(x[?i] for ?i in 1..8)", 8),
        ("var x, y, z in 0..2000\nconstraint x + y >= 900, y + z >= 900, x + z >= 900, x + y + z <= {}", 1350),
        ("var x[1..4] in 0..99\nconstraint sum(x[?i] for ?i in 1..4) >= 40, max(x[?i] for ?i in 1..4) <= {}", 10),
    ],
)
def test_counting_tells_enough_from_one_short(text, enough):
    assert refuted(text.format(enough - 1)) and not refuted(text.format(enough))


ROSTER = """type shift = early, late, off
facts need(early, 3), need(late, 2)
var works[1..8, 1..7] in shift
constraint forall (?p in 1..8, ?d in 1..6, works[?p, ?d] == late: works[?p, ?d + 1] != early)
constraint forall (?d in 1..7, need(?s, ?n): count(?p in 1..8, works[?p, ?d] == ?s) == ?n)
constraint forall (?p in 1..8: count(?d in 1..7, works[?p, ?d] != off) <= 4)
"""


def test_a_shortage_is_found_with_no_other_solver(monkeypatch):
    """Eight people give 32 shifts of the 35, so just one need of 2 can go."""
    monkeypatch.setattr(portfolio, "_TURN", 10_000)  # so that it soon tries counting
    monkeypatch.setattr(portfolio, "_TURN_FOR_A_CONSTRAINT", 0)
    result = prodsys.solve(prodsys.parse(ROSTER), method="builtin", budget=Budget(300))
    assert (result.status, result.minimal) == ("unsolvable", True)
    assert [each.position.line for each in result.conflict] == [5] * 13 + [6] * 8


def test_a_long_chain_takes_few_searches(monkeypatch):
    verdict, asked = oracle.Oracle.verdict, []
    monkeypatch.setattr(oracle.Oracle, "verdict", lambda *each, **how: asked.append(1) or verdict(*each, **how))
    text = "var x[1..150] in 1..149\nconstraint forall (?i in 1..149: x[?i] < x[?i + 1])"
    result = prodsys.solve(prodsys.parse(text), budget=Budget(300))
    assert (len(result.conflict), result.minimal) == (149, True) and len(asked) < 20


def test_a_local_conflict_in_a_large_model_takes_only_small_tests(monkeypatch):
    verdict, sizes = oracle.Oracle.verdict, []
    monkeypatch.setattr(
        oracle.Oracle, "verdict", lambda *each, **how: sizes.append(len(each[1].slots)) or verdict(*each, **how)
    )
    text = (
        "var x[1..700] in 0..1\nconstraint forall (?i in 1..699: x[?i] != x[?i + 1])\nconstraint x[300] == x[304] + 1"
    )
    result = prodsys.solve(prodsys.parse(text), budget=Budget(300))
    assert (len(result.conflict), result.minimal) == (5, True) and max(sizes) < 30


def test_the_verdict_stands_when_the_conflict_runs_out_of_time(monkeypatch):
    """Two constraints conflict at once, but telling whether either does with `f` would never end."""
    monkeypatch.setattr(mus, "_SECONDS_ONCE_READABLE", 0.1)
    text = "var x, y in 1..10 ** 12\nfunction f(?x)\nconstraint x < 5, f(x + y), x > 91"
    result = prodsys.solve(prodsys.parse(text), functions={"f": lambda _: False})
    assert result.status == "unsolvable" and {"x < 5", "x > 91"} <= {each.constraint for each in result.conflict}


@pytest.mark.parametrize("stop", [KeyboardInterrupt, prodsys.LimitReached("the time limit was reached")])
def test_a_search_that_is_stopped_shows_what_it_has_proved(monkeypatch, text, stop):
    def stopped(*_):
        raise stop

    monkeypatch.setattr(oracle.Oracle, "verdict", stopped)
    code, out, _ = text("solve", "domains/rota.pddl-lite")
    assert code == (130 if stop is KeyboardInterrupt else 1)
    assert "(some of them may not be needed for that)" in out and "on_duty[mon] != on_duty[tue]" in out
    assert "holiday(ana, wed)" in out


@seeded(0.2)
def test_a_global_constraint_is_narrowed_to_the_intervals_that_clash(rng):
    capacity = rng.choice([1, 2])
    tasks = []

    def fits(some):
        placings = product(*(range(first, last + 1) for _, first, last, _ in some))
        loads = (
            [t for start, task in zip(at, some, strict=True) for t in range(start, start + task[3])] for at in placings
        )
        return any(all(times.count(time) <= capacity for time in times) for times in loads)

    while fits(tasks):
        first = rng.randrange(6)
        tasks.append((len(tasks), first, first + rng.randrange(2), rng.randint(0, 3)))
    form = "no_overlap(s[?t], ?h for" if capacity == 1 else "cumulative(2, s[?t], ?h, 1 for"
    text = f"""facts {", ".join(f"task{task}" for task in tasks)}
var s[0..{len(tasks) - 1}] in 0..9
constraint forall (task(?t, ?a, ?b, _): ?a <= s[?t] <= ?b)
constraint {form} task(?t, _, _, ?h))"""
    *windows, whole = prodsys.solve(prodsys.parse(text)).conflict
    among = [task for task in tasks if not whole.among or f"s[{task[0]}]" in whole.among]
    assert not fits(among) and all(
        fits(rest) for rest in combinations(among, len(among) - 1) if len(windows) == len(among)
    ), text
    assert {each.bindings["t"] for each in windows} <= {task[0] for task in among}, text
    assert [fact.fact for fact in whole.facts] == [f"task{task}" for task in among], text


def test_one_within_a_function_is_narrowed_too():
    text = "var s[1..4] in 0..2\nfunction fits = no_overlap(s[?i], 1 + 2 * (?i % 2) for ?i in 1..4)\nconstraint fits()"
    assert prodsys.solve(prodsys.parse(text)).conflict[0].among == ("s[1]", "s[3]")


def test_all_different_is_narrowed_too():
    text = (
        "var x[1..6] in 1..9\nconstraint all_different(x[?i] for ?i in 1..6)\nconstraint x[2] < 3, x[3] < 3, x[5] < 3"
    )
    assert prodsys.solve(prodsys.parse(text)).conflict[0].among == ("x[2]", "x[3]", "x[5]")


@pytest.mark.parametrize("guard", ["", ", next[?c] != ?c"])
def test_a_circuit_is_narrowed_to_the_successors_that_close_it_early(guard):
    text = f"""var next[1..8] in 1..8
constraint circuit(?c, next[?c] for ?c in 1..8{guard})
constraint next[2] == 5, next[5] == 7, next[7] == 2, next[8] == 1"""
    tour, *rest = prodsys.solve(prodsys.parse(text)).conflict
    assert tour.among == ("next[2]", "next[5]", "next[7]", "next[8]")[: 4 if guard else 3]
    assert len(rest) == len(tour.among)


def test_a_town_that_no_road_leaves_is_found_among_many_closed_roads():
    text = """var next[1..16] in 1..16\nconstraint circuit(?c, next[?c] for ?c in 1..16)
constraint forall (?a in 1..16, ?b in 1..16, ?a != ?b, ?a == 9 or (?a + ?b) % 2 == 0: next[?a] != ?b)"""
    tour, *roads = prodsys.solve(prodsys.parse(text), method="builtin").conflict
    assert tour.among == ("next[9]",) and [each.bindings["a"] for each in roads] == [9] * 15
