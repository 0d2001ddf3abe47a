"""Generate-and-test and chronological backtracking. They only evaluate constraints, and never narrow a domain."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.constraints.methods.base import Method, Trace, assignment
from prodsys.constraints.model import Constraint, Global, Model, Values
from prodsys.limits import Meter


class Backtracking(Method):
    """Gives the variables values in written order, and tests each constraint as soon as it can be tested."""

    tests_early = True

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        self._choices = self._backtracks = self._checks = 0
        count = len(model.slots)
        # Stage i has what can be evaluated once i decision variables have values.
        self._stages: list[list[Constraint]] = [[] for _ in range(count + 1)]
        stages = [variable + 1 if self.tests_early else count for variable in range(count)] + [0] * len(model.domains)
        for constraint in model.constraints:
            relation, target, source, _ = constraint
            own = sorted({stages[each] for each in relation.inputs}) or [0]
            if target is not None:
                stages[target] = own[-1]
            if isinstance(relation, Global):  # it must hold already among those that have values
                for stage in own:
                    part = relation.among({each for each in relation.inputs if stages[each] <= stage}.__contains__)
                    self._stages[stage].append(constraint._replace(relation=part))
                    meter.spend(len(relation.inputs))
            elif target is not None or source is not None:
                self._stages[own[-1]].append(constraint)

    def counters(self) -> dict[str, int]:
        return {"choices": self._choices, "backtracks": self._backtracks, "checks": self._checks}

    def solutions(self) -> Iterator[Values]:
        slots, domains = self.model.slots, self.model.domains
        values = [0] * len(domains)
        if not self._passes(0, values):
            return
        if not slots:
            yield values
        untried = [iter(domains[0])] if slots else []
        while untried:
            depth = len(untried)
            value = next(untried[-1], None)
            if value is None:
                untried.pop()
                continue
            values[depth - 1] = value
            self._choices += 1
            self.meter.spend(10 + len(self._stages[depth]))
            passes = self._passes(depth, values)
            self._backtracks += not passes
            if self.trace:
                self.trace(
                    "  " * (depth - 1) + assignment(slots[depth - 1], "=", value) + ("" if passes else ": fails")
                )
            if passes and depth == len(slots):
                yield values[:]
            elif passes:
                untried.append(iter(domains[depth]))

    def _passes(self, stage: int, values: list[int]) -> bool:
        for relation, target, _, _ in self._stages[stage]:
            if target is not None:
                values[target] = relation.evaluate(values)
            else:
                self._checks += 1
                if not relation.evaluate(values):
                    return False
        return True


class GenerateAndTest(Backtracking):
    """Tests nothing until every variable has a value."""

    tests_early = False
