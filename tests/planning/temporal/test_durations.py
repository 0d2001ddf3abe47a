"""Planning with pddl-lite's durations and resources."""

import re
from decimal import Decimal
from pathlib import Path
from pkgutil import resolve_name

import pytest

import prodsys
from prodsys.report.plans import plan_ending, plan_report

JOBS = """type job = 1..6
type worker = ann, bo, cy
operator do(?j: job, ?w: worker) duration ?j uses ?w then done(?j)
goal forall (?j in job: done(?j))
"""


def plan(text, **options):
    program = prodsys.parse(text)
    result = prodsys.plan(program, **options)
    if result.plan is not None:
        assert prodsys.validate(program, result.plan, functions=options.get("functions")).makespan == result.makespan
    return result


def test_work_spreads_over_the_workers():
    result = plan(JOBS, optimal=True)
    assert (result.makespan, result.optimal, result.cost) == (7, True, 6)


def test_a_van_is_in_one_place_at_a_time():
    result = plan("""facts at(depot), road(depot, mill, 3), road(mill, depot, 3)
facts road(depot, farm, 4), road(farm, depot, 4)
operator drive(?to) duration ?t if at(?from), road(?from, ?to, ?t) then at(?to), not at(?from), visited(?to)
goal visited(mill), visited(farm)""")
    assert result.schedule == ((0, 3), (3, 3), (6, 4))


@pytest.mark.parametrize(("units", "makespan"), [(1, 12), (2, 6), (3, 6), (4, 3), (10**9, 3)])
def test_a_resource_serves_as_many_as_it_has_units(units, makespan):
    text = "operator copy(?n: 1..4) duration 3 uses link then ok(?n)\ngoal ok(1), ok(2), ok(3), ok(4)"
    assert plan(f"capacity link, {units}\n{text}").makespan == makespan


@pytest.mark.parametrize("options", [{}, {"method": "breadth-first"}, {"lifted": True}])
def test_a_step_that_needs_more_units_than_there_are_is_never_taken(options):
    text = """capacity lathe, 0
capacity crane, 2
operator turn duration 1 uses lathe then made
operator pair(?a: [ann], ?b: [ann]) duration 2 uses ?a, ?b then made
operator heave duration 3 uses crane, crane, crane then made
operator lift duration 9 uses crane, crane then made
goal made"""
    assert plan(text, **options).plan == (prodsys.Step("lift"),)


def test_a_conflict_on_what_the_goal_does_not_need_still_counts():
    text = "facts log(0)\noperator do(?n: 1..2) duration 5 if log(?k) as ?f then done(?n), retract ?f, log(?k + 1)"
    assert plan(f"{text}\ngoal done(1), done(2)").makespan == 10


def test_a_duration_may_depend_on_the_state():
    text = """relation saw(speed: float)
facts saw(1)
operator sharpen duration 2 if saw(?s) as ?f, ?s < 100 then modify ?f(speed=?s * 1.5 + 2.5)
operator cut duration 40 / ?s if saw(?s) then felled
goal felled"""
    assert plan(text).makespan < 10


def test_times_add_up_as_on_paper():
    chain = (
        "operator a duration {} then p\noperator b duration {} if p then q\noperator c duration 1 if q then r\ngoal r"
    )
    assert plan(chain.format(0.1, 0.2)).schedule == ((0, 0.1), (0.1, 0.2), (0.3, 1))
    makespan = plan(chain.format('decimal("0.1")', 'decimal("0.2")')).makespan
    assert (makespan, type(makespan)) == (Decimal("1.3"), Decimal)


def test_an_objective_comes_first_and_the_makespan_second():
    text = f"""{JOBS}operator outsource(?j: job) duration 0.5 then done(?j), billed(?j)
minimize count(?j for billed(?j))"""
    result = plan(text)
    assert (result.objective, result.makespan, result.optimal) == (0, 7, True)


def test_an_invariant_orders_the_ends_and_no_more():
    text = """facts up(a)
operator start duration 5 then up(b)
operator stop duration 3 then not up(a)
constraint up(_)
goal not up(a)"""
    assert plan(text).schedule == ((0, 5), (2, 3))


def test_no_schedule_is_explained_as_no_plan_is():
    result = plan(
        "operator bake duration 5 if dough then bread\noperator knead duration 1 if dough then dough\ngoal bread"
    )
    assert result.status == "unsolvable"
    assert "`dough`" in result.reason


def test_a_wrong_duration_is_an_error():
    with pytest.raises(prodsys.RunError, match="takes -2"):
        plan("facts size(-2)\noperator go duration ?n if size(?n) then there\ngoal there")


def test_a_function_from_python_can_give_the_duration():
    text = "function hours(?n)\noperator do(?n: 1..3) duration hours(?n) then ok(?n)\ngoal ok(1), ok(2), ok(3)"
    assert plan(text, functions={"hours": lambda n: 2 * n}).makespan == 6


def test_anytime_reports_ever_shorter_schedules_and_ends_with_a_proof():
    seen = []
    result = plan(JOBS, anytime=True, on_plan=lambda each: seen.append(each.makespan))
    assert (seen, result.optimal) == ([*sorted(set(seen), reverse=True)], True)
    assert seen[-1] == 7


def test_an_interruption_keeps_the_best_schedule():
    def stop(_):
        raise KeyboardInterrupt

    files = sorted((Path(__file__).parents[3] / "domains").rglob("migration.pddl-lite"))
    result = prodsys.plan(prodsys.load(*files), anytime=True, on_plan=stop)
    assert (result.status, result.optimal) == ("solved", False)
    assert 37 <= result.makespan <= 41


@pytest.mark.parametrize("options", [{"jobs": 2}, {"optimal": True, "method": "astar"}])
def test_what_cannot_be_done_in_time_is_refused(options):
    with pytest.raises(prodsys.InputError, match=r"durations|makespan"):
        plan(JOBS, **options)


def test_a_read_that_the_state_decides_is_no_ground_for_a_proof():
    result = plan("""facts service(a), service(b), depends(a, c), live(c)
operator deploy(?s) duration 5 if service(?s), forall (depends(?s, ?t): live(?t)) then live(?s)
operator by_hand(?s) duration 8 if service(?s) then live(?s)
operator couple(?s, ?t) duration 50 if service(?s), service(?t), ?s != ?t then depends(?s, ?t), live(?s)
goal live(a), live(b)""")
    assert result.makespan == 5 or not result.optimal


@pytest.mark.parametrize("taken", "ab")
def test_a_step_rests_on_the_match_that_stays(taken):
    text = f"operator job duration 5 if spare(?x) then done\noperator take duration 5 then not spare({taken}), taken"
    assert plan(f"facts spare(a), spare(b)\n{text}\ngoal done, taken").makespan == 5


@pytest.mark.parametrize(
    ("options", "late"), [({}, "improving.Improver.__init__"), ({"lifted": True}, "scheduling._times")]
)
def test_a_limit_does_not_cost_a_plan_that_is_found(monkeypatch, options, late):
    path = f"prodsys.planning.temporal.{late}"
    original, calls = resolve_name(path), []

    def limited(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            raise prodsys.LimitReached("the time limit was reached")
        return original(*arguments)

    monkeypatch.setattr(path, limited)
    assert plan(JOBS, **options).status == "solved"
    assert calls


@pytest.mark.parametrize(("first", "second", "limit"), [("1e16", 1, r"below 1e\+15"), ("1e13", 0.0001, "least 1e-13")])
def test_times_that_floats_would_blur_are_refused(first, second, limit):
    program = prodsys.parse(f"operator a duration {first} then x\noperator b duration {second} if x then y\ngoal y")
    with pytest.raises(prodsys.RunError, match=limit):
        prodsys.plan(program)
    with pytest.raises(prodsys.RunError, match=limit):
        prodsys.validate(program, [prodsys.Step("a"), prodsys.Step("b")])


def test_short_steps_stay_apart_up_to_the_limit():
    text = "operator a duration 9e12 then x\noperator b(?n: 1..2) duration 1 uses r if x then y(?n)\ngoal y(1), y(2)"
    assert plan(text).makespan == 9 * 10**12 + 2


@pytest.mark.parametrize(
    ("uses", "said"),
    [("cook, cook", "2 of cook, whose capacity is 1"), ("cook, oven", "1 of oven, whose capacity is 0")],
)
def test_too_small_a_capacity_is_named(uses, said):
    result = plan(f"capacity oven, 0\noperator a duration 5 uses {uses} then x\ngoal x")
    assert result.status == "unsolvable"
    assert result.reason.endswith(f"a uses {said}")
    assert result.blockers[-1].condition == said


def test_a_duration_that_is_no_number_is_named():
    with pytest.raises(prodsys.RunError, match='takes "1:30"'):
        plan('facts d(a, "1:30")\noperator w(?t) duration ?d if d(?t, ?d) then x\ngoal x')


def test_a_sequence_with_changing_durations_is_ground():
    text = """relation saw(speed: float)\nfacts saw(1)
operator sharpen duration 2 if saw(?s) as ?f then modify ?f(speed=?s + 1.5)
operator cut duration 40 / ?s if saw(?s), ?s > 3 then felled\ngoal felled"""
    assert plan(text, heuristic="ff").stats["space"] == "ground"


def test_what_is_proved_is_said():
    assert "constraint" in plan(f"{JOBS}constraint count(done(_)) <= 9", optimal=True).reason
    assert not plan(JOBS, optimal=True).reason
    assert "only the objective" in plan_ending(plan(f"{JOBS}minimize count(done(_))"))


@pytest.mark.parametrize("duration", ["1/3", "2/3", "1/3000", "100/7", "1.0001 + ?n / 7000"])
def test_a_rounded_table_is_read_back_with_the_true_times(tmp_path, duration):
    program = prodsys.parse(f"""operator a(?n: 1..4) duration {duration} uses r then x(?n)
operator b(?n: 1..4) duration 1 if x(?n) then y(?n)\ngoal y(1), y(2), y(3), y(4)""")
    result = prodsys.plan(program)
    text = plan_report(program, result).text
    assert not re.search(r"\.\d{7}", text)
    (tmp_path / "plan").write_text(text)
    verdict = prodsys.validate(program, prodsys.read_plan(tmp_path / "plan", program))
    assert verdict.makespan == pytest.approx(result.makespan, rel=1e-14)


@pytest.mark.parametrize(
    ("schedule", "status"),
    [
        ([(0, 0.667), (0.667, 0.667), (1.333, 0.667)], "valid"),
        ([(0, 0.667), (0.666, 0.667), (2, 0.667)], "invalid"),
        ([(0, 0.666), (1, 0.667), (2, 0.667)], "invalid"),
        ([(0, 0.67), (1, 0.67), (2, 0.67)], "invalid"),
    ],
)
def test_only_rounding_is_forgiven(schedule, status):
    program = prodsys.parse("operator a(?n: 1..3) duration 2/3 uses r then x(?n)\ngoal x(1)")
    assert prodsys.validate(program, [prodsys.Step("a", (n,)) for n in (1, 2, 3)], schedule=schedule).status == status


def test_a_repair_first_tries_new_times(tmp_path):
    program = prodsys.parse("""operator thaw(?s: 1..2) duration 10 then warm(?s)
operator measure(?s: 1..2) duration 5 if warm(?s) then measured(?s), not warm(?s)
constraint count(warm(_)) <= 1\ngoal measured(1), measured(2)""")
    (tmp_path / "plan").write_text("0: (thaw 1) [10]\n4: (thaw 2) [10]\n10: (measure 1) [5]\n15: (measure 2) [5]")
    result = prodsys.repair(program, prodsys.read_plan(tmp_path / "plan", program))
    assert (result.makespan, result.stats["kept"]) == (20, 4)
    assert [edit.reason for edit in result.edits] == ["", "moved from 4", "", ""]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("operator a\n  if x\n  duration 5\n  then x", "`duration` goes before `if`"),
        ("operator a duration 1 then x\n  uses cook", "`uses` goes before `if`"),
        ("operator a duration: 5 then x", "leave out the `:`"),
        ("operator a duration = 5 then x", "leave out the `=`"),
        ("operator a duration 5 min then x", "as in: duration 5"),
        ("operator a duration 1:30 then x", "a plain number"),
        ("operator a duration 5 uses 2 * cook then x", "uses cook, cook"),
        ("operator a duration 5m then x", "has no unit"),
        ("operator a duration 5 then x\nminimize makespan", "the default aim"),
        ("operator a duration 5 then x\nconstraint makespan <= 3", "cannot read the makespan"),
    ],
)
def test_a_slip_gets_its_hint(text, said):
    with pytest.raises(prodsys.InputError, match=said):
        prodsys.parse(f"{text}\ngoal x")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("operator a then x, duration(5)", ["a fact named duration"]),
        ("operator a then x, duration(5)\ngoal duration(5)", []),
        ("operator a duration 5 uses cook, 2 then x", ["no count of units"]),
        ("operator a duration 5 uses 1, 2 then x", []),
    ],
)
def test_a_slip_that_is_a_program_is_warned_of(text, said):
    warnings = prodsys.parse(f"{text}\ngoal x").warnings
    assert all(words in warning.message for words, warning in zip(said, warnings, strict=True))
