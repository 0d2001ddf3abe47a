"""Moves as people write them: `mark(5)`, `mark 5`, `(mark 5)`, or just `5` where that can mean only one."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Sequence

from prodsys.language.decimals import Decimal
from prodsys.language.values import Row, Value, text_of
from prodsys.steps import Step

_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|[^\s(),;\[\]"]+')
_NUMBERS = (int, float, Decimal)
_DECIMAL = re.compile(r"-?\d+\.\d+")


def words_of(text: str) -> list[str]:
    return [word.strip("\"'") or word for word in _WORD.findall(text)]


def _loosely(word: str) -> str:
    """In any letter case, and a number without the zeros that end its fraction."""
    return word.rstrip("0").rstrip(".") if _DECIMAL.fullmatch(word) else word.casefold()


def read_move(words: Sequence[str], moves: Iterable[Hashable]) -> tuple[list[Hashable], int]:
    """The moves that the first words could mean, and how many words that takes. Case counts only where it must."""
    spellings = [(move, words_of(str(move))) for move in moves]
    short = [(move, spelt[1:]) for move, spelt in spellings if isinstance(move, Step) and move.arguments]
    for forms in (spellings, short):
        for fold in (str, _loosely):
            fitting = [(m, len(s)) for m, s in forms if s and list(map(fold, words[: len(s)])) == list(map(fold, s))]
            if fitting:
                length = max(length for _, length in fitting)
                return [move for move, each in fitting if each == length or forms is short], length
    return [], 0


def listed(moves: Sequence[Hashable], most: int = 60) -> str:
    rest = f", and {len(moves) - most:,} more" if len(moves) > most else ""
    return ", ".join(map(str, moves[:most])) + rest


def move_order(arguments: Row) -> list[tuple[int, Value]]:
    """Moves are listed by their operators' written order, and then by this."""
    return [
        (0, value) if type(value) in _NUMBERS else (1, value) if isinstance(value, str) else (2, text_of(value))
        for value in arguments
    ]
