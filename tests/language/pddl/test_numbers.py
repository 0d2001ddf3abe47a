"""Numeric PDDL means what a plan validator takes it to mean."""

import pickle

import pytest
from hypothesis import note

import prodsys
from prodsys.language.fluents import basic_fluents
from prodsys.planning.instance import planning_instance
from prodsys.simulator import Simulator
from tests.twins.numeric_pddl import FUNCTIONS, PREDICATES, Writer
from tests.twins.seeds import seeded


def task(effect="", precondition="", init="", goal="(done)", metric="", more=""):
    return prodsys.parse(f"""
(define (domain d) (:constants a b) (:predicates (done) (p ?x) (link ?x ?y))
  (:functions (x) (zero) (missing) (spent) (level ?x) (size ?x)) {more}
  (:action act :parameters (?x ?y) :precondition (and {precondition}) :effect (and (done) {effect})))
(define (problem p) (:domain d)
  (:init (p a) (link a b) (= (x) 5) (= (zero) 0) (= (spent) 0) (= (level a) 1) (= (level b) 10) (= (size a) 2) {init})
  (:goal {goal}) {metric and f"(:metric {metric})"})
""")


def replayed(program, *steps):
    return prodsys.validate(program, [("act", tuple(step)) for step in steps])


def metric_of(result):
    return result.cost if result.objective is None else result.objective


@seeded()
def test_a_random_walk(rng):
    twin = Writer(rng).task()
    note(text := "\n".join(twin.texts()))
    program = prodsys.parse(text)
    simulator, kept = Simulator(planning_instance(program, None, prodsys.Budget())), basic_fluents(program)
    state, plan = twin.start, []
    for _ in range(4):
        facts = simulator.base_facts()
        assert {(name, *row) for name, row in facts if name in PREDICATES} == state.atoms
        numbers = {((name, *row[:-1]), row[-1]) for name, row in facts if name in kept & FUNCTIONS.keys()}
        assert numbers == {(term, value) for term, value in state.numbers if term[0] in kept}
        score = twin.score(state, len(plan))
        assert simulator.goal_holds() == (score is not None)
        if score is not None:
            assert metric_of(prodsys.validate(program, plan)) == pytest.approx(score)
        steps = twin.steps(state)
        found = {(each.name, row) for each in program.operators for row in simulator.operators.outcomes(each)}
        assert found == steps.keys()
        if steps:
            plan.append(step := rng.choice(list(steps)))
            note(step)
            simulator.take(step)
            state = steps[step]


@pytest.mark.parametrize(
    ("effect", "step", "goal"),
    [
        ("(assign (level ?x) (level ?y)) (assign (level ?y) (level ?x))", "ab", "(= (level a) 10) (= (level b) 1)"),
        ("(increase (level ?x) 2) (decrease (level ?y) 5)", "aa", "(= (level a) -2)"),
        ("(increase (x) 1) (increase (x) 1)", "ab", "(= (x) 7)"),
        ("(forall (?z) (increase (x) (level ?z)))", "ab", "(= (x) 16)"),
        ("(scale-up (x) (x)) (scale-down (level ?y) 4)", "ab", "(= (x) 25) (= (level b) 2.5)"),
        ("(assign (missing) (- (x)))", "ab", "(< (missing) -4)"),
        ("(assign x (+ 1 2 (* x 2 2)))", "ab", "(= 23 x)"),
        ("(when (p ?y) (increase (missing) 1))", "ab", "(done)"),
        ("(assign (x) 9007199254740993)", "ab", "(= (x) 9007199254740992)"),  # it rounds, as a float
    ],
)
def test_effects_read_the_old_state_and_increases_add_up(effect, step, goal):
    assert replayed(task(effect, goal=f"(and {goal})"), step).status == "valid"


@pytest.mark.parametrize(
    ("precondition", "effect", "why"),
    [
        ("(>= (level ?x) (* 2 (size ?x)))", "", "level(a) [1] >= (2 * size(a) [2])"),
        ("(not (> (x) 1))", "", "x [5] <= 1"),
        ("(or (< (x) 1) (not (p ?x)))", "", "(x < 1 or not p(a))"),
        ("(not (> (missing) 1))", "", "missing has a value"),
        ("(or (> (missing) 1) (p ?x))", "", "missing has no value"),
        ("", "(increase (missing) 1)", "missing has a value"),
        ("", "(when (p ?x) (assign (x) (missing)))", "p(a), missing has no value"),
        ("", "(assign (x) (/ 1 (zero)))", "zero [0] != 0"),
        ("", "(scale-down (x) (zero))", "zero [0] != 0"),
        ("", "(assign (level ?x) 1) (increase (level ?y) 1)", "only one effect changes level(a)"),
    ],
)
def test_a_step_that_does_not_apply_is_explained_in_its_own_terms(precondition, effect, why):
    program = pickle.loads(pickle.dumps(task(effect, precondition)))
    assert why in replayed(program, "aa").reason


def test_a_branch_that_is_never_reached_may_be_undefined():
    assert (
        replayed(task(precondition="(or (p ?x) (> (missing) 1)) (imply (p ?y) (> (size ?y) 1))"), "ab").status
        == "valid"
    )


def test_a_derived_predicate_may_compare():
    more = "(:derived (link ?x ?y) (< (level ?x) (level ?y)))"
    text = f"""(define (domain d) (:constants a b) (:predicates (link ?x ?y)) (:functions (level ?x)) {more}
      (:action fill :parameters (?x) :precondition (< (level ?x) 9) :effect (increase (level ?x) 2)))
    (define (problem p) (:domain d) (:init (= (level a) 0) (= (level b) (+ 1 2))) (:goal (link b a)))"""
    assert prodsys.plan(prodsys.parse(text), optimal=True).plan == (("fill", ("a",)),) * 2


@pytest.mark.parametrize(
    ("effect", "metric", "value"),
    [
        ("(increase (spent) (* 3 (size ?x)))", "(spent)", 12),
        ("(decrease (spent) (- (size ?x) 1))", "(- (spent))", 2),
        ("(increase (spent) 1)", "(+ (* (x) (total-time)) (/ (spent) 2))", 11),
        ("(increase (level ?x) 4) (increase (level ?y) 7)", "(- (level a) 1)", 8),
        ("(forall (?z) (when (p ?z) (increase (spent) (level ?z))))", "(spent)", 2),
        ("", "total-time", 2),
    ],
)
def test_a_metric_of_fixed_amounts_is_a_classical_cost(effect, metric, value):
    program = task(effect, "(> (x) 1)", metric=f"minimize {metric}")
    assert (program.objective, basic_fluents(program)) == (None, {"done"})
    assert replayed(program, "ab", "ab").cost == value


@pytest.mark.parametrize(
    ("effect", "metric", "value"),
    [
        ("(increase (spent) (- (size ?x) 3))", "minimize (spent)", -2),
        ("(increase (x) 1)", "minimize (x)", 7),
        ("(increase (spent) 4)", "maximize (- (spent) (total-time))", 6),
        ("(increase (spent) (x)) (increase (x) 1)", "minimize (spent)", 11),
        ("(increase (x) 1)", "minimize (/ (* (x) (x)) (total-time))", 24.5),
    ],
)
def test_any_other_metric_is_an_objective(effect, metric, value):
    assert replayed(task(effect, metric=metric), "ab", "ab").objective == value


def test_a_plan_must_end_where_the_metric_is_defined():
    program = task("(when (p ?x) (assign (missing) 3))", metric="minimize (missing)")
    assert (replayed(program, "bb").status, replayed(program, "ab").objective) == ("invalid", 3)


@pytest.mark.parametrize("nested", ["(+ 1 " * 3000 + "(x)" + ")" * 3000, "(+ " * 3000 + "(x)" + " 1)" * 3000], ids=len)
def test_a_long_sum_may_be_nested(nested):
    assert replayed(task(goal=f"(= {nested} 3005)"), "ab").status == "valid"


@seeded(0.3)
def test_plans_agree_with_breadth_first_search(rng):
    twin = Writer(rng).task()._replace(metric=None)
    depths, reached = {twin.start: 0}, [twin.start]
    for state in reached:
        for after in twin.steps(state).values() if depths[state] < 2 else ():
            if after not in depths:
                depths[after] = depths[state] + 1
                reached.append(after)
    target = rng.choice(reached)
    values = [("=", *pair) for pair in sorted(target.numbers - twin.start.numbers)]
    twin = twin._replace(goal=("and", *values, *sorted(target.atoms - twin.start.atoms)))
    note(text := "\n".join(twin.texts()))
    program = prodsys.parse(text)
    shortest = min(depth for state, depth in depths.items() if twin.score(state, depth) is not None)
    assert len(prodsys.plan(program, optimal=True, budget=prodsys.Budget(5)).plan) == shortest
