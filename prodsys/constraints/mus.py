"""A minimal unsatisfiable subset (MUS), found by deletion: constraints that cannot all hold, with none to spare."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from prodsys.constraints.methods.base import NO_LIMIT
from prodsys.constraints.model import Model
from prodsys.constraints.solver.posting import solver_for
from prodsys.constraints.submodel import SubModels
from prodsys.errors import LimitReached, Position, RunError
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Value, to_python
from prodsys.limits import Budget, Meter, OutOfWork

_LEAST_SECONDS = 0.5
_WORK_OF_A_TEST = 3_000_000


class ConflictingConstraint(NamedTuple):
    """One case of a constraint, with its values filled in."""

    constraint: str
    bindings: dict[str, Value]
    position: Position


def find_mus(model: Model, program: Program, budget: Budget) -> tuple[tuple[ConflictingConstraint, ...], bool]:
    """For a model with no solution: constraints that have none together, and whether each is shown to be needed.

    It drops ever smaller runs of them, for half a second or half the time that the verdict took.
    """
    seconds = min(max(_LEAST_SECONDS, budget.elapsed / 2), (budget.time_limit - budget.elapsed) / 2)
    meter = Meter(Budget(seconds, budget.memory_limit))
    kept = list(range(len(model.sources)))
    is_minimal, submodels = False, SubModels(model)
    with suppress(LimitReached, RunError):
        run, is_settled = len(kept), True
        while run > 1:
            run, start, is_settled = (run + 1) // 2, 0, True
            while start < len(kept):
                others = kept[:start] + kept[start + run :]
                verdict = _is_solvable(submodels.submodel(others)[0], meter)
                is_settled &= verdict is not None
                kept, start = (others, start) if verdict is False else (kept, start + run)
        is_minimal = is_settled
    members = []
    for condition, bindings in (model.sources[source] for source in kept):
        named = {
            name[1:]: to_python(value)
            for name, value in bindings.items()
            if name.startswith("?") and not isinstance(value, tuple)
        }
        members.append(
            ConflictingConstraint(Printer(program, bindings).condition(condition), named, condition.position)
        )
    return tuple(members), is_minimal


def _is_solvable(model: Model, meter: Meter) -> bool | None:
    """None if that is too hard to tell."""
    meter.cap = float("inf")
    solver = solver_for(model, meter)
    meter.budget.check()
    meter.cap = meter.spent + _WORK_OF_A_TEST
    try:
        return solver.find(NO_LIMIT)
    except OutOfWork:
        return None
