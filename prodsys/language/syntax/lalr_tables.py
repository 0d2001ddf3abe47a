"""The tokens and the LALR tables that Lark builds from the grammar, as plain data.

Building them takes Lark many times as long as a small run, and importing Lark about as long as one.
So an install saves them beside the grammar, and Lark is imported only if they do not fit it.
"""

from __future__ import annotations

import marshal
import os
import re
import sys
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from prodsys.files import shipped_folder, write_atomically

if TYPE_CHECKING:
    from lark import Lark
    from lark.grammar import Rule
    from lark.lexer import TerminalDef

STARTS = ("statement", "expression", "items")
TEXT = "TEXT"  # the kind of every terminal whose name starts so: the text of an f-string
TABLES_FILE = "pddl_lite.tables"
_FORMAT = 4
_MARSHAL_VERSION = 4  # every Python that we support reads it


# The column of its symbol; the kind of tree that it makes; the number of parts; which of them become children; and
# whether a single child stands for the whole.
Production: TypeAlias = tuple[int, str, int, list[int], bool]


class Terminals:
    """The grammar's terminals. A token's kind is its terminal's name, or the text of a keyword or a sign."""

    kinds: dict[str, str]  # by terminal
    in_code: list[str]  # the terminals that can stand outside the text of an f-string
    patterns: dict[str, str]  # by terminal, for all but keywords and signs
    signs: str  # one pattern for them all
    statements: list[str]  # their keywords
    reserved: list[str]  # the other keywords
    starts_item: list[str]  # kinds
    ends_item: list[str]

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)


class LalrTables:
    """`actions` has a row for each state, and a column for each symbol. An entry has two bytes, the high one first.

    It is 0 for an error, `2 * n + 1` to go to state n, and `2 * n + 2` to reduce by production n.
    """

    def __init__(
        self,
        actions: bytes,
        columns: dict[str, int],
        productions: list[Production],
        starts: dict[str, int],
        ends: dict[str, int],
        vocabulary: Terminals,
    ) -> None:
        self.actions = actions
        self.columns = columns
        self.productions = productions
        self.starts = starts
        self.ends = ends
        self.vocabulary = vocabulary


def grammar_text() -> str:
    with open(os.path.join(shipped_folder("grammars"), "pddl_lite.lark"), encoding="utf-8") as file:
        return file.read()


@cache
def tables() -> LalrTables:
    grammar = grammar_text()
    try:
        with open(os.path.join(shipped_folder("grammars"), TABLES_FILE), "rb") as file:
            saved = file.read()
    except FileNotFoundError:
        return build(grammar)
    heading = _heading(grammar)
    if not saved.startswith(heading):
        return build(grammar)
    actions, columns, productions, starts, ends, vocabulary = marshal.loads(saved[len(heading) :])
    return LalrTables(actions, columns, productions, starts, ends, Terminals(**vocabulary))


def save(folder: str) -> None:
    """In the format of Python's own .pyc files, which loads much faster than JSON."""
    grammar = grammar_text()
    built = build(grammar)
    plain = built.actions, built.columns, built.productions, built.starts, built.ends, vars(built.vocabulary)
    write_atomically(os.path.join(folder, TABLES_FILE), _heading(grammar) + marshal.dumps(plain, _MARSHAL_VERSION))


def _heading(grammar: str) -> bytes:
    return f"{_FORMAT}\n{grammar}\0".encode()


def build(grammar: str) -> LalrTables:
    """This reads Lark's internals, so pyproject.toml allows only the versions that .ci/run tests."""
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic", start=list(STARTS), maybe_placeholders=False)
    table = lark.parse_interactive("", start=STARTS[0]).parser_state.parse_conf.parse_table
    kinds = {str(terminal.name): sys.intern(str(_kind(terminal, lark.ignore_tokens))) for terminal in lark.terminals}
    spelling = kinds | {rule.origin.name: sys.intern(f"<{rule.origin.name}>") for rule in lark.rules}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    rows = [
        {
            spelling.get(symbol, str(symbol)): 2 * target + 1 if action is Shift else 2 * numbers[target] + 2
            for symbol, (action, target) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    columns = {symbol: column for column, symbol in enumerate(sorted(set(spelling.values()).union(*rows)))}
    actions = b"".join(row.get(symbol, 0).to_bytes(2) for row in rows for symbol in columns)
    productions: list[Production] = [
        (
            columns[spelling[rule.origin.name]],
            sys.intern(str(rule.alias or rule.options.template_source or rule.origin.name)),
            len(rule.expansion),
            [
                index
                for index, part in enumerate(rule.expansion)
                if rule.options.keep_all_tokens or not getattr(part, "filter_out", False)
            ],
            rule.options.expand1 and not rule.alias,
        )
        for rule in lark.rules
    ]
    # What the parser takes only in the midst of an f-string's text is no token elsewhere.
    in_code = {kind for row in rows if TEXT not in row for kind in row}.union(lark.ignore_tokens)
    vocabulary = _vocabulary(lark, kinds, in_code)
    return LalrTables(actions, columns, productions, dict(table.start_states), dict(table.end_states), vocabulary)


def _kind(terminal: TerminalDef, ignored: Collection[str]) -> str:
    if terminal.name.startswith(TEXT):  # no state takes two kinds of text, so the parser need not tell them apart
        return TEXT
    return terminal.pattern.value if terminal.pattern.type == "str" and terminal.name not in ignored else terminal.name


def _vocabulary(lark: Lark, kinds: dict[str, str], in_code: set[str]) -> Terminals:
    terminals = sorted(lark.terminals, key=lambda each: (-each.priority, -each.pattern.max_width))  # as Lark tries them
    literals = [each for each in terminals if kinds[each.name] == each.pattern.value]
    words = [kinds[each.name] for each in literals if each.pattern.value.isidentifier()]
    signs = [each for each in literals if kinds[each.name] in in_code and kinds[each.name] not in words]
    short = [each for each in signs if len(each.pattern.value) == 1]
    characters = re.escape("".join(each.pattern.value for each in short))
    statements = [kinds[name] for name in _edge_terminals(lark.rules, "statement", 0)]
    return Terminals(
        kinds=kinds,
        in_code=[str(each.name) for each in terminals if kinds[each.name] in in_code],
        patterns={str(each.name): each.pattern.to_regexp() for each in terminals if each not in literals},
        signs="|".join([*(each.pattern.to_regexp() for each in signs if each not in short), f"[{characters}]"]),
        statements=statements,
        reserved=[word for word in words if word not in statements],
        starts_item=[kinds[name] for name in _edge_terminals(lark.rules, "item", 0)],
        ends_item=[kinds[name] for name in _edge_terminals(lark.rules, "item", -1)],
    )


def _edge_terminals(rules: list[Rule], origin: str, edge: int) -> list[str]:
    """The FIRST (`edge` 0) or LAST (-1) set of a rule that has nothing optional at that edge."""
    reached = [origin]
    for name in reached:
        for rule in rules:
            if rule.origin.name == name and rule.expansion[edge].name not in reached:
                reached.append(rule.expansion[edge].name)
    origins = {rule.origin.name for rule in rules}
    return [name for name in reached if name not in origins]
