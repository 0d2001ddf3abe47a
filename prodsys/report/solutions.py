"""Reports of constraint solving."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prodsys.constraints.objective_bound import bound_text
from prodsys.constraints.results import Solution, SolveResult
from prodsys.database.rows import plain_row
from prodsys.language.values import Row, Value, text_of, written
from prodsys.report.report import ANSWER, GAVE_UP, NONE_EXISTS, JsonObject, Report, finite
from prodsys.text import counted, table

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
    if result.conflict:
        from prodsys.report.conflicts import case_data, domain_data

        data["conflict"], data["domains"] = (
            list(map(case_data, result.conflict)),
            list(map(domain_data, result.domains)),
        )
    best = result.solutions[0] if result.solutions else None
    data["sense"] = best.sense if best else None
    data["terms"] = [{"term": text, "value": finite(value)} for text, value in (best.terms if best else ())]
    return data


def solve_report(result: SolveResult, mode: str, as_json: bool) -> Report:
    """The text leaves out listed solutions, which are shown as they are found."""
    parts = [solution_text(solution) for solution in (() if as_json or mode == "list" else result.solutions)]
    parts += (line for solution in result.solutions[:1] for line in _term_lines(solution))
    if result.bound is not None and not result.optimal:
        parts.append(f"Proved {bound_text(result.objective, result.bound)}.")
    parts.append(solve_ending(result, mode))
    if result.hint:
        parts.append(result.hint)
    if result.conflict and not as_json:
        from prodsys.report.conflicts import conflict_lines

        parts += conflict_lines(result.conflict, result.domains)
    return Report(_EXIT_CODES[result.status], solve_data(result), "\n".join(parts))


def better_solution_text(result: SolveResult) -> str:
    known = "" if result.bound is None else f", {bound_text(result.objective, result.bound)}"
    return f"{result.stats['seconds']:.2f} s: objective {text_of(result.objective)}{known}"


def _term_lines(solution: Solution) -> list[str]:
    """A single term is the objective itself, which the last line gives."""
    if len(solution.terms) < 2:
        return []
    width = max(len(text_of(value)) for _, value in solution.terms)
    return [f"{solution.sense}:", *(f"  {text_of(value):>{width}}  {text}" for text, value in solution.terms)]


def solve_ending(result: SolveResult, mode: str) -> str:
    if result.status == "unsolvable":
        return _unsolvable(result)
    if result.status == "gave_up":
        after = f" after {result.count:,} found" if result.count else ""
        return f"Gave up{after}: {result.reason}."
    if mode != "one":
        return f"{counted(result.count, 'solution')}{'' if result.complete else ', and there may be more'}."
    if result.objective is None:
        return "Solved."
    quality = "optimal" if result.optimal else f"not proved optimal: {result.reason}"
    return f"Objective {text_of(result.objective)} ({quality})."


def _unsolvable(result: SolveResult) -> str:
    if not result.conflict:
        return f"No solution: {result.reason}."
    from prodsys.report.conflicts import conflict_heading

    return conflict_heading(result.conflict, result.minimal)
