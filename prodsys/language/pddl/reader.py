"""Reads S-expressions. Competition files are large, so words are split in bulk and placed only on demand."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TypeAlias

from prodsys.errors import InputError, Position, Source
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8
from prodsys.language.node_base import Span
from prodsys.language.syntax.tree import MAX_NESTING
from prodsys.language.values import parse_integer
from prodsys.text import counted

_COMMENT = re.compile(r";.*")
_BRACKET = re.compile(r"([()])")
_TOKEN = re.compile(r";.*|[()]|\??[^\s()?;]+|\?")
_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?")
_UNUSUAL = re.compile(r"[^ -+\--~\s]")


class SExpression(list["Item"]):
    """A bracketed list of lower-case words and forms."""

    __slots__ = ("_places", "end", "offset", "source")
    _places: list[int]
    offset: int
    end: int
    source: Source

    @property
    def position(self) -> Position:
        return Position(self.source, self.offset)

    @property
    def span(self) -> Span:
        return Span(self.source, self.offset, self.end)

    def word_span(self, index: int) -> Span:
        return _WordSpan(self.source, self.offset, index)

    @property
    def head(self) -> str:
        return self[0] if self and isinstance(self[0], str) else ""

    def place(self, index: int) -> Position:
        """Where an item stands."""
        if not hasattr(self, "_places"):
            self._places = [*(token.start() for token in _items(self.source, self.offset)), len(self.source.text)]
        return Position(self.source, self._places[min(index, len(self._places) - 1)])


class _WordSpan(Span):
    """The span of a word of a form. Its `start` and `end` are looked for when they are first read."""

    __slots__ = ("__dict__", "_form", "_index")

    def __init__(self, source: Source, form: int, index: int) -> None:
        self.source = source
        self._form = form
        self._index = index

    @cached_property
    def start(self) -> int:  # type: ignore[override]
        return self._word().start()

    @cached_property
    def end(self) -> int:  # type: ignore[override]
        return self._word().end()

    def _word(self) -> re.Match[str]:
        return next(islice(_items(self.source, self._form), self._index, None))

    def __reduce__(self) -> tuple[object, ...]:
        return _WordSpan, (self.source, self._form, self._index)


def _items(source: Source, form: int) -> Iterator[re.Match[str]]:
    """The first token of each item of the form at an offset, and then its closing bracket."""
    depth = 0
    for token in _TOKEN.finditer(source.text, form + 1):
        if token[0][0] == ";":
            continue
        if depth == 0:
            yield token
            if token[0] == ")":
                return
        depth += (token[0] == "(") - (token[0] == ")")


Item: TypeAlias = "str | SExpression"


def bracketed(form: SExpression, index: int) -> SExpression:
    """An item as a form, for a function without arguments may go without its brackets."""
    item = form[index]
    if isinstance(item, SExpression):
        return item
    term = SExpression([item])
    term.source, term.offset = form.source, form.place(index).offset
    term.end = term.offset + len(item)
    return term


def made_up(words: Iterable[Item], place: SExpression) -> SExpression:
    """A form that nobody wrote, which stands where another does."""
    form = SExpression(words)
    form.source, form.offset, form.end = place.source, place.offset, place.end
    return form


def is_number(word: str) -> bool:
    return bool(_NUMBER.fullmatch(word))


def number(form: SExpression, index: int) -> int | float:
    word = form[index]
    if not isinstance(word, str) or not is_number(word):
        raise InputError("expected a number", form.place(index), "write it as in 3 or 2.5")
    try:
        value = parse_integer(word) if word.lstrip("+-").isdigit() else float(word)
    except ValueError as error:
        raise InputError(str(error), form.place(index)) from None
    if abs(value) > sys.float_info.max:
        raise InputError("this is too large for a float", form.place(index))
    return value


def subform(form: SExpression, index: int) -> SExpression:
    item = form[index]
    if not isinstance(item, SExpression):
        raise InputError(f"expected ( before {item}", form.place(index), f"write ({item} ...)")
    return item


def require_length(form: SExpression, length: int, shape: str) -> None:
    if len(form) != length:
        message = f"{form.head} takes {counted(length - 1, 'part')}, not {len(form) - 1}"
        raise InputError(message, form.position, f"the form is {shape}; join several with (and ...)")


def check_depth(form: SExpression, depth: int) -> None:
    if depth > MAX_NESTING:
        hint = "name a part of it with a derived predicate"
        raise InputError(f"this is nested more than {MAX_NESTING} levels deep", form.position, hint)


def read_forms(source: Source) -> SExpression:
    """A form that holds everything at the top level of a file."""
    text = _COMMENT.sub(lambda comment: " " * len(comment[0]), source.text)
    if stray := _NOT_TEXT.search(text):
        raise InputError(NOT_UTF8, Position(source, stray.start()), SAVE_AS_UTF8)
    for unusual in _UNUSUAL.finditer(text):
        # Taken for a name, a word processor's dash would silently leave objects without their type.
        if not f"a{unusual[0]}".isidentifier():
            shown = unusual[0] if unusual[0].isprintable() else f"U+{ord(unusual[0]):04X}"
            hint = "PDDL has names of letters, digits, - and _, with spaces between them"
            raise InputError(f"unexpected character {shown}", Position(source, unusual.start()), hint)
    top = current = SExpression()
    top.source, top.offset, top.end = source, -1, len(text)
    enclosing = []
    offset = 0
    for piece in _BRACKET.split(text):
        if piece == "(":
            enclosing.append(current)
            current.append(current := SExpression())
            current.source, current.offset = source, offset
        elif piece == ")":
            if not enclosing:
                hint = "remove it, or look above for a ) too many"
                raise InputError("this ) closes nothing", Position(source, offset), hint)
            current.end = offset + 1
            current = enclosing.pop()
        elif piece:
            current += piece.lower().replace("?", " ?").split()
        offset += len(piece)
    if enclosing:
        raise InputError("this ( is never closed", _unclosed(current).position, "add the missing )")
    return top


def read_comments(source: Source) -> list[Span]:
    return [Span(source, *comment.span()) for comment in _COMMENT.finditer(source.text)]


def _unclosed(form: SExpression) -> SExpression:
    """The likely culprit: a missing ) makes a section swallow the next, and leaves only `define` open."""
    for section in form:
        if isinstance(section, SExpression) and section.head.startswith(":"):
            swallowed = (item for item in section if isinstance(item, SExpression) and item.head.startswith(":"))
            if any(swallowed):
                return section
    return form
