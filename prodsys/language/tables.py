"""The LALR tables that Lark builds from the grammar, as plain data.

Building them takes Lark many times as long as a small run, and importing Lark about as long as one.
So an install saves them beside the grammar, and Lark is imported only if they do not fit it.
"""

from __future__ import annotations

import json
import os
from functools import cache
from typing import NamedTuple

from prodsys.files import shipped_folder

STARTS = ("statement", "expression", "items")
END = "$END"
TABLES_FILE = "pddl_lite.tables"
_FORMAT = 1


class Production(NamedTuple):
    symbol: str
    kind: str  # of the tree that it makes
    length: int
    kept: list[int]  # which of its parts become children
    collapses: bool  # a single child stands for the whole


class Tables(NamedTuple):
    """`actions[state][symbol]` is the state to go to, or `~n` to reduce by production n."""

    actions: list[dict[str, int]]
    productions: list[Production]
    starts: dict[str, int]
    ends: dict[str, int]


def grammar_text() -> str:
    with open(os.path.join(shipped_folder("grammars"), "pddl_lite.lark"), encoding="utf-8") as file:
        return file.read()


@cache
def tables() -> Tables:
    grammar = grammar_text()
    try:
        with open(os.path.join(shipped_folder("grammars"), TABLES_FILE), encoding="utf-8") as file:
            made_from, (actions, productions, starts, ends) = json.load(file)
    except FileNotFoundError:
        return build(grammar)
    if made_from != [_FORMAT, grammar]:
        return build(grammar)
    return Tables(actions, [Production(*parts) for parts in productions], starts, ends)


def save(folder: str) -> None:
    grammar = grammar_text()
    with open(os.path.join(folder, TABLES_FILE), "w", encoding="utf-8") as file:
        json.dump([[_FORMAT, grammar], build(grammar)], file, separators=(",", ":"))


def build(grammar: str) -> Tables:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic", start=list(STARTS), maybe_placeholders=False)
    table = lark.parse_interactive("", start=STARTS[0]).parser_state.parse_conf.parse_table
    spelling = {terminal.name: terminal.pattern.value for terminal in lark.terminals}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    productions = [
        Production(
            symbol=f"<{rule.origin.name}>",
            kind=str(rule.alias or rule.origin.name),
            length=len(rule.expansion),
            kept=[
                index
                for index, part in enumerate(rule.expansion)
                if rule.options.keep_all_tokens or not getattr(part, "filter_out", False)
            ],
            collapses=rule.options.expand1 and not rule.alias,
        )
        for rule in lark.rules
    ]
    spelling |= {rule.origin.name: f"<{rule.origin.name}>" for rule in lark.rules}
    actions = [
        {
            spelling.get(symbol, str(symbol)): target if action is Shift else ~numbers[target]
            for symbol, (action, target) in table.states[state].items()
        }
        for state in range(len(table.states))
    ]
    return Tables(actions, productions, dict(table.start_states), dict(table.end_states))
