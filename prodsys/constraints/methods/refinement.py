"""Objective refinement: optimises an objective that the solver has only a linear estimate of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from copy import copy

from prodsys.constraints.methods.base import Method, Trace
from prodsys.constraints.model import Constraint, Model, Predicate, Sum, Values
from prodsys.constraints.semantics import operate
from prodsys.errors import LimitReached
from prodsys.limits import Meter


class ObjectiveRefinement(Method):
    """First it makes the estimate least. Then it looks for better among the solutions that come close to that."""

    def __init__(self, kind: type[Method], model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        assert model.estimate
        self._kind = kind
        self._earlier = Counter[str]()
        estimated = copy(model)
        estimated.objective = model.estimate.variable
        self._method = self._estimating = kind(estimated, meter, seed, trace)

    def counters(self) -> dict[str, int]:
        return {name: count + self._earlier[name] for name, count in self._method.counters().items()}

    def least(self) -> int | None:
        return self._estimating.least()

    def hint(self) -> str:
        return self._method.hint()

    def solutions(self) -> Iterator[Values]:
        return self._method.solutions()

    def improving(self) -> Iterator[Values]:
        cost, estimate = self.model.objective, self.model.estimate
        assert callable(cost) and estimate
        best: Values | None = None

        def is_better(values: Values) -> bool:
            return best is None or bool(operate("<", cost(values), cost(best)))

        for values in self._method.improving():
            try:
                if is_better(values):
                    yield (best := values)
            except (LimitReached, KeyboardInterrupt):
                yield from filter(is_better, [values])
                raise
        while best is not None and not self._method.failure:
            most = min(best[estimate.variable] + estimate.slack, self.model.domains[estimate.variable][-1])
            close = Sum((estimate.variable,), (1,), -most, "<=")
            better = Predicate(self.model.objective_inputs, is_better, estimate.position, True)
            rest = copy(self.model)
            rest.constraints = [*rest.constraints, Constraint(close), Constraint(better)]
            rest.objective = estimate.variable  # which brings the bounds that go with an objective
            self._earlier.update(self._method.counters())
            self._method = self._kind(rest, self.meter, self.seed, self.trace)
            if (best := self._method.first()) is not None:
                yield best
        self.failure = self._method.failure
