"""The metric of a ground temporal task: where it can be, a weight on the makespan and a charge for each move."""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING

from prodsys.grounding.numeric.families import family_of
from prodsys.grounding.task import Task
from prodsys.grounding.temporal.snaps import CLOCK
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.grounding.numeric.arithmetic import Arithmetic


class Metric(NamedTuple):
    """What is to be minimised, but for a constant. With a `term`, it is `sign` times that in the last state, where the
    `clock` variable has the makespan; the weight and the charges then only guide."""

    weight: float = 1
    charges: array[float] | None = None  # by move
    term: int = -1
    sign: int = 1
    clock: int = -1

    @property
    def only_grows(self) -> bool:
        """Whether no further step makes a plan better."""
        return self.term < 0 and self.weight >= 0


def ground_metric(draft: Task, arithmetic: Arithmetic, term: int, sign: int) -> Metric:
    """The charges are by the draft's operators. If they do not tell all, or are gains, its numbers come to matter."""
    terms = arithmetic.terms
    clock = arithmetic.variables[family_of(CLOCK, 0), ()]
    form = terms.linear(term)
    weights = {variable: sign * weight for variable, weight in form[0].items()} if form else {}
    amounts: dict[int, float] = {}
    unfixed: set[int] = set()
    for (variable, value), literal in arithmetic.assignments.items():
        if variable in weights:
            change = terms.linear(value)
            if change and change[0] == {variable: 1}:
                amounts[literal] = weights[variable] * change[1]
            else:
                unfixed.add(literal)
    charges, is_exact = array("d", [0]) * draft.operator_count, form is not None
    for rule in range(draft.axiom_start if amounts or unfixed else 0):
        for literal in draft.results.row(rule):
            if literal in amounts and rule < draft.operator_count:
                charges[rule] += amounts[literal]
            elif literal in amounts or literal in unfixed:
                is_exact = False
    if is_exact and min(charges, default=0) >= 0:
        return Metric(weights.get(clock, 0), charges if amounts else None)
    arithmetic.at_least(term, terms.constant(0))
    return Metric(weights.get(clock, 0) if form else 1, charges, term, sign, clock)
