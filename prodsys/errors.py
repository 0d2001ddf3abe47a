"""Source positions, diagnostics, and the exceptions that carry them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from prodsys.tuples import NamedTuple

_EXCERPT_WIDTH = 120


class Source(NamedTuple):
    """A file's name, as the user gave it, and its text. That of a workbook's `sheet` has a tab between cells."""

    path: str
    text: str
    sheet: str = ""

    def __repr__(self) -> str:
        return f"Source({self.path!r})"


class Position:
    """A place in a source. Line and column count from 1, and are worked out on demand."""

    __slots__ = ("offset", "source")

    def __init__(self, source: Source, offset: int) -> None:
        self.source = source
        self.offset = offset

    @property
    def file(self) -> str:
        return self.source.path

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.offset) + 1

    @property
    def column(self) -> int:
        text, start = self.source.text, self._line_start()
        return 1 + (text.count("\t", start, self.offset) if self.source.sheet else self.offset - start)

    @property
    def place(self) -> str:
        """The file and the line, as a message names them."""
        return f"{self.file}:{self.line}" + (f' (sheet "{self.source.sheet}")' if self.source.sheet else "")

    def excerpt(self) -> str:
        """The line, cut to a readable width, above a caret at the column."""
        text = self.source.text
        start = max(self._line_start(), self.offset - _EXCERPT_WIDTH // 2)
        line = text[start : start + _EXCERPT_WIDTH].partition("\n")[0]
        line = "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in line)
        return f"  {line.rstrip()}\n  {' ' * (self.offset - start)}^"

    def _line_start(self) -> int:
        return self.source.text.rfind("\n", 0, self.offset) + 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Position) and (self.offset, self.source) == (other.offset, other.source)

    def __hash__(self) -> int:
        return self.offset

    def __repr__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Diagnostic(NamedTuple):
    """What is wrong, where, and what would fix it. The warnings of a strict check have a `code`."""

    message: str
    position: Position | None = None
    hint: str = ""
    severity: str = "error"
    code: str = ""

    def __str__(self) -> str:
        lines = [f"{self.position or 'prodsys'}: {self.severity}: {self.message}" + (self.code and f" [{self.code}]")]
        if self.position and self.position.source.text:
            lines.append(self.position.excerpt())
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(lines)


class Error(Exception):
    """The root of every exception that prodsys raises. `diagnostics` has one entry for each fault."""

    def __init__(self, message: str, position: Position | None = None, hint: str = "") -> None:
        super().__init__(message)
        self.diagnostics: tuple[Diagnostic, ...] = (Diagnostic(message, position, hint),)

    @property
    def _first(self) -> Diagnostic:
        return next(found for found in self.diagnostics if found.severity == "error")

    @property
    def message(self) -> str:
        return self._first.message

    @property
    def position(self) -> Position | None:
        return self._first.position

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class InputError(Error):
    """A program, a data file, a plan or an argument is malformed."""

    @classmethod
    def of(cls, diagnostics: Iterable[Diagnostic]) -> InputError:
        """One exception for several diagnostics, of which at least one is an error."""
        error = cls("")
        error.diagnostics = tuple(diagnostics)
        error.args = (error.message,)
        return error


class RunError(Error):
    """The program raised while running, such as on a division by zero. The cause is in `__cause__`."""

    statement = ""  # as in "rule urgent"
    bindings: Mapping[str, object] = {}  # by the variables' names, without the ?


class LimitReached(Error):
    """A limit on time, memory or growth stopped the work."""
