"""Reads CSV and TSV as spreadsheets save them.

The `csv` module would not do: it gives no offsets, and its limit on a cell's size is global state.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter

from prodsys.datafiles.columns import folded, is_index, match_fields, warn_of_default
from prodsys.datafiles.sheet import BOM, Cell, Faults, Sheet, shown
from prodsys.language.program import Relation
from prodsys.text import counted

_SEPARATORS = ",\t;|"
_SEP_LINE = re.compile(r'\ufeff*+"?sep=([^\w"\n])"?[,;\t ]*\n', re.IGNORECASE)
_JOIN = re.compile(r'\n"?\ufeff')
_ROWS_SEARCHED = 30
_QUOTING = 'put the whole cell in double quotes, and write each quote inside it twice: "a ""b"" c"'

Cells = tuple[str, ...]


class _Splitter:
    def __init__(self, text: str, separator: str) -> None:
        self.separator = separator
        self._text = text
        mark = re.escape(separator)
        pad = rf"[^\S\n{mark}]*+"
        cell = rf'{pad}(?:"([^"]*+(?:""[^"]*+)*+)"{pad}|(?!")([^{mark}\n]*+))'
        uncaptured = rf'{pad}(?:"[^"]*+(?:""[^"]*+)*+"{pad}|(?!")[^{mark}\n]*+)'
        self._row = re.compile(rf"{uncaptured}(?:{mark}{uncaptured})*+(?=\n|\Z)")
        self._cell = re.compile(rf"{cell}(?:{mark}|\n|\Z)")

    def rows(self, start: int) -> Iterator[tuple[int, Cells]]:
        """Each row that is not blank, with its offset. A row whose quotes are wrong has no cells."""
        text, separator = self._text, self.separator
        find, match_row, find_cells = text.find, self._row.match, self._cell.findall
        size, strip = len(text), str.strip
        while start < size:
            if text[start] == BOM:
                start += 1
                continue
            end = find("\n", start)
            if end < 0:
                end = size
            line = text[start:end]
            if '"' not in line:
                cells = tuple(map(strip, line.split(separator)))
            elif row := match_row(text, start):
                end = row.end()
                # With a separator after the last cell too, the one match left over is always the empty end.
                parts = find_cells(row[0] + separator)[:-1]
                cells = tuple([(plain or inner.replace('""', '"')).strip() for inner, plain in parts])
            else:
                cells = ()
            if not cells or any(cells):
                yield start, cells
            start = end + 1

    def locate(self, start: int, column: int) -> int:
        """Where a cell starts. Stops early at the end of the row, or at a cell whose quotes are wrong."""
        for _ in range(column):
            cell = self._cell.match(self._text, start)
            if not cell:
                break
            if not cell[0].endswith(self.separator):
                return cell.end() - cell[0].endswith("\n")
            start = cell.end()
        return start


def read_delimited(relation: Relation, faults: Faults) -> Sheet:
    text = _with_line_ends(faults.source.text)
    splitter, rest, (header_at, header) = _find_header(text, relation, faults)
    width = max(column for column, name in enumerate(header) if name) + 1
    found = match_fields(header, relation, "column", lambda column: splitter.locate(header_at, column), faults)
    faults.check()
    rows = _without_headers(text, list(rest), header[:width], faults)
    offsets, table = _body(splitter, rows, header, width, faults)
    columns: list[Sequence[Cell]] = [
        [None] * len(table) if column is None else list(map(itemgetter(column), table)) for column in found
    ]
    others = [column for column in range(width) if column not in found]
    if None in found and (suspects := [column for column in others if _may_be_a_field(column, header, table)]):
        names = [shown(header[column]) if header[column] else str(column + 1) for column in suspects]
        for field, column in zip(relation.fields, found, strict=True):
            if column is None:
                warn_of_default(field, names, "column", splitter.locate(header_at, suspects[0]), faults)
    return Sheet(
        columns,
        offsets,
        lambda row, field: splitter.locate(offsets[row], found[field] or 0),
        lambda row: {(column, header[column]): table[row][column] for column in others},
        splitter.separator,
    )


def _may_be_a_field(column: int, header: Cells, table: list[Cells]) -> bool:
    if column and not header[column]:
        return any(cells[column] for cells in table)
    return not is_index(header[column])


def _with_line_ends(text: str) -> str:
    """Ends the last line of a file that had no end when another was joined to it. No offset moves."""
    if BOM not in text:
        return text
    first = text.partition("\n")[0].lstrip(BOM)
    return re.sub(rf"(?<=[^\n]){BOM}(?={re.escape(first)}$)", "\n", text, flags=re.MULTILINE) if first else text


def _find_header(
    text: str, relation: Relation, faults: Faults
) -> tuple[_Splitter, Iterator[tuple[int, Cells]], tuple[int, Cells]]:
    """The separator and the row that name the most fields, and the rows after that one."""
    stated = _SEP_LINE.match(text)
    start = stated.end() if stated else 0
    separators = _SEPARATORS if not faults.source.path.lower().endswith(".tsv") else "\t" + _SEPARATORS
    names = {folded(field.name) for field in relation.fields}
    candidates = []
    for separator in stated[1] if stated else dict.fromkeys(separators):
        splitter = _Splitter(text, separator)
        for index, (_, cells) in enumerate(islice(splitter.rows(start), _ROWS_SEARCHED)):
            candidates.append(((len(names.intersection(map(folded, cells))), -index, len(cells)), splitter))
    if not candidates:
        raise faults.fatal("this file has no header", 0, "start it with a row that names the fields")
    (matches, minus_index, _), splitter = max(candidates, key=itemgetter(0))
    rows = splitter.rows(start)
    *above, (header_at, header) = islice(rows, 1 - minus_index)
    if not header:
        raise faults.fatal("the quotes in this row do not pair up", header_at, _QUOTING)
    if not matches:
        wanted = ",".join(field.name for field in relation.fields)
        hint = f"start the file with a header, such as {wanted}; separate cells by commas, semicolons or tabs"
        raise faults.fatal(f"no column is named for a field of {relation.name}", header_at, hint)
    above = [(offset, cells) for offset, cells in above if not text.startswith("#", offset)]
    for offset, cells in above:
        # Sorting a sheet can move its header down among the data, which must not be taken for a title.
        if sum(map(bool, cells)) >= sum(map(bool, header)):
            message = f"this row stands above the header, which is on line {faults.at(header_at).line}"
            raise faults.fatal(message, offset, "move it below the header if it is data, and otherwise remove it")
    if above:
        message = f"skipped {counted(len(above), 'row')} above the header"
        faults.warn(message, above[0][0], "remove a title, or start its line with #")
    return splitter, rows, (header_at, header)


def _without_headers(
    text: str, rows: list[tuple[int, Cells]], header: Cells, faults: Faults
) -> list[tuple[int, Cells]]:
    """Of several files that were joined into one, drops each later header and what stands above it."""
    names, width = list(map(folded, header)), len(header)
    marks = [found.start() + 1 for found in _JOIN.finditer(text)]
    marks += (found.start() for found in re.finditer(BOM, faults.source.text) if text[found.start()] == "\n")
    starts = {bisect_left(rows, mark, key=itemgetter(0)) for mark in marks}
    spellings = {spelling for name in header for spelling in (name, name.lower(), name.upper(), name.title())}
    alike = (index for index, (_, cells) in enumerate(rows) if cells and cells[0] in spellings)
    stated = (index for index, (_, cells) in enumerate(rows) if cells and cells[0][:4].lower() == "sep=")
    starts.update(index for index in stated if _SEP_LINE.match(text, rows[index][0]))
    dropped: set[int] = set()
    titles: list[int] = []

    def is_comment(index: int) -> bool:
        offset = rows[index][0]
        return text[offset] == "#" or bool(_SEP_LINE.match(text, offset))

    for start in sorted(starts):
        for index in range(start, min(start + _ROWS_SEARCHED, len(rows))):
            offset, cells = rows[index]
            if index > start and index in starts:
                break
            given = list(map(folded, cells))
            if given[:width] == names and not any(given[width:]):
                above = [each for each in range(start, index) if each not in dropped]
                titles += (each for each in above if not is_comment(each))
                dropped.update(above, [index])
                break
            if _is_another_header(cells, names):
                message = "this is the header of another file, and it differs from the first"
                raise faults.fatal(message, offset, "give each file a `load` of its own")
            if sum(map(bool, cells)) >= sum(map(bool, header)) and not is_comment(index):
                break
    for index in alike if width > 1 else ():
        offset, cells = rows[index]
        if cells[:width] == header and not any(cells[width:]):
            dropped.add(index)
            while (index := index - 1) >= 0 and len(rows[index][1]) == 1 and text[rows[index][0]] == "#":
                dropped.add(index)
        elif index not in dropped and sorted(map(folded, cells)) == sorted(names):
            hint = "if it starts another file, give that file a `load` of its own"
            faults.warn("this row is read as a record, but has the names in the header", offset, hint)
    if titles:
        message = f"skipped {counted(len(titles), 'row')} above a repeat of the header"
        faults.warn(message, rows[titles[0]][0], "remove a title, or start its line with #")
    return [row for index, row in enumerate(rows) if index not in dropped] if dropped else rows


def _is_another_header(cells: Cells, names: list[str]) -> bool:
    """Whether most of a row's cells, by any separator, are names of the first header's columns."""
    parts = [part for part in map(folded, re.split(f"[{_SEPARATORS}]", ",".join(cells).replace('"', ""))) if part]
    shared = len(set(parts).intersection(names))
    return shared > 0 and (2 * shared > len(parts) or shared == sum(map(bool, names)))


def _body(
    splitter: _Splitter, rows: list[tuple[int, Cells]], header: Cells, width: int, faults: Faults
) -> tuple[list[int], list[Cells]]:
    """The rows' offsets, and their cells: at least `width` each."""
    offsets: list[int] = []
    table: list[Cells] = []
    short, long = [], []
    for offset, cells in rows:
        if len(cells) != width:
            if not cells:
                at = splitter.locate(offset, len(faults.source.text))
                faults.add("this cell's opening quote is not closed at the cell's end", at, _QUOTING)
                continue
            if any(cells[width:]):
                _too_long(splitter, offset, width, faults)
                continue
            if len(cells) > len(header):
                long.append(offset)
            elif len(cells) < width:
                if len(cells) == 1 and cells[0].startswith("#"):
                    faults.add("a comment may stand only above the header", offset, "remove this line")
                    continue
                short.append(offset)
                cells += ("",) * (width - len(cells))
        offsets.append(offset)
        table.append(cells)
    if long and len(set(map(len, table))) > 1:
        # Unless every row has it, an empty cell too many may have been pushed there by an unquoted separator.
        shortest = min(map(len, table))
        extra = set(long)
        for offset, cells in zip(offsets, table, strict=True):
            if offset in extra and len(cells) > shortest:
                _too_long(splitter, offset, width, faults)
    if short:
        message = f"this row has fewer cells than the header, so its last are empty ({counted(len(short), 'such row')})"
        faults.warn(message, short[0], f"write {shown(splitter.separator)} for each empty cell")
    return offsets, table


def _too_long(splitter: _Splitter, offset: int, width: int, faults: Faults) -> None:
    message = f"this row has more cells than the header's {width}"
    hint = f"put double quotes around a cell that holds {shown(splitter.separator)}, or name the column in the header"
    faults.add(message, splitter.locate(offset, width), hint)
