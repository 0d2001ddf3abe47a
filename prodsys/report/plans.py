"""Reports of planning and validation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import Value, text_of
from prodsys.report.report import ANSWER, GAVE_UP, NONE_EXISTS, JsonObject, Report
from prodsys.text import counted

if TYPE_CHECKING:
    from prodsys.planning.plans.partial_order_plan import PartialOrder
    from prodsys.planning.plans.validation import Validation
    from prodsys.planning.repair.repair import RepairResult
    from prodsys.planning.results import PlanResult
    from prodsys.planning.schedules.critical_path import CriticalPath
    from prodsys.steps import Step


def steps_data(steps: Iterable[Step]) -> list[list[Value]]:
    return [[step.name, *step.arguments] for step in steps]


def schedule_data(result: PlanResult | RepairResult) -> JsonObject:
    if result.schedule is None:
        return {}
    return {"makespan": result.makespan, "schedule": [list(times) for times in result.schedule]}


def plan_data(result: PlanResult) -> JsonObject:
    data: JsonObject = {
        "status": result.status,
        "plan": None if result.plan is None else steps_data(result.plan),
        "cost": result.cost,
        "objective": result.objective,
        "optimal": result.optimal,
        "stats": result.stats,
    }
    data |= schedule_data(result)
    if result.decomposition is not None:
        from prodsys.report.decompositions import decomposition_data

        data["decomposition"] = decomposition_data(result.decomposition)
    if result.plan is not None:
        data |= {"reason": result.reason} if result.reason and result.makespan is not None else {}
        return data | order_data(result.order) if result.order else data
    data["reason"] = result.reason
    if result.status != "gave_up" or result.blockers:
        data["blockers"] = [
            {"condition": condition, "needed_by": needed_by, "file": position.file, "line": position.line}
            for condition, needed_by, position in result.blockers
        ]
    return data


def plan_report(program: Program, result: PlanResult, critical: CriticalPath | None = None) -> Report:
    data = plan_data(result)
    if result.plan is None:
        return Report(GAVE_UP if result.status == "gave_up" else NONE_EXISTS, data, plan_ending(result))
    printer, lines = Printer(program), []
    if result.schedule is not None:
        from prodsys.report.schedules import critical_path_comments, critical_path_data, schedule_lines

        comments = critical_path_comments(critical, result.schedule) if critical else ()
        lines = schedule_lines(program, result.plan, result.schedule, comments)
        data |= critical_path_data(critical) if critical else {}
    elif result.order:
        lines = _staged(printer, result.order)
    elif result.decomposition is None:
        width = len(str(len(result.plan)))
        lines = [f"{number:{width}}. {printer.fact(*step)}" for number, step in enumerate(result.plan, 1)]
    if result.decomposition is not None:
        from prodsys.report.decompositions import decomposition_lines

        lines[:0] = decomposition_lines(printer, result.decomposition, is_plan=result.schedule is None)
    return Report(ANSWER, data, "\n".join([*lines, plan_ending(result)]))


def plan_ending(result: PlanResult | RepairResult, remark: str = "") -> str:
    if result.plan is None:
        return f"{'No plan' if result.status == 'unsolvable' else 'Gave up'}: {result.reason}."
    remark = remark or _proved(result)
    return f"Plan of {counted(len(result.plan), 'step')}, {worth(result, len(result.plan))} ({remark})."


def _proved(result: PlanResult | RepairResult) -> str:
    if result.optimal:
        return "optimal" if None in (result.makespan, result.objective) else "only the objective is proved optimal"
    return "not proved optimal" + f": {result.reason}" * bool(result.reason)


def worth(result: PlanResult | RepairResult | Validation, steps: int) -> str:
    """Beside a makespan, a cost that only counts the steps is left out."""
    figures: dict[str, Value] = {"makespan": None, "cost": result.cost, "objective": result.objective}
    if result.makespan is not None:
        from prodsys.planning.schedules.schedules import brief_text

        figures["makespan"] = brief_text(result.makespan)
        if result.cost == steps:
            del figures["cost"]
    return ", ".join(f"{name} {text_of(value)}" for name, value in figures.items() if value is not None)


def stats_text(stats: JsonObject) -> str:
    total = stats["seconds"]
    phases = stats["phases"] | {"other": max(total - sum(stats["phases"].values()), 0), "in all": total}
    lines = [f"{name:24}{seconds:9.3f} s {seconds / (total or 1):5.0%}" for name, seconds in phases.items()]
    for name, value in stats.items():
        if name not in ("seconds", "phases", "progress"):
            lines.append(f"{name.replace('_', ' '):24}{value if isinstance(value, str) else format(value, '9,')}")
    return "\n".join(lines)


def _staged(printer: Printer, order: PartialOrder) -> list[str]:
    """Still a plan that `validate` reads: the stages are comments."""
    origin = "Relaxed from a sequential plan" if order.relaxed else "Partial order"
    lines = [f"# {origin}: the steps of a stage can run in parallel."]
    for number, stage in enumerate(order.stages, 1):
        lines.append(f"# stage {number}")
        lines += (f"{index + 1:{len(str(len(order.steps)))}}. {printer.fact(*order.steps[index])}" for index in stage)
    return lines


def order_data(order: PartialOrder) -> JsonObject:
    return {"orderings": order.orderings, "links": order.links, "stages": order.stages, "relaxed": order.relaxed}


def validation_data(verdict: Validation) -> JsonObject:
    timing = {"makespan": verdict.makespan, "time": verdict.time, "note": verdict.note or None}
    timing = {name: value for name, value in timing.items() if value is not None}
    if verdict.status == "valid":
        return {"status": verdict.status, "cost": verdict.cost, "objective": verdict.objective, **timing}
    return {"status": verdict.status, "step": verdict.step, "reason": verdict.reason, **timing}


def validation_report(program: Program, verdict: Validation, length: int, order: PartialOrder | None) -> Report:
    data = validation_data(verdict) | {"stats": {"steps": length}}
    if verdict.status == "valid":
        text = f"Valid: {counted(length, 'step')}, {worth(verdict, length)}."
        if order:
            text = "\n".join([*_staged(Printer(program), order), text])
            data |= order_data(order)
        return Report(ANSWER, data, text)
    text = f"Invalid: {verdict.reason}{'' if verdict.reason.endswith('?') else '.'}"
    if verdict.position:
        text += f"\n{verdict.position}:\n{verdict.position.excerpt()}"
    return Report(NONE_EXISTS, data, text)
