"""What the replays of pddl-lite's steps and of PDDL's have in common: the state, the record, and the wording."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from prodsys.database.rows import plain_row
from prodsys.errors import Position, RunError
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations
from prodsys.language.printing import Printer, described
from prodsys.language.program import Operator
from prodsys.language.values import Fact
from prodsys.matching.failing_condition import Failure, known_values
from prodsys.matching.operators import Operators
from prodsys.matching.queries import Matcher
from prodsys.planning.schedules.firings import Firing, Routine
from prodsys.planning.schedules.reads import Key, Read, Reader, Readers, numbers_of, with_derived
from prodsys.planning.schedules.schedules import TIMED_LITERAL, Happening, Instant, time_text
from prodsys.planning.verdicts import Validation, verdict_at_end
from prodsys.simulator import Simulator
from prodsys.steps import Step
from prodsys.tuples import NamedTuple


class Event(NamedTuple):
    """A happening that has taken place. Those with one `instant` did so together."""

    happening: Happening
    time: float | None
    instant: int
    gone: Sequence[Fact]
    added: Sequence[Fact]


class StatedPlan(NamedTuple):
    """Steps, with those durations that are stated or chosen, and their starts if they have any."""

    steps: Sequence[Step]
    durations: Sequence[float | None]
    starts: Sequence[float] | None = None


class Replay:
    """One plan, taken an instant at a time. `durations` gains those that the plan leaves open.

    After `finish` it has a `verdict`, and the `events` up to any failure.
    """

    verdict: Validation

    def __init__(self, instance: Instance, plan: StatedPlan) -> None:
        self.instance = instance
        self.program = program = instance.program
        self.steps, self.durations, self.starts = plan.steps, list(plan.durations), plan.starts
        self.simulator = Simulator(instance)
        self.events: list[Event] = []
        self.instants: list[Instant] = []
        self.firings: dict[Happening, Firing] = {}
        self.failure: Validation | None = None
        self.is_misstated = False  # whether it fails for a duration, which may only have been rounded
        self.options: list[int] = []  # for each step that several actions could be, how many
        self.numbers = numbers_of(program)
        halves = (half for action in program.durative_actions for half in (action.start, action.end))
        effects = [each.effects for each in (*program.operators, *halves)] + [e.effects for e in program.timed_effects]
        self._fluents = with_derived(program, (name for each in effects for name in changed_relations(each)))
        self._arguments = [plain_row(tuple(step.arguments)) for step in plan.steps]
        self._costs: list[float] = []
        self._table = self.simulator.database.table
        self._readers: dict[Routine, Reader] = {}

    def take(self, instants: Iterable[Instant]) -> bool:
        """Whether it has got through them, as far as can be told before interference is looked for."""
        budget = self.instance.budget
        for instant in instants:
            if self.failure:
                break
            if not len(self.instants) & 63:
                budget.check()
            self.instants.append(instant)
            try:
                self.failure = self._take(instant)
            except RunError:  # steps that interfere may lead to a state that the program never has
                self.failure = self._interference()
                if self.failure is None:
                    raise
        return self.failure is None

    def finish(self, makespan: float | None = None) -> Validation:
        if failure := self._interference() or self.failure:
            self.verdict = failure
        else:
            self._close(makespan)
            self.verdict = verdict_at_end(self.simulator, self._costs)
            if self.verdict.status == "valid":
                self.verdict = self.verdict._replace(makespan=makespan)
        return self.verdict

    def reads(self, happening: Happening) -> list[dict[Key, Read]]:
        """For each of its matches. They have one outcome, so any of them will do. Only for after the replay."""
        firing = self.firings[happening]
        if (reader := self._readers.get(firing.routine)) is None:
            reader = self._readers[firing.routine] = self._reader(firing.routine)
        return list(map(reader, firing.matches))

    def read_broadly(self) -> None:
        """From now on, as VAL does: a happening reads all that its formulas mention, even where that cannot matter."""

    def is_crowded(self) -> bool:
        """Whether happenings that would then interfere are closer than PDDL's separation. It reads broadly to tell."""
        return False

    def step_text(self, index: int) -> str:
        return f"step {index + 1}, {Printer(self.program).fact(self.steps[index].name, self._arguments[index])}"

    def happening_text(self, happening: Happening) -> str:
        kind, owner = happening
        return "a timed initial literal" if kind == TIMED_LITERAL else f"the {kind} of {self.step_text(owner)}"

    @cached_property
    def plan_readers(self) -> Readers:
        from prodsys.planning.schedules.touches import plan_readers

        flips = [fact for event in self.events for facts in (event.gone, event.added) for fact in facts]
        return plan_readers(self.simulator.matcher, list(self.firings.values()), flips)

    def _take(self, instant: Instant) -> Validation | None:
        raise NotImplementedError

    def _interference(self) -> Validation | None:
        raise NotImplementedError

    def _close(self, makespan: float | None) -> None:
        """Make the last state ready for the goal and the objective."""

    def _reader(self, routine: Routine) -> Reader:
        effects = routine.operator.effects
        return self.plan_readers.reader(routine.origin, routine.names, routine.conditions, routine.values, effects)

    def _net(self, firing: Firing) -> tuple[list[Fact], list[Fact]]:
        """The facts that it would take from the present state, and add to it."""
        table, asserted = self._table, firing.asserted
        gone = [fact for fact in firing.retracted if fact not in asserted and fact[1] in table(fact[0])]
        return [*dict.fromkeys(gone)] if gone[1:] else gone, [
            fact for fact in asserted if fact[1] not in table(fact[0])
        ]

    def _apply(self, happening: Happening, time: float | None, firing: Firing) -> Event:
        gone, added = self._net(firing)
        self.events.append(event := Event(happening, time, len(self.instants) - 1, gone, added))
        self.simulator.change(gone, added, False)
        return event

    def _invalid(self, time: float | None, index: int | None, reason: str, position: Position | None) -> Validation:
        when = "" if time is None else f"at {time_text(time)}, "
        return Validation("invalid", None, None if index is None else index + 1, when + reason, position, time=time)

    def _unmet(
        self, routine: Routine, failure: Failure | None, coming: Iterable[Happening], when: str
    ) -> tuple[str, Position]:
        """`coming` are happenings whose effects are still to take place, and `when` says how much too late that is."""
        assert failure
        condition, operator = failure.condition, routine.operator
        text = f"`{Printer(self.program, failure.bindings).condition(condition)}` does not hold"
        if operator.description:
            text += f", in {described(routine.origin.owner, operator.description)}"
        if isinstance(condition, nodes.Pattern):
            known = known_values(self.simulator.matcher, routine.origin, condition, failure.bindings).items()
            for happening in coming:
                rows = (row for name, row in self.firings[happening].asserted if name == condition.relation)
                if any(all(row[column] == value for column, value in known) for row in rows):
                    giver = self.happening_text(happening)
                    return (
                        f"{text}; {giver}{',' * (happening.kind != TIMED_LITERAL)} makes it true {when}",
                        condition.position,
                    )
        return text, condition.position

    def _unknown(self, time: float | None, index: int, operators: Sequence[Operator]) -> Validation:
        """For a step whose name, or number of arguments, is that of none of them."""
        matcher = self.simulator.matcher
        listed = Operators(Matcher(self.program.replace(operators=tuple(operators)), matcher.database))
        why, position = listed.why_inapplicable(self.steps[index].name, self._arguments[index])
        return self._invalid(time, index, f"{self.step_text(index)}, does not apply: {why}", position)
