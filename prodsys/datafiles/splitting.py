"""Splits CSV and TSV into rows and cells. A kernel.

The `csv` module would not do: it gives no offsets, and its limit on a cell's size is global state.
"""

from __future__ import annotations

from collections.abc import Iterator

Cells = tuple[str, ...]


class Chunk:
    """Consecutive rows that are not blank, by column."""

    def __init__(self, width: int) -> None:
        self.offsets: list[int] = []
        self.sizes: list[int] = []  # how many cells each row has; none if its quotes are wrong
        self.columns: list[list[str]] = [[] for _ in range(width)]  # with empty cells where a row is short
        self.overfull: list[int] = []  # the rows that have something beyond those columns
        self.end = 0  # where the next chunk starts

    def add(self, offset: int, cells: list[str]) -> None:
        size, width = len(cells), len(self.columns)
        if size > width and any(cells[width:]):
            self.overfull.append(len(self.offsets))
        self.offsets.append(offset)
        self.sizes.append(size)
        for number in range(width):
            column = self.columns[number]
            column.append(cells[number] if number < size else "")


class Splitter:
    """Spaces around a cell are dropped, even inside quotes. A quote has a meaning only if it starts its cell."""

    def __init__(self, text: str, separator: str) -> None:
        self.separator = separator
        self._text = text
        self._at = 0
        self._line_end = 0  # of the line that `_at` is in

    def row(self, start: int) -> tuple[Cells, int]:
        """The cells of the row that starts here, and where the next starts. A row whose quotes are wrong has none."""
        return tuple(self._cells(start)), self._at

    def rows(self, start: int) -> Iterator[tuple[int, Cells]]:
        """Each row that is not blank, with its offset."""
        while (start := self._after_marks(start)) < len(self._text):
            cells, following = self.row(start)
            if not cells or any(cells):
                yield start, cells
            start = following

    def chunk(self, start: int, width: int, most: int) -> Chunk:
        """Up to so many of the same rows."""
        chunk = Chunk(width)
        start = self._after_marks(start)
        while start < len(self._text) and len(chunk.offsets) < most:
            cells = self._cells(start)
            if not cells or cells[0] or any(cells):
                chunk.add(start, cells)
            start = self._after_marks(self._at)
        chunk.end = start
        return chunk

    def locate(self, start: int, column: int) -> int:
        """Where a cell starts. Stops early at the end of the row, or at a cell whose quotes are wrong."""
        self._move_to(start)
        for _ in range(column):
            if self._cell() is None:
                break
            if self._at > self._line_end:
                return self._line_end
            start = self._at
        return start

    def _after_marks(self, at: int) -> int:
        while at < len(self._text) and self._text[at] == "\ufeff":
            at += 1
        return at

    def _move_to(self, at: int) -> None:
        end = self._text.find("\n", at)
        self._at, self._line_end = at, len(self._text) if end < 0 else end

    def _cells(self, start: int) -> list[str]:
        self._move_to(start)
        first_line_end = self._line_end
        cells = []
        while self._at <= self._line_end:
            cell = self._cell()
            if cell is None:
                self._at = first_line_end + 1
                return []
            cells.append(cell)
        return cells

    def _cell(self) -> str | None:
        """Reads a cell, and the separator or the line's end after it. None if its quotes are wrong."""
        text, start = self._text, self._at
        if start < self._line_end and text[start] == '"':
            return self._quoted(start + 1)
        cell = self._up_to_separator()
        return self._quoted(text.find('"', start) + 1) if cell and cell[0] == '"' else cell

    def _quoted(self, start: int) -> str | None:
        text = self._text
        first = end = text.find('"', start)
        while 0 <= end < len(text) - 1 and text[end + 1] == '"':
            end = text.find('"', end + 2)
        if end < 0:
            return None
        if end > self._line_end:
            self._move_to(end)
        self._at = end + 1
        if self._up_to_separator():
            return None
        cell = self._stripped(start, end)
        return cell if end == first else cell.replace('""', '"')

    def _up_to_separator(self) -> str:
        start = self._at
        end = self._text.find(self.separator, start, self._line_end)
        if end < 0:
            end = self._line_end
        self._at = end + 1
        return self._stripped(start, end)

    def _stripped(self, start: int, end: int) -> str:
        text = self._text
        if start < end and (text[start].isspace() or text[end - 1].isspace()):
            return text[start:end].strip()
        return text[start:end]
