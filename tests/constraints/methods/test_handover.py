"""`auto`: when it calls CP-SAT, what it believes of it, and what it does without it."""

import subprocess
import sys
import threading
from contextlib import contextmanager
from itertools import chain, repeat
from random import Random
from unittest.mock import patch

import pytest

import prodsys
from prodsys.constraints.methods import handover
from prodsys.constraints.methods.cp_sat import CpSat
from tests.constraints.methods.portfolios import MODELS, held_back
from tests.constraints.methods.test_portfolio import GOLOMB, prepared
from tests.constraints.methods.test_solving import Checks
from tests.constraints.test_against_twin import compare
from tests.test_domains import load
from tests.twins.constraints import RandomModel
from tests.twins.seeds import seeded

# Neither propagation nor a linear relaxation refutes it.
ODD = "var x[0..6] in 0..1\nconstraint forall (?i in 0..6: x[?i] + x[(?i + 1) % 7] == 1)"


@contextmanager
def at_once(turns=10**9):
    """CP-SAT is called at the start, and for so many turns our own searches prove nothing."""
    pytest.importorskip("ortools")
    with held_back(turns), patch.multiple(handover, _FEWEST_TURNS=1, _MOST_TURNS=1):
        yield


@pytest.mark.parametrize("kind", MODELS)
@seeded(0.05)
def test_with_cp_sat_it_gives_the_optimum(kind, rng):
    with at_once(rng.choice([30, 100])):
        compare(MODELS[kind](rng), ["auto"])


@pytest.mark.parametrize("seed", [1175, 1361, 2544, 5752])
def test_it_takes_no_proof_from_cp_sat_where_large_numbers_mislead_that(seed):
    with at_once(100):
        compare(RandomModel(Random(seed), wide=True), ["auto"])


@pytest.mark.parametrize(("bits", "is_proved"), [(29, True), (33, False)])
def test_a_proof_past_31_bits_is_left_to_our_own_search(bits, is_proved):
    text = GOLOMB.replace("100", "30").replace("10", "5") + f" * 2 ** {bits - 6} + mark[2]"
    best = 11 * 2 ** (bits - 6) + 1
    budget, finish = prodsys.Budget(), handover.Handover._conclude

    def conclude(self, run):
        finish(self, run)
        budget.time_limit = float("inf") if self._best.is_final else 0

    with at_once(), patch.object(handover.Handover, "_conclude", conclude):
        result = prodsys.solve(prodsys.parse(text), budget=budget)
    assert (result.objective, result.optimal, result.stats["cp_sat_runs"]) == (best, is_proved, 1)


def test_cp_sat_proves_that_there_is_no_solution():
    with at_once():
        result = prodsys.solve(prodsys.parse(ODD), budget=prodsys.Budget(60))
    assert (result.status, result.stats["cp_sat_runs"], result.bound) == ("unsolvable", 1, None)


@pytest.mark.parametrize("stop", [prodsys.LimitReached("enough"), KeyboardInterrupt()])
def test_a_stop_ends_cp_sat_and_keeps_the_best(stop):
    class Stopping(prodsys.Budget):
        def check(self):
            if threading.active_count() > threads and seen:
                raise stop

    threads, seen = threading.active_count(), []
    with at_once():
        program = prodsys.parse(GOLOMB)
        result = prodsys.solve(program, budget=Stopping(), on_solution=seen.append)
    assert (result.status, result.optimal, result.stats["cp_sat_runs"]) == ("solved", False, 1)
    assert result.objective == seen[-1].objective and threading.active_count() == threads


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("var x in 1..10 ** 4\nconstraint len(str(x)) == 3\nminimize x", {}),
        ("var x in 100..200\nminimize x", {"budget": lambda: prodsys.Budget(None, handover.measured_memory() + 2**25)}),
        ("var x in 100..200\nminimize x", {"trace": lambda: [].append}),
    ],
    ids=["code that CP-SAT refuses", "too little memory", "a trace"],
)
def test_ours_go_on_alone(text, options):
    with at_once(40):
        result = prodsys.solve(prodsys.parse(text), **{name: make() for name, make in options.items()})
    assert (result.objective, result.optimal, result.stats["cp_sat_runs"]) == (100, True, 0)


def test_ours_go_on_alone_if_cp_sat_refuses_only_the_objective():
    text = "var x[1..15] in 0..2 ** 59 - 1\nconstraint forall (?i in 1..14: x[?i] != x[?i + 1])\n"
    program = prodsys.parse(text + "minimize x[1] + x[2] + x[3]")
    with at_once(40):
        assert prodsys.solve(prodsys.parse(text), method="cp-sat").status == "solved"
        with pytest.raises(prodsys.InputError, match="64 bits"):
            prodsys.solve(program, method="cp-sat")
        result = prodsys.solve(program)
    assert (result.objective, result.optimal, result.stats["cp_sat_runs"]) == (1, True, 0)


def test_what_cp_sat_finds_during_our_last_turn_is_kept():
    def advance(self):
        if self._running:
            self._running._thread.join()
            raise prodsys.LimitReached("enough")
        usual(self)

    usual = handover.Portfolio._advance
    with at_once(), patch.object(handover.Portfolio, "_advance", advance), patch.object(handover.Handover, "_listen"):
        assert prodsys.solve(load("golomb", marks=6)).objective == 17
        with patch.object(handover.Handover, "_is_due", lambda _: True):
            assert prodsys.solve(load("queens", n=8)).status == "solved"


def test_cp_sat_is_stopped_when_memory_runs_short():
    with at_once(40), patch.object(handover, "measured_memory", side_effect=chain([0], repeat(float("inf")))):
        result = prodsys.solve(load("golomb", marks=6))
    assert (result.objective, result.optimal, result.stats["cp_sat_runs"]) == (17, True, 1)
    assert result.stats["moves"] > 0


def test_an_or_tools_that_is_too_old_is_passed_over():
    with at_once(40), patch("ortools.__version__", "9.7.2996"):
        assert prodsys.solve(load("golomb", marks=5)).stats["cp_sat_runs"] == 0
        with pytest.raises(prodsys.InputError, match="or later"):
            prodsys.solve(load("golomb", marks=5), method="cp-sat")


def test_without_or_tools_an_open_answer_says_how_to_install_it(monkeypatch, text, data, tmp_path):
    monkeypatch.setitem(sys.modules, "ortools", None)
    monkeypatch.setattr("prodsys.constraints.methods.portfolio._TURN", 20_000)
    monkeypatch.setattr("prodsys.commands.watchdog.Budget", lambda *_: Checks(3))
    monkeypatch.delattr("signal.setitimer", raising=False)
    (path := tmp_path / "ruler.pddl-lite").write_text(GOLOMB, "utf-8")
    _, found = data("solve", str(path))
    assert "pip install ortools" in found["hint"] and found["bound"] < 55 <= found["objective"] and 0 < found["gap"] < 1
    _, printed, messages = text("solve", str(path))
    assert printed.endswith(f"(not proved optimal: enough).\n{found['hint']}\n")
    assert f"\nProved bound {found['bound']}, gap " in printed
    assert f" s: objective {found['objective']}, bound {found['bound']}, gap " in messages
    assert data("solve", str(path), "--method", "builtin")[1]["hint"] == ""
    assert data("solve", "domains/knapsack.pddl-lite")[1]["hint"] == ""


def test_the_progress_line_has_the_bound_and_the_gap():
    budget, lines = prodsys.Budget(), []

    def hear(_):
        lines.append(budget.activity())
        budget.time_limit = 0

    result = prodsys.solve(prodsys.parse(GOLOMB), method="propagation", budget=budget, on_solution=hear)
    assert lines[0] == "searching for better than 75: bound 9, gap 88%" and "bound" not in result.reason


def test_builtin_never_imports_or_tools():
    script = """import prodsys, sys
from prodsys.constraints.methods import handover, portfolio
handover._FEWEST_TURNS = handover._MOST_TURNS = 0
portfolio._TURN, portfolio._SMALL = 1000, 0
prodsys.solve(prodsys.load("domains/golomb.pddl-lite", constants={"marks": 6}), method="builtin")
sys.exit("ortools" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(("close", "hints"), [(10**6, [True, False, False]), (0, [True])])
def test_a_run_that_stalls_near_the_bound_is_tried_again_without_a_hint(close, hints):
    pytest.importorskip("ortools")
    starts, start_from = [], CpSat.start_from

    def stalling(self, cost, values, least):
        starts.append((self.seed, values is not None))
        run = start_from(self, cost, values, least)
        run.stop()
        run.next, run.least = lambda _: None, least
        return run

    text = "var x in 1..9\nvar y in 1..9\nconstraint x * y == 12\nminimize 10 + x + y"
    limits = {"_STALL": -1e9, "_EARLY": 1e9, "_CLOSE": close, "_LEAST_DUTY": 1, "_SECONDS_OF_A_FIRST_RUN": 1e9}
    with at_once(), patch.multiple(handover, **limits), patch.object(CpSat, "start_from", stalling):
        method = prepared(text, "auto")[0]
        improving = method.improving()
        next(improving)
        method._best.offer(min(prepared(text)[0].improving(), key=lambda each: each[method.model.objective]))
        method._call()
        for _ in range(5):
            method._review()
        improving.close()
    assert starts == list(enumerate(hints))


def test_cp_sat_is_not_given_tables_that_it_would_expand_past_any_limit():
    pytest.importorskip("ortools")
    text = """derive far(?a, ?b, abs(?a - ?b)) if ?a in 1..70, ?b in 1..70\nvar visit[1..30] in 1..70
minimize sum(the(?d for far(visit[?k], visit[?k + 1], ?d)) for ?k in 1..29)"""
    method = prepared(text, "auto")[0]
    method._call()
    assert method.counters()["cp_sat_runs"] == 0
    with pytest.raises(prodsys.InputError, match="142,100 rows"):
        prodsys.solve(prodsys.parse(text), method="cp-sat")
