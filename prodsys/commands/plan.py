"""The commands that plan: `plan`, `validate`, `repair`, `audit` and `compare`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from prodsys import kernels
from prodsys.commands.answers import asker
from prodsys.commands.programs import with_warnings
from prodsys.commands.report_options import depict, pictured, pictured_program
from prodsys.commands.watchdog import ProgressLine, watched
from prodsys.errors import Diagnostic, InputError
from prodsys.instance import Instance
from prodsys.language.program import Program
from prodsys.language.values import text_of
from prodsys.limits import Budget
from prodsys.planning.instance import planning_instance
from prodsys.planning.options import METHODS, Event, Request
from prodsys.report.plans import plan_report, stats_text, validation_report
from prodsys.report.report import BAD_INPUT, INTERRUPTED, Report, diagnostics_data
from prodsys.search.options import SearchSettings, require_method, settings_of
from prodsys.steps import Step

_SLOW_SECONDS = 1.0


def _start(options: Namespace, budget: Budget, line: ProgressLine) -> Instance:
    return planning_instance(pictured_program(options, budget), None, budget, ask=asker(options.answers, line))


def _settings(options: Namespace) -> dict[str, float]:
    given = {name: value for name in SearchSettings._fields if (value := getattr(options, name, None)) is not None}
    return given | ({"steepest": False} if options.climb == "simple" else {})


def _finished(report: Report, start: Instance, notes: Sequence[Diagnostic | str] = ()) -> Report:
    messages = [*start.output, *report.messages, *notes]
    if start.budget.elapsed > _SLOW_SECONDS and not kernels.compiled():
        messages.append("prodsys: note: the planner is uncompiled, and slow; install a C compiler, then prodsys again")
    return with_warnings(report._replace(messages=tuple(messages)), start.program)


def _saved(report: Report, path: str | None, program: Program, steps: Sequence[Step] | None, cost: Any) -> Report:
    if not path or steps is None:
        return report
    from prodsys.planning.plans.plan_files import write_plan

    try:
        write_plan(path, program, steps, cost)
    except InputError as error:  # the plan is still printed: it may have taken long to find
        data = {**report.data, "status": "error", "errors": diagnostics_data(error.diagnostics, "error")}
        return report._replace(exit_code=BAD_INPUT, data=data, messages=error.diagnostics)
    return report


@pictured
def plan(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.planning.planner import Planner
    from prodsys.planning.results import PlanResult

    events: list[dict[str, Any]] = []

    def trace(event: Event) -> None:
        from prodsys.report.methods import event_data, event_text

        if options.json:
            events.append(event_data(event))
        else:
            line.erase()
            print(event_text(event))

    def announce(result: PlanResult) -> None:
        from prodsys.planning.plans.plan_files import write_plan

        assert result.plan is not None and result.cost is not None
        line.erase()
        print(f"{result.stats['seconds']:.2f} s: a plan of cost {text_of(result.cost)}", file=sys.stderr, flush=True)
        if options.plan_file:
            with suppress(InputError):  # the last write reports it, along with the plan
                write_plan(options.plan_file, start.program, result.plan, result.cost)

    require_method(options.method, METHODS)
    request = Request(
        options.method,
        tuple(options.heuristic),
        options.optimal,
        options.lifted,
        options.relax,
        settings_of(_settings(options), [options.method]),
        trace if options.trace else None,
        options.anytime,
        options.jobs,
        announce if options.anytime else None,
    )
    interrupted = False
    with watched(options.time_limit, options.memory_limit, line) as budget:
        start = _start(options, budget, line)
        options.keep = planner = Planner(start, request)  # freeing millions of objects would only delay the answer
        try:
            result = planner.run()
        except KeyboardInterrupt:
            interrupted, result = True, planner.result(f"interrupted while {budget.activity()}")
    depict(options, "plans.PlanPicture", result, start)
    report = _saved(plan_report(start.program, result), options.plan_file, start.program, result.plan, result.cost)
    if options.trace:
        report.data["trace"] = events
    asked, used = ",".join(request.heuristics), result.stats.get("heuristic")
    notes = (
        [f"prodsys: note: {asked} needs a ground task, so {used} was used"]
        if asked and used not in (asked, None)
        else []
    )
    if options.stats:
        notes.append(stats_text(result.stats))
    return _finished(report._replace(exit_code=INTERRUPTED if interrupted else report.exit_code), start, notes)


@pictured
def validate(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.planning.plans.plan_files import read_plan
    from prodsys.planning.plans.validation import replay

    with watched(options.time_limit, options.memory_limit, line) as budget:
        start = _start(options, budget, line)
        steps = read_plan(options.plan, start.program)
        verdict, order = replay(start, steps), None
        if options.relax and verdict.status == "valid":
            from prodsys.planning.plans.deordering import relaxed

            order = relaxed(start, steps)
    depict(options, "plans.validation_picture", verdict, steps, start)
    return _finished(validation_report(start.program, verdict, len(steps), order), start)


@pictured
def repair(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.planning.plans.plan_files import read_plan
    from prodsys.planning.repair.repair import repaired
    from prodsys.report.methods import repair_report

    with watched(options.time_limit, options.memory_limit, line) as budget:
        start = _start(options, budget, line)
        result = repaired(start, read_plan(options.plan, start.program))
    depict(options, "plans.RepairPicture", result, start)
    report = repair_report(start.program, result)
    return _finished(_saved(report, options.plan_file, start.program, result.plan, result.cost), start)


@pictured
def audit(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.planning.comparison import audited
    from prodsys.report.methods import audit_report
    from prodsys.search.heuristic_audit import INTERRUPTION

    with watched(options.time_limit, options.memory_limit, line) as budget:
        start = _start(options, budget, line)
        if not options.heuristic and not start.program.heuristic:
            raise InputError("the program has no heuristic of its own to audit", hint="name one with --heuristic")
        heuristic = options.heuristic or "file"
        result = audited(start, heuristic, options.against, options.limit, catch_interrupt=True)
    depict(options, "comparisons.AuditPicture", result, heuristic, options.against)
    report = audit_report(result, heuristic, options.against)
    return _finished(report._replace(exit_code=INTERRUPTED) if result.reason == INTERRUPTION else report, start)


@pictured
def compare(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.planning.comparison import SECONDS_FOR_A_METHOD, Trial, requests_for, trial
    from prodsys.report.methods import comparison_report

    with watched(options.time_limit, options.memory_limit, line) as budget:
        start = _start(options, budget, line)
    seconds = SECONDS_FOR_A_METHOD if options.time_limit is None else options.time_limit
    requests = requests_for(options.method, tuple(options.heuristic), _settings(options), start.program)
    trials: list[Trial] = []
    depict(options, "comparisons.ComparisonPicture", trials, start.program)
    try:
        for name, request in requests.items():
            with watched(seconds, options.memory_limit, line) as budget:
                trials.append(trial(start._replace(budget=budget), name, request))
    except KeyboardInterrupt:
        return _finished(comparison_report(trials)._replace(exit_code=INTERRUPTED), start)
    return _finished(comparison_report(trials), start)
