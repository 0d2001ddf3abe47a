"""Planning with pddl-lite's durations and resources."""

from decimal import Decimal
from pathlib import Path
from pkgutil import resolve_name

import pytest

import prodsys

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
