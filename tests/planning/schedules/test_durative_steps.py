import pytest

import prodsys
from prodsys import Budget, Step
from prodsys.planning.instance import planning_instance
from prodsys.planning.schedules.footprints import footprints_of
from prodsys.planning.schedules.touches import INCREASES, NEEDS_TRUE, READS
from prodsys.planning.schedules.validation import replayed_in_order

ACTIONS = {
    "give": ("(= ?duration 2)", "", "(at end (p))"),
    "need": ("(= ?duration 1)", "(at start (p))", "(at end (q))"),
    "keep": ("(= ?duration 1)", "(over all (p))", "(at end (q))"),
    "last": ("(= ?duration 1)", "(at end (p))", "(at end (q))"),
    "spoil": ("(= ?duration 1)", "", "(at start (not (p)))"),
    "fill": ("(and (>= ?duration 1) (<= ?duration 3))", "", "(at end (increase (f) ?duration))"),
    "bump": ("(= ?duration 1)", "", "(at end (assign (f) (+ (f) 1)))"),
    "third": ("(= ?duration (/ (f) 3))", "", "(at end (q))"),
    "blink": ("(= ?duration 0)", "(over all (r))", "(at start (p)) (at end (q))"),
    "flick": ("(= ?duration 0)", "", "(at start (not (p))) (at end (p))"),
    "recall": ("(= ?duration 5)", "", "(when (at start (p)) (at end (increase (f) 10)))"),
    "rest": ("(<= ?duration 9)", "(over all (p))", "(at end (increase (f) 1))"),
}


def program(init="", goal="", metric="", more=""):
    actions = " ".join(
        f"(:durative-action {name} :duration {duration} :condition (and {condition}) :effect (and {effect}))"
        for name, (duration, condition, effect) in ACTIONS.items()
    )
    return prodsys.parse(f"""(define (domain d) (:predicates (p) (q) (r)) (:functions (f)) {actions} {more}
      (:action now :precondition (p) :effect (r)))
    (define (problem x) (:domain d) (:init (= (f) 1) {init}) (:goal (and {goal})) {metric})""")


def verdict(plan, **parts):
    """The plan is written as in `0 give 2, 3 now`."""
    rows = [[*step.split(), None] for step in plan.split(",") if step]
    schedule = [(float(start), duration and float(duration)) for start, _, duration, *_ in rows]
    return prodsys.validate(program(**parts), [Step(row[1]) for row in rows], schedule=schedule)


@pytest.mark.parametrize(
    ("plan", "init", "makespan"),
    [
        ("0 give 2, 2.001 need 1", "", 3.001),
        ("0.0003 give 2, 2.0005 need 1", "", 3.0005),
        ("0 give 2, 2 keep 1, 3 spoil 1", "", 4),
        ("0 give 2, 0 give 2", "", 2),
        ("0 give 2.001", "", 2.001),
        ("0 third 0.333", "", 0.333),
        ("0 third 0.33", "", 0.33),
        ("0 blink 0", "", 0),
        ("0.003000000000000001 blink 0", "", 0.003000000000000001),
        ("0 give 2, 2.001 now, 3 now 0.001", "", 3),
        ("1 keep 1", "(at 1 (p)) (at 2 (not (p)))", 2),
        ("3 need 1", "(at 1 (not (p))) (at 1 (p))", 4),
        ("2 third 3", "(at 1 (= (f) 9))", 5),
    ],
)
def test_valid_plans(plan, init, makespan):
    found = verdict(plan, init=init)
    assert (found.reason, found.makespan) == ("", makespan)


@pytest.mark.parametrize(
    ("plan", "init", "reason"),
    [
        (
            "0 give 2, 2.00005 need 1",
            "",
            "at 2, step 2, need, cannot start: `p` does not hold; "
            "the end of step 1, give, makes it true only at this same instant, which must be 0.001 earlier",
        ),
        ("0 last 1", "", "at 1, step 1, last, cannot end: `p` does not hold"),
        ("1 now", "", "at 1, step 1, now, does not apply: `p` does not hold"),
        ("0 give 2, 1.999 keep 1", "", "at 1.999, step 2, keep, fails over all: `p` does not hold"),
        (
            "0 keep 1, 0.5 spoil 1",
            "(p)",
            "at 0.5, step 1, keep, fails over all: `p` does not hold, after the start of step 2, spoil",
        ),
        ("0 give 2.002", "", "at 0, step 1, give, cannot start: its duration must be 2, not 2.002"),
        ("0 fill 4", "", "at 0, step 1, fill, cannot start: its duration must be at most 3, not 4"),
        ("0 give", "", "at 0, step 1, give, cannot start: the plan states no duration"),
        ("0 gives 2", "", "at 0, step 1, gives, does not apply: there is no operator gives; did you mean give?"),
        (
            "0 give 2, 2 need 1",
            "(p)",
            "at 2, the end of step 1, give, and the start of step 2, need, interfere: "
            "the first adds `p`, and the second reads it",
        ),
        (
            "0 last 1",
            "(p) (at 1 (not (p)))",
            "at 1, a timed initial literal and the end of step 1, last, interfere: "
            "the first deletes `p`, and the second reads it",
        ),
        ("0 bump 1, 0 bump 1", "", "the first sets `f`, and the second reads it"),
        ("0 fill 1, 1 third 0.333", "", "the first changes `f`, and the second reads it"),
        ("0 flick 0", "", "and the end of step 1, flick, interfere: the first deletes `p`, and the second adds it"),
    ],
)
def test_invalid_plans(plan, init, reason):
    found = verdict(plan, init=init)
    assert (found.status, found.reason[-len(reason) :]) == ("invalid", reason)


def test_simultaneous_increases_add_up():
    assert verdict("0 fill 3, 1 fill 2, 2 fill 1", metric="(:metric maximize (f))").objective == 7


def test_timed_literals_after_the_last_step_bear_on_the_goal_and_not_on_the_time():
    metric = "(:metric minimize (* 2 total-time))"
    found = verdict("0 give 2", init="(at 10 (q))", goal="(p) (q)", metric=metric)
    assert (found.makespan, found.objective) == (2, 4)
    assert verdict("0 give 2", init="(at 10 (not (p)))", goal="(p)").status == "invalid"


def test_each_of_two_like_steps_remembers_its_own_start():
    plan = "0 recall 5, 1 spoil 1, 2 recall 5, 2 give 2"
    assert verdict(plan, init="(p)", metric="(:metric minimize (f))").objective == 11


def test_a_plan_without_times_is_taken_in_sequence():
    found = prodsys.validate(program("(at 0 (= (f) 6))", "(r)"), [("third",), ("give",), ("now",)])
    assert (found.makespan, "one after another" in found.note) == (4.003, True)


def test_a_step_may_be_either_action_of_its_name():
    more = "(:durative-action give :duration (= ?duration 2) :effect (at end (r)))"
    assert verdict("0 give 2, 3 give 2", goal="(p) (r)", more=more).makespan == 5
    assert verdict("0 give 2", goal="(p) (r)", more=more).status == "invalid"


def test_footprints():
    instance = planning_instance(program(), None, Budget())
    replay = replayed_in_order(instance, [Step(name) for name in ("give", "rest", "fill", "third")], durations={2: 2.5})
    _, rest, fill, third = footprints_of(replay).steps
    assert (rest.least, rest.most, rest.between) == (0, 9, {("p", ()): NEEDS_TRUE})
    assert (fill.least, fill.most, list(fill.end.values())) == (2.5, 2.5, [INCREASES])
    assert (third.duration, list(third.start.values())) == (1.5, [READS])
