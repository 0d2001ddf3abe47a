"""The commands that plan: `plan`, `validate`, `repair`, `audit` and `compare`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from prodsys import kernels
from prodsys.commands.answers import asker
from prodsys.commands.context import Context
from prodsys.commands.report_options import pictured
from prodsys.commands.watchdog import watched
from prodsys.errors import Diagnostic, InputError
from prodsys.instance import Instance
from prodsys.language.program import Program
from prodsys.limits import Budget
from prodsys.planning.instance import planning_instance
from prodsys.planning.options import METHODS, Event, Request
from prodsys.report.plans import plan_report, stats_text, validation_report, worth
from prodsys.report.report import INTERRUPTED, JsonObject, Report, with_errors
from prodsys.search.options import SearchSettings, require_method, settings_of

if TYPE_CHECKING:
    from prodsys.pictures.page import Picture
    from prodsys.planning.repair.repair import RepairResult
    from prodsys.planning.results import PlanResult
    from prodsys.planning.schedules.critical_path import CriticalPath

_SLOW_SECONDS = 1.0


def _start(context: Context, budget: Budget) -> Instance:
    program, ask = context.read_program(budget), asker(context.options.answers, context.line)
    tasks = getattr(context.options, "tasks", None)
    return planning_instance(
        program, None, budget, ask=ask, tasks=tasks, on_print=context.remark, seed=context.options.seed
    )


def _settings(options: Namespace) -> dict[str, float | str]:
    given = {name: value for name in SearchSettings._fields if (value := getattr(options, name, None)) is not None}
    return given | ({"steepest": False} if options.climb == "simple" else {})


def _finished(report: Report, start: Instance, notes: Sequence[Diagnostic | str] = ()) -> Report:
    messages = [*report.messages, *notes]
    if start.budget.elapsed > _SLOW_SECONDS and not kernels.compiled():
        messages.append("prodsys: note: the planner is uncompiled, and slow; install a C compiler, then prodsys again")
    return report._replace(messages=tuple(messages))


def _write_plan(path: str, program: Program, result: PlanResult | RepairResult) -> None:
    from prodsys.planning.plans.plan_files import write_plan

    assert result.plan is not None and result.cost is not None
    trees = getattr(result, "decomposition", None)
    write_plan(path, program, result.plan, result.cost, result.objective, result.schedule, trees)


def _check_analyses(start: Instance, options: Namespace) -> None:
    """Before the work, so that none is lost."""
    if options.relax:
        from prodsys.planning.plans.deordering import require_relaxable

        require_relaxable(start.program)
    if options.critical_path:
        from prodsys.planning.plans.critical_paths import require_durations

        require_durations(start)


def _critical_path(start: Instance, result: PlanResult) -> CriticalPath | None:
    """It comes after the search, which may have spent all the time."""
    from prodsys.planning.schedules.critical_path import critical_path_of
    from prodsys.planning.schedules.validation import replayed

    if result.plan is None:
        return None
    return critical_path_of(replayed(start._replace(budget=Budget()), result.plan, result.schedule))


def _saved(report: Report, path: str | None, program: Program, result: PlanResult | RepairResult) -> Report:
    if not path or result.plan is None or result.cost is None:
        return report
    try:
        _write_plan(path, program, result)
    except InputError as error:
        return with_errors(report, error.diagnostics)
    return report


@pictured
def plan(context: Context) -> Report:
    from prodsys.planning.planner import Planner

    options = context.options
    events: list[JsonObject] = []
    is_traced = options.trace or options.trace_all

    def trace(event: Event) -> None:
        from prodsys.report.traces import event_data, event_text

        if context.as_json:
            events.append(event_data(event))
        else:
            context.line.erase()
            print(event_text(event))

    def announce(result: PlanResult) -> None:
        context.line.erase()
        figures = worth(result, len(result.plan or ()))
        print(f"{result.stats['seconds']:.2f} s: a plan of {figures}", file=sys.stderr, flush=True)
        if options.plan_file:
            with suppress(InputError):  # the last write reports it, along with the plan
                _write_plan(options.plan_file, start.program, result)

    require_method(options.method, METHODS)
    request = Request(
        options.method,
        tuple(options.heuristic),
        options.optimal,
        options.lifted,
        options.relax,
        settings_of(_settings(options), [options.method]),
        trace if is_traced else None,
        options.anytime,
        options.jobs,
        announce if options.anytime else None,
    )
    interrupted = False
    with context.watched() as budget:
        start = _start(context, budget)
        _check_analyses(start, options)
        planner = Planner(start, request)
        context.keep(planner)
        try:
            result = planner.run()
        except KeyboardInterrupt:
            interrupted, result = True, planner.result(f"interrupted while {budget.activity()}")

    @context.depict
    def picture() -> Picture:
        from prodsys.pictures.planning.plans import plan_picture

        return plan_picture(result, start)

    critical = _critical_path(start, result) if options.critical_path else None
    report = _saved(plan_report(start.program, result, critical), options.plan_file, start.program, result)
    if is_traced:
        report.data["trace"] = events
    asked, used = ",".join(request.heuristics), result.stats.get("heuristic")
    notes = (
        [f"prodsys: note: {asked} needs a ground task, so {used} was used"]
        if asked and used not in (asked, None)
        else []
    )
    is_untold = options.trace and not options.trace_all and options.method == "partial-order" and result.plan is None
    if is_untold and result.stats.get("expanded"):
        notes.append("prodsys: note: no refinements led to a plan; --trace-all shows those that were tried")
    if options.stats:
        notes.append(stats_text(result.stats))
    return _finished(report._replace(exit_code=INTERRUPTED if interrupted else report.exit_code), start, notes)


@pictured
def validate(context: Context) -> Report:
    from prodsys.planning.plans.plan_files import read_plan
    from prodsys.planning.plans.validation import verdict_on

    options = context.options
    with context.watched() as budget:
        start = _start(context, budget)
        steps = read_plan(options.plan, start.program)
        _check_analyses(start, options)
        trees, places = getattr(steps, "decomposition", None), getattr(steps, "places", None)
        verdict, order = verdict_on(start, steps, None, trees, places), None
        if options.relax and verdict.status == "valid":
            from prodsys.planning.plans.deordering import relaxed

            order = relaxed(start, steps)
        report = validation_report(start.program, verdict, len(steps), order)
        if options.critical_path and verdict.status == "valid":
            from prodsys.report.schedules import with_critical_path

            report = with_critical_path(report, start, steps)

    @context.depict
    def picture() -> Picture:
        from prodsys.pictures.planning.plans import validation_picture

        return validation_picture(verdict, steps, start)

    return _finished(report, start, [f"prodsys: note: {verdict.note}"] if verdict.note else [])


@pictured
def repair(context: Context) -> Report:
    from prodsys.planning.plans.plan_files import read_plan
    from prodsys.planning.repair.repair import repaired
    from prodsys.report.repairs import repair_report

    options = context.options
    with context.watched() as budget:
        start = _start(context, budget)
        result = repaired(start, read_plan(options.plan, start.program))

    @context.depict
    def picture() -> Picture:
        from prodsys.pictures.planning.plans import repair_picture

        return repair_picture(result, start)

    report = repair_report(start.program, result)
    return _finished(_saved(report, options.plan_file, start.program, result), start)


@pictured
def audit(context: Context) -> Report:
    from prodsys.planning.comparison import audited
    from prodsys.report.audits import audit_report
    from prodsys.search.heuristic_audit import INTERRUPTION

    options = context.options
    with context.watched() as budget:
        start = _start(context, budget)
        if not options.heuristic and not start.program.heuristic:
            raise InputError("the program has no heuristic of its own to audit", hint="name one with --heuristic")
        heuristic = options.heuristic or "file"
        result = audited(start, heuristic, options.against, options.limit, catch_interrupt=True)

    @context.depict
    def picture() -> Picture:
        from prodsys.pictures.comparisons import AuditPicture

        return AuditPicture(result, heuristic, options.against)

    report = audit_report(result, heuristic, options.against)
    return _finished(report._replace(exit_code=INTERRUPTED) if result.reason == INTERRUPTION else report, start)


@pictured
def compare(context: Context) -> Report:
    from prodsys.planning.comparison import SECONDS_FOR_A_METHOD, Trial, requests_for, trial
    from prodsys.report.comparisons import comparison_report

    options = context.options
    with context.watched() as budget:
        start = _start(context, budget)
    seconds = SECONDS_FOR_A_METHOD if options.time_limit is None else options.time_limit
    requests = requests_for(options.method, tuple(options.heuristic), _settings(options), start.program)
    trials: list[Trial] = []

    @context.depict
    def picture() -> Picture:
        from prodsys.pictures.comparisons import ComparisonPicture

        return ComparisonPicture(trials, start.program)

    try:
        for name, request in requests.items():
            trials.append(trial(start, name, request, lambda: watched(seconds, options.memory_limit, context.line)))
    except KeyboardInterrupt:
        return _finished(comparison_report(trials)._replace(exit_code=INTERRUPTED), start)
    return _finished(comparison_report(trials), start)


HANDLERS = {"plan": plan, "validate": validate, "repair": repair, "audit": audit, "compare": compare}
