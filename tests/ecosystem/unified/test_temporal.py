"""Problems with time, held against unified-planning's own examples and validator."""

import warnings
from fractions import Fraction

import pytest

pytest.importorskip("unified_planning")

from unified_planning import shortcuts as up

from prodsys.ecosystem.unified.engine import OptimalPlanner, SatisficingPlanner
from tests.ecosystem.unified.test_engine import registered, solved  # noqa: F401 (a fixture)

START, END = up.StartTiming(), up.EndTiming()


def filling(goal, duration=1, kind=None, amount=1):
    problem, level = up.Problem("filling"), up.Fluent("level", kind or up.IntType())
    problem.add_fluent(level, default_initial_value=0)
    fill = up.DurativeAction("at")
    fill.set_fixed_duration(duration(level) if callable(duration) else duration)
    fill.add_increase_effect(END, level, amount)
    problem.add_action(fill)
    problem.add_goal(up.Equals(level, goal))
    problem.add_quality_metric(up.MinimizeMakespan())
    return problem, fill, level


def times(problem):
    return [(start, duration) for start, _, duration in solved(problem).plan.timed_actions]


def test_durations_are_exact_fractions():
    problem, *_ = filling(2, lambda level: up.Div(up.Plus(level, 1), 3))
    assert [duration for _, duration in times(problem)] == [Fraction(1, 3), Fraction(2, 3)]


def test_reals_are_exact():
    problem, *_ = filling(Fraction(3, 10), kind=up.RealType(), amount=Fraction(1, 10))
    assert len(times(problem)) == 3


def test_a_step_does_not_overlap_itself():
    (first, _), (second, _) = times(filling(2, 5)[0])
    assert second > first + 5


def test_a_timed_effect_an_interval_and_epsilon():
    problem, fill, _ = filling(1)
    is_open = problem.add_fluent("open", default_initial_value=False)
    problem.add_timed_effect(up.GlobalStartTiming(7), is_open, True)
    fill.add_condition(up.ClosedTimeInterval(START, END), is_open)
    fill.set_open_duration_interval(2, 4)
    problem.epsilon = Fraction(1, 2)
    assert times(problem) == [(Fraction(15, 2), Fraction(5, 2))]


def test_a_number_keeps_within_its_bounds():
    problem, _, level = filling(1, kind=up.IntType(0, 3), amount=2)
    spill = up.InstantaneousAction("spill")
    spill.add_decrease_effect(level, 3)
    problem.add_action(spill)
    assert solved(problem).status.name == "UNSOLVABLE_PROVEN"


def intermediate(problem, fill, level):
    fill.add_condition(up.StartTiming(Fraction(1, 2)), level >= 0)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (intermediate, "INTERMEDIATE_CONDITIONS_AND_EFFECTS"),
        (lambda problem, _, level: problem.add_timed_goal(up.GlobalStartTiming(3), level >= 0), "TIMED_GOALS"),
        (lambda problem, _, level: problem.add_state_invariant(level >= 0), "STATE_INVARIANTS in a problem with time"),
        (lambda problem, _, level: problem.add_increase_effect(up.GlobalStartTiming(3), level, 1), "a timed effect"),
    ],
)
def test_what_is_not_supported_is_named(change, named):
    problem, *parts = filling(1)
    change(problem, *parts)
    with warnings.catch_warnings(action="ignore"):
        result = solved(problem)
    assert result.status.name == "UNSUPPORTED_PROBLEM"
    assert named in result.log_messages[0].message


def test_only_the_satisficing_engine_declares_time():
    kind = filling(1)[0].kind
    assert (SatisficingPlanner.supports(kind), OptimalPlanner.supports(kind)) == (True, False)
