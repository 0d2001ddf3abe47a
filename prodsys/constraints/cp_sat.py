"""The model in CP-SAT, from the optional package `ortools`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from queue import Empty, Queue
from threading import Thread
from typing import Any

from prodsys.constraints import model as kinds
from prodsys.constraints.methods import Method, Trace
from prodsys.constraints.model import Constraint, Model, Values
from prodsys.errors import InputError
from prodsys.limits import Meter

_WAIT = 0.02
_WIDE = 2**31 - 1


class CpSat(Method):
    """It searches in a thread, so that limits and Ctrl-C hold and solutions can be taken one at a time."""

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        try:
            self._api = api = import_module("ortools.sat.python.cp_model")
        except ImportError:
            hint = 'run `pip install ortools`, or install prodsys with its extra: pip install ".[ortools]"'
            raise InputError("cp-sat needs the package ortools, which is not installed", hint=hint) from None
        self._model = api.CpModel()
        self._variables = [
            self._model.new_int_var(domain[0], domain[-1], "")
            if isinstance(domain, range)
            else self._model.new_int_var_from_domain(api.Domain.from_values(list(domain)), "")
            for domain in model.domains
        ]
        for constraint in model.constraints:
            meter.spend(100)
            self._add(constraint)
        if self._model.validate():
            hint = "use the default method, or narrow the variables"
            raise InputError("cp-sat does not handle this model: its numbers could pass 64 bits", hint=hint)
        self._counters = {"choices": 0, "backtracks": 0}

    def counters(self) -> dict[str, int]:
        return self._counters

    def solutions(self) -> Iterator[Values]:
        return self._search(every=True)

    def first(self) -> Values | None:
        found = list(self._search(every=False))
        if found:
            self.failure = ""  # one solution needs no proof
        return found[0] if found else None

    def improving(self) -> Iterator[Values]:
        if not isinstance(self.model.objective, int):
            return super().improving()
        self._model.minimize(self._variables[self.model.objective])
        return self._search(every=False)

    def _search(self, every: bool) -> Iterator[Values]:
        api, variables = self._api, self._variables
        found: Queue[Values | None] = Queue(maxsize=256)
        solver, statuses = api.CpSolver(), []
        solver.parameters.random_seed = self.seed % 2**31
        solver.parameters.catch_sigint_signal = False
        solver.parameters.enumerate_all_solutions = every
        solver.parameters.num_workers = int(every)  # 0 is every core
        solver.parameters.absolute_gap_limit = 0  # the gap is a float, and 0 between large numbers that differ

        def on_solution(callback: Any) -> None:
            found.put([callback.value(variable) for variable in variables])

        def work() -> None:
            try:
                statuses.append(solver.solve(self._model, collector))
            finally:
                found.put(None)

        collector = type("Collector", (api.CpSolverSolutionCallback,), {"on_solution_callback": on_solution})()
        thread = Thread(target=work, daemon=True)
        thread.start()
        try:
            while True:
                self.meter.budget.check()
                with suppress(Empty):
                    if (values := found.get(timeout=_WAIT)) is None:
                        break
                    yield values
        finally:
            while thread.is_alive():
                solver.stop_search()
                with suppress(Empty):
                    found.get(timeout=_WAIT / 10)
            if statuses:
                self._counters = {"choices": solver.num_branches, "backtracks": solver.num_conflicts}
        if statuses not in ([api.OPTIMAL], [api.INFEASIBLE]):
            self.failure = f"CP-SAT did not finish: {self._model.validate() or 'it reached a limit of its own'}"
        elif any(max(-domain[0], domain[-1]) >= _WIDE for domain in self.model.domains):
            # In ortools 9.15, tables, presolve and search can each lose solutions with such values.
            self.failure = "CP-SAT's proofs are not reliable with values past 31 bits; the default method's are"

    def _add(self, constraint: Constraint) -> None:
        model, relation = self._model, constraint.relation
        inputs = [self._variables[each] for each in relation.inputs]
        target: Any = None if constraint.target is None else self._variables[constraint.target]
        match relation:
            case kinds.Sum(_, weights, constant, sign):
                total = self._api.LinearExpr.weighted_sum(inputs, weights) + constant
                cases = {"<=": (total <= 0, total > 0), "==": (total == 0, total != 0), "!=": (total != 0, total == 0)}
                if sign == "value":
                    model.add(total == target)
                elif target is None:
                    model.add(cases[sign][0])
                else:
                    model.add(cases[sign][0]).only_enforce_if(target)
                    model.add(cases[sign][1]).only_enforce_if(~target)
            case kinds.AllDifferent(_, offsets):
                model.add_all_different([variable + offset for variable, offset in zip(inputs, offsets, strict=True)])
            case kinds.Table(_, rows) if target is None:
                model.add_allowed_assignments(inputs, list(rows))
            case kinds.Table(_, rows):
                model.add_allowed_assignments([*inputs, target], [(*row, value) for row, value in rows.items()])
            case kinds.Element():
                model.add_element(inputs[0], inputs[1:], target)
            case kinds.Maximum():
                model.add_max_equality(target, inputs)
            case kinds.Product():
                model.add_multiplication_equality(target, inputs)
            case kinds.Predicate(position=position):
                message = "cp-sat does not handle this constraint: it is Python code over too many values for a table"
                raise InputError(message, position, "use the default method, or narrow the variables")
