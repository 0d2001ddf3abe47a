"""Finds the names that another may be a slip for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from prodsys.language.resolve.typos import is_typo

_LONGEST_NAME = 60
_MOST_NEIGHBOURS = 30
_LONG_WORD = 6  # few words so long are one letter from another that the same program means


class Spellings:
    """`words` are known to be spelt right."""

    def __init__(self, names: Iterable[str], words: Collection[str]) -> None:
        self._words = words
        self._index: dict[str, list[str]] = {}
        for name in names:
            for key in _keys(name):
                self._index.setdefault(key, []).append(name)

    def meant_by(self, name: str) -> Iterator[str]:
        for other in dict.fromkeys(each for key in _keys(name) for each in self._index[key][:_MOST_NEIGHBOURS]):
            if other != name and (is_typo(name, other, self._words) or self._is_slip(name, other)):
                yield other

    def _is_slip(self, name: str, other: str) -> bool:
        """What would be too bold to say of variables, which are shorter and more alike."""
        ours, theirs = name.lower().split("_"), other.lower().split("_")
        pairs = [pair for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
        if len(ours) != len(theirs) or len(pairs) != 1 or re.findall(r"\d+", name) != re.findall(r"\d+", other):
            return False
        ((word, meant),) = pairs
        if word == f"{meant}s" or meant == f"{word}s":
            return min(len(word), len(meant)) > 2 and max(len(name), len(other)) >= _LONG_WORD - 1
        if word in self._words:
            return False
        short, long = sorted((word, meant), key=len)
        at = next((place for place, letter in enumerate(short) if letter != long[place]), len(short))
        if len(short) == len(long):
            wrong = [place for place in range(len(word)) if word[place] != meant[place]]
            if len(wrong) == 2 and sorted(word) == sorted(meant):
                return len(word) >= (4 if wrong[1] == wrong[0] + 1 else _LONG_WORD)
            return len(wrong) == 1 and 0 < at < len(word) - 1 and len(word) >= _LONG_WORD - 1
        if long[:at] + long[at + 1 :] != short:
            return False
        is_ending = at == len(short) and long[-1] in "dry"  # approve and approved are two words
        return len(long) >= _LONG_WORD and not is_ending and at > 0


def _keys(name: str) -> list[str]:
    """Two names share one if they differ by a letter, or in the order of their letters."""
    letters = name.replace("_", "").lower()[:_LONGEST_NAME]
    shorter = (letters[:at] + letters[at + 1 :] for at, letter in enumerate(letters) if not letter.isdigit())
    return list(dict.fromkeys([letters, *shorter, " ".join(sorted(letters)) + "".join(re.findall(r"\d", letters))]))
