"""Turns a schedule into unified-planning's time-triggered plan, whose times are exact fractions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import count
from warnings import catch_warnings

from unified_planning.engines import ValidationResultStatus
from unified_planning.engines.plan_validator import TimeTriggeredPlanValidator
from unified_planning.model import DurativeAction, Effect, FNode, Problem, UPState
from unified_planning.model.walkers import StateEvaluator
from unified_planning.plans import ActionInstance, TimeTriggeredPlan

from prodsys.ecosystem.unified.temporal import TemporalTranslation
from prodsys.planning.results import PlanResult
from prodsys.steps import Step

Timed = tuple[Fraction, ActionInstance, Fraction | None]


class Inexact(Exception):
    """The plan is valid with floats, and not with the library's fractions."""


def overlaps_itself(found: PlanResult) -> bool:
    ends: dict[Step, float] = {}
    for step, (start, duration) in zip(found.plan or (), found.schedule or (), strict=False):
        if start <= ends.get(step, -1):
            return True
        ends[step] = start + duration
    return False


def timed_plan(translation: TemporalTranslation, found: PlanResult) -> TimeTriggeredPlan:
    problem, steps = translation.problem, found.plan or ()
    timed: list[Timed] = []
    for (name, arguments), times in zip(steps, found.schedule or [(n, 0) for n in range(len(steps))], strict=True):
        start, duration = (Fraction(str(time)) * translation.unit for time in times)
        instance = ActionInstance(translation.actions[name], [translation.objects[each] for each in arguments])
        timed.append((start, instance, duration if isinstance(instance.action, DurativeAction) else None))
    plan = TimeTriggeredPlan(_Replay(problem).with_exact_durations(timed), problem.environment)
    validator = TimeTriggeredPlanValidator(environment=problem.environment)
    validator.skip_checks = True
    with catch_warnings(action="ignore"):
        if validator.validate(problem, plan).status != ValidationResultStatus.VALID:
            raise Inexact("the plan that was found is not valid in exact arithmetic")
    if problem.epsilon and (plan.extract_epsilon(problem) or problem.epsilon) < problem.epsilon:
        raise Inexact("the plan that was found has events nearer than epsilon, as its times are no multiples of that")
    return plan


class _Replay:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._state = UPState(problem.explicit_initial_values, problem)
        self._evaluator = StateEvaluator(problem)

    def with_exact_durations(self, steps: Sequence[Timed]) -> list[Timed]:
        """A rounded one is brought within its bounds, as they are where the step starts."""
        serials, exact = count(), []
        due = [(at.delay, next(serials), effects, None) for at, effects in self._problem.timed_effects.items()]
        heapify(due)
        for start, step, duration in steps:
            while due and due[0][0] < start:
                self._apply(*heappop(due)[2:])
            if duration is None:
                heappush(due, (start, next(serials), step.action.effects, step))
            else:
                interval = step.action.duration
                least, most = (self._value(each, step).constant_value() for each in (interval.lower, interval.upper))
                duration = Fraction(max(least, min(duration, most)))
                for timing, effects in step.action.effects.items():
                    heappush(due, (start if timing.is_from_start() else start + duration, next(serials), effects, step))
            exact.append((start, step, duration))
        return exact

    def _ground(self, node: FNode, step: ActionInstance | None) -> FNode:
        return node.substitute(dict(zip(step.action.parameters, step.actual_parameters, strict=True))) if step else node

    def _value(self, node: FNode, step: ActionInstance | None) -> FNode:
        return self._evaluator.evaluate(self._ground(node, step), self._state)

    def _apply(self, effects: Iterable[Effect], step: ActionInstance | None) -> None:
        changed: dict[FNode, FNode] = {}
        for effect in (each for written in effects for each in written.expand_effect(self._problem)):
            if not self._value(effect.condition, step).is_true():
                continue
            fact, value = self._ground(effect.fluent, step), self._value(effect.value, step)
            if not effect.is_assignment():
                old = changed.get(fact, fact)
                value = self._value(old + value if effect.is_increase() else old - value, None)
            if not (fact in changed and changed[fact].is_true()):  # an add prevails
                changed[fact] = value
        self._state = self._state.make_child(changed)
        kinds = {fact: fact.type for fact, value in changed.items() if not value.is_bool_constant()}
        for fact, kind in kinds.items():
            number = changed[fact].constant_value()
            if kind.lower_bound is not None and number < kind.lower_bound:
                raise Inexact(f"the plan that was found takes {fact} below its bound")
            if kind.upper_bound is not None and number > kind.upper_bound:
                raise Inexact(f"the plan that was found takes {fact} above its bound")
