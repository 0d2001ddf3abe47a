"""Reports of plan repair."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.report.plans import plan_ending, schedule_data, steps_data
from prodsys.report.report import ANSWER, GAVE_UP, NONE_EXISTS, JsonObject, Report

if TYPE_CHECKING:
    from prodsys.planning.repair.repair import RepairResult


def repair_data(result: RepairResult) -> JsonObject:
    data: JsonObject = {"status": result.status, "plan": None, "cost": result.cost, "optimal": result.optimal}
    data |= {"objective": result.objective, "stats": result.stats}
    if result.plan is None:
        return data | {"reason": result.reason}
    edits = [{**edit._asdict(), "step": [edit.step.name, *edit.step.arguments]} for edit in result.edits]
    return data | {"plan": steps_data(result.plan), "edits": edits} | schedule_data(result)


def repair_report(program: Program, result: RepairResult) -> Report:
    data = repair_data(result)
    if result.plan is None:
        return Report(GAVE_UP if result.status == "gave_up" else NONE_EXISTS, data, repair_ending(result))
    printer, lines, number = Printer(program), [], 0
    width = len(str(len(result.plan)))
    for action, step, old_number, reason in result.edits:  # as a plan file, with comments
        number += action != "dropped"
        if action == "dropped":
            lines.append(f"# dropped step {old_number}, {printer.fact(*step)}: {reason}")
        elif result.schedule is None:
            lines.append(f"{number:{width}}. {printer.fact(*step)}{'  # added' if action == 'added' else ''}")
    if result.schedule is not None:
        from prodsys.report.schedules import schedule_lines

        notes = (edit.reason if edit.action == "kept" else "added" for edit in result.edits if edit.action != "dropped")
        marks = [note and f"# {note}" for note in notes]
        lines += schedule_lines(program, result.plan, result.schedule, [marks])
    return Report(ANSWER, data, "\n".join([*lines, repair_ending(result)]))


def repair_ending(result: RepairResult) -> str:
    actions = () if result.plan is None else ("kept", "dropped", "added")
    return plan_ending(result, ", ".join(f"{result.stats[action]} {action}" for action in actions))
