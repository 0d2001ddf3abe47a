"""Cuts pddl-lite text into statements, and statements into the tokens that the grammar defines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from prodsys.language.syntax import hints
from prodsys.language.syntax.lalr_tables import TEXT, tables
from prodsys.language.syntax.tree import MAX_NESTING, BadSyntax, ParseNode

_VOCABULARY = tables().vocabulary
STATEMENTS = _VOCABULARY.statements
_RESERVED = frozenset(_VOCABULARY.reserved)

# The layout, which the post-lexer for Lark follows too. A line end between two items is a comma.
ENDS_ITEM = frozenset(_VOCABULARY.ends_item)
STARTS_ITEM = frozenset(_VOCABULARY.starts_item) - {"+"}  # a line that starts with + goes on with a sum
# In column 1, these start a statement even though a bracket is open. The other keywords are likely relations.
INTERRUPTING = frozenset(STATEMENTS) - {"unsettled", "board"}

_TOKEN = re.compile(
    "(?:{SPACE})?(?:(?P<sign>{signs})|{terminals}|(?P<line_end>{NEWLINE}|\\Z)|(?P<other>.))".format(
        signs=_VOCABULARY.signs,
        terminals="|".join(
            f"(?P<{name}>{pattern})"
            for name, pattern in _VOCABULARY.patterns.items()
            if name in _VOCABULARY.in_code and name not in ("SPACE", "NEWLINE")
        ),
        **_VOCABULARY.patterns,
    )
)
_CLOSER = {"(": ")", "[": "]"}
_TEXT_WITHIN = {'"': "TEXT_DOUBLE", "'": "TEXT_SINGLE"}
_FORMAT_OPENERS = {prefix + quote for prefix in "fF" for quote in _TEXT_WITHIN}
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}


class Lexer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0
        self.tokens: list[ParseNode] = []
        self.comments: list[ParseNode] = []
        self._brackets: list[ParseNode] = []

    def statements(self) -> Iterator[tuple[list[ParseNode], BadSyntax | None]]:
        """Each statement's tokens; or those before a fault, with the fault. Reading goes on after it."""
        while self.offset < len(self.text):
            self.tokens, self._brackets = [], []
            try:
                self._statement()
            except BadSyntax as fault:
                self._skip_statement(max(self.offset, fault.offset + 1))
                yield self.tokens, fault
            else:
                if self.tokens:
                    yield self.tokens, None

    def fragment(self) -> list[ParseNode]:
        """The tokens of a text that is not a statement, such as a value or a step."""
        while self.offset < len(self.text):
            self._token()
        self._require_closed()
        return self.tokens

    def _statement(self) -> None:
        text, tokens = self.text, self.tokens
        while not tokens and self.offset < len(text):
            self._token()
        if not tokens:
            return
        self._mark_keyword(tokens[0])
        while self.offset < len(text):
            if self._token():
                continue
            while self.offset < len(text):
                if self._starts_statement():
                    self._require_closed()
                    return
                count = len(tokens)
                between_items = not self._brackets and tokens[-1].kind in ENDS_ITEM
                if self._token():
                    if between_items and tokens[count].kind in STARTS_ITEM:
                        tokens.insert(count, ParseNode(",", tokens[count].offset))
                    break
        self._require_closed()

    def _starts_statement(self) -> bool:
        first = self.text[self.offset]
        if first.isspace() or first == "#":
            return False
        return not self._brackets or self._interrupts(self.offset)

    def _interrupts(self, line: int) -> bool:
        word = _TOKEN.match(self.text, line)
        return word is not None and word[0].lower() in INTERRUPTING

    def _skip_statement(self, offset: int) -> None:
        """After a fault, go to the first line from `offset` on that surely starts a statement."""
        while (offset := self.text.find("\n", offset - 1) + 1) and not self._interrupts(offset):
            offset += 1
        self.offset = offset or len(self.text)

    def _mark_keyword(self, first: ParseNode) -> None:
        keyword = first.text.lower()
        if first.kind != "NAME" or keyword not in STATEMENTS:
            raise hints.no_statement(first, STATEMENTS)
        if first.offset and self.text[first.offset - 1] != "\n":
            raise BadSyntax("a statement starts in column 1", first.offset, "remove the indentation")
        first.kind = keyword

    def _require_closed(self) -> None:
        if self._brackets:
            opener = self._brackets[-1]
            raise BadSyntax(f"this {opener.kind} is never closed", opener.offset, f"add {_CLOSER[opener.kind]}")

    def _token(self, nesting: int = 0) -> bool:
        """Read one token; at a comment or a line end, pass it and return False."""
        match = _TOKEN.match(self.text, self.offset)
        assert match and match.lastgroup
        kind = match.lastgroup
        start, self.offset = match.span(kind)
        text = match[kind]
        if kind == "sign":
            token = ParseNode(text, start, text, (), 0, self.offset)
            if text in _CLOSER:
                self._brackets.append(token)
            elif text in ")]" and self._brackets:
                self._brackets.pop()
            elif text in _FORMAT_OPENERS:
                self._format(start, text, nesting)
                return True
            self.tokens.append(token)
            return True
        if kind == "NAME":
            if not text.isidentifier():
                raise hints.no_name(text, start)
            if text.lower() in _RESERVED:
                kind = text.lower()
        elif kind == "VARIABLE":
            if not f"_{text[1:]}".isidentifier():
                raise hints.no_name(text, start)
        elif kind == "line_end":
            return False
        elif kind == "STRING":
            text = _unescaped(text[1:-1])
        elif kind == "COMMENT":
            if not nesting:
                self.comments.append(ParseNode(kind, start, text))
            return False
        elif kind == "other":
            raise self._broken_string(start) if text in _TEXT_WITHIN else hints.no_token(self.text, start)
        self.tokens.append(ParseNode(kind, start, text, (), 0, self.offset))
        return True

    def _broken_string(self, start: int) -> BadSyntax:
        """But for its braces, a string's text is as an f-string's, so that pattern finds where it goes wrong."""
        quote, offset = self.text[start], start + 1
        while True:
            if piece := _terminal(_TEXT_WITHIN[quote]).match(self.text, offset):
                offset = piece.end()
            elif self.text.startswith(("{", "}"), offset):
                offset += 1
            else:
                return hints.broken_string(self.text, start, offset, quote)

    def _format(self, start: int, opener: str, nesting: int) -> None:
        quote = opener[-1]
        self.tokens.append(ParseNode(opener.lower(), start, opener))
        self._pieces(start, quote, nesting, in_specification=False)
        self._take(quote)

    def _pieces(self, start: int, quote: str, nesting: int, in_specification: bool) -> None:
        """The text and the placeholders of an f-string, or of a format specification within one."""
        if nesting > MAX_NESTING // 2:
            raise BadSyntax("f-strings are nested too deeply", start, "name a part with a function")
        text = _terminal(f"{_TEXT_WITHIN[quote]}_SPEC" if in_specification else _TEXT_WITHIN[quote])
        while True:
            sign = self.text[self.offset : self.offset + 1]
            if piece := text.match(self.text, self.offset):
                value = sign if sign in "{}" else _unescaped(piece[0])
                self.tokens.append(ParseNode(TEXT, self.offset, value, end=piece.end()))
                self.offset = piece.end()
            elif sign == "{":
                self._placeholder(quote, nesting + 1)
            elif sign == quote or (sign == "}" and in_specification):
                return
            else:
                raise hints.broken_string(self.text, start, self.offset, quote)

    def _placeholder(self, quote: str, nesting: int) -> None:
        start, level = self.offset, len(self._brackets)
        unclosed = BadSyntax("this { is never closed", start, "add }, or write {{ for a brace")
        self._take("{")
        if not re.compile(r"[^}\n]*}").match(self.text, start):
            raise unclosed
        while self.tokens[-1].kind != "}":
            if not self._token(nesting):
                raise unclosed
            if self.tokens[-1].kind == ":" and len(self._brackets) == level:
                self._pieces(start, quote, nesting, in_specification=True)
                if self.text[self.offset] != "}":
                    raise unclosed
                self._take("}")

    def _take(self, sign: str) -> None:
        self.tokens.append(ParseNode(sign, self.offset, sign))
        self.offset += 1


@cache
def _terminal(name: str) -> re.Pattern[str]:
    return re.compile(_VOCABULARY.patterns[name])


def _unescaped(text: str) -> str:
    """The value of a string's text, whose escapes the grammar has checked."""
    if "\\" not in text:
        return text
    return re.sub(r"\\(?:u(....)|(.))", _character, text)


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else _ESCAPED.get(escape[2], escape[2])
