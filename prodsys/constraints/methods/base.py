"""What every method offers, and our own solver behind it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import islice

from prodsys.constraints.model import Model, Slot, Values, label
from prodsys.constraints.semantics import operate
from prodsys.constraints.solver.posting import solver_for
from prodsys.language.values import written
from prodsys.limits import Meter

Trace = Callable[[str], object]
NO_LIMIT = 1 << 61
INSTALL_OR_TOOLS = 'run `pip install ortools`, or install prodsys with its extra: pip install ".[ortools]"'
_VALUES_SHOWN = 12


class Method(ABC):
    """Running out of solutions proves that there are no more, unless `failure` says otherwise by then."""

    uses_bounds = False  # whether a bound on the cost spares it any search

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        self.model = model
        self.meter = meter
        self.seed = seed
        self.trace = trace
        self.failure = ""
        self.counted = 0

    @abstractmethod
    def solutions(self) -> Iterator[Values]:
        """Each solution once, as the values of the model's variables."""

    @abstractmethod
    def counters(self) -> dict[str, int]: ...

    def least(self) -> int | None:
        """What is proved so far of the variable that is the model's objective, or its estimate: it is never less."""
        return None

    def hint(self) -> str:
        """What might settle a problem that this method has left open."""
        return ""

    def first(self) -> Values | None:
        return next(self.solutions(), None)

    def count(self, limit: int) -> None:
        """Leave the number in `counted`, also after an interruption."""
        for _ in islice(self.solutions(), limit):
            self.counted += 1

    def improving(self) -> Iterator[Values]:
        """Ever better solutions, the last a best one."""
        objective, best = self.model.objective, None
        assert objective is not None
        for values in self.solutions():
            cost = values[objective] if isinstance(objective, int) else objective(values)
            if best is None or operate("<", cost, best):
                best = cost
                yield values


def assignment(slot: Slot, sign: str, number: int) -> str:
    value = slot.decoded.get(number, number) if slot.decoded else number
    return f"{label(slot.name, slot.indexes)} {sign} {written(value)}"


class Propagation(Method):
    """Propagates after each choice, and takes the variable with the fewest values."""

    is_plain = True
    uses_bounds = True

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        self._solver = solver_for(model, meter, on_literals=not self.is_plain and not trace)
        self._solver.learns = not self.is_plain
        self._shown: dict[int, list[list[int]]] = {}  # for each depth, the domains there
        if trace:
            self._solver.trace = self._report

    def counters(self) -> dict[str, int]:
        solver = self._solver
        return {"choices": solver.choices, "backtracks": solver.failures, "propagations": solver.propagations}

    def least(self) -> int | None:
        return self._solver.least if isinstance(self.model.objective, int) else None

    def solutions(self) -> Iterator[Values]:
        while self._solver.find(NO_LIMIT):
            yield self._solver.solution(len(self.model.domains))

    def count(self, limit: int) -> None:
        try:
            self._solver.count(limit)
        finally:
            self.counted = self._solver.counted

    def improving(self) -> Iterator[Values]:
        if not isinstance(self.model.objective, int):
            yield from super().improving()
            return
        for values in self.solutions():
            yield values
            self._solver.ceiling = values[self.model.objective] - 1

    def _report(self, what: str, variable: int, sign: str, number: int, depth: int) -> None:
        assert self.trace
        slots, domains = self.model.slots, self._solver.domains
        is_second = sign == "!="
        level = depth + is_second
        line = assignment(slots[variable], sign, number) if 0 <= variable < len(slots) else "propagate"
        line = "  " * max(level - 1, 0) + (f"backtrack: {line}" if is_second else line)
        if what == "fail":
            self.trace(f"{line}: contradiction")
            return
        self.trace(line)
        now = [domains.values(s.variable) if domains.size[s.variable] <= 100 else [] for s in slots]
        first = [list(domain) if len(domain) <= 100 else [] for domain in self.model.domains[: len(slots)]]
        before = self._shown.get(level - 1, first)
        self._shown[depth] = now
        for slot, old, new in zip(slots, before, now, strict=True):
            if old != new and slot.variable != variable:
                shown = [written(slot.decoded[each] if slot.decoded else each) for each in new[:_VALUES_SHOWN]]
                more = ", ..." if len(new) > _VALUES_SHOWN else ""
                self.trace("  " * level + f"prune {label(slot.name, slot.indexes)} to {', '.join(shown)}{more}")
