"""Cuts a program's text into passages, which can each be read without the others."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

from prodsys.language.syntax.lalr_tables import tables
from prodsys.language.syntax.lexer import INTERRUPTING, STATEMENTS


def _any_of(words: Iterable[str]) -> str:
    return rf"(?ai:{'|'.join(sorted(words))})(?![^\s\x00-\x7f]|\w)"


# Within brackets, the other keywords are names; but no name has another name, a variable or a literal right after it.
_VALUE = rf"""[ \t]+(?!{_any_of(tables().vocabulary.reserved)})[\w?"']"""
_START = re.compile(rf"\n(?={_any_of(INTERRUPTING)}|{_any_of(set(STATEMENTS) - INTERRUPTING)}{_VALUE})")


def passages(text: str) -> list[str]:
    """Each but the first begins with a keyword that starts a statement whatever stands before it."""
    edges = [0, *(match.end() for match in _START.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]
