"""The engine, held against unified-planning's own examples, validator and simulator."""

import io
import warnings
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import note

import prodsys
from prodsys.ecosystem.unified import register
from prodsys.planning.instance import planning_instance
from prodsys.simulator import Simulator
from tests.twins.seeds import seeded

pytest.importorskip("unified_planning")

from unified_planning import shortcuts as up
from unified_planning.engines import OptimalityGuarantee, SequentialPlanValidator, UPSequentialSimulator
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.exceptions import UPConflictingEffectsException, UPInvalidActionError, UPTypeError
from unified_planning.test.examples import get_example_problems

from prodsys.ecosystem.unified.engine import OptimalPlanner, SatisficingPlanner
from prodsys.ecosystem.unified.problem import Translation

EXAMPLES = get_example_problems()
SUPPORTED = [name for name, case in EXAMPLES.items() if SatisficingPlanner.supports(case.problem.kind)]


@pytest.fixture(autouse=True, scope="module")
def registered():
    up.get_environment().credits_stream = None
    register()


def solved(problem, name="prodsys", timeout=60, **params):
    with up.OneshotPlanner(name=name, params=params) as planner:
        result = planner.solve(problem, timeout=timeout)
    if result.plan is not None:
        assert validated(problem, result.plan).status.name == "VALID"
    return result


def validated(problem, plan):
    """The validator handles missing values, though it does not claim to."""
    validator = TimeTriggeredPlanValidator() if plan.kind.name == "TIME_TRIGGERED_PLAN" else SequentialPlanValidator()
    validator.skip_checks = True
    with warnings.catch_warnings(action="ignore"):
        return validator.validate(problem, plan)


def cost_of(problem, plan):
    (cost,) = validated(problem, plan).metric_evaluations.values()
    return cost


def counter(kind, goal, *amounts, costs=None):
    """A number that starts at 0, with an action to add each amount."""
    problem, level = up.Problem("counter"), up.Fluent("level", kind)
    problem.add_fluent(level, default_initial_value=0)
    for number, amount in enumerate(amounts):
        action = up.InstantaneousAction(f"add-{number}")
        action.add_increase_effect(level, amount)
        problem.add_action(action)
    problem.add_goal(up.Equals(level, goal))
    if costs:
        problem.add_quality_metric(up.MinimizeActionCosts(dict(zip(problem.actions, costs, strict=True))))
    return problem


@pytest.mark.parametrize("name", SUPPORTED)
def test_the_librarys_examples_are_solved(name):
    case = EXAMPLES[name]
    assert solved(case.problem).status.name.startswith("SOLVED")
    if not OptimalPlanner.supports(case.problem.kind):  # it has time
        return
    problem = case.problem.clone()
    if not problem.quality_metrics:
        problem.add_quality_metric(up.MinimizeSequentialPlanLength())
    result = solved(problem, "prodsys-opt")
    assert result.status.name == "SOLVED_OPTIMALLY"
    for plan in (plan for plan in case.valid_plans if validated(problem, plan).status):  # not all of them are
        assert cost_of(problem, result.plan) <= cost_of(problem, plan)
    assert case.optimum in (None, cost_of(problem, result.plan))


def test_the_other_examples_are_refused():
    assert len(SUPPORTED) >= 35
    for name in EXAMPLES.keys() - SUPPORTED:
        with pytest.warns(UserWarning, match="cannot establish"):
            result = solved(EXAMPLES[name].problem)
        assert result.status.name == "UNSUPPORTED_PROBLEM" and "does not support " in result.log_messages[0].message


def test_an_engine_is_chosen_by_its_guarantee_and_registered_once():
    register()
    assert up.get_environment().factory.preference_list.count("prodsys") == 1
    problem = counter(up.IntType(0, 9), 6, 1, 6, costs=[1, 7])
    for choice in {"problem_kind": problem.kind}, {"name": "prodsys"}:
        with up.OneshotPlanner(**choice, optimality_guarantee=OptimalityGuarantee.SOLVED_OPTIMALLY) as planner:
            result = planner.solve(problem)
        assert (result.status.name, len(result.plan.actions)) == ("SOLVED_OPTIMALLY", 6)


def test_the_librarys_meta_engines_can_use_it():
    case = EXAMPLES["basic_oversubscription"]
    assert cost_of(case.problem, solved(case.problem, "oversubscription[prodsys]").plan) == case.optimum


@pytest.mark.parametrize(
    ("status", "problem", "options"),
    [
        ("SOLVED_SATISFICING", counter(up.IntType(), 6, 2), {}),
        ("SOLVED_SATISFICING", counter(up.IntType(0, 9), 6, 1, 6, costs=[1, 7]), {"method": "breadth-first"}),
        ("UNSOLVABLE_PROVEN", counter(up.IntType(0, 9), 5, 2), {}),
        ("UNSOLVABLE_INCOMPLETELY", counter(up.IntType(0, 9), 5, 2), {"method": "beam", "width": 1}),
        ("TIMEOUT", counter(up.IntType(), 5, 2, -2), {"timeout": 0.2}),
        ("TIMEOUT", counter(up.IntType(), 6, 2), {"timeout": 0}),
        ("MEMOUT", counter(up.IntType(), 5, 2, -2), {"memory_limit": 1}),
        ("UNSUPPORTED_PROBLEM", counter(up.IntType(0, 9), 6, 2, costs=[-1]), {}),
    ],
)
def test_statuses_are_true(status, problem, options):
    result = solved(problem, **options)
    assert result.status.name == status
    assert (result.plan is None) == bool(result.log_messages) == (not status.startswith("SOLVED"))


def test_reals_are_exact():
    tenth = Fraction(1, 10)
    assert len(solved(counter(up.RealType(0, 1), 3 * tenth, tenth)).plan.actions) == 3
    problem = counter(up.IntType(0, 3), 3, 1, 3, costs=[tenth, 3 * tenth + Fraction(1, 10**15)])
    assert len(solved(problem, "prodsys-opt").plan.actions) == 3


def test_reals_with_a_scale_are_searched_as_numbers():
    result = solved(counter(up.RealType(), Fraction(1001, 10), Fraction(1, 10), Fraction(-3, 4)))
    assert (result.status.name, result.metrics["space"]) == ("SOLVED_SATISFICING", "ground")


@pytest.mark.parametrize("divisor", [2, "parts"])
@pytest.mark.parametrize(
    ("metric", "best"), [(up.MinimizeExpressionOnFinalState, Fraction(1, 5)), (up.MaximizeExpressionOnFinalState, 1)]
)
def test_a_final_value_is_optimised(metric, best, divisor):
    problem = counter(up.IntType(0, 4), 4, 1, 2)
    paid = problem.add_fluent("paid", up.RealType(), default_initial_value=0)
    parts = problem.add_fluent("parts", up.IntType(), default_initial_value=2)
    for action, price in zip(problem.actions, (Fraction(1, 2), Fraction(1, 5)), strict=True):
        action.add_increase_effect(paid, price)
    problem.add_quality_metric(metric(up.Div(paid, parts if divisor == "parts" else divisor)))
    assert cost_of(problem, solved(problem, "prodsys-opt").plan) == best


def test_a_negative_cost_beyond_the_plan_rules_out_optimality():
    problem = counter(up.IntType(-9, 9), 1, 1, -8)
    problem.action("add-1").add_precondition(up.Equals(problem.fluent("level"), 9))
    problem.add_quality_metric(up.MinimizeActionCosts({problem.action("add-1"): -100}, default=1))
    assert solved(problem, "prodsys-opt").status.name == "SOLVED_SATISFICING"


def test_a_value_that_is_missing_stops_a_step():
    problem = counter(up.IntType(0, 9), 2, 1, 2)
    toll = problem.add_fluent("toll", up.IntType())
    problem.action("add-1").add_precondition(up.Not(up.LT(toll, 0)))
    assert len(solved(problem, optimal=True).plan.actions) == 2
    problem.set_initial_value(toll, 0)
    assert len(solved(problem, optimal=True).plan.actions) == 1


def test_ignored_arguments_warn_and_the_stream_gets_the_verdict():
    stream = io.StringIO()
    with pytest.warns(UserWarning, match="ignores the argument heuristic"):
        SatisficingPlanner().solve(counter(up.IntType(0, 9), 5, 2), heuristic=lambda _: 0, output_stream=stream)
    assert "UNSOLVABLE_PROVEN" in stream.getvalue()
    with pytest.raises(prodsys.InputError, match="did you mean width"):
        SatisficingPlanner(method="beam", widht=3)


@pytest.mark.parametrize("name", ["prodsys", "prodsys-opt"])
@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"optimal": "false"}, "optimal must be True or False, not 'false'"),
        ({"lifted": 1}, "lifted must be True or False"),
        ({"memory_limit": "2G"}, "memory_limit must be a number of bytes"),
        ({"memory_limit": float("nan")}, "memory_limit must be a number of bytes"),
        ({"method": ["astar"]}, "method must be the name"),
        ({"heuristic": len}, "heuristic must be the name"),
        ({"heuristic": "lmcat"}, "did you mean lmcut"),
        ({"seed": "1"}, "seed must be a whole number"),
        ({"method": "beam", "width": True}, "width must be a number"),
        ({"method": "hill-climbing", "steepest": "no"}, "steepest must be True or False"),
        ({"time_limit": 5}, "timeout="),
    ],
)
def test_params_are_checked_when_the_engine_is_made(name, params, message):
    with pytest.raises(prodsys.InputError, match=message):
        up.OneshotPlanner(name=name, params=params)


class Writer:
    """Random problems with fluents of every kind, whose effects often meet. Their names are awkward."""

    def __init__(self, rng):
        self.rng, self.problem = rng, up.Problem("random")
        self.thing = up.UserType("type")
        self.objects = [up.Object(name, self.thing) for name in ('a "b"', "1/2")]
        self.problem.add_objects(self.objects)
        kinds = {"count": up.BoolType(), "Count": up.IntType(-3, 6), "if": up.RealType(), "1-é": self.thing}
        self.truth, self.whole, self.real, self.pointer = self.fluents = [
            self.problem.add_fluent(name, kind, x=self.thing) for name, kind in kinds.items()
        ]
        for each in self.objects:
            values = rng.random() < 0.5, rng.randint(0, 2), Fraction(rng.randint(0, 3), 3), rng.choice(self.objects)
            for fluent, value in zip(self.fluents, values, strict=True):
                self.problem.set_initial_value(fluent(each), value)
        for number in range(3):
            self.action(f"Do-{number}")
        self.problem.add_goal(self.condition([], 2))

    def object(self, scope):
        found = self.rng.choice([*scope, *scope, *self.objects])
        return self.pointer(found) if self.rng.random() < 0.2 else found

    def number(self, scope, real):
        leaves = [self.rng.randint(-1, 2), self.whole(self.object(scope))]
        leaves += [Fraction(1, 3), self.real(self.object(scope)), up.Div(leaves[1], Fraction(-2, 5))] * real
        combine = self.rng.choice([up.Plus, up.Minus, up.Times, None, None, None])
        return combine(*self.rng.choices(leaves, k=2)) if combine else self.rng.choice(leaves)

    def condition(self, scope, depth):
        rng = self.rng
        match rng.randrange(7 if depth else 3):
            case 0:
                return self.truth(self.object(scope))
            case 1:
                return rng.choice([up.LT, up.LE, up.Equals])(*(self.number(scope, rng.random() < 0.5) for _ in "ab"))
            case 2:
                return up.Equals(self.object(scope), self.object(scope))
            case 3:
                return up.Not(self.condition(scope, depth - 1))
            case 4:
                variable = up.Variable(f"v{depth}", self.thing)
                return rng.choice([up.Exists, up.Forall])(self.condition([*scope, variable], depth - 1), variable)
        return rng.choice([up.And, up.Or, up.Implies, up.Iff])(*(self.condition(scope, depth - 1) for _ in "ab"))

    def action(self, name):
        rng, action = self.rng, up.InstantaneousAction(name, x=self.thing, X=self.thing)
        if rng.random() < 0.5:
            action.add_precondition(self.condition(action.parameters, 2))
        while len(action.effects) < 3:
            forall = [up.Variable("each", self.thing)] * (rng.random() < 0.3)
            scope, fluent = [*action.parameters, *forall], rng.choice(self.fluents)
            add, value = action.add_effect, self.object(scope)
            if fluent is self.truth:
                value = rng.choice([True, False, self.condition(scope, 1)])
            elif fluent is not self.pointer:
                add = rng.choice([add, action.add_increase_effect, action.add_decrease_effect])
                value = self.number(scope, fluent is self.real)
            try:
                add(fluent(rng.choice(scope)), value, rng.choice([True, self.condition(scope, 1)]), forall)
            except (UPConflictingEffectsException, UPTypeError):
                continue
        self.problem.add_action(action)


def unscaled(facts, translation):
    scale = next(scale for fluent, scale in translation.scales.fluents.items() if fluent.type.is_real_type()) or 1
    return {(name, (row[0], Fraction(row[1]) / scale) if name.startswith("if") else row) for name, row in facts}


@seeded(0.3)
def test_each_step_does_what_the_librarys_simulator_says(rng):
    writer = Writer(rng)
    problem = writer.problem
    note(problem)
    assert SatisficingPlanner.supports(problem.kind)
    translation, simulator = Translation(problem, prodsys.Budget()), UPSequentialSimulator(problem)
    world = Simulator(planning_instance(translation.program, translation.functions, prodsys.Budget()))
    state, names = simulator.get_initial_state(), [each.name for each in writer.objects]
    steps = [prodsys.Step(each.name, row) for each in world.program.operators for row in product(names, names)]
    for step in rng.choices(steps, k=10):
        note(step)
        (instance,) = translation.plan([step]).actions
        try:
            after = simulator.apply(state, instance)
        except UPInvalidActionError:
            # It also refuses two assignments that are written differently, even if their values agree.
            assigned = [each.fluent.fluent() for each in instance.action.effects if each.is_assignment()]
            if len(set(assigned)) < len(assigned):
                continue
            after = None
        assert bool(world.take(step)) == (after is not None)
        state = state if after is None else after
        assert world.goal_holds() == simulator.is_goal(state)
        expected = problem.clone()
        for fact in problem.initial_values:
            expected.set_initial_value(fact, state.get_value(fact))
        settled = Translation(expected, prodsys.Budget())
        assert unscaled(world.base_facts(), translation) == unscaled(settled.program.facts, settled)
