"""Reads CSV and TSV as spreadsheets save them."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left
from collections.abc import Collection
from itertools import compress, islice
from operator import itemgetter

from prodsys.datafiles.columns import folded, is_index, match_fields, warn_of_default
from prodsys.datafiles.sheet import BOM, NUL, ROWS_IN_PART, Cell, Faults, Packed, Part, Sheet, shown
from prodsys.datafiles.splitting import Cells, Splitter
from prodsys.language.program import Relation
from prodsys.text import counted

_SEPARATORS = ",\t;|"
_SEP_LINE = re.compile(r'\ufeff*+"?sep=([^\w"\n])"?[,;\t ]*\n', re.IGNORECASE)
_JOIN = re.compile(r'\n"?\ufeff')
ROWS_SEARCHED = 30
_CELLS_IN_CHUNK = 1 << 17
_QUOTING = 'put the whole cell in double quotes, and write each quote inside it twice: "a ""b"" c"'


class _Table:
    """The rows below the header. It keeps the cells of some columns, and notes the rows that need a closer look."""

    def __init__(self, splitter: Splitter, start: int, header: Cells, kept: Collection[int]) -> None:
        self._splitter = splitter
        self.offsets = array("I")
        self.sizes = array("I")  # how many cells each row has
        self.columns: dict[int, list[Packed]] = {column: [] for column in kept}
        self._lengths: list[int] = []  # of the columns' parts
        self.like_header: list[int] = []  # the rows that start with a name of the header
        self.like_sep_line: list[int] = []
        self.malformed: list[int] = []  # with wrong quotes or too many cells, or a comment
        width = len(header)
        spellings = {spelling for name in header for spelling in (name, name.lower(), name.upper(), name.title())}
        most = min(ROWS_IN_PART, _CELLS_IN_CHUNK // width + 1)
        while (chunk := splitter.chunk(start, width, most)).offsets:
            start, offsets, sizes, columns = chunk.end, chunk.offsets, chunk.sizes, chunk.columns
            first, rows = columns[0], range(len(self.offsets), len(self.offsets) + len(offsets))
            if not spellings.isdisjoint(first):
                self.like_header += compress(rows, map(spellings.__contains__, first))
            if "=" in "".join(first):
                self.like_sep_line += compress(rows, (cell[:4].lower() == "sep=" for cell in first))
            malformed = {rows[row] for row in chunk.overfull}
            if min(sizes) < min(width, 2):
                pairs = zip(sizes, first, strict=True)
                malformed.update(
                    compress(rows, (not size or (size == 1 < width and cell[:1] == "#") for size, cell in pairs))
                )
            self.malformed += sorted(malformed)
            self.offsets.extend(array("I", offsets))
            self.sizes.extend(array("I", sizes))
            self._lengths.append(len(offsets))
            for column, parts in self.columns.items():
                parts.append(Packed(NUL.join(columns[column])))

    def __len__(self) -> int:
        return len(self.offsets)

    def __getitem__(self, row: int) -> tuple[int, Cells]:
        """A row's offset, and its cells, which are split again."""
        offset = self.offsets[row]
        return offset, self._splitter.row(offset)[0]

    def drop(self, rows: Collection[int]) -> None:
        """The notes on rows are out of date after this."""
        if not rows:
            return
        is_kept = bytearray([True]) * len(self)
        for row in rows:
            is_kept[row] = False
        self.offsets = array("I", compress(self.offsets, is_kept))
        self.sizes = array("I", compress(self.sizes, is_kept))
        start = 0
        for number, length in enumerate(self._lengths):
            chosen = is_kept[start : start + length]
            start += length
            if False in chosen:
                self._lengths[number] = sum(chosen)
                for parts in self.columns.values():
                    parts[number] = Packed(NUL.join(compress(parts[number].text.split(NUL), chosen)))

    def column(self, column: int | None) -> list[Part]:
        """Hands a column over. That of None is empty in every row."""
        if column is None:
            return [Packed(NUL * (length - 1)) for length in self._lengths if length]
        return list(compress(self.columns.pop(column), self._lengths))


def read_delimited(relation: Relation, faults: Faults) -> Sheet:
    text = _with_line_ends(faults.source.text)
    splitter, header_at, header = find_header(text, relation, faults)
    width = max(column for column, name in enumerate(header) if name) + 1
    found = match_fields(header, relation, "column", lambda column: splitter.locate(header_at, column), faults)
    faults.check()
    others = [column for column in range(width) if column not in found]
    nameless = [column for column in others if column and not header[column]] if None in found else []
    kept = [column for column in (*found, *nameless) if column is not None]
    table = _Table(splitter, splitter.row(header_at)[1], header[:width], kept)
    dropped = _later_headers(text, table, header[:width], faults)
    for row in table.malformed:
        if row not in dropped:
            _refuse_row(splitter, *table[row], width, faults)
    table.drop(dropped.union(table.malformed))
    _check_sizes(splitter, table, len(header), width, faults)
    filled = {column for column in nameless if any(part.text.strip(NUL) for part in table.columns[column])}
    if None in found and (
        suspects := [column for column in others if column in filled or not is_index(header[column])]
    ):
        names = [shown(header[column]) if header[column] else str(column + 1) for column in suspects]
        for field, column in zip(relation.fields, found, strict=True):
            if column is None:
                warn_of_default(field, names, "column", splitter.locate(header_at, suspects[0]), faults)
    offsets = table.offsets

    def ignored(row: int) -> dict[tuple[int, str], Cell]:
        cells, _ = splitter.row(offsets[row])
        return {(column, header[column]): cells[column] if column < len(cells) else "" for column in others}

    return Sheet(
        list(map(table.column, found)),
        offsets,
        lambda row, field: splitter.locate(offsets[row], found[field] or 0),
        ignored if others else None,
        splitter.separator,
        found,
    )


def _with_line_ends(text: str) -> str:
    """Ends the last line of a file that had no end when another was joined to it. No offset moves."""
    if BOM not in text:
        return text
    first = text.partition("\n")[0].lstrip(BOM)
    return re.sub(rf"(?<=[^\n]){BOM}(?={re.escape(first)}$)", "\n", text, flags=re.MULTILINE) if first else text


def find_header(text: str, relation: Relation, faults: Faults) -> tuple[Splitter, int, Cells]:
    """The separator and the row that name the most fields, with that row's offset."""
    stated = _SEP_LINE.match(text)
    start = stated.end() if stated else 0
    separators = _SEPARATORS if not faults.source.path.lower().endswith(".tsv") else "\t" + _SEPARATORS
    names = {folded(field.name) for field in relation.fields}
    candidates = []
    for separator in "\t" if faults.source.sheet else stated[1] if stated else dict.fromkeys(separators):
        splitter = Splitter(text, separator)
        for index, (_, cells) in enumerate(islice(splitter.rows(start), ROWS_SEARCHED)):
            candidates.append(((len(names.intersection(map(folded, cells))), -index, len(cells)), splitter))
    if not candidates:
        raise faults.fatal("this file has no header", 0, "start it with a row that names the fields")
    (matches, minus_index, _), splitter = max(candidates, key=itemgetter(0))
    *above, (header_at, header) = islice(splitter.rows(start), 1 - minus_index)
    if not header:
        raise faults.fatal("the quotes in this row do not pair up", header_at, _QUOTING)
    if not matches:
        wanted = ",".join(field.name for field in relation.fields)
        hint = f"start the file with a header, such as {wanted}; separate cells by commas, semicolons or tabs"
        if faults.source.sheet:
            hint = f"start the sheet with a header, such as {wanted.replace(',', ', ')}"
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
    return splitter, header_at, header


def _later_headers(text: str, rows: _Table, header: Cells, faults: Faults) -> set[int]:
    """Of several files that were joined into one, each later header and the rows that stand above it."""
    names, width = list(map(folded, header)), len(header)
    starts = {index for index in rows.like_sep_line if _SEP_LINE.match(text, rows.offsets[index])}
    if BOM in faults.source.text:
        marks = [found.start() + 1 for found in _JOIN.finditer(text)]
        marks += (found.start() for found in re.finditer(BOM, faults.source.text) if text[found.start()] == "\n")
        starts.update(bisect_left(rows.offsets, mark) for mark in marks)
    dropped: set[int] = set()
    titles: list[int] = []

    def is_comment(index: int) -> bool:
        offset = rows.offsets[index]
        return text[offset] == "#" or bool(_SEP_LINE.match(text, offset))

    for start in sorted(starts):
        for index in range(start, min(start + ROWS_SEARCHED, len(rows))):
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
    for index in rows.like_header if width > 1 else ():
        offset, cells = rows[index]
        if cells[:width] == header and not any(cells[width:]):
            dropped.add(index)
            while (index := index - 1) >= 0 and rows.sizes[index] == 1 and text[rows.offsets[index]] == "#":
                dropped.add(index)
        elif index not in dropped and sorted(map(folded, cells)) == sorted(names):
            hint = "if it starts another file, give that file a `load` of its own"
            faults.warn("this row is read as a record, but has the names in the header", offset, hint)
    if titles:
        message = f"skipped {counted(len(titles), 'row')} above a repeat of the header"
        faults.warn(message, rows.offsets[titles[0]], "remove a title, or start its line with #")
    return dropped


def _is_another_header(cells: Cells, names: list[str]) -> bool:
    """Whether most of a row's cells, by any separator, are names of the first header's columns."""
    parts = [part for part in map(folded, re.split(f"[{_SEPARATORS}]", ",".join(cells).replace('"', ""))) if part]
    shared = len(set(parts).intersection(names))
    return shared > 0 and (2 * shared > len(parts) or shared == sum(map(bool, names)))


def _refuse_row(splitter: Splitter, offset: int, cells: Cells, width: int, faults: Faults) -> None:
    if not cells:
        at = splitter.locate(offset, len(faults.source.text))
        faults.add("this cell's opening quote is not closed at the cell's end", at, _QUOTING)
    elif len(cells) > width:
        _too_long(splitter, offset, width, faults)
    else:
        faults.add("a comment may stand only above the header", offset, "remove this line")


def _check_sizes(splitter: Splitter, table: _Table, header_size: int, width: int, faults: Faults) -> None:
    """`width` leaves out the empty cells that end the header."""
    sizes = set(table.sizes) or {width}
    # Unless every row has it, an empty cell too many may have been pushed there by an unquoted separator.
    most = max(header_size, min(sizes))
    if max(sizes) > most:
        for offset in compress(table.offsets, map(most.__lt__, table.sizes)):
            _too_long(splitter, offset, width, faults)
    if min(sizes) < width:
        short = array("I", compress(table.offsets, map(width.__gt__, table.sizes)))
        message = f"this row has fewer cells than the header, so its last are empty ({counted(len(short), 'such row')})"
        faults.warn(message, short[0], f"write {shown(splitter.separator)} for each empty cell")


def _too_long(splitter: Splitter, offset: int, width: int, faults: Faults) -> None:
    message = f"this row has more cells than the header's {width}"
    hint = f"put double quotes around a cell that holds {shown(splitter.separator)}, or name the column in the header"
    if faults.source.sheet:
        hint = "name the column in the header, or move what stands beside the table to another sheet"
    faults.add(message, splitter.locate(offset, width), hint)
