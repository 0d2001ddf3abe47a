"""The footprints of a plan's steps: how long each takes, what it touches and how, and what it holds."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, NamedTuple, cast

from prodsys.language.analysis import variables
from prodsys.language.printing import BLANK
from prodsys.language.program import DURATION
from prodsys.language.values import Value
from prodsys.planning.schedules.reads import Key, Read
from prodsys.planning.schedules.replay import Replay
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, Happening
from prodsys.planning.schedules.touches import (
    NEEDS_FALSE,
    NEEDS_TRUE,
    NEEDS_UNCHANGED,
    READS,
    Regions,
    Touches,
    changes_of,
)
from prodsys.planning.schedules.whole_steps import WholeSteps

if TYPE_CHECKING:
    from prodsys.planning.schedules.durative_steps import DurativeSteps

_NEEDS = {True: NEEDS_TRUE, False: NEEDS_FALSE, None: NEEDS_UNCHANGED}


class Footprint(NamedTuple):
    """The step does the same with any duration from `least` to `most`. Only what the plan changes is listed.

    In pddl-lite, a step reads `between` and changes at its `end`. In PDDL, `between` has what it needs over all, and
    an instantaneous action has only a start.
    """

    duration: float
    least: float
    most: float
    start: Touches
    between: Touches
    end: Touches
    resources: Mapping[Value, int]  # with the units of each
    invariants: tuple[Hashable, ...]  # the instances of constraints, and of relations' keys, that its effects bear on


class Footprints(NamedTuple):
    steps: list[Footprint]
    timed: list[Touches]  # of the program's timed effects
    capacities: Mapping[Value, int]  # a resource that is not here has one unit


def footprints_of(replay: Replay) -> Footprints:
    """The replay must have got to its end, though it need not have reached the goal."""
    changes = {happening: changes_of(firing, replay.numbers) for happening, firing in replay.firings.items()}
    reads = {happening: replay.reads(happening) for happening in changes}
    needs: dict[int, dict[Key, Read]] = {}
    if not isinstance(replay, WholeSteps):
        replay = cast("DurativeSteps", replay)
        needs = {index: replay.invariant_reads(index) for index in replay.actions}
    regions = Regions()
    for keys in (*(each for matches in reads.values() for each in matches), *needs.values()):
        regions.add(keys)
    changes = {happening: regions.altered(each) for happening, each in changes.items()}
    changed = {key for each in changes.values() for key in each}
    if isinstance(replay, WholeSteps):
        undisturbed = _undisturbed(replay, reads, changes)
        steps = []
        for index, duration in enumerate(replay.durations):
            end, taken = Happening(STEP_END, index), duration or 0
            between = {key: READS for key in undisturbed[index] if key in changed}
            held, invariants = replay.resources[index], _invariants(replay, end)
            steps.append(Footprint(taken, taken, taken, {}, between, changes[end], held, invariants))
        return Footprints(steps, [], replay.capacities)

    def touches(happening: Happening) -> Touches:
        found = dict(changes.get(happening, {}))
        for key in reads[happening][0] if happening in reads else ():
            if key in changed:
                found[key] = found.get(key, 0) | READS
        return found

    is_elastic = {
        action: action.durative is not None
        and DURATION not in variables((action.durative.start, action.durative.invariant, action.durative.end))
        for action in set(replay.actions.values())
    }
    steps = []
    for index, duration in enumerate(replay.durations):
        taken = duration or 0
        least, most = replay.ranges[index] if is_elastic[replay.actions[index]] else (taken, taken)
        if least >= most:
            least = most = taken
        between = {key: _NEEDS[read.wanted] for key, read in needs[index].items() if key in changed}
        first, last = (touches(Happening(kind, index)) for kind in (STEP_START, STEP_END))
        steps.append(Footprint(taken, min(least, taken), max(most, taken), first, between, last, {}, ()))
    timed = [touches(Happening(TIMED_LITERAL, index)) for index in range(len(replay.program.timed_effects))]
    return Footprints(steps, timed, {})


def _undisturbed(
    replay: WholeSteps, reads: Mapping[Happening, list[dict[Key, Read]]], changes: Mapping[Happening, Touches]
) -> dict[int, dict[Key, Read]]:
    """For each step, the reads of a match that no overlapping step changes."""
    running: set[int] = set()
    choices: dict[int, list[dict[Key, Read]]] = {}  # of the running steps that have several
    found = {index: matches[0] for (_, index), matches in reads.items()}

    def narrow(reader: int, changer: int) -> None:
        left = [each for each in choices[reader] if changes[Happening(STEP_END, changer)].keys().isdisjoint(each)]
        choices[reader] = left or choices[reader]

    for (kind, index), *_ in replay.events:
        if kind == STEP_END:
            running.discard(index)
            found[index] = choices.pop(index, [found[index]])[0]
            continue
        for reader in choices:
            narrow(reader, index)
        if len(matches := reads[Happening(STEP_END, index)]) > 1:
            choices[index] = matches
            for changer in running:
                narrow(index, changer)
        running.add(index)
    return found


def _invariants(replay: WholeSteps, end: Happening) -> tuple[Hashable, ...]:
    firing = replay.firings[end]
    facts = [*firing.retracted, *firing.asserted]
    found: list[Hashable] = list(replay.invariants.instances(facts)) if replay.invariants else []
    for relation, row in facts:
        if key := replay.program.relations[relation].key:
            found.append((relation, tuple(value if column in key else BLANK for column, value in enumerate(row))))
    return tuple(dict.fromkeys(found))
