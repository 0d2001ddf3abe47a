"""A plan to step through: what each step needs and changes, and the facts after it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice, takewhile
from typing import NamedTuple

from prodsys.errors import Error, RunError
from prodsys.instance import Instance
from prodsys.language.analysis import changed_relations
from prodsys.language.decimals import Decimal
from prodsys.language.printing import Printer
from prodsys.language.program import TOTAL_TIME, Program
from prodsys.language.values import Fact, Row, text_of
from prodsys.limits import Budget
from prodsys.matching.runtime import sort_key
from prodsys.pictures.markup import Content, Html, chip, chips, clipped, field, left_out, more, searchable, tag, within
from prodsys.pictures.page import RenderBudget
from prodsys.pictures.planning.goal_progress import GoalProgress
from prodsys.pictures.stepper import Frame, stepper
from prodsys.planning.objectives.checks import objective_value
from prodsys.planning.objectives.statements import invariants_of, objective_of
from prodsys.planning.plans.partial_order_plan import CausalLink
from prodsys.planning.schedules.reads import with_derived
from prodsys.planning.verdicts import StepChecker
from prodsys.simulator import Simulator
from prodsys.steps import Step

MOST_STEPS = 1_000
MOST_FACTS = 6_000  # each value of a number that changes is one
_FEWEST_BEFORE = 3
_CHANGES_SHOWN = 30
_MOST_UNCHANGED = 300


class _Taken(NamedTuple):
    gone: list[Fact]
    added: list[Fact]
    objective: float | None


def _updates(gone: Sequence[Fact], added: Sequence[Fact]) -> dict[Fact, Fact]:
    """From a fact that goes to the only one that comes and differs from it in just one number, the last that does."""
    sides: dict[tuple[int, str, Row], tuple[list[Fact], list[Fact]]] = {}
    for side, facts in enumerate((gone, added)):
        for name, row in facts:
            for column in (column for column, value in enumerate(row) if isinstance(value, int | float | Decimal)):
                rest = row[:column] + row[column + 1 :]
                sides.setdefault((column, name, rest), ([], []))[side].append((name, row))
    updates, used = {}, set[Fact]()
    for _, (old, new) in sorted(sides.items(), key=lambda entry: -entry[0][0]):
        if len(old) == len(new) == 1 and used.isdisjoint(old + new):
            updates[old[0]] = new[0]
            used.update(old + new)
    return updates


class StateHistory:
    """The states of a replay, one for each frame of a stepper after its first."""

    def __init__(self, start: Instance) -> None:
        self._start, self._program = start._replace(budget=RenderBudget()), start.program
        self._printer = Printer(start.program)
        self._initial: dict[Fact, None] = {}
        self._held: dict[Fact, None] = {}  # the derived facts of the last state
        self._taken: list[_Taken] = []
        self._objective = objective_of(start.program)
        self._progress = GoalProgress(start.program)

    @property
    def length(self) -> int:
        return len(self._taken)

    def begin(self) -> Simulator:
        world = Simulator(self._start)
        self._held = self._derived_facts(world)
        self._initial = dict.fromkeys(self._start.facts) | self._held
        self._progress.begin(world)
        return world

    def note(self, world: Simulator, gone: Sequence[Fact], added: Sequence[Fact]) -> None:
        """After a change. Raises once the render budget is spent."""
        self._start.budget.check()
        before, self._held = self._held, self._derived_facts(world)
        gone = [*gone, *(fact for fact in before if fact not in self._held)]
        added = [*added, *(fact for fact in self._held if fact not in before)]
        self._progress.note(self.length + 1, {name for name, _ in chain(gone, added)})
        self._taken.append(_Taken(gone, added, self._value(world)))

    def _value(self, world: Simulator) -> float | None:
        with suppress(RunError):  # that counts only in the last state
            return objective_value(world, self._objective) if self._objective else None
        return None

    def _derived_facts(self, world: Simulator) -> dict[Fact, None]:
        return {(name, row): None for name in self._program.derived() for row in world.database.table(name)}

    def changes(self, index: int, cost: Content = None) -> Content:
        gone, added, objective = self._taken[index]
        updates = _updates(gone, added)
        paired = {*updates, *updates.values()}
        changes = [chip(self._update(*pair), "step") for pair in islice(updates.items(), _CHANGES_SHOWN)]
        is_final = TOTAL_TIME in self._program.relations  # it may read the makespan
        return (
            field("removes", self._chips([fact for fact in gone if fact not in paired], "gone")),
            field("adds", self._chips([fact for fact in added if fact not in paired], "new")),
            field("changes", [changes, more(len(changes), len(updates))]),
            field("cost", cost),
            field("objective", None if objective is None or is_final else clipped(text_of(objective))),
        )

    def panels(self, at: int = 0) -> Content:
        """The goal and the facts, which follow the frame. The facts `at` one are the last to be left out."""
        spans = self._spans()
        return self._goal(spans), self._state(spans, at)

    def _update(self, old: Fact, new: Fact) -> str:
        value = self._printer.value
        fields = (value(a) if a == b else f"{value(a)} → {value(b)}" for a, b in zip(old[1], new[1], strict=True))
        return f"{old[0]}({', '.join(fields)})"

    def _chips(self, facts: Sequence[Fact], kind: str) -> Content:
        shown = [chip(self._printer.fact(*fact), kind) for fact in facts[:_CHANGES_SHOWN]]
        return shown, more(len(shown), len(facts))

    def _spans(self) -> dict[Fact, list[int]]:
        """For each fact that ever changes, the frames in which it comes and goes, in turn."""
        spans: dict[Fact, list[int]] = {}
        for frame, (gone, added, *_) in enumerate(self._taken, 1):
            for fact in chain(gone, added):
                spans.setdefault(fact, [0] if fact in self._initial else []).append(frame)
        return spans

    def _spans_of(self, fact: Fact, spans: Mapping[Fact, list[int]]) -> list[int]:
        return spans.get(fact, [0] if fact in self._initial else [])

    def _following(self, fact: Fact, spans: Mapping[Fact, list[int]]) -> Html:
        frames = " ".join(map(str, self._spans_of(fact, spans)))
        return tag("span.chip.held", clipped(self._printer.fact(*fact)), data_spans=frames)

    def _goal(self, spans: Mapping[Fact, list[int]]) -> Content:
        invariants = [self._printer.conditions(each.conditions) for each in invariants_of(self._program)]
        aim = self._objective
        return tag(
            "div.part",
            field("goal", self._progress.chips(lambda fact: self._spans_of(fact, spans))),
            field("always", chips(invariants)),
            field(aim.keyword, chip(self._printer.expression(aim.value))) if aim else None,
        )

    def _state(self, spans: Mapping[Fact, list[int]], at: int) -> Content:
        changing = _changeable(self._program).union(name for name, _ in spans)
        facts = [*spans, *(fact for fact in self._initial if fact[0] in changing and fact not in spans)]
        if at:
            facts.sort(key=lambda fact: fact not in spans or bisect_right(spans[fact], at) % 2 == 0)
        fixed = [fact for fact in self._initial if fact[0] not in changing]
        made = list(within(600_000, (self._following(fact, spans) for fact in islice(facts, MOST_FACTS))))
        pairs = sorted(zip(facts, made, strict=False), key=lambda pair: (pair[0][0], *map(sort_key, pair[0][1])))
        rows = [field(name, [each for _, each in group]) for name, group in groupby(pairs, lambda pair: pair[0][0])]
        unchanged = [chip(self._printer.fact(*fact)) for fact in fixed[:_MOST_UNCHANGED]]
        summary = tag("summary", f"Facts of the relations that no step changes ({len(fixed):,})")
        listed = (
            rows,
            left_out(len(made), len(facts), "facts that hold at some time"),
            tag("details", summary, unchanged, more(len(unchanged), len(fixed))) if fixed else None,
        )
        return tag("div.part.state", searchable(listed))


def _changeable(program: Program) -> set[str]:
    """The relations that some step could change, whether or not the replay meets one."""
    halves = (half for action in program.durative_actions for half in (action.start, action.end))
    effects = (each.effects for each in (*program.operators, *halves)), (each.effects for each in program.timed_effects)
    return with_derived(program, (name for each in chain(*effects) for name in changed_relations(each)))


def windows(focus: int, total: int) -> list[int]:
    """How many of a replay's steps to skip, to have `focus` among those shown. The later are for when time runs out."""
    usual = 0 if focus < 0.9 * MOST_STEPS else max(min(focus - MOST_STEPS // 2, total - MOST_STEPS), 0)
    return list(dict.fromkeys([usual, max(min(focus, total) - _FEWEST_BEFORE, 0)]))


class PlanStepper:
    """Replays the steps, as far as they apply and the render budget lasts."""

    def __init__(self, start: Instance, steps: Sequence[Step]) -> None:
        self._start, self._steps = start, steps
        self._printer = Printer(start.program)
        self._descriptions = {(each.name, len(each.parameters)): each.description for each in start.program.operators}

    def view(self, links: Sequence[CausalLink], remarks: Mapping[int, tuple[str, str]]) -> Html:
        """`remarks` has, by a step's index, its kind and what to say of it. It opens at the first that has a kind.

        The index -1 is the start, and the one past the last step is the end.
        """
        focus = min((index for index, (kind, _) in remarks.items() if kind), default=-1)
        for skipped in windows(focus, len(self._steps)):
            history, costs = self._replay(skipped)
            if len(costs) >= focus:
                break
        frames, at = self._frames(links, remarks, history, costs, skipped), focus + 1 - skipped
        return stepper(frames, len(self._steps), "steps", below=history.panels(at), at=at, skipped=skipped)

    def _replay(self, skipped: int) -> tuple[StateHistory, list[float]]:
        """The costs are of all the steps that were taken. To skip takes no longer than the plan's check did."""
        start, costs = self._start, list[float]()
        if skipped:
            checker = StepChecker(start._replace(budget=Budget()))
            for step in self._steps[:skipped]:
                checker.take(step)
            start, costs = start._replace(facts=checker.simulator.base_facts()), checker.costs
        history = StateHistory(start)
        with suppress(Error):
            world = history.begin()
            for outcome in takewhile(bool, map(world.take, self._steps[skipped : skipped + MOST_STEPS])):
                assert outcome
                history.note(world, outcome.gone, outcome.added)
                costs.append(outcome.cost)
        return history, costs

    def _frames(
        self,
        links: Sequence[CausalLink],
        remarks: Mapping[int, tuple[str, str]],
        history: StateHistory,
        costs: Sequence[float],
        skipped: int,
    ) -> Iterator[Frame]:
        needs: dict[int | None, list[Html]] = {}
        for giver, condition, user in links:
            origin = "start" if giver is None else f"step {giver + 1}"
            needs.setdefault(user, []).append(tag("span.chip", clipped(condition), tag("small", origin)))

        def remarked(index: int) -> tuple[Content, str]:
            kind, remark = remarks.get(index, ("", ""))
            return tag(f"p.remark.{kind}", remark) if remark else None, kind

        yield Frame("", f"after step {skipped}", None) if skipped else Frame("", "start", *remarked(-1))
        so_far: float = sum(costs[:skipped])
        for index, step in enumerate(self._steps[skipped : skipped + MOST_STEPS], skipped):
            remark, kind = remarked(index)
            detail = [remark]
            if description := self._descriptions.get((step.name, len(step.arguments))):
                detail.append(field("about", clipped(description, 700)))
            if index < len(costs):
                so_far += (cost := costs[index])
                total = round(so_far, 10) if type(so_far) is float else so_far
                needed = needs.get(index, [])
                detail += (
                    field("needs", [needed[:_CHANGES_SHOWN], more(_CHANGES_SHOWN, len(needed))]),
                    history.changes(index - skipped, clipped(f"{text_of(cost)}, and {text_of(total)} so far")),
                )
            elif kind != "failed":
                kind = kind or "unreached"
                detail.append(tag("p.remark", "The replay did not get this far: the facts are those where it ended."))
            yield Frame(str(index + 1), self._printer.fact(*step), detail, kind)
        if len(self._steps) in remarks and len(self._steps) <= skipped + MOST_STEPS:
            yield Frame("", "end", *remarked(len(self._steps)))
