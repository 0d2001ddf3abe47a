"""Looks for a reachable step that is an error here. PDDL has no errors at run time, so it would let that step pass."""

from __future__ import annotations

from contextlib import suppress
from math import inf
from sys import maxsize

from prodsys import kernels
from prodsys.ecosystem.pddl.allowance import WorkAllowance
from prodsys.errors import LimitReached, RunError
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import binds
from prodsys.language.printing import pddl_value_read_by
from prodsys.language.program import Compiled, Operator, Program
from prodsys.language.transform import walk
from prodsys.limits import Meter, OutOfWork

# The work for each stage, in checks of the budget.
_GROUNDING = 100
_GROUND_SEARCH = 3_000
_LIFTED_SEARCH = 20


def refuse_step_errors(instance: Instance) -> None:
    """Raises the planner's `RunError` for such a step, if a bounded search meets one."""
    program = instance.program
    if program.is_temporal:  # its costs are its durations
        try:
            refuse_step_errors(instance._replace(program=untimed(program)))
        except RunError as error:
            message = error.message.replace("has two costs", "has two durations")
            raise RunError(message, error.position, error.diagnostics[0].hint) from None
        return
    has_typed_field = any(isinstance(node, nodes.Coercion) for node in walk((program.operators, program.strata)))
    if (has_typed_field and not program.from_pddl) or any(map(_may_have_two_outcomes, program.operators)):
        try:
            _search(instance, lifted=False)
        except Ungroundable:  # a number has left what a packed state holds, which may be an error
            _search(instance, lifted=True)


def untimed(program: Program) -> Program:
    """A valid schedule's steps may be taken one after another, so this has the same states."""
    operators = tuple(each.replace(duration=None, uses=()) for each in program.operators)
    return program.replace(operators=operators, compiled=Compiled())


def _may_have_two_outcomes(operator: Operator) -> bool:
    """Whether its effects or its cost use a variable that is no parameter, or two of its changes might clash."""
    determined = {*operator.parameters, *map(pddl_value_read_by, operator.conditions)}
    hidden = binds(operator.conditions).keys() - determined
    return any(
        isinstance(node, nodes.Modify) or (isinstance(node, nodes.Variable) and node.name in hidden)
        for node in walk((operator.effects, operator.cost))
    )


def _search(instance: Instance, lifted: bool) -> None:
    """Breadth first through every state, as another planner may go anywhere; failing that, as `plan` searches."""
    from prodsys.planning.comparison import naming_ambiguity
    from prodsys.planning.options import Request
    from prodsys.planning.planner import Planner
    from prodsys.planning.spaces.problems import GroundProblem, problem_of
    from prodsys.search.exploration import Exploration
    from prodsys.search.space import Heuristic

    kernels.require_fresh()
    allowance = WorkAllowance(instance.budget, _GROUNDING)
    bounded = instance._replace(budget=allowance)
    try:
        problem = problem_of(bounded, Meter(allowance), (), whole=True, lifted=lifted)
    except OutOfWork:
        allowance.renew(inf)  # setting up a lifted space is only loading the facts
        problem = problem_of(bounded, Meter(allowance), (), whole=True, lifted=True)
    if isinstance(problem, GroundProblem) and not (
        problem.grounding.has_ambiguous_operators or problem.grounding.task.numbers
    ):
        return  # grounding has checked every value that could be stored
    is_ground = isinstance(problem, GroundProblem)
    checks = _GROUND_SEARCH if is_ground else _LIFTED_SEARCH
    allowance.renew(checks)
    exploration = Exploration(problem.space, Heuristic(), problem.meter, None, maxsize)
    with suppress(OutOfWork, Ungroundable), naming_ambiguity(instance, problem, exploration):
        exploration.run()
        return
    allowance.renew(_GROUNDING + checks if is_ground else checks)
    with suppress(OutOfWork):  # as it may be while a plan is replayed
        result = Planner(bounded, Request(lifted=not is_ground)).run()
        if instance.budget.reached:
            raise LimitReached(result.reason or "a limit was reached while exporting")
