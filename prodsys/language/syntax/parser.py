"""Runs the grammar's LALR tables over tokens, without Lark. The tests hold it to the trees that Lark builds."""

from __future__ import annotations

import re

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.syntax.hints import unexpected_token
from prodsys.language.syntax.lalr_tables import tables
from prodsys.language.syntax.lexer import STATEMENTS, Lexer
from prodsys.language.syntax.tree import END, MAX_NESTING, BadSyntax, ParseNode, Unindented, parse_node

_TABLES = tables()
_ACTIONS, _COLUMNS, _PRODUCTIONS = _TABLES.actions, _TABLES.columns, _TABLES.productions
_WIDTH = len(_COLUMNS)
# Each production's symbol if it passes its one value on unchanged, as most levels of precedence do; or else 0, which
# is the column of a sign.
_PASSED_ON = bytes([symbol if size == 1 and collapses else 0 for symbol, _, size, _, collapses in _PRODUCTIONS])


class ParsedFile:
    def __init__(self, source: Source, comments: list[ParseNode]) -> None:
        self.source = source
        self.statements: list[ParseNode] = []
        self.errors: list[Diagnostic] = []
        # Names in statements that did not parse: what they would have declared is not reported missing.
        self.poisoned_names: set[str] = set()
        self.comments = comments  # in reading order


def parse_file(source: Source) -> ParsedFile:
    """Every statement that parses, and an error for each that does not."""
    lexer = Lexer(source.text)
    parsed = ParsedFile(source, lexer.comments)
    was_cut_short = False
    for tokens, fault in lexer.statements():
        if was_cut_short and isinstance(fault, Unindented):  # one mistake, so one message
            parsed.errors.pop()
        was_cut_short = False
        try:
            if fault:
                raise fault
            parsed.statements.append(_parse(tokens, "statement", source.text))
        except BadSyntax as error:
            parsed.errors.append(Diagnostic(error.message, Position(source, error.offset), error.hint))
            was_cut_short = not fault and error.offset > tokens[len(tokens) - 1].offset
            start = tokens[0].offset if tokens else error.offset
            parsed.poisoned_names.update(re.findall(r"\w+", source.text[start : lexer.offset]))
    return parsed


def parse_fragment(source: Source, start: str) -> ParseNode:
    """A whole text as one `expression`, or as `items`."""
    try:
        return _parse(Lexer(source.text).fragment(), start, source.text)
    except BadSyntax as error:
        raise InputError(error.message, Position(source, error.offset), error.hint) from None


def _parse(tokens: list[ParseNode], start: str, text: str) -> ParseNode:
    state = _TABLES.starts[start]
    states: list[int] = []  # the one below each value
    below = state  # the last of them
    values: list[ParseNode] = []
    end = 0  # of the last token that was shifted, and so of whatever is reduced
    for index in range(len(tokens) + 1):
        token = tokens[index] if index < len(tokens) else ParseNode(END, end)
        lookahead = _COLUMNS[token.kind]
        action = _action(state, lookahead)
        while action and not action & 1:
            symbol = _PASSED_ON[(action >> 1) - 1]
            if not symbol:
                production = _PRODUCTIONS[(action >> 1) - 1]
                symbol, kind, length, kept, collapses = production
                tree = _tree(kind, values, len(values) - length, kept, collapses, end)
                for _ in range(length):
                    values.pop()
                    state = states.pop()
                values.append(tree)
                states.append(state)
                below = state
            state = _action(below, symbol) >> 1
            action = _action(state, lookahead)
        if not action:
            if token.kind == END and state == _TABLES.ends[start]:
                break
            expected = [name for name, column in _COLUMNS.items() if _action(state, column)]
            raise unexpected_token(tokens[:index], token, expected, text, STATEMENTS)
        states.append(state)
        values.append(token)
        below, state, end = state, action >> 1, token.end
    return values[0]


def _action(state: int, column: int) -> int:
    place = 2 * (state * _WIDTH + column)
    high, low = _ACTIONS[place], _ACTIONS[place + 1]
    return high << 8 | low


def _is_inlined(kind: str) -> bool:
    first = kind[0]
    return first == "_"


def _tree(kind: str, values: list[ParseNode], first: int, kept: list[int], collapses: bool, end: int) -> ParseNode:
    """Of the values from the place `first` on."""
    children: list[ParseNode] = []
    depth = 0
    for index in kept:
        part = values[first + index]
        depth = max(depth, part.depth)
        if part.text or not _is_inlined(part.kind):
            children.append(part)
        elif children or not isinstance(part.children, list):
            children.extend(part.children)
        else:  # reuse a growing list, or a long one would take quadratic time
            children = part.children
    if collapses and len(children) == 1:
        return children[0]
    offset = end
    if first < len(values):
        part = values[first]
        offset = part.offset
    if not _is_inlined(kind):
        depth += 1
        if depth > MAX_NESTING:
            hint = "name a part of it with a function or a derived relation"
            raise BadSyntax(f"this is nested more than {MAX_NESTING} levels deep", offset, hint)
    return parse_node(kind, offset, end, "", children, depth)
