"""Runs the grammar's LALR tables over tokens, without Lark. The tests hold it to the trees that Lark builds."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.syntax.hints import unexpected_token
from prodsys.language.syntax.lalr_tables import tables
from prodsys.language.syntax.lexer import STATEMENTS, Lexer
from prodsys.language.syntax.tree import END, MAX_NESTING, BadSyntax, ParseNode, Unindented


class ParsedFile(NamedTuple):
    source: Source
    statements: list[ParseNode]
    errors: list[Diagnostic]
    # Names in statements that did not parse: what they would have declared is not reported missing.
    poisoned_names: set[str]
    comments: list[ParseNode]  # in reading order


def parse_file(source: Source) -> ParsedFile:
    """Every statement that parses, and an error for each that does not."""
    lexer = Lexer(source.text)
    parsed = ParsedFile(source, [], [], set(), lexer.comments)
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
            was_cut_short = not fault and error.offset > tokens[-1].offset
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
    actions, productions, starts, ends, _ = tables()
    states = [starts[start]]
    values: list[ParseNode] = []
    end = 0  # of the last token that was shifted, and so of whatever is reduced
    for index, token in enumerate([*tokens, ParseNode(END, tokens[-1].end if tokens else 0)]):
        kind = token.kind
        while (action := actions[states[-1]].get(kind)) is not None and action < 0:
            symbol, made, length, kept, collapses = productions[~action]
            if collapses and length == 1:
                states[-1] = _after_unit_reductions(states[-2], states[-1], kind)
            else:
                parts = values[len(values) - length :]
                del values[len(values) - length :], states[len(states) - length :]
                values.append(_tree(made, parts, kept, collapses, end))
                states.append(actions[states[-1]][symbol])
        if action is None:
            if kind == END and states[-1] == ends[start]:
                break
            raise unexpected_token(tokens[:index], token, actions[states[-1]], text, STATEMENTS)
        states.append(action)
        values.append(token)
        end = token.end
    return values[0]


@cache
def _after_unit_reductions(below: int, state: int, lookahead: str) -> int:
    """A value passes through every level of precedence unchanged: this is where such a run ends."""
    actions, productions, _, _, _ = tables()
    while (action := actions[state].get(lookahead, 0)) < 0:
        production = productions[~action]
        if not (production.collapses and production.length == 1):
            break
        state = actions[below][production.symbol]
    return state


def _tree(kind: str, parts: list[ParseNode], kept: list[int], collapses: bool, end: int) -> ParseNode:
    children: list[ParseNode] = []
    depth = 0
    for index in kept:
        part = parts[index]
        if part.depth > depth:
            depth = part.depth
        if part.kind[0] != "_" or part.text:
            children.append(part)
        elif children or not isinstance(part.children, list):
            children += part.children
        else:  # reuse a growing list, or a long one would take quadratic time
            children = part.children
    if collapses and len(children) == 1:
        return children[0]
    offset = parts[0].offset if parts else end
    if kind[0] != "_":
        depth += 1
        if depth > MAX_NESTING:
            hint = "name a part of it with a function or a derived relation"
            raise BadSyntax(f"this is nested more than {MAX_NESTING} levels deep", offset, hint)
    return ParseNode(kind, offset, "", children, depth, end)
