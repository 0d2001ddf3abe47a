"""Reads a single value, outside any program."""

from __future__ import annotations

from prodsys.errors import InputError, Position, Source
from prodsys.language.nodes import Literal
from prodsys.language.resolve.conditions import ConditionResolver
from prodsys.language.resolve.draft import Draft
from prodsys.language.resolve.scopes import Scope
from prodsys.language.resolve.symbols import SymbolTable
from prodsys.language.syntax.parser import parse_fragment


def read_literal(source: Source) -> Literal:
    draft = Draft()
    tree = parse_fragment(source, "expression")
    value = ConditionResolver(SymbolTable(draft.diagnostics), draft, source).expression(tree, Scope())
    if draft.failed or not isinstance(value, Literal) or (tree.kind == "NAME" and tree.text != source.text):
        raise InputError("this is not a single value", Position(source, 0))
    return value
