"""A solution's variables as lists, boards and grids."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice

from prodsys.constraints.results import Solution
from prodsys.constraints.views.shapes import Shape
from prodsys.language.values import TRUE, Row, Truth, Value, text_of, written
from prodsys.matching.runtime import sort_key
from prodsys.pictures.markup import Content, Html, clipped, joined, left_out, tag, within
from prodsys.report.solutions import rows_of

MOST_LINES = 60  # rows of a grid, and columns
_COLOURS = 12  # as in views.css
NAMED_COLOURS = {"blue": "c0", "orange": "c1", "green": "c2", "purple": "c4", "yellow": "c5", "red": "c8"}
_MOST_LISTED = 600
_LIST_WIDTH = 20
_LEAST_GROUPED = 10
_LARGEST_BOARD = 32
_LONGEST_IN_A_LIST, _LONGEST_CELL = 6, 40  # characters
_MOST_CHARACTERS = 600_000


def grids(solution: Solution, shapes: Mapping[str, Shape]) -> Content:
    """Variables with no index share a list, one index makes a list or a board, and further ones make grids."""
    variables = {name: rows_of(solution, name) for name in shapes}
    shapes, folded = dict(shapes), dict[str, str]()
    for name, rows in variables.items():
        if chosen := _chosen(rows):
            *kept, last = shapes[name].indexes
            folded[name] = (
                f": each {last or 'last index'} for which it is {'true' if type(rows[0][-1]) is Truth else 1}"
            )
            variables[name], shapes[name] = chosen, Shape(tuple(kept), values=last)
    records = _records(variables, shapes)
    single = [(name, rows[0][0]) for name, rows in variables.items() if len(rows[0]) == 1]
    pages: dict[tuple[str, str], list[Row]] = {("", ""): single} if single else {}
    for name, rows in variables.items():
        for row in rows if len(rows[0]) > 1 and not any(name in names for names in records) else ():
            caption = f"{name}[{', '.join(map(written, row[:-3]))}, …]" if row[:-3] else name
            pages.setdefault((name, caption), []).append(row[-3:])
    shared = _colours(row for rows in variables.values() for row in rows)
    colours = {name: shared or _colours(rows, True) for name, rows in variables.items()} | {"": shared}

    def figure(name: str, caption: str, rows: Sequence[Row]) -> Html:
        shape = shapes.get(name, Shape(("",)))
        body = (_grid if len(rows[0]) == 3 else _list)(rows, shape, colours[name])
        caption += folded.get(name, "")
        return tag("figure", tag("figcaption", clipped(caption)), body)

    def record(names: Sequence[str]) -> Html:
        indexes = [index for index, _ in variables[names[0]]]
        cells = {
            index: [_cell(variables[name][at][1], colours[name]) for name in names]
            for at, index in enumerate(indexes[:_MOST_LISTED])
        }
        body = _table((*shapes[names[0]].indexes, ""), names, cells)
        notes = [tag("figcaption", clipped(name + folded[name])) for name in names if name in folded]
        return tag("figure", notes, body, left_out(_MOST_LISTED, len(indexes), "rows"))

    groups = list(filter(None, (_by_value(name, rows, shapes[name]) for name, rows in variables.items())))
    figures = chain(groups, map(record, records), (figure(*key, rows) for key, rows in pages.items()))
    shown = list(within(_MOST_CHARACTERS, figures))
    return tag("div.grids", shown), left_out(len(shown), len(groups) + len(pages) + len(records), "grids")


def _chosen(rows: Sequence[Row]) -> list[Row]:
    """Truths, or 0s and 1s, with the last index in the cells: by three indexes or more, as in `works[person, day,
    shift]`, or by two where each row of a wide grid has one, as in `put[item, bin]`."""
    are_bits = all(type(row[-1]) is int and row[-1] in (0, 1) for row in rows)
    if len(rows[0]) < 3 or not (are_bits or all(type(row[-1]) is Truth for row in rows)):
        return []
    cells: dict[Row, list[Value]] = {}
    for row in rows:
        cells.setdefault(row[:-2], []).extend([row[-2]] * (row[-1] in (TRUE, 1)))
    if len(rows[0]) == 3:
        is_choice = len(rows) > _LIST_WIDTH * len(cells) and all(len(own) == 1 for own in cells.values())
        return [(*index, *own) for index, own in cells.items()] if is_choice else []
    found = [(*index, ", ".join(map(text_of, own))) for index, own in cells.items()]
    return found if all(len(row[-1]) <= _LONGEST_CELL for row in found) else []


def _by_value(name: str, rows: Sequence[Row], shape: Shape) -> Html | None:
    """An assignment the other way round, where it makes groups: what is in each bin."""
    if len(rows[0]) != 2 or shape.values in ("", "bool") or not _LEAST_GROUPED <= len(rows) <= _MOST_LISTED:
        return None
    groups: dict[Value, list[str]] = {}
    for index, value in rows:
        groups.setdefault(value, []).append(clipped(text_of(index)))
    if len(rows) < 2 * len(groups):
        return None
    lines = {value: tag("td.long", ", ".join(groups[value])) for value in sorted(groups, key=sort_key)}
    body = _table((shape.values, ""), [shape.indexes[0] or "index"], lines)
    return tag("figure", tag("figcaption", clipped(f"{name}, by {shape.values}")), body)


def _records(variables: Mapping[str, Sequence[Row]], shapes: Mapping[str, Shape]) -> list[list[str]]:
    """Variables over one set, with a row for each member, where their texts are too long to stand side by side."""
    groups: dict[object, list[str]] = {}
    for name, rows in variables.items():
        if len(rows[0]) == 2 and not (shapes[name].is_board and len(rows) <= _LARGEST_BOARD):
            groups.setdefault((shapes[name].indexes, *(index for index, _ in rows)), []).append(name)
    return [
        names
        for names in groups.values()
        if any(len(text_of(each)) > _LONGEST_IN_A_LIST for name in names for row in variables[name] for each in row)
    ]


def _colours(rows: Iterable[Row], only_names: bool = False) -> Mapping[str, str]:
    values = {written(row[-1]): row[-1] for row in rows if row[-1] != ""}
    if values.keys() <= NAMED_COLOURS.keys():  # or red might be shown in green
        return NAMED_COLOURS
    if len(values) > _COLOURS or (only_names and not all(isinstance(value, str) for value in values.values())):
        return {}
    return {text: f"c{number}" for number, text in enumerate(sorted(values, key=lambda text: sort_key(values[text])))}


def _cell(value: Value, colours: Mapping[str, str]) -> Html:
    return tag(f"td.{colours.get(written(value), '')}.{_length(value)}", clipped(text_of(value)))


def _heading(value: Value, scope: str = "col") -> Html:
    return tag(f"th.{_length(value)}", clipped(text_of(value)), scope=scope)


def _length(value: Value) -> str:
    """A long one may wrap."""
    return "long" if len(text_of(value)) > _LONGEST_CELL else ""


def _table(nouns: Sequence[str], columns: Sequence[Value], rows: Mapping[Value, Content], kind: str = "") -> Html:
    down, across = map(clipped, nouns)
    above = tag("tr", tag("th"), tag("th.noun.across", across, colspan=len(columns))) if across else None
    head = tag("thead", above, tag("tr", tag("th.noun", down), map(_heading, columns)))
    body = (tag("tr", _heading(index, "row"), cells) for index, cells in rows.items())
    return tag("div.scroll", tag(f"table.grid.{kind}", head, tag("tbody", body)))


def _grid(rows: Sequence[Row], shape: Shape, colours: Mapping[str, str]) -> Content:
    cells: dict[Value, dict[Value, Value]] = {}
    for down, across, value in rows:
        cells.setdefault(down, {})[across] = value
    every = list(dict.fromkeys(across for _, across, _ in rows))
    columns = every[:MOST_LINES]
    shown = {
        down: [_cell(line[across], colours) if across in line else tag("td") for across in columns]
        for down, line in islice(cells.items(), MOST_LINES)
    }
    whole = _table(shape.indexes[-2:], columns, shown, "wide" if len(columns) > _LIST_WIDTH else "")
    return whole, left_out(MOST_LINES, len(cells), "rows"), left_out(MOST_LINES, len(every), "columns")


def _list(rows: Sequence[Row], shape: Shape, colours: Mapping[str, str]) -> Content:
    indexes = [index for index, _ in rows]
    if shape.is_board and 2 < len(rows) <= _LARGEST_BOARD:
        marks = {
            index: [tag("td.taken", "●") if value == column else tag("td") for column in indexes]
            for index, value in rows
        }
        return _table((*shape.indexes, ""), indexes, marks, "board")
    noun, gap = (tag("th.noun", clipped(shape.indexes[0])), tag("th")) if shape.indexes[0] else (None, None)
    parts = [rows[first : first + _LIST_WIDTH] for first in range(0, min(len(rows), _MOST_LISTED), _LIST_WIDTH)]
    lines = (
        joined([tag("tr", noun, (_heading(i) for i, _ in part)), tag("tr", gap, (_cell(v, colours) for _, v in part))])
        for part in parts
    )
    return tag("div.scroll", tag("table.grid.list", lines)), left_out(_MOST_LISTED, len(rows), "variables")
