"""The commonest step of a recursive `derive`, compiled: new rows joined with one table."""

from __future__ import annotations

from collections.abc import Iterable

from prodsys.database.tables import Index
from prodsys.language.values import Row
from prodsys.limits import Meter

_SPENT_AT_ONCE = 1000


def joined(
    index: Index, keys: tuple[int, ...], picks: tuple[int, ...], meter: Meter, rows: Iterable[Row]
) -> dict[Row, None]:
    """For each row, and each in the index under the row's `keys`: the `picks` of the two, one after the other."""
    found: dict[Row, None] = {}
    work = 0
    for row in rows:
        partners = index.get(row[keys[0]] if len(keys) == 1 else _picked(row, row, keys))
        if partners is not None:
            for partner in partners:
                found[_picked(row, partner, picks)] = None
            work += len(partners)
            if work > _SPENT_AT_ONCE:
                meter.spend(work)
                work = 0
    meter.spend(work)
    return found


def _picked(first: Row, second: Row, picks: tuple[int, ...]) -> Row:
    if len(picks) == 2:
        return _at(first, second, picks[0]), _at(first, second, picks[1])
    return tuple([_at(first, second, place) for place in picks])


def _at(first: Row, second: Row, place: int) -> object:
    return first[place] if place < len(first) else second[place - len(first)]
