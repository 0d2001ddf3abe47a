"""Gives steps their times from what each touches in the program as it is written, with no ground task."""

from __future__ import annotations

from array import array
from collections.abc import Hashable, Iterator, Mapping, Sequence

from prodsys.containers import BatchedMeter, JaggedArrayBuilder, ints
from prodsys.grounding.temporal import activities
from prodsys.grounding.temporal.activities import ASSIGN, AT_END, AT_START, DURING, ON_ENDING, READ, Activities, touch
from prodsys.instance import Instance
from prodsys.language.program import SEPARATION, Program
from prodsys.language.values import Value, to_python, untyped_form
from prodsys.limits import Meter
from prodsys.planning.schedules import touches
from prodsys.planning.schedules.footprints import Footprint, Footprints, footprints_of
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, Happening, end_of
from prodsys.planning.schedules.validation import replayed_in_order
from prodsys.planning.temporal.timed_plan import TimedPlan, tidy
from prodsys.planning.temporal.timeline import Timeline
from prodsys.planning.verdicts import Validation
from prodsys.steps import Step

_MODES = {
    touches.READS: READ,
    touches.ADDS: activities.ADD,
    touches.DELETES: activities.DELETE,
    touches.INCREASES: activities.INCREASE,
    touches.ALTERS: activities.INCREASE,  # which likewise commutes only with itself
}
_BRIEF = SEPARATION / 2  # is within the tolerance of 0, and tells a step's start from its end


def scheduled(
    instance: Instance,
    steps: Sequence[Step],
    order: Sequence[Happening] | None = None,
    durations: Mapping[int, float] | None = None,
    is_cautious: bool = False,
) -> TimedPlan | Validation:
    """Conflicting happenings keep their order, which is by default one step after another; or else why they cannot.

    If it `is_cautious`, so do those that only VAL takes to conflict.
    """
    replay = replayed_in_order(instance, steps, order, durations)
    if replay.verdict.status != "valid":
        return replay.verdict
    if is_cautious:
        replay.read_broadly()
    footprints, meter = footprints_of(replay), BatchedMeter(Meter(instance.budget))
    if instance.program.from_pddl:
        return _happenings_scheduled(instance.program, steps, footprints, order or (), meter)
    written = range(len(steps))
    found = [_whole_scheduled(steps, footprints, written, meter)]
    if any(each.resources for each in footprints.steps):
        # A resource is better given to whichever step is ready first.
        freed = Footprints([each._replace(resources={}) for each in footprints.steps], [], {})
        ready = _times(freed, written, meter)
        if not any(each.invariants for each in footprints.steps):  # which order ends, not starts
            found.append(_whole_scheduled(steps, footprints, sorted(written, key=ready.__getitem__), meter))
    return min(found, key=lambda plan: max((end_of(*times) for times in plan.schedule), default=0))


def _whole_scheduled(
    steps: Sequence[Step], footprints: Footprints, order: Sequence[int], meter: BatchedMeter
) -> TimedPlan:
    starts = _times(footprints, order, meter)
    schedule = [(starts[index], to_python(footprints.steps[index].duration)) for index in order]
    return TimedPlan.of([steps[index] for index in order], schedule)


def _times(footprints: Footprints, order: Sequence[int], meter: BatchedMeter) -> dict[int, float]:
    """The start of each step. The timeline says what it waits for, and the sums are done in the durations' types."""
    timeline = Timeline(_activities(footprints, [], 0), meter, wants_edges=True)
    for index in order:
        timeline.push(index, float(footprints.steps[index].duration))
    lengths = [to_python(footprints.steps[index].duration) for index in order]
    starts: list[float] = [0] * len(order)
    for source, target in timeline.edges():  # by target, and each from the end of an earlier step
        time = end_of(starts[source >> 1], lengths[source >> 1])
        if target & 1:
            time = end_of(time, -lengths[target >> 1])
        starts[target >> 1] = max(starts[target >> 1], time)
    return {
        index: untyped_form(start) if type(start) is float else start
        for index, start in zip(order, starts, strict=True)
    }


def _happenings_scheduled(
    program: Program, steps: Sequence[Step], footprints: Footprints, order: Sequence[Happening], meter: BatchedMeter
) -> TimedPlan | Validation:
    lasting = [_lasting(each) for each in footprints.steps]
    given = _activities(footprints._replace(steps=lasting), [each.time for each in program.timed_effects], SEPARATION)
    timeline, firsts = Timeline(given, meter), {STEP_START: 0, STEP_END: len(steps), TIMED_LITERAL: 2 * len(steps)}
    for kind, owner in order:
        if not timeline.push(firsts[kind] + owner, given.least[firsts[kind] + owner]):
            return Validation("invalid", reason="as its steps have no room in time")
    times = {move: tidy(start, duration) for move, start, duration in timeline.schedule()}
    return TimedPlan.of(steps, [times[index] for index in range(len(steps))])


def _lasting(step: Footprint) -> Footprint:
    """A step that takes no time would interfere with itself, if its start and its end conflict."""
    shared = step.start.keys() & step.end.keys()
    if step.most < _BRIEF and any(_mode(step.start[key] | step.end[key]) == ASSIGN for key in shared):
        return step._replace(duration=_BRIEF, least=_BRIEF, most=_BRIEF)
    return step


def _mode(ways: int) -> int:
    return _MODES.get(ways, ASSIGN)


def _activities(footprints: Footprints, times: list[float], separation: float) -> Activities:
    """With no separation a move is a whole step. Otherwise the moves are the starts, the ends and the timed effects."""
    steps, quantities, resources = footprints.steps, dict[Hashable, int](), dict[Value, int]()
    rows, uses, windows = JaggedArrayBuilder(), JaggedArrayBuilder(), JaggedArrayBuilder()

    def add(parts: Iterator[tuple[Hashable, int, int]], held: Mapping[Value, int]) -> None:
        rows.add_row(touch(quantities.setdefault(key, len(quantities)), when, mode) for key, when, mode in parts)
        uses.add_row(resources.setdefault(each, len(resources)) for each, units in held.items() for _ in range(units))
        windows.add_row(())

    for step in steps:
        add(_happening_touches(step) if separation else _whole_touches(step), step.resources)
    count, kinds = len(steps), ints(len(steps), activities.START if separation else activities.WHOLE)
    least, most = (array("d", [float(getattr(step, bound)) for step in steps]) for bound in ("least", "most"))
    if separation:
        for changes in (*[{}] * count, *footprints.timed):
            add(((key, AT_START, _mode(ways)) for key, ways in changes.items()), {})
        kinds += ints(count, activities.END) + ints(len(times), activities.TIMED)
        least, most = (each + each + array("d", times) for each in (least, most))
    partners = array("i", [*range(count, 2 * count), *range(count)]) + ints(len(times), -1)
    total = sum(sum(step.resources.values()) for step in steps)
    capacities = array("i", [min(footprints.capacities.get(each, 1), total) for each in resources])
    return Activities(
        kinds,
        partners,
        least,
        most,
        terms=ints(len(kinds), -1),
        touches=rows.finish(),
        quantity_count=len(quantities),
        uses=uses.finish(),
        capacities=capacities,
        windows=windows.finish(),
        separation=separation,
    )


def _whole_touches(step: Footprint) -> Iterator[tuple[Hashable, int, int]]:
    yield from ((key, DURING, READ) for key in step.between if key not in step.end)
    for key, ways in step.end.items():
        yield key, DURING, _mode(ways) if ways == touches.ALTERS and key not in step.between else ASSIGN
    yield from ((("invariant", instance), ON_ENDING, ASSIGN) for instance in step.invariants)


def _happening_touches(step: Footprint) -> Iterator[tuple[Hashable, int, int]]:
    """What may change while the step is under way does so on the same side of its start and end as in the order."""
    watched = {key: touches.READS for key, need in step.between.items() if need == touches.NEEDS_UNCHANGED}
    for when, own in ((AT_START, step.start), (DURING, step.between), (AT_END, step.end)):
        if when == DURING:
            yield from ((key, DURING, READ) for key in own if key not in watched)
        else:
            yield from ((key, when, _mode(own.get(key, 0) | watched.get(key, 0))) for key in own | watched)
