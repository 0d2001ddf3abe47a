"""Finds whose steps a schedule has, for the rows of its chart, where no resources say."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod

from prodsys.graphs import components
from prodsys.language.values import Value
from prodsys.steps import Step

_Slot = tuple[str, int]  # an operator, and the place of one of its parameters
_LEAST_MERIT = 0.15


def agents_of(steps: Mapping[int, Step], spans: Sequence[tuple[float, float]]) -> dict[int, Value]:
    """By index, for the steps that have one. An agent does much of the plan, one thing at a time, and alone.

    The kind of argument that is most like that comes first, then the best for the steps that are left, and so on.
    """
    found: dict[int, Value] = {}
    left, kinds = dict(steps), _kinds(steps)
    while left and kinds:
        merit, best = max((_merit(kind, left, spans), -number) for number, kind in enumerate(kinds))
        if merit < _LEAST_MERIT:
            break
        kind = kinds.pop(-best)
        found |= {index: members[0] for index, step in left.items() if (members := _members(kind, step))}
        left = {index: step for index, step in left.items() if index not in found}
    return found


def _kinds(steps: Mapping[int, Step]) -> list[set[_Slot]]:
    """Parameters that ever have the same value are of one kind, so this needs no types. A number tells nothing."""
    links: dict[tuple[object, ...], list[tuple[object, ...]]] = {}
    for name, arguments in steps.values():
        for place, value in enumerate(arguments):
            shared = (value,) if isinstance(value, str) else (name, place, None)
            links.setdefault((name, place), []).append(shared)
            links.setdefault(shared, []).append((name, place))
    slots = {(name, place): (name, place) for name, arguments in steps.values() for place in range(len(arguments))}
    return [{slot for key, slot in slots.items() if key in group} for group in map(set, components(links))]


def _members(kind: set[_Slot], step: Step) -> list[Value]:
    return [value for place, value in enumerate(step.arguments) if (step.name, place) in kind]


def _merit(kind: set[_Slot], steps: Mapping[int, Step], spans: Sequence[tuple[float, float]]) -> float:
    rows: dict[Value, list[tuple[float, float]]] = {}
    mentions = overlaps = firsts = 0
    for index, step in steps.items():
        if members := _members(kind, step):
            rows.setdefault(members[0], []).append(spans[index])
            mentions += len(members)
            firsts += (step.name, 0) in kind  # where an agent is most often written
    for row in rows.values():
        busy_until = 0.0
        for start, end in sorted(row):
            overlaps += start < busy_until
            busy_until = max(busy_until, end)
    covered = sum(map(len, rows.values()))
    if not covered:
        return 0
    factors = 1 - 0.6 * overlaps / covered, 1 - 0.7 * len(rows) / covered, 0.7 + 0.3 * firsts / covered
    return covered / len(steps) * covered / mentions * prod(factors)
