# cython: wraparound=True, boundscheck=True
"""Cuts pddl-lite text into statements, and statements into the tokens that the grammar defines."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from sys import intern

from prodsys.language.syntax import hints
from prodsys.language.syntax.lalr_tables import TEXT, tables
from prodsys.language.syntax.resource_lists import marked_heading
from prodsys.language.syntax.tree import MAX_NESTING, BadSyntax, ParseNode, parse_node

_VOCABULARY = tables().vocabulary
STATEMENTS = _VOCABULARY.statements
_RESERVED = frozenset(_VOCABULARY.reserved)

# The layout, which the post-lexer for Lark follows too. A line end between two items is a comma.
ENDS_ITEM = frozenset(_VOCABULARY.ends_item)
STARTS_ITEM = frozenset(_VOCABULARY.starts_item) - {"+"}  # a line that starts with + goes on with a sum
# In column 1, these start a statement even though a bracket is open. The other keywords are likely relations.
INTERRUPTING = frozenset(STATEMENTS) - {"unsettled", "board", "askable", "capacity", "tasks", "method", "test"}

_SIGNS = frozenset([_VOCABULARY.kinds[name] for name in _VOCABULARY.in_code if name not in _VOCABULARY.patterns])
_SIGN_ENDS = frozenset([sign[1] for sign in _SIGNS if len(sign) == 2])
_CLOSER = {"(": ")", "[": "]"}
_TEXT_WITHIN = {'"': "TEXT_DOUBLE", "'": "TEXT_SINGLE"}
_FORMAT_OPENERS = frozenset({'f"', "f'", 'F"', "F'"})
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
_SPACE, _LINE_END, _POINT, _MINUS, _QUESTION_MARK, _HASH, _BACKSLASH, _TILDE = map(ord, " \n.-?#\\~")


class Lexer:
    def __init__(self, text: str) -> None:
        self.text = text
        self._codes = text.encode("ascii") if text.isascii() else bytes([min(ord(each), _TILDE + 1) for each in text])
        self._words: dict[str, tuple[str, str]] = {}  # the kind of each word so far, and one copy of its text
        self.offset = 0
        self._start = 0  # of the last terminal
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
                    if self.tokens[0].kind == "operator":
                        list(marked_heading(iter(self.tokens)))
                    elif self.tokens[0].kind == "test":
                        from prodsys.language.syntax.sections import marked_sections

                        list(marked_sections(iter(self.tokens)))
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
        word = _any_token().match(self.text, line)
        keyword = word[0].lower() if word else ""
        if keyword in INTERRUPTING or keyword not in STATEMENTS:
            return keyword in INTERRUPTING
        return self.tokens[-1].kind != "ask" and before_statement().match(self.text, line - 1) is not None

    def _skip_statement(self, offset: int) -> None:
        """After a fault, go to the first line from `offset` on that surely starts a statement."""
        found = before_statement().search(self.text, offset - 1)
        self.offset = found.end() if found else len(self.text)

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
        kind = self._plain_terminal() or self._any_terminal()
        start = self._start
        text = self.text[start : self.offset]
        if kind == "sign":
            token = parse_node(text, start, self.offset, text, (), 0)
            if text in _CLOSER:
                self._brackets.append(token)
            elif text in (")", "]") and self._brackets:
                self._brackets.pop()
            elif text in _FORMAT_OPENERS:
                self._format(start, text, nesting)
                return True
            self.tokens.append(token)
            return True
        if kind in ("NAME", "VARIABLE"):
            word = self._words.get(text)
            if word is None:
                word = self._words[text] = _kind_of_word(kind, text, start), text
            kind, text = word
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
        self.tokens.append(parse_node(kind, start, self.offset, text, (), 0))
        return True

    def _any_terminal(self) -> str:
        """Pass the next terminal by the grammar's patterns, and return its kind. It began at `_start`."""
        match = _any_token().match(self.text, self.offset)
        assert match and match.lastgroup
        self._start, self.offset = match.span(match.lastgroup)
        return match.lastgroup

    def _plain_terminal(self) -> str:
        """The same for the usual forms in ASCII, but much faster. For any other it passes nothing, and gives ""."""
        start = self.offset
        while self._at(start) == _SPACE:
            start += 1
        first, end = self._at(start), start + 1
        if first == _LINE_END:
            kind, end = "line_end", min(end, len(self.text))
        elif _is_digit(first):
            kind, end = "NUMBER", self._after_digits(end)
            if self._at(end) == _POINT and _is_digit(self._at(end + 1)):
                end = self._after_digits(end + 1)
            if _is_in_word(self._at(end)) or self._at(end) > _TILDE or (end - start == 4 and self._at(end) == _MINUS):
                return ""
        elif _is_in_word(first) or (first == _QUESTION_MARK and _is_in_word(self._at(end))):
            kind = "VARIABLE" if first == _QUESTION_MARK else "NAME"
            while _is_in_word(self._at(end)):
                end += 1
            if self._at(end) > _TILDE or _is_quote(self._at(end)):
                return ""
        elif _is_quote(first):
            while _SPACE <= self._at(end) <= _TILDE and self._at(end) != first and self._at(end) != _BACKSLASH:
                end += 1
            if self._at(end) != first:
                return ""
            kind, end = "STRING", end + 1
        elif first == _HASH:
            kind = "COMMENT"
            while self._at(end) != _LINE_END:
                end += 1
        elif self.text[end : end + 1] in _SIGN_ENDS and self.text[start : end + 1] in _SIGNS:
            kind, end = "sign", end + 1
        elif self.text[start:end] in _SIGNS:
            kind = "sign"
        else:
            return ""
        self._start, self.offset = start, end
        return kind

    def _at(self, offset: int) -> int:
        """The code of a character, with one for all beyond ASCII. The text's end counts as a line's."""
        return self._codes[offset] if offset < len(self._codes) else _LINE_END

    def _after_digits(self, offset: int) -> int:
        while _is_digit(self._at(offset)):
            offset += 1
        return offset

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


def _kind_of_word(terminal: str, text: str, start: int) -> str:
    if not (text if terminal == "NAME" else f"_{text[1:]}").isidentifier():
        raise hints.no_name(text, start)
    word = text.lower()
    return intern(word) if word in _RESERVED else terminal


def _is_digit(code: int) -> bool:
    return ord("0") <= code <= ord("9")


def _is_in_word(code: int) -> bool:
    return ord("a") <= code <= ord("z") or ord("A") <= code <= ord("Z") or code == ord("_") or _is_digit(code)


def _is_quote(code: int) -> bool:
    return code == ord('"') or code == ord("'")


@cache
def _any_token() -> re.Pattern[str]:
    """Compiling it takes longer than reading most programs, which never need it."""
    patterns = _VOCABULARY.patterns
    named = [name for name in patterns if name in _VOCABULARY.in_code and name not in ("SPACE", "NEWLINE")]
    terminals = "|".join([f"(?P<{name}>{patterns[name]})" for name in named])
    line_end = f"(?P<line_end>{patterns['NEWLINE']}|\\Z)"
    return re.compile(f"(?:{patterns['SPACE']})?(?:(?P<sign>{_VOCABULARY.signs})|{terminals}|{line_end}|(?P<other>.))")


@cache
def before_statement() -> re.Pattern[str]:
    """A line end after which a statement starts, whatever stands before it.

    Within brackets, the keywords that do not interrupt are names; but a name has no value right after it.
    """
    value = f"""[ \\t]+(?!{_any_of(_RESERVED)})[\\w?"']"""
    return re.compile(f"\\n(?={_any_of(INTERRUPTING)}|{_any_of(frozenset(STATEMENTS) - INTERRUPTING)}{value})")


def _any_of(words: frozenset[str]) -> str:
    return f"(?ai:{'|'.join(sorted(words))})(?![^\\s\\x00-\\x7f]|\\w)"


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
