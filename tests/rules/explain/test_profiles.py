"""Profiles: their counts, and whose the time is."""

import io
import json
from decimal import Decimal
from time import sleep

import pytest

import prodsys
from prodsys.cli.main import main
from prodsys.matching.queries import Matcher
from tests.twins.rule_programs import RuleWriter
from tests.twins.seeds import seeded

NUMBERS = "facts forall (?i in 1..20: a(?i)), forall (?i in 1..30: b(?i))\n"


def profiled(text, **options):
    engine = prodsys.Engine(prodsys.parse(text), profile=True, **options)
    engine.run()
    return engine


def entry(engine, name):
    return next(each for each in engine.profile().statements if each.name == name)


def rows(statement):
    return {each.text: (each.rows_in, each.rows_out) for each in statement.conditions}


def test_a_product_is_counted_where_it_is_made():
    """The newest fact of every match is one of b."""
    found = entry(profiled(NUMBERS + "rule r if a(?x), b(?y), ?x * ?y == ?x + ?y + 5 then c(?x)"), "r")
    assert (found.matches, found.firings) == (4, 4)
    assert rows(found)["?x * ?y == ?x + ?y + 5"] == (600, 4)
    assert found.multiplies_at.text == "a(?x)" and found.multiplies_at.rows_out == 600 + 20


def test_a_comparison_has_its_own_rows_though_a_scan_could_filter_by_it():
    found = entry(profiled(NUMBERS + "derive d(?x, ?y) if a(?x), b(?y), ?x > ?y"), "d")
    assert (found.kind, found.matches, found.firings, rows(found)["?x > ?y"]) == ("derive", 190, 0, (600, 190))


def test_a_written_product_that_is_reordered_away_is_not_blamed():
    found = entry(profiled(NUMBERS + "facts c(1, 2)\nderive d if a(?x), b(?y), c(?x, ?y)"), "d")
    assert list(rows(found)) == ["a(?x)", "b(?y)", "c(?x, ?y)"] and found.matches == 1
    assert all(each.rows_out < 100 for each in found.conditions)


def test_matches_that_are_never_needed_are_not_counted():
    found = entry(profiled(NUMBERS + "facts go\nrule r if go, a(?x), b(?y) then not go"), "r")
    assert (found.matches, found.firings) == (1, 1)


@pytest.mark.parametrize(
    "rule",
    [
        "rule r if ?n = count(a(?x), b(?y), ?x % 7 == ?y % 5) then n(?n)",
        "rule r if not (a(?x), b(?y), ?x % 7 == 9 + ?y % 5) then n",
        "rule r then forall (a(?x), b(?y), ?x % 7 == ?y % 5: n(?x))",
        "function f() = sum(1 for a(?x), b(?y), ?x % 7 == ?y % 5)\nrule r then n(f())",
    ],
)
def test_matches_may_multiply_within_a_condition_or_an_effect(rule):
    worst = entry(profiled(NUMBERS + rule), "r").multiplies_at
    assert worst.text in ("a(?x)", "b(?y)") and worst.depth == 1 and worst.rows_out >= 600


def test_changes_from_outside_are_counted_and_questions_are_not():
    engine = profiled("relation e(a, b)\nderive p(?a, ?b) if e(?a, ?b)\nrule r if p(?a, _), not e(_, ?a) then s(?a)")
    engine.add("e", 1, 2)
    engine.add_all("e", [(2, 3), (3, 4)])
    assert entry(engine, "p").matches == 3
    engine.run()
    before = engine.profile()
    engine.query("p(?a, ?b)"), engine.why("s(1)"), engine.why_not("r"), engine.agenda()
    assert engine.profile() == before


def test_a_trace_adds_nothing_to_the_counts():
    text = NUMBERS + "rule r if a(?x), b(?x) then c(?x)"
    engine = prodsys.Engine(prodsys.parse(text), profile=True)
    engine.listen(lambda _: None, trace=True)
    engine.run()
    assert entry(engine, "r")[4:] == entry(profiled(text), "r")[4:]


def test_time_goes_to_the_statement_that_spends_it():
    """A sleep takes at least as long as it is told to, so these bounds hold on any machine."""
    text = "function f(?x)\nfacts n(1)\nrule r if n(?x), f(?x) then m(?x)\nderive d if m(?x), f(2 * ?x)\n"
    engine = profiled(text, functions={"f": lambda x: not sleep(0.02 * x)})
    assert entry(engine, "r").seconds >= 0.02 and entry(engine, "d").seconds >= 0.04
    seconds = [each.seconds for each in engine.profile().statements]
    assert seconds == sorted(seconds, reverse=True) and sum(seconds) <= engine.profile().seconds


def test_the_clock_stands_while_a_question_waits():
    def ask(_):
        before = engine.profile().seconds
        engine.why_not("r")
        standing.append(engine.profile().seconds == before)
        return True

    standing = []
    engine = prodsys.Engine(prodsys.parse('rule r then ask q "Is it?"\nderive d if q'), ask=ask, profile=True)
    engine.run()
    assert standing == [True]


def test_a_profile_outlasts_new_rules_and_a_widened_field():
    engine = profiled("facts n(1)\nrule r if n(?x) then m(?x)")
    engine.add("n", Decimal("1.5"))
    engine.add_rule("rule s if m(?x) then o(?x)")
    engine.run()
    assert (entry(engine, "r").firings, entry(engine, "s").firings) == (2, 2)
    with pytest.raises(prodsys.InputError, match="keeps no profile"):
        engine.copy().profile()


def test_recursion_through_an_aggregate_and_open_conditions_are_in_written_terms():
    engine = profiled(
        "facts part(a, 1), part(b, 2), uses(a, b)\n"
        "derive cost(?p, ?own + sum(?c for uses(?p, ?s), cost(?s, ?c))) if part(?p, ?own)\n"
        'askable q "Is it?"\nrule r if cost(?p, _), not q then s(?p)'
    )
    assert {each.name for each in engine.profile().statements} == {"cost", "r"}
    assert entry(engine, "cost").matches >= 2 and rows(entry(engine, "cost"))["part(?p, ?own)"][1] >= 2
    assert list(rows(entry(engine, "r"))) == ["cost(?p, _)", "not q"]


@seeded(0.4)
def test_a_profiled_engine_runs_as_any_other(rng):
    program = prodsys.parse(RuleWriter(rng).whole())
    outcomes = []
    for profile in (False, True):
        engine, fired = prodsys.Engine(program, profile=profile), []
        engine.listen(lambda event, fired=fired: fired.append((event.rule, event.facts)))
        try:
            ending = engine.run(40).status
        except prodsys.RunError as error:
            ending = str(error)
        outcomes.append((ending, fired, engine.base_facts()))
    assert outcomes[0] == outcomes[1]
    for each in engine.profile().statements:
        assert each.kind == "derive" or each.matches >= each.firings == sum(name == each.name for name, _ in fired)


def test_the_command_the_page_and_the_shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p").write_text(NUMBERS + "rule r if a(?x), b(?y), ?x < ?y - 28 then c(1 / (?y - ?x - n))\nconst n = 0")
    assert main(["run", "p", "--profile", "--json", "--report", "p.html"]) == 0
    (found,) = json.loads(capsys.readouterr().out)["profile"]
    assert (found["name"], found["firings"], found["multiplies_at"]["condition"]) == ("r", 1, "a(?x)")
    assert "?x &lt; ?y - 28" in (tmp_path / "p.html").read_text("utf-8").partition("rows out")[2]
    for options, code in ((["--limit", "0"], 3), (["--set", "n=29"], 4)):
        assert main(["run", "p", "--profile", *options]) == code
        assert "rule r " in capsys.readouterr().out
    monkeypatch.setattr("sys.stdin", io.StringIO("profile\nrun\nfacts c\nreset\nprofile 1\n"))
    assert main(["shell", "p"]) == 0
    out, messages = capsys.readouterr()
    assert (
        out.count("multiply at `a(?x)`") == 2 and "Stopped after 0 firings" in out and "c(0.03" in out and not messages
    )


def test_the_look_ups_of_an_ordered_index_are_not_rows_that_pass(monkeypatch):
    for name in ("expensive", "patience", "due"):
        monkeypatch.setattr(Matcher, name, 1)
    found = entry(profiled(NUMBERS + "rule r if a(?x), b(?y), ?x == ?y + 1000 * ?y then c"), "r")
    came, went = rows(found)["?x == ?y + 1000 * ?y"]
    assert came < 600 and went == 0


@pytest.mark.parametrize(("step", "seconds", "code"), [("1 / ?x", "600", 4), ("?x + 1", "1", 3)])
def test_a_derive_that_stops_the_start_is_profiled(step, seconds, code, tmp_path, capsys):
    """The error comes first, so that the second of the other case is not spent on imports."""
    (tmp_path / "p").write_text(f"derive n(0) if true\nderive n({step}) if n(?x), ?x < 10 ** 12")
    assert main(["run", str(tmp_path / "p"), "--profile", "--json", "--time-limit", seconds]) == code
    found = {each["line"]: each for each in json.loads(capsys.readouterr().out)["profile"]}
    assert found[1]["matches"] == 1 and found[2]["conditions"][0]["rows_out"] >= 1
