"""Matches the names of columns, or a record's keys, to a relation's fields."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from prodsys.datafiles.sheet import Faults, shown
from prodsys.language.program import Field, Relation

_SPACING = re.compile(r"[\s_.\-\u00ad\u200b-\u200f\ufeff]+")
_WORD = re.compile(r"[^\W_]+")
_INDEX = re.compile(r"|Unnamed: 0(?:\.\d+)*|__index_level_\d+__")
_CLOSE = 0.75
_FEWEST_SHARED = 0.66  # of their letters, between names that resemble each other; it is quick to rule out the rest
_NAMES_SHOWN = 8
_SHORTEST_ABBREVIATION = 3


def folded(name: str) -> str:
    """The name without its case and spacing."""
    return _SPACING.sub("", unicodedata.normalize("NFKC", name).casefold())


def match_fields(
    names: Sequence[str], relation: Relation, noun: str, locate: Callable[[int], int], faults: Faults
) -> list[int | None]:
    """For each field, the index of its name, if it has one. `locate` gives a name's offset."""
    exact = {field.name: number for number, field in enumerate(relation.fields)}
    loose: dict[str, list[int]] = {}
    for name, number in exact.items():
        loose.setdefault(folded(name), []).append(number)
    found: list[int | None] = [None] * len(relation.fields)
    others = []
    for index, name in enumerate(names):
        numbers = [exact[name]] if name in exact else loose.get(folded(name), [])
        if not numbers:
            others.append(index)
        elif len(numbers) > 1:
            choices = " or ".join(relation.fields[number].name for number in numbers)
            faults.add(f"{noun} {shown(name)} could be field {choices}", locate(index), "spell it as the field is")
        elif found[numbers[0]] is None:
            found[numbers[0]] = index
        else:
            message = f"{noun} {shown(name)} is the second for field {relation.fields[numbers[0]].name}"
            faults.add(message, locate(index), "rename or remove one of them")
    for field, place in zip(relation.fields, found, strict=True):
        if place is not None:
            continue
        close = next((index for index in others if resembles(names[index], field.name)), None)
        if close is not None:
            message = f"{noun} {shown(names[close])} looks like a misspelling of field {field.name} of {relation.name}"
            hint = f"rename it {field.name}; if it is something else, add a {noun} {field.name}"
            faults.add(message, locate(close), hint if field.default is None else f"{hint}, which may be empty")
        elif field.default is None:
            message = f"there is no {noun} for field {field.name} of {relation.name}"
            unused = ", ".join(shown(names[index]) for index in others[:_NAMES_SHOWN] if names[index])
            hint = f"add a {noun} {field.name}, or give the field a default"
            if unused:
                hint += f"; not used: {unused}"
            faults.add(message, locate(0), hint)
    return found


def warn_of_default(field: Field, ignored: Sequence[str], noun: str, offset: int, faults: Faults) -> None:
    """One of the `ignored` columns may be the field's own, under a name that is nothing like it."""
    names = ", ".join(ignored[:_NAMES_SHOWN])
    if len(ignored) > _NAMES_SHOWN:
        names += f" and {len(ignored) - _NAMES_SHOWN:,} more"
    others = f"{noun} {names} is" if len(ignored) == 1 else f"{noun}s {names} are"
    message = f"field {field.name} has no {noun} and takes its default, while {others} ignored"
    hint = f"if the field is there under another name, rename that {noun}; if not, add an empty {noun} {field.name}"
    faults.warn(message, offset, hint)


def is_index(name: str) -> bool:
    """Whether a column is named as pandas and Arrow name a frame's row labels."""
    return bool(_INDEX.fullmatch(name))


def resembles(name: str, field: str) -> bool:
    """A typo, an abbreviation, or the field's name with a unit: `tempratur`, `temp`, `age (years)`."""
    (given, stem, letters), (wanted, _, wanted_letters) = _spelling(name), _spelling(field)
    if len(given) >= _SHORTEST_ABBREVIATION and wanted.startswith(given):
        return True
    if stem == wanted:
        return True
    if 2 * len(letters & wanted_letters) < _FEWEST_SHARED * (len(given) + len(wanted)):
        return False
    if len(given) == len(wanted) >= _SHORTEST_ABBREVIATION:
        if sum(a != b for a, b in zip(given, wanted, strict=True)) == 1 or sorted(given) == sorted(wanted):
            return True
    return len(given) <= 2 * len(wanted) and SequenceMatcher(None, given, wanted).ratio() >= _CLOSE


@lru_cache(maxsize=1 << 15)
def _spelling(name: str) -> tuple[str, str, frozenset[tuple[str, int]]]:
    """The plain name, its part before any bracket, and its letters, each numbered among its like."""
    text = "".join(c for c in unicodedata.normalize("NFD", folded(name)) if not unicodedata.combining(c))
    letters = frozenset((letter, number) for letter, times in Counter(text).items() for number in range(times))
    return text, "".join(_WORD.findall(re.split(r"[(\[]", text, maxsplit=1)[0])), letters
