"""Finds the first two steps, or two happenings, that interfere."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from typing import TYPE_CHECKING

from prodsys.errors import Position
from prodsys.planning.schedules.reads import Key, Read
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, Happening
from prodsys.planning.schedules.touches import (
    ADDS,
    ALTERS,
    ASSIGNS,
    DELETES,
    Regions,
    changes_of,
    commuting,
    fits,
    key_text,
)
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.planning.schedules.replay import Replay

_VERBS = {ADDS: "adds", DELETES: "deletes", ADDS | DELETES: "deletes and adds", ASSIGNS: "sets"}


class Clash(NamedTuple):
    time: float | None
    step: int | None
    reason: str
    position: Position


class _Conflict(NamedTuple):
    """`changer` changes the key. `other` reads it, or where there is no `read`, changes it too."""

    changer: Happening
    other: Happening
    key: Key
    read: Read | None


class _Concurrent:
    """The happenings that are under way, by what they touch. A reader is content while one of its matches is left."""

    def __init__(self, replay: Replay, happenings: Iterable[Happening]) -> None:
        self._replay = replay
        self._commuting = commuting(replay.program)
        self._reads = {happening: replay.reads(happening) for happening in happenings}
        regions = Regions()
        for matches in self._reads.values():
            for reads in matches:
                regions.add(reads)
        self._changes = {
            each: regions.altered(changes_of(replay.firings[each], replay.numbers)) for each in self._reads
        }
        self._changers: dict[Key, dict[Happening, int]] = {}
        self._readers: dict[Key, dict[tuple[Happening, int], Read]] = {}
        self._spoilt: dict[Happening, set[int]] = {}

    def enter(self, happening: Happening) -> _Conflict | None:
        changers, readers, changes = self._changers, self._readers, self._changes[happening]
        for number, reads in enumerate(self._reads[happening]):
            for key, read in reads.items():
                if changers.get(key) and self._spoil(happening, number):
                    return _Conflict(next(iter(changers[key])), happening, key, read)
        for key, touch in changes.items():
            for (reader, number), read in list(readers[key].items()) if readers.get(key) else ():
                del readers[key][reader, number]
                if self._spoil(reader, number):
                    return _Conflict(happening, reader, key, read)
            if others := changers.get(key):
                other, theirs = next(iter(others.items()))
                if touch != theirs or touch not in self._commuting:
                    return _Conflict(other, happening, key, None)
                others[happening] = touch
            else:
                changers[key] = {happening: touch}
        for number, reads in enumerate(self._reads[happening]):
            for key, read in reads.items():
                readers.setdefault(key, {})[happening, number] = read
        return None

    def leave(self, happening: Happening) -> None:
        for key in self._changes[happening]:
            del self._changers[key][happening]
        for number, reads in enumerate(self._reads[happening]):
            for key in reads:
                self._readers[key].pop((happening, number), None)

    def clear(self) -> None:
        self._changers, self._readers = {}, {}

    def cause(self, conflict: _Conflict) -> tuple[str, Position]:
        """In words, where the first is the changer."""
        replay, (changer, other, key, read) = self._replay, conflict
        changes = self._changes[changer]
        if changes[key] == ALTERS:
            key = next(each for each, touch in changes.items() if touch != ALTERS and fits(each, key))
        mine = _VERBS.get(changes[key], "changes")
        theirs = "reads" if read else _VERBS.get(self._changes[other].get(key, 0), "changes")
        text = f"the first {mine} `{key_text(replay.program, key)}`, and the second {theirs} it"
        timed = replay.program.timed_effects[other.owner] if other.kind == TIMED_LITERAL else None
        return text + " too" * (mine == theirs), (read or timed or replay.firings[other].routine.operator).position

    def _spoil(self, reader: Happening, number: int) -> bool:
        spoilt = self._spoilt.setdefault(reader, set())
        spoilt.add(number)
        return len(spoilt) == len(self._reads[reader])


def overlapping(replay: Replay, steps: Set[int]) -> Clash | None:
    """Among pddl-lite's steps, of which these overlap with some other."""
    concurrent = _Concurrent(replay, [Happening(STEP_END, index) for index in steps])
    for (kind, index), time, *_ in replay.events:
        if index not in steps:
            continue
        if kind != STEP_START:
            concurrent.leave(Happening(STEP_END, index))
        elif conflict := concurrent.enter(Happening(STEP_END, index)):
            first, second = (replay.step_text(each.owner) for each in conflict[:2])
            cause, position = concurrent.cause(conflict)
            return Clash(time, index, f"{first}, and {second}, overlap and interfere: {cause}", position)
    return None


def simultaneous(replay: Replay, instants: Sequence[tuple[float | None, Sequence[Happening]]]) -> Clash | None:
    """Among PDDL's happenings, which come in groups that take place together."""
    concurrent = _Concurrent(replay, [each for _, happenings in instants for each in happenings])
    for time, happenings in instants:
        for happening in happenings:
            if conflict := concurrent.enter(happening):
                pair = (conflict.changer, conflict.other)
                first, second = (replay.happening_text(each) + "," * (each.kind != TIMED_LITERAL) for each in pair)
                cause, position = concurrent.cause(conflict)
                step = max((each.owner for each in pair if each.kind != TIMED_LITERAL), default=None)
                return Clash(time, step, f"{first} and {second} interfere: {cause}", position)
        concurrent.clear()
    return None
