"""Replays PDDL's happenings: the starts and ends of durative actions, instantaneous actions and timed literals."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from prodsys.errors import Position
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations, reads
from prodsys.language.nodes import Conditions
from prodsys.language.pddl.arithmetic import joined
from prodsys.language.printing import BLANK
from prodsys.language.program import CARRIED, SEPARATION, TOTAL_TIME, DurativeAction, Operator
from prodsys.language.transform import walk
from prodsys.language.values import Fact, Row, untyped_form
from prodsys.matching.context import named
from prodsys.matching.queries import Matcher
from prodsys.planning.schedules.firings import Firing, Routine
from prodsys.planning.schedules.reads import Key, Read, Reader, Readers
from prodsys.planning.schedules.replay import Event, Replay, StatedPlan
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, Happening, Instant, time_text
from prodsys.planning.schedules.touches import Regions
from prodsys.planning.verdicts import Validation

_TOLERANCE = SEPARATION * 1.000001  # between a stated duration and the true one
_TOO_LATE = f"only at this same instant, which must be {SEPARATION} earlier"


class Action:
    """An action's compiled parts. An instantaneous one has only a start."""

    def __init__(self, matcher: Matcher, written: DurativeAction | Operator, fluents: Set[str]) -> None:
        self.durative = durative = written if isinstance(written, DurativeAction) else None
        self.start = Routine(matcher, written.start if isinstance(written, DurativeAction) else written, fluents)
        self.carries = self.is_watched = self.invariant_is_derived = False
        if durative is None:
            return
        origin, program = self.start.origin, matcher.program
        self.end = Routine(matcher, durative.end, fluents)
        self.bound_needs: Conditions = joined(*(bound.conditions for bound in durative.bounds))
        self.bound_values = tuple(bound.value for bound in durative.bounds)
        self.bounds = matcher.query(origin, named(durative.parameters), self.bound_needs, self.bound_values)
        self.invariant = matcher.query(origin, named(durative.start.parameters), durative.invariant, ())
        needed = reads(durative.invariant, {})
        self.is_watched = not fluents.isdisjoint(needed)
        self.invariant_is_derived = bool(program.strata) and not program.derived().keys().isdisjoint(needed)
        self.carries = any(name.startswith(CARRIED) for name in changed_relations(durative.end.effects))


class DurativeSteps(Replay):
    """Where several actions of a step's name apply, `choices` says which is taken; by default, the first."""

    def __init__(self, instance: Instance, plan: StatedPlan, choices: Sequence[int] = ()) -> None:
        super().__init__(instance, plan)
        self.actions: dict[int, Action] = {}  # of the steps that have started
        self.ranges: dict[int, tuple[float, float]] = {}  # the least and the most that each may take
        self._choices = choices
        self._written: dict[str, list[DurativeAction | Operator]] = {}
        for each in list[DurativeAction | Operator]((*self.program.operators, *self.program.durative_actions)):
            self._written.setdefault(str(each.name), []).append(each)
        self._compiled: dict[tuple[str, int], list[Action]] = {}
        self._inputs: dict[int, Row] = {}  # the arguments, and then the duration
        self._carried: dict[int, list[Fact]] = {}
        self._together: list[tuple[float | None, list[Happening]]] = []
        self._watchers: dict[Key, dict[int, None]] = {}
        self._watched: dict[int, dict[Key, Read]] = {}
        self._watch_readers: dict[Action, Reader] = {}
        self._exact_readers: dict[Action, Reader] = {}
        self._regions = Regions()
        self._reads_broadly = False

    def happening_text(self, happening: Happening) -> str:
        action = self.actions.get(happening.owner)
        if happening.kind == STEP_START and action and not action.durative:
            return self.step_text(happening.owner)
        return super().happening_text(happening)

    def invariant_reads(self, index: int) -> dict[Key, Read]:
        """What a step reads over all. Only for after the replay."""
        action = self.actions[index]
        if action not in self._exact_readers:
            self._exact_readers[action] = self._invariant_reader(self.plan_readers, action)
        return self._exact_readers[action](self.firings[Happening(STEP_START, index)].matches[0])

    def read_broadly(self) -> None:
        self._reads_broadly = True
        self._readers.clear()

    def is_crowded(self) -> bool:
        operators = tuple(routine.operator for routine in {firing.routine for firing in self.firings.values()})
        if not any(_is_formula(node) and not self._fluents.isdisjoint(reads(node, {})) for node in walk(operators)):
            return False
        from prodsys.planning.schedules.interference import simultaneous

        crowds: list[tuple[float | None, list[Happening]]] = []
        last = -math.inf
        for happening, time, *_ in self.events:
            if (time or 0) - last > 0.999 * SEPARATION:
                crowds.append((time, []))
            crowds[-1][1].append(happening)
            last = time or 0
        self.read_broadly()
        return simultaneous(self, [crowd for crowd in crowds if crowd[1][1:]]) is not None

    @cached_property
    def _broad_readers(self) -> Readers:
        return Readers(self.program, self._fluents)

    def _invariant_reader(self, readers: Readers, action: Action) -> Reader:
        invariant = action.durative.invariant if action.durative else ()
        return readers.reader(action.start.origin, action.start.operator.parameters, invariant)

    def _reader(self, routine: Routine) -> Reader:
        actions = (action for compiled in self._compiled.values() for action in compiled)
        action = next((each for each in actions if each.start is routine and each.durative), None)
        if self._reads_broadly:
            needs, values = (action.bound_needs, action.bound_values) if action else ((), ())
            own = routine.operator
            return self._broad_readers.reader(
                routine.origin, own.parameters, own.conditions + needs, values, own.effects
            )
        if action is None:
            return super()._reader(routine)
        conditions, effects = routine.conditions + action.bound_needs, routine.operator.effects
        return self.plan_readers.reader(routine.origin, routine.names, conditions, action.bound_values, effects)

    def _take(self, instant: Instant) -> Validation | None:
        """Every condition is read before any effect takes place."""
        time, happenings = instant
        firings, taken, failed = self.firings, [], None
        for happening in happenings:
            kind, index = happening
            if kind == STEP_START:
                firing = self._start(index, time)
            elif kind == TIMED_LITERAL:
                firing = self._timed(index)
            elif index in self.actions and self.actions[index].durative:
                firing = self._end(index)
            else:
                continue
            if firing is None:
                failed = failed or happening
            else:
                firings[happening] = firing
                taken.append(happening)
        if failed:
            return self._refusal(time, failed, taken)
        if len(taken) > 1:
            self._together.append((time, taken))
        first = len(self.events)
        changed: set[Fact] = set()
        for happening in taken:
            firing = firings[happening]
            if self.numbers and len(taken) > 1:
                # Increases at one instant add up, so each starts from what those before it have left.
                terms = [(name, row[:-1]) for name, row in firing.asserted if name in self.numbers]
                if not changed.isdisjoint(terms) and not (firing := self._fired(happening, firing.routine)):
                    return self._invalid(time, None, "simultaneous happenings interfere", None)
                changed.update(terms)
            self._apply(happening, time, firing)
        return self._check_invariants(time, self.events[first:])

    def _fired(self, happening: Happening, routine: Routine) -> Firing | None:
        kind, index = happening
        if kind == TIMED_LITERAL:
            return self._timed(index)
        if routine.reads_derived:
            self.simulator.refresh()
        if not self.actions[index].carries:
            return routine.fired(self._inputs[index])
        # What a start tells its end is kept apart from the state, so that a step may overlap with its like.
        carried = self._carried.get(index, []) if kind == STEP_END else []
        self.simulator.change((), carried, False)
        firing = routine.fired(self._inputs[index])
        self.simulator.change(carried, (), False)
        if firing is None:
            return None
        if kind == STEP_START:
            self._carried[index] = [fact for fact in firing.asserted if fact[0].startswith(CARRIED)]
        return firing._replace(
            retracted=[fact for fact in firing.retracted if not fact[0].startswith(CARRIED)],
            asserted={fact: by for fact, by in firing.asserted.items() if not fact[0].startswith(CARRIED)},
        )

    def _timed(self, index: int) -> Firing:
        """There may be thousands, so their effects, which are ground, are not compiled."""
        firing = Firing(self._idle, [()], [], {})
        for effect in self.program.timed_effects[index].effects:
            if isinstance(effect, nodes.Assert):
                firing.asserted[effect.relation, _values(effect.arguments)] = effect
            elif isinstance(effect, nodes.Retract):
                relation, row = effect.pattern.relation, _values(effect.pattern.arguments)
                rows = self._table(relation).having(tuple(range(len(row))), row) if relation in self.numbers else [row]
                firing.retracted.extend((relation, each) for each in rows)
        return firing

    @cached_property
    def _idle(self) -> Routine:
        zero, position = nodes.Literal(0), self.program.timed_effects[0].position
        return Routine(self.simulator.matcher, Operator("at", (), (), (), zero, zero, position), ())

    def _end(self, index: int) -> Firing | None:
        return self._fired(Happening(STEP_END, index), self.actions[index].end)

    def _start(self, index: int, time: float | None) -> Firing | None:
        actions = self._candidates(index)
        if len(actions) > 1:
            actions = [action for action in actions if self._started(index, action, time)]
            if len(actions) > 1:
                chosen = self._choices[len(self.options)] if len(self.options) < len(self._choices) else 0
                self.options.append(len(actions))
                actions = [actions[min(chosen, len(actions) - 1)]]
        firing = self._started(index, actions[0], time) if actions else None
        if firing is None:
            self.actions.pop(index, None)
            return None
        self.durations[index] = self._inputs[index][-1] if actions[0].durative else 0
        self._costs.append(1)
        return firing

    def _candidates(self, index: int) -> list[Action]:
        name, width = self.steps[index].name, len(self._arguments[index])
        if (str(name), width) not in self._compiled:
            self._compiled[str(name), width] = [
                Action(self.simulator.matcher, each, self._fluents)
                for each in self._written.get(name, ())
                if len(each.parameters) == width
            ]
        actions = self._compiled[str(name), width]
        return actions if type(name) is str else [each for each in actions if each.start.operator.name == name]

    def _started(self, index: int, action: Action, time: float | None) -> Firing | None:
        self.actions[index], self._inputs[index] = action, self._arguments[index]
        if action.durative:
            duration, fault = self._duration(index, action, time)
            if fault:
                return None
            self._inputs[index] += (duration,)
        return self._fired(Happening(STEP_START, index), action.start)

    def _duration(self, index: int, action: Action, time: float | None) -> tuple[float, tuple[str, Position] | None]:
        """The stated one, or else the least; and what is wrong with it."""
        assert action.durative
        stated, position = self.durations[index], action.durative.position
        values = next(action.bounds((self._arguments[index],)), None)
        if values is None:
            return stated or 0, ("", position)
        least, most, bounds = 0, math.inf, action.durative.bounds
        for bound, value in zip(bounds, values, strict=True):
            least = least if bound.sign == "<=" else max(least, value)
            most = most if bound.sign == ">=" else min(most, value)
        self.ranges[index] = least, most
        if stated is None:
            duration = untyped_form(max(least, min(most, SEPARATION)))
        else:
            duration = stated if type(stated) is int else float(stated)
        for bound, value in zip(bounds, values, strict=True):
            excess = duration - value if bound.sign == "<=" else value - duration
            if not (abs(excess) if bound.sign == "==" else excess) <= _TOLERANCE and duration != round(value, 2):
                must = {"==": "", "<=": "at most ", ">=": "at least "}[bound.sign]
                number, given = (time_text(each) if 0 <= each < math.inf else each for each in (value, duration))
                return duration, (f"its duration must be {must}{number}, not {given}", bound.position)
        if duration == math.inf:
            return 0, ("its duration is infinite", position)
        return duration, ("the plan states no duration", position) if stated is None and time is not None else None

    def _refusal(self, time: float | None, happening: Happening, others: Sequence[Happening]) -> Validation:
        kind, index = happening
        if kind == STEP_END:
            routine = self.actions[index].end
            why, position = self._unmet(routine, routine.failure(self._inputs[index]), others, _TOO_LATE)
            return self._invalid(time, index, f"{self.step_text(index)}, cannot end: {why}", position)
        actions = self._candidates(index)
        if not actions:
            starts = (each.start.replace(parameters=each.parameters) for each in self.program.durative_actions)
            return self._unknown(time, index, (*self.program.operators, *starts))
        faults = [self._start_fault(index, action, time, others) for action in actions]
        why = f"; for another {self.steps[index].name}, ".join(dict.fromkeys(why for why, _ in faults))
        verb = "cannot start" if actions[0].durative else "does not apply"
        return self._invalid(time, index, f"{self.step_text(index)}, {verb}: {why}", faults[0][1])

    def _start_fault(
        self, index: int, action: Action, time: float | None, others: Sequence[Happening]
    ) -> tuple[str, Position]:
        routine, inputs, fault = action.start, self._arguments[index], None
        if action.durative:
            duration, fault = self._duration(index, action, time)
            inputs += (duration,)
        self.simulator.refresh()
        failure = routine.failure(inputs)
        if failure is None and fault and fault[0]:
            return fault
        return self._unmet(routine, failure or routine.failure(inputs, action.bound_needs), others, _TOO_LATE)

    def _check_invariants(self, time: float | None, events: Sequence[Event]) -> Validation | None:
        """Of the steps that have just started, and of those that read something which has just changed."""
        watchers, due = self._watchers, dict[int, Happening | None]()
        for (kind, index), *_ in events:
            if kind == STEP_START:
                durative = self.actions[index].durative
                if durative and durative.invariant:
                    due[index] = None
            elif kind == STEP_END:
                due.pop(index, None)
                for key in self._watched.pop(index, ()):
                    del watchers[key][index]
        for event in events if self._watched else ():
            for key in self._keys_of(event):
                for index in watchers.get(key, ()):
                    due.setdefault(index, event.happening)
        for index, cause in due.items():
            action, inputs = self.actions[index], self._inputs[index]
            if action.invariant_is_derived:
                self.simulator.refresh()
            if next(action.invariant((inputs,)), None) is None:
                assert action.durative
                why, position = self._unmet(
                    action.start, action.start.failure(inputs, action.durative.invariant), (), ""
                )
                after = f", after {self.happening_text(cause)}" if cause else ""
                return self._invalid(time, index, f"{self.step_text(index)}, fails over all: {why}{after}", position)
            if cause is None and action.is_watched:
                if action not in self._watch_readers:
                    self._watch_readers[action] = self._invariant_reader(self._broad_readers, action)
                keys = self._watched[index] = self._watch_readers[action](inputs)
                self._regions.add(keys)
                for key in keys:
                    watchers.setdefault(key, {})[index] = None
        return None

    def _keys_of(self, event: Event) -> Iterator[Key]:
        for relation, row in (*event.gone, *event.added):
            yield (key := (relation, (*row[:-1], BLANK) if relation in self.numbers else row))
            yield from self._regions.around(key)

    def _interference(self) -> Validation | None:
        if not self._together:
            return None
        from prodsys.planning.schedules.interference import simultaneous

        clash = simultaneous(self, self._together)
        return clash and self._invalid(*clash)

    def _close(self, makespan: float | None) -> None:
        if makespan is not None and TOTAL_TIME in self.program.relations and (0,) in self._table(TOTAL_TIME):
            self.simulator.change([(TOTAL_TIME, (0,))], [(TOTAL_TIME, (untyped_form(float(makespan)),))], False)


def _is_formula(node: object) -> bool:
    """Whether some of its parts may be moot."""
    if isinstance(node, nodes.Not):
        return len(node.conditions) > 1 or type(node.conditions[0]) is not nodes.Pattern
    return isinstance(node, nodes.Or | nodes.Forall | nodes.Exists | nodes.ForEach)


def _values(terms: Sequence[nodes.Expression | None]) -> Row:
    return tuple([term.value for term in terms if isinstance(term, nodes.Literal)])
