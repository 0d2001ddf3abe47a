import pickle

import pytest

import prodsys
from prodsys.language.pddl.updates import is_increase
from prodsys.language.printing import Printer

TASK = """
(define (domain d) (:requirements :durative-actions) (:types place)
  (:predicates (at ?p - place) (over ?p - place) (start) (road ?a ?b - place) (lit))
  (:functions (length ?a ?b - place) (fuel) (spent))
  (:durative-action drive :parameters (?a ?b - place)
    :duration (= ?duration (length ?a ?b))
    :condition (and (at start (at ?a)) (over all (road ?a ?b)) (over all (lit)) (at end (not (over ?b))))
    :effect (and (at start (not (at ?a))) (at end (at ?b)) (at end (start))
                 (at end (decrease (fuel) (* 2 ?duration))) (at end (increase (spent) 1)))))
(define (problem p) (:domain d) (:objects home inn - place)
  (:init (at home) (road home inn) (= (length home inn) 5) (= (fuel) 20) (= (spent) 0) (lit) (at 9 (not (lit))))
  (:goal (and (at inn) (start) (>= (fuel) 10))) (:metric minimize (total-time)))
"""


def edited(old, new):
    assert old in TASK
    return TASK.replace(old, new, 1)


def outline(program):
    (action,), printer = program.durative_actions, Printer(program)
    bounds = [f"{bound.sign} {printer.expression(bound.value)}" for bound in action.bounds]
    return bounds, *map(printer.conditions, (action.start.conditions, action.invariant, action.end.conditions))


def is_solved(program, start=0):
    return prodsys.validate(program, [("drive", "home", "inn")], schedule=[(start, 5)]).status == "valid"


def test_a_durative_action_is_two_operators():
    program = pickle.loads(pickle.dumps(prodsys.parse(TASK)))
    assert outline(program) == (
        ["== length(?a, ?b)"],
        "?a in place, ?b in place, at(?a)",
        "road(?a, ?b), lit",
        "not over(?b), fuel has a value",
    )
    (action,) = program.durative_actions
    assert (action.parameters, action.end.parameters) == (("?a", "?b"), ("?a", "?b", "?duration"))
    assert list(map(is_increase, action.end.effects)) == [False, False, True, True]
    assert (program.objective, program.warnings, "spent" in program.relations) == (None, (), False)
    assert [is_solved(program, start) for start in (4, 4.5)] == [True, False]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (":condition", ":precondition"),
        (":effect", ":effects"),
        ("(over all (lit))", "(overall (lit))"),
        ("(over all (lit))", "(OVER_ALL(lit))"),
        ("(at start (at ?a))", "(at-start (at ?a)) (at start ()) () (and)"),
        ("(at start (at ?a))", "(at start (and (at start (at ?a))))"),
        ("(over all (road ?a ?b)) (over all (lit))", "(over all (road ?a ?b) (lit))"),
        ("(at end (not (over ?b)))", "(not (at end (over ?b)))"),
        ("(at start (not (at ?a)))", "(not (at start (at ?a)))"),
        ("(= ?duration (length ?a ?b))", "(= ? duration(length ?a ?b))"),
        ("(= ?duration (length ?a ?b))", "(= (length ?a ?b) ?duration)"),
        ("(= ?duration (length ?a ?b))", "(and (at end (=?duration (length ?a ?b))))"),
        ("(= ?duration (length ?a ?b))", "(length ?a ?b)"),
        ("(* 2 ?duration)", "(*2 (?duration))"),
        ("(:requirements :durative-actions)", ""),
        ("(total-time)", "total-time"),
        ("(at 9 (not (lit)))", "(at 9.0 (and (not (lit))))"),
    ],
)
def test_untidy_spellings(old, new):
    program = prodsys.parse(edited(old, new))
    assert (outline(program), program.warnings, program.objective) == (outline(prodsys.parse(TASK)), (), None)
    assert [is_solved(program, start) for start in (4, 4.5)] == [True, False]


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("(at start (at ?a))", "(at ?a)", "taken to be at start"),
        ("(at end (at ?b))", "(at ?b)", "taken to be at end"),
        (":duration (= ?duration (length ?a ?b))", "", "may take any time"),
        ("(= (fuel) 20)", "(= (fuel) 1) (= (fuel) 20)", "which this one replaces"),
    ],
)
def test_guesses_get_a_warning(old, new, warning):
    program = prodsys.parse(edited(old, new))
    assert ([warning in each.message for each in program.warnings], is_solved(program)) == ([True], True)


@pytest.mark.parametrize(
    ("duration", "bounds", "at_end"),
    [
        ("5", ["== 5"], ""),
        ("()", [], ""),
        ("(and (>= ?duration 1) (>= (fuel) ?duration))", [">= 1", "<= fuel"], ""),
        ("(> ?duration 0)", [">= 0 + 0.001"], ""),
        ("(at end (<= ?duration (fuel)))", [], "?duration <= fuel, "),
    ],
)
def test_durations(duration, bounds, at_end):
    program = prodsys.parse(edited("(= ?duration (length ?a ?b))", duration))
    assert (outline(program)[0], outline(program)[3].startswith(f"{at_end}not over"), is_solved(program)) == (
        bounds,
        True,
        True,
    )


@pytest.mark.parametrize(
    ("effect", "marked"),
    [
        ("(forall (?p - place) (when (at start (at ?p)) (at end (over ?p))))", "home"),
        ("(forall (?p - place) (at end (when (at start (at ?p)) (over ?p))))", "home"),
        ("(forall (?p - place) (when (and (at start (not (at ?p))) (at end (lit))) (at end (over ?p))))", "inn"),
        ("(forall (?p - place) (when (over all (road ?p ?b)) (at start (over ?p))))", "home"),
        ("(at end (forall (?p - place) (when (road ?a ?p) (over ?p))))", "inn"),
    ],
)
def test_conditional_effects(effect, marked):
    text = edited("(at end (start))", f"(at end (start)) {effect}")
    for place in ("home", "inn"):
        assert is_solved(prodsys.parse(text.replace("(at inn)", f"(over {place})"))) == (place == marked)


def test_a_metric_is_an_objective_over_the_makespan():
    program = prodsys.parse(edited("(total-time)", "(+ (total-time) (* 100 (spent)))"))
    found = prodsys.validate(program, [("drive", "home", "inn")], schedule=[(1, 5)])
    assert (found.objective, found.cost) == (106, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(at end (increase (spent) 1))", "(increase (spent) §(* #t 2))", "continuous effects are not supported"),
        ("(at end (start))", "§(over all (increase (spent) #t))", "continuous effects are not supported"),
        ("(at end (start))", "§(over all (start))", "at start or at end, not over all"),
        ("(at end (start))", "§(when (over all (lit)) (at end (start)))", "with a condition over all are not"),
        ("(at end (start))", "§(when (at end (lit)) (at start (start)))", "cannot depend on a condition at end"),
        ("(at end (start))", "(at start (and §(at end (start))))", "stands inside (at start"),
        ("(over all (lit))", "§(preference p (over all (lit)))", "preferences are not supported"),
        ("(over all (lit))", "§(or (at start (lit)) (at end (lit)))", "different times"),
        ("(over all (lit))", "§(or (over all (lit)) (over all (start)))", "cannot stand inside (or"),
        ("(over all (lit))", "§(at begin (lit))", "no time `at begin`"),
        ("(over all (lit))", "(over all (at §?duration))", "a number, not an object"),
        ("(= ?duration (length ?a ?b))", "§(= ?d 5)", "expected ?duration"),
        ("(= ?duration (length ?a ?b))", "§(= ?duration (* 2 ?duration))", "expected ?duration"),
        (":parameters (?a", ":parameters (§?duration ?a", "cannot be a parameter"),
        (":condition", "§:conditon", "expected :parameters, :duration, :condition or :effect"),
        ("(:durative-action", "(:action go §:duration 5) (:durative-action", "only a durative action"),
        ("(:durative-action", "(:action go :effect §(at end (lit))) (:durative-action", "cannot stand here"),
        ("(:durative-action", "§(:event e :effect (lit)) (:durative-action", "events are not supported"),
        ("(at 9 (not (lit)))", "(at §-1 (lit))", "before the plan starts"),
        ("(at 9 (not (lit)))", "(at §start (lit))", "expected the time"),
        ("(at 9 (not (lit)))", "(at 9 §(increase (fuel) 1))", "cannot stand in a timed initial literal"),
        ("(at 9 (not (lit)))", "(at 9 (= (fuel) 1)) (at 9 §(= (fuel) 2))", "another value at that time"),
        ("(at 9 (not (lit)))", "(at 9 (at §nowhere))", "no object nowhere"),
    ],
)
def test_faults_are_named_and_placed(old, new, message):
    text = edited(old, new)
    with pytest.raises(prodsys.InputError) as raised:
        prodsys.parse(text.replace("§", ""))
    (fault,) = raised.value.diagnostics
    assert (message in fault.message, fault.position.offset) == (True, text.index("§")), fault.message
