"""A plan to step through: what each step needs and changes, and the facts after it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice, takewhile
from typing import NamedTuple

from prodsys.errors import Error, RunError
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.decimals import Decimal
from prodsys.language.printing import Printer
from prodsys.language.program import TOTAL_TIME
from prodsys.language.values import Fact, Row, text_of
from prodsys.matching.runtime import sort_key
from prodsys.pictures.markup import Content, Html, chip, chips, clipped, field, left_out, more, tag, within
from prodsys.pictures.page import RenderBudget
from prodsys.pictures.stepper import Frame, stepper
from prodsys.planning.objectives.checks import objective_value
from prodsys.planning.objectives.statements import invariants_of, objective_of
from prodsys.planning.plans.partial_order_plan import CausalLink
from prodsys.simulator import Simulator
from prodsys.steps import Step

MOST_STEPS = 1_000
MOST_FACTS = 6_000  # each value of a number that changes is one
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

    @property
    def length(self) -> int:
        return len(self._taken)

    def begin(self) -> Simulator:
        world = Simulator(self._start)
        self._held = self._derived_facts(world)
        self._initial = dict.fromkeys(self._start.facts) | self._held
        return world

    def note(self, world: Simulator, gone: Sequence[Fact], added: Sequence[Fact]) -> None:
        """After a change. Raises once the render budget is spent."""
        self._start.budget.check()
        before, self._held = self._held, self._derived_facts(world)
        gone = [*gone, *(fact for fact in before if fact not in self._held)]
        added = [*added, *(fact for fact in self._held if fact not in before)]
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

    def panels(self) -> Content:
        """The goal and the facts, which follow the frame."""
        spans = self._spans()
        return self._goal(spans), self._state(spans)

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

    def _following(self, fact: Fact, spans: Mapping[Fact, list[int]], kind: str) -> Html:
        frames = " ".join(map(str, spans.get(fact, [0] if fact in self._initial else [])))
        return tag(f"span.chip.{kind}", clipped(self._printer.fact(*fact)), data_spans=frames)

    def _goal(self, spans: Mapping[Fact, list[int]]) -> Content:
        conditions = [condition for goal in self._program.goals for condition in goal.conditions]
        parts = []
        for condition in conditions[:100]:
            arguments = condition.arguments if isinstance(condition, nodes.Pattern) else (None,)
            row = tuple(argument.value for argument in arguments if isinstance(argument, nodes.Literal))
            if isinstance(condition, nodes.Pattern) and len(row) == len(arguments):
                parts.append(self._following((condition.relation, row), spans, "aim"))
            else:
                parts.append(chip(self._printer.condition(condition)))
        invariants = [self._printer.conditions(each.conditions) for each in invariants_of(self._program)]
        aim = self._objective
        return tag(
            "div.part",
            field("goal", [parts, more(len(parts), len(conditions))]),
            field("always", chips(invariants)),
            field(aim.keyword, chip(self._printer.expression(aim.value))) if aim else None,
        )

    def _state(self, spans: Mapping[Fact, list[int]]) -> Content:
        changing = {name for name, _ in spans}
        facts = [*spans, *(fact for fact in self._initial if fact[0] in changing and fact not in spans)]
        fixed = [fact for fact in self._initial if fact[0] not in changing]
        made = list(within(600_000, (self._following(fact, spans, "held") for fact in islice(facts, MOST_FACTS))))
        pairs = sorted(zip(facts, made, strict=False), key=lambda pair: (pair[0][0], *map(sort_key, pair[0][1])))
        rows = [field(name, [each for _, each in group]) for name, group in groupby(pairs, lambda pair: pair[0][0])]
        unchanged = [chip(self._printer.fact(*fact)) for fact in fixed[:_MOST_UNCHANGED]]
        summary = tag("summary", f"Facts of the relations that no step changes ({len(fixed):,})")
        return tag(
            "div.part.state",
            rows,
            left_out(len(made), len(facts), "facts that hold at some time"),
            tag("details", summary, unchanged, more(len(unchanged), len(fixed))) if fixed else None,
        )


class PlanStepper:
    """Replays the steps, as far as they apply and the render budget lasts."""

    def __init__(self, start: Instance, steps: Sequence[Step]) -> None:
        self._steps, self._history = steps, StateHistory(start)
        self._printer = Printer(start.program)
        self._descriptions = {(each.name, len(each.parameters)): each.description for each in start.program.operators}
        self._costs: list[float] = []
        with suppress(Error):
            world = self._history.begin()
            for outcome in takewhile(bool, map(world.take, steps[:MOST_STEPS])):
                assert outcome
                self._history.note(world, outcome.gone, outcome.added)
                self._costs.append(outcome.cost)

    def view(self, links: Sequence[CausalLink], remarks: Mapping[int, tuple[str, str]]) -> Html:
        """`remarks` has, by a step's index, its kind and what to say of it."""
        failed = [index + 1 for index, (kind, _) in remarks.items() if kind == "failed"]
        frames, below = self._frames(links, remarks), self._history.panels()
        return stepper(frames, len(self._steps), "steps", below=below, at=min(failed, default=0))

    def _frames(self, links: Sequence[CausalLink], remarks: Mapping[int, tuple[str, str]]) -> Iterator[Frame]:
        needs: dict[int | None, list[Html]] = {}
        for giver, condition, user in links:
            origin = "start" if giver is None else f"step {giver + 1}"
            needs.setdefault(user, []).append(tag("span.chip", clipped(condition), tag("small", origin)))
        yield Frame("", "start", None)
        so_far: float = 0
        for index, step in enumerate(self._steps[:MOST_STEPS]):
            kind, remark = remarks.get(index, ("", ""))
            detail: list[Content] = [tag(f"p.remark.{kind}", remark) if remark else None]
            if description := self._descriptions.get((step.name, len(step.arguments))):
                detail.append(field("about", clipped(description, 700)))
            if index < len(self._costs):
                so_far += (cost := self._costs[index])
                total = round(so_far, 10) if type(so_far) is float else so_far
                needed = needs.get(index, [])
                detail += (
                    field("needs", [needed[:_CHANGES_SHOWN], more(_CHANGES_SHOWN, len(needed))]),
                    self._history.changes(index, clipped(f"{text_of(cost)}, and {text_of(total)} so far")),
                )
            elif not kind:
                kind = "unreached"
                detail.append(tag("p.remark", "The replay did not get this far: the facts are those where it ended."))
            yield Frame(str(index + 1), self._printer.fact(*step), detail, kind)
