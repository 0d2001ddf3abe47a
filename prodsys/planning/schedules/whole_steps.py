"""Replays pddl-lite's steps in time: conditions hold from the start to the end, where the effects take place."""

from __future__ import annotations

from collections import Counter

from prodsys.errors import RunError
from prodsys.instance import Instance
from prodsys.language.nodes import Literal
from prodsys.language.printing import Printer
from prodsys.language.values import Value, is_amount, to_python, written
from prodsys.planning.schedules.firings import Firing, Routine
from prodsys.planning.schedules.replay import Event, Replay, StatedPlan
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, Happening, Instant, is_same_time, time_text
from prodsys.planning.verdicts import Validation
from prodsys.text import counted


class WholeSteps(Replay):
    """A step's firing is worked out at its start, and kept under its end."""

    def __init__(self, instance: Instance, plan: StatedPlan) -> None:
        super().__init__(instance, plan)
        self.resources: dict[int, dict[Value, int]] = {}  # the units that each step holds
        self.capacities: dict[Value, int] = {}
        self.invariants = None
        program, matcher = self.program, self.simulator.matcher
        self._operators = {operator.name: operator for operator in program.operators}
        self._routines: dict[str, Routine] = {}
        self._running: dict[int, None] = {}
        self._overlapping: set[int] = set()
        self._held = Counter[Value]()
        if program.capacities:
            from prodsys.matching.capacities import capacities

            self.capacities = capacities(matcher)
        if program.constraints:
            from prodsys.planning.objectives.checks import InvariantChecker

            self.invariants = InvariantChecker(self.simulator)
            if violation := self.invariants.violation():
                reason, position = f"the initial state breaks {violation}", violation.invariant.position
                self.failure = Validation("invalid", None, 0, reason, position)

    def _take(self, instant: Instant) -> Validation | None:
        time, happenings = instant
        if happenings[0].kind == STEP_START:
            return self._start(time, happenings[0])
        for _, index in happenings:
            del self._running[index]
            if self.durations[index] and self.resources[index]:
                self._held.subtract(self.resources[index])
        if self.invariants:
            return self._end_within_invariants(time, happenings)
        # All at once, as one step may give a key its fact while another takes the old one away.
        events = [Event(each, time, len(self.instants) - 1, *self._net(self.firings[each])) for each in happenings]
        self.events += events
        gone, added = {f: None for each in events for f in each.gone}, [f for each in events for f in each.added]
        self.simulator.change(gone, added, False)
        return None

    def _start(self, time: float | None, happening: Happening) -> Validation | None:
        index = happening.owner
        name, arguments = self.steps[index].name, self._arguments[index]
        routine = self._routines.get(name) or self._routine(name)
        if routine is None or len(routine.operator.parameters) != len(arguments):
            return self._unknown(time, index, self.program.operators)
        if routine.reads_derived:
            self.simulator.refresh()
        firing = routine.fired(arguments)
        if firing is None:
            coming = (Happening(STEP_END, other) for other in self._running)
            why, position = self._unmet(routine, routine.failure(arguments), coming, "only later")
            return self._invalid(time, index, f"{self.step_text(index)}, cannot start: {why}", position)
        cost, duration, *used = self._amounts(index, firing)
        stated, position = self.durations[index], routine.operator.position
        if time is not None and stated != duration and not is_same_time(stated or 0, to_python(duration), time):
            self.is_misstated = True
            said = "states no duration" if stated is None else f"says {time_text(stated)}"
            reason = f"{self.step_text(index)}, takes {time_text(duration)}, and the plan {said}"
            return self._invalid(time, index, reason, position)
        self.durations[index] = to_python(duration)
        self._costs.append(cost)
        self.firings[Happening(STEP_END, index)] = firing
        self.events.append(Event(happening, time, len(self.instants) - 1, (), ()))
        running = self._running
        if running:
            self._overlapping.add(index)
            self._overlapping.add(next(reversed(running)))  # any others overlap with that one
        self.resources[index] = units = dict.fromkeys(used, 1)
        if len(units) < len(used):
            units.update(Counter(used))
        for resource, wanted in units.items():
            if wanted + (self._held[resource] if duration else 0) > self.capacities.get(resource, 1):
                return self._invalid(time, index, self._shortage(index, resource), position)
            self._held[resource] += wanted if duration else 0
        running[index] = None
        return None

    def _routine(self, name: str) -> Routine | None:
        if (operator := self._operators.get(name)) is None:
            return None
        values = (operator.cost, operator.duration or Literal(0), *operator.uses)
        routine = self._routines[name] = Routine(self.simulator.matcher, operator, self._fluents, values)
        return routine

    def _amounts(self, index: int, firing: Firing) -> tuple[Value, ...]:
        """The cost, the duration and the resources, on which the step's matches must agree."""
        routine, matches = firing.routine, firing.matches
        width, operator = len(routine.names), routine.operator
        amounts = matches[0][width:]
        if matches[1:] or not is_amount(amounts[0]):
            self.simulator.operators.outcome(operator.name, self._arguments[index])  # which reports either
        fault = hint = ""
        if not is_amount(amounts[1]):
            fault, hint = f"takes {written(amounts[1])}", "a duration is a number from 0 to 1e300"
        elif other := next((match for match in matches[1:] if match[width:] != amounts), None):
            name = next(n for n, a, b in zip(routine.names, matches[0], other, strict=False) if a != b)
            what = "durations" if other[width + 1] != amounts[1] else "lists of resources"
            fault, hint = f"has two {what}, which differ by {name}", f"make {name} a parameter of {operator.name}"
        if fault:
            text = Printer(self.program).fact(operator.name, self._arguments[index])
            raise RunError(f"the step {text} {fault}", operator.position, hint)
        return amounts

    def _shortage(self, index: int, resource: Value) -> str:
        capacity, wanted = self.capacities.get(resource, 1), self.resources[index][resource]
        text = f"{self.step_text(index)}, cannot start: it uses "
        text += f"{counted(wanted, 'unit')} of " * (wanted > 1) + f"{written(resource)}, whose capacity is {capacity}"
        if wanted > capacity:
            return text
        holders = [self.step_text(other) for other in self._running if resource in self.resources[other]]
        named = holders if len(holders) <= 4 else [*holders[:3], f"{len(holders) - 3} other steps"]
        return f"{text}, and which is held by {', and by '.join(named)}"

    def _end_within_invariants(self, time: float | None, happenings: list[Happening]) -> Validation | None:
        assert self.invariants
        groups = [happenings]
        if happenings[1:]:
            from prodsys.planning.schedules.end_orders import end_orders

            nets = {each: self._net(self.firings[each]) for each in happenings}
            groups = end_orders(self.simulator, self.invariants, nets, self.instance.budget)
        for happening in (each for group in groups for each in group):
            event = self._apply(happening, time, self.firings[happening])
            if violation := self.invariants.violation_after((*event.gone, *event.added)):
                reason = f"{self.happening_text(happening)}, breaks {violation}"
                return self._invalid(time, happening.owner, reason, violation.invariant.position)
        return None

    def _interference(self) -> Validation | None:
        if not self._overlapping:
            return None
        from prodsys.planning.schedules.interference import overlapping

        clash = overlapping(self, self._overlapping)
        return clash and self._invalid(*clash)
