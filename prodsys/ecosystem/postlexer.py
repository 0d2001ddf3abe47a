"""The post-lexer with which plain Lark parses pddl-lite. docs/grammar.md shows its use."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain

from lark import Token
from lark.lark import PostLex

from prodsys.language.syntax.lalr_tables import grammar_text, tables
from prodsys.language.syntax.lexer import ENDS_ITEM, INTERRUPTING, STARTS_ITEM
from prodsys.language.syntax.resource_lists import RESOURCE_COMMA, marked_heading
from prodsys.language.syntax.sections import EXPECT, GIVEN, marked_sections
from prodsys.language.syntax.tree import END, ParseNode

__all__ = ["PostLexer", "grammar_text"]

_VOCABULARY = tables().vocabulary
_TERMINALS = {kind: terminal for terminal, kind in _VOCABULARY.kinds.items()}
_WORDS = {"NAME", *(_TERMINALS[word] for word in (*_VOCABULARY.statements, *_VOCABULARY.reserved))}
_MARKERS = {"operator": marked_heading, "test": marked_sections}
_BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}
_QUOTES = {'f"': 1, "f'": 1, '"': -1, "'": -1}


class PostLexer(PostLex):
    """Applies the layout, and tells keywords from names. It raises nothing: it leaves each fault to the parser."""

    # Outside the text of an f-string, a token does not depend on what the parser expects: `if` is never a name.
    always_accept = tuple(_VOCABULARY.in_code)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        tokens = self._laid_out(stream)
        for token in tokens:
            marker = _MARKERS.get(_kind(token))
            yield from _marked(chain([token], tokens), marker) if marker else [token]

    def _laid_out(self, stream: Iterator[Token]) -> Iterator[Token]:
        previous = None
        open_brackets = open_quotes = 0
        for token in stream:
            starts_statement = token.column == 1 and (not open_brackets or token.lower() in INTERRUPTING)
            token = token.update(type=_terminal(token, starts_statement))
            if previous is not None and token.line != previous.line:
                if starts_statement or open_quotes:
                    yield _after(previous, "_STATEMENT_END")
                elif not open_brackets and _kind(previous) in ENDS_ITEM and _kind(token) in STARTS_ITEM:
                    yield _before(token, _TERMINALS[","])
            open_brackets += _BRACKETS.get(_kind(token), 0)
            open_quotes += _QUOTES.get(_kind(token), 0)
            yield token
            previous = token
        if previous is not None:
            yield _after(previous, "_STATEMENT_END")


def _marked(tokens: Iterator[Token], marker: Callable[[Iterator[ParseNode]], Iterator[ParseNode]]) -> Iterator[Token]:
    taken: deque[Token] = deque()

    def node(token: Token) -> ParseNode:
        taken.append(token)
        return ParseNode(END if token.type == "_STATEMENT_END" else _kind(token), token.start_pos or 0, str(token))

    for marked in marker(map(node, tokens)):
        token = taken.popleft()
        yield token.update(type=marked.kind) if marked.kind in (RESOURCE_COMMA, GIVEN, EXPECT) else token


def _terminal(token: Token, starts_statement: bool) -> str:
    if token.type == "VARIABLE" and not f"_{token[1:]}".isidentifier():
        return "NOT_A_NAME"
    if token.type not in _WORDS:
        return token.type
    # Lark's own matching of keywords ignores their place, and takes a dotless i for an i.
    word = token.lower()
    if word in _VOCABULARY.reserved or (starts_statement and word in _VOCABULARY.statements):
        return _TERMINALS[word]
    return "NAME" if token.isidentifier() else "NOT_A_NAME"


def _kind(token: Token) -> str:
    return _VOCABULARY.kinds.get(token.type, token.type)


def _before(token: Token, terminal: str) -> Token:
    return _empty(terminal, token.start_pos, token.line, token.column)


def _after(token: Token, terminal: str) -> Token:
    return _empty(terminal, token.end_pos, token.end_line, token.end_column)


def _empty(terminal: str, offset: int | None, line: int | None, column: int | None) -> Token:
    return Token(terminal, "", offset, line, column, line, column, offset)
