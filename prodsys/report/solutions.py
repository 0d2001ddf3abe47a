"""Reports of constraint solving."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prodsys.constraints.results import Solution, SolveResult
from prodsys.database.rows import plain_row
from prodsys.language.values import Row, Value, text_of, written
from prodsys.report.report import ANSWER, GAVE_UP, NONE_EXISTS, JsonObject, Report
from prodsys.text import counted, table

_CONFLICTING_SHOWN = 30
_EXIT_CODES = {"solved": ANSWER, "unsolvable": NONE_EXISTS, "gave_up": GAVE_UP}


def solution_text(solution: Solution) -> str:
    """A variable with one index is a list, and one with two a grid; further indexes make several grids."""
    return "\n".join(line for name in solution.labels for line in _variable_lines(name, rows_of(solution, name)))


def rows_of(solution: Solution, name: str) -> list[Row]:
    """In the language's values, where `true` and 1 are different indexes."""
    return list(map(plain_row, solution.rows(name)))


def _variable_lines(name: str, rows: Sequence[Row]) -> Iterator[str]:
    if not rows:
        return
    if len(rows[0]) == 1:
        yield f"{name} = {written(rows[0][0])}"
    elif len(rows[0]) == 2 and [index for index, _ in rows] == list(range(1, len(rows) + 1)):
        yield f"{name} = [{', '.join(written(value) for _, value in rows)}]"
    elif len(rows[0]) == 2:
        yield f"{name}:"
        yield from table([[written(index), written(value)] for index, value in rows], indent="  ")
    else:
        grids: dict[Row, dict[Value, dict[Value, Value]]] = {}
        for *page, down, across, value in rows:
            grids.setdefault(tuple(page), {}).setdefault(down, {})[across] = value
        for page_index, grid in grids.items():
            yield f"{name}[{', '.join(map(written, page_index))}, ...]:" if page_index else f"{name}:"
            header = ["", *map(written, next(iter(grid.values())))]
            body = [[f"{written(down)} |", *map(written, cells.values())] for down, cells in grid.items()]
            yield from table([header, *body], right_from=0, indent="  ")


def solve_data(result: SolveResult) -> JsonObject:
    data = result._asdict()
    data["conflict"] = [
        {"constraint": text, "bindings": bindings, "file": at.file, "line": at.line}
        for text, bindings, at in result.conflict
    ]
    return data


def solve_report(result: SolveResult, mode: str, as_json: bool) -> Report:
    """The text leaves out listed solutions, which are shown as they are found."""
    parts = [solution_text(solution) for solution in (() if as_json or mode == "list" else result.solutions)]
    return Report(_EXIT_CODES[result.status], solve_data(result), "\n".join([*parts, solve_ending(result, mode)]))


def solve_ending(result: SolveResult, mode: str) -> str:
    if result.status == "unsolvable":
        return _conflict_text(result)
    if result.status == "gave_up":
        after = f" after {result.count:,} found" if result.count else ""
        return f"Gave up{after}: {result.reason}."
    if mode != "one":
        return f"{counted(result.count, 'solution')}{'' if result.complete else ', and there may be more'}."
    if result.objective is None:
        return "Solved."
    quality = "optimal" if result.optimal else f"not proved optimal: {result.reason}"
    return f"Objective {text_of(result.objective)} ({quality})."


def _conflict_text(result: SolveResult) -> str:
    conflict = result.conflict
    if not conflict or (len(conflict) > _CONFLICTING_SHOWN and not result.minimal):
        return f"No solution: {result.reason}."
    lines = [
        "No solution: this constraint cannot hold"
        if len(conflict) == 1
        else "No solution: these constraints cannot all hold"
    ]
    lines[0] += ":" if result.minimal else " (some of them may not be needed for that):"
    for text, bindings, at in conflict[:_CONFLICTING_SHOWN]:
        given = ", ".join(f"?{name} = {written(value)}" for name, value in bindings.items())
        lines.append(f"  {text}  ({at.file}:{at.line}{f', with {given}' if given else ''})")
    if len(conflict) > _CONFLICTING_SHOWN:
        lines.append(f"  and {len(conflict) - _CONFLICTING_SHOWN:,} more")
    return "\n".join(lines)
