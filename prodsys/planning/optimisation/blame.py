"""Says which constraints, or whether the objective's lack of a value, leave a task without a plan."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from prodsys.errors import LimitReached, RunError
from prodsys.instance import Instance
from prodsys.language.printing import Printer
from prodsys.language.program import ConditionStatement, ValueStatement
from prodsys.planning.analysis.blocking_chain import Blocker
from prodsys.planning.cost_planner import CostPlanner
from prodsys.planning.objectives.checks import Violation
from prodsys.planning.objectives.searched import better_than, keeping, without_objective
from prodsys.planning.objectives.statements import invariants_of, line_of, objective_of
from prodsys.planning.options import Request
from prodsys.planning.plans.validation import replay
from prodsys.planning.results import PlanResult
from prodsys.text import counted

_WORK = 100_000_000  # for each search: the verdict is already known, and should not wait for its explanation
_MOST_SEARCHES = 8

Requirement = ConditionStatement | ValueStatement


def broken_at_first(instance: Instance, violation: Violation) -> PlanResult:
    return _verdict(instance, [violation.invariant], [])._replace(reason=f"the initial state breaks {violation}")


def unexplained(instance: Instance, needs_value: bool) -> PlanResult:
    """What is known without a search."""
    return _verdict(instance, _requirements(instance, needs_value), [])


def explained(instance: Instance, needs_value: bool, lifted: bool = False) -> PlanResult:
    """For an instance that has no plan. It plans without the requirements, and takes back each that a plan breaks."""
    requirements = _requirements(instance, needs_value)
    kept: list[Requirement] = []
    examples: list[str] = []
    with suppress(RunError, LimitReached):  # a constraint may be all that keeps a search from that error
        while len(kept) < min(len(requirements), _MOST_SEARCHES):
            relaxed = without_objective(keeping(instance, [r for r in kept if isinstance(r, ConditionStatement)]))
            for objective in (each for each in kept if isinstance(each, ValueStatement)):
                relaxed = better_than(relaxed, objective, None)
            result = CostPlanner(relaxed, Request(lifted=lifted), _WORK).run()
            if result.status == "unsolvable":
                return _verdict(instance, kept, examples) if kept else result
            if result.plan is None:
                break
            failure = replay(instance, result.plan)
            broken = [each for each in requirements if each.position == failure.position]
            if not broken:
                break
            kept += broken
            examples.append(f"a plan of {counted(len(result.plan), 'step')} reaches it, but {failure.reason}")
    return _verdict(instance, requirements, examples)


def _requirements(instance: Instance, needs_value: bool) -> list[Requirement]:
    objective = objective_of(instance.program)
    return [*invariants_of(instance.program), *([objective] if objective and needs_value else [])]


def _verdict(instance: Instance, requirements: Sequence[Requirement], examples: Sequence[str]) -> PlanResult:
    printer, faults = Printer(instance.program), []
    invariants = [each for each in requirements if isinstance(each, ConditionStatement)]
    if invariants:
        faults.append(f"breaks the constraint at {' or '.join(line_of(each.position) for each in invariants)}")
    for each in requirements:
        if isinstance(each, ValueStatement):
            faults.append(f"leaves the objective at {line_of(each.position)} without a value")
    blockers = tuple(Blocker(printer.conditions(each.conditions), "every state", each.position) for each in invariants)
    reason = "\n  ".join([f"every way to the goal {', or '.join(faults)}", *examples])
    return PlanResult("unsolvable", reason=reason, blockers=blockers)
