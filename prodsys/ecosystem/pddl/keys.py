"""PDDL has no keys, so a program that has some is exported only once it is clear that no step breaks one."""

from __future__ import annotations

from contextlib import suppress

from prodsys.ecosystem.pddl.allowance import WorkAllowance
from prodsys.ecosystem.pddl.static_tables import inexpressible
from prodsys.errors import LimitReached
from prodsys.instance import Instance
from prodsys.language.keys import clashes, keys_at_risk
from prodsys.language.nodes import Conditions
from prodsys.language.program import Compiled, ConditionStatement
from prodsys.limits import OutOfWork

_SEARCH = 1_000  # checks of the budget, for each way to break a key


def require_kept_keys(instance: Instance) -> None:
    for relation in keys_at_risk(instance.program):
        if not all(_is_unreachable(instance, clash) for clash in clashes(relation)):
            feature = f"the key of {relation.name}, and a short search did not show that every step keeps it"
            hint = "remove the key, or make each operator retract the old fact where it asserts a new one"
            raise inexpressible(feature, relation.position, hint)


def _is_unreachable(instance: Instance, clash: Conditions) -> bool:
    """A plan that reaches it raises the key's error, when it is replayed."""
    from prodsys.planning.options import Request
    from prodsys.planning.planner import Planner

    goals = (ConditionStatement(clash, clash[0].position),)
    program = instance.program.replace(goals=goals, heuristic=None, objective=None, compiled=Compiled())
    with suppress(OutOfWork):
        result = Planner(
            instance._replace(program=program, budget=WorkAllowance(instance.budget, _SEARCH)), Request()
        ).run()
        if instance.budget.reached:
            raise LimitReached(result.reason or "a limit was reached while exporting")
        return result.status == "unsolvable"
    return False
