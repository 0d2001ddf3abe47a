"""Cuts pddl-lite text into statements, and statements into tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator

from prodsys.errors import suggest
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8
from prodsys.language.hints import statement_hint
from prodsys.language.syntax import MAX_NESTING, BadSyntax, Syntax, Unindented
from prodsys.language.values import RESERVED

STATEMENTS = (
    "include const type relation function facts load derive rule strategy operator goal heuristic "
    "var constraint minimize maximize players utility evaluate unsettled board"
).split()
_LIKELY_RELATIONS = ("unsettled", "board")  # within brackets, a line that starts with one goes on with the statement
COMMENT_HINT = "a comment starts with #"

# Some scripts spell with combining marks, which \w leaves out: take all that is not ASCII, then check.
_WORD = r"(?:\w|[^\s\x00-\x7f])+"
_TOKEN = re.compile(
    rf"""[^\S\n]*(?:
        (?P<sign>\*\*|//|\.\.|[=!<>]=|[-+*/%<>=(),:\[\]}}]|\.(?!\d))
      | (?P<NUMBER>[0-9]+(?:_[0-9]+)*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?(?!\w))
      | (?P<quote>[fF]?["'])
      | (?P<NAME>{_WORD})
      | (?P<VARIABLE>\?{_WORD})
      | (?P<newline>(?:\#.*)?(?:\n|\Z))
      | (?P<other>.))""",
    re.VERBOSE,
)
_NEXT_STATEMENT = re.compile(
    rf"^(?:{'|'.join(word for word in STATEMENTS if word not in _LIKELY_RELATIONS)})\b", re.MULTILINE | re.IGNORECASE
)
_PLAIN_TEXT = re.compile(r"""[^"'\\{}\n\x00\udc80-\udcff]*""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"', "'": "'"}
_CODE_POINT = re.compile(r"u(?![dD][89a-fA-F])([0-9a-fA-F]{4})")
_CLOSING_BRACE = re.compile(r"[^}\n]*}")
_DATE = re.compile(r"[0-9]{4}-(?:0[1-9]|1[0-2])-[0-3][0-9]\b")
_CLOSER = {"(": ")", "[": "]"}
_VALUES = {"NAME", "VARIABLE", "NUMBER", "STRING", "_", "true", "false", "none", "halt"}
_ENDS_ITEM = _VALUES | {")", "]", "_FORMAT_END"}
_STARTS_ITEM = _VALUES | {"(", "[", "-", "_FORMAT_START", "not", "exists", "forall", "modify", "retract", "ask"}
_FOREIGN_SIGNS = {
    ";": "separate items with commas or line ends, and start a comment with #",
    "!": "write `not` for negation",
    "&": "write `and`, or a comma",
    "|": "write `or`",
    "{": "list items with commas, and put a list after `in` in [square brackets]",
    "^": "write ** for a power",
    "?": "a variable is ? and a name, with no space between",
    ".": "a float has digits on both sides of the point, as in 0.5",
    **dict.fromkeys("\u2013\u2014\u2212", "use a plain minus: -"),
    **dict.fromkeys("\u201c\u201d\u2018\u2019", 'use straight quotes: "'),
}


class Lexer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0
        self.tokens: list[Syntax] = []
        self._brackets: list[Syntax] = []

    def statements(self) -> Iterator[tuple[list[Syntax], BadSyntax | None]]:
        """Each statement's tokens; or those before a fault, with the fault. Reading goes on after it."""
        while self.offset < len(self.text):
            self.tokens, self._brackets = [], []
            try:
                self._statement()
            except BadSyntax as fault:
                following = _NEXT_STATEMENT.search(self.text, max(self.offset, fault.offset + 1))
                self.offset = following.start() if following else len(self.text)
                yield self.tokens, fault
            else:
                if self.tokens:
                    yield self.tokens, None

    def fragment(self) -> list[Syntax]:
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
                between_items = not self._brackets and tokens[-1].kind in _ENDS_ITEM
                if self._token():
                    if between_items and tokens[count].kind in _STARTS_ITEM:
                        tokens.insert(count, Syntax(",", tokens[count].offset))
                    break
        self._require_closed()

    def _starts_statement(self) -> bool:
        first = self.text[self.offset]
        if first.isspace() or first == "#":
            return False
        return not self._brackets or bool(_NEXT_STATEMENT.match(self.text, self.offset))

    def _mark_keyword(self, first: Syntax) -> None:
        keyword = first.text.lower()
        if first.kind != "NAME" or keyword not in STATEMENTS:
            message = f"a statement cannot start with `{first.text}`"
            hint = COMMENT_HINT if first.kind in ("/", "//", "%") else statement_hint(keyword)
            if hint := hint or suggest(keyword, STATEMENTS):
                raise BadSyntax(message, first.offset, hint)
            raise Unindented(message, first.offset, "indent this line if it continues the statement above")
        if first.offset and self.text[first.offset - 1] != "\n":
            raise BadSyntax("a statement starts in column 1", first.offset, "remove the indentation")
        first.kind = keyword

    def _require_closed(self) -> None:
        if self._brackets:
            opener = self._brackets[-1]
            raise BadSyntax(f"this {opener.kind} is never closed", opener.offset, f"add {_CLOSER[opener.kind]}")

    def _token(self, nesting: int = 0) -> bool:
        """Read one token; at a line end, pass it and return False."""
        match = _TOKEN.match(self.text, self.offset)
        assert match and match.lastgroup
        kind = match.lastgroup
        start, self.offset = match.span(kind)
        text = match[kind]
        if kind == "sign":
            token = Syntax(text, start, text)
            if text in _CLOSER:
                self._brackets.append(token)
            elif text in ")]" and self._brackets:
                self._brackets.pop()
            self.tokens.append(token)
        elif kind == "NAME" or kind == "VARIABLE":
            if not text.isidentifier():
                _check_name(text, start)
            if text.lower() in RESERVED or text == "_":
                kind = text.lower()
            self.tokens.append(Syntax(kind, start, text))
        elif kind == "NUMBER":
            if date := _DATE.match(self.text, start):
                hint = f'write date("{date[0]}"), or put spaces round each - to subtract'
                raise BadSyntax(f"{date[0]} would be a subtraction, not a date", start, hint)
            self.tokens.append(Syntax(kind, start, text))
        elif kind == "newline":
            return False
        elif kind == "other":
            raise _stray(text, start)
        elif len(text) == 1:
            self.tokens.append(Syntax("STRING", start, self._text(start, text)))
            self.offset += 1
        else:
            self.tokens.append(Syntax("_FORMAT_START", start, text))
            self._pieces(start, text[1], nesting, in_specification=False)
            self.tokens.append(Syntax("_FORMAT_END", self.offset, text[1]))
            self.offset += 1
        return True

    def _pieces(self, start: int, quote: str, nesting: int, in_specification: bool) -> None:
        """The text and the placeholders of an f-string, or of a format specification within one."""
        if nesting > MAX_NESTING // 2:
            raise BadSyntax("f-strings are nested too deeply", start, "name a part with a function")
        while True:
            at = self.offset
            self.tokens.append(Syntax("TEXT", at, self._text(start, quote + "{}")))
            sign = self.text[self.offset]
            if sign == quote or (sign == "}" and in_specification):
                return
            if self.text.startswith(sign * 2, self.offset):
                self.tokens.append(Syntax("TEXT", self.offset, sign))
                self.offset += 2
            elif sign == "}":
                raise BadSyntax("this } closes nothing", self.offset, "write }} for a brace")
            else:
                self._placeholder(quote, nesting + 1)

    def _placeholder(self, quote: str, nesting: int) -> None:
        start, level = self.offset, len(self._brackets)
        unclosed = BadSyntax("this { is never closed", start, "add }, or write {{ for a brace")
        self.tokens.append(Syntax("{", start, "{"))
        self.offset += 1
        if not _CLOSING_BRACE.match(self.text, start):
            raise unclosed
        while self.tokens[-1].kind != "}" or self.tokens[-1].offset < start:
            if not self._token(nesting):
                raise unclosed
            if self.tokens[-1].kind == ":" and len(self._brackets) == level:
                self._pieces(start, quote, nesting, in_specification=True)
                if self.text[self.offset] != "}":
                    raise unclosed

    def _text(self, start: int, stops: str) -> str:
        """Read a string's characters up to one of `stops`, undoing escapes."""
        parts = []
        while True:
            plain = _PLAIN_TEXT.match(self.text, self.offset)
            assert plain
            parts.append(plain[0])
            self.offset = at = plain.end()
            sign = self.text[at : at + 1]
            if sign in ("", "\n"):
                raise BadSyntax("this string is never closed", start, f"add {stops[0]} before the line ends")
            if sign in stops:
                return "".join(parts)
            if sign in "\"'{}":
                parts.append(sign)
                self.offset += 1
            elif sign != "\\":
                raise _stray(sign, at)
            elif self.text[at + 1 : at + 2] in _ESCAPES:
                parts.append(_ESCAPES[self.text[at + 1]])
                self.offset += 2
            elif code := _CODE_POINT.match(self.text, at + 1):
                parts.append(chr(int(code[1], 16)))
                self.offset = code.end()
            else:
                raise BadSyntax("unknown escape in a string", at, "write \\\\ for a backslash")


def _check_name(text: str, start: int) -> None:
    for index, character in enumerate(text):
        if not (f"a{character}".isidentifier() or (index == 0 and character == "?")):
            raise _stray(character, start + index)
    if text[0] != "?":
        raise BadSyntax(f"{text} is neither a number nor a name", start, f'write "{text}" for a string')


def _stray(character: str, offset: int) -> BadSyntax:
    if character == "\x00" or "\udc80" <= character <= "\udcff":
        return BadSyntax(NOT_UTF8, offset, SAVE_AS_UTF8)
    shown = character if character.isprintable() else f"U+{ord(character):04X}"
    hint = _FOREIGN_SIGNS.get(character, "remove it, or put it in a string")
    return BadSyntax(f"unexpected character {shown}", offset, hint)
