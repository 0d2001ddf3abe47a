"""Keeps right-to-left names in their places. A browser would show `f(A, B)` as `f(B, A)` if both are Hebrew."""

from __future__ import annotations

import re
from collections.abc import Iterator

OPEN, CLOSE = "\u2068", "\u2069"  # Unicode's isolate, for where there is no markup

_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
_LETTER = re.compile(f"[{_LETTERS}]")
_TOKEN = re.compile(
    rf'"((?:[^"\\\n]|\\.)*)"?|([\w{_LETTERS}\u0300-\u036f\u200c\u200d]+)(?:"(?=\w)|([(\[]))?|[()\[\]\n]'
)
_BETWEEN_WORDS = re.compile(r"""[-'"\u2019]|(?:[.,:;!?]* \d*)+""")


def isolated(text: str) -> str:
    """With `OPEN` and `CLOSE` around each string, argument or run of prose that has such letters."""
    if text.isascii() or not _LETTER.search(text):
        return text
    parts, done = list[str](), 0
    for start, end in _runs(text):
        parts += text[done:start], OPEN, text[start:end], CLOSE
        done = end
    return "".join([*parts, text[done:]])


def _runs(text: str) -> Iterator[tuple[int, int]]:
    depth, prose = 0, None  # of the brackets around arguments; and the run that the next word may continue
    for token in _TOKEN.finditer(text):
        string, word, bracket = token.groups()
        if _LETTER.search(string or word or ""):
            start, end = token.span(2 if word else 1)
            is_prose = word and not (depth or bracket)
            if prose and is_prose and _BETWEEN_WORDS.fullmatch(text, prose[1], start):
                start = prose[0]
            elif prose:
                yield prose
            prose = (start, end) if is_prose else None
            if not is_prose:
                yield start, end
        if bracket or (depth and token[0] in "(["):
            depth += 1
        elif token[0] in ")]\n":
            depth = max(depth - 1, 0) if token[0] != "\n" else 0
    if prose:
        yield prose
