"""Solves a program's constraint model: builds it, runs a method, and checks what that finds."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from itertools import islice
from math import inf
from typing import TYPE_CHECKING

from prodsys import kernels
from prodsys.constraints.capacities import with_used_capacities
from prodsys.constraints.flatten.builder import model_of
from prodsys.constraints.methods.base import NO_LIMIT, Method, Propagation, Trace
from prodsys.constraints.model import Values, label
from prodsys.constraints.objective_bound import bound_text, gap, objective_bound
from prodsys.constraints.resources import with_resources
from prodsys.constraints.results import METHODS, Labels, Setting, Solution, SolveResult, SolveStatus
from prodsys.constraints.solution_check import Checker
from prodsys.constraints.solver.posting import solver_for
from prodsys.constraints.submodel import declarations, trimmed
from prodsys.database.rows import python_row
from prodsys.errors import InputError, LimitReached, RunError
from prodsys.instance import Functions, Instance, instance_from, lacking
from prodsys.language.program import Program
from prodsys.language.values import Value, to_python
from prodsys.limits import Budget, Meter
from prodsys.matching.datalog.views import DerivedRelations
from prodsys.matching.queries import Matcher
from prodsys.text import counted, suggest

if TYPE_CHECKING:
    from prodsys.constraints.conflicts.explanation import Explanation
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


def _method_named(name: str) -> type[Method]:
    """Each is imported only when it is used."""
    match name:
        case "auto":
            from prodsys.constraints.methods.handover import Handover

            return Handover
        case "builtin":
            from prodsys.constraints.methods.portfolio import Portfolio

            return Portfolio
        case "generate-and-test" | "backtracking":
            from prodsys.constraints.methods.backtracking import Backtracking, GenerateAndTest

            return Backtracking if name == "backtracking" else GenerateAndTest
        case "min-conflicts":
            from prodsys.constraints.methods.min_conflicts import MinConflicts

            return MinConflicts
        case "cp-sat":
            from prodsys.constraints.methods.cp_sat import CpSat

            return CpSat
    return Propagation


def solve(
    source: Program | Engine,
    *,
    method: str = "auto",
    all: bool = False,
    count: bool = False,
    limit: int | None = None,
    seed: int = 0,
    trace: Trace | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
    on_solution: Callable[[SolveResult], object] | None = None,
) -> SolveResult:
    """One solution, a best one if there is an objective; or `all`, or up to `limit`, or only their `count`.

    Listing and counting ignore the objective. `on_solution` is given the result so far at each better solution, or
    each listed one; with it, Ctrl-C returns that result.
    """
    mode = "count" if count else "list" if all or limit is not None else "one"
    try:
        instance = instance_from(source, functions, budget or Budget(), ask, seed=seed)
    except LimitReached as stop:
        return SolveResult("gave_up", (), 0, False, None, False, stop.message, (), False, {})
    solving = Solving(instance, method, mode, limit, seed, trace)
    if on_solution is None:
        return solving.run()
    solving.on_solution = lambda _: on_solution(solving.so_far())
    try:
        return solving.run()
    except KeyboardInterrupt:
        return solving.result("interrupted")


def solutions(
    source: Program | Engine,
    *,
    method: str = "auto",
    seed: int = 0,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> Iterator[Solution]:
    """Every solution, each found when it is asked for. Raises `LimitReached` if some may be missing."""
    instance = instance_from(source, functions, budget or Budget(), ask, seed=seed)
    return Solving(instance, method, "list", None, seed, None).stream()


class Solving:
    """One run. `mode` is "one", "list" or "count". `result` says what is known, also after an interruption."""

    def __init__(
        self, instance: Instance, method: str, mode: str, limit: int | None, seed: int, trace: Trace | None
    ) -> None:
        kernels.require_fresh()
        program = instance.program
        if method not in METHODS:
            raise InputError(
                f"there is no method {method}", hint=suggest(method, METHODS, f"choose from: {', '.join(METHODS)}")
            )
        if not program.decisions:
            raise lacking(program, "decision variables to solve for", "add a `var` statement")
        if limit is not None and limit < 1:
            raise InputError(f"a limit of {limit} leaves no solution to find", hint="give 1 or more")
        self._instance = instance
        self._settings = method, seed, trace
        self._mode = "best" if mode == "one" and program.objective else mode
        self._limit = min(limit or NO_LIMIT, NO_LIMIT)
        self._method: Method | None = None
        self._found: list[Solution] = []
        self.on_solution: Callable[[Solution], object] = lambda _: None  # hears of each one that is kept
        self._is_over = False
        self._explanation: Explanation | None = None

    def run(self) -> SolveResult:
        try:
            self._search()
        except LimitReached as limit:
            return self.result(limit.message)
        except MemoryError:
            return self.result("the machine ran out of memory")
        return self.result()

    def stream(self) -> Iterator[Solution]:
        method = self._prepare()
        yield from map(self._checked, method.solutions())
        if method.failure:
            raise LimitReached(method.failure)

    def so_far(self) -> SolveResult:
        """While the search goes on. Its one solution is the latest."""
        return self._known("the search goes on")._replace(status="solved", solutions=self._found[-1:], hint="")

    def result(self, stopped_by: str = "") -> SolveResult:
        measure = self._instance.program.objective
        if measure and self._objective() in (inf, -inf):
            raise RunError("the objective is too large for a float", measure.position, "scale it down")
        return self._known(stopped_by)

    def _known(self, stopped_by: str) -> SolveResult:
        method = self._method
        count = method.counted if method and self._mode == "count" else len(self._found)
        reason = (
            ""
            if self._is_over and not (method and method.failure)
            else stopped_by or (method.failure if method else "")
        )
        is_enough = count > 0 and (not reason or self._mode == "best")
        status: SolveStatus = "solved" if is_enough else "gave_up" if reason else "unsolvable"
        if status == "unsolvable":
            reason = "the constraints cannot all hold"
        complete = status == "unsolvable" or (self._mode in ("list", "count") and not reason and count < self._limit)
        stats: dict[str, object] = {"method": self._settings[0], "seconds": round(self._instance.budget.elapsed, 3)}
        if method:
            stats |= {
                "variables": len(method.model.slots),
                "constraints": len(method.model.sources),
                **method.counters(),
            }
        optimal = self._mode == "best" and status == "solved" and not reason
        conflict, minimal, domains = self._explanation.conflict if self._explanation else ((), False, ())
        objective = self._objective()
        bound = objective if optimal else None if status == "unsolvable" else self._bound()
        hint = method.hint() if method and reason and status != "unsolvable" else ""
        return SolveResult(
            *(status, self._found, count, complete, objective, optimal, reason, conflict, minimal, stats, domains),
            *(bound, gap(objective, bound), hint),
        )

    def _prepare(self) -> Method:
        start, (name, seed, trace) = self._instance, self._settings
        start.budget.activity = lambda: "building the model"
        matcher = self._matcher = Matcher(start.program, start.database())
        DerivedRelations(matcher)
        model = self._as_written = model_of(matcher, self._mode == "best")
        if model.has_huge_terms and (solver := solver_for(model, matcher.database.meter)).settle():
            # Within the bounds that the constraints imply, those terms may fit after all.
            low, high = solver.domains.low, solver.domains.high
            narrowed = [range(low[slot.variable], high[slot.variable] + 1) for slot in model.slots]
            model = model_of(matcher, self._mode == "best", narrowed)
        self._checker = Checker(matcher, model, self._mode == "best")
        if model.deferred_errors:
            from prodsys.constraints.flatten.partiality import raise_unguarded

            raise_unguarded(model, matcher.database.meter)
        self._units = model.cost_units
        model = trimmed(with_resources(with_used_capacities(model), matcher.database.meter))
        self._labels = Labels({name: {} for name in start.program.decisions})
        # Solutions outlive the search, which the budget's activity would keep in memory.
        self._labels.setting = Setting(start._replace(engine=None, budget=Budget()), declarations(self._as_written))
        for slot in model.slots:
            self._labels[slot.name][label(slot.name, slot.indexes)] = python_row(slot.indexes)
        self._keys = [key for labels in self._labels.values() for key in labels]
        self._decoders = [(slot.variable, slot.decoded) for slot in model.slots if slot.decoded]
        chosen = _method_named(name)
        if model.estimate and chosen.uses_bounds:
            from prodsys.constraints.methods.refinement import ObjectiveRefinement

            method: Method = ObjectiveRefinement(chosen, model, matcher.database.meter, seed, trace)
        else:
            method = chosen(model, matcher.database.meter, seed, trace)
        self._method = method
        start.budget.activity = self._activity
        return method

    def _objective(self) -> Value:
        return self._found[-1].objective if self._found else None

    def _bound(self) -> Value:
        measure = self._instance.program.objective
        least = self._method.least() if self._method and self._mode == "best" else None
        return (
            objective_bound(least, self._units, measure, self._objective()) if measure and least is not None else None
        )

    def _activity(self) -> str:
        if (objective := self._objective()) is not None:
            # A result has the bound beside the reason that it was stopped for.
            bound = None if self._instance.budget.reached else self._bound()
            return f"searching for better than {objective}" + (
                "" if bound is None else f": {bound_text(objective, bound)}"
            )
        return f"searching ({counted(len(self._found), 'solution')})" if self._mode == "list" else "searching"

    def _search(self) -> None:
        method = self._prepare()
        if self._mode == "count":
            method.count(self._limit)
        elif self._mode == "best":
            self._optimise(method)
        elif self._mode == "list":
            for solution in map(self._checked, islice(method.solutions(), self._limit)):
                self._found.append(solution)
                self.on_solution(solution)
        elif (first := method.first()) is not None:
            self._found.append(self._checked(first))
            self._is_over = True
            self.on_solution(self._found[0])
        self._is_over = True
        if not (self._found or method.counted or method.failure):
            from prodsys.constraints.conflicts.explanation import Explanation

            self._instance.budget.activity = lambda: "looking for the conflict"
            self._explanation = Explanation(self._as_written, self._instance, self._matcher)
            self._explanation.find(may_use_cp_sat=self._settings[0] in ("auto", "cp-sat"))

    def _optimise(self, method: Method) -> None:
        cost, improving = method.model.objective, method.improving()
        try:
            for values in improving:
                try:
                    self._keep(values, method.meter)
                except (LimitReached, KeyboardInterrupt):  # from a signal, which stops the work only once
                    self._keep(values, method.meter)
                    raise
                self._is_over = isinstance(cost, int) and method.least() == values[cost]
                self.on_solution(self._found[0])
                if self._is_over:
                    break
        finally:
            if isinstance(improving, Generator):
                improving.close()  # which ends its threads

    def _keep(self, values: Values, meter: Meter) -> None:
        """The best one may be handed over just as a limit is reached."""
        budget = meter.budget
        try:
            meter.budget = Budget(memory_limit=inf)
            self._found = [self._checked(values)]
        finally:
            meter.budget = budget

    def _checked(self, values: Values) -> Solution:
        row = [*values[: len(self._keys)]]
        for variable, decoded in self._decoders:
            row[variable] = decoded[row[variable]]
        solution = Solution(zip(self._keys, python_row(tuple(row)) if self._decoders else row, strict=True))
        checker = self._checker
        objective = checker.check(row)
        solution.labels, solution.sense, solution.objective, solution.terms = self._labels, checker.sense, None, ()
        if objective is not None:
            solution.objective = to_python(objective)
            solution.terms = checker.terms(solution.objective)
        return solution
