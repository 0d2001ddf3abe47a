"""Planning with PDDL's durative actions."""

import pytest

import prodsys
from prodsys.containers import BatchedMeter
from prodsys.limits import Meter
from prodsys.planning.instance import planning_instance
from prodsys.planning.options import Request
from prodsys.planning.planner import Planner
from prodsys.planning.temporal.deadlines import EarliestTimes


def action(name, duration, condition="", effect="", parameters=""):
    duration = duration if isinstance(duration, str) else f"(= ?duration {duration})"
    return f"""(:durative-action {name} :parameters ({parameters}) :duration {duration}
        :condition (and {condition}) :effect (and {effect}))"""


def parsed(actions, init, goal, metric=""):
    return prodsys.parse(f"""(define (domain d) (:constants a b c e)
        (:predicates (p) (q) (r) (open) (free) (lit ?x) (new ?x) (done ?x)) (:functions (level) (spent))
        {" ".join(actions)})
        (define (problem t) (:domain d) (:init (= (level) 0) (= (spent) 0) {init}) (:goal (and {goal})) {metric})""")


def plan(actions, init, goal, metric="", **options):
    program = parsed(actions, init, goal, metric)
    result = prodsys.plan(program, **options)
    if result.plan is not None:
        assert prodsys.validate(program, result.plan).makespan == result.makespan
    return result


def timed(result):
    return [(step.name, *times) for step, times in zip(result.plan, result.schedule, strict=True)]


LIGHT = action(
    "light", 5, "(at start (new ?m))", "(at start (not (new ?m))) (at start (lit ?m)) (at end (not (lit ?m)))", "?m"
)
WITH_HANDS = "(at start (not (free))) (at end (free)) (at end (done ?x))"
MEND = action("mend", 2, "(at start (free)) (over all (lit ?m))", WITH_HANDS, "?x ?m")
ALL_DONE = "(done a) (done b) (done c) (done e)"


def test_steps_run_within_an_envelope():
    result = plan([LIGHT, MEND], "(free) (new a) (new b)", ALL_DONE)
    assert result.makespan < 8.01 + 2


def test_too_few_envelopes_prove_nothing():
    result = plan([LIGHT, MEND], "(free) (new a)", ALL_DONE)
    assert result.status == "gave_up"
    assert "no room in time" in result.reason


def test_a_step_may_fill_its_envelope_exactly():
    assert plan([LIGHT, action("mend", 5, "(over all (lit a))", "(at end (p))")], "(new a)", "(p)").makespan == 5


LONG_MEND = action("mend", 6, "(over all (lit ?m))", "(at end (p))", "?m")


def test_a_step_that_is_longer_than_any_envelope_is_named():
    result = plan([LIGHT, LONG_MEND], "(new a)", "(p)")
    assert result.status == "unsolvable"
    assert result.reason.endswith(
        "mend(a) takes 6 and needs `lit(a)` over all, which holds for at most 5 at a time, until the end of light(a)"
    )


def test_an_envelope_that_is_too_short_ends_a_search_that_has_no_end(monkeypatch):
    monkeypatch.setattr("prodsys.planning.temporal.portfolio._BEFORE_FREER_TASKS", 100_000)
    monkeypatch.setattr("prodsys.planning.temporal.durative_planner._BEFORE_A_PROOF", 100_000)
    count = action("count", 1, "(at start (free))", "(at end (increase (level) 1))")
    result = plan([LIGHT, LONG_MEND, count], "(new a) (free)", "(p) (>= (level) 2) (<= (level) (+ 1e9 (spent)))")
    assert result.status == "unsolvable"


@pytest.mark.parametrize(
    ("other", "init"),
    [
        ("", "(lit b)"),
        ("", "(at 9 (lit b))"),
        (action("lamp", 1, "", "(at start (lit b))"), ""),
        (action("lamp", 1, "", "(at end (lit b))"), ""),
        (action("lamp", 1, "", "(at start (lit b)) (at end (when (q) (not (lit b)))) (at end (q))"), ""),
        (action("lamp", "(<= ?duration 7)", "", "(at start (lit b)) (at end (not (lit b)))"), ""),
        (action("lamp", 5.995, "", "(at start (lit b)) (at end (not (lit b)))"), ""),
    ],
)
def test_an_envelope_proves_nothing_where_its_fact_may_last(other, init):
    program = parsed([LIGHT, LONG_MEND, other], f"(new a) (new b) {init}", "(p)")
    instance = planning_instance(program, None, prodsys.Budget())
    verdict = EarliestTimes(instance, lambda _: instance.database(), BatchedMeter(Meter(instance.budget))).verdict()
    assert verdict is None or verdict.status == "gave_up"


def test_an_end_may_wait_for_what_its_start_makes_possible():
    outer = action("outer", 9, "(at end (q))", "(at start (p)) (at end (r))")
    result = plan([outer, action("inner", 3, "(at start (p))", "(at end (q))")], "", "(r)")
    assert timed(result) == [("outer", 0, 9), ("inner", 0.001, 3)]


def test_what_the_end_of_a_step_waits_for_is_sought_in_time():
    """The goal needs `leave`, after which nothing can be fetched, and only the end of `hold` needs that."""
    jobs = [f"j{number}" for number in range(30)]
    text = f"""(define (domain d) (:predicates (held) (here) (fetched) (gone) (done ?x))
        {action("hold", 9, "(at end (fetched))", "(at start (held)) (at end (not (held)))")}
        {action("fetch", 1, "(at start (here)) (at start (held))", "(at end (fetched))")}
        {action("leave", 1, "", "(at start (not (here))) (at end (gone))")}
        {action("work", 1, "(over all (held))", "(at end (done ?x))", "?x")})
        (define (problem t) (:domain d) (:objects {" ".join(jobs)}) (:init (here))
        (:goal (and (gone) (forall (?x) (done ?x)))))"""
    instance = planning_instance(prodsys.parse(text), None, prodsys.Budget())
    assert Planner(instance, Request(), 5_000_000).run().makespan == 9


def test_a_goal_that_no_step_gives_is_unsolvable():
    result = plan([LIGHT, MEND], "(free)", "(done a)")
    assert result.status == "unsolvable"
    assert "no regard to time" in result.reason


@pytest.mark.parametrize(("when", "start"), [("over all", 20), ("at start", 10.001), ("at end", 6.001)])
def test_a_step_takes_the_first_window_that_it_fits(when, start):
    windows = "(at 10 (open)) (at 13 (not (open))) (at 20 (open)) (at 30 (not (open)))"
    assert timed(plan([action("visit", 4, f"({when} (open))", "(at end (p))")], windows, "(p)")) == [
        ("visit", start, 4)
    ]


def test_a_deadline_decides_the_order():
    work = action("work", 2, "(at start (free)) (at end (new ?x))", WITH_HANDS, "?x")
    deadlines = " ".join(f"(new {x}) (at {time} (not (new {x})))" for x, time in zip("abce", (9, 7, 3, 5), strict=True))
    assert [step.arguments for step in plan([work], f"(free) {deadlines}", ALL_DONE).plan] == [(x,) for x in "ceba"]


def test_a_bounded_duration_stretches_from_one_window_to_another():
    day = action("day", "(<= ?duration 15)", "(at start (p)) (at end (q))", "(at end (r))")
    assert timed(plan([day], "(p) (at 0.1 (not (p))) (at 14 (q))", "(r)")) == [("day", 0, 14.001)]


def test_a_timed_literal_that_undoes_the_goal_is_outlasted():
    result = plan([action("make", 1, "", "(at end (p))")], "(at 7 (not (p)))", "(p)")
    assert timed(result) == [("make", 6.001, 1)]


def test_the_duration_is_that_of_the_state_at_the_start():
    charge = action("charge", "(= ?duration (/ (- 80 (level)) 4))", "", "(at end (increase (level) (* 4 ?duration)))")
    go = action("go", 1, "(at start (>= (level) 80))", "(at end (p))")
    assert timed(plan([charge, go], "", "(p)")) == [("charge", 0, 20), ("go", 20.001, 1)]


def test_a_computed_duration_that_nothing_changes_is_exact():
    step = action("go", "(= ?duration (level))", "", "(at end (p))")
    never = action("never", 1, "(at start (q))", "(at end (increase (level) 1))")
    assert timed(plan([step, never], "", "(p)")) == [("go", 0, 0)]


def test_a_chosen_duration_has_its_effect():
    charge = action("charge", "(<= ?duration 10)", "", "(at end (increase (level) (* 3 ?duration)))")
    assert plan([charge], "", "(>= (level) 30)").makespan <= 10.01


def test_steps_share_a_number_that_each_gives_back():
    effect = "(at start (increase (level) 1)) (at end (decrease (level) 1)) (at end (done ?x))"
    assert plan([action("use", 10, "(at start (< (level) 2))", effect, "?x")], "", ALL_DONE).makespan < 20.01


def test_a_step_of_no_time_is_kept_from_interfering_with_itself():
    assert timed(plan([action("flash", 0, "", "(at start (not (p))) (at end (p))")], "", "(p)")) == [
        ("flash", 0, 0.0005)
    ]


@pytest.mark.parametrize(
    ("metric", "chosen", "value"),
    [
        ("minimize (total-time)", "fly", None),
        ("minimize (+ (total-time) (spent))", "walk", 10),
        ("minimize (+ (* 100 (total-time)) (spent))", "fly", 150),
        ("minimize (* (total-time) (+ 1 (spent)))", "walk", 10),
        ("maximize (- 0 (spent))", "walk", 0),
    ],
)
def test_the_metric_weighs_time_against_numbers(metric, chosen, value):
    once = "(at start (not (free))) (at end (p))"
    fly = action("fly", 1, "(at start (free))", f"{once} (at end (increase (spent) 50))")
    result = plan([fly, action("walk", 10, "(at start (free))", once)], "(free)", "(p)", f"(:metric {metric})")
    assert ([step.name for step in result.plan], result.objective) == ([chosen], value)


@pytest.mark.parametrize(
    "option", [{"optimal": True}, {"method": "breadth-first"}, {"lifted": True}, {"heuristic": "ff"}]
)
def test_what_durative_actions_do_not_allow_is_refused(option):
    with pytest.raises(prodsys.InputError, match="durative actions"):
        plan([LIGHT], "(new a)", "(not (new a))", **option)


@pytest.mark.parametrize("duration", ["(= ?duration (level))", "(<= ?duration 3)"])
def test_an_invariant_proves_nothing_of_a_step_that_may_take_no_time(duration):
    assert plan([action("go", duration, "(over all (q))", "(at end (p))")], "", "(p)").status != "unsolvable"


def test_the_invariant_of_a_step_of_no_time_is_given_up_last():
    actions = [action("go", 0, "(over all (q))", "(at end (p))"), action("fetch", 3, "(at start (r))", "(at end (q))")]
    assert [step.name for step in plan(actions, "(r)", "(p)").plan] == ["fetch", "go"]
    assert timed(plan(actions, "", "(p)")) == [("go", 0, 0)]


def test_a_step_is_taken_for_the_metric_alone():
    bonus = action("bonus", 1, "(at start (free))", "(at start (not (free))) (at end (increase (level) 10))")
    result = plan([action("go", 1, "", "(at end (p))"), bonus], "(free)", "(p)", "(:metric maximize (level))")
    assert result.objective == 10


def test_many_steps_share_a_counter_as_they_would_a_resource():
    jobs = [f"j{number}" for number in range(60)]
    effect = "(at start (decrease (crews) 1)) (at end (increase (crews) 1)) (at end (done ?x))"
    program = prodsys.parse(f"""(define (domain d) (:predicates (done ?x)) (:functions (crews))
        {action("work", 5, "(at start (>= (crews) 1))", effect, "?x")})
        (define (problem t) (:domain d) (:objects {" ".join(jobs)}) (:init (= (crews) 6))
        (:goal (forall (?x) (done ?x))))""")
    assert prodsys.plan(program).makespan < 50.1


def test_a_duration_needs_no_upper_bound():
    assert plan([action("go", "(>= ?duration 2)", "", "(at end (p))")], "", "(p)").makespan == 2


def test_the_limit_of_time_is_named():
    steps = [action("wait", 10**14, "", "(at end (q))"), action("go", 10, "(at start (q))", "(at end (p))")]
    assert "below 1e+11" in plan(steps, "", "(p)").reason


@pytest.mark.parametrize(
    ("when", "windows", "said"),
    [
        ("over all", "(open) (at 5 (not (open)))", "cannot end before 13, which is 8 too late"),
        ("at start", "(open) (at 2 (not (open)))", "cannot start before 3, which is 1 too late"),
        ("at end", "(open) (at 12 (not (open)))", "at its end, which holds only until 12"),
        ("over all", "(at 20 (open)) (at 24 (not (open)))", "holds for at most 4 at a time"),
    ],
)
def test_a_missed_window_is_named(when, windows, said):
    first = action("prepare", 3, "", "(at end (q)) (at end (increase (level) ?duration))")
    last = action("work", 10, f"(at start (q)) (at start (> (level) 1)) ({when} (open))", "(at end (p))")
    result = plan([first, last], windows, "(p)")
    assert result.status == "unsolvable"
    assert said in result.reason
    assert [each[:2] for each in result.blockers] == [("p", "the goal"), ("open", "work")]


def test_a_miss_within_the_tolerance_proves_nothing():
    work = action("work", 10, "(over all (open))", "(at end (p))")
    assert plan([work], "(open) (at 9.9995 (not (open)))", "(p)").status == "gave_up"


def test_an_overbooked_window_names_the_nearest_failure():
    work = action("work", 10, "(at start (free)) (over all (open))", WITH_HANDS, "?x")
    result = plan([work], "(free) (open) (at 15 (not (open)))", "(done a) (done b)")
    assert result.status == "gave_up"
    assert "at 15, step 2, work(" in result.reason


def test_a_function_with_no_value_is_named():
    go = action(
        "go", "(= ?duration (dist ?x ?y))", "(at start (in ?x))", "(at start (not (in ?x))) (at end (in ?y))", "?x ?y"
    )
    result = prodsys.plan(
        prodsys.parse(f"""(define (domain d) (:predicates (in ?x)) (:functions (dist ?x ?y)) {go})
        (define (problem t) (:domain d) (:objects a b c)
        (:init (in a) (= (dist b a) 1) (= (dist b c) 1) (= (dist c b) 1)) (:goal (in c)))""")
    )
    assert result.status == "unsolvable"
    assert "go(a, b) would give `in(b)`, but `dist(a, b)` has no value" in result.reason
    assert "go:" not in result.reason + str(result.blockers)


def test_happenings_stay_apart_where_only_a_moot_part_of_a_formula_conflicts():
    reader = action("read", 1, "(at start (forall (?x) (imply (new ?x) (lit ?x))))", "(at end (p))")
    result = plan([reader, action("light", 1, "", "(at start (lit a)) (at end (q))")], "", "(p) (q)")
    assert sorted(start for start, _ in result.schedule) == [0, 0.001]
