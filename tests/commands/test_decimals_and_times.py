"""Decimals and datetimes in plans, constraints, games and the output of commands."""

import json
import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import pytest

import prodsys

TOLLS = """
relation road(a, b, toll: decimal(2))
relation cash(amount: decimal(2))
relation clock(at: datetime)
facts at(a), road(a, b, 0.1), road(b, c, 0.2), road(a, c, 0.31), cash(1), clock(datetime("2024-03-01 09:00"))
operator drive(?to, ?toll, ?t) cost ?toll
  if   at(?from), road(?from, ?to, ?toll), cash(?m), ?m >= ?toll, clock(?t), hour(?t) < 11
  then at(?to), not at(?from), cash(?m - ?toll), not cash(?m), clock(?t + 1800), not clock(?t)
goal at(c)
"""
STEPS = [
    ("drive", ("b", Decimal("0.10"), datetime(2024, 3, 1, 9))),
    ("drive", ("c", Decimal("0.20"), datetime(2024, 3, 1, 9, 30))),
]
LONG = "12345678901234567890.10"


def command(*arguments, cwd):
    done = subprocess.run([sys.executable, "-m", "prodsys", *arguments], capture_output=True, text=True, cwd=cwd)
    return done.stdout or done.stderr


@pytest.mark.parametrize("options", [{}, {"lifted": True}, {"method": "astar"}])
def test_the_cost_of_a_plan_is_exact(options):
    result = prodsys.plan(prodsys.parse(TOLLS), optimal=True, **options)
    assert (repr(result.cost), result.optimal, list(result.plan)) == ("Decimal('0.30')", True, STEPS)


def test_a_plan_starts_from_an_engine_and_is_repaired():
    engine = prodsys.Engine(prodsys.parse(TOLLS + "derive cheap(?t) if road(_, _, ?t), ?t < 0.3\n"))
    result = prodsys.plan(engine, optimal=True, goal="at(c), cash(0.7), cheap(0.1), road(a, c, 0.31)")
    assert list(result.plan) == STEPS
    repaired = prodsys.repair(engine, STEPS[1:])
    assert (repr(repaired.cost), list(repaired.plan)) == ("Decimal('0.30')", STEPS)


@pytest.mark.parametrize("lifted", [False, True])
def test_the_facts_of_an_engine_keep_their_forms(lifted):
    text = (
        "relation cash(x: decimal)\noperator pay if cash(?m), ?m > 0 then cash(?m - 0.25), not cash(?m)\ngoal cash(0)"
    )
    engine = prodsys.Engine(prodsys.parse(text))
    engine.add("cash", Decimal("0.50"))
    assert len(prodsys.plan(engine, lifted=lifted).plan) == 2


def test_an_objective_of_a_plan():
    seen = []
    program = prodsys.parse(TOLLS + "maximize 1.1 * the(?m for cash(?m))")
    result = prodsys.plan(program, anytime=True, on_plan=seen.append)
    assert (repr(result.objective), result.optimal) == ("Decimal('0.77')", True)
    assert seen[-1].objective == prodsys.validate(program, result.plan).objective == Decimal("0.77")


@pytest.mark.parametrize("lifted", [False, True])
def test_no_plan_is_called_optimal_where_floats_cannot_tell(lifted):
    text = 'operator a cost 1 then done\noperator b cost decimal("0.99999999999999999999") then done\ngoal done'
    result = prodsys.plan(prodsys.parse(text), optimal=True, lifted=lifted)
    assert (result.status, result.optimal) == ("solved", False)


def test_a_plan_file_keeps_them(tmp_path):
    program = prodsys.parse(TOLLS.replace("0.2)", f"{LONG})").replace("0.31", "1e30").replace("cash(1)", "cash(1e25)"))
    result = prodsys.plan(program)
    prodsys.write_plan(tmp_path / "plan", program, result.plan, result.cost)
    verdict = prodsys.validate(program, prodsys.read_plan(tmp_path / "plan", program))
    assert (verdict.status, str(verdict.cost)) == ("valid", "12345678901234567890.20")


@pytest.mark.parametrize("method", ["auto", "backtracking"])
def test_constraints(method):
    text = """
relation item(name, price: decimal(2))
facts item(a, 1234567890123456.10), item(b, 0.20), item(c, 0.11)
type name = ?n for item(?n, _)
var take[name] in 0..1
var rate in [decimal("0.075"), decimal(0.1), 1]
var at in [datetime("2024-03-01 09:00"), datetime("2024-03-01 10:00")]
constraint sum(?p * take[?n] for item(?n, ?p)) <= decimal("1234567890123456.30")
constraint round(rate * 26.75, 2) == 2.68, hour(at + 3600) == 11
maximize sum(?p * take[?n] for item(?n, ?p))
"""
    result = prodsys.solve(prodsys.parse(text), method=method)
    assert (repr(result.objective), result.optimal) == ("Decimal('1234567890123456.30')", True)
    assert list(result.solutions[0].values()) == [1, 1, 0, Decimal("0.1"), datetime(2024, 3, 1, 10)]


def test_a_game(tmp_path):
    (tmp_path / "pot.pddl-lite").write_text("""
players a, b
relation pot(amount: decimal(2))
facts turn(a), pot(0.4), other(a, b), other(b, a)
operator take(?x)
  if   turn(?p), other(?p, ?q), pot(?m), ?x in [decimal(0.1), 0.2], ?x <= ?m
  then pot(?m - ?x), not pot(?m), turn(?q), not turn(?p)
utility (decimal(0.5) if turn(b) else -0.5) if pot(0)
""")
    data = json.loads(command("play", "pot.pddl-lite", "--json", cwd=tmp_path))
    assert (data["move"], data["value"]) == (["take", 0.1], 0.5)


def test_json_has_every_digit_also_from_a_batch(tmp_path):
    text = 'const c = decimal(0)\nrelation p(x: decimal(2), t)\nfacts p(c, datetime("2024-03-01 09:30+01:00"))'
    (tmp_path / "p.pddl-lite").write_text(text)
    expected = f'"p": [[{LONG}, "2024-03-01T08:30:00+00:00"]]'
    assert expected in command("run", "p.pddl-lite", "--show", "p", "--set", f"c={LONG}", "--json", cwd=tmp_path)
    assert expected in command(
        "batch", "run", "--show", "p", "--set", f"c={LONG}", "--each", "p.pddl-lite", cwd=tmp_path
    )


def test_export_refuses_decimals_that_have_no_last_place(tmp_path):
    text = "facts n(0)\noperator more if n(?x) then n(?x + 1), not n(?x)\ngoal n(?x), ?x / decimal(3) == 0.3"
    (tmp_path / "p.pddl-lite").write_text(text)
    assert "a quotient of decimals may have any number of places" in command("export", "p.pddl-lite", cwd=tmp_path)
