"""The ways to ask for solutions, their limits, the methods' counters and traces, and conflicts."""

import subprocess
import sys
from itertools import islice

import pytest

import prodsys
from prodsys.constraints.results import METHODS
from tests.test_domains import load

ENDLESS = "var x[1..30] in 1..9"


class Checks(prodsys.Budget):
    """Stops after a number of checks during an activity, however fast the machine is."""

    def __init__(self, count, stop=None, during="searching for better"):
        super().__init__()
        self.during = during
        self.left, self.stop = count, stop or prodsys.LimitReached("enough")

    def check(self):
        self.left -= self.activity().startswith(self.during)
        if self.left < 0:
            raise self.stop


@pytest.fixture(params=METHODS)
def method(request):
    if request.param == "cp-sat":
        pytest.importorskip("ortools")
    return request.param


def test_solutions_stream(method):
    found = list(islice(prodsys.solutions(prodsys.parse(ENDLESS), method=method), 3))
    assert len({tuple(each.values()) for each in found}) == 3


def test_a_limit_stops_listing_and_counting(method):
    listed = prodsys.solve(prodsys.parse(ENDLESS), method=method, limit=4)
    assert (listed.status, len(listed.solutions), listed.complete) == ("solved", 4, False)
    counted = prodsys.solve(prodsys.parse(ENDLESS), method=method, count=True, limit=4)
    assert (counted.count, list(counted.solutions), counted.complete) == (4, [], False)


def test_listing_and_counting_ignore_the_objective():
    assert prodsys.solve(load("knapsack"), count=True).count == 7
    result = prodsys.solve(load("knapsack"), limit=100)
    assert (result.count, result.complete, result.objective, result.optimal) == (7, True, None, False)


def test_a_count_that_is_stopped_gives_up():
    result = prodsys.solve(prodsys.parse(ENDLESS), count=True, budget=Checks(3, during="searching"))
    assert (result.status, result.complete, result.reason) == ("gave_up", False, "enough") and result.count > 0


def test_a_stream_that_may_be_incomplete_raises():
    with pytest.raises(prodsys.LimitReached, match="proves nothing"):
        list(prodsys.solutions(load("queens", n=4), method="min-conflicts"))


@pytest.mark.parametrize("name", ["auto", "propagation"])
def test_an_optimisation_that_is_stopped_returns_its_best(name):
    result = prodsys.solve(load("golomb", marks=10), method=name, budget=Checks(3))
    assert (result.status, result.optimal, result.reason) == ("solved", False, "enough")
    assert result.objective == result.solutions[0]["mark", 10] >= 55


def test_so_does_one_that_is_interrupted(data, monkeypatch):
    monkeypatch.setattr("prodsys.commands.watchdog.Budget", lambda *_: Checks(3, KeyboardInterrupt()))
    monkeypatch.delattr("signal.setitimer", raising=False)
    code, found = data("solve", "domains/golomb.pddl-lite", "--set", "marks=10")
    assert (code, found["status"], found["optimal"], found["reason"]) == (130, "solved", False, "interrupted")
    assert found["objective"] == found["solutions"][0]["mark[10]"]


def test_min_conflicts_never_proves_anything():
    assert prodsys.solve(load("queens", n=3), method="min-conflicts").status == "gave_up"
    result = prodsys.solve(load("knapsack"), method="min-conflicts")
    assert (result.status, result.optimal) == ("solved", False)
    result = prodsys.solve(load("queens", n=40), method="min-conflicts")
    assert result.status == "solved" and result.stats["moves"] > 0


def test_the_counters_rank_the_methods():
    stats = [prodsys.solve(load("queens", n=5), method=name, count=True).stats for name in METHODS[1:4]]
    assert stats[0]["choices"] == 5 + 5**2 + 5**3 + 5**4 + 5**5 and stats[0]["backtracks"] == 5**5 - 10
    assert stats[0]["choices"] > stats[1]["choices"] > stats[2]["choices"] > 0
    assert stats[0]["checks"] > stats[1]["checks"] and stats[2]["propagations"] > 0


def test_a_seed_repeats_its_run():
    runs = [prodsys.solve(load("queens", n=20), method="min-conflicts", seed=seed).solutions for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_a_trace_shows_choices_prunings_and_backtracks():
    lines = []
    prodsys.solve(load("queens", n=4), method="propagation", trace=lines.append)
    assert lines[1:3] == ["queen[1] = 1", "  prune queen[2] to 3, 4"]
    assert "  queen[2] = 3: contradiction" in lines and "backtrack: queen[1] != 1" in lines
    lines = []
    prodsys.solve(load("queens", n=2), method="backtracking", trace=lines.append)
    assert lines[:3] == ["queen[1] = 1", "  queen[2] = 1: fails", "  queen[2] = 2: fails"]


def test_rules_prepare_the_data_and_take_the_answer():
    program = prodsys.parse("""
relation banned(colour)
relation paint(room, colour)
var paint[[hall, den]] in [red, blue]
var coats in [2]
constraint forall (banned(?c): paint[hall] != ?c), paint[hall] != paint[den]
rule order if paint(den, ?c) then print(?c)""")
    engine = prodsys.Engine(program)
    engine.add("banned", "red")
    (solution,) = prodsys.solutions(engine)
    assert solution["paint", "hall"] == solution["paint[hall]"] == "blue"
    solution.add_to(engine)
    assert (engine.run().output, engine.facts("coats")) == (["red"], [(2,)])


def test_a_stream_keeps_to_the_facts_that_it_started_from():
    engine = prodsys.Engine(prodsys.parse("relation used(v)\nvar x in 1..3\nconstraint not used(x)"))
    found = []
    for solution in prodsys.solutions(engine):
        found.append(solution["x"])
        engine.add("used", 3)
    assert found == [1, 2, 3]


def test_the_rota_conflicts_on_wednesday(method):
    result = prodsys.solve(load("rota"), method=method)
    expected = [(f"on_duty[wed] != {name}", {"n": name, "d": "wed"}, 11) for name in ("ana", "ben")]
    assert [(text, bindings, at.line) for text, bindings, at, *_ in result.conflict] == expected * result.minimal
    assert result.minimal == (result.status == "unsolvable") == (method != "min-conflicts")


def test_a_variable_without_values_is_the_conflict():
    result = prodsys.solve(prodsys.parse("var x in 3..1\nconstraint x > 1\nminimize x"))
    assert (result.status, [each.position.line for each in result.conflict]) == ("unsolvable", [1])


def test_a_conflict_names_the_constraints_that_bounded_a_huge_term():
    text = "var x, y in 1..10 ** 12\nconstraint x < 3\nconstraint y < 3\nconstraint x * y == 3"
    assert [each.position.line for each in prodsys.solve(prodsys.parse(text)).conflict] == [2, 3, 4]


def test_without_ortools_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ortools.sat.python.cp_model", None)
    with pytest.raises(prodsys.InputError, match="pip install ortools"):
        prodsys.solve(load("queens"), method="cp-sat")
    assert prodsys.solve(load("queens")).status == "solved"


@pytest.mark.parametrize("ending", ["", "; raise SystemExit"])
def test_an_unfinished_cp_sat_listing_lets_python_exit(ending):
    pytest.importorskip("ortools")
    code = "import prodsys; found = prodsys.solutions(prodsys.parse('var x[1..6] in 1..9'), method='cp-sat')"
    done = subprocess.run([sys.executable, "-c", f"{code}; next(found){ending}"], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def test_cp_sat_refuses_python_code_that_is_too_large_for_a_table():
    pytest.importorskip("ortools")
    with pytest.raises(prodsys.InputError, match="cp-sat does not handle") as caught:
        prodsys.solve(prodsys.parse("var x in 1..10 ** 6\nconstraint len(str(x)) == 3"), method="cp-sat")
    assert caught.value.position.line == 2


def test_cp_sat_does_not_call_a_count_complete_with_values_past_31_bits():
    pytest.importorskip("ortools")
    program = prodsys.parse("var a, b in [0, -1, -(2 ** 33)]\nconstraint a * (a + b) * 2 >= 0")
    result = prodsys.solve(program, method="cp-sat", count=True)
    assert (result.status, result.complete) == ("gave_up", False) and 0 < result.count <= 9
    assert prodsys.solve(program, count=True).count == 9
    assert prodsys.solve(program, method="cp-sat").status == "solved"
    assert prodsys.solve(program, method="cp-sat", count=True, limit=2).status == "solved"
