"""Runs tests, each on an engine in its initial state.

After a test that ran to its end, that is the same engine, reset: to plan the joins again costs more than most tests.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from prodsys.authoring.testing.answers import Respondent, Unsettled
from prodsys.authoring.testing.coverage import CoverageRecord
from prodsys.authoring.testing.expectations import Expectations
from prodsys.authoring.testing.suites import Case, cases_of, selected
from prodsys.errors import Error, LimitReached
from prodsys.language.program import Program
from prodsys.limits import Budget
from prodsys.rules import argument_checks
from prodsys.rules.cycle.conflict_resolution import Strategy
from prodsys.rules.engine import Engine, Internals
from prodsys.rules.explain.verdicts import SuiteResult, Verdict
from prodsys.rules.queries import Goal

MOST_FIRINGS = 1_000_000
MOST_SECONDS = 60.0
_FACTS_BETWEEN_COLLECTIONS = 500_000


class Settings(NamedTuple):
    """The limits hold for each test by itself."""

    functions: Mapping[str, Callable[..., Any]] | None = None
    strategy: str | None = None
    seed: int = 0
    answers: Mapping[str, object] | None = None
    limit: int | None = MOST_FIRINGS
    time_limit: float | None = MOST_SECONDS


def run_tests(
    program: Program,
    only: str | Iterable[str] = (),
    *,
    functions: Mapping[str, Callable[..., Any]] | None = None,
    strategy: str | None = None,
    seed: int = 0,
    answers: Mapping[str, object] | None = None,
    limit: int | None = MOST_FIRINGS,
    time_limit: float | None = MOST_SECONDS,
    coverage: bool = False,
    budget: Budget | None = None,
) -> SuiteResult:
    """Run the program's `test` statements, or `only` those whose names fit a pattern.

    `limit`, of firings, and `time_limit` hold for each test, and `budget` for them all.
    """
    argument_checks.check_engine(program, functions or {}, answers, None, seed)
    cases = selected(cases_of(program), [only] if isinstance(only, str) else list(only))
    runner = Runner(Settings(functions, strategy, seed, answers, limit, time_limit), budget, coverage)
    return runner.run_all(cases)


class _Allowance(Budget):
    """One test's time, within the budget of them all."""

    def __init__(self, seconds: float | None, whole: Budget) -> None:
        self._seconds, self._whole = seconds, whole
        self.renew()

    def renew(self) -> None:
        super().__init__(self._seconds, float("inf"))
        self.activity = lambda: "deriving from the facts"
        self.is_whole_spent = False

    def check(self) -> None:
        try:
            self._whole.check()
        except LimitReached:
            self.is_whole_spent = True
            raise
        if self.elapsed >= self.time_limit:
            super().check()


class Runner:
    def __init__(self, settings: Settings, budget: Budget | None = None, has_coverage: bool = False) -> None:
        if not isinstance(settings.answers, Mapping | None):
            raise argument_checks.unexpected("a mapping from prompts as the answers", settings.answers)
        if settings.limit is not None:
            argument_checks.checked_limit(settings.limit)
        Strategy(settings.strategy or "depth", settings.seed)  # a wrong name is no fault of each test
        self._settings = settings
        self._budget = Budget() if budget is None else argument_checks.checked_budget(budget)
        self._respondent = Respondent(settings.answers or {})
        self._allowance = _Allowance(settings.time_limit, self._budget)
        self._spare: Engine | None = None
        self._record = CoverageRecord() if has_coverage else None
        self._verdicts: list[Verdict] = []
        self._facts_held = 0  # by the engines since the last collection, at most

    def run_all(self, cases: Sequence[Case]) -> SuiteResult:
        try:
            for case in cases:
                self._budget.activity = partial("running test {}".format, case.test.name)
                self._budget.check()
                self._verdicts.append(self.run(case))
        except LimitReached as error:
            return self.result(cases, error.message)
        return self.result(cases)

    def result(self, cases: Sequence[Case], reason: str = "") -> SuiteResult:
        """So far. What some of the tests cover would pass for what all do, and is left out."""
        not_run = len(cases) - len(self._verdicts)
        programs = {id(case.program): case.program for case in cases}.values()
        coverage = self._record.coverage(programs) if self._record and not not_run else None
        return SuiteResult(tuple(self._verdicts), coverage, not_run, reason if not_run else "")

    def run(self, case: Case) -> Verdict:
        """Raises `LimitReached` only if the budget of all the tests is spent."""
        test, settings, engine = case.test, self._settings, None
        respondent, allowance = self._respondent, self._allowance
        respondent.clear()
        allowance.renew()
        verdict = Verdict(test.name, test.description, test.position, "passed")
        try:
            engine = self._new_engine(case.program)
            _give(engine, case, respondent)
            self._note_derivations(engine)
            if (ending := engine.run(settings.limit)).status == "gave_up":
                raise LimitReached(ending.reason)
            allowance.activity = lambda: "checking what it expects"
            _consult(engine, case, respondent)
            if unmet := Expectations(engine, case.against(engine.program)).unmet():
                verdict = verdict._replace(status="failed", unmet=unmet)
            self._note_derivations(engine)
            self._spare = engine
        except LimitReached as error:
            if allowance.is_whole_spent:
                raise
            verdict = verdict._replace(status="gave_up", reason=error.message)
        except Error as error:
            verdict = verdict._replace(status="error", reason=error.message, errors=error.diagnostics)
        return verdict if engine is None else self._finished(verdict, engine)

    def _new_engine(self, program: Program) -> Engine:
        spare, self._spare, settings = self._spare, None, self._settings
        if spare is not None and spare.program is program:
            spare.reset()
            return spare
        del spare
        if self._facts_held > _FACTS_BETWEEN_COLLECTIONS:  # Python's collector does not see how large tables are
            self._facts_held = 0
            gc.collect()
        return Engine(
            program,
            functions=settings.functions,
            strategy=settings.strategy,
            ask=self._respondent,
            seed=settings.seed,
            budget=self._allowance,
        )

    def _note_derivations(self, engine: Engine) -> None:
        if self._record:
            self._record.note_derivations(Internals(engine).interpreter)

    def _finished(self, verdict: Verdict, engine: Engine) -> Verdict:
        parts, ending = Internals(engine), engine.stopped()
        if self._record:
            self._record.note_firings(parts.interpreter)
        self._facts_held += parts.database.clock
        return verdict._replace(firings=ending.firings, output=tuple(ending.output))


def _give(engine: Engine, case: Case, respondent: Respondent) -> None:
    parts = Internals(engine)
    if case.test.given:
        parts.interpreter.reading(
            lambda: respondent.note_denials(case.against(engine.program), parts.interpreter.matcher)
        )
        parts.change(lambda program: case.against(program).given, f"test {case.test.name}")
    for relation, denials in respondent.denied.items() if engine.program.askables else ():
        for values in denials:
            parts.deny(relation, values)


def _consult(engine: Engine, case: Case, respondent: Respondent) -> None:
    """Work back from what is expected, to get the answers that it needs."""
    if engine.program.askables and respondent.has_answers:
        with suppress(Unsettled):
            Internals(engine).prove(lambda program: Goal(case.test.name, case.against(program).expected, {}))
        for question in respondent.passed_over:
            engine.forget(question)
