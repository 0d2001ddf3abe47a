"""Runs the grammar's LALR tables over tokens, and words the syntax errors."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from prodsys.errors import Diagnostic, InputError, Position, Source, suggest
from prodsys.language.lexer import COMMENT_HINT, STATEMENTS, Lexer
from prodsys.language.syntax import MAX_NESTING, BadSyntax, Syntax, Unindented
from prodsys.language.tables import END, tables
from prodsys.language.values import RESERVED, quoted

_FORMS = {
    "include": 'include "file"',
    "const": "const name = value",
    "type": "type name = A, B, C",
    "relation": "relation name(field: type = default, ...)",
    "function": "function name(?a, ?b) = value",
    "facts": "facts a, b(1, 2)",
    "load": 'load relation from "file"',
    "derive": "derive head(?x) if conditions",
    "rule": "rule name if conditions then effects",
    "strategy": "strategy name",
    "operator": "operator name(?p: type, ...) if conditions then effects",
    "goal": "goal conditions",
    "var": "var x, y[type] in type",
    "constraint": "constraint conditions",
    "players": "players first, second",
    "utility": "utility value if conditions",
    "unsettled": "unsettled conditions",
    "board": "board row, column, text if conditions",
}
_HYPHENATED = re.compile(r"(?<![\w?])\??[^\W\d]\w*(?:-\w+)+")
_USED_AS_NAME = re.compile(r"\(|[ \t]*[,)]")
_DESCRIPTIONS = {"NAME": "a name", "VARIABLE": "a ?variable", "STRING": "a quoted string"}


class ParsedFile(NamedTuple):
    source: Source
    statements: list[Syntax]
    errors: list[Diagnostic]
    # Names in statements that did not parse: what they would have declared is not reported missing.
    doubtful_names: set[str]


def parse_file(source: Source) -> ParsedFile:
    """Every statement that parses, and an error for each that does not."""
    parsed = ParsedFile(source, [], [], set())
    lexer = Lexer(source.text)
    was_cut_short = False
    for tokens, fault in lexer.statements():
        if was_cut_short and isinstance(fault, Unindented):  # one slip, so one message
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
            parsed.doubtful_names.update(re.findall(r"\w+", source.text[start : lexer.offset]))
    return parsed


def parse_fragment(source: Source, start: str) -> Syntax:
    """A whole text as one `expression`, or as `items`."""
    try:
        return _parse(Lexer(source.text).fragment(), start, source.text)
    except BadSyntax as error:
        raise InputError(error.message, Position(source, error.offset), error.hint) from None


def hyphen_fault(text: str, offset: int) -> BadSyntax | None:
    """The error to give if the `-` at `offset` stands within a name."""
    for match in _HYPHENATED.finditer(text, max(0, offset - 200), offset + 200):
        if match.start() < offset < match.end():
            mended = match[0].replace("-", "_")
            return BadSyntax(f"names have no hyphens: {match[0]}", match.start(), f"write {mended}")
    return None


def _parse(tokens: list[Syntax], start: str, text: str) -> Syntax:
    actions, productions, starts, ends = tables()
    states = [starts[start]]
    values: list[Syntax] = []
    last = tokens[-1] if tokens else Syntax(END, 0)
    for index, token in enumerate([*tokens, Syntax(END, last.offset + len(last.text))]):
        kind = token.kind
        while (action := actions[states[-1]].get(kind)) is not None and action < 0:
            symbol, made, length, kept, collapses = productions[~action]
            if collapses and length == 1:
                states[-1] = _after_unit_reductions(states[-2], states[-1], kind)
            else:
                parts = values[len(values) - length :]
                del values[len(values) - length :], states[len(states) - length :]
                values.append(_tree(made, parts, kept, collapses, token.offset))
                states.append(actions[states[-1]][symbol])
        if action is None:
            if kind == END and states[-1] == ends[start]:
                break
            raise _unexpected(tokens[:index], token, actions[states[-1]], text)
        states.append(action)
        values.append(token)
    return values[0]


@cache
def _after_unit_reductions(below: int, state: int, lookahead: str) -> int:
    """A value passes through every level of precedence unchanged: this is where such a run ends."""
    actions, productions, _, _ = tables()
    while (action := actions[state].get(lookahead, 0)) < 0:
        production = productions[~action]
        if not (production.collapses and production.length == 1):
            break
        state = actions[below][production.symbol]
    return state


def _tree(kind: str, parts: list[Syntax], kept: list[int], collapses: bool, offset: int) -> Syntax:
    children: list[Syntax] = []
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
    if parts:
        offset = parts[0].offset
    if kind[0] != "_":
        depth += 1
        if depth > MAX_NESTING:
            hint = "name a part of it with a function or a derived relation"
            raise BadSyntax(f"this is nested more than {MAX_NESTING} levels deep", offset, hint)
    return Syntax(kind, offset, "", children, depth)


def _unexpected(before: list[Syntax], token: Syntax, expected: Collection[str], text: str) -> BadSyntax:
    for near in reversed([*before[-3:], token]):
        if near.kind == "-" and (fault := hyphen_fault(text, near.offset)):
            return fault
    shown = quoted(token.text) if token.kind == "STRING" else token.text
    found = "end of the statement" if token.kind == END else f"`{shown}`" if shown else "line break"
    if "NUMBER" in expected and "then" not in expected:
        wanted = "; expected a value or a condition"
    else:
        terminals = sorted(_DESCRIPTIONS.get(kind, f"`{kind}`") for kind in expected if kind[0] not in "<$")
        wanted = f"; expected {' or '.join(terminals)}" if 0 < len(terminals) <= 3 else ""
    return BadSyntax(f"unexpected {found}{wanted}", token.offset, _hint(before, token, expected, text))


def _hint(before: list[Syntax], token: Syntax, expected: Collection[str], text: str) -> str:
    keyword = before[0].kind if before else ""
    form = f"the form is: {_FORMS.get(keyword, f'{keyword} value')}" if keyword in STATEMENTS else ""
    previous = before[-1] if before else token
    if token.kind in RESERVED and "NAME" in expected:
        if "NUMBER" not in expected or _USED_AS_NAME.match(text, token.offset + len(token.text)):
            return f"`{token.text}` is a reserved word; choose another name"
    if hint := _borrowed_habit(before, token):
        return hint
    if token.kind == "," and not token.text and text[token.offset] == "-":
        return "to subtract across lines, end the line above with the -"
    if token.kind == "if" and "then" not in expected and keyword not in ("rule", "operator"):
        return "a conditional value stands in brackets: (a if c else b)"
    if token.kind in ("<", ">", "=", "==") and previous.kind in ("<", ">", "=", "==", "-"):
        return "the comparisons are == != < <= > >=, and effects follow `then`"
    if previous.kind == "." or token.kind == ".":
        return "a float has digits on both sides of the point, and a statement needs no full stop"
    for word in reversed([*before[-2:], token]):
        starts_line = not text[text.rfind("\n", 0, word.offset) + 1 : word.offset].strip()
        if word.kind == "NAME" and starts_line:
            if word.text.lower() in STATEMENTS:
                return f"remove the indentation before `{word.text}` if it starts a new statement"
            if close := suggest(word.text, ["if", "then"]):
                return close
    if token.kind in ("NAME", "VARIABLE", "NUMBER", "STRING", "not") and "," in expected and keyword != "load":
        return f"is a comma missing before this? {form[:1].upper()}{form[1:]}".rstrip()
    return form


def _borrowed_habit(before: list[Syntax], token: Syntax) -> str:
    """A hint for what would be right in Python, C or another rule language."""
    previous = before[-1] if before else token
    within = _open_bracket(before)
    if previous.kind == "/" and token.kind == "*":
        return COMMENT_HINT
    if previous.kind == "NAME" and previous.text.lower() in ("assert", "add", "make"):
        return "write the fact alone to assert it"
    if previous.kind in ("retract", "modify") and token.kind == "NAME":
        return "bind the fact with `as ?f` among the conditions, or retract a pattern with `not`"
    if previous.kind == "forall" or (token.kind == ")" and within[0] == "forall" and ":" not in within):
        return "the form is: forall (conditions: conditions or effects)"
    if token.kind == "if" and "for" in within:
        return "join the conditions after `for` with commas"
    if token.kind == ":" and previous.kind == "NAME" and within[0] == "NAME":
        return f"name a field with =, as in {previous.text}=value"
    if token.kind == "[" and previous.kind == "]":
        return "put all the indexes in one pair of brackets, as in cell[1, 2]"
    if before and before[0].kind == "constraint":
        is_arrow = token.kind == ">" and previous.kind in ("-", "=")
        if is_arrow or token.text == "implies" or (token.kind == "if" and previous.kind in ("constraint", ",", ":")):
            return 'for "if a then b", write: not a or b'
    if token.text == "is":
        return "compare with == or !="
    return ""


def _open_bracket(tokens: list[Syntax]) -> list[str]:
    """The kinds of the token before the innermost open bracket, and of those directly within it."""
    levels: list[list[str]] = [[""]]
    for token in tokens:
        if token.kind in ("(", "["):
            levels.append([levels[-1][-1]])
        elif token.kind in (")", "]") and len(levels) > 1:
            levels.pop()
            levels[-1].append(token.kind)
        else:
            levels[-1].append(token.kind)
    return levels[-1]
