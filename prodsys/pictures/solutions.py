"""Pictures of a constraint model's solutions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from prodsys.constraints.results import Solution, SolveResult
from prodsys.database.rows import plain_row
from prodsys.language.values import Row, Value, text_of, written
from prodsys.matching.runtime import sort_key
from prodsys.pictures.markup import Content, Html, clipped, joined, left_out, table, tag, within
from prodsys.pictures.page import Picture, Section, printed
from prodsys.pictures.stepper import Frame, stepper
from prodsys.report.solutions import rows_of, solve_ending

if TYPE_CHECKING:
    from networkx import DiGraph

MOST_SOLUTIONS = 100
MOST_LINES = 60  # rows of a grid, and columns
_COLOURS = 12  # as in views.css
_NAMED_COLOURS = {"blue": "c0", "orange": "c1", "green": "c2", "purple": "c4", "yellow": "c5", "red": "c8"}
_MOST_LISTED = 600
_LIST_WIDTH = 20
_LARGEST_BOARD = 32
_MOST_CHARACTERS = 600_000
_MOST_CONFLICTING = 200


class SolvePicture(Picture):
    def __init__(self, result: SolveResult, mode: str = "", output: Sequence[str] = ()) -> None:
        is_listing = result.objective is None and (result.complete or result.count > 1)
        ending = solve_ending(result, mode or ("list" if is_listing else "one"))
        super().__init__(result.status, ending.partition("\n")[0], result.stats)
        self._result, self._output = result, output
        self._solutions = result.solutions
        self._total = len(result.solutions)

    def still_sections(self) -> Iterator[Section]:
        return self._sections(is_still=True)

    def sections(self) -> Iterator[Section]:
        return self._sections(is_still=False)

    def _sections(self, is_still: bool) -> Iterator[Section]:
        solutions, conflict = self._solutions, self._result.conflict
        if self._total > 1 and not is_still:
            first = enumerate(solutions[:MOST_SOLUTIONS], 1)
            frames = (Frame(str(number), f"solution {number}", grids(each)) for number, each in first)
            yield Section("Solutions", stepper(frames, self._total, "solutions"))
        elif solutions:
            yield Section("Solution", [grids(solutions[0]), left_out(1, self._total, "solutions")])
        if conflict:
            rows = [
                [tag("code", clipped(text, 400)), clipped(_given(bindings)), f"{at.file}:{at.line}"]
                for text, bindings, at in conflict[:_MOST_CONFLICTING]
            ]
            listed = table(["constraint", "with", "at"], rows)
            yield Section("Conflict", [listed, left_out(len(rows), len(conflict), "constraints")])
        yield from printed(self._output)

    def draw(self, graph: DiGraph) -> None:
        graph.graph["rankdir"] = "LR"
        for number, (text, bindings, _) in enumerate(self._result.conflict):
            graph.add_node("conflict", label="cannot all hold", kind="failure")
            graph.add_node(number, label=f"{text}\n{_given(bindings)}".strip(), kind="step")
            graph.add_edge(number, "conflict", label="", kind="premise")
        for label, value in self._solutions[0].items() if self._solutions else ():
            target = f"= {written(value)}"
            graph.add_node(label, label=label, kind="variable", value=value)
            graph.add_node(target, label=written(value), kind="value", value=value)
            graph.add_edge(label, target, label="", kind="link")


def solution_picture(solution: Solution) -> Picture:
    picture = SolvePicture(SolveResult("solved", [solution], 1, False, None, False, "", (), False, {}))
    picture.verdict = "A solution" + ("." if solution.objective is None else f", with objective {solution.objective}.")
    return picture


def _given(bindings: Mapping[str, Value]) -> str:
    return ", ".join(f"?{name} = {written(value)}" for name, value in bindings.items())


def grids(solution: Solution) -> Content:
    """Variables with no index share a list, one index makes a list or a board, and further ones make grids."""
    variables = {name: rows for name in solution.labels if (rows := rows_of(solution, name))}
    single = [(name, rows[0][0]) for name, rows in variables.items() if len(rows[0]) == 1]
    pages: dict[str, list[Row]] = {"": single} if single else {}
    for name, rows in variables.items():
        for row in rows if len(rows[0]) > 1 else ():
            caption = f"{name}[{', '.join(map(written, row[:-3]))}, …]" if row[:-3] else name
            pages.setdefault(caption, []).append(row[-3:])
    values = {written(value): value for value in plain_row(tuple(solution.values()))}
    ordered = sorted(values, key=lambda text: sort_key(values[text]))
    colours = {text: f"c{number}" for number, text in enumerate(ordered)} if len(values) <= _COLOURS else {}
    if values.keys() <= _NAMED_COLOURS.keys():  # or red might be shown in green
        colours = _NAMED_COLOURS
    figures = (
        tag("figure", tag("figcaption", clipped(caption)), (_grid if len(rows[0]) == 3 else _list)(rows, colours))
        for caption, rows in pages.items()
    )
    shown = list(within(_MOST_CHARACTERS, figures))
    return tag("div.grids", shown), left_out(len(shown), len(pages), "grids")


def _cell(value: Value, colours: Mapping[str, str]) -> Html:
    return tag(f"td.{colours.get(written(value), '')}", clipped(text_of(value), 40))


def _heading(value: Value) -> Html:
    return tag("th", clipped(text_of(value), 40))


def _table(columns: Sequence[Value], rows: Mapping[Value, Content], kind: str = "") -> Html:
    body = (tag("tr", _heading(index), cells) for index, cells in rows.items())
    head = tag("thead", tag("tr", tag("th"), map(_heading, columns)))
    return tag("div.scroll", tag(f"table.grid.{kind}", head, tag("tbody", body)))


def _grid(rows: Sequence[Row], colours: Mapping[str, str]) -> Content:
    cells: dict[Value, dict[Value, Value]] = {}
    for down, across, value in rows:
        cells.setdefault(down, {})[across] = value
    every = list(dict.fromkeys(across for _, across, _ in rows))
    columns = every[:MOST_LINES]
    shown = {
        down: [_cell(line[across], colours) if across in line else tag("td") for across in columns]
        for down, line in islice(cells.items(), MOST_LINES)
    }
    return _table(columns, shown), left_out(MOST_LINES, len(cells), "rows"), left_out(MOST_LINES, len(every), "columns")


def _list(rows: Sequence[Row], colours: Mapping[str, str]) -> Content:
    """Values that are themselves indexes, as with queens, a tour or a matching, are marks on a board."""
    indexes = [index for index, _ in rows]
    if 2 < len(rows) <= _LARGEST_BOARD and len({v for _, v in rows}) > 2 and all(v in indexes for _, v in rows):
        marks = {
            index: [tag("td.taken", "●") if value == column else tag("td") for column in indexes]
            for index, value in rows
        }
        return _table(indexes, marks, "board")
    parts = [rows[first : first + _LIST_WIDTH] for first in range(0, min(len(rows), _MOST_LISTED), _LIST_WIDTH)]
    lines = (
        joined([tag("tr", (_heading(index) for index, _ in part)), tag("tr", (_cell(v, colours) for _, v in part))])
        for part in parts
    )
    return tag("div.scroll", tag("table.grid.list", lines)), left_out(_MOST_LISTED, len(rows), "variables")
